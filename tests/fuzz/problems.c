/* Steers benchdnn-lite's generator of hard problems. A problem is checked against the oracle, and
 * then, often with a mutation, across all the routes that can run it. An input starts with this
 * file's own choices, and the rest is the generator's. PRIM_FUZZ_PRINT=1 prints each problem. */
#include "builder.h"
#include "check.h"
#include "mutate.h"
#include "routes.h"
#include "script.h"

constexpr int TARGET_COUNT = 4;
constexpr size_t OWN_CHOICE_BYTES = 64;

static target_t targets[TARGET_COUNT];

typedef struct {
    const target_t *target;
    input_t input;
} trial_t;

int LLVMFuzzerInitialize(int *, char ***) {
    for (int t = 0; t < TARGET_COUNT; t++) {
        /* An empty value is the default. A small cache brings threads and streaming stores. */
        setenv("PRIM_MAX_ISA", t & 1 ? "portable" : "", 1);
        setenv("PRIM_CPU_CACHE_BYTES", t & 2 ? "1024" : "", 1);
        setenv("PRIM_NUM_THREADS", t & 2 ? "3" : "", 1);
        REQUIRE_OK(prim_engine_create(&targets[t].engine, PRIM_CPU, 0));
        REQUIRE_OK(prim_stream_create(&targets[t].stream, targets[t].engine));
    }
    return 0;
}

static bool accept_option(void *, const char *, const char *) {
    return true;
}

/* The first implementation; the routes compare the others with it. */
static verdict_t check_against_oracle(void *context, problem_t *problem) {
    const trial_t *trial = context;
    prim_dim_t element_count = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        element_count += problem->tensors[i].layout.end;
    result_t result = {};
    if (element_count <= MAX_FUZZED_ELEMENTS)
        check_problem(problem, trial->target, &oracle, &result);
    if (result.status == PASSED) return CONTINUE_PROBLEM;
    record_failure("%s", result.reason);
    return STOP_ON_ERROR;
}

static verdict_t check_mutated_routes(void *context, problem_t *problem) {
    trial_t *trial = context;
    instance_t instance;
    result_t result = {};
    /* Overlapping buffers may repeat an index, and the result would then be unspecified. */
    problem->settings.has_unique_indices = false;
    REQUIRE(instance_describe(&instance, problem, trial->target, &result));
    for (int count = take_choice(&trial->input, 4); count > 0; count--)
        mutate_call(&instance, &trial->input);
    if (is_accepted(problem->text.driver->create(&instance.pd, &instance.call)))
        check_routes(&instance, &trial->input);
    instance_destroy(&instance);
    return CONTINUE_PROBLEM;
}

static void run_problem(trial_t *trial, const char *text,
                        verdict_t (*check_case)(void *, problem_t *)) {
    script_t script = {.hooks = {trial, accept_option, check_case}};
    const bool is_passed = script_run_text(&script, "generated", text);
    if (!is_passed) fprintf(stderr, "%s\n%s\n", text, get_last_failure());
    REQUIRE(is_passed);
    script_free(&script);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < OWN_CHOICE_BYTES) return -1;
    trial_t trial = {.input = {data, data + OWN_CHOICE_BYTES}};
    trial.target = &targets[take_choice(&trial.input, TARGET_COUNT)];
    char *text = generate_from_bytes(generate_hard_problem, data + OWN_CHOICE_BYTES,
                                     size - OWN_CHOICE_BYTES);
    if (getenv("PRIM_FUZZ_PRINT")) fprintf(stderr, "%s\n", text);
    run_problem(&trial, text, check_against_oracle);
    run_problem(&trial, text, check_mutated_routes);
    free(text);
    return 0;
}

/* A libFuzzer target for the batch-file parser, and through it the oracle's tags and layouts. */
#include "parameters.h"
#include "script.h"
#include "tokens.h"

#define MAX_REPEAT_DIGITS 3

static bool take_option(void *context, const char *name, const char *value) {
    (void)context;
    (void)name;
    (void)value;
    return true;
}

/* Only a problem's first case is built, since lists multiply without bound. */
static verdict_t visit_case(void *context, problem_t *problem) {
    (void)context;
    case_describe(&problem->text, &problem->arena, "", true);
    for (int i = 0; i < problem->tensor_count - 1; i++)
        problem->text.driver->move(problem, i);
    problem_is_invalid(problem);
    return NEXT_PROBLEM;
}

/* Neither opens files nor asks for a million tensors. */
static bool is_cheap(const token_t *token) {
    for (; token; token = token->next) {
        if (starts_with(token->text, "--batch")) return false;
        for (const char *star = strchr(token->text, '*'); star; star = strchr(star + 1, '*'))
            if (strspn(star + 1, "+0123456789") > MAX_REPEAT_DIGITS) return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena_t arena = {0};
    const char *text = memcpy(arena_alloc(&arena, size + 1, 1), data, size);
    script_t script = {.hooks = {NULL, take_option, visit_case}};
    token_t *tokens;
    if (tokenize(&arena, "input", text, &tokens) && is_cheap(tokens))
        script_run_text(&script, "input", text);
    script_free(&script);
    arena_free(&arena);
    return 0;
}

#include "first_result.h"

#include "timer.h"

static bool check_status(prim_status_t status) {
    return status == PRIM_SUCCESS || FAIL("%s", prim_last_error());
}

static double get_elapsed_seconds(double start, bool ok) {
    return ok ? get_seconds() - start : -1;
}

/* ---- prim ---- */

/* By strides, as oneDNN's are. */
static bool describe(const problem_t *problem, prim_memory_desc_t *mds) {
    for (int i = 0; i < problem->tensor_count; i++) {
        const tensor_t *tensor = &problem->tensors[i];
        const layout_t *layout = &tensor->layout;
        if (!check_status(
                prim_memory_desc_init_by_strides(&mds[i], layout->dims.rank, layout->dims.at,
                                                 get_type_id(tensor->type), layout->strides)))
            return false;
    }
    return true;
}

static double time_prim_objects(const libraries_t *libraries, const trial_t *trial) {
    const problem_t *problem = &trial->problem;
    prim_memory_desc_t mds[MAX_TRIAL_TENSORS];
    const prim_memory_desc_t *md_pointers[MAX_TRIAL_TENSORS];
    prim_exec_arg_t args[MAX_TRIAL_TENSORS] = {0};
    for (int i = 0; i < problem->tensor_count; i++) {
        md_pointers[i] = &mds[i];
        args[i].arg = problem->tensors[i].arg;
    }
    call_t call = create_call(problem);
    call.src_engine = call.dst_engine = libraries->engine;
    call.src_mds = md_pointers;
    call.dst_mds = md_pointers + problem->src_count;
    prim_primitive_desc_t pd = NULL;
    prim_primitive_t primitive = NULL;

    double start = get_seconds();
    bool ok = describe(problem, mds) && check_status(problem->text.driver->create(&pd, &call)) &&
              check_status(prim_primitive_create(&primitive, pd));
    for (int i = 0; ok && i < problem->tensor_count; i++)
        ok = check_status(
            prim_memory_create(&args[i].memory, &mds[i], libraries->engine, trial->buffers[i]));
    ok = ok &&
         check_status(
             prim_primitive_execute(primitive, libraries->stream, problem->tensor_count, args)) &&
         check_status(prim_stream_wait(libraries->stream));
    double seconds = get_elapsed_seconds(start, ok);

    for (int i = 0; i < problem->tensor_count; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    return seconds;
}

static double time_prim_immediate(const libraries_t *libraries, const trial_t *trial) {
    const problem_t *problem = &trial->problem;
    prim_memory_desc_t mds[MAX_TRIAL_TENSORS];
    prim_tensor_t tensors[MAX_TRIAL_TENSORS];
    for (int i = 0; i < problem->tensor_count; i++)
        tensors[i] = (prim_tensor_t){.desc = &mds[i], .data = trial->buffers[i]};
    call_t call = create_call(problem);
    call.srcs = tensors;
    call.dsts = tensors + problem->src_count;

    double start = get_seconds();
    bool ok = describe(problem, mds) &&
              check_status(problem->text.driver->run_immediately(libraries->stream, &call)) &&
              check_status(prim_stream_wait(libraries->stream));
    return get_elapsed_seconds(start, ok);
}

/* ---- oneDNN ---- */

static double time_onednn(onednn_t *onednn, const trial_t *trial, bool with_creation) {
    double start = get_seconds();
    bool ok = onednn_prepare(onednn, &trial->problem, trial->buffers);
    if (!with_creation) start = get_seconds();
    double seconds = get_elapsed_seconds(start, ok && onednn_run(onednn, 1));
    onednn_release(onednn);
    return seconds;
}

static double time_onednn_objects(const libraries_t *libraries, const trial_t *trial) {
    return time_onednn(libraries->onednn, trial, true);
}

static double time_onednn_execute(const libraries_t *libraries, const trial_t *trial) {
    return time_onednn(libraries->onednn, trial, false);
}

const call_path_t prim_objects = {time_prim_objects, false};
const call_path_t prim_immediate = {time_prim_immediate, false};
const call_path_t onednn_objects = {time_onednn_objects, true};
const call_path_t onednn_execute_alone = {time_onednn_execute, true};

/* ---- Libraries and trials ---- */

bool libraries_open(libraries_t *libraries, bool with_onednn) {
    *libraries = (libraries_t){.onednn = with_onednn ? onednn_open() : NULL};
    return (!with_onednn || libraries->onednn) &&
           check_status(prim_engine_create(&libraries->engine, PRIM_CPU, 0)) &&
           check_status(prim_stream_create(&libraries->stream, libraries->engine));
}

void libraries_close(libraries_t *libraries) {
    onednn_destroy(libraries->onednn);
    prim_stream_destroy(libraries->stream);
    prim_engine_destroy(libraries->engine);
}

bool libraries_support(const libraries_t *libraries, const call_path_t *call_path) {
    return !call_path->needs_onednn || libraries->onednn;
}

bool libraries_begin_round(const libraries_t *libraries) {
    wait_for_idle_threads();
    return !libraries->onednn || onednn_clear_cache();
}

bool trial_init(trial_t *trial, const char *text) {
    *trial = (trial_t){0};
    list_t words = split_text(&trial->arena, text, ' ');
    case_t parsed = {.driver = find_driver(words.items[0] + strlen("--")),
                     .problem = words.items[words.count - 1]};
    for (int i = 1; i < words.count - 1; i++) {
        char *value = words.items[i] + strlen("--");
        int option = option_find(strsep(&value, "="));
        parsed.values[option] = value;
    }
    return problem_init(&trial->problem, &parsed) &&
           (trial->problem.tensor_count <= MAX_TRIAL_TENSORS ||
            FAIL("%s has too many tensors", text));
}

void trial_free(trial_t *trial) {
    problem_free(&trial->problem);
    arena_free(&trial->arena);
}

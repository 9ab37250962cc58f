/* The implementations that CUDA and OpenCL share. */
#include "common/error.h"
#include "common/ref_concat.h"
#include "gpu/launch.h"
#include "gpu/planner/planner.h"

static prim_status_t create_plan(prim_plan_t *plan, prim_arena_t *arena, bool is_reference) {
    prim_gpu_plan_t *state = prim_arena_allocate(arena, sizeof *state);
    if (!state) return PRIM_NO_MEMORY("the plan");
    *state = (prim_gpu_plan_t){};
    plan->state = state;
    PRIM_TRY(prim_staging_plan(plan, arena, &state->staging));
    state->problem = state->staging.device_problem;
    return prim_gpu_plan_tasks(&(prim_gpu_planner_t){.gpu = plan->problem->engine->state,
                                                     .arena = arena,
                                                     .scratchpad = &plan->scratchpad,
                                                     .plan = state,
                                                     .is_reference = is_reference});
}

static prim_status_t plan_fused(prim_plan_t *plan, prim_arena_t *arena) {
    return create_plan(plan, arena, false);
}

static prim_status_t plan_reference(prim_plan_t *plan, prim_arena_t *arena) {
    return create_plan(plan, arena, true);
}

static prim_status_t run(const prim_plan_t *plan, const prim_call_t *call) {
    const prim_gpu_plan_t *state = plan->state;
    prim_gpu_t *gpu = plan->problem->engine->state;
    /* Tensors were checked before, but not what lies in a user's scratchpad. */
    const uintptr_t scratchpad = call->scratchpad && gpu->buffer_alignment
                                     ? gpu->buffer_alignment(call->scratchpad)
                                     : (uintptr_t)call->scratchpad;
    if (scratchpad % sizeof(uint64_t) != 0)
        return PRIM_INVALID("the scratchpad, at %p, is not aligned to 8 bytes", call->scratchpad);
    PRIM_TRY(prim_staging_upload(&state->staging, call));
    PRIM_TRY(prim_gpu_launch(gpu, state, call));
    return prim_staging_download(&state->staging, call);
}

static void describe_list(const prim_gpu_task_list_t *list, prim_text_t *text) {
    const prim_gpu_task_t *largest = list->first;
    PRIM_ASSUME(largest);
    size_t task_count = 0;
    for (const prim_gpu_task_t *task = list->first; task; task = task->next, task_count++)
        if (prim_nest_count(&task->nest) > prim_nest_count(&largest->nest)) largest = task;
    prim_text_add(text, "%s: %zu tasks (the largest: %s, of %d nests",
                  prim_kernels[list->kernel].name, task_count, largest->strategy_name,
                  largest->entry_count);
    const char *const *reasons = largest->decline_reasons;
    if (reasons[0]) prim_text_add(text, "; no tiles, as %s", reasons[0]);
    if (reasons[1]) prim_text_add(text, "; no rows, as %s", reasons[1]);
    prim_text_add(text, ")");
}

static void describe(const prim_plan_t *plan, prim_text_t *text) {
    const prim_gpu_plan_t *state = plan->state;
    if (!state->lists) prim_text_add(text, "no tasks");
    for (const prim_gpu_task_list_t *list = state->lists; list; list = list->next) {
        describe_list(list, text);
        if (list->next) prim_text_add(text, "; ");
    }
}

static const prim_impl_t fused = {.name = "gpu:fused",
                                  .features = PRIM_ALL_FEATURES,
                                  .plan = plan_fused,
                                  .run = run,
                                  .describe = describe};
static const prim_impl_t reference = {.name = "ref",
                                      .features = PRIM_ALL_FEATURES,
                                      .plan = plan_reference,
                                      .run = run,
                                      .describe = describe};

static prim_status_t plan_nested(prim_plan_t *plan, prim_arena_t *arena) {
    static const prim_impl_t *const reorders[] = {&fused, nullptr};
    return prim_ref_concat_plan(plan, reorders, arena);
}

static const prim_impl_t nested = {.name = "ref:views",
                                   .features = PRIM_OPERAND_FEATURES,
                                   .plan = plan_nested,
                                   .run = prim_ref_concat_run,
                                   .describe = prim_ref_concat_describe};

const prim_impl_t *const prim_gpu_impls[] = {&fused, &nested, &reference, nullptr};

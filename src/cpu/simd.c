/* The simd implementation: a schedule of tasks, run in one parallel region. */
#include "cpu/engine.h"
#include "cpu/plan_name.h"
#include "cpu/planner/schedule_builder.h"
#include "cpu/runtime/task_iterator.h"
#include "cpu/runtime/tile_pipeline.h"
#include "cpu/threading/parallel.h"

#include <inttypes.h>

typedef struct {
    prim_schedule_t schedule;
    prim_decline_log_t *decline_log; /* NULL unless verbose */
} state_t;

static prim_status_t create_plan(prim_plan_t *plan, prim_arena_t *arena) {
    const bool is_verbose = plan->problem->engine->verbose;
    state_t *state = prim_arena_allocate(arena, sizeof *state);
    if (!state) return PRIM_NO_MEMORY("the plan");
    state->decline_log =
        is_verbose ? prim_arena_copy(arena, &(prim_decline_log_t){}, sizeof(prim_decline_log_t))
                   : nullptr;
    bool is_per_element;
    PRIM_TRY(
        prim_build_schedule(plan, arena, state->decline_log, &state->schedule, &is_per_element));
    plan->state = state;
    return prim_set_simd_plan_name(plan, is_per_element, arena);
}

static prim_status_t run_plan(const prim_plan_t *plan, const prim_call_t *call) {
    const prim_schedule_t *schedule = &((const state_t *)plan->state)->schedule;
    const prim_threading_t *threading = &call->stream->threading;
    const prim_dim_t cost = call->has_in_place_move
                                ? prim_schedule_get_remaining_cost(schedule, call->handles)
                                : schedule->cost;
    const int partition_count = prim_parallel_count_partitions(schedule->cpu, threading, cost);
    prim_execution_t execution = {schedule, call->handles, partition_count,
                                  call->has_in_place_move};
    return prim_parallel_run(schedule->cpu, threading,
                             &(prim_phase_t){prim_run_partition, &execution, partition_count}, 1);
}

static void describe_tasks(const prim_task_t *tasks, const char *separator, prim_text_t *text);

static void describe_task(const prim_task_t *task, prim_text_t *text) {
    static const char *const names[] = {[PRIM_TASK_COPY] = "copy",
                                        [PRIM_TASK_ZERO] = "zero",
                                        [PRIM_TASK_SPLAT] = "splat",
                                        [PRIM_TASK_REVERSE] = "reverse",
                                        [PRIM_TASK_BATCHED_COPY] = "batched copy",
                                        [PRIM_TASK_TRANSPOSE] = "transpose",
                                        [PRIM_TASK_NIBBLE_TRANSPOSE] = "nibble transpose",
                                        [PRIM_TASK_SHUFFLE] = "shuffle",
                                        [PRIM_TASK_CONVERT] = "convert",
                                        [PRIM_TASK_CONVERT_ELEMENTS] = "per-element convert",
                                        [PRIM_TASK_COPY_NIBBLES] = "per-element nibbles",
                                        [PRIM_TASK_PIPELINE] = "pipeline"};
    prim_text_add(text, "%s", names[task->kind]);
    if (task->use_nontemporal_stores) prim_text_add(text, " non-temporal");
    if (task->kind < PRIM_TASK_BATCHED_COPY && task->run_bytes)
        prim_text_add(text, " %" PRId64 " bytes", task->run_bytes);
    if (task->kind == PRIM_TASK_TRANSPOSE)
        prim_text_add(text, " %d by %d", task->transpose->row_count[PRIM_SRC],
                      task->transpose->row_count[PRIM_DST]);
    if (task->kind == PRIM_TASK_PIPELINE) {
        for (int s = 0; s < task->pipeline->step_count; s++) {
            if (!task->pipeline->steps[s].tasks) continue;
            prim_text_add(text, s ? " -> " : " [");
            describe_tasks(task->pipeline->steps[s].tasks, " + ", text);
        }
        prim_text_add(text, "]");
    }
    for (int l = 0; l < task->loop_count; l++)
        prim_text_add(text, " x %" PRId64, task->loops[l].extent);
    if (task->grain_size == PRIM_INDIVISIBLE) prim_text_add(text, " on one thread");
}

static void describe_tasks(const prim_task_t *tasks, const char *separator, prim_text_t *text) {
    constexpr int MAX_DESCRIBED_TASKS = 6;
    int count = 0;
    for (const prim_task_t *task = tasks; task; task = task->next) {
        if (count++ >= MAX_DESCRIBED_TASKS) continue;
        if (task != tasks) prim_text_add(text, "%s", separator);
        describe_task(task, text);
    }
    if (count > MAX_DESCRIBED_TASKS)
        prim_text_add(text, "%s%d more tasks", separator, count - MAX_DESCRIBED_TASKS);
}

static void describe_plan(const prim_plan_t *plan, prim_text_t *text) {
    const state_t *state = plan->state;
    const prim_schedule_t *schedule = &state->schedule;
    prim_text_add(
        text, "%d threads, %d task batches",
        prim_parallel_count_partitions(schedule->cpu, &(prim_threading_t){}, schedule->cost),
        schedule->batch_count);
    if (schedule->batch_count > 0) {
        prim_text_add(text, "; ");
        describe_tasks(schedule->batches->tasks, "; ", text);
    }
    for (int i = 0; state->decline_log && i < state->decline_log->count; i++)
        prim_text_add(text, "; %s declined: %s", state->decline_log->entries[i].strategy,
                      state->decline_log->entries[i].reason);
}

const prim_impl_t prim_simd_impl = {.name = "simd",
                                    .features = PRIM_OPERAND_FEATURES,
                                    .plan = create_plan,
                                    .run = run_plan,
                                    .describe = describe_plan};

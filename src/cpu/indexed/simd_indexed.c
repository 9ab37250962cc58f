/* The simd implementation of indexed moves: a list of tasks, run in one parallel region. */
#include "common/integer.h"
#include "cpu/engine.h"
#include "cpu/float_mode.h"
#include "cpu/indexed/index_check.h"
#include "cpu/indexed/indexed_task.h"
#include "cpu/plan_name.h"
#include "cpu/threading/parallel.h"

#include <inttypes.h>

typedef struct {
    const prim_indexed_tasks_t *tasks;
    void *const *handles;
    const prim_tuning_t *tuning;
    int partition_count;
    bool has_distinct_dst_rows;
} job_t;

static prim_status_t plan_tasks(prim_plan_t *plan, prim_arena_t *arena) {
    if (!plan->problem->indices) return PRIM_DECLINE("no tensor has indices");
    prim_indexed_tasks_t *tasks = prim_arena_allocate(arena, sizeof *tasks);
    if (!tasks) return PRIM_NO_MEMORY("the plan");
    PRIM_TRY(prim_plan_indexed_tasks(plan, arena, tasks));
    plan->state = tasks;
    return prim_set_simd_plan_name(plan, tasks->is_per_element, arena);
}

static void run_partition(void *context, size_t partition) {
    const job_t *job = context;
    prim_float_mode_t saved = {};
    if (job->tasks->converts) prim_float_mode_enter(&saved);
    prim_range_t remaining =
        prim_get_partition_range(partition, job->partition_count, job->tasks->cost);
    for (const prim_indexed_task_t *task = job->tasks->tasks; task && remaining.end > 0;
         task = task->next) {
        const prim_range_t cost_range = prim_take_cost_range(&remaining, task->cost);
        if (cost_range.begin < cost_range.end)
            prim_run_indexed_task(task, job->handles, job->tuning, cost_range,
                                  job->has_distinct_dst_rows);
    }
    if (job->tasks->converts) prim_float_mode_leave(&saved);
}

static int count_partitions(const prim_plan_t *plan, const prim_threading_t *threading) {
    const prim_indexed_tasks_t *tasks = plan->state;
    return prim_parallel_count_partitions(plan->problem->engine->state, threading,
                                          tasks->is_divisible ? tasks->cost : 0);
}

static prim_status_t run(const prim_plan_t *plan, const prim_call_t *call) {
    const prim_problem_t *problem = plan->problem;
    const prim_cpu_t *cpu = problem->engine->state;
    const prim_threading_t *threading = &call->stream->threading;
    PRIM_TRY(prim_check_indices(problem, call));
    job_t job = {.tasks = plan->state,
                 .handles = call->handles,
                 .tuning = &cpu->tuning,
                 .partition_count = count_partitions(plan, threading)};
    if (job.partition_count > 1)
        PRIM_TRY(prim_are_dst_rows_distinct(problem, call, cpu->tuning.max_deduplicated_index_count,
                                            &job.has_distinct_dst_rows));
    return prim_parallel_run(cpu, threading,
                             &(prim_phase_t){run_partition, &job, job.partition_count}, 1);
}

static void describe(const prim_plan_t *plan, prim_text_t *text) {
    static const char *const methods[] = {"copied", "staged", "accumulated", "planned"};
    constexpr int MAX_PRINTED_TASKS = 6;
    const prim_indexed_tasks_t *tasks = plan->state;
    prim_text_add(text, "%d threads", count_partitions(plan, &(prim_threading_t){}));
    int task_count = 0;
    for (const prim_indexed_task_t *task = tasks->tasks; task; task = task->next)
        if (task_count++ < MAX_PRINTED_TASKS)
            prim_text_add(text, "; %" PRId64 " x %" PRId64 " %s rows", task->outer_count,
                          task->loop->position_count, methods[task->kernel.method]);
    if (task_count > MAX_PRINTED_TASKS)
        prim_text_add(text, "; and %d more tasks", task_count - MAX_PRINTED_TASKS);
}

const prim_impl_t prim_simd_indexed_impl = {.name = "simd:indexed",
                                            .features =
                                                PRIM_FEATURE_INDICES | PRIM_OPERAND_FEATURES,
                                            .plan = plan_tasks,
                                            .run = run,
                                            .describe = describe};

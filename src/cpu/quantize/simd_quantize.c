/* The simd implementation of computed scales and compensation.
 *
 * Where tiles can hold whole groups, one phase does everything. Otherwise one phase finds the
 * ranges, a second stores the scales, and a nested plan runs the moves as if they were given. The
 * sums of compensation come last. Workers cannot wait for each other, so where there are several
 * phases the first worker does them all. */
#include "cpu/engine.h"
#include "cpu/float_mode.h"
#include "cpu/indexed/index_check.h"
#include "cpu/kernels/kernel_table.h"
#include "cpu/plan_name.h"
#include "cpu/quantize/compensation_sums.h"
#include "cpu/quantize/quantize_task.h"
#include "cpu/quantize/store_scales.h"
#include "cpu/threading/parallel.h"

#include <inttypes.h>

typedef struct {
    prim_quantize_tasks_t tasks; /* all zero without scale rules */
    prim_problem_t moves_problem;
    prim_plan_t moves_plan; /* unless the tasks are fused */
} state_t;

typedef struct {
    const prim_problem_t *problem;
    const prim_quantize_tasks_t *tasks;
    prim_quantize_call_t call;
    int task_partition_count, scale_partition_count;
} job_t;

static prim_status_t plan_moves(const prim_plan_t *plan, state_t *state, prim_arena_t *arena) {
    prim_problem_t *problem = &state->moves_problem;
    *problem = *plan->problem;
    problem->features &= ~(PRIM_FEATURE_SCALE_RULES | PRIM_FEATURE_COMPENSATION);
    problem->scale_rules = nullptr;
    problem->compensation = nullptr;
    const prim_impl_t *impl = problem->indices ? &prim_simd_indexed_impl : &prim_simd_impl;
    state->moves_plan = (prim_plan_t){.problem = problem,
                                      .impl = impl,
                                      .scratchpad = plan->scratchpad,
                                      .runs_once = plan->runs_once};
    return impl->plan(&state->moves_plan, arena);
}

static prim_status_t create_plan(prim_plan_t *plan, prim_arena_t *arena) {
    const prim_scale_rules_t *rules = plan->problem->scale_rules;
    if (!(plan->problem->features & (PRIM_FEATURE_SCALE_RULES | PRIM_FEATURE_COMPENSATION)))
        return PRIM_DECLINE("no output has a scale rule or compensation");
    state_t *state = prim_arena_allocate(arena, sizeof *state);
    if (!state) return PRIM_NO_MEMORY("the plan");
    plan->state = state;
    state->tasks = (prim_quantize_tasks_t){};
    if (rules) PRIM_TRY(prim_plan_quantize_tasks(plan, arena, &state->tasks));
    if (!state->tasks.is_fused) {
        if (rules) prim_scratchpad_book(&plan->scratchpad, prim_get_range_bytes(rules));
        PRIM_TRY(plan_moves(plan, state, arena));
        plan->scratchpad = state->moves_plan.scratchpad;
        plan->name = state->moves_plan.name;
        if (!state->tasks.is_per_element) return PRIM_SUCCESS;
    }
    return prim_set_simd_plan_name(plan, state->tasks.is_per_element, arena);
}

static void run_tasks(void *context, size_t partition) {
    const job_t *job = context;
    prim_float_mode_t saved;
    prim_float_mode_enter(&saved);
    prim_range_t remaining =
        prim_get_partition_range(partition, job->task_partition_count, job->tasks->cost);
    for (const prim_quantize_task_t *task = job->tasks->tasks; task && remaining.end > 0;
         task = task->next) {
        const prim_range_t cost_range = prim_take_cost_range(&remaining, task->cost);
        if (cost_range.begin < cost_range.end) prim_run_quantize_task(task, &job->call, cost_range);
    }
    prim_float_mode_leave(&saved);
}

static void store_scales(void *context, size_t partition) {
    const job_t *job = context;
    prim_float_mode_t saved;
    prim_float_mode_enter(&saved);
    for (int i = 0; i < job->problem->count[PRIM_DST]; i++) {
        const prim_scale_groups_t *groups = &job->problem->scale_rules->outputs[i];
        /* Duplicate rows need their order, and two 4-bit zero points share a byte. */
        const bool is_divisible =
            !groups->indices && prim_type_bits(groups->formula.zero_point_type) != 4;
        if (!is_divisible && partition > 0) continue;
        const prim_range_t range = prim_get_partition_range(
            partition, is_divisible ? job->scale_partition_count : 1, groups->group_count);
        prim_store_scales(groups, job->call.handles, job->call.ranges + groups->first_group,
                          range.begin, range.end);
    }
    prim_float_mode_leave(&saved);
}

static int count_task_partitions(const prim_plan_t *plan, const prim_threading_t *threading) {
    const prim_quantize_tasks_t *tasks = &((const state_t *)plan->state)->tasks;
    return prim_parallel_count_partitions(plan->problem->engine->state, threading,
                                          tasks->is_divisible ? tasks->cost : 0);
}

static prim_status_t run_scale_phases(const prim_plan_t *plan, const prim_call_t *call) {
    const prim_problem_t *problem = plan->problem;
    const prim_cpu_t *cpu = problem->engine->state;
    const prim_threading_t *threading = &call->stream->threading;
    job_t job = {.problem = problem,
                 .tasks = &((const state_t *)plan->state)->tasks,
                 .call = {.kernels = cpu->isa->range_kernels, .handles = call->handles},
                 .task_partition_count = count_task_partitions(plan, threading)};
    const prim_phase_t task_phase = {run_tasks, &job, job.task_partition_count};
    if (job.tasks->is_fused) {
        if (problem->indices && job.task_partition_count > 1)
            PRIM_TRY(prim_are_dst_rows_distinct(problem, call,
                                                cpu->tuning.max_deduplicated_index_count,
                                                &job.call.has_distinct_dst_rows));
        return prim_parallel_run(cpu, threading, &task_phase, 1);
    }
    const prim_dim_t group_count = problem->scale_rules->group_count;
    job.call.ranges = prim_get_scratchpad_ranges(call->scratchpad);
    memset(job.call.ranges, 0, (size_t)group_count * sizeof *job.call.ranges);
    job.scale_partition_count = prim_parallel_count_partitions(
        cpu, threading, prim_get_task_cost(cpu->tuning.call_cost, group_count));
    return prim_parallel_run(
        cpu, threading,
        (prim_phase_t[]){task_phase, {store_scales, &job, job.scale_partition_count}}, 2);
}

static prim_status_t run_phases(const prim_plan_t *plan, const prim_call_t *call) {
    const state_t *state = plan->state;
    const prim_problem_t *problem = plan->problem;
    if (problem->scale_rules) PRIM_TRY(run_scale_phases(plan, call));
    if (!state->tasks.is_fused) PRIM_TRY(state->moves_plan.impl->run(&state->moves_plan, call));
    for (const prim_compensation_sums_t *sums = problem->compensation; sums; sums = sums->next)
        PRIM_TRY(prim_compute_compensation(sums, call->handles, problem->engine->state,
                                           &call->stream->threading));
    return PRIM_SUCCESS;
}

static prim_status_t run_plan(const prim_plan_t *plan, const prim_call_t *call) {
    const state_t *state = plan->state;
    PRIM_TRY(prim_check_indices(plan->problem, call));
    if (!call->stream->threading.is_worker ||
        (state->tasks.is_fused && !plan->problem->compensation))
        return run_phases(plan, call);
    return prim_run_on_one_thread(run_phases, plan, call);
}

static void describe_plan(const prim_plan_t *plan, prim_text_t *text) {
    static const char *const kinds[] = {"fused", "reduced", "plain"};
    constexpr int MAX_PRINTED_TASKS = 6;
    const state_t *state = plan->state;
    prim_text_add(text, "%d threads", count_task_partitions(plan, &(prim_threading_t){}));
    int task_count = 0;
    for (const prim_quantize_task_t *task = state->tasks.tasks; task; task = task->next)
        if (task_count++ < MAX_PRINTED_TASKS)
            prim_text_add(text, "; %" PRId64 " x %" PRId64 " %s tiles of %d groups in %d parts%s",
                          task->parts->index_loop->position_count, task->tile_count,
                          kinds[task->kind], task->group_count, task->part_count,
                          task->parts->reducer.to_buffer ? ", buffered" : "");
    if (task_count > MAX_PRINTED_TASKS)
        prim_text_add(text, "; and %d more tasks", task_count - MAX_PRINTED_TASKS);
    if (state->tasks.is_fused) return;
    prim_text_add(text, "; then ");
    state->moves_plan.impl->describe(&state->moves_plan, text);
}

const prim_impl_t prim_simd_quantize_impl = {.name = "simd:quantize",
                                             .features = PRIM_ALL_FEATURES,
                                             .plan = create_plan,
                                             .run = run_plan,
                                             .describe = describe_plan};

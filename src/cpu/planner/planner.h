/* Turning a nest into tasks, by a first-match table of strategies. */
#ifndef PRIM_CPU_PLANNER_PLANNER_H
#define PRIM_CPU_PLANNER_PLANNER_H

#include "cpu/planner/work_list.h"
#include "cpu/runtime/tile_pipeline.h"

static inline prim_cpu_planner_t prim_make_cpu_planner(const prim_cpu_t *cpu, prim_arena_t *arena,
                                                       bool runs_once) {
    return (prim_cpu_planner_t){
        .isa = cpu->isa, .tuning = &cpu->tuning, .arena = arena, .runs_once = runs_once};
}

/* A normalized nest that no pipeline contains. Its tasks are prepended to *tasks. */
static inline prim_pending_nest_t prim_make_pending_nest(prim_nest_t *nest, prim_task_t **tasks) {
    return (prim_pending_nest_t){.nest = nest,
                                 .tasks = tasks,
                                 .in_place_distance = PRIM_NEVER_IN_PLACE,
                                 .run_count = 1,
                                 .buffer_budget = PRIM_BUFFER_BUDGET};
}

/* Plans the nest, which it may change, and all that is pushed for it. */
prim_status_t prim_cpu_plan_nest(prim_cpu_planner_t *planner, prim_pending_nest_t *pending);
/* After the last nest: the serial tasks, made indivisible. */
prim_task_t *prim_cpu_finish_serial_tasks(prim_cpu_planner_t *planner);
/* Whether scalar kernels do a significant part of element_count, and not just edges. */
bool prim_cpu_is_per_element(const prim_cpu_planner_t *planner, prim_dim_t element_count);

#endif

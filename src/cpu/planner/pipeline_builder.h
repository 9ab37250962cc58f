/* Building a tile pipeline. Each step is pushed as a nest of its own, so every layout that copies
 * fast also converts fast. */
#ifndef PRIM_CPU_PLANNER_PIPELINE_BUILDER_H
#define PRIM_CPU_PLANNER_PIPELINE_BUILDER_H

#include "cpu/planner/work_list.h"
#include "cpu/runtime/tile_pipeline.h"

typedef struct {
    prim_cpu_planner_t *planner;
    const prim_pending_nest_t *pending;      /* its nest is one tile */
    const prim_pending_nest_t *earlier_work; /* the work list before the first step */
    prim_pipeline_t *pipeline;
    prim_nest_t outer; /* the loops over the tiles */
} prim_pipeline_builder_t;

/* What a tile's buffers may take, before rounding. The rest of the budget is left to the steps,
 * which may be pipelines too. 0 where there is no room for a pipeline. */
static inline prim_dim_t prim_get_max_tile_bytes(const prim_pending_nest_t *pending) {
    constexpr int MIN_BUDGET = 2048;
    constexpr int MAX_DEPTH = 5;
    return pending->buffer_budget < MIN_BUDGET || pending->pipeline_depth == MAX_DEPTH
               ? 0
               : pending->buffer_budget / 5 * 4;
}

/* Splits the pending nest into tiles. */
prim_status_t prim_pipeline_begin(prim_pipeline_builder_t *builder, prim_cpu_planner_t *planner,
                                  prim_pending_nest_t *pending, const prim_dim_t *tile_extents,
                                  int max_step_count);

static inline prim_step_operand_t prim_make_tile_operand(int operand) {
    return (prim_step_operand_t){.operand = operand, .slot = PRIM_TASK_SLOT};
}

prim_step_operand_t prim_pipeline_add_buffer(prim_pipeline_builder_t *builder, prim_dim_t bytes);

/* Appends a step that runs the previous step's tasks on other operands. */
prim_pipeline_step_t *prim_pipeline_repeat_step(prim_pipeline_builder_t *builder,
                                                const prim_step_operand_t *operands,
                                                int operand_count);
/* Appends a step, and returns its pushed nest: the tile with this conversion, for the caller to
 * edit. It may gain one loop. NULL when out of memory. */
prim_pending_nest_t *prim_pipeline_add_step(prim_pipeline_builder_t *builder,
                                            const prim_conversion_t *conversion,
                                            const prim_step_operand_t *operands);

/* Adds the task that runs the steps on each tile. */
prim_status_t prim_pipeline_finish(prim_pipeline_builder_t *builder);

#endif

/* A 4-bit dst whose rows start or end inside a byte. Each byte must have one writer, so such a nest
 * is split into nests that write whole bytes, which threads can divide, and serial ones for what is
 * left. All serial nests of a plan run on the same thread. */
#include "cpu/planner/pipeline_builder.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* Pushes `count` iterations of a loop, from `first` on and `step` apart. */
static prim_status_t push_iterations(prim_cpu_planner_t *planner,
                                     const prim_pending_nest_t *pending, int loop_index,
                                     prim_dim_t first, prim_dim_t step, prim_dim_t count) {
    prim_pending_nest_t *pushed = prim_push_nest(planner, pending, pending->nest);
    if (!pushed) return PRIM_NO_MEMORY("the plan");
    prim_loop_t *loop = &pushed->nest->loops[loop_index];
    loop->extent = count;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        pushed->nest->offset[operand] += first * loop->stride[operand];
        loop->stride[operand] *= step;
    }
    return PRIM_SUCCESS;
}

/* Separates even and odd rows until all rows start alike, then peels the first and last nibble. */
prim_status_t prim_cpu_plan_peeled_rows(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                        prim_tier_t /*tier*/) {
    constexpr int MAX_SEPARATED_LOOPS = 4; /* each doubles the nests */
    const prim_nest_t *nest = pending->nest;
    if (pending->may_have_odd_offsets || nest->loop_count == 0 ||
        nest->loops[0].stride[PRIM_DST] != 1 ||
        nest->loops[0].extent < planner->tuning->min_row_length + 2 ||
        prim_nest_count(nest) < planner->tuning->min_peeled_count)
        return prim_decline_nest(planner, "dst's rows are short or few");
    int odd_loop = 0, odd_loop_count = 0;
    for (int l = 1; l < nest->loop_count; l++) {
        if (nest->loops[l].stride[PRIM_DST] % 2 == 0) continue;
        /* Only the transpose of a copy reads every other source element at full speed. */
        const bool is_transposed_copy =
            prim_conversion_is_copy(&nest->transfer.conversion) &&
            nest->loops[l].stride[PRIM_SRC] == 1 &&
            nest->loops[l].extent >= 2 * planner->tuning->min_row_length;
        if ((prim_abs(nest->loops[l].stride[PRIM_SRC]) == 1 && !is_transposed_copy) ||
            ++odd_loop_count > MAX_SEPARATED_LOOPS)
            return prim_decline_nest(planner, "separating even and odd rows would cost too much");
        odd_loop = l;
    }
    const prim_dim_t extent = nest->loops[odd_loop].extent;
    if (odd_loop > 0) {
        PRIM_TRY(push_iterations(planner, pending, odd_loop, 0, 2, (extent + 1) / 2));
        return push_iterations(planner, pending, odd_loop, 1, 2, extent / 2);
    }
    const prim_dim_t head = nest->offset[PRIM_DST] & 1, tail = (extent - head) & 1;
    PRIM_TRY(push_iterations(planner, pending, 0, head, 1, extent - head - tail));
    prim_make_serial(planner, pending);
    if (head) PRIM_TRY(push_iterations(planner, pending, 0, 0, 1, 1));
    return tail ? push_iterations(planner, pending, 0, extent - 1, 1, 1) : PRIM_SUCCESS;
}

/* A dense dst as slabs of whole bytes along its outermost loop. One thread does all of a slab. */
prim_status_t prim_cpu_plan_slabs(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                  prim_tier_t /*tier*/) {
    const prim_tuning_t *tuning = planner->tuning;
    const prim_nest_t *nest = pending->nest;
    prim_dim_t count, tile_extents[PRIM_MAX_LOOPS];
    if (pending->may_have_odd_offsets || nest->loop_count < 2 ||
        prim_count_dense_loops(nest, PRIM_DST, &count) < nest->loop_count ||
        count < tuning->min_peeled_count)
        return prim_decline_nest(planner, "dst is small, or has gaps");
    const int last = nest->loop_count - 1;
    const prim_loop_t outermost = nest->loops[last];
    const prim_dim_t unit = outermost.stride[PRIM_DST] % 2 + 1;
    if (nest->offset[PRIM_DST] % 2 != 0) {
        if (unit == 1) return prim_decline_nest(planner, "every slab would start inside a byte");
        PRIM_TRY(push_iterations(planner, pending, last, 0, 1, 1));
        return push_iterations(planner, pending, last, 1, 1, outermost.extent - 1);
    }
    for (int l = 0; l < last; l++)
        tile_extents[l] = nest->loops[l].extent;
    /* A slab along the source's rows must hold a transpose's tile. */
    const prim_dim_t min_extent =
        prim_max(prim_abs(outermost.stride[PRIM_SRC]) == 1 ? 2 * tuning->transpose_side : unit,
                 tuning->min_peeled_count / outermost.stride[PRIM_DST]);
    tile_extents[last] =
        prim_min(prim_max(outermost.extent / tuning->slab_count, min_extent), outermost.extent) &
        -unit;
    prim_pipeline_builder_t builder;
    PRIM_TRY(prim_pipeline_begin(&builder, planner, pending, tile_extents, 1));
    prim_step_operand_t operands[PRIM_OPERANDS];
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        operands[operand] = prim_make_tile_operand(operand);
    if (!prim_pipeline_add_step(&builder, &nest->transfer.conversion, operands))
        return PRIM_NO_MEMORY("the plan");
    return prim_pipeline_finish(&builder);
}

prim_status_t prim_cpu_plan_serial(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                   prim_tier_t /*tier*/) {
    prim_make_serial(planner, pending);
    return prim_push_nest(planner, pending, pending->nest) ? PRIM_SUCCESS
                                                           : PRIM_NO_MEMORY("the plan");
}

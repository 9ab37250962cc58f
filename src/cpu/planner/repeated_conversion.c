/* A conversion of a broadcast source: each tile is converted once, and copied to its repeats. */
#include "cpu/planner/pipeline_builder.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

static bool repeats_results(const prim_loop_t *loop) {
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (operand != PRIM_DST && loop->stride[operand] != 0) return false;
    return true;
}

/* Gives the loops that repeat results, or else the others, about `target` iterations in dst's
 * order. Returns how many they get, which may be half as many again. */
static prim_dim_t choose_extents(const prim_nest_t *nest, bool repeats, prim_dim_t target,
                                 prim_dim_t *tile_extents) {
    prim_dim_t count = 1;
    for (int l = 0; l < nest->loop_count; l++)
        if (repeats_results(&nest->loops[l]) == repeats)
            count *= tile_extents[l] =
                prim_choose_tile_extent(nest->loops[l].extent, target / count);
    return count;
}

prim_status_t prim_cpu_plan_repeated_conversion(prim_cpu_planner_t *planner,
                                                prim_pending_nest_t *pending,
                                                prim_tier_t /*tier*/) {
    const prim_tuning_t *tuning = planner->tuning;
    const prim_nest_t *tile = pending->nest;
    const prim_conversion_t *conversion = &tile->transfer.conversion;
    const uint8_t type = conversion->type[PRIM_DST];
    prim_dim_t repeat_count = 1;
    for (int l = 0; l < tile->loop_count; l++)
        if (repeats_results(&tile->loops[l])) repeat_count *= tile->loops[l].extent;
    if (repeat_count < tuning->min_repeat_count || pending->lane_table)
        return prim_decline_nest(planner, "the results are not repeated");
    const prim_dim_t max_bytes =
        prim_min(prim_get_max_tile_bytes(pending) / 2, tuning->tile_buffer_bytes);
    if (prim_conversion_has_beta(conversion) || prim_type_bits(type) == 4 || max_bytes == 0 ||
        prim_nest_count(tile) < tuning->conversion_call_length)
        return prim_decline_nest(planner, "it is small, or has beta, a 4-bit dst or no buffer");
    prim_dim_t tile_extents[PRIM_MAX_LOOPS];
    const prim_dim_t element_bytes = prim_type_bits(type) / 8;
    /* Fewer results leave room for all the repeats that are adjacent in dst. */
    const prim_dim_t adjacent_count = repeats_results(tile->loops) ? tile->loops[0].extent : 1;
    const prim_dim_t target_bytes =
        prim_min(max_bytes, tuning->repeated_tile_bytes / adjacent_count) / 3 * 2;
    const prim_dim_t result_bytes =
        element_bytes * choose_extents(tile, false, target_bytes / element_bytes, tile_extents);
    choose_extents(tile, true, tuning->repeated_tile_bytes / result_bytes, tile_extents);
    prim_pipeline_builder_t builder;
    PRIM_TRY(prim_pipeline_begin(&builder, planner, pending, tile_extents, 2));
    const prim_step_operand_t buffer = {.operand = PRIM_IN_BUFFER};
    prim_step_operand_t operands[PRIM_OPERANDS];
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        operands[operand] = operand == PRIM_DST ? buffer : prim_make_tile_operand(operand);
    prim_pending_nest_t *convert = prim_pipeline_add_step(&builder, conversion, operands);
    prim_pending_nest_t *store =
        prim_pipeline_add_step(&builder, &(prim_conversion_t){.type = {type, type}},
                               (prim_step_operand_t[]){buffer, prim_make_tile_operand(PRIM_DST)});
    if (!convert || !store) return PRIM_NO_MEMORY("the plan");
    prim_dim_t count = 1;
    for (int l = 0; l < tile->loop_count; l++) {
        const prim_loop_t loop = tile->loops[l];
        const bool repeats = repeats_results(&loop);
        store->nest->loops[l] = (prim_loop_t){
            .extent = loop.extent, .stride = {repeats ? 0 : count, loop.stride[PRIM_DST]}};
        convert->nest->loops[l].stride[PRIM_DST] = count;
        count *= convert->nest->loops[l].extent = repeats ? 1 : loop.extent;
    }
    prim_pipeline_add_buffer(&builder, prim_bytes_floor(count, type));
    return prim_pipeline_finish(&builder);
}

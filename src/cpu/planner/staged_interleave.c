/* A batch of nests that fill adjacent columns of the joined tensor, but make no interleave because
 * their subtensors have another order or type. Alone, each would move a few bytes at a time.
 * Together they pass through a buffer with a plane for each, in steps that all use vectors. */
#include "cpu/planner/pipeline_builder.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* About as long along the subtensors as along the joined tensor. */
static void choose_tile(const prim_tuning_t *tuning, const prim_pending_nest_t *pending,
                        int joined_side, prim_dim_t *tile_extents) {
    const prim_nest_t *nest = pending->nest;
    const prim_loop_t *entries = &pending->batch->loop;
    const prim_dim_t max_count =
        prim_max(tuning->tile_buffer_bytes * 8 / entries->extent /
                     prim_type_bits(nest->transfer.conversion.type[joined_side]),
                 entries->stride[joined_side]);
    prim_dim_t row_count = tuning->tile_row_count;
    while (row_count * row_count > 2 * max_count)
        row_count /= 2;
    for (int l = 0; l < nest->loop_count; l++)
        tile_extents[l] = nest->loops[l].stride[joined_side] == 1
                              ? prim_min(nest->loops[l].extent, entries->stride[joined_side])
                              : 1;
    prim_choose_tile(nest, joined_side, row_count, max_count, tile_extents);
}

/* A plane is dense, in the joined tensor's order. */
static prim_dim_t get_plane_stride(const prim_nest_t *tile, int joined_side, int loop_index) {
    const prim_dim_t own = prim_abs(tile->loops[loop_index].stride[joined_side]);
    prim_dim_t stride = 1;
    for (int l = 0; l < tile->loop_count; l++) {
        const prim_dim_t other = prim_abs(tile->loops[l].stride[joined_side]);
        if (other < own || (other == own && l < loop_index)) stride *= tile->loops[l].extent;
    }
    return stride;
}

/* Between the joined tensor and all the planes. */
static prim_status_t add_joined_step(prim_pipeline_builder_t *builder, int joined_side,
                                     prim_dim_t plane_bytes) {
    const prim_nest_t *tile = builder->pending->nest;
    const prim_loop_t *entries = &builder->pending->batch->loop;
    const uint8_t type = tile->transfer.conversion.type[joined_side];
    prim_step_operand_t operands[2];
    operands[joined_side] = prim_make_tile_operand(joined_side);
    operands[!joined_side] = (prim_step_operand_t){.operand = PRIM_IN_BUFFER};
    prim_pending_nest_t *step =
        prim_pipeline_add_step(builder, &(prim_conversion_t){.type = {type, type}}, operands);
    if (!step) return PRIM_NO_MEMORY("the plan");
    for (int l = 0; l <= tile->loop_count; l++) {
        const prim_loop_t *loop = l < tile->loop_count ? &tile->loops[l] : entries;
        prim_loop_t *copy = &step->nest->loops[l];
        *copy = (prim_loop_t){.extent = loop->extent};
        copy->stride[joined_side] = loop->stride[joined_side];
        copy->stride[!joined_side] = loop == entries ? plane_bytes * 8 / prim_type_bits(type)
                                                     : get_plane_stride(tile, joined_side, l);
    }
    step->nest->loop_count++;
    return PRIM_SUCCESS;
}

/* Between each subtensor and its plane. The steps share their tasks. */
static prim_status_t add_entry_steps(prim_pipeline_builder_t *builder, int joined_side,
                                     prim_dim_t plane_bytes) {
    const prim_nest_t *tile = builder->pending->nest;
    const prim_batch_t *batch = builder->pending->batch;
    const prim_nest_node_t *entry = batch->first;
    prim_pipeline_t *pipeline = builder->pipeline;
    for (prim_dim_t e = 0; e < batch->loop.extent; e++, entry = entry->next) {
        prim_step_operand_t operands[PRIM_OPERANDS];
        for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
            const prim_dim_t distance =
                entry->nest.offset[operand] - batch->first->nest.offset[operand];
            operands[operand] = (prim_step_operand_t){operand, entry->nest.transfer.slot[operand],
                                                      distance * pipeline->bits[operand] / 8};
        }
        operands[joined_side] =
            (prim_step_operand_t){.operand = PRIM_IN_BUFFER, .byte_offset = e * plane_bytes};
        if (e > 0) {
            prim_pipeline_repeat_step(builder, operands,
                                      pipeline->steps[pipeline->step_count - 1].operand_count);
            continue;
        }
        prim_pending_nest_t *step =
            prim_pipeline_add_step(builder, &tile->transfer.conversion, operands);
        if (!step) return PRIM_NO_MEMORY("the plan");
        step->run_count *= batch->loop.extent;
        step->use_nontemporal_stores = false;
        for (int l = 0; l < tile->loop_count; l++)
            step->nest->loops[l].stride[joined_side] = get_plane_stride(tile, joined_side, l);
    }
    return PRIM_SUCCESS;
}

/* Whether tiles may go to different threads. */
static bool writes_whole_bytes(const prim_pipeline_builder_t *builder) {
    const prim_pending_nest_t *pending = builder->pending;
    if (prim_get_operand_bits(pending->nest, PRIM_DST) != 4) return true;
    prim_nest_t tile;
    prim_nest_copy(&tile, pending->nest);
    if (pending->batch->loop.kind[PRIM_DST] == PRIM_LOOP_STRIDED)
        tile.loops[tile.loop_count++] = pending->batch->loop;
    prim_nest_normalize(&tile);
    prim_dim_t length;
    const int row_loop_count = prim_count_dense_loops(&tile, PRIM_DST, &length);
    return length % 2 == 0 && prim_rows_start_on_bytes(pending, &tile, PRIM_DST, row_loop_count) &&
           prim_rows_start_on_bytes(pending, &builder->outer, PRIM_DST, 0);
}

prim_status_t prim_cpu_plan_staged_interleave(prim_cpu_planner_t *planner,
                                              prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    const int joined_side = planner->joined_side;
    const prim_dim_t entry_count = pending->batch->loop.extent;
    prim_dim_t tile_extents[PRIM_MAX_LOOPS];
    choose_tile(planner->tuning, pending, joined_side, tile_extents);
    prim_pipeline_builder_t builder;
    PRIM_TRY(prim_pipeline_begin(&builder, planner, pending, tile_extents, (int)entry_count + 1));
    if (!writes_whole_bytes(&builder)) prim_make_serial(planner, pending);
    const prim_dim_t bytes = prim_bytes_ceil(prim_nest_count(pending->nest),
                                             pending->nest->transfer.conversion.type[joined_side]);
    /* An odd number of lines, so that the planes have no cache set conflicts. */
    const prim_dim_t plane_bytes = prim_round_up(bytes, PRIM_CACHE_LINE) | PRIM_CACHE_LINE;
    if (joined_side == PRIM_SRC) PRIM_TRY(add_joined_step(&builder, joined_side, plane_bytes));
    PRIM_TRY(add_entry_steps(&builder, joined_side, plane_bytes));
    if (joined_side == PRIM_DST) PRIM_TRY(add_joined_step(&builder, joined_side, plane_bytes));
    prim_pipeline_add_buffer(&builder, entry_count * plane_bytes);
    return prim_pipeline_finish(&builder);
}

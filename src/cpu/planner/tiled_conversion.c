/* A conversion as a tile pipeline: operands that lack contiguous rows are loaded into buffers,
 * converted as rows, and stored to dst. */
#include "cpu/planner/pipeline_builder.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"
#include "cpu/planner/unpack.h"

typedef struct {
    prim_pipeline_builder_t builder;
    const prim_nest_t *tile;
    int row_loop_count;                          /* the tile's loops that make one converted row */
    uint8_t buffer_types[PRIM_OPERANDS];         /* each holds its operand's values exactly */
    prim_conversion_t conversion;                /* of the convert step */
    prim_step_operand_t operands[PRIM_OPERANDS]; /* of the convert step */
    unsigned buffered_mask;                      /* the operands that have a buffer */
} tiled_conversion_t;

static bool is_constant(const prim_nest_t *nest, int operand, int loop_count) {
    for (int l = 0; l < loop_count; l++)
        if (nest->loops[l].extent > 1 && nest->loops[l].stride[operand] != 0) return false;
    return true;
}

static bool has_lanes(const prim_pending_nest_t *pending, int operand) {
    return pending->lane_table && pending->lane_table->side == operand;
}

/* Whether a tile's 4-bit side can be transposed without unpacking it. */
static bool is_packed_transpose(const prim_pending_nest_t *pending) {
    const prim_nest_t *nest = pending->nest;
    if (pending->lane_table || pending->may_have_odd_offsets || nest->loop_count < 2 ||
        nest->loops[0].stride[PRIM_DST] != 1 || nest->loops[0].extent < PRIM_MIN_NIBBLE_SIDE ||
        !prim_rows_are_whole_bytes(pending, PRIM_DST))
        return false;
    for (int l = 1; l < nest->loop_count; l++)
        if (nest->loops[l].stride[PRIM_SRC] == 1)
            return nest->loops[l].extent >= PRIM_MIN_NIBBLE_SIDE;
    return false;
}

/* Rearranging costs by the byte, so it is done in the narrower type if the source has rows. */
static bool converts_first(const prim_cpu_planner_t *planner, const prim_pending_nest_t *pending) {
    const prim_nest_t *nest = pending->nest;
    const int src_bits = prim_get_operand_bits(nest, PRIM_SRC);
    const int dst_bits = prim_get_operand_bits(nest, PRIM_DST);
    return !pending->lane_table && nest->loops[0].stride[PRIM_SRC] != 1 &&
           (is_packed_transpose(pending)
                ? dst_bits < src_bits
                : dst_bits >= 8 && dst_bits < (src_bits == 4 ? 16 : src_bits)) &&
           !prim_conversion_has_beta(&nest->transfer.conversion) &&
           prim_get_source_run_length(nest) >= planner->tuning->min_row_length;
}

/* Whether a 4-bit source is widened as it is loaded, because it has no bytes to rearrange. */
static bool unpacks_source(const prim_cpu_planner_t *planner, const prim_pending_nest_t *pending) {
    const prim_loop_t *row = &pending->nest->loops[0];
    /* A copy comes here only if it could not stay packed. */
    return !prim_rows_are_whole_bytes(pending, PRIM_SRC) &&
           (prim_conversion_is_copy(&pending->nest->transfer.conversion) ||
            !is_packed_transpose(pending)) &&
           (row->stride[PRIM_SRC] != 1 || row->extent < planner->tuning->min_row_length) &&
           prim_can_unpack(planner, pending->nest);
}

/* How many leading loops an operand lets the kernel take as one row, where it lies. */
static int count_row_loops(const prim_nest_t *tile, int operand) {
    const int type = tile->transfer.conversion.type[operand];
    prim_dim_t length;
    int count = operand <= PRIM_DST || type == prim_get_native_parameter_type(type)
                    ? prim_count_dense_loops(tile, operand, &length)
                    : 0;
    while (operand > PRIM_DST && count < tile->loop_count && is_constant(tile, operand, count + 1))
        count++;
    return count;
}

/* A buffer is dense in the tile's order. Past the row, a parameter's leaves out the loops that it
 * does not depend on. */
static bool is_in_buffer(const tiled_conversion_t *plan, int operand, int loop_index) {
    return operand <= PRIM_DST || loop_index < plan->row_loop_count ||
           plan->tile->loops[loop_index].stride[operand] != 0;
}

static prim_dim_t get_buffer_bytes(const tiled_conversion_t *plan, int operand) {
    prim_dim_t count = 1;
    for (int l = 0; l < plan->tile->loop_count; l++)
        if (is_in_buffer(plan, operand, l)) count *= plan->tile->loops[l].extent;
    return prim_bytes_ceil(count, plan->buffer_types[operand]);
}

/* Chooses the converted rows, and which operands need a buffer. Returns the buffers' bytes. */
static prim_dim_t choose_buffers(tiled_conversion_t *plan, const prim_pending_nest_t *pending,
                                 prim_dim_t min_row_length) {
    const prim_nest_t *tile = plan->tile;
    prim_dim_t length, bytes = 0;
    int allowed_counts[PRIM_OPERANDS];
    plan->row_loop_count = allowed_counts[PRIM_DST] =
        prim_count_dense_loops(tile, PRIM_DST, &length);
    if (length < min_row_length) plan->row_loop_count = tile->loop_count;
    /* Shorter rows are better than a load, while they stay long. */
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        if (operand == PRIM_DST || !plan->buffer_types[operand]) continue;
        allowed_counts[operand] = count_row_loops(tile, operand);
        length = 1;
        for (int l = 0; l < allowed_counts[operand]; l++)
            length *= tile->loops[l].extent;
        if (allowed_counts[operand] < plan->row_loop_count && length >= min_row_length)
            plan->row_loop_count = allowed_counts[operand];
    }
    plan->buffered_mask = 0;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const bool is_widened =
            operand == PRIM_SRC && plan->buffer_types[operand] != plan->conversion.type[operand];
        if (!plan->buffer_types[operand] || (allowed_counts[operand] >= plan->row_loop_count &&
                                             !is_widened && !has_lanes(pending, operand)))
            continue;
        plan->buffered_mask |= 1u << operand;
        bytes += get_buffer_bytes(plan, operand);
    }
    return bytes;
}

/* The order in which a tile is converted. */
static void order_tile(const prim_pending_nest_t *pending, bool follows_source, prim_nest_t *tile) {
    if (!pending->lane_table) prim_nest_normalize(tile);
    if (follows_source) prim_sort_by_source(tile);
}

/* Tries ever smaller tiles, in `candidate`, until their buffers fit in the budget. */
static void choose_tile(tiled_conversion_t *plan, const prim_tuning_t *tuning,
                        const prim_pending_nest_t *pending, bool follows_source,
                        prim_nest_t *candidate, prim_dim_t *tile_extents) {
    const prim_nest_t *nest = pending->nest;
    const int row_side = follows_source || has_lanes(pending, PRIM_DST) ? PRIM_SRC : PRIM_DST;
    const int src_bits = prim_type_bits(plan->conversion.type[PRIM_SRC]);
    const int dst_bits = prim_type_bits(plan->conversion.type[PRIM_DST]);
    const prim_dim_t max_bytes = prim_get_max_tile_bytes(pending);
    const prim_dim_t usual_count = prim_min(prim_min(tuning->tile_buffer_bytes, max_bytes) * 8 /
                                                prim_type_bits(plan->buffer_types[!row_side]),
                                            tuning->tile_traffic_bytes * 8 / (src_bits + dst_bits));
    /* More rows where they would not make a cache line, or a vector of nibbles. */
    const prim_dim_t row_count =
        tuning->tile_row_count * (src_bits == 4 || (dst_bits == 4 && follows_source)   ? 4
                                  : dst_bits == 4 || (follows_source && dst_bits == 8) ? 2
                                                                                       : 1);
    plan->tile = candidate;
    for (prim_dim_t target = (prim_dim_t)1 << (63 - __builtin_clzll((uint64_t)usual_count));;
         target /= 2) {
        for (int l = 0; l < nest->loop_count; l++)
            tile_extents[l] = pending->lane_table && l == 0 ? nest->loops[0].extent : 1;
        prim_choose_tile(nest, row_side, prim_min(row_count, target / PRIM_WIDEST_VECTOR), target,
                         tile_extents);
        /* Tiles may go to different threads, so none may end inside a byte of dst. */
        if (dst_bits == 4 && tile_extents[0] < nest->loops[0].extent)
            tile_extents[0] += tile_extents[0] % 2;
        prim_nest_copy(candidate, nest);
        for (int l = 0; l < nest->loop_count; l++)
            candidate->loops[l].extent = tile_extents[l];
        order_tile(pending, follows_source, candidate);
        if (choose_buffers(plan, pending, tuning->min_row_length) <= max_bytes || target == 1)
            return;
    }
}

/* The copy between an operand and its buffer. tensor_side: the operand's side in that copy. */
static prim_status_t add_copy_step(tiled_conversion_t *plan, int operand, int tensor_side,
                                   prim_step_operand_t tensor) {
    const prim_pending_nest_t *pending = plan->builder.pending;
    prim_conversion_t conversion = {};
    prim_step_operand_t operands[2];
    conversion.type[tensor_side] = plan->tile->transfer.conversion.type[operand];
    conversion.type[!tensor_side] = plan->buffer_types[operand];
    operands[tensor_side] = tensor;
    operands[!tensor_side] = plan->operands[operand];
    prim_pending_nest_t *step = prim_pipeline_add_step(&plan->builder, &conversion, operands);
    if (!step) return PRIM_NO_MEMORY("the plan");
    prim_dim_t count = 1;
    for (int l = 0; l < plan->tile->loop_count; l++) {
        const prim_loop_t *loop = &plan->tile->loops[l];
        prim_loop_t *copy = &step->nest->loops[l];
        *copy = (prim_loop_t){.extent = is_in_buffer(plan, operand, l) ? loop->extent : 1};
        copy->stride[tensor_side] = loop->stride[operand];
        copy->stride[!tensor_side] = count;
        if (has_lanes(pending, operand)) copy->kind[tensor_side] = loop->kind[operand];
        count *= copy->extent;
    }
    prim_pipeline_t *pipeline = plan->builder.pipeline;
    if (has_lanes(pending, operand))
        step->lane_table = pending->lane_table;
    else if (operand != PRIM_DST)
        pipeline->steps[pipeline->step_count - 1].cached_operand = operand;
    return PRIM_SUCCESS;
}

static prim_status_t add_convert_step(tiled_conversion_t *plan) {
    prim_pending_nest_t *step =
        prim_pipeline_add_step(&plan->builder, &plan->conversion, plan->operands);
    if (!step) return PRIM_NO_MEMORY("the plan");
    step->buffer_budget = 0; /* it has rows, and must not come back here */
    for (int operand = 0; plan->buffered_mask >> operand; operand++) {
        prim_dim_t count = 1;
        for (int l = 0; plan->buffered_mask >> operand & 1 && l < plan->tile->loop_count; l++) {
            prim_loop_t *loop = &step->nest->loops[l];
            loop->kind[PRIM_SRC] = loop->kind[PRIM_DST] = PRIM_LOOP_STRIDED;
            if (!is_in_buffer(plan, operand, l)) continue;
            loop->stride[operand] = count;
            count *= loop->extent;
        }
    }
    return PRIM_SUCCESS;
}

static prim_status_t add_steps(tiled_conversion_t *plan) {
    for (int operand = 0; plan->buffered_mask >> operand; operand++) {
        if (!(plan->buffered_mask >> operand & 1)) continue;
        const prim_step_operand_t tensor = plan->operands[operand];
        plan->operands[operand] =
            prim_pipeline_add_buffer(&plan->builder, get_buffer_bytes(plan, operand));
        plan->conversion.type[operand] = plan->buffer_types[operand];
        if (operand != PRIM_DST || prim_conversion_has_beta(&plan->conversion))
            PRIM_TRY(add_copy_step(plan, operand, PRIM_SRC, tensor));
    }
    PRIM_TRY(add_convert_step(plan));
    if (!(plan->buffered_mask >> PRIM_DST & 1)) return PRIM_SUCCESS;
    return add_copy_step(plan, PRIM_DST, PRIM_DST, prim_make_tile_operand(PRIM_DST));
}

/* Loaded parameters are reused while they stay the same, so such a loop goes innermost. */
static void order_tiles(tiled_conversion_t *plan) {
    prim_nest_t *outer = &plan->builder.outer;
    bool changes[2] = {};
    for (int operand = PRIM_SRC_SCALES; outer->loop_count > 1 && operand < PRIM_OPERANDS; operand++)
        for (int l = 0; l < 2; l++)
            changes[l] |=
                plan->buffered_mask >> operand & 1 && outer->loops[l].stride[operand] != 0;
    if (changes[0] && !changes[1]) prim_move_loop_inward(outer, 1, 0);
}

prim_status_t prim_cpu_plan_tiled_conversion(prim_cpu_planner_t *planner,
                                             prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    prim_nest_t *nest = pending->nest;
    const prim_lane_table_t *lane_table = pending->lane_table;
    if (!lane_table && prim_nest_count(nest) < planner->tuning->min_pipeline_count)
        return prim_decline_nest(planner, "there are too few elements");
    if (!prim_get_max_tile_bytes(pending))
        return prim_decline_nest(planner, "there is no room for buffers");
    tiled_conversion_t plan; /* too large to clear */
    plan.conversion = nest->transfer.conversion;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const uint8_t type = plan.conversion.type[operand];
        plan.buffer_types[operand] =
            operand > PRIM_DST && type ? (uint8_t)prim_get_native_parameter_type(type) : type;
        plan.operands[operand] = prim_make_tile_operand(operand);
    }
    const bool follows_source = converts_first(planner, pending);
    if (!follows_source && unpacks_source(planner, pending))
        plan.buffer_types[PRIM_SRC] = (uint8_t)prim_get_unpacked_type(plan.buffer_types[PRIM_SRC]);
    prim_dim_t tile_extents[PRIM_MAX_LOOPS];
    choose_tile(&plan, planner->tuning, pending, follows_source, &plan.builder.outer, tile_extents);
    const bool is_transposed =
        nest->loops[0].stride[PRIM_SRC] != 1 && prim_get_source_run_length(nest) > 1;
    const int operand_count =
        prim_conversion_has_parameters(&plan.conversion) ? PRIM_OPERANDS : PRIM_DST + 1;
    PRIM_TRY(prim_pipeline_begin(&plan.builder, planner, pending, tile_extents, operand_count + 2));
    for (int operand = PRIM_SRC_SCALES; lane_table && operand < PRIM_OPERANDS; operand++) {
        if (!lane_table->parameters[operand]) continue;
        plan.operands[operand] = prim_pipeline_add_buffer(&plan.builder, 4 * nest->loops[0].extent);
        plan.builder.pipeline->lane_value_offset[operand] = (int)plan.operands[operand].byte_offset;
    }
    order_tile(pending, follows_source, nest);
    plan.tile = nest;
    /* Tiles of narrow elements share lines of dst, so in the L2 cache they follow it. */
    const bool follows_dst = prim_get_operand_bits(nest, PRIM_DST) <= 8 &&
                             prim_nest_count(&plan.builder.outer) * prim_nest_count(nest) <=
                                 planner->tuning->max_dst_ordered_count;
    if (is_transposed && !lane_table && !follows_dst) prim_sort_by_source(&plan.builder.outer);
    PRIM_TRY(add_steps(&plan));
    order_tiles(&plan);
    return prim_pipeline_finish(&plan.builder);
}

/* Unpacks to bytes, rearranges those, and packs them. */
prim_status_t prim_cpu_plan_tiled_nibble_copy(prim_cpu_planner_t *planner,
                                              prim_pending_nest_t *pending, prim_tier_t tier) {
    const prim_nest_t *nest = pending->nest;
    if (prim_nest_count(nest) * pending->run_count < planner->tuning->min_unpack_count)
        return prim_decline_nest(planner, "there are too few elements");
    prim_dim_t length;
    prim_count_dense_loops(nest, PRIM_DST, &length);
    if (length < planner->tuning->min_row_length && !prim_rows_are_whole_bytes(pending, PRIM_DST))
        return prim_decline_nest(planner, "dst's rows are short and not whole bytes");
    if (!unpacks_source(planner, pending))
        return prim_decline_nest(planner, "the source has no rows to unpack");
    return prim_cpu_plan_tiled_conversion(planner, pending, tier);
}

/* Widening 4-bit elements into any layout. A tile's source rows are unpacked whole, with any gaps
 * in them, and a copy of bytes then rearranges them. */
#include "cpu/planner/unpack.h"

#include "cpu/planner/pipeline_builder.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* The stretch of the source that some loops with short strides cover. */
typedef struct {
    uint64_t loop_mask;
    prim_dim_t first, length;
} source_row_t;

static source_row_t find_source_row(const prim_tuning_t *tuning, const prim_nest_t *nest,
                                    const prim_dim_t *extents) {
    source_row_t row = {.length = 1};
    for (prim_dim_t used_count = 1;;) {
        int next = -1;
        prim_dim_t stride = INT64_MAX;
        for (int l = 0; l < nest->loop_count; l++) {
            const prim_dim_t candidate = prim_abs(nest->loops[l].stride[PRIM_SRC]);
            if (candidate >= stride || row.loop_mask >> l & 1) continue;
            next = l;
            stride = candidate;
        }
        if (next < 0) return row;
        const prim_dim_t extent = extents ? extents[next] : nest->loops[next].extent;
        /* A short row is worth large gaps to lengthen, and a long one only small gaps. */
        const prim_dim_t max_stride = row.length < tuning->min_row_length
                                          ? used_count * tuning->max_unpacked_expansion
                                          : row.length + row.length / 4;
        if (extent > 1 && stride > max_stride) return row;
        row.loop_mask |= (uint64_t)1 << next;
        row.length += (extent - 1) * stride;
        row.first += prim_min((extent - 1) * nest->loops[next].stride[PRIM_SRC], 0);
        if (stride != 0) used_count *= extent;
    }
}

bool prim_can_unpack(const prim_cpu_planner_t *planner, const prim_nest_t *nest) {
    return prim_get_operand_bits(nest, PRIM_SRC) == 4 &&
           find_source_row(planner->tuning, nest, nullptr).length >=
               planner->tuning->min_unpacked_row_length;
}

/* The largest tile whose unpacked rows fit in max_bytes. */
static source_row_t choose_tile(const prim_tuning_t *tuning, const prim_nest_t *nest,
                                prim_dim_t max_bytes, prim_dim_t *tile_extents) {
    const prim_dim_t max_count = max_bytes * 8 / prim_get_operand_bits(nest, PRIM_DST);
    for (prim_dim_t target = prim_min(max_count, tuning->tile_buffer_bytes);; target /= 2) {
        for (int l = 0; l < nest->loop_count; l++)
            tile_extents[l] = 1;
        prim_choose_tile(nest, PRIM_SRC, prim_min(2 * tuning->tile_row_count, target / 64), target,
                         tile_extents);
        const source_row_t row = find_source_row(tuning, nest, tile_extents);
        prim_dim_t count = row.length;
        for (int l = 0; l < nest->loop_count; l++)
            if (!(row.loop_mask >> l & 1)) count *= tile_extents[l];
        if (count <= max_count) return row;
    }
}

prim_status_t prim_cpu_plan_unpack(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                   prim_tier_t /*tier*/) {
    const prim_nest_t *tile = pending->nest;
    const prim_conversion_t *conversion = &tile->transfer.conversion;
    const uint8_t type = conversion->type[PRIM_DST];
    if (prim_get_operand_bits(tile, PRIM_SRC) != 4 || prim_conversion_has_arithmetic(conversion) ||
        type != prim_get_unpacked_type(conversion->type[PRIM_SRC]))
        return prim_decline_nest(planner, "the conversion does not just widen 4-bit elements");
    if (!prim_get_max_tile_bytes(pending) || !prim_can_unpack(planner, tile))
        return prim_decline_nest(planner, "the source has no rows, or there is no room for them");
    prim_dim_t tile_extents[PRIM_MAX_LOOPS];
    const source_row_t row =
        choose_tile(planner->tuning, tile, prim_get_max_tile_bytes(pending), tile_extents);
    prim_pipeline_builder_t builder;
    PRIM_TRY(prim_pipeline_begin(&builder, planner, pending, tile_extents, 2));
    const prim_step_operand_t buffer = {.operand = PRIM_IN_BUFFER};
    prim_pending_nest_t *load = prim_pipeline_add_step(
        &builder, conversion, (prim_step_operand_t[]){prim_make_tile_operand(PRIM_SRC), buffer});
    prim_pending_nest_t *store =
        prim_pipeline_add_step(&builder, &(prim_conversion_t){.type = {type, type}},
                               (prim_step_operand_t[]){buffer, prim_make_tile_operand(PRIM_DST)});
    if (!load || !store) return PRIM_NO_MEMORY("the plan");
    prim_nest_t *rows = load->nest;
    rows->loops[0] = (prim_loop_t){.extent = row.length, .stride = {1, 1}};
    rows->loop_count = 1;
    rows->offset[PRIM_SRC] = row.first;
    store->nest->offset[PRIM_SRC] = -row.first;
    prim_dim_t count = row.length;
    for (int l = 0; l < tile->loop_count; l++) {
        if (row.loop_mask >> l & 1) continue;
        rows->loops[rows->loop_count] = tile->loops[l];
        rows->loops[rows->loop_count++].stride[PRIM_DST] = store->nest->loops[l].stride[PRIM_SRC] =
            count;
        count *= tile->loops[l].extent;
    }
    prim_pipeline_add_buffer(&builder, prim_bytes_floor(count, type));
    load->buffer_budget = 0; /* it has rows, and must not come back here */
    return prim_pipeline_finish(&builder);
}

#include "cpu/planner/tiling.h"

int prim_count_dense_loops(const prim_nest_t *nest, int operand, prim_dim_t *length) {
    int l = 0;
    for (*length = 1; l < nest->loop_count; *length *= nest->loops[l++].extent)
        if (nest->loops[l].extent > 1 && nest->loops[l].stride[operand] != *length) break;
    return l;
}

prim_dim_t prim_get_source_run_length(const prim_nest_t *nest) {
    prim_dim_t length = 1;
    for (int l = 0; l < nest->loop_count; l++) {
        if (nest->loops[l].stride[PRIM_SRC] != length || nest->loops[l].extent == 1) continue;
        length *= nest->loops[l].extent;
        l = -1;
    }
    return length;
}

bool prim_rows_start_on_bytes(const prim_pending_nest_t *pending, const prim_nest_t *nest,
                              int operand, int row_loop_count) {
    if (prim_get_operand_bits(nest, operand) != 4) return true;
    prim_dim_t alignment_bits = nest->offset[operand] | pending->may_have_odd_offsets;
    for (int l = row_loop_count; l < nest->loop_count; l++)
        if (nest->loops[l].extent > 1) alignment_bits |= nest->loops[l].stride[operand];
    return (alignment_bits & 1) == 0;
}

bool prim_rows_are_whole_bytes(const prim_pending_nest_t *pending, int operand) {
    const prim_nest_t *nest = pending->nest;
    return prim_get_operand_bits(nest, operand) != 4 ||
           (nest->loop_count > 0 && nest->loops[0].stride[operand] == 1 &&
            nest->loops[0].extent % 2 == 0 && prim_rows_start_on_bytes(pending, nest, operand, 1));
}

bool prim_rows_suit_nontemporal_stores(const prim_nest_t *nest, int row_loop_count,
                                       prim_dim_t length) {
    const int type = nest->transfer.conversion.type[PRIM_DST];
    prim_dim_t alignment_bits = length | nest->offset[PRIM_DST];
    for (int l = row_loop_count; l < nest->loop_count; l++)
        alignment_bits |= nest->loops[l].stride[PRIM_DST];
    return prim_bytes_floor(length, type) >= PRIM_SHORTEST_STREAM ||
           alignment_bits % (PRIM_CACHE_LINE * 8 / prim_type_bits(type)) == 0;
}

prim_dim_t prim_choose_tile_extent(prim_dim_t extent, prim_dim_t target) {
    if (extent <= target + target / 2) return extent;
    if (target <= 1) return 1;
    /* Whole vectors of bytes, unless the remainder would be a large share. */
    const prim_dim_t unit = target >= 128 || (target >= 64 && extent > 4 * target) ? 64
                            : target >= 32                                         ? 16
                                                                                   : 1;
    target &= -unit;
    for (prim_dim_t distance = 0; distance <= prim_min(target / 2, 8 * unit); distance += unit) {
        if (extent % (target + distance) == 0) return target + distance;
        if (target - distance > 1 && extent % (target - distance) == 0) return target - distance;
    }
    return target;
}

/* Lengthens a tile of `count` elements along an operand's shortest strides, to `target` elements if
 * about max_count allows. Returns its new count. */
static prim_dim_t grow_tile(const prim_nest_t *nest, int operand, prim_dim_t target,
                            prim_dim_t count, prim_dim_t max_count, prim_dim_t *tile_extents) {
    uint64_t visited_mask = 0;
    for (prim_dim_t length = 1; length < target;) {
        int next = -1;
        prim_dim_t min_stride = INT64_MAX;
        for (int l = 0; l < nest->loop_count; l++) {
            const prim_dim_t stride = prim_abs(nest->loops[l].stride[operand]);
            if (stride == 0 || stride >= min_stride || visited_mask >> l & 1) continue;
            next = l;
            min_stride = stride;
        }
        if (next < 0) break;
        visited_mask |= (uint64_t)1 << next;
        prim_dim_t *tile_extent = &tile_extents[next];
        count /= *tile_extent;
        const prim_dim_t extent = nest->loops[next].extent;
        const prim_dim_t desired = prim_min(prim_ceil_div(target, length), max_count / count);
        if (desired > *tile_extent)
            *tile_extent = prim_max(*tile_extent, prim_choose_tile_extent(extent, desired));
        count *= *tile_extent;
        length *= *tile_extent;
        if (*tile_extent < extent) break;
    }
    return count;
}

prim_dim_t prim_choose_tile(const prim_nest_t *nest, int row_side, prim_dim_t row_count,
                            prim_dim_t max_count, prim_dim_t *tile_extents) {
    prim_dim_t count = 1;
    for (int l = 0; l < nest->loop_count; l++)
        count *= tile_extents[l];
    count = grow_tile(nest, !row_side, row_count, count, max_count, tile_extents);
    count = grow_tile(nest, row_side, max_count, count, max_count, tile_extents);
    return grow_tile(nest, !row_side, max_count, count, max_count, tile_extents);
}

/* Leaves a multiple of tile_extent iterations in the loop. */
static prim_status_t peel_remainder(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    int loop_index, prim_dim_t tile_extent) {
    const prim_dim_t extent = pending->nest->loops[loop_index].extent;
    prim_dim_t remainder = extent % tile_extent;
    if (remainder == 0) return PRIM_SUCCESS;
    /* A tail that is too short for vectors takes a whole tile with it. */
    if (remainder < planner->tuning->min_row_length && remainder <= tile_extent / 2 &&
        extent > 2 * tile_extent)
        remainder += tile_extent;
    return prim_push_remainder(planner, pending, loop_index, extent - remainder);
}

/* Shortens the loop to one tile, and returns the loop over the tiles. */
static prim_loop_t tile_loop(prim_loop_t *loop, prim_dim_t tile_extent) {
    prim_loop_t tiles = *loop;
    tiles.extent /= tile_extent;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        tiles.stride[operand] *= tile_extent;
    loop->extent = tile_extent;
    return tiles;
}

prim_status_t prim_split_loop(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                              int loop_index, prim_dim_t target) {
    prim_nest_t *nest = pending->nest;
    prim_loop_t *loop = &nest->loops[loop_index];
    const prim_dim_t tile_extent = prim_choose_tile_extent(loop->extent, target);
    PRIM_TRY(peel_remainder(planner, pending, loop_index, tile_extent));
    if (loop->extent == tile_extent) return PRIM_SUCCESS;
    nest->loops[nest->loop_count] = tile_loop(loop, tile_extent);
    prim_move_loop_inward(nest, nest->loop_count++, loop_index + 1);
    return PRIM_SUCCESS;
}

prim_status_t prim_split_into_tiles(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    const prim_dim_t *tile_extents, prim_nest_t *outer) {
    prim_nest_t *nest = pending->nest;
    /* The lanes of an interleave are in every tile. */
    const int first_loop = pending->lane_table != nullptr;
    for (int l = first_loop; l < nest->loop_count; l++)
        PRIM_TRY(peel_remainder(planner, pending, l, tile_extents[l]));
    memcpy(outer, nest, offsetof(prim_nest_t, loops));
    outer->loop_count = 0;
    for (int l = first_loop; l < nest->loop_count; l++)
        if (nest->loops[l].extent > tile_extents[l] || pending->lane_table)
            outer->loops[outer->loop_count++] = tile_loop(&nest->loops[l], tile_extents[l]);
    if (!pending->lane_table) prim_nest_normalize(outer);
    memset(nest->offset, 0, sizeof nest->offset);
    return PRIM_SUCCESS;
}

prim_status_t prim_lengthen_calls(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                  int row_loop, prim_dim_t item_size, prim_dim_t call_size) {
    const prim_loop_t *loops = pending->nest->loops;
    const prim_dim_t row_size = item_size * loops[row_loop].extent;
    const int second = row_loop + 1;
    int longest = second;
    for (int l = second + 1; l < pending->nest->loop_count; l++)
        if (loops[l].extent > loops[longest].extent) longest = l;
    if (longest == second || row_size * loops[second].extent >= call_size / 2) return PRIM_SUCCESS;
    PRIM_TRY(prim_split_loop(planner, pending, longest, call_size / row_size));
    prim_move_loop_inward(pending->nest, longest, second);
    return PRIM_SUCCESS;
}

/* Unsigned and less one, so that 0 is the largest. */
static uint64_t get_source_sort_key(const prim_loop_t *loop) {
    return (uint64_t)prim_abs(loop->stride[PRIM_SRC]) - 1;
}

void prim_sort_by_source(prim_nest_t *nest) {
    for (int l = 1; l < nest->loop_count; l++) {
        const prim_loop_t loop = nest->loops[l];
        int index = l;
        for (;
             index > 0 && get_source_sort_key(&nest->loops[index - 1]) > get_source_sort_key(&loop);
             index--)
            nest->loops[index] = nest->loops[index - 1];
        nest->loops[index] = loop;
    }
}

prim_status_t prim_improve_locality(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    int first_loop, prim_dim_t item_bytes) {
    const prim_tuning_t *tuning = planner->tuning;
    prim_nest_t *nest = pending->nest;
    prim_loop_t *loops = nest->loops;
    int nearest = first_loop;
    for (int l = first_loop + 1; l < nest->loop_count; l++)
        if (loops[l].stride[PRIM_SRC] != 0 &&
            (nearest == first_loop ||
             get_source_sort_key(&loops[l]) < get_source_sort_key(&loops[nearest])))
            nearest = l;
    if (nearest == first_loop || prim_nest_count(nest) <= tuning->src_block_bytes)
        return PRIM_SUCCESS;
    const prim_dim_t near_stride = prim_abs(loops[nearest].stride[PRIM_SRC]);
    /* Lines that are read again must stay, and a stride with many factors of 2 leaves few sets. */
    const prim_dim_t stride = prim_abs(loops[first_loop].stride[PRIM_SRC]);
    const prim_dim_t conflict_bytes =
        item_bytes < PRIM_CACHE_LINE ? prim_gcd(stride, tuning->max_set_conflict_stride) : 0;
    const prim_dim_t footprint =
        stride < PRIM_CACHE_LINE ? prim_max(stride, 1) : prim_max(conflict_bytes, PRIM_CACHE_LINE);
    prim_dim_t block_count =
        prim_min(tuning->dst_block_bytes / item_bytes, tuning->src_block_bytes / footprint);
    int l = first_loop;
    for (; l < nearest && loops[l].extent <= block_count; l++)
        block_count /= loops[l].extent;
    if (l == nearest || near_stride > tuning->max_near_stride ||
        near_stride >= prim_abs(loops[l].stride[PRIM_SRC]))
        return PRIM_SUCCESS;
    const int loop_count = nest->loop_count;
    if (block_count > 1) PRIM_TRY(prim_split_loop(planner, pending, l++, block_count));
    prim_move_loop_inward(nest, nearest + nest->loop_count - loop_count, l);
    return PRIM_SUCCESS;
}

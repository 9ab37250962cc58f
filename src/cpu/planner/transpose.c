/* Transposes. A tile's dst rows run through a chain of loops that is contiguous in dst, and its
 * source rows through another that is contiguous in the source. So 3x3 filters, whose loops are
 * each too short for a vector, still transpose as micro-tiles. */
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* Limits of the skewed kernel. */
constexpr int SKEWED_STACK_BYTES = 25 << 10;
constexpr int MAX_SKEWED_ROW_BYTES = 1024;

typedef struct {
    int loop_count;
    int loops[PRIM_MAX_LOOPS];
    prim_dim_t length; /* elements */
    bool is_complete;
} chain_t;

/* Adds the unused loop that continues the chain in memory, in either direction, or part of it. */
static void extend_chain(chain_t *chain, const prim_nest_t *nest, int side, prim_dim_t target,
                         prim_dim_t *tile_extents) {
    const prim_dim_t stride = nest->loops[0].extent * chain->length;
    chain->is_complete = true;
    for (int l = 1; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        if (tile_extents[l] > 1 || prim_abs(loop->stride[side]) != stride) continue;
        tile_extents[l] =
            prim_choose_tile_extent(loop->extent, prim_ceil_div(target, chain->length));
        chain->loops[chain->loop_count++] = l;
        chain->length *= tile_extents[l];
        chain->is_complete = tile_extents[l] < loop->extent || chain->length >= target;
        return;
    }
}

/* The shorter chain has priority for each loop. */
static void find_chains(const prim_nest_t *nest, const prim_dim_t *target, chain_t *chains,
                        prim_dim_t *tile_extents) {
    for (int l = 0; l < nest->loop_count; l++)
        tile_extents[l] = l == 0 ? nest->loops[0].extent : 1;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        chains[side].loop_count = 0;
        chains[side].length = 1;
        chains[side].is_complete = false;
    }
    while (!chains[PRIM_SRC].is_complete || !chains[PRIM_DST].is_complete) {
        const int shorter = chains[PRIM_SRC].length < chains[PRIM_DST].length ? PRIM_SRC : PRIM_DST;
        const int side = chains[shorter].is_complete ? !shorter : shorter;
        extend_chain(&chains[side], nest, side, target[side], tile_extents);
    }
}

/* One side's rows lie along the other side's chain. */
static const prim_dim_t *list_row_offsets(prim_arena_t *arena, const prim_nest_t *tile,
                                          const chain_t *chain, int side) {
    prim_dim_t *offsets = prim_arena_allocate(arena, (size_t)chain->length * sizeof *offsets);
    if (!offsets) return nullptr;
    prim_dim_t count = 1;
    offsets[0] = 0;
    for (int c = 0; c < chain->loop_count; c++) {
        const prim_loop_t *loop = &tile->loops[chain->loops[c]];
        const prim_dim_t stride = loop->stride[side], end = count * loop->extent;
        for (prim_dim_t row = count; row < end; row++)
            offsets[row] = offsets[row - count] + stride;
        count = end;
    }
    return offsets;
}

/* Whether more of these rows start in one set of the L1 cache than it has ways, as happens when
 * their stride is a large power of two. */
static bool has_cache_set_conflicts(const prim_tuning_t *tuning, const prim_dim_t *row_offsets,
                                    prim_dim_t row_count) {
    /* Lines 4 KiB apart share a set on every current x86 core, and most Arm cores. */
    constexpr int SET_COUNT = 4096 / PRIM_CACHE_LINE;
    if (!row_offsets || row_count <= tuning->l1_way_count) return false;
    uint8_t line_counts[SET_COUNT] = {};
    uint64_t previous_line = UINT64_MAX;
    for (int row = 0; row < row_count; row++) {
        const uint64_t line = (uint64_t)row_offsets[row] / PRIM_CACHE_LINE;
        if (line != previous_line && ++line_counts[line % SET_COUNT] > tuning->l1_way_count)
            return true;
        previous_line = line;
    }
    return false;
}

static bool writes_whole_lines(const prim_nest_t *outer, const prim_transpose_t *tile) {
    prim_dim_t alignment_bits =
        outer->offset[PRIM_DST] | tile->row_count[PRIM_SRC] * tile->element_bytes;
    for (int l = 0; l < outer->loop_count; l++)
        alignment_bits |= outer->loops[l].stride[PRIM_DST];
    for (int row = 0; row < tile->row_count[PRIM_DST]; row++)
        alignment_bits |= tile->rows[PRIM_DST][row];
    return alignment_bits % PRIM_CACHE_LINE == 0;
}

/* Chooses the order within a tile, which the pending nest is. Returns whether dst's lines should
 * bypass the cache. */
static bool choose_tile_order(const prim_tuning_t *tuning, const prim_pending_nest_t *pending,
                              prim_transpose_t *tile) {
    const prim_dim_t src_row_count = tile->row_count[PRIM_SRC],
                     dst_row_count = tile->row_count[PRIM_DST];
    const prim_dim_t *dst_rows = tile->rows[PRIM_DST];
    const bool dst_conflicts = has_cache_set_conflicts(
        tuning, dst_rows, prim_min(dst_row_count, 2 * tuning->l1_way_count));
    const bool src_conflicts =
        has_cache_set_conflicts(tuning, tile->rows[PRIM_SRC],
                                prim_min(src_row_count, PRIM_CACHE_LINE / tile->element_bytes));
    /* Bytes need so many rows at once that conflicting ones evict each other. Gathering measured
     * 1.5x faster for them, and slower for wider elements and from DRAM. */
    const prim_dim_t gathered_pitch = prim_round_up(dst_row_count, PRIM_CACHE_LINE);
    if (src_conflicts && tile->element_bytes == 1 && !pending->use_nontemporal_stores &&
        dst_row_count >= PRIM_CACHE_LINE &&
        gathered_pitch * src_row_count <= pending->buffer_budget)
        tile->gathered_pitch = (int)gathered_pitch;
    /* The hardware follows dst rows that are nearly adjacent, or near and whole lines apart. */
    const prim_dim_t dst_pitch = !dst_rows           ? INT64_MAX
                                 : dst_row_count > 1 ? prim_abs(dst_rows[1])
                                                     : 0;
    tile->prefetches_dst =
        pending->prefetch_mask >> PRIM_DST & 1 &&
        dst_pitch >
            (dst_pitch % PRIM_CACHE_LINE ? 2 * PRIM_CACHE_LINE : tuning->max_prefetched_row_pitch);
    tile->writes_lines = dst_conflicts || !src_conflicts || tile->gathered_pitch;
    prim_dim_t lowest_offset;
    prim_nest_span(pending->nest, PRIM_SRC, &lowest_offset, &tile->farthest_row);
    /* DRAM takes longer writes faster, where the source allows any order. */
    tile->follows_dst =
        tile->rows[PRIM_SRC] &&
        tile->farthest_row - lowest_offset <= src_row_count * tuning->max_prefetched_row_pitch;
    if (!pending->use_nontemporal_stores || !dst_rows) return false;
    /* Aliasing dst rows are still worth it against distant source rows with set conflicts. */
    const bool dst_aliases =
        dst_conflicts || (dst_row_count > 1 && dst_rows[1] % tuning->aliasing_row_pitch == 0);
    return !dst_aliases || (src_conflicts && !tile->follows_dst);
}

/* kernel: NULL for the ordinary one. */
static prim_status_t add_transpose(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                                   const prim_nest_t *outer, const prim_transpose_t *tile,
                                   prim_kernel_t *kernel, bool use_nontemporal_stores) {
    const prim_dim_t width = tile->element_bytes, side = PRIM_LANE_BYTES / width;
    if (!kernel)
        kernel = prim_choose_row_isa(planner, tile->row_count[PRIM_SRC] * width)
                     ->transpose[__builtin_ctzll((uint64_t)width)];
    prim_task_t *task =
        prim_add_task(planner, pending, PRIM_TASK_TRANSPOSE, kernel, outer, 0,
                      prim_max(tile->row_count[PRIM_SRC], side) *
                          prim_max(tile->row_count[PRIM_DST], side) * (3 * width + 1));
    prim_transpose_t *copy = prim_arena_copy(planner->arena, tile, sizeof *tile);
    if (!task || !copy) return PRIM_NO_MEMORY("the plan");
    /* From DRAM this measured 1.2x faster on average. From the L3 cache it was slower. */
    if (pending->prefetch_mask >> PRIM_SRC & 1 && tile->rows[PRIM_SRC])
        copy->src_prefetch_offset = task->loops[0].stride[PRIM_SRC];
    task->transpose = copy;
    task->use_nontemporal_stores = use_nontemporal_stores;
    return PRIM_SUCCESS;
}

static prim_status_t add_tiles(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                               const prim_nest_t *outer, prim_transpose_t *tile) {
    if (!prim_is_power_of_two(tile->element_bytes))
        return add_transpose(planner, pending, outer, tile, planner->isa->transpose_any_width,
                             false);
    const bool use_nontemporal_stores =
        choose_tile_order(planner->tuning, pending, tile) && writes_whole_lines(outer, tile);
    return add_transpose(planner, pending, outer, tile, nullptr, use_nontemporal_stores);
}

/* Non-temporal stores at any alignment and pitch. Neighbours along dst's rows divide them at cache
 * lines, so the first and the last tile of a row differ from the rest. `outer` lacks the loop along
 * those rows, which are row_length elements long. */
static prim_status_t add_skewed_tiles(prim_cpu_planner_t *planner,
                                      const prim_pending_nest_t *pending, prim_nest_t *outer,
                                      prim_transpose_t *tile, prim_dim_t row_length) {
    const bool is_skewed = choose_tile_order(planner->tuning, pending, tile);
    prim_kernel_t *kernel = is_skewed ? planner->isa->transpose_skewed : nullptr;
    const prim_dim_t length = tile->row_count[PRIM_SRC];
    const prim_dim_t count = (row_length - PRIM_CACHE_LINE / tile->element_bytes) / length;
    prim_loop_t tiles = {.extent = count - 1};
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        tiles.stride[side] = length * pending->nest->loops[1].stride[side];
    prim_sort_by_source(outer);
    tile->completes_tail = true;
    PRIM_TRY(add_transpose(planner, pending, outer, tile, kernel, is_skewed));
    prim_transpose_t last_tile = *tile;
    last_tile.row_count[PRIM_SRC] = (int)(row_length - count * length);
    last_tile.skips_head = tile->skips_head = true;
    last_tile.completes_tail = false;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        outer->offset[side] += count * tiles.stride[side];
    PRIM_TRY(add_transpose(planner, pending, outer, &last_tile, kernel, is_skewed));
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        outer->offset[side] -= tiles.extent * tiles.stride[side];
    outer->loops[outer->loop_count++] = tiles;
    prim_sort_by_source(outer);
    return add_transpose(planner, pending, outer, tile, kernel, is_skewed);
}

static prim_dim_t choose_side(const prim_tuning_t *tuning, prim_dim_t other_side) {
    return prim_min(prim_max(tuning->transpose_area / other_side, tuning->transpose_side),
                    tuning->max_transpose_side);
}

/* The first tier has full rows; the second may have short source rows; the last, short dst rows. */
static bool has_long_enough_rows(const prim_cpu_planner_t *planner, const chain_t *chains,
                                 prim_dim_t width, prim_tier_t tier) {
    constexpr prim_dim_t MIN_LENGTH = 3;
    constexpr prim_dim_t MIN_DST_BYTES = 4;
    const prim_dim_t src_length = chains[PRIM_SRC].length, dst_length = chains[PRIM_DST].length;
    if (!prim_is_power_of_two(width))
        return prim_min(src_length, dst_length) >= planner->tuning->min_any_width_side;
    const bool fills_source = src_length * width >= PRIM_LANE_BYTES;
    if (tier == PRIM_FIRST_TIER)
        return fills_source &&
               dst_length * width >= prim_min(planner->isa->vector_bytes, 2 * PRIM_LANE_BYTES);
    if (dst_length * width >= PRIM_LANE_BYTES) return fills_source || src_length >= MIN_LENGTH;
    return tier == PRIM_LAST_TIER && fills_source && dst_length >= MIN_LENGTH &&
           dst_length * width >= MIN_DST_BYTES;
}

/* Whether dst's rows are one loop that is long enough for skewed tiles. */
static bool has_skewed_tiles(const prim_tuning_t *tuning, const prim_pending_nest_t *pending) {
    const prim_loop_t *loops = pending->nest->loops;
    return pending->use_nontemporal_stores && pending->buffer_budget >= SKEWED_STACK_BYTES &&
           prim_is_power_of_two(loops[0].extent) &&
           loops[0].extent * loops[1].extent >= tuning->min_skewed_dst_row_bytes;
}

static bool has_odd_dst_pitch(const prim_nest_t *nest) {
    prim_dim_t alignment_bits = 0;
    for (int l = 2; l < nest->loop_count; l++)
        alignment_bits |= nest->loops[l].stride[PRIM_DST];
    return alignment_bits % PRIM_CACHE_LINE != 0;
}

prim_status_t prim_cpu_plan_transpose(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                      prim_tier_t tier) {
    const prim_tuning_t *tuning = planner->tuning;
    prim_nest_t *nest = pending->nest;
    const prim_dim_t width = nest->loops[0].extent, side = tuning->transpose_side;
    if (nest->loop_count < 3 || nest->loops[1].stride[PRIM_DST] != width)
        return prim_decline_nest(planner, "there is one loop, or dst has no contiguous rows");
    bool is_skewed = has_skewed_tiles(tuning, pending);
    prim_dim_t targets[2] = {side, side}, tile_extents[PRIM_MAX_LOOPS];
    const bool is_tall = is_skewed && has_odd_dst_pitch(nest);
    for (int s = PRIM_SRC; is_tall && s <= PRIM_DST; s++)
        targets[s] = tuning->skewed_tile_row_bytes[s] / width;
    chain_t chains[2];
    find_chains(nest, targets, chains, tile_extents);
    const prim_dim_t src_length = chains[PRIM_SRC].length, dst_length = chains[PRIM_DST].length;
    if (!is_tall && (src_length < side || dst_length < side))
        find_chains(
            nest, (prim_dim_t[]){choose_side(tuning, dst_length), choose_side(tuning, src_length)},
            chains, tile_extents);
    if (!has_long_enough_rows(planner, chains, width, tier))
        return prim_decline_nest(planner, "the contiguous rows are too short");
    /* Source rows are read upward, so dst takes any negative direction. */
    for (int c = 0; c < chains[PRIM_SRC].loop_count; c++)
        if (nest->loops[chains[PRIM_SRC].loops[c]].stride[PRIM_SRC] < 0)
            prim_nest_reverse_loop(nest, chains[PRIM_SRC].loops[c]);
    prim_transpose_t tile = {.element_bytes = (int)width};
    prim_dim_t first;
    prim_nest_span(nest, PRIM_SRC, &first, &tile.src_end);
    is_skewed &= chains[PRIM_SRC].length * width >= PRIM_LANE_BYTES;
    const prim_dim_t row_length = nest->loops[1].extent, line_length = PRIM_CACHE_LINE / width;
    if (is_skewed) tile_extents[1] = row_length;
    prim_nest_t outer;
    PRIM_TRY(prim_split_into_tiles(planner, pending, tile_extents, &outer));
    /* The last skewed tile is up to a line longer than the others. */
    if (is_skewed)
        nest->loops[1].extent = chains[PRIM_DST].length =
            line_length + prim_round_up(prim_min(chains[PRIM_DST].length,
                                                 (MAX_SKEWED_ROW_BYTES - PRIM_CACHE_LINE) / width),
                                        line_length);
    for (int s = PRIM_SRC; s <= PRIM_DST; s++) {
        tile.row_count[s] = (int)chains[!s].length;
        tile.is_regular[s] = chains[!s].loop_count == 1;
        if (!(tile.rows[s] = list_row_offsets(planner->arena, nest, &chains[!s], s)))
            return PRIM_NO_MEMORY("the plan");
    }
    if (is_skewed) {
        nest->loops[1].extent = tile.row_count[PRIM_SRC] -= (int)line_length;
        return add_skewed_tiles(planner, pending, &outer, &tile, row_length);
    }
    /* Following the source measured faster than following dst, most of all from DRAM. Bytes in
     * the cache, whose tiles share lines of dst, were up to 1.7x slower that way on Skylake. */
    if (width > 1 || pending->use_nontemporal_stores) prim_sort_by_source(&outer);
    return add_tiles(planner, pending, &outer, &tile);
}

prim_status_t prim_cpu_plan_interleave_transpose(prim_cpu_planner_t *planner,
                                                 prim_pending_nest_t *pending,
                                                 prim_tier_t /*tier*/) {
    const prim_lane_table_t *table = pending->lane_table;
    const prim_nest_t *nest = pending->nest;
    const int joined_side = !table->side;
    const prim_dim_t row_count = prim_choose_tile_extent(
        nest->loops[1].extent, prim_min(choose_side(planner->tuning, table->lane_count),
                                        PRIM_LONGEST_TILE_ROW / 2 / table->lane_bytes));
    prim_transpose_t tile = {.lane_table = table, .element_bytes = table->lane_bytes};
    prim_dim_t first;
    prim_nest_span(nest, PRIM_SRC, &first, &tile.src_end);
    prim_nest_t outer;
    PRIM_TRY(prim_split_into_tiles(planner, pending,
                                   (prim_dim_t[]){nest->loops[0].extent, row_count, 1}, &outer));
    tile.row_count[table->side] = table->lane_count;
    tile.row_count[joined_side] = (int)row_count;
    tile.is_regular[joined_side] = true;
    tile.rows[joined_side] = list_row_offsets(
        planner->arena, nest, &(chain_t){.loop_count = 1, .loops = {1}, .length = row_count},
        joined_side);
    if (!tile.rows[joined_side]) return PRIM_NO_MEMORY("the plan");
    return add_tiles(planner, pending, &outer, &tile);
}

/* Transposes of 4-bit elements that stay packed. */
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* Elements along a tile's side: a cache line's worth. */
constexpr prim_dim_t LINE_SIDE = 2 * PRIM_CACHE_LINE;

/* The loop along the source's rows, which takes every element or every other; or 0. */
static int find_source_loop(const prim_nest_t *nest) {
    for (prim_dim_t step = 1; step <= 2; step++)
        for (int l = 1; l < nest->loop_count; l++)
            if (nest->loops[l].stride[PRIM_SRC] == step &&
                step * nest->loops[l].extent >= PRIM_MIN_NIBBLE_SIDE)
                return l;
    return 0;
}

prim_status_t prim_cpu_plan_nibble_transpose(prim_cpu_planner_t *planner,
                                             prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    prim_nest_t *nest = pending->nest;
    const int src_loop = find_source_loop(nest);
    if (src_loop == 0 || !prim_rows_are_whole_bytes(pending, PRIM_DST) ||
        nest->loops[0].extent < PRIM_MIN_NIBBLE_SIDE)
        return prim_decline_nest(planner, "it is no transpose to rows of 16 or more whole bytes");
    const int parity_count = nest->loops[src_loop].stride[PRIM_SRC] == 1 ? 2 : 1;
    prim_dim_t tile_extents[PRIM_MAX_LOOPS];
    for (int l = 0; l < nest->loop_count; l++)
        tile_extents[l] = 1;
    const prim_dim_t dst_bytes = prim_choose_tile_extent(nest->loops[0].extent, LINE_SIDE) / 2;
    const prim_dim_t src_bytes =
        prim_choose_tile_extent(nest->loops[src_loop].extent, LINE_SIDE / 2 * parity_count) /
        parity_count;
    tile_extents[0] = 2 * dst_bytes;
    tile_extents[src_loop] = parity_count * src_bytes;
    if (parity_count * src_bytes * dst_bytes > pending->buffer_budget)
        return prim_decline_nest(planner, "there is no room for a buffer");
    const prim_nibble_transpose_t tile = {
        .bytes = {.row_count = {(int)dst_bytes, (int)src_bytes},
                  .writes_lines = true,
                  .prefetches_dst = pending->prefetch_mask >> PRIM_DST & 1},
        .parity_count = parity_count,
        .pitch = {nest->loops[0].stride[PRIM_SRC], nest->loops[src_loop].stride[PRIM_DST]}};
    prim_nest_t outer;
    PRIM_TRY(prim_split_into_tiles(planner, pending, tile_extents, &outer));
    if (pending->use_nontemporal_stores) prim_sort_by_source(&outer);
    prim_task_t *task = prim_add_task(
        planner, pending, PRIM_TASK_NIBBLE_TRANSPOSE,
        prim_choose_row_isa(planner, prim_min(src_bytes, dst_bytes))->transpose_nibbles, &outer, 0,
        6 * parity_count * src_bytes * dst_bytes);
    if (!task || !(task->nibble_transpose = prim_arena_copy(planner->arena, &tile, sizeof tile)))
        return PRIM_NO_MEMORY("the plan");
    return PRIM_SUCCESS;
}

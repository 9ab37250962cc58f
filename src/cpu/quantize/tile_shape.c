#include "cpu/quantize/tile_shape.h"

#include "common/integer.h"
#include "cpu/quantize/tile_reducer.h"

/* Of a divided loop: keeps vectors and transposed micro-tiles full, and dst's cache lines whole. */
constexpr prim_dim_t EXTENT_MULTIPLE = 64;

typedef struct {
    const prim_nest_t *nest;
    const prim_tile_request_t *request;
    prim_dim_t *extents;
    prim_dim_t element_count, group_count;
} tile_t;

static void grow_loop(tile_t *tile, int l, prim_dim_t target_extent, prim_dim_t max_element_count) {
    const prim_loop_t *loop = &tile->nest->loops[l];
    const bool is_over_groups = tile->request->has_groups && loop->stride[PRIM_DST_SCALES] != 0;
    const prim_dim_t other_element_count = tile->element_count / tile->extents[l];
    const prim_dim_t other_group_count =
        tile->group_count / (is_over_groups ? tile->extents[l] : 1);
    prim_dim_t extent = prim_min(target_extent, max_element_count / other_element_count);
    if (is_over_groups) extent = prim_min(extent, PRIM_MAX_TILE_GROUPS / other_group_count);
    /* Even, so that 4-bit rows are whole bytes. */
    extent = extent >= loop->extent ? loop->extent
                                    : extent & (extent >= EXTENT_MULTIPLE ? -EXTENT_MULTIPLE : -2);
    if (extent <= tile->extents[l]) return;
    tile->extents[l] = extent;
    tile->element_count = other_element_count * extent;
    if (is_over_groups) tile->group_count = other_group_count * extent;
}

/* Grows the loops in one side's memory order, until they hold target_length elements. Returns how
 * many they hold, or target_length if they hold the whole nest. */
static prim_dim_t grow_run(tile_t *tile, int side, prim_dim_t target_length,
                           prim_dim_t max_element_count) {
    const prim_nest_t *nest = tile->nest;
    prim_dim_t length = 1;
    for (uint64_t remaining_mask = ((uint64_t)1 << nest->loop_count) - 1; remaining_mask;) {
        int next = __builtin_ctzll(remaining_mask);
        for (int l = next + 1; l < nest->loop_count; l++)
            if (remaining_mask >> l & 1 &&
                prim_abs(nest->loops[l].stride[side]) < prim_abs(nest->loops[next].stride[side]))
                next = l;
        remaining_mask &= ~((uint64_t)1 << next);
        const bool is_divisible = next < tile->request->divisible_loop_count;
        if (is_divisible)
            grow_loop(tile, next, prim_ceil_div(target_length, length), max_element_count);
        const prim_dim_t extent = is_divisible ? tile->extents[next] : nest->loops[next].extent;
        length *= extent;
        if (extent < nest->loops[next].extent || length >= target_length) return length;
    }
    return target_length;
}

bool prim_choose_tile_shape(const prim_nest_t *nest, const prim_tile_request_t *request,
                            const prim_tuning_t *tuning, prim_dim_t *extents) {
    for (int l = 0; l < request->divisible_loop_count; l++)
        extents[l] = 1;
    tile_t tile = {nest, request, extents, .element_count = request->fixed_count, .group_count = 1};
    const int leading_side = prim_transfer_is_padding(&nest->transfer) ? PRIM_DST : PRIM_SRC;
    const int bits = prim_type_bits(nest->transfer.conversion.type[leading_side]);
    const prim_dim_t max_count = request->needs_buffer ? PRIM_MAX_BUFFERED_ELEMENTS
                                                       : tuning->max_group_tile_bytes * 8 / bits;
    if (request->fixed_count > max_count) return false;
    /* Both sides get their shortest efficient run before either gets a longer one. */
    const prim_dim_t min_length = tuning->min_group_run_bytes * 8 / bits;
    const bool is_efficient = grow_run(&tile, leading_side, min_length, max_count) >= min_length;
    if (request->writes_dst) grow_run(&tile, PRIM_DST, EXTENT_MULTIPLE, max_count);
    grow_run(&tile, leading_side, tuning->group_run_bytes * 8 / bits, max_count);
    grow_run(&tile, leading_side, max_count,
             prim_min(max_count, tuning->group_tile_bytes * 8 / bits));
    /* In a tile that is only reduced, each group takes an atomic merge, which many elements should
     * share. A larger tile would only keep threads from getting equal parts. */
    for (int l = 0; !request->writes_dst && l < request->divisible_loop_count; l++)
        if (nest->loops[l].stride[PRIM_DST_SCALES] == 0)
            grow_loop(&tile, l, nest->loops[l].extent,
                      prim_min(max_count, tuning->elements_per_merge * tile.group_count));
    return is_efficient || tile.group_count > PRIM_MAX_TILE_GROUPS / 2;
}

/* Runs that are one byte shuffle of their source: an element of any width repeated, and elements
 * reversed. Each run is stored as pieces of a power of two, of which the last may overlap. */
#include "cpu/element.h"
#include "cpu/kernels/entry_points.h"

PRIM_INLINE int round_down_to_power_of_two(prim_dim_t value) {
    return 1 << (63 - __builtin_clzll((uint64_t)value));
}

/* ---- Repeating ---- */

/* The element's first and last `load_bytes`, at bytes 0 and 8 of every lane. */
PRIM_INLINE vec_t load_element(const char *src, int width, int load_bytes) {
    const uint64_t ends[2] = {prim_element_load(src, 0, 8 * load_bytes),
                              prim_element_load(src + width - load_bytes, 0, 8 * load_bytes)};
    return vec_zip((vec_t)((vec_u64_t){} + ends[0]), (vec_t)((vec_u64_t){} + ends[1]), 8, false);
}

/* Repeats the element from its byte `phase` on. */
static vec_t make_repeat_mask(int width, int load_bytes, int phase) {
    uint8_t mask[VEC_BYTES];
    for (int i = 0; i < VEC_BYTES; i++, phase = phase + 1 == width ? 0 : phase + 1)
        mask[i] = (uint8_t)(phase < load_bytes ? phase : 8 + phase - (width - load_bytes));
    return vec_load(mask);
}

PRIM_INLINE void splat_runs(const prim_task_t *task, const prim_cursor_t *at,
                            prim_dim_t inner_count, prim_dim_t outer_count, int piece_bytes) {
    const prim_loop_t inner = task->loops[0], outer = task->loops[1];
    const int width = task->element_bytes,
              load_bytes = round_down_to_power_of_two(prim_min(width, 8));
    const prim_dim_t last = task->run_bytes - piece_bytes, step = piece_bytes - piece_bytes % width;
    const vec_t mask = make_repeat_mask(width, load_bytes, 0),
                last_mask = make_repeat_mask(width, load_bytes, (int)(last % width));
    for (prim_dim_t row = 0; row < outer_count; row++) {
        const char *src = at->base[PRIM_SRC] + at->offset[PRIM_SRC] + row * outer.stride[PRIM_SRC];
        char *dst = at->base[PRIM_DST] + at->offset[PRIM_DST] + row * outer.stride[PRIM_DST];
        for (prim_dim_t run = 0; run < inner_count;
             run++, src += inner.stride[PRIM_SRC], dst += inner.stride[PRIM_DST]) {
            const vec_t element = load_bytes == 2   ? load_element(src, width, 2)
                                  : load_bytes == 4 ? load_element(src, width, 4)
                                                    : load_element(src, width, 8);
            const vec_t piece = vec_lookup(element, mask),
                        last_piece = vec_lookup(element, last_mask);
            prim_dim_t offset = 0;
            do
                memcpy(dst + offset, &piece, (size_t)piece_bytes);
            while (piece_bytes == VEC_BYTES && (offset += step) < last);
            memcpy(dst + last, &last_piece, (size_t)piece_bytes);
        }
    }
}

void splat_any_width(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                     prim_dim_t outer_count) {
    const int piece_bytes = round_down_to_power_of_two(prim_min(task->run_bytes, VEC_BYTES));
    UNROLLED
    for (int size = VEC_BYTES; size >= 4; size /= 2)
        if (piece_bytes == size) splat_runs(task, at, inner_count, outer_count, size);
}

/* ---- Reversing ---- */

PRIM_INLINE void reverse_piece(char *dst, const char *src, vec_t mask, int piece_bytes) {
    const vec_t bytes = piece_bytes == PRIM_LANE_BYTES
                            ? vec_broadcast_lane(src)
                            : (vec_t)((vec_u64_t){} + prim_element_load(src, 0, 8 * piece_bytes));
    const vec_t reversed = vec_lookup(bytes, mask);
    memcpy(dst, &reversed, (size_t)piece_bytes);
}

PRIM_INLINE void reverse_in_pieces(const prim_task_t *task, const prim_cursor_t *at,
                                   prim_dim_t inner_count, prim_dim_t outer_count,
                                   int piece_bytes) {
    static const uint8_t ascending[PRIM_LANE_BYTES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                       8, 9, 10, 11, 12, 13, 14, 15};
    const prim_loop_t inner = task->loops[0], outer = task->loops[1];
    const prim_dim_t last = task->run_bytes - piece_bytes;
    const vec_t mask = vec_broadcast_lane(ascending) ^ (uint8_t)(piece_bytes - task->element_bytes);
    for (prim_dim_t row = 0; row < outer_count; row++) {
        const char *src = at->base[PRIM_SRC] + at->offset[PRIM_SRC] + row * outer.stride[PRIM_SRC];
        char *dst = at->base[PRIM_DST] + at->offset[PRIM_DST] + row * outer.stride[PRIM_DST];
        for (prim_dim_t run = 0; run < inner_count;
             run++, src += inner.stride[PRIM_SRC], dst += inner.stride[PRIM_DST]) {
            prim_dim_t offset = 0;
            do
                reverse_piece(dst + offset, src + last - offset, mask, piece_bytes);
            while (piece_bytes == PRIM_LANE_BYTES && (offset += piece_bytes) < last);
            reverse_piece(dst + last, src, mask, piece_bytes);
        }
    }
}

void reverse_runs(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                  prim_dim_t outer_count) {
    const int piece_bytes = round_down_to_power_of_two(prim_min(task->run_bytes, PRIM_LANE_BYTES));
    UNROLLED
    for (int size = PRIM_LANE_BYTES; size >= 2; size /= 2)
        if (piece_bytes == size) reverse_in_pieces(task, at, inner_count, outer_count, size);
}

/* Transposes of 4-bit elements. Two source rows become a row of their even elements and a row of
 * their odd ones, paired as dst pairs them. Each set is then a transpose of bytes. */
#include "cpu/kernels/entry_points.h"
#include "cpu/kernels/micro_tile.h"

/* Byte i gets the elements at first + 2 * i and second + 2 * i. */
PRIM_INLINE vec_t load_pairs(const char *src, prim_dim_t first, prim_dim_t second) {
    const vec_u32_t low = (vec_u32_t)vec_load(src + (first >> 1)) >> (first & 1) * 4,
                    high = (vec_u32_t)vec_load(src + (second >> 1)) << (~second & 1) * 4;
    return (vec_t)(high ^ ((low ^ high) & 0x0F0F0F0F));
}

/* The two rows of a pair are `first` and `second` elements from `src`. The parities of both, and
 * parity_count, are constants. */
PRIM_INLINE void pair_rows(char *buffer, const prim_nibble_transpose_t *tile, const char *src,
                           prim_dim_t first, prim_dim_t second, int parity_count) {
    const int pair_count = tile->bytes.row_count[PRIM_SRC];
    const int row_bytes = tile->bytes.row_count[PRIM_DST];
    const prim_dim_t pair_pitch = tile->pitch[PRIM_SRC]; /* in bytes */
    for (int pair = 0; pair < pair_count; pair++, src += pair_pitch, buffer += row_bytes) {
        for (int next = 0; next < row_bytes; next += VEC_BYTES) {
            const int i = (int)prim_min(next, row_bytes - VEC_BYTES);
            const vec_t even = load_pairs(src + i, first, second);
            if (parity_count == 2)
                vec_store(buffer + pair_count * row_bytes + i,
                          load_pairs(src + i, first + 1, second + 1));
            vec_store(buffer + i, even);
        }
    }
}

PRIM_INLINE void transpose_tile(const prim_nibble_transpose_t *tile, const char *src,
                                prim_dim_t src_offset, const char *dst, int parity_count) {
    const int row_bytes = tile->bytes.row_count[PRIM_DST];
    const prim_dim_t dst_pitch = tile->pitch[PRIM_DST] / 2;
    const prim_dim_t second = (src_offset & 1) + tile->pitch[PRIM_SRC];
    alignas(PRIM_CACHE_LINE) char buffer[parity_count][tile->bytes.row_count[PRIM_SRC] * row_bytes];
    UNROLLED
    for (int parities = 0; parities < 4; parities++)
        if (parities == 2 * (src_offset & 1) + (second & 1))
            pair_rows((char *)buffer, tile, src + (src_offset >> 1), parities / 2,
                      (second & -2) | parities % 2, parity_count);
    for (int parity = 0; parity < parity_count; parity++)
        regular_tile_functions[0][false](
            &tile->bytes, &(tile_rows_t){.start = (uintptr_t)buffer[parity], .stride = row_bytes},
            &(tile_rows_t){.start = (uintptr_t)(dst + parity * dst_pitch),
                           .stride = parity_count * dst_pitch},
            false);
}

void transpose_nibbles(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                       prim_dim_t outer_count) {
    const prim_nibble_transpose_t *tile = task->nibble_transpose;
    for (prim_dim_t outer = 0; outer < outer_count; outer++) {
        for (prim_dim_t inner = 0; inner < inner_count; inner++) {
            const prim_dim_t src_offset = get_tile_offset(task, at, PRIM_SRC, inner, outer);
            const char *dst =
                at->base[PRIM_DST] + (get_tile_offset(task, at, PRIM_DST, inner, outer) >> 1);
            if (tile->parity_count == 2)
                transpose_tile(tile, at->base[PRIM_SRC], src_offset, dst, 2);
            else
                transpose_tile(tile, at->base[PRIM_SRC], src_offset, dst, 1);
        }
    }
}

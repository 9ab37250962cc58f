/* The loop of the fused kernels, which keep a batch in registers from load to store. They take rows
 * of at least a batch that start and end on bytes, and no beta, so batches may overlap. */
#ifndef PRIM_CPU_KERNELS_CONVERT_BATCH_LOOP_H
#define PRIM_CPU_KERNELS_CONVERT_BATCH_LOOP_H

#include "cpu/kernels/convert/rows.h"

typedef struct {
    const char *src;
    char *dst;
    prim_dim_t row, column;
    bool is_nontemporal;
} batch_t;

/* Both return false to stop the loop, and then have stored nothing. */
typedef bool row_function_t(void *state, prim_dim_t row);
typedef bool batch_function_t(const void *state, batch_t batch);

/* The widths and both functions are constants, and are inlined. `start_row` may be nullptr. The
 * loop makes no call, which would keep the compiler from holding constants in registers. */
PRIM_INLINE position_t run_batch_loop(const rows_t *rows, position_t start, int src_bits,
                                      int dst_bits, void *state, row_function_t *start_row,
                                      batch_function_t *convert_batch) {
    /* The index counts pairs of elements if a side has 4 bits, so that addresses need no shift. */
    const int unit = src_bits == 4 || dst_bits == 4 ? 2 : 1, step = BATCH_LENGTH / unit;
    const operand_t *src = &rows->operands[PRIM_SRC], *dst = &rows->operands[PRIM_DST];
    const char *src_row = get_address(src, get_offset(src, start.row, 0), src_bits);
    char *dst_row = get_address(dst, get_offset(dst, start.row, 0), dst_bits);
    const prim_dim_t src_pitch = get_byte_offset(src->pitch, src_bits),
                     dst_pitch = get_byte_offset(dst->pitch, dst_bits);
    const prim_dim_t end = rows->length / unit, last = end - step, row_count = rows->row_count;
    const uintptr_t prefetch_offset = (uintptr_t)rows->src_prefetch_offset;
    const bool is_nontemporal = rows->use_nontemporal_stores;
    prim_dim_t row = start.row, i = start.column / unit;
    for (; row < row_count; row++, i = 0, src_row += src_pitch, dst_row += dst_pitch) {
        if (start_row && __builtin_expect(!start_row(state, row), 0)) break;
        for (;; i = last) {
            do {
                const batch_t batch = {src_row + i * (unit * src_bits / 8),
                                       dst_row + i * (unit * dst_bits / 8), row, i * unit,
                                       is_nontemporal};
                UNROLLED
                for (int byte = 0; byte < BATCH_LENGTH * src_bits / 8; byte += PRIM_CACHE_LINE)
                    __builtin_prefetch(
                        (const char *)((uintptr_t)batch.src + prefetch_offset + (uintptr_t)byte), 0,
                        2);
                if (__builtin_expect(!convert_batch(state, batch), 0))
                    return (position_t){row, i * unit};
            } while ((i += step) <= last);
            if (__builtin_expect(i == end, 1)) break;
        }
    }
    return (position_t){row, i * unit};
}

#endif

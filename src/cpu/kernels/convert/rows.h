/* A two-dimensional range of a conversion, and access to its operands. */
#ifndef PRIM_CPU_KERNELS_CONVERT_ROWS_H
#define PRIM_CPU_KERNELS_CONVERT_ROWS_H

#include "cpu/kernels/convert/codec.h"

/* All three counts are in elements. */
typedef struct {
    char *base;
    prim_dim_t offset;
    prim_dim_t stride; /* along a row: 1 for the source and dst */
    prim_dim_t pitch;  /* between rows */
} operand_t;

typedef struct {
    prim_dim_t row, column; /* of the first element */
    prim_dim_t row_count, length;
} window_t;

typedef struct {
    prim_conversion_t conversion;
    /* Only where dst's rows, once joined, are whole cache lines and whole batches. */
    bool use_nontemporal_stores;
    bool has_reciprocals;      /* see fast_pairs.h */
    bool prefetches_next_tile; /* only then does the general kernel prefetch */
    /* If not 0, the one row is joined groups of 2^group_shift elements, each of whole vectors and
     * under a batch. A parameter's stride is then 0, and its pitch is from group to group. */
    uint8_t group_shift;
    prim_dim_t row_count, length;
    prim_dim_t src_prefetch_offset;    /* bytes from a batch to what is prefetched */
    const uint8_t *table;              /* for the lookup kernels */
    operand_t operands[PRIM_OPERANDS]; /* all zero if absent */
} rows_t;

typedef struct {
    prim_dim_t row, column;
} position_t;

typedef void rows_kernel_t(const rows_t *rows);
/* A fused kernel that may reject a batch. Converts from `start`, which is at least a batch before
 * the end of its row. Returns the position of that batch, or one in row rows->row_count. */
typedef position_t resumable_kernel_t(const rows_t *rows, position_t start);

PRIM_INLINE prim_dim_t get_offset(const operand_t *operand, prim_dim_t row, prim_dim_t column) {
    return operand->offset + row * operand->pitch + column * operand->stride;
}

/* Rounds down. */
PRIM_INLINE prim_dim_t get_byte_offset(prim_dim_t offset, int bits) {
    return bits == 4 ? offset >> 1 : offset * (bits >> 3);
}

PRIM_INLINE char *get_address(const operand_t *operand, prim_dim_t offset, int bits) {
    return operand->base + get_byte_offset(offset, bits);
}

/* Whether the operand has one stride from the window's first element to its last. */
PRIM_INLINE bool is_linear(const operand_t *operand, const window_t *window) {
    return window->row_count == 1 || operand->pitch == window->length * operand->stride;
}

PRIM_INLINE bool is_constant(const operand_t *parameter, const rows_t *rows) {
    return parameter->stride == 0 && (parameter->pitch == 0 || rows->row_count == 1);
}

PRIM_INLINE prim_dim_t round_up_to_batch(prim_dim_t count) {
    return (count + BATCH_LENGTH - 1) & -BATCH_LENGTH;
}

/* `slice` may be `rows`. */
void slice_rows(rows_t *slice, const rows_t *rows, const window_t *window) ISA_SYMBOL(slice_rows);

/* Copies a window between two operands of one type. 4-bit rows may start and end inside a byte,
 * whose other half is preserved. */
void copy_window(const operand_t *dst, const operand_t *src, prim_dim_t row_count,
                 prim_dim_t length, int bits) ISA_SYMBOL(copy_window);

/* Writes a parameter's values in a window, row by row with no gaps, as f32 or s32. `values` has
 * room for BATCH_LENGTH more, and they are defined up to a whole batch. */
void load_parameters(uint32_t *values, const operand_t *parameter, int type, const window_t *window)
    ISA_SYMBOL(load_parameters);

#endif

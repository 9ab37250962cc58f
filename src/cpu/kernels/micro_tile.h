/* What the transposes share. Each 128-bit lane of a vector transposes its own micro-tile, and the
 * micro-tiles of one vector lie side by side in dst, so no data crosses lanes. */
#ifndef PRIM_CPU_KERNELS_MICRO_TILE_H
#define PRIM_CPU_KERNELS_MICRO_TILE_H

#include "vector.h"

/* Rows are addressed as integers, since an interleave's lie in different tensors. */
typedef struct {
    uintptr_t start;
    const prim_dim_t *offsets;
    prim_dim_t stride;
    bool is_listed; /* a constant: by `offsets`, and not by `stride` */
} tile_rows_t;

PRIM_INLINE char *get_row(tile_rows_t rows, int row) {
    return (char *)(rows.start +
                    (uintptr_t)(rows.is_listed ? rows.offsets[row] : row * rows.stride));
}

/* Columns from `column` of the rows from `row`. */
PRIM_INLINE tile_rows_t get_subtile(tile_rows_t rows, int row, int column, int width) {
    rows.start += (uintptr_t)(column * width + (rows.is_listed ? 0 : row * rows.stride));
    if (rows.is_listed) rows.offsets += row;
    return rows;
}

/* For at least two listed rows that are evenly spaced. */
PRIM_INLINE tile_rows_t make_regular(tile_rows_t rows) {
    return (tile_rows_t){.start = rows.start, .stride = rows.offsets[1]};
}

/* The offset of tile (inner, outer) of a kernel call. */
PRIM_INLINE prim_dim_t get_tile_offset(const prim_task_t *task, const prim_cursor_t *at, int side,
                                       prim_dim_t inner, prim_dim_t outer) {
    return at->offset[side] + inner * task->loops[0].stride[side] +
           outer * task->loops[1].stride[side];
}

PRIM_INLINE tile_rows_t get_tile_rows(const prim_task_t *task, const prim_cursor_t *at, int side,
                                      prim_dim_t inner, prim_dim_t outer) {
    return (tile_rows_t){(uintptr_t)at->base[side] +
                             (uintptr_t)get_tile_offset(task, at, side, inner, outer),
                         task->transpose->rows[side], 0, true};
}

/* Into the L2 cache. A tile has more rows than the hardware prefetcher follows. */
PRIM_INLINE void prefetch_rows(tile_rows_t rows, int begin, int end, int row_bytes) {
    for (int row = begin; row < end; row++)
        for (int offset = row_bytes - 1; offset >= 0; offset -= PRIM_CACHE_LINE)
            __builtin_prefetch(get_row(rows, row) + offset, 0, 2);
}

/* Loads PRIM_LANE_BYTES from each of VEC_BYTES / width rows. Vector i has row i of every
 * micro-tile. */
PRIM_INLINE void load_micro_tiles(vec_t *vectors, tile_rows_t src, int width) {
    const int side = PRIM_LANE_BYTES / width;
    UNROLLED
    for (int i = 0; i < side; i++) {
        const char *lanes[VEC_LANE_COUNT];
        UNROLLED
        for (int lane = 0; lane < VEC_LANE_COUNT; lane++)
            lanes[lane] = get_row(src, lane * side + i);
        vectors[i] = vec_load_lanes(lanes);
    }
}

/* Afterwards vector i is column i of those rows. */
PRIM_INLINE void transpose_micro_tiles(vec_t *vectors, int width) {
    const int side = PRIM_LANE_BYTES / width, round_count = __builtin_ctz((unsigned)side);
    UNROLLED
    for (int round = 0; round < round_count; round++) {
        vec_t zipped[PRIM_LANE_BYTES];
        UNROLLED
        for (int i = 0; i < side; i++)
            zipped[i] = vec_zip(vectors[i / 2], vectors[i / 2 + side / 2], width, i % 2);
        UNROLLED
        for (int i = 0; i < side; i++)
            vectors[i] = zipped[i];
    }
}

/* One tile whose source rows fill a lane and whose dst rows fill a vector. Non-temporal stores need
 * dst rows of whole cache lines, and are used if the first row is aligned. */
typedef void tile_function_t(const prim_transpose_t *tile, const tile_rows_t *src,
                             const tile_rows_t *dst, bool use_nontemporal_stores);

/* For regular source rows; by log2 of the width, then by whether dst's rows are listed. */
extern tile_function_t *const
    regular_tile_functions[PRIM_WIDTHS][2] ISA_SYMBOL(regular_tile_functions);

#endif

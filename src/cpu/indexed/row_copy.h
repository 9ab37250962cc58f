/* Copying the bytes of many rows, each at its own offset. */
#ifndef PRIM_CPU_INDEXED_ROW_COPY_H
#define PRIM_CPU_INDEXED_ROW_COPY_H

#include "common/convert.h"
#include "cpu/tuning.h"

constexpr prim_dim_t PRIM_LINE_BYTES = 64;

/* One row: contiguous runs of equal length. */
typedef struct {
    prim_dim_t run_bytes;
    int run_count;
    const prim_dim_t (*run_offsets)[2]; /* in bytes, by run and then by side */
} prim_row_copy_t;

/* Where the rows of one side start. */
typedef struct {
    char *base;
    const prim_dim_t *offsets; /* in bytes, by row */
    bool is_scattered;         /* so that hardware cannot prefetch them */
} prim_row_list_t;

/* How many rows ahead to prefetch, when this many bytes of each are prefetched. */
static inline int prim_get_prefetch_distance(const prim_tuning_t *tuning, prim_dim_t bytes) {
    return 2 + (int)(tuning->prefetch_line_count * PRIM_LINE_BYTES / (bytes + PRIM_LINE_BYTES));
}

/* Of rows with the same dst offset, the last wins. */
void prim_copy_rows(const prim_row_copy_t *copy, prim_row_list_t src, prim_row_list_t dst,
                    int row_count, const prim_tuning_t *tuning);

#endif

#include "cpu/indexed/row_copy.h"

#include "common/integer.h"

typedef struct {
    prim_row_list_t src, dst;
    prim_dim_t run_bytes;
    int row_count;
} runs_t;

/* One move of `width` bytes, or two that overlap. A width of 0 is any length. */
PRIM_INLINE void copy_run(const runs_t *runs, int row, size_t width, bool is_exact) {
    const char *src = runs->src.base + runs->src.offsets[row];
    char *dst = runs->dst.base + runs->dst.offsets[row];
    const size_t bytes = (size_t)runs->run_bytes;
    memmove(dst, src, width ? width : bytes); /* a move of a multi-reorder may be in place */
    if (width && !is_exact) memmove(dst + bytes - width, src + bytes - width, width);
}

PRIM_INLINE void prefetch_run(prim_row_list_t rows, int row, prim_dim_t bytes, bool is_one_line) {
    const char *start = rows.base + rows.offsets[row];
    __builtin_prefetch(start);
    if (is_one_line) return;
    for (prim_dim_t offset = bytes - 1; offset > 0; offset -= PRIM_LINE_BYTES)
        __builtin_prefetch(start + offset);
}

PRIM_INLINE void copy_runs(runs_t runs, size_t width, bool is_exact, const prim_tuning_t *tuning) {
    const bool is_one_line = is_exact && width <= 16;
    const prim_dim_t bytes = prim_min(runs.run_bytes, tuning->row_prefetch_bytes);
    const prim_row_list_t leading = runs.src.is_scattered ? runs.src : runs.dst;
    const bool are_both_scattered = runs.src.is_scattered && runs.dst.is_scattered;
    int row = 0;
    if (leading.is_scattered) {
        const int distance =
            (int)prim_min(prim_get_prefetch_distance(tuning, bytes), runs.row_count);
        for (int ahead = 0; ahead < distance; ahead++)
            prefetch_run(leading, ahead, bytes, is_one_line);
        for (; row + distance < runs.row_count; row++) {
            prefetch_run(leading, row + distance, bytes, is_one_line);
            if (are_both_scattered) prefetch_run(runs.dst, row + distance, bytes, is_one_line);
            copy_run(&runs, row, width, is_exact);
        }
    }
    /* Single elements are bound by the loop's own instructions. */
    for (; is_one_line && row + 8 <= runs.row_count; row += 8)
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            copy_run(&runs, row + i, width, is_exact);
    for (; row < runs.row_count; row++)
        copy_run(&runs, row, width, is_exact);
}

/* Not inlined, so that a single row does not pay for its setup. */
[[gnu::noinline]] static void copy_runs_of_any_length(runs_t runs, const prim_tuning_t *tuning) {
    switch (runs.run_bytes) {
    case 1: copy_runs(runs, 1, true, tuning); break;
    case 2: copy_runs(runs, 2, true, tuning); break;
    case 3: copy_runs(runs, 2, false, tuning); break;
    case 4: copy_runs(runs, 4, true, tuning); break;
    case 8: copy_runs(runs, 8, true, tuning); break;
    case 16: copy_runs(runs, 16, true, tuning); break;
    default:
        if (runs.run_bytes < 8)
            copy_runs(runs, 4, false, tuning);
        else if (runs.run_bytes < 16)
            copy_runs(runs, 8, false, tuning);
        else if (runs.run_bytes <= 32)
            copy_runs(runs, 16, false, tuning);
        else
            copy_runs(runs, 0, false, tuning);
    }
}

/* Rows of several runs of a cache line or more, such as a token's heads in an HND cache. Each run
 * may be on a page of its own, so every one is prefetched. */
static void copy_whole_rows(const prim_row_copy_t *copy, const prim_row_list_t *rows, int row_count,
                            const prim_tuning_t *tuning) {
    const prim_dim_t bytes = prim_min(copy->run_bytes, tuning->row_prefetch_bytes);
    const int distance = 1 + prim_get_prefetch_distance(tuning, bytes) / copy->run_count;
    for (int row = -distance; row < row_count; row++) {
        for (int run = 0; run < copy->run_count; run++) {
            runs_t runs = {rows[PRIM_SRC], rows[PRIM_DST], copy->run_bytes, row_count};
            runs.src.base += copy->run_offsets[run][PRIM_SRC];
            runs.dst.base += copy->run_offsets[run][PRIM_DST];
            if (row + distance < row_count) {
                if (runs.src.is_scattered) prefetch_run(runs.src, row + distance, bytes, false);
                if (runs.dst.is_scattered) prefetch_run(runs.dst, row + distance, bytes, false);
            }
            if (row >= 0) copy_run(&runs, row, 0, false);
        }
    }
}

void prim_copy_rows(const prim_row_copy_t *copy, prim_row_list_t src, prim_row_list_t dst,
                    int row_count, const prim_tuning_t *tuning) {
    if (row_count > 1 && copy->run_count > 1 && copy->run_bytes >= PRIM_LINE_BYTES) {
        copy_whole_rows(copy, (prim_row_list_t[]){src, dst}, row_count, tuning);
        return;
    }
    for (int run = 0; run < copy->run_count; run++) {
        runs_t runs = {src, dst, copy->run_bytes, row_count};
        runs.src.base += copy->run_offsets[run][PRIM_SRC];
        runs.dst.base += copy->run_offsets[run][PRIM_DST];
        if (row_count == 1)
            copy_run(&runs, 0, 0, false);
        else
            copy_runs_of_any_length(runs, tuning);
    }
}

/* Sharing a list of tasks among threads. A partition is a range of the total cost. Within a task it
 * becomes the same fraction of the work items or, where two of them may write one dst row, of the
 * rows' hashes: each thread then reads all indices, in order, and writes the rows that it owns. */
#ifndef PRIM_CPU_INDEXED_COST_RANGE_H
#define PRIM_CPU_INDEXED_COST_RANGE_H

#include "common/integer.h"

#include <stdckdint.h>

typedef struct {
    prim_dim_t begin, end;
} prim_range_t;

/* Saturates, so that the sum over all tasks cannot overflow. */
static inline prim_dim_t prim_get_task_cost(prim_dim_t item_cost, prim_dim_t item_count) {
    constexpr prim_dim_t MAX_COST = (prim_dim_t)1 << 40;
    prim_dim_t cost;
    return ckd_mul(&cost, item_cost, item_count) || cost > MAX_COST ? MAX_COST : cost;
}

/* Part [range.begin, range.end) of `total`, as a part of `count`. */
static inline prim_range_t prim_scale_range(prim_range_t range, prim_dim_t total,
                                            prim_dim_t count) {
    if (range.begin == 0 && range.end == total) return (prim_range_t){0, count};
    return (prim_range_t){(prim_dim_t)((__int128)count * range.begin / total),
                          (prim_dim_t)((__int128)count * range.end / total)};
}

static inline prim_range_t prim_get_partition_range(size_t partition, int partition_count,
                                                    prim_dim_t count) {
    return prim_scale_range((prim_range_t){(prim_dim_t)partition, (prim_dim_t)partition + 1},
                            partition_count, count);
}

/* The part of `remaining` that lies in the next task, which may be empty; `remaining` moves on. */
static inline prim_range_t prim_take_cost_range(prim_range_t *remaining, prim_dim_t task_cost) {
    const prim_range_t taken = {prim_max(remaining->begin, 0), prim_min(remaining->end, task_cost)};
    remaining->begin -= task_cost;
    remaining->end -= task_cost;
    return taken;
}

constexpr prim_dim_t PRIM_ROW_HASH_COUNT = (prim_dim_t)1 << 32;

static inline bool prim_owns_row(prim_range_t hashes, prim_dim_t row) {
    const uint64_t hash = (uint64_t)row * 0x9E3779B97F4A7C15U >> 32;
    return hash - (uint64_t)hashes.begin < (uint64_t)(hashes.end - hashes.begin);
}

#endif

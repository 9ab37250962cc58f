/* Tasks before and after the moves: finding equal indices, storing scales from their groups'
 * ranges, and int8 compensation. Each thread has one item. */
#ifndef PRIM_GPU_KERNELS_AUXILIARY_H
#define PRIM_GPU_KERNELS_AUXILIARY_H

#include "gpu/kernels/indices.h"

#define PRIM_AUXILIARY_JOB(work) PRIM_AT(prim_auxiliary_job_t, work, 0)
#define PRIM_TASK(type, work) PRIM_AT(type, work, PRIM_WORDS(prim_auxiliary_job_t))

/* A cell's key is the row of the number that it holds, so it never changes. */
PRIM_INLINE void prim_hash_index(const prim_work_t *work, uint32_t number) {
    const int64_t row = prim_load_dst_row(work, 0, number);
    if (row < 0) return;
    for (uint32_t probe = 0;; probe++) {
        PRIM_GLOBAL uint32_t *cell =
            prim_get_duplicate_table(work, 0) + prim_get_cell(work, row, probe);
        const uint32_t held = prim_atomic_compare_exchange(cell, 0u, number + 1);
        if (held == 0) return;
        if (prim_load_dst_row(work, 0, held - 1) != row) continue;
        prim_atomic_max(cell, number + 1);
        return;
    }
}

/* The numbers, sorted by row in runs of 2^pass. */
PRIM_INLINE PRIM_GLOBAL uint32_t *prim_get_sort_buffer(const prim_work_t *work, uint32_t pass) {
    return prim_get_links(work, 0) + (size_t)(1 + pass % 2) * PRIM_AUXILIARY_JOB(work)->item_count;
}

PRIM_INLINE uint32_t prim_load_sorted_number(const prim_work_t *work, uint32_t index) {
    const uint32_t pass = PRIM_AUXILIARY_JOB(work)->pass;
    return pass == 0 ? index : prim_get_sort_buffer(work, pass)[index];
}

/* One pass of a stable merge sort: a number finds its rank in the neighbouring run. */
PRIM_INLINE void prim_sort_index(const prim_work_t *work, uint32_t index) {
    const uint32_t pass = PRIM_AUXILIARY_JOB(work)->pass, run = 1u << pass;
    const uint32_t count = PRIM_AUXILIARY_JOB(work)->item_count;
    const uint32_t number = prim_load_sorted_number(work, index);
    const int64_t limit = prim_load_dst_row(work, 0, number) + (index >> pass & 1);
    const uint32_t first = prim_min_u32((index ^ run) & ~(run - 1), count);
    uint32_t low = first;
    for (uint32_t high = prim_min_u32(first + run, count); low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (prim_load_dst_row(work, 0, prim_load_sorted_number(work, middle)) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    prim_get_sort_buffer(work, pass + 1)[(index & ~run) + (low - first)] = number;
}

PRIM_INLINE void prim_link_index(const prim_work_t *work, uint32_t index) {
    const uint32_t number = prim_load_sorted_number(work, index);
    const int64_t row = prim_load_dst_row(work, 0, number);
    uint32_t link = 0;
    if (index + 1 < PRIM_AUXILIARY_JOB(work)->item_count) {
        const uint32_t next = prim_load_sorted_number(work, index + 1);
        if (prim_load_dst_row(work, 0, next) == row) link = next + 1;
    }
    if (index == 0 || prim_load_dst_row(work, 0, prim_load_sorted_number(work, index - 1)) != row)
        link |= PRIM_LINK_IS_FIRST;
    prim_get_links(work, 0)[number] = link;
}

PRIM_INLINE void prim_store_group_scale(const prim_work_t *work, uint32_t group) {
    const PRIM_TABLE prim_scale_stores_t *task = PRIM_TASK(prim_scale_stores_t, work);
    const prim_scale_formula_t formula = task->formula;
    int64_t row = 0;
    if (PRIM_JOB(work)->index_word) {
        const int32_t number = (int32_t)prim_apply_map(work, task->index_number_by_group, group);
        row = prim_load_dst_row(work, 0, (uint32_t)number);
        if (row < 0 || !prim_owns_row(work, 0, row, number, false)) return;
    }
    const int64_t scale_index =
        prim_apply_map(work, task->by_group[0], group) + prim_apply_map(work, task->by_row[0], row);
    const int64_t zero_point_index = prim_apply_map(work, task->by_group[1], group) +
                                     prim_apply_map(work, task->by_row[1], row) +
                                     prim_get_nibble_origin(work, PRIM_DST_ZERO_POINTS);
    const prim_value_range_t range =
        ((const PRIM_GLOBAL prim_value_range_t *)prim_get_base(work, PRIM_SRC, 0))[group];
    const int zero_point_bits = prim_type_bits(formula.zero_point_type);
    int32_t zero_point = 0;
    if (formula.rule == PRIM_SCALES_SIGNED_MAX && formula.zero_point_type)
        zero_point = (int32_t)prim_decode_integer(
            prim_load_element(prim_get_base(work, PRIM_DST_ZERO_POINTS, 0), zero_point_index,
                              zero_point_bits),
            formula.zero_point_type);
    const uint32_t scale = prim_compute_scale(&formula, range, zero_point);
    prim_store_element(prim_get_base(work, PRIM_DST_SCALES, 0), scale_index,
                       prim_type_bits(formula.scale_type), scale);
    if (formula.rule == PRIM_SCALES_MIN_MAX &&
        (zero_point_bits != 4 || (zero_point_index & 1) == PRIM_AUXILIARY_JOB(work)->pass))
        prim_store_element(prim_get_base(work, PRIM_DST_ZERO_POINTS, 0), zero_point_index,
                           zero_point_bits, prim_compute_zero_point(&formula, range, scale));
}

/* Adds terms_per_item weights to one sum. Pass 0 has one item for each sum, and clears it. */
PRIM_INLINE void prim_sum_weights(const prim_work_t *work, uint32_t item) {
    const PRIM_TABLE prim_weight_sums_t *task = PRIM_TASK(prim_weight_sums_t, work);
    const uint32_t sum_number = item % task->sum_count;
    const uint32_t first = item / task->sum_count * task->terms_per_item;
    PRIM_GLOBAL uint32_t *sum = (PRIM_GLOBAL uint32_t *)prim_get_base(work, PRIM_DST, 0) +
                                prim_apply_map(work, task->sum_by_sum, sum_number);
    if (PRIM_AUXILIARY_JOB(work)->pass == 0) {
        *sum = 0;
        return;
    }
    const PRIM_GLOBAL uint8_t *weights =
        prim_get_base(work, PRIM_SRC, 0) + prim_apply_map(work, task->weight_by_sum, sum_number);
    uint32_t total = 0;
    for (uint32_t term = first; term < prim_min_u32(first + task->terms_per_item, task->term_count);
         term++)
        total +=
            (uint32_t)prim_decode_integer(weights[prim_apply_map(work, task->weight_by_term, term)],
                                          PRIM_JOB(work)->conversion.type[PRIM_SRC]);
    prim_atomic_add(sum, total * (uint32_t)task->factor);
}

PRIM_INLINE void prim_run_auxiliary_block(const prim_work_t *work) {
    const uint32_t item = work->block * PRIM_THREADS + work->thread;
    prim_wait_for_inputs();
    if (item >= PRIM_AUXILIARY_JOB(work)->item_count) return;
    switch (PRIM_AUXILIARY_JOB(work)->task) {
    case PRIM_CLEAR_WORDS:
        ((PRIM_GLOBAL uint32_t *)prim_get_base(work, PRIM_DST, 0))[item] = 0;
        break;
    case PRIM_HASH_INDICES: prim_hash_index(work, item); break;
    case PRIM_SORT_INDICES: prim_sort_index(work, item); break;
    case PRIM_LINK_INDICES: prim_link_index(work, item); break;
    case PRIM_STORE_SCALES: prim_store_group_scale(work, item); break;
    default: prim_sum_weights(work, item); break;
    }
}

#endif

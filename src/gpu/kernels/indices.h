/* Indexed moves: from a position to the rows that it reads and writes, and which of several
 * positions with one dst row does the writing. common/index_loop.h gives the model. */
#ifndef PRIM_GPU_KERNELS_INDICES_H
#define PRIM_GPU_KERNELS_INDICES_H

#include "gpu/kernels/cursor.h"

#define PRIM_INDEXING(work) PRIM_AT(prim_indexing_t, work, PRIM_JOB(work)->index_word)

enum { PRIM_NO_NUMBER = -1 };

PRIM_INLINE int64_t prim_apply_map(const prim_work_t *work, prim_map_t map, int64_t number) {
    const PRIM_TABLE prim_map_term_t *term = PRIM_AT(prim_map_term_t, work, map.word);
    uint64_t offset = 0;
    PRIM_NO_UNROLL for (int count = map.term_count; count > 0; count--, term++) {
        uint64_t factor = (uint64_t)number;
        if (term->modulus) factor = (uint32_t)factor % (uint32_t)term->modulus;
        if (term->divisor.multiplier) factor = PRIM_DIVIDE((uint32_t)factor, term->divisor);
        offset += factor * term->stride;
    }
    return (int64_t)offset;
}

PRIM_INLINE int64_t prim_apply_optional_map(const prim_work_t *work, prim_map_t map,
                                            uint32_t number) {
    return map.term_count ? prim_apply_map(work, map, number) : number;
}

PRIM_INLINE PRIM_GLOBAL uint8_t *prim_get_indices(const prim_work_t *work, int side,
                                                  uint32_t tensor) {
    return prim_get_pointer(work, PRIM_INDEXING(work)->tensor[side].address,
                            PRIM_SRC_INDICES + side, tensor);
}

PRIM_INLINE int64_t prim_load_index(const prim_work_t *work, int side, uint32_t tensor,
                                    uint32_t number) {
    const PRIM_TABLE prim_index_tensor_t *indices = &PRIM_INDEXING(work)->tensor[side];
    const PRIM_GLOBAL uint8_t *base = prim_get_indices(work, side, tensor);
    const int64_t element = prim_apply_optional_map(work, indices->element_by_number, number);
    return indices->is_s64 ? ((const PRIM_GLOBAL int64_t *)base)[element]
                           : ((const PRIM_GLOBAL int32_t *)base)[element];
}

PRIM_INLINE int64_t prim_load_dst_row(const prim_work_t *work, uint32_t tensor, uint32_t number) {
    const PRIM_TABLE prim_index_tensor_t *indices = &PRIM_INDEXING(work)->tensor[PRIM_DST];
    return prim_resolve_index(prim_load_index(work, PRIM_DST, tensor, number), indices->row_count,
                              (int)indices->mode);
}

/* The first error stays until the stream's next wait. */
PRIM_INLINE void prim_record_error(const prim_work_t *work, uint32_t kind, int side,
                                   uint32_t tensor, uint32_t number, int64_t value) {
    const PRIM_TABLE prim_index_tensor_t *indices = &PRIM_INDEXING(work)->tensor[side];
    PRIM_GLOBAL prim_error_record_t *record = (PRIM_GLOBAL prim_error_record_t *)prim_resolve(
        work->buffers, PRIM_INDEXING(work)->error_record);
    if (prim_atomic_compare_exchange(&record->kind, 0u, kind) != 0) return;
    record->arg = indices->arg + (PRIM_JOB(work)->list_mask >> side & 1 ? tensor : 0);
    record->position = number;
    record->value = value;
    record->limit = indices->row_count;
}

/* ---- Equal dst rows ---- */

PRIM_INLINE PRIM_GLOBAL uint32_t *prim_get_duplicate_table(const prim_work_t *work,
                                                           uint32_t tensor) {
    return (PRIM_GLOBAL uint32_t *)prim_get_pointer(work, PRIM_INDEXING(work)->duplicate_table,
                                                    PRIM_DUPLICATE_TABLE, tensor);
}

PRIM_INLINE PRIM_GLOBAL uint32_t *prim_get_links(const prim_work_t *work, uint32_t tensor) {
    return prim_get_duplicate_table(work, tensor) + (1u << PRIM_INDEXING(work)->hash_bits);
}

/* Fibonacci hashing. The next probe is the next cell. */
PRIM_INLINE uint32_t prim_get_cell(const prim_work_t *work, int64_t row, uint32_t probe) {
    const int bits = PRIM_INDEXING(work)->hash_bits;
    return ((uint32_t)((uint64_t)row * 0x9E3779B97F4A7C15u >> (64 - bits)) + probe) &
           ((1u << bits) - 1);
}

/* The last number whose dst row is `row`. known_number: one that has it, or PRIM_NO_NUMBER. */
PRIM_INLINE int32_t prim_look_up_row(const prim_work_t *work, uint32_t tensor, int64_t row,
                                     int32_t known_number) {
    const PRIM_GLOBAL uint32_t *cells = prim_get_duplicate_table(work, tensor);
    for (uint32_t probe = 0;; probe++) {
        const int32_t number = (int32_t)cells[prim_get_cell(work, row, probe)] - 1;
        if (number == PRIM_NO_NUMBER || number == known_number ||
            prim_load_dst_row(work, tensor, (uint32_t)number) == row)
            return number;
    }
}

/* The first number in [first, end) whose dst row is `row`, of dense indices. It never stops early,
 * so that the loads overlap. */
PRIM_INLINE int32_t prim_scan_for_row(const prim_work_t *work, uint32_t tensor, int64_t row,
                                      int32_t first, int32_t end) {
    const PRIM_TABLE prim_index_tensor_t *indices = &PRIM_INDEXING(work)->tensor[PRIM_DST];
    const PRIM_GLOBAL uint8_t *base = prim_get_indices(work, PRIM_DST, tensor);
    const int64_t alias = indices->mode == PRIM_INDEX_FROM_END ? row - indices->row_count : row;
    int32_t found = PRIM_NO_NUMBER;
    PRIM_UNROLL_BY_8 for (int32_t number = end - 1; number >= first; number--) {
        const int64_t index = indices->is_s64 ? ((const PRIM_GLOBAL int64_t *)base)[number]
                                              : ((const PRIM_GLOBAL int32_t *)base)[number];
        found = index == row || index == alias ? number : found;
    }
    return found;
}

/* Without beta the last of equal rows writes. With beta the first does, and goes on to the rest. */
PRIM_INLINE bool prim_owns_row(const prim_work_t *work, uint32_t tensor, int64_t row,
                               int32_t number, bool has_beta) {
    const PRIM_TABLE prim_indexing_t *indexing = PRIM_INDEXING(work);
    if (!indexing->checks_duplicates) return true;
    if (!indexing->hash_bits)
        return prim_scan_for_row(work, tensor, row, has_beta ? 0 : number + 1,
                                 has_beta ? number
                                          : (int32_t)indexing->tensor[PRIM_DST].index_count) < 0;
    return has_beta ? prim_get_links(work, tensor)[number] & PRIM_LINK_IS_FIRST
                    : prim_look_up_row(work, tensor, row, number) == number;
}

PRIM_INLINE int32_t prim_find_next_duplicate(const prim_work_t *work, uint32_t tensor, int64_t row,
                                             int32_t number) {
    const PRIM_TABLE prim_indexing_t *indexing = PRIM_INDEXING(work);
    if (!indexing->checks_duplicates) return PRIM_NO_NUMBER;
    if (indexing->hash_bits)
        return (int32_t)(prim_get_links(work, tensor)[number] % PRIM_LINK_IS_FIRST) - 1;
    return prim_scan_for_row(work, tensor, row, number + 1,
                             (int32_t)indexing->tensor[PRIM_DST].index_count);
}

PRIM_INLINE bool prim_is_row_written(const prim_work_t *work, uint32_t tensor, int64_t row) {
    const PRIM_TABLE prim_indexing_t *indexing = PRIM_INDEXING(work);
    if (indexing->hash_bits) return prim_look_up_row(work, tensor, row, PRIM_NO_NUMBER) >= 0;
    return prim_scan_for_row(work, tensor, row, 0,
                             (int32_t)indexing->tensor[PRIM_DST].index_count) >= 0;
}

/* ---- Positions ---- */

/* The positions that a thread moves: at most its own, or with beta a chain of equal dst rows. */
typedef struct {
    uint32_t position;
    int32_t dst_number; /* PRIM_NO_NUMBER before the first */
    int64_t dst_row;
} prim_positions_t;

PRIM_INLINE prim_positions_t prim_start_positions(void) {
    const prim_positions_t start = {0, PRIM_NO_NUMBER, 0};
    return start;
}

/* Moves to the thread's next position, and adds its offsets to the cursor. False after the last.
 * operand_count: 2 in a kernel that has no scales or zero points. */
PRIM_INLINE bool prim_enter_position(const prim_work_t *work, prim_positions_t *positions,
                                     prim_cursor_t *cursor, uint32_t slot, int operand_count,
                                     bool takes_src_indices, bool has_beta) {
    const PRIM_TABLE prim_indexing_t *indexing = PRIM_INDEXING(work);
    const bool is_first = positions->dst_number == PRIM_NO_NUMBER;
    const uint32_t tensor = cursor->tensor;
    if (is_first) {
        positions->position =
            indexing->first_position + PRIM_DIVIDE(slot, indexing->position_divisor[0]) -
            PRIM_DIVIDE(slot, indexing->position_divisor[1]) * indexing->position_count;
    } else {
        const int32_t next =
            prim_find_next_duplicate(work, tensor, positions->dst_row, positions->dst_number);
        if (next == PRIM_NO_NUMBER) return false;
        positions->position +=
            (uint32_t)(next - positions->dst_number) * indexing->positions_per_number;
    }
    uint32_t numbers[2] = {0, 0};
    int64_t values[2] = {0, 0}, rows[2] = {0, 0};
    PRIM_FOR(side, 2) {
        if ((side == PRIM_SRC && !takes_src_indices) || !indexing->tensor[side].index_count)
            continue;
        numbers[side] = (uint32_t)prim_apply_optional_map(
            work, indexing->tensor[side].number_by_position, positions->position);
        values[side] = prim_load_index(work, side, tensor, numbers[side]);
    }
    PRIM_FOR(side, 2) {
        const PRIM_TABLE prim_index_tensor_t *indices = &indexing->tensor[side];
        if ((side == PRIM_SRC && !takes_src_indices) || !indices->index_count) continue;
        rows[side] = prim_resolve_index(values[side], indices->row_count, (int)indices->mode);
        if (rows[side] == PRIM_ROW_OUT_OF_RANGE)
            prim_record_error(work, PRIM_INDEX_OUT_OF_RANGE, side, tensor, numbers[side],
                              values[side]);
    }
    if (rows[PRIM_DST] < 0) return false;
    positions->dst_number = (int32_t)numbers[PRIM_DST];
    positions->dst_row = rows[PRIM_DST];
    if (takes_src_indices && indexing->shares_table && rows[PRIM_SRC] >= 0 &&
        prim_is_row_written(work, tensor, rows[PRIM_SRC])) {
        prim_record_error(work, PRIM_ROW_READ_AND_WRITTEN, PRIM_SRC, tensor, numbers[PRIM_SRC],
                          values[PRIM_SRC]);
        return false;
    }
    if (is_first && !prim_owns_row(work, tensor, rows[PRIM_DST], positions->dst_number, has_beta))
        return false;
    cursor->is_padding = rows[PRIM_SRC] < 0;
    PRIM_FOR(operand, operand_count) {
        if (!PRIM_JOB(work)->conversion.type[operand]) continue;
        const int64_t row = rows[operand % 2] < 0 ? 0 : rows[operand % 2];
        if (operand <= PRIM_DST && indexing->linear_mask >> operand & 1) {
            cursor->offset[operand] +=
                (indexing->tensor[operand % 2].index_count ? row : positions->position) *
                indexing->linear_stride[operand % 2];
            continue;
        }
        cursor->offset[operand] +=
            prim_apply_map(work, indexing->by_position[operand], positions->position) +
            prim_apply_map(work, indexing->by_row[operand], row);
    }
    return true;
}

#endif

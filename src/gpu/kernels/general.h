/* The general kernel: any nest and any conversion, one element at a time. */
#ifndef PRIM_GPU_KERNELS_GENERAL_H
#define PRIM_GPU_KERNELS_GENERAL_H

#include "gpu/kernels/groups.h"

#define PRIM_GENERAL_JOB(work) PRIM_AT(prim_general_job_t, work, 0)

/* A pair of operands at a time: nvcc 13.0 never finishes with one loop that tests for each. */
PRIM_INLINE prim_cursor_t prim_locate_element(const prim_work_t *work, uint32_t element) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int operand_count = job->parameter_word ? PRIM_OPERANDS : 2;
    prim_cursor_t cursor = prim_get_zero_cursor();
    PRIM_FOR(pair, PRIM_OPERANDS / 2) {
        const PRIM_TABLE uint64_t *term = (const PRIM_TABLE uint64_t *)(PRIM_GENERAL_JOB(work) + 1);
        PRIM_FOR(side, 2) {
            cursor.offset[2 * pair + side] = prim_get_nibble_origin(work, 2 * pair + side);
        }
        if (2 * pair >= operand_count) continue;
        PRIM_NO_UNROLL for (int t = 0; t < job->term_count; t++, term += 1 + operand_count) {
            const uint32_t quotient =
                PRIM_DIVIDE(element, *(const PRIM_TABLE prim_divisor_t *)term);
            PRIM_FOR(side, 2) {
                int64_t *offset = &cursor.offset[2 * pair + side];
                *offset = prim_multiply_add(*offset, quotient, (int64_t)term[1 + 2 * pair + side]);
            }
        }
    }
    return cursor;
}

PRIM_INLINE void prim_move_element(const prim_work_t *work, const prim_cursor_t *cursor) {
    const uint32_t mode = PRIM_GENERAL_JOB(work)->mode;
    const int dst_bits = PRIM_JOB(work)->bits[PRIM_DST];
    if (dst_bits == 4 && mode <= PRIM_HIGH_NIBBLES && (cursor->offset[PRIM_DST] & 1) != mode)
        return;
    prim_conversion_t conversion = PRIM_JOB(work)->conversion;
    if (mode == PRIM_REDUCES) conversion = prim_get_rule_input_conversion(conversion);
    if (cursor->is_padding) conversion = prim_get_padding_row_conversion(conversion);
    uint64_t bits[PRIM_OPERANDS];
    PRIM_FOR(operand, PRIM_OPERANDS) {
        const bool is_read = operand == PRIM_DST ? prim_conversion_has_beta(&conversion)
                                                 : conversion.type[operand] != 0 &&
                                                       (operand != PRIM_SRC || !cursor->is_padding);
        bits[operand] =
            is_read ? prim_load_element(prim_get_base(work, operand, 0), cursor->offset[operand],
                                        prim_type_bits(conversion.type[operand]))
                    : 0;
    }
    const uint64_t value = conversion.type[PRIM_SRC] ? prim_convert(&conversion, bits) : 0;
    const prim_value_range_t empty = {0, 0};
    if (mode == PRIM_REDUCES)
        prim_merge_global_range(prim_get_base(work, PRIM_DST_SCALES, 0),
                                cursor->offset[PRIM_DST_SCALES],
                                prim_value_range_add(empty, (uint32_t)value));
    else
        prim_store_element(prim_get_base(work, PRIM_DST, 0), cursor->offset[PRIM_DST], dst_bits,
                           value);
}

/* A thread takes two elements, which in PRIM_NIBBLE_PAIRS share a byte. */
PRIM_INLINE void prim_run_general_block(const prim_work_t *work) {
    const PRIM_TABLE prim_general_job_t *general = PRIM_GENERAL_JOB(work);
    const bool has_beta = general->job.flags & PRIM_JOB_HAS_BETA;
    prim_wait_for_inputs();
    PRIM_NO_UNROLL for (uint32_t i = 0; i < 2; i++) {
        const uint32_t element = 2 * (work->block * PRIM_THREADS + work->thread) + i;
        prim_positions_t positions = prim_start_positions();
        if (element >= general->element_count) return;
        do {
            prim_cursor_t cursor = prim_locate_element(work, element);
            if (general->job.index_word && !prim_enter_position(work, &positions, &cursor, element,
                                                                PRIM_OPERANDS, true, has_beta))
                break;
            prim_move_element(work, &cursor);
        } while (has_beta && general->job.index_word);
    }
}

#endif

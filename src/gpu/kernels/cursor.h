/* From a thread's slot to the addresses of its elements. */
#ifndef PRIM_GPU_KERNELS_CURSOR_H
#define PRIM_GPU_KERNELS_CURSOR_H

#include "gpu/kernels/vector.h"

/* One thread's view of one block of a job. */
typedef struct {
    const PRIM_TABLE uint64_t *words; /* the job's */
    prim_buffers_t buffers;
    PRIM_SHARED uint8_t *shared;
    uint32_t block, thread;
} prim_work_t;

/* For a loop's body. The compiler would otherwise compute all that follows from the job's words
 * before the loop, for every branch, and run out of registers. */
PRIM_INLINE prim_work_t prim_reload_job(const prim_work_t *work, bool is_in_loop) {
    prim_work_t reloaded = *work;
    if (is_in_loop) reloaded.words += prim_pin_u32(0);
    return reloaded;
}

#define PRIM_AT(type, work, word) ((const PRIM_TABLE type *)((work)->words + (word)))
#define PRIM_JOB(work) PRIM_AT(prim_job_t, work, 0)
#define PRIM_PARAMETERS_OF(work) PRIM_AT(prim_parameters_t, work, PRIM_JOB(work)->parameter_word)

typedef struct {
    int64_t offset[PRIM_OPERANDS];
    uint32_t step_index, lane_index, tensor;
    bool is_padding; /* a source index that selects no row: its value is 0 */
} prim_cursor_t;

PRIM_INLINE prim_cursor_t prim_get_zero_cursor(void) {
    const prim_cursor_t zero = {{0, 0, 0, 0, 0, 0}, 0, 0, 0, false};
    return zero;
}

PRIM_INLINE uint32_t prim_divide(uint32_t number, uint32_t multiplier, uint32_t shift) {
    return prim_multiply_high(2 * number, multiplier) >> (shift & 31);
}

#define PRIM_DIVIDE(number, divisor) prim_divide(number, (divisor).multiplier, (divisor).shift)

PRIM_INLINE int64_t prim_multiply_add(int64_t sum, uint32_t factor, int64_t coefficient) {
    return (int64_t)((uint64_t)sum + factor * (uint64_t)coefficient);
}

PRIM_INLINE void prim_add_terms(prim_cursor_t *cursor, const PRIM_TABLE prim_term_t *term,
                                int term_count, uint32_t slot) {
    PRIM_NO_UNROLL for (; term_count > 0; term_count--, term++) {
        const uint32_t quotient = PRIM_DIVIDE(slot, *term);
        PRIM_FOR(side, 2) {
            cursor->offset[side] =
                prim_multiply_add(cursor->offset[side], quotient, term->offset[side]);
        }
        cursor->step_index += quotient * term->step_index;
        cursor->lane_index += quotient * term->lane_index;
        cursor->tensor = (cursor->tensor + quotient * term->tensor) & 0xFFFF;
    }
}

/* Sets the offsets of the scales and zero points, in a job that has some. */
PRIM_INLINE void prim_locate_parameters(const prim_work_t *work, prim_cursor_t *cursor,
                                        uint32_t slot) {
    const PRIM_TABLE prim_parameters_t *parameters = PRIM_PARAMETERS_OF(work);
    const PRIM_TABLE prim_parameter_term_t *terms =
        (const PRIM_TABLE prim_parameter_term_t *)(parameters + 1);
    uint32_t offset[PRIM_PARAMETERS] = {0, 0, 0, 0};
    PRIM_NO_UNROLL for (int t = 0; t < parameters->block_term_count + parameters->slot_term_count;
                        t++) {
        const uint32_t quotient =
            PRIM_DIVIDE(t < parameters->block_term_count ? work->block : slot, terms[t].divisor);
        PRIM_FOR(p, PRIM_PARAMETERS) offset[p] += quotient * (uint32_t)terms[t].offset[p];
    }
    PRIM_FOR(p, PRIM_PARAMETERS) cursor->offset[PRIM_SRC_SCALES + p] = (int32_t)offset[p];
}

/* list_bit: the address's bit in the job's list_mask. */
PRIM_INLINE PRIM_GLOBAL uint8_t *prim_get_pointer(const prim_work_t *work, uint64_t address,
                                                  int list_bit, uint32_t tensor) {
    if (PRIM_JOB(work)->list_mask >> list_bit & 1)
        address = work->words[(uint32_t)address + tensor];
    return prim_resolve(work->buffers, address);
}

PRIM_INLINE PRIM_GLOBAL uint8_t *prim_get_base(const prim_work_t *work, int operand,
                                               uint32_t tensor) {
    return prim_get_pointer(work,
                            operand <= PRIM_DST
                                ? PRIM_JOB(work)->address[operand]
                                : PRIM_PARAMETERS_OF(work)->address[operand - PRIM_SRC_SCALES],
                            operand, tensor);
}

/* What to add to a 4-bit operand's offsets, as its address is a byte's. */
PRIM_INLINE int prim_get_nibble_origin(const prim_work_t *work, int operand) {
    return PRIM_JOB(work)->odd_nibble_mask >> operand & 1;
}

#define PRIM_COUNT_STEPS(steps, step_index)                                                        \
    ((int)(steps).count + ((step_index) < (steps).remainder))

#endif

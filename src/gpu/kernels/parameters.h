/* Loads of the scales and zero points for a thread's vectors. */
#ifndef PRIM_GPU_KERNELS_PARAMETERS_H
#define PRIM_GPU_KERNELS_PARAMETERS_H

#include "gpu/kernels/transfer.h"

PRIM_INLINE int prim_get_bits(const prim_work_t *work, int side, prim_variant_t variant) {
    return prim_is_aligned_variant(variant) ? variant.bits[side] : PRIM_JOB(work)->bits[side];
}

PRIM_INLINE bool prim_reads_dst(const prim_work_t *work, prim_variant_t variant) {
    return variant.pipeline >= PRIM_PIPELINE_PER_LANE && !prim_is_aligned_variant(variant) &&
           PRIM_JOB(work)->flags & PRIM_JOB_HAS_BETA;
}

/* A thread has one value of each scale and zero point for each step, or for each lane. */
PRIM_INLINE int prim_count_parameter_values(prim_variant_t variant) {
    /* NOLINTNEXTLINE(readability-redundant-casting): in CUDA it is not an int */
    return variant.pipeline == PRIM_PIPELINE_PER_VECTOR ? (int)PRIM_STEPS : variant.lane_count;
}

#define PRIM_FOR_VALUES PRIM_FOR(value, prim_count_parameter_values(variant))
#define PRIM_VALUE (variant.pipeline == PRIM_PIPELINE_PER_VECTOR ? step : lane)

/* Their bits, by operand from PRIM_SRC_SCALES on. */
typedef struct {
    uint32_t bits[PRIM_PARAMETERS][PRIM_MAX_LANES];
} prim_parameter_values_t;

#define PRIM_BITS_OF(values, operand) ((values)->bits[(operand) - PRIM_SRC_SCALES])

/* The type of an operand, or 0. A padding row has no scales or zero points. */
PRIM_INLINE int prim_get_operand_type(const prim_work_t *work, const prim_cursor_t *cursor,
                                      int operand, prim_variant_t variant) {
    return !prim_variant_takes(variant, operand) || (operand % 2 == PRIM_SRC && cursor->is_padding)
               ? 0
               : PRIM_JOB(work)->conversion.type[operand];
}

PRIM_INLINE int32_t prim_get_parameter_stride(const prim_work_t *work, int operand,
                                              prim_variant_t variant) {
    const int p = operand - PRIM_SRC_SCALES;
    return variant.pipeline == PRIM_PIPELINE_PER_VECTOR ? PRIM_PARAMETERS_OF(work)->step_stride[p]
                                                        : PRIM_PARAMETERS_OF(work)->lane_stride[p];
}

PRIM_INLINE void prim_load_parameter(uint32_t *bits, const prim_work_t *work,
                                     const prim_cursor_t *cursor, const prim_bounds_t *bounds,
                                     int operand, prim_variant_t variant) {
    if (!prim_get_operand_type(work, cursor, operand, variant)) return;
    PRIM_GLOBAL uint8_t *base = prim_get_base(work, operand, cursor->tensor);
    const int32_t stride = prim_get_parameter_stride(work, operand, variant);
    const int width = PRIM_PARAMETERS_OF(work)->bits[operand - PRIM_SRC_SCALES];
    const int64_t offset = cursor->offset[operand];
    if (stride == 0 && width == 32) {
        const uint32_t only = (uint32_t)prim_load_scalar(base, 4 * offset, 32);
        PRIM_FOR_VALUES bits[value] = only;
        return;
    }
    /* A step or lane that does not exist repeats the first that does. */
    const bool is_per_vector = variant.pipeline == PRIM_PIPELINE_PER_VECTOR;
    const int32_t lane_index = (int32_t)bounds->lane_index;
    const int32_t first = is_per_vector || lane_index >= 0 ? 0 : -lane_index;
    const uint32_t lane_mask =
        is_per_vector || prim_is_aligned_variant(variant) ? ~0u : prim_get_lane_mask(bounds, 0);
    int32_t distance[PRIM_MAX_LANES];
    PRIM_FOR_VALUES {
        const bool exists = is_per_vector ? prim_has_step(bounds, value) : lane_mask >> value & 1;
        distance[value] = (exists ? value : first) * stride;
    }
    if (width == 32)
        PRIM_FOR_VALUES bits[value] =
            (uint32_t)prim_load_scalar(base + 4 * offset, 4 * (int64_t)distance[value], 32);
    else if (width == 16)
        PRIM_FOR_VALUES bits[value] =
            (uint32_t)prim_load_scalar(base + 2 * offset, 2 * (int64_t)distance[value], 16);
    else if (width == 8 || operand <= PRIM_DST_SCALES)
        PRIM_FOR_VALUES bits[value] = (base + offset)[distance[value]];
    else
        PRIM_FOR_VALUES bits[value] = (uint32_t)prim_load_scalar(
            base, offset + prim_get_nibble_origin(work, operand) + distance[value], 4);
}

PRIM_INLINE void prim_load_parameters(prim_parameter_values_t *values, const prim_work_t *work,
                                      const prim_cursor_t *cursor, const prim_bounds_t *bounds,
                                      prim_variant_t variant) {
    PRIM_FOR(p, PRIM_PARAMETERS) PRIM_FOR_VALUES values->bits[p][value] = 0;
    if (!PRIM_JOB(work)->parameter_word) return;
    const PRIM_TABLE uint8_t *type = PRIM_JOB(work)->conversion.type;
    PRIM_FOR(p, PRIM_PARAMETERS) {
        const int operand = PRIM_SRC_SCALES + p;
        if (operand == PRIM_SRC_ZERO_POINTS && !(type[operand] | type[PRIM_DST_ZERO_POINTS]))
            return;
        prim_load_parameter(values->bits[p], work, cursor, bounds, operand, variant);
    }
}

#endif

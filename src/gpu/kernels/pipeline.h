/* The conversion of a thread's vectors through f32, with the results of prim_convert. */
#ifndef PRIM_GPU_KERNELS_PIPELINE_H
#define PRIM_GPU_KERNELS_PIPELINE_H

#include "gpu/kernels/codec.h"
#include "gpu/kernels/parameters.h"

PRIM_INLINE void prim_decode_float_parameters(float *floats, const uint32_t *bits, int type,
                                              prim_variant_t variant) {
    if (type == PRIM_F32) {
        PRIM_FOR_VALUES floats[value] = prim_f32_from_bits(bits[value]);
    } else if (type == PRIM_BF16) {
        PRIM_FOR_VALUES floats[value] = prim_decode_float(bits[value], PRIM_BF16);
    } else if (type == PRIM_E8M0) {
        PRIM_FOR_VALUES floats[value] = prim_decode_float(bits[value], PRIM_E8M0);
    } else {
        PRIM_FOR_VALUES {
#if PRIM_HAS_PAIRS
            if (prim_decodes_pairs(PRIM_F8_E4M3) || type != PRIM_F8_E4M3) {
                float pair[2];
                prim_decode_pair(pair, bits[value], type);
                floats[value] = pair[0];
                continue;
            }
#endif
            floats[value] = prim_decode_float(bits[value], type);
        }
    }
}

PRIM_INLINE void prim_decode_zero_points(int32_t *zero_points, const prim_work_t *work,
                                         const prim_parameter_values_t *parameters, int operand,
                                         prim_variant_t variant) {
    const int unused_bits = prim_type_is_signed_integer(PRIM_JOB(work)->conversion.type[operand])
                                ? 32 - PRIM_PARAMETERS_OF(work)->bits[operand - PRIM_SRC_SCALES]
                                : 0;
    PRIM_FOR_VALUES {
        zero_points[value] =
            (int32_t)(PRIM_BITS_OF(parameters, operand)[value] << unused_bits) >> unused_bits;
    }
}

/* Splits zero points into two parts that f32 holds exactly. The low part and a 16-bit integer add
 * up exactly, so applying both rounds once. Returns whether any high part is not 0, which is rare.
 */
PRIM_INLINE bool prim_split_zero_points(int32_t *low, float *high, prim_variant_t variant) {
    bool is_large = false;
    PRIM_FOR_VALUES is_large |= (uint32_t)low[value] + (1u << 22) > 1u << 23;
    PRIM_FOR_VALUES {
        high[value] = is_large ? (float)(low[value] & -4096) : 0;
        if (is_large) low[value] &= 4095;
    }
    return is_large;
}

/* (src - zero point) * scale. */
PRIM_INLINE void prim_dequantize(float *values, prim_vector_t *vectors, const prim_work_t *work,
                                 const prim_cursor_t *cursor,
                                 const prim_parameter_values_t *parameters,
                                 prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int lane_count = variant.lane_count, type = job->conversion.type[PRIM_SRC];
    const int zero_point_type = prim_get_operand_type(work, cursor, PRIM_SRC_ZERO_POINTS, variant);
    const int scale_type = prim_get_operand_type(work, cursor, PRIM_SRC_SCALES, variant);
    float floats[PRIM_MAX_LANES];
    int32_t zero_points[PRIM_MAX_LANES];
    if (prim_get_bits(work, PRIM_SRC, variant) == 32 && lane_count <= 4 &&
        job->flags & PRIM_JOB_ROUNDS_TO_ODD) {
        /* From 2^23 on, bit 8 is far below a bf16's last, and can stand for the bits under it. */
        const uint32_t bias = type == PRIM_S32 ? 1u << 23 : 0;
        PRIM_FOR_ELEMENTS {
            const uint32_t word = vectors[step].word[lane];
            if ((word + bias) >> 24)
                vectors[step].word[lane] = (word | ((word & 255) + 255)) & ~255u;
        }
    }
    prim_decode_vectors(values, vectors, lane_count, type, prim_get_bits(work, PRIM_SRC, variant));
    if (zero_point_type && prim_type_is_float(zero_point_type)) {
        prim_decode_float_parameters(floats, PRIM_BITS_OF(parameters, PRIM_SRC_ZERO_POINTS),
                                     zero_point_type, variant);
        PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] -= floats[PRIM_VALUE];
    } else if (zero_point_type) {
        prim_decode_zero_points(zero_points, work, parameters, PRIM_SRC_ZERO_POINTS, variant);
        if (job->flags & PRIM_JOB_MERGES_ZERO_POINTS) {
            /* The sum saturates long before the clamp changes it. */
            int32_t added[PRIM_MAX_LANES];
            prim_decode_zero_points(added, work, parameters, PRIM_DST_ZERO_POINTS, variant);
            PRIM_FOR_VALUES zero_points[value] = (int32_t)prim_clamp_s64(
                (int64_t)zero_points[value] - added[value], -(1 << 20), 1 << 20);
        }
        if (lane_count <= 4 && prim_get_bits(work, PRIM_SRC, variant) == 32) {
            /* As two halves, which one fused multiply-add joins with a single rounding. */
            const uint32_t flip = type == PRIM_S32 ? 1u << 31 : 0;
            PRIM_FOR_ELEMENTS {
                const uint32_t word = vectors[step].word[lane] ^ flip;
                const int32_t zero_point = zero_points[PRIM_VALUE];
                const int32_t high =
                    (int32_t)(word >> 16) - ((int32_t)(flip >> 16) + (zero_point >> 16));
                const int32_t low = (int32_t)(word & 0xFFFF) - (zero_point & 0xFFFF);
                values[PRIM_ELEMENT] = fmaf((float)high, 0x1p16f, (float)low);
            }
        } else {
            const bool is_large = prim_split_zero_points(zero_points, floats, variant);
            PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] -= (float)zero_points[PRIM_VALUE];
            if (is_large) PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] -= floats[PRIM_VALUE];
        }
    }
    if (!scale_type) return;
    prim_decode_float_parameters(floats, PRIM_BITS_OF(parameters, PRIM_SRC_SCALES), scale_type,
                                 variant);
    PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] *= floats[PRIM_VALUE];
}

/* With a correctly rounded reciprocal, one correction of the product gives the correctly rounded
 * quotient, unless a step overflows or underflows. With scales of 2^-30 to 2^30, values below 2^90
 * do not overflow, and those from 2^-60 on do not underflow, which shows only in an f32, bf16 or
 * bool dst. A negative scale would lose the sign of a zero, so it needs an integer dst. */
PRIM_INLINE void prim_divide_by_scales(float *values, const prim_work_t *work,
                                       const prim_parameter_values_t *parameters,
                                       prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int lane_count = variant.lane_count, type = job->conversion.type[PRIM_DST];
    float scales[PRIM_MAX_LANES], reciprocals[PRIM_MAX_LANES];
    prim_decode_float_parameters(scales, PRIM_BITS_OF(parameters, PRIM_DST_SCALES),
                                 job->conversion.type[PRIM_DST_SCALES], variant);
    const uint32_t mask = prim_type_is_integer(type) ? 0x7FFFFFFFu : 0xFFFFFFFFu;
    bool has_reciprocals = true;
    PRIM_FOR_VALUES {
        has_reciprocals &= (prim_f32_to_bits(scales[value]) & mask) - (97u << 23) < 60u << 23;
    }
    PRIM_FOR(i, PRIM_STEPS * lane_count) has_reciprocals &= !(fabsf(values[i]) >= 0x1p90f);
    if (type == PRIM_F32 || type == PRIM_BF16 || type == PRIM_BOOL) {
        PRIM_FOR(i, PRIM_STEPS * lane_count) {
            has_reciprocals &= !(fabsf(values[i]) < 0x1p-60f) | (values[i] == 0);
        }
    }
    if (has_reciprocals) {
        reciprocals[0] = prim_get_reciprocal(scales[0]);
        PRIM_FOR_VALUES reciprocals[value] = reciprocals[0];
        if (prim_get_parameter_stride(work, PRIM_DST_SCALES, variant) != 0)
            PRIM_FOR_VALUES reciprocals[value] = prim_get_reciprocal(scales[value]);
        PRIM_FOR_ELEMENTS {
            const float dividend = values[PRIM_ELEMENT], reciprocal = reciprocals[PRIM_VALUE];
            const float estimate = dividend * reciprocal;
            values[PRIM_ELEMENT] =
                fmaf(-fmaf(estimate, scales[PRIM_VALUE], -dividend), reciprocal, estimate);
        }
        return;
    }
    /* A division is long, so the vectors rotate through one copy of the code. */
    PRIM_NO_UNROLL for (int round = 0; round < PRIM_STEPS; round++) {
        const int step = 0, kept_count = (PRIM_STEPS - 1) * lane_count;
        float quotients[PRIM_MAX_LANES];
        PRIM_FOR(lane, lane_count) quotients[lane] = values[lane] / scales[PRIM_VALUE];
        PRIM_FOR(i, kept_count) values[i] = values[i + lane_count];
        PRIM_FOR(lane, lane_count) values[kept_count + lane] = quotients[lane];
        if (variant.pipeline == PRIM_PIPELINE_PER_VECTOR)
            PRIM_FOR(next, PRIM_STEPS - 1) scales[next] = scales[next + 1];
    }
}

/* saturate(round(value) + zero point), for an integer or bool dst. */
PRIM_INLINE void prim_quantize(prim_vector_t *vectors, float *values, const prim_work_t *work,
                               const prim_cursor_t *cursor,
                               const prim_parameter_values_t *parameters, prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int lane_count = variant.lane_count, type = job->conversion.type[PRIM_DST];
    const bool has_zero_points =
        prim_get_operand_type(work, cursor, PRIM_DST_ZERO_POINTS, variant) &&
        (!(job->flags & PRIM_JOB_MERGES_ZERO_POINTS) || cursor->is_padding);
    int32_t integers[PRIM_MAX_VALUES], zero_points[PRIM_MAX_LANES];
    PRIM_FOR_VALUES zero_points[value] = 0;
    if (has_zero_points)
        prim_decode_zero_points(zero_points, work, parameters, PRIM_DST_ZERO_POINTS, variant);
    if (type == PRIM_BOOL)
        PRIM_FOR(i, PRIM_STEPS * lane_count) values[i] = values[i] != 0 ? 1.0f : 0.0f;
    else if (job->conversion.truncate)
        PRIM_FOR(i, PRIM_STEPS * lane_count) values[i] = truncf(values[i]);
    if (lane_count <= 4 && prim_get_bits(work, PRIM_DST, variant) == 32) {
        if (type == PRIM_S32 && !has_zero_points) {
            PRIM_FOR_ELEMENTS vectors[step].word[lane] =
                (uint32_t)prim_round_to_s32(values[PRIM_ELEMENT]);
            return;
        }
        const int64_t lowest = type == PRIM_S32 ? -0x7FFFFFFF - 1 : 0;
        PRIM_FOR_ELEMENTS {
            const float value = values[PRIM_ELEMENT];
            const float bounded = value == value ? fminf(fmaxf(value, -0x1p34f), 0x1p34f) : 0;
            const int64_t above = (int64_t)rintf(bounded) + (zero_points[PRIM_VALUE] - lowest);
            const int32_t excess = (int32_t)(above >> 32);
            vectors[step].word[lane] =
                (excess ? (uint32_t)~(excess >> 31) : (uint32_t)above) + (uint32_t)lowest;
        }
        return;
    }
    float high[PRIM_MAX_LANES];
    if (has_zero_points && prim_split_zero_points(zero_points, high, variant)) {
        PRIM_FOR_ELEMENTS {
            const float value = values[PRIM_ELEMENT];
            values[PRIM_ELEMENT] = (value == value ? rintf(value) : 0) + high[PRIM_VALUE];
        }
    }
    PRIM_FOR(i, PRIM_STEPS * lane_count) integers[i] = prim_round_to_s32(values[i]);
    if (has_zero_points) {
        PRIM_FOR_ELEMENTS integers[PRIM_ELEMENT] =
            prim_clamp_s32(integers[PRIM_ELEMENT], -(1 << 30), 1 << 30) + zero_points[PRIM_VALUE];
    }
    prim_encode_small_integers(vectors, integers, lane_count, type,
                               prim_get_bits(work, PRIM_DST, variant));
}

/* All that follows dst's scale. */
PRIM_INLINE void prim_encode_quotients(prim_vector_t *vectors, float *values,
                                       const prim_work_t *work, const prim_cursor_t *cursor,
                                       const prim_parameter_values_t *parameters,
                                       prim_variant_t variant) {
    const PRIM_TABLE prim_conversion_t *conversion = &PRIM_JOB(work)->conversion;
    const int type = conversion->type[PRIM_DST];
    PRIM_FOR(step, PRIM_STEPS) vectors[step] = prim_get_zero_vector();
    if (type <= PRIM_F4_E2M1)
        prim_encode_float_vectors(vectors, values, variant.lane_count, type,
                                  prim_get_bits(work, PRIM_DST, variant), conversion->saturate);
    else
        prim_quantize(vectors, values, work, cursor, parameters, variant);
}

/* All that follows the source's scale and beta. */
PRIM_INLINE void prim_encode_values(prim_vector_t *vectors, float *values, const prim_work_t *work,
                                    const prim_cursor_t *cursor,
                                    const prim_parameter_values_t *parameters,
                                    prim_variant_t variant) {
    if (prim_get_operand_type(work, cursor, PRIM_DST_SCALES, variant))
        prim_divide_by_scales(values, work, parameters, variant);
    prim_encode_quotients(vectors, values, work, cursor, parameters, variant);
}

PRIM_INLINE void prim_convert_through_f32(prim_vector_t *vectors, const prim_vector_t *old_dst,
                                          const prim_work_t *work, const prim_cursor_t *cursor,
                                          const prim_parameter_values_t *parameters,
                                          prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    float values[PRIM_MAX_VALUES], old_values[PRIM_MAX_VALUES];
    prim_dequantize(values, vectors, work, cursor, parameters, variant);
    if (prim_reads_dst(work, variant)) {
        prim_decode_vectors(old_values, old_dst, variant.lane_count, job->conversion.type[PRIM_DST],
                            prim_get_bits(work, PRIM_DST, variant));
        PRIM_FOR(i, PRIM_STEPS * variant.lane_count) {
            values[i] += job->conversion.beta * old_values[i];
        }
    }
    prim_encode_values(vectors, values, work, cursor, parameters, variant);
}

#endif

/* The conversion of vectors of two lanes, for what f32 cannot hold. */
#ifndef PRIM_GPU_KERNELS_PIPELINE_WIDE_H
#define PRIM_GPU_KERNELS_PIPELINE_WIDE_H

#include "gpu/kernels/pipeline.h"

/* For sizes that may be known only at run time. The vector's unused bits are zeros. */
PRIM_INLINE uint64_t prim_get_wide_lane(const prim_vector_t *vector, int lane, int bits) {
    const uint64_t low = prim_get_lane(vector, 0, 64);
    if (bits == 64) return prim_get_lane(vector, lane, 64);
    return lane ? (uint32_t)(low >> bits) : (uint32_t)low & ~0u >> (32 - bits);
}

PRIM_INLINE prim_vector_t prim_make_wide_vector(uint64_t first, uint64_t second, int bits) {
    prim_vector_t vector = prim_make_vector(bits == 64 ? first : first | second << bits);
    prim_set_lane(&vector, 1, 64, second);
    return vector;
}

PRIM_INLINE prim_vector_t prim_convert_wide_vector(const prim_conversion_t *conversion,
                                                   int src_bits, int dst_bits,
                                                   const prim_vector_t *src,
                                                   const prim_vector_t *old_dst,
                                                   const prim_parameter_values_t *parameters) {
    uint64_t results[2];
    PRIM_FOR(lane, 2) {
        uint64_t bits[PRIM_OPERANDS] = {prim_get_wide_lane(src, lane, src_bits),
                                        prim_get_wide_lane(old_dst, lane, dst_bits)};
        PRIM_FOR(p, PRIM_PARAMETERS) bits[PRIM_SRC_SCALES + p] = parameters->bits[p][lane];
        results[lane] = prim_convert(conversion, bits);
    }
    return prim_make_wide_vector(results[0], results[1], dst_bits);
}

/* ---- Without zero points or beta, each stage chooses its type once for all elements. ---- */

enum { PRIM_WIDE_VALUES = 2 * PRIM_STEPS };

#define PRIM_WIDE_LANE(vectors, i, bits) prim_get_lane(&(vectors)[(i) / 2], (i) % 2, bits)

/* Sets the vectors to `encode` of the values, with dst's type as a constant. */
#define PRIM_ENCODE_WIDE_AS(constant, encode)                                                      \
    do {                                                                                           \
        const prim_conversion_t cast = {                                                           \
            {0, constant, 0, 0, 0, 0}, job->conversion.truncate, 1, 0};                            \
        PRIM_FOR(step, PRIM_STEPS)                                                                 \
        vectors[step] = prim_make_wide_vector(encode(values[2 * step], &cast, 0),                  \
                                              encode(values[2 * step + 1], &cast, 0),              \
                                              prim_type_bits(constant));                           \
    } while (0)

PRIM_INLINE void prim_cast_integers(prim_vector_t *vectors, int from, int to, int src_bits,
                                    int dst_bits) {
    PRIM_FOR(step, PRIM_STEPS) {
        uint64_t results[2];
        PRIM_FOR(lane, 2)
        results[lane] = prim_encode_wide(
            prim_decode_wide(prim_get_wide_lane(&vectors[step], lane, src_bits), from), to);
        vectors[step] = prim_make_wide_vector(results[0], results[1], dst_bits);
    }
}

/* For a job with no f64, up to the division. */
PRIM_INLINE void prim_compute_wide_in_f32(float *values, const prim_vector_t *vectors,
                                          const prim_work_t *work,
                                          const prim_parameter_values_t *parameters,
                                          prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const PRIM_TABLE uint8_t *type = job->conversion.type;
    if (job->bits[PRIM_SRC] < 64) {
        prim_decode_vectors(values, vectors, 2, type[PRIM_SRC], job->bits[PRIM_SRC]);
    } else {
        const bool is_signed = type[PRIM_SRC] == PRIM_S64;
        PRIM_FOR(i, PRIM_WIDE_VALUES) {
            const uint64_t bits = PRIM_WIDE_LANE(vectors, i, 64);
            values[i] = is_signed ? (float)(int64_t)bits : (float)bits;
        }
        /* Where f32 would round, f16 and f8 overflow. */
        if (type[PRIM_DST] == PRIM_BF16 && !job->parameter_word) PRIM_FOR(i, PRIM_WIDE_VALUES)
        values[i] = prim_wide_to_odd_f32(
            prim_decode_wide(PRIM_WIDE_LANE(vectors, i, 64), is_signed ? PRIM_S64 : PRIM_U64));
    }
    if (type[PRIM_SRC_SCALES]) {
        float scales[PRIM_MAX_LANES];
        prim_decode_float_parameters(scales, PRIM_BITS_OF(parameters, PRIM_SRC_SCALES),
                                     type[PRIM_SRC_SCALES], variant);
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] *= scales[i % 2];
    }
    if (type[PRIM_DST_SCALES]) prim_divide_by_scales(values, work, parameters, variant);
}

#if PRIM_HAS_F64
/* Returns true if it has set the vectors. Else `floats` round to dst's type as the results do. */
PRIM_INLINE bool prim_compute_wide_in_f64(float *floats, prim_vector_t *vectors,
                                          const prim_work_t *work,
                                          const prim_parameter_values_t *parameters,
                                          prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int from = job->conversion.type[PRIM_SRC], to = job->conversion.type[PRIM_DST];
    double values[PRIM_WIDE_VALUES];
    if (from == PRIM_F64) {
        PRIM_FOR(i, PRIM_WIDE_VALUES)
        values[i] = prim_f64_from_bits(PRIM_WIDE_LANE(vectors, i, 64));
    } else if (from == PRIM_S64) {
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] = (double)(int64_t)PRIM_WIDE_LANE(vectors, i, 64);
    } else if (from == PRIM_U64) {
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] = (double)PRIM_WIDE_LANE(vectors, i, 64);
    } else if (from == PRIM_S32) {
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] = (int32_t)PRIM_WIDE_LANE(vectors, i, 32);
    } else if (from == PRIM_U32) {
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] = (uint32_t)PRIM_WIDE_LANE(vectors, i, 32);
    } else {
        prim_decode_vectors(floats, vectors, 2, from, job->bits[PRIM_SRC]);
        PRIM_FOR(i, PRIM_WIDE_VALUES) values[i] = floats[i];
    }
    PRIM_FOR(side, 2) {
        const int operand = PRIM_SRC_SCALES + side, type = job->conversion.type[operand];
        if (!type) continue;
        prim_decode_float_parameters(floats, PRIM_BITS_OF(parameters, operand), type, variant);
        PRIM_FOR(i, PRIM_WIDE_VALUES)
        values[i] = side == PRIM_SRC ? values[i] * floats[i % 2] : values[i] / floats[i % 2];
    }
    if (to == PRIM_F64)
        PRIM_ENCODE_WIDE_AS(PRIM_F64, prim_encode_f64);
    else if (to == PRIM_F32)
        PRIM_ENCODE_WIDE_AS(PRIM_F32, prim_encode_f64);
    else if (job->bits[PRIM_DST] >= 32)
        PRIM_FOR(step, PRIM_STEPS) {
            uint64_t results[2];
            PRIM_FOR(lane, 2)
            results[lane] = prim_encode_wide(
                prim_round_f64(values[2 * step + lane], job->conversion.truncate), to);
            vectors[step] = prim_make_wide_vector(results[0], results[1], job->bits[PRIM_DST]);
        }
    else
        PRIM_FOR(i, PRIM_WIDE_VALUES) floats[i] = prim_f64_to_odd_f32(values[i]);
    return job->bits[PRIM_DST] >= 32;
}
#endif

PRIM_INLINE void prim_convert_wide_in_stages(prim_vector_t *vectors, const prim_work_t *work,
                                             const prim_cursor_t *cursor,
                                             const prim_parameter_values_t *parameters,
                                             prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    const int from = job->conversion.type[PRIM_SRC], to = job->conversion.type[PRIM_DST];
    if (!job->parameter_word && !prim_type_is_float(from) && !prim_type_is_float(to)) {
        if (from == PRIM_S64 && to == PRIM_S32)
            prim_cast_integers(vectors, PRIM_S64, PRIM_S32, 64, 32);
        else if (from == PRIM_S32 && to == PRIM_S64)
            prim_cast_integers(vectors, PRIM_S32, PRIM_S64, 32, 64);
        else
            prim_cast_integers(vectors, from, to, job->bits[PRIM_SRC], job->bits[PRIM_DST]);
        return;
    }
    float values[PRIM_MAX_VALUES];
    if (from != PRIM_F64 && to != PRIM_F64)
        prim_compute_wide_in_f32(values, vectors, work, parameters, variant);
#if PRIM_HAS_F64
    else if (prim_compute_wide_in_f64(values, vectors, work, parameters, variant))
        return;
#endif
    if (to == PRIM_S64)
        PRIM_ENCODE_WIDE_AS(PRIM_S64, prim_encode_f32);
    else if (to == PRIM_U64)
        PRIM_ENCODE_WIDE_AS(PRIM_U64, prim_encode_f32);
    else
        prim_encode_quotients(vectors, values, work, cursor, parameters, variant);
}

PRIM_INLINE void prim_convert_wide(prim_vector_t *vectors, prim_vector_t *old_dst,
                                   const prim_work_t *work, const prim_cursor_t *cursor,
                                   const prim_parameter_values_t *parameters,
                                   prim_variant_t variant) {
    const PRIM_TABLE prim_job_t *job = PRIM_JOB(work);
    /* A padding row's source, scales and zero points are all zero bits, which gives the value 0. */
    const prim_conversion_t conversion = job->conversion;
    if (!prim_conversion_has_beta(&conversion) &&
        !(conversion.type[PRIM_SRC_ZERO_POINTS] | conversion.type[PRIM_DST_ZERO_POINTS])) {
        prim_convert_wide_in_stages(vectors, work, cursor, parameters, variant);
        return;
    }
    /* The code for any conversion is long, so the vectors rotate through one copy of it. */
    PRIM_NO_UNROLL for (int round = 0; round < PRIM_STEPS; round++) {
        const prim_vector_t result = prim_convert_wide_vector(
            &conversion, job->bits[PRIM_SRC], job->bits[PRIM_DST], vectors, old_dst, parameters);
        PRIM_FOR(step, PRIM_STEPS - 1) {
            vectors[step] = vectors[step + 1];
            old_dst[step] = old_dst[step + 1];
        }
        vectors[PRIM_STEPS - 1] = result;
    }
}

#endif

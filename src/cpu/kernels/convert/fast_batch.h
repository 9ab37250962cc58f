/* The steps that the typical and the flexible kernels share. */
#ifndef PRIM_CPU_KERNELS_CONVERT_FAST_BATCH_H
#define PRIM_CPU_KERNELS_CONVERT_FAST_BATCH_H

#include "cpu/kernels/convert/batch_loop.h"
#include "cpu/kernels/convert/fast_pairs.h"

PRIM_INLINE vec_f32_t broadcast_parameter(const char *values, prim_dim_t index) {
    uint32_t bits;
    memcpy(&bits, values + 4 * index, sizeof bits);
    return (vec_f32_t)vec_splat(bits);
}

/* `scale` is in a list with reciprocals. One correction by the exact remainder gives the correctly
 * rounded quotient, short of underflow, where a type of 8 bits has 0 anyway, and of overflow, which
 * ends in a NaN. That holds for every pair of significands: only quotients within 9 / 2^24 ulp of a
 * midpoint could fail, and all were tested. A zero keeps its sign if the scale is positive. */
PRIM_INLINE vec_f32_t divide_by_reciprocal(vec_f32_t value, const char *scale) {
    const vec_f32_t reciprocal = broadcast_parameter(scale, RECIPROCALS_OFFSET);
    const vec_f32_t estimate = value * reciprocal;
    return vec_fma(-vec_fma(estimate, broadcast_parameter(scale, 0), -value), reciprocal, estimate);
}

/* Rounds a batch to two vectors of s16. Returns false if that loses a NaN or the sign of an
 * overflow. */
PRIM_INLINE bool round_to_s16(vec_s16_t *codes, const vec_f32_t *values) {
    vec_s32_t integers[BATCH_VECTORS];
    FOR_EACH_VECTOR integers[v] = vec_round_to_s32(values[v]);
    codes[0] = (vec_s16_t)narrow_to_16_bits(integers, true);
    codes[1] = (vec_s16_t)narrow_to_16_bits(integers + 2, true);
    if (VEC_ROUNDING_SATURATES) return !vec_has_nan(values);
    return !vec_has_min_s16(codes);
}

PRIM_INLINE void add_zero_points(vec_s16_t *codes, const vec_s32_t *zero_points) {
    codes[0] = vec_add_saturating(codes[0], (vec_s16_t)narrow_to_16_bits(zero_points, true));
    codes[1] = vec_add_saturating(codes[1], (vec_s16_t)narrow_to_16_bits(zero_points + 2, true));
}

PRIM_INLINE void add_uniform_zero_point(vec_s16_t *codes, const char *zero_points,
                                        prim_dim_t index) {
    const vec_s32_t zero_point = (vec_s32_t)broadcast_parameter(zero_points, index);
    add_zero_points(codes, (vec_s32_t[]){zero_point, zero_point, zero_point, zero_point});
}

PRIM_INLINE void store_small_integers(batch_t batch, const vec_s16_t *codes, int type) {
    const vec_t bytes = vec_restore_order(saturate_to_bytes(codes[0], codes[1], type), 2);
    store_bytes(batch.dst, bytes, prim_type_bits(type), batch.is_nontemporal);
}

/* To a floating-point type or s32. Returns false, with nothing stored, if it needs a NaN. */
PRIM_INLINE bool store_numbers(batch_t batch, const vec_f32_t *values, int type,
                               bool may_have_nan) {
    if (may_have_nan && prim_type_is_float(type) && vec_has_nan(values)) return false;
    store_floats(batch.dst, values, type,
                 (encoding_t){.saturate = true, .is_nontemporal = batch.is_nontemporal});
    return true;
}

#endif

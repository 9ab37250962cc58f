/* The number rules for one element, on its bits. Devices compile this file too: see dialect.h.
 * It needs round-to-nearest, subnormals, and no fused multiply-add. */
#ifndef PRIM_COMMON_CONVERT_H
#define PRIM_COMMON_CONVERT_H

#include "common/data_type.h"

/* What a move reads and writes. Arrays "by operand" are indexed by these. */
enum {
    PRIM_SRC,
    PRIM_DST,
    PRIM_SRC_SCALES,
    PRIM_DST_SCALES,
    PRIM_SRC_ZERO_POINTS,
    PRIM_DST_ZERO_POINTS,
    PRIM_OPERANDS
};

/* What a move does to each element. It has no padding, so bytes compare. */
typedef struct {
    uint8_t type[PRIM_OPERANDS]; /* 0 for an absent operand */
    uint8_t truncate, saturate;
    float beta;
} prim_conversion_t;

PRIM_INLINE bool prim_conversion_has_parameters(const prim_conversion_t *conversion) {
    return conversion->type[PRIM_SRC_SCALES] | conversion->type[PRIM_DST_SCALES] |
           conversion->type[PRIM_SRC_ZERO_POINTS] | conversion->type[PRIM_DST_ZERO_POINTS];
}

/* By its bits, so that the caller's flush-to-zero flag cannot hide a subnormal. */
PRIM_INLINE bool prim_conversion_has_beta(const prim_conversion_t *conversion) {
    return prim_f32_to_bits(conversion->beta) << 1 != 0;
}

PRIM_INLINE bool prim_conversion_has_arithmetic(const prim_conversion_t *conversion) {
    return prim_conversion_has_parameters(conversion) || prim_conversion_has_beta(conversion);
}

PRIM_INLINE bool prim_conversion_is_copy(const prim_conversion_t *conversion) {
    return conversion->type[PRIM_SRC] == conversion->type[PRIM_DST] &&
           !prim_conversion_has_arithmetic(conversion);
}

/* Whether beta is an integer of magnitude at most 2^24. Tested on its bits, because planning runs
 * in the caller's floating-point mode. */
PRIM_INLINE bool prim_conversion_has_integer_beta(const prim_conversion_t *conversion) {
    const uint32_t magnitude = prim_f32_to_bits(conversion->beta) & 0x7FFFFFFFu;
    if (magnitude < 0x3F800000u || magnitude > 0x4B800000u) return magnitude == 0;
    const int exponent = (int)(magnitude >> 23) - 127;
    return (uint32_t)((uint64_t)magnitude << (9 + exponent)) == 0;
}

/* Whether dst is saturate(src - src_zero_point + beta * old_dst + dst_zero_point), exactly. */
PRIM_INLINE bool prim_conversion_is_exact_integer(const prim_conversion_t *conversion) {
    return !prim_type_is_float(conversion->type[PRIM_SRC]) &&
           !prim_type_is_float(conversion->type[PRIM_DST]) &&
           !(conversion->type[PRIM_SRC_SCALES] | conversion->type[PRIM_DST_SCALES]) &&
           !prim_type_is_float(conversion->type[PRIM_SRC_ZERO_POINTS]) &&
           prim_conversion_has_integer_beta(conversion);
}

/* ---- Integers ---- */

/* high * 2^64 + low: wide enough for a 64-bit value, its zero points and beta * old_dst. */
typedef struct {
    int32_t high;
    uint64_t low;
} prim_wide_t;

#define PRIM_TWO_TO_64 18446744073709551616.0f

/* An integer of up to 32 bits, or s64. */
PRIM_INLINE int64_t prim_decode_integer(uint64_t bits, int type) {
    if (type == PRIM_BOOL) return bits != 0;
    const int unused_bits = 64 - prim_type_bits(type);
    return prim_type_is_signed_integer(type) ? (int64_t)(bits << unused_bits) >> unused_bits
                                             : (int64_t)bits;
}

PRIM_INLINE prim_wide_t prim_decode_wide(uint64_t bits, int type) {
    const int64_t value = prim_decode_integer(bits, type);
    const prim_wide_t wide = {type != PRIM_U64 && value < 0 ? -1 : 0, (uint64_t)value};
    return wide;
}

PRIM_INLINE prim_wide_t prim_wide_add(prim_wide_t wide, int64_t addend) {
    const uint64_t low = wide.low + (uint64_t)addend;
    const prim_wide_t sum = {wide.high + (low < wide.low) - (addend < 0), low};
    return sum;
}

PRIM_INLINE prim_wide_t prim_wide_negate_if(prim_wide_t wide, bool negate) {
    const prim_wide_t negated = {-wide.high - (wide.low != 0), 0 - wide.low};
    return negate ? negated : wide;
}

/* sum + term * factor, for |term| < 2^64 and |factor| <= 2^24. */
PRIM_INLINE prim_wide_t prim_wide_multiply_add(prim_wide_t sum, prim_wide_t term, int32_t factor) {
    term = prim_wide_negate_if(term, factor < 0);
    const uint32_t multiplier = (uint32_t)(factor < 0 ? -factor : factor);
    const uint64_t carried =
        (term.low >> 32) * multiplier + ((term.low & 0xFFFFFFFFu) * multiplier >> 32);
    const uint64_t low = sum.low + term.low * multiplier;
    const prim_wide_t result = {sum.high + term.high * (int32_t)multiplier +
                                    (int32_t)(carried >> 32) + (low < sum.low),
                                low};
    return result;
}

PRIM_INLINE uint64_t prim_encode_wide(prim_wide_t wide, int type) {
    if (type == PRIM_BOOL) return wide.high != 0 || wide.low != 0;
    const uint64_t highest = prim_get_integer_max(type);
    if (wide.high >= 0) return wide.high > 0 || wide.low > highest ? highest : wide.low;
    if (!prim_type_is_signed_integer(type)) return 0;
    const uint64_t lowest = ~highest;
    return (wide.high < -1 || wide.low < lowest ? lowest : wide.low) & (2 * highest + 1);
}

/* Past 2^64 only a zero point is left in `low`, so one of the two steps is always exact. */
PRIM_INLINE float prim_wide_to_f32(prim_wide_t wide) {
    const prim_wide_t magnitude = prim_wide_negate_if(wide, wide.high < 0);
    const float value = magnitude.high ? PRIM_TWO_TO_64 : (float)magnitude.low;
    return wide.high < 0 ? -value : value;
}

/* Keeps a sticky last bit, so that rounding the result again to a narrower type is correct. */
PRIM_INLINE float prim_wide_to_odd_f32(prim_wide_t wide) {
    prim_wide_t magnitude = prim_wide_negate_if(wide, wide.high < 0);
    if (magnitude.low >> 24) {
        const uint64_t last = (uint64_t)1 << (40 - prim_leading_zeros(magnitude.low));
        if (magnitude.low & (last - 1)) magnitude.low = (magnitude.low & ~(last - 1)) | last;
    }
    return prim_wide_to_f32(prim_wide_negate_if(magnitude, wide.high < 0));
}

/* ---- f32 ---- */

#define PRIM_F32_INFINITY 0x7F800000u
#define PRIM_F32_NAN 0x7FC00000u

PRIM_INLINE float prim_power_of_two(int exponent) {
    return prim_f32_from_bits((uint32_t)(exponent + 127) << 23);
}

/* Any floating-point type but f64. Exact. */
PRIM_INLINE float prim_decode_float(uint32_t bits, int type) {
    if (type == PRIM_F32) return prim_f32_from_bits(bits);
    if (type == PRIM_BF16) return prim_f32_from_bits(bits << 16);
    /* 2^(bits - 127). The top mantissa bit makes code 0 the subnormal 2^-127, and 255 a NaN. */
    if (type == PRIM_E8M0)
        return prim_f32_from_bits(bits << 23 | (bits == 0 || bits == 255 ? 1u << 22 : 0));
    const prim_minifloat_t format = prim_minifloat(type);
    const int sign_shift = prim_type_bits(type) - 1;
    const uint32_t code = bits & ((1u << sign_shift) - 1);
    uint32_t magnitude =
        (code << (23 - format.mantissa_bits)) + ((uint32_t)(127 - format.bias) << 23);
    if (code >> format.mantissa_bits == 0)
        magnitude = prim_f32_to_bits((float)code *
                                     prim_power_of_two(1 - format.bias - format.mantissa_bits));
    if (code > format.largest)
        magnitude = code == format.infinity ? PRIM_F32_INFINITY : PRIM_F32_NAN;
    return prim_f32_from_bits(magnitude | bits >> sign_shift << 31);
}

/* Any floating-point type but f64 and E8M0, to nearest even. */
PRIM_INLINE uint32_t prim_encode_float(float value, int type, bool saturate) {
    const uint32_t bits = prim_f32_to_bits(value), magnitude = bits & 0x7FFFFFFFu;
    if (type == PRIM_F32) return magnitude > PRIM_F32_INFINITY ? PRIM_F32_NAN : bits;
    const prim_minifloat_t format = prim_minifloat(type);
    if (magnitude > PRIM_F32_INFINITY) return format.nan;
    const int dropped = 23 - format.mantissa_bits;
    const uint32_t rebias = (uint32_t)(127 - format.bias) << 23;
    uint32_t code =
        (magnitude - rebias + (1u << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    if (type != PRIM_BF16 && magnitude < rebias + (1u << 23)) {
        /* A subnormal: adding this pushes out exactly the bits that the type lacks. */
        const float aligner = prim_power_of_two(1 - format.bias + dropped);
        code =
            prim_f32_to_bits(prim_f32_from_bits(magnitude) + aligner) - prim_f32_to_bits(aligner);
    }
    if (code > format.largest) {
        code = prim_minifloat_overflow(type, saturate);
        if (code == format.nan) return code;
    }
    return code | bits >> 31 << (prim_type_bits(type) - 1);
}

/* NaN gives 0, and anything past 2^65 stops there. */
PRIM_INLINE prim_wide_t prim_round_f32(float value, bool truncate) {
    const float magnitude = fabsf(truncate ? truncf(value) : rintf(value));
    prim_wide_t wide = {(magnitude >= PRIM_TWO_TO_64) + (magnitude > PRIM_TWO_TO_64), 0};
    if (magnitude < PRIM_TWO_TO_64) wide.low = (uint64_t)magnitude;
    return prim_wide_negate_if(wide, value < 0);
}

/* Any type but f64. */
PRIM_INLINE float prim_decode_f32(uint64_t bits, int type, int64_t zero_point) {
    if (prim_type_is_float(type)) return prim_decode_float((uint32_t)bits, type);
    if (prim_type_bits(type) < 64) return (float)(prim_decode_integer(bits, type) - zero_point);
    return prim_wide_to_f32(prim_wide_add(prim_decode_wide(bits, type), -zero_point));
}

PRIM_INLINE uint64_t prim_encode_f32(float value, const prim_conversion_t *conversion,
                                     int64_t zero_point) {
    const int type = conversion->type[PRIM_DST];
    if (prim_type_is_float(type)) return prim_encode_float(value, type, conversion->saturate);
    if (type == PRIM_BOOL) return value != 0;
    return prim_encode_wide(prim_wide_add(prim_round_f32(value, conversion->truncate), zero_point),
                            type);
}

/* ---- f64 ---- */

#if PRIM_HAS_F64
PRIM_INLINE double prim_decode_f64(uint64_t bits, int type, int64_t zero_point) {
    if (type == PRIM_F64) return prim_f64_from_bits(bits);
    if (prim_type_is_float(type)) return prim_decode_float((uint32_t)bits, type);
    const prim_wide_t wide = prim_wide_add(prim_decode_wide(bits, type), -zero_point);
    const prim_wide_t magnitude = prim_wide_negate_if(wide, wide.high < 0);
    const double value = (double)magnitude.low + (magnitude.high ? PRIM_TWO_TO_64 : 0);
    return wide.high < 0 ? -value : value;
}

PRIM_INLINE prim_wide_t prim_round_f64(double value, bool truncate) {
    const double magnitude = fabs(truncate ? trunc(value) : rint(value));
    prim_wide_t wide = {(magnitude >= PRIM_TWO_TO_64) + (magnitude >= 2 * PRIM_TWO_TO_64), 0};
    if (magnitude < 2 * PRIM_TWO_TO_64)
        wide.low = (uint64_t)(magnitude - (wide.high ? PRIM_TWO_TO_64 : 0));
    return prim_wide_negate_if(wide, value < 0);
}

/* As prim_wide_to_odd_f32. */
PRIM_INLINE float prim_f64_to_odd_f32(double value) {
    const float nearest = (float)value;
    if (nearest == value || value != value) return nearest;
    return prim_f32_from_bits((prim_f32_to_bits(nearest) - (fabsf(nearest) > fabs(value))) | 1);
}

PRIM_INLINE uint64_t prim_encode_f64(double value, const prim_conversion_t *conversion,
                                     int64_t zero_point) {
    const int type = conversion->type[PRIM_DST];
    if (type == PRIM_F64) return value != value ? (uint64_t)0x7FF8 << 48 : prim_f64_to_bits(value);
    if (prim_type_is_float(type))
        return prim_encode_float(type == PRIM_F32 ? (float)value : prim_f64_to_odd_f32(value), type,
                                 conversion->saturate);
    if (type == PRIM_BOOL) return value != 0;
    return prim_encode_wide(prim_wide_add(prim_round_f64(value, conversion->truncate), zero_point),
                            type);
}
#endif

/* ---- One element ---- */

/* 0 for a zero point that is absent or floating-point. */
PRIM_INLINE int64_t prim_get_integer_zero_point(const prim_conversion_t *conversion,
                                                const uint64_t *bits, int operand) {
    const int type = conversion->type[operand];
    return prim_type_is_integer(type) ? prim_decode_integer(bits[operand], type) : 0;
}

/* A scale, or a floating-point zero point. */
PRIM_INLINE float prim_get_float_parameter(const prim_conversion_t *conversion,
                                           const uint64_t *bits, int operand) {
    return prim_decode_float((uint32_t)bits[operand], conversion->type[operand]);
}

/* The one formula, in either precision. */
#define PRIM_RETURN_FORMULA(real, decode, encode)                                                  \
    do {                                                                                           \
        real t = decode(bits[PRIM_SRC], from, src_zero_point);                                     \
        if (prim_type_is_float(conversion->type[PRIM_SRC_ZERO_POINTS]))                            \
            t -= prim_get_float_parameter(conversion, bits, PRIM_SRC_ZERO_POINTS);                 \
        if (conversion->type[PRIM_SRC_SCALES])                                                     \
            t *= prim_get_float_parameter(conversion, bits, PRIM_SRC_SCALES);                      \
        if (prim_conversion_has_beta(conversion))                                                  \
            t += conversion->beta * decode(bits[PRIM_DST], to, 0);                                 \
        if (conversion->type[PRIM_DST_SCALES])                                                     \
            t /= prim_get_float_parameter(conversion, bits, PRIM_DST_SCALES);                      \
        return encode(t, conversion, dst_zero_point);                                              \
    } while (0)

/* bits: by operand, zero-extended. Absent operands are not read, nor is dst without a beta. */
PRIM_INLINE uint64_t prim_convert(const prim_conversion_t *conversion, const uint64_t *bits) {
    const int from = conversion->type[PRIM_SRC], to = conversion->type[PRIM_DST];
    if (prim_conversion_is_copy(conversion)) return bits[PRIM_SRC];
    const int64_t src_zero_point =
        prim_get_integer_zero_point(conversion, bits, PRIM_SRC_ZERO_POINTS);
    const int64_t dst_zero_point =
        prim_get_integer_zero_point(conversion, bits, PRIM_DST_ZERO_POINTS);
    if (prim_conversion_is_exact_integer(conversion)) {
        prim_wide_t sum =
            prim_wide_add(prim_decode_wide(bits[PRIM_SRC], from), dst_zero_point - src_zero_point);
        if (prim_conversion_has_beta(conversion))
            sum = prim_wide_multiply_add(sum, prim_decode_wide(bits[PRIM_DST], to),
                                         (int32_t)conversion->beta);
        return prim_encode_wide(sum, to);
    }
    if (!prim_conversion_has_arithmetic(conversion) && !prim_type_is_float(from) &&
        prim_type_bits(to) <= 16)
        return prim_encode_float(prim_wide_to_odd_f32(prim_decode_wide(bits[PRIM_SRC], from)), to,
                                 conversion->saturate);
#if PRIM_HAS_F64
    if (from == PRIM_F64 || to == PRIM_F64)
        PRIM_RETURN_FORMULA(double, prim_decode_f64, prim_encode_f64);
#endif
    PRIM_RETURN_FORMULA(float, prim_decode_f32, prim_encode_f32);
}

#endif

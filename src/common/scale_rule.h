/* The formulas of the scale rules. Devices compile this file too: see dialect.h. */
#ifndef PRIM_COMMON_SCALE_RULE_H
#define PRIM_COMMON_SCALE_RULE_H

#include "common/convert.h"

/* All that a rule needs of a group's f32 values: the largest magnitude of each sign, as bits. All
 * zero is the empty range, and ranges merge by an unsigned maximum of each field, in any order. An
 * infinity or a NaN, in either field, exceeds every finite value. */
typedef struct {
    uint32_t positive, negative;
} prim_value_range_t;

PRIM_INLINE prim_value_range_t prim_value_range_merge(prim_value_range_t a, prim_value_range_t b) {
    const prim_value_range_t merged = {a.positive > b.positive ? a.positive : b.positive,
                                       a.negative > b.negative ? a.negative : b.negative};
    return merged;
}

PRIM_INLINE prim_value_range_t prim_value_range_add(prim_value_range_t range, uint32_t f32_bits) {
    const uint32_t magnitude = f32_bits & 0x7FFFFFFFu;
    const bool is_negative = f32_bits != magnitude;
    const prim_value_range_t value = {is_negative ? 0 : magnitude, is_negative ? magnitude : 0};
    return prim_value_range_merge(range, value);
}

/* The conversion that gives the values that a rule reads: a move's source side, to f32. */
PRIM_INLINE prim_conversion_t prim_get_rule_input_conversion(prim_conversion_t conversion) {
    conversion.type[PRIM_DST] = PRIM_F32;
    conversion.type[PRIM_DST_SCALES] = 0;
    conversion.type[PRIM_DST_ZERO_POINTS] = 0;
    return conversion;
}

/* It has no padding, so bytes compare. */
typedef struct {
    uint8_t rule; /* a prim_scale_rule_t */
    uint8_t dst_type, scale_type;
    uint8_t zero_point_type; /* 0 unless the rule reads or writes zero points */
    float min_amax;
    float qmin, qmax; /* the limits of dst_type */
    float max_scale;  /* the largest finite value of scale_type */
} prim_scale_formula_t;

/* Only the other two rules tell the signs apart. For these, either field may hold a magnitude. */
PRIM_INLINE bool prim_rule_reads_only_amax(int rule) {
    return rule != PRIM_SCALES_MIN_MAX && rule != PRIM_SCALES_SIGNED_MAX;
}

/* From the exponent fields, as a quotient would round. qmax is at least 4, so a subnormal amax is
 * below the lower limit. */
PRIM_INLINE float prim_compute_mx_scale(float amax, float qmax, bool rounds_up) {
    const uint32_t amax_bits = prim_f32_to_bits(amax), qmax_bits = prim_f32_to_bits(qmax);
    const int exponent = (int)(amax_bits >> 23) - (int)(qmax_bits >> 23) +
                         (rounds_up && (amax_bits & 0x7FFFFFu) > (qmax_bits & 0x7FFFFFu));
    return prim_f32_from_bits(exponent > -127 ? (uint32_t)(exponent + 127) << 23 : 1u << 22);
}

/* Before rounding. zero_point: the group's, under PRIM_SCALES_SIGNED_MAX. */
PRIM_INLINE float prim_compute_unrounded_scale(const prim_scale_formula_t *formula,
                                               prim_value_range_t range, int32_t zero_point) {
    if (range.positive >= PRIM_F32_INFINITY || range.negative >= PRIM_F32_INFINITY)
        return prim_f32_from_bits(PRIM_F32_NAN);
    const float high = prim_f32_from_bits(range.positive);
    const float low = -prim_f32_from_bits(range.negative);
    const float extreme = range.negative >= range.positive ? low : high;
    if (formula->rule == PRIM_SCALES_MIN_MAX) return (high - low) / (formula->qmax - formula->qmin);
    if (formula->rule == PRIM_SCALES_SIGNED_MAX)
        return extreme == 0 ? 0 : extreme / (formula->qmin - (float)zero_point);
    const float amax = fabsf(extreme) > formula->min_amax ? fabsf(extreme) : formula->min_amax;
    if (formula->rule == PRIM_SCALES_ABSMAX) return amax / formula->qmax;
    return prim_compute_mx_scale(amax, formula->qmax, formula->rule == PRIM_SCALES_MX_CEIL);
}

/* Rounds to the scale's type, saturating; 0 becomes 1. An E8M0 scale is a power of two already. */
PRIM_INLINE uint32_t prim_encode_scale(const prim_scale_formula_t *formula, float scale) {
    const int type = formula->scale_type;
    if (type == PRIM_E8M0) return prim_f32_to_bits(scale) >> 23;
    if (fabsf(scale) > formula->max_scale)
        scale = scale < 0 ? -formula->max_scale : formula->max_scale;
    const uint32_t bits = prim_encode_float(scale, type, true);
    return bits << (33 - prim_type_bits(type)) != 0 ? bits : prim_encode_float(1.0f, type, true);
}

/* The bits to store. */
PRIM_INLINE uint32_t prim_compute_scale(const prim_scale_formula_t *formula,
                                        prim_value_range_t range, int32_t zero_point) {
    return prim_encode_scale(formula, prim_compute_unrounded_scale(formula, range, zero_point));
}

/* Under PRIM_SCALES_MIN_MAX, from a range's `negative` and the stored scale. A NaN scale gives 0.
 */
PRIM_INLINE int32_t prim_compute_zero_point_value(const prim_scale_formula_t *formula,
                                                  uint32_t negative, float scale) {
    const int32_t highest = (int32_t)prim_get_integer_max(formula->dst_type);
    const float rounded = rintf(formula->qmin + prim_f32_from_bits(negative) / scale);
    const int32_t zero_point = (int32_t)(rounded < formula->qmax ? rounded : 0.0f);
    return rounded >= formula->qmax ? highest : zero_point;
}

/* The same as the bits to store. */
PRIM_INLINE uint32_t prim_compute_zero_point(const prim_scale_formula_t *formula,
                                             prim_value_range_t range, uint32_t scale_bits) {
    const int32_t zero_point = prim_compute_zero_point_value(
        formula, range.negative, prim_decode_float(scale_bits, formula->scale_type));
    return (uint32_t)zero_point & 0xFFFFFFFFu >> (32 - prim_type_bits(formula->zero_point_type));
}

#endif

#include "scale_rules.h"

#include <math.h>

constexpr double MIN_MX_SCALE = 0x1p-127;

void extend_range(value_range_t *range, float value) {
    range->has_non_finite |= !isfinite(value);
    if (value < range->min) range->min = value;
    if (value > range->max) range->max = value;
}

static double round_up_to_power_of_two(double value) {
    double below = exp2(logb(value));
    return below < value ? 2 * below : below;
}

static double apply_rule(const scale_rule_t *rule, const value_range_t *range, double zero_point) {
    const float qmin = (float)get_min_value(rule->dst_type);
    const float qmax = (float)get_max_value(rule->dst_type);
    const float amax = fmaxf(fmaxf(fabsf(range->min), range->max), rule->min_amax);
    switch (rule->rule) {
    case PRIM_SCALES_MIN_MAX: return (range->max - range->min) / (qmax - qmin);
    case PRIM_SCALES_MX_FLOOR: return fmax(exp2((double)logbf(amax) - logbf(qmax)), MIN_MX_SCALE);
    case PRIM_SCALES_MX_CEIL: return fmax(round_up_to_power_of_two(amax / qmax), MIN_MX_SCALE);
    case PRIM_SCALES_SIGNED_MAX: {
        const float extreme = -range->min >= range->max ? range->min : range->max;
        return extreme == 0 ? 0 : extreme / (float)(qmin - zero_point);
    }
    default: return amax / qmax;
    }
}

uint64_t compute_scale(const scale_rule_t *rule, const value_range_t *range, double zero_point) {
    const type_t *type = rule->scale_type;
    if (range->has_non_finite) return number_from_double(type, NAN);
    const double limit = get_max_value(type);
    const double scale = fmax(-limit, fmin(apply_rule(rule, range, zero_point), limit));
    const uint64_t bits = number_from_double(type, scale);
    return number_to_double(type, bits) == 0 ? number_from_double(type, 1) : bits;
}

double compute_zero_point(const scale_rule_t *rule, const value_range_t *range, float scale) {
    const type_t *type = rule->dst_type;
    const float zero_point = (float)get_min_value(type) - range->min / scale;
    return number_to_double(type, number_from_double(type, zero_point));
}

/* The oracle's scale rules: from the values of one group to its scale and zero point. */
#ifndef BENCHDNN_SCALE_RULES_H
#define BENCHDNN_SCALE_RULES_H

#include "numbers.h"

/* Starts as {}, so the range always includes 0. */
typedef struct {
    float min, max;
    bool has_non_finite;
} value_range_t;

typedef struct {
    prim_scale_rule_t rule;
    float min_amax;
    const type_t *dst_type, *scale_type;
} scale_rule_t;

void extend_range(value_range_t *range, float value);
/* The bits of the stored scale. Only PRIM_SCALES_SIGNED_MAX reads zero_point. */
uint64_t compute_scale(const scale_rule_t *rule, const value_range_t *range, double zero_point);
/* Of PRIM_SCALES_MIN_MAX, from the stored scale. */
double compute_zero_point(const scale_rule_t *rule, const value_range_t *range, float scale);

#endif

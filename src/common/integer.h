/* Arithmetic on extents and strides. */
#ifndef PRIM_COMMON_INTEGER_H
#define PRIM_COMMON_INTEGER_H

#include <prim/prim.h>

static inline prim_dim_t prim_min(prim_dim_t a, prim_dim_t b) {
    return a < b ? a : b;
}

static inline prim_dim_t prim_max(prim_dim_t a, prim_dim_t b) {
    return a > b ? a : b;
}

static inline prim_dim_t prim_abs(prim_dim_t a) {
    return a < 0 ? -a : a;
}

/* For a >= 0 and b > 0. */
static inline prim_dim_t prim_ceil_div(prim_dim_t a, prim_dim_t b) {
    return a == 0 ? 0 : (a - 1) / b + 1;
}

static inline prim_dim_t prim_round_up(prim_dim_t a, prim_dim_t multiple) {
    return prim_ceil_div(a, multiple) * multiple;
}

/* For a > 0. */
static inline bool prim_is_power_of_two(prim_dim_t a) {
    return (a & (a - 1)) == 0;
}

static inline prim_dim_t prim_gcd(prim_dim_t a, prim_dim_t b) {
    while (b != 0) {
        const prim_dim_t rest = a % b;
        a = b;
        b = rest;
    }
    return prim_abs(a);
}

#endif

/* The number rules (data_type.h, convert.h) keep to the subset that C, CUDA and OpenCL C share.
 * This is the host's spelling of what differs. A device defines PRIM_INLINE and the rest first. */
#ifndef PRIM_COMMON_DIALECT_H
#define PRIM_COMMON_DIALECT_H
#ifndef PRIM_INLINE

#include <math.h>
#include <prim/prim.h>
#include <stdbool.h>
#include <string.h>

/* Inlined so that constant type arguments fold away. */
#ifdef __OPTIMIZE__
#define PRIM_INLINE static inline __attribute__((always_inline))
#else
#define PRIM_INLINE static inline
#endif
#define PRIM_HAS_F64 1

PRIM_INLINE float prim_f32_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PRIM_INLINE uint32_t prim_f32_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PRIM_INLINE double prim_f64_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PRIM_INLINE uint64_t prim_f64_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PRIM_INLINE int prim_leading_zeros(uint64_t nonzero) {
    return __builtin_clzll(nonzero);
}

#endif
#endif

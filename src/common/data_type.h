/* What kind of number each data type is. Devices compile this file too: see dialect.h. */
#ifndef PRIM_COMMON_DATA_TYPE_H
#define PRIM_COMMON_DATA_TYPE_H

#include "common/dialect.h"

PRIM_INLINE int prim_type_bits(int type) {
    switch (type) {
    case PRIM_F64:
    case PRIM_S64:
    case PRIM_U64: return 64;
    case PRIM_F32:
    case PRIM_S32:
    case PRIM_U32: return 32;
    case PRIM_F16:
    case PRIM_BF16:
    case PRIM_S16:
    case PRIM_U16: return 16;
    case PRIM_F4_E2M1:
    case PRIM_S4:
    case PRIM_U4: return 4;
    default: return 8;
    }
}

/* Includes E8M0, which is only decoded: no tensor has that type. */
PRIM_INLINE bool prim_type_is_float(int type) {
    return (type >= PRIM_F64 && type <= PRIM_F4_E2M1) || type == PRIM_E8M0;
}

PRIM_INLINE bool prim_type_is_integer(int type) {
    return type >= PRIM_S64 && type <= PRIM_U4;
}

PRIM_INLINE bool prim_type_is_signed_integer(int type) {
    return type >= PRIM_S64 && type <= PRIM_S4;
}

/* The range of an integer type. */
PRIM_INLINE uint64_t prim_get_integer_max(int type) {
    return ~(uint64_t)0 >> (64 - prim_type_bits(type) + prim_type_is_signed_integer(type));
}

PRIM_INLINE int64_t prim_get_integer_min(int type) {
    return prim_type_is_signed_integer(type) ? -(int64_t)prim_get_integer_max(type) - 1 : 0;
}

/* A floating-point type narrower than f32. Codes leave out the sign bit. */
typedef struct {
    int mantissa_bits, bias;
    uint32_t largest;  /* the largest finite code */
    uint32_t infinity; /* 0 where the type has none */
    uint32_t nan;      /* what a NaN becomes */
} prim_minifloat_t;

PRIM_INLINE prim_minifloat_t prim_minifloat(int type) {
    const prim_minifloat_t f16 = {10, 15, 0x7BFF, 0x7C00, 0x7E00};
    const prim_minifloat_t bf16 = {7, 127, 0x7F7F, 0x7F80, 0x7FC0};
    const prim_minifloat_t e5m2 = {2, 15, 0x7B, 0x7C, 0x7E};
    const prim_minifloat_t e4m3 = {3, 7, 0x7E, 0, 0x7F};
    const prim_minifloat_t e2m1 = {1, 1, 0x7, 0, 0};
    switch (type) {
    case PRIM_F16: return f16;
    case PRIM_BF16: return bf16;
    case PRIM_F8_E5M2: return e5m2;
    case PRIM_F8_E4M3: return e4m3;
    default: return e2m1;
    }
}

/* The code of a value too large for the type. Only the f8 types depend on `saturate`. */
PRIM_INLINE uint32_t prim_minifloat_overflow(int type, bool saturate) {
    const prim_minifloat_t format = prim_minifloat(type);
    const int bits = prim_type_bits(type);
    if (bits == 4 || (bits == 8 && saturate)) return format.largest;
    return format.infinity ? format.infinity : format.nan;
}

#endif

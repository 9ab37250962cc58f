/* Vectors for any CPU: the compiler maps them to what the baseline has, or to scalars.
 * vector_types.h specifies each operation. */
#ifndef PRIM_CPU_PORTABLE_VECTOR_H
#define PRIM_CPU_PORTABLE_VECTOR_H

#define VEC_BYTES 16
#define VEC_WINDOW 16
#define VEC_HAS_NATIVE_CONVERSIONS 0
#define VEC_ROUNDING_SATURATES 1
#define VEC_ISA prim_isa_portable
#define VEC_NAME "portable"
#define VEC_NARROWER NULL

#include "cpu/element.h"
#include "cpu/kernels/vector_types.h"

PRIM_INLINE void vec_stream(void *to, vec_t vector) {
    vec_store(to, vector);
}

PRIM_INLINE void vec_finish_streaming(void) {}

PRIM_INLINE vec_t vec_load_lanes(const char *const *from) {
    return vec_load(from[0]);
}

#define ZIP(type, a, b, ...) ((vec_t)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))

PRIM_INLINE vec_t vec_zip(vec_t a, vec_t b, int width, bool high) {
    if (width == 8) return high ? ZIP(vec_u64_t, a, b, 1, 3) : ZIP(vec_u64_t, a, b, 0, 2);
    if (width == 4)
        return high ? ZIP(vec_u32_t, a, b, 2, 6, 3, 7) : ZIP(vec_u32_t, a, b, 0, 4, 1, 5);
    if (width == 2)
        return high ? ZIP(vec_u16_t, a, b, 4, 12, 5, 13, 6, 14, 7, 15)
                    : ZIP(vec_u16_t, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    return high ? ZIP(vec_t, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
                : ZIP(vec_t, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

PRIM_INLINE vec_t vec_load_window(const char *from) {
    return vec_load(from);
}

PRIM_INLINE vec_s32_t vec_widen(const char *from, int bits, bool is_signed) {
    vec_u32_t lanes;
    if (bits == 4) {
        const uint32_t nibbles = (uint32_t)prim_element_load(from, 0, 16);
        lanes = (vec_u32_t){nibbles << 28, nibbles << 24, nibbles << 20, nibbles << 16};
    } else {
        vec_t narrow = (vec_t)(vec_u64_t){prim_element_load(from, 0, bits * VEC_F32_COUNT)};
        if (bits == 8) narrow = vec_zip(narrow, narrow, 1, false);
        lanes = (vec_u32_t)vec_zip(narrow, narrow, 2, false);
    }
    return is_signed ? (vec_s32_t)lanes >> (32 - bits) : (vec_s32_t)(lanes >> (32 - bits));
}

#define SELECT(mask, if_set, if_clear) (((mask) & (if_set)) | (~(mask) & (if_clear)))
#define CLAMP(type, vector, min, max)                                                              \
    SELECT((type)(vector) < (min), min, SELECT((type)(vector) > (max), max, (type)(vector)))

PRIM_INLINE vec_t vec_narrow(vec_t a, vec_t b, int bits, bool is_signed) {
    if (bits == 16) {
        const int32_t min = is_signed ? INT16_MIN : 0, max = is_signed ? INT16_MAX : UINT16_MAX;
        return ZIP(vec_u16_t, CLAMP(vec_s32_t, a, min, max), CLAMP(vec_s32_t, b, min, max), 0, 2, 4,
                   6, 8, 10, 12, 14);
    }
    const int16_t min = is_signed ? INT8_MIN : 0, max = is_signed ? INT8_MAX : UINT8_MAX;
    return ZIP(vec_t, CLAMP(vec_s16_t, a, min, max), CLAMP(vec_s16_t, b, min, max), 0, 2, 4, 6, 8,
               10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

PRIM_INLINE vec_t vec_restore_order(vec_t narrowed, int rounds) {
    (void)rounds;
    return narrowed;
}

PRIM_INLINE vec_s32_t vec_select(vec_s32_t mask, vec_s32_t if_set, vec_s32_t if_clear) {
    return SELECT(mask, if_set, if_clear);
}

PRIM_INLINE vec_f32_t vec_min(vec_f32_t a, vec_f32_t b) {
    return (vec_f32_t)vec_select(a < b, (vec_s32_t)a, (vec_s32_t)b);
}

PRIM_INLINE vec_f32_t vec_max(vec_f32_t a, vec_f32_t b) {
    return (vec_f32_t)vec_select(a > b, (vec_s32_t)a, (vec_s32_t)b);
}

/* From 2^23 on every float is whole, so adding that much rounds a smaller one. */
PRIM_INLINE vec_f32_t vec_round(vec_f32_t value, bool truncate) {
    const vec_f32_t size = (vec_f32_t)((vec_s32_t)value & INT32_MAX),
                    whole = vec_splat_f32(0x1p23f);
    vec_f32_t rounded = size + whole - whole;
    if (truncate) rounded += __builtin_convertvector(rounded > size, vec_f32_t);
    return (vec_f32_t)vec_select(size < whole, (vec_s32_t)rounded | ((vec_s32_t)value & INT32_MIN),
                                 (vec_s32_t)value);
}

PRIM_INLINE vec_s32_t vec_round_to_s32(vec_f32_t value) {
    const vec_s32_t is_too_high = value >= 0x1p31f, is_too_low = value <= -0x1p31f;
    const vec_s32_t fits = (value < 0x1p31f) & (value > -0x1p31f);
    const vec_f32_t rounded = vec_round((vec_f32_t)((vec_s32_t)value & fits), false);
    return __builtin_convertvector(rounded, vec_s32_t) | (is_too_high & INT32_MAX) |
           (is_too_low & INT32_MIN);
}

PRIM_INLINE vec_t vec_join(vec_half_t low, vec_half_t high) {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

PRIM_INLINE vec_u16_t vec_widen_bytes(const char *from, bool is_signed) {
    const vec_t bytes = (vec_t)(vec_u64_t){prim_element_load(from, 0, 64)};
    const vec_t doubled = vec_zip(bytes, bytes, 1, false);
    return is_signed ? (vec_u16_t)((vec_s16_t)doubled >> 8) : (vec_u16_t)doubled >> 8;
}

PRIM_INLINE vec_f32_t vec_from_bf16(const char *from) {
    return (vec_f32_t)((vec_u32_t)vec_widen(from, 16, false) << 16);
}

/* Not fused, which the general kernel does not need. */
PRIM_INLINE vec_f32_t vec_fma(vec_f32_t a, vec_f32_t b, vec_f32_t addend) {
    return a * b + addend;
}

PRIM_INLINE vec_s16_t vec_add_saturating(vec_s16_t a, vec_s16_t b) {
    const vec_s16_t sum = (vec_s16_t)((vec_u16_t)a + (vec_u16_t)b);
    return SELECT(((a ^ sum) & (b ^ sum)) < 0, (a >> 15) ^ INT16_MAX, sum);
}

PRIM_INLINE vec_t vec_add_halves(vec_f32_t value, int low_factor) {
    return (vec_t)(((vec_u32_t)value >> 16) + ((vec_u32_t)value & 0xFFFF) * (uint32_t)low_factor);
}

PRIM_INLINE bool vec_any(vec_t mask) {
    return (((vec_u64_t)mask)[0] | ((vec_u64_t)mask)[1]) != 0;
}

/* The exponents of f32 and f16 differ by this bias, and their mantissas by this many bits. */
constexpr int F16_REBIAS = (127 - 15) << 23;
constexpr int F16_DROPPED_BITS = 13;

PRIM_INLINE vec_f32_t vec_from_f16(vec_half_t halves) {
    const vec_s32_t bits = vec_widen((const char *)&halves, 16, true), code = bits & 0x7FFF;
    const vec_f32_t subnormal = __builtin_convertvector(code, vec_f32_t) * 0x1p-24f;
    const vec_s32_t normal =
        ((code << F16_DROPPED_BITS) + F16_REBIAS) | ((code >= 0x7C00) & (int32_t)PRIM_F32_INFINITY);
    return (vec_f32_t)(vec_select(code < 0x400, (vec_s32_t)subnormal, normal) | (bits & INT32_MIN));
}

/* In [0.5, 1), the f32 values are as far apart as the f16 subnormals. */
PRIM_INLINE vec_half_t vec_to_f16(vec_f32_t value) {
    typedef uint16_t half_u16_t __attribute__((vector_size(VEC_BYTES / 2)));
    const vec_s32_t bits = (vec_s32_t)value & INT32_MAX;
    const vec_f32_t magnitude = (vec_f32_t)bits;
    const vec_s32_t subnormal = (vec_s32_t)(magnitude + 0.5f) - (int32_t)prim_f32_to_bits(0.5f);
    const vec_s32_t normal =
        (bits - F16_REBIAS + 0xFFF + (bits >> F16_DROPPED_BITS & 1)) >> F16_DROPPED_BITS;
    const vec_s32_t overflow = ((bits > (int32_t)PRIM_F32_INFINITY) & 0x200) | 0x7C00;
    const vec_s32_t code = vec_select(magnitude < 0x1p-14f, subnormal,
                                      vec_select(magnitude < 65536, normal, overflow));
    return (vec_half_t) __builtin_convertvector(code | ((vec_s32_t)value >> 16 & 0x8000),
                                                half_u16_t);
}

PRIM_INLINE vec_t vec_broadcast_lane(const void *from) {
    return vec_load(from);
}

PRIM_INLINE vec_t vec_lookup(vec_t table, vec_t indices) {
    vec_t entries = {};
    for (int i = 0; i < VEC_BYTES; i++)
        entries[i] = table[indices[i] % VEC_BYTES];
    return entries & (vec_t)(indices < 0x80);
}

PRIM_INLINE vec_t vec_shuffle_merge(vec_t merged, vec_t window, vec_t mask) {
    return merged | vec_lookup(window, mask);
}

PRIM_INLINE vec_t vec_prepare_zip(vec_t vector) {
    return vector;
}

PRIM_INLINE vec_half_t vec_pack_nibbles(vec_t bytes) {
    return __builtin_convertvector((vec_u16_t)bytes | (vec_u16_t)bytes >> 4, vec_half_t);
}

PRIM_INLINE vec_t vec_max_integers(vec_t a, vec_t b, int bits, bool is_signed) {
    const vec_t is_greater = bits == 16 ? (is_signed ? (vec_t)((vec_s16_t)a > (vec_s16_t)b)
                                                     : (vec_t)((vec_u16_t)a > (vec_u16_t)b))
                                        : (is_signed ? (vec_t)((vec_s32_t)a > (vec_s32_t)b)
                                                     : (vec_t)((vec_u32_t)a > (vec_u32_t)b));
    return SELECT(is_greater, a, b);
}

PRIM_INLINE vec_t vec_min_u8(vec_t a, vec_t b) {
    return SELECT((vec_t)(a < b), a, b);
}

PRIM_INLINE vec_f64_t vec_min_f64(vec_f64_t a, vec_f64_t b) {
    return (vec_f64_t)SELECT(a < b, (vec_s64_t)a, (vec_s64_t)b);
}

PRIM_INLINE vec_f64_t vec_max_f64(vec_f64_t a, vec_f64_t b) {
    return (vec_f64_t)SELECT(a > b, (vec_s64_t)a, (vec_s64_t)b);
}

#endif

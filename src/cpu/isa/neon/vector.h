/* Vectors for AArch64's NEON. vector_types.h specifies each operation. */
#ifndef PRIM_CPU_NEON_VECTOR_H
#define PRIM_CPU_NEON_VECTOR_H

#define VEC_BYTES 16
#define VEC_WINDOW 16
#define VEC_HAS_NATIVE_CONVERSIONS 1
#define VEC_ROUNDING_SATURATES 1
#define VEC_ISA prim_isa_neon
#define VEC_NAME "neon"
#define VEC_NARROWER NULL

#include "cpu/element.h"
#include "cpu/kernels/vector_types.h"

#include <arm_neon.h>

/* Arm cores detect a stream of whole-line stores by themselves. */
PRIM_INLINE void vec_stream(void *to, vec_t vector) {
    vec_store(to, vector);
}

PRIM_INLINE void vec_finish_streaming(void) {}

PRIM_INLINE vec_t vec_load_lanes(const char *const *from) {
    return vec_load(from[0]);
}

#define ZIP(suffix, type)                                                                          \
    ((vec_t)(high ? vzip2q_##suffix((type)a, (type)b) : vzip1q_##suffix((type)a, (type)b)))

PRIM_INLINE vec_t vec_zip(vec_t a, vec_t b, int width, bool high) {
    switch (width) {
    case 1: return ZIP(u8, uint8x16_t);
    case 2: return ZIP(u16, uint16x8_t);
    case 4: return ZIP(u32, uint32x4_t);
    default: return ZIP(u64, uint64x2_t);
    }
}

PRIM_INLINE vec_t vec_load_window(const char *from) {
    return vec_load(from);
}

PRIM_INLINE vec_t vec_shuffle_merge(vec_t merged, vec_t window, vec_t mask) {
    return (vec_t)vqtbx1q_u8((uint8x16_t)merged, (uint8x16_t)window, (uint8x16_t)mask);
}

PRIM_INLINE vec_s32_t vec_widen(const char *from, int bits, bool is_signed) {
    const uint64_t narrow = prim_element_load(from, 0, bits * VEC_F32_COUNT);
    if (bits == 4) {
        const vec_u32_t top = (vec_u32_t)vec_splat((uint32_t)narrow) << (vec_u32_t){28, 24, 20, 16};
        return is_signed ? (vec_s32_t)top >> 28 : (vec_s32_t)(top >> 28);
    }
    if (is_signed)
        return (vec_s32_t)vmovl_s16(bits == 8 ? vget_low_s16(vmovl_s8(vcreate_s8(narrow)))
                                              : vcreate_s16(narrow));
    return (vec_s32_t)vmovl_u16(bits == 8 ? vget_low_u16(vmovl_u8(vcreate_u8(narrow)))
                                          : vcreate_u16(narrow));
}

PRIM_INLINE vec_t vec_narrow(vec_t a, vec_t b, int bits, bool is_signed) {
    if (bits == 16)
        return is_signed ? (vec_t)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b)
                         : (vec_t)vqmovun_high_s32(vqmovun_s32((int32x4_t)a), (int32x4_t)b);
    return is_signed ? (vec_t)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b)
                     : (vec_t)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

PRIM_INLINE vec_t vec_restore_order(vec_t narrowed, int rounds) {
    (void)rounds;
    return narrowed;
}

PRIM_INLINE vec_s32_t vec_select(vec_s32_t mask, vec_s32_t if_set, vec_s32_t if_clear) {
    return (vec_s32_t)vbslq_s32((uint32x4_t)mask, (int32x4_t)if_set, (int32x4_t)if_clear);
}

PRIM_INLINE vec_f32_t vec_min(vec_f32_t a, vec_f32_t b) {
    return (vec_f32_t)vminq_f32((float32x4_t)a, (float32x4_t)b);
}

PRIM_INLINE vec_f32_t vec_max(vec_f32_t a, vec_f32_t b) {
    return (vec_f32_t)vmaxq_f32((float32x4_t)a, (float32x4_t)b);
}

PRIM_INLINE vec_f32_t vec_round(vec_f32_t value, bool truncate) {
    return (vec_f32_t)(truncate ? vrndq_f32((float32x4_t)value) : vrndnq_f32((float32x4_t)value));
}

PRIM_INLINE vec_s32_t vec_round_to_s32(vec_f32_t value) {
    return (vec_s32_t)vcvtnq_s32_f32((float32x4_t)value);
}

PRIM_INLINE vec_t vec_join(vec_half_t low, vec_half_t high) {
    return (vec_t)vcombine_u8((uint8x8_t)low, (uint8x8_t)high);
}

PRIM_INLINE vec_u16_t vec_widen_bytes(const char *from, bool is_signed) {
    const uint64_t bytes = prim_element_load(from, 0, 64);
    return is_signed ? (vec_u16_t)vmovl_s8(vcreate_s8(bytes))
                     : (vec_u16_t)vmovl_u8(vcreate_u8(bytes));
}

PRIM_INLINE vec_f32_t vec_from_bf16(const char *from) {
    return (vec_f32_t)vshll_n_u16(vcreate_u16(prim_element_load(from, 0, 64)), 16);
}

PRIM_INLINE vec_f32_t vec_fma(vec_f32_t a, vec_f32_t b, vec_f32_t addend) {
    return (vec_f32_t)vfmaq_f32((float32x4_t)addend, (float32x4_t)a, (float32x4_t)b);
}

PRIM_INLINE vec_s16_t vec_add_saturating(vec_s16_t a, vec_s16_t b) {
    return (vec_s16_t)vqaddq_s16((int16x8_t)a, (int16x8_t)b);
}

PRIM_INLINE vec_t vec_add_halves(vec_f32_t value, int low_factor) {
    return (vec_t)(((vec_u32_t)value >> 16) + ((vec_u32_t)value & 0xFFFF) * (uint32_t)low_factor);
}

PRIM_INLINE bool vec_has_nan(const vec_f32_t *four) {
    return isnan(vmaxvq_f32(vmaxq_f32(vmaxq_f32((float32x4_t)four[0], (float32x4_t)four[1]),
                                      vmaxq_f32((float32x4_t)four[2], (float32x4_t)four[3]))));
}

PRIM_INLINE bool vec_has_min_s16(const vec_s16_t *pair) {
    return vminvq_s16(vminq_s16((int16x8_t)pair[0], (int16x8_t)pair[1])) == INT16_MIN;
}

PRIM_INLINE bool vec_any(vec_t mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

PRIM_INLINE vec_f32_t vec_from_f16(vec_half_t halves) {
    return (vec_f32_t)vcvt_f32_f16((float16x4_t)halves);
}

PRIM_INLINE vec_half_t vec_to_f16(vec_f32_t value) {
    return (vec_half_t)vcvt_f16_f32((float32x4_t)value);
}

PRIM_INLINE vec_t vec_broadcast_lane(const void *from) {
    return vec_load(from);
}

PRIM_INLINE vec_t vec_lookup(vec_t table, vec_t indices) {
    return (vec_t)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)(indices & 0x8F));
}

PRIM_INLINE vec_t vec_prepare_zip(vec_t vector) {
    return vector;
}

PRIM_INLINE vec_half_t vec_pack_nibbles(vec_t bytes) {
    return (vec_half_t)vmovn_u16(vsraq_n_u16((uint16x8_t)bytes, (uint16x8_t)bytes, 4));
}

PRIM_INLINE vec_t vec_max_integers(vec_t a, vec_t b, int bits, bool is_signed) {
    if (bits == 16)
        return is_signed ? (vec_t)vmaxq_s16((int16x8_t)a, (int16x8_t)b)
                         : (vec_t)vmaxq_u16((uint16x8_t)a, (uint16x8_t)b);
    return is_signed ? (vec_t)vmaxq_s32((int32x4_t)a, (int32x4_t)b)
                     : (vec_t)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b);
}

PRIM_INLINE vec_t vec_min_u8(vec_t a, vec_t b) {
    return (vec_t)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

PRIM_INLINE vec_f64_t vec_min_f64(vec_f64_t a, vec_f64_t b) {
    return (vec_f64_t)vminq_f64((float64x2_t)a, (float64x2_t)b);
}

PRIM_INLINE vec_f64_t vec_max_f64(vec_f64_t a, vec_f64_t b) {
    return (vec_f64_t)vmaxq_f64((float64x2_t)a, (float64x2_t)b);
}

#endif

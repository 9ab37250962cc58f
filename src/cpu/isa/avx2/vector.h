/* Vectors for AVX2 with F16C and FMA. vector_types.h specifies each operation. */
#ifndef PRIM_CPU_AVX2_VECTOR_H
#define PRIM_CPU_AVX2_VECTOR_H

#define VEC_BYTES 32
#define VEC_WINDOW 16
#define VEC_HAS_NATIVE_CONVERSIONS 1
#define VEC_ROUNDING_SATURATES 0
#define VEC_ISA prim_isa_avx2
#define VEC_NAME "avx2"
#define VEC_NARROWER (&prim_isa_portable)

#include "cpu/kernels/vector_types.h"

#include <immintrin.h>

extern const prim_isa_t prim_isa_portable;

PRIM_INLINE __m128i load128(const char *from) {
    return _mm_loadu_si128((const void *)from);
}

PRIM_INLINE void vec_stream(void *to, vec_t vector) {
    _mm256_stream_si256(to, (__m256i)vector);
}

PRIM_INLINE void vec_finish_streaming(void) {
    _mm_sfence();
}

PRIM_INLINE vec_t vec_load_lanes(const char *const *from) {
    return (vec_t)_mm256_inserti128_si256(_mm256_castsi128_si256(load128(from[0])),
                                          load128(from[1]), 1);
}

PRIM_INLINE vec_t vec_zip(vec_t a, vec_t b, int width, bool high) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    switch (width) {
    case 1: return (vec_t)(high ? _mm256_unpackhi_epi8(x, y) : _mm256_unpacklo_epi8(x, y));
    case 2: return (vec_t)(high ? _mm256_unpackhi_epi16(x, y) : _mm256_unpacklo_epi16(x, y));
    case 4: return (vec_t)(high ? _mm256_unpackhi_epi32(x, y) : _mm256_unpacklo_epi32(x, y));
    default: return (vec_t)(high ? _mm256_unpackhi_epi64(x, y) : _mm256_unpacklo_epi64(x, y));
    }
}

PRIM_INLINE vec_t vec_load_window(const char *from) {
    return (vec_t)_mm256_broadcastsi128_si256(load128(from));
}

PRIM_INLINE vec_t vec_shuffle_merge(vec_t merged, vec_t window, vec_t mask) {
    return merged | (vec_t)_mm256_shuffle_epi8((__m256i)window, (__m256i)mask);
}

PRIM_INLINE vec_s32_t vec_widen(const char *from, int bits, bool is_signed) {
    if (bits == 4) {
        uint32_t nibbles;
        memcpy(&nibbles, from, sizeof nibbles);
        const vec_u32_t top = (vec_u32_t)vec_splat(nibbles)
                              << (vec_u32_t){28, 24, 20, 16, 12, 8, 4, 0};
        return is_signed ? (vec_s32_t)top >> 28 : (vec_s32_t)(top >> 28);
    }
    if (bits == 16)
        return (vec_s32_t)(is_signed ? _mm256_cvtepi16_epi32(load128(from))
                                     : _mm256_cvtepu16_epi32(load128(from)));
    const __m128i bytes = _mm_loadl_epi64((const void *)from);
    return (vec_s32_t)(is_signed ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
}

PRIM_INLINE vec_t vec_narrow(vec_t a, vec_t b, int bits, bool is_signed) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (bits == 16)
        return (vec_t)(is_signed ? _mm256_packs_epi32(x, y) : _mm256_packus_epi32(x, y));
    return (vec_t)(is_signed ? _mm256_packs_epi16(x, y) : _mm256_packus_epi16(x, y));
}

PRIM_INLINE vec_t vec_restore_order(vec_t narrowed, int rounds) {
    if (rounds == 1) return (vec_t)_mm256_permute4x64_epi64((__m256i)narrowed, 0xD8);
    return (vec_t)_mm256_permutevar8x32_epi32((__m256i)narrowed,
                                              _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

PRIM_INLINE vec_s32_t vec_select(vec_s32_t mask, vec_s32_t if_set, vec_s32_t if_clear) {
    return (vec_s32_t)_mm256_blendv_ps((__m256)if_clear, (__m256)if_set, (__m256)mask);
}

PRIM_INLINE vec_f32_t vec_min(vec_f32_t a, vec_f32_t b) {
    return _mm256_min_ps(a, b);
}

PRIM_INLINE vec_f32_t vec_max(vec_f32_t a, vec_f32_t b) {
    return _mm256_max_ps(a, b);
}

PRIM_INLINE vec_f32_t vec_round(vec_f32_t value, bool truncate) {
    return truncate ? _mm256_round_ps(value, _MM_FROUND_TO_ZERO)
                    : _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT);
}

PRIM_INLINE vec_s32_t vec_round_to_s32(vec_f32_t value) {
    return (vec_s32_t)_mm256_cvtps_epi32(value);
}

PRIM_INLINE vec_t vec_join(vec_half_t low, vec_half_t high) {
    return (vec_t)_mm256_set_m128i((__m128i)high, (__m128i)low);
}

PRIM_INLINE vec_u16_t vec_widen_bytes(const char *from, bool is_signed) {
    auto const bytes = load128(from);
    return (vec_u16_t)(is_signed ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes));
}

PRIM_INLINE vec_f32_t vec_from_bf16(const char *from) {
    const vec_u32_t mask = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                            0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
    return (vec_f32_t)_mm256_shuffle_epi8((__m256i)vec_load_window(from), (__m256i)mask);
}

PRIM_INLINE vec_f32_t vec_fma(vec_f32_t a, vec_f32_t b, vec_f32_t addend) {
    return _mm256_fmadd_ps(a, b, addend);
}

PRIM_INLINE vec_s16_t vec_add_saturating(vec_s16_t a, vec_s16_t b) {
    return (vec_s16_t)_mm256_adds_epi16((__m256i)a, (__m256i)b);
}

PRIM_INLINE vec_t vec_add_halves(vec_f32_t value, int low_factor) {
    return (vec_t)_mm256_madd_epi16((__m256i)value, _mm256_set1_epi32(1 << 16 | low_factor));
}

PRIM_INLINE bool vec_has_nan(const vec_f32_t *four) {
    return _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(four[0], four[1], _CMP_UNORD_Q),
                                           _mm256_cmp_ps(four[2], four[3], _CMP_UNORD_Q))) != 0;
}

PRIM_INLINE bool vec_has_min_s16(const vec_s16_t *pair) {
    const vec_s16_t lowest = (vec_s16_t)_mm256_min_epi16((__m256i)pair[0], (__m256i)pair[1]);
    return _mm256_movemask_epi8((__m256i)(lowest == INT16_MIN)) != 0;
}

PRIM_INLINE bool vec_any(vec_t mask) {
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
}

PRIM_INLINE vec_f32_t vec_from_f16(vec_half_t halves) {
    return _mm256_cvtph_ps((__m128i)halves);
}

PRIM_INLINE vec_half_t vec_to_f16(vec_f32_t value) {
    return (vec_half_t)_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}

PRIM_INLINE vec_t vec_broadcast_lane(const void *from) {
    return (vec_t)_mm256_broadcastsi128_si256(load128(from));
}

PRIM_INLINE vec_t vec_lookup(vec_t table, vec_t indices) {
    return (vec_t)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
}

PRIM_INLINE vec_t vec_prepare_zip(vec_t vector) {
    return (vec_t)_mm256_permute4x64_epi64((__m256i)vector, 0xD8);
}

PRIM_INLINE vec_half_t vec_pack_nibbles(vec_t bytes) {
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)bytes, _mm256_set1_epi16(0x1001));
    return (vec_half_t)_mm_packus_epi16(_mm256_castsi256_si128(pairs),
                                        _mm256_extracti128_si256(pairs, 1));
}

PRIM_INLINE vec_t vec_max_integers(vec_t a, vec_t b, int bits, bool is_signed) {
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (bits == 16) return (vec_t)(is_signed ? _mm256_max_epi16(x, y) : _mm256_max_epu16(x, y));
    return (vec_t)(is_signed ? _mm256_max_epi32(x, y) : _mm256_max_epu32(x, y));
}

PRIM_INLINE vec_t vec_min_u8(vec_t a, vec_t b) {
    return (vec_t)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

PRIM_INLINE vec_f64_t vec_min_f64(vec_f64_t a, vec_f64_t b) {
    return _mm256_min_pd(a, b);
}

PRIM_INLINE vec_f64_t vec_max_f64(vec_f64_t a, vec_f64_t b) {
    return _mm256_max_pd(a, b);
}

#endif

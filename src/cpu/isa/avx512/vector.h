/* Vectors for AVX-512 with BW, DQ and VL. vector_types.h specifies each operation. Only
 * vec_shuffle_merge needs VBMI. With VEC_SHUFFLES_PAIRS it moves pairs of bytes, and does not. */
#ifndef PRIM_CPU_AVX512_VECTOR_H
#define PRIM_CPU_AVX512_VECTOR_H

#define VEC_BYTES 64
#define VEC_WINDOW 64
#define VEC_HAS_NATIVE_CONVERSIONS 1
#define VEC_ROUNDING_SATURATES 0
#define VEC_ISA prim_isa_avx512_vbmi
#define VEC_ISA_WITH_PAIR_SHUFFLES prim_isa_avx512
#define VEC_NAME "avx512"
#define VEC_NARROWER (&prim_isa_avx2)

#include "cpu/kernels/vector_types.h"

#include <immintrin.h>

extern const prim_isa_t prim_isa_avx2;

PRIM_INLINE __m128i load128(const char *from) {
    return _mm_loadu_si128((const void *)from);
}

PRIM_INLINE void vec_stream(void *to, vec_t vector) {
    _mm512_stream_si512(to, (__m512i)vector);
}

PRIM_INLINE void vec_finish_streaming(void) {
    _mm_sfence();
}

PRIM_INLINE vec_t vec_load_lanes(const char *const *from) {
    __m512i lanes = _mm512_castsi128_si512(load128(from[0]));
    lanes = _mm512_inserti32x4(lanes, load128(from[1]), 1);
    lanes = _mm512_inserti32x4(lanes, load128(from[2]), 2);
    return (vec_t)_mm512_inserti32x4(lanes, load128(from[3]), 3);
}

PRIM_INLINE vec_t vec_zip(vec_t a, vec_t b, int width, bool high) {
    const __m512i x = (__m512i)a, y = (__m512i)b;
    switch (width) {
    case 1: return (vec_t)(high ? _mm512_unpackhi_epi8(x, y) : _mm512_unpacklo_epi8(x, y));
    case 2: return (vec_t)(high ? _mm512_unpackhi_epi16(x, y) : _mm512_unpacklo_epi16(x, y));
    case 4: return (vec_t)(high ? _mm512_unpackhi_epi32(x, y) : _mm512_unpacklo_epi32(x, y));
    default: return (vec_t)(high ? _mm512_unpackhi_epi64(x, y) : _mm512_unpacklo_epi64(x, y));
    }
}

PRIM_INLINE vec_t vec_load_window(const char *from) {
    return vec_load(from);
}

PRIM_INLINE vec_t vec_shuffle_merge(vec_t merged, vec_t window, vec_t mask) {
#ifdef VEC_SHUFFLES_PAIRS
    const __mmask32 selected =
        _mm512_testn_epi16_mask((__m512i)mask, _mm512_set1_epi16(PRIM_SHUFFLE_ZERO));
    return (vec_t)_mm512_mask_permutexvar_epi16((__m512i)merged, selected,
                                                (__m512i)((vec_u16_t)mask >> 1), (__m512i)window);
#else
    const __mmask64 selected = _mm512_testn_epi8_mask((__m512i)mask, _mm512_set1_epi8(INT8_MIN));
    return (vec_t)_mm512_mask_permutexvar_epi8((__m512i)merged, selected, (__m512i)mask,
                                               (__m512i)window);
#endif
}

PRIM_INLINE vec_s32_t vec_widen(const char *from, int bits, bool is_signed) {
    if (bits == 4) {
        const __m128i pairs = _mm_loadl_epi64((const void *)from);
        const vec_u32_t top =
            (vec_u32_t)_mm512_cvtepu8_epi32(_mm_unpacklo_epi8(pairs, pairs))
            << (vec_u32_t){28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24, 28, 24};
        return is_signed ? (vec_s32_t)top >> 28 : (vec_s32_t)(top >> 28);
    }
    if (bits == 8)
        return (vec_s32_t)(is_signed ? _mm512_cvtepi8_epi32(load128(from))
                                     : _mm512_cvtepu8_epi32(load128(from)));
    const __m256i halves = _mm256_loadu_si256((const void *)from);
    return (vec_s32_t)(is_signed ? _mm512_cvtepi16_epi32(halves) : _mm512_cvtepu16_epi32(halves));
}

PRIM_INLINE vec_t vec_narrow(vec_t a, vec_t b, int bits, bool is_signed) {
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (bits == 16)
        return (vec_t)(is_signed ? _mm512_packs_epi32(x, y) : _mm512_packus_epi32(x, y));
    return (vec_t)(is_signed ? _mm512_packs_epi16(x, y) : _mm512_packus_epi16(x, y));
}

PRIM_INLINE vec_t vec_restore_order(vec_t narrowed, int rounds) {
    const vec_u32_t once = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15},
                    twice = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vec_t)_mm512_permutexvar_epi32((__m512i)(rounds == 1 ? once : twice),
                                           (__m512i)narrowed);
}

PRIM_INLINE vec_s32_t vec_select(vec_s32_t mask, vec_s32_t if_set, vec_s32_t if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

PRIM_INLINE vec_f32_t vec_min(vec_f32_t a, vec_f32_t b) {
    return _mm512_min_ps(a, b);
}

PRIM_INLINE vec_f32_t vec_max(vec_f32_t a, vec_f32_t b) {
    return _mm512_max_ps(a, b);
}

PRIM_INLINE vec_f32_t vec_round(vec_f32_t value, bool truncate) {
    return truncate ? _mm512_roundscale_ps(value, _MM_FROUND_TO_ZERO)
                    : _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT);
}

PRIM_INLINE vec_s32_t vec_round_to_s32(vec_f32_t value) {
    return (vec_s32_t)_mm512_cvtps_epi32(value);
}

PRIM_INLINE vec_t vec_join(vec_half_t low, vec_half_t high) {
    return (vec_t)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)low), (__m256i)high, 1);
}

PRIM_INLINE vec_u16_t vec_widen_bytes(const char *from, bool is_signed) {
    auto const bytes = _mm256_loadu_si256((const void *)from);
    return (vec_u16_t)(is_signed ? _mm512_cvtepi8_epi16(bytes) : _mm512_cvtepu8_epi16(bytes));
}

PRIM_INLINE vec_f32_t vec_from_bf16(const char *from) {
    const vec_u32_t mask = (vec_u32_t){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} << 16;
    return (vec_f32_t)_mm512_maskz_permutexvar_epi16(
        0xAAAAAAAA, (__m512i)mask, _mm512_castsi256_si512(_mm256_loadu_si256((const void *)from)));
}

PRIM_INLINE vec_f32_t vec_fma(vec_f32_t a, vec_f32_t b, vec_f32_t addend) {
    return _mm512_fmadd_ps(a, b, addend);
}

PRIM_INLINE vec_s16_t vec_add_saturating(vec_s16_t a, vec_s16_t b) {
    return (vec_s16_t)_mm512_adds_epi16((__m512i)a, (__m512i)b);
}

PRIM_INLINE vec_t vec_add_halves(vec_f32_t value, int low_factor) {
    return (vec_t)_mm512_madd_epi16((__m512i)value, _mm512_set1_epi32(1 << 16 | low_factor));
}

PRIM_INLINE bool vec_has_nan(const vec_f32_t *four) {
    return !_kortestz_mask16_u8(_mm512_cmp_ps_mask(four[0], four[1], _CMP_UNORD_Q),
                                _mm512_cmp_ps_mask(four[2], four[3], _CMP_UNORD_Q));
}

PRIM_INLINE bool vec_has_min_s16(const vec_s16_t *pair) {
    return _mm512_cmpeq_epi16_mask(_mm512_min_epi16((__m512i)pair[0], (__m512i)pair[1]),
                                   _mm512_set1_epi16(INT16_MIN)) != 0;
}

PRIM_INLINE bool vec_any(vec_t mask) {
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
}

PRIM_INLINE vec_f32_t vec_from_f16(vec_half_t halves) {
    return _mm512_cvtph_ps((__m256i)halves);
}

PRIM_INLINE vec_half_t vec_to_f16(vec_f32_t value) {
    return (vec_half_t)_mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT);
}

PRIM_INLINE vec_t vec_broadcast_lane(const void *from) {
    return (vec_t)_mm512_broadcast_i32x4(load128(from));
}

PRIM_INLINE vec_t vec_lookup(vec_t table, vec_t indices) {
    return (vec_t)_mm512_shuffle_epi8((__m512i)table, (__m512i)indices);
}

PRIM_INLINE vec_t vec_prepare_zip(vec_t vector) {
    return (vec_t)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7),
                                           (__m512i)vector);
}

PRIM_INLINE vec_half_t vec_pack_nibbles(vec_t bytes) {
    const __m512i pairs = _mm512_maddubs_epi16((__m512i)bytes, _mm512_set1_epi16(0x1001));
    return (vec_half_t)_mm512_cvtepi16_epi8(pairs);
}

PRIM_INLINE vec_t vec_max_integers(vec_t a, vec_t b, int bits, bool is_signed) {
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (bits == 16) return (vec_t)(is_signed ? _mm512_max_epi16(x, y) : _mm512_max_epu16(x, y));
    return (vec_t)(is_signed ? _mm512_max_epi32(x, y) : _mm512_max_epu32(x, y));
}

PRIM_INLINE vec_t vec_min_u8(vec_t a, vec_t b) {
    return (vec_t)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

PRIM_INLINE vec_f64_t vec_min_f64(vec_f64_t a, vec_f64_t b) {
    return _mm512_min_pd(a, b);
}

PRIM_INLINE vec_f64_t vec_max_f64(vec_f64_t a, vec_f64_t b) {
    return _mm512_max_pd(a, b);
}

#endif

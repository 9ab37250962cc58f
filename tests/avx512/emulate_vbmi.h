/* Included before each source of prim_emulated_vbmi. It reports VBMI as present, and implements the
 * VBMI intrinsics that the kernels use. Any other one fails to compile. */
#ifndef PRIM_TESTS_EMULATE_VBMI_H
#define PRIM_TESTS_EMULATE_VBMI_H

#define __builtin_cpu_supports(feature)                                                            \
    (__builtin_strcmp(feature, "avx512vbmi") == 0 || __builtin_cpu_supports(feature))

#ifdef __AVX512BW__
#include <immintrin.h>

[[gnu::noinline, maybe_unused]] static __m512i permute_bytes(__m512i indices, __m512i table) {
    __v64qu result = {};
    for (int i = 0; i < 64; i++)
        result[i] = ((__v64qu)table)[((__v64qu)indices)[i] % 64];
    return (__m512i)result;
}

#define _mm512_permutexvar_epi8 permute_bytes
#define _mm512_maskz_permutexvar_epi8(mask, indices, table)                                        \
    _mm512_maskz_mov_epi8(mask, permute_bytes(indices, table))
#define _mm512_mask_permutexvar_epi8(fallback, mask, indices, table)                               \
    _mm512_mask_mov_epi8(fallback, mask, permute_bytes(indices, table))
#endif

#endif

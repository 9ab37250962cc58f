/* Fused kernels for the pairs of types that models use, with no beta and the default rounding. They
 * are exact for ordinary numbers, and fall back on a NaN or an integer that overflows 16 bits. */
#ifndef PRIM_CPU_KERNELS_CONVERT_FAST_PAIRS_H
#define PRIM_CPU_KERNELS_CONVERT_FAST_PAIRS_H

#include "cpu/kernels/convert/passes.h"
#include "cpu/kernels/convert/rows.h"

/* clang-format off */
#define FOR_EACH_QUANTIZATION_OF(X, real)                                                          \
    X(real, F8_E5M2) X(real, F8_E4M3) X(real, F4_E2M1) X(real, S8) X(real, U8) X(real, S4) X(real, U4)
#define FOR_EACH_DEQUANTIZATION_TO(X, real)                                                        \
    X(F8_E5M2, real) X(F8_E4M3, real) X(F4_E2M1, real) X(S8, real) X(U8, real) X(S4, real) X(U4, real) X(BOOL, real)
#define FOR_EACH_FAST_PAIR_WITH(X, real)                                                           \
    X(real, F32) X(real, F16) X(real, BF16) FOR_EACH_QUANTIZATION_OF(X, real) FOR_EACH_DEQUANTIZATION_TO(X, real)
#define FOR_EACH_FAST_PAIR(X)                                                                      \
    FOR_EACH_FAST_PAIR_WITH(X, F32) FOR_EACH_FAST_PAIR_WITH(X, F16) FOR_EACH_FAST_PAIR_WITH(X, BF16) \
    X(S8, S8) X(S8, U8) X(U8, S8) X(U8, U8) X(S32, S8) X(S32, U8) X(S32, F32) X(F32, S32)
/* clang-format on */

/* Both kinds of kernel take parameters that are f32, but for dst zero points, which are s32 and
 * below MAX_FAST_ZERO_POINT in magnitude. Their stride is 0 or 1. */
constexpr int MAX_FAST_ZERO_POINT = 1 << 14;

/* Within these magnitudes a scale turns no value of 8 bits into a subnormal, nor an integer of 8
 * bits into one beyond s32, and division by its reciprocal is exact. */
constexpr float MIN_ORDINARY_SCALE = 0x1p-60f;
constexpr float MAX_ORDINARY_SCALE = 0x1p22f;

/* A list of dst scales with stride 0 has their reciprocals this many values further on. */
constexpr int RECIPROCALS_OFFSET = 256;

PRIM_INLINE bool is_small_integer(int type) {
    return prim_type_is_integer(type) && prim_type_bits(type) <= 8;
}

/* Whether a pair's typical kernel applies this parameter: those of its quantized sides. */
PRIM_INLINE bool is_typical_parameter(int from, int to, int operand) {
    switch (operand) {
    case PRIM_SRC_SCALES: return prim_type_bits(from) <= 8 || from == PRIM_S32;
    case PRIM_SRC_ZERO_POINTS: return is_small_integer(from);
    case PRIM_DST_SCALES: return prim_type_bits(to) <= 8;
    default: return is_small_integer(to);
    }
}

/* For typical parameters only, with offset 0, stride 0 and one pitch, which is 0 or 1. All are at
 * most MAX_ORDINARY_SCALE in magnitude, and dst scales are at least MIN_ORDINARY_SCALE, and
 * positive for a floating-point dst. */
extern resumable_kernel_t *const
    typical_kernels[TYPE_COUNT][TYPE_COUNT] ISA_SYMBOL(typical_kernels);
/* For any parameters. If rows->has_reciprocals, dst scales are as above. Takes joined groups. */
extern resumable_kernel_t *const
    flexible_kernels[TYPE_COUNT][TYPE_COUNT] ISA_SYMBOL(flexible_kernels);

#endif

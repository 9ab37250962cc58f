/* Passes whose compute type is f64, a 64-bit integer or a pair of limbs. AVX2 cannot convert
 * between f64 and 64-bit integers, so those conversions work on the bits. */
#include "cpu/kernels/convert/passes.h"

constexpr int VEC_F64_COUNT = VEC_BYTES / 8;

typedef float half_f32_t __attribute__((vector_size(VEC_BYTES / 2)));
typedef int32_t half_s32_t __attribute__((vector_size(VEC_BYTES / 2)));

typedef struct {
    vec_s64_t high, low;
} limbs_t;

/* ---- Loads and stores of VEC_F64_COUNT elements, by the type in memory ---- */

PRIM_INLINE vec_half_t load_half(const char *array, prim_dim_t byte_offset) {
    vec_half_t half;
    memcpy(&half, array + byte_offset, sizeof half);
    return half;
}

PRIM_INLINE vec_half_t load_32(const char *array, prim_dim_t i) {
    return load_half(array, 4 * i);
}

PRIM_INLINE void store_32(char *array, prim_dim_t i, vec_half_t half) {
    memcpy(array + 4 * i, &half, sizeof half);
}

PRIM_INLINE vec_s64_t load_s64(const char *array, prim_dim_t i) {
    return (vec_s64_t)vec_load(array + 8 * i);
}

PRIM_INLINE void store_s64(char *array, prim_dim_t i, vec_s64_t value) {
    vec_store(array + 8 * i, (vec_t)value);
}

PRIM_INLINE vec_f64_t load_f64(const char *array, prim_dim_t i) {
    return (vec_f64_t)load_s64(array, i);
}

PRIM_INLINE void store_f64(char *array, prim_dim_t i, vec_f64_t value) {
    store_s64(array, i, (vec_s64_t)value);
}

PRIM_INLINE limbs_t load_limbs(const char *array, prim_dim_t i) {
    return (limbs_t){load_s64(array, 2 * i), load_s64(array, 2 * i + VEC_F64_COUNT)};
}

PRIM_INLINE void store_limbs(char *array, prim_dim_t i, limbs_t value) {
    store_s64(array, 2 * i, value.high);
    store_s64(array, 2 * i + VEC_F64_COUNT, value.low);
}

/* ---- Elementwise operations ---- */

/* Adding this to a value below 2^51 rounds it to an integer, in the low bits of the sum. */
constexpr double ROUNDING_BIAS = 0x1.8p52;
constexpr int64_t LOW_32_BITS = UINT32_MAX;

PRIM_INLINE vec_s64_t splat_s64(int64_t value) {
    return (vec_s64_t){} + value;
}

PRIM_INLINE vec_f64_t splat_f64(double value) {
    return (vec_f64_t)splat_s64((int64_t)prim_f64_to_bits(value));
}

PRIM_INLINE vec_s64_t select_64(vec_s64_t mask, vec_s64_t if_set, vec_s64_t if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

PRIM_INLINE vec_s64_t is_nan_64(vec_f64_t value) {
    return value != value; // NOLINT(misc-redundant-expression)
}

PRIM_INLINE vec_f64_t get_magnitude(vec_f64_t value) {
    return (vec_f64_t)((vec_s64_t)value & INT64_MAX);
}

/* A NaN gives 0. */
PRIM_INLINE vec_f64_t clamp_f64(vec_f64_t value, double min, double max) {
    value = (vec_f64_t)((vec_s64_t)value & ~is_nan_64(value));
    return vec_min_f64(vec_max_f64(value, splat_f64(min)), splat_f64(max));
}

PRIM_INLINE vec_f64_t widen_s32_to_f64(vec_half_t integers) {
    return __builtin_convertvector((half_s32_t)integers, vec_f64_t);
}

PRIM_INLINE vec_f64_t widen_f32(vec_half_t floats) {
    return __builtin_convertvector((half_f32_t)floats, vec_f64_t);
}

PRIM_INLINE vec_s64_t widen_integers(vec_half_t integers, bool is_signed) {
    typedef uint32_t half_u32_t __attribute__((vector_size(VEC_BYTES / 2)));
    return is_signed ? __builtin_convertvector((half_s32_t)integers, vec_s64_t)
                     : __builtin_convertvector((half_u32_t)integers, vec_s64_t);
}

PRIM_INLINE vec_half_t get_low_halves(vec_s64_t value) {
    return (vec_half_t) __builtin_convertvector(value, half_s32_t);
}

PRIM_INLINE vec_half_t narrow_f64(vec_f64_t value) {
    return (vec_half_t) __builtin_convertvector(value, half_f32_t);
}

/* Keeps 12 mantissa bits and a sticky one. That is enough for f16 to round correctly, and few
 * enough to be exact in the f32 subnormals that do not round to a bf16 of 0. */
PRIM_INLINE vec_half_t narrow_f64_to_odd(vec_f64_t value) {
    constexpr int64_t dropped = (INT64_C(1) << 39) - 1;
    const vec_s64_t bits = (vec_s64_t)value;
    return narrow_f64((vec_f64_t)((bits | ((bits & dropped) + dropped)) & ~dropped));
}

/* For |value| < 2^51, as is the next. Rounds to nearest. */
PRIM_INLINE vec_s64_t convert_small_f64(vec_f64_t value) {
    return (vec_s64_t)((vec_u64_t)(value + ROUNDING_BIAS) - prim_f64_to_bits(ROUNDING_BIAS));
}

PRIM_INLINE vec_f64_t convert_small_s64(vec_s64_t value) {
    return (vec_f64_t)((vec_u64_t)value + prim_f64_to_bits(ROUNDING_BIAS)) - ROUNDING_BIAS;
}

PRIM_INLINE vec_f64_t truncate_toward_zero(vec_f64_t value) {
    const vec_f64_t magnitude = get_magnitude(value), nearest = magnitude + 0x1p52 - 0x1p52;
    const vec_f64_t floor = nearest - (vec_f64_t)((nearest > magnitude) & (vec_s64_t)splat_f64(1));
    return (vec_f64_t)select_64(
        magnitude < 0x1p52, (vec_s64_t)floor | ((vec_s64_t)value & INT64_MIN), (vec_s64_t)value);
}

PRIM_INLINE vec_s64_t saturate_integers(vec_s64_t value, bool is_signed, int type) {
    const int64_t max = type == PRIM_U64 ? INT64_MAX : (int64_t)prim_get_integer_max(type);
    if (!is_signed) return select_64((vec_u64_t)value > (uint64_t)max, splat_s64(max), value);
    const vec_s64_t min = splat_s64(prim_get_integer_min(type));
    return select_64(value > max, splat_s64(max), select_64(value < min, min, value));
}

/* ---- Limbs ---- */

PRIM_INLINE limbs_t split_integers(vec_s64_t value, bool is_signed) {
    return (limbs_t){is_signed ? value >> 32 : (vec_s64_t)((vec_u64_t)value >> 32),
                     value & LOW_32_BITS};
}

/* Rounds to nearest. Beyond 2^66, every zero point leaves the result saturated. */
PRIM_INLINE limbs_t split_f64(vec_f64_t value) {
    value = clamp_f64(value, -0x1p66, 0x1p66);
    const vec_s64_t high = convert_small_f64(value * 0x1p-32);
    return (limbs_t){high, convert_small_f64(value - convert_small_s64(high) * 0x1p32)};
}

PRIM_INLINE vec_s64_t saturate_limbs(limbs_t value, bool is_signed) {
    const vec_s64_t high = value.high + (value.low >> 32);
    const vec_s64_t joined = (vec_s64_t)((vec_u64_t)high << 32) | (value.low & LOW_32_BITS);
    if (!is_signed) return (joined | (high > LOW_32_BITS)) & ~(high < 0);
    return select_64(high > INT32_MAX, splat_s64(INT64_MAX),
                     select_64(high < INT32_MIN, splat_s64(INT64_MIN), joined));
}

/* For limbs below 2^51. Rounding to odd lets a narrower type round again correctly. */
PRIM_INLINE vec_f64_t convert_limbs(limbs_t value, bool rounds_to_odd) {
    const vec_f64_t high = convert_small_s64(value.high) * 0x1p32,
                    low = convert_small_s64(value.low);
    const vec_f64_t sum = high + low;
    if (!rounds_to_odd) return sum;
    const vec_f64_t error = low - (sum - high);
    const vec_s64_t bits = (vec_s64_t)sum, is_inexact = error != 0;
    const vec_s64_t was_rounded_away = is_inexact & (((vec_s64_t)error ^ bits) < 0);
    return (vec_f64_t)((bits + was_rounded_away) | (is_inexact & 1));
}

PRIM_INLINE limbs_t add_to_limbs(limbs_t value, vec_s64_t addend) {
    return (limbs_t){value.high, value.low + addend};
}

PRIM_INLINE limbs_t accumulate_limbs(limbs_t sum, limbs_t term, float beta) {
    if (beta == 1) return (limbs_t){sum.high + term.high, sum.low + term.low};
    const int64_t factor = (int64_t)beta;
    return (limbs_t){sum.high + term.high * factor, sum.low + term.low * factor};
}

/* ---- Between f64 and 64-bit integers. Most values are below 2^51, and need no limbs. ---- */

PRIM_INLINE void convert_integer_array(char *out, const char *in, int count, bool is_signed,
                                       bool rounds_to_odd) {
    constexpr int length = BATCH_VECTORS * VEC_F64_COUNT;
    for (prim_dim_t i = 0; i < count; i += length) {
        vec_u64_t high_bits = {};
        FOR_EACH_VECTOR {
            const vec_s64_t value = load_s64(in, i + v * VEC_F64_COUNT);
            high_bits |= (vec_u64_t)value + (is_signed ? UINT64_C(1) << 50 : 0);
            store_f64(out, i + v * VEC_F64_COUNT, convert_small_s64(value));
        }
        if (!vec_any((vec_t)(high_bits >> 51 != 0))) continue;
        for (prim_dim_t j = i; j < i + length; j += VEC_F64_COUNT)
            store_f64(out, j,
                      convert_limbs(split_integers(load_s64(in, j), is_signed), rounds_to_odd));
    }
}

PRIM_INLINE void convert_f64_array(char *out, const char *in, int count, bool is_signed) {
    constexpr int length = BATCH_VECTORS * VEC_F64_COUNT;
    for (prim_dim_t i = 0; i < count; i += length) {
        vec_s64_t is_small = splat_s64(-1);
        FOR_EACH_VECTOR {
            vec_f64_t value = load_f64(in, i + v * VEC_F64_COUNT);
            is_small &= get_magnitude(value) < 0x1p50;
            if (!is_signed) value = vec_max_f64(value, splat_f64(0));
            store_s64(out, i + v * VEC_F64_COUNT, convert_small_f64(value));
        }
        if (!vec_any((vec_t)~is_small)) continue;
        for (prim_dim_t j = i; j < i + length; j += VEC_F64_COUNT)
            store_s64(out, j, saturate_limbs(split_f64(load_f64(in, j)), is_signed));
    }
}

#define DEFINE_INTEGER_CONVERSIONS(type, is_signed)                                                \
    PASS(convert_##type##_to_f64) {                                                                \
        convert_integer_array(out, in, count, is_signed, false);                                   \
    }                                                                                              \
    PASS(convert_##type##_to_odd_f64) {                                                            \
        convert_integer_array(out, in, count, is_signed, true);                                    \
    }                                                                                              \
    PASS(convert_f64_to_##type) {                                                                  \
        convert_f64_array(out, in, count, is_signed);                                              \
    }

DEFINE_INTEGER_CONVERSIONS(u64, false)
DEFINE_INTEGER_CONVERSIONS(s64, true)

/* ---- Elementwise passes ---- */

/* `from` and `to` name a load and a store. `expression` is of the input `x`. */
#define UNARY_PASS(name, from, to, expression)                                                     \
    PASS(name) {                                                                                   \
        FOR_EACH_INDEX(VEC_F64_COUNT) {                                                            \
            auto const x = load_##from(in, i);                                                     \
            store_##to(out, i, expression);                                                        \
        }                                                                                          \
    }

/* `expression` may also use these, from the argument. */
#define PARAMETER load_half(local.values, local.stride *i)
#define OLD_DST load_s64(local.values, i)
#define BINARY_PASS(name, type, expression)                                                        \
    PASS(name) {                                                                                   \
        const argument_t local = *argument;                                                        \
        FOR_EACH_INDEX(VEC_F64_COUNT) {                                                            \
            auto const x = load_##type(in, i);                                                     \
            store_##type(out, i, expression);                                                      \
        }                                                                                          \
    }

UNARY_PASS(convert_f32_to_f64, 32, f64, widen_f32(x))
UNARY_PASS(convert_f64_to_f32, f64, 32, narrow_f64(x))
UNARY_PASS(convert_f64_to_odd_f32, f64, 32, narrow_f64_to_odd(x))
UNARY_PASS(canonicalize_nans, f64, s64,
           select_64(is_nan_64(x), splat_s64(INT64_C(0x7FF8) << 48), (vec_s64_t)x))
UNARY_PASS(convert_s32_to_f64, 32, f64, widen_s32_to_f64(x))
UNARY_PASS(convert_f64_to_s32, f64, 32,
           get_low_halves((vec_s64_t)(clamp_f64(x, INT32_MIN, INT32_MAX) + ROUNDING_BIAS)))
UNARY_PASS(compare_f64_with_zero, f64, 32, get_low_halves(x != 0))
UNARY_PASS(widen_u32, 32, s64, widen_integers(x, false))
UNARY_PASS(widen_s32, 32, s64, widen_integers(x, true))
UNARY_PASS(saturate_u64_to_s64, s64, s64, saturate_integers(x, false, PRIM_S64))
UNARY_PASS(saturate_s64_to_u64, s64, s64, saturate_integers(x, true, PRIM_U64))
UNARY_PASS(saturate_u64_to_s32, s64, 32, get_low_halves(saturate_integers(x, false, PRIM_S32)))
UNARY_PASS(saturate_u64_to_u32, s64, 32, get_low_halves(saturate_integers(x, false, PRIM_U32)))
UNARY_PASS(saturate_s64_to_s32, s64, 32, get_low_halves(saturate_integers(x, true, PRIM_S32)))
UNARY_PASS(saturate_s64_to_u32, s64, 32, get_low_halves(saturate_integers(x, true, PRIM_U32)))

UNARY_PASS(truncate_f64, f64, f64, truncate_toward_zero(x))
BINARY_PASS(subtract_f32_from_f64, f64, x - widen_f32(PARAMETER))
BINARY_PASS(subtract_s32_from_f64, f64, x - widen_s32_to_f64(PARAMETER))
BINARY_PASS(multiply_f64, f64, x *widen_f32(PARAMETER))
BINARY_PASS(accumulate_f64, f64, x + (double)local.beta * (vec_f64_t)OLD_DST)
BINARY_PASS(divide_f64, f64, x / widen_f32(PARAMETER))
BINARY_PASS(round_and_add_f64, f64,
            clamp_f64(x, -0x1p50, 0x1p50) + ROUNDING_BIAS - ROUNDING_BIAS +
                widen_s32_to_f64(PARAMETER))

UNARY_PASS(convert_u64_to_limbs, s64, limbs, split_integers(x, false))
UNARY_PASS(convert_s64_to_limbs, s64, limbs, split_integers(x, true))
UNARY_PASS(convert_f64_to_limbs, f64, limbs, split_f64(x))
UNARY_PASS(convert_limbs_to_u64, limbs, s64, saturate_limbs(x, false))
UNARY_PASS(convert_limbs_to_s64, limbs, s64, saturate_limbs(x, true))
UNARY_PASS(convert_limbs_to_f64, limbs, f64, convert_limbs(x, false))
UNARY_PASS(convert_limbs_to_odd_f64, limbs, f64, convert_limbs(x, true))
BINARY_PASS(subtract_s32_from_limbs, limbs, add_to_limbs(x, -widen_integers(PARAMETER, true)))
BINARY_PASS(add_s32_to_limbs, limbs, add_to_limbs(x, widen_integers(PARAMETER, true)))
BINARY_PASS(accumulate_u64, limbs, accumulate_limbs(x, split_integers(OLD_DST, false), local.beta))
BINARY_PASS(accumulate_s64, limbs, accumulate_limbs(x, split_integers(OLD_DST, true), local.beta))

const passes_64_t passes_64 = {
    .f32_to_f64 = convert_f32_to_f64,
    .f64_to_f32 = convert_f64_to_f32,
    .f64_to_odd_f32 = convert_f64_to_odd_f32,
    .canonicalize_nans = canonicalize_nans,
    .s32_to_f64 = convert_s32_to_f64,
    .f64_to_s32 = convert_f64_to_s32,
    .f64_to_nonzero_s32 = compare_f64_with_zero,
    .integer_to_f64 = {convert_u64_to_f64, convert_s64_to_f64},
    .integer_to_odd_f64 = {convert_u64_to_odd_f64, convert_s64_to_odd_f64},
    .f64_to_integer = {convert_f64_to_u64, convert_f64_to_s64},
    .widen_integer = {widen_u32, widen_s32},
    .saturate_integer = {{[PRIM_S64] = saturate_u64_to_s64,
                          [PRIM_S32] = saturate_u64_to_s32,
                          [PRIM_U32] = saturate_u64_to_u32},
                         {[PRIM_U64] = saturate_s64_to_u64,
                          [PRIM_S32] = saturate_s64_to_s32,
                          [PRIM_U32] = saturate_s64_to_u32}},
    .arithmetic = {subtract_f32_from_f64, multiply_f64, accumulate_f64, divide_f64, truncate_f64,
                   round_and_add_f64},
    .subtract_integer_zero_point = subtract_s32_from_f64,
    .integer_to_limbs = {convert_u64_to_limbs, convert_s64_to_limbs},
    .limbs_to_integer = {convert_limbs_to_u64, convert_limbs_to_s64},
    .f64_to_limbs = convert_f64_to_limbs,
    .limbs_to_f64 = convert_limbs_to_f64,
    .limbs_to_odd_f64 = convert_limbs_to_odd_f64,
    .subtract_zero_point_from_limbs = subtract_s32_from_limbs,
    .add_zero_point_to_limbs = add_s32_to_limbs,
    .add_old_dst_to_limbs = {accumulate_u64, accumulate_s64},
};

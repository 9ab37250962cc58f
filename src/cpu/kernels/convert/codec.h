/* One batch of elements between memory and vectors, under the rules of common/convert.h. */
#ifndef PRIM_CPU_KERNELS_CONVERT_CODEC_H
#define PRIM_CPU_KERNELS_CONVERT_CODEC_H

#include "vector.h"

/* A batch is as many 32-bit vectors as narrow to one full vector of bytes. */
constexpr int BATCH_VECTORS = 4;
constexpr int BATCH_LENGTH = VEC_BYTES;

#define FOR_EACH_VECTOR UNROLLED for (int v = 0; v < BATCH_VECTORS; v++)

/* clang-format off */
/* The types that a batch is decoded from and encoded to. */
#define FOR_EACH_SMALL_FLOAT(X) X(F16) X(BF16) X(F8_E5M2) X(F8_E4M3) X(F4_E2M1)
#define FOR_EACH_SMALL_INTEGER(X) X(S16) X(S8) X(S4) X(U16) X(U8) X(U4) X(BOOL)
/* clang-format on */

PRIM_INLINE int get_batch_bytes(int type) {
    return BATCH_LENGTH * prim_type_bits(type) / 8;
}

PRIM_INLINE vec_f32_t convert_to_f32(vec_s32_t integers) {
    return __builtin_convertvector(integers, vec_f32_t);
}

PRIM_INLINE vec_s32_t is_nan(vec_f32_t value) {
    return value != value; // NOLINT(misc-redundant-expression)
}

PRIM_INLINE vec_f32_t replace_nan_with_zero(vec_f32_t value) {
    return (vec_f32_t)((vec_s32_t)value & ~is_nan(value));
}

PRIM_INLINE vec_t splat_byte(int value) {
    return (vec_t){} + (uint8_t)value;
}

PRIM_INLINE vec_s16_t splat_s16(int value) {
    return (vec_s16_t){} + (int16_t)value;
}

PRIM_INLINE vec_t is_negative_byte(vec_t bytes) {
    return (vec_t)((vec_s8_t)bytes < 0);
}

PRIM_INLINE vec_t select_bytes(vec_t mask, vec_t if_set, vec_t if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

PRIM_INLINE void store_vectors(char *dst, const vec_t *vectors, int count, bool is_nontemporal) {
    if (__builtin_expect(is_nontemporal, 0)) {
        /* Or GCC hoists every address above the branch, each into its own register. */
        __asm__("" : "+r"(dst));
        UNROLLED
        for (int v = 0; v < count; v++)
            vec_stream(dst + v * VEC_BYTES, vectors[v]);
    } else {
        UNROLLED
        for (int v = 0; v < count; v++)
            vec_store(dst + v * VEC_BYTES, vectors[v]);
    }
}

/* ---- Types of 4 and 8 bits, as one zero-extended byte for each element ---- */

PRIM_INLINE vec_t load_bytes(const char *src, int bits) {
    if (bits == 8) return vec_load(src);
    const vec_u16_t pairs = vec_widen_bytes(src, false);
    return (vec_t)((pairs | pairs << 4) & 0x0F0F);
}

/* A 4-bit batch is half a vector, and is never stored non-temporally. */
PRIM_INLINE void store_bytes(char *dst, vec_t bytes, int bits, bool is_nontemporal) {
    if (bits == 8) {
        store_vectors(dst, &bytes, 1, is_nontemporal);
        return;
    }
    const vec_half_t pairs = vec_pack_nibbles(bytes);
    memcpy(dst, &pairs, sizeof pairs);
}

/* ---- Decoding ---- */

/* Any integer type of up to 32 bits, or bool. A u32 keeps its bits. */
PRIM_INLINE void decode_integers(vec_s32_t *values, const char *src, int type) {
    const int bits = prim_type_bits(type);
    FOR_EACH_VECTOR {
        const char *vector = src + v * VEC_F32_COUNT * bits / 8;
        values[v] = bits == 32 ? (vec_s32_t)vec_load(vector)
                               : vec_widen(vector, bits, prim_type_is_signed_integer(type));
        if (type == PRIM_BOOL) values[v] = (values[v] > 0) & 1;
    }
}

/* An f8 is an f16 without its low mantissa bits. For e4m3, that f16 is this much too small. */
PRIM_INLINE float get_exponent_correction(int type) {
    return type == PRIM_F8_E4M3 ? 256 : 1;
}

PRIM_INLINE void decode_f8_uncorrected(vec_f32_t *values, const char *src, int type) {
    UNROLLED
    for (int half = 0; half < 2; half++) {
        vec_u16_t bits = vec_widen_bytes(src + half * BATCH_LENGTH / 2, true);
        bits <<= type == PRIM_F8_E5M2 ? 8 : 7;
        if (type == PRIM_F8_E4M3) {
            bits &= 0xBF80;
            bits |= (bits + 0x80) & 0x4000; /* only a NaN carries into the exponent's top bit */
        }
        vec_half_t halves[2];
        memcpy(halves, &bits, sizeof halves);
        values[2 * half] = vec_from_f16(halves[0]);
        values[2 * half + 1] = vec_from_f16(halves[1]);
    }
}

/* Every f4 value is an e5m2 value. */
PRIM_INLINE void decode_f4(vec_f32_t *values, const char *src) {
    static const uint8_t e5m2_codes[16] = {0x00, 0x38, 0x3C, 0x3E, 0x40, 0x42, 0x44, 0x46,
                                           0x80, 0xB8, 0xBC, 0xBE, 0xC0, 0xC2, 0xC4, 0xC6};
    const vec_t codes = vec_lookup(vec_broadcast_lane(e5m2_codes), load_bytes(src, 4));
    decode_f8_uncorrected(values, (const char *)&codes, PRIM_F8_E5M2);
}

PRIM_INLINE vec_f32_t decode_e8m0(vec_s32_t code) {
    return (vec_f32_t)(code << 23 | (((code == 0) | (code == 255)) & 1 << 22));
}

/* Any type of up to 32 bits. s32 and u32 round to nearest, and the others are exact. */
PRIM_INLINE void decode_floats(vec_f32_t *values, const char *src, int type) {
    vec_s32_t integers[BATCH_VECTORS];
    vec_half_t halves;
    switch (type) {
    case PRIM_F32: FOR_EACH_VECTOR values[v] = (vec_f32_t)vec_load(src + v * VEC_BYTES); break;
    case PRIM_BF16: FOR_EACH_VECTOR values[v] = vec_from_bf16(src + v * VEC_BYTES / 2); break;
    case PRIM_F16:
        FOR_EACH_VECTOR {
            memcpy(&halves, src + v * sizeof halves, sizeof halves);
            values[v] = vec_from_f16(halves);
        }
        break;
    case PRIM_F8_E5M2:
    case PRIM_F8_E4M3:
        decode_f8_uncorrected(values, src, type);
        if (type == PRIM_F8_E4M3) FOR_EACH_VECTOR values[v] *= get_exponent_correction(type);
        break;
    case PRIM_F4_E2M1: decode_f4(values, src); break;
    case PRIM_E8M0:
        decode_integers(integers, src, PRIM_U8);
        FOR_EACH_VECTOR values[v] = decode_e8m0(integers[v]);
        break;
    case PRIM_U32:
        decode_integers(integers, src, type);
        FOR_EACH_VECTOR values[v] =
            convert_to_f32((vec_s32_t)((vec_u32_t)integers[v] >> 16)) * 65536 +
            convert_to_f32(integers[v] & 0xFFFF);
        break;
    default:
        decode_integers(integers, src, type);
        FOR_EACH_VECTOR values[v] = convert_to_f32(integers[v]);
    }
}

/* ---- Encoding. Narrowed vectors are in vec_narrow's order until they are stored. ---- */

PRIM_INLINE vec_t narrow_to_16_bits(const vec_s32_t *pair, bool is_signed) {
    return vec_narrow((vec_t)pair[0], (vec_t)pair[1], 16, is_signed);
}

PRIM_INLINE vec_t narrow_to_s8(const vec_s32_t *batch) {
    return vec_narrow(narrow_to_16_bits(batch, true), narrow_to_16_bits(batch + 2, true), 8, true);
}

/* Saturates two vectors of s16 to an integer type of 4 or 8 bits, or to bool. */
PRIM_INLINE vec_t saturate_to_bytes(vec_s16_t first, vec_s16_t second, int type) {
    if (type == PRIM_S4) {
        first = vec_add_saturating(first, splat_s16(8));
        second = vec_add_saturating(second, splat_s16(8));
    }
    const vec_t bytes =
        vec_narrow((vec_t)first, (vec_t)second, 8, type == PRIM_S8 || type == PRIM_BOOL);
    if (type == PRIM_BOOL) return vec_min_u8(bytes, splat_byte(1));
    if (prim_type_bits(type) == 8) return bytes;
    return vec_min_u8(bytes, splat_byte(15)) ^ splat_byte(type == PRIM_S4 ? 8 : 0);
}

/* Saturates to any integer type of up to 32 bits, or to bool. */
PRIM_INLINE void store_integers(char *dst, const vec_s32_t *values, int type, bool is_nontemporal) {
    const int bits = prim_type_bits(type);
    if (bits == 32) {
        vec_t vectors[BATCH_VECTORS];
        FOR_EACH_VECTOR vectors[v] =
            (vec_t)(type == PRIM_U32 ? values[v] & ~(values[v] >> 31) : values[v]);
        store_vectors(dst, vectors, BATCH_VECTORS, is_nontemporal);
        return;
    }
    const vec_t first = narrow_to_16_bits(values, type != PRIM_U16),
                second = narrow_to_16_bits(values + 2, type != PRIM_U16);
    if (bits == 16) {
        store_vectors(dst, (vec_t[]){vec_restore_order(first, 1), vec_restore_order(second, 1)}, 2,
                      is_nontemporal);
        return;
    }
    const vec_t bytes = saturate_to_bytes((vec_s16_t)first, (vec_s16_t)second, type);
    store_bytes(dst, vec_restore_order(bytes, 2), bits, is_nontemporal);
}

/* The s32 that saturates to the same value of `type` as `value` does. */
PRIM_INLINE vec_s32_t round_to_integers(vec_f32_t value, int type) {
    if (type == PRIM_BOOL) return value != 0;
    if (VEC_ROUNDING_SATURATES) return vec_round_to_s32(value);
    value = replace_nan_with_zero(value);
    if (type == PRIM_S32) return vec_round_to_s32(value) ^ (value >= 0x1p31f);
    return vec_round_to_s32(vec_min(value, vec_splat_f32(65536)));
}

/* From 2^31 on, a float is an integer, and subtracting 2^32 leaves the same low 32 bits. */
PRIM_INLINE vec_t round_to_u32(vec_f32_t value) {
    const vec_f32_t positive = (vec_f32_t)((vec_s32_t)value & (value > 0));
    const vec_f32_t wrapped =
        positive - (vec_f32_t)((value >= 0x1p31f) & (vec_s32_t)vec_splat_f32(0x1p32f));
    return (vec_t)(vec_round_to_s32(wrapped) | (value >= 0x1p32f));
}

/* Two vectors as one of f16 or bf16, in memory order. A NaN must be the positive quiet one. */
PRIM_INLINE vec_t encode_16_bit_floats(const vec_f32_t *pair, int type) {
    if (type == PRIM_F16) return vec_join(vec_to_f16(pair[0]), vec_to_f16(pair[1]));
    vec_s32_t codes[2];
    UNROLLED
    for (int v = 0; v < 2; v++) {
        const vec_u32_t bits = (vec_u32_t)pair[v];
        codes[v] = (vec_s32_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
    }
    return vec_restore_order(narrow_to_16_bits(codes, false), 1);
}

/* The f8 or f4 codes of |values|, clamped to `max_code`, and unspecified for a NaN. Adding a
 * multiple of a value's own power of two rounds off the bits that the type lacks, and leaves the
 * exponent and the significand in the two halves of the sum. */
PRIM_INLINE vec_t encode_magnitudes(const vec_f32_t *values, int type, int max_code) {
    const prim_minifloat_t format = prim_minifloat(type);
    const int dropped_bits = 23 - format.mantissa_bits, shift = 7 - format.mantissa_bits;
    const int min_exponent = 128 - format.bias;
    vec_s32_t codes[BATCH_VECTORS];
    FOR_EACH_VECTOR {
        const vec_f32_t power =
            (vec_f32_t)vec_max_integers((vec_t)((vec_u32_t)values[v] & PRIM_F32_INFINITY),
                                        (vec_t)vec_splat((uint32_t)min_exponent << 23), 32, true);
        const vec_f32_t sum = vec_fma(power, vec_splat_f32(prim_power_of_two(dropped_bits)),
                                      (vec_f32_t)((vec_s32_t)values[v] & INT32_MAX));
        codes[v] = (vec_s32_t)vec_add_halves(sum, 1 << shift);
    }
    const int zero_code = (min_exponent + dropped_bits) << format.mantissa_bits;
    vec_t unbiased[2];
    UNROLLED
    for (int half = 0; half < 2; half++)
        unbiased[half] = (vec_t)(((vec_s16_t)narrow_to_16_bits(codes + 2 * half, true) >> shift) -
                                 (int16_t)zero_code);
    return vec_min_u8(vec_narrow(unbiased[0], unbiased[1], 8, false), splat_byte(max_code));
}

/* `may_have_nan` and `saturate` are constants. */
PRIM_INLINE vec_t encode_f8_or_f4(const vec_f32_t *values, int type, bool saturate,
                                  bool may_have_nan) {
    const int nan_code = (int)prim_minifloat(type).nan;
    const int overflow_code = (int)prim_minifloat_overflow(type, saturate);
    const vec_t magnitudes = encode_magnitudes(values, type, overflow_code);
    vec_s32_t wide[BATCH_VECTORS];
    FOR_EACH_VECTOR wide[v] = (vec_s32_t)values[v];
    const vec_t signs = narrow_to_s8(wide);
    const vec_t codes =
        magnitudes | (prim_type_bits(type) == 8 ? signs & 0x80 : is_negative_byte(signs) & 8);
    if (!may_have_nan) return codes;
    FOR_EACH_VECTOR wide[v] = is_nan(values[v]);
    vec_t nan_mask = narrow_to_s8(wide);
    if (overflow_code == nan_code) nan_mask |= (vec_t)(magnitudes == splat_byte(nan_code));
    return select_bytes(nan_mask, splat_byte(nan_code), codes);
}

typedef struct {
    bool saturate, may_have_nan, is_nontemporal;
} encoding_t;

/* To any type of up to 32 bits, rounding to nearest. */
PRIM_INLINE void store_floats(char *dst, const vec_f32_t *values, int type, encoding_t encoding) {
    const int bits = prim_type_bits(type);
    if (type == PRIM_U32) {
        vec_t vectors[BATCH_VECTORS];
        FOR_EACH_VECTOR vectors[v] = round_to_u32(values[v]);
        store_vectors(dst, vectors, BATCH_VECTORS, encoding.is_nontemporal);
    } else if (!prim_type_is_float(type)) {
        vec_s32_t integers[BATCH_VECTORS];
        FOR_EACH_VECTOR integers[v] = round_to_integers(values[v], type);
        store_integers(dst, integers, type, encoding.is_nontemporal);
    } else if (bits <= 8) {
        const vec_t codes = encode_f8_or_f4(values, type, encoding.saturate, encoding.may_have_nan);
        store_bytes(dst, vec_restore_order(codes, 2), bits, encoding.is_nontemporal);
    } else {
        vec_f32_t canonical[BATCH_VECTORS];
        FOR_EACH_VECTOR canonical[v] =
            encoding.may_have_nan
                ? (vec_f32_t)vec_select(is_nan(values[v]), vec_splat(PRIM_F32_NAN),
                                        (vec_s32_t)values[v])
                : values[v];
        vec_t vectors[BATCH_VECTORS];
        UNROLLED
        for (int v = 0; v < bits / 8; v++)
            vectors[v] =
                bits == 32 ? (vec_t)canonical[v] : encode_16_bit_floats(canonical + 2 * v, type);
        store_vectors(dst, vectors, bits / 8, encoding.is_nontemporal);
    }
}

#endif

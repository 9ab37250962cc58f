/* Passes whose compute type is f32 or s32. */
#include "cpu/kernels/convert/passes.h"

/* ---- Codecs ---- */

PRIM_INLINE void decode_array(char *out, const char *in, int count, int type, int compute_type) {
    for (; count > 0; count -= BATCH_LENGTH) {
        vec_f32_t floats[BATCH_VECTORS];
        vec_s32_t integers[BATCH_VECTORS];
        if (compute_type == PRIM_F32) {
            decode_floats(floats, in, type);
            FOR_EACH_VECTOR integers[v] = (vec_s32_t)floats[v];
        } else {
            decode_integers(integers, in, type);
            if (type == PRIM_U32)
                FOR_EACH_VECTOR integers[v] = (integers[v] | integers[v] >> 31) & INT32_MAX;
        }
        FOR_EACH_VECTOR vec_store(out + v * VEC_BYTES, (vec_t)integers[v]);
        in += get_batch_bytes(type);
        out += get_batch_bytes(compute_type);
    }
}

PRIM_INLINE void encode_array(char *out, const char *in, int count, int type, int compute_type,
                              bool saturate) {
    for (; count > 0; count -= BATCH_LENGTH) {
        vec_f32_t floats[BATCH_VECTORS];
        vec_s32_t integers[BATCH_VECTORS];
        if (compute_type == PRIM_F32) {
            decode_floats(floats, in, PRIM_F32);
            store_floats(out, floats, type,
                         (encoding_t){.saturate = saturate, .may_have_nan = true});
        } else {
            decode_integers(integers, in, PRIM_S32);
            store_integers(out, integers, type, false);
        }
        in += get_batch_bytes(compute_type);
        out += get_batch_bytes(type);
    }
}

#define DEFINE_DECODER(type, compute)                                                              \
    PASS(decode_##type##_to_##compute) {                                                           \
        decode_array(out, in, count, PRIM_##type, PRIM_##compute);                                 \
    }
#define DEFINE_ENCODER(type, compute)                                                              \
    PASS(encode_##compute##_to_##type) {                                                           \
        encode_array(out, in, count, PRIM_##type, PRIM_##compute, true);                           \
    }
#define DEFINE_F32_CODEC(type) DEFINE_DECODER(type, F32) DEFINE_ENCODER(type, F32)
#define DEFINE_S32_CODEC(type) DEFINE_DECODER(type, S32) DEFINE_ENCODER(type, S32)

/* clang-format off */
#define FOR_EACH_F32_CODEC(X) FOR_EACH_SMALL_FLOAT(X) FOR_EACH_SMALL_INTEGER(X) X(S32) X(U32)
#define FOR_EACH_S32_CODEC(X) FOR_EACH_SMALL_INTEGER(X) X(U32)
/* clang-format on */

FOR_EACH_F32_CODEC(DEFINE_F32_CODEC)
FOR_EACH_S32_CODEC(DEFINE_S32_CODEC)
DEFINE_DECODER(E8M0, F32)
DEFINE_ENCODER(F32, F32)

PASS(encode_unsaturated_e5m2) {
    encode_array(out, in, count, PRIM_F8_E5M2, PRIM_F32, false);
}

PASS(encode_unsaturated_e4m3) {
    encode_array(out, in, count, PRIM_F8_E4M3, PRIM_F32, false);
}

/* ---- Elementwise passes ---- */

/* From 2^24 on, the low byte becomes a sticky bit. */
PRIM_INLINE vec_s32_t round_to_odd(vec_s32_t value, bool is_signed) {
    const vec_u32_t bits = (vec_u32_t)value;
    const vec_s32_t is_exact = is_signed ? (bits + (1 << 24)) >> 25 == 0 : bits >> 24 == 0;
    return vec_select(is_exact, value, (value | ((value & 0xFF) + 0xFF)) & ~0xFF);
}

/* The differences of the 16-bit halves are exact, so only their sum rounds. */
PRIM_INLINE vec_f32_t subtract_to_f32(vec_s32_t value, vec_s32_t zero_point, bool is_signed) {
    const vec_s32_t high = is_signed ? value >> 16 : (vec_s32_t)((vec_u32_t)value >> 16);
    return convert_to_f32(high - (zero_point >> 16)) * 65536 +
           convert_to_f32((value & 0xFFFF) - (zero_point & 0xFFFF));
}

/* Both parts of the zero point are exact in f32. */
PRIM_INLINE vec_f32_t round_and_add(vec_f32_t value, vec_s32_t zero_point) {
    return vec_round(replace_nan_with_zero(value), false) + convert_to_f32(zero_point & ~0xFF) +
           convert_to_f32(zero_point & 0xFF);
}

/* `expression` is of `x`, a vector of `type`. */
#define UNARY_PASS(name, type, expression)                                                         \
    PASS(name) {                                                                                   \
        FOR_EACH_INDEX(VEC_F32_COUNT) {                                                            \
            const type x = (type)vec_load(in + 4 * i);                                             \
            vec_store(out + 4 * i, (vec_t)(expression));                                           \
        }                                                                                          \
    }

/* `expression` is of `x`, `beta` and the argument `y`. */
#define BINARY_PASS(name, type, argument_type, expression)                                         \
    PASS(name) {                                                                                   \
        const argument_t local = *argument;                                                        \
        [[maybe_unused]] const float beta = local.beta;                                            \
        FOR_EACH_INDEX(VEC_F32_COUNT) {                                                            \
            const type x = (type)vec_load(in + 4 * i);                                             \
            const argument_type y = (argument_type)vec_load(local.values + local.stride * i);      \
            vec_store(out + 4 * i, (vec_t)(expression));                                           \
        }                                                                                          \
    }

UNARY_PASS(round_u32_to_odd, vec_s32_t, round_to_odd(x, false))
UNARY_PASS(round_s32_to_odd, vec_s32_t, round_to_odd(x, true))
UNARY_PASS(truncate_f32, vec_f32_t, vec_round(x, true))
BINARY_PASS(subtract_from_u32, vec_s32_t, vec_s32_t, subtract_to_f32(x, y, false))
BINARY_PASS(subtract_from_s32, vec_s32_t, vec_s32_t, subtract_to_f32(x, y, true))
BINARY_PASS(subtract_f32, vec_f32_t, vec_f32_t, x - y)
BINARY_PASS(multiply_f32, vec_f32_t, vec_f32_t, x *y)
BINARY_PASS(accumulate_f32, vec_f32_t, vec_f32_t, x + beta * y)
BINARY_PASS(divide_f32, vec_f32_t, vec_f32_t, x / y)
BINARY_PASS(round_and_add_f32, vec_f32_t, vec_s32_t, round_and_add(x, y))

#define TO_F32(type) [PRIM_##type] = decode_##type##_to_F32,
#define FROM_F32(type) [PRIM_##type] = encode_F32_to_##type,
#define TO_S32(type) [PRIM_##type] = decode_##type##_to_S32,
#define FROM_S32(type) [PRIM_##type] = encode_S32_to_##type,

const passes_32_t passes_32 = {
    .to_f32 = {FOR_EACH_F32_CODEC(TO_F32) TO_F32(E8M0)},
    .from_f32 = {FOR_EACH_F32_CODEC(FROM_F32) FROM_F32(F32)},
    .from_f32_unsaturated = {[PRIM_F8_E5M2] = encode_unsaturated_e5m2,
                             [PRIM_F8_E4M3] = encode_unsaturated_e4m3},
    .to_s32 = {FOR_EACH_S32_CODEC(TO_S32)},
    .from_s32 = {FOR_EACH_S32_CODEC(FROM_S32)},
    .subtract_zero_point_to_f32 = {subtract_from_u32, subtract_from_s32},
    .round_to_odd = {round_u32_to_odd, round_s32_to_odd},
    .arithmetic = {subtract_f32, multiply_f32, accumulate_f32, divide_f32, truncate_f32,
                   round_and_add_f32},
};

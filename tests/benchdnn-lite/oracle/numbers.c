#include "numbers.h"

#include "util.h"

#include <math.h>

/* Holds every 64-bit integer of either sign, with a zero point applied. */
typedef __int128 wide_t;

static const type_t types[] = {
    [PRIM_F64] = {"f64", KIND_FLOAT, 64, 52, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000,
                  0x7FF8000000000000},
    [PRIM_F32] = {"f32", KIND_FLOAT, 32, 23, 0x7F7FFFFF, 0x7F800000, 0x7FC00000},
    [PRIM_F16] = {"f16", KIND_FLOAT, 16, 10, 0x7BFF, 0x7C00, 0x7E00},
    [PRIM_BF16] = {"bf16", KIND_FLOAT, 16, 7, 0x7F7F, 0x7F80, 0x7FC0},
    [PRIM_F8_E5M2] = {"f8_e5m2", KIND_FLOAT, 8, 2, 0x7B, 0x7C, 0x7E},
    [PRIM_F8_E4M3] = {"f8_e4m3", KIND_FLOAT, 8, 3, 0x7E, 0, 0x7F},
    [PRIM_F4_E2M1] = {"f4_e2m1", KIND_FLOAT, 4, 1, 0x7, 0, 0},
    [PRIM_S64] = {"s64", KIND_SIGNED, .bits = 64},
    [PRIM_S32] = {"s32", KIND_SIGNED, .bits = 32},
    [PRIM_S16] = {"s16", KIND_SIGNED, .bits = 16},
    [PRIM_S8] = {"s8", KIND_SIGNED, .bits = 8},
    [PRIM_S4] = {"s4", KIND_SIGNED, .bits = 4},
    [PRIM_U64] = {"u64", KIND_UNSIGNED, .bits = 64},
    [PRIM_U32] = {"u32", KIND_UNSIGNED, .bits = 32},
    [PRIM_U16] = {"u16", KIND_UNSIGNED, .bits = 16},
    [PRIM_U8] = {"u8", KIND_UNSIGNED, .bits = 8},
    [PRIM_U4] = {"u4", KIND_UNSIGNED, .bits = 4},
    [PRIM_BOOL] = {"bool", KIND_BOOL, .bits = 8},
    [PRIM_E8M0] = {"e8m0", KIND_EXPONENT, .bits = 8},
};

const type_t *get_type(prim_data_type_t id) {
    return &types[id];
}

prim_data_type_t get_type_id(const type_t *type) {
    return (prim_data_type_t)(type - types);
}

bool parse_type(const char *name, const type_t **type) {
    for (*type = &types[FIRST_TYPE]; *type < types + COUNT_OF(types); ++*type)
        if (strcmp(name, (*type)->name) == 0) return true;
    return FAIL("'%s' is not a data type", name);
}

static uint64_t double_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double bits_to_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline wide_t decode_integer(const type_t *type, uint64_t bits) {
    if (type->kind == KIND_BOOL) return bits != 0;
    if (type->kind == KIND_UNSIGNED) return bits;
    return (int64_t)(bits << (64 - type->bits)) >> (64 - type->bits);
}

static inline double decode_float(const type_t *type, uint64_t bits) {
    if (type->bits == 64) return bits_to_double(bits);
    uint64_t sign_mask = get_low_mask(type->bits - 1) + 1;
    uint64_t magnitude = bits & (sign_mask - 1);
    double value = magnitude == type->infinity ? INFINITY : NAN;
    if (magnitude <= type->largest) {
        /* Subnormals share the exponent of the first binade and lack its leading 1. */
        int64_t exponent = max64((int64_t)(magnitude >> type->mantissa_bits), 1);
        int64_t mantissa = (int64_t)magnitude - ((exponent - 1) << type->mantissa_bits);
        int64_t scale = exponent - get_exponent_bias(type) - type->mantissa_bits;
        value = (double)mantissa * bits_to_double((uint64_t)(scale + 1023) << 52);
    }
    return copysign(value, bits & sign_mask ? -1 : 1);
}

static inline uint64_t shift_right_to_nearest_even(uint64_t value, int shift) {
    if (shift <= 0) return value << -shift;
    if (shift >= 64) return shift == 64 && value > UINT64_C(1) << 63;
    uint64_t kept = value >> shift;
    uint64_t dropped = value & get_low_mask(shift);
    uint64_t half = UINT64_C(1) << (shift - 1);
    return kept + (dropped + (kept & 1) > half);
}

static uint64_t encode_overflow(const type_t *type, uint64_t sign, bool saturate) {
    if (type->bits == 4 || (type->bits == 8 && saturate)) return sign | type->largest;
    return type->infinity ? sign | type->infinity : type->quiet_nan;
}

/* Rounds mantissa * 2^exponent once. */
static inline uint64_t encode_float(const type_t *type, bool negative, uint64_t mantissa,
                                    int exponent, bool saturate) {
    uint64_t sign = negative ? get_low_mask(type->bits - 1) + 1 : 0;
    if (mantissa == 0) return sign;
    int first_binade = 1 - get_exponent_bias(type);
    int binade = (int)max64(exponent + 63 - __builtin_clzll(mantissa), first_binade);
    /* The leading 1, and a carry out of the rounding, add themselves to the exponent field. */
    uint64_t magnitude =
        ((uint64_t)(binade - first_binade) << type->mantissa_bits) +
        shift_right_to_nearest_even(mantissa, binade - type->mantissa_bits - exponent);
    return magnitude > type->largest ? encode_overflow(type, sign, saturate) : sign | magnitude;
}

static inline uint64_t encode_integer(const type_t *type, wide_t value) {
    wide_t max = get_low_mask(type->bits - (type->kind == KIND_SIGNED));
    wide_t min = type->kind == KIND_SIGNED ? -max - 1 : 0;
    value = value < min ? min : value;
    value = value > max ? max : value;
    return (uint64_t)value & get_low_mask(type->bits);
}

static inline wide_t round_to_integer(double value, bool truncate) {
    if (fabs(value) < 0x1p62) return (int64_t)(truncate ? value : rint(value));
    return isnan(value) ? 0 : (wide_t)fmax(-0x1p65, fmin(value, 0x1p65));
}

static inline uint64_t encode_real(const conversion_t *conversion, double value,
                                   int64_t zero_point) {
    const type_t *type = conversion->dst;
    if (type->kind == KIND_BOOL) return value != 0;
    if (type->kind != KIND_FLOAT)
        return encode_integer(type, round_to_integer(value, conversion->truncate) + zero_point);
    if (isnan(value)) return type->quiet_nan;
    /* Read this way, infinity is 2^1024, which overflows every type as it should. */
    uint64_t bits = double_to_bits(value);
    int exponent = (int)(bits >> 52 & 0x7FF);
    uint64_t mantissa = (bits & get_low_mask(52)) | (uint64_t)(exponent != 0) << 52;
    return encode_float(type, bits >> 63, mantissa, (int)max64(exponent, 1) - 1075,
                        conversion->saturate);
}

static uint64_t convert_integer(const conversion_t *conversion, wide_t value) {
    const type_t *type = conversion->dst;
    if (type->kind == KIND_BOOL) return value != 0;
    if (type->kind != KIND_FLOAT) return encode_integer(type, value);
    return encode_float(type, value < 0, (uint64_t)(value < 0 ? -value : value), 0,
                        conversion->saturate);
}

/* A double has over twice a float's digits, so one operation on floats that is done in double and
 * then narrowed equals the float operation. */
static inline double round_to_compute_type(double value, bool in_f64) {
    return in_f64 ? value : (float)value;
}

static inline double decode_working_value(const type_t *type, uint64_t bits, int64_t zero_point,
                                          bool in_f64) {
    if (type->kind == KIND_FLOAT) return decode_float(type, bits);
    wide_t exact = decode_integer(type, bits) - zero_point;
    if (type->bits <= 32) return round_to_compute_type((double)(int64_t)exact, in_f64);
    return in_f64 ? (double)exact : (float)exact;
}

static uint64_t compute(const conversion_t *conversion, const operands_t *operands) {
    bool in_f64 = conversion->src == &types[PRIM_F64] || conversion->dst == &types[PRIM_F64];
    double t =
        decode_working_value(conversion->src, operands->src, operands->src_zero_point, in_f64);
    if (double_to_bits(operands->src_real_zero_point) != 0)
        t = round_to_compute_type(t - operands->src_real_zero_point, in_f64);
    t = round_to_compute_type(t * operands->src_scale, in_f64);
    if (conversion->beta != 0) {
        double old = decode_working_value(conversion->dst, operands->old_dst, 0, in_f64);
        t = round_to_compute_type(t + round_to_compute_type(conversion->beta * old, in_f64),
                                  in_f64);
    }
    t = round_to_compute_type(t / operands->dst_scale, in_f64);
    return encode_real(conversion, t, operands->dst_zero_point);
}

static bool has_integer_arithmetic(const conversion_t *conversion) {
    return conversion->src->kind != KIND_FLOAT && conversion->dst->kind != KIND_FLOAT &&
           !conversion->has_real_parameters && conversion->beta == truncf(conversion->beta) &&
           fabsf(conversion->beta) <= 0x1p24F;
}

static uint64_t compute_in_integers(const conversion_t *conversion, const operands_t *operands) {
    wide_t sum = decode_integer(conversion->src, operands->src) - operands->src_zero_point +
                 (int64_t)conversion->beta * decode_integer(conversion->dst, operands->old_dst) +
                 operands->dst_zero_point;
    return convert_integer(conversion, sum);
}

uint64_t convert(const conversion_t *conversion, const operands_t *operands) {
    if (conversion->computes)
        return has_integer_arithmetic(conversion) ? compute_in_integers(conversion, operands)
                                                  : compute(conversion, operands);
    if (conversion->src == conversion->dst) return operands->src;
    if (conversion->src->kind == KIND_FLOAT)
        return encode_real(conversion, decode_float(conversion->src, operands->src), 0);
    return convert_integer(conversion, decode_integer(conversion->src, operands->src));
}

constexpr int E8M0_BIAS = 127;
constexpr uint64_t E8M0_NAN = 255;

double number_to_double(const type_t *type, uint64_t bits) {
    if (type->kind == KIND_EXPONENT)
        return bits == E8M0_NAN ? NAN : ldexp(1, (int)bits - E8M0_BIAS);
    return decode_working_value(type, bits, 0, true);
}

uint64_t number_from_double(const type_t *type, double value) {
    if (type->kind != KIND_EXPONENT)
        return encode_real(&(conversion_t){.dst = type, .saturate = true}, value, 0);
    if (isnan(value)) return E8M0_NAN;
    return (uint64_t)(fmax(-E8M0_BIAS, fmin(logb(value), E8M0_BIAS)) + E8M0_BIAS);
}

double get_max_value(const type_t *type) {
    if (type->kind == KIND_FLOAT) return decode_float(type, type->largest);
    return number_to_double(type, number_from_double(type, INFINITY));
}

double get_min_value(const type_t *type) {
    if (type->kind == KIND_FLOAT) return -get_max_value(type);
    return type->kind == KIND_SIGNED ? -ldexp(1, type->bits - 1) : 0;
}

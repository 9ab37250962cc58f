/* Choosing a conversion's compute type and passes, so that it gives the bits of prim_convert. */
#include "cpu/kernels/convert/chain.h"

/* `bits` is the width of the elements that the pass writes. */
static void append_step(chain_t *chain, pass_t *pass, int operand, int bits) {
    chain->steps[chain->step_count++] = (step_t){pass, operand};
    if (bits > chain->max_bits) chain->max_bits = bits;
}

static void append_pass(chain_t *chain, pass_t *pass, int bits) {
    append_step(chain, pass, PRIM_SRC, bits);
}

static bool is_64_bit_integer(int type) {
    return type == PRIM_S64 || type == PRIM_U64;
}

/* Whether s32 holds every value of an integer type or bool. */
static bool fits_s32(int type) {
    return !is_64_bit_integer(type) && type != PRIM_U32;
}

/* The 64-bit type that holds every value of an integer type or bool. */
static int get_64_bit_type(int type) {
    return type == PRIM_U64 ? PRIM_U64 : PRIM_S64;
}

/* ---- Casts ---- */

/* Saturating, among the integer types and bool. */
static void append_integer_cast(chain_t *chain, int from, int to) {
    const bool is_signed = prim_type_is_signed_integer(from);
    if (from == to) return;
    if (is_64_bit_integer(from)) {
        const int narrowed = fits_s32(to) ? PRIM_S32 : to;
        append_pass(chain, passes_64.saturate_integer[is_signed][narrowed], 64);
        append_integer_cast(chain, narrowed, to);
    } else if (is_64_bit_integer(to)) {
        /* A u32 is never negative, and so is valid as either 64-bit type. */
        const bool stays_signed = is_signed && to == PRIM_S64;
        if (from != PRIM_U32)
            append_integer_cast(chain, from, is_signed && !stays_signed ? PRIM_U32 : PRIM_S32);
        append_pass(chain, passes_64.widen_integer[stays_signed], 64);
    } else {
        if (from != PRIM_S32) append_pass(chain, passes_32.to_s32[from], 32);
        if (to != PRIM_S32) append_pass(chain, passes_32.from_s32[to], 32);
    }
}

/* Any type but f64, to nearest. */
static void append_f32_decoder(chain_t *chain, int from) {
    if (is_64_bit_integer(from)) {
        append_pass(chain, passes_64.integer_to_odd_f64[from == PRIM_S64], 64);
        append_pass(chain, passes_64.f64_to_f32, 32);
    } else if (from != PRIM_F32) {
        append_pass(chain, passes_32.to_f32[from], 32);
    }
}

static void append_f64_decoder(chain_t *chain, int from) {
    if (from == PRIM_F64) return;
    if (prim_type_is_float(from)) {
        append_f32_decoder(chain, from);
        append_pass(chain, passes_64.f32_to_f64, 64);
    } else if (fits_s32(from)) {
        append_integer_cast(chain, from, PRIM_S32);
        append_pass(chain, passes_64.s32_to_f64, 64);
    } else {
        append_integer_cast(chain, from, get_64_bit_type(from));
        append_pass(chain, passes_64.integer_to_f64[from != PRIM_U64], 64);
    }
}

static void append_limbs_decoder(chain_t *chain, int from) {
    append_integer_cast(chain, from, get_64_bit_type(from));
    append_pass(chain, passes_64.integer_to_limbs[from != PRIM_U64], LIMBS_BITS);
}

static void append_limbs_encoder(chain_t *chain, int to) {
    append_pass(chain, passes_64.limbs_to_integer[to != PRIM_U64], 64);
    append_integer_cast(chain, get_64_bit_type(to), to);
}

/* ---- The source, less its integer zero point ---- */

static void append_source_as_f32(chain_t *chain, int from, bool has_zero_point) {
    if (!has_zero_point) {
        append_f32_decoder(chain, from);
    } else if (is_64_bit_integer(from)) {
        append_limbs_decoder(chain, from);
        append_step(chain, passes_64.subtract_zero_point_from_limbs, PRIM_SRC_ZERO_POINTS,
                    LIMBS_BITS);
        append_pass(chain, passes_64.limbs_to_odd_f64, 64);
        append_pass(chain, passes_64.f64_to_f32, 32);
    } else {
        if (from != PRIM_U32) append_integer_cast(chain, from, PRIM_S32);
        append_step(chain, passes_32.subtract_zero_point_to_f32[from != PRIM_U32],
                    PRIM_SRC_ZERO_POINTS, 32);
    }
}

static void append_source_as_f64(chain_t *chain, int from, bool has_zero_point) {
    if (has_zero_point && is_64_bit_integer(from)) {
        append_limbs_decoder(chain, from);
        append_step(chain, passes_64.subtract_zero_point_from_limbs, PRIM_SRC_ZERO_POINTS,
                    LIMBS_BITS);
        append_pass(chain, passes_64.limbs_to_f64, 64);
        return;
    }
    append_f64_decoder(chain, from);
    if (has_zero_point)
        append_step(chain, passes_64.subtract_integer_zero_point, PRIM_SRC_ZERO_POINTS, 64);
}

/* ---- dst, with its rounding and zero point ---- */

static void append_rounding(chain_t *chain, const prim_conversion_t *conversion,
                            const arithmetic_passes_t *passes, int bits) {
    const int to = conversion->type[PRIM_DST];
    if (conversion->truncate && prim_type_is_integer(to))
        append_pass(chain, passes->truncate, bits);
    if (conversion->type[PRIM_DST_ZERO_POINTS] && !is_64_bit_integer(to))
        append_step(chain, passes->round_and_add_zero_point, PRIM_DST_ZERO_POINTS, bits);
}

static pass_t *get_f32_encoder(const prim_conversion_t *conversion) {
    const int to = conversion->type[PRIM_DST];
    pass_t *const unsaturated = passes_32.from_f32_unsaturated[to];
    return unsaturated && !conversion->saturate ? unsaturated : passes_32.from_f32[to];
}

static void append_dst_from_f64(chain_t *chain, const prim_conversion_t *conversion) {
    const int to = conversion->type[PRIM_DST];
    append_rounding(chain, conversion, &passes_64.arithmetic, 64);
    if (to == PRIM_F64) {
        append_pass(chain, passes_64.canonicalize_nans, 64);
    } else if (prim_type_is_float(to)) {
        append_pass(chain, to == PRIM_F32 ? passes_64.f64_to_f32 : passes_64.f64_to_odd_f32, 32);
        append_pass(chain, get_f32_encoder(conversion), 32);
    } else if (fits_s32(to)) {
        append_pass(chain, to == PRIM_BOOL ? passes_64.f64_to_nonzero_s32 : passes_64.f64_to_s32,
                    32);
        append_integer_cast(chain, PRIM_S32, to);
    } else if (is_64_bit_integer(to) && conversion->type[PRIM_DST_ZERO_POINTS]) {
        append_pass(chain, passes_64.f64_to_limbs, LIMBS_BITS);
        append_step(chain, passes_64.add_zero_point_to_limbs, PRIM_DST_ZERO_POINTS, LIMBS_BITS);
        append_limbs_encoder(chain, to);
    } else {
        append_pass(chain, passes_64.f64_to_integer[to != PRIM_U64], 64);
        append_integer_cast(chain, get_64_bit_type(to), to);
    }
}

static void append_dst_from_f32(chain_t *chain, const prim_conversion_t *conversion) {
    const int to = conversion->type[PRIM_DST];
    if (is_64_bit_integer(to) ||
        (prim_type_bits(to) == 32 && conversion->type[PRIM_DST_ZERO_POINTS])) {
        append_pass(chain, passes_64.f32_to_f64, 64);
        append_dst_from_f64(chain, conversion);
        return;
    }
    append_rounding(chain, conversion, &passes_32.arithmetic, 32);
    append_pass(chain, get_f32_encoder(conversion), 32);
}

/* ---- Whole conversions ---- */

static void append_float_arithmetic(chain_t *chain, const prim_conversion_t *conversion,
                                    const arithmetic_passes_t *passes, int bits) {
    const uint8_t *type = conversion->type;
    if (prim_type_is_float(type[PRIM_SRC_ZERO_POINTS]))
        append_step(chain, passes->subtract_float_zero_point, PRIM_SRC_ZERO_POINTS, bits);
    if (type[PRIM_SRC_SCALES]) append_step(chain, passes->multiply_by_scale, PRIM_SRC_SCALES, bits);
    if (prim_conversion_has_beta(conversion))
        append_step(chain, passes->add_old_dst, PRIM_DST, bits);
    if (type[PRIM_DST_SCALES]) append_step(chain, passes->divide_by_scale, PRIM_DST_SCALES, bits);
}

static void build_limbs_chains(const prim_conversion_t *conversion, chain_t *chain,
                               chain_t *old_dst_chain) {
    const uint8_t *type = conversion->type;
    const int to = type[PRIM_DST];
    append_limbs_decoder(chain, type[PRIM_SRC]);
    if (type[PRIM_SRC_ZERO_POINTS])
        append_step(chain, passes_64.subtract_zero_point_from_limbs, PRIM_SRC_ZERO_POINTS,
                    LIMBS_BITS);
    if (prim_conversion_has_beta(conversion)) {
        append_integer_cast(old_dst_chain, to, get_64_bit_type(to));
        append_step(chain, passes_64.add_old_dst_to_limbs[to != PRIM_U64], PRIM_DST, LIMBS_BITS);
    }
    if (type[PRIM_DST_ZERO_POINTS])
        append_step(chain, passes_64.add_zero_point_to_limbs, PRIM_DST_ZERO_POINTS, LIMBS_BITS);
    append_limbs_encoder(chain, to);
}

/* A wide integer must not round to nearest twice. Where f32 would round, f16 and f8 overflow. */
static void build_wide_integer_to_bf16(chain_t *chain, int from) {
    const bool is_signed = prim_type_is_signed_integer(from);
    if (is_64_bit_integer(from)) {
        append_pass(chain, passes_64.integer_to_odd_f64[is_signed], 64);
        append_pass(chain, passes_64.f64_to_odd_f32, 32);
    } else {
        append_pass(chain, passes_32.round_to_odd[is_signed], 32);
        append_f32_decoder(chain, from);
    }
    append_pass(chain, passes_32.from_f32[PRIM_BF16], 32);
}

/* The narrowest type in which an exact integer sum rounds only where dst saturates. PRIM_S64 stands
 * for limbs. One term beyond 2^24 saturates a dst of 16 bits, but two may cancel. */
static int choose_exact_compute_type(const prim_conversion_t *conversion) {
    const uint8_t *type = conversion->type;
    const int src_bits = prim_type_bits(type[PRIM_SRC]), dst_bits = prim_type_bits(type[PRIM_DST]);
    const int large_term_count = (src_bits >= 32) + (type[PRIM_SRC_ZERO_POINTS] == PRIM_S32) +
                                 (type[PRIM_DST_ZERO_POINTS] == PRIM_S32) +
                                 (fabsf(conversion->beta) > 64);
    if (dst_bits <= 16 && large_term_count <= 1) return PRIM_F32;
    return src_bits <= 32 && dst_bits <= 32 ? PRIM_F64 : PRIM_S64;
}

void build_chains(const prim_conversion_t *conversion, chain_t *chain, chain_t *old_dst_chain) {
    const int from = conversion->type[PRIM_SRC], to = conversion->type[PRIM_DST];
    const bool has_zero_point = prim_type_is_integer(conversion->type[PRIM_SRC_ZERO_POINTS]);
    const bool has_beta = prim_conversion_has_beta(conversion);
    chain->step_count = old_dst_chain->step_count = old_dst_chain->max_bits = 0;
    chain->max_bits = (int)prim_max(32, prim_max(prim_type_bits(from), prim_type_bits(to)));
    if (!prim_conversion_has_arithmetic(conversion) && !prim_type_is_float(from)) {
        if (!prim_type_is_float(to)) {
            append_integer_cast(chain, from, to);
            return;
        }
        if (to == PRIM_BF16 && prim_type_bits(from) >= 32) {
            build_wide_integer_to_bf16(chain, from);
            return;
        }
    }
    const int compute_type = prim_conversion_is_exact_integer(conversion)
                                 ? choose_exact_compute_type(conversion)
                             : from == PRIM_F64 || to == PRIM_F64 ? PRIM_F64
                                                                  : PRIM_F32;
    if (compute_type == PRIM_S64) {
        build_limbs_chains(conversion, chain, old_dst_chain);
    } else if (compute_type == PRIM_F64) {
        append_source_as_f64(chain, from, has_zero_point);
        /* An integer is no NaN. */
        if (!prim_type_is_float(from) && !prim_conversion_has_arithmetic(conversion)) return;
        append_float_arithmetic(chain, conversion, &passes_64.arithmetic, 64);
        append_dst_from_f64(chain, conversion);
        if (has_beta) append_f64_decoder(old_dst_chain, to);
    } else {
        append_source_as_f32(chain, from, has_zero_point);
        append_float_arithmetic(chain, conversion, &passes_32.arithmetic, 32);
        append_dst_from_f32(chain, conversion);
        if (has_beta) append_f32_decoder(old_dst_chain, to);
    }
}

/* Between a thread's vectors and f32 values, for every type of up to 32 bits. The type is chosen
 * once for all of them. values[step * lane_count + lane] is a lane of vectors[step]. */
#ifndef PRIM_GPU_KERNELS_CODEC_H
#define PRIM_GPU_KERNELS_CODEC_H

#include "gpu/kernels/vector.h"

enum { PRIM_MAX_VALUES = PRIM_STEPS * PRIM_MAX_LANES };

#define PRIM_FOR_ELEMENTS PRIM_FOR(step, PRIM_STEPS) PRIM_FOR(lane, lane_count)
#define PRIM_FOR_PAIRS PRIM_FOR(step, PRIM_STEPS) PRIM_FOR(pair, lane_count / 2)
#define PRIM_ELEMENT (step * lane_count + lane)

/* ---- Decoding ---- */

PRIM_INLINE void prim_decode_floats(float *values, const prim_vector_t *vectors, int lane_count,
                                    int type) {
    const int bits = prim_type_bits(type);
#if PRIM_HAS_PAIRS
    if (prim_decodes_pairs(type)) {
        PRIM_FOR_PAIRS prim_decode_pair(&values[step * lane_count + 2 * pair],
                                        (uint32_t)prim_get_lane(&vectors[step], pair, 2 * bits),
                                        type);
        return;
    }
#endif
    PRIM_FOR_ELEMENTS {
        const uint32_t code = (uint32_t)prim_get_lane(&vectors[step], lane, bits);
        if (type == PRIM_F4_E2M1) {
            /* With its fields in those of an f32, the value is 2^-126 times too small. */
            const int32_t shifted = (int32_t)(vectors[step].word[0] << (28 - 4 * lane)) >> 6;
            values[PRIM_ELEMENT] = prim_f32_from_bits((uint32_t)shifted & 0x81C00000u) * 0x1p126f;
        } else if (type == PRIM_BF16 && lane % 2 == 1) {
            values[PRIM_ELEMENT] = prim_f32_from_bits(vectors[step].word[lane / 2] & 0xFFFF0000u);
        } else {
            values[PRIM_ELEMENT] = prim_decode_float(code, type);
        }
    }
}

#ifndef PRIM_HAS_BYTE_PERMUTE
/* `high`, whose low bytes are zeros, with byte_count bytes of `word` in their place. */
PRIM_INLINE uint32_t prim_insert_bytes(uint32_t high, uint32_t word, int first_byte,
                                       int byte_count) {
    return high | (word >> 8 * first_byte & ~0u >> (32 - 8 * byte_count));
}
#endif

/* Flipping the sign bit adds a bias that makes an integer unsigned. Under the bits of 2^23, that is
 * a float which is 2^23 too high. This avoids the slow conversion unit. */
PRIM_INLINE void prim_decode_small_integers(float *values, const prim_vector_t *vectors,
                                            int lane_count, int type, int bits) {
    const uint32_t bias = prim_type_is_signed_integer(type) ? 1u << (bits - 1) : 0;
    const uint32_t flip = bias * (0xFFFFFFFFu / ((1u << bits) - 1));
    const float excess = (float)((1u << 23) + bias);
    PRIM_FOR_ELEMENTS {
        uint32_t word = vectors[step].word[lane * bits / 32] ^ flip;
        if (bits == 4) word = word >> lane % 2 * 4 & 0x0F0F0F0Fu;
        const uint32_t sum =
            prim_insert_bytes(0x4B000000u, word, lane * bits % 32 / 8, (bits + 7) / 8);
        values[PRIM_ELEMENT] = prim_f32_from_bits(sum) - excess;
    }
}

/* Exact, except that 32-bit integers round. */
PRIM_INLINE void prim_decode_vectors(float *values, const prim_vector_t *vectors, int lane_count,
                                     int type, int bits) {
    if (bits == 16) {
        if (type == PRIM_BF16)
            prim_decode_floats(values, vectors, lane_count, PRIM_BF16);
        else if (type == PRIM_F16)
            prim_decode_floats(values, vectors, lane_count, PRIM_F16);
        else
            prim_decode_small_integers(values, vectors, lane_count, type, 16);
    } else if (lane_count <= 4 && bits == 32) {
        if (type == PRIM_F32)
            PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] = prim_f32_from_bits(vectors[step].word[lane]);
        else if (type == PRIM_S32)
            PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] = (float)(int32_t)vectors[step].word[lane];
        else
            PRIM_FOR_ELEMENTS values[PRIM_ELEMENT] = (float)vectors[step].word[lane];
    } else if (bits == 8) {
        if (type == PRIM_F8_E4M3) {
            prim_decode_floats(values, vectors, lane_count, PRIM_F8_E4M3);
        } else if (type == PRIM_F8_E5M2) {
            prim_decode_floats(values, vectors, lane_count, PRIM_F8_E5M2);
        } else {
            prim_decode_small_integers(values, vectors, lane_count, type, 8);
            if (type == PRIM_BOOL)
                PRIM_FOR(i, PRIM_STEPS * lane_count) values[i] = values[i] < 1 ? values[i] : 1;
        }
    } else if (type == PRIM_F4_E2M1) {
        prim_decode_floats(values, vectors, lane_count, PRIM_F4_E2M1);
    } else {
        prim_decode_small_integers(values, vectors, lane_count, type, 4);
    }
}

/* ---- Encoding, into vectors of zeros ---- */

PRIM_INLINE bool prim_has_nan(const float *values, int count) {
    bool has_nan = false;
    PRIM_FOR(pair, count / 2) has_nan |= prim_is_unordered(values[2 * pair], values[2 * pair + 1]);
    return has_nan;
}

/* The chip's conversions saturate f8 and have NaNs of their own: those lanes are replaced. */
PRIM_INLINE void prim_replace_special_lanes(prim_vector_t *vectors, const float *values,
                                            int lane_count, int type, bool saturate) {
    const int bits = prim_type_bits(type);
    const bool overflows = bits == 8 && !saturate;
    /* The largest values that round to a finite f8. */
    const float limit = !overflows             ? prim_f32_from_bits(PRIM_F32_INFINITY)
                        : type == PRIM_F8_E4M3 ? 464.0f
                                               : 0x1.dffffep15f;
    bool has_special = false;
    if (overflows)
        PRIM_FOR(i, PRIM_STEPS * lane_count) has_special |= !(fabsf(values[i]) <= limit);
    else if (type != PRIM_F8_E4M3)
        has_special = prim_has_nan(values, PRIM_STEPS * lane_count);
    if (!has_special) return;
    const uint32_t nan = type == PRIM_F32 ? PRIM_F32_NAN : prim_minifloat(type).nan;
    PRIM_FOR_ELEMENTS {
        const float value = values[PRIM_ELEMENT];
        const uint32_t infinity = prim_minifloat(PRIM_F8_E5M2).infinity | (value < 0 ? 0x80 : 0);
        if (!(fabsf(value) <= limit))
            prim_replace_lane(&vectors[step], lane, bits,
                              type == PRIM_F8_E5M2 && value == value ? infinity : nan);
    }
}

/* An f4's code is the least of three lines over its magnitude, rounded, and at most 7. Adding 2^23
 * rounds, and leaves the code in the low bits. The other bits are taken off a whole word at once.
 */
PRIM_INLINE void prim_encode_f4_vectors(prim_vector_t *vectors, const float *values,
                                        int lane_count) {
    const uint32_t ones = 0x11111111u >> (32 - 4 * lane_count);
    PRIM_FOR(step, PRIM_STEPS) {
        uint32_t codes = 0, signs = 0;
        PRIM_FOR(i, lane_count) {
            const float value = values[(step + 1) * lane_count - 1 - i], magnitude = fabsf(value);
            const float sum =
                fminf(fminf(fmaf(magnitude, 2.0f, 0x1p23f), magnitude + (0x1p23f + 2)),
                      fminf(fmaf(magnitude, 0.5f, 0x1p23f + 4), 0x1p23f + 7));
            codes = codes * 16 + prim_f32_to_bits(sum);
            signs = (uint32_t)(((uint64_t)signs << 32 | prim_f32_to_bits(value)) >> 28);
        }
        vectors[step].word[0] = (codes - ones * 0x4B000000u) | (signs & ones * 8);
    }
    if (!prim_has_nan(values, PRIM_STEPS * lane_count)) return;
    PRIM_FOR_ELEMENTS {
        const float value = values[PRIM_ELEMENT];
        if (value != value) prim_replace_lane(&vectors[step], lane, 4, 0);
    }
}

PRIM_INLINE void prim_encode_floats(prim_vector_t *vectors, const float *values, int lane_count,
                                    int type, bool saturate) {
    const int bits = prim_type_bits(type);
    if (type == PRIM_F32) {
        PRIM_FOR_ELEMENTS vectors[step].word[lane] = prim_f32_to_bits(values[PRIM_ELEMENT]);
        prim_replace_special_lanes(vectors, values, lane_count, type, saturate);
        return;
    }
#if PRIM_HAS_PAIRS
    if (prim_encodes_pairs(type)) {
        PRIM_FOR_PAIRS prim_set_lane(&vectors[step], pair, 2 * bits,
                                     prim_encode_pair(&values[step * lane_count + 2 * pair], type));
        prim_replace_special_lanes(vectors, values, lane_count, type, saturate);
        return;
    }
#endif
    PRIM_FOR_ELEMENTS prim_set_lane(&vectors[step], lane, bits,
                                    prim_encode_float(values[PRIM_ELEMENT], type, saturate));
}

PRIM_INLINE void prim_encode_float_vectors(prim_vector_t *vectors, const float *values,
                                           int lane_count, int type, int bits, bool saturate) {
    if (bits == 16) {
        if (type == PRIM_BF16)
            prim_encode_floats(vectors, values, lane_count, PRIM_BF16, false);
        else
            prim_encode_floats(vectors, values, lane_count, PRIM_F16, false);
    } else if (bits == 8) {
        if (type == PRIM_F8_E4M3)
            prim_encode_floats(vectors, values, lane_count, PRIM_F8_E4M3, saturate);
        else
            prim_encode_floats(vectors, values, lane_count, PRIM_F8_E5M2, saturate);
    } else if (lane_count <= 4 && bits == 32) {
        prim_encode_floats(vectors, values, lane_count, PRIM_F32, false);
    } else {
        prim_encode_f4_vectors(vectors, values, lane_count);
    }
}

#ifndef PRIM_HAS_SATURATING_PACK
/* Shifts `packed` up by two lanes of 4, 8 or 16 bits, and puts two saturated integers below it. */
PRIM_INLINE uint32_t prim_pack_saturated(uint32_t packed, int32_t high, int32_t low, int type) {
    const int bits = prim_type_bits(type);
    const int32_t lowest = (int32_t)prim_get_integer_min(type), mask = (1 << bits) - 1;
    packed = packed << bits | (uint32_t)(prim_clamp_s32(high, lowest, lowest + mask) & mask);
    return packed << bits | (uint32_t)(prim_clamp_s32(low, lowest, lowest + mask) & mask);
}
#endif

PRIM_INLINE void prim_pack_integers(prim_vector_t *vectors, const int32_t *integers, int lane_count,
                                    int type) {
    PRIM_FOR_PAIRS {
        const int lane = lane_count - 2 - 2 * pair, w = lane * prim_type_bits(type) / 32;
        vectors[step].word[w] = prim_pack_saturated(
            vectors[step].word[w], integers[PRIM_ELEMENT + 1], integers[PRIM_ELEMENT], type);
    }
}

/* Saturates, to an integer type of up to 16 bits, or bool. */
PRIM_INLINE void prim_encode_small_integers(prim_vector_t *vectors, const int32_t *integers,
                                            int lane_count, int type, int bits) {
    if (bits == 8 && type == PRIM_S8)
        prim_pack_integers(vectors, integers, lane_count, PRIM_S8);
    else if (bits == 8)
        prim_pack_integers(vectors, integers, lane_count, PRIM_U8);
    else if (bits == 4 && type == PRIM_S4)
        prim_pack_integers(vectors, integers, lane_count, PRIM_S4);
    else if (bits == 4)
        prim_pack_integers(vectors, integers, lane_count, PRIM_U4);
    else if (type == PRIM_S16)
        prim_pack_integers(vectors, integers, lane_count, PRIM_S16);
    else
        prim_pack_integers(vectors, integers, lane_count, PRIM_U16);
}

#endif

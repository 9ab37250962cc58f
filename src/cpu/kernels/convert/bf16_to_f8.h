/* bf16 to f8 under one scale, in 16-bit lanes. While a code is normal, it is a step function of the
 * source's bits that repeats in every binade. Its steps are at least 7 significands apart, so among
 * 8 neighbours it is (bits + offset) >> shift, with one offset for each such interval. */
#ifndef PRIM_CPU_KERNELS_CONVERT_BF16_TO_F8_H
#define PRIM_CPU_KERNELS_CONVERT_BF16_TO_F8_H

#include "cpu/kernels/convert/fast_batch.h"

constexpr int INTERVAL_COUNT = 16;
constexpr int INTERVAL_LENGTH = 8;

/* An interval's offset is `base` plus its byte. */
typedef struct {
    vec_s16_t base;
    vec_t bytes;
} f8_offsets_t;

/* `scale` is positive, in a list with reciprocals; or nullptr for none. */
PRIM_INLINE f8_offsets_t compute_f8_offsets(const char *scale, int type) {
    static const int32_t first_significands[INTERVAL_COUNT] = {0,  8,  16, 24, 32, 40,  48,  56,
                                                               64, 72, 80, 88, 96, 104, 112, 120};
    const prim_minifloat_t format = prim_minifloat(type);
    const int dropped_bits = 23 - format.mantissa_bits, shift = 7 - format.mantissa_bits;
    int32_t offsets[INTERVAL_COUNT];
    for (int i = 0; i < INTERVAL_COUNT; i += VEC_F32_COUNT) {
        vec_s32_t bits = (vec_s32_t)vec_load(first_significands + i) + (127 << 7);
        vec_s32_t least = vec_splat(1u << 31);
        for (int j = 0; j < INTERVAL_LENGTH; j++, bits += 1) {
            const vec_f32_t value = (vec_f32_t)(bits << 16);
            const vec_s32_t quotient =
                (vec_s32_t)(scale ? divide_by_reciprocal(value, scale) : value);
            const vec_s32_t code =
                (quotient + ((1 << (dropped_bits - 1)) - 1) + (quotient >> dropped_bits & 1)) >>
                dropped_bits;
            least = (vec_s32_t)vec_max_integers((vec_t)least, (vec_t)((code << shift) - bits), 32,
                                                true);
        }
        vec_store(offsets + i, (vec_t)least);
    }
    /* Offsets differ by less than a binade. */
    const int32_t base = offsets[0] - 128;
    uint8_t bytes[INTERVAL_COUNT];
    for (int i = 0; i < INTERVAL_COUNT; i++)
        bytes[i] = (uint8_t)(offsets[i] - base);
    return (f8_offsets_t){splat_s16(base - ((127 - format.bias) << 7)), vec_broadcast_lane(bytes)};
}

/* Returns false, with nothing stored, if a value is not finite or its code may be subnormal. */
PRIM_INLINE bool encode_with_f8_offsets(const f8_offsets_t *offsets, batch_t batch, int type) {
    const prim_minifloat_t format = prim_minifloat(type);
    const int min_normal = 1 << format.mantissa_bits;
    /* Under this code of the step function, a value rounds to 0. */
    const int min_nonzero = -format.mantissa_bits * min_normal;
    vec_t bits[2], magnitudes[2], codes[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        bits[half] = vec_load(batch.src + half * VEC_BYTES);
        magnitudes[half] = (vec_t)((vec_u16_t)bits[half] & 0x7FFF);
        const vec_t intervals = (vec_t)(((vec_u16_t)bits[half] >> 3 & 15) | 0x8000);
        codes[half] = (vec_t)(((vec_s16_t)magnitudes[half] + offsets->base +
                               (vec_s16_t)vec_lookup(offsets->bytes, intervals)) >>
                              (7 - format.mantissa_bits));
    }
    const vec_t subnormal_count = splat_byte(min_normal - min_nonzero);
    const vec_t is_subnormal =
        vec_min_u8(vec_narrow(codes[0], codes[1], 8, true) - (uint8_t)min_nonzero,
                   subnormal_count) ^
        subnormal_count;
    const vec_u16_t largest = (vec_u16_t)vec_max_integers(magnitudes[0], magnitudes[1], 16, true);
    if (__builtin_expect(vec_any(is_subnormal | (vec_t)((largest + 0x80) & 0x8000)), 0))
        return false;
    const vec_t results =
        vec_min_u8(vec_narrow(codes[0], codes[1], 8, false), splat_byte((int)format.largest)) |
        (vec_narrow(bits[0], bits[1], 8, true) & 0x80);
    store_bytes(batch.dst, vec_restore_order(results, 1), 8, batch.is_nontemporal);
    return true;
}

#endif

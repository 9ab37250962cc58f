/* Vectors of VEC_BYTES, and the contract of an ISA. A lane is 128 bits of a vector.
 *
 * To port prim, write isa/<name>/vector.h, add prim_add_isa(<name> <flags>) to CMakeLists.txt, and
 * detect the ISA in isa/dispatch.c. The header defines these macros, then includes this file:
 *   VEC_BYTES                   16, 32 or 64
 *   VEC_WINDOW                  bytes that vec_shuffle_merge selects from: VEC_BYTES or half of it
 *   VEC_NAME                    a string, for prim_isa_t.name and the ISA's symbols
 *   VEC_ISA, VEC_NARROWER       its table's symbol; and the next narrower table's address, or NULL
 *   VEC_ISA_WITH_PAIR_SHUFFLES  optional: a second table, whose shuffle.c has VEC_SHUFFLES_PAIRS
 *   VEC_ROUNDING_SATURATES      see vec_round_to_s32
 *   VEC_HAS_NATIVE_CONVERSIONS  1 if f16 conversions, vec_fma and vec_lookup are instructions. At 0
 *                               the fused conversion kernels are not built
 *
 * It then defines these functions. Loads read only the bytes named, at any alignment. Arguments
 * that select a width or a signedness are constants.
 *
 * Memory
 *   vec_stream(dst, v)              an aligned non-temporal store
 *   vec_finish_streaming()          the fence that orders such stores
 *   vec_load_lanes(addresses)       each lane from its own address
 *   vec_broadcast_lane(src)         16 bytes, in every lane
 *   vec_load_window(src)            VEC_WINDOW bytes, repeated to fill the vector
 *   vec_widen(src, bits, signed)    VEC_F32_COUNT integers of 4, 8 or 16 bits, to 32 bits
 *   vec_widen_bytes(src, signed)    VEC_BYTES / 2 bytes, to 16 bits
 *   vec_from_bf16(src)              VEC_F32_COUNT bf16 values, to f32
 * Shuffles
 *   vec_zip(a, b, width, high)      interleaves the low or high halves of each lane
 *   vec_prepare_zip(v)              permutes v so that its low and high zips are in memory order
 *   vec_lookup(table, indices)      in each lane, table[index % 16], or 0 for an index from 128 on
 *   vec_shuffle_merge(v, window, mask)  window[mask], or v's byte where mask is PRIM_SHUFFLE_ZERO;
 *                                   v is 0 in the other bytes
 *   vec_narrow(a, b, bits, signed)  saturates signed integers to `bits`, half their width. Each
 *                                   lane of the result has that lane of a, then that of b
 *   vec_restore_order(v, rounds)    puts the result of one or two such rounds in element order
 *   vec_join(low, high)             two half vectors as one
 *   vec_pack_nibbles(v)             bytes below 16, as a half vector of pairs, low nibble first
 * Integers and masks. A mask's elements are all ones or all zeros.
 *   vec_select(mask, a, b)          of 32-bit elements: a where the mask is set
 *   vec_any(mask)                   whether any bit is set; it takes any vector
 *   vec_min_u8(a, b)
 *   vec_max_integers(a, b, bits, signed)  of 16 or 32 bits
 *   vec_add_saturating(a, b)        of s16
 *   vec_add_halves(v, factor)       of each 32 bits, the high half plus the low half times factor.
 *                                   Unspecified where a half is 2^15 or more
 *
 * Floats, which round to nearest even and keep subnormals
 *   vec_min, vec_max, vec_min_f64, vec_max_f64  either operand or a NaN, if one is a NaN
 *   vec_round(v, truncate)          to an integral float
 *   vec_round_to_s32(v)             with VEC_ROUNDING_SATURATES, saturates and gives 0 for a NaN;
 *                                   without, gives INT32_MIN for an overflow or a NaN
 *   vec_from_f16, vec_to_f16        from and to a half vector. PRIM_F32_NAN becomes 0x7E00
 *   vec_fma(a, b, c)                a * b + c. Rounds once with VEC_HAS_NATIVE_CONVERSIONS
 *
 * Only with VEC_HAS_NATIVE_CONVERSIONS
 *   vec_has_nan(four)               whether four vectors hold a NaN
 *   vec_has_min_s16(pair)           whether two vectors hold INT16_MIN */
#ifndef PRIM_CPU_KERNELS_VECTOR_TYPES_H
#define PRIM_CPU_KERNELS_VECTOR_TYPES_H

#include "common/integer.h"
#include "cpu/kernels/kernel_table.h"

typedef uint8_t vec_t __attribute__((vector_size(VEC_BYTES)));
typedef int8_t vec_s8_t __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_s16_t __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t vec_u16_t __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec_s32_t __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t vec_u32_t __attribute__((vector_size(VEC_BYTES)));
typedef int64_t vec_s64_t __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_u64_t __attribute__((vector_size(VEC_BYTES)));
typedef float vec_f32_t __attribute__((vector_size(VEC_BYTES)));
typedef double vec_f64_t __attribute__((vector_size(VEC_BYTES)));
typedef uint8_t vec_half_t __attribute__((vector_size(VEC_BYTES / 2)));

enum { VEC_F32_COUNT = VEC_BYTES / 4, VEC_LANE_COUNT = VEC_BYTES / PRIM_LANE_BYTES };

/* For loops whose count is a constant once inlined, so that arrays of vectors stay in registers.
 * Clang unrolls them unasked, and instrumented code only takes longer to compile. */
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Follows the declaration of a symbol that files of one ISA share, to give each ISA its own. */
#define ISA_SYMBOL(name) __asm__("prim_" VEC_NAME "_" #name)

#define KERNEL(name)                                                                               \
    static void name(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,     \
                     prim_dim_t outer_count)

PRIM_INLINE vec_t vec_load(const void *from) {
    vec_t vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

PRIM_INLINE void vec_store(void *to, vec_t vector) {
    memcpy(to, &vector, sizeof vector);
}

PRIM_INLINE void vec_stream(void *to, vec_t vector);

PRIM_INLINE void vec_store_or_stream(void *to, vec_t vector, bool is_nontemporal) {
    if (__builtin_expect(is_nontemporal, 0))
        vec_stream(to, vector);
    else
        vec_store(to, vector);
}

PRIM_INLINE void prefetch_bytes(uintptr_t start, prim_dim_t bytes) {
    for (uintptr_t line = start & -(uintptr_t)PRIM_CACHE_LINE; line < start + (uintptr_t)bytes;
         line += PRIM_CACHE_LINE)
        __builtin_prefetch((const char *)line);
}

PRIM_INLINE vec_s32_t vec_splat(uint32_t bits) {
    return (vec_s32_t)((vec_u32_t){0} + bits);
}

PRIM_INLINE vec_f32_t vec_splat_f32(float value) {
    return (vec_f32_t)vec_splat(prim_f32_to_bits(value));
}

#endif

/* Passes over arrays in the L1 cache. Every conversion is a chain of them, so the code grows with
 * the number of types and not with the number of pairs. */
#ifndef PRIM_CPU_KERNELS_CONVERT_PASSES_H
#define PRIM_CPU_KERNELS_CONVERT_PASSES_H

#include "cpu/kernels/convert/codec.h"

/* The second input of an arithmetic pass. */
typedef struct {
    const char *values; /* a parameter's f32 or s32 values, or old dst in the compute type */
    int stride;         /* bytes between a parameter's values: 4, or 0 if one vector serves all */
    float beta;
} argument_t;

/* `count` is a positive multiple of BATCH_LENGTH. `out` and `in` do not overlap. */
typedef void pass_t(char *out, const char *in, int count, const argument_t *argument);

#define PASS(name)                                                                                 \
    static void name(char *out, const char *in, int count,                                         \
                     [[maybe_unused]] const argument_t *argument)

/* Loops over element index `i`, in vectors of `length` elements. */
#define FOR_EACH_INDEX(length)                                                                     \
    for (prim_dim_t first = 0; first < count; first += BATCH_VECTORS * (length))                   \
    UNROLLED for (prim_dim_t v = 0, i = first; v < BATCH_VECTORS; v++, i += (length))

constexpr int TYPE_COUNT = PRIM_E8M0 + 1;

/* The steps of the formula in one floating-point compute type. */
typedef struct {
    pass_t *subtract_float_zero_point, *multiply_by_scale, *add_old_dst, *divide_by_scale;
    pass_t *truncate;
    pass_t *round_and_add_zero_point; /* exact unless the sum saturates a dst of half the width */
} arithmetic_passes_t;

/* Arrays of f32 and s32. Tables are indexed by the other type, of up to 32 bits. */
typedef struct {
    pass_t *to_f32[TYPE_COUNT], *from_f32[TYPE_COUNT];
    pass_t *from_f32_unsaturated[TYPE_COUNT];          /* to f8 */
    pass_t *to_s32[TYPE_COUNT], *from_s32[TYPE_COUNT]; /* saturating */
    /* These two take s32 or u32, and are indexed by whether it is signed. */
    pass_t *subtract_zero_point_to_f32[2];
    pass_t *round_to_odd[2]; /* so that f32 holds it exactly, and bf16 rounds it correctly */
    arithmetic_passes_t arithmetic;
} passes_32_t;

/* An integer of up to 90 bits is two s64 limbs: high * 2^32 + low. */
constexpr int LIMBS_BITS = 128;

/* Arrays of f64, 64-bit integers and limbs. Pairs are indexed by whether the integer is signed. */
typedef struct {
    pass_t *f32_to_f64, *f64_to_f32, *f64_to_odd_f32, *canonicalize_nans;
    pass_t *s32_to_f64, *f64_to_s32, *f64_to_nonzero_s32;
    pass_t *integer_to_f64[2], *integer_to_odd_f64[2], *f64_to_integer[2];
    pass_t *widen_integer[2];                /* from 32 bits */
    pass_t *saturate_integer[2][TYPE_COUNT]; /* to another integer type of 32 or 64 bits */
    arithmetic_passes_t arithmetic;
    pass_t *subtract_integer_zero_point; /* from f64 */
    pass_t *integer_to_limbs[2], *limbs_to_integer[2];
    pass_t *f64_to_limbs, *limbs_to_f64, *limbs_to_odd_f64;
    pass_t *subtract_zero_point_from_limbs, *add_zero_point_to_limbs, *add_old_dst_to_limbs[2];
} passes_64_t;

extern const passes_32_t passes_32 ISA_SYMBOL(passes_32);
extern const passes_64_t passes_64 ISA_SYMBOL(passes_64);

#endif

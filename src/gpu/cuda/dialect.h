/* CUDA's spelling of what the kernels and the number rules need. */
#ifndef PRIM_GPU_CUDA_DIALECT_H
#define PRIM_GPU_CUDA_DIALECT_H

#include <prim/prim.h>

#define PRIM_INLINE static __device__ __forceinline__
#define PRIM_HAS_F64 1
#define PRIM_GLOBAL
#define PRIM_SHARED
#define PRIM_TABLE
#define PRIM_WARP_SIZE 32
#define PRIM_UNROLL _Pragma("unroll")
#define PRIM_UNROLL_BY_8 _Pragma("unroll 8")
#define PRIM_NO_UNROLL _Pragma("unroll 1")

#define prim_f32_from_bits __uint_as_float
#define prim_f32_to_bits __float_as_uint
#define prim_f64_from_bits(bits) __longlong_as_double((long long)(bits))
#define prim_f64_to_bits(value) ((uint64_t)__double_as_longlong(value))
#define prim_leading_zeros(nonzero) __clzll((long long)(nonzero))
#define prim_multiply_high __umulhi
#define prim_round_to_s32 __float2int_rn /* saturates, and gives 0 for NaN */
#define prim_is_unordered(a, b) ((a) != (a) || (b) != (b))
#define prim_get_reciprocal __frcp_rn
#define prim_barrier __syncthreads
#define prim_exchange_in_warp(value, distance) __shfl_xor_sync(~0u, value, distance)
#define prim_atomic_compare_exchange atomicCAS
#define prim_atomic_max atomicMax
#define prim_atomic_add atomicAdd

/* From sm_90 on, a kernel may start while the stream's previous one ends. It finds its addresses
 * meanwhile, and calls this before it touches global memory. */
PRIM_INLINE void prim_wait_for_inputs(void) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* The compiler computes such a value once, here, and nothing that depends on it any earlier. */
PRIM_INLINE uint32_t prim_pin_u32(uint32_t value) {
    asm volatile("" : "+r"(value));
    return value;
}

PRIM_INLINE int64_t prim_pin_s64(int64_t value) {
    asm volatile("" : "+l"(value));
    return value;
}

/* Lets the stream's next kernel start in that way. It still waits for this one's results. */
PRIM_INLINE void prim_release_next_launch(void) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* `high`, whose low bytes are zeros, with byte_count bytes of `word` in their place. */
#define PRIM_HAS_BYTE_PERMUTE 1
PRIM_INLINE uint32_t prim_insert_bytes(uint32_t high, uint32_t word, int first_byte,
                                       int byte_count) {
    return __byte_perm(word, high,
                       0x7600 | (byte_count == 2 ? first_byte + 1 : 5) << 4 | first_byte);
}

/* Shifts `packed` up by two lanes of 4, 8 or 16 bits, and puts two saturated integers below it. */
#define PRIM_HAS_SATURATING_PACK 1
#define PRIM_PACK(constant, name)                                                                  \
    if (type == (constant))                                                                        \
    asm("cvt.pack.sat." name ".s32.b32 %0, %1, %2, %0;" : "+r"(packed) : "r"(high), "r"(low))
#define PRIM_PACK_WORD(constant, name)                                                             \
    if (type == (constant))                                                                        \
    asm("cvt.pack.sat." name ".s32 %0, %1, %2;" : "=r"(packed) : "r"(high), "r"(low))

PRIM_INLINE uint32_t prim_pack_saturated(uint32_t packed, int32_t high, int32_t low, int type) {
    PRIM_PACK(PRIM_S4, "s4");
    PRIM_PACK(PRIM_U4, "u4");
    PRIM_PACK(PRIM_S8, "s8");
    PRIM_PACK(PRIM_U8, "u8");
    PRIM_PACK_WORD(PRIM_S16, "s16");
    PRIM_PACK_WORD(PRIM_U16, "u16");
    return packed;
}

/* Addresses are real, so there are no buffers to pass around. */
typedef int prim_buffers_t;

/* Not __cvta_global_to_generic(), with which nvcc 13.0 never finishes. */
PRIM_INLINE uint8_t *prim_assume_global(uint8_t *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

PRIM_INLINE uint8_t *prim_resolve(prim_buffers_t, uint64_t address) {
    return prim_assume_global((uint8_t *)address);
}

/* ---- Two conversions in one instruction. The first lane is in the low bits. ----
 * These are the instructions behind the conversions of cuda_fp16.h, cuda_bf16.h and cuda_fp8.h.
 * All round once, to nearest even, and keep subnormals. scripts/check-gpu tries every input. */
#define PRIM_HAS_PAIRS 1
#define PRIM_HAS_F8_PAIRS (__CUDA_ARCH__ >= 890)

PRIM_INLINE bool prim_decodes_pairs(int type) {
    return type == PRIM_F16 || type == PRIM_F8_E5M2 || (type == PRIM_F8_E4M3 && PRIM_HAS_F8_PAIRS);
}

PRIM_INLINE bool prim_encodes_pairs(int type) {
    return type == PRIM_F16 || type == PRIM_BF16 ||
           ((type == PRIM_F8_E4M3 || type == PRIM_F8_E5M2) && PRIM_HAS_F8_PAIRS);
}

PRIM_INLINE void prim_decode_pair(float *t, uint32_t bits, int type) {
    /* An e5m2 is the high byte of an f16. */
    if (type == PRIM_F8_E5M2) bits = (bits & 0xFF) << 8 | (bits & 0xFF00) << 16;
#if PRIM_HAS_F8_PAIRS
    if (type == PRIM_F8_E4M3) asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(bits) : "h"((uint16_t)bits));
#endif
    asm("cvt.f32.f16 %0, %1;" : "=f"(t[0]) : "h"((uint16_t)bits));
    asm("cvt.f32.f16 %0, %1;" : "=f"(t[1]) : "h"((uint16_t)(bits >> 16)));
}

/* f16 and bf16 overflow to infinity, and the f8 types saturate. A NaN sets all bits but the sign.
 */
PRIM_INLINE uint32_t prim_encode_pair(const float *t, int type) {
    uint32_t wide = 0;
    uint16_t narrow = 0;
    if (type == PRIM_F16) asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(wide) : "f"(t[0]), "f"(t[1]));
    if (type == PRIM_BF16) asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(wide) : "f"(t[0]), "f"(t[1]));
#if PRIM_HAS_F8_PAIRS
    if (type == PRIM_F8_E4M3)
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;" : "=h"(narrow) : "f"(t[0]), "f"(t[1]));
    if (type == PRIM_F8_E5M2)
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %2, %1;" : "=h"(narrow) : "f"(t[0]), "f"(t[1]));
#endif
    return wide | narrow;
}

#endif

/* OpenCL C's spelling of what the kernels and the number rules need. The host defines the data
 * types' enumerators in the build options. */
#pragma OPENCL FP_CONTRACT OFF

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PRIM_HAS_F64 1
#else
#define PRIM_HAS_F64 0
#endif

/* A GPU needs constant indices to keep arrays in registers. On a CPU, that much code would make
 * the first call several times longer. */
#ifdef IS_CPU_DEVICE
#define PRIM_INLINE static
#define PRIM_UNROLL _Pragma("unroll 1")
#else
#define PRIM_INLINE static inline __attribute__((always_inline))
#define PRIM_UNROLL _Pragma("unroll")
#endif
#define PRIM_HAS_PAIRS 0
#define PRIM_GLOBAL __global
#define PRIM_SHARED __local
#define PRIM_NO_UNROLL _Pragma("unroll 1")
#define PRIM_UNROLL_BY_8
#define PRIM_TABLE __local
#define PRIM_WARP_SIZE 1u

#define uint8_t uchar
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#define copysignf copysign
#define fabsf fabs
#define fmaf fma
#define fmaxf fmax
#define fminf fmin
#define rintf rint
#define truncf trunc

#define prim_f32_from_bits(bits) as_float((uint)(bits))
#define prim_f32_to_bits(value) as_uint((float)(value))
#define prim_f64_from_bits(bits) as_double((ulong)(bits))
#define prim_f64_to_bits(value) as_ulong((double)(value))
#define prim_leading_zeros(nonzero) ((int)clz((ulong)(nonzero)))
#define prim_multiply_high(a, b) mul_hi((uint)(a), (uint)(b))
#define prim_round_to_s32 convert_int_sat_rte
#define prim_get_reciprocal(value) (1 / (value))
#define prim_is_unordered isunordered
#define prim_exchange_in_warp(value, distance) (value)
#define prim_atomic_compare_exchange atomic_cmpxchg
#define prim_atomic_max atomic_max
#define prim_atomic_add atomic_add
#define prim_assume_global(pointer) (pointer)
#define prim_pin_u32(value) (value)
#define prim_pin_s64(value) (value)
#define prim_wait_for_inputs()
#define prim_barrier() barrier(CLK_LOCAL_MEM_FENCE)

typedef __global uchar *prim_buffer_t;
typedef __local const prim_buffer_t *prim_buffers_t;

#define prim_resolve(buffers, address)                                                             \
    ((buffers)[(address) >> PRIM_BUFFER_SHIFT] + ((address) & ((1ul << PRIM_BUFFER_SHIFT) - 1)))

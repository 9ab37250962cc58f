/* The mock driver's kernels: the library's kernel source, run on the host one thread at a time. */
#include "mock.h"

#include "common/convert.h"

#include <fenv.h>
#include <stdlib.h>

/* Forcing every call inline would take minutes to compile. */
#undef PRIM_INLINE
#define PRIM_INLINE static inline

#define PRIM_GLOBAL
#define PRIM_SHARED
#define PRIM_UNROLL
#define PRIM_NO_UNROLL
#define PRIM_UNROLL_BY_8
#define PRIM_TABLE
#define PRIM_WARP_SIZE 1u
#define prim_multiply_high(a, b) ((uint32_t)((uint64_t)(a) * (b) >> 32))
#define prim_resolve(buffers, address) ((uint8_t *)(uintptr_t)(address))
#define prim_get_reciprocal(value) (1 / (value))
#define prim_is_unordered isunordered
#define prim_exchange_in_warp(value, distance) (value)
#define prim_assume_global(pointer) (pointer)
#define prim_pin_u32(value) (value)
#define prim_pin_s64(value) (value)
#define prim_wait_for_inputs() (void)0
#define prim_barrier() (void)0 /* all of a block's threads start before any of them finishes */
#define prim_atomic_compare_exchange __sync_val_compare_and_swap
#define prim_atomic_add __sync_fetch_and_add
#define prim_atomic_max(address, value) (*(address) = *(address) > (value) ? *(address) : (value))

typedef int prim_buffers_t;
/* Aligned as CUDA's are, so that the alignment check traps where a GPU would fault. */
typedef struct {
    alignas(16) uint32_t x;
    uint32_t y, z, w;
} uint4;
typedef struct {
    alignas(8) uint32_t x;
    uint32_t y;
} uint2;

static int32_t prim_round_to_s32(float value) {
    if (value != value) return 0;
    return value >= 0x1p31f ? INT32_MAX : value <= -0x1p31f ? INT32_MIN : (int32_t)rintf(value);
}

/* Stand-ins for an H100's conversions of pairs, with a NaN of their own as those have. */
#define PRIM_HAS_PAIRS 1
#define prim_decodes_pairs(type) ((type) != PRIM_BF16 && (type) != PRIM_F4_E2M1)
#define prim_encodes_pairs(type) ((type) != PRIM_F4_E2M1)

static int get_lane_bits(int type) {
    return prim_type_bits(type) == 8 ? 8 : 16;
}

static void prim_decode_pair(float *t, uint32_t bits, int type) {
    const int width = get_lane_bits(type);
    t[0] = prim_decode_float(bits & ((1u << width) - 1), type);
    t[1] = prim_decode_float(bits >> width, type);
}

static uint32_t prim_encode_pair(const float *t, int type) {
    const int width = get_lane_bits(type);
    uint32_t pair = 0;
    for (int lane = 1; lane >= 0; lane--)
        pair = pair << width | (!__builtin_isnan(t[lane]) ? prim_encode_float(t[lane], type, true)
                                                          : (1u << (width - 1)) - 1);
    return pair;
}

#include "gpu/kernels/entry.h"

struct CUfunc_st {
    const char *name;
    int family;
    prim_variant_t variant;
};

#define DESCRIBE(name, family, pipeline, lane_count, src_bits, dst_bits)                           \
    {#name, family, {pipeline, lane_count, {src_bits, dst_bits}}},
static struct CUfunc_st functions[] = {PRIM_KERNELS(DESCRIBE)};

size_t mock_get_parameter_bytes(CUfunction kernel) {
    const bool is_small = kernel->variant.lane_count == PRIM_HAS_SMALL_TABLE;
    return sizeof(uint64_t) * (is_small ? PRIM_SMALL_TABLE_WORDS : PRIM_CUDA_TABLE_WORDS);
}

const unsigned mock_block_threads = PRIM_THREADS;

CUfunction mock_find_kernel(const char *name) {
    for (size_t f = 0; f < sizeof functions / sizeof *functions; f++)
        if (strcmp(functions[f].name, name) == 0) return &functions[f];
    return nullptr;
}

/* Blocks run last to first, so that a result which depends on their order is wrong. */
void mock_run_kernel(CUfunction kernel, const void *parameters) {
    fenv_t caller_environment; /* whose rounding and flush-to-zero flags would not reach a GPU */
    fegetenv(&caller_environment);
    fesetenv(FE_DFL_ENV);
    const size_t shared_bytes = (size_t)PRIM_SHARED_BYTES_OF(kernel->family);
    prim_work_t work = {.shared = malloc(shared_bytes)};
    prim_chunk_t *chunks = malloc(PRIM_THREADS * sizeof *chunks);
    if (!work.shared || !chunks) abort();
    for (uint32_t block = PRIM_HEADER(parameters)->block_count; block-- > 0;) {
        memset(work.shared, 0xCD, shared_bytes);
        prim_find_job(&work, parameters, block);
        for (work.thread = 0; work.thread < PRIM_THREADS; work.thread++)
            prim_start_block(&work, &chunks[work.thread], kernel->family, kernel->variant);
        for (work.thread = 0; prim_has_barrier(kernel->family) && work.thread < PRIM_THREADS;
             work.thread++)
            prim_finish_block(&work, &chunks[work.thread], kernel->family, kernel->variant);
    }
    free(chunks);
    free(work.shared);
    fesetenv(&caller_environment);
}

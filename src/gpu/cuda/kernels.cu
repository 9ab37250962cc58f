/* CUDA's entry points. */
#include "gpu/cuda/dialect.h"

#include "gpu/kernels/entry.h"

/* Blocks on a multiprocessor: the most that leave sm_90 enough registers not to spill. */
static constexpr int get_hopper_min_blocks(int family, prim_variant_t variant) {
    const bool is_aligned = variant.bits[PRIM_SRC] != 0, has_8_lanes = variant.lane_count == 8;
    if (variant.pipeline <= PRIM_PIPELINE_INDEXED_COPY)
        return is_aligned                                                             ? 12
               : family == PRIM_FAMILY_ROWS && variant.pipeline == PRIM_PIPELINE_COPY ? 10
                                                                                      : 9;
    if (variant.pipeline == PRIM_PIPELINE_WIDE) return family == PRIM_FAMILY_TILES ? 3 : 4;
    if (family == PRIM_FAMILY_TILES) return variant.pipeline == PRIM_PIPELINE_PER_VECTOR ? 5 : 4;
    if (family == PRIM_FAMILY_GROUPS) return has_8_lanes ? 5 : 6 + is_aligned;
    if (variant.pipeline != PRIM_PIPELINE_PER_VECTOR) return is_aligned ? 6 : has_8_lanes ? 4 : 5;
    if (!is_aligned) return has_8_lanes ? 6 : 7;
    const bool divides = variant.bits[PRIM_DST] <= 8;
    return has_8_lanes ? 8 - divides : divides ? 9 : 12;
}

/* From sm_100 on the compiler needs more registers for the same code. So does sm_80, which
 * encodes f8 in software, after a 4-bit source. */
static constexpr int get_min_blocks(int family, prim_variant_t variant) {
    const int block_count = get_hopper_min_blocks(family, variant);
#if __CUDA_ARCH__ >= 1000
    return block_count * 3 / 4;
#elif __CUDA_ARCH__ < 890
    return variant.bits[PRIM_SRC] == 4 && variant.bits[PRIM_DST] == 8 ? 4 : block_count;
#else
    return block_count;
#endif
}

template <int lane_count> struct table_t {
    uint64_t
        words[lane_count == PRIM_HAS_SMALL_TABLE ? PRIM_SMALL_TABLE_WORDS : PRIM_CUDA_TABLE_WORDS];
};

/* __grid_constant__ lets a thread index the table where it lies, with no copy of its own. */
#define DEFINE_KERNEL(name, family, pipeline, lane_count, src_bits, dst_bits)                      \
    extern "C" __global__ void __launch_bounds__(                                                  \
        PRIM_THREADS, get_min_blocks(family, {pipeline, lane_count, {src_bits, dst_bits}}))        \
        name(const __grid_constant__ table_t<lane_count> table) {                                  \
        __shared__ __align__(PRIM_VECTOR_BYTES) uint8_t shared[PRIM_SHARED_BYTES_OF(family)];      \
        prim_work_t work = {table.words, 0, shared, 0, threadIdx.x};                               \
        if (PRIM_HEADER(table.words)->releases_next_launch) prim_release_next_launch();            \
        prim_run_block(&work, table.words, blockIdx.x, family,                                     \
                       {pipeline, lane_count, {src_bits, dst_bits}});                              \
    }

PRIM_KERNELS(DEFINE_KERNEL)

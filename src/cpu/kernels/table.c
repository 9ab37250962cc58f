/* One ISA's table. Like the other kernel files, it is compiled once for each ISA, with that ISA's
 * vector.h on the include path. */
#include "cpu/kernels/entry_points.h"

static void fence_non_temporal_stores(void) {
    vec_finish_streaming();
}

#define COMMON_FIELDS                                                                              \
    .name = "simd:" VEC_NAME, .narrower = VEC_NARROWER, .vector_bytes = VEC_BYTES,                 \
    .window_bytes = VEC_WINDOW, .runs = run_kernels, .batched_copy = copy_entries,                 \
    .splat_any_width = splat_any_width, .reverse = reverse_runs, .transpose = transpose_kernels,   \
    .transpose_any_width = transpose_any_width, .transpose_skewed = transpose_skewed,              \
    .transpose_nibbles = transpose_nibbles, .convert = run_conversion,                             \
    .range_kernels = &range_kernels, .fence_non_temporal_stores = fence_non_temporal_stores

const prim_isa_t VEC_ISA = {COMMON_FIELDS, .shuffle_unit = 1, .shuffle = shuffle_kernels};

#ifdef VEC_ISA_WITH_PAIR_SHUFFLES
const prim_isa_t VEC_ISA_WITH_PAIR_SHUFFLES = {COMMON_FIELDS, .shuffle_unit = 2,
                                               .shuffle = pair_shuffle_kernels};
#endif

#include "gpu/device.h"

#define DESCRIBE(name, family, pipeline, lane_count, src_bits, dst_bits)                           \
    {#name, family, {pipeline, lane_count, {src_bits, dst_bits}}},
const prim_kernel_t prim_kernels[PRIM_KERNEL_COUNT] = {PRIM_KERNELS(DESCRIBE)};

/* PRIM_WORDS counts whole words. */
static_assert((sizeof(prim_groups_t) | sizeof(prim_scale_stores_t) | sizeof(prim_weight_sums_t) |
               sizeof(prim_parameter_term_t) | sizeof(prim_table_header_t)) %
                  sizeof(uint64_t) ==
              0);

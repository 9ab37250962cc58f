/* Storing one group's computed scale and zero point in host memory. */
#ifndef PRIM_CPU_QUANTIZE_STORE_SCALES_H
#define PRIM_CPU_QUANTIZE_STORE_SCALES_H

#include "common/scale_groups.h"

/* The scratchpad bytes for every group's range. A user's scratchpad may have any alignment. */
static inline size_t prim_get_range_bytes(const prim_scale_rules_t *rules) {
    return ((size_t)rules->group_count + 1) * sizeof(prim_value_range_t);
}

static inline prim_value_range_t *prim_get_scratchpad_ranges(void *scratchpad) {
    return (void *)((char *)scratchpad +
                    (-(uintptr_t)scratchpad & (sizeof(prim_value_range_t) - 1)));
}

/* Stores those of groups [first, end) of one output, in order. ranges: by the output's own group
 * numbers. handles: by slot. */
void prim_store_scales(const prim_scale_groups_t *groups, void *const *handles,
                       const prim_value_range_t *ranges, prim_dim_t first, prim_dim_t end);

#endif

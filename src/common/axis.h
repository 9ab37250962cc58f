/* Where the indices of one dimension lie in memory. A blocked layout and grouped scales are both
 * mixed-radix numbers: a group is a block whose stride is 0. */
#ifndef PRIM_COMMON_AXIS_H
#define PRIM_COMMON_AXIS_H

#include "common/error.h"

typedef struct {
    prim_dim_t size, stride;
} prim_level_t;

typedef struct {
    int nblocks;
    prim_dim_t stride;                    /* from one outermost block to the next */
    prim_level_t blocks[PRIM_MAX_BLOCKS]; /* outermost first */
} prim_axis_t;

static inline prim_dim_t prim_axis_offset(const prim_axis_t *axis, prim_dim_t index) {
    prim_dim_t offset = 0;
    for (int b = axis->nblocks - 1; b >= 0; b--) {
        PRIM_ASSUME(axis->blocks[b].size > 0);
        offset += index % axis->blocks[b].size * axis->blocks[b].stride;
        index /= axis->blocks[b].size;
    }
    return offset + index * axis->stride;
}

/* Turns an axis, which may be negative, into a dimension below `rank`. */
static inline prim_status_t prim_normalize_axis(int *axis, int rank) {
    if (*axis < -rank || *axis >= rank)
        return PRIM_INVALID("axis %d is outside rank %d", *axis, rank);
    if (*axis < 0) *axis += rank;
    return PRIM_SUCCESS;
}

#endif

/* Choosing the tile of a nest whose scales are computed. */
#ifndef PRIM_CPU_QUANTIZE_TILE_SHAPE_H
#define PRIM_CPU_QUANTIZE_TILE_SHAPE_H

#include "common/loop/nest.h"
#include "cpu/tuning.h"

typedef struct {
    int divisible_loop_count; /* the first loops; a tile has the others whole */
    prim_dim_t fixed_count;   /* elements of those others, in all the nests that share the tile */
    bool has_groups;          /* loops with a PRIM_DST_SCALES stride count towards their limit */
    bool needs_buffer, writes_dst;
} prim_tile_request_t;

/* Sets the tile's extent in each divisible loop. Returns false if the fixed loops leave no room for
 * a tile that reads the source efficiently; the extents are valid whenever fixed_count is 1. */
bool prim_choose_tile_shape(const prim_nest_t *nest, const prim_tile_request_t *request,
                            const prim_tuning_t *tuning, prim_dim_t *extents);

#endif

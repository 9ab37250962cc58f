/* Finding the ranges of the groups in one tile. */
#ifndef PRIM_CPU_QUANTIZE_TILE_REDUCER_H
#define PRIM_CPU_QUANTIZE_TILE_REDUCER_H

#include "cpu/kernels/range_kernels.h"
#include "cpu/planner/subplan.h"

/* The limit for a tile that is first converted to f32, in a buffer. */
constexpr int PRIM_MAX_BUFFERED_ELEMENTS = 4096;

typedef struct {
    prim_dim_t extent, src_stride;
    int group_stride;
} prim_reduction_loop_t;

typedef struct {
    const prim_range_kernels_t *kernels;
    const prim_subplan_t *to_buffer; /* NULL where the source is read directly */
    prim_dim_t src_offset;
    int scale_type; /* of a source scale that multiplies the ranges; else 0 */
    prim_dim_t scale_offset;
    prim_range_window_t window;
    int loop_count;
    const prim_reduction_loop_t *loops; /* around the window, innermost first; strides in bytes */
} prim_tile_reducer_t;

/* Whether the tiles of a nest need the buffer. is_alone: no other nest adds to their ranges. */
bool prim_reduction_needs_buffer(const prim_nest_t *nest, bool is_alone);

/* The tile's PRIM_DST_SCALES strides number its groups from 0. */
[[nodiscard]] prim_status_t prim_plan_tile_reducer(prim_tile_reducer_t *reducer,
                                                   const prim_cpu_t *cpu, const prim_nest_t *tile,
                                                   bool needs_buffer, int rule,
                                                   prim_subplan_options_t options,
                                                   prim_arena_t *arena);

/* Merges the tile's values into the ranges. The arrays are as for prim_subplan_run. */
void prim_reduce_tile(const prim_tile_reducer_t *reducer, char *const *base,
                      const prim_dim_t *offset, prim_tile_groups_t *groups, int group_count);

#endif

/* What strategies share: questions about a nest's rows, and splitting it into tiles. */
#ifndef PRIM_CPU_PLANNER_TILING_H
#define PRIM_CPU_PLANNER_TILING_H

#include "cpu/planner/work_list.h"

/* Elements along the shortest side of a 4-bit transpose that stays packed. */
constexpr prim_dim_t PRIM_MIN_NIBBLE_SIDE = 2 * PRIM_LANE_BYTES;

static inline int prim_get_operand_bits(const prim_nest_t *nest, int operand) {
    const int type = nest->transfer.conversion.type[operand];
    return type ? prim_type_bits(type) : 0;
}

/* The leading loops that are contiguous in an operand: how many, and their *length in elements. */
int prim_count_dense_loops(const prim_nest_t *nest, int operand, prim_dim_t *length);
/* The elements of the source's longest contiguous run, through loops in any order. */
prim_dim_t prim_get_source_run_length(const prim_nest_t *nest);
/* Whether an operand, if it has 4 bits, starts each row of row_loop_count loops on a byte. */
bool prim_rows_start_on_bytes(const prim_pending_nest_t *pending, const prim_nest_t *nest,
                              int operand, int row_loop_count);
/* Whether an operand has 8 bits or more, or the first loop covers whole bytes of it. */
bool prim_rows_are_whole_bytes(const prim_pending_nest_t *pending, int operand);
/* Whether dst's rows, of row_loop_count loops and `length` elements, suit non-temporal stores. */
bool prim_rows_suit_nontemporal_stores(const prim_nest_t *nest, int row_loop_count,
                                       prim_dim_t length);

/* About `target` iterations of a loop: all of it, or a divisor, if either is near. Otherwise a
 * multiple of 16 where the target allows. At most 1.5 times the target. */
prim_dim_t prim_choose_tile_extent(prim_dim_t extent, prim_dim_t target);
/* A tile of about max_count elements, whose rows lie along row_side's shortest strides. It spans
 * the other side's shortest strides for at least row_count elements. tile_extents holds the
 * smallest acceptable tile on entry. Returns the tile's elements. */
prim_dim_t prim_choose_tile(const prim_nest_t *nest, int row_side, prim_dim_t row_count,
                            prim_dim_t max_count, prim_dim_t *tile_extents);
/* Shortens a loop to about `target` iterations, and inserts a loop over such tiles after it unless
 * there is just one. What does not fill a tile is pushed. */
prim_status_t prim_split_loop(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                              int loop_index, prim_dim_t target);
/* Leaves one tile in the pending nest, with offsets of 0, and the loops over the tiles in `outer`.
 * What does not fill a tile is pushed. */
prim_status_t prim_split_into_tiles(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    const prim_dim_t *tile_extents, prim_nest_t *outer);

/* A kernel call does row_loop and the next. If they hold under half of call_size, part of the
 * longest loop becomes the second. item_size: of one iteration of row_loop. */
prim_status_t prim_lengthen_calls(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                  int row_loop, prim_dim_t item_size, prim_dim_t call_size);

static inline void prim_move_loop_inward(prim_nest_t *nest, int old_index, int new_index) {
    const prim_loop_t loop = nest->loops[old_index];
    for (; old_index > new_index; old_index--)
        nest->loops[old_index] = nest->loops[old_index - 1];
    nest->loops[new_index] = loop;
}

/* By ascending magnitude of the source's stride, with 0 last. */
void prim_sort_by_source(prim_nest_t *nest);
/* Reorders the loops from first_loop on, so that the source's lines are used up while they are in
 * the cache. item_bytes: what one iteration of that loop writes. */
prim_status_t prim_improve_locality(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    int first_loop, prim_dim_t item_bytes);

#endif

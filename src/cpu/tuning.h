/* Every threshold that was chosen for speed. None changes a result. tuning.c gives the values, and
 * the reason or measurement behind each. A cost is in bytes moved, or the equivalent in time. */
#ifndef PRIM_CPU_TUNING_H
#define PRIM_CPU_TUNING_H

#include <prim/prim.h>

typedef struct {
    /* Threads and the schedule. */
    prim_dim_t min_thread_cost, min_worker_cost;
    prim_dim_t min_nontemporal_traffic, nontemporal_nest_divisor, min_prefetched_traffic;
    prim_dim_t cache_block_cost, task_cache_block_cost;
    prim_dim_t call_cost, vector_conversion_cost, scalar_conversion_cost, scalar_nibble_cost;

    /* Runs, and the order of the loops around a kernel. */
    prim_dim_t max_batched_copy_bytes, min_divisible_run_bytes, short_runs_per_call;
    prim_dim_t dst_block_bytes, src_block_bytes, max_near_stride, max_set_conflict_stride;

    /* Transposes and shuffles. */
    prim_dim_t min_transpose_count, transpose_side, transpose_area, max_transpose_side;
    prim_dim_t max_prefetched_row_pitch, aliasing_row_pitch, l1_way_count;
    prim_dim_t min_any_width_side, min_skewed_dst_row_bytes, skewed_tile_row_bytes[2]; /* by side */
    prim_dim_t min_shuffle_moves[2]; /* by whether the plan runs once */
    prim_dim_t shuffle_call_bytes;
    int few_shuffle_terms;

    /* Tile pipelines. */
    prim_dim_t min_pipeline_count, min_unpack_count, min_row_length, min_unpacked_row_length;
    prim_dim_t conversion_call_length, min_joined_length, min_group_length;
    prim_dim_t tile_buffer_bytes, tile_traffic_bytes, tile_row_count, max_dst_ordered_count,
        max_unpacked_expansion;
    prim_dim_t min_repeat_count, repeated_tile_bytes;
    prim_dim_t min_peeled_count, slab_count;

    /* Fusion. */
    prim_dim_t min_interleave_rows, min_interleave_count, usual_interleave_lanes;
    prim_dim_t min_staged_interleave_count[2]; /* by whether the plan runs once */

    /* Indexed moves. */
    prim_dim_t row_prefetch_bytes, prefetch_line_count, max_cached_table_bytes;
    prim_dim_t min_element_copy_count;
    prim_dim_t max_row_run_count, max_row_batch_bytes, max_accumulated_row_length;
    prim_dim_t min_staged_row_count, max_staged_row_bytes, min_inner_position_count;
    prim_dim_t min_divided_row_bytes, min_divisible_row_count, min_divisible_outer_count;
    prim_dim_t outer_iterations_per_batch;
    prim_dim_t max_deduplicated_index_count;

    /* Computed scales. */
    prim_dim_t group_tile_bytes, max_group_tile_bytes, elements_per_merge, group_run_bytes,
        min_group_run_bytes;
} prim_tuning_t;

/* cache_bytes: the last-level caches of the CPUs that the process may use. */
prim_tuning_t prim_make_tuning(prim_dim_t cache_bytes);

#endif

/* The constants that are tuned, and not derived. tuning.c gives the reason for each value. */
#ifndef PRIM_GPU_PLANNER_TUNING_H
#define PRIM_GPU_PLANNER_TUNING_H

typedef struct {
    int aligned_copy_steps;                    /* vectors that a thread copies */
    int min_tile_bytes, max_tile_bytes;        /* in shared memory */
    int tiles_per_unit;                        /* below this, tiles shrink */
    int min_tiled_elements;                    /* for each multiprocessor and tensor */
    int max_tiled_run_bytes;                   /* longer runs go to the rows kernels */
    int max_segment_bytes;                     /* wider tensors go to the rows kernels */
    int concat_strip_bytes, split_strip_bytes; /* of the joined tensor's row, in one tile */
    int max_released_blocks;                   /* of a launch that lets the next start early */
    int max_scanned_indices;                   /* more dst indices need a hash table */
    int max_one_pass_group;                    /* elements under one computed scale */
    int reduction_threads;
} prim_gpu_tuning_t;

extern const prim_gpu_tuning_t PRIM_GPU_TUNING;

#endif

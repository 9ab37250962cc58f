#include "gpu/planner/tuning.h"

const prim_gpu_tuning_t PRIM_GPU_TUNING = {
    /* On an H200, a large copy is faster with 2 vectors for each thread than with 1 or 4. */
    .aligned_copy_steps = 2,

    /* The rest is derived from Hopper's limits, and has not been measured against other values. */

    /* 12 of the largest tiles fill a multiprocessor's shared memory. A small move takes smaller
     * ones, so that every multiprocessor has several in flight. */
    .min_tile_bytes = 4096,
    .max_tile_bytes = 16384,
    .tiles_per_unit = 8,
    /* In a smaller move, a barrier's latency costs more than partial sectors do. */
    .min_tiled_elements = 192,
    /* A run of one cache line wastes little without shared memory. */
    .max_tiled_run_bytes = 128,

    /* At most 1 in 16 of such a run's sectors is partial. */
    .max_segment_bytes = 512,
    .concat_strip_bytes = 512,
    .split_strip_bytes = 256,

    /* The next launch's waiting blocks would take a large launch's slots. */
    .max_released_blocks = 512,
    /* A hash table takes two more launches, each about 1 us in a graph on an H200. */
    .max_scanned_indices = 256,
    /* A block reads its group twice, and the second time should hit the cache. */
    .max_one_pass_group = 65536,
    /* About half of an H200's resident threads. More would only add atomic operations. */
    .reduction_threads = 1 << 17,
};

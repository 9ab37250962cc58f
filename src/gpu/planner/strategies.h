/* The ways to serve a task. `check` returns why it declines, or NULL after it has set the task's
 * kernel and its own fields. `write_jobs` runs at each execution. */
#ifndef PRIM_GPU_PLANNER_STRATEGIES_H
#define PRIM_GPU_PLANNER_STRATEGIES_H

#include "common/error.h"
#include "gpu/planner/job_builder.h"
#include "gpu/planner/tuning.h"

/* Also gives the most words of a job, without its lists of addresses. */
const char *prim_gpu_check_tiles(const prim_gpu_t *gpu, prim_gpu_task_t *task, int *word_count);
prim_status_t prim_gpu_write_tiles_jobs(prim_gpu_packer_t *packer, prim_gpu_part_t *part);

const char *prim_gpu_check_rows(const prim_gpu_t *gpu, prim_gpu_task_t *task, int *word_count);
prim_status_t prim_gpu_write_rows_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part);

/* How many nests from `first` on are narrow neighbours that gain from sharing tiles; else 0. */
int prim_gpu_count_segments(const prim_gpu_planner_t *planner, const prim_nest_node_t *first,
                            int joined_side);
prim_status_t prim_gpu_write_segments_jobs(prim_gpu_packer_t *packer, prim_gpu_part_t *part);

/* The general kernel takes any nest. This adds as many tasks as that needs. */
[[nodiscard]] prim_status_t prim_gpu_add_general_tasks(prim_gpu_planner_t *planner,
                                                       prim_gpu_task_t *task);

/* Whether a move ends sooner without shared memory, however it accesses global memory. */
static inline bool prim_gpu_is_small(const prim_gpu_t *gpu, prim_dim_t element_count,
                                     int tensor_count) {
    return element_count <
           (prim_dim_t)PRIM_GPU_TUNING.min_tiled_elements * (gpu->unit_count + tensor_count);
}

/* The most elements in a tile of a move of element_count, whose sides have these bits. A small move
 * gets small tiles, so that it still fills the device. */
static inline prim_dim_t prim_gpu_get_tile_elements(const prim_gpu_t *gpu, prim_dim_t element_count,
                                                    const int *bits) {
    const int mean_bits = (int)prim_max(bits[PRIM_SRC], (bits[PRIM_SRC] + bits[PRIM_DST]) / 2);
    PRIM_ASSUME(mean_bits > 0);
    prim_dim_t tile_bytes = PRIM_GPU_TUNING.max_tile_bytes;
    while (tile_bytes > PRIM_GPU_TUNING.min_tile_bytes &&
           element_count * mean_bits / 8 <
               tile_bytes * PRIM_GPU_TUNING.tiles_per_unit * gpu->unit_count)
        tile_bytes /= 2;
    return tile_bytes * 8 / mean_bits;
}

/* Whether every byte of a 4-bit side that the nest touches is all its own. */
static inline bool prim_gpu_has_whole_bytes(const prim_gpu_task_t *task, int side,
                                            uint64_t index_offset_bits) {
    const prim_nest_t *nest = &task->nest;
    uint64_t bits = (uint64_t)nest->offset[side] | index_offset_bits;
    if (task->list_mask >> side & 1) bits |= (uint64_t)task->first->nest.offset[side];
    bool has_run = false;
    for (const prim_loop_t *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++) {
        const bool is_run = !has_run && loop->stride[side] == 1 && prim_loop_is_strided(loop);
        bits |= (uint64_t)(is_run ? loop->extent : loop->stride[side]);
        has_run |= is_run;
    }
    return has_run && bits % 2 == 0;
}

#endif

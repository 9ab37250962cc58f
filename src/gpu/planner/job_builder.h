/* What the jobs of every family have in common: loops as terms, addresses and parameters.
 * kernels/job.h gives the format. */
#ifndef PRIM_GPU_PLANNER_JOB_BUILDER_H
#define PRIM_GPU_PLANNER_JOB_BUILDER_H

#include "gpu/planner/packer.h"

/* A loop with a job's units of stride. The last three fields are increments, as strides are. */
typedef struct {
    prim_dim_t extent;
    prim_dim_t stride[PRIM_OPERANDS];
    uint32_t step_index, lane_index, tensor;
} prim_gpu_loop_t;

static inline prim_dim_t prim_gpu_stride_to_nibbles(prim_dim_t stride, int bits) {
    return bits == 4 ? stride : 2 * stride;
}

/* The largest power of two, up to `limit`, that divides every number whose bits are in `bits`. */
static inline int prim_gpu_get_alignment(uint64_t bits, int limit) {
    return 1 << __builtin_ctzll(bits | (uint64_t)limit);
}

/* Writes the task's loops, and returns their count. */
int prim_gpu_get_loops(const prim_gpu_part_t *part, prim_gpu_loop_t *loops);
/* The bits of a side's addresses and index offsets, counted in nibbles. */
uint64_t prim_gpu_get_start_bits(const prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                                 int side);
/* A copy whose first loop is contiguous has elements as wide as its alignment allows, up to
 * max_bytes. Changes that loop, and returns the elements' bits. */
int prim_gpu_widen_copy(const prim_gpu_part_t *part, prim_gpu_loop_t *loops, int loop_count,
                        const uint64_t *start_bits, int max_bytes);
/* Leaves `size` iterations of the loop to a job's slots, and the others to their steps. Sets the
 * steps' strides by operand. */
prim_steps_t prim_gpu_split_steps(prim_gpu_loop_t *loop, prim_dim_t size, prim_dim_t *step_stride);

/* Each returns the number of terms, and writes them unless `terms` is NULL. */
int prim_gpu_write_terms(const prim_gpu_loop_t *loops, int loop_count, prim_term_t *terms);
int prim_gpu_write_parameter_terms(const prim_gpu_loop_t *loops, int loop_count,
                                   prim_parameter_term_t *terms);

/* What follows a job's own words. */
typedef struct {
    int own_word_count;
    uint32_t block_count;
    const prim_gpu_loop_t *block_loops, *slot_loops; /* for the parameters */
    int block_loop_count, slot_loop_count;
    prim_dim_t lane_stride[PRIM_OPERANDS], step_stride[PRIM_OPERANDS];
    prim_dim_t slots_per_position;
    int extra_address_count; /* in the job's own words */
} prim_gpu_job_layout_t;

/* The most words that prim_gpu_add_job adds, for a task with one entry and this many terms. */
int prim_gpu_get_max_common_words(const prim_gpu_task_t *task, int term_count);

/* Reserves a job, and writes all but its own words. Of those, it fills in `job`, but for the
 * family, flags that are the family's own, and term_count. */
[[nodiscard]] prim_status_t prim_gpu_add_job(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                                             const prim_gpu_job_layout_t *layout, prim_job_t *job,
                                             uint64_t **words);

/* An operand's address in a nest, `shift` elements further. */
static inline prim_gpu_address_t prim_gpu_get_address(const prim_nest_t *nest, int operand,
                                                      prim_dim_t shift) {
    return (prim_gpu_address_t){
        nest->transfer.slot[operand],
        prim_bytes_floor(nest->offset[operand] + shift, nest->transfer.conversion.type[operand])};
}

#endif

#include "gpu/planner/packer.h"

#include "common/error.h"
#include "gpu/planner/tuning.h"

static bool takes_job(prim_variant_t variant, const prim_job_t *job,
                      const prim_index_loop_t *index_loop) {
    if (variant.pipeline == PRIM_PIPELINE_COPY) return true;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (operand <= PRIM_DST
                ? job->bits[operand] != variant.bits[operand]
                : job->conversion.type[operand] && !prim_variant_takes(variant, operand))
            return false;
    for (int side = PRIM_SRC; index_loop && side <= PRIM_DST; side++)
        if (index_loop->indices[side].slot >= 0 && !prim_variant_takes_indices(variant, side))
            return false;
    return !(job->flags & PRIM_JOB_HAS_BETA);
}

void prim_gpu_note_aligned_job(prim_gpu_packer_t *packer, const prim_job_t *job,
                               const prim_index_loop_t *index_loop) {
    const prim_kernel_t *generic = &prim_kernels[packer->kernel];
    for (int k = prim_rows_copy_aligned_id; k < PRIM_KERNEL_COUNT; k++) {
        const prim_kernel_t *kernel = &prim_kernels[k];
        if (kernel->family != generic->family ||
            kernel->variant.pipeline != generic->variant.pipeline ||
            kernel->variant.lane_count != generic->variant.lane_count ||
            !takes_job(kernel->variant, job, index_loop))
            continue;
        if (packer->aligned_job_count == 0) packer->aligned_kernel = k;
        packer->aligned_job_count += packer->aligned_kernel == k;
        return;
    }
}

static bool has_few_blocks(const prim_gpu_packer_t *packer) {
    return packer->block_count <= (uint32_t)PRIM_GPU_TUNING.max_released_blocks;
}

static int choose_kernel(const prim_gpu_packer_t *packer) {
    if (!packer->gpu->has_special_kernels) return packer->kernel;
    if (packer->kernel == prim_rows_copy_id && packer->block_count <= PRIM_THREADS &&
        packer->word_count + packer->job_count <= PRIM_SMALL_TABLE_WORDS)
        return prim_rows_copy_small_id;
    return packer->aligned_job_count == packer->job_count ? packer->aligned_kernel : packer->kernel;
}

prim_status_t prim_gpu_flush(prim_gpu_packer_t *packer) {
    if (packer->job_count == 0) return PRIM_SUCCESS;
    prim_launch_t *launch = &packer->launch;
    const int entry_count = packer->job_count - 1;
    const prim_table_header_t header = {.entry_count = (uint8_t)entry_count,
                                        .releases_next_launch = has_few_blocks(packer),
                                        .entry_word = (uint16_t)packer->word_count,
                                        .block_count = packer->block_count};
    memcpy(launch->table, &header, sizeof header);
    memcpy(launch->table + packer->word_count, packer->entries + 1,
           (size_t)entry_count * sizeof *packer->entries);
    launch->kernel = choose_kernel(packer);
    launch->grid = (uint32_t)prim_min(packer->block_count, packer->gpu->max_block_count);
    launch->allows_early_launch = true;
    packer->job_count = 0;
    return packer->gpu->launch(packer->gpu, packer->call->stream, launch);
}

prim_status_t prim_gpu_reserve_job(prim_gpu_packer_t *packer, int word_count, int address_count,
                                   uint32_t block_count, uint64_t **words) {
    const prim_gpu_t *gpu = packer->gpu;
    PRIM_ASSUME(word_count <= prim_gpu_get_job_capacity(gpu));
    if (packer->job_count > 0 &&
        (packer->word_count + word_count + packer->job_count > gpu->table_word_count ||
         packer->job_count == PRIM_GPU_MAX_JOBS || block_count > INT32_MAX - packer->block_count ||
         (gpu->buffer_alignment && packer->launch.buffer_count + address_count > PRIM_OCL_BUFFERS)))
        PRIM_TRY(prim_gpu_flush(packer));
    if (packer->job_count == 0) {
        packer->word_count = PRIM_WORDS(prim_table_header_t);
        packer->block_count = 0;
        packer->aligned_job_count = 0;
        packer->launch.buffer_count = 0;
    }
    packer->entries[packer->job_count++] = (uint64_t)packer->word_count << 32 | packer->block_count;
    *words = packer->launch.table + packer->word_count;
    packer->word_count += word_count;
    packer->block_count += block_count;
    return PRIM_SUCCESS;
}

uint64_t prim_gpu_bind_buffer(prim_gpu_packer_t *packer, void *handle) {
    prim_launch_t *launch = &packer->launch;
    int index = 0;
    while (index < launch->buffer_count && launch->buffers[index] != handle)
        index++;
    if (index == launch->buffer_count) launch->buffers[launch->buffer_count++] = handle;
    return (uint64_t)index << PRIM_BUFFER_SHIFT;
}

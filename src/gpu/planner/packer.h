/* Packs jobs, with one call's addresses, into as few launches as hold them. */
#ifndef PRIM_GPU_PLANNER_PACKER_H
#define PRIM_GPU_PLANNER_PACKER_H

#include "gpu/planner/task.h"

/* In place of a slot. */
enum { PRIM_SLOT_SCRATCHPAD = -1, PRIM_SLOT_ERROR_RECORD = -2 };

typedef struct {
    int slot;
    prim_dim_t byte_offset;
} prim_gpu_address_t;

/* A job takes at least eight words. */
constexpr int PRIM_GPU_MAX_JOBS = PRIM_CUDA_TABLE_WORDS / 8;

typedef struct prim_gpu_packer {
    prim_gpu_t *gpu;
    const prim_call_t *call;
    const prim_gpu_plan_t *plan;
    void *error_record;
    int kernel, word_count, job_count;
    int aligned_kernel, aligned_job_count; /* of the jobs that this faster kernel can run */
    uint32_t block_count;
    uint64_t entries[PRIM_GPU_MAX_JOBS];
    prim_launch_t launch;
} prim_gpu_packer_t;

/* The words of a table that one job may take. */
static inline int prim_gpu_get_job_capacity(const prim_gpu_t *gpu) {
    return gpu->table_word_count - 1;
}

/* Makes room for a job, by launching the earlier ones if it must. The words are not cleared. */
[[nodiscard]] prim_status_t prim_gpu_reserve_job(prim_gpu_packer_t *packer, int word_count,
                                                 int address_count, uint32_t block_count,
                                                 uint64_t **words);
/* Says that the job which was reserved last has whole, aligned vectors. */
void prim_gpu_note_aligned_job(prim_gpu_packer_t *packer, const prim_job_t *job,
                               const prim_index_loop_t *index_loop);
[[nodiscard]] prim_status_t prim_gpu_flush(prim_gpu_packer_t *packer);

/* Replaces a staged slot, and returns the handle. */
static inline void *prim_gpu_resolve_address(const prim_gpu_packer_t *packer,
                                             prim_gpu_address_t *address) {
    const prim_dim_t *staged_offsets = packer->plan->staging.scratchpad_offsets;
    if (address->slot == PRIM_SLOT_ERROR_RECORD) return packer->error_record;
    if (address->slot == PRIM_SLOT_SCRATCHPAD) return packer->call->scratchpad;
    if (!staged_offsets || staged_offsets[address->slot] == PRIM_NOT_STAGED)
        return packer->call->handles[address->slot];
    address->byte_offset += staged_offsets[address->slot];
    return packer->call->scratchpad;
}

/* A number with the alignment that the address has on the device. */
static inline uint64_t prim_gpu_get_alignment_bits(const prim_gpu_packer_t *packer,
                                                   prim_gpu_address_t address) {
    void *handle = prim_gpu_resolve_address(packer, &address);
    const uintptr_t start =
        packer->gpu->buffer_alignment ? packer->gpu->buffer_alignment(handle) : (uintptr_t)handle;
    return start + (uint64_t)address.byte_offset;
}

uint64_t prim_gpu_bind_buffer(prim_gpu_packer_t *packer, void *handle);

/* The address as a kernel takes it, for the job that was reserved last. */
static inline uint64_t prim_gpu_bind(prim_gpu_packer_t *packer, prim_gpu_address_t address) {
    void *handle = prim_gpu_resolve_address(packer, &address);
    const uint64_t start =
        packer->gpu->buffer_alignment ? prim_gpu_bind_buffer(packer, handle) : (uintptr_t)handle;
    return start + (uint64_t)address.byte_offset;
}

#endif

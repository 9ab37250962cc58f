/* What the shared planner needs from CUDA or OpenCL. */
#ifndef PRIM_GPU_DEVICE_H
#define PRIM_GPU_DEVICE_H

#include "common/plan.h"
#include "gpu/kernels/job.h"

typedef struct {
    const char *name;
    int family;
    prim_variant_t variant;
} prim_kernel_t;

#define PRIM_KERNEL_ID(name, ...) name##_id,
enum { PRIM_KERNELS(PRIM_KERNEL_ID) PRIM_KERNEL_COUNT };
#undef PRIM_KERNEL_ID

extern const prim_kernel_t prim_kernels[PRIM_KERNEL_COUNT];

typedef struct {
    int kernel;
    uint32_t grid; /* blocks of PRIM_THREADS */
    /* The kernel may start before its predecessor on the stream ends. It must then execute
     * griddepcontrol.wait before it accesses memory, wherever it was compiled for sm_90 or later.
     */
    bool allows_early_launch;
    int buffer_count;
    void *buffers[PRIM_OCL_BUFFERS];
    uint64_t table[PRIM_CUDA_TABLE_WORDS]; /* the device's table_word_count of it */
} prim_launch_t;

/* Rows of bytes between the host and a buffer. The pitches apply when row_count is 2 or more. */
typedef struct {
    bool to_host;
    /* Of each row of 4-bit elements: that nibble is copied, but is not part of the row. */
    bool skips_first_nibble, skips_last_nibble;
    char *host;
    void *handle;
    prim_dim_t offset; /* in bytes from the handle */
    size_t row_bytes, row_count, host_pitch, device_pitch;
} prim_copy_t;

/* The start of a GPU engine's state. */
typedef struct prim_gpu {
    int unit_count; /* multiprocessors, or compute units */
    int table_word_count;
    int max_batch_entries; /* of one job */
    uint32_t max_block_count;
    bool has_special_kernels; /* the small and the aligned ones */
    bool has_f64, has_ieee_f32, has_exact_division;

    /* Optional. Makes a kernel ready for launches; any thread may call it. */
    prim_status_t (*prepare)(struct prim_gpu *gpu, int kernel);
    /* NULL where handles are addresses. Else they are buffers, and this gives an address with
     * the same alignment as a buffer's start. */
    uintptr_t (*buffer_alignment)(void *handle);
    prim_status_t (*launch)(struct prim_gpu *gpu, prim_stream_t stream,
                            const prim_launch_t *launch);
    prim_status_t (*copy)(struct prim_gpu *gpu, prim_stream_t stream, const prim_copy_t *copy);
    /* The handle of the prim_error_record_t (error_record.h) for this call's launches. Call it at
     * each execution: under graph capture it is another record, which lives as long as the engine.
     */
    prim_status_t (*get_error_record)(struct prim_gpu *gpu, prim_stream_t stream, void **handle);
} prim_gpu_t;

extern const prim_impl_t *const prim_gpu_impls[];
extern const prim_backend_t prim_cuda_backend, prim_ocl_backend;

#endif

/* A CUDA engine's state. */
#ifndef PRIM_GPU_CUDA_ENGINE_H
#define PRIM_GPU_CUDA_ENGINE_H

#include "gpu/cuda/driver.h"
#include "gpu/cuda/error_pool.h"
#include "gpu/device.h"

typedef struct {
    CUfunction function;
    bool supports_early_launch;
} prim_cuda_kernel_t;

typedef struct {
    prim_gpu_t gpu;
    CUdevice device;
    CUcontext context;
    bool retains_primary, has_memory_pools;
    CUmodule module;
    prim_cuda_kernel_t kernels[PRIM_KERNEL_COUNT];
    CUstream mapping_stream;
    prim_error_pool_t error_pool;
} prim_cuda_t;

/* The entries of prim_backend_t and prim_gpu_t in stream.c. */
prim_status_t prim_cuda_open_stream(prim_stream_t stream, void *const *native);
void prim_cuda_close_stream(prim_stream_t stream);
bool prim_cuda_is_capturing(prim_stream_t stream);
prim_status_t prim_cuda_wait(prim_stream_t stream);
prim_status_t prim_cuda_launch(prim_gpu_t *gpu, prim_stream_t stream, const prim_launch_t *launch);
prim_status_t prim_cuda_copy(prim_gpu_t *gpu, prim_stream_t stream, const prim_copy_t *copy);
prim_status_t prim_cuda_allocate_in_graph(prim_stream_t stream, size_t bytes, void **handle);
prim_status_t prim_cuda_free_in_graph(prim_stream_t stream, void *handle);
prim_status_t prim_cuda_get_error_record(prim_gpu_t *gpu, prim_stream_t stream, void **handle);
prim_status_t prim_cuda_check_device_errors(prim_stream_t stream);

#endif

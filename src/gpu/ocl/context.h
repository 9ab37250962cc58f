/* One device in one context, with its programs. Engines on the same pair share it. */
#ifndef PRIM_GPU_OCL_CONTEXT_H
#define PRIM_GPU_OCL_CONTEXT_H

#include "gpu/device.h"
#include "gpu/ocl/driver.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock; /* over the build, and over a launch's arguments */
    cl_kernel kernel;     /* NULL until built */
} prim_ocl_kernel_t;

typedef struct prim_ocl {
    prim_gpu_t gpu;
    cl_device_id device;
    bool is_cpu;
    cl_context context;
    cl_command_queue mapping_queue;
    prim_ocl_kernel_t kernels[PRIM_KERNEL_COUNT];
    bool owns_context;
    long reference_count;
    struct prim_ocl *next;
} prim_ocl_t;

/* context: NULL for the library's own on that device. */
prim_status_t prim_ocl_retain(cl_device_id device, cl_context context, prim_ocl_t **ocl);
void prim_ocl_release(prim_ocl_t *ocl);

/* The entries of prim_gpu_t (launch.c and engine.c). */
prim_status_t prim_ocl_prepare(prim_gpu_t *gpu, int kernel);
uintptr_t prim_ocl_buffer_alignment(void *handle);
prim_status_t prim_ocl_launch(prim_gpu_t *gpu, prim_stream_t stream, const prim_launch_t *launch);

#endif

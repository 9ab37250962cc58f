/* OpenCL buffers: their flags, copies from and to the host, and a stream's error record. */
#ifndef PRIM_GPU_OCL_BUFFER_H
#define PRIM_GPU_OCL_BUFFER_H

#include "gpu/device.h"
#include "gpu/error_record.h"
#include "gpu/ocl/driver.h"

#define PRIM_GET_BUFFER_INFO(parameter, value)                                                     \
    PRIM_CL(clGetMemObjectInfo, handle, parameter, sizeof(value), &(value), nullptr)

prim_status_t prim_ocl_get_flags(void *handle, cl_mem_flags *flags);
cl_map_flags prim_ocl_get_host_access(cl_mem_flags flags);

/* Entries of prim_gpu_t. */
prim_status_t prim_ocl_copy(prim_gpu_t *gpu, prim_stream_t stream, const prim_copy_t *copy);
prim_status_t prim_ocl_get_error_record(prim_gpu_t *gpu, prim_stream_t stream, void **handle);

#endif

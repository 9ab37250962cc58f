/* OpenCL 1.2 through the ICD loader, loaded on first use so that libprim loads without it. */
#ifndef PRIM_GPU_OCL_DRIVER_H
#define PRIM_GPU_OCL_DRIVER_H

#include "gpu/driver_loader.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define PRIM_OCL_FUNCTIONS(X)                                                                      \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                    \
    X(clRetainContext) X(clReleaseContext) X(clCreateCommandQueue) X(clGetCommandQueueInfo)        \
    X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clFinish) X(clCreateBuffer)                 \
    X(clGetMemObjectInfo) X(clReleaseMemObject) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)   \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueReadBufferRect)                      \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram)    \
    X(clCreateKernel) X(clSetKernelArg) X(clReleaseKernel) X(clEnqueueNDRangeKernel)
/* clang-format on */

typedef struct {
    PRIM_OCL_FUNCTIONS(PRIM_DRIVER_POINTER)
} prim_ocl_driver_t;

/* Filled by a successful prim_ocl_load(). */
extern prim_ocl_driver_t prim_cl;

[[nodiscard]] prim_status_t prim_ocl_load(void);
/* Fails in the child of a fork(). Call it before the driver, and before any lock. */
[[nodiscard]] prim_status_t prim_ocl_check_process(void);
/* A driver's result as a status, with its name. */
prim_status_t prim_ocl_check_error(cl_int result, const char *call);

#define PRIM_CL(function, ...) prim_ocl_check_error(prim_cl.function(__VA_ARGS__), #function)

/* The number of devices, over all platforms with the GPUs first, and the one at `index` if there
 * is one. */
size_t prim_ocl_find_device(size_t index, cl_device_id *device);

#endif

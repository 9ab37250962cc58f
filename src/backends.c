/* The one place that names every back end. */
#include "cpu/engine.h"
#include "gpu/device.h"

const prim_backend_t *const prim_backends[PRIM_OPENCL + 1] = {
    [PRIM_CPU] = &prim_cpu_backend,
#ifdef PRIM_USES_CUDA
    [PRIM_CUDA] = &prim_cuda_backend,
#endif
#ifdef PRIM_USES_OPENCL
    [PRIM_OPENCL] = &prim_ocl_backend,
#endif
};

/* The CUDA driver API, loaded on first use so that libprim loads without it. */
#ifndef PRIM_GPU_CUDA_DRIVER_H
#define PRIM_GPU_CUDA_DRIVER_H

#include "gpu/driver_loader.h"

#include <cuda.h>

/* cuda.h turns some of these names into later versions', here and wherever they are used. */
/* clang-format off */
#define PRIM_CUDA_FUNCTIONS(X)                                                                     \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) X(cuDeviceGetCount)      \
    X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain)                             \
    X(cuDevicePrimaryCtxRelease) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPushCurrent)          \
    X(cuCtxPopCurrent) X(cuModuleLoadData) X(cuModuleGetFunction) X(cuModuleUnload)                \
    X(cuFuncGetAttribute) X(cuLaunchKernelEx) X(cuStreamCreate) X(cuStreamDestroy)                 \
    X(cuStreamGetCtx) X(cuStreamSynchronize) X(cuStreamIsCapturing)                                \
    X(cuThreadExchangeStreamCaptureMode) X(cuMemAlloc) X(cuMemFree) X(cuMemAllocAsync)             \
    X(cuMemFreeAsync) X(cuMemHostAlloc) X(cuMemHostGetDevicePointer) X(cuMemFreeHost)              \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2DAsync)
/* clang-format on */

struct CUgreenCtx_st;

typedef struct {
    PRIM_CUDA_FUNCTIONS(PRIM_DRIVER_POINTER)
    /* cuStreamGetCtx_v2; NULL before CUDA 12.5. */
    CUresult (*get_stream_contexts)(CUstream stream, CUcontext *context,
                                    struct CUgreenCtx_st **green_context);
} prim_cuda_driver_t;

/* Filled by a successful prim_cuda_load(). */
extern prim_cuda_driver_t prim_cu;

[[nodiscard]] prim_status_t prim_cuda_load(void);
/* Fails in the child of a fork(). */
[[nodiscard]] prim_status_t prim_cuda_check_process(void);
[[gnu::cold]] prim_status_t prim_cuda_report_failure(CUresult result, const char *call);

/* A driver's result as a status, with its text. */
static inline prim_status_t prim_cuda_get_status(CUresult result, const char *call) {
    return result == CUDA_SUCCESS ? PRIM_SUCCESS : prim_cuda_report_failure(result, call);
}

#define PRIM_CU(function, ...) prim_cuda_get_status(prim_cu.function(__VA_ARGS__), #function)

/* Makes a context current until prim_cuda_leave(), which restores the caller's. */
typedef struct {
    bool is_pushed, is_relaxed;
    CUstreamCaptureMode mode;
} prim_cuda_scope_t;

/* is_relaxed: for allocating, loading and waiting, which else would invalidate a capture on
 * another stream. Fails in the child of a fork(). */
[[nodiscard]] prim_status_t prim_cuda_enter(prim_cuda_scope_t *scope, CUcontext context,
                                            bool is_relaxed);
/* Returns `status`, so that it can wrap the work's result. */
prim_status_t prim_cuda_leave(prim_cuda_scope_t *scope, prim_status_t status);

/* Returns the status of `work`, evaluated with the context current. */
#define PRIM_RETURN_IN_CONTEXT(context, is_relaxed, work)                                          \
    do {                                                                                           \
        prim_cuda_scope_t scope;                                                                   \
        PRIM_TRY(prim_cuda_enter(&scope, context, is_relaxed));                                    \
        return prim_cuda_leave(&scope, work);                                                      \
    } while (0)

#endif

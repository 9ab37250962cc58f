/* CUDA streams, and the work that is enqueued on them. */
#include "common/error.h"
#include "gpu/cuda/engine.h"

static bool is_legacy_stream(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY;
}

/* ---- Creation ---- */

/* A green context shares the modules and the memory of its device's primary context. */
static prim_status_t check_stream_context(CUstream stream, CUcontext engine_context) {
    if (is_legacy_stream(stream) || stream == CU_STREAM_PER_THREAD) return PRIM_SUCCESS;
    CUcontext context;
    PRIM_TRY(PRIM_CU(cuStreamGetCtx, stream, &context));
    if (context != engine_context && prim_cu.get_stream_contexts) {
        struct CUgreenCtx_st *green_context;
        PRIM_TRY(prim_cuda_get_status(prim_cu.get_stream_contexts(stream, &context, &green_context),
                                      "cuStreamGetCtx_v2"));
    }
    if (context == engine_context) return PRIM_SUCCESS;
    return PRIM_INVALID("stream: %p belongs to another CUDA context than the engine's",
                        (void *)stream);
}

static prim_status_t create_native_stream(prim_stream_t stream) {
    CUstream created;
    PRIM_TRY(PRIM_CU(cuStreamCreate, &created, CU_STREAM_DEFAULT));
    stream->native = created;
    return PRIM_SUCCESS;
}

prim_status_t prim_cuda_open_stream(prim_stream_t stream, void *const *native) {
    CUcontext context = stream->engine->native_context;
    if (!native) PRIM_RETURN_IN_CONTEXT(context, true, create_native_stream(stream));
    stream->native = *native;
    PRIM_RETURN_IN_CONTEXT(context, false, check_stream_context(*native, context));
}

void prim_cuda_close_stream(prim_stream_t stream) {
    prim_cuda_t *cuda = stream->engine->state;
    prim_cuda_scope_t scope;
    if (stream->borrows_native || prim_cuda_enter(&scope, cuda->context, true) != PRIM_SUCCESS)
        return;
    if (!prim_cuda_is_capturing(stream)) prim_error_pool_release(&cuda->error_pool, stream->native);
    prim_cu.cuStreamDestroy(stream->native);
    prim_cuda_leave(&scope, PRIM_SUCCESS);
}

/* ---- Graph capture ---- */

/* Also true of the legacy stream while a blocking stream captures: any use of it would then
 * invalidate that capture. */
static bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus capture;
    const CUresult result = prim_cu.cuStreamIsCapturing(stream, &capture);
    return result == CUDA_SUCCESS ? capture != CU_STREAM_CAPTURE_STATUS_NONE
                                  : result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

bool prim_cuda_is_capturing(prim_stream_t stream) {
    prim_cuda_scope_t scope;
    if (prim_cuda_enter(&scope, stream->engine->native_context, false) != PRIM_SUCCESS)
        return false;
    const bool result = is_capturing(stream->native);
    prim_cuda_leave(&scope, PRIM_SUCCESS);
    return result;
}

/* prim_cuda_enter() for work on a stream. */
static prim_status_t enter_stream(prim_cuda_scope_t *scope, prim_stream_t stream, bool is_relaxed) {
    PRIM_TRY(prim_cuda_enter(scope, stream->engine->native_context, is_relaxed));
    if (!is_legacy_stream(stream->native) || !is_capturing(stream->native)) return PRIM_SUCCESS;
    return prim_cuda_leave(
        scope, PRIM_INVALID("the legacy default stream (NULL) cannot be used while a blocking "
                            "stream is capturing a graph; use the capturing stream"));
}

#define RETURN_ON_STREAM(stream, is_relaxed, work)                                                 \
    do {                                                                                           \
        prim_cuda_scope_t scope;                                                                   \
        PRIM_TRY(enter_stream(&scope, stream, is_relaxed));                                        \
        return prim_cuda_leave(&scope, work);                                                      \
    } while (0)

static prim_status_t enqueue_allocation(prim_stream_t stream, size_t bytes, void **handle) {
    const prim_cuda_t *cuda = stream->engine->state;
    if (!cuda->has_memory_pools)
        return PRIM_INVALID("the device has no memory pools, so under graph capture a scratchpad "
                            "of %zu bytes requires PRIM_SCRATCHPAD_USER",
                            bytes);
    CUdeviceptr address;
    PRIM_TRY(PRIM_CU(cuMemAllocAsync, &address, bytes, stream->native));
    *handle = (void *)(uintptr_t)address;
    return PRIM_SUCCESS;
}

prim_status_t prim_cuda_allocate_in_graph(prim_stream_t stream, size_t bytes, void **handle) {
    RETURN_ON_STREAM(stream, true, enqueue_allocation(stream, bytes, handle));
}

prim_status_t prim_cuda_free_in_graph(prim_stream_t stream, void *handle) {
    RETURN_ON_STREAM(stream, true,
                     PRIM_CU(cuMemFreeAsync, (CUdeviceptr)(uintptr_t)handle, stream->native));
}

/* ---- Execution ---- */

prim_status_t prim_cuda_launch(prim_gpu_t *gpu, prim_stream_t stream, const prim_launch_t *launch) {
    static CUlaunchAttribute early_launch = {
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        .value.programmaticStreamSerializationAllowed = 1};
    const prim_cuda_kernel_t *kernel = &((const prim_cuda_t *)gpu)->kernels[launch->kernel];
    const CUlaunchConfig config = {.gridDimX = launch->grid,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = PRIM_THREADS,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = stream->native,
                                   .attrs = &early_launch,
                                   .numAttrs = launch->allows_early_launch &&
                                               kernel->supports_early_launch};
    void *parameters[] = {(void *)launch->table};
    RETURN_ON_STREAM(stream, false,
                     PRIM_CU(cuLaunchKernelEx, &config, kernel->function, parameters, nullptr));
}

static prim_status_t enqueue_copy(CUstream stream, const prim_copy_t *copy) {
    const CUdeviceptr device = (CUdeviceptr)(uintptr_t)copy->handle + (CUdeviceptr)copy->offset;
    if (copy->row_count == 1)
        return copy->to_host
                   ? PRIM_CU(cuMemcpyDtoHAsync, copy->host, device, copy->row_bytes, stream)
                   : PRIM_CU(cuMemcpyHtoDAsync, device, copy->host, copy->row_bytes, stream);
    /* The memory type selects the pointer that the driver reads. */
    const CUDA_MEMCPY2D rows = {
        .srcMemoryType = copy->to_host ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .srcHost = copy->host,
        .srcDevice = device,
        .srcPitch = copy->to_host ? copy->device_pitch : copy->host_pitch,
        .dstMemoryType = copy->to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = copy->host,
        .dstDevice = device,
        .dstPitch = copy->to_host ? copy->host_pitch : copy->device_pitch,
        .WidthInBytes = copy->row_bytes,
        .Height = copy->row_count};
    return PRIM_CU(cuMemcpy2DAsync, &rows, stream);
}

prim_status_t prim_cuda_copy(prim_gpu_t *, prim_stream_t stream, const prim_copy_t *copy) {
    RETURN_ON_STREAM(stream, false, enqueue_copy(stream->native, copy));
}

static prim_status_t synchronize_stream(CUstream stream) {
    /* The driver would refuse too, and invalidate the capture. */
    if (is_capturing(stream)) return PRIM_INVALID("wait: the stream is capturing a graph");
    return PRIM_CU(cuStreamSynchronize, stream);
}

prim_status_t prim_cuda_wait(prim_stream_t stream) {
    RETURN_ON_STREAM(stream, true, synchronize_stream(stream->native));
}

prim_status_t prim_cuda_get_error_record(prim_gpu_t *, prim_stream_t stream, void **handle) {
    prim_cuda_t *cuda = stream->engine->state;
    RETURN_ON_STREAM(stream, true,
                     prim_error_pool_get_record(&cuda->error_pool, stream->native,
                                                is_capturing(stream->native), handle));
}

prim_status_t prim_cuda_check_device_errors(prim_stream_t stream) {
    prim_cuda_t *cuda = stream->engine->state;
    return prim_error_pool_check(&cuda->error_pool, stream->native);
}

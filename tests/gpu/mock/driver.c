/* The mock driver's calls. See mock.h. */
#include "mock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { UNIT_COUNT = 4, MAX_CONTEXT_DEPTH = 8, ALIGNMENT = 256 };
enum : uint32_t { MAX_GRID = 0x7FFFFFFF, FATBIN_MAGIC = 0xBA55ED50 };

typedef struct node {
    struct node *next;
    CUfunction kernel; /* NULL for a copy or an allocation */
    void *allocation;  /* the graph's own, whose contents are undefined at each replay */
    char *to;
    const char *from;
    size_t bytes, row_count, to_pitch, from_pitch;
    uint64_t parameters[];
} node_t;

struct CUctx_st {
    atomic_int references;
    atomic_int blocking_capture_count;
    atomic_int legacy_conflict_count; /* uses of the legacy stream during those captures */
    CUcontext primary;                /* of a green context; else NULL */
};
struct CUmod_st {
    CUcontext context;
};
struct CUevent_st {
    struct timespec time;
};
struct CUgraph_st {
    node_t *first, **end;
    int references, unfreed_allocation_count;
    int initial_conflict_count; /* the context's legacy_conflict_count when the capture began */
    bool is_invalidated;
};
struct CUstream_st {
    CUcontext context;
    CUgraph capture;
    bool is_blocking;
};

/* The device between the two usable ones is too old for prim. */
mock_cuda_t mock_cuda = {.system = {.driver_version = CUDA_VERSION,
                                    .ptx_architecture = 90,
                                    .architectures = {90, 75, 80},
                                    .has_memory_pools = true}};
static struct CUctx_st primaries[MOCK_DEVICE_COUNT];
static thread_local CUcontext stack[MAX_CONTEXT_DEPTH];
static thread_local int depth;
static thread_local CUstreamCaptureMode capture_mode;
static thread_local CUgraph own_capture;

#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition)) return CUDA_ERROR_##error;                                               \
    } while (0)
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const CUresult tried = (call);                                                             \
        if (tried != CUDA_SUCCESS) return tried;                                                   \
    } while (0)
/* For a call that only stores a result. */
#define STORE(output, value) (*(output) = (value), CUDA_SUCCESS)

static CUcontext get_current_context(void) {
    return depth ? stack[depth - 1] : NULL;
}

static void *create_object(size_t bytes) {
    void *object = calloc(1, bytes);
    if (!object) abort();
    mock_cuda.live_objects++;
    return object;
}

static CUresult destroy_object(void *object) {
    mock_cuda.live_objects--;
    free(object);
    return CUDA_SUCCESS;
}

/* The check of a call that is unsafe during a capture. */
static CUresult check_unsafe_call(void) {
    REQUIRE(get_current_context(), INVALID_CONTEXT);
    mock_cuda.other_calls++;
    if (!own_capture || capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_SUCCESS;
    own_capture->is_invalidated = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static CUcontext get_primary_context(CUcontext context) {
    return context->primary ? context->primary : context;
}

static bool is_legacy_stream(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY;
}

static bool is_default_stream(CUstream stream) {
    return is_legacy_stream(stream) || stream == CU_STREAM_PER_THREAD;
}

static CUgraph get_capture(CUstream stream) {
    return is_default_stream(stream) ? nullptr : stream->capture;
}

static bool conflicts_with_capture(CUstream stream) {
    return is_legacy_stream(stream) && get_current_context()->blocking_capture_count > 0;
}

/* The checks of a call that enqueues work, or waits for it. */
static CUresult check_stream_use(CUstream stream) {
    CUcontext context = get_current_context();
    REQUIRE(context, INVALID_CONTEXT);
    REQUIRE(is_default_stream(stream) ||
                get_primary_context(stream->context) == get_primary_context(context),
            INVALID_HANDLE);
    if (!conflicts_with_capture(stream)) return CUDA_SUCCESS;
    context->legacy_conflict_count++;
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

/* ---- Devices and contexts ---- */

CUresult cuInit(unsigned Flags) {
    return Flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int *driverVersion) {
    return STORE(driverVersion, mock_cuda.system.driver_version);
}
CUresult cuGetErrorName(CUresult error, const char **pStr) {
    return STORE(pStr, error ? "MOCK_ERROR" : "MOCK_SUCCESS");
}
CUresult cuGetErrorString(CUresult error, const char **pStr) {
    return STORE(pStr, error ? "the mock refuses" : "no error");
}
CUresult cuDeviceGetCount(int *count) {
    return STORE(count, MOCK_DEVICE_COUNT);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    REQUIRE(ordinal >= 0 && ordinal < MOCK_DEVICE_COUNT, INVALID_DEVICE);
    return STORE(device, ordinal);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    REQUIRE(dev >= 0 && dev < MOCK_DEVICE_COUNT, INVALID_DEVICE);
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return STORE(pi, UNIT_COUNT);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return STORE(pi, mock_cuda.system.architectures[dev] / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return STORE(pi, mock_cuda.system.architectures[dev] % 10);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return STORE(pi, mock_cuda.system.has_memory_pools);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    primaries[dev].references++;
    mock_cuda.live_objects++;
    return STORE(pctx, &primaries[dev]);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    mock_cuda.live_objects--;
    return primaries[dev].references-- > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    return STORE(pctx, get_current_context());
}

CUresult cuCtxGetDevice(CUdevice *device) {
    REQUIRE(get_current_context(), INVALID_CONTEXT);
    return STORE(device, (CUdevice)(get_primary_context(get_current_context()) - primaries));
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    REQUIRE(ctx && ctx->references > 0 && depth < MAX_CONTEXT_DEPTH, INVALID_CONTEXT);
    return STORE(&stack[depth++], ctx);
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    depth -= depth > 0;
    return ctx ? cuCtxPushCurrent(ctx) : CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    REQUIRE(depth > 0, INVALID_CONTEXT);
    return STORE(pctx, stack[--depth]);
}

/* ---- Modules and memory ---- */

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    TRY(check_unsafe_call());
    TRY((CUresult)atomic_exchange(&mock_cuda.next_failure, 0));
    REQUIRE(*(const uint32_t *)image == FATBIN_MAGIC, INVALID_IMAGE);
    *module = create_object(sizeof **module);
    return STORE(&(*module)->context, get_current_context());
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    REQUIRE(hmod->context == get_current_context(), INVALID_CONTEXT);
    REQUIRE(mock_find_kernel(name), NOT_FOUND);
    return STORE(hfunc, mock_find_kernel(name));
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    REQUIRE(hfunc && attrib == CU_FUNC_ATTRIBUTE_PTX_VERSION, INVALID_VALUE);
    return STORE(pi, mock_cuda.system.ptx_architecture);
}

CUresult cuModuleUnload(CUmodule hmod) {
    REQUIRE(hmod->context == get_current_context(), INVALID_CONTEXT);
    return destroy_object(hmod);
}

static CUresult allocate_memory(void **memory, size_t bytes) {
    REQUIRE(bytes > 0, INVALID_VALUE);
    REQUIRE(bytes >> 36 == 0 && posix_memalign(memory, ALIGNMENT, bytes) == 0, OUT_OF_MEMORY);
    mock_cuda.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    void *memory;
    TRY(check_unsafe_call());
    TRY(allocate_memory(&memory, bytesize));
    return STORE(dptr, (uintptr_t)memory);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    REQUIRE((Flags & ~(CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE)) == 0, NOT_SUPPORTED);
    TRY(check_unsafe_call());
    TRY(allocate_memory(pp, bytesize));
    memset(*pp, 0xA5, bytesize);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags) {
    REQUIRE(get_current_context() && Flags == 0, INVALID_VALUE);
    return STORE(pdptr, (uintptr_t)p);
}

CUresult cuMemFreeHost(void *p) {
    return cuMemFree((uintptr_t)p);
}

CUresult cuMemFree(CUdeviceptr dptr) {
    TRY(check_unsafe_call());
    return destroy_object((void *)dptr);
}

/* ---- Streams ---- */

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    REQUIRE(get_current_context() && Flags <= CU_STREAM_NON_BLOCKING, INVALID_CONTEXT);
    *phStream = create_object(sizeof **phStream);
    (*phStream)->is_blocking = Flags == CU_STREAM_DEFAULT;
    return STORE(&(*phStream)->context, get_current_context());
}

CUresult cuStreamDestroy(CUstream hStream) {
    return destroy_object(hStream);
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
    REQUIRE(!is_default_stream(hStream) || get_current_context(), INVALID_CONTEXT);
    return STORE(pctx, is_default_stream(hStream) ? get_current_context() : hStream->context);
}

CUresult cuStreamSynchronize(CUstream hStream) {
    TRY(check_stream_use(hStream));
    if (!get_capture(hStream)) return check_unsafe_call();
    hStream->capture->is_invalidated = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static void run_node(const node_t *node) {
    if (node->kernel) mock_run_kernel(node->kernel, node->parameters);
    if (node->allocation) memset(node->allocation, 0xA5, node->bytes);
    for (size_t row = 0; row < node->row_count; row++)
        memcpy(node->to + row * node->to_pitch, node->from + row * node->from_pitch, node->bytes);
    mock_cuda.copied_bytes += (long)(node->row_count * node->bytes);
}

/* Takes its own copy of a kernel's parameters, as the driver does. */
static CUresult submit_node(CUstream stream, const node_t *work, const void *parameters) {
    TRY(check_stream_use(stream));
    const size_t parameter_bytes = parameters ? mock_get_parameter_bytes(work->kernel) : 0;
    node_t *node = create_object(sizeof *node + parameter_bytes);
    *node = *work;
    if (parameters) memcpy(node->parameters, parameters, parameter_bytes);
    ++*(parameters ? &mock_cuda.launches : &mock_cuda.other_calls);
    if (get_capture(stream)) {
        *stream->capture->end = node;
        return STORE(&stream->capture->end, &node->next);
    }
    run_node(node);
    return destroy_object(node);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra) {
    TRY((CUresult)atomic_exchange(&mock_cuda.next_failure, 0));
    REQUIRE(f && kernelParams && !extra && config->sharedMemBytes == 0, INVALID_VALUE);
    REQUIRE(config->gridDimX > 0 && config->gridDimX <= MAX_GRID && config->gridDimY == 1 &&
                config->gridDimZ == 1,
            INVALID_VALUE);
    REQUIRE(config->blockDimX == mock_block_threads && config->blockDimY == 1 &&
                config->blockDimZ == 1,
            INVALID_VALUE);
    for (unsigned a = 0; a < config->numAttrs; a++) {
        REQUIRE(config->attrs[a].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                NOT_SUPPORTED);
        mock_cuda.early_launches += config->attrs[a].value.programmaticStreamSerializationAllowed;
    }
    mock_cuda.blocks += config->gridDimX;
    return submit_node(config->hStream, &(node_t){.kernel = f}, kernelParams[0]);
}

static CUresult submit_copy(void *to, const void *from, size_t bytes, CUstream stream) {
    return submit_node(stream, &(node_t){.to = to, .from = from, .bytes = bytes, .row_count = 1},
                       NULL);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    return submit_copy((void *)dstDevice, srcHost, ByteCount, hStream);
}
CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    return submit_copy(dstHost, (void *)srcDevice, ByteCount, hStream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    return submit_copy((void *)dstDevice, (void *)srcDevice, ByteCount, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
    const bool to_host = pCopy->dstMemoryType == CU_MEMORYTYPE_HOST;
    REQUIRE(pCopy->srcMemoryType == (to_host ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST) &&
                (to_host || pCopy->dstMemoryType == CU_MEMORYTYPE_DEVICE),
            NOT_SUPPORTED);
    REQUIRE(pCopy->srcPitch >= pCopy->WidthInBytes && pCopy->dstPitch >= pCopy->WidthInBytes &&
                (pCopy->srcPitch | pCopy->dstPitch) <= INT32_MAX,
            INVALID_VALUE);
    return submit_node(hStream,
                       &(node_t){.to = to_host ? pCopy->dstHost : (void *)pCopy->dstDevice,
                                 .from = to_host ? (void *)pCopy->srcDevice : pCopy->srcHost,
                                 .bytes = pCopy->WidthInBytes,
                                 .row_count = pCopy->Height,
                                 .to_pitch = pCopy->dstPitch,
                                 .from_pitch = pCopy->srcPitch},
                       NULL);
}

/* ---- Graphs and events ---- */

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    return STORE(mode, previous);
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    REQUIRE(!is_default_stream(hStream) || get_current_context(), INVALID_CONTEXT);
    REQUIRE(!conflicts_with_capture(hStream), STREAM_CAPTURE_IMPLICIT);
    return STORE(captureStatus, get_capture(hStream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                     : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    REQUIRE(!is_default_stream(hStream) && !hStream->capture, STREAM_CAPTURE_UNSUPPORTED);
    CUgraph graph = hStream->capture = create_object(sizeof *graph);
    *graph = (struct CUgraph_st){.end = &graph->first,
                                 .references = 1,
                                 .initial_conflict_count = hStream->context->legacy_conflict_count};
    hStream->context->blocking_capture_count += hStream->is_blocking;
    return STORE(&own_capture, mode == CU_STREAM_CAPTURE_MODE_RELAXED ? NULL : graph);
}

/* Only as a graph's node. */
CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
    TRY(check_stream_use(hStream));
    REQUIRE(get_capture(hStream) && mock_cuda.system.has_memory_pools, NOT_SUPPORTED);
    node_t node = {.bytes = bytesize};
    TRY(allocate_memory(&node.allocation, bytesize));
    hStream->capture->unfreed_allocation_count++;
    *dptr = (uintptr_t)node.allocation;
    return submit_node(hStream, &node, nullptr);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
    TRY(check_stream_use(hStream));
    REQUIRE(get_capture(hStream), NOT_SUPPORTED);
    const node_t *node = hStream->capture->first;
    while (node && (uintptr_t)node->allocation != dptr)
        node = node->next;
    REQUIRE(node, INVALID_VALUE);
    hStream->capture->unfreed_allocation_count--;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    if (--hGraph->references > 0) return CUDA_SUCCESS;
    while (hGraph->first) {
        node_t *node = hGraph->first;
        hGraph->first = node->next;
        if (node->allocation) destroy_object(node->allocation);
        destroy_object(node);
    }
    return destroy_object(hGraph);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    CUgraph graph = hStream->capture;
    REQUIRE(graph, ILLEGAL_STATE);
    *phGraph = hStream->capture = own_capture = NULL;
    hStream->context->blocking_capture_count -= hStream->is_blocking;
    graph->is_invalidated |= hStream->is_blocking && hStream->context->legacy_conflict_count !=
                                                         graph->initial_conflict_count;
    if (!graph->is_invalidated) return STORE(phGraph, graph);
    cuGraphDestroy(graph);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuGraphInstantiate(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long flags) {
    REQUIRE(flags == 0, NOT_SUPPORTED);
    hGraph->references++;
    return STORE(phGraphExec, (CUgraphExec)hGraph);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    return cuGraphDestroy((CUgraph)hGraphExec);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    REQUIRE(!get_capture(hStream), NOT_SUPPORTED);
    /* The driver refuses this from the second launch on. */
    REQUIRE(((CUgraph)hGraphExec)->unfreed_allocation_count == 0, INVALID_VALUE);
    for (const node_t *node = ((CUgraph)hGraphExec)->first; node; node = node->next)
        run_node(node);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    REQUIRE(get_current_context() && Flags == CU_EVENT_DEFAULT, INVALID_CONTEXT);
    return STORE(phEvent, create_object(sizeof **phEvent));
}

CUresult cuEventDestroy(CUevent hEvent) {
    return destroy_object(hEvent);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    REQUIRE(!get_capture(hStream), NOT_SUPPORTED);
    clock_gettime(CLOCK_MONOTONIC, &hEvent->time);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    return STORE(pMilliseconds,
                 (float)(1e3 * (double)(hEnd->time.tv_sec - hStart->time.tv_sec) +
                         1e-6 * (double)(hEnd->time.tv_nsec - hStart->time.tv_nsec)));
}

/* ---- Green contexts. A CUgreenCtx is its own converted CUcontext. ---- */

#if CUDA_VERSION >= 12050
CUresult cuDeviceGetDevResource(CUdevice, CUdevResource *resource, CUdevResourceType type) {
    REQUIRE(type == CU_DEV_RESOURCE_TYPE_SM, INVALID_VALUE);
    return STORE(resource, ((CUdevResource){.type = type, .sm.smCount = UNIT_COUNT}));
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *phDesc, CUdevResource *resources,
                                   unsigned nbResources) {
    REQUIRE(nbResources == 1, NOT_SUPPORTED);
    return STORE(phDesc, (CUdevResourceDesc)resources);
}

CUresult cuGreenCtxCreate(CUgreenCtx *phCtx, CUdevResourceDesc desc, CUdevice dev, unsigned flags) {
    REQUIRE(desc && flags == CU_GREEN_CTX_DEFAULT_STREAM, INVALID_VALUE);
    CUcontext context = create_object(sizeof *context);
    context->references = 1;
    context->primary = &primaries[dev];
    return STORE(phCtx, (CUgreenCtx)context);
}

CUresult cuGreenCtxDestroy(CUgreenCtx hCtx) {
    return destroy_object(hCtx);
}

CUresult cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx) {
    return STORE(pContext, (CUcontext)hCtx);
}

CUresult cuGreenCtxStreamCreate(CUstream *phStream, CUgreenCtx greenCtx, unsigned flags, int) {
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *phStream = create_object(sizeof **phStream);
    return STORE(&(*phStream)->context, (CUcontext)greenCtx);
}

CUresult cuStreamGetCtx_v2(CUstream hStream, CUcontext *pCtx, CUgreenCtx *pGreenCtx) {
    CUcontext context;
    TRY(cuStreamGetCtx(hStream, &context));
    *pGreenCtx = context->primary ? (CUgreenCtx)context : nullptr;
    return STORE(pCtx, get_primary_context(context));
}
#endif

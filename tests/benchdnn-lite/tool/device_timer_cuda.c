/* CUDA's clock: events around a replayed graph. */
#include "device_timer.h"

#include <cuda.h>

#define CU(...) (DRIVER_CALL("libcuda.so.1", __VA_ARGS__) == CUDA_SUCCESS)
#define MIN_GRAPH_CALLS 16 /* over which a graph's own launch is spread */

static bool submit(const device_work_t *work, CUstream stream, int64_t calls) {
    bool ok = true;
    for (int64_t i = 0; ok && i < calls; i++)
        ok = work->instance ? instance_submit(work->instance, work->target->stream) == PRIM_SUCCESS
                            : CU(cuMemcpyDtoDAsync, (CUdeviceptr)work->to, (CUdeviceptr)work->from,
                                 work->bytes, stream);
    return ok;
}

/* NULL for work that cannot be captured. */
static CUgraphExec capture(const device_work_t *work, CUstream stream, int64_t calls) {
    CUgraph graph;
    CUgraphExec replay = NULL;
    if (work->instance && prim_primitive_desc_get_scratchpad_size(work->instance->pd) > 0)
        return NULL;
    if (!CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL)) return NULL;
    bool ok = submit(work, stream, calls);
    if (!CU(cuStreamEndCapture, stream, &graph)) return NULL;
    if (!ok || !CU(cuGraphInstantiate, &replay, graph, 0)) replay = NULL;
    (void)CU(cuGraphDestroy, graph);
    return replay;
}

static void release_graph(device_work_t *work) {
    if (work->graph) (void)CU(cuGraphExecDestroy, work->graph);
    work->graph = nullptr;
}

static double time_in_context(device_work_t *work, CUstream stream, int64_t calls) {
    CUevent start = NULL, end = NULL;
    float ms = 0;
    if (calls != work->graph_call_count) {
        release_graph(work);
        work->graph = capture(work, stream, calls);
        work->graph_call_count = calls;
    }
    CUgraphExec replay = work->graph;
    /* The first replay uploads the graph, and hides the host's time to launch the second. */
    bool ok = CU(cuEventCreate, &start, CU_EVENT_DEFAULT) &&
              CU(cuEventCreate, &end, CU_EVENT_DEFAULT) &&
              (!replay || CU(cuGraphLaunch, replay, stream)) && CU(cuEventRecord, start, stream) &&
              (replay ? CU(cuGraphLaunch, replay, stream) : submit(work, stream, calls)) &&
              CU(cuEventRecord, end, stream) && CU(cuStreamSynchronize, stream) &&
              CU(cuEventElapsedTime, &ms, start, end);
    if (start) (void)CU(cuEventDestroy, start);
    if (end) (void)CU(cuEventDestroy, end);
    return ok ? 1e-3 * ms : -1;
}

static double time_calls(device_work_t *work, int64_t calls) {
    void *device, *context, *stream;
    CUcontext popped;
    if (prim_engine_get_native(work->target->engine, &device, &context) ||
        prim_stream_get_native(work->target->stream, &stream) || !CU(cuCtxPushCurrent, context))
        return -1;
    int64_t timed = max64(calls, MIN_GRAPH_CALLS);
    double seconds = time_in_context(work, stream, timed) * (double)calls / (double)timed;
    return CU(cuCtxPopCurrent, &popped) ? seconds : -1;
}

const device_clock_t cuda_clock = {time_calls, release_graph};

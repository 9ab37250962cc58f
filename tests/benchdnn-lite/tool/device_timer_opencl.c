/* OpenCL's clock: markers on a queue that is profiled. */
#include "device_timer.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define CALL(...) DRIVER_CALL("libOpenCL.so.1", __VA_ARGS__)
#define CL(...) (CALL(__VA_ARGS__) == CL_SUCCESS)

/* Submits the calls, and a marker after them. */
static bool submit(const device_work_t *work, cl_command_queue queue, prim_stream_t stream,
                   int64_t calls, cl_event *marker) {
    bool ok = true;
    for (int64_t i = 0; ok && i < calls; i++)
        ok = work->instance ? instance_submit(work->instance, stream) == PRIM_SUCCESS
                            : CL(clEnqueueCopyBuffer, queue, work->from, work->to, 0, 0,
                                 work->bytes, 0, NULL, NULL);
    return ok && CL(clEnqueueMarkerWithWaitList, queue, 0, NULL, marker);
}

static bool get_end_time(cl_event marker, cl_ulong *ns) {
    return CL(clGetEventProfilingInfo, marker, CL_PROFILING_COMMAND_END, sizeof *ns, ns, NULL);
}

static double time_calls(device_work_t *work, int64_t calls) {
    void *device, *context;
    if (prim_engine_get_native(work->target->engine, &device, &context)) return -1;
    cl_command_queue queue =
        CALL(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    if (!queue) return -1;
    prim_stream_t stream = NULL;
    cl_event before = NULL, after = NULL;
    cl_ulong start = 0, end = 0;
    /* One untimed call gives the new stream its scratchpad. */
    bool ok = !prim_stream_create_from_native(&stream, work->target->engine, queue) &&
              submit(work, queue, stream, 1, &before) &&
              submit(work, queue, stream, calls, &after) && CL(clFinish, queue) &&
              get_end_time(before, &start) && get_end_time(after, &end);
    if (before) CALL(clReleaseEvent, before);
    if (after) CALL(clReleaseEvent, after);
    prim_stream_destroy(stream);
    CALL(clReleaseCommandQueue, queue);
    /* A clock that does not advance would make the timer double its calls for ever. */
    return ok && end > start ? 1e-9 * (double)(end - start) : -1;
}

const device_clock_t opencl_clock = {.time_calls = time_calls};

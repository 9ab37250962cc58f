/* CUDA: a concat on the caller's stream and memory, captured in a graph and replayed on new data.
 * A cudaStream_t and cudaMalloc's pointers serve just as the driver API's do here.
 * This has run against a mock driver only, and never on a GPU. */
#include "example.h"

#include <cuda.h>

static void check_cuda(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    fprintf(stderr, "CUDA error %d\n", (int)result);
    exit(EXIT_FAILURE);
}

static CUgraphExec capture_concat(prim_stream_t stream, CUstream native, CUdeviceptr left,
                                  CUdeviceptr right, CUdeviceptr joined) {
    prim_memory_desc_t half, whole;
    check(prim_memory_desc_init_by_tag(&half, 2, (prim_dim_t[]){2, 2}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&whole, 2, (prim_dim_t[]){2, 4}, PRIM_F32, "ab"));
    const prim_tensor_t srcs[] = {{.desc = &half, .data = (void *)left},
                                  {.desc = &half, .data = (void *)right}};
    const prim_tensor_t dst = {.desc = &whole, .data = (void *)joined};

    CUgraph graph;
    CUgraphExec replay;
    check_cuda(cuStreamBeginCapture(native, CU_STREAM_CAPTURE_MODE_GLOBAL));
    check(prim_concat(stream, &dst, 2, /*axis=*/1, srcs, NULL));
    check_cuda(cuStreamEndCapture(native, &graph));
    check_cuda(cuGraphInstantiate(&replay, graph, 0));
    check_cuda(cuGraphDestroy(graph));
    return replay;
}

int main(void) {
    float halves[2][2 * 2] = {{1, 2, 5, 6}, {3, 4, 7, 8}}, joined[2 * 4];

    /* The engine works in device 0's primary context, as the CUDA runtime does. */
    prim_engine_t engine;
    void *device, *context;
    check(prim_engine_create(&engine, PRIM_CUDA, 0));
    check(prim_engine_get_native(engine, &device, &context));
    check_cuda(cuCtxPushCurrent(context));

    CUstream native;
    CUdeviceptr inputs, output;
    prim_stream_t stream;
    check_cuda(cuStreamCreate(&native, CU_STREAM_NON_BLOCKING));
    check_cuda(cuMemAlloc(&inputs, sizeof halves));
    check_cuda(cuMemAlloc(&output, sizeof joined));
    check(prim_stream_create_from_native(&stream, engine, native));
    CUgraphExec replay = capture_concat(stream, native, inputs, inputs + sizeof halves[0], output);

    check_cuda(cuMemcpyHtoDAsync(inputs, halves, sizeof halves, native));
    check_cuda(cuGraphLaunch(replay, native));
    check_cuda(cuMemcpyDtoHAsync(joined, output, sizeof joined, native));
    check(prim_stream_wait(stream));
    show("Joined by the graph:", 2, 4, joined, (float[]){1, 2, 3, 4, 5, 6, 7, 8});

    /* The graph uses the engine's kernels, so it goes first. */
    CUcontext popped;
    check_cuda(cuGraphExecDestroy(replay));
    prim_stream_destroy(stream);
    check_cuda(cuMemFree(output));
    check_cuda(cuMemFree(inputs));
    check_cuda(cuStreamDestroy(native));
    check_cuda(cuCtxPopCurrent(&popped));
    prim_engine_destroy(engine);
    return 0;
}

/* OpenCL: a transpose with the caller's context, queue and buffers. */
#include "example.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static void check_opencl(cl_int result) {
    if (result == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", result);
    exit(EXIT_FAILURE);
}

int main(void) {
    float matrix[2 * 3] = {1, 2, 3, 4, 5, 6}, transposed[3 * 2];

    cl_int result;
    cl_platform_id platform;
    cl_device_id device;
    check_opencl(clGetPlatformIDs(1, &platform, NULL));
    check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    check_opencl(result);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &result);
    check_opencl(result);
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof matrix, matrix, &result);
    check_opencl(result);
    cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof transposed, NULL, &result);
    check_opencl(result);

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create_from_native(&engine, PRIM_OPENCL, device, context));
    check(prim_stream_create_from_native(&stream, engine, queue));

    /* The call only enqueues, so the read that follows it on the queue sees its result. */
    prim_memory_desc_t by_rows, by_columns;
    check(prim_memory_desc_init_by_tag(&by_rows, 2, (prim_dim_t[]){2, 3}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&by_columns, 2, (prim_dim_t[]){2, 3}, PRIM_F32, "ba"));
    check(prim_reorder(stream, &(prim_tensor_t){.desc = &by_rows, .data = input},
                       &(prim_tensor_t){.desc = &by_columns, .data = output}, NULL));
    check_opencl(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof transposed, transposed, 0,
                                     NULL, NULL));
    show("Transposed:", 3, 2, transposed, (float[]){1, 4, 2, 5, 3, 6});

    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    clReleaseMemObject(output);
    clReleaseMemObject(input);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}

/* The OpenCL engine with the caller's context, queue and buffers. */
#include "support/engine.h"
#include "support/notation.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

static void release_buffer(void *buffer) {
    clReleaseMemObject(buffer);
}
static void release_engine(void *engine) {
    prim_engine_destroy(engine);
}
static void release_queue(void *queue) {
    clReleaseCommandQueue(queue);
}
static void release_context(void *context) {
    clReleaseContext(context);
}

static void *own_checked(void *object, void (*release)(void *)) {
    CHECK(object != NULL);
    own(object, release);
    return object;
}

static cl_context get_test_context(cl_device_id *device) {
    void *context;
    CHECK_OK(prim_engine_get_native(test_engine(), (void **)device, &context));
    return context;
}

static cl_mem new_cl_buffer(cl_context context, size_t bytes, void *host) {
    return own_checked(clCreateBuffer(context, host ? CL_MEM_USE_HOST_PTR : 0, bytes, host, NULL),
                       release_buffer);
}

static cl_mem new_flagged_buffer(cl_mem_flags flags, size_t bytes, void *host) {
    cl_device_id device;
    return own_checked(clCreateBuffer(get_test_context(&device), flags, bytes, host, nullptr),
                       release_buffer);
}

static prim_status_t copy_bytes(prim_stream_t stream, cl_mem from, cl_mem to, prim_dim_t bytes) {
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_init_by_tag(&md, 1, &bytes, PRIM_U8, "a"));
    return prim_reorder(stream, &(prim_tensor_t){.desc = &md, .data = from},
                        &(prim_tensor_t){.desc = &md, .data = to}, NULL);
}

TEST(opencl, takes_the_callers_objects_even_over_unaligned_host_memory) {
    enum { BYTES = 4096 };
    cl_device_id device;
    get_test_context(&device);
    cl_context context =
        own_checked(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), release_context);
    cl_command_queue queue =
        own_checked(clCreateCommandQueue(context, device, 0, NULL), release_queue);
    prim_engine_t engine;
    prim_stream_t stream;
    CHECK_INVALID(prim_stream_create_from_native(&stream, test_engine(), queue), "another context");
    CHECK_OK(prim_engine_create_from_native(&engine, PRIM_OPENCL, device, context));
    CHECK_OK(prim_stream_create_from_native(&stream, own(engine, release_engine), queue));
    own_stream(stream);
    uint8_t *host = (uint8_t *)allocate(BYTES + 1, 1) + 1, actual[BYTES];
    for (int i = 0; i < BYTES; i++)
        host[i] = (uint8_t)(i % 251);
    cl_mem from = new_cl_buffer(context, BYTES, host), to = new_cl_buffer(context, BYTES, NULL);
    CHECK_INVALID(copy_bytes(test_stream(), from, to, BYTES), "another context");
    CHECK_OK(copy_bytes(stream, from, to, BYTES));
    CHECK_INT(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, BYTES, actual, 0, NULL, NULL), CL_SUCCESS);
    CHECK(memcmp(actual, host, BYTES) == 0);
}

TEST(opencl, refuses_short_and_overlapping_buffers) {
    cl_device_id device;
    cl_mem parent = new_cl_buffer(get_test_context(&device), 16384, NULL);
    const cl_buffer_region region = {4096, 8192};
    cl_mem sub_buffer = own_checked(
        clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL), release_buffer);
    CHECK_INVALID(copy_bytes(test_stream(), parent, sub_buffer, 8193), "dst 0|8193|8192");
    CHECK_INVALID(copy_bytes(test_stream(), parent, sub_buffer, 4097), "overlaps");
}

TEST(opencl, refuses_a_queue_that_runs_out_of_order) {
    cl_device_id device;
    cl_context context = get_test_context(&device);
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!queue) test_skip("the device has no such queues");
    prim_stream_t stream;
    own_checked(queue, release_queue);
    CHECK_FAILS(prim_stream_create_from_native(&stream, test_engine(), queue), PRIM_UNIMPLEMENTED,
                "out of order");
}

TEST(opencl, refuses_access_that_a_buffers_flags_forbid) {
    constexpr size_t BYTES = 64;
    cl_mem read_only = new_flagged_buffer(CL_MEM_READ_ONLY, BYTES, nullptr);
    cl_mem write_only = new_flagged_buffer(CL_MEM_WRITE_ONLY, BYTES, nullptr);
    cl_mem plain = new_flagged_buffer(CL_MEM_READ_WRITE, BYTES, nullptr);
    cl_mem inheriting = own_checked(clCreateSubBuffer(read_only, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                      &(cl_buffer_region){0, BYTES}, nullptr),
                                    release_buffer);
    CHECK_INVALID(copy_bytes(test_stream(), plain, read_only, BYTES), "dst|read-only");
    CHECK_INVALID(copy_bytes(test_stream(), plain, inheriting, BYTES), "dst|read-only");
    CHECK_INVALID(copy_bytes(test_stream(), write_only, plain, BYTES), "write-only");
    prim_primitive_attr_t attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_beta(attr, 1));
    CHECK_INVALID(prim_reorder(test_stream(),
                               &(prim_tensor_t){.desc = desc("u8 64"), .data = plain},
                               &(prim_tensor_t){.desc = desc("u8 64"), .data = write_only}, attr),
                  "dst|write-only");
    CHECK_OK(copy_bytes(test_stream(), read_only, write_only, BYTES));
    CHECK_OK(prim_stream_wait(test_stream()));
}

TEST(opencl, maps_a_buffer_as_its_host_access_flags_allow) {
    constexpr size_t BYTES = 64;
    uint8_t expected[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        expected[i] = (uint8_t)(3 * i + 1);
    cl_mem written = new_flagged_buffer(CL_MEM_HOST_WRITE_ONLY, BYTES, nullptr);
    cl_mem hidden = new_flagged_buffer(CL_MEM_HOST_NO_ACCESS, BYTES, nullptr);
    cl_mem read = new_flagged_buffer(CL_MEM_HOST_READ_ONLY, BYTES, nullptr);
    upload(new_memory(desc("u8 64"), written), expected);
    CHECK_OK(copy_bytes(test_stream(), written, hidden, BYTES));
    CHECK_OK(copy_bytes(test_stream(), hidden, read, BYTES));
    CHECK_OK(prim_stream_wait(test_stream()));
    CHECK(memcmp(download(new_memory(desc("u8 64"), read)), expected, BYTES) == 0);
    CHECK(memcmp(download(new_memory(desc("u8 22 strides=3"), read)), expected, BYTES) == 0);
    void *mapped;
    CHECK_INVALID(prim_memory_map_data(new_memory(desc("u8 64"), hidden), &mapped),
                  "CL_MEM_HOST_NO_ACCESS");
}

TEST(opencl, refuses_misaligned_host_memory_before_it_writes) {
    constexpr size_t BYTES = 64;
    char *host = allocate(2 * BYTES + 1, 1);
    cl_mem aligned = new_flagged_buffer(CL_MEM_USE_HOST_PTR, BYTES, host);
    cl_mem misaligned = new_flagged_buffer(CL_MEM_USE_HOST_PTR, BYTES, host + BYTES + 1);
    prim_memory_t dst = new_memory(desc("f32 32"), PRIM_MEMORY_ALLOCATE);
    char initial[2 * BYTES];
    upload(dst, memset(initial, 7, sizeof initial));
    const prim_tensor_t srcs[] = {{.desc = desc("f32 16"), .data = aligned},
                                  {.desc = desc("s32 16"), .data = misaligned}};
    CHECK_INVALID(
        prim_concat(test_stream(),
                    &(prim_tensor_t){.desc = desc("f32 32"), .data = get_memory_handle(dst)}, 2, 0,
                    srcs, nullptr),
        "1|aligned");
    CHECK_OK(prim_stream_wait(test_stream()));
    CHECK(memcmp(download(dst), initial, sizeof initial) == 0);
    cl_mem alias = new_flagged_buffer(CL_MEM_USE_HOST_PTR, BYTES, host + BYTES / 2);
    CHECK_INVALID(copy_bytes(test_stream(), aligned, alias, BYTES), "overlaps");
}

/* The OpenCL back end: engines, streams and memory. */
#include "common/error.h"
#include "gpu/error_record.h"
#include "gpu/host_mapping.h"
#include "gpu/ocl/buffer.h"
#include "gpu/ocl/context.h"
#include "gpu/tensor_copy.h"

#include <inttypes.h>

static size_t count_devices(void) {
    return prim_ocl_load() == PRIM_SUCCESS ? prim_ocl_find_device(0, NULL) : 0;
}

static prim_status_t open_engine(prim_engine_t engine) {
    PRIM_TRY(prim_ocl_load());
    cl_device_id device = engine->native_device;
    if (!engine->native_context) {
        const size_t device_count = prim_ocl_find_device(engine->index, &device);
        if (device_count == 0)
            return PRIM_FAIL(PRIM_RUNTIME_ERROR, "engine: OpenCL has no devices");
        if (engine->index >= device_count)
            return PRIM_INVALID("engine: the OpenCL index is %zu, but there are %zu devices",
                                engine->index, device_count);
    }
    PRIM_REQUIRE("engine", device);
    prim_ocl_t *ocl;
    PRIM_TRY(prim_ocl_retain(device, engine->native_context, &ocl));
    engine->context = engine->state = ocl;
    engine->native_device = device;
    engine->native_context = ocl->context;
    return PRIM_SUCCESS;
}

static void close_engine(prim_engine_t engine) {
    prim_ocl_release(engine->state);
}

/* ---- Streams ---- */

#define GET_QUEUE_INFO(parameter, value)                                                           \
    PRIM_CL(clGetCommandQueueInfo, queue, parameter, sizeof(value), &(value), NULL)

static prim_status_t check_queue(const prim_ocl_t *ocl, cl_command_queue queue) {
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    PRIM_REQUIRE("stream", queue);
    PRIM_TRY(GET_QUEUE_INFO(CL_QUEUE_CONTEXT, context));
    PRIM_TRY(GET_QUEUE_INFO(CL_QUEUE_DEVICE, device));
    PRIM_TRY(GET_QUEUE_INFO(CL_QUEUE_PROPERTIES, properties));
    if (context != ocl->context || device != ocl->device)
        return PRIM_INVALID("stream: the queue has another context or device than the engine");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return PRIM_DECLINE("stream: the queue runs out of order");
    return PRIM_SUCCESS;
}

static prim_status_t open_stream(prim_stream_t stream, void *const *native) {
    const prim_ocl_t *ocl = stream->engine->state;
    PRIM_TRY(prim_ocl_check_process());
    if (native) {
        PRIM_TRY(check_queue(ocl, *native));
        stream->native = *native;
        return PRIM_CL(clRetainCommandQueue, *native);
    }
    cl_int result;
    stream->native = prim_cl.clCreateCommandQueue(ocl->context, ocl->device, 0, &result);
    return prim_ocl_check_error(result, "clCreateCommandQueue");
}

static prim_status_t synchronize_stream(prim_stream_t stream) {
    PRIM_TRY(prim_ocl_check_process());
    return PRIM_CL(clFinish, stream->native);
}

/* stream->state is the buffer of its error record. OpenCL keeps it for the commands that use it. */
static void close_stream(prim_stream_t stream) {
    if (prim_ocl_check_process() != PRIM_SUCCESS) return;
    if (stream->state) prim_cl.clReleaseMemObject(stream->state);
    prim_cl.clReleaseCommandQueue(stream->native);
}

static prim_status_t check_device_errors(prim_stream_t stream) {
    if (!stream->state) return PRIM_SUCCESS;
    prim_error_record_t record;
    PRIM_TRY(PRIM_CL(clEnqueueReadBuffer, stream->native, stream->state, CL_TRUE, 0, sizeof record,
                     &record, 0, nullptr, nullptr));
    static const prim_error_record_t empty = {};
    if (record.kind != PRIM_NO_DEVICE_ERROR)
        PRIM_TRY(PRIM_CL(clEnqueueWriteBuffer, stream->native, stream->state, CL_TRUE, 0,
                         sizeof empty, &empty, 0, nullptr, nullptr));
    return prim_error_record_get_status(&record, "an earlier call");
}

/* ---- Memory ---- */

static prim_status_t allocate_buffer(prim_engine_t engine, size_t bytes, void **handle) {
    PRIM_TRY(prim_ocl_check_process());
    cl_int result;
    *handle =
        prim_cl.clCreateBuffer(engine->native_context, CL_MEM_READ_WRITE, bytes, nullptr, &result);
    return prim_ocl_check_error(result, "clCreateBuffer");
}

static void free_buffer(prim_engine_t, void *handle) {
    if (prim_ocl_check_process() == PRIM_SUCCESS) prim_cl.clReleaseMemObject(handle);
}

/* A sub-buffer lies in its parent. */
static prim_status_t locate_buffer(prim_engine_t engine, void *handle, prim_dim_t first,
                                   prim_dim_t end, prim_location_t *location) {
    cl_mem_flags flags;
    cl_mem_object_type type;
    cl_context context;
    cl_mem parent;
    size_t size, offset = 0;
    void *host;
    PRIM_TRY(prim_ocl_get_flags(handle, &flags));
    PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_TYPE, type));
    PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_CONTEXT, context));
    PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_SIZE, size));
    PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_HOST_PTR, host));
    PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_ASSOCIATED_MEMOBJECT, parent));
    if (parent) PRIM_TRY(PRIM_GET_BUFFER_INFO(CL_MEM_OFFSET, offset));
    if (type != CL_MEM_OBJECT_BUFFER)
        return PRIM_INVALID("its cl_mem has type 0x%X, not CL_MEM_OBJECT_BUFFER", type);
    if (context != engine->native_context)
        return PRIM_INVALID("its cl_mem belongs to another context than the engine's");
    if (first < 0 || (size_t)end > size)
        return PRIM_INVALID("it spans bytes %" PRId64 " to %" PRId64 ", outside its cl_mem of %zu",
                            first, end, size);
    *location = (prim_location_t){.space = parent ? parent : handle,
                                  .address = offset,
                                  .host_address = (uintptr_t)host,
                                  .is_read_only = flags & CL_MEM_READ_ONLY,
                                  .is_write_only = flags & CL_MEM_WRITE_ONLY};
    return PRIM_SUCCESS;
}

/* Unmapping may write back the whole mapped range, so a view that shares its range is mapped
 * through a copy, where the host may both read and write the buffer. */
static bool needs_host_copy(const prim_memory_desc_t *md, cl_mem_flags flags) {
    const bool owns_range = md->private_layout.first == 0 && prim_md_strides_nest(md) &&
                            prim_md_is_dense(md) && !prim_md_has_partial_bytes(md);
    return !owns_range && prim_ocl_get_host_access(flags) == (CL_MAP_READ | CL_MAP_WRITE);
}

static prim_status_t map_memory(prim_memory_t memory, void **mapped) {
    const prim_ocl_t *ocl = memory->engine->state;
    cl_mem_flags flags;
    PRIM_TRY(prim_ocl_get_flags(memory->handle, &flags));
    if (flags & CL_MEM_HOST_NO_ACCESS)
        return PRIM_INVALID("map: the memory's cl_mem has CL_MEM_HOST_NO_ACCESS");
    if (needs_host_copy(&memory->md, flags))
        return prim_map_host_copy(memory, ocl->mapping_queue, mapped);
    cl_int result;
    void *host = prim_cl.clEnqueueMapBuffer(
        ocl->mapping_queue, memory->handle, CL_TRUE, prim_ocl_get_host_access(flags), 0,
        prim_memory_desc_get_size(&memory->md), 0, nullptr, nullptr, &result);
    PRIM_TRY(prim_ocl_check_error(result, "clEnqueueMapBuffer"));
    *mapped = host;
    return PRIM_SUCCESS;
}

static prim_status_t unmap_memory(prim_memory_t memory, void *mapped) {
    const prim_ocl_t *ocl = memory->engine->state;
    cl_mem_flags flags;
    PRIM_TRY(prim_ocl_get_flags(memory->handle, &flags));
    if (needs_host_copy(&memory->md, flags))
        return prim_unmap_host_copy(memory, ocl->mapping_queue, mapped);
    PRIM_TRY(PRIM_CL(clEnqueueUnmapMemObject, ocl->mapping_queue, memory->handle, mapped, 0,
                     nullptr, nullptr));
    return PRIM_CL(clFinish, ocl->mapping_queue);
}

const prim_backend_t prim_ocl_backend = {.name = "ocl",
                                         .impls = prim_gpu_impls,
                                         .count = count_devices,
                                         .open = open_engine,
                                         .close = close_engine,
                                         .open_stream = open_stream,
                                         .wait = synchronize_stream,
                                         .close_stream = close_stream,
                                         .check_device_errors = check_device_errors,
                                         .allocate = allocate_buffer,
                                         .free = free_buffer,
                                         .map_memory = map_memory,
                                         .unmap_memory = unmap_memory,
                                         .locate = locate_buffer};

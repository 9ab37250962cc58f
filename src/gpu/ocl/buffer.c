#include "gpu/ocl/buffer.h"

#include "common/error.h"

/* A sub-buffer's include the access flags that it inherits. */
prim_status_t prim_ocl_get_flags(void *handle, cl_mem_flags *flags) {
    PRIM_TRY(prim_ocl_check_process());
    return PRIM_GET_BUFFER_INFO(CL_MEM_FLAGS, *flags);
}

cl_map_flags prim_ocl_get_host_access(cl_mem_flags flags) {
    return (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) ? 0 : CL_MAP_READ) |
           (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY) ? 0 : CL_MAP_WRITE);
}

prim_status_t prim_ocl_copy(prim_gpu_t *, prim_stream_t stream, const prim_copy_t *copy) {
    cl_mem_flags flags;
    PRIM_TRY(prim_ocl_get_flags(copy->handle, &flags));
    if (!(prim_ocl_get_host_access(flags) & (copy->to_host ? CL_MAP_READ : CL_MAP_WRITE)))
        return PRIM_INVALID("the scratchpad's CL_MEM_HOST_* flag forbids the host to %s it",
                            copy->to_host ? "read" : "write");
    const size_t offset = (size_t)copy->offset;
    if (copy->row_count == 1)
        return copy->to_host ? PRIM_CL(clEnqueueReadBuffer, stream->native, copy->handle, CL_FALSE,
                                       offset, copy->row_bytes, copy->host, 0, nullptr, nullptr)
                             : PRIM_CL(clEnqueueWriteBuffer, stream->native, copy->handle, CL_FALSE,
                                       offset, copy->row_bytes, copy->host, 0, nullptr, nullptr);
    const size_t device_origin[3] = {offset}, host_origin[3] = {};
    const size_t region[3] = {copy->row_bytes, copy->row_count, 1};
#define COPY_ROWS(function)                                                                        \
    PRIM_CL(function, stream->native, copy->handle, CL_FALSE, device_origin, host_origin, region,  \
            copy->device_pitch, 0, copy->host_pitch, 0, copy->host, 0, nullptr, nullptr)
    return copy->to_host ? COPY_ROWS(clEnqueueReadBufferRect) : COPY_ROWS(clEnqueueWriteBufferRect);
}

prim_status_t prim_ocl_get_error_record(prim_gpu_t *, prim_stream_t stream, void **handle) {
    PRIM_TRY(prim_ocl_check_process());
    cl_int result = CL_SUCCESS;
    if (!stream->state)
        stream->state = prim_cl.clCreateBuffer(
            stream->engine->native_context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
            sizeof(prim_error_record_t), &(prim_error_record_t){}, &result);
    *handle = stream->state;
    return prim_ocl_check_error(result, "clCreateBuffer");
}

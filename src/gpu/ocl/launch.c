/* Building OpenCL programs, and putting work on a queue. */
#include "common/error.h"
#include "gpu/ocl/context.h"

#include <stdlib.h>

static const unsigned char program_source[] = {
#embed PRIM_OCL_SOURCE suffix(, 0)
};

static void add_options(prim_text_t *text, const prim_ocl_t *ocl, const prim_kernel_t *kernel) {
    for (int type = PRIM_F64; prim_data_type_get_name((prim_data_type_t)type); type++) {
        prim_text_add(text, "-DPRIM_");
        for (const char *c = prim_data_type_get_name((prim_data_type_t)type); *c; c++)
            prim_text_add(text, "%c", *c >= 'a' ? *c - 'a' + 'A' : *c);
        prim_text_add(text, "=%d ", type);
    }
#define DEFINE(enumerator) prim_text_add(text, "-D" #enumerator "=%d ", enumerator)
    DEFINE(PRIM_INDEX_FROM_END);
    DEFINE(PRIM_INDEX_SKIP_NEGATIVE);
    DEFINE(PRIM_SCALES_ABSMAX);
    DEFINE(PRIM_SCALES_MIN_MAX);
    DEFINE(PRIM_SCALES_MX_CEIL);
    DEFINE(PRIM_SCALES_SIGNED_MAX);
    /* Some platforms print their warnings. */
    prim_text_add(
        text, "-cl-std=CL1.2 -w -DKERNEL_NAME=%s -DFAMILY=%d -DPIPELINE=%d -DLANE_COUNT=%d",
        kernel->name, kernel->family, kernel->variant.pipeline, kernel->variant.lane_count);
    if (ocl->is_cpu) prim_text_add(text, " -DIS_CPU_DEVICE");
    if (ocl->gpu.has_exact_division) prim_text_add(text, " -cl-fp32-correctly-rounded-divide-sqrt");
}

/* Adds the compiler's log to the last message. */
static prim_status_t quote_log(const prim_ocl_t *ocl, cl_program program, prim_status_t status) {
    size_t size = 0;
    prim_cl.clGetProgramBuildInfo(program, ocl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return status;
    prim_cl.clGetProgramBuildInfo(program, ocl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    prim_set_error("%s: %s", prim_last_error(), log);
    free(log);
    return status;
}

static prim_status_t build(prim_ocl_t *ocl, int k) {
    char options[1024];
    add_options(&(prim_text_t){options, sizeof options, 0}, ocl, &prim_kernels[k]);
    cl_int result;
    const char *source = (const char *)program_source;
    cl_program program = prim_cl.clCreateProgramWithSource(ocl->context, 1, &source, NULL, &result);
    PRIM_TRY(prim_ocl_check_error(result, "clCreateProgramWithSource"));
    prim_status_t status = PRIM_CL(clBuildProgram, program, 1, &ocl->device, options, NULL, NULL);
    if (status == PRIM_SUCCESS) {
        ocl->kernels[k].kernel = prim_cl.clCreateKernel(program, prim_kernels[k].name, &result);
        status = prim_ocl_check_error(result, "clCreateKernel");
    } else {
        status = quote_log(ocl, program, status);
    }
    prim_cl.clReleaseProgram(program); /* the kernel keeps it */
    return status;
}

prim_status_t prim_ocl_prepare(prim_gpu_t *gpu, int kernel) {
    prim_ocl_t *ocl = (prim_ocl_t *)gpu;
    PRIM_TRY(prim_ocl_check_process());
    pthread_mutex_lock(&ocl->kernels[kernel].lock);
    const prim_status_t status = ocl->kernels[kernel].kernel ? PRIM_SUCCESS : build(ocl, kernel);
    pthread_mutex_unlock(&ocl->kernels[kernel].lock);
    return status;
}

/* The platform aligns buffers for any vector, but it may use a caller's memory as it lies. */
uintptr_t prim_ocl_buffer_alignment(void *handle) {
    void *host = NULL;
    prim_cl.clGetMemObjectInfo(handle, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    return (uintptr_t)host;
}

static prim_status_t enqueue(cl_command_queue queue, cl_kernel kernel,
                             const prim_launch_t *launch) {
    PRIM_TRY(PRIM_CL(clSetKernelArg, kernel, 0, PRIM_OCL_TABLE_WORDS * sizeof *launch->table,
                     launch->table));
    for (int b = 0; b < PRIM_OCL_BUFFERS; b++) {
        cl_mem buffer = b < launch->buffer_count ? launch->buffers[b] : NULL;
        PRIM_TRY(PRIM_CL(clSetKernelArg, kernel, (cl_uint)b + 1, sizeof buffer, &buffer));
    }
    const size_t group = PRIM_THREADS, items = group * launch->grid;
    return PRIM_CL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
}

prim_status_t prim_ocl_launch(prim_gpu_t *gpu, prim_stream_t stream, const prim_launch_t *launch) {
    prim_ocl_kernel_t *kernel = &((prim_ocl_t *)gpu)->kernels[launch->kernel];
    PRIM_TRY(prim_ocl_check_process());
    pthread_mutex_lock(&kernel->lock);
    const prim_status_t status = enqueue(stream->native, kernel->kernel, launch);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

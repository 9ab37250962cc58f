#include "gpu/ocl/context.h"

#include "common/error.h"
#include "gpu/ocl/buffer.h"

#include <stdlib.h>

/* A job's other operands take the rest of a launch's buffers. */
constexpr int MAX_BATCH_ENTRIES = 16;

/* A grid's cap. Each group copies the kernel's arguments once, and then loops over blocks. */
constexpr cl_uint GROUPS_PER_UNIT = 32;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static prim_ocl_t *list;

#define GET_DEVICE_INFO(parameter, value)                                                          \
    PRIM_CL(clGetDeviceInfo, ocl->device, parameter, sizeof(value), &(value), NULL)

static prim_status_t describe_device(prim_ocl_t *ocl) {
    const cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    cl_device_fp_config f32, f64;
    cl_uint units;
    cl_bool is_little_endian;
    size_t threads;
    cl_device_type type;
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_TYPE, type));
    ocl->is_cpu = type & CL_DEVICE_TYPE_CPU;
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_SINGLE_FP_CONFIG, f32));
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_DOUBLE_FP_CONFIG, f64));
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_MAX_COMPUTE_UNITS, units));
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_ENDIAN_LITTLE, is_little_endian));
    PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_MAX_WORK_GROUP_SIZE, threads));
    if (!is_little_endian) return PRIM_DECLINE("engine: the OpenCL device is big-endian");
    if (threads < PRIM_THREADS)
        return PRIM_DECLINE("engine: the OpenCL device's work-groups have %zu items, fewer than %d",
                            threads, PRIM_THREADS);
    ocl->gpu = (prim_gpu_t){.unit_count = (int)units,
                            .table_word_count = PRIM_OCL_TABLE_WORDS,
                            .max_batch_entries = MAX_BATCH_ENTRIES,
                            .max_block_count = units * GROUPS_PER_UNIT,
                            .has_f64 = (f64 & ieee) == ieee,
                            .has_ieee_f32 = (f32 & ieee) == ieee,
                            .has_exact_division = f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
                            .prepare = prim_ocl_prepare,
                            .buffer_alignment = prim_ocl_buffer_alignment,
                            .launch = prim_ocl_launch,
                            .copy = prim_ocl_copy,
                            .get_error_record = prim_ocl_get_error_record};
    return PRIM_SUCCESS;
}

static prim_status_t create_resources(prim_ocl_t *ocl, cl_context context) {
    cl_int result;
    PRIM_TRY(describe_device(ocl));
    if (context) {
        PRIM_TRY(PRIM_CL(clRetainContext, context));
        ocl->context = context;
    } else {
        cl_platform_id platform;
        PRIM_TRY(GET_DEVICE_INFO(CL_DEVICE_PLATFORM, platform));
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)platform, 0};
        ocl->context = prim_cl.clCreateContext(properties, 1, &ocl->device, NULL, NULL, &result);
        PRIM_TRY(prim_ocl_check_error(result, "clCreateContext"));
    }
    ocl->mapping_queue = prim_cl.clCreateCommandQueue(ocl->context, ocl->device, 0, &result);
    return prim_ocl_check_error(result, "clCreateCommandQueue");
}

static void destroy_context(prim_ocl_t *ocl) {
    for (int k = 0; k < PRIM_KERNEL_COUNT; k++) {
        if (ocl->kernels[k].kernel) prim_cl.clReleaseKernel(ocl->kernels[k].kernel);
        pthread_mutex_destroy(&ocl->kernels[k].lock);
    }
    if (ocl->mapping_queue) prim_cl.clReleaseCommandQueue(ocl->mapping_queue);
    if (ocl->context) prim_cl.clReleaseContext(ocl->context);
    free(ocl);
}

static prim_status_t find_or_add_context(cl_device_id device, cl_context context,
                                         prim_ocl_t **found) {
    prim_ocl_t *ocl = list;
    while (ocl &&
           !(ocl->device == device && (context ? ocl->context == context : ocl->owns_context)))
        ocl = ocl->next;
    if (!ocl) {
        ocl = malloc(sizeof *ocl);
        if (!ocl) return PRIM_NO_MEMORY("an engine");
        *ocl = (prim_ocl_t){.device = device, .owns_context = !context, .next = list};
        for (int k = 0; k < PRIM_KERNEL_COUNT; k++)
            pthread_mutex_init(&ocl->kernels[k].lock, NULL);
        const prim_status_t status = create_resources(ocl, context);
        if (status != PRIM_SUCCESS) {
            destroy_context(ocl);
            return status;
        }
        list = ocl;
    }
    ocl->reference_count++;
    *found = ocl;
    return PRIM_SUCCESS;
}

prim_status_t prim_ocl_retain(cl_device_id device, cl_context context, prim_ocl_t **ocl) {
    pthread_mutex_lock(&list_lock);
    const prim_status_t status = find_or_add_context(device, context, ocl);
    pthread_mutex_unlock(&list_lock);
    return status;
}

void prim_ocl_release(prim_ocl_t *ocl) {
    if (prim_ocl_check_process() != PRIM_SUCCESS) return;
    pthread_mutex_lock(&list_lock);
    if (--ocl->reference_count == 0) {
        prim_ocl_t **link = &list;
        while (*link != ocl)
            link = &(*link)->next;
        *link = ocl->next;
        destroy_context(ocl);
    }
    pthread_mutex_unlock(&list_lock);
}

#include "gpu/ocl/driver.h"

#include "common/error.h"

#include <pthread.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

prim_ocl_driver_t prim_cl;

static prim_driver_state_t state = {.name = "OpenCL loader"};

static void mark_inherited(void) {
    state.is_inherited = true;
}

static void load_driver(void) {
#define SYMBOL(name) {#name, offsetof(prim_ocl_driver_t, name), false},
    static const prim_symbol_t symbols[] = {PRIM_OCL_FUNCTIONS(SYMBOL){}};
    prim_driver_load(&state, "libOpenCL.so.1", symbols, &prim_cl, mark_inherited);
    /* Not every platform's start-up is safe on several threads. */
    if (prim_driver_check(&state) == PRIM_SUCCESS) prim_ocl_find_device(0, nullptr);
}

prim_status_t prim_ocl_check_process(void) {
    return prim_driver_check(&state);
}

prim_status_t prim_ocl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return prim_driver_check(&state);
}

/* OpenCL has no call that names an error. */
static const char *get_error_name(cl_int result) {
#define NAMED(error)                                                                               \
    {                                                                                              \
        error, #error                                                                              \
    }
    static const struct {
        cl_int code;
        const char *name;
    } errors[] = {NAMED(CL_DEVICE_NOT_AVAILABLE),
                  NAMED(CL_COMPILER_NOT_AVAILABLE),
                  NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
                  NAMED(CL_OUT_OF_RESOURCES),
                  NAMED(CL_OUT_OF_HOST_MEMORY),
                  NAMED(CL_BUILD_PROGRAM_FAILURE),
                  NAMED(CL_MAP_FAILURE),
                  NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
                  NAMED(CL_INVALID_VALUE),
                  NAMED(CL_INVALID_DEVICE),
                  NAMED(CL_INVALID_CONTEXT),
                  NAMED(CL_INVALID_COMMAND_QUEUE),
                  NAMED(CL_INVALID_MEM_OBJECT),
                  NAMED(CL_INVALID_BUILD_OPTIONS),
                  NAMED(CL_INVALID_ARG_SIZE),
                  NAMED(CL_INVALID_KERNEL_ARGS),
                  NAMED(CL_INVALID_WORK_GROUP_SIZE),
                  NAMED(CL_INVALID_OPERATION),
                  NAMED(CL_INVALID_BUFFER_SIZE)};
    for (size_t e = 0; e < sizeof errors / sizeof *errors; e++)
        if (errors[e].code == result) return errors[e].name;
    return "an OpenCL error";
}

prim_status_t prim_ocl_check_error(cl_int result, const char *call) {
    if (result == CL_SUCCESS) return PRIM_SUCCESS;
    const bool is_out_of_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                                  result == CL_OUT_OF_HOST_MEMORY ||
                                  result == CL_INVALID_BUFFER_SIZE;
    return PRIM_FAIL(is_out_of_memory ? PRIM_OUT_OF_MEMORY : PRIM_RUNTIME_ERROR,
                     "%s failed with %s (%d)", call, get_error_name(result), result);
}

size_t prim_ocl_find_device(size_t index, cl_device_id *device) {
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count;
    if (prim_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS) return 0;
    size_t count = 0;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
            cl_device_id devices[MAX_DEVICES];
            cl_uint device_count;
            if (prim_cl.clGetDeviceIDs(platforms[p], types[t], MAX_DEVICES, devices,
                                       &device_count) != CL_SUCCESS)
                continue;
            for (cl_uint d = 0; d < device_count && d < MAX_DEVICES; d++)
                if (count++ == index && device) *device = devices[d];
        }
    }
    return count;
}

/* The CUDA back end: devices, engines and memory. */
#include "gpu/cuda/engine.h"

#include "common/error.h"
#include "gpu/host_mapping.h"

#include <stdlib.h>

alignas(64) static const unsigned char fatbin[] = {
#embed PRIM_CUDA_FATBIN
};

/* That many addresses, with one plain job, fill a table. */
constexpr int MAX_BATCH_ENTRIES = 1000;

constexpr int MIN_ARCHITECTURE = 80;
/* The first with griddepcontrol.wait, and the first driver whose graphs record an early launch. */
constexpr int MIN_EARLY_LAUNCH_ARCHITECTURE = 90;
constexpr int MIN_EARLY_LAUNCH_DRIVER_VERSION = 12030;

/* ---- Devices ---- */

/* 90 for sm_90. */
static prim_status_t get_architecture(CUdevice device, int *architecture) {
    int major, minor;
    PRIM_TRY(PRIM_CU(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                     device));
    PRIM_TRY(PRIM_CU(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                     device));
    *architecture = 10 * major + minor;
    return PRIM_SUCCESS;
}

/* Counts the supported devices, and sets `found` to the one at `index` if there is one. */
static prim_status_t find_device(size_t index, CUdevice *found, size_t *supported_count) {
    int device_count;
    *supported_count = 0;
    PRIM_TRY(PRIM_CU(cuDeviceGetCount, &device_count));
    for (int ordinal = 0; ordinal < device_count; ordinal++) {
        CUdevice device;
        int architecture;
        PRIM_TRY(PRIM_CU(cuDeviceGet, &device, ordinal));
        PRIM_TRY(get_architecture(device, &architecture));
        if (architecture >= MIN_ARCHITECTURE && (*supported_count)++ == index) *found = device;
    }
    return PRIM_SUCCESS;
}

static size_t count_devices(void) {
    CUdevice first;
    size_t count;
    return prim_cuda_load() == PRIM_SUCCESS && find_device(0, &first, &count) == PRIM_SUCCESS
               ? count
               : 0;
}

static prim_status_t retain_primary_context(prim_cuda_t *cuda, size_t index) {
    size_t count;
    PRIM_TRY(find_device(index, &cuda->device, &count));
    if (index >= count)
        return PRIM_INVALID("engine: the CUDA index is %zu, but there are %zu devices of sm_%d or "
                            "later",
                            index, count, MIN_ARCHITECTURE);
    PRIM_TRY(PRIM_CU(cuDevicePrimaryCtxRetain, &cuda->context, cuda->device));
    cuda->retains_primary = true;
    return PRIM_SUCCESS;
}

/* ---- Engines ---- */

/* Getting a function loads it, so no execution has to, even under lazy loading. A function that
 * was compiled from older PTX does not wait for its predecessor, whatever device runs it. */
static prim_status_t load_kernels(prim_cuda_t *cuda, int architecture) {
    int driver_version;
    PRIM_TRY(PRIM_CU(cuDriverGetVersion, &driver_version));
    PRIM_TRY(PRIM_CU(cuModuleLoadData, &cuda->module, fatbin));
    for (int k = 0; k < PRIM_KERNEL_COUNT; k++) {
        prim_cuda_kernel_t *kernel = &cuda->kernels[k];
        int ptx_architecture;
        PRIM_TRY(
            PRIM_CU(cuModuleGetFunction, &kernel->function, cuda->module, prim_kernels[k].name));
        PRIM_TRY(PRIM_CU(cuFuncGetAttribute, &ptx_architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                         kernel->function));
        kernel->supports_early_launch = architecture >= MIN_EARLY_LAUNCH_ARCHITECTURE &&
                                        ptx_architecture >= MIN_EARLY_LAUNCH_ARCHITECTURE &&
                                        driver_version >= MIN_EARLY_LAUNCH_DRIVER_VERSION;
    }
    return PRIM_SUCCESS;
}

static prim_status_t create_resources(prim_cuda_t *cuda) {
    int architecture, has_memory_pools;
    PRIM_TRY(PRIM_CU(cuCtxGetDevice, &cuda->device));
    PRIM_TRY(get_architecture(cuda->device, &architecture));
    if (architecture < MIN_ARCHITECTURE)
        return PRIM_DECLINE("engine: CUDA device %d is sm_%d, and prim requires sm_%d or later",
                            cuda->device, architecture, MIN_ARCHITECTURE);
    PRIM_TRY(PRIM_CU(cuDeviceGetAttribute, &has_memory_pools,
                     CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, cuda->device));
    PRIM_TRY(PRIM_CU(cuDeviceGetAttribute, &cuda->gpu.unit_count,
                     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, cuda->device));
    cuda->gpu.max_block_count = INT32_MAX;
    cuda->has_memory_pools = has_memory_pools;
    PRIM_TRY(load_kernels(cuda, architecture));
    PRIM_TRY(prim_error_pool_init(&cuda->error_pool));
    return PRIM_CU(cuStreamCreate, &cuda->mapping_stream, CU_STREAM_DEFAULT);
}

static prim_status_t start_engine(prim_cuda_t *cuda, size_t index) {
    if (!cuda->context) PRIM_TRY(retain_primary_context(cuda, index));
    PRIM_RETURN_IN_CONTEXT(cuda->context, true, create_resources(cuda));
}

static void close_engine(prim_engine_t engine) {
    prim_cuda_t *cuda = engine->state;
    prim_cuda_scope_t scope;
    const bool is_entered =
        cuda->module && prim_cuda_enter(&scope, cuda->context, true) == PRIM_SUCCESS;
    if (is_entered) {
        if (cuda->mapping_stream) prim_cu.cuStreamDestroy(cuda->mapping_stream);
        prim_cu.cuModuleUnload(cuda->module);
    }
    prim_error_pool_destroy(&cuda->error_pool, is_entered);
    if (is_entered) prim_cuda_leave(&scope, PRIM_SUCCESS);
    if (cuda->retains_primary && prim_cuda_check_process() == PRIM_SUCCESS)
        prim_cu.cuDevicePrimaryCtxRelease(cuda->device);
    free(cuda);
}

static prim_status_t open_engine(prim_engine_t engine) {
    if (engine->native_device)
        return PRIM_INVALID("engine: a CUDA context names its device, so `device` must be NULL");
    PRIM_TRY(prim_cuda_load());
    prim_cuda_t *cuda = engine->state = malloc(sizeof *cuda);
    if (!cuda) return PRIM_NO_MEMORY("an engine");
    *cuda = (prim_cuda_t){.gpu = {.table_word_count = PRIM_CUDA_TABLE_WORDS,
                                  .max_batch_entries = MAX_BATCH_ENTRIES,
                                  .has_special_kernels = true,
                                  .has_f64 = true,
                                  .has_ieee_f32 = true,
                                  .has_exact_division = true,
                                  .launch = prim_cuda_launch,
                                  .copy = prim_cuda_copy,
                                  .get_error_record = prim_cuda_get_error_record},
                          .context = engine->native_context};
    const prim_status_t status = start_engine(cuda, engine->index);
    engine->context = engine->native_context = cuda->context;
    engine->device_index = cuda->device; /* a CUdevice is its ordinal */
    if (status != PRIM_SUCCESS) close_engine(engine);
    return status;
}

/* ---- Memory ---- */

static prim_status_t allocate_buffer(prim_engine_t engine, size_t bytes, void **handle) {
    prim_cuda_scope_t scope;
    CUdeviceptr address;
    PRIM_TRY(prim_cuda_enter(&scope, engine->native_context, true));
    PRIM_TRY(prim_cuda_leave(&scope, PRIM_CU(cuMemAlloc, &address, bytes)));
    *handle = (void *)(uintptr_t)address;
    return PRIM_SUCCESS;
}

static void free_buffer(prim_engine_t engine, void *handle) {
    prim_cuda_scope_t scope;
    if (prim_cuda_enter(&scope, engine->native_context, true) != PRIM_SUCCESS) return;
    prim_cu.cuMemFree((CUdeviceptr)(uintptr_t)handle);
    prim_cuda_leave(&scope, PRIM_SUCCESS);
}

static prim_status_t map_memory(prim_memory_t memory, void **mapped) {
    const prim_cuda_t *cuda = memory->engine->state;
    PRIM_RETURN_IN_CONTEXT(cuda->context, true,
                           prim_map_host_copy(memory, cuda->mapping_stream, mapped));
}

static prim_status_t unmap_memory(prim_memory_t memory, void *mapped) {
    const prim_cuda_t *cuda = memory->engine->state;
    PRIM_RETURN_IN_CONTEXT(cuda->context, true,
                           prim_unmap_host_copy(memory, cuda->mapping_stream, mapped));
}

const prim_backend_t prim_cuda_backend = {.name = "cuda",
                                          .impls = prim_gpu_impls,
                                          .count = count_devices,
                                          .open = open_engine,
                                          .close = close_engine,
                                          .open_stream = prim_cuda_open_stream,
                                          .wait = prim_cuda_wait,
                                          .close_stream = prim_cuda_close_stream,
                                          .is_capturing = prim_cuda_is_capturing,
                                          .allocate_in_graph = prim_cuda_allocate_in_graph,
                                          .free_in_graph = prim_cuda_free_in_graph,
                                          .check_device_errors = prim_cuda_check_device_errors,
                                          .allocate = allocate_buffer,
                                          .free = free_buffer,
                                          .map_memory = map_memory,
                                          .unmap_memory = unmap_memory};

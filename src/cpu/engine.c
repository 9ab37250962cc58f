#include "cpu/engine.h"

#include "common/error.h"
#include "cpu/kernels/kernel_table.h"
#include "cpu/threading/thread_pool.h"

#include <stdlib.h>

static size_t count_engines(void) {
    return 1;
}

static prim_status_t open_engine(prim_engine_t engine) {
    if (engine->index != 0)
        return PRIM_INVALID("engine: the CPU's index is 0, not %zu", engine->index);
    prim_cpu_t cpu = {};
    prim_dim_t max_threads = 0, cache_bytes;
    prim_query_allowed_cpus("/sys/devices/system/cpu", &cpu.cpu_count, &cache_bytes);
    PRIM_TRY(prim_isa_choose(&cpu.isa));
    PRIM_TRY(prim_read_setting("PRIM_NUM_THREADS", 1, PRIM_MAX_THREADS, &max_threads));
    PRIM_TRY(prim_read_setting("PRIM_CPU_CACHE_BYTES", 1024, PRIM_MAX_BYTES, &cache_bytes));
    cpu.max_threads = (int)max_threads;
    cpu.tuning = prim_make_tuning(cache_bytes);
    engine->state = malloc(sizeof cpu);
    if (!engine->state) return PRIM_NO_MEMORY("an engine");
    memcpy(engine->state, &cpu, sizeof cpu);
    return PRIM_SUCCESS;
}

static void close_engine(prim_engine_t engine) {
    free(engine->state);
}

static prim_status_t allocate_buffer(prim_engine_t engine, size_t bytes, void **handle) {
    (void)engine;
    if (posix_memalign(handle, PRIM_CACHE_LINE, bytes) == 0) return PRIM_SUCCESS;
    return PRIM_FAIL(PRIM_OUT_OF_MEMORY, "out of memory for a buffer of %zu bytes", bytes);
}

static void free_buffer(prim_engine_t engine, void *handle) {
    (void)engine;
    free(handle);
}

static const prim_impl_t *const impls[] = {&prim_simd_impl,          &prim_simd_indexed_impl,
                                           &prim_simd_quantize_impl, &prim_ref_nested_impl,
                                           &prim_ref_impl,           NULL};

const prim_backend_t prim_cpu_backend = {.name = "cpu",
                                         .impls = impls,
                                         .count = count_engines,
                                         .open = open_engine,
                                         .close = close_engine,
                                         .allocate = allocate_buffer,
                                         .free = free_buffer};

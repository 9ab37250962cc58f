#include "device_timer.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void *find_in_driver(const char *file, const char *name) {
    void *library = dlopen(file, RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "benchdnn-lite: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    dlclose(library);
    return function;
}

static const device_clock_t *get_clock(const device_work_t *work) {
    return prim_engine_get_kind(work->target->engine) == PRIM_CUDA ? &cuda_clock : &opencl_clock;
}

static double time_calls(void *work, int64_t calls) {
    return get_clock(work)->time_calls(work, calls);
}

static bool time_work(device_work_t *work, const budget_t *budget, timing_t *timing) {
    const device_clock_t *clock = get_clock(work);
    if (!clock) return false;
    bool ok = time_round(&(benchmark_target_t){.context = work, .time_calls = time_calls}, budget,
                         timing);
    if (clock->release) clock->release(work);
    return ok;
}

bool time_device_instance(instance_t *instance, const budget_t *budget, timing_t *timing) {
    /* Reports the library's own failures, and grows the stream's scratchpad. */
    if (instance_run(instance, 1) < 0) return false;
    device_work_t work = {.target = instance->target, .instance = instance};
    return time_work(&work, budget, timing) ||
           CONCLUDE(instance->result, FAILED, "The device's clock failed");
}

static buffer_t copy_buffers[SIDES];

void release_device_copy_buffers(void) {
    for (int side = 0; side < SIDES; side++)
        buffer_destroy(&copy_buffers[side]);
}

/* The contents are not zeros, which a device may move faster than real data. */
static bool reserve_copy_buffer(buffer_t *buffer, const target_t *target, size_t bytes) {
    if (buffer->total >= bytes) return true;
    buffer_destroy(buffer);
    uint64_t pattern[TIMING_PERIOD];
    for (int i = 0; i < TIMING_PERIOD; i++)
        pattern[i] = hash64((uint64_t)i);
    result_t result = {};
    bool ok = buffer_create(buffer, target->engine, bytes, 0, false, &result) &&
              buffer_fill_periodically(buffer, target->stream, (const uint8_t *)pattern,
                                       sizeof pattern, &result);
    if (!ok) buffer_destroy(buffer);
    return ok;
}

/* On an H200, a copy is up to 1.6x slower when its size is no multiple of 4 KiB. */
static size_t round_copy_size(size_t bytes) {
    constexpr size_t min_rounded_bytes = 1 << 20;
    constexpr size_t unit = 64 << 10;
    return bytes < min_rounded_bytes ? bytes : (bytes + unit / 2) / unit * unit;
}

double time_device_copy(const target_t *target, size_t requested_bytes, const budget_t *budget) {
    size_t bytes = round_copy_size(requested_bytes);
    if (bytes == 0 || !reserve_copy_buffer(&copy_buffers[SRC], target, bytes) ||
        !reserve_copy_buffer(&copy_buffers[DST], target, bytes))
        return NAN;
    device_work_t work = {.target = target,
                          .from = copy_buffers[SRC].handle,
                          .to = copy_buffers[DST].handle,
                          .bytes = bytes};
    timing_t timing = {};
    return time_work(&work, budget, &timing)
               ? timing.median * (double)requested_bytes / (double)bytes
               : NAN;
}

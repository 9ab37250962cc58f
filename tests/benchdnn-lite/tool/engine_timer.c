#include "engine_timer.h"

#include "copy.h"
#include "device_timer.h"

static double time_by_wall_clock(void *instance, int64_t calls) {
    return instance_run(instance, calls);
}

void evict_host_buffers(void *context) {
    const instance_t *instance = context;
    for (int slot = 0; slot < instance->problem->argument_count; slot++) {
        const buffer_t *buffer = &instance->operands[slot].buffer;
        if (buffer->host) evict_from_caches(buffer->host, buffer->total);
    }
}

static bool time_cpu_instance(instance_t *instance, const budget_t *budget, timing_t *timing) {
    return time_round(&(benchmark_target_t){instance, time_by_wall_clock, evict_host_buffers},
                      budget, timing);
}

static double time_cpu_copy(const target_t *target, size_t bytes, const budget_t *budget) {
    (void)target;
    return time_host_copy(bytes, budget);
}

const engine_timer_t *get_engine_timer(prim_engine_t engine) {
    static const engine_timer_t timers[] = {
        [PRIM_CPU] = {time_cpu_instance, time_cpu_copy},
        [PRIM_CUDA] = {time_device_instance, time_device_copy},
        [PRIM_OPENCL] = {time_device_instance, time_device_copy},
    };
    return &timers[prim_engine_get_kind(engine)];
}

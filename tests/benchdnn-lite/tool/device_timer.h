/* Timing by a device's own clock. The drivers are loaded at run time, as the library's are. */
#ifndef BENCHDNN_DEVICE_TIMER_H
#define BENCHDNN_DEVICE_TIMER_H

#include "engine_timer.h"

/* One call of an instance or, without one, a copy between two of the device's buffers. */
typedef struct {
    const target_t *target;
    const instance_t *instance;
    void *from, *to;
    size_t bytes;
    /* CUDA's graph of graph_call_count calls, which serves every sample of that size. */
    void *graph;
    int64_t graph_call_count;
} device_work_t;

typedef struct {
    /* Seconds that this many calls took; negative on a failure. */
    double (*time_calls)(device_work_t *work, int64_t calls);
    /* Frees what time_calls kept in the work. May be NULL. */
    void (*release)(device_work_t *work);
} device_clock_t;

/* Their addresses are NULL where they were not built. */
[[gnu::weak]] extern const device_clock_t cuda_clock, opencl_clock;

/* A function of a driver that the library has loaded already, with its declared type. */
#define DRIVER_CALL(file, function, ...)                                                           \
    ((typeof(function) *)find_in_driver(file, QUOTED(function)))(__VA_ARGS__)
#define QUOTED(name) #name
void *find_in_driver(const char *file, const char *name);

bool time_device_instance(instance_t *instance, const budget_t *budget, timing_t *timing);
/* Keeps its two buffers for the next call. */
double time_device_copy(const target_t *target, size_t bytes, const budget_t *budget);
/* Call it before the engine of the last time_device_copy is destroyed. */
void release_device_copy_buffers(void);

#endif

/* How work is timed on each kind of engine. */
#ifndef BENCHDNN_ENGINE_TIMER_H
#define BENCHDNN_ENGINE_TIMER_H

#include "instance.h"
#include "timer.h"

typedef struct {
    /* Adds one round to the timing. A failure concludes the instance's result. */
    bool (*time_instance)(instance_t *instance, const budget_t *budget, timing_t *timing);
    /* Seconds for the engine's fastest plain copy of that many bytes; NaN if it is unknown. */
    double (*time_copy)(const target_t *target, size_t bytes, const budget_t *budget);
} engine_timer_t;

const engine_timer_t *get_engine_timer(prim_engine_t engine);
/* context: an instance_t. */
void evict_host_buffers(void *context);

#endif

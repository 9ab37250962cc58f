/* Times one implementation of a problem beside a copy and, on request, oneDNN. */
#ifndef BENCHDNN_MEASURE_H
#define BENCHDNN_MEASURE_H

#include "config.h"
#include "instance.h"
#include "timer.h"

typedef struct {
    timing_t prim;
    double copy, peer; /* seconds; NaN where not measured */
    double bytes_read, bytes_written;
    bool disturbed; /* other programs ran during every round */
} measurement_t;

/* Allocates and fills the instance's buffers. */
bool measure_prepare(instance_t *instance, const config_t *config);
bool measure(instance_t *instance, const config_t *config, measurement_t *measurement);

#endif

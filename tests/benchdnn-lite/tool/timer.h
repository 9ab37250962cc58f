/* Times anything that can be called repeatedly. */
#ifndef BENCHDNN_TIMER_H
#define BENCHDNN_TIMER_H

#include "util.h"

typedef struct {
    void *context;
    /* Seconds that this many calls took; negative if one failed. */
    double (*time_calls)(void *context, int64_t calls);
    /* Takes its buffers out of the caches. Called only for a budget with cold_cache. */
    void (*evict)(void *context);
} benchmark_target_t;

typedef struct {
    double seconds;
    int min_samples;
    int64_t fixed_calls; /* if not 0, exactly this many, whatever they take */
    bool warm_up, cold_cache;
} budget_t;

/* Seconds a call. Starts as {0}, and gathers any number of rounds. */
typedef struct {
    double min, max;
    double median; /* of the best round, which shuts out a neighbour's bursts of load */
    double total;
    int64_t samples;
} timing_t;

bool time_round(const benchmark_target_t *benchmark, const budget_t *budget, timing_t *timing);
/* Returns once this process's other threads have stopped spinning, or after a short while. */
void wait_for_idle_threads(void);
/* Whether other programs are using cores that this one counts on. Call it with idle threads. */
bool machine_is_busy(void);
int count_usable_cores(void);
void evict_from_caches(const void *data, size_t bytes);
/* Reorders the values. */
double compute_median(double *values, int64_t count);
/* For qsort. */
int compare_doubles(const void *a, const void *b);

#endif

#include "timer.h"

#include <glob.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SAMPLES 1000        /* a median gains nothing from more */
#define MIN_SAMPLE_SECONDS 2e-5 /* hundreds of times the cost of reading the clock */
#define WARM_UP_FRACTION 0.1
#define MAX_WARM_UP_SECONDS 0.01
#define MAX_IDLE_WAIT_SECONDS 0.25
#define CACHE_LINE 64

int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

double compute_median(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Wakes threads and fills caches. Returns how many calls make a sample, or 0 if one failed. */
static int64_t warm_up(const benchmark_target_t *benchmark, const budget_t *budget) {
    double end = get_seconds() + fmin(WARM_UP_FRACTION * budget->seconds, MAX_WARM_UP_SECONDS);
    bool batches = !budget->cold_cache && !budget->fixed_calls;
    int64_t calls = 1;
    while (true) {
        double seconds = benchmark->time_calls(benchmark->context, calls);
        if (seconds < 0) return 0;
        if (batches && seconds < MIN_SAMPLE_SECONDS)
            calls *= 2;
        else if (get_seconds() >= end)
            return calls;
    }
}

static bool needs_more_samples(const budget_t *budget, int64_t samples, double end) {
    if (budget->fixed_calls) return samples < budget->fixed_calls;
    return samples < budget->min_samples || (samples < MAX_SAMPLES && get_seconds() < end);
}

bool time_round(const benchmark_target_t *benchmark, const budget_t *budget, timing_t *timing) {
    double end = get_seconds() + budget->seconds;
    int64_t calls = budget->warm_up ? warm_up(benchmark, budget) : 1;
    if (calls == 0) return false;
    double latest[MAX_SAMPLES];
    bool first_round = timing->samples == 0;
    int64_t count = 0;
    for (; needs_more_samples(budget, count, end); count++) {
        if (budget->cold_cache) benchmark->evict(benchmark->context);
        double seconds = benchmark->time_calls(benchmark->context, calls) / (double)calls;
        if (seconds < 0) return false;
        latest[count % MAX_SAMPLES] = seconds;
        timing->min = timing->samples++ ? fmin(timing->min, seconds) : seconds;
        timing->max = fmax(timing->max, seconds);
        timing->total += seconds;
    }
    double median = compute_median(latest, min64(count, MAX_SAMPLES));
    timing->median = first_round ? median : fmin(timing->median, median);
    return true;
}

static bool thread_is_running(const char *stat_path) {
    char line[128] = "";
    FILE *file = fopen(stat_path, "r");
    if (!file) return false;
    bool running = fgets(line, sizeof line, file) && strstr(line, ") R ");
    fclose(file);
    return running;
}

static int count_running_threads(void) {
    glob_t paths = {0};
    int running = 0;
    if (glob("/proc/self/task/*/stat", GLOB_NOSORT, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc; i++)
            running += thread_is_running(paths.gl_pathv[i]);
    globfree(&paths);
    return running;
}

void wait_for_idle_threads(void) {
    double end = get_seconds() + MAX_IDLE_WAIT_SECONDS;
    while (count_running_threads() > 1 && get_seconds() < end)
        usleep(200);
}

int count_usable_cores(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

bool machine_is_busy(void) {
    char runnable[16] = "";
    FILE *file = fopen("/proc/loadavg", "r");
    if (!file) return false;
    bool known = fscanf(file, "%*s %*s %*s %15[0-9]", runnable) == 1;
    fclose(file);
    return known &&
           strtol(runnable, NULL, 10) - 1 > sysconf(_SC_NPROCESSORS_ONLN) - count_usable_cores();
}

void evict_from_caches(const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i += CACHE_LINE) {
        const char *line = (const char *)data + i;
#if defined(__x86_64__)
        __builtin_ia32_clflush(line);
#elif defined(__aarch64__)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#else
#error "Add this processor's instruction that flushes a cache line"
#endif
    }
    __sync_synchronize();
}

/* From sysfs: sysconf() gives a virtual machine its whole host's cache on AMD, and none on Arm. */
#include "cpu/cpu_info.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_CPUS = 8192, DEFAULT_CACHE_BYTES = 8 << 20, MAX_LINE_CHARS = 1024 };

typedef struct {
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
} cpu_mask_t;

static bool read_cache_property(const char *cpu_directory, int cpu, int cache_index,
                                const char *property, char line[MAX_LINE_CHARS]) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cpu%d/cache/index%d/%s", cpu_directory, cpu, cache_index,
                   property);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const bool has_line = fgets(line, MAX_LINE_CHARS, file) != nullptr;
    (void)fclose(file);
    return has_line;
}

/* A list is ranges and single CPUs between commas, such as "0-7,16". */
static void clear_listed_cpus(cpu_mask_t *mask, char *list) {
    do {
        const long first = strtol(list, &list, 10);
        const long last = *list == '-' ? strtol(list + 1, &list, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
            CPU_CLR_S((size_t)cpu, sizeof *mask, mask->sets);
    } while (*list++ == ',');
}

/* The size of a CPU's largest cache. Clears the CPUs that share it from `uncounted`. */
static prim_dim_t count_largest_cache(const char *cpu_directory, int cpu, cpu_mask_t *uncounted) {
    char line[MAX_LINE_CHARS];
    prim_dim_t max_bytes = 0;
    int largest_index = 0;
    for (int index = 0; read_cache_property(cpu_directory, cpu, index, "size", line); index++) {
        const prim_dim_t bytes = strtoll(line, nullptr, 10) * 1024;
        if (bytes < max_bytes) continue;
        max_bytes = bytes;
        largest_index = index;
    }
    if (read_cache_property(cpu_directory, cpu, largest_index, "shared_cpu_list", line))
        clear_listed_cpus(uncounted, line);
    return max_bytes;
}

void prim_query_allowed_cpus(const char *cpu_directory, int *cpu_count, prim_dim_t *cache_bytes) {
    cpu_mask_t uncounted = {};
    if (sched_getaffinity(0, sizeof uncounted, uncounted.sets) != 0) CPU_SET(0, uncounted.sets);
    *cpu_count = CPU_COUNT_S(sizeof uncounted, uncounted.sets);
    *cache_bytes = 0;
    /* Reading a file is a cancellation point, which would leak the file and the engine. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (CPU_ISSET_S((size_t)cpu, sizeof uncounted, uncounted.sets))
            *cache_bytes += count_largest_cache(cpu_directory, cpu, &uncounted);
    pthread_setcancelstate(cancel_state, nullptr);
    if (*cache_bytes == 0) *cache_bytes = DEFAULT_CACHE_BYTES;
}

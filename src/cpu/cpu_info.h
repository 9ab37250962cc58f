/* What the CPU engine knows of the machine. */
#ifndef PRIM_CPU_CPU_INFO_H
#define PRIM_CPU_CPU_INFO_H

#include "cpu/tuning.h"

typedef struct {
    const struct prim_isa *isa; /* the widest that the CPU has and PRIM_MAX_ISA allows */
    int max_threads;            /* 0 for as many as the thread pool offers */
    int cpu_count;              /* that the process may use */
    prim_tuning_t tuning;
} prim_cpu_t;

/* The CPUs in the calling thread's affinity mask, and the sum of their distinct last-level caches.
 * cpu_directory: where sysfs describes the CPUs. */
void prim_query_allowed_cpus(const char *cpu_directory, int *cpu_count, prim_dim_t *cache_bytes);

#endif

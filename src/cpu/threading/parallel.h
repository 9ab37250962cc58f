/* Parallel regions, on whichever threads the stream has: the library's pool, or the caller's. */
#ifndef PRIM_CPU_THREADING_PARALLEL_H
#define PRIM_CPU_THREADING_PARALLEL_H

#include "common/engine.h"
#include "cpu/cpu_info.h"

/* How many partitions to make of work that costs as much as moving `cost` bytes. */
int prim_parallel_count_partitions(const prim_cpu_t *cpu, const prim_threading_t *threading,
                                   prim_dim_t cost);

/* Partitions that may run in any order, and never wait for each other. */
typedef struct {
    void (*run)(void *job, size_t partition);
    void *job;
    int partition_count;
} prim_phase_t;

/* Runs every partition of a phase before any of the next. A worker's stream has no such barrier:
 * it runs only its own partition of each phase, which must not depend on another worker's. */
prim_status_t prim_parallel_run(const prim_cpu_t *cpu, const prim_threading_t *threading,
                                const prim_phase_t *phases, int phase_count);

#endif

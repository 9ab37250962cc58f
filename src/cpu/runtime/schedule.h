/* Dividing a plan's tasks among threads.
 *
 * Tasks whose memory interleaves form a task batch, which runs in cache blocks: the same fraction
 * of each task, then the next. So a concat of narrow sources finishes dst's lines while they are in
 * the cache. A partition is a range of the total cost, which may end anywhere in a batch. */
#ifndef PRIM_CPU_RUNTIME_SCHEDULE_H
#define PRIM_CPU_RUNTIME_SCHEDULE_H

#include "cpu/cpu_info.h"
#include "cpu/kernels/kernel_table.h"

typedef struct {
    const prim_task_t *tasks;
    int task_count, nest_count;
    prim_dim_t cost_end; /* of this batch and all before it */
} prim_task_batch_t;

typedef struct {
    const prim_cpu_t *cpu;
    prim_task_batch_t *batches;
    int batch_count;
    prim_dim_t cost;
    bool converts, use_nontemporal_stores;
} prim_schedule_t;

static inline prim_dim_t prim_copy_entry_get_cost(const prim_copy_entry_t *entry) {
    return 2 * entry->bytes + PRIM_CACHE_LINE;
}

/* The cost of the tasks that are not in place. */
prim_dim_t prim_schedule_get_remaining_cost(const prim_schedule_t *schedule, void *const *handles);

/* One execution, in partitions that never write the same byte. */
typedef struct {
    const prim_schedule_t *schedule;
    void *const *handles;
    int partition_count;
    bool has_in_place_tasks;
} prim_execution_t;

/* job: the prim_execution_t. */
void prim_run_partition(void *job, size_t partition);

#endif

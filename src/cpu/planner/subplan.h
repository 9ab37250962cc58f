/* One nest, planned once and run many times on the calling thread at different addresses. Indexed
 * moves and computed scales are built on it. */
#ifndef PRIM_CPU_PLANNER_SUBPLAN_H
#define PRIM_CPU_PLANNER_SUBPLAN_H

#include "common/arena.h"
#include "common/loop/nest.h"
#include "cpu/cpu_info.h"

typedef struct {
    bool runs_once;                 /* so time spent on planning counts in full */
    bool may_have_odd_offsets;      /* a 4-bit operand may be run at an odd element offset */
    int caller_buffer_bytes;        /* that the caller holds on the stack; at most 32 KiB */
    prim_dim_t src_prefetch_offset; /* bytes from one run's source to the next's; or 0 */
} prim_subplan_options_t;

typedef struct {
    const struct prim_task *tasks;
    uint8_t bits[PRIM_OPERANDS]; /* of an element; 0 for an absent operand */
    prim_dim_t cost;             /* of one run, for prim_parallel_count_partitions() */
    bool converts;               /* it must run between prim_float_mode_enter() and _leave() */
    bool is_divisible;           /* its partitions write no byte in common */
    bool is_per_element;
} prim_subplan_t;

/* The nest need not be normalized, and may be changed. Its slots are ignored. */
prim_status_t prim_subplan_init(prim_subplan_t *subplan, const prim_cpu_t *cpu, prim_nest_t *nest,
                                prim_subplan_options_t options, prim_arena_t *arena);

/* Runs one of partition_count equal partitions: 0 of 1 is everything. Both arrays are by operand,
 * and `offset` adds elements to the nest's own offsets. Entries of absent operands are not read. */
void prim_subplan_run(const prim_subplan_t *subplan, char *const *base, const prim_dim_t *offset,
                      int partition, int partition_count);

#endif

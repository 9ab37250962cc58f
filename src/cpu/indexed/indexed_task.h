/* One nest of an indexed move, as three levels: outer loops, the positions of the index loop, and a
 * row. A loop is outer if it lies outside the indexed dimensions in memory, so that a gather along
 * an inner axis finishes with one part of its table before it turns to the next. */
#ifndef PRIM_CPU_INDEXED_INDEXED_TASK_H
#define PRIM_CPU_INDEXED_INDEXED_TASK_H

#include "common/index_loop.h"
#include "common/plan.h"
#include "cpu/indexed/cost_range.h"
#include "cpu/indexed/element_copy.h"
#include "cpu/indexed/row_kernel.h"

typedef struct prim_indexed_task {
    struct prim_indexed_task *next;
    const prim_index_loop_t *loop;
    int slot[PRIM_OPERANDS];
    prim_dim_t cost;
    prim_row_kernel_t kernel;
    prim_element_copy_t element_copy;        /* replaces the kernel, where it applies */
    const prim_row_kernel_t *padding_kernel; /* for source rows that are padding; else NULL */
    int ownership_shift;                     /* dst rows with equal row >> this go to one thread */
    prim_dim_t outer_count;
    int outer_loop_count;
    prim_loop_t outer_loops[]; /* innermost first */
} prim_indexed_task_t;

typedef struct {
    prim_indexed_task_t *tasks;
    prim_dim_t cost;
    bool converts, is_per_element;
    bool is_divisible; /* no two rows share a byte of dst */
} prim_indexed_tasks_t;

[[nodiscard]] prim_status_t prim_plan_indexed_tasks(const prim_plan_t *plan, prim_arena_t *arena,
                                                    prim_indexed_tasks_t *tasks);

/* Runs a part of the task's cost, on checked indices. handles: by slot. has_distinct_dst_rows: as
 * was checked, and the same for every part. */
void prim_run_indexed_task(const prim_indexed_task_t *task, void *const *handles,
                           const prim_tuning_t *tuning, prim_range_t cost_range,
                           bool has_distinct_dst_rows);

#endif

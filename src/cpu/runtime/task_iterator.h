/* Calling a task's kernel on a range of its work items. */
#ifndef PRIM_CPU_RUNTIME_TASK_ITERATOR_H
#define PRIM_CPU_RUNTIME_TASK_ITERATOR_H

#include "cpu/task.h"

/* Work is divided in fixed-point fractions, so that tasks of any size divide alike. */
constexpr int PRIM_FRACTION_BITS = 40;
constexpr prim_dim_t PRIM_FRACTION_ONE = (prim_dim_t)1 << PRIM_FRACTION_BITS;
/* A task with this grain size runs whole in the range that ends at PRIM_FRACTION_ONE. */
constexpr prim_dim_t PRIM_INDIVISIBLE = (prim_dim_t)1 << 62;

/* Where one of partition_count equal partitions starts, and the one before it ends. */
static inline prim_dim_t prim_get_partition_start(int partition, int partition_count) {
    return partition == partition_count ? PRIM_FRACTION_ONE
                                        : PRIM_FRACTION_ONE / partition_count * partition;
}

/* Runs the work items between two fractions. `at` is the task's first, and is overwritten. */
void prim_task_run_fraction(const prim_task_t *task, prim_cursor_t *at, prim_dim_t from,
                            prim_dim_t to);

static inline void prim_task_run(const prim_task_t *task, prim_cursor_t *at, prim_dim_t from,
                                 prim_dim_t to) {
    if (task->loop_count <= 2 && to - from == PRIM_FRACTION_ONE)
        task->kernel(task, at, task->loops[0].extent, task->loops[1].extent);
    else
        prim_task_run_fraction(task, at, from, to);
}

/* Points an operand at an element. The tasks of a copy count bytes and the others elements, so all
 * of the offset that makes whole bytes goes into the base. */
static inline void prim_cursor_set_element(prim_cursor_t *at, int operand, char *base,
                                           prim_dim_t offset, int bits) {
    at->base[operand] = base + (offset * bits >> 3);
    at->offset[operand] = bits == 4 ? offset & 1 : 0;
}

/* Runs a fraction of each task in a list, with the tasks' offsets counted from `origin`. */
void prim_task_list_run(const prim_task_t *tasks, const prim_cursor_t *origin, prim_dim_t from,
                        prim_dim_t to);

#endif

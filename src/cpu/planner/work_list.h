/* The planner's state. Strategies take nests from its work list and add tasks. What a strategy does
 * not plan itself, such as a tile's remainder or a pipeline's step, it pushes back as a nest. */
#ifndef PRIM_CPU_PLANNER_WORK_LIST_H
#define PRIM_CPU_PLANNER_WORK_LIST_H

#include "common/integer.h"
#include "common/loop/fusion.h"
#include "cpu/cpu_info.h"
#include "cpu/kernels/kernel_table.h"

/* A nest to be planned, and where its tasks will run. */
typedef struct prim_pending_nest {
    struct prim_pending_nest *next;
    prim_nest_t *nest; /* with room for three more loops */
    prim_task_t **tasks;

    /* An interleave's nest has three loops, in this order and never normalized: lanes, rows and
     * planes. A batch's nest is its first entry's, or a part of that. */
    const prim_lane_table_t *lane_table;
    const prim_batch_t *batch;
    prim_dim_t first_plane;

    prim_dim_t in_place_distance, src_prefetch_offset; /* for prim_task_t */
    prim_dim_t run_count;                              /* how often one execution runs its tasks */
    int buffer_budget;                                 /* the bytes of stack left for buffers */
    uint8_t pipeline_depth;                            /* 0 unless it is a step */
    uint8_t prefetch_mask;                             /* for prim_task_t */
    bool use_nontemporal_stores;
    bool may_have_odd_offsets; /* its 4-bit operands may be shifted by one at execution */
    bool is_serial;            /* it may share bytes of dst with any other serial nest */
} prim_pending_nest_t;

/* Each distinct reason, for PRIM_VERBOSE. */
typedef struct {
    int count;
    struct {
        const char *strategy, *reason;
    } entries[24];
} prim_decline_log_t;

typedef struct {
    const prim_isa_t *isa;
    const prim_tuning_t *tuning;
    prim_arena_t *arena;
    bool runs_once;  /* the plan's */
    int joined_side; /* whose one tensor the subtensors of the other side lie in */
    prim_pending_nest_t *work_list;
    const char *decline_reason;
    prim_decline_log_t *decline_log; /* optional */

    /* What the tasks so far need. */
    prim_task_t *serial_tasks;
    prim_dim_t cost, serial_cost;
    prim_dim_t scalar_element_count;
    bool converts;
} prim_cpu_planner_t;

/* How a strategy passes a nest, unchanged, to the next. reason: a string literal. */
static inline prim_status_t prim_decline_nest(prim_cpu_planner_t *planner, const char *reason) {
    planner->decline_reason = reason;
    return PRIM_UNIMPLEMENTED;
}

/* Sends the nest's tasks to the one thread that writes all shared bytes of a 4-bit dst. */
static inline void prim_make_serial(prim_cpu_planner_t *planner, prim_pending_nest_t *pending) {
    pending->is_serial = true;
    pending->tasks = &planner->serial_tasks;
}

/* Notes planner->decline_reason in the log. */
void prim_log_decline(const prim_cpu_planner_t *planner, const char *strategy);

/* Pushes a copy of `nest`, with all else from `parent`. The caller may edit both, and need not
 * normalize. NULL when out of memory. */
prim_pending_nest_t *prim_push_nest(prim_cpu_planner_t *planner, const prim_pending_nest_t *parent,
                                    const prim_nest_t *nest);
/* Keeps the first kept_count iterations of a loop, and pushes the others. */
prim_status_t prim_push_remainder(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                  int loop_index, prim_dim_t kept_count);

/* Adds a task over the loops of `nest` from first_loop on, with a grain size of 1 and ordinary
 * stores. item_cost: of one work item. NULL when out of memory. */
prim_task_t *prim_add_task(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                           prim_task_kind_t kind, prim_kernel_t *kernel, const prim_nest_t *nest,
                           int first_loop, prim_dim_t item_cost);

/* The widest ISA whose vectors a row of this many bytes fills, or else the narrowest. */
static inline const prim_isa_t *prim_choose_row_isa(const prim_cpu_planner_t *planner,
                                                    prim_dim_t bytes) {
    const prim_isa_t *isa = planner->isa;
    while (isa->narrower && bytes < isa->vector_bytes)
        isa = isa->narrower;
    return isa;
}

#endif

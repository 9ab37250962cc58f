/* Working out, for one vector of dst, which windows of the sources hold its bytes. */
#ifndef PRIM_CPU_PLANNER_SHUFFLE_MASKS_H
#define PRIM_CPU_PLANNER_SHUFFLE_MASKS_H

#include "cpu/planner/work_list.h"

/* The few bytes that repeat along a contiguous row of dst. */
typedef struct {
    const prim_lane_t *bytes; /* where each comes from */
    int byte_count;
    int scalar_move_count; /* that one repeat takes without a shuffle */
    prim_dim_t repeat_count;
    bool is_interleave; /* else the bytes are all of one tensor */
    const prim_isa_t *isa;
    int max_term_count;
} prim_shuffle_pattern_t;

/* Whether a shuffle pays for replacing this many scalar moves, in a task that runs so often. */
static inline bool prim_shuffle_pays(const prim_cpu_planner_t *planner, prim_dim_t run_count,
                                     prim_dim_t move_count) {
    return move_count >= planner->tuning->min_shuffle_moves[planner->runs_once && run_count == 1];
}

/* The next to try, or NULL. The portable shuffle is scalar, so it is no fallback. */
static inline const prim_isa_t *prim_get_narrower_shuffle_isa(const prim_isa_t *isa) {
    return isa->narrower && isa->narrower->narrower ? isa->narrower : nullptr;
}

/* Leaves *shuffle NULL unless there is one that beats the scalar moves. */
prim_status_t prim_find_shuffle(const prim_shuffle_pattern_t *pattern, prim_arena_t *arena,
                                const prim_shuffle_t **shuffle);

#endif

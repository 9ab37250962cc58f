/* Implementations, and the plan that one creates for a problem. */
#ifndef PRIM_COMMON_PLAN_H
#define PRIM_COMMON_PLAN_H

#include "common/problem.h"

/* Scratchpad is booked at creation, as byte offsets. A nested plan books on from where its parent
 * has reached, so plans that run one after another share the same bytes. */
typedef struct {
    size_t size;
} prim_scratchpad_t;

enum { PRIM_SCRATCHPAD_ALIGNMENT = 64 };

static inline size_t prim_scratchpad_book(prim_scratchpad_t *scratchpad, size_t bytes) {
    const size_t offset = (scratchpad->size + PRIM_SCRATCHPAD_ALIGNMENT - 1) &
                          ~(size_t)(PRIM_SCRATCHPAD_ALIGNMENT - 1);
    scratchpad->size = offset + bytes;
    return offset;
}

typedef struct {
    const prim_problem_t *problem;
    const struct prim_impl *impl;
    const char *name;  /* the implementation's, unless it sets a more exact one */
    const void *state; /* the implementation's, in the arena */
    prim_scratchpad_t scratchpad;
    bool runs_once; /* so time spent on planning counts in full */
} prim_plan_t;

/* One execution. Everything in it has been checked. */
typedef struct {
    prim_stream_t stream;
    void *const *handles; /* by slot */
    void *scratchpad;
    bool has_in_place_move;
    bool has_shared_table;    /* some move has one table on both sides */
    bool outputs_share_bytes; /* two 4-bit outputs may; the CPU's stream then has one thread */
} prim_call_t;

typedef struct prim_impl {
    const char *name;
    /* Sets plan->state and books scratchpad, or says why not with PRIM_DECLINE. A plan owns
     * nothing outside the arena: what must be released belongs to the engine. */
    prim_status_t (*plan)(prim_plan_t *plan, prim_arena_t *arena);
    /* Runs on any number of threads at once, and allocates nothing. */
    prim_status_t (*run)(const prim_plan_t *plan, const prim_call_t *call);
    /* For PRIM_VERBOSE, on one line. */
    void (*describe)(const prim_plan_t *plan, prim_text_t *text);
    unsigned features; /* the PRIM_FEATURE_* bits that it supports */
} prim_impl_t;

/* Plans with the first implementation from *candidate on that accepts, and leaves *candidate on
 * it. The list ends with NULL. plan->problem and plan->scratchpad are set by the caller. */
prim_status_t prim_plan_choose(prim_plan_t *plan, const prim_impl_t *const **candidate,
                               prim_arena_t *arena);

typedef prim_status_t prim_run_function_t(const prim_plan_t *plan, const prim_call_t *call);

/* Calls `run` with a stream of one thread. Of several workers, only the first does. */
prim_status_t prim_run_on_one_thread(prim_run_function_t *run, const prim_plan_t *plan,
                                     const prim_call_t *call);

/* Checks the handles, by slot, against the problem and each other, and runs. scratchpad: the
 * user's, or NULL for the stream's. It ends with prim_stream_end_call(), so whatever the stream's
 * workspace held is invalid on return. */
prim_status_t prim_plan_execute(const prim_plan_t *plan, prim_stream_t stream, void *const *handles,
                                void *scratchpad);

#endif

/* A primitive is a shared, immutable plan. A primitive descriptor points at its current one. */
#ifndef PRIM_COMMON_PRIMITIVE_H
#define PRIM_COMMON_PRIMITIVE_H

#include "common/plan.h"

struct prim_primitive {
    atomic_long references;
    prim_plan_t plan;
    const prim_impl_t *const *candidate; /* where plan.impl is in the engine's list */
    prim_arena_t arena;
    /* The first primitive of a descriptor holds the problem, and later ones hold the first. */
    prim_primitive_t first;
    prim_problem_t problem;
};

/* With the first implementation that accepts the request. */
prim_status_t prim_primitive_create_first(prim_primitive_t *primitive,
                                          const prim_request_t *request);
/* For the same problem, with a later implementation. */
prim_status_t prim_primitive_create_next(prim_primitive_t *primitive, prim_primitive_t previous);
prim_primitive_t prim_primitive_retain(prim_primitive_t primitive);

#endif

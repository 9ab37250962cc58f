/* The life of a primitive. */
#include "common/primitive.h"

#include "common/error.h"

#include <stdlib.h>

static prim_status_t allocate(prim_primitive_t *primitive) {
    *primitive = malloc(sizeof **primitive);
    if (!*primitive) return PRIM_NO_MEMORY("a primitive");
    **primitive = (struct prim_primitive){.references = 1};
    return PRIM_SUCCESS;
}

static void release(prim_primitive_t primitive) {
    prim_arena_free(&primitive->arena);
    free(primitive);
}

/* Hands `made` over, or releases it. */
static prim_status_t finish(prim_primitive_t *primitive, prim_primitive_t made) {
    const prim_status_t status = prim_plan_choose(&made->plan, &made->candidate, &made->arena);
    if (status == PRIM_SUCCESS)
        *primitive = made;
    else
        prim_primitive_destroy(made);
    return status;
}

prim_status_t prim_primitive_create_first(prim_primitive_t *primitive,
                                          const prim_request_t *request) {
    prim_primitive_t made;
    PRIM_TRY(allocate(&made));
    const prim_status_t status = prim_problem_init(&made->problem, request, true, &made->arena);
    if (status != PRIM_SUCCESS) {
        release(made);
        return status;
    }
    prim_engine_retain(made->problem.side_engine[PRIM_SRC]);
    prim_engine_retain(made->problem.side_engine[PRIM_DST]);
    made->plan.problem = &made->problem;
    made->candidate = made->problem.engine->backend->impls;
    return finish(primitive, made);
}

prim_status_t prim_primitive_create_next(prim_primitive_t *primitive, prim_primitive_t previous) {
    prim_primitive_t made;
    PRIM_TRY(allocate(&made));
    made->first = prim_primitive_retain(previous->first ? previous->first : previous);
    made->plan.problem = previous->plan.problem;
    made->candidate = previous->candidate + 1;
    return finish(primitive, made);
}

prim_primitive_t prim_primitive_retain(prim_primitive_t primitive) {
    atomic_fetch_add_explicit(&primitive->references, 1, memory_order_relaxed);
    return primitive;
}

void prim_primitive_destroy(prim_primitive_t primitive) {
    while (primitive && atomic_fetch_sub(&primitive->references, 1) == 1) {
        prim_primitive_t first = primitive->first;
        prim_engine_destroy(primitive->problem.side_engine[PRIM_SRC]);
        prim_engine_destroy(primitive->problem.side_engine[PRIM_DST]);
        release(primitive);
        primitive = first;
    }
}

/* The steps of building a problem whose tensors have attributes. */
#ifndef PRIM_COMMON_PROBLEM_ATTRIBUTES_H
#define PRIM_COMMON_PROBLEM_ATTRIBUTES_H

#include "common/problem.h"

/* The slots that each tensor needs: 1, or the roles up to at least PRIM_ZERO_POINTS. */
static inline int prim_count_roles(const prim_request_t *request) {
    const bool *has_own_indices = request->operation->has_own_indices;
    unsigned role_mask =
        has_own_indices[PRIM_SRC] || has_own_indices[PRIM_DST] ? 1U << PRIM_INDICES : 0;
    if (request->attr)
        role_mask |=
            request->attr->sides[PRIM_SRC].role_mask | request->attr->sides[PRIM_DST].role_mask;
    return role_mask ? 32 - __builtin_clz(role_mask | 1U << PRIM_ZERO_POINTS) : 1;
}

/* Lowers a problem whose tensors are set, and fills in its other slots. attr may be NULL. keep: as
 * for prim_problem_init. */
[[nodiscard]] prim_status_t prim_lower_with_attributes(prim_problem_t *problem,
                                                       prim_primitive_attr_t attr, bool keep,
                                                       prim_arena_t *arena);

#endif

/* Reorder, for the primitives and implementations that are built on it. */
#ifndef PRIM_COMMON_PRIMITIVES_REORDER_H
#define PRIM_COMMON_PRIMITIVES_REORDER_H

#include "common/problem.h"

extern const prim_operation_t prim_reorder_operation;

prim_status_t prim_lower_reorder(prim_problem_t *problem, prim_arena_t *arena);

#endif

/* What concat, split, stack and unstack share: one side has many parts, which lie one after
 * another along an axis of the other side's only tensor, the whole. */
#ifndef PRIM_COMMON_PRIMITIVES_PARTS_H
#define PRIM_COMMON_PRIMITIVES_PARTS_H

#include "common/problem.h"

/* Checks that every part has the rank and dims of part 0, except in `free_axis` (-1 for none). */
prim_status_t prim_parts_check_alike(const prim_problem_t *problem, int side, int free_axis);
/* A NULL dst has source 0's type. Refuses it if that cannot hold another source's values. */
prim_status_t prim_parts_check_default_type(const prim_problem_t *problem);
/* Adds a move for each part. Parts that lack the axis take one index of it each. */
void prim_parts_add_moves(prim_problem_t *problem, int side, bool parts_lack_axis);
/* "2x3:2x5*4" */
void prim_parts_print_dims(const prim_problem_t *problem, int side, prim_text_t *text);
/* The same, after "--axis=1". */
void prim_parts_print_sources(const prim_problem_t *problem, prim_text_t *text);
void prim_parts_print_outputs(const prim_problem_t *problem, prim_text_t *text);

/* `side` is where the parts are. A NULL on the output side leaves it open. */
prim_status_t prim_parts_create(const prim_operation_t *operation, int side,
                                prim_primitive_desc_t *pd, prim_engine_t engine,
                                const prim_memory_desc_t *whole, int n, int axis,
                                const prim_memory_desc_t *const *parts, prim_primitive_attr_t attr);
prim_status_t prim_parts_run(const prim_operation_t *operation, int side, prim_stream_t stream,
                             const prim_tensor_t *whole, int n, int axis,
                             const prim_tensor_t *parts, prim_primitive_attr_t attr);

#endif

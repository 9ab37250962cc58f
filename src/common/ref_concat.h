/* Concat and stack as nested reorders, on any engine: one for each source, into its sub-view of
 * dst. Where dst's layout has no such views, they go into a plain tentative dst in the
 * scratchpad, and one more reorder writes dst. */
#ifndef PRIM_COMMON_REF_CONCAT_H
#define PRIM_COMMON_REF_CONCAT_H

#include "common/plan.h"

/* The three entries of an implementation. reorders: the list that the nested ones are chosen
 * from. It names the plan "ref:views" or "ref:tentative". */
prim_status_t prim_ref_concat_plan(prim_plan_t *plan, const prim_impl_t *const *reorders,
                                   prim_arena_t *arena);
prim_status_t prim_ref_concat_run(const prim_plan_t *plan, const prim_call_t *call);
void prim_ref_concat_describe(const prim_plan_t *plan, prim_text_t *text);

#endif

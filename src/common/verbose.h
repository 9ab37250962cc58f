/* PRIM_VERBOSE: one line to stderr for each event. A line is a benchdnn-lite problem, and what
 * happened follows as a comment. */
#ifndef PRIM_COMMON_VERBOSE_H
#define PRIM_COMMON_VERBOSE_H

#include "common/plan.h"

/* The plan, or why its implementation did not make one. */
void prim_verbose_planned(const prim_plan_t *plan, prim_status_t status);
/* Runs the plan, waits for it, and prints the time that it took. */
prim_status_t prim_verbose_run(const prim_plan_t *plan, const prim_call_t *call);

#endif

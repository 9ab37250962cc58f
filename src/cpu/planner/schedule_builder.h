/* Making a schedule: nests are fused where that pays, planned as tasks, and batched. */
#ifndef PRIM_CPU_PLANNER_SCHEDULE_BUILDER_H
#define PRIM_CPU_PLANNER_SCHEDULE_BUILDER_H

#include "common/plan.h"
#include "cpu/planner/work_list.h"
#include "cpu/runtime/schedule.h"

/* decline_log is optional. */
prim_status_t prim_build_schedule(const prim_plan_t *plan, prim_arena_t *arena,
                                  prim_decline_log_t *decline_log, prim_schedule_t *schedule,
                                  bool *is_per_element);

#endif

/* Tasks for the auxiliary kernel. Each books the scratchpad that it needs. */
#ifndef PRIM_GPU_PLANNER_AUXILIARY_H
#define PRIM_GPU_PLANNER_AUXILIARY_H

#include "gpu/planner/task.h"

/* Sets the plan's duplicate_tables, and adds the tasks that fill them. */
[[nodiscard]] prim_status_t prim_gpu_plan_duplicate_tables(prim_gpu_planner_t *planner);
/* For scale rules in three passes: clears the groups' value ranges, and stores their scales. */
[[nodiscard]] prim_status_t prim_gpu_plan_scale_stores(prim_gpu_planner_t *planner);
[[nodiscard]] prim_status_t prim_gpu_plan_compensation(prim_gpu_planner_t *planner);

#endif

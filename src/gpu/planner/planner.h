/* From a problem to a GPU plan. */
#ifndef PRIM_GPU_PLANNER_PLANNER_H
#define PRIM_GPU_PLANNER_PLANNER_H

#include "gpu/planner/task.h"

/* Adds the tasks of planner->plan->problem, and prepares their kernels. */
[[nodiscard]] prim_status_t prim_gpu_plan_tasks(prim_gpu_planner_t *planner);

#endif

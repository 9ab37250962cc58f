/* Executes a GPU plan. */
#ifndef PRIM_GPU_LAUNCH_H
#define PRIM_GPU_LAUNCH_H

#include "gpu/planner/task.h"

/* Writes each task's jobs for this call's handles, and launches them. */
[[nodiscard]] prim_status_t prim_gpu_launch(prim_gpu_t *gpu, const prim_gpu_plan_t *plan,
                                            const prim_call_t *call);

#endif

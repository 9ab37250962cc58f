/* A problem's nests, as a list that the planner can look ahead in. */
#ifndef PRIM_GPU_PLANNER_NESTS_H
#define PRIM_GPU_PLANNER_NESTS_H

#include "gpu/planner/task.h"

/* No nest has more than PRIM_GPU_MAX_ELEMENTS. Declines a conversion that the device cannot do
 * exactly. With is_reduction, they are those of pass 1 in scale_groups.h, in the source's order. */
[[nodiscard]] prim_status_t prim_gpu_collect_nests(const prim_gpu_planner_t *planner,
                                                   bool is_reduction, prim_nest_list_t *list);

#endif

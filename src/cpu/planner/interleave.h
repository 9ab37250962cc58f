/* Deciding whether an interleave pays on the CPU, and making its lane table. Nests that each fill a
 * few lanes of every row of one tensor (three planes into RGB, a tail block and its padding) would
 * each make a pass of narrow moves. Together they are one shuffle or one transpose. */
#ifndef PRIM_CPU_PLANNER_INTERLEAVE_H
#define PRIM_CPU_PLANNER_INTERLEAVE_H

#include "cpu/planner/work_list.h"

/* Looks at the nests from `first` on, and sets *count to how many it considered, at least 1. If
 * they pay as an interleave, sets *lane_table and fills in `nest`; else *lane_table is NULL. */
prim_status_t prim_cpu_fuse_interleave(const prim_cpu_planner_t *planner,
                                       const prim_nest_node_t *first, int *count,
                                       const prim_lane_table_t **lane_table, prim_nest_t *nest);

#endif

/* The strategies, one file for each family. planner.c has the table that orders them.
 *
 * A strategy takes a normalized nest. It either declines and leaves the nest alone, or adds tasks
 * and pushes nests that together do all of it. */
#ifndef PRIM_CPU_PLANNER_STRATEGIES_H
#define PRIM_CPU_PLANNER_STRATEGIES_H

#include "cpu/planner/work_list.h"

/* A strategy that is listed several times accepts more, at less speed, in each later tier. */
typedef enum : uint8_t { PRIM_FIRST_TIER, PRIM_SECOND_TIER, PRIM_LAST_TIER } prim_tier_t;

typedef prim_status_t prim_strategy_t(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                      prim_tier_t tier);

/* copy.c, transpose.c, shuffle.c. All but the first take a nest of bytes whose first loop is
 * contiguous on both sides: the element, or an interleave's lanes. */
prim_strategy_t prim_cpu_plan_nibble_elements, prim_cpu_plan_runs;
prim_strategy_t prim_cpu_plan_transpose, prim_cpu_plan_interleave_transpose;
prim_strategy_t prim_cpu_plan_shuffle, prim_cpu_plan_interleave_shuffle;

/* nibble_transpose.c, convert.c, repeated_conversion.c, unpack.c, tiled_conversion.c,
 * staged_interleave.c */
prim_strategy_t prim_cpu_plan_nibble_transpose;
prim_strategy_t prim_cpu_plan_convert_rows, prim_cpu_plan_convert_elements;
prim_strategy_t prim_cpu_plan_repeated_conversion, prim_cpu_plan_unpack;
prim_strategy_t prim_cpu_plan_tiled_conversion, prim_cpu_plan_tiled_nibble_copy;
prim_strategy_t prim_cpu_plan_staged_interleave;

/* shared_bytes.c: for a 4-bit dst whose rows start or end inside a byte. */
prim_strategy_t prim_cpu_plan_peeled_rows, prim_cpu_plan_slabs, prim_cpu_plan_serial;

#endif

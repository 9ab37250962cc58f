/* The name of a plan that runs on the vector kernels. */
#ifndef PRIM_CPU_PLAN_NAME_H
#define PRIM_CPU_PLAN_NAME_H

#include "common/plan.h"

/* "simd:avx2", or "simd:avx2:per_element". */
[[nodiscard]] prim_status_t prim_set_simd_plan_name(prim_plan_t *plan, bool is_per_element,
                                                    prim_arena_t *arena);

#endif

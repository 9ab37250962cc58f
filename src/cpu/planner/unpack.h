/* When 4-bit elements can be widened as vectors, which is only in the source's own order. */
#ifndef PRIM_CPU_PLANNER_UNPACK_H
#define PRIM_CPU_PLANNER_UNPACK_H

#include "cpu/planner/work_list.h"

/* A type of whole bytes that holds every value of a 4-bit one. */
static inline int prim_get_unpacked_type(int type) {
    return type == PRIM_U4 ? PRIM_U8 : type == PRIM_S4 ? PRIM_S8 : PRIM_F16;
}

/* Whether the source has 4 bits, and rows that are long and dense enough to unpack. */
bool prim_can_unpack(const prim_cpu_planner_t *planner, const prim_nest_t *nest);

#endif

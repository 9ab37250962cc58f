/* int8 compensation, for back ends with PRIM_FEATURE_COMPENSATION.
 *
 * After the moves and dst's padding are written, each prim_compensation_sums_t is one more loop
 * nest, over all of dst with its padding:
 *
 *     sums[sum_offset + sum strides] += factor * dst[dst_offset + dst strides]
 *
 * The sums start at 0 and wrap in 32 bits. A loop whose sum_stride is 0 is reduced; the other loops
 * reach each of the sum_count sums once. */
#ifndef PRIM_COMMON_COMPENSATION_H
#define PRIM_COMMON_COMPENSATION_H

#include "common/problem.h"

typedef struct {
    prim_dim_t extent, dst_stride, sum_stride;
} prim_sum_loop_t;

/* One kind of compensation for one output. */
typedef struct prim_compensation_sums {
    const struct prim_compensation_sums *next;
    int dst_slot, sum_slot;
    prim_compensation_t kind;
    int mask;
    int32_t factor;
    prim_dim_t dst_offset, sum_offset, sum_count; /* in elements */
    int loop_count;
    prim_sum_loop_t loops[]; /* by ascending magnitude of dst_stride; every extent is above 1 */
} prim_compensation_sums_t;

/* Describes an output's compensation slot, and prepends its sums to problem->compensation. masks:
 * by kind, and 0 for none. */
[[nodiscard]] prim_status_t prim_add_compensation(prim_problem_t *problem, int tensor,
                                                  const int *masks, prim_arena_t *arena);

#endif

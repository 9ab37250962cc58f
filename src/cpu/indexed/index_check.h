/* Reading and checking indices in host memory. */
#ifndef PRIM_CPU_INDEXED_INDEX_CHECK_H
#define PRIM_CPU_INDEXED_INDEX_CHECK_H

#include "common/index_loop.h"
#include "common/plan.h"

/* handles: by slot. */
static inline prim_dim_t prim_load_index(const prim_index_operand_t *indices, void *const *handles,
                                         prim_dim_t number) {
    const prim_dim_t offset = indices->origin + prim_offset_map_apply(indices->by_number, number);
    const void *values = handles[indices->slot];
    return indices->type == PRIM_S32 ? ((const int32_t *)values)[offset]
                                     : ((const int64_t *)values)[offset];
}

/* As prim_resolve_index. */
static inline prim_dim_t prim_load_row(const prim_index_operand_t *indices, void *const *handles,
                                       prim_dim_t number) {
    return prim_resolve_index(prim_load_index(indices, handles, number), indices->row_count,
                              (int)indices->mode);
}

/* The row at a position of the loop; 0 for a side that has no indices. */
static inline prim_dim_t prim_load_position_row(const prim_index_loop_t *loop, int side,
                                                void *const *handles, prim_dim_t position) {
    if (loop->indices[side].slot < 0) return 0;
    return prim_load_row(&loop->indices[side], handles,
                         prim_get_index_number(loop, side, position));
}

/* Refuses an index that is out of range, and a row that is both read and written. Does nothing for
 * a problem without indices. It may allocate from the stream's workspace. */
[[nodiscard]] prim_status_t prim_check_indices(const prim_problem_t *problem,
                                               const prim_call_t *call);

/* For valid indices: whether no dst row is selected twice. The answer is false, with no search, for
 * a tensor of more than max_index_count indices. It may allocate from the stream's workspace. */
[[nodiscard]] prim_status_t prim_are_dst_rows_distinct(const prim_problem_t *problem,
                                                       const prim_call_t *call,
                                                       prim_dim_t max_index_count,
                                                       bool *are_distinct);

#endif

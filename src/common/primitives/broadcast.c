/* Broadcast: one move to all of dst, with a source step of 0 in each dimension of extent 1. */
#include "common/primitives/broadcast.h"

#include "common/error.h"
#include "common/problem.h"

#include <inttypes.h>

prim_status_t prim_check_broadcast(const char *name, const prim_memory_desc_t *md, int dst_ndims,
                                   const prim_dim_t *dst_dims) {
    if (md->ndims > dst_ndims)
        return PRIM_INVALID("%s has rank %d, above dst's rank %d", name, md->ndims, dst_ndims);
    dst_dims += dst_ndims - md->ndims;
    for (int d = 0; d < md->ndims; d++)
        if (md->dims[d] != 1 && md->dims[d] != dst_dims[d])
            return PRIM_INVALID("%s has %" PRId64 " in dimension %d, neither 1 nor dst's %" PRId64,
                                name, md->dims[d], d, dst_dims[d]);
    return PRIM_SUCCESS;
}

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    const prim_memory_desc_t *dst = prim_problem_md(problem, PRIM_DST, 0);
    PRIM_TRY(prim_check_broadcast("src", src, dst->ndims, dst->dims));
    const int added_dim_count = dst->ndims - src->ndims;
    prim_dim_t *step = prim_arena_allocate(arena, (size_t)src->ndims * sizeof *step);
    if (!step) return PRIM_NO_MEMORY("the moves");
    for (int d = 0; d < src->ndims; d++)
        step[d] = src->dims[d] != 1;
    PRIM_TRY(prim_problem_resolve_output(problem, 0, dst->ndims, dst->dims, NULL, arena));
    prim_problem_add_move(problem, PRIM_DST, 0,
                          (prim_window_t){.tensor = 0,
                                          .axis = -1,
                                          .broadcast_dim_count = (uint8_t)added_dim_count,
                                          .step = step});
    return PRIM_SUCCESS;
}

static const prim_operation_t broadcast = {
    .name = "broadcast", .lower = lower, .print = prim_problem_print_both_dims};

prim_status_t prim_broadcast_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                                   const prim_memory_desc_t *src,
                                                   const prim_memory_desc_t *dst,
                                                   prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd, &(prim_request_t){.operation = &broadcast,
                              .side = {{1, &src, NULL, engine}, {1, &dst, NULL, engine}},
                              .attr = attr});
}

prim_status_t prim_broadcast(prim_stream_t stream, const prim_tensor_t *src,
                             const prim_tensor_t *dst, prim_primitive_attr_t attr) {
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &broadcast,
                                  .side = {{1, .tensors = src}, {1, .tensors = dst}},
                                  .attr = attr});
}

/* Unstack: each output takes one index of the source's axis, and lacks that axis. */
#include "common/error.h"
#include "common/primitives/parts.h"

#include <inttypes.h>

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    PRIM_TRY(prim_normalize_axis(&problem->axis, src->ndims));
    const int axis = problem->axis, n = problem->count[PRIM_DST];
    if (src->dims[axis] != n)
        return PRIM_INVALID("there are %d outputs, but the source has %" PRId64 " in dimension %d",
                            n, src->dims[axis], axis);
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int d = 0; d < src->ndims - 1; d++)
        dims[d] = src->dims[d + (d >= axis)];
    for (int i = 0; i < n; i++)
        PRIM_TRY(prim_problem_resolve_output(problem, i, src->ndims - 1, dims, NULL, arena));
    prim_parts_add_moves(problem, PRIM_DST, true);
    return PRIM_SUCCESS;
}

static const prim_operation_t unstack = {.name = "unstack",
                                         .lower = lower,
                                         .print = prim_parts_print_outputs,
                                         .has_parts[PRIM_DST] = true};

prim_status_t prim_unstack_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                                 const prim_memory_desc_t *src, int n, int axis,
                                                 const prim_memory_desc_t *const *dsts,
                                                 prim_primitive_attr_t attr) {
    return prim_parts_create(&unstack, PRIM_DST, pd, engine, src, n, axis, dsts, attr);
}

prim_status_t prim_unstack(prim_stream_t stream, const prim_tensor_t *src, int n, int axis,
                           const prim_tensor_t *dsts, prim_primitive_attr_t attr) {
    return prim_parts_run(&unstack, PRIM_DST, stream, src, n, axis, dsts, attr);
}

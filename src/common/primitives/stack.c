/* Stack: each source moves to its own index of a new axis. */
#include "common/error.h"
#include "common/primitives/parts.h"

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *first = prim_problem_md(problem, PRIM_SRC, 0);
    const int rank = first->ndims + 1;
    if (rank > PRIM_MAX_NDIMS)
        return PRIM_INVALID("the result would have rank %d, above %d", rank, PRIM_MAX_NDIMS);
    PRIM_TRY(prim_normalize_axis(&problem->axis, rank));
    PRIM_TRY(prim_parts_check_alike(problem, PRIM_SRC, -1));
    PRIM_TRY(prim_parts_check_default_type(problem));
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int d = 0; d < first->ndims; d++)
        dims[d + (d >= problem->axis)] = first->dims[d];
    dims[problem->axis] = problem->count[PRIM_SRC];
    PRIM_TRY(prim_problem_resolve_output(problem, 0, rank, dims, NULL, arena));
    prim_parts_add_moves(problem, PRIM_SRC, true);
    return PRIM_SUCCESS;
}

static const prim_operation_t stack = {.name = "stack",
                                       .lower = lower,
                                       .print = prim_parts_print_sources,
                                       .has_parts[PRIM_SRC] = true};

prim_status_t prim_stack_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                               const prim_memory_desc_t *dst, int n, int axis,
                                               const prim_memory_desc_t *const *srcs,
                                               prim_primitive_attr_t attr) {
    return prim_parts_create(&stack, PRIM_SRC, pd, engine, dst, n, axis, srcs, attr);
}

prim_status_t prim_stack(prim_stream_t stream, const prim_tensor_t *dst, int n, int axis,
                         const prim_tensor_t *srcs, prim_primitive_attr_t attr) {
    return prim_parts_run(&stack, PRIM_SRC, stream, dst, n, axis, srcs, attr);
}

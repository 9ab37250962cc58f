/* Split: each output takes its own range of the source's axis. */
#include "common/error.h"
#include "common/primitives/parts.h"

#include <inttypes.h>

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    PRIM_TRY(prim_normalize_axis(&problem->axis, src->ndims));
    const int axis = problem->axis, n = problem->count[PRIM_DST];
    const prim_dim_t extent = src->dims[axis];
    if (!prim_problem_md(problem, PRIM_DST, 0) && extent % n != 0)
        return PRIM_INVALID("%" PRId64 " in dimension %d does not divide into %d equal parts",
                            extent, axis, n);
    prim_dim_t dims[PRIM_MAX_NDIMS], total = 0;
    memcpy(dims, src->dims, sizeof dims);
    for (int i = 0; i < n; i++) {
        const prim_memory_desc_t *dst = prim_problem_md(problem, PRIM_DST, i);
        dims[axis] = dst ? dst->dims[axis] : extent / n;
        PRIM_TRY(prim_problem_resolve_output(problem, i, src->ndims, dims, NULL, arena));
        if (__builtin_add_overflow(total, dims[axis], &total))
            return PRIM_INVALID("the sum of dimension %d overflows at dst %d", axis, i);
    }
    if (total != extent)
        return PRIM_INVALID("the outputs add up to %" PRId64 " in dimension %d, the source has "
                            "%" PRId64,
                            total, axis, extent);
    prim_parts_add_moves(problem, PRIM_DST, false);
    return PRIM_SUCCESS;
}

static const prim_operation_t split = {.name = "split",
                                       .lower = lower,
                                       .print = prim_parts_print_outputs,
                                       .has_parts[PRIM_DST] = true,
                                       .accepts_indices[PRIM_SRC] = true};

prim_status_t prim_split_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                               const prim_memory_desc_t *src, int n, int axis,
                                               const prim_memory_desc_t *const *dsts,
                                               prim_primitive_attr_t attr) {
    return prim_parts_create(&split, PRIM_DST, pd, engine, src, n, axis, dsts, attr);
}

prim_status_t prim_split(prim_stream_t stream, const prim_tensor_t *src, int n, int axis,
                         const prim_tensor_t *dsts, prim_primitive_attr_t attr) {
    return prim_parts_run(&split, PRIM_DST, stream, src, n, axis, dsts, attr);
}

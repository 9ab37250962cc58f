/* Concat: each source moves to its own range of dst's axis. */
#include "common/error.h"
#include "common/primitives/parts.h"

static bool starts_on_block_edges(const prim_problem_t *problem, prim_dim_t block) {
    prim_dim_t position = 0;
    for (int i = 0; i < problem->count[PRIM_SRC]; i++) {
        const prim_dim_t extent = prim_problem_md(problem, PRIM_SRC, i)->dims[problem->axis];
        if (extent > 0 && position % block != 0) return false;
        position += extent;
    }
    return true;
}

/* A stride of 0 says nothing of where its dimension belongs. */
static bool is_broadcast(const prim_memory_desc_t *md) {
    for (int d = 0; d < md->ndims; d++)
        if (md->dims[d] > 1 && md->private_layout.strides[d] == 0) return true;
    return false;
}

/* The source whose layout `any` takes, as in oneDNN; NULL for row-major. */
static const prim_memory_desc_t *choose_model(const prim_problem_t *problem) {
    const prim_memory_desc_t *blocked = NULL, *plain = NULL;
    for (int i = problem->count[PRIM_SRC] - 1; i >= 0; i--) {
        const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, i);
        if (src->private_layout.nblocks > 0)
            blocked = src;
        else if (!prim_md_is_empty(src) && src->dims[problem->axis] != 1 && !is_broadcast(src))
            plain = src;
    }
    return blocked && starts_on_block_edges(problem, prim_md_block_size(blocked, problem->axis))
               ? blocked
               : plain;
}

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *first = prim_problem_md(problem, PRIM_SRC, 0);
    PRIM_TRY(prim_normalize_axis(&problem->axis, first->ndims));
    const int axis = problem->axis;
    PRIM_TRY(prim_parts_check_alike(problem, PRIM_SRC, axis));
    prim_dim_t dims[PRIM_MAX_NDIMS];
    memcpy(dims, first->dims, sizeof dims);
    for (int i = 1; i < problem->count[PRIM_SRC]; i++)
        if (__builtin_add_overflow(dims[axis], prim_problem_md(problem, PRIM_SRC, i)->dims[axis],
                                   &dims[axis]))
            return PRIM_INVALID("the sum of dimension %d overflows at source %d", axis, i);
    PRIM_TRY(prim_parts_check_default_type(problem));
    const prim_memory_desc_t *dst = prim_problem_md(problem, PRIM_DST, 0);
    const prim_memory_desc_t *model = !dst || prim_md_is_any(dst) ? choose_model(problem) : NULL;
    PRIM_TRY(prim_problem_resolve_output(problem, 0, first->ndims, dims, model, arena));
    prim_parts_add_moves(problem, PRIM_SRC, false);
    return PRIM_SUCCESS;
}

static const prim_operation_t concat = {.name = "concat",
                                        .lower = lower,
                                        .print = prim_parts_print_sources,
                                        .has_parts[PRIM_SRC] = true,
                                        .accepts_indices[PRIM_DST] = true};

prim_status_t prim_concat_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                                const prim_memory_desc_t *dst, int n, int axis,
                                                const prim_memory_desc_t *const *srcs,
                                                prim_primitive_attr_t attr) {
    return prim_parts_create(&concat, PRIM_SRC, pd, engine, dst, n, axis, srcs, attr);
}

prim_status_t prim_concat(prim_stream_t stream, const prim_tensor_t *dst, int n, int axis,
                          const prim_tensor_t *srcs, prim_primitive_attr_t attr) {
    return prim_parts_run(&concat, PRIM_SRC, stream, dst, n, axis, srcs, attr);
}

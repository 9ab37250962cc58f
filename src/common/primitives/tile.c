/* Tile: one move of all of the source, repeated along each dimension of dst. */
#include "common/error.h"
#include "common/problem.h"

#include <inttypes.h>
#include <stdckdint.h>

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    PRIM_TRY(prim_copy_list(&problem->details.repeats, src->ndims, "repeats", arena));
    prim_repeat_t *repeats = prim_arena_allocate(arena, (size_t)src->ndims * sizeof *repeats);
    if (!repeats) return PRIM_NO_MEMORY("the moves");
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int d = 0; d < src->ndims; d++) {
        const prim_dim_t count = problem->details.repeats[d];
        if (count < 0) return PRIM_INVALID("repeats[%d] is negative (%" PRId64 ")", d, count);
        if (ckd_mul(&dims[d], count, src->dims[d]))
            return PRIM_INVALID("repeats[%d] = %" PRId64 " overflows the extent of %" PRId64, d,
                                count, src->dims[d]);
        repeats[d] = (prim_repeat_t){count, src->dims[d]};
    }
    PRIM_TRY(prim_problem_resolve_output(problem, 0, src->ndims, dims, NULL, arena));
    if (prim_md_is_empty(prim_problem_md(problem, PRIM_DST, 0))) return PRIM_SUCCESS;
    prim_problem_add_move(problem, PRIM_SRC, 0, (prim_window_t){.tensor = 1, .axis = -1});
    problem->moves->repeats = repeats;
    return PRIM_SUCCESS;
}

static void print(const prim_problem_t *problem, prim_text_t *text) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    prim_text_add_list(text, "--repeats", src->ndims, problem->details.repeats);
    prim_text_add_dims(text, src->ndims, src->dims);
}

static const prim_operation_t tile = {.name = "tile", .lower = lower, .print = print};

prim_status_t prim_tile_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                              const prim_memory_desc_t *src,
                                              const prim_memory_desc_t *dst,
                                              const prim_dim_t *repeats,
                                              prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd,
        &(prim_request_t){.operation = &tile,
                          .side = {{1, &src, NULL, engine}, {1, dst ? &dst : NULL, NULL, engine}},
                          .details.repeats = repeats,
                          .attr = attr});
}

prim_status_t prim_tile(prim_stream_t stream, const prim_tensor_t *src, const prim_tensor_t *dst,
                        const prim_dim_t *repeats, prim_primitive_attr_t attr) {
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &tile,
                                  .side = {{1, .tensors = src}, {1, .tensors = dst}},
                                  .details.repeats = repeats,
                                  .attr = attr});
}

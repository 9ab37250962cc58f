/* Reorder: one move, from all of the source to all of dst. */
#include "common/primitives/reorder.h"

#include "common/error.h"

prim_status_t prim_lower_reorder(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    PRIM_TRY(prim_problem_resolve_output(problem, 0, src->ndims, src->dims, NULL, arena));
    prim_problem_add_move(problem, PRIM_DST, 0, (prim_window_t){.tensor = 0, .axis = -1});
    return PRIM_SUCCESS;
}

static void print(const prim_problem_t *problem, prim_text_t *text) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    prim_text_add_dims(text, src->ndims, src->dims);
}

const prim_operation_t prim_reorder_operation = {.name = "reorder",
                                                 .lower = prim_lower_reorder,
                                                 .print = print,
                                                 .accepts_indices = {true, true}};

prim_status_t
prim_reorder_primitive_desc_create(prim_primitive_desc_t *pd, const prim_memory_desc_t *src,
                                   prim_engine_t src_engine, const prim_memory_desc_t *dst,
                                   prim_engine_t dst_engine, prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd, &(prim_request_t){.operation = &prim_reorder_operation,
                              .side = {{1, &src, NULL, src_engine}, {1, &dst, NULL, dst_engine}},
                              .attr = attr});
}

prim_status_t prim_reorder(prim_stream_t stream, const prim_tensor_t *src, const prim_tensor_t *dst,
                           prim_primitive_attr_t attr) {
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &prim_reorder_operation,
                                  .side = {{1, .tensors = src}, {1, .tensors = dst}},
                                  .attr = attr});
}

/* Multi-reorder: each source moves to the output with its index. */
#include "common/error.h"
#include "common/primitives/parts.h"

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    for (int i = 0; i < problem->count[PRIM_SRC]; i++) {
        const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, i);
        if (!prim_problem_md(problem, PRIM_DST, i)) return PRIM_INVALID("the outputs are NULL");
        PRIM_TRY(prim_problem_resolve_output(problem, i, src->ndims, src->dims, NULL, arena));
        prim_problem_add_move(problem, PRIM_DST, i, (prim_window_t){.tensor = i, .axis = -1});
    }
    return PRIM_SUCCESS;
}

static void print(const prim_problem_t *problem, prim_text_t *text) {
    prim_parts_print_dims(problem, PRIM_SRC, text);
}

static const prim_operation_t multi_reorder = {
    .name = "multi-reorder", .lower = lower, .print = print, .accepts_indices = {true, true}};

prim_status_t prim_multi_reorder_cross_engine_primitive_desc_create(
    prim_primitive_desc_t *pd, int n, const prim_memory_desc_t *const *srcs,
    prim_engine_t src_engine, const prim_memory_desc_t *const *dsts, prim_engine_t dst_engine,
    prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd, &(prim_request_t){.operation = &multi_reorder,
                              .side = {{n, srcs, NULL, src_engine}, {n, dsts, NULL, dst_engine}},
                              .attr = attr});
}

prim_status_t prim_multi_reorder_primitive_desc_create(prim_primitive_desc_t *pd,
                                                       prim_engine_t engine, int n,
                                                       const prim_memory_desc_t *const *srcs,
                                                       const prim_memory_desc_t *const *dsts,
                                                       prim_primitive_attr_t attr) {
    return prim_multi_reorder_cross_engine_primitive_desc_create(pd, n, srcs, engine, dsts, engine,
                                                                 attr);
}

prim_status_t prim_multi_reorder(prim_stream_t stream, int n, const prim_tensor_t *srcs,
                                 const prim_tensor_t *dsts, prim_primitive_attr_t attr) {
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &multi_reorder,
                                  .side = {{n, .tensors = srcs}, {n, .tensors = dsts}},
                                  .attr = attr});
}

/* Gather and scatter: a reorder with indices on its source, or on dst. */
#include "common/error.h"
#include "common/primitives/reorder.h"

static void print(const prim_problem_t *problem, prim_text_t *text) {
    const int side = problem->operation->has_own_indices[PRIM_SRC] ? PRIM_SRC : PRIM_DST;
    const prim_memory_desc_t *table = prim_problem_md(problem, side, 0);
    const prim_indices_t *indices = problem->indices[prim_tensor_index(problem, side, 0)];
    prim_text_add(text, "--axis=%d ", indices->axis);
    prim_text_add_dims(text, table->ndims, table->dims);
    prim_text_add(text, ":");
    prim_text_add_dims(text, indices->md->ndims, indices->md->dims);
}

/* By the side of the table. */
static const prim_operation_t operations[2] = {{.name = "gather",
                                                .lower = prim_lower_reorder,
                                                .print = print,
                                                .accepts_indices = {true, true},
                                                .has_own_indices[PRIM_SRC] = true},
                                               {.name = "scatter",
                                                .lower = prim_lower_reorder,
                                                .print = print,
                                                .accepts_indices = {true, true},
                                                .has_own_indices[PRIM_DST] = true}};

static prim_status_t create_descriptor(int table_side, prim_primitive_desc_t *pd,
                                       prim_engine_t engine, const prim_memory_desc_t *src,
                                       const prim_memory_desc_t *dst, prim_indices_t indices,
                                       prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd, &(prim_request_t){
                .operation = &operations[table_side],
                .side = {{1, &src, nullptr, engine}, {1, dst ? &dst : nullptr, nullptr, engine}},
                .details.indices = indices,
                .attr = attr});
}

static prim_status_t run_immediately(int table_side, prim_stream_t stream, const prim_tensor_t *src,
                                     const prim_tensor_t *indices, const prim_tensor_t *dst,
                                     int axis, prim_index_mode_t mode, prim_primitive_attr_t attr) {
    const char *name = operations[table_side].name;
    PRIM_REQUIRE(name, src);
    PRIM_REQUIRE(name, indices);
    PRIM_REQUIRE(name, dst);
    prim_tensor_t tensors[2] = {*src, *dst};
    if (indices->scales || indices->zero_points || indices->indices)
        return PRIM_INVALID("%s: indices cannot have scales, zero points or indices", name);
    if (tensors[table_side].indices && tensors[table_side].indices != indices->data)
        return PRIM_INVALID("%s: the table's `indices` field differs from indices->data", name);
    tensors[table_side].indices = indices->data;
    return prim_run_immediately(stream,
                                &(prim_request_t){.operation = &operations[table_side],
                                                  .side = {{1, .tensors = &tensors[PRIM_SRC]},
                                                           {1, .tensors = &tensors[PRIM_DST]}},
                                                  .details.indices = {indices->desc, axis, 1, mode},
                                                  .attr = attr});
}

prim_status_t prim_gather_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                                const prim_memory_desc_t *src,
                                                const prim_memory_desc_t *indices,
                                                const prim_memory_desc_t *dst, int axis,
                                                prim_index_mode_t mode,
                                                prim_primitive_attr_t attr) {
    return create_descriptor(PRIM_SRC, pd, engine, src, dst,
                             (prim_indices_t){indices, axis, 1, mode}, attr);
}

prim_status_t prim_scatter_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                                 const prim_memory_desc_t *src,
                                                 const prim_memory_desc_t *indices,
                                                 const prim_memory_desc_t *dst, int axis,
                                                 prim_index_mode_t mode,
                                                 prim_primitive_attr_t attr) {
    return create_descriptor(PRIM_DST, pd, engine, src, dst,
                             (prim_indices_t){indices, axis, 1, mode}, attr);
}

prim_status_t prim_gather(prim_stream_t stream, const prim_tensor_t *src,
                          const prim_tensor_t *indices, const prim_tensor_t *dst, int axis,
                          prim_index_mode_t mode, prim_primitive_attr_t attr) {
    return run_immediately(PRIM_SRC, stream, src, indices, dst, axis, mode, attr);
}

prim_status_t prim_scatter(prim_stream_t stream, const prim_tensor_t *src,
                           const prim_tensor_t *indices, const prim_tensor_t *dst, int axis,
                           prim_index_mode_t mode, prim_primitive_attr_t attr) {
    return run_immediately(PRIM_DST, stream, src, indices, dst, axis, mode, attr);
}

/* One run of a kernel: its inputs and outputs, as prim's tensors. */
#ifndef PLUGIN_CALL_H
#define PLUGIN_CALL_H

#include "kernel.h"

#include <inttypes.h>

struct call {
    const kernel_t *kernel;
    OrtKernelContext *context;
    workspace_t *workspace;
    prim_stream_t stream;
};

/* An input as ONNX Runtime holds it: dense and row-major. */
typedef struct {
    prim_data_type_t type; /* 0 for an optional input that is absent */
    int ndims;
    const prim_dim_t *dims;
    void *data;
} input_t;

/* `tensor` points to `desc`, so an operand is never copied. */
typedef struct {
    prim_memory_desc_t desc;
    prim_tensor_t tensor;
} operand_t;

OrtStatus *get_input(const call_t *call, size_t index, input_t *input);
/* An input of integers, or else the attribute that stands for it. */
OrtStatus *get_list(const call_t *call, size_t index, list_t *list);
OrtStatus *get_source(const call_t *call, size_t index, operand_t *src);
OrtStatus *allocate_output(const call_t *call, size_t index, int ndims, const prim_dim_t *dims,
                           void **data);
OrtStatus *get_output(const call_t *call, size_t index, int ndims, const prim_dim_t *dims,
                      operand_t *dst);
/* Scratch for count operands, and for the array of their tensors that prim takes. */
OrtStatus *allocate_operands(const call_t *call, size_t count, operand_t **parts,
                             prim_tensor_t **tensors);

/* NULL strides are row-major. */
static inline OrtStatus *describe_operand(operand_t *operand, int ndims, const prim_dim_t *dims,
                                          prim_data_type_t type, const prim_dim_t *strides,
                                          void *data) {
    operand->tensor = (prim_tensor_t){.desc = &operand->desc, .data = data};
    return convert_status(
        prim_memory_desc_init_by_strides(&operand->desc, ndims, dims, type, strides));
}

/* The product of dims[first] to dims[end - 1]. */
static inline prim_dim_t count_elements(const input_t *input, int first, int end) {
    uint64_t product = 1; /* beside a 0, the other extents may overflow */
    for (int d = first; d < end; d++)
        product *= (uint64_t)input->dims[d];
    return (prim_dim_t)product;
}

/* A negative axis counts from the end. */
OrtStatus *resolve_axis(int64_t axis, int ndims, int *resolved);
/* count distinct axes: the list's, or 0, 1, ... where it is not given. */
OrtStatus *resolve_axes(const list_t *axes, size_t count, int ndims, int resolved[PRIM_MAX_NDIMS]);
OrtStatus *add_extents(prim_dim_t a, prim_dim_t b, prim_dim_t *sum);
OrtStatus *multiply_extents(prim_dim_t a, prim_dim_t b, prim_dim_t *product);

#endif

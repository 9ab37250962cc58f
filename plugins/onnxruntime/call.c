#include "call.h"

#include <stdckdint.h>

OrtStatus *get_input(const call_t *call, size_t index, input_t *input) {
    const OrtValue *value = nullptr;
    *input = (input_t){};
    if (index < call->kernel->input_count)
        TRY(ort->KernelContext_GetInput(call->context, index, &value));
    if (!value) return nullptr;
    ONNXTensorElementDataType type;
    size_t ndims;
    const void *data;
    TRY(ort->GetTensorElementTypeAndShapeDataReference(value, &type, &input->dims, &ndims));
    if (ndims > PRIM_MAX_NDIMS)
        return report_invalid("input %zu has rank %zu, and prim's limit is %d", index, ndims,
                              PRIM_MAX_NDIMS);
    TRY(ort->GetTensorData(value, &data));
    input->type = to_prim_type(type);
    input->ndims = (int)ndims;
    input->data = (void *)data;
    return nullptr;
}

OrtStatus *get_list(const call_t *call, size_t index, list_t *list) {
    input_t input;
    *list = index < MAX_LIST_INPUTS ? call->kernel->lists[index] : (list_t){};
    TRY(get_input(call, index, &input));
    if (!input.type) return nullptr;
    /* The schemas allow no type but these two. ONNX Runtime lets some lists have any rank. */
    *list = (list_t){.is_given = true,
                     .is_32_bit = input.type == PRIM_S32,
                     .count = (size_t)count_elements(&input, 0, input.ndims),
                     .data = input.data};
    return nullptr;
}

OrtStatus *get_source(const call_t *call, size_t index, operand_t *src) {
    input_t input;
    TRY(get_input(call, index, &input));
    return describe_operand(src, input.ndims, input.dims, input.type, nullptr, input.data);
}

OrtStatus *allocate_output(const call_t *call, size_t index, int ndims, const prim_dim_t *dims,
                           void **data) {
    OrtValue *value;
    TRY(ort->KernelContext_GetOutput(call->context, index, dims, (size_t)ndims, &value));
    return ort->GetTensorMutableData(value, data);
}

OrtStatus *get_output(const call_t *call, size_t index, int ndims, const prim_dim_t *dims,
                      operand_t *dst) {
    /* Described first, so that prim refuses a negative or vast shape before it is allocated. */
    TRY(describe_operand(dst, ndims, dims, call->kernel->output_type, nullptr, nullptr));
    return allocate_output(call, index, ndims, dims, &dst->tensor.data);
}

OrtStatus *allocate_operands(const call_t *call, size_t count, operand_t **parts,
                             prim_tensor_t **tensors) {
    void *scratch;
    const size_t size = count * (sizeof **parts + sizeof **tensors);
    TRY(workspace_get_scratch(call->workspace, size, &scratch));
    *parts = scratch;
    *tensors = (prim_tensor_t *)(*parts + count);
    return nullptr;
}

OrtStatus *resolve_axis(int64_t axis, int ndims, int *resolved) {
    if (axis < -ndims || axis >= ndims)
        return report_invalid("axis %" PRId64 " is out of range for rank %d", axis, ndims);
    *resolved = (int)(axis < 0 ? axis + ndims : axis);
    return nullptr;
}

OrtStatus *resolve_axes(const list_t *axes, size_t count, int ndims, int resolved[PRIM_MAX_NDIMS]) {
    if (axes->is_given && axes->count != count)
        return report_invalid("%zu axes are given where %zu are needed", axes->count, count);
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        int axis = 0;
        TRY(resolve_axis(axes->is_given ? get_list_item(axes, i) : (int64_t)i, ndims, &axis));
        if (seen >> axis & 1) return report_invalid("axis %d is given twice", axis);
        seen |= UINT64_C(1) << axis;
        resolved[i] = axis;
    }
    return nullptr;
}

OrtStatus *add_extents(prim_dim_t a, prim_dim_t b, prim_dim_t *sum) {
    if (!ckd_add(sum, a, b)) return nullptr;
    return report_invalid("the extent %" PRId64 " + %" PRId64 " overflows", a, b);
}

OrtStatus *multiply_extents(prim_dim_t a, prim_dim_t b, prim_dim_t *product) {
    if (!ckd_mul(product, a, b)) return nullptr;
    return report_invalid("the extent %" PRId64 " * %" PRId64 " overflows", a, b);
}

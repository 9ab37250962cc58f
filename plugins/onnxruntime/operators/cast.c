/* Between integers, ONNX's Cast wraps where prim's conversions saturate, so those casts are
 * written as moves that cannot overflow. */
#include "../call.h"

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    const prim_data_type_t to = kernel->output_type;
    prim_primitive_attr_t *attr = &kernel->attrs[0];
    TRY(convert_status(prim_primitive_attr_create(attr)));
    /* ONNX rounds to 4-bit integers, and truncates to the others. */
    if (get_signed_type(to) != PRIM_S4)
        TRY(convert_status(prim_primitive_attr_set_rounding_mode(*attr, PRIM_ROUND_TOWARD_ZERO)));
    const bool saturates = read_integer_attribute(info, "saturate", 1);
    return convert_status(prim_primitive_attr_set_saturation(*attr, saturates));
}

typedef struct {
    prim_data_type_t type;
    void *data;
} vector_t;

static OrtStatus *convert(const call_t *call, prim_dim_t count, vector_t from, prim_dim_t stride,
                          vector_t to) {
    operand_t src, dst;
    TRY(describe_operand(&src, 1, &count, from.type, &stride, from.data));
    TRY(describe_operand(&dst, 1, &count, to.type, nullptr, to.data));
    return convert_status(
        prim_reorder(call->stream, &src.tensor, &dst.tensor, call->kernel->attrs[0]));
}

static OrtStatus *wrap(const call_t *call, prim_dim_t count, vector_t from, vector_t to) {
    const int ratio = prim_data_type_get_bits(from.type) / prim_data_type_get_bits(to.type);
    /* A wider signed type holds every value, and has the bits that the unsigned one wraps to. */
    if (!ratio) return convert(call, count, from, 1, (vector_t){get_signed_type(to.type), to.data});
    /* The low bits of each element come first in memory. */
    return convert(call, count, (vector_t){to.type, from.data}, ratio, to);
}

static OrtStatus *run(const call_t *call) {
    input_t input;
    vector_t to = {call->kernel->output_type, NULL};
    TRY(get_input(call, 0, &input));
    TRY(allocate_output(call, 0, input.ndims, input.dims, &to.data));
    const prim_dim_t count = count_elements(&input, 0, input.ndims);
    const vector_t from = {input.type == PRIM_BOOL ? PRIM_U8 : input.type, input.data};
    if (get_signed_type(from.type) && get_signed_type(to.type)) return wrap(call, count, from, to);
    if (get_signed_type(to.type) != PRIM_S4) return convert(call, count, from, 1, to);

    /* A real value wraps into 4 bits too. */
    vector_t rounded = {PRIM_S32, NULL};
    TRY(workspace_get_scratch(call->workspace, (size_t)count * sizeof(int32_t), &rounded.data));
    TRY(convert(call, count, from, 1, rounded));
    return wrap(call, count, rounded, to);
}

const operator_t cast_operator = {"Cast", 6, 28, .prepare = prepare, .run = run};

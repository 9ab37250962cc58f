/* QuantizeLinear and DequantizeLinear. The tensor is seen as outer x axis x inner, so that the
 * attributes suit every rank and are built once. */
#include "../call.h"

enum { DATA, SCALE, ZERO_POINT };
enum { ALONG_AXIS = 1, WITH_ZERO_POINTS = 2 }; /* bits of an index into attrs */

static bool is_float_type(prim_data_type_t quantized) {
    return quantized == PRIM_F8_E5M2 || quantized == PRIM_F8_E4M3 || quantized == PRIM_F4_E2M1;
}

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    const bool quantizes = kernel->op == &quantize_operator;
    const int arg = quantizes ? PRIM_ARG_DST(0) : PRIM_ARG_SRC(0);
    const bool saturates = read_integer_attribute(info, "saturate", 1);
    prim_data_type_t scale_type, quantized_type = kernel->output_type;
    TRY(read_input_type(info, SCALE, &scale_type));
    if (!quantizes) TRY(read_input_type(info, DATA, &quantized_type));
    kernel->axis = read_integer_attribute(info, "axis", 1);
    kernel->block_size = read_integer_attribute(info, "block_size", 0);
    if (kernel->block_size < 0)
        return report_invalid("block_size %" PRId64 " is negative", kernel->block_size);

    const prim_dim_t groups[] = {1, kernel->block_size, 1};
    for (size_t variant = 0; variant < COUNT_OF(kernel->attrs); variant++) {
        const bool in_blocks = variant & ALONG_AXIS && kernel->block_size;
        const int mask = in_blocks ? PRIM_MASK_ALL : variant & ALONG_AXIS ? 1 << 1 : 0;
        const int ngroups = in_blocks ? 3 : 0;
        prim_primitive_attr_t *attr = &kernel->attrs[variant];
        TRY(convert_status(prim_primitive_attr_create(attr)));
        TRY(convert_status(prim_primitive_attr_set_saturation(*attr, saturates)));
        TRY(convert_status(
            prim_primitive_attr_set_scales(*attr, arg, mask, ngroups, groups, scale_type)));
        if (variant & WITH_ZERO_POINTS && !is_float_type(quantized_type))
            TRY(convert_status(prim_primitive_attr_set_zero_points(*attr, arg, mask, ngroups,
                                                                   groups, quantized_type)));
    }
    return nullptr;
}

/* In a floating-point type, -0 is zero too. */
static bool is_all_zero(const input_t *input, prim_dim_t count) {
    const uint8_t *bytes = input->data;
    const int element_bits = prim_data_type_get_bits(input->type);
    const uint8_t mask = !is_float_type(input->type) ? 0xFF : element_bits == 8 ? 0x7F : 0x77;
    const prim_dim_t bits = count * element_bits;
    for (prim_dim_t i = 0; i < bits / 8; i++)
        if (bytes[i] & mask) return false;
    return bits % 8 == 0 || !(bytes[bits / 8] & mask & 0xF);
}

/* prim cannot see the length of an array of scales, so this check guards its reads. */
static OrtStatus *check_scale(const input_t *x, const input_t *scale, int axis, prim_dim_t block) {
    const int ndims = block ? x->ndims : 1;
    if (scale->ndims != ndims)
        return report_invalid("the scale has rank %d, not %d", scale->ndims, ndims);
    for (int d = 0; d < ndims; d++) {
        prim_dim_t needed = x->dims[block ? d : axis];
        if (block && d == axis) needed = needed / block + (needed % block != 0);
        if (scale->dims[d] != needed)
            return report_invalid("the scale's dimension %d is %" PRId64 ", not %" PRId64, d,
                                  scale->dims[d], needed);
    }
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    const kernel_t *kernel = call->kernel;
    input_t x, scale, zero_point;
    TRY(get_input(call, DATA, &x));
    TRY(get_input(call, SCALE, &scale));
    TRY(get_input(call, ZERO_POINT, &zero_point));
    const prim_dim_t scale_count = count_elements(&scale, 0, scale.ndims);
    prim_dim_t dims[3] = {1, 1, count_elements(&x, 0, x.ndims)};
    int variant = 0;
    if (scale.ndims > 1 || scale_count != 1) {
        int axis;
        TRY(resolve_axis(kernel->axis, x.ndims, &axis));
        TRY(check_scale(&x, &scale, axis, kernel->block_size));
        dims[0] = count_elements(&x, 0, axis);
        dims[1] = x.dims[axis];
        dims[2] = count_elements(&x, axis + 1, x.ndims);
        variant |= ALONG_AXIS;
    }
    if (zero_point.type) {
        const prim_dim_t count = count_elements(&zero_point, 0, zero_point.ndims);
        if (count != scale_count)
            return report_invalid("%" PRId64 " zero points for %" PRId64 " scales", count,
                                  scale_count);
        if (!is_all_zero(&zero_point, count)) variant |= WITH_ZERO_POINTS;
        if (variant & WITH_ZERO_POINTS && is_float_type(zero_point.type))
            return report_invalid("a zero point of type %s must be 0",
                                  prim_data_type_get_name(zero_point.type));
    }

    operand_t src, dst;
    TRY(describe_operand(&src, 3, dims, x.type, nullptr, x.data));
    TRY(describe_operand(&dst, 3, dims, kernel->output_type, nullptr, nullptr));
    TRY(allocate_output(call, 0, x.ndims, x.dims, &dst.tensor.data));
    prim_tensor_t *quantized = kernel->op == &quantize_operator ? &dst.tensor : &src.tensor;
    quantized->scales = scale.data;
    if (variant & WITH_ZERO_POINTS) quantized->zero_points = zero_point.data;
    return convert_status(
        prim_reorder(call->stream, &src.tensor, &dst.tensor, kernel->attrs[variant]));
}

const operator_t quantize_operator = {"QuantizeLinear", 10, 28, .prepare = prepare, .run = run};
const operator_t dequantize_operator = {"DequantizeLinear", 10, 28, .prepare = prepare, .run = run};

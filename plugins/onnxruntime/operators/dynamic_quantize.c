#include "../call.h"

enum { DATA, SCALE, ZERO_POINT };

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *) {
    constexpr int arg = PRIM_ARG_DST(0);
    TRY(convert_status(prim_primitive_attr_create(&kernel->attrs[0])));
    prim_primitive_attr_t attr = kernel->attrs[0];
    TRY(convert_status(prim_primitive_attr_set_scales_mask(attr, arg, 0)));
    TRY(convert_status(prim_primitive_attr_set_zero_points(attr, arg, 0, 0, nullptr, PRIM_U8)));
    return convert_status(prim_primitive_attr_set_scale_rule(attr, arg, PRIM_SCALES_MIN_MAX, 0));
}

static OrtStatus *run(const call_t *call) {
    operand_t src, dst;
    void *scale, *zero_point;
    TRY(get_source(call, DATA, &src));
    TRY(get_output(call, DATA, src.desc.ndims, src.desc.dims, &dst));
    TRY(allocate_output(call, SCALE, 0, src.desc.dims, &scale));
    TRY(allocate_output(call, ZERO_POINT, 0, src.desc.dims, &zero_point));
    /* These stay for an empty tensor. */
    *(float *)scale = 1;
    *(uint8_t *)zero_point = 0;
    dst.tensor.scales = scale;
    dst.tensor.zero_points = zero_point;
    return convert_status(
        prim_reorder(call->stream, &src.tensor, &dst.tensor, call->kernel->attrs[0]));
}

const operator_t dynamic_quantize_operator = {"DynamicQuantizeLinear", 11, 11, .prepare = prepare,
                                              .run = run};

#include "../call.h"

enum { DATA, PADS, VALUE, AXES };

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    static const char *const modes[] = {[PRIM_PAD_CONSTANT] = "constant",
                                        [PRIM_PAD_EDGE] = "edge",
                                        [PRIM_PAD_REFLECT] = "reflect",
                                        [PRIM_PAD_WRAP] = "wrap"};
    kernel->has_pad_value =
        is_success(ort->KernelInfoGetAttribute_float(info, "value", &kernel->pad_value));
    return read_mode(kernel, info, modes, COUNT_OF(modes));
}

/* *value stays NULL for zeros, and in the other modes. */
static OrtStatus *get_value(const call_t *call, operand_t *storage, const prim_tensor_t **value) {
    const kernel_t *kernel = call->kernel;
    input_t input = {.type = PRIM_F32, .data = (void *)&kernel->pad_value};
    if (kernel->mode != PRIM_PAD_CONSTANT) return nullptr;
    if (!kernel->has_pad_value) TRY(get_input(call, VALUE, &input));
    if (!input.type) return nullptr;
    const prim_dim_t count = count_elements(&input, 0, input.ndims);
    if (count != 1) return report_invalid("constant_value has %" PRId64 " elements, not 1", count);
    *value = &storage->tensor;
    return describe_operand(storage, 0, nullptr, input.type, nullptr, input.data);
}

/* ONNX lets one side crop into the other's constant border. prim crops first, and so would refuse;
 * the same output comes from padding a source that is empty. */
static OrtStatus *drop_vanished_source(operand_t *src, const prim_dim_t *dst_dims,
                                       prim_dim_t *before, prim_dim_t *after) {
    for (int d = 0; d < src->desc.ndims; d++) {
        if (before[d] >= -src->desc.dims[d] && after[d] >= -src->desc.dims[d]) continue;
        prim_dim_t dims[PRIM_MAX_NDIMS];
        memcpy(dims, src->desc.dims, sizeof dims);
        dims[d] = after[d] = 0;
        before[d] = dst_dims[d];
        TRY(describe_operand(src, src->desc.ndims, dims, src->desc.data_type, nullptr, nullptr));
    }
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    operand_t src, dst, storage;
    const prim_tensor_t *value = nullptr;
    list_t pads, axes;
    TRY(get_source(call, DATA, &src));
    TRY(get_list(call, PADS, &pads));
    TRY(get_list(call, AXES, &axes));
    TRY(get_value(call, &storage, &value));
    const size_t axis_count = axes.is_given ? axes.count : (size_t)src.desc.ndims;
    if (pads.count != 2 * axis_count)
        return report_invalid("%zu pads for %zu axes", pads.count, axis_count);

    int resolved[PRIM_MAX_NDIMS];
    prim_dim_t dims[PRIM_MAX_NDIMS], before[PRIM_MAX_NDIMS] = {}, after[PRIM_MAX_NDIMS] = {};
    TRY(resolve_axes(&axes, axis_count, src.desc.ndims, resolved));
    memcpy(dims, src.desc.dims, sizeof dims);
    for (size_t i = 0; i < axis_count; i++) {
        const int d = resolved[i];
        before[d] = get_list_item(&pads, i);
        after[d] = get_list_item(&pads, axis_count + i);
        TRY(add_extents(src.desc.dims[d], before[d], &dims[d]));
        TRY(add_extents(dims[d], after[d], &dims[d]));
    }
    TRY(get_output(call, 0, src.desc.ndims, dims, &dst));
    if (call->kernel->mode == PRIM_PAD_CONSTANT)
        TRY(drop_vanished_source(&src, dims, before, after));
    return convert_status(prim_pad(call->stream, &src.tensor, &dst.tensor,
                                   (prim_pad_mode_t)call->kernel->mode, before, after, value,
                                   nullptr));
}

const operator_t pad_operator = {"Pad", 2, 25, {[PADS] = "pads"}, prepare, run};

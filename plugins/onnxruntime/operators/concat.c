#include "../call.h"

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    return ort->KernelInfoGetAttribute_int64(info, "axis", &kernel->axis);
}

static bool is_empty(const prim_memory_desc_t *desc) {
    for (int d = 0; d < desc->ndims; d++)
        if (!desc->dims[d]) return true;
    return false;
}

/* Adjacent inputs of one shape share a descriptor, which prim then checks only once. */
static OrtStatus *get_next_source(const call_t *call, size_t index, operand_t *parts,
                                  prim_tensor_t *srcs) {
    input_t input;
    TRY(get_input(call, index, &input));
    const prim_memory_desc_t *desc = index ? srcs[index - 1].desc : nullptr;
    if (!desc || desc->ndims != input.ndims ||
        (input.ndims &&
         memcmp(desc->dims, input.dims, (size_t)input.ndims * sizeof *input.dims) != 0)) {
        TRY(describe_operand(&parts[index], input.ndims, input.dims, input.type, nullptr, nullptr));
        desc = &parts[index].desc;
    }
    srcs[index] = (prim_tensor_t){.desc = desc, .data = input.data};
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    const size_t input_count = call->kernel->input_count;
    operand_t *parts, dst;
    prim_tensor_t *srcs;
    TRY(allocate_operands(call, input_count, &parts, &srcs));
    const prim_memory_desc_t *shape = &parts[0].desc; /* the first input that is not empty */
    for (size_t i = 0; i < input_count; i++) {
        TRY(get_next_source(call, i, parts, srcs));
        if (is_empty(shape) && !is_empty(srcs[i].desc)) shape = srcs[i].desc;
    }

    int axis, src_count = 0;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    TRY(resolve_axis(call->kernel->axis, shape->ndims, &axis));
    memcpy(dims, shape->dims, sizeof dims);
    dims[axis] = 0;
    for (size_t i = 0; i < input_count; i++) {
        const prim_memory_desc_t *desc = srcs[i].desc;
        const prim_dim_t extent = axis < desc->ndims ? desc->dims[axis] : 0;
        /* ONNX Runtime ignores the shape of an input that adds nothing, such as a first cache. */
        if (!extent && is_empty(desc)) continue;
        TRY(add_extents(dims[axis], extent, &dims[axis]));
        srcs[src_count++] = srcs[i];
    }
    TRY(get_output(call, 0, shape->ndims, dims, &dst));
    if (is_empty(shape)) return nullptr;
    return convert_status(prim_concat(call->stream, &dst.tensor, src_count, axis, srcs, nullptr));
}

const operator_t concat_operator = {"Concat", 4, 13, .prepare = prepare, .run = run};

#include "../call.h"

enum { DATA, SIZES };

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    kernel->axis = read_integer_attribute(info, "axis", 0);
    kernel->num_outputs = read_integer_attribute(info, "num_outputs", 0);
    if (kernel->num_outputs && kernel->num_outputs != (int64_t)kernel->output_count)
        return report_invalid("num_outputs is %" PRId64 ", but Split has %zu outputs",
                              kernel->num_outputs, kernel->output_count);
    return nullptr;
}

static OrtStatus *check_sizes(const list_t *sizes, size_t count, prim_dim_t extent) {
    if (sizes->count != count)
        return report_invalid("%zu sizes for %zu outputs", sizes->count, count);
    prim_dim_t sum = 0;
    for (size_t i = 0; i < count; i++)
        TRY(add_extents(sum, get_list_item(sizes, i), &sum));
    if (sum == extent) return nullptr;
    return report_invalid("the sizes add up to %" PRId64 ", but the axis has %" PRId64, sum,
                          extent);
}

/* Under num_outputs, the last part may be smaller. */
static OrtStatus *choose_size(const kernel_t *kernel, prim_dim_t extent, prim_dim_t *size) {
    const prim_dim_t count = (prim_dim_t)kernel->output_count;
    const bool is_even = extent % count == 0;
    *size = extent / count + !is_even;
    if (is_even || (kernel->num_outputs && *size * (count - 1) <= extent)) return nullptr;
    return report_invalid("an axis of %" PRId64 " does not split into %" PRId64 " parts", extent,
                          count);
}

static OrtStatus *run(const call_t *call) {
    const size_t count = call->kernel->output_count;
    operand_t src, *parts;
    prim_tensor_t *dsts;
    list_t sizes;
    int axis;
    TRY(get_source(call, DATA, &src));
    TRY(get_list(call, SIZES, &sizes));
    TRY(resolve_axis(call->kernel->axis, src.desc.ndims, &axis));
    TRY(allocate_operands(call, count, &parts, &dsts));

    prim_dim_t dims[PRIM_MAX_NDIMS], left = src.desc.dims[axis], size = 0;
    TRY(sizes.count ? check_sizes(&sizes, count, left) : choose_size(call->kernel, left, &size));
    memcpy(dims, src.desc.dims, sizeof dims);
    for (size_t i = 0; i < count; i++) {
        dims[axis] = sizes.count ? get_list_item(&sizes, i) : size < left ? size : left;
        if (dims[axis] < 0 || dims[axis] > left)
            return report_invalid("size %zu is %" PRId64 ", with %" PRId64 " left", i, dims[axis],
                                  left);
        left -= dims[axis];
        TRY(get_output(call, i, src.desc.ndims, dims, &parts[i]));
        dsts[i] = parts[i].tensor;
    }
    return convert_status(prim_split(call->stream, &src.tensor, (int)count, axis, dsts, nullptr));
}

const operator_t split_operator = {"Split", 2, 18, {[SIZES] = "split"}, prepare, run};

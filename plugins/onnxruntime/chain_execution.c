/* Applies a chain's steps to views of its inputs, and then moves the data once. */
#include "chain.h"
#include "operators/operators.h"

typedef struct {
    const char *data;
    prim_data_type_t type;
    prim_dim_t extent; /* along the axis of its concatenation */
    prim_dim_t strides[PRIM_MAX_NDIMS];
} view_t;

/* The value of a step: views that are concatenated along `axis`, or one view if that is -1. */
typedef struct {
    view_t *views;
    size_t view_count;
    int axis, ndims;
    prim_dim_t dims[PRIM_MAX_NDIMS];
} concatenation_t;

static OrtStatus *evaluate_step(const call_t *call, const step_t *step, view_t *views,
                                concatenation_t *value);

static bool is_empty(const concatenation_t *value) {
    for (int d = 0; d < value->ndims; d++)
        if (!value->dims[d]) return true;
    return false;
}

static OrtStatus *evaluate_input(const call_t *call, const step_t *step, view_t *view,
                                 concatenation_t *value) {
    input_t input;
    TRY(get_input(call, step->input_indices[0], &input));
    *value = (concatenation_t){.views = view, .view_count = 1, .axis = -1, .ndims = input.ndims};
    view->data = input.data;
    view->type = input.type;
    for (int d = 0; d < input.ndims; d++)
        value->dims[d] = input.dims[d];
    /* Beside an extent of 0, the product of the others may overflow. */
    prim_dim_t stride = !is_empty(value);
    for (int d = input.ndims - 1; d >= 0; d--) {
        view->strides[d] = stride;
        stride *= input.dims[d];
    }
    return nullptr;
}

static void permute_dims(prim_dim_t *dims, int ndims, const int *targets) {
    prim_dim_t original[PRIM_MAX_NDIMS];
    memcpy(original, dims, (size_t)ndims * sizeof *dims);
    for (int d = 0; d < ndims; d++)
        dims[targets[d]] = original[d];
}

static OrtStatus *apply_transpose(const step_t *step, concatenation_t *value) {
    const list_t perm = {
        .is_given = step->perm_count, .count = step->perm_count, .data = step->perm};
    int targets[PRIM_MAX_NDIMS];
    TRY(resolve_permutation(&perm, value->ndims, targets));
    permute_dims(value->dims, value->ndims, targets);
    for (size_t i = 0; i < value->view_count; i++)
        permute_dims(value->views[i].strides, value->ndims, targets);
    if (value->axis >= 0) value->axis = targets[value->axis];
    return nullptr;
}

static void slice_view(view_t *view, int dimension, prim_dim_t begin, prim_dim_t step) {
    view->data += begin * view->strides[dimension] * (prim_data_type_get_bits(view->type) / 8);
    view->strides[dimension] *= step;
}

/* Of `count` indices from `lowest` on, `distance` apart, the number below `limit`. */
static prim_dim_t count_below(prim_dim_t limit, prim_dim_t lowest, prim_dim_t distance,
                              prim_dim_t count) {
    const prim_dim_t unbounded = limit > lowest ? (limit - lowest - 1) / distance + 1 : 0;
    return unbounded < count ? unbounded : count;
}

/* Each view keeps the selected indices that fall within it. */
static void slice_along_axis(concatenation_t *value, prim_dim_t begin, prim_dim_t step,
                             prim_dim_t count) {
    const prim_dim_t distance = llabs(step), lowest = step > 0 ? begin : begin + (count - 1) * step;
    prim_dim_t offset = 0;
    size_t kept_count = 0;
    for (size_t i = 0; i < value->view_count; i++) {
        view_t view = value->views[i];
        const prim_dim_t view_offset = offset;
        offset += view.extent;
        const prim_dim_t first = count_below(view_offset, lowest, distance, count);
        const prim_dim_t end = count_below(offset, lowest, distance, count);
        if (first == end) continue;
        slice_view(&view, value->axis,
                   lowest + (step > 0 ? first : end - 1) * distance - view_offset, step);
        view.extent = end - first;
        value->views[kept_count++] = view;
    }
    value->view_count = kept_count;
    for (size_t i = 0; step < 0 && i < kept_count / 2; i++) {
        const view_t view = value->views[i];
        value->views[i] = value->views[kept_count - 1 - i];
        value->views[kept_count - 1 - i] = view;
    }
}

static OrtStatus *apply_slice(const call_t *call, const step_t *step, concatenation_t *value) {
    window_t window;
    TRY(resolve_window(call, step->input_indices, value->ndims, value->dims, &window));
    memcpy(value->dims, window.dims, (size_t)value->ndims * sizeof *window.dims);
    if (is_empty(value)) return nullptr;
    for (int d = 0; d < value->ndims; d++) {
        /* The step of a single index may be large enough to overflow a stride. */
        const prim_dim_t index_step = window.dims[d] > 1 ? window.step[d] : 1;
        if (d == value->axis) {
            slice_along_axis(value, window.begin[d], index_step, window.dims[d]);
            continue;
        }
        for (size_t i = 0; i < value->view_count; i++)
            slice_view(&value->views[i], d, window.begin[d], index_step);
    }
    return nullptr;
}

static OrtStatus *append_view(concatenation_t *value, const concatenation_t *input, size_t index) {
    if (input->ndims != value->ndims)
        return report_invalid("input %zu of Concat has rank %d, not %d", index, input->ndims,
                              value->ndims);
    for (int d = 0; d < value->ndims; d++)
        if (d != value->axis && input->dims[d] != value->dims[d])
            return report_invalid("dimension %d of input %zu of Concat is %" PRId64
                                  ", not %" PRId64,
                                  d, index, input->dims[d], value->dims[d]);
    const prim_dim_t extent = value->views[value->view_count++].extent = input->dims[value->axis];
    return add_extents(value->dims[value->axis], extent, &value->dims[value->axis]);
}

/* No Concat lies below another, so each child is one view. */
static OrtStatus *evaluate_concat(const call_t *call, const step_t *step, view_t *views,
                                  concatenation_t *value) {
    *value = (concatenation_t){.views = views};
    for (size_t i = 0; i < step->child_count; i++) {
        concatenation_t input;
        int axis;
        TRY(evaluate_step(call, &step->children[i], views + value->view_count, &input));
        TRY(resolve_axis(step->axis, input.ndims, &axis));
        /* ONNX Runtime ignores the shape of an input that adds nothing, such as a first cache. */
        const bool adds_nothing = !input.dims[axis];
        if (!value->view_count && (i == 0 || !adds_nothing)) {
            *value = input;
            value->axis = axis;
            value->view_count = 0;
            value->dims[axis] = 0;
        }
        if (!adds_nothing) TRY(append_view(value, &input, i));
    }
    return nullptr;
}

/* views: storage for the value's. */
static OrtStatus *evaluate_step(const call_t *call, const step_t *step, view_t *views,
                                concatenation_t *value) {
    if (step->kind == STEP_INPUT) return evaluate_input(call, step, views, value);
    if (step->kind == STEP_CONCAT) return evaluate_concat(call, step, views, value);
    TRY(evaluate_step(call, step->children, views, value));
    return step->kind == STEP_SLICE ? apply_slice(call, step, value) : apply_transpose(step, value);
}

static OrtStatus *get_scalar(const call_t *call, size_t index, const void **data) {
    input_t input;
    TRY(get_input(call, index, &input));
    *data = input.data;
    const prim_dim_t count = count_elements(&input, 0, input.ndims);
    if (count == 1) return nullptr;
    return report_invalid("a scale or zero point has %" PRId64 " elements, not 1", count);
}

OrtStatus *chain_run(const call_t *call, const chain_t *chain) {
    void *scratch;
    const size_t capacity = chain->view_count;
    TRY(workspace_get_scratch(
        call->workspace,
        capacity * (sizeof(view_t) + sizeof(prim_memory_desc_t) + sizeof(prim_tensor_t)),
        &scratch));
    view_t *views = scratch;
    prim_memory_desc_t *descs = (prim_memory_desc_t *)(views + capacity);
    prim_tensor_t *srcs = (prim_tensor_t *)(descs + capacity);

    concatenation_t value;
    operand_t dst;
    TRY(evaluate_step(call, &chain->root, views, &value));
    TRY(get_output(call, 0, value.ndims, value.dims, &dst));
    if (is_empty(&value)) return nullptr;
    TRY(get_scalar(call, chain->scale_index, &dst.tensor.scales));
    TRY(get_scalar(call, chain->zero_point_index, &dst.tensor.zero_points));
    for (size_t i = 0; i < value.view_count; i++) {
        if (value.axis >= 0) value.dims[value.axis] = views[i].extent;
        srcs[i] = (prim_tensor_t){.desc = &descs[i], .data = (void *)views[i].data};
        TRY(convert_status(prim_memory_desc_init_by_strides(&descs[i], value.ndims, value.dims,
                                                            views[i].type, views[i].strides)));
    }
    prim_primitive_attr_t attr = chain->kernel.attrs[0];
    return convert_status(value.axis < 0
                              ? prim_reorder(call->stream, srcs, &dst.tensor, attr)
                              : prim_concat(call->stream, &dst.tensor, (int)value.view_count,
                                            value.axis, srcs, attr));
}

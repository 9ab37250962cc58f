#include "operators.h"

enum { DATA, STARTS, ENDS, AXES, STEPS };

OrtStatus *resolve_window(const call_t *call, const size_t input_indices[4], int ndims,
                          const prim_dim_t *src_dims, window_t *window) {
    list_t starts, ends, axes, steps;
    TRY(get_list(call, input_indices[0], &starts));
    TRY(get_list(call, input_indices[1], &ends));
    TRY(get_list(call, input_indices[2], &axes));
    TRY(get_list(call, input_indices[3], &steps));
    if (ends.count != starts.count)
        return report_invalid("%zu ends for %zu starts", ends.count, starts.count);
    if (steps.is_given && steps.count != starts.count)
        return report_invalid("%zu steps for %zu starts", steps.count, starts.count);

    int resolved[PRIM_MAX_NDIMS];
    prim_dim_t *dims = window->dims, *begin = window->begin, *step = window->step;
    TRY(resolve_axes(&axes, starts.count, ndims, resolved));
    for (int d = 0; d < ndims; d++) {
        dims[d] = src_dims[d];
        begin[d] = 0;
        step[d] = 1;
    }
    for (size_t i = 0; i < starts.count; i++) {
        const int d = resolved[i];
        prim_dim_t end = get_list_item(&ends, i);
        step[d] = steps.is_given ? get_list_item(&steps, i) : 1;
        /* ONNX Runtime takes the largest integers for an open end, in either direction. */
        if (end == INT32_MAX || end == INT64_MAX) end = step[d] < 0 ? INT64_MIN : INT64_MAX;
        TRY(convert_status(prim_slice_resolve_range(PRIM_SLICE_ONNX, src_dims[d],
                                                    get_list_item(&starts, i), end, step[d],
                                                    &begin[d], &dims[d])));
    }
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    operand_t src, dst;
    window_t window;
    TRY(get_source(call, DATA, &src));
    TRY(resolve_window(call, (const size_t[]){STARTS, ENDS, AXES, STEPS}, src.desc.ndims,
                       src.desc.dims, &window));
    TRY(get_output(call, 0, src.desc.ndims, window.dims, &dst));
    return convert_status(
        prim_slice(call->stream, &src.tensor, &dst.tensor, window.begin, window.step, nullptr));
}

const operator_t slice_operator = {
    "Slice", 1, 13, {[STARTS] = "starts", [ENDS] = "ends", [AXES] = "axes"}, .run = run};

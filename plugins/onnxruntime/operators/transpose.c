#include "operators.h"

enum { DATA, PERM };

OrtStatus *resolve_permutation(const list_t *perm, int ndims, int targets[PRIM_MAX_NDIMS]) {
    int sources[PRIM_MAX_NDIMS];
    TRY(resolve_axes(perm, (size_t)ndims, ndims, sources));
    for (int d = 0; d < ndims; d++)
        targets[sources[d]] = perm->is_given ? d : ndims - 1 - d;
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    operand_t src, dst;
    TRY(get_source(call, DATA, &src));
    const int ndims = src.desc.ndims;
    int targets[PRIM_MAX_NDIMS];
    TRY(resolve_permutation(&call->kernel->lists[PERM], ndims, targets));

    prim_memory_desc_t view;
    TRY(convert_status(prim_memory_desc_permute_axes(&view, &src.desc, targets)));
    src.tensor.desc = &view;
    TRY(get_output(call, 0, ndims, view.dims, &dst));
    return convert_status(prim_reorder(call->stream, &src.tensor, &dst.tensor, nullptr));
}

const operator_t transpose_operator = {"Transpose", 1, 25, {[PERM] = "perm"}, .run = run};

#include "../call.h"

enum { DATA, INDICES };

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    kernel->axis = read_integer_attribute(info, "axis", 0);
    return nullptr;
}

static OrtStatus *run(const call_t *call) {
    operand_t src, indices, dst;
    int axis;
    TRY(get_source(call, DATA, &src));
    TRY(get_source(call, INDICES, &indices));
    TRY(resolve_axis(call->kernel->axis, src.desc.ndims, &axis));
    const int index_rank = indices.desc.ndims, ndims = src.desc.ndims - 1 + index_rank;
    if (ndims > PRIM_MAX_NDIMS)
        return report_invalid("the output has rank %d, and prim's limit is %d", ndims,
                              PRIM_MAX_NDIMS);
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int d = 0; d < ndims; d++)
        dims[d] = d < axis                ? src.desc.dims[d]
                  : d < axis + index_rank ? indices.desc.dims[d - axis]
                                          : src.desc.dims[d - index_rank + 1];
    TRY(get_output(call, 0, ndims, dims, &dst));
    return convert_status(prim_gather(call->stream, &src.tensor, &indices.tensor, &dst.tensor, axis,
                                      PRIM_INDEX_FROM_END, nullptr));
}

const operator_t gather_operator = {"Gather", 1, 13, .prepare = prepare, .run = run};

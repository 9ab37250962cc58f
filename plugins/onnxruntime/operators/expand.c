#include "../call.h"

enum { DATA, SHAPE };

static OrtStatus *run(const call_t *call) {
    operand_t src, dst;
    list_t shape;
    TRY(get_source(call, DATA, &src));
    TRY(get_list(call, SHAPE, &shape));
    if (shape.count > PRIM_MAX_NDIMS)
        return report_invalid("the shape has rank %zu, and prim's limit is %d", shape.count,
                              PRIM_MAX_NDIMS);

    /* Either side may broadcast, and they line up at their last dimensions. */
    const int shape_rank = (int)shape.count, src_rank = src.desc.ndims;
    const int ndims = shape_rank > src_rank ? shape_rank : src_rank;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int back = 1; back <= ndims; back++) {
        const prim_dim_t src_extent = back <= src_rank ? src.desc.dims[src_rank - back] : 1;
        const prim_dim_t shape_extent =
            back <= shape_rank ? get_list_item(&shape, (size_t)(shape_rank - back)) : 1;
        if (shape_extent != 1 && src_extent != 1 && shape_extent != src_extent)
            return report_invalid("an extent of %" PRId64 " cannot expand to %" PRId64, src_extent,
                                  shape_extent);
        dims[ndims - back] = shape_extent == 1 ? src_extent : shape_extent;
    }
    TRY(get_output(call, 0, ndims, dims, &dst));
    return convert_status(prim_broadcast(call->stream, &src.tensor, &dst.tensor, nullptr));
}

const operator_t expand_operator = {"Expand", 8, 13, .run = run};

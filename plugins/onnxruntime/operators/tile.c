#include "../call.h"

enum { DATA, REPEATS };

static OrtStatus *run(const call_t *call) {
    operand_t src, dst;
    list_t list;
    TRY(get_source(call, DATA, &src));
    TRY(get_list(call, REPEATS, &list));
    if (list.count != (size_t)src.desc.ndims)
        return report_invalid("%zu repeats for rank %d", list.count, src.desc.ndims);
    prim_dim_t dims[PRIM_MAX_NDIMS], repeats[PRIM_MAX_NDIMS];
    for (size_t d = 0; d < list.count; d++) {
        repeats[d] = get_list_item(&list, d);
        TRY(multiply_extents(src.desc.dims[d], repeats[d], &dims[d]));
    }
    TRY(get_output(call, 0, src.desc.ndims, dims, &dst));
    return convert_status(prim_tile(call->stream, &src.tensor, &dst.tensor, repeats, nullptr));
}

const operator_t tile_operator = {"Tile", 6, 13, .run = run};

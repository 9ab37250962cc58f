/* DepthToSpace and SpaceToDepth: a reorder between two views. */
#include "../call.h"

static OrtStatus *prepare(kernel_t *kernel, const OrtKernelInfo *info) {
    static const char *const modes[] = {[PRIM_DEPTH_BLOCKS_FIRST] = "DCR",
                                        [PRIM_DEPTH_CHANNELS_FIRST] = "CRD"};
    kernel->block_size = read_integer_attribute(info, "blocksize", 0);
    if (kernel->block_size < 1 || kernel->block_size > INT32_MAX)
        return report_invalid("blocksize %" PRId64 " is out of range", kernel->block_size);
    return read_mode(kernel, info, modes, COUNT_OF(modes));
}

static OrtStatus *resize(prim_dim_t extent, prim_dim_t factor, bool grows, prim_dim_t *resized) {
    if (grows) return multiply_extents(extent, factor, resized);
    *resized = extent / factor;
    if (extent % factor == 0) return nullptr;
    return report_invalid("an extent of %" PRId64 " is no multiple of %" PRId64, extent, factor);
}

static OrtStatus *run(const call_t *call) {
    const bool to_space = call->kernel->op == &depth_to_space_operator;
    const prim_dim_t block = call->kernel->block_size;
    operand_t src, dst;
    TRY(get_source(call, 0, &src));
    if (src.desc.ndims != 4) return report_invalid("the input has rank %d, not 4", src.desc.ndims);
    prim_dim_t dims[4] = {src.desc.dims[0]};
    TRY(resize(src.desc.dims[1], block * block, !to_space, &dims[1]));
    TRY(resize(src.desc.dims[2], block, to_space, &dims[2]));
    TRY(resize(src.desc.dims[3], block, to_space, &dims[3]));
    TRY(get_output(call, 0, 4, dims, &dst));

    prim_memory_desc_t src_view, dst_view;
    TRY(convert_status((to_space ? prim_depth_to_space_get_views : prim_space_to_depth_get_views)(
        &src_view, &dst_view, &src.desc, &dst.desc, block,
        (prim_depth_order_t)call->kernel->mode)));
    src.tensor.desc = &src_view;
    dst.tensor.desc = &dst_view;
    return convert_status(prim_reorder(call->stream, &src.tensor, &dst.tensor, nullptr));
}

const operator_t depth_to_space_operator = {"DepthToSpace", 1, 28, .prepare = prepare, .run = run};
const operator_t space_to_depth_operator = {"SpaceToDepth", 1, 28, .prepare = prepare, .run = run};

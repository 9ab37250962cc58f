/* Channel shuffle, and depth to space and back, as two views between which a reorder runs. Both
 * tensors' dimensions are divided into factors, which the views then list in one order. */
#include "common/error.h"
#include "common/integer.h"
#include "common/memory_desc.h"

#include <inttypes.h>

/* Splits dimension d into two, of which the second has `inner` indices. */
static prim_status_t split_dimension(prim_memory_desc_t *md, int d, prim_dim_t inner) {
    if (md->ndims == PRIM_MAX_NDIMS)
        return PRIM_DECLINE("the views would have more than %d dimensions", PRIM_MAX_NDIMS);
    const prim_memory_desc_t original = *md;
    const prim_layout_t *from = &original.private_layout;
    prim_layout_t *layout = &md->private_layout;
    for (int e = md->ndims++; e > d; e--) {
        md->dims[e] = original.dims[e - 1];
        layout->strides[e] = from->strides[e - 1];
    }
    md->dims[d] /= inner;
    md->dims[d + 1] = inner;
    const uint32_t up_to_d = (2u << d) - 1;
    layout->shared_block_mask =
        (from->shared_block_mask & up_to_d) | (from->shared_block_mask & ~up_to_d) << 1;
    /* From the innermost block on, the inner factor takes blocks until it has its extent. */
    prim_dim_t remaining = inner;
    uint8_t dims[PRIM_MAX_BLOCKS + 1];
    int32_t sizes[PRIM_MAX_BLOCKS + 1];
    int count = 0;
    bool divides = true;
    for (int b = from->nblocks - 1; b >= 0; b--) {
        const int32_t size = from->block_sizes[b];
        const int32_t inner_size =
            from->block_dims[b] == d ? (int32_t)prim_min(size, remaining) : 1;
        divides &= size % inner_size == 0 && remaining % inner_size == 0;
        remaining /= inner_size;
        if (inner_size > 1) {
            dims[count] = (uint8_t)(d + 1);
            sizes[count++] = inner_size;
        }
        if (inner_size < size) {
            dims[count] = (uint8_t)(from->block_dims[b] + (from->block_dims[b] > d));
            sizes[count++] = size / inner_size;
        }
    }
    if (!divides || count > PRIM_MAX_BLOCKS)
        return PRIM_DECLINE("the blocks of %s do not divide dimension %d by %" PRId64,
                            prim_md_get_label(&original).chars, d, inner);
    layout->nblocks = (uint8_t)count;
    for (int b = 0; b < count; b++) {
        layout->block_dims[b] = dims[count - 1 - b];
        layout->block_sizes[b] = sizes[count - 1 - b];
    }
    /* With one index, or no element, the product could overflow and is not needed. */
    if (md->dims[d] > 1 && !prim_md_is_empty(md)) layout->strides[d] *= remaining;
    return prim_md_finalize(md);
}

static prim_status_t check_arguments(const prim_memory_desc_t *src_view,
                                     const prim_memory_desc_t *dst_view,
                                     const prim_memory_desc_t *src, const prim_memory_desc_t *dst) {
    if (!src_view || !dst_view)
        return PRIM_INVALID("%s is NULL", src_view ? "dst_view" : "src_view");
    PRIM_TRY(prim_md_check_laid_out(src));
    PRIM_TRY(prim_md_check_laid_out(dst));
    if (src->ndims == dst->ndims) return PRIM_SUCCESS;
    return PRIM_INVALID("dst has rank %d, the source has rank %d", dst->ndims, src->ndims);
}

/* views: the source and dst on entry, and their views on return. */
static prim_status_t create_shuffle_views(prim_memory_desc_t *views, int axis, prim_dim_t groups) {
    const int rank = views->ndims;
    PRIM_TRY(prim_normalize_axis(&axis, rank));
    if (memcmp(views[0].dims, views[1].dims, (size_t)rank * sizeof *views->dims) != 0)
        return PRIM_INVALID("dst is %s, the source is %s",
                            prim_dims_get_label(rank, views[1].dims).chars,
                            prim_dims_get_label(rank, views[0].dims).chars);
    const prim_dim_t extent = views->dims[axis];
    if (groups < 1 || extent % groups != 0)
        return PRIM_INVALID("%" PRId64 " groups do not divide dimension %d, which has %" PRId64,
                            groups, axis, extent);
    if (extent == 0) return PRIM_SUCCESS;
    PRIM_TRY(split_dimension(&views[0], axis, extent / groups));
    PRIM_TRY(split_dimension(&views[1], axis, groups));
    int permutation[PRIM_MAX_NDIMS];
    for (int d = 0; d <= rank; d++)
        permutation[d] = d + (d == axis) - (d == axis + 1);
    return prim_memory_desc_permute_axes(&views[0], &views[0], permutation);
}

/* Sets *volume to the element count of a block. */
static prim_status_t check_depth(const prim_memory_desc_t *depth_md,
                                 const prim_memory_desc_t *space_md, prim_dim_t block,
                                 prim_dim_t *volume) {
    if (depth_md->ndims < 3)
        return PRIM_INVALID("rank %d has no spatial dimension", depth_md->ndims);
    if (block < 1) return PRIM_INVALID("block is %" PRId64 ", not positive", block);
    prim_dim_t product;
    bool matches = depth_md->dims[0] == space_md->dims[0];
    *volume = 1;
    for (int d = 2; d < depth_md->ndims; d++)
        matches = matches && !__builtin_mul_overflow(*volume, block, volume) &&
                  !__builtin_mul_overflow(depth_md->dims[d], block, &product) &&
                  product == space_md->dims[d];
    if (matches && !__builtin_mul_overflow(space_md->dims[1], *volume, &product) &&
        product == depth_md->dims[1])
        return PRIM_SUCCESS;
    return PRIM_INVALID("blocks of %" PRId64 " do not turn the depth of %s into the space of %s",
                        block, prim_dims_get_label(depth_md->ndims, depth_md->dims).chars,
                        prim_dims_get_label(space_md->ndims, space_md->dims).chars);
}

/* Both become N x C x (H x block) x (W x block), in place. */
static prim_status_t create_depth_views(prim_memory_desc_t *depth_md, prim_memory_desc_t *space_md,
                                        prim_dim_t block, prim_depth_order_t order) {
    if ((unsigned)order > PRIM_DEPTH_CHANNELS_FIRST)
        return PRIM_INVALID("order %d is not a prim_depth_order_t", (int)order);
    prim_dim_t volume;
    PRIM_TRY(check_depth(depth_md, space_md, block, &volume));
    if (prim_md_is_empty(space_md))
        return prim_memory_desc_init_by_strides(depth_md, space_md->ndims, space_md->dims,
                                                depth_md->data_type, NULL);
    const int spatial = space_md->ndims - 2, is_blocks_first = order == PRIM_DEPTH_BLOCKS_FIRST;
    const int first_block_dim = 2 - is_blocks_first;
    PRIM_TRY(split_dimension(depth_md, 1, is_blocks_first ? space_md->dims[1] : volume));
    for (int s = spatial - 1; s >= 0; s--) {
        PRIM_TRY(split_dimension(space_md, 2 + s, block));
        if (s > 0) PRIM_TRY(split_dimension(depth_md, first_block_dim, block));
    }
    int permutation[PRIM_MAX_NDIMS] = {};
    permutation[is_blocks_first ? 1 + spatial : 1] = 1;
    for (int s = 0; s < spatial; s++) {
        permutation[first_block_dim + s] = 3 + 2 * s;
        permutation[2 + spatial + s] = 2 + 2 * s;
    }
    return prim_memory_desc_permute_axes(depth_md, depth_md, permutation);
}

typedef enum { CHANNEL_SHUFFLE, DEPTH_TO_SPACE, SPACE_TO_DEPTH } rearrangement_t;

/* factor: the groups or the block. choice: the axis or the order. */
static prim_status_t get_views(rearrangement_t kind, prim_memory_desc_t *src_view,
                               prim_memory_desc_t *dst_view, const prim_memory_desc_t *src,
                               const prim_memory_desc_t *dst, prim_dim_t factor, int choice) {
    static const char *const names[] = {"channel shuffle", "depth to space", "space to depth"};
    prim_status_t status = check_arguments(src_view, dst_view, src, dst);
    if (status != PRIM_SUCCESS) return PRIM_FAIL(status, "%s: %s", names[kind], prim_last_error());
    prim_memory_desc_t views[] = {*src, *dst};
    const int depth_side = kind == SPACE_TO_DEPTH;
    status = kind == CHANNEL_SHUFFLE ? create_shuffle_views(views, choice, factor)
                                     : create_depth_views(&views[depth_side], &views[!depth_side],
                                                          factor, (prim_depth_order_t)choice);
    if (status != PRIM_SUCCESS) return PRIM_FAIL(status, "%s: %s", names[kind], prim_last_error());
    *src_view = views[0];
    *dst_view = views[1];
    return PRIM_SUCCESS;
}

prim_status_t prim_channel_shuffle_get_views(prim_memory_desc_t *src_view,
                                             prim_memory_desc_t *dst_view,
                                             const prim_memory_desc_t *src,
                                             const prim_memory_desc_t *dst, int axis,
                                             prim_dim_t groups) {
    return get_views(CHANNEL_SHUFFLE, src_view, dst_view, src, dst, groups, axis);
}

prim_status_t prim_depth_to_space_get_views(prim_memory_desc_t *src_view,
                                            prim_memory_desc_t *dst_view,
                                            const prim_memory_desc_t *src,
                                            const prim_memory_desc_t *dst, prim_dim_t block,
                                            prim_depth_order_t order) {
    return get_views(DEPTH_TO_SPACE, src_view, dst_view, src, dst, block, (int)order);
}

prim_status_t prim_space_to_depth_get_views(prim_memory_desc_t *src_view,
                                            prim_memory_desc_t *dst_view,
                                            const prim_memory_desc_t *src,
                                            const prim_memory_desc_t *dst, prim_dim_t block,
                                            prim_depth_order_t order) {
    return get_views(SPACE_TO_DEPTH, src_view, dst_view, src, dst, block, (int)order);
}

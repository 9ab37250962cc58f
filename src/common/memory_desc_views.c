/* Other descriptors of the same memory: sub-memory, reshape and permute. */
#include "common/error.h"
#include "common/memory_desc.h"

#include <inttypes.h>

prim_status_t prim_memory_desc_init_submemory(prim_memory_desc_t *md,
                                              const prim_memory_desc_t *parent,
                                              const prim_dim_t *dims, const prim_dim_t *offsets) {
    PRIM_REQUIRE("sub-memory", md);
    PRIM_TRY(prim_md_check_laid_out(parent));
    if (parent->ndims > 0) PRIM_REQUIRE("sub-memory", dims);
    if (parent->ndims > 0) PRIM_REQUIRE("sub-memory", offsets);
    prim_memory_desc_t view = *parent;
    prim_layout_t *layout = &view.private_layout;
    for (int d = 0; d < parent->ndims; d++) {
        if (dims[d] < 0 || offsets[d] < 0 || dims[d] > parent->dims[d] - offsets[d])
            return PRIM_INVALID("sub-memory: dims[%d] = %" PRId64 " from offsets[%d] = %" PRId64
                                " does not fit in the parent's extent of %" PRId64,
                                d, dims[d], d, offsets[d], parent->dims[d]);
        view.dims[d] = dims[d];
    }
    for (int d = 0, is_empty = prim_md_count_elements(&view) == 0; !is_empty && d < parent->ndims;
         d++) {
        const prim_dim_t block = prim_md_block_size(parent, d);
        if (offsets[d] % block != 0)
            return PRIM_DECLINE("sub-memory: offsets[%d] = %" PRId64
                                " is inside a block of %" PRId64,
                                d, offsets[d], block);
        layout->offset += offsets[d] / block * layout->strides[d];
        if (dims[d] % block != 0 && offsets[d] + dims[d] < parent->dims[d])
            layout->shared_block_mask |= 1u << d;
    }
    PRIM_TRY(prim_md_finalize(&view));
    if (prim_md_has_spare_nibble(&view) && layout->end != parent->private_layout.end) {
        layout->spare_nibble = false;
        PRIM_TRY(prim_md_finalize(&view));
    }
    *md = view;
    return PRIM_SUCCESS;
}

/* Gives `to` the blocks and block ownership of `from`, under new dimension numbers. */
static void renumber_blocks(prim_layout_t *to, const prim_memory_desc_t *from,
                            const int *new_number) {
    const prim_layout_t *layout = &from->private_layout;
    to->shared_block_mask = 0;
    for (int b = 0; b < layout->nblocks; b++) {
        const int d = layout->block_dims[b];
        to->block_dims[b] = (uint8_t)new_number[d];
        to->shared_block_mask |= (layout->shared_block_mask >> d & 1) << new_number[d];
    }
}

prim_status_t prim_memory_desc_permute_axes(prim_memory_desc_t *md, const prim_memory_desc_t *from,
                                            const int *permutation) {
    PRIM_REQUIRE("permute", md);
    PRIM_TRY(prim_md_check(from));
    if (from->ndims > 0) PRIM_REQUIRE("permute", permutation);
    prim_memory_desc_t view = *from;
    uint32_t seen = 0;
    for (int d = 0; d < from->ndims; d++) {
        const int to = permutation[d];
        if (to < 0 || to >= from->ndims || seen >> to & 1)
            return PRIM_INVALID(
                "permute: permutation[%d] is %d, but each of 0 to %d must appear once", d, to,
                from->ndims - 1);
        seen |= 1u << to;
        view.dims[to] = from->dims[d];
        view.private_layout.strides[to] = from->private_layout.strides[d];
    }
    renumber_blocks(&view.private_layout, from, permutation);
    PRIM_TRY(prim_md_finalize(&view));
    *md = view;
    return PRIM_SUCCESS;
}

/* Iterates over both shapes from the innermost dimension. Plain dimensions that are contiguous form
 * a run, which the new dimensions divide. A blocked dimension must stay whole. */
static bool reshape_strides(prim_memory_desc_t *to, const prim_memory_desc_t *from) {
    int new_number[PRIM_MAX_NDIMS] = {};
    prim_dim_t run = 1, stride = 1; /* what is left of the current run */
    int t = to->ndims - 1;
    for (int d = from->ndims - 1; d >= 0; d--) {
        const prim_dim_t own_stride = from->private_layout.strides[d];
        if (prim_md_block_size(from, d) > 1) {
            for (; t >= 0 && to->dims[t] == 1 && from->dims[d] != 1; t--)
                to->private_layout.strides[t] = stride;
            if (run != 1 || t < 0 || to->dims[t] != from->dims[d]) return false;
            new_number[d] = t;
            to->private_layout.strides[t--] = own_stride;
        } else if (from->dims[d] > 1) {
            if (run == 1) stride = own_stride;
            if (own_stride != stride * run) return false;
            for (run *= from->dims[d]; run > 1 && t >= 0 && run % to->dims[t] == 0; t--) {
                to->private_layout.strides[t] = stride;
                stride *= to->dims[t];
                run /= to->dims[t];
            }
        }
    }
    for (; t >= 0; t--)
        to->private_layout.strides[t] = stride;
    renumber_blocks(&to->private_layout, from, new_number);
    return run == 1;
}

prim_status_t prim_memory_desc_reshape(prim_memory_desc_t *md, const prim_memory_desc_t *from,
                                       int ndims, const prim_dim_t *dims) {
    PRIM_REQUIRE("reshape", md);
    PRIM_TRY(prim_md_check(from));
    prim_memory_desc_t view;
    PRIM_TRY(prim_memory_desc_init_by_tag(&view, ndims, dims, from->data_type,
                                          prim_md_is_any(from) ? "any" : "abx"));
    if (prim_md_count_elements(&view) != prim_md_count_elements(from))
        return PRIM_INVALID("reshape: dims %s has %" PRId64 " elements, but %s has %" PRId64,
                            prim_dims_get_label(ndims, dims).chars, prim_md_count_elements(&view),
                            prim_md_get_label(from).chars, prim_md_count_elements(from));
    if (!prim_md_is_empty(from)) {
        view.private_layout = from->private_layout;
        memset(view.private_layout.strides, 0, sizeof view.private_layout.strides);
        if (!reshape_strides(&view, from))
            return PRIM_INVALID("reshape: %s cannot be viewed as %s without a copy",
                                prim_md_get_label(from).chars,
                                prim_dims_get_label(ndims, dims).chars);
        PRIM_TRY(prim_md_finalize(&view));
    }
    *md = view;
    return PRIM_SUCCESS;
}

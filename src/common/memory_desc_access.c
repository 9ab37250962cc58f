/* The public calls that create, query, compare and print a memory descriptor. */
#include "common/error.h"
#include "common/integer.h"
#include "common/memory_desc.h"
#include "common/tag.h"

#include <inttypes.h>

prim_status_t prim_memory_desc_init_by_tag(prim_memory_desc_t *md, int ndims,
                                           const prim_dim_t *dims, prim_data_type_t type,
                                           const char *tag) {
    PRIM_REQUIRE("memory descriptor", md);
    PRIM_REQUIRE("memory descriptor", tag);
    prim_memory_desc_t created;
    PRIM_TRY(prim_md_start(&created, ndims, dims, type));
    PRIM_TRY(prim_tag_apply(&created, tag));
    PRIM_TRY(prim_md_finalize(&created));
    *md = created;
    return PRIM_SUCCESS;
}

static prim_status_t add_blocks(prim_memory_desc_t *md, int nblocks, const prim_dim_t *block_sizes,
                                const int *block_dims) {
    if (nblocks < 0 || nblocks > PRIM_MAX_BLOCKS)
        return PRIM_INVALID("nblocks %d is outside 0 to %d", nblocks, PRIM_MAX_BLOCKS);
    if (!block_sizes || !block_dims)
        return PRIM_INVALID("%s is NULL", block_sizes ? "block_dims" : "block_sizes");
    for (int b = 0; b < nblocks; b++) {
        if (block_dims[b] < 0 || block_dims[b] >= md->ndims)
            return PRIM_INVALID("block_dims[%d] is %d, outside rank %d", b, block_dims[b],
                                md->ndims);
        if (block_sizes[b] < 1)
            return PRIM_INVALID("block_sizes[%d] is %" PRId64 ", not positive", b, block_sizes[b]);
        PRIM_TRY(prim_md_add_block(md, block_dims[b], block_sizes[b]));
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_desc_init_by_blocks(prim_memory_desc_t *md, int ndims,
                                              const prim_dim_t *dims, prim_data_type_t type,
                                              const prim_dim_t *strides, int nblocks,
                                              const prim_dim_t *block_sizes,
                                              const int *block_dims) {
    PRIM_REQUIRE("memory descriptor", md);
    prim_memory_desc_t created;
    PRIM_TRY(prim_md_start(&created, ndims, dims, type));
    if (nblocks != 0 && add_blocks(&created, nblocks, block_sizes, block_dims) != PRIM_SUCCESS)
        return PRIM_INVALID("memory descriptor: %s", prim_last_error());
    if (strides)
        memcpy(created.private_layout.strides, strides, (size_t)ndims * sizeof *strides);
    else
        PRIM_TRY(prim_md_set_dense_strides(&created, nullptr));
    PRIM_TRY(prim_md_finalize(&created));
    *md = created;
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_desc_init_by_strides(prim_memory_desc_t *md, int ndims,
                                               const prim_dim_t *dims, prim_data_type_t type,
                                               const prim_dim_t *strides) {
    return prim_memory_desc_init_by_blocks(md, ndims, dims, type, strides, 0, nullptr, nullptr);
}

prim_status_t prim_memory_desc_set_offset(prim_memory_desc_t *md, prim_dim_t offset) {
    PRIM_TRY(prim_md_check_laid_out(md));
    if (offset < 0)
        return PRIM_INVALID("memory descriptor: offset is negative (%" PRId64 ")", offset);
    prim_memory_desc_t view = *md;
    view.private_layout.offset = offset;
    /* Also at offset 0, which is the first of a series of adjacent views. */
    view.private_layout.spare_nibble = false;
    PRIM_TRY(prim_md_finalize(&view));
    *md = view;
    return PRIM_SUCCESS;
}

prim_dim_t prim_memory_desc_get_offset(const prim_memory_desc_t *md) {
    return prim_md_check(md) == PRIM_SUCCESS ? md->private_layout.offset : 0;
}

size_t prim_memory_desc_get_size(const prim_memory_desc_t *md) {
    if (prim_md_check(md) != PRIM_SUCCESS) return 0;
    return (size_t)prim_bytes_ceil(prim_max(md->private_layout.end, 0), md->data_type);
}

int prim_memory_desc_is_any(const prim_memory_desc_t *md) {
    return prim_md_check(md) == PRIM_SUCCESS && prim_md_is_any(md);
}

prim_status_t prim_memory_desc_get_strides(const prim_memory_desc_t *md, prim_dim_t *strides) {
    PRIM_TRY(prim_md_check_laid_out(md));
    PRIM_REQUIRE("memory descriptor", strides);
    memcpy(strides, md->private_layout.strides, (size_t)md->ndims * sizeof *strides);
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_desc_get_padded_dims(const prim_memory_desc_t *md,
                                               prim_dim_t *padded_dims) {
    PRIM_TRY(prim_md_check_laid_out(md));
    PRIM_REQUIRE("memory descriptor", padded_dims);
    for (int d = 0; d < md->ndims; d++)
        padded_dims[d] = prim_md_padded_dim(md, d);
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_desc_get_blocks(const prim_memory_desc_t *md, int *nblocks,
                                          prim_dim_t *sizes, int *dims) {
    PRIM_TRY(prim_md_check_laid_out(md));
    PRIM_REQUIRE("memory descriptor", nblocks);
    PRIM_REQUIRE("memory descriptor", sizes);
    PRIM_REQUIRE("memory descriptor", dims);
    *nblocks = md->private_layout.nblocks;
    for (int b = 0; b < *nblocks; b++) {
        sizes[b] = md->private_layout.block_sizes[b];
        dims[b] = md->private_layout.block_dims[b];
    }
    return PRIM_SUCCESS;
}

int prim_memory_desc_equal(const prim_memory_desc_t *a, const prim_memory_desc_t *b) {
    return prim_md_check(a) == PRIM_SUCCESS && prim_md_check(b) == PRIM_SUCCESS &&
           prim_md_is_equal(a, b);
}

size_t prim_memory_desc_print(const prim_memory_desc_t *md, char *text, size_t capacity) {
    prim_text_t out = {text, text ? capacity : 0, 0};
    if (prim_md_check(md) != PRIM_SUCCESS) {
        prim_text_add(&out, "invalid");
        return out.length;
    }
    const prim_layout_t *layout = &md->private_layout;
    prim_text_add(&out, "%s ", prim_data_type_get_name(md->data_type));
    prim_text_add_dims(&out, md->ndims, md->dims);
    const bool is_tag_exact = prim_tag_describes(md);
    if (md->ndims > 0 && (is_tag_exact || layout->nblocks > 0)) {
        prim_text_add(&out, " ");
        prim_tag_print(md, &out);
    }
    if (!is_tag_exact) {
        prim_text_add(&out, " strides=");
        prim_text_add_dims(&out, md->ndims, layout->strides);
    }
    if (layout->offset != 0) prim_text_add(&out, " offset=%" PRId64, layout->offset);
    /* Where the rest of the text implies the opposite, so that unequal descriptors print apart. */
    if (prim_type_bits(md->data_type) == 4 && layout->end % 2 != 0 &&
        layout->spare_nibble != (is_tag_exact && layout->offset == 0))
        prim_text_add(&out, " spare_nibble=%s", layout->spare_nibble ? "zeroed" : "kept");
    return out.length;
}

prim_label_t prim_md_get_label(const prim_memory_desc_t *md) {
    prim_label_t label;
    prim_memory_desc_print(md, label.chars, sizeof label.chars);
    return label;
}

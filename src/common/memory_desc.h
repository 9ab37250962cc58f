/* Memory descriptors, as the library sees them.
 *
 * The private layout:
 * - strides, offset, first and end count elements. [first, end) spans every element and all owned
 *   padding, from the handle; both are 0 when the tensor is empty.
 * - Inner blocks are listed outermost first, and are dense.
 * - Bit d of shared_block_mask: the rest of dimension d's last block is a neighbour's, not padding.
 * - spare_nibble: if a 4-bit tensor ends in a low nibble, the high one is its padding. It is 0 in a
 *   view, where that nibble may be another tensor's element.
 * - fingerprint is the same for equal descriptors, and detects a hand-edited one. */
#ifndef PRIM_COMMON_MEMORY_DESC_H
#define PRIM_COMMON_MEMORY_DESC_H

#include "common/axis.h"
#include "common/data_type.h"
#include "common/text.h"

typedef struct prim_private_layout prim_layout_t;

/* The values of `kind`. */
enum {
    PRIM_LAYOUT_ANY = 1,
    PRIM_LAYOUT_STRIDED, /* the caller's strides */
    PRIM_LAYOUT_NESTED   /* dense strides or a view of them, which are known to nest */
};

/* Leaves room to count in bits, and to add a few such numbers, without overflow. */
#define PRIM_MAX_BYTES ((prim_dim_t)1 << 58)

/* A descriptor is built in three steps: start, fill in the layout, finalize. */
prim_status_t prim_md_start(prim_memory_desc_t *md, int ndims, const prim_dim_t *dims,
                            prim_data_type_t type);
/* Appends an inner block to dimension d. size must be positive; a block of 1 is dropped. */
prim_status_t prim_md_add_block(prim_memory_desc_t *md, int d, prim_dim_t size);
/* Dense strides around the blocks already added, for a tensor that owns its whole buffer. order:
 * dimensions, outermost first, or NULL for row-major. */
prim_status_t prim_md_set_dense_strides(prim_memory_desc_t *md, const int *order);
prim_status_t prim_md_finalize(prim_memory_desc_t *md);

/* Refuses NULL, and a descriptor that no call of the library created. */
prim_status_t prim_md_check(const prim_memory_desc_t *md);
/* Also refuses `any`. */
prim_status_t prim_md_check_laid_out(const prim_memory_desc_t *md);

/* prim_memory_desc_equal() for descriptors that have passed prim_md_check(). */
bool prim_md_is_equal(const prim_memory_desc_t *a, const prim_memory_desc_t *b);

/* Only equal descriptors share an exact fingerprint. Any other is a hash, so a match must be
 * confirmed with prim_md_is_equal(). */
static inline bool prim_fingerprint_is_exact(uint64_t fingerprint) {
    return fingerprint >> 63;
}

/* Dimensions from the largest stride to the smallest. */
void prim_md_get_order(const prim_memory_desc_t *md, int *order);
/* A dense descriptor with md's dims and type, laid out like `model`; row-major for NULL. */
prim_status_t prim_md_lay_out_like(prim_memory_desc_t *md, const prim_memory_desc_t *model);

void prim_md_get_axis(const prim_memory_desc_t *md, int d, prim_axis_t *axis);
prim_dim_t prim_md_block_size(const prim_memory_desc_t *md, int d);
prim_dim_t prim_md_padded_dim(const prim_memory_desc_t *md, int d);
prim_dim_t prim_md_count_elements(const prim_memory_desc_t *md);
bool prim_md_is_row_major(const prim_memory_desc_t *md);
/* No two elements share an address, as an output requires. */
bool prim_md_strides_nest(const prim_memory_desc_t *md);
/* Elements and padding fill the span, for strides that nest. */
bool prim_md_is_dense(const prim_memory_desc_t *md);
bool prim_md_has_padding(const prim_memory_desc_t *md);
prim_label_t prim_md_get_label(const prim_memory_desc_t *md);

static inline bool prim_md_is_any(const prim_memory_desc_t *md) {
    return md->private_layout.kind == PRIM_LAYOUT_ANY;
}

/* For a descriptor that has a layout. */
static inline bool prim_md_is_empty(const prim_memory_desc_t *md) {
    return md->private_layout.first == md->private_layout.end;
}

/* The nibble at `end` belongs to this 4-bit tensor and to none of its elements. */
static inline bool prim_md_has_spare_nibble(const prim_memory_desc_t *md) {
    return (md->private_layout.end & md->private_layout.spare_nibble & 1) &&
           prim_type_bits(md->data_type) == 4;
}

/* The byte that holds an element, and the bytes up to an element. */
static inline prim_dim_t prim_bytes_floor(prim_dim_t elements, int type) {
    const int bits = prim_type_bits(type);
    return bits == 4 ? elements >> 1 : elements * (bits / 8);
}

static inline prim_dim_t prim_bytes_ceil(prim_dim_t elements, int type) {
    return (elements * prim_type_bits(type) + 7) >> 3;
}

#endif

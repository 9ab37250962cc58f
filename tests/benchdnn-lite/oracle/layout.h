/* The oracle's own account of where each element of a tensor lies. */
#ifndef BENCHDNN_LAYOUT_H
#define BENCHDNN_LAYOUT_H

#include <prim/prim.h>
#include <stdbool.h>

/* Extents, strides or indices: one number for each dimension. */
typedef struct {
    int rank;
    prim_dim_t at[PRIM_MAX_NDIMS];
} dims_t;

typedef struct {
    int size, dim;
} block_t;

typedef struct {
    dims_t dims;
    prim_dim_t strides[PRIM_MAX_NDIMS]; /* of a blocked dimension: from one block to the next */
    int nblocks;
    block_t blocks[PRIM_MAX_BLOCKS]; /* outermost first */
    prim_dim_t offset;               /* of element 0 */
    prim_dim_t first, end;           /* the offsets that elements and padding span */
} layout_t;

/* "2x3x4", or "scalar" for rank 0. */
bool parse_dims(const char *text, prim_dim_t min, dims_t *dims);
prim_dim_t multiply_dims(const dims_t *dims);
bool dims_equal(const dims_t *a, const dims_t *b);
/* Steps coordinates through dims in row-major order. False once they have wrapped around. */
bool advance_coordinates(prim_dim_t *coordinates, const dims_t *dims);
/* Returns dims with `count` of them, from `first` on, replaced. The rank must stay in range. */
dims_t replace_dims(const dims_t *dims, int first, int count, const dims_t *replacement);
dims_t select_dims(const dims_t *dims, int first, int count);
/* Writes the dimensions in order of rising key. Among equal keys the later one comes first. */
void sort_dims(int rank, const prim_dim_t *keys, int *order);

/* These complete a layout whose dims and blocks are set, and fail if it is too large.
 * Dense, with dimensions in the order given, outermost first; NULL means row-major. */
bool layout_pack(layout_t *layout, const int *order);
/* From its strides, with an offset that puts the lowest element at 0. */
bool layout_measure(layout_t *layout);
bool layout_apply_strides(layout_t *layout, const dims_t *strides);
/* All of the layout, dims and offset included, as the library's accessors describe md. */
bool layout_read(layout_t *layout, const prim_memory_desc_t *md);

void layout_shift(layout_t *layout, prim_dim_t elements);
/* The product of a dimension's blocks. */
prim_dim_t layout_get_block_size(const layout_t *layout, int dim);
dims_t layout_get_padded_dims(const layout_t *layout);
prim_dim_t layout_get_padded_count(const layout_t *layout);
/* Whether elements and padding fill the span, with no gap. */
bool layout_is_dense(const layout_t *layout);
/* What this index of one dimension adds to an element's offset. */
prim_dim_t layout_get_term(const layout_t *layout, int dim, prim_dim_t index);

#endif

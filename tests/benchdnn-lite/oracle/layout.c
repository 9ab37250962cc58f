#include "layout.h"

#include "util.h"

#include <math.h>
#include <string.h>

/* Leaves room to count bytes, and to add up a few tensors, in 64 bits. */
#define MAX_ELEMENTS 0x1p58

bool parse_dims(const char *text, prim_dim_t min, dims_t *dims) {
    dims->rank = 0;
    if (strcmp(text, "scalar") == 0) return true;
    arena_t arena = {0};
    list_t items = split_text(&arena, text, 'x');
    bool ok = items.count <= PRIM_MAX_NDIMS ||
              FAIL("rank %d is above the limit of %d", items.count, PRIM_MAX_NDIMS);
    for (; ok && dims->rank < items.count; dims->rank++)
        ok = parse_integer(items.items[dims->rank], min, INT64_MAX, &dims->at[dims->rank]);
    arena_free(&arena);
    return ok;
}

prim_dim_t multiply_dims(const dims_t *dims) {
    prim_dim_t product = 1;
    for (int d = 0; d < dims->rank; d++)
        product *= dims->at[d];
    return product;
}

bool dims_equal(const dims_t *a, const dims_t *b) {
    return a->rank == b->rank && memcmp(a->at, b->at, (size_t)a->rank * sizeof *a->at) == 0;
}

bool advance_coordinates(prim_dim_t *coordinates, const dims_t *dims) {
    for (int d = dims->rank - 1; d >= 0; d--) {
        if (++coordinates[d] < dims->at[d]) return true;
        coordinates[d] = 0;
    }
    return false;
}

dims_t replace_dims(const dims_t *dims, int first, int count, const dims_t *replacement) {
    dims_t result = select_dims(dims, 0, first);
    for (int d = 0; d < replacement->rank; d++)
        result.at[result.rank++] = replacement->at[d];
    for (int d = first + count; d < dims->rank; d++)
        result.at[result.rank++] = dims->at[d];
    return result;
}

dims_t select_dims(const dims_t *dims, int first, int count) {
    dims_t result = {.rank = count};
    memcpy(result.at, dims->at + first, (size_t)count * sizeof *dims->at);
    return result;
}

void sort_dims(int rank, const prim_dim_t *keys, int *order) {
    for (int d = 0; d < rank; d++) {
        int position = d;
        for (; position > 0 && keys[order[position - 1]] >= keys[d]; position--)
            order[position] = order[position - 1];
        order[position] = d;
    }
}

prim_dim_t layout_get_block_size(const layout_t *layout, int dim) {
    prim_dim_t size = 1;
    for (int b = 0; b < layout->nblocks; b++)
        if (layout->blocks[b].dim == dim) size *= layout->blocks[b].size;
    return size;
}

static prim_dim_t get_block_count(const layout_t *layout, int dim) {
    prim_dim_t size = layout_get_block_size(layout, dim);
    return (layout->dims.at[dim] + size - 1) / size;
}

static prim_dim_t get_inner_size(const layout_t *layout) {
    prim_dim_t size = 1;
    for (int b = 0; b < layout->nblocks; b++)
        size *= layout->blocks[b].size;
    return size;
}

/* Bounds in floating point what the other functions then compute in integers. */
static bool check_size(const layout_t *layout) {
    double padded = 1;
    double span = 0;
    for (int d = 0; d < layout->dims.rank; d++) {
        double block = 1;
        for (int b = 0; b < layout->nblocks; b++)
            if (layout->blocks[b].dim == d) block *= layout->blocks[b].size;
        double count = fmax(1, ceil((double)layout->dims.at[d] / block));
        padded *= count * block;
        span += (count - 1) * fabs((double)layout->strides[d]);
    }
    return fmax(padded, span) < MAX_ELEMENTS || FAIL("a tensor spans 2^58 elements or more");
}

bool layout_measure(layout_t *layout) {
    if (!check_size(layout)) return false;
    layout->offset = layout->first = layout->end = 0;
    if (multiply_dims(&layout->dims) == 0) return true;
    layout->end = get_inner_size(layout);
    for (int d = 0; d < layout->dims.rank; d++) {
        prim_dim_t span_length = (get_block_count(layout, d) - 1) * layout->strides[d];
        layout->offset += max64(-span_length, 0);
        layout->end += max64(span_length, -span_length);
    }
    return true;
}

bool layout_apply_strides(layout_t *layout, const dims_t *strides) {
    int rank = layout->dims.rank;
    if (strides->rank != rank) return FAIL("%d strides are given for rank %d", strides->rank, rank);
    memcpy(layout->strides, strides->at, sizeof strides->at);
    return layout_measure(layout);
}

bool layout_pack(layout_t *layout, const int *order) {
    if (!check_size(layout)) return false;
    prim_dim_t stride = get_inner_size(layout);
    for (int position = layout->dims.rank - 1; position >= 0; position--) {
        int dim = order ? order[position] : position;
        layout->strides[dim] = stride;
        stride *= max64(get_block_count(layout, dim), 1);
    }
    return layout_measure(layout);
}

bool layout_read(layout_t *layout, const prim_memory_desc_t *md) {
    prim_dim_t sizes[PRIM_MAX_BLOCKS];
    int dims[PRIM_MAX_BLOCKS];
    layout->dims.rank = md->ndims;
    memcpy(layout->dims.at, md->dims, sizeof md->dims);
    if (prim_memory_desc_get_strides(md, layout->strides) != PRIM_SUCCESS ||
        prim_memory_desc_get_blocks(md, &layout->nblocks, sizes, dims) != PRIM_SUCCESS)
        return FAIL("%s", prim_last_error());
    for (int b = 0; b < layout->nblocks; b++)
        layout->blocks[b] = (block_t){(int)sizes[b], dims[b]};
    if (!layout_measure(layout)) return false;
    layout_shift(layout, prim_memory_desc_get_offset(md) - layout->offset);
    return true;
}

void layout_shift(layout_t *layout, prim_dim_t elements) {
    if (layout->end == 0) return;
    layout->offset += elements;
    layout->first += elements;
    layout->end += elements;
}

dims_t layout_get_padded_dims(const layout_t *layout) {
    dims_t dims = layout->dims;
    for (int d = 0; d < dims.rank; d++)
        dims.at[d] = get_block_count(layout, d) * layout_get_block_size(layout, d);
    return dims;
}

prim_dim_t layout_get_padded_count(const layout_t *layout) {
    dims_t dims = layout_get_padded_dims(layout);
    return multiply_dims(&dims);
}

bool layout_is_dense(const layout_t *layout) {
    return layout->end - layout->first == layout_get_padded_count(layout);
}

prim_dim_t layout_get_term(const layout_t *layout, int dim, prim_dim_t index) {
    prim_dim_t term = 0;
    prim_dim_t stride = 1;
    for (int b = layout->nblocks - 1; b >= 0; b--) {
        const block_t *block = &layout->blocks[b];
        if (block->dim == dim) {
            term += index % block->size * stride;
            index /= block->size;
        }
        stride *= block->size;
    }
    return term + index * layout->strides[dim];
}

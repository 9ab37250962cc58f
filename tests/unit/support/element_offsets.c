#include "element_offsets.h"

#include <string.h>

#include "oracle/layout.h"

static dims_t create_dims(const prim_dim_t *extents, int rank) {
    dims_t dims = {.rank = rank};
    memcpy(dims.at, extents, (size_t)rank * sizeof *extents);
    return dims;
}

int64_t product(const prim_dim_t *dims, int count) {
    const dims_t extents = create_dims(dims, count);
    return multiply_dims(&extents);
}

void advance_index(prim_dim_t *index, const prim_dim_t *dims, int ndims) {
    const dims_t extents = create_dims(dims, ndims);
    advance_coordinates(index, &extents);
}

element_offsets_t get_element_offsets(const prim_memory_desc_t *md) {
    dims_t padded = {.rank = md->ndims};
    CHECK_OK(prim_memory_desc_get_padded_dims(md, padded.at));
    const int64_t count = product(md->dims, md->ndims), total = multiply_dims(&padded);
    element_offsets_t offsets = {.elements = allocate(count, sizeof(int64_t)),
                                 .padding = allocate(total - count, sizeof(int64_t))};
    layout_t layout = {};
    CHECK(total == 0 || layout_read(&layout, md));
    prim_dim_t index[PRIM_MAX_NDIMS] = {};
    for (int64_t i = 0; i < total; i++, advance_coordinates(index, &padded)) {
        int64_t offset = layout.offset;
        bool is_padding = false;
        for (int d = 0; d < md->ndims; d++) {
            offset += layout_get_term(&layout, d, index[d]);
            is_padding |= index[d] >= md->dims[d];
        }
        if (is_padding)
            offsets.padding[offsets.npadding++] = offset;
        else
            offsets.elements[offsets.element_count++] = offset;
    }
    return offsets;
}

/* The offsets of a layout's elements, by way of benchdnn-lite's oracle. */
#ifndef TESTS_UNIT_ELEMENT_OFFSETS_H
#define TESTS_UNIT_ELEMENT_OFFSETS_H

#include "owner.h"

/* Offsets from the handle, in elements. */
typedef struct {
    int64_t element_count, npadding;
    int64_t *elements; /* in row-major order of their indices */
    int64_t *padding;
} element_offsets_t;

element_offsets_t get_element_offsets(const prim_memory_desc_t *md);
int64_t product(const prim_dim_t *dims, int count);
/* Steps an index through dims in row-major order. */
void advance_index(prim_dim_t *index, const prim_dim_t *dims, int ndims);

#endif

/* The addresses that a tensor occupies, and an exact test of whether two tensors share one.
 * Offsets count nibbles, so that tensors of any two types compare. */
#ifndef PRIM_COMMON_FOOTPRINT_H
#define PRIM_COMMON_FOOTPRINT_H

#include "common/memory_desc.h"

constexpr int PRIM_MAX_FOOTPRINT_LEVELS = PRIM_MAX_NDIMS + PRIM_MAX_BLOCKS + 1;

/* The nibbles `first + sum(i[l] * levels[l].stride)`, for all i[l] below levels[l].size. They are
 * the elements and the padding; a block that is shared with a neighbour may count in full. */
typedef struct {
    prim_dim_t first, end; /* from the handle */
    bool has_spare_nibble; /* the nibble at `end` is occupied too */
    int level_count;
    /* By ascending stride, all positive. The first is the contiguous run: stride 1, of any size. */
    prim_level_t levels[PRIM_MAX_FOOTPRINT_LEVELS];
} prim_footprint_t;

/* The bytes of the structure that are in use. */
static inline size_t prim_footprint_get_size(const prim_footprint_t *footprint) {
    return offsetof(prim_footprint_t, levels) +
           (size_t)footprint->level_count * sizeof *footprint->levels;
}

/* md is not empty. NULL stands for all the bytes from first_byte up to end_byte. */
void prim_footprint_init(prim_footprint_t *footprint, const prim_memory_desc_t *md,
                         prim_dim_t first_byte, prim_dim_t end_byte);

/* Whether some byte may have only one of its nibbles in the footprint. */
bool prim_footprint_has_partial_bytes(const prim_footprint_t *footprint);

/* distance: b's handle less a's, in bytes, where their spans intersect. Each search step is
 * subtracted from *budget; if that becomes negative, the search ends and returns true. */
bool prim_footprints_intersect(const prim_footprint_t *a, const prim_footprint_t *b,
                               prim_dim_t distance, prim_dim_t *budget);

#endif

/* The offset of an element, as a function of its row-major number over some dimensions. It is a
 * sum of a few terms, for any blocks and groups. Dimensions that are contiguous add no term, so a
 * strided vector has one, with divisor 1. */
#ifndef PRIM_COMMON_OFFSET_MAP_H
#define PRIM_COMMON_OFFSET_MAP_H

#include "common/arena.h"
#include "common/axis.h"

/* (number % modulus) / divisor * stride. Products and sums wrap: only the total is an offset. */
typedef struct {
    uint64_t modulus; /* 0 for none, which is usual: it takes a dimension with a partial block */
    uint64_t divisor, stride;
} prim_offset_term_t;

/* All zero maps every number to 0. */
typedef struct {
    int term_count;
    const prim_offset_term_t *terms;
} prim_offset_map_t;

static inline prim_dim_t prim_offset_map_apply(prim_offset_map_t map, prim_dim_t number) {
    uint64_t offset = 0;
    for (const prim_offset_term_t *term = map.terms; map.term_count-- > 0; term++) {
        const uint64_t rest = term->modulus ? (uint64_t)number % term->modulus : (uint64_t)number;
        offset += (term->divisor == 1 ? rest : rest / term->divisor) * term->stride;
    }
    return (prim_dim_t)offset;
}

/* Whether offsets are number * stride. */
static inline bool prim_offset_map_is_linear(prim_offset_map_t map, prim_dim_t *stride) {
    *stride = map.term_count > 0 ? (prim_dim_t)map.terms->stride : 0;
    return map.term_count == 0 ||
           (map.term_count == 1 && map.terms->modulus == 0 && map.terms->divisor == 1);
}

/* A power of two that divides this value divides every offset. */
static inline uint64_t prim_offset_map_get_alignment_bits(prim_offset_map_t map) {
    uint64_t bits = 0;
    for (int t = 0; t < map.term_count; t++)
        bits |= map.terms[t].stride;
    return bits;
}

/* A dimension has a term for each block, for a group, for its outer stride and for its end. */
enum { PRIM_MAX_OFFSET_TERMS = 3 * PRIM_MAX_NDIMS + PRIM_MAX_BLOCKS };

typedef struct {
    uint64_t element_count; /* of the dimensions so far */
    int term_count;
    prim_offset_term_t terms[PRIM_MAX_OFFSET_TERMS];
} prim_offset_map_builder_t;

static inline void prim_offset_map_start(prim_offset_map_builder_t *builder) {
    builder->element_count = 1;
    builder->term_count = 0;
}

/* Dimensions are added from the innermost. A NULL axis adds nothing to the offset. */
void prim_offset_map_add_dimension(prim_offset_map_builder_t *builder, prim_dim_t extent,
                                   const prim_axis_t *axis);
[[nodiscard]] prim_status_t prim_offset_map_finish(prim_offset_map_builder_t *builder,
                                                   prim_arena_t *arena, prim_offset_map_t *map);

#endif

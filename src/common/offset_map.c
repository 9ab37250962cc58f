/* With quotients q_l = index / (the product of the l innermost block sizes), a mixed-radix offset
 * is the sum of q_l * (stride_l - size_(l-1) * stride_(l-1)). Terms with the same divisor merge,
 * and those of contiguous levels cancel. */
#include "common/offset_map.h"

static void merge_term(prim_offset_map_builder_t *builder, prim_offset_term_t term) {
    for (int t = builder->term_count - 1; t >= 0; t--) {
        prim_offset_term_t *existing = &builder->terms[t];
        if (existing->modulus == term.modulus && existing->divisor == term.divisor) {
            existing->stride += term.stride;
            return;
        }
    }
    builder->terms[builder->term_count++] = term;
}

/* One level of a dimension of this extent, inside which lie blocks of `block_volume` indices. */
static void add_level(prim_offset_map_builder_t *builder, uint64_t extent, uint64_t block_volume,
                      uint64_t stride) {
    if (stride == 0) return;
    const uint64_t divisor = builder->element_count * block_volume;
    const uint64_t modulus = builder->element_count * extent;
    if (block_volume > 1 && extent % block_volume != 0) {
        merge_term(builder, (prim_offset_term_t){modulus, divisor, stride});
        return;
    }
    const uint64_t block_count = block_volume > 1 ? extent / block_volume : extent;
    merge_term(builder, (prim_offset_term_t){0, divisor, stride});
    merge_term(builder, (prim_offset_term_t){0, modulus, 0 - block_count * stride});
}

void prim_offset_map_add_dimension(prim_offset_map_builder_t *builder, prim_dim_t extent,
                                   const prim_axis_t *axis) {
    if (axis && extent > 1 && builder->element_count > 0) {
        prim_dim_t block_volume = 1;
        uint64_t inner_span = 0;
        for (int b = axis->nblocks - 1;; b--) {
            const uint64_t stride = (uint64_t)(b >= 0 ? axis->blocks[b].stride : axis->stride);
            add_level(builder, (uint64_t)extent, (uint64_t)block_volume, stride - inner_span);
            if (b < 0 || axis->blocks[b].size > (extent - 1) / block_volume) break;
            block_volume *= axis->blocks[b].size;
            inner_span = (uint64_t)axis->blocks[b].size * stride;
        }
    }
    builder->element_count *= (uint64_t)extent;
}

prim_status_t prim_offset_map_finish(prim_offset_map_builder_t *builder, prim_arena_t *arena,
                                     prim_offset_map_t *map) {
    int count = 0;
    for (int t = 0; t < builder->term_count; t++) {
        prim_offset_term_t term = builder->terms[t];
        if (term.modulus >= builder->element_count) term.modulus = 0;
        if (term.stride != 0 && term.divisor < builder->element_count)
            builder->terms[count++] = term;
    }
    *map = (prim_offset_map_t){.term_count = count};
    if (count == 0) return PRIM_SUCCESS;
    map->terms = prim_arena_copy(arena, builder->terms, (size_t)count * sizeof *builder->terms);
    return map->terms ? PRIM_SUCCESS : PRIM_NO_MEMORY("an offset map");
}

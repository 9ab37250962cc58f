/* Two strided tensors intersect exactly when a sum of bounded multiples of their strides equals the
 * distance between them. That is a bounded linear Diophantine equation, NP-hard in general. For
 * views of one parent, the pruning here usually leaves tens of steps, at any extents. */
#include "common/footprint.h"

#include "common/integer.h"

static void insert_level(prim_level_t *levels, int *count, prim_level_t level) {
    if (level.size <= 1 || level.stride == 0) return;
    int index = (*count)++;
    for (; levels[index - 1].stride > level.stride; index--)
        levels[index] = levels[index - 1];
    levels[index] = level;
}

/* Merges a level into the one before it where their sums are all multiples of the smaller stride,
 * with no gap. Returns the new count. */
static int merge_levels(prim_level_t *levels, int count) {
    prim_level_t *inner = levels;
    for (const prim_level_t *outer = levels + 1; outer < levels + count; outer++) {
        if (outer->stride <= inner->stride * inner->size && outer->stride % inner->stride == 0)
            inner->size += (outer->size - 1) * (outer->stride / inner->stride);
        else
            *++inner = *outer;
    }
    return (int)(inner - levels) + 1;
}

void prim_footprint_init(prim_footprint_t *footprint, const prim_memory_desc_t *md,
                         prim_dim_t first_byte, prim_dim_t end_byte) {
    const prim_dim_t unit = md ? prim_type_bits(md->data_type) / 4 : 2 * (end_byte - first_byte);
    footprint->first = md ? md->private_layout.first * unit : 2 * first_byte;
    footprint->end = footprint->first + unit;
    footprint->has_spare_nibble = md && prim_md_has_spare_nibble(md);
    footprint->levels[0] = (prim_level_t){unit, 1};
    int count = 1;
    for (int d = 0; md && d < md->ndims; d++) {
        prim_axis_t axis;
        prim_md_get_axis(md, d, &axis);
        prim_dim_t remaining = prim_md_padded_dim(md, d);
        for (int b = axis.nblocks - 1; remaining > 1; b--) {
            prim_level_t level = b >= 0 ? axis.blocks[b] : (prim_level_t){remaining, axis.stride};
            level = (prim_level_t){prim_min(remaining, level.size), prim_abs(level.stride) * unit};
            insert_level(footprint->levels, &count, level);
            footprint->end += (level.size - 1) * level.stride;
            remaining = b >= 0 ? prim_ceil_div(remaining, level.size) : 1;
        }
    }
    footprint->level_count = merge_levels(footprint->levels, count);
}

bool prim_footprint_has_partial_bytes(const prim_footprint_t *footprint) {
    prim_dim_t alignment_bits = footprint->first;
    if (footprint->level_count > 1 || !footprint->has_spare_nibble)
        alignment_bits |= footprint->levels[0].size;
    for (int l = 1; l < footprint->level_count; l++)
        alignment_bits |= footprint->levels[l].stride;
    return alignment_bits & 1;
}

/* A level as a term of the equation. */
typedef struct {
    prim_dim_t stride, max_index;
    prim_dim_t max_sum; /* of this term and the smaller ones */
} term_t;

/* Whether `term` and those before it, down to `first`, can sum to `target`, which is not
 * negative. `first` has stride 1. */
static bool can_sum_to(const term_t *first, const term_t *term, prim_dim_t target,
                       prim_dim_t *budget) {
    if (target > term->max_sum) return false;
    if (term == first) return true;
    /* `period` steps of this term equal `inner_period` steps of the next smaller one. Consider only
     * solutions in which that exchange cannot raise this term's index any further. */
    const term_t *inner = term - 1;
    const prim_dim_t divisor = prim_gcd(term->stride, inner->stride);
    PRIM_ASSUME(divisor > 0);
    const prim_dim_t period = inner->stride / divisor, inner_period = term->stride / divisor;
    const prim_dim_t reduced_max_sum =
        inner->max_sum - prim_max(inner->max_index - (inner_period - 1), 0) * inner->stride;
    for (prim_dim_t i = prim_min(target / term->stride, term->max_index); i >= 0; i--) {
        const prim_dim_t remainder = target - i * term->stride;
        if (remainder > (i + period > term->max_index ? inner->max_sum : reduced_max_sum)) break;
        if (--*budget < 0 || can_sum_to(first, inner, remainder, budget)) return true;
    }
    return false;
}

/* Whether `target` is a sum of these levels, of which the first has stride 1. */
static bool has_solution(const prim_level_t *levels, int count, prim_dim_t target,
                         prim_dim_t *budget) {
    PRIM_ASSUME(count > 0);
    term_t terms[2 * PRIM_MAX_FOOTPRINT_LEVELS];
    prim_dim_t max_sum = 0;
    for (int l = 0; l < count; l++) {
        max_sum += (levels[l].size - 1) * levels[l].stride;
        terms[l] = (term_t){levels[l].stride, levels[l].size - 1, max_sum};
    }
    if (target < 0) return false;
    /* Modulo the larger strides' gcd, the smaller ones must make up the target alone. This
     * separates different columns of one parent, whatever the views' steps between rows. */
    prim_dim_t modulus = 0;
    for (int l = count - 1; l > 0; l--) {
        modulus = prim_gcd(modulus, terms[l].stride);
        PRIM_ASSUME(modulus > 0);
        if (target % modulus > terms[l - 1].max_sum) return false;
    }
    return can_sum_to(terms, terms + count - 1, target, budget);
}

static bool contains_nibble(const prim_footprint_t *footprint, prim_dim_t offset,
                            prim_dim_t *budget) {
    return has_solution(footprint->levels, footprint->level_count, offset - footprint->first,
                        budget);
}

bool prim_footprints_intersect(const prim_footprint_t *a, const prim_footprint_t *b,
                               prim_dim_t distance, prim_dim_t *budget) {
    /* Two spare nibbles coincide only if the last elements do. */
    if ((a->has_spare_nibble && contains_nibble(b, a->end - 2 * distance, budget)) ||
        (b->has_spare_nibble && contains_nibble(a, b->end + 2 * distance, budget)))
        return true;
    prim_level_t levels[2 * PRIM_MAX_FOOTPRINT_LEVELS];
    int count = a->level_count;
    memcpy(levels, a->levels, (size_t)count * sizeof *levels);
    for (int l = 0; l < b->level_count; l++)
        insert_level(levels, &count, b->levels[l]);
    /* a->first + a's sum = 2 * distance + (b->end - 1) - b's sum. */
    return has_solution(levels, merge_levels(levels, count), 2 * distance + b->end - 1 - a->first,
                        budget);
}

/* Normalizing, splitting and measuring loop nests. */
#include "common/loop/nest.h"

#include "common/integer.h"

static bool can_merge(const prim_loop_t *inner, const prim_loop_t *outer) {
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (outer->stride[operand] != inner->stride[operand] * inner->extent) return false;
    return prim_loop_is_strided(inner) && prim_loop_is_strided(outer);
}

void prim_nest_reverse_loop(prim_nest_t *nest, int loop_index) {
    prim_loop_t *loop = &nest->loops[loop_index];
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        nest->offset[operand] += (loop->extent - 1) * loop->stride[operand];
        loop->stride[operand] = -loop->stride[operand];
    }
}

/* Unsigned and less one, so that the stride 0 of a loop that is not strided is the largest. */
static uint64_t get_sort_key(const prim_loop_t *loop) {
    return (uint64_t)loop->stride[PRIM_DST] - 1;
}

void prim_nest_normalize(prim_nest_t *nest) {
    prim_loop_t *loops = nest->loops;
    int sorted = 0;
    for (int l = 0; l < nest->loop_count; l++) {
        if (loops[l].extent == 1) continue;
        if (loops[l].stride[PRIM_DST] < 0) prim_nest_reverse_loop(nest, l);
        const uint64_t key = get_sort_key(&loops[l]);
        int index = sorted++;
        if (index == l && (l == 0 || get_sort_key(&loops[l - 1]) <= key)) continue;
        const prim_loop_t loop = loops[l];
        for (; index > 0 && get_sort_key(&loops[index - 1]) > key; index--)
            loops[index] = loops[index - 1];
        loops[index] = loop;
    }
    int merged = 0;
    for (int l = 0; l < sorted; l++) {
        if (merged > 0 && can_merge(&loops[merged - 1], &loops[l]))
            loops[merged - 1].extent *= loops[l].extent;
        else if (merged++ != l)
            loops[merged - 1] = loops[l];
    }
    nest->loop_count = merged;
}

void prim_nest_split(prim_nest_t *nest, int loop_index, prim_dim_t kept_count,
                     prim_nest_t *remainder) {
    prim_nest_copy(remainder, nest);
    nest->loops[loop_index].extent = kept_count;
    remainder->loops[loop_index].extent -= kept_count;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        remainder->offset[operand] += kept_count * nest->loops[loop_index].stride[operand];
}

bool prim_nest_pair_nibbles(prim_nest_t *nest) {
    uint8_t *type = nest->transfer.conversion.type;
    prim_loop_t *row = &nest->loops[0];
    const bool has_source = !prim_transfer_is_padding(&nest->transfer);
    if (prim_type_bits(type[PRIM_DST]) != 4 || nest->loop_count == 0 ||
        row->stride[PRIM_DST] != 1 ||
        (has_source &&
         (row->stride[PRIM_SRC] != 1 || !prim_conversion_is_copy(&nest->transfer.conversion))))
        return false;
    prim_dim_t alignment_bits = row->extent | nest->offset[PRIM_SRC] | nest->offset[PRIM_DST];
    for (int l = 1; l < nest->loop_count; l++)
        alignment_bits |= nest->loops[l].stride[PRIM_SRC] | nest->loops[l].stride[PRIM_DST];
    if (alignment_bits & 1) return false;
    row->extent /= 2;
    for (int side = has_source ? PRIM_SRC : PRIM_DST; side <= PRIM_DST; side++) {
        type[side] = PRIM_U8;
        nest->offset[side] /= 2;
        for (int l = 1; l < nest->loop_count; l++)
            nest->loops[l].stride[side] /= 2;
    }
    prim_nest_normalize(nest);
    return true;
}

prim_dim_t prim_nest_count(const prim_nest_t *nest) {
    prim_dim_t count = 1;
    for (int l = 0; l < nest->loop_count; l++)
        count *= nest->loops[l].extent;
    return count;
}

void prim_nest_span(const prim_nest_t *nest, int operand, prim_dim_t *first, prim_dim_t *end) {
    *first = nest->offset[operand];
    *end = *first + 1;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_dim_t distance = (nest->loops[l].extent - 1) * nest->loops[l].stride[operand];
        *first += prim_min(distance, 0);
        *end += prim_max(distance, 0);
    }
}

bool prim_nest_may_be_in_place(const prim_nest_t *nest) {
    for (int l = 0; l < nest->loop_count; l++)
        if (nest->loops[l].stride[PRIM_SRC] != nest->loops[l].stride[PRIM_DST]) return false;
    return prim_conversion_is_copy(&nest->transfer.conversion);
}

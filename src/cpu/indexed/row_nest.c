#include "cpu/indexed/row_nest.h"

const uint64_t prim_zero_element = 0;

uint64_t prim_get_row_alignment_bits(const prim_index_loop_t *loop, const prim_loop_t *outer_loops,
                                     int outer_loop_count, int operand) {
    uint64_t bits = prim_offset_map_get_alignment_bits(loop->by_position[operand]) |
                    prim_offset_map_get_alignment_bits(loop->by_row[operand]);
    for (int l = 0; l < outer_loop_count; l++)
        bits |= (uint64_t)outer_loops[l].stride[operand];
    return bits;
}

bool prim_row_writes_whole_bytes(const prim_nest_t *nest, bool may_have_odd_dst_offset) {
    if (prim_type_bits(nest->transfer.conversion.type[PRIM_DST]) != 4) return true;
    if (may_have_odd_dst_offset || nest->loop_count == 0 || nest->loops[0].stride[PRIM_DST] != 1)
        return false;
    prim_dim_t alignment_bits = nest->offset[PRIM_DST] | nest->loops[0].extent;
    for (int l = 1; l < nest->loop_count; l++)
        alignment_bits |= nest->loops[l].stride[PRIM_DST];
    return (alignment_bits & 1) == 0;
}

void prim_make_padding_row(prim_nest_t *padding, const prim_nest_t *row, bool may_lack_source) {
    prim_nest_copy(padding, row);
    prim_conversion_t *conversion = &padding->transfer.conversion;
    *conversion = prim_get_padding_row_conversion(*conversion);
    if (!prim_conversion_has_arithmetic(conversion))
        conversion->type[PRIM_SRC] = may_lack_source ? 0 : conversion->type[PRIM_DST];
    for (int operand = PRIM_SRC; operand < PRIM_OPERANDS; operand += 2) {
        padding->offset[operand] = 0;
        for (int l = 0; l < padding->loop_count; l++)
            padding->loops[l].stride[operand] = 0;
    }
    prim_nest_normalize(padding);
}

/* Nests that run at many offsets, as the rows of an index loop and the tiles of a scale rule do. */
#ifndef PRIM_CPU_INDEXED_ROW_NEST_H
#define PRIM_CPU_INDEXED_ROW_NEST_H

#include "common/index_loop.h"
#include "common/loop/nest.h"

/* The bits of all the offsets that an index loop and some outer loops give an operand, ORed. */
uint64_t prim_get_row_alignment_bits(const prim_index_loop_t *loop, const prim_loop_t *outer_loops,
                                     int outer_loop_count, int operand);
/* Whether no byte of dst is only half written. The nest is normalized. */
bool prim_row_writes_whole_bytes(const prim_nest_t *nest, bool may_have_odd_dst_offset);
/* The row for a source index that is padding. Its source is prim_zero_element, at offset 0. With no
 * arithmetic and `may_lack_source`, it has none. The result is normalized. */
void prim_make_padding_row(prim_nest_t *padding, const prim_nest_t *row, bool may_lack_source);

extern const uint64_t prim_zero_element;

#endif

/* Gathers and scatters of elements of up to 64 bytes along a contiguous axis, straight from their
 * indices. For those, listing a batch's offsets would cost several times as much as moving it. */
#ifndef PRIM_CPU_INDEXED_ELEMENT_COPY_H
#define PRIM_CPU_INDEXED_ELEMENT_COPY_H

#include "common/index_loop.h"
#include "cpu/indexed/row_kernel.h"

typedef struct {
    const prim_index_operand_t *indices; /* nullptr if the rows are not such elements */
    int table_side, element_bytes;
    bool is_table_cached;
} prim_element_copy_t;

prim_element_copy_t prim_plan_element_copy(const prim_index_loop_t *loop,
                                           const prim_row_kernel_t *kernel);

/* `count` consecutive positions, from `first` on. `indices` is the handle. */
typedef struct {
    const void *indices;
    prim_dim_t first, count;
} prim_position_range_t;

bool prim_has_negative_index(const prim_element_copy_t *copy, prim_position_range_t positions);

/* For indices that are in range and not negative. Of equal dst indices the last wins. base: by
 * side, of row 0 and of position 0. next_table_offset: in bytes, to what the next call reads. */
void prim_copy_elements(const prim_element_copy_t *copy, prim_position_range_t positions,
                        char *const *base, prim_dim_t next_table_offset);

#endif

/* Visits the elements of a move a tile at a time, with their offsets in each argument. Indices are
 * resolved here, in row-major order, so that a visitor sees only plain offsets. */
#ifndef BENCHDNN_MOVE_VISITOR_H
#define BENCHDNN_MOVE_VISITOR_H

#include "problem.h"

/* One argument, as the current tile sees it. */
typedef struct {
    const type_t *type;
    uint8_t *data;
    const prim_dim_t *offsets; /* NULL for scales or zero points with a single value, */
    prim_dim_t offset;         /* which lies here */
    double value;              /* and is this; 1 or 0 where they are absent */
} accessor_t;

typedef struct {
    int size;
    accessor_t data[SIDES];
    accessor_t quants[SIDES][QUANT_ROLE_COUNT];
    bool is_src_padding;         /* there is no source, or its index selects no row */
    prim_dim_t dst_index_number; /* the row-major position in dst's indices; 0 without any */
} tile_t;

typedef void tile_visitor_t(const tile_t *tile, void *context);

/* buffers: one for each of the problem's arguments. Rows that dst's indices skip are not visited.
 */
void visit_move(const problem_t *problem, const move_t *move, uint8_t *const *buffers,
                tile_visitor_t *visit_tile, void *context);

static inline prim_dim_t get_element_offset(const accessor_t *accessor, int k) {
    return accessor->offsets ? accessor->offsets[k] : accessor->offset;
}

static inline uint64_t load_tile_element(const accessor_t *accessor, int k) {
    return load_element(accessor->data, accessor->type->bits, accessor->offsets[k]);
}

static inline double load_tile_quant(const accessor_t *accessor, int k) {
    if (!accessor->offsets) return accessor->value;
    return number_to_double(accessor->type, load_tile_element(accessor, k));
}

#endif

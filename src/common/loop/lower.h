/* A move in the terms that back ends need: operands, a conversion, and where each index lies. */
#ifndef PRIM_COMMON_LOOP_LOWER_H
#define PRIM_COMMON_LOOP_LOWER_H

#include "common/problem.h"

/* Which buffers are involved, and what happens to each element. Padding is a transfer with no
 * source: its type[PRIM_SRC] is 0, and it writes zeros. */
typedef struct {
    prim_conversion_t conversion;
    int slot[PRIM_OPERANDS]; /* an absent operand repeats dst's */
} prim_transfer_t;

static inline bool prim_transfer_is_padding(const prim_transfer_t *transfer) {
    return transfer->conversion.type[PRIM_SRC] == 0;
}

/* Index i of a move's dimension is index begin + i * step of the operand's axis. */
typedef struct {
    prim_dim_t begin, step;
    prim_axis_t axis;
} prim_index_map_t;

static inline prim_dim_t prim_index_map_get_offset(const prim_index_map_t *map, prim_dim_t i) {
    return prim_axis_offset(&map->axis, map->begin + i * map->step);
}

/* A box of indices in some operands: a move, or a part of an output's padding. */
typedef struct {
    const prim_problem_t *problem;
    prim_move_t move;
    prim_transfer_t transfer;
    prim_dim_t origin[PRIM_OPERANDS]; /* element offsets to which the index maps' offsets add */
} prim_box_t;

void prim_box_of_move(const prim_problem_t *problem, const prim_move_t *move, prim_box_t *box);

/* Dimension d of an operand that is present. */
PRIM_INLINE void prim_box_axis(const prim_box_t *box, int operand, int d, prim_axis_t *axis) {
    const prim_problem_t *problem = box->problem;
    const prim_memory_desc_t *md = problem->slots[box->transfer.slot[operand % 2]].md;
    if (operand > PRIM_DST) {
        prim_parameter_axis(&problem->parameters[box->transfer.slot[operand]], md, d, axis);
    } else if (md->private_layout.nblocks > 0) {
        prim_md_get_axis(md, d, axis);
    } else {
        axis->nblocks = 0;
        axis->stride = md->private_layout.strides[d];
    }
}

/* Inline, as it is much of what planning a small immediate call costs. */
PRIM_INLINE void prim_box_get_index_map(const prim_box_t *box, int operand, int dimension,
                                        prim_index_map_t *map) {
    const prim_window_t *window = &box->move.window[operand % 2];
    const int d =
        dimension + (window->drops_axis && dimension >= window->axis) - window->broadcast_dim_count;
    if (d < 0 || !box->transfer.conversion.type[operand]) {
        map->begin = map->step = map->axis.stride = map->axis.nblocks = 0;
        return;
    }
    prim_box_axis(box, operand, d, &map->axis);
    map->begin =
        (window->begin ? window->begin[d] : 0) + (d == window->axis ? window->position : 0);
    map->step = window->step && box->move.extents[dimension] > 1 ? window->step[d] : 1;
}

/* The part of `whole` that a move covers, with the move's rank, for a side whose window has an
 * axis. Declines where no descriptor can say it. */
prim_status_t prim_move_view(const prim_move_t *move, int side, const prim_memory_desc_t *whole,
                             prim_memory_desc_t *view);

typedef prim_status_t prim_box_visitor_t(void *context, const prim_box_t *box);

/* Visits the padding, if any, of the tensor in a slot that has a descriptor. */
prim_status_t prim_visit_padding(const prim_problem_t *problem, int tensor,
                                 prim_box_visitor_t *visit, void *context);
/* Visits every move, and after an output's last move that output's padding. Together they write
 * each element and padding of each output once. Stops at the first failure. */
prim_status_t prim_visit_boxes(const prim_problem_t *problem, prim_box_visitor_t *visit,
                               void *context);

#endif

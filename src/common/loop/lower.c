#include "common/loop/lower.h"

#include "common/error.h"

static void add_operand(prim_box_t *box, int operand, int slot) {
    const prim_slot_t *described = &box->problem->slots[slot];
    if (!described->type) return;
    box->transfer.slot[operand] = slot;
    box->transfer.conversion.type[operand] = (uint8_t)described->type;
    const bool has_layout = operand <= PRIM_DST || described->md;
    box->origin[operand] = has_layout ? described->md->private_layout.offset : 0;
    const prim_window_t *window = &box->move.window[operand % 2];
    if (!window->drops_axis) return;
    prim_axis_t dropped;
    prim_box_axis(box, operand, window->axis, &dropped);
    box->origin[operand] += prim_axis_offset(&dropped, window->position);
}

/* A box with dst as its only operand. */
static void start_box(const prim_problem_t *problem, const prim_move_t *move, prim_box_t *box) {
    box->problem = problem;
    box->move = *move;
    box->transfer.conversion = (prim_conversion_t){0};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        box->transfer.slot[operand] = move->window[PRIM_DST].tensor;
        box->origin[operand] = 0;
    }
    add_operand(box, PRIM_DST, move->window[PRIM_DST].tensor);
}

void prim_box_of_move(const prim_problem_t *problem, const prim_move_t *move, prim_box_t *box) {
    start_box(problem, move, box);
    if (move->window[PRIM_SRC].tensor == PRIM_ZEROS) return;
    add_operand(box, PRIM_SRC, move->window[PRIM_SRC].tensor);
    for (int operand = PRIM_SRC_SCALES; problem->parameters && operand < PRIM_OPERANDS; operand++)
        add_operand(box, operand,
                    prim_slot_index(problem, operand / 2, move->window[operand % 2].tensor));
    box->transfer.conversion.beta = problem->options.beta;
    box->transfer.conversion.truncate = problem->options.truncate;
    box->transfer.conversion.saturate = !problem->options.overflow_f8;
}

prim_status_t prim_move_view(const prim_move_t *move, int side, const prim_memory_desc_t *whole,
                             prim_memory_desc_t *view) {
    const prim_window_t *window = &move->window[side];
    prim_dim_t dims[PRIM_MAX_NDIMS], offsets[PRIM_MAX_NDIMS] = {0};
    memcpy(dims, whole->dims, sizeof dims);
    dims[window->axis] = window->drops_axis ? 1 : move->extents[window->axis];
    offsets[window->axis] = window->position;
    if (!window->drops_axis) return prim_memory_desc_init_submemory(view, whole, dims, offsets);
    prim_memory_desc_t slab;
    PRIM_TRY(prim_memory_desc_init_submemory(&slab, whole, dims, offsets));
    if (prim_memory_desc_reshape(view, &slab, move->ndims, move->extents) == PRIM_SUCCESS)
        return PRIM_SUCCESS;
    return PRIM_DECLINE("%s is blocked along axis %d", prim_md_get_label(whole).chars,
                        window->axis);
}

/* The padding of dimension d, less what earlier dimensions' padding already covers. */
prim_status_t prim_visit_padding(const prim_problem_t *problem, int tensor,
                                 prim_box_visitor_t *visit, void *context) {
    const prim_memory_desc_t *md = problem->slots[tensor].md;
    if (!prim_md_has_padding(md)) return PRIM_SUCCESS;
    prim_dim_t extents[PRIM_MAX_NDIMS];
    prim_move_t move = {.ndims = md->ndims, .extents = extents};
    prim_box_t box;
    for (int d = 0; d < md->ndims; d++)
        extents[d] = prim_md_padded_dim(md, d);
    for (int d = 0; d < md->ndims; d++) {
        extents[d] -= md->dims[d];
        move.window[PRIM_DST] =
            (prim_window_t){.tensor = tensor, .axis = d, .position = md->dims[d]};
        start_box(problem, &move, &box);
        if (extents[d] > 0) PRIM_TRY(visit(context, &box));
        extents[d] = md->dims[d];
    }
    if (!prim_md_has_spare_nibble(md)) return PRIM_SUCCESS;
    start_box(problem, &(prim_move_t){.window[PRIM_DST] = {.tensor = tensor, .axis = -1}}, &box);
    box.origin[PRIM_DST] = md->private_layout.end;
    return visit(context, &box);
}

prim_status_t prim_visit_boxes(const prim_problem_t *problem, prim_box_visitor_t *visit,
                               void *context) {
    for (int m = 0; m < problem->move_count; m++) {
        prim_box_t box;
        prim_box_of_move(problem, &problem->moves[m], &box);
        PRIM_TRY(visit(context, &box));
        const int dst = problem->moves[m].window[PRIM_DST].tensor;
        const bool is_last =
            m + 1 == problem->move_count || problem->moves[m + 1].window[PRIM_DST].tensor != dst;
        if (is_last && prim_md_has_padding(problem->slots[dst].md))
            PRIM_TRY(prim_visit_padding(problem, dst, visit, context));
    }
    return PRIM_SUCCESS;
}

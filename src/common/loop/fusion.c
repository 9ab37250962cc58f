#include "common/loop/fusion.h"

#include "common/error.h"

prim_status_t prim_nest_list_append(prim_nest_list_t *list, const prim_nest_t *nest,
                                    prim_arena_t *arena) {
    prim_nest_node_t *node =
        prim_arena_allocate(arena, offsetof(prim_nest_node_t, nest) + prim_nest_size(nest));
    if (!node) return PRIM_NO_MEMORY("the plan");
    node->next = nullptr;
    prim_nest_copy(&node->nest, nest);
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
    return PRIM_SUCCESS;
}

void prim_nest_list_sort_by_dst(prim_nest_list_t *list) {
    constexpr int MAX_SORTED_NESTS = 64;
    prim_nest_node_t *nodes[MAX_SORTED_NESTS];
    int count = 0;
    for (prim_nest_node_t *node = list->first; node; node = node->next) {
        if (count == MAX_SORTED_NESTS) return;
        int i = count++;
        for (; i > 0 && nodes[i - 1]->nest.offset[PRIM_DST] > node->nest.offset[PRIM_DST]; i--)
            nodes[i] = nodes[i - 1];
        nodes[i] = node;
    }
    if (count > 0) list->last = nodes[count - 1];
    for (list->first = nullptr; count > 0; list->first = nodes[count])
        nodes[--count]->next = list->first;
}

static bool have_same_types(const prim_nest_t *a, const prim_nest_t *b) {
    return memcmp(a->transfer.conversion.type, b->transfer.conversion.type, PRIM_OPERANDS) == 0;
}

static bool have_same_loops(const prim_nest_t *a, const prim_nest_t *b) {
    return a->loop_count == b->loop_count &&
           memcmp(a->loops, b->loops, (size_t)a->loop_count * sizeof *a->loops) == 0;
}

static bool have_same_parameters(const prim_nest_t *a, const prim_nest_t *b) {
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (a->transfer.conversion.type[operand] &&
            (a->transfer.slot[operand] != b->transfer.slot[operand] ||
             a->offset[operand] != b->offset[operand]))
            return false;
    return true;
}

/* Whether `next` lies where the batch's loop would put its next entry. */
static bool continues_batch(const prim_batch_t *batch, const prim_nest_t *next) {
    const prim_nest_t *first = &batch->first->nest;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        if (!first->transfer.conversion.type[side]) continue;
        const bool is_same_tensor = next->transfer.slot[side] == first->transfer.slot[side];
        const prim_dim_t distance = batch->loop.extent * batch->loop.stride[side];
        if (batch->loop.kind[side] == PRIM_LOOP_NEXT_TENSOR
                ? is_same_tensor
                : !is_same_tensor || next->offset[side] != first->offset[side] + distance)
            return false;
    }
    return true;
}

prim_batch_t prim_find_batch(const prim_nest_node_t *first, const prim_batch_filter_t *filter) {
    const prim_batch_t single = {.first = first, .loop.extent = 1};
    if (!first->next) return single;
    const prim_nest_t *nest = &first->nest, *second = &first->next->nest;
    prim_batch_t batch = single;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        if (!nest->transfer.conversion.type[side]) continue;
        if (second->transfer.slot[side] == nest->transfer.slot[side])
            batch.loop.stride[side] = second->offset[side] - nest->offset[side];
        else
            batch.loop.kind[side] = PRIM_LOOP_NEXT_TENSOR;
    }
    if (batch.loop.kind[PRIM_DST] == PRIM_LOOP_STRIDED && batch.loop.stride[PRIM_DST] <= 0)
        return single;
    for (const prim_nest_node_t *node = first->next; node && batch.loop.extent < filter->max_count;
         node = node->next, batch.loop.extent++) {
        const prim_nest_t *next = &node->nest;
        if (!have_same_types(nest, next) || !continues_batch(&batch, next) ||
            !have_same_loops(nest, next) ||
            !(filter->allows_distinct_parameters || have_same_parameters(nest, next)) ||
            (filter->accepts && !filter->accepts(filter->context, &batch, next)))
            break;
    }
    return batch.loop.extent > 1 ? batch : single;
}

void prim_batch_get_nest(const prim_batch_t *batch, prim_nest_t *nest) {
    prim_nest_copy(nest, &batch->first->nest);
    if (batch->loop.extent == 1) return;
    nest->loops[nest->loop_count++] = batch->loop;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        if (batch->loop.kind[side] == PRIM_LOOP_NEXT_TENSOR) nest->offset[side] = 0;
    prim_nest_normalize(nest);
}

bool prim_nest_get_column_view(const prim_nest_t *nest, int joined_side, prim_column_view_t *view) {
    static const prim_loop_t single_column = {.extent = 1};
    if (!nest->transfer.conversion.type[joined_side]) return false;
    *view = (prim_column_view_t){.nest = nest, .columns = &single_column};
    for (const prim_loop_t *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++) {
        const prim_dim_t stride = loop->stride[joined_side];
        if (stride == 1 && view->columns == &single_column) {
            view->columns = loop;
            continue;
        }
        if (view->row_loop_count == PRIM_MAX_ROW_LOOPS) return false;
        int index = view->row_loop_count++;
        for (; index > 0 && view->row_loops[index - 1]->stride[joined_side] > stride; index--)
            view->row_loops[index] = view->row_loops[index - 1];
        view->row_loops[index] = loop;
    }
    return view->row_loop_count > 0;
}

/* Padding has no source to keep its loops apart, so several of `first`'s may be merged in it. */
static bool have_same_rows(const prim_column_view_t *first, const prim_column_view_t *next,
                           int joined_side, bool allows_merged_loops) {
    const prim_loop_t *const *loop = first->row_loops, *const *end = loop + first->row_loop_count;
    for (int l = 0; l < next->row_loop_count; l++) {
        const prim_dim_t stride = next->row_loops[l]->stride[joined_side];
        prim_dim_t extent = 1;
        do {
            if (loop == end || (*loop)->stride[joined_side] != stride * extent) return false;
            extent *= (*loop++)->extent;
        } while (allows_merged_loops && extent < next->row_loops[l]->extent);
        if (extent != next->row_loops[l]->extent) return false;
    }
    return loop == end;
}

/* Replaces the node's one loop with the row loops of `model`. */
static prim_status_t split_rows(prim_nest_node_t **link, const prim_column_view_t *model,
                                prim_arena_t *arena) {
    const prim_nest_node_t *merged = *link;
    prim_nest_node_t *node =
        prim_arena_allocate(arena, offsetof(prim_nest_node_t, nest) + prim_nest_size(model->nest));
    if (!node) return PRIM_NO_MEMORY("the plan");
    node->next = merged->next;
    prim_nest_copy(&node->nest, &merged->nest);
    node->nest.loop_count = model->row_loop_count;
    prim_dim_t inner_count = 1;
    for (int l = 0; l < model->row_loop_count; inner_count *= model->row_loops[l++]->extent) {
        prim_loop_t *loop = &node->nest.loops[l];
        *loop = merged->nest.loops[0];
        loop->extent = model->row_loops[l]->extent;
        for (int operand = 0; operand < PRIM_OPERANDS; operand++)
            loop->stride[operand] *= inner_count;
    }
    *link = node;
    return PRIM_SUCCESS;
}

prim_status_t prim_split_merged_rows(prim_nest_list_t *list, int joined_side, prim_arena_t *arena,
                                     bool *has_split) {
    const prim_nest_node_t *widest = list->first;
    for (const prim_nest_node_t *node = widest; node; node = node->next)
        if (node->nest.loop_count > widest->nest.loop_count) widest = node;
    *has_split = false;
    prim_column_view_t model, view;
    if (!widest || widest->nest.loop_count < 3 ||
        !prim_nest_get_column_view(&widest->nest, joined_side, &model))
        return PRIM_SUCCESS;
    for (prim_nest_node_t **link = &list->first; *link; link = &(*link)->next) {
        const prim_nest_t *nest = &(*link)->nest;
        if (nest->loop_count == 1 && !prim_transfer_is_padding(&nest->transfer) &&
            prim_nest_get_column_view(nest, joined_side, &view) &&
            have_same_rows(&model, &view, joined_side, true)) {
            PRIM_TRY(split_rows(link, &model, arena));
            *has_split = true;
        }
        list->last = *link;
    }
    return PRIM_SUCCESS;
}

/* Gives a merged padding's view the row loops of `first`. */
static bool continues_interleave(const prim_column_view_t *first, prim_column_view_t *next,
                                 prim_dim_t column_count, const prim_interleave_filter_t *filter) {
    const prim_nest_t *a = first->nest, *b = next->nest;
    const int joined_side = filter->joined_side;
    const bool is_padding = prim_transfer_is_padding(&b->transfer);
    if (b->transfer.slot[joined_side] != a->transfer.slot[joined_side] ||
        b->offset[joined_side] != a->offset[joined_side] + column_count ||
        !have_same_rows(first, next, joined_side,
                        is_padding && filter->allows_merged_padding &&
                            !prim_transfer_is_padding(&a->transfer)))
        return false;
    if (prim_transfer_is_padding(&a->transfer))
        return is_padding || prim_conversion_is_copy(&b->transfer.conversion);
    if (!is_padding) return have_same_types(a, b);
    if (next->row_loop_count != first->row_loop_count) {
        next->row_loop_count = first->row_loop_count;
        memcpy(next->row_loops, first->row_loops, sizeof next->row_loops);
    }
    return prim_conversion_is_copy(&a->transfer.conversion);
}

prim_interleave_t prim_find_interleave(const prim_nest_node_t *first,
                                       const prim_interleave_filter_t *filter) {
    prim_interleave_t interleave = {.first = first};
    if (prim_transfer_is_padding(&first->nest.transfer) && !filter->allows_leading_padding)
        return interleave;
    prim_column_view_t first_view, next_view, *view = &first_view;
    for (const prim_nest_node_t *node = first; node && interleave.count < filter->max_count;
         node = node->next, view = &next_view) {
        if (!prim_nest_get_column_view(&node->nest, filter->joined_side, view) ||
            (node != first &&
             !continues_interleave(&first_view, view, interleave.column_count, filter)) ||
            !filter->accepts(filter->context, &interleave, view))
            break;
        interleave.count++;
        interleave.column_count += view->columns->extent;
    }
    return interleave;
}

#include "iterator.h"

#include "util.h"

#include <stdlib.h>

#define FIRST_MAP_RUN_LENGTH 64 /* elements: a cache line of the narrowest common type */

view_t create_identity_view(void) {
    view_t view = {.missing_axis = NO_AXIS};
    for (int d = 0; d < PRIM_MAX_NDIMS; d++)
        view.step[d] = 1;
    return view;
}

/* The tensor's dimension that a dimension of the box runs along, or NO_AXIS. */
static int get_tensor_dim(const view_t *view, int box_dim) {
    if (box_dim < view->missing_outer_axes || box_dim == view->missing_axis) return NO_AXIS;
    bool follows_missing_axis = view->missing_axis != NO_AXIS && box_dim > view->missing_axis;
    return box_dim - view->missing_outer_axes - follows_missing_axis;
}

static prim_dim_t fold_index(fold_t fold, prim_dim_t index, prim_dim_t extent) {
    if (fold == FOLD_CLAMP || extent <= 1) return max64(min64(index, extent - 1), 0);
    bool repeats_edge = fold == FOLD_SYMMETRIC;
    prim_dim_t period = fold == FOLD_WRAP ? extent : 2 * (extent - !repeats_edge);
    prim_dim_t phase = (index % period + period) % period;
    return phase < extent ? phase : period - phase - repeats_edge;
}

static inline prim_dim_t get_tensor_index(const view_t *view, int d, prim_dim_t i) {
    if (view->fold == NO_FOLD) return view->begin[d] + i * view->step[d];
    return view->begin[d] + fold_index(view->fold, i - view->lead[d], view->window.at[d]);
}

static inline prim_dim_t get_offset_term(const index_map_t *index_map, int box_dim, prim_dim_t i) {
    int dim = get_tensor_dim(index_map->view, box_dim);
    if (dim == NO_AXIS) return 0;
    prim_dim_t index = get_tensor_index(index_map->view, box_dim, i);
    if (index_map->groups && index_map->groups[dim] > 1) index /= index_map->groups[dim];
    const layout_t *layout = index_map->layout;
    return layout->nblocks ? layout_get_term(layout, dim, index) : index * layout->strides[dim];
}

prim_dim_t get_step_distance(const index_map_t *index_map, int box_dim) {
    return llabs(get_offset_term(index_map, box_dim, 1) - get_offset_term(index_map, box_dim, 0));
}

static void sort_dims_by_distance(const iterator_t *iterator, const index_map_t *index_map,
                                  int *order) {
    prim_dim_t distances[PRIM_MAX_NDIMS] = {0};
    for (int d = 0; d < iterator->box.rank; d++)
        if (iterator->box.at[d] > 1) distances[d] = get_step_distance(index_map, d);
    sort_dims(iterator->box.rank, distances, order);
}

static void grow_tile(iterator_t *iterator, const int *order, prim_dim_t limit) {
    for (int position = 0; position < iterator->box.rank; position++) {
        int d = order[position];
        prim_dim_t others = iterator->size / iterator->tile[d];
        iterator->tile[d] = max64(iterator->tile[d], min64(iterator->box.at[d], limit / others));
        iterator->size = (int)(others * iterator->tile[d]);
    }
}

void iterator_begin(iterator_t *iterator, const dims_t *box, int index_map_count,
                    const index_map_t *index_maps) {
    iterator->box = *box;
    iterator->done = multiply_dims(box) == 0;
    if (iterator->done) return;
    iterator->index_map_count = index_map_count;
    for (int t = 0; t < index_map_count; t++)
        iterator->index_maps[t] = index_maps[t];
    iterator->size = 1;
    for (int d = 0; d < box->rank; d++) {
        iterator->tile[d] = 1;
        iterator->start[d] = 0;
    }
    int second_order[PRIM_MAX_NDIMS];
    sort_dims_by_distance(iterator, &index_maps[0], iterator->order);
    sort_dims_by_distance(iterator, &index_maps[1], second_order);
    grow_tile(iterator, iterator->order, FIRST_MAP_RUN_LENGTH);
    grow_tile(iterator, second_order, MAX_TILE_SIZE);
}

void iterator_begin_tensor(iterator_t *iterator, const layout_t *layout) {
    iterator->identity_view = create_identity_view();
    iterator->row_major = (layout_t){.dims = layout->dims};
    layout_pack(&iterator->row_major, NULL);
    index_map_t index_maps[] = {{layout, &iterator->identity_view, NULL},
                                {&iterator->row_major, &iterator->identity_view, NULL}};
    iterator_begin(iterator, &layout->dims, COUNT_OF(index_maps), index_maps);
}

/* Repeats the offsets so far along each dimension in turn. Returns their number. */
static int tabulate_offsets(const iterator_t *iterator, const index_map_t *index_map,
                            prim_dim_t *offsets) {
    prim_dim_t size = 1;
    offsets[0] = index_map->layout->offset;
    for (int position = 0; position < iterator->box.rank; position++) {
        int d = iterator->order[position];
        prim_dim_t count = min64(iterator->tile[d], iterator->box.at[d] - iterator->start[d]);
        for (prim_dim_t i = count - 1; i >= 0; i--) {
            prim_dim_t term = get_offset_term(index_map, d, iterator->start[d] + i);
            for (prim_dim_t k = 0; k < size; k++)
                offsets[i * size + k] = offsets[k] + term;
        }
        size *= count;
    }
    return (int)size;
}

static bool advance_tile(iterator_t *iterator) {
    for (int position = 0; position < iterator->box.rank; position++) {
        int d = iterator->order[position];
        iterator->start[d] += iterator->tile[d];
        if (iterator->start[d] < iterator->box.at[d]) return true;
        iterator->start[d] = 0;
    }
    return false;
}

bool iterator_next_tile(iterator_t *iterator) {
    if (iterator->done) return false;
    for (int t = 0; t < iterator->index_map_count; t++)
        iterator->size = tabulate_offsets(iterator, &iterator->index_maps[t], iterator->offsets[t]);
    iterator->done = !advance_tile(iterator);
    return true;
}

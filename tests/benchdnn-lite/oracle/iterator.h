/* Visits every index of a box, a tile at a time, giving its offset in several layouts at once.
 * An offset is a sum of one term a dimension, so a tile costs an addition an element, and memory
 * does not grow with the tensors. */
#ifndef BENCHDNN_ITERATOR_H
#define BENCHDNN_ITERATOR_H

#include "layout.h"

#define MAX_TILE_SIZE 2048
#define MAX_INDEX_MAPS 6
#define NO_AXIS (-1)

/* How an index beyond a window comes back into it. */
typedef enum { NO_FOLD, FOLD_CLAMP, FOLD_REFLECT, FOLD_WRAP, FOLD_SYMMETRIC } fold_t;

/* Index i of the box is index begin + i * step of a tensor; or, with a fold, begin plus i - lead
 * folded into the window. The tensor may lack one of the box's axes, or its first ones. */
typedef struct {
    prim_dim_t begin[PRIM_MAX_NDIMS], step[PRIM_MAX_NDIMS];
    int missing_axis, missing_outer_axes;
    fold_t fold;
    prim_dim_t lead[PRIM_MAX_NDIMS];
    dims_t window;
} view_t;

typedef struct {
    const layout_t *layout;
    const view_t *view;
    const prim_dim_t *groups; /* neighbours that share an offset, by dimension; or NULL */
} index_map_t;

typedef struct {
    int size; /* of the current tile */
    prim_dim_t offsets[MAX_INDEX_MAPS][MAX_TILE_SIZE];

    int index_map_count;
    index_map_t index_maps[MAX_INDEX_MAPS];
    dims_t box;
    int order[PRIM_MAX_NDIMS];
    prim_dim_t tile[PRIM_MAX_NDIMS], start[PRIM_MAX_NDIMS];
    bool done;
    layout_t row_major;
    view_t identity_view;
} iterator_t;

view_t create_identity_view(void);

/* Elements between the first two indices along a dimension of the box. */
prim_dim_t get_step_distance(const index_map_t *index_map, int box_dim);

/* Tiles suit the caches for the first two index maps. */
void iterator_begin(iterator_t *iterator, const dims_t *box, int index_map_count,
                    const index_map_t *index_maps);
bool iterator_next_tile(iterator_t *iterator);
/* Over a whole tensor: offsets[0] are in memory, and offsets[1] are row-major indices. */
void iterator_begin_tensor(iterator_t *iterator, const layout_t *layout);

#endif

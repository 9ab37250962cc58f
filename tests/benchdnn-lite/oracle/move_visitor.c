#include "move_visitor.h"

constexpr prim_dim_t NO_ROW = -1;

/* An argument whose offsets vary over a move. Within one row of a table, the dimensions of the
 * indices have a stride of 0, and the row adds to the offset. */
typedef struct {
    side_id_t side;
    const tensor_t *argument;
    layout_t layout;
    dims_t groups;
} operand_map_t;

typedef struct {
    const problem_t *problem;
    uint8_t *const *buffers;
    const tensor_t *tensors[SIDES];
    view_t views[SIDES];
    int map_count;
    operand_map_t maps[MAX_INDEX_MAPS];
    index_map_t index_maps[MAX_INDEX_MAPS];
    iterator_t iterator;
    tile_t tile;
} traversal_t;

static void replace_table_axes(operand_map_t *map, const indexing_t *indexing) {
    const int axis = indexing->axis;
    const int axis_count = indexing->table_extents.rank;
    const dims_t zeros = {.rank = indexing->index_rank};
    layout_t *layout = &map->layout;
    dims_t strides = {.rank = layout->dims.rank};
    memcpy(strides.at, layout->strides, sizeof strides.at);
    strides = replace_dims(&strides, axis, axis_count, &zeros);
    memcpy(layout->strides, strides.at, sizeof strides.at);
    map->groups = replace_dims(&map->groups, axis, axis_count, &zeros);
    for (block_t *block = layout->blocks; block < layout->blocks + layout->nblocks; block++) {
        if (block->dim >= axis + axis_count)
            block->dim += indexing->index_rank - axis_count;
        else if (block->dim >= axis)
            block->dim = NO_AXIS;
    }
}

static void open_accessor(traversal_t *traversal, side_id_t side, const tensor_t *argument,
                          accessor_t *accessor) {
    const layout_t *layout = &argument->layout;
    *accessor = (accessor_t){.type = argument->type, .data = traversal->buffers[argument->slot]};
    if (argument->role != DATA && multiply_dims(&layout->dims) == 1) {
        accessor->offset = layout->offset;
        accessor->value = number_to_double(
            accessor->type, load_element(accessor->data, accessor->type->bits, layout->offset));
        return;
    }
    const int number = traversal->map_count++;
    operand_map_t *map = &traversal->maps[number];
    *map =
        (operand_map_t){side, argument, *layout,
                        argument->groups ? *argument->groups : (dims_t){.rank = layout->dims.rank}};
    if (traversal->tensors[side]->indexing)
        replace_table_axes(map, traversal->tensors[side]->indexing);
    traversal->index_maps[number] =
        (index_map_t){&map->layout, &traversal->views[side], map->groups.at};
    accessor->offsets = traversal->iterator.offsets[number];
}

static void open_accessors(traversal_t *traversal) {
    tile_t *tile = &traversal->tile;
    open_accessor(traversal, DST, traversal->tensors[DST], &tile->data[DST]);
    open_accessor(traversal, SRC, traversal->tensors[SRC], &tile->data[SRC]);
    for (side_id_t side = SRC; side < SIDES; side++) {
        for (role_t role = 0; role < QUANT_ROLE_COUNT; role++) {
            const tensor_t *values = traversal->tensors[side]->parameters[role];
            tile->quants[side][role] =
                (accessor_t){.type = get_type(PRIM_S32), .value = role == SCALES};
            if (values) open_accessor(traversal, side, values, &tile->quants[side][role]);
        }
    }
}

/* Reads the index at these coordinates of the box. *number receives its row-major position. */
static prim_dim_t read_row(const traversal_t *traversal, const tensor_t *table,
                           const prim_dim_t *coordinates, prim_dim_t *number) {
    const tensor_t *indices = table->parameters[INDICES];
    const layout_t *layout = &indices->layout;
    prim_dim_t offset = layout->offset;
    *number = 0;
    for (int d = 0; d < layout->dims.rank; d++) {
        offset += layout_get_term(layout, d, coordinates[table->indexing->axis + d]);
        *number = *number * layout->dims.at[d] + coordinates[table->indexing->axis + d];
    }
    uint64_t bits = load_element(traversal->buffers[indices->slot], indices->type->bits, offset);
    prim_dim_t row = indices->type->bits == 32 ? (int32_t)bits : (int64_t)bits;
    prim_dim_t row_count = multiply_dims(&table->indexing->table_extents);
    if (row < 0 && traversal->problem->settings.index_mode == PRIM_INDEX_FROM_END) row += row_count;
    return row >= 0 && row < row_count ? row : NO_ROW;
}

static void select_row(operand_map_t *map, const indexing_t *indexing, prim_dim_t row) {
    const tensor_t *argument = map->argument;
    map->layout.offset = argument->layout.offset;
    for (int a = indexing->table_extents.rank - 1; a >= 0 && row != NO_ROW; a--) {
        int d = indexing->axis + a;
        prim_dim_t index = row % indexing->table_extents.at[a];
        row /= indexing->table_extents.at[a];
        if (argument->groups) index /= argument->groups->at[d];
        map->layout.offset += layout_get_term(&argument->layout, d, index);
    }
}

/* False if dst's index selects no row. */
static bool select_rows(traversal_t *traversal, const prim_dim_t *coordinates) {
    for (side_id_t side = SRC; side < SIDES; side++) {
        const tensor_t *table = traversal->tensors[side];
        if (!table->indexing) continue;
        prim_dim_t number;
        prim_dim_t row = read_row(traversal, table, coordinates, &number);
        if (side == DST && row == NO_ROW) return false;
        if (side == DST) traversal->tile.dst_index_number = number;
        if (side == SRC) traversal->tile.is_src_padding = row == NO_ROW;
        for (operand_map_t *map = traversal->maps; map < traversal->maps + traversal->map_count;
             map++)
            if (map->side == side) select_row(map, table->indexing, row);
    }
    return true;
}

static bool is_index_dim(const tensor_t *tensor, int d) {
    const indexing_t *indexing = tensor->indexing;
    return indexing && d >= indexing->axis && d < indexing->axis + indexing->index_rank;
}

void visit_move(const problem_t *problem, const move_t *move, uint8_t *const *buffers,
                tile_visitor_t *visit_tile, void *context) {
    if (multiply_dims(&move->box) == 0) return;
    /* Not initialized as a whole, since its tables of offsets are large. */
    traversal_t traversal;
    traversal.problem = problem;
    traversal.buffers = buffers;
    /* Without a source, dst stands in for it, and is never read. */
    const bool has_source = move->src != NO_SOURCE;
    const view_t *src_view = has_source ? &move->src_view : &move->dst_view;
    traversal.tensors[SRC] = &problem->tensors[has_source ? move->src : move->dst];
    traversal.tensors[DST] = &problem->tensors[move->dst];
    traversal.views[SRC] = *src_view;
    traversal.views[DST] = move->dst_view;
    traversal.map_count = 0;
    traversal.tile = (tile_t){.is_src_padding = !has_source};
    open_accessors(&traversal);

    /* The dimensions of either side's indices are the outer loops, and the rest are tiled. */
    dims_t outer_box = move->box;
    dims_t inner_box = move->box;
    for (int d = 0; d < move->box.rank; d++) {
        bool is_outer =
            is_index_dim(traversal.tensors[SRC], d) || is_index_dim(traversal.tensors[DST], d);
        (is_outer ? &inner_box : &outer_box)->at[d] = 1;
    }
    prim_dim_t coordinates[PRIM_MAX_NDIMS] = {};
    do {
        if (!select_rows(&traversal, coordinates)) continue;
        for (int d = 0; d < move->box.rank; d++) {
            traversal.views[SRC].begin[d] = src_view->begin[d] + coordinates[d];
            traversal.views[DST].begin[d] = move->dst_view.begin[d] + coordinates[d];
        }
        iterator_begin(&traversal.iterator, &inner_box, traversal.map_count, traversal.index_maps);
        while (iterator_next_tile(&traversal.iterator)) {
            traversal.tile.size = traversal.iterator.size;
            visit_tile(&traversal.tile, context);
        }
    } while (advance_coordinates(coordinates, &outer_box));
}

#include "common/index_loop.h"

#include "common/error.h"

#include <inttypes.h>
#include <stdckdint.h>

const prim_index_loop_t prim_single_position_loop = {.position_count = 1,
                                                     .indices = {{.slot = -1}, {.slot = -1}}};

bool prim_move_shares_table(const prim_problem_t *problem, const prim_move_t *move,
                            void *const *handles) {
    for (int role = PRIM_DATA; role <= PRIM_ZERO_POINTS; role++) {
        const int input = prim_slot_index(problem, role, move->window[PRIM_SRC].tensor);
        const int output = prim_slot_index(problem, role, move->window[PRIM_DST].tensor);
        if (problem->slots[output].is_output && handles[input] == handles[output] &&
            prim_problem_may_share_table(problem, input, output))
            return true;
    }
    return false;
}

prim_status_t prim_visit_output_padding(const prim_problem_t *problem, prim_box_visitor_t *visit,
                                        void *context) {
    for (int tensor = problem->count[PRIM_SRC]; tensor < problem->tensor_count; tensor++) {
        if (prim_problem_get_indices(problem, tensor) ||
            prim_md_is_empty(problem->slots[tensor].md))
            continue;
        for (int slot = tensor; slot < problem->slot_count; slot += problem->tensor_count)
            if (problem->slots[slot].is_output && problem->slots[slot].md)
                PRIM_TRY(prim_visit_padding(problem, slot, visit, context));
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_report_index_error(const prim_index_error_t *error) {
    const prim_label_t table = prim_arg_label(error->table);
    if (error->is_read_and_written)
        return PRIM_INVALID("index %" PRId64 " at position %" PRId64 " selects a row of %s that "
                            "is both read and written",
                            error->value, error->number, table.chars);
    return PRIM_INVALID("index %" PRId64 " at position %" PRId64 " is out of range for %s, which "
                        "has %" PRId64 " rows",
                        error->value, error->number, table.chars, error->row_count);
}

prim_status_t prim_init_table_view(prim_memory_desc_t *view, const prim_memory_desc_t *table,
                                   const prim_indices_t *indices) {
    const int shift = indices->md->ndims - indices->axis_count;
    if (table->ndims + shift > PRIM_MAX_NDIMS)
        return PRIM_INVALID("with indices of rank %d it would have rank %d, above %d",
                            indices->md->ndims, table->ndims + shift, PRIM_MAX_NDIMS);
    *view = *table;
    view->ndims += shift;
    prim_layout_t *layout = &view->private_layout;
    prim_dim_t element_count = 1;
    bool is_empty = false, overflows = false;
    for (int d = 0; d < view->ndims; d++) {
        const int table_dimension = prim_get_table_dimension(indices, d);
        view->dims[d] = table_dimension < 0 ? indices->md->dims[d - indices->axis]
                                            : table->dims[table_dimension];
        layout->strides[d] =
            table_dimension < 0 ? 0 : table->private_layout.strides[table_dimension];
        is_empty |= view->dims[d] == 0;
        if (view->dims[d] > 0) overflows |= ckd_mul(&element_count, element_count, view->dims[d]);
    }
    if (overflows || (!is_empty && element_count > 2 * PRIM_MAX_BYTES))
        return PRIM_INVALID("with its indices it would have dims %s, which overflow",
                            prim_dims_get_label(view->ndims, view->dims).chars);
    /* A block of an indexed axis belongs to no dimension, but still spaces out the others. */
    for (int b = 0; b < layout->nblocks; b++) {
        const int d = layout->block_dims[b];
        if (d >= indices->axis)
            layout->block_dims[b] =
                (uint8_t)(d < indices->axis + indices->axis_count ? PRIM_MAX_NDIMS : d + shift);
    }
    layout->shared_block_mask = UINT32_MAX;
    layout->spare_nibble = false;
    layout->first = layout->offset;
    layout->end = layout->offset + !is_empty;
    return PRIM_SUCCESS;
}

/* Dimension d of a tensor, or of its scales or zero points. */
static void get_slot_axis(const prim_problem_t *problem, int slot, int d, prim_axis_t *axis) {
    if (slot < problem->tensor_count)
        prim_md_get_axis(problem->slots[slot].md, d, axis);
    else
        prim_parameter_axis(&problem->parameters[slot],
                            problem->slots[slot % problem->tensor_count].md, d, axis);
}

static prim_status_t build_slot_map(const prim_problem_t *problem, int slot,
                                    uint32_t dimension_mask, prim_arena_t *arena,
                                    prim_offset_map_t *map) {
    const prim_memory_desc_t *md = problem->slots[slot % problem->tensor_count].md;
    prim_offset_map_builder_t builder;
    prim_offset_map_start(&builder);
    for (int d = md->ndims - 1; d >= 0; d--) {
        if (!(dimension_mask >> d & 1)) continue;
        prim_axis_t axis;
        get_slot_axis(problem, slot, d, &axis);
        prim_offset_map_add_dimension(&builder, md->dims[d], &axis);
    }
    return prim_offset_map_finish(&builder, arena, map);
}

static uint32_t get_range_mask(int first, int count) {
    return (uint32_t)((((uint64_t)1 << count) - 1) << first);
}

prim_status_t prim_build_row_map(const prim_problem_t *problem, int slot, prim_arena_t *arena,
                                 prim_offset_map_t *map) {
    const prim_indices_t *indices = problem->indices[slot % problem->tensor_count];
    PRIM_ASSUME(indices);
    return build_slot_map(problem, slot, get_range_mask(indices->axis, indices->axis_count), arena,
                          map);
}

prim_status_t prim_build_position_map(const prim_problem_t *rows, int slot,
                                      const prim_index_loop_t *loop, prim_arena_t *arena,
                                      prim_offset_map_t *map) {
    return build_slot_map(rows, slot, loop->dimension_mask, arena, map);
}

static prim_status_t init_index_operand(const prim_problem_t *problem, const prim_move_t *move,
                                        int side, prim_index_loop_t *loop, prim_arena_t *arena) {
    const int tensor = move->window[side].tensor;
    const prim_indices_t *indices = problem->indices[tensor];
    const prim_memory_desc_t *md = indices->md;
    prim_index_operand_t *operand = &loop->indices[side];
    *operand = (prim_index_operand_t){.slot = prim_slot_index(problem, PRIM_INDICES, tensor),
                                      .type = md->data_type,
                                      .mode = indices->mode,
                                      .index_count = prim_md_count_elements(md),
                                      .row_count = 1,
                                      .position_divisor = 1,
                                      .origin = md->private_layout.offset};
    for (int d = indices->axis; d < indices->axis + indices->axis_count; d++)
        operand->row_count *= problem->slots[tensor].md->dims[d];
    for (int d = indices->axis + md->ndims; d < move->ndims; d++)
        if (loop->dimension_mask >> d & 1) operand->position_divisor *= move->extents[d];
    prim_offset_map_builder_t builder;
    prim_offset_map_start(&builder);
    for (int d = md->ndims - 1; d >= 0; d--) {
        prim_axis_t axis;
        prim_md_get_axis(md, d, &axis);
        prim_offset_map_add_dimension(&builder, md->dims[d], &axis);
    }
    return prim_offset_map_finish(&builder, arena, &operand->by_number);
}

/* Takes the indexed dimensions out of `move`, which is one of rows's, and into `loop`. */
static prim_status_t init_loop(const prim_problem_t *problem, const prim_problem_t *rows,
                               prim_move_t *move, prim_index_loop_t *loop, prim_arena_t *arena) {
    *loop = prim_single_position_loop;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const prim_indices_t *indices = problem->indices[move->window[side].tensor];
        if (indices) loop->dimension_mask |= get_range_mask(indices->axis, indices->md->ndims);
    }
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const int tensor = move->window[side].tensor;
        if (problem->indices[tensor])
            PRIM_TRY(init_index_operand(problem, move, side, loop, arena));
        for (int role = PRIM_DATA; role <= PRIM_ZERO_POINTS; role++) {
            const int slot = prim_slot_index(problem, role, tensor);
            const int operand = prim_operand(role, side);
            if (!problem->slots[slot].type) continue;
            PRIM_TRY(prim_build_position_map(rows, slot, loop, arena, &loop->by_position[operand]));
            if (problem->indices[tensor])
                PRIM_TRY(prim_build_row_map(problem, slot, arena, &loop->by_row[operand]));
        }
    }
    prim_dim_t *extents = prim_arena_allocate(arena, (size_t)move->ndims * sizeof *extents);
    if (!extents) return PRIM_NO_MEMORY("the index loops");
    for (int d = 0; d < move->ndims; d++) {
        const bool is_indexed = loop->dimension_mask >> d & 1;
        extents[d] = is_indexed ? 1 : move->extents[d];
        if (is_indexed) loop->position_count *= move->extents[d];
    }
    move->extents = extents;
    return PRIM_SUCCESS;
}

/* Gives a table's scales or zero points the dimensions of its view. */
static prim_status_t set_view_axes(const prim_problem_t *problem, prim_problem_t *rows, int slot,
                                   prim_arena_t *arena) {
    const int tensor = slot % problem->tensor_count, ndims = rows->slots[tensor].md->ndims;
    prim_axis_t *axes = prim_arena_allocate(arena, (size_t)ndims * sizeof *axes);
    if (!axes) return PRIM_NO_MEMORY("the index loops");
    for (int d = 0; d < ndims; d++) {
        const int table_dimension = prim_get_table_dimension(problem->indices[tensor], d);
        if (table_dimension >= 0)
            get_slot_axis(problem, slot, table_dimension, &axes[d]);
        else
            axes[d].stride = axes[d].nblocks = 0;
    }
    rows->parameters[slot].axes = axes;
    return PRIM_SUCCESS;
}

prim_status_t prim_build_index_loops(prim_problem_t *problem,
                                     const prim_memory_desc_t *const *views, prim_arena_t *arena) {
    const size_t move_count = (size_t)problem->move_count;
    prim_problem_t *rows = prim_problem_derive(problem, arena);
    prim_index_loop_t *loops = prim_arena_allocate(arena, move_count * sizeof *loops);
    prim_move_t *moves = prim_arena_copy(arena, problem->moves, move_count * sizeof *moves);
    if (!rows || !loops || !moves) return PRIM_NO_MEMORY("the index loops");
    rows->moves = moves;
    for (int tensor = 0; tensor < problem->tensor_count; tensor++) {
        if (!problem->indices[tensor]) continue;
        rows->slots[tensor].md = views[tensor];
        for (int role = PRIM_SCALES; role <= PRIM_ZERO_POINTS; role++)
            if (prim_problem_parameter(problem, role, tensor))
                PRIM_TRY(
                    set_view_axes(problem, rows, prim_slot_index(problem, role, tensor), arena));
    }
    for (size_t m = 0; m < move_count; m++)
        PRIM_TRY(init_loop(problem, rows, &moves[m], &loops[m], arena));
    problem->rows = rows;
    problem->index_loops = loops;
    return PRIM_SUCCESS;
}

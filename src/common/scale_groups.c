#include "common/scale_groups.h"

#include "common/error.h"
#include "common/integer.h"
#include "common/loop/nest.h"

#include <float.h>
#include <inttypes.h>
#include <stdckdint.h>

/* ---- Checking a rule ---- */

static float get_largest_value(prim_data_type_t type) {
    if (prim_type_is_integer(type)) return (float)prim_get_integer_max(type);
    if (type == PRIM_F32 || type == PRIM_E8M0) return FLT_MAX;
    PRIM_ASSUME(prim_type_bits(type) <= 16);
    return prim_decode_float(prim_minifloat(type).largest, type);
}

static prim_status_t check_types(prim_scale_rule_t rule, prim_data_type_t dst_type,
                                 prim_data_type_t scale_type, prim_data_type_t zero_point_type) {
    const char *dst_name = prim_data_type_get_name(dst_type);
    if (dst_type == PRIM_F64 || dst_type == PRIM_BOOL)
        return PRIM_INVALID("it cannot quantize to %s", dst_name);
    if (scale_type == PRIM_E8M0 && rule != PRIM_SCALES_MX_FLOOR && rule != PRIM_SCALES_MX_CEIL)
        return PRIM_INVALID("e8m0 scales need PRIM_SCALES_MX_FLOOR or PRIM_SCALES_MX_CEIL");
    const bool is_unsigned =
        prim_type_is_integer(dst_type) && !prim_type_is_signed_integer(dst_type);
    if (rule == PRIM_SCALES_SIGNED_MAX && is_unsigned && !zero_point_type)
        return PRIM_INVALID("PRIM_SCALES_SIGNED_MAX needs a zero point for %s", dst_name);
    if (rule != PRIM_SCALES_MIN_MAX) return PRIM_SUCCESS;
    if (!zero_point_type)
        return PRIM_INVALID("PRIM_SCALES_MIN_MAX needs an integer dst with zero points");
    if (prim_get_integer_min(zero_point_type) > prim_get_integer_min(dst_type) ||
        prim_get_integer_max(zero_point_type) < prim_get_integer_max(dst_type))
        return PRIM_INVALID("%s zero points cannot hold every %s value",
                            prim_data_type_get_name(zero_point_type), dst_name);
    return PRIM_SUCCESS;
}

static prim_status_t check_groups(const prim_problem_t *problem, int tensor,
                                  const prim_scale_formula_t *formula) {
    const prim_memory_desc_t *md = problem->slots[tensor].md;
    const prim_indices_t *indices = prim_problem_get_indices(problem, tensor);
    const prim_parameter_t *scales = prim_problem_parameter(problem, PRIM_SCALES, tensor);
    const prim_parameter_t *zero_points = prim_problem_parameter(problem, PRIM_ZERO_POINTS, tensor);
    for (int d = 0; d < md->ndims; d++) {
        const prim_dim_t size = prim_parameter_get_group_size(scales, md, d);
        if (indices && d >= indices->axis && d < indices->axis + indices->axis_count && size > 1)
            return PRIM_INVALID("a group must lie within one row of the table, but spans %" PRId64
                                " indices of dimension %d",
                                size, d);
        if (!formula->zero_point_type) continue;
        const prim_dim_t zero_point_size = prim_parameter_get_group_size(zero_points, md, d);
        const bool is_shared = formula->rule == PRIM_SCALES_SIGNED_MAX &&
                               prim_parameter_get_extent(zero_points, md, d) == 1;
        if (zero_point_size != size && !is_shared)
            return PRIM_INVALID("in dimension %d, %" PRId64 " elements share a scale but %" PRId64
                                " share a zero point",
                                d, size, zero_point_size);
    }
    return PRIM_SUCCESS;
}

static prim_status_t mark_as_output(prim_problem_t *problem, int role, int tensor) {
    prim_slot_t *slot = &problem->slots[prim_slot_index(problem, role, tensor)];
    slot->is_output = true;
    if (!slot->md || prim_md_strides_nest(slot->md)) return PRIM_SUCCESS;
    return PRIM_INVALID("the strides of %s do not nest, so computed values may share an address",
                        prim_md_get_label(slot->md).chars);
}

static prim_status_t allocate_rules(prim_problem_t *problem, prim_arena_t *arena) {
    const size_t bytes =
        sizeof(prim_scale_rules_t) + (size_t)problem->count[PRIM_DST] * sizeof(prim_scale_groups_t);
    problem->scale_rules = prim_arena_allocate(arena, bytes);
    if (!problem->scale_rules) return PRIM_NO_MEMORY("the scale rules");
    memset(problem->scale_rules, 0, bytes);
    problem->features |= PRIM_FEATURE_SCALE_RULES;
    return PRIM_SUCCESS;
}

prim_status_t prim_add_scale_rule(prim_problem_t *problem, int tensor,
                                  const prim_tensor_attr_t *settings, prim_arena_t *arena) {
    const prim_scale_rule_t rule = settings->scale_rule;
    const prim_data_type_t dst_type = problem->slots[tensor].type;
    if (!settings->scales.type) return PRIM_INVALID("no scales are set to give it a shape");
    if (prim_conversion_has_beta(&(prim_conversion_t){.beta = problem->options.beta}))
        return PRIM_INVALID("it cannot go with beta %g", problem->options.beta);
    PRIM_TRY(check_types(rule, dst_type, settings->scales.type, settings->zero_points.type));
    const float qmax = get_largest_value(dst_type);
    const prim_scale_formula_t formula = {
        .rule = (uint8_t)rule,
        .dst_type = (uint8_t)dst_type,
        .scale_type = (uint8_t)settings->scales.type,
        .zero_point_type =
            prim_rule_reads_only_amax((int)rule) ? 0 : (uint8_t)settings->zero_points.type,
        .min_amax = settings->min_amax,
        .qmin = prim_type_is_integer(dst_type) ? (float)prim_get_integer_min(dst_type) : -qmax,
        .qmax = qmax,
        .max_scale = get_largest_value(settings->scales.type)};
    PRIM_TRY(check_groups(problem, tensor, &formula));
    PRIM_TRY(mark_as_output(problem, PRIM_SCALES, tensor));
    if (rule == PRIM_SCALES_MIN_MAX) PRIM_TRY(mark_as_output(problem, PRIM_ZERO_POINTS, tensor));
    if (!problem->scale_rules) PRIM_TRY(allocate_rules(problem, arena));
    problem->scale_rules->outputs[tensor - problem->count[PRIM_SRC]].formula = formula;
    return PRIM_SUCCESS;
}

/* ---- Numbering the groups ---- */

/* One output's groups, along the dimensions that the primitive sees. */
typedef struct {
    const prim_problem_t *problem;
    int tensor, ndims;
    const prim_indices_t *indices;
    prim_dim_t sizes[PRIM_MAX_NDIMS], counts[PRIM_MAX_NDIMS];
} grid_t;

static void init_grid(grid_t *grid, const prim_problem_t *problem, int tensor) {
    const prim_memory_desc_t *view = prim_problem_get_rows(problem)->slots[tensor].md;
    const prim_parameter_t *scales = prim_problem_parameter(problem, PRIM_SCALES, tensor);
    PRIM_ASSUME(view->ndims >= 0 && view->ndims <= PRIM_MAX_NDIMS);
    grid->problem = problem;
    grid->tensor = tensor;
    grid->ndims = view->ndims;
    grid->indices = prim_problem_get_indices(problem, tensor);
    for (int d = 0; d < view->ndims; d++) {
        const int table_dimension = prim_get_table_dimension(grid->indices, d);
        grid->sizes[d] =
            table_dimension < 0
                ? 1
                : prim_parameter_get_group_size(scales, problem->slots[tensor].md, table_dimension);
        grid->counts[d] = prim_ceil_div(view->dims[d], grid->sizes[d]);
    }
}

static prim_status_t init_group_parameter(const grid_t *grid, int role, prim_arena_t *arena,
                                          prim_group_parameter_t *result) {
    const prim_problem_t *problem = grid->problem;
    const int slot = prim_slot_index(problem, role, grid->tensor);
    const prim_parameter_t *parameter = &problem->parameters[slot];
    result->slot = slot;
    result->origin = parameter->layout ? parameter->layout->private_layout.offset : 0;
    prim_offset_map_builder_t builder;
    prim_offset_map_start(&builder);
    for (int d = grid->ndims - 1; d >= 0; d--) {
        const int table_dimension = prim_get_table_dimension(grid->indices, d);
        prim_axis_t axis;
        if (table_dimension >= 0)
            prim_parameter_get_group_axis(parameter, problem->slots[grid->tensor].md,
                                          table_dimension, &axis);
        prim_offset_map_add_dimension(&builder, grid->counts[d],
                                      table_dimension >= 0 ? &axis : nullptr);
    }
    PRIM_TRY(prim_offset_map_finish(&builder, arena, &result->by_group));
    return grid->indices ? prim_build_row_map(problem, slot, arena, &result->by_row) : PRIM_SUCCESS;
}

static prim_status_t build_index_number_map(const grid_t *grid, prim_arena_t *arena,
                                            prim_offset_map_t *map) {
    prim_offset_map_builder_t builder;
    prim_offset_map_start(&builder);
    prim_axis_t axis = {.stride = 1};
    for (int d = grid->ndims - 1; d >= 0; d--) {
        const bool is_indexed = prim_get_table_dimension(grid->indices, d) < 0;
        prim_offset_map_add_dimension(&builder, grid->counts[d], is_indexed ? &axis : nullptr);
        if (is_indexed) axis.stride *= grid->counts[d];
    }
    return prim_offset_map_finish(&builder, arena, map);
}

/* Makes the output's scales in `reduction` dense over the grid, and removes its zero points. */
static prim_status_t number_groups(const grid_t *grid, prim_problem_t *reduction,
                                   prim_arena_t *arena, prim_dim_t *group_count) {
    prim_axis_t *axes = prim_arena_allocate(arena, (size_t)grid->ndims * sizeof *axes);
    if (!axes) return PRIM_NO_MEMORY("the scale rules");
    *group_count = 1;
    for (int d = grid->ndims - 1; d >= 0; d--) {
        axes[d].stride = grid->counts[d] > 1 ? *group_count : 0;
        axes[d].nblocks = grid->counts[d] > 1 && grid->sizes[d] > 1;
        axes[d].blocks[0] = (prim_level_t){.size = grid->sizes[d], .stride = 0};
        *group_count *= grid->counts[d];
    }
    const int scale_slot = prim_slot_index(reduction, PRIM_SCALES, grid->tensor);
    const int zero_point_slot = prim_slot_index(reduction, PRIM_ZERO_POINTS, grid->tensor);
    reduction->parameters[scale_slot].axes = axes;
    reduction->slots[scale_slot].md = nullptr;
    reduction->parameters[zero_point_slot] = (prim_parameter_t){};
    reduction->slots[zero_point_slot] = (prim_slot_t){};
    return PRIM_SUCCESS;
}

static prim_dim_t count_row_groups(const grid_t *grid, uint32_t indexed_mask) {
    const prim_problem_t *problem = grid->problem;
    if (prim_problem_find_move(problem, PRIM_ZEROS, grid->tensor)) return 0;
    prim_dim_t count = 1;
    for (int d = 0; d < grid->ndims; d++) {
        if (!(indexed_mask >> d & 1))
            count *= grid->counts[d];
        else if (grid->sizes[d] > 1)
            return 0;
    }
    return count;
}

/* move_index: the output's first move. The moves to one output have the same index dimensions. */
static prim_status_t init_groups(const prim_problem_t *problem, int move_index,
                                 prim_problem_t *reduction, prim_scale_groups_t *groups,
                                 prim_arena_t *arena) {
    grid_t grid;
    init_grid(&grid, problem, problem->moves[move_index].window[PRIM_DST].tensor);
    PRIM_TRY(number_groups(&grid, reduction, arena, &groups->group_count));
    PRIM_TRY(init_group_parameter(&grid, PRIM_SCALES, arena, &groups->scales));
    if (groups->formula.zero_point_type)
        PRIM_TRY(init_group_parameter(&grid, PRIM_ZERO_POINTS, arena, &groups->zero_points));
    groups->row_group_count = count_row_groups(
        &grid, problem->index_loops ? problem->index_loops[move_index].dimension_mask : 0);
    if (!problem->index_loops) return PRIM_SUCCESS;
    const prim_index_loop_t *loop = &problem->index_loops[move_index];
    PRIM_TRY(prim_build_position_map(reduction, groups->scales.slot, loop, arena,
                                     &groups->group_by_position));
    if (!grid.indices) return PRIM_SUCCESS;
    groups->indices = &loop->indices[PRIM_DST];
    return build_index_number_map(&grid, arena, &groups->index_number_by_group);
}

prim_status_t prim_build_scale_groups(prim_problem_t *problem, prim_arena_t *arena) {
    prim_scale_rules_t *rules = problem->scale_rules;
    prim_problem_t *reduction = prim_problem_derive(prim_problem_get_rows(problem), arena);
    if (!reduction) return PRIM_NO_MEMORY("the scale rules");
    rules->reduction = reduction;
    for (int m = 0; m < problem->move_count; m++) {
        const int tensor = problem->moves[m].window[PRIM_DST].tensor;
        prim_scale_groups_t *groups = &rules->outputs[tensor - problem->count[PRIM_SRC]];
        if (groups->formula.rule == PRIM_SCALES_GIVEN || groups->group_count > 0) continue;
        PRIM_TRY(init_groups(problem, m, reduction, groups, arena));
        groups->first_group = rules->group_count;
        if (ckd_add(&rules->group_count, rules->group_count, groups->group_count) ||
            rules->group_count > PRIM_MAX_BYTES)
            return PRIM_INVALID("the outputs have more than 2^58 groups");
    }
    return PRIM_SUCCESS;
}

/* ---- Groups within nests ---- */

/* context: the groups that are still to be found. Fails once there are too many. */
static prim_status_t subtract_nest_groups(void *context, prim_nest_t *nest) {
    prim_dim_t *remaining_count = context, count = 1;
    for (int l = 0; l < nest->loop_count; l++)
        if (nest->loops[l].stride[PRIM_DST_SCALES] != 0) count *= nest->loops[l].extent;
    *remaining_count -= count;
    return *remaining_count < 0 ? PRIM_UNIMPLEMENTED : PRIM_SUCCESS;
}

/* Every group is in at least one nest, so it is in only one exactly if the counts agree. */
bool prim_are_groups_within_nests(const prim_problem_t *problem) {
    const prim_problem_t *rows = prim_problem_get_rows(problem);
    prim_dim_t remaining_count = 0;
    for (int m = 0; m < rows->move_count; m++) {
        const prim_move_t *move = &rows->moves[m];
        const int tensor = move->window[PRIM_DST].tensor;
        const prim_scale_groups_t *groups = prim_get_scale_groups(problem, tensor);
        if (!groups) continue;
        if (m == 0 || move[-1].window[PRIM_DST].tensor != tensor)
            remaining_count = groups->row_group_count;
        prim_box_t box;
        prim_box_of_move(rows, move, &box);
        if (prim_box_visit_nests(&box, subtract_nest_groups, &remaining_count) != PRIM_SUCCESS)
            return false;
    }
    return true;
}

/* Indices come before lowering, as they change the dims that the primitive sees. The other
 * attributes come after it, as an output's dims may be open until then. */
#include "common/problem_attributes.h"

#include "common/compensation.h"
#include "common/error.h"
#include "common/scale_groups.h"

typedef struct {
    prim_problem_t *problem;
    prim_primitive_attr_t attr;
    bool keep;
    prim_arena_t *arena;
    /* By tensor, where any has indices: a table's view. During lowering, the table instead. */
    const prim_memory_desc_t **views;
} builder_t;

static void *allocate_zeroed(prim_arena_t *arena, size_t bytes) {
    void *memory = prim_arena_allocate(arena, bytes);
    return memory ? memset(memory, 0, bytes) : nullptr;
}

/* Fills in a slot from a descriptor of the attributes, which *md is left pointing to. */
static prim_status_t init_slot(const builder_t *builder, int slot, const prim_memory_desc_t **md) {
    prim_slot_t *slots = builder->problem->slots;
    if (builder->keep) PRIM_TRY(prim_copy_md(md, slots[slot - 1].md, builder->arena));
    prim_slot_init(&slots[slot], *md, false);
    return PRIM_SUCCESS;
}

/* ---- Indices ---- */

static prim_status_t check_table(const prim_memory_desc_t *table, prim_indices_t *indices) {
    if (!table) return PRIM_INVALID("the table's descriptor is NULL");
    PRIM_TRY(prim_normalize_axis(&indices->axis, table->ndims));
    if (indices->axis + indices->axis_count > table->ndims)
        return PRIM_INVALID("%d axes from axis %d are outside rank %d", indices->axis_count,
                            indices->axis, table->ndims);
    return PRIM_SUCCESS;
}

static bool is_like_previous_table(const prim_problem_t *problem, int tensor,
                                   const prim_indices_t *indices) {
    const prim_indices_t *previous = tensor > 0 ? problem->indices[tensor - 1] : nullptr;
    return previous && problem->slots[tensor - 1].md == problem->slots[tensor].md &&
           previous->md == indices->md && previous->axis == indices->axis &&
           previous->axis_count == indices->axis_count && previous->mode == indices->mode;
}

static prim_status_t add_indices(builder_t *builder, int side, int index, prim_indices_t indices) {
    prim_problem_t *problem = builder->problem;
    prim_arena_t *arena = builder->arena;
    const int tensor = prim_tensor_index(problem, side, index);
    const int slot = prim_slot_index(problem, PRIM_INDICES, tensor);
    if (!builder->views) {
        const size_t bytes = (size_t)problem->tensor_count * sizeof(void *);
        problem->indices = (const prim_indices_t **)allocate_zeroed(arena, bytes);
        builder->views = (const prim_memory_desc_t **)allocate_zeroed(arena, bytes);
        if (!problem->indices || !builder->views) return PRIM_NO_MEMORY("the indices");
        problem->features |= PRIM_FEATURE_INDICES;
    }
    const prim_memory_desc_t *table = problem->slots[tensor].md;
    if (check_table(table, &indices) != PRIM_SUCCESS) return prim_prefix_slot_error(problem, slot);
    if (prim_md_is_any(table))
        PRIM_TRY(
            prim_problem_resolve_output(problem, index, table->ndims, table->dims, nullptr, arena));
    PRIM_TRY(init_slot(builder, slot, &indices.md));
    if (is_like_previous_table(problem, tensor, &indices)) {
        problem->indices[tensor] = problem->indices[tensor - 1];
        builder->views[tensor] = builder->views[tensor - 1];
        return PRIM_SUCCESS;
    }
    prim_memory_desc_t *view = prim_arena_allocate(arena, sizeof *view);
    problem->indices[tensor] = prim_arena_copy(arena, &indices, sizeof indices);
    if (!view || !problem->indices[tensor]) return PRIM_NO_MEMORY("the indices");
    builder->views[tensor] = view;
    if (prim_init_table_view(view, problem->slots[tensor].md, &indices) == PRIM_SUCCESS)
        return PRIM_SUCCESS;
    return prim_prefix_slot_error(problem, tensor);
}

static prim_status_t add_side_indices(builder_t *builder, int side) {
    const prim_problem_t *problem = builder->problem;
    const prim_operation_t *operation = problem->operation;
    const bool is_set = builder->attr && prim_attr_has_any(builder->attr, PRIM_INDICES, side);
    for (int index = 0; is_set && index < problem->count[side]; index++) {
        prim_tensor_attr_t settings;
        prim_attr_get_tensor(builder->attr, side, index, &settings);
        if (!settings.indices.md) continue;
        if (!operation->accepts_indices[side] || operation->has_own_indices[side])
            return PRIM_INVALID("the attributes cannot set indices on its %s",
                                prim_arg_label((prim_arg_t){PRIM_DATA, side, index}).chars);
        PRIM_TRY(add_indices(builder, side, index, settings.indices));
    }
    if (!operation->has_own_indices[side]) return PRIM_SUCCESS;
    PRIM_TRY(prim_indices_check(&problem->details.indices));
    return add_indices(builder, side, 0, problem->details.indices);
}

static void swap_tables_and_views(const builder_t *builder) {
    prim_problem_t *problem = builder->problem;
    for (int tensor = 0; builder->views && tensor < problem->tensor_count; tensor++) {
        const prim_memory_desc_t *other = builder->views[tensor];
        if (!other) continue;
        builder->views[tensor] = problem->slots[tensor].md;
        problem->slots[tensor].md = other;
    }
}

/* A concat's or a split's own axis cannot be one of the indices' dimensions. */
static prim_status_t check_joined_axis(const prim_problem_t *problem) {
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const prim_indices_t *indices = problem->indices[prim_tensor_index(problem, side, 0)];
        if (indices && problem->operation->has_parts[!side] &&
            prim_get_table_dimension(indices, problem->axis) < 0)
            return PRIM_INVALID("axis %d is a dimension of the indices of %s", problem->axis,
                                prim_arg_label((prim_arg_t){PRIM_DATA, side, 0}).chars);
    }
    return PRIM_SUCCESS;
}

/* ---- Scales, zero points, rules and compensation ---- */

static prim_status_t check_zero_points(const prim_problem_t *problem, int tensor,
                                       prim_data_type_t type) {
    const prim_data_type_t tensor_type = problem->slots[tensor].type;
    if (!prim_type_is_float(type) && !prim_type_is_integer(tensor_type))
        return PRIM_INVALID("a zero point of type %s needs an integer tensor, not %s",
                            prim_data_type_get_name(type), prim_data_type_get_name(tensor_type));
    if (problem->slots[tensor].is_output && problem->options.beta != 0)
        return PRIM_INVALID("beta %g cannot go with a zero point on an output",
                            problem->options.beta);
    return PRIM_SUCCESS;
}

static prim_status_t add_parameter(const builder_t *builder, int role, int tensor,
                                   prim_parameter_t parameter) {
    prim_problem_t *problem = builder->problem;
    const int slot = prim_slot_index(problem, role, tensor);
    const prim_memory_desc_t *md = problem->slots[tensor].md;
    if (prim_parameter_check(&parameter, md) != PRIM_SUCCESS ||
        (role == PRIM_ZERO_POINTS &&
         check_zero_points(problem, tensor, parameter.type) != PRIM_SUCCESS))
        return prim_prefix_slot_error(problem, slot);
    if (builder->keep)
        PRIM_TRY(
            prim_copy_list(&parameter.groups, parameter.ngroups, "the groups", builder->arena));
    if (parameter.layout) {
        PRIM_TRY(init_slot(builder, slot, &parameter.layout));
        problem->features |= PRIM_FEATURE_PARAMETER_LAYOUTS;
    } else {
        prim_slot_set_span(&problem->slots[slot], parameter.type, 0,
                           prim_parameter_count(&parameter, md));
    }
    if (prim_md_is_empty(md)) problem->slots[slot].end = problem->slots[slot].first;
    if (parameter.type == PRIM_E8M0) problem->features |= PRIM_FEATURE_E8M0_SCALES;
    if (role == PRIM_ZERO_POINTS && prim_type_is_float(parameter.type))
        problem->features |= PRIM_FEATURE_FLOAT_ZERO_POINTS;
    problem->parameters[slot] = parameter;
    return PRIM_SUCCESS;
}

static prim_status_t add_tensor_attributes(const builder_t *builder, int side, int index) {
    prim_problem_t *problem = builder->problem;
    const int tensor = prim_tensor_index(problem, side, index);
    prim_tensor_attr_t settings;
    prim_attr_get_tensor(builder->attr, side, index, &settings);
    if (settings.scales.type)
        PRIM_TRY(add_parameter(builder, PRIM_SCALES, tensor, settings.scales));
    if (settings.zero_points.type)
        PRIM_TRY(add_parameter(builder, PRIM_ZERO_POINTS, tensor, settings.zero_points));
    if (settings.scale_rule != PRIM_SCALES_GIVEN) {
        const prim_status_t status =
            prim_add_scale_rule(problem, tensor, &settings, builder->arena);
        if (status != PRIM_SUCCESS)
            return PRIM_FAIL(status, "the scale rule of dst %d: %s", index, prim_last_error());
    }
    if (!prim_has_compensation(&settings)) return PRIM_SUCCESS;
    const prim_status_t status =
        prim_add_compensation(problem, tensor, settings.compensation_masks, builder->arena);
    if (status == PRIM_SUCCESS) return status;
    return PRIM_FAIL(status, "the compensation of dst %d: %s", index, prim_last_error());
}

static prim_status_t add_side_attributes(const builder_t *builder, int side) {
    const int count = builder->problem->count[side];
    PRIM_TRY(prim_attr_check_tensor_count(builder->attr, side, count));
    if ((builder->attr->sides[side].role_mask & ~(1U << PRIM_INDICES)) == 0) return PRIM_SUCCESS;
    for (int index = 0; index < count; index++)
        PRIM_TRY(add_tensor_attributes(builder, side, index));
    return PRIM_SUCCESS;
}

prim_status_t prim_lower_with_attributes(prim_problem_t *problem, prim_primitive_attr_t attr,
                                         bool keep, prim_arena_t *arena) {
    builder_t builder = {.problem = problem, .attr = attr, .keep = keep, .arena = arena};
    memset(problem->slots + problem->tensor_count, 0,
           (size_t)(problem->slot_count - problem->tensor_count) * sizeof *problem->slots);
    problem->parameters =
        allocate_zeroed(arena, (size_t)problem->tensor_count * (PRIM_ZERO_POINTS + 1) *
                                   sizeof *problem->parameters);
    if (!problem->parameters) return PRIM_NO_MEMORY("the attributes");
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        PRIM_TRY(add_side_indices(&builder, side));
    swap_tables_and_views(&builder);
    PRIM_TRY(problem->operation->lower(problem, arena));
    swap_tables_and_views(&builder);
    for (int side = PRIM_SRC; attr && side <= PRIM_DST; side++)
        PRIM_TRY(add_side_attributes(&builder, side));
    if (problem->indices) {
        PRIM_TRY(check_joined_axis(problem));
        PRIM_TRY(prim_build_index_loops(problem, builder.views, arena));
    }
    return problem->scale_rules ? prim_build_scale_groups(problem, arena) : PRIM_SUCCESS;
}

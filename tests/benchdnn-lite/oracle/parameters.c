#include "parameters.h"

#include "tag.h"

#include <inttypes.h>

typedef struct {
    int first, end;
} range_t;

/* One option serves problems of many sizes, so the range of a tensor that is not there is empty. */
static range_t select_tensors(const problem_t *problem, const selector_t *selector) {
    range_t range = {0, problem->src_count};
    if (selector->side == DST) range = (range_t){problem->src_count, problem->tensor_count};
    if (selector->index == EVERY_TENSOR) return range;
    range.first += selector->index;
    range.end = (int)min64(range.end, range.first + 1);
    return range;
}

static void add_argument(problem_t *problem, tensor_t *tensor) {
    tensor->slot = problem->argument_count;
    tensor->storage = tensor;
    problem->arguments[problem->argument_count++] = tensor;
}

int get_arg_id(const tensor_t *tensor, role_t role) {
    static const int arg_offsets[DATA + 1] = {PRIM_ARG_SCALES(0), PRIM_ARG_ZERO_POINTS(0),
                                              PRIM_ARG_INDICES(0), PRIM_ARG_COMPENSATION(0), 0};
    return arg_offsets[role] + tensor->arg;
}

bool is_written_by_library(const problem_t *problem, const tensor_t *tensor, role_t role) {
    if (!tensor->is_written || role == INDICES) return false;
    prim_scale_rule_t rule =
        tensor->quants[SCALES] ? problem->settings.scale_rule : PRIM_SCALES_GIVEN;
    if (role == SCALES) return rule != PRIM_SCALES_GIVEN;
    return role != ZERO_POINTS || rule == PRIM_SCALES_MIN_MAX;
}

static tensor_t *add_parameter(problem_t *problem, tensor_t *tensor, role_t role,
                               const type_t *type) {
    tensor_t *parameter = tensor->parameters[role] =
        arena_alloc(&problem->arena, 1, sizeof *parameter);
    *parameter = (tensor_t){.type = type,
                            .origin = FLATTENED,
                            .role = role,
                            .arg = get_arg_id(tensor, role),
                            .is_written = is_written_by_library(problem, tensor, role),
                            .index = tensor->index};
    add_argument(problem, parameter);
    return parameter;
}

static void share_storage(tensor_t *tensor, tensor_t *storage) {
    tensor->storage = storage->storage;
    tensor->shares_storage = storage->shares_storage = true;
}

/* ---- Indices ---- */

static bool check_indexing(const problem_t *problem, const tensor_t *tensor) {
    const indexing_t *indexing = tensor->indexing;
    int rank = tensor->layout.dims.rank;
    int end = indexing->axis + indexing->index_rank;
    if (end > rank)
        return FAIL("indices of rank %d at axis %d do not fit rank %d", indexing->index_rank,
                    indexing->axis, rank);
    if (rank - indexing->index_rank + indexing->table_extents.rank > PRIM_MAX_NDIMS)
        return FAIL("the table's rank is above the limit of %d", PRIM_MAX_NDIMS);
    if (!(problem->text.driver->features & HAS_AXIS)) return true;
    bool is_joined =
        is_output(problem, tensor->index) == !!(problem->text.driver->features & JOINS);
    if (!is_joined) return FAIL("only concat's output and split's source take indices");
    return problem->axis < indexing->axis || problem->axis >= end ||
           FAIL("axis %d is a dimension of the indices", problem->axis);
}

static dims_t get_index_dims(const tensor_t *tensor) {
    return select_dims(&tensor->layout.dims, tensor->indexing->axis, tensor->indexing->index_rank);
}

/* As the layers of a KV cache do, tables with one entry and one shape of indices share them. */
static bool can_share_indices(const tensor_t *tensors, int count) {
    if (count < 2 || !tensors->indexing) return false;
    dims_t first_dims = get_index_dims(tensors);
    for (int i = 1; i < count; i++) {
        if (tensors[i].indexing != tensors->indexing) return false;
        dims_t dims = get_index_dims(&tensors[i]);
        if (!dims_equal(&dims, &first_dims)) return false;
    }
    return true;
}

static bool attach_side_indices(problem_t *problem, side_id_t side) {
    const settings_t *settings = &problem->settings;
    range_t range = select_tensors(problem, &(selector_t){side, EVERY_TENSOR});
    tensor_t *first = &problem->tensors[range.first];
    bool is_shared = can_share_indices(first, range.end - range.first);
    for (tensor_t *tensor = first; tensor < problem->tensors + range.end; tensor++) {
        const indexing_t *indexing = tensor->indexing;
        if (!indexing) continue;
        if (is_shared && tensor != first) {
            tensor->parameters[INDICES] = first->parameters[INDICES];
        } else {
            tensor_t *indices = add_parameter(problem, tensor, INDICES, settings->index_type);
            if (is_shared)
                indices->arg =
                    PRIM_ARG_INDICES(side == SRC ? PRIM_ARG_ALL_SRCS : PRIM_ARG_ALL_DSTS);
            indices->origin = GIVEN_BY_TAG;
            indices->tag = settings->index_tag;
            indices->layout.dims = get_index_dims(tensor);
            if (!tag_apply(indices->tag, &indices->layout)) return false;
        }
        tensor->layout.dims = replace_dims(&tensor->layout.dims, indexing->axis,
                                           indexing->index_rank, &indexing->table_extents);
    }
    return true;
}

bool attach_indices(problem_t *problem) {
    const settings_t *settings = &problem->settings;
    problem->arguments = arena_alloc(&problem->arena, (size_t)problem->tensor_count * (DATA + 1),
                                     sizeof(tensor_t *));
    for (int i = 0; i < problem->tensor_count; i++) {
        tensor_t *tensor = &problem->tensors[i];
        tensor->role = DATA;
        tensor->index = i;
        tensor->is_written = is_output(problem, i);
        tensor->arg = tensor->is_written ? PRIM_ARG_DST(i - problem->src_count) : PRIM_ARG_SRC(i);
        add_argument(problem, tensor);
    }
    for (int entry = 0; entry < settings->indexing_count; entry++) {
        range_t range = select_tensors(problem, &settings->indexings[entry].selector);
        for (int i = range.first; i < range.end; i++) {
            problem->tensors[i].indexing = &settings->indexings[entry];
            if (!check_indexing(problem, &problem->tensors[i])) return false;
        }
    }
    return attach_side_indices(problem, SRC) && attach_side_indices(problem, DST);
}

static bool have_same_table(const tensor_t *src, const tensor_t *dst) {
    const layout_t *a = &src->layout;
    const layout_t *b = &dst->layout;
    return src->indexing && dst->indexing && src->indexing->axis == dst->indexing->axis &&
           dims_equal(&src->indexing->table_extents, &dst->indexing->table_extents) &&
           src->type == dst->type && src->origin == dst->origin && dims_equal(&a->dims, &b->dims) &&
           memcmp(a->strides, b->strides, (size_t)a->dims.rank * sizeof *a->strides) == 0 &&
           memcmp(a->blocks, b->blocks, sizeof a->blocks) == 0;
}

static bool share_tables(problem_t *problem) {
    for (int i = 0; i < problem->src_count; i++) {
        tensor_t *src = &problem->tensors[i];
        tensor_t *dst = &problem->tensors[problem->src_count + i];
        if (!have_same_table(src, dst))
            return FAIL("--same-table needs one type, layout and table shape in pair %d", i);
        share_storage(src, dst);
    }
    return true;
}

/* A table on both sides gives half of its rows to each. */
static bool check_row_count(const problem_t *problem, const tensor_t *tensor) {
    const settings_t *settings = &problem->settings;
    prim_dim_t row_count =
        multiply_dims(&tensor->indexing->table_extents) >> settings->has_same_table;
    prim_dim_t index_count = multiply_dims(&tensor->parameters[INDICES]->layout.dims);
    bool must_be_distinct = settings->index_values == DISTINCT_INDICES ||
                            (settings->has_unique_indices && tensor->is_written);
    return row_count >= (must_be_distinct ? index_count : min64(index_count, 1)) ||
           FAIL("%" PRId64 " rows are too few for %" PRId64 "%s indices", row_count, index_count,
                must_be_distinct ? " distinct" : "");
}

/* ---- Scales and zero points ---- */

uint32_t get_quant_mask(const tensor_t *tensor, role_t role) {
    return tensor->quants[role]->mask & (uint32_t)get_low_mask(tensor->layout.dims.rank);
}

dims_t count_quant_values(const quant_t *quant, const dims_t *dims, dims_t *groups) {
    dims_t counts = {.rank = dims->rank};
    for (int d = 0; d < dims->rank; d++) {
        int g = d - (dims->rank - quant->groups.rank);
        prim_dim_t group = g >= 0 ? quant->groups.at[g] : 1;
        bool is_masked = quant->mask >> d & 1;
        counts.at[d] = is_masked ? dims->at[d] / group + (dims->at[d] % group != 0) : 1;
        if (groups) groups->at[d] = is_masked ? group : INT64_MAX;
    }
    if (groups) groups->rank = dims->rank;
    return counts;
}

static bool attach_quant(problem_t *problem, tensor_t *tensor, role_t role) {
    const quant_t *quant = tensor->quants[role];
    int rank = tensor->layout.dims.rank;
    if (quant->groups.rank > rank)
        return FAIL("%d groups are given for rank %d", quant->groups.rank, rank);
    tensor_t *values = add_parameter(problem, tensor, role, quant->type);
    dims_t *groups = arena_alloc(&problem->arena, 1, sizeof *groups);
    values->layout.dims = count_quant_values(quant, &tensor->layout.dims, groups);
    values->groups = groups;
    if (quant->tag) {
        values->origin = GIVEN_BY_TAG;
        values->tag = quant->tag;
        return tag_apply(quant->tag, &values->layout);
    }
    if (quant->strides.rank == 0) return layout_pack(&values->layout, nullptr);
    values->origin = GIVEN_BY_STRIDES;
    if (!layout_apply_strides(&values->layout, &quant->strides)) return false;
    layout_shift(&values->layout, quant->offset);
    if (quant->is_inline) share_storage(values, tensor);
    return true;
}

/* ---- Compensation ---- */

layout_t get_compensation_layout(const problem_t *problem, const tensor_t *dst,
                                 prim_compensation_t kind) {
    uint32_t mask = problem->settings.compensation_masks[kind];
    layout_t layout = {.dims = layout_get_padded_dims(&dst->layout)};
    for (int d = 0; d < layout.dims.rank; d++)
        if (!(mask >> d & 1)) layout.dims.at[d] = 1;
    if (mask && layout_pack(&layout, nullptr) && kind == PRIM_COMPENSATION_ZERO_POINT)
        layout_shift(&layout, get_compensation_layout(problem, dst, PRIM_COMPENSATION_S8S8).end);
    for (int d = 0; d < layout.dims.rank; d++)
        if (!(mask >> d & 1)) layout.strides[d] = 0;
    return layout;
}

bool update_compensation_layout(const problem_t *problem, const tensor_t *dst) {
    layout_t *layout = &dst->parameters[COMPENSATION]->layout;
    *layout = (layout_t){.dims.rank = 1};
    for (int kind = 0; kind < COMPENSATION_KIND_COUNT; kind++)
        layout->dims.at[0] =
            max64(layout->dims.at[0],
                  get_compensation_layout(problem, dst, (prim_compensation_t)kind).end);
    if (!layout_pack(layout, nullptr)) return false;
    layout_shift(layout,
                 (prim_dim_t)((get_tensor_bytes(dst) + sizeof(int32_t) - 1) / sizeof(int32_t)));
    return true;
}

static bool attach_compensation(problem_t *problem, tensor_t *dst) {
    tensor_t *sums = add_parameter(problem, dst, COMPENSATION, get_type(PRIM_S32));
    share_storage(sums, dst);
    return update_compensation_layout(problem, dst);
}

bool attach_parameters(problem_t *problem) {
    const settings_t *settings = &problem->settings;
    if (settings->has_same_table && !share_tables(problem)) return false;
    for (role_t role = 0; role < QUANT_ROLE_COUNT; role++) {
        for (int entry = 0; entry < settings->quant_count[role]; entry++) {
            range_t range = select_tensors(problem, &settings->quants[role][entry].selector);
            for (int i = range.first; i < range.end; i++)
                problem->tensors[i].quants[role] = &settings->quants[role][entry];
        }
    }
    bool has_compensation = settings->compensation_masks[PRIM_COMPENSATION_S8S8] ||
                            settings->compensation_masks[PRIM_COMPENSATION_ZERO_POINT];
    for (tensor_t *tensor = problem->tensors; tensor < problem->tensors + problem->tensor_count;
         tensor++) {
        for (role_t role = 0; role < QUANT_ROLE_COUNT; role++)
            if (tensor->quants[role] && !attach_quant(problem, tensor, role)) return false;
        if (tensor->indexing && !check_row_count(problem, tensor)) return false;
        if (has_compensation && tensor->is_written && !attach_compensation(problem, tensor))
            return false;
    }
    return true;
}

/* ---- Validity ---- */

static bool has_invalid_parameters(const problem_t *problem, const tensor_t *tensor) {
    const quant_t *zero_points = tensor->quants[ZERO_POINTS];
    if (tensor->parameters[COMPENSATION] && tensor->type != get_type(PRIM_S8)) return true;
    if (!zero_points) return false;
    if (zero_points->type->kind == KIND_FLOAT) return tensor->is_written;
    return !is_integer(tensor->type) || (tensor->is_written && problem->settings.beta != 0);
}

bool problem_is_invalid(const problem_t *problem) {
    const settings_t *settings = &problem->settings;
    if (problem->text.driver->features & HAS_BORDERS && settings->pad_mode == PAD_ZERO &&
        (settings->beta != 0 || problem->tensors[problem->src_count].quants[ZERO_POINTS]))
        return true;
    bool has_dst_scales = false;
    for (const tensor_t *tensor = problem->tensors;
         tensor < problem->tensors + problem->tensor_count; tensor++) {
        if (has_invalid_parameters(problem, tensor)) return true;
        has_dst_scales |= tensor->is_written && tensor->quants[SCALES];
    }
    return settings->scale_rule != PRIM_SCALES_GIVEN && (!has_dst_scales || settings->beta != 0);
}

#include "common/attr.h"

#include "common/error.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const role_names[] = {"data", "scales", "zero points", "indices",
                                         "compensation sums"};

/* A tensor's settings, and the memory that they point to, which later settings reuse. */
typedef struct {
    prim_tensor_attr_t settings; /* first, so that its address is the record's */
    struct storage {
        prim_memory_desc_t *md;
        prim_dim_t *groups;
        int group_capacity;
    } storage[PRIM_INDICES + 1]; /* by role */
} record_t;

prim_label_t prim_arg_label(prim_arg_t arg) {
    prim_label_t label;
    prim_text_t text = {label.chars, sizeof label.chars, 0};
    if (arg.role != PRIM_DATA) prim_text_add(&text, "the %s of ", role_names[arg.role]);
    if (arg.index == PRIM_ALL_TENSORS)
        prim_text_add(&text, "all %s", arg.side == PRIM_SRC ? "sources" : "outputs");
    else
        prim_text_add(&text, "%s %d", arg.side == PRIM_SRC ? "source" : "dst", arg.index);
    return label;
}

prim_status_t prim_primitive_attr_create(prim_primitive_attr_t *attr) {
    PRIM_REQUIRE("attributes", attr);
    prim_primitive_attr_t created = calloc(1, sizeof *created);
    if (!created) return PRIM_NO_MEMORY("attributes");
    *attr = created;
    return PRIM_SUCCESS;
}

void prim_primitive_attr_destroy(prim_primitive_attr_t attr) {
    if (!attr) return;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        free((void *)attr->sides[side].tensors);
    prim_arena_free(&attr->arena);
    free(attr);
}

/* ---- Reading ---- */

/* NULL when nothing is set on this index, which may be PRIM_ALL_TENSORS. */
static prim_tensor_attr_t *find_settings(const struct prim_side_attr *side, int index) {
    if (index == PRIM_ALL_TENSORS) return side->defaults;
    return index < side->count ? side->tensors[index] : nullptr;
}

void prim_attr_get_tensor(prim_primitive_attr_t attr, int side, int index,
                          prim_tensor_attr_t *settings) {
    static const prim_tensor_attr_t unset = {};
    const prim_tensor_attr_t *defaults = attr->sides[side].defaults;
    const prim_tensor_attr_t *own = find_settings(&attr->sides[side], index);
    *settings = *(defaults ? defaults : own ? own : &unset);
    if (!own || !defaults) return;
    if (own->scales.type) settings->scales = own->scales;
    if (own->zero_points.type) settings->zero_points = own->zero_points;
    if (own->indices.md) settings->indices = own->indices;
    if (own->has_scale_rule) {
        settings->scale_rule = own->scale_rule;
        settings->min_amax = own->min_amax;
    }
    if (prim_has_compensation(own))
        memcpy(settings->compensation_masks, own->compensation_masks,
               sizeof own->compensation_masks);
}

/* PRIM_DATA for none. */
static int find_first_set_role(const prim_tensor_attr_t *settings) {
    if (!settings) return PRIM_DATA;
    if (settings->scales.type || settings->scale_rule != PRIM_SCALES_GIVEN) return PRIM_SCALES;
    if (settings->zero_points.type) return PRIM_ZERO_POINTS;
    if (settings->indices.md) return PRIM_INDICES;
    return prim_has_compensation(settings) ? PRIM_COMPENSATION : PRIM_DATA;
}

prim_status_t prim_attr_check_tensor_count(prim_primitive_attr_t attr, int side, int count) {
    for (int index = attr->sides[side].count - 1; index >= count; index--) {
        const int role = find_first_set_role(attr->sides[side].tensors[index]);
        if (role != PRIM_DATA)
            return PRIM_INVALID("the attributes set %s, but there are only %d",
                                prim_arg_label((prim_arg_t){role, side, index}).chars, count);
    }
    return PRIM_SUCCESS;
}

/* ---- Storage ---- */

static bool is_valid_index(int index) {
    return index < PRIM_MAX_TENSORS || index == PRIM_ALL_TENSORS;
}

/* Decodes the id of a source or an output, and gives it a role. */
static prim_status_t decode_tensor_id(int id, int role, prim_arg_t *arg) {
    if (!prim_arg_decode(id, arg) || arg->role != PRIM_DATA || !is_valid_index(arg->index))
        return PRIM_INVALID("%s: argument %#x is neither a source nor an output", role_names[role],
                            id);
    arg->role = role;
    return PRIM_SUCCESS;
}

static prim_status_t decode_output_id(int id, int role, const char *name, prim_arg_t *arg) {
    if (decode_tensor_id(id, role, arg) == PRIM_SUCCESS && arg->side == PRIM_DST)
        return PRIM_SUCCESS;
    return PRIM_INVALID("%s: argument %#x is not an output", name, id);
}

static bool extend_list(struct prim_side_attr *side, int count) {
    if (count > side->capacity) {
        const int capacity = 2 * count;
        void *tensors = realloc((void *)side->tensors, (size_t)capacity * sizeof *side->tensors);
        if (!tensors) return false;
        side->tensors = (prim_tensor_attr_t **)tensors;
        side->capacity = capacity;
    }
    while (side->count < count)
        side->tensors[side->count++] = nullptr;
    return true;
}

static prim_status_t find_or_add_record(prim_primitive_attr_t attr, prim_arg_t arg,
                                        record_t **record) {
    struct prim_side_attr *side = &attr->sides[arg.side];
    const bool is_default = arg.index == PRIM_ALL_TENSORS;
    if (!is_default && !extend_list(side, arg.index + 1)) return PRIM_NO_MEMORY("attributes");
    prim_tensor_attr_t **entry = is_default ? &side->defaults : &side->tensors[arg.index];
    if (!*entry) *entry = prim_arena_copy(&attr->arena, &(record_t){}, sizeof(record_t));
    if (!*entry) return PRIM_NO_MEMORY("attributes");
    *record = (record_t *)*entry;
    return PRIM_SUCCESS;
}

static void mark_role(prim_primitive_attr_t attr, prim_arg_t arg) {
    attr->sides[arg.side].role_mask |= 1U << arg.role;
}

/* Replaces *md, unless it is NULL, with the stored copy. */
static prim_status_t store_md(prim_primitive_attr_t attr, struct storage *storage,
                              const prim_memory_desc_t **md) {
    if (!*md) return PRIM_SUCCESS;
    if (!storage->md) storage->md = prim_arena_allocate(&attr->arena, sizeof **md);
    if (!storage->md) return PRIM_NO_MEMORY("attributes");
    *storage->md = **md;
    *md = storage->md;
    return PRIM_SUCCESS;
}

/* Replaces the parameter's groups with the stored copy, which grows at most once. */
static prim_status_t store_groups(prim_primitive_attr_t attr, struct storage *storage,
                                  prim_parameter_t *parameter) {
    constexpr int INITIAL_CAPACITY = 6;
    if (parameter->ngroups > storage->group_capacity) {
        const int capacity =
            parameter->ngroups <= INITIAL_CAPACITY ? INITIAL_CAPACITY : PRIM_MAX_NDIMS;
        prim_dim_t *groups = prim_arena_allocate(&attr->arena, (size_t)capacity * sizeof *groups);
        if (!groups) return PRIM_NO_MEMORY("attributes");
        storage->groups = groups;
        storage->group_capacity = capacity;
    }
    for (int g = 0; g < parameter->ngroups; g++)
        storage->groups[g] = parameter->groups[g];
    parameter->groups = storage->groups;
    return PRIM_SUCCESS;
}

/* ---- Scales and zero points ---- */

static prim_parameter_t *get_parameter(prim_tensor_attr_t *settings, int role) {
    return role == PRIM_SCALES ? &settings->scales : &settings->zero_points;
}

static bool is_valid_parameter_type(prim_arg_t arg, prim_data_type_t type) {
    const int bits = prim_data_type_get_bits(type);
    const bool is_float = type != PRIM_E8M0 && prim_type_is_float(type) && bits <= 32;
    if (arg.role == PRIM_SCALES) return type == PRIM_E8M0 || (is_float && bits >= 8);
    if (is_float) return arg.side == PRIM_SRC && bits >= 16;
    return type == PRIM_S32 || (prim_type_is_integer(type) && bits <= 16);
}

static prim_status_t set_parameter(prim_primitive_attr_t attr, int role, int id, int mask,
                                   int ngroups, const prim_dim_t *groups, prim_data_type_t type) {
    const char *name = role_names[role];
    PRIM_REQUIRE(name, attr);
    prim_arg_t arg;
    PRIM_TRY(decode_tensor_id(id, role, &arg));
    if (!is_valid_parameter_type(arg, type)) {
        const char *type_name = prim_data_type_get_name(type);
        return PRIM_INVALID("%s cannot have type %s", prim_arg_label(arg).chars,
                            type_name ? type_name : "unknown");
    }
    if (ngroups < 0 || ngroups > PRIM_MAX_NDIMS)
        return PRIM_INVALID("%s: %d groups are outside 0 to %d", name, ngroups, PRIM_MAX_NDIMS);
    if (ngroups > 0) PRIM_REQUIRE(name, groups);
    for (int g = 0; g < ngroups; g++)
        if (groups[g] < 1)
            return PRIM_INVALID("%s: group %d has size %" PRId64, name, g, groups[g]);
    prim_parameter_t parameter = {.type = type, .mask = mask, .ngroups = ngroups, .groups = groups};
    record_t *record;
    PRIM_TRY(find_or_add_record(attr, arg, &record));
    PRIM_TRY(store_groups(attr, &record->storage[role], &parameter));
    *get_parameter(&record->settings, role) = parameter;
    mark_role(attr, arg);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_scales(prim_primitive_attr_t attr, int arg, int mask,
                                             int ngroups, const prim_dim_t *groups,
                                             prim_data_type_t type) {
    return set_parameter(attr, PRIM_SCALES, arg, mask, ngroups, groups, type);
}

prim_status_t prim_primitive_attr_set_scales_mask(prim_primitive_attr_t attr, int arg, int mask) {
    return prim_primitive_attr_set_scales(attr, arg, mask, 0, nullptr, PRIM_F32);
}

prim_status_t prim_primitive_attr_set_zero_points(prim_primitive_attr_t attr, int arg, int mask,
                                                  int ngroups, const prim_dim_t *groups,
                                                  prim_data_type_t type) {
    return set_parameter(attr, PRIM_ZERO_POINTS, arg, mask, ngroups, groups, type);
}

prim_status_t prim_primitive_attr_set_zero_points_mask(prim_primitive_attr_t attr, int arg,
                                                       int mask) {
    return prim_primitive_attr_set_zero_points(attr, arg, mask, 0, nullptr, PRIM_S32);
}

static prim_status_t check_layout(const prim_memory_desc_t *md, prim_data_type_t type) {
    PRIM_TRY(prim_md_check_laid_out(md));
    if (md->data_type != type)
        return PRIM_INVALID("%s does not have their type, %s", prim_md_get_label(md).chars,
                            prim_data_type_get_name(type));
    /* A group becomes one more block of its axis. */
    if (md->private_layout.nblocks == PRIM_MAX_BLOCKS)
        return PRIM_INVALID("%s has more than %d inner blocks", prim_md_get_label(md).chars,
                            PRIM_MAX_BLOCKS - 1);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_layout(prim_primitive_attr_t attr, int arg,
                                             const prim_memory_desc_t *md) {
    PRIM_REQUIRE("layout", attr);
    prim_arg_t decoded;
    if (!prim_arg_decode(arg, &decoded) ||
        (decoded.role != PRIM_SCALES && decoded.role != PRIM_ZERO_POINTS))
        return PRIM_INVALID("layout: argument %#x is neither scales nor zero points", arg);
    prim_tensor_attr_t *settings = find_settings(&attr->sides[decoded.side], decoded.index);
    prim_parameter_t *parameter = settings ? get_parameter(settings, decoded.role) : nullptr;
    if (!parameter || !parameter->type)
        return PRIM_INVALID("layout: %s are not set", prim_arg_label(decoded).chars);
    if (md && check_layout(md, parameter->type) != PRIM_SUCCESS)
        return PRIM_INVALID("layout of %s: %s", prim_arg_label(decoded).chars, prim_last_error());
    PRIM_TRY(store_md(attr, &((record_t *)settings)->storage[decoded.role], &md));
    parameter->layout = md;
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_scale_rule(prim_primitive_attr_t attr, int arg,
                                                 prim_scale_rule_t rule, float min_amax) {
    PRIM_REQUIRE("scale rule", attr);
    prim_arg_t decoded;
    PRIM_TRY(decode_output_id(arg, PRIM_SCALES, "scale rule", &decoded));
    if ((unsigned)rule > PRIM_SCALES_SIGNED_MAX)
        return PRIM_INVALID("%d is not a scale rule", (int)rule);
    if (!isfinite(min_amax) || min_amax < 0)
        return PRIM_INVALID("scale rule: min_amax is %g, but must be finite and not negative",
                            min_amax);
    record_t *record;
    PRIM_TRY(find_or_add_record(attr, decoded, &record));
    record->settings.has_scale_rule = true;
    record->settings.scale_rule = rule;
    record->settings.min_amax = fabsf(min_amax);
    if (rule != PRIM_SCALES_GIVEN) mark_role(attr, decoded);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_compensation(prim_primitive_attr_t attr, int arg,
                                                   prim_compensation_t kind, int mask) {
    PRIM_REQUIRE("compensation", attr);
    prim_arg_t decoded;
    PRIM_TRY(decode_output_id(arg, PRIM_COMPENSATION, "compensation", &decoded));
    if ((unsigned)kind >= PRIM_COMPENSATION_KINDS)
        return PRIM_INVALID("%d is not a kind of compensation", (int)kind);
    record_t *record;
    PRIM_TRY(find_or_add_record(attr, decoded, &record));
    record->settings.compensation_masks[kind] = mask;
    if (mask != 0) mark_role(attr, decoded);
    return PRIM_SUCCESS;
}

/* ---- Indices ---- */

prim_status_t prim_indices_check(const prim_indices_t *indices) {
    if (prim_md_check_laid_out(indices->md) != PRIM_SUCCESS)
        return PRIM_INVALID("indices: %s", prim_last_error());
    const prim_data_type_t type = indices->md->data_type;
    if (type != PRIM_S32 && type != PRIM_S64)
        return PRIM_INVALID("indices have type %s, but must be s32 or s64",
                            prim_data_type_get_name(type));
    if (indices->axis_count < 1 || indices->axis_count > PRIM_MAX_NDIMS)
        return PRIM_INVALID("indices: axis_count %d is outside 1 to %d", indices->axis_count,
                            PRIM_MAX_NDIMS);
    if ((unsigned)indices->mode > PRIM_INDEX_SKIP_NEGATIVE)
        return PRIM_INVALID("%d is not an index mode", (int)indices->mode);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_indices(prim_primitive_attr_t attr, int arg,
                                              const prim_memory_desc_t *indices, int axis,
                                              int axis_count, prim_index_mode_t mode) {
    PRIM_REQUIRE("indices", attr);
    prim_arg_t decoded;
    PRIM_TRY(decode_tensor_id(arg, PRIM_INDICES, &decoded));
    prim_indices_t setting = {.md = indices, .axis = axis, .axis_count = axis_count, .mode = mode};
    if (indices) PRIM_TRY(prim_indices_check(&setting));
    record_t *record;
    PRIM_TRY(find_or_add_record(attr, decoded, &record));
    PRIM_TRY(store_md(attr, &record->storage[PRIM_INDICES], &setting.md));
    record->settings.indices = setting;
    if (indices) mark_role(attr, decoded);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_unique_indices(prim_primitive_attr_t attr, int unique) {
    PRIM_REQUIRE("unique indices", attr);
    attr->options.unique_indices = unique != 0;
    return PRIM_SUCCESS;
}

/* ---- Options ---- */

prim_status_t prim_primitive_attr_set_beta(prim_primitive_attr_t attr, float beta) {
    PRIM_REQUIRE("beta", attr);
    attr->options.beta = beta;
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_rounding_mode(prim_primitive_attr_t attr,
                                                    prim_rounding_mode_t mode) {
    PRIM_REQUIRE("rounding mode", attr);
    if ((unsigned)mode > PRIM_ROUND_TOWARD_ZERO)
        return PRIM_INVALID("%d is not a rounding mode", (int)mode);
    attr->options.truncate = mode == PRIM_ROUND_TOWARD_ZERO;
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_saturation(prim_primitive_attr_t attr, int saturate) {
    PRIM_REQUIRE("saturation", attr);
    attr->options.overflow_f8 = !saturate;
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_attr_set_scratchpad_mode(prim_primitive_attr_t attr,
                                                      prim_scratchpad_mode_t mode) {
    PRIM_REQUIRE("scratchpad mode", attr);
    if ((unsigned)mode > PRIM_SCRATCHPAD_USER)
        return PRIM_INVALID("%d is not a scratchpad mode", (int)mode);
    attr->options.user_scratchpad = mode == PRIM_SCRATCHPAD_USER;
    return PRIM_SUCCESS;
}

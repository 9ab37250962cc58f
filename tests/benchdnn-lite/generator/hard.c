#include "hard.h"

#include <inttypes.h>

static const type_t *generate_type(builder_t *builder) {
    const type_t *type =
        get_type((prim_data_type_t)generate_integer(builder, FIRST_TYPE, LAST_TYPE));
    if (generate_bool(builder, 50))
        parse_type(choose_word(builder, "f32|f32|f16|bf16|s8|u8|f8_e4m3"), &type);
    return type;
}

/* forced: the type of all, or NULL. Returns one type for each tensor. */
static const type_t **generate_types(builder_t *builder, side_id_t side, const type_t *forced) {
    int tensor_count = builder->tensor_count[side];
    const type_t **types =
        arena_alloc(&builder->arena, (size_t)tensor_count, sizeof(const type_t *));
    int count = forced ? 1 : generate_value_count(builder, side);
    fprintf(builder->out, " --%cdt", *get_side_name(side));
    for (int i = 0; i < tensor_count; i++) {
        types[i] = i >= count ? types[0] : forced ? forced : generate_type(builder);
        if (i < count) fprintf(builder->out, "%c%s", i ? ':' : '=', types[i]->name);
    }
    return types;
}

static bool has_empty_output(const builder_t *builder) {
    for (int i = 0; i < builder->tensor_count[DST]; i++)
        if (multiply_dims(&builder->visible_shapes[DST][i]) == 0) return true;
    return false;
}

static prim_scale_rule_t generate_scale_rule(builder_t *builder) {
    if (has_empty_output(builder) || !generate_bool(builder, 18)) return PRIM_SCALES_GIVEN;
    /* The last two may come with a dst zero point, which a pad of zeros cannot have. */
    const prim_scale_rule_t rules[] = {PRIM_SCALES_ABSMAX, PRIM_SCALES_MX_FLOOR,
                                       PRIM_SCALES_MX_CEIL, PRIM_SCALES_MIN_MAX,
                                       PRIM_SCALES_SIGNED_MAX};
    return rules[generate_integer(builder, 0, builder->writes_zeros ? 2 : COUNT_OF(rules) - 1)];
}

static bool generate_compensation(builder_t *builder) {
    int rank = builder->shapes[DST]->rank;
    if (!(builder->driver->features & IS_REORDER) || builder->dst_table_masks || rank == 0 ||
        has_empty_output(builder) || !generate_bool(builder, 8))
        return false;
    int64_t kinds = generate_integer(builder, 1, 3);
    int64_t max_mask = (int64_t)get_low_mask((int)min64(rank, 4));
    fputs(" --oflag=", builder->out);
    if (kinds & 1)
        fprintf(builder->out, "s8s8_comp:%" PRId64 "%s", generate_integer(builder, 1, max_mask),
                kinds & 2 ? "+" : "");
    if (kinds & 2)
        fprintf(builder->out, "zp_comp:%" PRId64, generate_integer(builder, 1, max_mask));
    return true;
}

void generate_hard_problem(builder_t *builder) {
    if (!builder->driver)
        builder->driver = &drivers[generate_integer(builder, 0, driver_count - 1)];
    generate_hard_shapes(builder);
    bool is_same_table = generate_hard_indices(builder);
    bool has_compensation = generate_compensation(builder);
    prim_scale_rule_t rule = has_compensation ? PRIM_SCALES_GIVEN : generate_scale_rule(builder);
    const type_t *dst_type = has_compensation ? get_type(PRIM_S8) : nullptr;
    if (rule != PRIM_SCALES_GIVEN) dst_type = generate_rule_dst_type(builder, rule);
    bool inherits_type = generate_hard_layouts(builder, is_same_table, !dst_type);

    bool is_copy = !dst_type && generate_bool(builder, 40);
    if (is_copy || (is_same_table && !dst_type)) dst_type = generate_type(builder);
    const type_t **types[SIDES];
    types[SRC] = generate_types(builder, SRC, is_copy || is_same_table ? dst_type : nullptr);
    types[DST] = generate_types(builder, DST, inherits_type ? types[SRC][0] : dst_type);
    if (rule != PRIM_SCALES_GIVEN || (!is_copy && generate_bool(builder, 60)))
        generate_hard_quantization(builder, types, rule);
    if (!is_copy && generate_bool(builder, 15)) fputs(" --attr-round=trunc", builder->out);
    if (!is_copy && generate_bool(builder, 15)) fputs(" --attr-saturate=0", builder->out);
    if (generate_bool(builder, 15)) fputs(" --attr-scratchpad=user", builder->out);
    if (!has_compensation && generate_bool(builder, 15))
        fputs(" --runtime-dim-mask=1", builder->out);
    if (generate_bool(builder, 40))
        fprintf(builder->out, " --misalign=%" PRId64, generate_integer(builder, 1, 17));
}

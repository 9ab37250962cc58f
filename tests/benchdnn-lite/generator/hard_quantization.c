#include "hard.h"

#include "parameters.h"

#include <inttypes.h>

static const char scale_types[] = "f32|f32|f32|f32|f16|bf16|f8_e4m3|f8_e5m2";

/* The entries of --attr-scales and --attr-zero-points, as they are collected. */
typedef struct {
    builder_t *builder;
    side_id_t side;
    int index; /* or EVERY_TENSOR */
    const char *options[QUANT_ROLE_COUNT];
} entries_t;

const type_t *generate_rule_dst_type(builder_t *builder, prim_scale_rule_t rule) {
    const char *names = "f8_e4m3|f8_e4m3|f8_e5m2|f4_e2m1|s8|s8|s4";
    if (rule == PRIM_SCALES_MIN_MAX) names = "u8|u8|s8|u4|s4|u16|s16";
    if (rule == PRIM_SCALES_SIGNED_MAX) names = "s4|s8|u4|u8|s16";
    const type_t *type;
    parse_type(choose_word(builder, names), &type);
    return type;
}

/* single_mask: dimensions that must have a value for each index. */
static quant_t generate_quant_shape(builder_t *builder, int rank, uint32_t single_mask) {
    quant_t quant = {.mask = (uint32_t)generate_integer(builder, 0, (int64_t)get_low_mask(rank))};
    if (rank && generate_bool(builder, 45))
        quant.mask = 1U << generate_integer(builder, 0, rank - 1);
    if (generate_bool(builder, 25)) quant.mask = UINT32_MAX;
    quant.mask |= single_mask;
    if (rank == 0 || !generate_bool(builder, 40)) return quant;
    quant.groups.rank = (int)generate_integer(builder, 1, min64(rank, 3));
    for (int g = 0; g < quant.groups.rank; g++) {
        quant.groups.at[g] = generate_bool(builder, 50) ? 1 << generate_integer(builder, 0, 7)
                                                        : generate_integer(builder, 1, 7);
        if (!((quant.mask & ~single_mask) >> (rank - quant.groups.rank + g) & 1))
            quant.groups.at[g] = 1;
    }
    return quant;
}

static void add_entry(entries_t *entries, role_t role, const char *policy) {
    arena_t *arena = &entries->builder->arena;
    const char *name = get_side_name(entries->side);
    if (entries->index != EVERY_TENSOR && entries->builder->tensor_count[entries->side] > 1)
        name = arena_printf(arena, "m%s%d", name, entries->index);
    const char *before = entries->options[role];
    entries->options[role] =
        arena_printf(arena, "%s%s%s:%s", before, *before ? "+" : "", name, policy);
}

/* Only an entry for one tensor knows the counts that a layout depends on. */
static void add_shaped_entry(entries_t *entries, role_t role, const quant_t *quant,
                             const char *type) {
    builder_t *builder = entries->builder;
    const char *layout = "";
    if (entries->index != EVERY_TENSOR && generate_bool(builder, 20)) {
        constexpr prim_dim_t growth = 16;
        dims_t counts =
            count_quant_values(quant, &builder->shapes[entries->side][entries->index], nullptr);
        layout = generate_tag(builder, &counts, growth);
        if (counts.rank > 0 && generate_bool(builder, 40)) {
            dims_t strides = generate_strides(builder, &counts, entries->side, growth);
            layout = format_dims(builder, &strides);
        }
    }
    add_entry(entries, role,
              arena_printf(&builder->arena, "%d:%s%s%s%s%s", (int)quant->mask, type,
                           quant->groups.rank || *layout ? ":" : "",
                           format_dims(builder, &quant->groups), *layout ? ":" : "", layout));
}

static void generate_given_quant(entries_t *entries, role_t role, int rank, bool is_real) {
    builder_t *builder = entries->builder;
    if (!is_real && generate_bool(builder, 30)) {
        const char *values = role == SCALES ? "0.3|0.7|1|2|0.003921569|37.5" : "0|1|-3|128";
        add_entry(entries, role,
                  arena_printf(&builder->arena, "common:%s", choose_word(builder, values)));
        return;
    }
    quant_t quant = generate_quant_shape(builder, rank, 0);
    const char *types = is_real ? "f32|f32|f16|bf16" : "s32|s32|s16|u16|s8|u8|s4|u4";
    if (role == SCALES) types = generate_bool(builder, 10) ? "e8m0" : scale_types;
    add_shaped_entry(entries, role, &quant, choose_word(builder, types));
}

static void generate_computed_quants(entries_t *entries, prim_scale_rule_t rule, const type_t *type,
                                     int rank, uint32_t table_mask) {
    builder_t *builder = entries->builder;
    quant_t quant = generate_quant_shape(builder, rank, table_mask);
    bool is_mx = rule == PRIM_SCALES_MX_FLOOR || rule == PRIM_SCALES_MX_CEIL;
    add_shaped_entry(entries, SCALES, &quant,
                     is_mx && generate_bool(builder, 75) ? "e8m0"
                                                         : choose_word(builder, scale_types));
    if (rule == PRIM_SCALES_MIN_MAX)
        add_shaped_entry(entries, ZERO_POINTS, &quant,
                         generate_bool(builder, 50) ? "s32" : type->name);
    else if (type->kind == KIND_UNSIGNED)
        add_entry(entries, ZERO_POINTS, type->bits == 4 ? "common:8" : "common:128");
}

static void generate_side(entries_t *entries, const type_t **types, prim_scale_rule_t rule,
                          const bool has_role[QUANT_ROLE_COUNT]) {
    builder_t *builder = entries->builder;
    side_id_t side = entries->side;
    int count = builder->tensor_count[side];
    bool is_shared = count > MAX_INDIVIDUAL_TENSORS;
    int min_rank = PRIM_MAX_NDIMS;
    for (int i = 0; i < count; i++)
        min_rank = (int)min64(min_rank, builder->shapes[side][i].rank);
    for (int i = 0; i < (is_shared ? 1 : count); i++) {
        entries->index = is_shared ? EVERY_TENSOR : i;
        int rank = is_shared ? min_rank : builder->shapes[side][i].rank;
        if (side == DST && rule != PRIM_SCALES_GIVEN) {
            generate_computed_quants(entries, rule, types[i], rank,
                                     builder->dst_table_masks ? builder->dst_table_masks[i] : 0);
            continue;
        }
        if (has_role[SCALES] && !generate_bool(builder, 15))
            generate_given_quant(entries, SCALES, rank, false);
        bool is_real = side == SRC && generate_bool(builder, 20);
        if (has_role[ZERO_POINTS] && (is_real || is_integer(types[i])) &&
            !generate_bool(builder, 15))
            generate_given_quant(entries, ZERO_POINTS, rank, is_real);
    }
}

void generate_hard_quantization(builder_t *builder, const type_t **types[SIDES],
                                prim_scale_rule_t rule) {
    static const char *const rule_names[] = {"given",    "absmax",  "min_max",
                                             "mx_floor", "mx_ceil", "signed_max"};
    bool has_sum =
        rule == PRIM_SCALES_GIVEN && !builder->writes_zeros && generate_bool(builder, 20);
    if (has_sum)
        fprintf(builder->out, " --attr-post-ops=sum:%s", choose_word(builder, "1|0.5|-1.7|-3"));
    if (rule != PRIM_SCALES_GIVEN)
        fprintf(builder->out, " --attr-scale-rule=%s%s", rule_names[rule],
                choose_word(builder, "||:1e-10|:2.5"));
    bool has_zero_points = generate_bool(builder, 60);
    entries_t entries = {.builder = builder, .options = {"", ""}};
    for (entries.side = SRC; entries.side < SIDES; entries.side++) {
        bool takes_zero_points = entries.side == SRC || !(has_sum || builder->writes_zeros);
        bool has_role[QUANT_ROLE_COUNT];
        has_role[SCALES] = generate_bool(builder, 60);
        has_role[ZERO_POINTS] = has_zero_points && takes_zero_points && generate_bool(builder, 60);
        generate_side(&entries, types[entries.side], rule, has_role);
    }
    fprintf(builder->out, " --attr-scales=%s --attr-zero-points=%s", entries.options[SCALES],
            entries.options[ZERO_POINTS]);
}

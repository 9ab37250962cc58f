#include "options.h"

#include "tag.h"

#include <ctype.h>

typedef struct {
    settings_t *settings;
    arena_t *arena;
    const char *name;
    int variant; /* the side or kind, where two options share a parser */
} parser_t;

typedef struct {
    const char *name;
    bool (*parse)(const parser_t *parser, const char *value);
    int variant;
    unsigned needs;            /* driver features, of which one suffices */
    const char *default_value; /* NULL: absent */
} option_t;

static bool parse_types(const parser_t *parser, const char *value) {
    side_t *side = &parser->settings->sides[parser->variant];
    list_t names = split_text(parser->arena, value, ':');
    side->type_count = names.count;
    side->types = arena_alloc(parser->arena, (size_t)names.count, sizeof(const type_t *));
    for (int i = 0; i < names.count; i++)
        if (!parse_type(names.items[i], &side->types[i])) return false;
    return true;
}

static bool parse_tags(const parser_t *parser, const char *value) {
    list_t tags = parser->settings->sides[parser->variant].tags =
        split_text(parser->arena, value, ':');
    for (int i = 0; i < tags.count; i++) {
        bool open = strcmp(tags.items[i], "any") == 0 || strcmp(tags.items[i], "undef") == 0;
        if (open && parser->variant == SRC) return FAIL("a source cannot be '%s'", tags.items[i]);
        if (!open && !tag_check_syntax(tags.items[i])) return false;
    }
    return true;
}

static bool parse_strides(const parser_t *parser, const char *value) {
    side_t *side = &parser->settings->sides[parser->variant];
    list_t lists = split_text(parser->arena, value, ':');
    side->stride_count = lists.count;
    side->strides = arena_alloc(parser->arena, (size_t)lists.count, sizeof *side->strides);
    for (int i = 0; i < lists.count; i++)
        if (*lists.items[i] && !parse_dims(lists.items[i], -INT64_MAX, &side->strides[i]))
            return false;
    return true;
}

static bool parse_stride_pair(const parser_t *parser, const char *value) {
    list_t pair = split_text(parser->arena, value, ':');
    if (pair.count != SIDES) return FAIL("expected [SRC_STRIDES]:[DST_STRIDES]");
    parser_t side = *parser;
    for (side.variant = SRC; side.variant < SIDES; side.variant++)
        if (*pair.items[side.variant] && !parse_strides(&side, pair.items[side.variant]))
            return false;
    return true;
}

static bool parse_int(const char *value, int min, int max, int *result) {
    int64_t number;
    bool ok = parse_integer(value, min, max, &number);
    *result = (int)number;
    return ok;
}

static bool parse_axis(const parser_t *parser, const char *value) {
    return parse_int(value, -PRIM_MAX_NDIMS, PRIM_MAX_NDIMS - 1, &parser->settings->axis);
}

static bool parse_begin(const parser_t *parser, const char *value) {
    return parse_dims(value, INT64_MIN, &parser->settings->begin);
}

static bool parse_step(const parser_t *parser, const char *value) {
    return parse_dims(value, INT64_MIN, &parser->settings->step);
}

static bool parse_pad_mode(const parser_t *parser, const char *value) {
    int choice;
    bool ok = parse_choice(value, "zero|constant|edge|reflect|wrap|symmetric", &choice);
    parser->settings->pad_mode = (pad_mode_t)choice;
    return ok;
}

static bool parse_before(const parser_t *parser, const char *value) {
    return parse_dims(value, -INT64_MAX, &parser->settings->before);
}

static bool parse_after(const parser_t *parser, const char *value) {
    return parse_dims(value, -INT64_MAX, &parser->settings->after);
}

static bool parse_value_dims(const parser_t *parser, const char *value) {
    return parse_dims(value, 0, &parser->settings->value_dims);
}

static bool parse_repeats(const parser_t *parser, const char *value) {
    return parse_dims(value, 0, &parser->settings->repeats);
}

static bool parse_cross_engine(const parser_t *parser, const char *value) {
    int choice;
    bool ok = parse_choice(value, "none|cpu2gpu|gpu2cpu", &choice);
    parser->settings->cross_engine = (cross_engine_t)choice;
    return ok;
}

static bool parse_selector(const char *text, selector_t *selector) {
    const char *name = text + (*text == 'm');
    selector->side = starts_with(name, "dst") ? DST : SRC;
    selector->index = EVERY_TENSOR;
    if (!starts_with(name, "src") && !starts_with(name, "dst"))
        return FAIL("'%s' is not src, dst, msrc<i> or mdst<i>", text);
    const char *number = name + strlen("src");
    return (name == text && !*number) ||
           parse_int(number, 0, PRIM_MAX_TENSORS - 1, &selector->index);
}

static bool parse_policy(const char *text, uint32_t *mask) {
    static const char names[] =
        "common|host_scalar|per_dim_0|per_dim_1|per_dim_01|per_dim_2|per_dim_3|per_tensor";
    static const uint32_t masks[] = {0, 0, 1, 2, 3, 4, 8, UINT32_MAX};
    int choice;
    int64_t number;
    if (parse_choice(text, names, &choice))
        *mask = masks[choice];
    else if (parse_integer(text, INT32_MIN, UINT32_MAX, &number))
        *mask = (uint32_t)number;
    else
        return FAIL("'%s' is neither a decimal mask nor one of %s", text, names);
    return true;
}

static bool check_quant_value(const quant_t *quant, role_t kind) {
    if (kind == SCALES) return quant->value >= 0 || FAIL("a scale cannot be negative");
    const type_t *type = quant->type;
    return number_to_double(type, number_from_double(type, quant->value)) == quant->value ||
           FAIL("the zero point %g is not a value of %s", quant->value, type->name);
}

/* TAG, or STRIDES[@OFFSET] */
static bool parse_quant_layout(char *text, quant_t *quant) {
    if (isalpha((unsigned char)*text)) {
        quant->tag = text;
        return tag_check_syntax(text);
    }
    const char *strides = strsep(&text, "@");
    quant->is_inline = text != nullptr;
    return parse_dims(strides, -INT64_MAX, &quant->strides) &&
           (!text || parse_integer(text, 0, INT32_MAX, &quant->offset));
}

/* ARG:POLICY[:VALUE][:TYPE[:GROUPS[:LAYOUT]]] */
static bool parse_quant(list_t fields, role_t kind, quant_t *quant) {
    if (fields.count < 2) return FAIL("expected ARG:POLICY[:VALUE][:TYPE[:GROUPS[:LAYOUT]]]");
    if (!parse_selector(fields.items[0], &quant->selector) ||
        !parse_policy(fields.items[1], &quant->mask))
        return false;
    int next = 2;
    quant->has_value = next < fields.count && parse_real(fields.items[next], &quant->value);
    if (quant->has_value && quant->mask) return FAIL("a value needs the policy common");
    if (!quant->has_value) quant->value = 0;
    next += quant->has_value;
    quant->type = get_type(kind == SCALES ? PRIM_F32 : PRIM_S32);
    if (next < fields.count && !parse_type(fields.items[next++], &quant->type)) return false;
    const char *groups = next < fields.count ? fields.items[next++] : "";
    if (*groups && !parse_dims(groups, 1, &quant->groups)) return false;
    if (next < fields.count && !parse_quant_layout(fields.items[next++], quant)) return false;
    if (next < fields.count) return FAIL("'%s' follows the layout", fields.items[next]);
    return check_quant_value(quant, kind);
}

static bool parse_quants(const parser_t *parser, const char *value) {
    role_t kind = (role_t)parser->variant;
    list_t entries = split_text(parser->arena, value, '+');
    quant_t *quants = arena_alloc(parser->arena, (size_t)entries.count, sizeof *quants);
    parser->settings->quants[kind] = quants;
    parser->settings->quant_count[kind] = entries.count;
    for (int i = 0; i < entries.count; i++)
        if (!parse_quant(split_text(parser->arena, entries.items[i], ':'), kind, &quants[i]))
            return false;
    return true;
}

/* RULE[:MIN_AMAX] */
static bool parse_scale_rule(const parser_t *parser, const char *value) {
    list_t fields = split_text(parser->arena, value, ':');
    int choice;
    double min_amax = 0;
    if (fields.count > 2) return FAIL("expected RULE[:MIN_AMAX]");
    if (!parse_choice(fields.items[0], "given|absmax|min_max|mx_floor|mx_ceil|signed_max",
                      &choice) ||
        (fields.count > 1 && !parse_real(fields.items[1], &min_amax)))
        return false;
    parser->settings->scale_rule = (prim_scale_rule_t)choice;
    parser->settings->min_amax = (float)min_amax;
    return true;
}

/* KIND:MASK[+KIND:MASK] */
static bool parse_compensation(const parser_t *parser, const char *value) {
    list_t entries = split_text(parser->arena, value, '+');
    for (int i = 0; i < entries.count; i++) {
        list_t fields = split_text(parser->arena, entries.items[i], ':');
        int kind;
        int mask;
        if (fields.count != 2) return FAIL("expected s8s8_comp:MASK or zp_comp:MASK");
        if (!parse_choice(fields.items[0], "s8s8_comp|zp_comp", &kind) ||
            !parse_int(fields.items[1], 1, INT32_MAX, &mask))
            return false;
        parser->settings->compensation_masks[kind] = (uint32_t)mask;
    }
    return true;
}

/* ARG:AXIS:TABLE_EXTENTS[:INDEX_RANK] */
static bool parse_indexing(list_t fields, indexing_t *indexing) {
    if (fields.count < 3 || fields.count > 4)
        return FAIL("expected ARG:AXIS:TABLE_EXTENTS[:INDEX_RANK]");
    return parse_selector(fields.items[0], &indexing->selector) &&
           parse_int(fields.items[1], 0, PRIM_MAX_NDIMS - 1, &indexing->axis) &&
           parse_dims(fields.items[2], 0, &indexing->table_extents) &&
           (indexing->table_extents.rank > 0 || FAIL("TABLE_EXTENTS cannot be scalar")) &&
           parse_int(fields.count > 3 ? fields.items[3] : "1", 0, PRIM_MAX_NDIMS,
                     &indexing->index_rank);
}

static bool parse_indexings(const parser_t *parser, const char *value) {
    settings_t *settings = parser->settings;
    list_t entries = split_text(parser->arena, value, '+');
    settings->indexing_count = entries.count;
    settings->indexings = arena_alloc(parser->arena, (size_t)entries.count, sizeof(indexing_t));
    for (int i = 0; i < entries.count; i++)
        if (!parse_indexing(split_text(parser->arena, entries.items[i], ':'),
                            &settings->indexings[i]))
            return false;
    return true;
}

static bool parse_index_type(const parser_t *parser, const char *value) {
    int choice;
    return parse_choice(value, "s32|s64", &choice) &&
           parse_type(value, &parser->settings->index_type);
}

static bool parse_index_tag(const parser_t *parser, const char *value) {
    parser->settings->index_tag = value;
    return tag_check_syntax(value);
}

static bool parse_index_mode(const parser_t *parser, const char *value) {
    int choice;
    bool ok = parse_choice(value, "strict|from_end|skip_negative", &choice);
    parser->settings->index_mode = (prim_index_mode_t)choice;
    return ok;
}

static bool parse_index_values(const parser_t *parser, const char *value) {
    int choice;
    bool ok = parse_choice(value, "auto|random|distinct|repeated|sorted|invalid", &choice);
    parser->settings->index_values = (index_values_t)choice;
    return ok;
}

static bool parse_unique_indices(const parser_t *parser, const char *value) {
    return parse_bool(value, &parser->settings->has_unique_indices);
}

static bool parse_same_table(const parser_t *parser, const char *value) {
    return parse_bool(value, &parser->settings->has_same_table);
}

static bool parse_post_ops(const parser_t *parser, const char *value) {
    list_t fields = split_text(parser->arena, value, ':');
    double beta = 1;
    int zero_point = 0;
    const type_t *type = NULL;
    if (strcmp(fields.items[0], "sum") != 0 || fields.count > 4)
        return FAIL("expected sum[:SCALE[:ZERO_POINT[:TYPE]]]");
    if ((fields.count > 1 && !parse_real(fields.items[1], &beta)) ||
        (fields.count > 2 && !parse_int(fields.items[2], INT32_MIN, INT32_MAX, &zero_point)) ||
        (fields.count > 3 && !parse_type(fields.items[3], &type)))
        return false;
    parser->settings->beta = (float)beta;
    if (zero_point || type) parser->settings->unsupported = "a sum with a zero point or a type";
    return true;
}

static bool parse_switch(const char *value, const char *off_and_on, bool *on) {
    int choice;
    bool ok = parse_choice(value, off_and_on, &choice);
    *on = choice;
    return ok;
}

static bool parse_round(const parser_t *parser, const char *value) {
    return parse_switch(value, "nearest|trunc", &parser->settings->truncate);
}

static bool parse_saturate(const parser_t *parser, const char *value) {
    return parse_bool(value, &parser->settings->saturate);
}

static bool parse_scratchpad(const parser_t *parser, const char *value) {
    return parse_switch(value, "library|user", &parser->settings->user_scratchpad);
}

static bool parse_runtime_dims(const parser_t *parser, const char *value) {
    int64_t mask;
    bool ok = parse_integer(value, 0, UINT32_MAX, &mask);
    parser->settings->immediate = mask != 0;
    return ok;
}

static bool parse_misalign(const parser_t *parser, const char *value) {
    return parse_int(value, 0, 1 << 20, &parser->settings->misalign);
}

static bool mark_unsupported(const parser_t *parser, const char *value) {
    (void)value;
    parser->settings->unsupported = arena_printf(parser->arena, "--%s", parser->name);
    return true;
}

/* oneDNN's thread contexts would change the number of threads. */
static bool parse_thread_context(const parser_t *parser, const char *value) {
    return strcmp(value, "auto") == 0 || mark_unsupported(parser, value);
}

/* For oneDNN's options that cannot change what a move writes. */
static bool ignore_option(const parser_t *parser, const char *value) {
    (void)parser;
    (void)value;
    return true;
}

static const option_t options[] = {
    {"sdt", parse_types, SRC, 0, "f32"},
    {"ddt", parse_types, DST, 0, "f32"},
    {"stag", parse_tags, SRC, 0, "abx"},
    {"dtag", parse_tags, DST, 0, NULL},
    {"axis", parse_axis, 0, HAS_AXIS | HAS_INDEX_SHAPE, "1"},
    {"begin", parse_begin, 0, HAS_RANGE, NULL},
    {"step", parse_step, 0, HAS_RANGE, NULL},
    {"pad-mode", parse_pad_mode, 0, HAS_BORDERS, "zero"},
    {"before", parse_before, 0, HAS_BORDERS, NULL},
    {"after", parse_after, 0, HAS_BORDERS, NULL},
    {"value-dims", parse_value_dims, 0, HAS_BORDERS, NULL},
    {"repeats", parse_repeats, 0, HAS_REPEATS, NULL},
    {"strides", parse_stride_pair, 0, 0, NULL},
    {"src-strides", parse_strides, SRC, 0, NULL},
    {"dst-strides", parse_strides, DST, 0, NULL},
    {"attr-indices", parse_indexings, 0, TAKES_INDICES, NULL},
    {"idt", parse_index_type, 0, ANY_INDICES, "s32"},
    {"itag", parse_index_tag, 0, ANY_INDICES, "abx"},
    {"index-mode", parse_index_mode, 0, ANY_INDICES, "strict"},
    {"index-values", parse_index_values, 0, ANY_INDICES, "auto"},
    {"attr-unique-indices", parse_unique_indices, 0, ANY_INDICES, "0"},
    {"same-table", parse_same_table, 0, IS_REORDER | HAS_PAIRS, "0"},
    {"oflag", parse_compensation, 0, IS_REORDER, NULL},
    {"cross-engine", parse_cross_engine, 0, IS_REORDER | HAS_PAIRS, "none"},
    {"attr-scales", parse_quants, SCALES, 0, NULL},
    {"attr-zero-points", parse_quants, ZERO_POINTS, 0, NULL},
    {"attr-scale-rule", parse_scale_rule, 0, 0, "given"},
    {"attr-post-ops", parse_post_ops, 0, 0, NULL},
    {"attr-round", parse_round, 0, 0, "nearest"},
    {"attr-saturate", parse_saturate, 0, 0, "1"},
    {"attr-scratchpad", parse_scratchpad, 0, 0, "library"},
    {"attr-fpmath", ignore_option, 0, 0, "strict"},
    {"attr-acc-mode", ignore_option, 0, 0, "strict"},
    {"attr-deterministic", ignore_option, 0, 0, "false"},
    {"attr-dropout", mark_unsupported, 0, 0, NULL},
    {"attr-rounding-mode", mark_unsupported, 0, 0, NULL},
    {"attr-precomputed-reductions", mark_unsupported, 0, 0, NULL},
    {"ctx-init", parse_thread_context, 0, 0, "auto"},
    {"ctx-exe", parse_thread_context, 0, 0, "auto"},
    {"runtime-dim-mask", parse_runtime_dims, 0, 0, "0"},
    {"misalign", parse_misalign, 0, 0, "0"},
};
_Static_assert(COUNT_OF(options) == OPTION_COUNT, "OPTION_COUNT counts the table's rows");

int option_find(const char *name) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (strcmp(name, options[i].name) == 0) return i;
    return -1;
}

bool option_applies(int option, const driver_t *driver) {
    return !options[option].needs || (options[option].needs & driver->features) != 0;
}

static bool parse_option(const option_t *option, const char *value, settings_t *settings,
                         arena_t *arena) {
    parser_t parser = {settings, arena, option->name, option->variant};
    return !value || !*value || option->parse(&parser, value);
}

bool option_check_value(int option, const char *value) {
    settings_t settings = {0};
    arena_t arena = {0};
    bool ok = parse_option(&options[option], value, &settings, &arena);
    arena_free(&arena);
    return ok;
}

bool case_has_value(const case_t *text, const char *name) {
    const char *value = text->values[option_find(name)];
    return value && *value;
}

/* A default of `undef` would discard a type that --ddt asks for, and so becomes `any`. */
static bool has_default_dtag_of_any(const case_t *text) {
    return case_has_value(text, "ddt") && strcmp(text->driver->default_dtag, "undef") == 0;
}

static const char *get_default_value(const case_t *text, const option_t *option) {
    if (option->parse == parse_tags && option->variant == DST) {
        /* The library chooses no layout for a table. */
        if (case_has_value(text, "attr-indices")) return "abx";
        return has_default_dtag_of_any(text) ? "any" : text->driver->default_dtag;
    }
    if (option->parse == parse_axis && text->driver->features & HAS_INDEX_SHAPE) return "0";
    return option->default_value ? option->default_value : "";
}

static const char *get_option_value(const case_t *text, int option) {
    const char *value = text->values[option];
    return value && *value ? value : get_default_value(text, &options[option]);
}

const char *case_get_value(const case_t *text, const char *name) {
    int option = option_find(name);
    return option_applies(option, text->driver) ? get_option_value(text, option) : "";
}

void case_set_value(case_t *text, const char *name, const char *value) {
    text->values[option_find(name)] = value;
}

/* Even a default --ddt must be repeated where it decides between `any` and `undef`. */
static bool is_ddt_significant(const case_t *text) {
    const char *tag = case_get_value(text, "dtag");
    return has_default_dtag_of_any(text) && (strcmp(tag, "any") == 0 || strcmp(tag, "undef") == 0);
}

const char *case_describe(const case_t *text, arena_t *arena, const char *prefix,
                          bool with_defaults) {
    const char *line = "";
    for (int i = 0; i < OPTION_COUNT; i++) {
        const option_t *option = &options[i];
        /* As in benchdnn, a reorder always shows its types and tags. */
        bool always =
            with_defaults || ((text->driver->features & IS_REORDER) &&
                              (option->parse == parse_types || option->parse == parse_tags));
        bool shown = always ||
                     strcmp(get_option_value(text, i), get_default_value(text, option)) != 0 ||
                     (strcmp(option->name, "ddt") == 0 && is_ddt_significant(text));
        if (shown && option_applies(i, text->driver) && starts_with(option->name, prefix))
            line = arena_printf(arena, "%s --%s=%s", line, option->name, get_option_value(text, i));
    }
    return line + (*line == ' ');
}

bool settings_parse(settings_t *settings, arena_t *arena, const case_t *text) {
    *settings = (settings_t){0};
    for (int d = 0; d < PRIM_MAX_NDIMS; d++)
        settings->repeats.at[d] = 1;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (!parse_option(&options[i], get_option_value(text, i), settings, arena)) return false;
    return true;
}

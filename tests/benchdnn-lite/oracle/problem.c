#include "problem.h"

#include "parameters.h"
#include "tag.h"

static char *remove_quotes(char *name) {
    size_t length = strlen(name);
    if (length <= 2 || name[0] != '"' || name[length - 1] != '"') return name;
    name[length - 1] = '\0';
    return name + 1;
}

static void split_name(problem_t *problem) {
    char *shapes = arena_printf(&problem->arena, "%s", problem->text.problem);
    char *mark = strchr(shapes, 'n');
    problem->shapes = shapes;
    problem->name = mark ? remove_quotes(mark + 1) : "";
    if (mark) mark[mark > shapes && mark[-1] == '_' ? -1 : 0] = 0;
}

static bool parse_shapes(problem_t *problem, dims_t **shapes, int *count) {
    list_t items = split_text(&problem->arena, problem->shapes, ':');
    int64_t *repeats = arena_alloc(&problem->arena, (size_t)items.count, sizeof *repeats);
    int64_t total = 0;
    for (int i = 0; i < items.count; i++) {
        char *repeat = items.items[i];
        strsep(&repeat, "*");
        if (!parse_integer(repeat ? repeat : "1", 1, PRIM_MAX_TENSORS, &repeats[i])) return false;
        total += repeats[i];
    }
    if (total > PRIM_MAX_TENSORS) return FAIL("it has over %d tensors", PRIM_MAX_TENSORS);
    *shapes = arena_alloc(&problem->arena, (size_t)total, sizeof **shapes);
    *count = 0;
    for (int i = 0; i < items.count; i++) {
        dims_t dims = {0};
        if (!parse_dims(items.items[i], 0, &dims)) return false;
        while (repeats[i]--)
            (*shapes)[(*count)++] = dims;
    }
    return true;
}

static bool check_counts(const side_t *side, int tensor_count, const char *noun) {
    const char *kinds[] = {"types", "tags", "stride lists"};
    int counts[] = {side->type_count, side->tags.count, side->stride_count};
    for (int k = 0; k < COUNT_OF(counts); k++)
        if (counts[k] > 1 && counts[k] != tensor_count)
            return FAIL("%d %s are given for %d %s(s)", counts[k], kinds[k], tensor_count, noun);
    return true;
}

/* An option gives one value for all of a side's tensors, or one each. */
static int select_entry(int count, int index) {
    return count > 1 ? index : 0;
}

static bool describe_tensor(problem_t *problem, const side_t *side, int index, tensor_t *tensor) {
    tensor->type = side->types[select_entry(side->type_count, index)];
    tensor->tag = side->tags.items[select_entry(side->tags.count, index)];
    const dims_t *strides =
        side->stride_count ? &side->strides[select_entry(side->stride_count, index)] : NULL;
    /* A layout that is written once for both sources is not meant for the value. */
    if (problem->text.driver->features & HAS_BORDERS && index == PAD_VALUE) {
        bool is_scalar = tensor->layout.dims.rank == 0;
        if (is_scalar || side->tags.count == 1) tensor->tag = "abx";
        if (is_scalar || side->stride_count == 1) strides = NULL;
    }
    if (strides && strides->rank > 0) {
        tensor->origin = GIVEN_BY_STRIDES;
        return layout_apply_strides(&tensor->layout, strides);
    }
    bool undefined = strcmp(tensor->tag, "undef") == 0;
    if (!undefined && strcmp(tensor->tag, "any") != 0)
        return tag_apply(tensor->tag, &tensor->layout);
    if (undefined) tensor->type = problem->tensors[0].type;
    tensor->origin = LEFT_TO_LIBRARY;
    return layout_pack(&tensor->layout, NULL);
}

static bool describe_side(problem_t *problem, side_id_t id, int first, int end) {
    const side_t *side = &problem->settings.sides[id];
    if (!check_counts(side, end - first, id == SRC ? "source" : "output")) return false;
    for (int i = first; i < end; i++)
        if (!describe_tensor(problem, side, i - first, &problem->tensors[i]))
            return FAIL("%s: %s", problem_name_tensor(problem, &problem->tensors[i]),
                        get_last_failure());
    return true;
}

const char *problem_describe_dst_types(problem_t *problem) {
    const side_t *side = &problem->settings.sides[DST];
    int count = (int)max64(side->type_count, side->tags.count);
    const tensor_t *dsts = &problem->tensors[problem->src_count];
    bool is_as_given = true;
    for (int i = 0; i < count; i++)
        is_as_given &= dsts[i].type == side->types[select_entry(side->type_count, i)];
    if (is_as_given) return case_get_value(&problem->text, "ddt");
    char *names = arena_alloc(&problem->arena, (size_t)count, sizeof ":f8_e5m2");
    char *end = names;
    for (int i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? ":" : ""), dsts[i].type->name);
    return names;
}

/* The library derives outputs only where they are alike, and the joined sources have one type. */
static bool can_omit_outputs(const problem_t *problem) {
    for (int i = 1; problem->text.driver->features & JOINS && i < problem->src_count; i++)
        if (problem->tensors[i].type != problem->tensors[0].type) return false;
    const tensor_t *first = &problem->tensors[problem->src_count];
    for (const tensor_t *dst = first; dst < problem->tensors + problem->tensor_count; dst++)
        if (dst->indexing || dst->origin != LEFT_TO_LIBRARY || strcmp(dst->tag, "undef") != 0 ||
            dst->layout.dims.at[problem->axis] != first->layout.dims.at[problem->axis])
            return false;
    return problem->text.driver->features &
           (HAS_AXIS | HAS_BORDERS | HAS_REPEATS | HAS_INDEX_SHAPE);
}

bool problem_init(problem_t *problem, const case_t *text) {
    *problem = (problem_t){.text = *text};
    split_name(problem);
    dims_t *shapes;
    int shape_count;
    if (!settings_parse(&problem->settings, &problem->arena, text) ||
        !parse_shapes(problem, &shapes, &shape_count) ||
        !text->driver->shape(problem, shapes, shape_count) || !attach_indices(problem) ||
        !describe_side(problem, SRC, 0, problem->src_count) ||
        !describe_side(problem, DST, problem->src_count, problem->tensor_count) ||
        !attach_parameters(problem))
        return false;
    /* A reproducer must not name a type that `undef` has replaced. */
    if (strstr(case_get_value(text, "dtag"), "undef") &&
        (case_has_value(text, "ddt") || text->driver->features & IS_REORDER))
        case_set_value(&problem->text, "ddt", problem_describe_dst_types(problem));
    problem->omits_outputs = can_omit_outputs(problem);
    return true;
}

void problem_free(problem_t *problem) {
    arena_free(&problem->arena);
}

const char *problem_name_tensor(problem_t *problem, const tensor_t *tensor) {
    static const char *const prefixes[] = {[SCALES] = "the scales of ",
                                           [ZERO_POINTS] = "the zero points of ",
                                           [INDICES] = "the indices of ",
                                           [COMPENSATION] = "the compensation of ",
                                           [DATA] = ""};
    bool is_dst = is_output(problem, tensor->index);
    return arena_printf(&problem->arena, "%s%s %d", prefixes[tensor->role],
                        is_dst ? "output" : "source",
                        tensor->index - (is_dst ? problem->src_count : 0));
}

dims_t get_visible_dims(const tensor_t *tensor) {
    const indexing_t *indexing = tensor->indexing;
    if (!indexing) return tensor->layout.dims;
    return replace_dims(&tensor->layout.dims, indexing->axis, indexing->table_extents.rank,
                        &tensor->parameters[INDICES]->layout.dims);
}

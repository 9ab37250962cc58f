#include "hard.h"

constexpr int MAX_TABLE_AXES = 3;

typedef struct {
    bool needs_distinct_rows, is_same_table;
    const char *separator; /* before the next entry of --attr-indices */
} index_options_t;

/* Chooses dimensions that every one of these tensors has. False if a table's rank would not fit. */
static bool generate_indexing(builder_t *builder, const dims_t *shapes, int count,
                              const index_options_t *options, indexing_t *indexing) {
    int min_rank = PRIM_MAX_NDIMS;
    int max_rank = 0;
    for (int i = 0; i < count; i++) {
        min_rank = (int)min64(min_rank, shapes[i].rank);
        max_rank = (int)max64(max_rank, shapes[i].rank);
    }
    unsigned features = builder->driver->features;
    int axis = generate_bool(builder, 55) ? (int)generate_integer(builder, 0, min_rank) : 0;
    int end = features & HAS_AXIS && axis <= builder->axis ? builder->axis : min_rank;
    int index_rank =
        (int)min64(generate_bool(builder, 35) ? generate_integer(builder, 0, 3) : 1, end - axis);
    int axis_count = generate_bool(builder, 35) && !(features & HAS_INDEX_SHAPE)
                         ? (int)generate_integer(builder, 2, MAX_TABLE_AXES)
                         : 1;
    if (max_rank == PRIM_MAX_NDIMS && index_rank == 0) {
        if (!(features & HAS_INDEX_SHAPE)) return false;
        axis = 0;
        index_rank = 1;
    }
    axis_count = (int)min64(axis_count, PRIM_MAX_NDIMS - max_rank + index_rank);

    prim_dim_t index_count = 1;
    prim_dim_t min_index_count = INT64_MAX;
    for (int i = 0; i < count; i++) {
        dims_t index_dims = select_dims(&shapes[i], axis, index_rank);
        index_count = max64(index_count, multiply_dims(&index_dims));
        min_index_count = min64(min_index_count, multiply_dims(&index_dims));
    }
    /* One large table for small indices would multiply the size of the problem. */
    if (index_count > 16 * max64(min_index_count, 1) && count > 1) return false;
    prim_dim_t row_count = generate_integer(builder, options->needs_distinct_rows ? index_count : 1,
                                            2 * index_count + 2)
                           << options->is_same_table;
    *indexing =
        (indexing_t){.axis = axis, .index_rank = index_rank, .table_extents.rank = axis_count};
    for (int a = axis_count - 1; a >= 0; a--) {
        prim_dim_t extent =
            a == 0 ? row_count : min64(generate_log_uniform(builder, 1, 16), row_count);
        indexing->table_extents.at[a] = extent;
        row_count = (row_count + extent - 1) / extent;
    }
    return true;
}

/* index: a tensor of the side, or EVERY_TENSOR. */
static void add_indexing(builder_t *builder, side_id_t side, int index, const indexing_t *indexing,
                         index_options_t *options) {
    if (index == EVERY_TENSOR)
        fprintf(builder->out, "%s%s", options->separator, get_side_name(side));
    else
        fprintf(builder->out, "%sm%s%d", options->separator, get_side_name(side), index);
    fprintf(builder->out, ":%d:", indexing->axis);
    print_dims(builder, &indexing->table_extents);
    fprintf(builder->out, ":%d", indexing->index_rank);
    options->separator = "+";
    for (int i = 0; i < builder->tensor_count[side]; i++)
        if (index == EVERY_TENSOR || index == i) set_table_shape(builder, side, i, indexing);
}

static void generate_side_indices(builder_t *builder, side_id_t side, index_options_t *options) {
    const dims_t *shapes = builder->visible_shapes[side];
    int count = builder->tensor_count[side];
    indexing_t indexing;
    if (generate_value_count(builder, side) == 1) {
        if (generate_indexing(builder, shapes, count, options, &indexing))
            add_indexing(builder, side, EVERY_TENSOR, &indexing, options);
        return;
    }
    for (int i = 0; i < count; i++)
        if (generate_bool(builder, 75) &&
            generate_indexing(builder, &shapes[i], 1, options, &indexing))
            add_indexing(builder, side, i, &indexing, options);
}

static void generate_tables(builder_t *builder, index_options_t *options) {
    unsigned features = builder->driver->features;
    indexing_t indexing;
    if (features & HAS_INDEX_SHAPE) {
        side_id_t side = features & SCATTERS ? DST : SRC;
        generate_indexing(builder, builder->shapes[side], 1, options, &indexing);
        set_table_shape(builder, side, 0, &indexing);
        fprintf(builder->out, " --axis=%d",
                indexing.axis - (generate_bool(builder, 25) ? builder->shapes[side]->rank : 0));
    } else if (features & HAS_AXIS) {
        generate_side_indices(builder, features & JOINS ? DST : SRC, options);
    } else if (options->is_same_table) {
        options->is_same_table =
            generate_indexing(builder, builder->shapes[SRC], 1, options, &indexing);
        for (side_id_t side = SRC; side < SIDES && options->is_same_table; side++)
            add_indexing(builder, side, EVERY_TENSOR, &indexing, options);
    } else {
        int64_t side_mask = generate_integer(builder, 1, 3);
        for (side_id_t side = SRC; side < SIDES; side++)
            if (side_mask >> side & 1) generate_side_indices(builder, side, options);
    }
}

bool generate_hard_indices(builder_t *builder) {
    unsigned features = builder->driver->features;
    if (!(features & HAS_INDEX_SHAPE) && !(features & TAKES_INDICES && generate_bool(builder, 25)))
        return false;
    const char *values =
        choose_word(builder, "random|random|random|distinct|repeated|sorted|invalid");
    bool is_unique = generate_bool(builder, 15);
    index_options_t options = {.needs_distinct_rows = is_unique || strcmp(values, "distinct") == 0,
                               .is_same_table = features & IS_REORDER && generate_bool(builder, 20),
                               .separator = " --attr-indices="};
    generate_tables(builder, &options);
    const char *type = choose_word(builder, "s32|s64");
    fprintf(builder->out, " --idt=%s --index-values=%s --index-mode=%s", type, values,
            choose_word(builder, "strict|from_end|skip_negative"));
    if (generate_bool(builder, 15))
        fprintf(builder->out, " --itag=%s", choose_word(builder, "xba|ABx2b3a"));
    if (is_unique) fputs(" --attr-unique-indices=1", builder->out);
    if (options.is_same_table) fputs(" --same-table=1", builder->out);
    return options.is_same_table;
}

/* Every method of indexed moves and of computed scales, and every way of sharing them among
 * threads, against ref. */
#include "support/literal_case.h"

#include <math.h>
#include <string.h>

enum { MAX_ARGS = 8, WORKER_COUNT = 3 };

typedef struct {
    const char *indices; /* NULL for none */
    int axis, axis_count;
    int scale_mask, zero_point_mask; /* 0 for none */
    const char *groups;
    bool has_common_scale;
} side_t;

typedef struct {
    const char *src, *dst;
    side_t from, to;
    float beta;
    prim_scale_rule_t rule;
    bool has_special_values; /* the source has a few NaNs and infinities */
} move_t;

typedef enum { DISTINCT, RANDOM, RANDOM_WITH_PADDING } pattern_t;

typedef struct {
    int count;
    prim_exec_arg_t args[MAX_ARGS];
    uint8_t *old_values[MAX_ARGS];
} arguments_t;

static void set_side(prim_primitive_attr_t attr, int arg, const side_t *side, pattern_t pattern) {
    if (side->indices)
        CHECK_OK(prim_primitive_attr_set_indices(
            attr, arg, desc(side->indices), side->axis, side->axis_count ? side->axis_count : 1,
            pattern == RANDOM_WITH_PADDING ? PRIM_INDEX_SKIP_NEGATIVE : PRIM_INDEX_FROM_END));
    if (side->scale_mask || side->has_common_scale)
        set_parameter(attr, PRIM_ARG_SCALES(arg), side->scale_mask, side->groups, PRIM_F16);
    if (side->zero_point_mask)
        set_parameter(attr, PRIM_ARG_ZERO_POINTS(arg), side->zero_point_mask, side->groups,
                      PRIM_U4);
}

/* row_count: of the table, if these are indices; else 0. */
static uint8_t *generate_values(const prim_memory_desc_t *md, int arg, int64_t row_count,
                                pattern_t pattern) {
    const size_t size = prim_memory_desc_get_size(md);
    uint8_t *bytes = allocate(size, 1);
    for (int64_t i = 0; i < (int64_t)size * 8 / prim_data_type_get_bits(md->data_type); i++) {
        const uint64_t bits = hash((uint64_t)i << 32 | (uint32_t)arg);
        int64_t value = (int64_t)(bits % 13) + 1;
        /* The first source scale is negative. Larger values are rarer, so that groups differ. */
        if (arg == PRIM_ARG_SCALES(SRC) && i == 0) value = -value;
        if (arg == SRC)
            value = (bits >> 32 & 1 ? -value : value) * (1 + __builtin_ctzll(bits >> 33 | 1 << 20));
        if (row_count > 0)
            value = pattern == DISTINCT ? i * 7919 % row_count : (int64_t)(bits >> 8) % row_count;
        if (row_count > 0 && pattern != DISTINCT && bits % 4 == 0) value -= row_count;
        set_element(bytes, md->data_type, i, number_encode(md->data_type, (double)value));
    }
    return bytes;
}

static void add_side_arguments(arguments_t *arguments, prim_primitive_desc_t pd, int tensor,
                               const side_t *side, pattern_t pattern) {
    const int ids[] = {tensor, PRIM_ARG_SCALES(tensor), PRIM_ARG_ZERO_POINTS(tensor),
                       PRIM_ARG_INDICES(tensor)};
    const prim_dim_t *dims = prim_primitive_desc_get_md(pd, tensor)->dims + side->axis;
    const int64_t row_count = dims[0] * (side->axis_count == 2 ? dims[1] : 1);
    for (int i = 0; i < COUNT_OF(ids); i++) {
        const prim_memory_desc_t *md = prim_primitive_desc_get_md(pd, ids[i]);
        if (!md) continue;
        prim_memory_t memory = new_memory(md, PRIM_MEMORY_ALLOCATE);
        uint8_t *values = generate_values(
            md, ids[i], ids[i] == PRIM_ARG_INDICES(tensor) ? row_count : 0, pattern);
        upload(memory, values);
        arguments->old_values[arguments->count] = values;
        arguments->args[arguments->count++] = (prim_exec_arg_t){ids[i], memory};
    }
}

static void add_special_values(arguments_t *arguments) {
    const double specials[] = {NAN, -NAN, INFINITY, -INFINITY};
    const prim_memory_desc_t *md = prim_memory_get_md(arguments->args[0].memory);
    const uint64_t count =
        prim_memory_desc_get_size(md) * 8 / prim_data_type_get_bits(md->data_type);
    for (int i = 0; i < COUNT_OF(specials); i++) {
        const uint64_t sign =
            signbit(specials[i]) ? (uint64_t)1 << (prim_data_type_get_bits(md->data_type) - 1) : 0;
        set_element(arguments->old_values[0], md->data_type, (int64_t)(hash((uint64_t)i) % count),
                    number_encode(md->data_type, specials[i]) | sign);
    }
}

/* With 0 workers, on the stream's own threads. Workers run last to first. */
static void run_move(prim_primitive_t primitive, const arguments_t *arguments, int worker_count) {
    for (int a = 0; a < arguments->count; a++)
        upload(arguments->args[a].memory, arguments->old_values[a]);
    for (int worker = worker_count ? worker_count - 1 : 0; worker >= 0; worker--) {
        prim_stream_t stream = new_stream();
        if (worker_count) CHECK_OK(prim_stream_set_worker(stream, worker, worker_count));
        CHECK_OK(prim_primitive_execute(primitive, stream, arguments->count, arguments->args));
        CHECK_OK(prim_stream_wait(stream));
    }
}

/* contents: by argument. */
static bool has_contents(const arguments_t *arguments, uint8_t *const *contents) {
    for (int a = 0; a < arguments->count; a++) {
        prim_memory_t memory = arguments->args[a].memory;
        if (memcmp(download(memory), contents[a],
                   prim_memory_desc_get_size(prim_memory_get_md(memory))) != 0)
            return false;
    }
    return true;
}

static void check_move(const move_t *move, pattern_t pattern) {
    const size_t mark = owner_mark();
    test_note("%s to %s, index pattern %d", move->src, move->dst, (int)pattern);
    prim_primitive_attr_t attr = new_attr();
    set_side(attr, SRC, &move->from, pattern);
    set_side(attr, DST, &move->to, pattern);
    CHECK_OK(prim_primitive_attr_set_beta(attr, move->beta));
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, DST, move->rule, 0));
    prim_primitive_desc_t pd = create_reorder(move->src, move->dst, attr);
    const bool is_cpu = test_engine_kind() == PRIM_CPU;
    if (is_cpu) CHECK_CONTAINS(prim_primitive_desc_get_impl_name(pd), "simd");
    arguments_t arguments = {};
    add_side_arguments(&arguments, pd, SRC, &move->from, pattern);
    add_side_arguments(&arguments, pd, DST, &move->to, pattern);
    if (move->has_special_values) add_special_values(&arguments);
    prim_primitive_t first = new_primitive(pd);
    while (prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS) {
    }
    run_move(new_primitive(pd), &arguments, 0);
    CHECK(!has_contents(&arguments, arguments.old_values));
    uint8_t *expected[MAX_ARGS];
    for (int a = 0; a < arguments.count; a++)
        expected[a] = download(arguments.args[a].memory);
    const int worker_counts[] = {0, 1, WORKER_COUNT};
    for (int i = 0; i < (is_cpu ? COUNT_OF(worker_counts) : 1); i++) {
        run_move(first, &arguments, worker_counts[i]);
        CHECK(has_contents(&arguments, expected));
    }
    release_since(mark);
}

static void check_patterns(const move_t *move) {
    const pattern_t last = move->from.indices || move->to.indices ? RANDOM_WITH_PADDING : DISTINCT;
    for (pattern_t pattern = DISTINCT; pattern <= last; pattern++)
        check_move(move, pattern);
}

#define CHECK_MOVE(...) check_patterns(&(move_t){__VA_ARGS__})

/* A gather from the table, and a scatter into it. */
static void check_both_directions(const char *table, const char *other, side_t side, float beta) {
    CHECK_MOVE(.src = table, .dst = other, .from = side, .beta = beta);
    side.zero_point_mask = beta == 0 ? side.zero_point_mask : 0;
    CHECK_MOVE(.src = other, .dst = table, .to = side, .beta = beta);
}

#define CHECK_TABLE(table, other, ...) check_both_directions(table, other, (side_t){__VA_ARGS__}, 0)

TEST(indexed_kernels, copy_rows_of_every_length) {
    force_threads();
    const int lengths[] = {1, 2, 3, 4, 7, 8, 13, 16, 17, 32, 33, 100};
    for (int i = 0; i < COUNT_OF(lengths); i++)
        CHECK_TABLE(format("u8 400x%d", lengths[i]), format("u8 300x%d", lengths[i]),
                    .indices = "s32 300");
    CHECK_TABLE("u4 400x6", "u4 300x6", .indices = "s64 300");
    CHECK_TABLE("f32 400x3x2 strides=12x4x1", "f32 300x3x2", .indices = "s64 300 strides=2");
    CHECK_TABLE("f16 50x40 ba", "f16 6x5x40", .indices = "s32 6x5 ba");
    CHECK_TABLE("f32 9000", "f32 5000", .indices = "s64 5000");
}

TEST(indexed_kernels, convert_short_and_long_rows) {
    force_threads();
    const int lengths[] = {1, 6, 40, 130};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        CHECK_TABLE(format("bf16 400x%d", lengths[i]), format("f32 270x%d", lengths[i]),
                    .indices = "s32 270");
        CHECK_TABLE(format("s8 90x%d", lengths[i]), format("f16 70x%d", lengths[i]),
                    .indices = "s32 70", .scale_mask = 1);
    }
    CHECK_TABLE("u4 90x64", "f32 70x64", .indices = "s32 70", .scale_mask = 3, .zero_point_mask = 3,
                .groups = "32");
    CHECK_TABLE("u8 90x48", "f32 70x48", .indices = "s32 70", .scale_mask = 3, .zero_point_mask = 3,
                .groups = "3x16");
    CHECK_TABLE("s4 90x5", "f32 70x5", .indices = "s32 70");
    CHECK_TABLE("f16 90x5x3 aBc4b", "f32 70x5x3 Acb8a", .indices = "s32 70");
}

TEST(indexed_kernels, accumulate_with_beta) {
    force_threads();
    const side_t side = {.indices = "s32 300"};
    check_both_directions("f32 40", "f32 300", side, 0.5f);
    check_both_directions("f32 400x3", "f32 300x3", side, 1);
    check_both_directions("f32 400x20", "f32 300x20", side, 0.5f);
    check_both_directions("s32 40x2", "s8 300x2", side, 1);
}

TEST(indexed_kernels, index_an_inner_axis) {
    force_threads();
    CHECK_TABLE("f32 200x16", "f32 200x3", .indices = "s32 3", .axis = 1);
    CHECK_TABLE("f32 3x700", "f32 3x600", .indices = "s32 600", .axis = 1);
    CHECK_TABLE("f16 5x17x9x2 strides=400x20x2x1", "f32 5x17x7x2", .indices = "s64 7", .axis = 2,
                .scale_mask = 3);
    CHECK_TABLE("u4 70x9", "u8 70x5", .indices = "s32 5", .axis = 1);
}

TEST(indexed_kernels, serve_paged_caches) {
    force_threads();
    CHECK_TABLE("bf16 9x4x3x64 acbd", "bf16 20x3x64", .indices = "s64 20", .axis_count = 2);
    CHECK_TABLE("f8_e4m3 9x5x3x64 acbd", "bf16 20x3x64", .indices = "s64 20", .axis_count = 2,
                .scale_mask = 4);
    CHECK_MOVE(.src = "f16 30x100", .dst = "f16 25x100", .from = {.indices = "s32 20"},
               .to = {.indices = "s64 20"});
    CHECK_MOVE(.src = "u8 30x20", .dst = "f32 15x25", .from = {.indices = "s32 15"},
               .to = {.indices = "s32 20", .axis = 1});
}

TEST(indexed_kernels, divide_a_few_long_rows) {
    force_threads();
    CHECK_TABLE("f32 9x3001", "f32 5x3001", .indices = "s32 5");
    CHECK_TABLE("u4 9x3x1000", "bf16 5x3x1000", .indices = "s32 5");
    CHECK_TABLE("f32 9x150x20 acb", "f32 5x150x20", .indices = "s32 5");
}

/* Under a rule that reads signs, and one that does not. */
static void check_rules(const char *src_type, const char *src, const char *dst, side_t to) {
    const char *typed_src = format("%s %s", src_type, src);
    CHECK_MOVE(.src = typed_src, .dst = format("s8 %s", dst), .to = to, .rule = PRIM_SCALES_ABSMAX,
               .has_special_values = to.scale_mask != 0);
    to.zero_point_mask = to.scale_mask;
    CHECK_MOVE(.src = typed_src, .dst = format(to.scale_mask ? "u4 %s" : "s4 %s", dst), .to = to,
               .rule = to.scale_mask ? PRIM_SCALES_MIN_MAX : PRIM_SCALES_SIGNED_MAX,
               .has_special_values = to.scale_mask != 0);
}

#define CHECK_RULES(type, src, dst, ...) check_rules(type, src, dst, (side_t){__VA_ARGS__})

static void check_group_shapes(void) {
    const char *types[] = {"f32", "bf16", "f16"};
    for (int t = 0; t < COUNT_OF(types); t++) {
        CHECK_RULES(types[t], "9x150", "9x150", .has_common_scale = true);
        CHECK_RULES(types[t], "9x150", "9x150", .scale_mask = 1);
        CHECK_RULES(types[t], "19x150", "19x150", .scale_mask = 2);
        CHECK_RULES(types[t], "19x9 strides=12x1", "19x9", .scale_mask = 2);
        CHECK_RULES(types[t], "9x330", "9x330", .scale_mask = 3, .groups = "16");
        CHECK_RULES(types[t], "21x100", "21x100 ba", .scale_mask = 3, .groups = "8x32");
    }
    CHECK_RULES("f8_e5m2", "9x150", "9x150", .scale_mask = 1);
    CHECK_RULES("f32", "700x3", "700x3", .scale_mask = 1);
    CHECK_RULES("f32", "9x40", "9x40 aB16b", .scale_mask = 1);
    CHECK_RULES("f32", "9x40", "9x40 aB16b", .scale_mask = 2, .groups = "6");
}

TEST(quantize_kernels, serve_every_shape_of_group) {
    check_group_shapes();
}

TEST(quantize_kernels, share_small_tiles_among_threads) {
    force_threads();
    check_group_shapes();
}

TEST(quantize_kernels, apply_source_scales_and_zero_points) {
    force_threads();
    const side_t to = {.scale_mask = 3, .zero_point_mask = 3, .groups = "16"};
    CHECK_MOVE(.src = "bf16 9x64", .dst = "u4 9x64", .from = {.has_common_scale = true}, .to = to,
               .rule = PRIM_SCALES_MIN_MAX);
    CHECK_MOVE(.src = "f32 9x64", .dst = "u4 9x64", .from = {.scale_mask = 2}, .to = to,
               .rule = PRIM_SCALES_SIGNED_MAX);
    CHECK_MOVE(.src = "s8 9x64", .dst = "f4_e2m1 9x64", .from = {.zero_point_mask = 1},
               .to = {.scale_mask = 1}, .rule = PRIM_SCALES_MX_CEIL);
}

TEST(quantize_kernels, serve_indexed_tensors) {
    force_threads();
    CHECK_RULES("bf16", "20x3x32", "9x4x3x32 acbd", .indices = "s64 20", .axis_count = 2,
                .scale_mask = 7);
    CHECK_RULES("f32", "5x700", "9x700", .indices = "s32 5", .scale_mask = 1);
    for (int mask = 1; mask <= 2; mask++)
        CHECK_MOVE(.src = "f16 30x40", .dst = "f8_e4m3 20x40", .from = {.indices = "s32 20"},
                   .to = {.scale_mask = mask}, .rule = PRIM_SCALES_MX_FLOOR);
}

/* The timed sweep's problems. */
#include "builder.h"

#include <inttypes.h>
#include <math.h>

#define MIN_TRAFFIC (64 << 10)
#define MAX_TRAFFIC (64 << 20)
#define MAX_TENSOR_COUNT 64
#define MIN_BLOCKED_EXTENT 12 /* models do not block a dimension that is mostly padding */

/* SRC:DST, with the usual scale if there is one. */
static const char conversions[] =
    "f32:bf16|f32:f16|bf16:f32|f16:f32|bf16:f16|s32:f32|u8:f32|s64:s32|f64:f32|"
    "f32:s8:dst|f32:u8:dst|bf16:s8:dst|s8:f32:src|u8:f32:src|s8:bf16:src|u8:u8:src|"
    "bf16:f8_e4m3:dst|f8_e4m3:bf16:src";

/* Returns the bytes that one element takes on both sides together. */
static int generate_types(builder_t *builder) {
    list_t words = split_text(&builder->arena, choose_word(builder, conversions), ':');
    const char *src_name = words.items[0];
    const char *dst_name = words.items[1];
    if (generate_bool(builder, 70))
        src_name = dst_name = choose_word(builder, "f32|f32|f32|f32|bf16|bf16|f16|u8|s8|s64");
    else if (words.count > 2)
        fprintf(builder->out, " --attr-scales=%s:common:0.3", words.items[2]);
    fprintf(builder->out, " --sdt=%s --ddt=%s", src_name, dst_name);
    const type_t *src;
    const type_t *dst;
    parse_type(src_name, &src);
    parse_type(dst_name, &dst);
    return (src->bits + dst->bits) / 8;
}

static prim_dim_t maybe_round_to_power_of_two(builder_t *builder, prim_dim_t extent) {
    return generate_bool(builder, 50) ? extent : (prim_dim_t)exp2(floor(log2((double)extent)));
}

/* The dimension `fixed`, if there is one, keeps that extent, and the others share what is left. */
static dims_t generate_dims(builder_t *builder, int rank, prim_dim_t elements, int fixed,
                            prim_dim_t extent) {
    dims_t dims = {.rank = rank};
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, rank, order);
    int left = rank - (fixed != NO_AXIS);
    if (fixed != NO_AXIS) dims.at[fixed] = extent;
    elements = max64(elements / max64(extent, 1), 1);
    for (int position = 0; position < rank; position++) {
        if (order[position] == fixed) continue;
        prim_dim_t mean_extent = (prim_dim_t)pow((double)elements, 1.0 / left);
        prim_dim_t own = generate_log_uniform(builder, max64(mean_extent / 8, 1),
                                              min64(mean_extent * 4, elements));
        dims.at[order[position]] = --left ? maybe_round_to_power_of_two(builder, own) : elements;
        if (left == 0 && elements >= 64 && generate_bool(builder, 50))
            dims.at[order[position]] &= ~15;
        elements /= dims.at[order[position]];
    }
    return dims;
}

static bool can_block(const builder_t *builder, side_id_t side, int dim) {
    for (int i = 0; i < builder->tensor_count[side]; i++)
        if (builder->shapes[side][i].rank <= dim ||
            builder->shapes[side][i].at[dim] < MIN_BLOCKED_EXTENT)
            return false;
    return true;
}

static const char *generate_tag(builder_t *builder, side_id_t side) {
    int rank = builder->shapes[side]->rank;
    if (generate_bool(builder, 30) && can_block(builder, side, 1))
        return choose_word(builder, can_block(builder, side, 0) && generate_bool(builder, 30)
                                        ? "ABx16b16a|ABx8b16a2b|ABx4b16a4b"
                                        : "aBx16b|aBx16b|aBx8b");
    if (rank > 2 && generate_bool(builder, 55)) return "axb";
    int order[PRIM_MAX_NDIMS];
    char *tag = arena_alloc(&builder->arena, (size_t)rank + 1, 1);
    generate_permutation(builder, rank, order);
    for (int position = 0; position < rank; position++)
        tag[position] = (char)('a' + order[position]);
    return tag;
}

static void generate_tags(builder_t *builder) {
    const char *tags[SIDES] = {"abx", "abx"};
    side_id_t side = generate_bool(builder, 50) ? SRC : DST;
    bool is_reorder = builder->driver->features & IS_REORDER;
    if (generate_bool(builder, is_reorder ? 90 : 35)) tags[side] = generate_tag(builder, side);
    bool blocked = strchr(tags[side], 'B');
    if (!is_reorder && !(builder->driver->features & NEW_AXIS) && generate_bool(builder, 70) &&
        (!blocked || can_block(builder, !side, 1)))
        tags[!side] = tags[side];
    fprintf(builder->out, " --stag=%s --dtag=%s", tags[SRC], tags[DST]);
}

static void generate_subtensors(builder_t *builder, prim_dim_t elements) {
    int tensor_count =
        (int)(generate_bool(builder, 75) ? generate_integer(builder, 2, 4)
                                         : generate_log_uniform(builder, 5, MAX_TENSOR_COUNT));
    int rank = (int)generate_integer(builder, 2, 5);
    int axis = (int)generate_integer(builder, 0, rank - 1);
    bool equal = generate_bool(builder, 55);
    prim_dim_t widest = maybe_round_to_power_of_two(
        builder, generate_log_uniform(builder, 1, min64(512, elements / tensor_count / 16)));
    prim_dim_t extents[MAX_TENSOR_COUNT];
    prim_dim_t total = 0;
    for (int i = 0; i < tensor_count; i++) {
        extents[i] =
            equal ? widest
                  : maybe_round_to_power_of_two(builder, generate_integer(builder, 1, widest));
        total += builder->driver->features & NEW_AXIS ? 1 : extents[i];
    }
    fprintf(builder->out, " --axis=%d", axis);
    set_subtensor_shapes(builder, generate_dims(builder, rank, elements, axis, total), axis,
                         tensor_count, extents);
}

/* Crops one or two dimensions, or steps through them. */
static void generate_slice(builder_t *builder, const dims_t *dst) {
    dims_t src = *dst;
    dims_t begin = {.rank = dst->rank};
    dims_t step = {.rank = dst->rank};
    for (int d = 0; d < dst->rank; d++)
        step.at[d] = 1;
    for (int64_t sliced_dim_count = generate_integer(builder, 1, 2); sliced_dim_count > 0;
         sliced_dim_count--) {
        int d = (int)generate_integer(builder, 0, dst->rank - 1);
        int64_t kind = generate_integer(builder, 0, 9);
        step.at[d] = kind < 7 ? 1 : kind < 9 ? 2 : -1;
        src.at[d] = kind < 7 ? dst->at[d] + generate_integer(builder, 1, dst->at[d])
                             : dst->at[d] * max64(step.at[d], 1);
        begin.at[d] =
            step.at[d] < 0
                ? src.at[d] - 1
                : generate_integer(builder, 0, src.at[d] - 1 - (dst->at[d] - 1) * step.at[d]);
    }
    print_option(builder, "begin", &begin);
    print_option(builder, "step", &step);
    set_pair_shapes(builder, &src, dst);
}

/* A narrow border around the last one or two dimensions. */
static void generate_pad(builder_t *builder, const dims_t *src) {
    dims_t border = {.rank = src->rank};
    prim_dim_t width = generate_integer(builder, 1, 4);
    for (int64_t d = src->rank - generate_integer(builder, 1, 2); d < src->rank; d++)
        border.at[d] = width;
    set_pad_shapes(builder, choose_word(builder, "zero|zero|constant|edge|reflect|wrap"), src,
                   &border, &border);
}

/* Tiles or broadcasts one dimension. */
static void generate_repetition(builder_t *builder, prim_dim_t elements) {
    int rank = (int)generate_integer(builder, 2, 5);
    int dim = (int)generate_integer(builder, 0, rank - 1);
    prim_dim_t copies = maybe_round_to_power_of_two(builder, generate_log_uniform(builder, 2, 64));
    prim_dim_t extent =
        builder->driver->features & BROADCASTS ? 1 : generate_log_uniform(builder, 1, 32);
    dims_t dst = generate_dims(builder, rank, elements, dim, copies * extent);
    dims_t src = dst;
    dims_t repeats = dst;
    src.at[dim] = extent;
    for (int d = 0; d < rank; d++)
        repeats.at[d] /= max64(src.at[d], 1);
    if (builder->driver->features & BROADCASTS)
        set_pair_shapes(builder, &src, &dst);
    else
        set_tile_shapes(builder, &src, &repeats);
}

static void generate_pairs(builder_t *builder, prim_dim_t elements) {
    int pair_count = (int)generate_log_uniform(builder, 2, MAX_TENSOR_COUNT);
    int rank = (int)generate_integer(builder, 2, 4);
    dims_t shapes[MAX_TENSOR_COUNT];
    for (int i = 0; i < pair_count; i++)
        shapes[i] = generate_dims(builder, rank, elements / pair_count, NO_AXIS, 1);
    set_all_pair_shapes(builder, pair_count, shapes);
}

/* Whole rows, from a table of twice as many. */
static void generate_lookup(builder_t *builder, prim_dim_t elements) {
    prim_dim_t row_length = maybe_round_to_power_of_two(
        builder, generate_log_uniform(builder, 1, min64(8192, elements / 4)));
    dims_t dims = {.rank = 2, .at = {elements / row_length, row_length}};
    set_pair_shapes(builder, &dims, &dims);
    set_table_shape(
        builder, builder->driver->features & SCATTERS ? DST : SRC, 0,
        &(indexing_t){.index_rank = 1, .table_extents = {.rank = 1, .at = {2 * dims.at[0]}}});
    fprintf(builder->out, " --idt=%s", choose_word(builder, "s32|s64"));
}

void generate_realistic_problem(builder_t *builder) {
    const char *mix = "reorder|reorder|reorder|concat|concat|concat|stack|split|unstack|slice";
    if (!builder->driver) builder->driver = find_driver(choose_word(builder, mix));
    prim_dim_t traffic = generate_log_uniform(builder, MIN_TRAFFIC, MAX_TRAFFIC);
    prim_dim_t elements = traffic / generate_types(builder);
    if (builder->driver->features & HAS_INDEX_SHAPE) {
        generate_lookup(builder, elements);
        return;
    }
    if (builder->driver->features & HAS_AXIS) {
        generate_subtensors(builder, elements);
    } else if (builder->driver->features & HAS_PAIRS) {
        generate_pairs(builder, elements);
    } else if (builder->driver->features & (HAS_REPEATS | BROADCASTS)) {
        generate_repetition(builder, elements);
    } else {
        dims_t dims =
            generate_dims(builder, (int)generate_integer(builder, 2, 5), elements, NO_AXIS, 1);
        if (builder->driver->features & HAS_RANGE)
            generate_slice(builder, &dims);
        else if (builder->driver->features & HAS_BORDERS)
            generate_pad(builder, &dims);
        else
            set_pair_shapes(builder, &dims, &dims);
    }
    generate_tags(builder);
    if (generate_bool(builder, 25))
        fprintf(builder->out, " --misalign=%" PRId64, generate_integer(builder, 1, 7));
}

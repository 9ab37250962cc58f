#include "hard.h"

constexpr int MAX_TENSOR_COUNT = 200;
constexpr prim_dim_t MAX_ELEMENTS = 100000;
constexpr prim_dim_t MAX_GROWTH = 300; /* of a pad's or a tile's output over its source */

static int generate_rank(builder_t *builder, int lowest) {
    if (generate_bool(builder, 4)) return lowest;
    return (int)(generate_bool(builder, 8) ? generate_integer(builder, 7, PRIM_MAX_NDIMS)
                                           : generate_integer(builder, 1, 6));
}

/* Most are small, and the rest fill vectors and tiles, with or without a tail. */
static dims_t generate_dims(builder_t *builder, int rank, prim_dim_t budget) {
    dims_t dims = {.rank = rank};
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, rank, order);
    for (int position = 0; position < rank; position++) {
        prim_dim_t extent = generate_log_uniform(builder, 1, rank > 6 ? 3 : 8);
        if (position < 2 && generate_bool(builder, 65))
            extent = generate_bool(builder, 30) ? 16 << generate_integer(builder, 0, 4)
                                                : generate_log_uniform(builder, 8, 400);
        if (rank == 1 && generate_bool(builder, 40))
            extent = generate_log_uniform(builder, 1, budget);
        if (extent > budget) extent = generate_integer(builder, (budget + 1) / 2, budget);
        dims.at[order[position]] = extent;
        budget /= extent;
    }
    if (rank && generate_bool(builder, 3)) dims.at[order[0]] = 0;
    return dims;
}

static int generate_tensor_count(builder_t *builder) {
    return (int)(generate_bool(builder, 12) ? generate_log_uniform(builder, 6, MAX_TENSOR_COUNT)
                                            : generate_integer(builder, 1, 5));
}

static void generate_subtensors(builder_t *builder, prim_dim_t budget) {
    int tensor_count = generate_tensor_count(builder);
    int rank = generate_rank(builder, 1);
    int axis =
        (int)(generate_bool(builder, 30) ? rank - 1 : generate_integer(builder, 0, rank - 1));
    dims_t joined = generate_dims(builder, rank, max64(budget / tensor_count, 1));
    prim_dim_t widest = generate_bool(builder, tensor_count > 5 ? 80 : 20)
                            ? generate_integer(builder, 1, 4)
                            : joined.at[axis];
    bool equal = generate_bool(builder, 40);
    prim_dim_t extents[MAX_TENSOR_COUNT];
    for (int i = 0; i < tensor_count; i++)
        extents[i] = equal
                         ? widest
                         : generate_integer(builder, generate_bool(builder, 80) && widest, widest);
    fprintf(builder->out, " --axis=%d", generate_bool(builder, 25) ? axis - rank : axis);
    set_subtensor_shapes(builder, joined, axis, tensor_count, extents);
}

static void generate_slice(builder_t *builder, const dims_t *src) {
    dims_t dst = *src;
    dims_t begin = *src;
    dims_t step = *src;
    for (int d = 0; d < src->rank; d++) {
        prim_dim_t stride = generate_bool(builder, 65) ? 1 : generate_log_uniform(builder, 2, 9);
        prim_dim_t max_count = (src->at[d] + stride - 1) / stride;
        dst.at[d] =
            generate_bool(builder, 55)
                ? max_count
                : generate_integer(builder, max_count && generate_bool(builder, 97), max_count);
        prim_dim_t span_length = max64(dst.at[d] - 1, 0) * stride;
        begin.at[d] = generate_integer(builder, 0, max64(src->at[d] - 1 - span_length, 0));
        step.at[d] = generate_bool(builder, 20) ? -stride : stride;
        if (step.at[d] < 0) begin.at[d] += span_length;
        if (dst.at[d] == 1 && generate_bool(builder, 10))
            step.at[d] = generate_bool(builder, 50) ? INT64_MAX : INT64_MIN;
    }
    print_option(builder, "begin", &begin);
    print_option(builder, "step", &step);
    set_pair_shapes(builder, src, &dst);
}

/* At most max_width wide. Some are many times the extent, and some crop up to all of it. */
static prim_dim_t generate_border(builder_t *builder, prim_dim_t extent, prim_dim_t max_width) {
    if (generate_bool(builder, 15))
        return -generate_integer(builder, 0, generate_bool(builder, 80) ? extent / 2 : extent);
    if (generate_bool(builder, 35)) return 0;
    return min64(generate_log_uniform(builder, 1, generate_bool(builder, 70) ? 4 : 5 * extent + 40),
                 max_width);
}

static dims_t generate_broadcast_dims(builder_t *builder, const dims_t *dst) {
    dims_t src = {.rank =
                      (int)(generate_bool(builder, 60) ? dst->rank
                                                       : generate_integer(builder, 0, dst->rank))};
    for (int d = 0; d < src.rank; d++)
        src.at[d] = generate_bool(builder, 40) ? 1 : dst->at[dst->rank - src.rank + d];
    return src;
}

static void generate_pad(builder_t *builder, const dims_t *src, prim_dim_t growth) {
    const char *mode = choose_word(builder, "zero|constant|edge|reflect|wrap|symmetric");
    bool reads_source = strcmp(mode, "zero") != 0 && strcmp(mode, "constant") != 0;
    dims_t borders[2] = {{.rank = src->rank}, {.rank = src->rank}};
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, src->rank, order);
    for (int position = 0; position < src->rank; position++) {
        int d = order[position];
        prim_dim_t unit = max64(src->at[d], 1);
        prim_dim_t kept = src->at[d];
        prim_dim_t added = 0;
        for (int end = 0; end < 2; end++) {
            prim_dim_t width = borders[end].at[d] =
                generate_border(builder, kept, unit * (growth - 1) / 2);
            kept += min64(width, 0);
            added += max64(width, 0);
        }
        for (int end = 0; end < 2 && reads_source && kept == 0; end++)
            borders[end].at[d] = min64(borders[end].at[d], 0);
        growth = max64(growth * unit / (unit + added), 1);
    }
    set_pad_shapes(builder, mode, src, &borders[0], &borders[1]);
    if (strcmp(mode, "constant") != 0 || !generate_bool(builder, 60)) return;
    builder->shapes[SRC][1] = generate_broadcast_dims(builder, builder->shapes[DST]);
    print_option(builder, "value-dims", &builder->shapes[SRC][1]);
}

static void generate_tile(builder_t *builder, const dims_t *src, prim_dim_t growth) {
    dims_t repeats = *src;
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, src->rank, order);
    for (int position = 0; position < src->rank; position++) {
        prim_dim_t max_count = generate_bool(builder, 75) ? min64(growth, 4) : growth;
        growth /= repeats.at[order[position]] = generate_log_uniform(builder, 1, max_count);
    }
    if (src->rank && generate_bool(builder, 3)) repeats.at[order[0]] = 0;
    set_tile_shapes(builder, src, &repeats);
}

static void generate_broadcast(builder_t *builder, const dims_t *dst) {
    dims_t src = generate_broadcast_dims(builder, dst);
    set_pair_shapes(builder, &src, dst);
}

/* Pairs differ in rank only where they are few enough to have options of their own. */
static void generate_pairs(builder_t *builder, prim_dim_t budget) {
    int pair_count = generate_tensor_count(builder);
    dims_t *shapes = arena_alloc(&builder->arena, (size_t)pair_count, sizeof *shapes);
    int rank = generate_rank(builder, 0);
    for (int i = 0; i < pair_count; i++) {
        if (pair_count <= MAX_INDIVIDUAL_TENSORS && generate_bool(builder, 30))
            rank = generate_rank(builder, 0);
        shapes[i] = i && generate_bool(builder, 30)
                        ? shapes[i - 1]
                        : generate_dims(builder, rank, max64(budget / pair_count, 1));
    }
    set_all_pair_shapes(builder, pair_count, shapes);
}

void generate_hard_shapes(builder_t *builder) {
    prim_dim_t budget = generate_bool(builder, 30)
                            ? generate_log_uniform(builder, 4000, MAX_ELEMENTS)
                            : generate_log_uniform(builder, 16, 4000);
    unsigned features = builder->driver->features;
    if (features & (HAS_AXIS | HAS_PAIRS)) {
        (features & HAS_AXIS ? generate_subtensors : generate_pairs)(builder, budget);
        return;
    }
    prim_dim_t growth =
        features & (HAS_BORDERS | HAS_REPEATS) ? generate_log_uniform(builder, 4, MAX_GROWTH) : 1;
    budget = min64(budget, MAX_ELEMENTS / growth);
    dims_t dims = generate_dims(builder, generate_rank(builder, 0), budget);
    if (features & HAS_RANGE)
        generate_slice(builder, &dims);
    else if (features & HAS_BORDERS)
        generate_pad(builder, &dims, growth);
    else if (features & HAS_REPEATS)
        generate_tile(builder, &dims, growth);
    else if (features & BROADCASTS)
        generate_broadcast(builder, &dims);
    else
        set_pair_shapes(builder, &dims, &dims);
}

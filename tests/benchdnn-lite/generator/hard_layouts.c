#include "hard.h"

#include <inttypes.h>

constexpr int MAX_TAG_RANK = 12;
constexpr prim_dim_t MAX_PADDED =
    400000; /* elements that a tensor with its padding or gaps may reach */

const char *generate_tag(builder_t *builder, const dims_t *dims, prim_dim_t growth) {
    int rank = dims->rank;
    if (rank == 0 || generate_bool(builder, 35)) return "abx";
    if (rank > MAX_TAG_RANK || generate_bool(builder, 25))
        return choose_word(builder,
                           growth >= 16 ? "axb|axb|xba|aBx16b|aBx8b|ABx4b2a2b" : "axb|xba");
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, rank, order);
    bool blocked[PRIM_MAX_NDIMS] = {false};
    const char *blocks = "";
    for (int64_t left = generate_bool(builder, 50) ? generate_log_uniform(builder, 1, 4) : 0;
         left > 0; left--) {
        int dim = (int)generate_integer(builder, 0, rank - 1);
        int64_t size = generate_bool(builder, 60) ? 2 << generate_integer(builder, 0, 4)
                                                  : generate_integer(builder, 1, 7);
        if (size > growth) break;
        growth /= size > dims->at[dim] || blocked[dim] ? size : 2;
        blocked[dim] = true;
        blocks = arena_printf(&builder->arena, "%s%" PRId64 "%c", blocks, size, 'a' + dim);
    }
    char outer[MAX_TAG_RANK + 1] = "";
    bool shuffled = !*blocks || generate_bool(builder, 50);
    for (int position = 0; position < rank; position++) {
        int dim = shuffled ? order[position] : position;
        outer[position] = (char)((blocked[dim] ? 'A' : 'a') + dim);
    }
    return arena_printf(&builder->arena, "%s%s", outer, blocks);
}

/* An output's strides nest. A source's may also be zero or negative, or overlap. */
dims_t generate_strides(builder_t *builder, const dims_t *dims, side_id_t side, prim_dim_t growth) {
    dims_t strides = *dims;
    int order[PRIM_MAX_NDIMS];
    generate_permutation(builder, dims->rank, order);
    bool shuffled = generate_bool(builder, 50);
    prim_dim_t span = 1;
    for (int position = dims->rank - 1; position >= 0; position--) {
        int d = shuffled ? order[position] : position;
        if (growth >= 4 && generate_bool(builder, 35)) {
            span += generate_integer(builder, 1, min64(3 * span, 19));
            growth /= 4;
        }
        strides.at[d] = span;
        span *= max64(dims->at[d], 1);
        if (side == DST || generate_bool(builder, 70)) continue;
        const prim_dim_t unusual_strides[] = {0, -strides.at[d], -strides.at[d], strides.at[d] / 2};
        strides.at[d] =
            unusual_strides[generate_integer(builder, 0, COUNT_OF(unusual_strides) - 1)];
    }
    return strides;
}

static prim_dim_t get_max_growth(const builder_t *builder, side_id_t side) {
    prim_dim_t elements = 1;
    for (int i = 0; i < builder->tensor_count[side]; i++)
        elements += multiply_dims(&builder->shapes[side][i]);
    return MAX_PADDED / (elements + builder->tensor_count[side]);
}

int generate_value_count(builder_t *builder, side_id_t side) {
    int count = builder->tensor_count[side];
    return count <= MAX_INDIVIDUAL_TENSORS && generate_bool(builder, 35) ? count : 1;
}

static bool has_mixed_ranks(const builder_t *builder, side_id_t side) {
    for (int i = 1; i < builder->tensor_count[side]; i++)
        if (builder->shapes[side][i].rank != builder->shapes[side]->rank) return true;
    return false;
}

static void generate_layouts(builder_t *builder, side_id_t side, const char **last_tag) {
    const dims_t *shapes = builder->shapes[side];
    prim_dim_t growth = get_max_growth(builder, side);
    bool same = side == DST && !has_mixed_ranks(builder, SRC) && !has_mixed_ranks(builder, DST) &&
                shapes->rank == builder->shapes[SRC]->rank && generate_bool(builder, 30);
    int count = has_mixed_ranks(builder, side) ? builder->tensor_count[side]
                                               : generate_value_count(builder, side);
    fprintf(builder->out, " --%ctag", *get_side_name(side));
    for (int i = 0; i < count; i++) {
        if (!same) *last_tag = generate_tag(builder, &shapes[i], growth);
        fprintf(builder->out, "%c%s", i ? ':' : '=', *last_tag);
    }
    if (!generate_bool(builder, 25)) return;
    fprintf(builder->out, " --%s-strides", get_side_name(side));
    for (int i = 0; i < builder->tensor_count[side]; i++) {
        fputc(i ? ':' : '=', builder->out);
        if (shapes[i].rank == 0 || generate_bool(builder, 15)) continue;
        dims_t strides = generate_strides(builder, &shapes[i], side, growth);
        print_dims(builder, &strides);
    }
}

bool generate_hard_layouts(builder_t *builder, bool is_same_table, bool may_inherit_type) {
    if (is_same_table) {
        const char *tag = generate_tag(builder, builder->shapes[SRC], get_max_growth(builder, SRC));
        fprintf(builder->out, " --stag=%s --dtag=%s", tag, tag);
        return false;
    }
    const char *last_tag = "abx";
    generate_layouts(builder, SRC, &last_tag);
    if (builder->dst_table_masks || !generate_bool(builder, 12)) {
        generate_layouts(builder, DST, &last_tag);
        return false;
    }
    bool inherits_type = may_inherit_type && generate_bool(builder, 50);
    fprintf(builder->out, " --dtag=%s", inherits_type ? "undef" : "any");
    return inherits_type;
}

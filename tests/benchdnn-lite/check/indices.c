#include "indices.h"

constexpr uint64_t REPEATED_ROW_COUNT = 3;

static prim_dim_t get_row_count(const problem_t *problem, const tensor_t *indices) {
    return multiply_dims(&problem->tensors[indices->index].indexing->table_extents);
}

static int64_t choose_invalid_value(const problem_t *problem, const tensor_t *indices,
                                    uint64_t random) {
    int64_t row_count = get_row_count(problem, indices);
    int64_t max = (int64_t)get_low_mask(indices->type->bits - 1);
    /* 2^32 is a valid index once it is truncated to 32 bits. */
    int64_t wide_value = max > INT32_MAX && row_count < INT32_MAX ? INT64_C(1) << 32 : max;
    prim_index_mode_t mode = problem->settings.index_mode;
    const int64_t values[] = {row_count, wide_value, max,
                              mode == PRIM_INDEX_STRICT ? -1 : -row_count - 1, -max - 1};
    int negative_count =
        mode == PRIM_INDEX_SKIP_NEGATIVE ? 2 : 0; /* the last, which are valid there */
    return values[random % (uint64_t)(COUNT_OF(values) - negative_count)];
}

invalid_index_t choose_invalid_index(const problem_t *problem) {
    if (problem->settings.index_values != INVALID_INDICES) return (invalid_index_t){};
    uint64_t random = problem->settings.index_mode;
    for (const char *c = problem->shapes; *c; c++)
        random = hash64(random + (uint8_t)*c);
    for (int i = 0; i < problem->tensor_count; i++) {
        const tensor_t *table =
            &problem->tensors[(random + (uint64_t)i) % (uint64_t)problem->tensor_count];
        const tensor_t *indices = table->parameters[INDICES];
        dims_t visible_dims = get_visible_dims(table);
        /* A move without elements need not read its indices. */
        if (!indices || multiply_dims(&visible_dims) == 0) continue;
        uint64_t position = hash64(random) % (uint64_t)multiply_dims(&indices->layout.dims);
        return (invalid_index_t){indices, (prim_dim_t)position,
                                 choose_invalid_value(problem, indices, hash64(~random))};
    }
    return (invalid_index_t){};
}

/* A bijection of [0, count): one of the enclosing power of two, repeated until it is in range. */
static uint64_t permute_index(uint64_t index, uint64_t count, uint64_t seed) {
    int bits = 64 - __builtin_clzll(count);
    do {
        for (int round = 0; round < 3; round++) {
            index = (index * (hash64(seed + (uint64_t)round) | 1) + seed) & get_low_mask(bits);
            index ^= index >> (bits / 2 + 1);
        }
    } while (index >= count);
    return index;
}

static uint64_t generate_row(index_values_t values, uint64_t position, uint64_t index_count,
                             uint64_t row_count, uint64_t seed) {
    uint64_t random = hash64(seed + position);
    switch (values) {
    case DISTINCT_INDICES: return permute_index(position % row_count, row_count, seed);
    case REPEATED_INDICES: return hash64(~seed + random % REPEATED_ROW_COUNT) % row_count;
    case SORTED_INDICES: return (uint64_t)((unsigned __int128)position * row_count / index_count);
    default: return random % row_count;
    }
}

static int64_t encode_negative_index(prim_index_mode_t mode, int64_t row, int64_t row_count,
                                     uint64_t random) {
    const int64_t paddings[] = {-1, -1, -2, INT32_MIN};
    if (mode == PRIM_INDEX_STRICT || random % 4 != 0) return row;
    if (mode == PRIM_INDEX_SKIP_NEGATIVE) return paddings[random / 4 % COUNT_OF(paddings)];
    return row_count <= INT32_MAX ? row - row_count : row;
}

void fill_indices(const problem_t *problem, const tensor_t *indices, bool is_timed, uint8_t *data) {
    const settings_t *settings = &problem->settings;
    const int bits = indices->type->bits;
    const bool is_dst = is_output(problem, indices->index);
    const prim_dim_t row_count = get_row_count(problem, indices);
    /* One table on both sides has its even rows read, and its odd rows written. */
    const int shift = settings->has_same_table;
    const uint64_t usable_row_count =
        (uint64_t)min64(row_count, (int64_t)get_low_mask(bits - 1)) >> shift;
    const uint64_t index_count = (uint64_t)multiply_dims(&indices->layout.dims);
    const uint64_t seed = hash64((uint64_t)indices->arg);
    index_values_t values = settings->index_values;
    bool is_default = values == AUTO_INDICES;
    if (is_dst &&
        ((is_default && is_timed) || (settings->has_unique_indices && values != SORTED_INDICES)))
        values = DISTINCT_INDICES;
    const prim_index_mode_t mode =
        is_default && is_timed ? PRIM_INDEX_STRICT : settings->index_mode;
    const invalid_index_t invalid = choose_invalid_index(problem);

    iterator_t iterator;
    iterator_begin_tensor(&iterator, &indices->layout);
    while (iterator_next_tile(&iterator)) {
        for (int k = 0; k < iterator.size; k++) {
            uint64_t position = (uint64_t)iterator.offsets[1][k];
            uint64_t row = generate_row(values, position, index_count, usable_row_count, seed);
            row = (row << shift) + (shift && is_dst);
            int64_t index =
                encode_negative_index(mode, (int64_t)row, row_count, hash64(~seed - position));
            if (invalid.indices == indices && invalid.position == iterator.offsets[1][k])
                index = invalid.value;
            store_element(data, bits, iterator.offsets[0][k], (uint64_t)index);
        }
    }
}

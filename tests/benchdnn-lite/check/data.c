#include "data.h"

#include "indices.h"

#include <math.h>

#define SOURCE_POISON 0x7B

/* Hands out the bits of one hash, a few at a time. */
static inline unsigned take_bits(uint64_t *random, int count) {
    unsigned bits = (unsigned)(*random & get_low_mask(count));
    *random >>= count;
    return bits;
}

static uint64_t generate_special_value(const type_t *type, uint64_t random) {
    uint64_t sign = UINT64_C(1) << (type->bits - 1);
    if (type->kind != KIND_FLOAT) {
        const uint64_t values[] = {0, 1, UINT64_MAX, UINT64_MAX - 1, sign, sign + 1, sign - 1, 2};
        return values[take_bits(&random, 3)];
    }
    sign *= take_bits(&random, 1);
    if (take_bits(&random, 1)) {
        uint64_t first_normal = UINT64_C(1) << type->mantissa_bits;
        const uint64_t patterns[] = {0,
                                     1,
                                     first_normal - 1,
                                     first_normal,
                                     type->largest,
                                     type->infinity,
                                     type->quiet_nan,
                                     type->infinity + 1};
        return sign | patterns[take_bits(&random, 3)];
    }
    /* Where narrower types overflow or underflow; and one step to either side. */
    static const double edges[] = {127.5,  255.5,  464,    61440,  65520,   32767.5, 65535.5, 7.5,
                                   0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p-10, 0x1p-17, 0x1p-25, 0.25};
    uint64_t edge = number_from_double(type, edges[take_bits(&random, 4)]);
    return sign | (edge + random % 3 - 1);
}

/* Clears a random number of low bits, which makes ties for every narrower type, and sometimes
 * steps just off the tie. */
static inline uint64_t round_near_tie(uint64_t value, int width, uint64_t *random) {
    static const int nudges[] = {0, 0, 1, -1};
    int cleared = (int)take_bits(random, 8) * width >> 8;
    return (value >> cleared << cleared) + (uint64_t)nudges[take_bits(random, 2)];
}

static inline uint64_t generate_ordinary_float(const type_t *type, uint64_t digits,
                                               uint64_t random) {
    uint64_t sign = (uint64_t)take_bits(&random, 1) << (type->bits - 1);
    uint64_t exponent = (uint64_t)get_exponent_bias(type) - 6 + take_bits(&random, 4);
    uint64_t value = exponent << type->mantissa_bits | (digits & get_low_mask(type->mantissa_bits));
    uint64_t tie = round_near_tie(value, type->mantissa_bits + 1, &random);
    return sign | (take_bits(&random, 2) ? value : tie);
}

static inline uint64_t generate_ordinary_integer(const type_t *type, uint64_t digits,
                                                 uint64_t random) {
    int widest = take_bits(&random, 1) ? type->bits : 9;
    int width = 1 + ((int)take_bits(&random, 8) * widest >> 8);
    uint64_t value = digits & get_low_mask(width);
    uint64_t tie = round_near_tie(value, width, &random);
    value = take_bits(&random, 2) ? value : tie;
    return take_bits(&random, 1) && type->kind == KIND_SIGNED ? -value : value;
}

/* step: the source value that becomes 1 in the output. */
static inline uint64_t generate_hard_value(const type_t *type, double step, uint64_t random) {
    if (type->kind == KIND_BOOL) return take_bits(&random, 2) ? random & 1 : random;
    if (type->bits <= 8) return random;
    uint64_t digits = hash64(random);
    unsigned choice = take_bits(&random, 5);
    if (choice == 0) return generate_special_value(type, random);
    if (choice == 1) return digits;
    if (type->kind != KIND_FLOAT) return generate_ordinary_integer(type, digits, random);
    /* Ties after scaling tell a division from a multiplication by the reciprocal. */
    if (choice < 4) return number_from_double(type, ((int8_t)digits + 0.5) * step);
    return generate_ordinary_float(type, digits, random);
}

/* From 1 to 32, and exact in f16. */
static uint64_t generate_exact_value(const type_t *type, uint64_t random) {
    if (type->kind == KIND_BOOL || type->bits == 4) return random % (type->bits == 4 ? 8 : 2);
    bool negative = take_bits(&random, 1) && type->kind != KIND_UNSIGNED;
    double magnitude = (1024 + take_bits(&random, 10)) / 1024.0;
    magnitude *= 1 << random % 5;
    return number_from_double(type, negative ? -magnitude : magnitude);
}

static double get_given_scale(const tensor_t *tensor) {
    const quant_t *scales = tensor->quants[SCALES];
    return scales && scales->value > 0 ? scales->value : 1;
}

uint8_t get_output_poison(const type_t *type) {
    /* A NaN shows an output that is read without a sum; but integers often saturate to all ones. */
    return type->kind == KIND_FLOAT ? 0xFF : 0xA5;
}

uint8_t get_background_byte(const tensor_t *storage, data_kind_t kind) {
    if (storage->is_written) return get_output_poison(storage->type);
    return kind == HARD_DATA ? SOURCE_POISON : 0;
}

static double generate_scale(data_kind_t kind, uint64_t random) {
    if (kind == EXACT_DATA) return ldexp(1, (int)(random % 3) - 1);
    double mantissa = 1 + take_bits(&random, 23) * 0x1p-23;
    return ldexp(mantissa, (int)(random % 6) - 3);
}

static uint64_t generate_zero_point(const type_t *type, data_kind_t kind, uint64_t random) {
    if (kind != HARD_DATA) return number_from_double(type, (double)(random % 4 * 2));
    if (type->kind == KIND_FLOAT) return generate_ordinary_float(type, hash64(random), random);
    bool is_unrestricted = type->bits <= 8 || take_bits(&random, 4) == 0;
    if (is_unrestricted) return random;
    return number_from_double(type, (double)(random % 64) - (type->kind == KIND_SIGNED ? 32 : 0));
}

/* All that an argument's values depend on, besides their logical index. */
typedef struct {
    const type_t *type;
    role_t role;
    data_kind_t kind;
    uint64_t seed;
    const quant_t *quant;
    double step;
    uint64_t group_size; /* of the scale rule's groups; 0 without a rule */
} value_source_t;

static uint64_t get_rule_group_size(const problem_t *problem) {
    uint64_t size = 0;
    for (int i = problem->src_count;
         problem->settings.scale_rule && i < problem->tensor_count && !size; i++) {
        const tensor_t *dst = &problem->tensors[i];
        if (!dst->parameters[SCALES]) continue;
        size = (uint64_t)(multiply_dims(&dst->layout.dims) /
                          max64(multiply_dims(&dst->parameters[SCALES]->layout.dims), 1));
    }
    return size;
}

static value_source_t create_value_source(const problem_t *problem, const tensor_t *tensor,
                                          data_kind_t kind) {
    const tensor_t *owner = &problem->tensors[tensor->index];
    return (value_source_t){
        .type = tensor->type,
        .role = tensor->role,
        .kind = kind,
        .seed = hash64((uint64_t)tensor->index * (DATA + 1) + tensor->role),
        .quant = tensor->role < QUANT_ROLE_COUNT ? owner->quants[tensor->role] : nullptr,
        .step = get_given_scale(&problem->tensors[problem->src_count]) / get_given_scale(owner),
        .group_size = tensor->role == DATA ? get_rule_group_size(problem) : 0};
}

/* One NaN or extreme would decide its whole group, so about every fourth group has a hard value.
 * The rest have a heavy tail, so that groups differ in their maxima, in runs that are zero, tiny
 * or of one sign. */
static uint64_t generate_rule_input(const value_source_t *source, uint64_t index, uint64_t random) {
    static const double run_factors[16] = {0, 0x1p-128, 0x1p-20, 0x1p20, 1, 1, 1, 1,
                                           1, 1,        1,       1,      1, 1, 1, 1};
    constexpr int run_length = 256;
    if (hash64(random) % (4 * source->group_size + 16) == 0)
        return generate_hard_value(source->type, 1, random);
    uint64_t run = hash64(~source->seed + index / run_length);
    double magnitude =
        run_factors[take_bits(&run, 4)] * (sqrt(0x1p24 / (take_bits(&random, 24) + 1)) - 1);
    bool is_negative =
        take_bits(take_bits(&run, 2) ? &random : &run, 1) && source->type->kind != KIND_UNSIGNED;
    magnitude = fmin(magnitude * (is_integer(source->type) ? 3 : 1), get_max_value(source->type));
    return number_from_double(source->type, is_negative ? -magnitude : magnitude);
}

static inline uint64_t generate_value(const value_source_t *source, prim_dim_t index) {
    const type_t *type = source->type;
    uint64_t random = hash64(source->seed + (uint64_t)index);
    if (source->quant && source->quant->has_value)
        return number_from_double(type, source->quant->value);
    if (source->role == SCALES)
        return number_from_double(type, generate_scale(source->kind, random));
    if (source->role == ZERO_POINTS) return generate_zero_point(type, source->kind, random);
    if (source->kind != HARD_DATA) return generate_exact_value(type, random);
    if (source->group_size) return generate_rule_input(source, (uint64_t)index, random);
    return generate_hard_value(type, source->step, random);
}

void fill_argument(const problem_t *problem, const tensor_t *tensor, data_kind_t kind,
                   uint8_t *data) {
    if (tensor->role == INDICES) {
        fill_indices(problem, tensor, kind == TIMING_DATA, data);
        return;
    }
    const value_source_t source = create_value_source(problem, tensor, kind);
    const int bits = tensor->type->bits;
    layout_t distinct = tensor->layout;
    for (int d = 0; d < distinct.dims.rank; d++)
        if (distinct.strides[d] == 0) distinct.dims.at[d] = min64(distinct.dims.at[d], 1);

    iterator_t iterator;
    iterator_begin_tensor(&iterator, &distinct);
    while (iterator_next_tile(&iterator))
        for (int k = 0; k < iterator.size; k++)
            store_element(data, bits, iterator.offsets[0][k],
                          generate_value(&source, iterator.offsets[1][k]) & get_low_mask(bits));
}

size_t fill_timing_pattern(const problem_t *problem, const tensor_t *tensor, uint8_t *pattern) {
    const value_source_t source = create_value_source(problem, tensor, TIMING_DATA);
    const int bits = tensor->type->bits;
    prim_dim_t count = min64(tensor->layout.end, TIMING_PERIOD);
    for (prim_dim_t i = 0; i < count; i++)
        store_element(pattern, bits, i, generate_value(&source, i) & get_low_mask(bits));
    return count_bytes(tensor->type, count);
}

/* Quantization and dequantization with one scale and zero point for each row, and plain casts. */
#include "common/error.h"
#include "cpu/kernels/convert/bf16_to_f8.h"
#include "cpu/kernels/convert/lookup.h"

typedef struct {
    vec_f32_t code_values[BATCH_VECTORS]; /* of the source's first 16 codes */
    table_16_t table;                     /* this row's results for them */
    f8_offsets_t f8_offsets;
    const char *parameters[PRIM_OPERANDS];
    prim_dim_t row_mask; /* of a row's index into the parameters */
    int from, to;
    /* A constant: the one parameter that is present, or PRIM_SRC for a loop that tests for each. */
    int sole_parameter;
    bool has_f8_offsets; /* which serve every row */
} typical_t;

PRIM_INLINE bool has_parameter(const typical_t *typical, int operand) {
    if (typical->sole_parameter != PRIM_SRC) return operand == typical->sole_parameter;
    return is_typical_parameter(typical->from, typical->to, operand) &&
           typical->parameters[operand];
}

PRIM_INLINE vec_f32_t get_parameter(const typical_t *typical, int operand, prim_dim_t row) {
    return broadcast_parameter(typical->parameters[operand], row & typical->row_mask);
}

/* `correction` is a power of two by which the values are still to be multiplied. */
PRIM_INLINE void dequantize(vec_f32_t *values, const typical_t *typical, prim_dim_t row,
                            float correction) {
    if (has_parameter(typical, PRIM_SRC_ZERO_POINTS)) {
        const vec_f32_t zero_point = get_parameter(typical, PRIM_SRC_ZERO_POINTS, row);
        FOR_EACH_VECTOR values[v] -= zero_point;
    }
    if (has_parameter(typical, PRIM_SRC_SCALES)) {
        const vec_f32_t scale = get_parameter(typical, PRIM_SRC_SCALES, row) * correction;
        FOR_EACH_VECTOR values[v] *= scale;
    } else if (correction != 1) {
        FOR_EACH_VECTOR values[v] *= correction;
    }
}

/* ---- Through f32 ---- */

PRIM_INLINE bool convert_batch(const void *state, batch_t batch) {
    const typical_t *typical = state;
    const int from = typical->from, to = typical->to;
    const prim_dim_t index = batch.row & typical->row_mask;
    const bool divides = has_parameter(typical, PRIM_DST_SCALES);
    vec_f32_t values[BATCH_VECTORS];
    if (from == PRIM_F8_E4M3)
        decode_f8_uncorrected(values, batch.src, from);
    else
        decode_floats(values, batch.src, from);
    dequantize(values, typical, batch.row, get_exponent_correction(from));
    if (divides)
        FOR_EACH_VECTOR values[v] =
            divide_by_reciprocal(values[v], typical->parameters[PRIM_DST_SCALES] + 4 * index);
    if (!is_small_integer(to))
        return store_numbers(batch, values, to, prim_type_is_float(from) && from != PRIM_F4_E2M1);
    vec_s16_t codes[2];
    const bool is_valid = round_to_s16(codes, values);
    /* A byte times an ordinary scale fits s32. */
    if (!is_valid && (!is_small_integer(from) || typical->sole_parameter == PRIM_SRC)) return false;
    if (has_parameter(typical, PRIM_DST_ZERO_POINTS))
        add_uniform_zero_point(codes, typical->parameters[PRIM_DST_ZERO_POINTS], index);
    store_small_integers(batch, codes, to);
    return true;
}

/* ---- Through a table for each row: 4 bits to 16, and f8 to bf16 ---- */

/* From this length on, a row of f8 takes fewer instructions with its table than without. */
constexpr int MIN_F8_TABLE_LENGTH = 2 * BATCH_LENGTH;

PRIM_INLINE bool build_row_table(void *state, prim_dim_t row) {
    typical_t *typical = state;
    if (prim_type_bits(typical->from) == 8 && has_parameter(typical, PRIM_SRC_SCALES) &&
        fabsf(get_parameter(typical, PRIM_SRC_SCALES, row)[0]) < MIN_ORDINARY_SCALE)
        return false;
    vec_f32_t values[BATCH_VECTORS];
    FOR_EACH_VECTOR values[v] = typical->code_values[v];
    dequantize(values, typical, row, 1);
    const vec_t entries[2] = {encode_16_bit_floats(values, typical->to),
                              encode_16_bit_floats(values + 2, typical->to)};
    typical->table = load_table_16(entries);
    return true;
}

PRIM_INLINE bool look_up_nibbles(const void *state, batch_t batch) {
    vec_u16_t results[2];
    look_up_16(results, ((const typical_t *)state)->table,
               vec_prepare_zip(load_bytes(batch.src, 4)));
    store_16_bit_batch(batch.dst, results, batch.is_nontemporal);
    return true;
}

/* The table has the subnormals and the lowest normal binade. Results are normal bf16 values, so a
 * higher exponent and the sign are an integer addition. */
PRIM_INLINE bool look_up_f8(const void *state, batch_t batch) {
    const typical_t *typical = state;
    const prim_minifloat_t format = prim_minifloat(typical->from);
    const int mantissa_bits = format.mantissa_bits, min_normal = 1 << mantissa_bits;
    PRIM_ASSUME(mantissa_bits <= 3);
    const vec_t codes = vec_prepare_zip(vec_load(batch.src)), magnitudes = codes & 0x7F;
    if (vec_any((vec_t)((vec_s8_t)magnitudes > (vec_s8_t)splat_byte((int)format.largest))))
        return false;
    const vec_t indices =
        vec_min_u8(magnitudes, (codes & splat_byte(min_normal - 1)) | splat_byte(min_normal));
    vec_u16_t results[2];
    look_up_16(results, typical->table, indices);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const vec_s16_t excess = (vec_s16_t)vec_zip((vec_t){}, codes - indices, 1, half);
        results[half] += (vec_u16_t)(excess >> (1 + mantissa_bits)) &
                         (uint16_t)(0x8000 | 0x7F << (7 - mantissa_bits));
    }
    store_16_bit_batch(batch.dst, results, batch.is_nontemporal);
    return true;
}

/* ---- bf16 to f8 ---- */

/* From this many elements under one scale, its offsets take less time than they save. */
constexpr int MIN_F8_OFFSETS_LENGTH = 1024;

PRIM_INLINE bool update_f8_offsets(void *state, prim_dim_t row) {
    typical_t *typical = state;
    if (typical->has_f8_offsets) return true;
    typical->has_f8_offsets = typical->row_mask == 0;
    typical->f8_offsets = compute_f8_offsets(has_parameter(typical, PRIM_DST_SCALES)
                                                 ? typical->parameters[PRIM_DST_SCALES] +
                                                       4 * (row & typical->row_mask)
                                                 : nullptr,
                                             typical->to);
    return true;
}

PRIM_INLINE bool encode_bf16_as_f8(const void *state, batch_t batch) {
    const typical_t *typical = state;
    return encode_with_f8_offsets(&typical->f8_offsets, batch, typical->to) ||
           convert_batch(state, batch);
}

/* ---- Kernels ---- */

PRIM_INLINE position_t run_loop(const rows_t *rows, position_t start, typical_t typical,
                                int sole_parameter) {
    const int src_bits = prim_type_bits(typical.from), dst_bits = prim_type_bits(typical.to);
    const bool has_nibble_table = src_bits == 4 && dst_bits == 16;
    const bool has_f8_table = src_bits == 8 && prim_type_is_float(typical.from) &&
                              typical.to == PRIM_BF16 && rows->length >= MIN_F8_TABLE_LENGTH;
    typical.sole_parameter = sole_parameter;
    if (typical.from == PRIM_BF16 && dst_bits == 8 && prim_type_is_float(typical.to) &&
        rows->length * (typical.row_mask ? 1 : rows->row_count - start.row) - start.column >=
            MIN_F8_OFFSETS_LENGTH)
        return run_batch_loop(rows, start, src_bits, dst_bits, &typical, update_f8_offsets,
                              encode_bf16_as_f8);
    if (!has_nibble_table && !has_f8_table)
        return run_batch_loop(rows, start, src_bits, dst_bits, &typical, nullptr, convert_batch);
    uint8_t codes[BATCH_LENGTH];
    write_all_codes(codes, BATCH_LENGTH, src_bits);
    decode_floats(typical.code_values, (const char *)codes, typical.from);
    if (has_nibble_table)
        return run_batch_loop(rows, start, src_bits, dst_bits, &typical, build_row_table,
                              look_up_nibbles);
    return run_batch_loop(rows, start, src_bits, dst_bits, &typical, build_row_table, look_up_f8);
}

/* Symmetric quantization has a loop of its own, without the tests for other parameters. */
PRIM_INLINE position_t convert_rows(const rows_t *rows, position_t start, int from, int to) {
    const int main_scale =
        is_typical_parameter(from, to, PRIM_SRC_SCALES) ? PRIM_SRC_SCALES : PRIM_DST_SCALES;
    typical_t typical = {.from = from, .to = to};
    bool is_symmetric = is_typical_parameter(from, to, main_scale) && from != PRIM_BOOL;
    UNROLLED
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        if (!is_typical_parameter(from, to, operand)) continue;
        typical.parameters[operand] = rows->operands[operand].base;
        typical.row_mask |= -rows->operands[operand].pitch;
        is_symmetric =
            is_symmetric && (typical.parameters[operand] != nullptr) == (operand == main_scale);
    }
    return is_symmetric ? run_loop(rows, start, typical, main_scale)
                        : run_loop(rows, start, typical, PRIM_SRC);
}

#define DEFINE_KERNEL(from, to)                                                                    \
    static position_t convert_typical_##from##_to_##to(const rows_t *rows, position_t start) {     \
        return convert_rows(rows, start, PRIM_##from, PRIM_##to);                                  \
    }
#define TABLE_ENTRY(from, to) [PRIM_##from][PRIM_##to] = convert_typical_##from##_to_##to,

FOR_EACH_FAST_PAIR(DEFINE_KERNEL)

resumable_kernel_t *const typical_kernels[TYPE_COUNT][TYPE_COUNT] = {
    FOR_EACH_FAST_PAIR(TABLE_ENTRY)};

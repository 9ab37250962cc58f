/* The common pairs with any parameters, each of which may vary along the row or by group. */
#include "cpu/kernels/convert/fast_batch.h"

typedef struct {
    int from, to;
    const rows_t *rows;
    bool has_reciprocals;
    const char *parameters[PRIM_OPERANDS]; /* of the current row */
    bool varies_by_column[PRIM_OPERANDS];
    /* For the other parameters. The mask is 0 if a row has one value. */
    prim_dim_t group_masks[PRIM_OPERANDS];
    int group_shift;
} flexible_t;

PRIM_INLINE bool start_row(void *state, prim_dim_t row) {
    flexible_t *flexible = state;
    UNROLLED
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        const operand_t *parameter = &flexible->rows->operands[operand];
        if (parameter->base)
            flexible->parameters[operand] = parameter->base + 4 * get_offset(parameter, row, 0);
    }
    return true;
}

/* The one value of a parameter for vector v of the batch at `column`. */
PRIM_INLINE const char *get_group_value(const flexible_t *flexible, int operand, prim_dim_t column,
                                        int v) {
    const prim_dim_t group = (column + v * VEC_F32_COUNT) >> flexible->group_shift;
    return flexible->parameters[operand] + 4 * (group & flexible->group_masks[operand]);
}

/* Returns false if the parameter is absent. */
PRIM_INLINE bool load_parameter(vec_f32_t *vectors, const flexible_t *flexible, int operand,
                                prim_dim_t column) {
    const char *values = flexible->parameters[operand];
    if (!values) return false;
    if (flexible->varies_by_column[operand])
        decode_floats(vectors, values + 4 * column, PRIM_F32);
    else if (flexible->group_masks[operand])
        FOR_EACH_VECTOR vectors[v] =
            broadcast_parameter(get_group_value(flexible, operand, column, v), 0);
    else
        FOR_EACH_VECTOR vectors[v] = broadcast_parameter(values, 0);
    return true;
}

PRIM_INLINE bool convert_batch(const void *state, batch_t batch) {
    const flexible_t *flexible = state;
    const int to = flexible->to;
    vec_f32_t values[BATCH_VECTORS], parameter[BATCH_VECTORS];
    decode_floats(values, batch.src, flexible->from);
    if (load_parameter(parameter, flexible, PRIM_SRC_ZERO_POINTS, batch.column))
        FOR_EACH_VECTOR values[v] -= parameter[v];
    if (load_parameter(parameter, flexible, PRIM_SRC_SCALES, batch.column))
        FOR_EACH_VECTOR values[v] *= parameter[v];
    if (flexible->has_reciprocals)
        FOR_EACH_VECTOR values[v] = divide_by_reciprocal(
            values[v], get_group_value(flexible, PRIM_DST_SCALES, batch.column, v));
    else if (load_parameter(parameter, flexible, PRIM_DST_SCALES, batch.column))
        FOR_EACH_VECTOR values[v] /= parameter[v];
    if (!is_small_integer(to)) return store_numbers(batch, values, to, true);
    vec_s16_t codes[2];
    if (!round_to_s16(codes, values)) return false;
    if (load_parameter(parameter, flexible, PRIM_DST_ZERO_POINTS, batch.column)) {
        vec_s32_t zero_points[BATCH_VECTORS];
        FOR_EACH_VECTOR zero_points[v] = (vec_s32_t)parameter[v];
        add_zero_points(codes, zero_points);
    }
    store_small_integers(batch, codes, to);
    return true;
}

PRIM_INLINE position_t convert_rows(const rows_t *rows, position_t start, int from, int to) {
    flexible_t flexible = {.from = from,
                           .to = to,
                           .rows = rows,
                           .has_reciprocals = prim_type_bits(to) <= 8 && rows->has_reciprocals,
                           .group_shift = rows->group_shift};
    UNROLLED
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        flexible.varies_by_column[operand] = rows->operands[operand].stride != 0;
        flexible.group_masks[operand] = rows->group_shift ? -rows->operands[operand].pitch : 0;
    }
    return run_batch_loop(rows, start, prim_type_bits(from), prim_type_bits(to), &flexible,
                          start_row, convert_batch);
}

#define DEFINE_KERNEL(from, to)                                                                    \
    static position_t convert_flexible_##from##_to_##to(const rows_t *rows, position_t start) {    \
        return convert_rows(rows, start, PRIM_##from, PRIM_##to);                                  \
    }
#define TABLE_ENTRY(from, to) [PRIM_##from][PRIM_##to] = convert_flexible_##from##_to_##to,

FOR_EACH_FAST_PAIR(DEFINE_KERNEL)

resumable_kernel_t *const flexible_kernels[TYPE_COUNT][TYPE_COUNT] = {
    FOR_EACH_FAST_PAIR(TABLE_ENTRY)};

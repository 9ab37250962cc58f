/* Ranges are found on the values' bits. Their signed maximum is the largest positive value, and
 * their unsigned maximum, if its sign is set, is the negative value of largest magnitude; so a NaN
 * of either sign wins. The scalar loops here are written for the compiler to vectorize. */
#include "cpu/element.h"
#include "cpu/kernels/entry_points.h"
#include "cpu/kernels/range_kernels.h"

/* Rows that are reduced together: as many as a 128-bit lane has results. */
constexpr int ROW_BATCH = 4;
/* Rows whose results are merged into the ranges together. */
constexpr int KEY_BATCH = 128;
/* Rows that a column's maximum stays in a register for. */
constexpr int COLUMN_ROW_BATCH = 8;

typedef struct {
    vec_t signed_max, unsigned_max;
} extremes_t;

/* Constants, once inlined. */
typedef struct {
    int type;
    bool reads_signs;
} form_t;

PRIM_INLINE extremes_t merge_extremes(extremes_t a, extremes_t b, int bits, form_t form) {
    return (extremes_t){vec_max_integers(a.signed_max, b.signed_max, bits, true),
                        form.reads_signs
                            ? vec_max_integers(a.unsigned_max, b.unsigned_max, bits, false)
                            : (vec_t){}};
}

/* A vector's worth of values, or `bytes` of them and zeros. */
PRIM_INLINE extremes_t load_extremes(const char *values, prim_dim_t bytes, form_t form) {
    vec_t vector = {};
    memcpy(&vector, values, (size_t)bytes);
    if (form.reads_signs) return (extremes_t){vector, vector};
    const uint32_t magnitude_mask = form.type == PRIM_F32 ? 0x7FFFFFFF : 0x7FFF7FFF;
    return (extremes_t){.signed_max = vector & (vec_t)vec_splat(magnitude_mask)};
}

/* ---- From maxima to ranges. A key has a maximum in its high bits, and anything below. ---- */

PRIM_INLINE uint32_t decode_key(uint32_t key, int type) {
    return type == PRIM_F32 ? key : prim_f32_to_bits(prim_decode_float(key >> 16 & 0x7FFF, type));
}

PRIM_INLINE void merge_strided_keys(const int32_t *restrict signed_keys,
                                    const uint32_t *restrict unsigned_keys, int count,
                                    uint32_t *restrict positive, uint32_t *restrict negative,
                                    int stride, form_t form) {
    for (int i = 0, group = 0; i < count; i++, group += stride) {
        const uint32_t high =
            decode_key(signed_keys[i] > 0 ? (uint32_t)signed_keys[i] : 0, form.type);
        positive[group] = positive[group] > high ? positive[group] : high;
        if (!form.reads_signs) continue;
        const uint32_t low =
            decode_key(unsigned_keys[i] >> 31 ? unsigned_keys[i] & 0x7FFFFFFF : 0, form.type);
        negative[group] = negative[group] > low ? negative[group] : low;
    }
}

PRIM_INLINE void merge_keys(const int32_t *signed_keys, const uint32_t *unsigned_keys, int count,
                            prim_tile_groups_t *groups, int first_group, int stride, form_t form) {
    uint32_t *positive = groups->positive + first_group, *negative = groups->negative + first_group;
    if (stride == 1)
        merge_strided_keys(signed_keys, unsigned_keys, count, positive, negative, 1, form);
    else
        merge_strided_keys(signed_keys, unsigned_keys, count, positive, negative, stride, form);
}

/* ---- Rows within a group ---- */

/* The maxima of each of `count` rows, as a vector of keys. The last load overlaps the one before.
 */
PRIM_INLINE void reduce_row_vectors(extremes_t *rows, int count, const char *values,
                                    prim_dim_t pitch, prim_dim_t row_bytes, form_t form) {
    const int bits = prim_type_bits(form.type);
    if (__builtin_expect(row_bytes < VEC_BYTES, 0)) {
        UNROLLED
        for (int row = 0; row < count; row++)
            rows[row] = load_extremes(values + row * pitch, row_bytes, form);
    } else {
        const prim_dim_t last = row_bytes - VEC_BYTES;
        UNROLLED
        for (int row = 0; row < count; row++)
            rows[row] = load_extremes(values + row * pitch + last, VEC_BYTES, form);
        for (prim_dim_t offset = 0; offset < last; offset += VEC_BYTES) {
            UNROLLED
            for (int row = 0; row < count; row++)
                rows[row] = merge_extremes(
                    rows[row], load_extremes(values + row * pitch + offset, VEC_BYTES, form), bits,
                    form);
        }
    }
    if (bits == 32) return;
    UNROLLED
    for (int row = 0; row < count; row++) {
        const extremes_t low_halves = {(vec_t)((vec_u32_t)rows[row].signed_max << 16),
                                       (vec_t)((vec_u32_t)rows[row].unsigned_max << 16)};
        rows[row] = merge_extremes(rows[row], low_halves, bits, form);
    }
}

/* Interleaves the keys of a and b in units of `width` bytes, which halves the keys of each. */
PRIM_INLINE vec_t fold_pair(vec_t a, vec_t b, int width, bool is_signed) {
    return vec_max_integers(vec_zip(a, b, width, false), vec_zip(a, b, width, true), 32, is_signed);
}

/* Stores one key for each of four vectors. */
PRIM_INLINE void store_row_keys(void *keys, vec_t a, vec_t b, vec_t c, vec_t d, bool is_signed) {
    vec_t folded =
        fold_pair(fold_pair(a, b, 4, is_signed), fold_pair(c, d, 4, is_signed), 8, is_signed);
    vec_u64_t words = (vec_u64_t)folded;
#if VEC_BYTES == 64
    folded = vec_max_integers(folded,
                              (vec_t)__builtin_shufflevector(words, words, 4, 5, 6, 7, 0, 1, 2, 3),
                              32, is_signed);
    words = (vec_u64_t)folded;
    folded = vec_max_integers(folded,
                              (vec_t)__builtin_shufflevector(words, words, 2, 3, 0, 1, 6, 7, 4, 5),
                              32, is_signed);
#elif VEC_BYTES == 32
    folded = vec_max_integers(folded, (vec_t)__builtin_shufflevector(words, words, 2, 3, 0, 1), 32,
                              is_signed);
#else
    folded = (vec_t)words;
#endif
    memcpy(keys, &folded, PRIM_LANE_BYTES);
}

PRIM_INLINE void reduce_rows(const prim_range_window_t *window, const char *values,
                             prim_tile_groups_t *groups, int first_group, form_t form) {
    const prim_dim_t pitch = window->pitch,
                     row_bytes = window->length * prim_type_bits(form.type) / 8;
    int32_t signed_keys[KEY_BATCH + ROW_BATCH];
    uint32_t unsigned_keys[KEY_BATCH + ROW_BATCH];
    for (prim_dim_t first_row = 0; first_row < window->row_count; first_row += KEY_BATCH) {
        const int count = (int)prim_min(window->row_count - first_row, KEY_BATCH);
        for (int row = 0, step; row < count; row += step) {
            extremes_t rows[ROW_BATCH];
            const char *first = values + (first_row + row) * pitch;
            step = count - row >= ROW_BATCH ? ROW_BATCH : 1;
            if (step == ROW_BATCH) {
                reduce_row_vectors(rows, ROW_BATCH, first, pitch, row_bytes, form);
            } else {
                reduce_row_vectors(rows, 1, first, pitch, row_bytes, form);
                rows[1] = rows[2] = rows[3] = rows[0];
            }
            store_row_keys(signed_keys + row, rows[0].signed_max, rows[1].signed_max,
                           rows[2].signed_max, rows[3].signed_max, true);
            if (form.reads_signs)
                store_row_keys(unsigned_keys + row, rows[0].unsigned_max, rows[1].unsigned_max,
                               rows[2].unsigned_max, rows[3].unsigned_max, false);
        }
        merge_keys(signed_keys, unsigned_keys, count, groups,
                   first_group + (int)first_row * window->group_stride, window->group_stride, form);
    }
}

/* ---- Columns within a group ---- */

/* The maxima of a row of columns, in the values' own width. */
typedef struct {
    alignas(VEC_BYTES) char signed_max[PRIM_MAX_TILE_GROUPS * 4],
        unsigned_max[PRIM_MAX_TILE_GROUPS * 4];
} column_maxima_t;

PRIM_INLINE void reduce_column_vector(column_maxima_t *maxima, const char *values, prim_dim_t pitch,
                                      int row_count, prim_dim_t offset, prim_dim_t bytes,
                                      form_t form) {
    extremes_t extremes = {vec_load(maxima->signed_max + offset),
                           vec_load(maxima->unsigned_max + offset)};
#pragma GCC unroll 8
    for (int row = 0; row < row_count; row++)
        extremes =
            merge_extremes(extremes, load_extremes(values + row * pitch + offset, bytes, form),
                           prim_type_bits(form.type), form);
    vec_store(maxima->signed_max + offset, extremes.signed_max);
    if (form.reads_signs) vec_store(maxima->unsigned_max + offset, extremes.unsigned_max);
}

PRIM_INLINE uint32_t load_key(const char *maxima, int column, int type) {
    return (uint32_t)prim_element_load(maxima, column, prim_type_bits(type))
           << (32 - prim_type_bits(type));
}

PRIM_INLINE void reduce_columns(const prim_range_window_t *window, const char *values,
                                prim_tile_groups_t *groups, int first_group, form_t form) {
    const prim_dim_t pitch = window->pitch,
                     row_bytes = window->length * prim_type_bits(form.type) / 8;
    column_maxima_t maxima;
    memset(maxima.signed_max, 0, (size_t)prim_max(row_bytes, VEC_BYTES));
    memset(maxima.unsigned_max, 0, (size_t)prim_max(row_bytes, VEC_BYTES));
    for (prim_dim_t row = 0, row_count; row < window->row_count; row += row_count) {
        const char *first = values + row * pitch;
        row_count = row_bytes >= VEC_BYTES && window->row_count - row >= COLUMN_ROW_BATCH
                        ? COLUMN_ROW_BATCH
                        : 1;
        if (row_bytes < VEC_BYTES)
            reduce_column_vector(&maxima, first, pitch, 1, 0, row_bytes, form);
        for (prim_dim_t next = 0; row_bytes >= VEC_BYTES && next < row_bytes; next += VEC_BYTES) {
            const prim_dim_t offset = prim_min(next, row_bytes - VEC_BYTES);
            if (row_count == 1)
                reduce_column_vector(&maxima, first, pitch, 1, offset, VEC_BYTES, form);
            else
                reduce_column_vector(&maxima, first, pitch, COLUMN_ROW_BATCH, offset, VEC_BYTES,
                                     form);
        }
    }
    for (int first_column = 0; first_column < window->length; first_column += KEY_BATCH) {
        const int count = (int)prim_min(window->length - first_column, KEY_BATCH);
        int32_t signed_keys[KEY_BATCH];
        uint32_t unsigned_keys[KEY_BATCH];
        for (int i = 0; i < count; i++) {
            signed_keys[i] = (int32_t)load_key(maxima.signed_max, first_column + i, form.type);
            unsigned_keys[i] = load_key(maxima.unsigned_max, first_column + i, form.type);
        }
        merge_keys(signed_keys, unsigned_keys, count, groups,
                   first_group + first_column * window->group_stride, window->group_stride, form);
    }
}

PRIM_INLINE void reduce_form(const prim_range_window_t *window, const char *values,
                             prim_tile_groups_t *groups, int first_group, form_t form) {
    if (window->has_column_groups)
        reduce_columns(window, values, groups, first_group, form);
    else
        reduce_rows(window, values, groups, first_group, form);
}

PRIM_INLINE void reduce_type(const prim_range_window_t *window, const char *values,
                             prim_tile_groups_t *groups, int first_group, int type) {
    if (window->reads_signs)
        reduce_form(window, values, groups, first_group, (form_t){type, true});
    else
        reduce_form(window, values, groups, first_group, (form_t){type, false});
}

static void reduce_window(const prim_range_window_t *window, const char *values,
                          prim_tile_groups_t *groups, int first_group) {
    switch (window->type) {
    case PRIM_F16: reduce_type(window, values, groups, first_group, PRIM_F16); break;
    case PRIM_BF16: reduce_type(window, values, groups, first_group, PRIM_BF16); break;
    default: reduce_type(window, values, groups, first_group, PRIM_F32);
    }
}

/* ---- From ranges to scales ---- */

/* Rounding is monotonic, so the largest product is that of the largest value. */
static void multiply_ranges(prim_tile_groups_t *groups, int count, float factor) {
    const bool swaps = factor < 0;
    for (int i = 0; i < count; i++) {
        const uint32_t positive =
            prim_f32_to_bits(prim_f32_from_bits(groups->positive[i]) * factor) & 0x7FFFFFFF;
        const uint32_t negative =
            prim_f32_to_bits(prim_f32_from_bits(groups->negative[i]) * factor) & 0x7FFFFFFF;
        groups->positive[i] = swaps ? negative : positive;
        groups->negative[i] = swaps ? positive : negative;
    }
}

PRIM_INLINE void apply_rule(prim_scale_formula_t formula, prim_tile_groups_t *groups, int count,
                            int rule) {
    formula.rule = (uint8_t)rule;
    for (int i = 0; i < count; i++)
        groups->scales[i] = prim_compute_unrounded_scale(
            &formula, (prim_value_range_t){groups->positive[i], groups->negative[i]},
            rule == PRIM_SCALES_SIGNED_MAX ? groups->zero_points[i] : 0);
}

PRIM_INLINE void round_scales(prim_scale_formula_t formula, prim_tile_groups_t *groups, int count,
                              int type) {
    formula.scale_type = (uint8_t)type;
    /* As one loop, GCC does not vectorize this for f16. */
    for (int i = 0; i < count; i++)
        groups->scale_bits[i] = prim_encode_scale(&formula, groups->scales[i]);
    for (int i = 0; i < count; i++)
        groups->scales[i] = prim_decode_float(groups->scale_bits[i], type);
}

static void compute_scales(const prim_scale_formula_t *formula, prim_tile_groups_t *groups,
                           int count) {
    switch (formula->rule) {
    case PRIM_SCALES_ABSMAX: apply_rule(*formula, groups, count, PRIM_SCALES_ABSMAX); break;
    case PRIM_SCALES_MIN_MAX: apply_rule(*formula, groups, count, PRIM_SCALES_MIN_MAX); break;
    case PRIM_SCALES_MX_FLOOR: apply_rule(*formula, groups, count, PRIM_SCALES_MX_FLOOR); break;
    case PRIM_SCALES_MX_CEIL: apply_rule(*formula, groups, count, PRIM_SCALES_MX_CEIL); break;
    default: apply_rule(*formula, groups, count, PRIM_SCALES_SIGNED_MAX);
    }
    switch (formula->scale_type) {
    case PRIM_F32: round_scales(*formula, groups, count, PRIM_F32); break;
    case PRIM_F16: round_scales(*formula, groups, count, PRIM_F16); break;
    case PRIM_BF16: round_scales(*formula, groups, count, PRIM_BF16); break;
    case PRIM_F8_E5M2: round_scales(*formula, groups, count, PRIM_F8_E5M2); break;
    case PRIM_F8_E4M3: round_scales(*formula, groups, count, PRIM_F8_E4M3); break;
    default: round_scales(*formula, groups, count, PRIM_E8M0);
    }
    if (formula->rule != PRIM_SCALES_MIN_MAX) return;
    const prim_scale_formula_t invariant = *formula;
    for (int i = 0; i < count; i++)
        groups->zero_points[i] =
            prim_compute_zero_point_value(&invariant, groups->negative[i], groups->scales[i]);
}

const prim_range_kernels_t range_kernels = {
    .reduce = reduce_window, .multiply = multiply_ranges, .compute_scales = compute_scales};

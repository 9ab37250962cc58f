#include "cpu/kernels/convert/fast.h"

#include "cpu/kernels/convert/fast_pairs.h"
#include "cpu/kernels/convert/general.h"

/* 32-bit values in the buffer that the parameters share: four lists with room for reciprocals. */
constexpr int POOL_LENGTH = 4 * 2 * RECIPROCALS_OFFSET;
/* Chunks of a row are multiples of this: whole batches, and whole cache lines of dst. */
constexpr int CHUNK_ALIGNMENT = 64;

/* Elements passed to the general kernel when a fused one rejects a batch. NaNs and overflows tend
 * to be adjacent, and the call costs as much as several batches. A multiple of BATCH_LENGTH. */
constexpr int FALLBACK_ELEMENT_COUNT = 256;

bool has_fast_path(const prim_conversion_t *conversion) {
    const uint8_t *type = conversion->type;
    const int from = type[PRIM_SRC], to = type[PRIM_DST];
    const bool has_default_rounding = prim_type_is_integer(to)
                                          ? !conversion->truncate
                                          : prim_type_bits(to) != 8 || conversion->saturate;
    /* f32 would round an s32 before its zero point is applied. */
    const bool has_s32_zero_point =
        (from == PRIM_S32 && prim_type_is_integer(type[PRIM_SRC_ZERO_POINTS])) ||
        (to == PRIM_S32 && type[PRIM_DST_ZERO_POINTS]);
    return typical_kernels[from][to] && has_default_rounding && !has_s32_zero_point &&
           !prim_conversion_has_beta(conversion);
}

static void run_with_fallback(resumable_kernel_t *kernel, const rows_t *rows) {
    position_t next = kernel(rows, (position_t){});
    while (next.row < rows->row_count) {
        const prim_dim_t end = prim_min(next.column + FALLBACK_ELEMENT_COUNT, rows->length);
        convert_general_window(rows, &(window_t){next.row, next.column, 1, end - next.column});
        next =
            kernel(rows, end == rows->length
                             ? (position_t){next.row + 1, 0}
                             : (position_t){next.row, prim_min(end, rows->length - BATCH_LENGTH)});
    }
}

static void join_rows(rows_t *rows) {
    rows->length *= rows->row_count;
    rows->row_count = 1;
}

/* As above, for adjacent rows that are groups and together fill a batch. */
static void run_on_groups(resumable_kernel_t *kernel, const rows_t *groups) {
    rows_t joined = *groups;
    join_rows(&joined);
    const int shift = joined.group_shift = (uint8_t)__builtin_ctzll((uint64_t)groups->length);
    for (position_t next = kernel(&joined, (position_t){}); next.row == 0;) {
        const prim_dim_t end = prim_min(next.column + FALLBACK_ELEMENT_COUNT, joined.length);
        convert_general_window(groups, &(window_t){next.column >> shift, 0,
                                                   (end - next.column) >> shift, groups->length});
        if (end == joined.length) return;
        next = kernel(&joined, (position_t){0, prim_min(end, joined.length - BATCH_LENGTH)});
    }
}

/* ---- Lists of parameters. Each is defined up to a whole batch. ---- */

static uint8_t get_list_type(int operand) {
    return operand == PRIM_DST_ZERO_POINTS ? PRIM_S32 : PRIM_F32;
}

/* The bits of a scale that must lie within the ordinary magnitudes. A negative one would lose the
 * sign of a zero quotient. */
static int32_t get_magnitude_mask(const uint8_t *type, int operand) {
    return operand == PRIM_DST_SCALES && prim_type_is_float(type[PRIM_DST]) ? -1 : INT32_MAX;
}

/* Whether all `count` floats, under the mask, are from min to max. */
static bool are_in_range(const uint32_t *values, prim_dim_t count, int32_t mask, float min,
                         float max) {
    vec_s32_t is_outside = {}, index;
    for (int i = 0; i < VEC_F32_COUNT; i++)
        index[i] = i;
    for (prim_dim_t i = 0; i < count; i += VEC_F32_COUNT) {
        const vec_s32_t magnitude = (vec_s32_t)vec_load(values + i) & mask;
        is_outside |=
            (index < (int32_t)(count - i)) & ((magnitude < (int32_t)prim_f32_to_bits(min)) |
                                              (magnitude > (int32_t)prim_f32_to_bits(max)));
    }
    return !vec_any((vec_t)is_outside);
}

/* Converts source zero points to f32. Returns whether all are within the fused kernels' range. */
static bool prepare_zero_points(uint32_t *values, prim_dim_t count, int operand) {
    vec_u32_t biased = {};
    for (prim_dim_t i = 0; i < count; i += VEC_F32_COUNT) {
        const vec_s32_t zero_points = (vec_s32_t)vec_load(values + i);
        biased |= (vec_u32_t)zero_points + MAX_FAST_ZERO_POINT;
        if (operand == PRIM_SRC_ZERO_POINTS)
            vec_store(values + i, (vec_t)convert_to_f32(zero_points));
    }
    return !vec_any((vec_t)((biased & -(2u * MAX_FAST_ZERO_POINT)) != 0));
}

static void append_reciprocals(uint32_t *scales, prim_dim_t count) {
    for (prim_dim_t i = 0; i < count; i += VEC_F32_COUNT)
        vec_store(scales + RECIPROCALS_OFFSET + i, (vec_t)(1 / (vec_f32_t)vec_load(scales + i)));
}

/* ---- Chunks: as many rows and columns as the pool has parameters for ---- */

typedef struct {
    uint32_t *values; /* nullptr if the parameter is absent, or is read where it lies */
    bool varies_by_column, varies_by_row;
} list_t;

typedef struct {
    const rows_t *rows;
    bool joins_rows;   /* short rows become one, with a parameter for each element */
    bool joins_groups; /* they become one, and keep a parameter for each row */
    bool is_typical;   /* as far as the shapes of the parameters decide it */
    prim_dim_t max_row_count, max_length;
    list_t lists[PRIM_OPERANDS];
    /* By operand, as bits: lists whose values rule out the typical kernel, or any fused kernel. */
    unsigned atypical_mask, fallback_mask;
    alignas(VEC_BYTES) uint32_t pool[POOL_LENGTH];
} chunker_t;

bool are_short_groups(const rows_t *rows) {
    if (rows->length != VEC_F32_COUNT && rows->length != 2 * VEC_F32_COUNT) return false;
    bool varies_by_row = false;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        if (rows->operands[operand].stride != 0) return false;
        varies_by_row |= rows->operands[operand].pitch != 0;
    }
    return varies_by_row;
}

static void plan_chunks(chunker_t *chunker) {
    const rows_t *rows = chunker->rows;
    const uint8_t *type = rows->conversion.type;
    chunker->joins_groups = are_short_groups(rows);
    const bool joins_rows = chunker->joins_rows =
        rows->length < BATCH_LENGTH && !chunker->joins_groups;
    bool is_typical = !chunker->joins_groups, any_varies_by_row = false;
    int list_count = 0;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        const operand_t *parameter = &rows->operands[operand];
        list_t *list = &chunker->lists[operand];
        *list =
            (list_t){nullptr, parameter->stride != 0, parameter->pitch != 0 && rows->row_count > 1};
        if (!type[operand]) continue;
        list->varies_by_column |= joins_rows && list->varies_by_row;
        any_varies_by_row |= list->varies_by_row;
        is_typical &= !list->varies_by_column &&
                      is_typical_parameter(type[PRIM_SRC], type[PRIM_DST], operand);
        if (type[operand] == PRIM_F32 && parameter->stride == 1 && !joins_rows) continue;
        list->values = chunker->pool;
        list_count++;
    }
    chunker->is_typical = is_typical;
    chunker->max_row_count = rows->row_count;
    chunker->max_length = rows->length;
    const int list_length = (POOL_LENGTH / (list_count ? list_count : 1)) & -CHUNK_ALIGNMENT;
    const int capacity = list_length - CHUNK_ALIGNMENT;
    for (int operand = PRIM_SRC_SCALES, index = 0; operand < PRIM_OPERANDS; operand++) {
        list_t *list = &chunker->lists[operand];
        if (!list->values) continue;
        list->values += list_length * index++;
        list->varies_by_row |= is_typical && any_varies_by_row;
        if (list->varies_by_column) {
            chunker->max_length = prim_min(rows->length, capacity);
            if (list->varies_by_row || joins_rows)
                chunker->max_row_count =
                    prim_min(chunker->max_row_count, capacity / (int)chunker->max_length);
        } else if (list->varies_by_row) {
            chunker->max_row_count = prim_min(chunker->max_row_count, RECIPROCALS_OFFSET);
        }
    }
}

static void load_list(chunker_t *chunker, int operand, const window_t *chunk) {
    const list_t *list = &chunker->lists[operand];
    const int type = chunker->rows->conversion.type[operand];
    const bool has_all_rows =
        list->varies_by_row || (chunker->joins_rows && list->varies_by_column);
    const window_t window = {chunk->row, chunk->column, has_all_rows ? chunk->row_count : 1,
                             list->varies_by_column ? chunk->length : 1};
    const prim_dim_t count = window.row_count * window.length;
    load_parameters(list->values, &chunker->rows->operands[operand], type, &window);
    bool is_fused = true, is_typical = false;
    if (!prim_type_is_float(type)) {
        is_fused = is_typical = prepare_zero_points(list->values, count, operand);
    } else if (!list->varies_by_column) {
        const bool divides = operand == PRIM_DST_SCALES;
        is_typical = are_in_range(list->values, count,
                                  get_magnitude_mask(chunker->rows->conversion.type, operand),
                                  divides ? MIN_ORDINARY_SCALE : 0, MAX_ORDINARY_SCALE);
        if (divides && is_typical) append_reciprocals(list->values, count);
    }
    const unsigned bit = 1u << operand;
    chunker->atypical_mask = (chunker->atypical_mask & ~bit) | (is_typical ? 0 : bit);
    chunker->fallback_mask = (chunker->fallback_mask & ~bit) | (is_fused ? 0 : bit);
}

static void convert_chunk(chunker_t *chunker, const window_t *window) {
    const rows_t *rows = chunker->rows;
    rows_t chunk;
    slice_rows(&chunk, rows, window);
    if (chunker->joins_rows) join_rows(&chunk);
    uint8_t *type = chunk.conversion.type;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        const list_t *list = &chunker->lists[operand];
        if (!list->values) continue;
        if (list->varies_by_row || window->row == 0) load_list(chunker, operand, window);
        const prim_dim_t row_length = list->varies_by_column ? window->length : 1;
        chunk.operands[operand] = (operand_t){(char *)list->values, 0, list->varies_by_column,
                                              list->varies_by_row ? row_length : 0};
        type[operand] = get_list_type(operand);
    }
    if (chunker->fallback_mask ||
        chunk.length * (chunker->joins_groups ? chunk.row_count : 1) < BATCH_LENGTH) {
        convert_general_window(rows, window);
        return;
    }
    chunk.has_reciprocals =
        chunker->lists[PRIM_DST_SCALES].values && !(chunker->atypical_mask & 1u << PRIM_DST_SCALES);
    const bool is_typical = chunker->is_typical && !chunker->atypical_mask;
    resumable_kernel_t *kernel =
        (is_typical ? typical_kernels : flexible_kernels)[type[PRIM_SRC]][type[PRIM_DST]];
    if (chunker->joins_groups)
        run_on_groups(kernel, &chunk);
    else
        run_with_fallback(kernel, &chunk);
}

/* Not inlined, so that constant parameters need no stack for the pool. */
[[gnu::noinline]] static void convert_chunks(const rows_t *rows) {
    chunker_t chunker;
    chunker.rows = rows;
    chunker.atypical_mask = chunker.fallback_mask = 0;
    plan_chunks(&chunker);
    for (prim_dim_t next = 0; next < rows->length; next += chunker.max_length) {
        /* The last chunk of a long row overlaps the one before, if it would be under a batch. */
        const prim_dim_t column = next ? prim_min(next, rows->length - BATCH_LENGTH) : 0;
        for (prim_dim_t row = 0; row < rows->row_count; row += chunker.max_row_count)
            convert_chunk(&chunker,
                          &(window_t){row, column,
                                      prim_min(chunker.max_row_count, rows->row_count - row),
                                      prim_min(chunker.max_length, rows->length - column)});
    }
}

/* Spares the most common case the planning of chunks, which costs as much as 15 batches. */
static bool try_constant_parameters(const rows_t *rows) {
    rows_t typical = *rows;
    uint8_t *type = typical.conversion.type;
    /* The reciprocal of the dst scale is the last. */
    uint32_t values[PRIM_DST_SCALES + RECIPROCALS_OFFSET + 1];
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        if (!type[operand]) continue;
        const operand_t *parameter = &rows->operands[operand];
        if (!is_constant(parameter, rows) ||
            !is_typical_parameter(type[PRIM_SRC], type[PRIM_DST], operand))
            return false;
        prim_read_parameters(&values[operand], parameter->base, parameter->offset, 0, 1,
                             type[operand]);
        const int32_t integer = (int32_t)values[operand];
        const float real = prim_f32_from_bits(values[operand]),
                    magnitude = prim_f32_from_bits(values[operand] &
                                                   (uint32_t)get_magnitude_mask(type, operand));
        if (prim_type_is_integer(type[operand])) {
            if (prim_abs(integer) >= MAX_FAST_ZERO_POINT) return false;
            if (operand == PRIM_SRC_ZERO_POINTS) values[operand] = prim_f32_to_bits((float)integer);
        } else if (magnitude >= MIN_ORDINARY_SCALE && magnitude <= MAX_ORDINARY_SCALE) {
            if (operand == PRIM_DST_SCALES)
                values[operand + RECIPROCALS_OFFSET] = prim_f32_to_bits(1 / real);
        } else {
            return false;
        }
        typical.operands[operand] = (operand_t){.base = (char *)&values[operand]};
        type[operand] = get_list_type(operand);
    }
    run_with_fallback(typical_kernels[type[PRIM_SRC]][type[PRIM_DST]], &typical);
    return true;
}

void convert_fast(const rows_t *rows) {
    const uint8_t *type = rows->conversion.type;
    const bool fills_batch = rows->length >= BATCH_LENGTH;
    if (fills_batch && !prim_conversion_has_parameters(&rows->conversion))
        run_with_fallback(typical_kernels[type[PRIM_SRC]][type[PRIM_DST]], rows);
    else if (!fills_batch || !try_constant_parameters(rows))
        convert_chunks(rows);
}

/* The conversion kernel: chooses among the fused kernels and the general one, and splits rows into
 * the parts that the chosen one can take. */
#include "cpu/kernels/convert/byte_cast.h"
#include "cpu/kernels/convert/fast.h"
#include "cpu/kernels/convert/general.h"
#include "cpu/kernels/convert/lookup.h"
#include "cpu/kernels/entry_points.h"

/* Between ends that have ordinary stores, a shorter range measured up to 2.5x slower than no
 * non-temporal stores at all. */
constexpr int MIN_NONTEMPORAL_BYTES = 6144;
/* Rows with the same alignment are split together, while their ends stay in the cache. */
constexpr int SPLIT_ROW_COUNT = 16;

PRIM_INLINE int get_bits(const rows_t *rows, int side) {
    return prim_type_bits(rows->conversion.type[side]);
}

/* ---- Choosing a kernel ---- */

#if VEC_HAS_NATIVE_CONVERSIONS
/* Elements for each entry of a lookup table, from which building the table pays. */
constexpr int MIN_ELEMENTS_PER_ENTRY = 32;

static bool has_constant_parameters(const rows_t *rows) {
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (!is_constant(&rows->operands[operand], rows)) return false;
    return true;
}

static bool can_join_rows(const rows_t *rows) {
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const operand_t *operand = &rows->operands[side];
        if (operand->pitch != rows->length) return false;
        if (get_bits(rows, side) == 4 && ((operand->offset | rows->length) & 1)) return false;
    }
    return rows->row_count * rows->length >= BATCH_LENGTH;
}

static bool joins_groups(const rows_t *rows) {
    return are_short_groups(rows) && can_join_rows(rows) && has_fast_path(&rows->conversion);
}

/* May fill `table`. */
static rows_kernel_t *choose_kernel(const rows_t *rows, uint8_t *table) {
    const prim_conversion_t *conversion = &rows->conversion;
    if (rows->length < BATCH_LENGTH)
        return can_join_rows(rows) && has_fast_path(conversion) ? convert_fast : convert_general;
    rows_kernel_t *const byte_cast =
        byte_cast_kernels[conversion->type[PRIM_SRC]][conversion->type[PRIM_DST]];
    if (byte_cast && !prim_conversion_has_arithmetic(conversion)) return byte_cast;
    if (has_fast_path(conversion)) return convert_fast;
    const int src_bits = get_bits(rows, PRIM_SRC);
    rows_kernel_t *const lookup = find_lookup_kernel(src_bits, get_bits(rows, PRIM_DST));
    if (!lookup || rows->row_count * rows->length < MIN_ELEMENTS_PER_ENTRY << src_bits ||
        prim_conversion_has_beta(conversion) || !has_constant_parameters(rows))
        return convert_general;
    build_lookup_table(table, rows);
    return lookup;
}
#else
static bool joins_groups(const rows_t *) {
    return false;
}

static rows_kernel_t *choose_kernel(const rows_t *, uint8_t *) {
    return convert_general;
}
#endif

/* ---- Splitting rows ---- */

static void run_on_window(rows_kernel_t *kernel, const rows_t *rows, const window_t *window,
                          bool use_nontemporal_stores) {
    if (window->length == 0 || window->row_count == 0) return;
    rows_t slice;
    slice_rows(&slice, rows, window);
    slice.use_nontemporal_stores = use_nontemporal_stores;
    kernel(&slice);
}

/* The columns of a row that get non-temporal stores. A line with both kinds of store measured
 * several times slower, so they are whole lines. They leave nothing at an end, or at least a batch.
 */
static window_t find_nontemporal_columns(const rows_t *rows, prim_dim_t row) {
    const int bits = get_bits(rows, PRIM_DST), line_length = PRIM_CACHE_LINE * 8 / bits;
    const operand_t *dst = &rows->operands[PRIM_DST];
    const prim_dim_t head_bits =
        (prim_dim_t)(-(uintptr_t)get_address(dst, get_offset(dst, row, 0), bits) %
                     PRIM_CACHE_LINE) *
        8;
    const prim_dim_t head = head_bits / bits, unit = prim_max(line_length, BATCH_LENGTH);
    if (head_bits == 0 && rows->length % unit == 0) return (window_t){.length = rows->length};
    const prim_dim_t column = head == 0 || head >= BATCH_LENGTH
                                  ? head
                                  : head + prim_round_up(BATCH_LENGTH - head, line_length);
    const prim_dim_t length = (rows->length - column - BATCH_LENGTH) & -unit;
    if (length * bits / 8 < MIN_NONTEMPORAL_BYTES || head_bits % bits != 0 ||
        head * get_bits(rows, PRIM_SRC) % 8 != 0)
        return (window_t){};
    return (window_t){.column = column, .length = length};
}

static void split_at_cache_lines(rows_kernel_t *kernel, const rows_t *rows,
                                 bool may_use_nontemporal_stores) {
    if (!may_use_nontemporal_stores) {
        kernel(rows);
        return;
    }
    const int bits = get_bits(rows, PRIM_DST);
    const operand_t *dst = &rows->operands[PRIM_DST];
    if (joins_groups(rows) &&
        (uintptr_t)get_address(dst, dst->offset, bits) % PRIM_CACHE_LINE == 0) {
        const prim_dim_t count = rows->row_count & -SPLIT_ROW_COUNT;
        run_on_window(kernel, rows, &(window_t){0, 0, count, rows->length}, true);
        run_on_window(kernel, rows, &(window_t){count, 0, rows->row_count - count, rows->length},
                      false);
        return;
    }
    const bool has_one_alignment = dst->pitch * bits / 8 % PRIM_CACHE_LINE == 0;
    if (!has_one_alignment && rows->row_count > 1 &&
        rows->length * bits / 8 < MIN_NONTEMPORAL_BYTES) {
        kernel(rows);
        return;
    }
    for (prim_dim_t row = 0, row_count; row < rows->row_count; row += row_count) {
        const window_t middle = find_nontemporal_columns(rows, row);
        const prim_dim_t end = middle.column + middle.length;
        row_count = has_one_alignment ? rows->row_count - row : 1;
        if (0 < middle.length && middle.length < rows->length)
            row_count = prim_min(row_count, SPLIT_ROW_COUNT);
        run_on_window(kernel, rows, &(window_t){row, 0, row_count, middle.column}, false);
        run_on_window(kernel, rows, &(window_t){row, middle.column, row_count, middle.length},
                      true);
        run_on_window(kernel, rows, &(window_t){row, end, row_count, rows->length - end}, false);
    }
}

/* The low bits of `value` for the source and dst, at the sides that have 4 bits. */
static int get_nibble_parities(const rows_t *rows, prim_dim_t src_value, prim_dim_t dst_value) {
    return (int)((get_bits(rows, PRIM_SRC) == 4 ? src_value & 1 : 0) << PRIM_SRC |
                 (get_bits(rows, PRIM_DST) == 4 ? dst_value & 1 : 0) << PRIM_DST);
}

/* Fused kernels take whole bytes, so the general kernel gets a row's first or last element if it
 * is half of one. With an odd pitch, the even rows and the odd rows are split separately. */
static void split_at_bytes(rows_kernel_t *kernel, const rows_t *rows,
                           bool may_use_nontemporal_stores) {
    const operand_t *src = &rows->operands[PRIM_SRC], *dst = &rows->operands[PRIM_DST];
    if (rows->row_count > 1 && get_nibble_parities(rows, src->pitch, dst->pitch)) {
        for (int parity = 0; parity < 2; parity++) {
            rows_t alternate;
            slice_rows(&alternate, rows,
                       &(window_t){parity, 0, (rows->row_count + 1 - parity) / 2, rows->length});
            for (int operand = 0; operand < PRIM_OPERANDS; operand++)
                alternate.operands[operand].pitch *= 2;
            split_at_bytes(kernel, &alternate, may_use_nontemporal_stores);
        }
        return;
    }
    const prim_dim_t head = get_nibble_parities(rows, src->offset, dst->offset) != 0;
    const prim_dim_t length = (rows->length - head) & ~1;
    if (length == rows->length && head == 0) {
        split_at_cache_lines(kernel, rows, may_use_nontemporal_stores);
    } else if (length < BATCH_LENGTH ||
               get_nibble_parities(rows, src->offset + head, dst->offset + head)) {
        convert_general(rows);
    } else {
        rows_t middle;
        slice_rows(&middle, rows, &(window_t){0, head, rows->row_count, length});
        convert_general_window(rows, &(window_t){0, 0, rows->row_count, head});
        split_at_cache_lines(kernel, &middle, may_use_nontemporal_stores);
        convert_general_window(
            rows, &(window_t){0, head + length, rows->row_count, rows->length - head - length});
    }
}

/* In bytes of the source: along a long run, or else to a later row. */
static prim_dim_t get_prefetch_offset(const rows_t *rows) {
    constexpr prim_dim_t RUN_DISTANCE = 2048;
    constexpr prim_dim_t ROW_DISTANCE = 4;
    const prim_dim_t pitch = rows->operands[PRIM_SRC].pitch;
    const int bits = get_bits(rows, PRIM_SRC);
    return pitch == rows->length || get_byte_offset(rows->length, bits) >= RUN_DISTANCE
               ? RUN_DISTANCE
               : ROW_DISTANCE * get_byte_offset(pitch, bits);
}

/* A tile's rows are too short for the hardware to prefetch, and too far apart. */
static void prefetch_dst(const rows_t *rows) {
    constexpr prim_dim_t MAX_ROW_BYTES = 2048;
    constexpr prim_dim_t MAX_TILE_BYTES = 64 << 10;
    const operand_t *operand = &rows->operands[PRIM_DST];
    const int bits = get_bits(rows, PRIM_DST);
    const prim_dim_t bytes = get_byte_offset(rows->length, bits);
    if (operand->pitch == rows->length || bytes > MAX_ROW_BYTES ||
        bytes * rows->row_count > MAX_TILE_BYTES)
        return;
    for (prim_dim_t row = 0; row < rows->row_count; row++)
        prefetch_bytes((uintptr_t)get_address(operand, get_offset(operand, row, 0), bits), bytes);
}

void run_conversion(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                    prim_dim_t outer_count) {
    uint8_t table[MAX_TABLE_BYTES];
    rows_t rows = {.conversion = *task->conversion,
                   .row_count = outer_count,
                   .length = inner_count,
                   .prefetches_next_tile = task->src_prefetch_offset != 0,
                   .table = table};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (rows.conversion.type[operand])
            rows.operands[operand] =
                (operand_t){at->base[operand], at->offset[operand],
                            operand <= PRIM_DST ? 1 : task->loops[0].stride[operand],
                            task->loops[1].stride[operand]};
#if VEC_BYTES > 32
    /* Such rows fill a batch of the narrower ISA, and so reach its fused kernels one by one. */
    if (inner_count >= BATCH_LENGTH / 2 && inner_count < BATCH_LENGTH && !joins_groups(&rows)) {
        VEC_NARROWER->convert(task, at, inner_count, outer_count);
        return;
    }
#endif
    rows.src_prefetch_offset =
        task->src_prefetch_offset ? task->src_prefetch_offset : get_prefetch_offset(&rows);
    if (task->prefetch_mask >> PRIM_DST & 1 && !task->use_nontemporal_stores) prefetch_dst(&rows);
    const int dst_bits = get_bits(&rows, PRIM_DST);
    if (prim_conversion_is_copy(&rows.conversion)) {
        copy_window(&rows.operands[PRIM_DST], &rows.operands[PRIM_SRC], outer_count, inner_count,
                    dst_bits);
        return;
    }
    rows_kernel_t *const kernel = choose_kernel(&rows, table);
    const bool may_use_nontemporal_stores = task->use_nontemporal_stores && dst_bits >= 8;
    if (kernel != convert_general && (dst_bits == 4 || get_bits(&rows, PRIM_SRC) == 4))
        split_at_bytes(kernel, &rows, may_use_nontemporal_stores);
    else
        split_at_cache_lines(kernel, &rows, may_use_nontemporal_stores);
}

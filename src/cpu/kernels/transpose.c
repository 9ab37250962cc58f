/* Tiled transposes of elements of 1, 2, 4 and 8 bytes. */
#include "cpu/kernels/entry_points.h"
#include "cpu/kernels/micro_tile.h"

constexpr int LINE_VECTORS = PRIM_CACHE_LINE / VEC_BYTES;

/* Writes `vector_count` vectors in a row to each of `count` dst rows. */
PRIM_INLINE void transpose_block(tile_rows_t src, tile_rows_t dst, int vector_count, int count,
                                 bool is_nontemporal, int width) {
    /* Or GCC keeps the address of every table entry on the stack, and loads twice for each row. */
    if (src.is_listed) __asm__ volatile("" : "+r"(src.offsets));
    const int side = PRIM_LANE_BYTES / width;
    vec_t columns[LINE_VECTORS][PRIM_LANE_BYTES];
    UNROLLED
    for (int v = 0; v < vector_count; v++) {
        load_micro_tiles(columns[v], get_subtile(src, v * VEC_BYTES / width, 0, width), width);
        transpose_micro_tiles(columns[v], width);
    }
    UNROLLED
    for (int i = 0; i < side; i++) {
        if (i >= count) break;
        char *row = get_row(dst, i);
        UNROLLED
        for (int v = 0; v < vector_count; v++) {
            vec_store_or_stream(row + v * VEC_BYTES, columns[v][i], is_nontemporal);
        }
    }
}

/* The line after those that the block at `dst` stores to, which may be two in each row. */
PRIM_INLINE void prefetch_next_lines(tile_rows_t dst, int row_count) {
#pragma GCC unroll 4
    for (int row = 0; row < row_count; row++)
        __builtin_prefetch(get_row(dst, row) + 2 * PRIM_CACHE_LINE - 1);
}

/* Along the source rows from y. The last step overlaps the one before. */
PRIM_INLINE void transpose_strip(tile_rows_t src, tile_rows_t dst, int y, int dst_row_count,
                                 int vector_count, bool is_nontemporal, bool prefetches_dst,
                                 int width) {
    const int side = PRIM_LANE_BYTES / width, last = dst_row_count - side;
    for (int next = 0; next < dst_row_count; next += side) {
        const int x = next < last ? next : last;
        if (prefetches_dst) prefetch_next_lines(get_subtile(dst, x, y, width), side);
        transpose_block(get_subtile(src, y, x, width), get_subtile(dst, x, y, width), vector_count,
                        side, is_nontemporal, width);
    }
}

PRIM_INLINE void transpose_tile(const prim_transpose_t *tile, tile_rows_t src, tile_rows_t dst,
                                bool is_nontemporal, int width) {
    const int src_row_count = tile->row_count[PRIM_SRC], dst_row_count = tile->row_count[PRIM_DST];
    const int height = VEC_BYTES / width, line = PRIM_CACHE_LINE / width;
    int y = 0;
    if (is_nontemporal && dst.start % PRIM_CACHE_LINE == 0) {
        tile_rows_t next_src = src;
        next_src.start += (uintptr_t)tile->src_prefetch_offset;
        const int columns = tile->follows_dst ? PRIM_LANE_BYTES / width : dst_row_count;
        for (int next = 0; next < dst_row_count; next += columns) {
            const int x = (int)prim_min(next, dst_row_count - columns);
            for (y = 0; y < src_row_count; y += line) {
                if (tile->src_prefetch_offset && x == 0)
                    prefetch_rows(next_src, y, y + line, dst_row_count * width);
                transpose_strip(get_subtile(src, 0, x, width), get_subtile(dst, x, 0, width), y,
                                columns, LINE_VECTORS, true, false, width);
            }
        }
    }
    for (; LINE_VECTORS > 1 && tile->writes_lines && y + line <= src_row_count; y += line)
        transpose_strip(src, dst, y, dst_row_count, LINE_VECTORS, false, tile->prefetches_dst,
                        width);
    for (; y < src_row_count; y += height)
        transpose_strip(src, dst, (int)prim_min(y, src_row_count - height), dst_row_count, 1, false,
                        tile->prefetches_dst, width);
}

/* Each is compiled once, for the tiles here and the skewed ones. */
#define DEFINE_TILE_FUNCTION(name, width, is_src_listed, is_dst_listed)                            \
    [[gnu::noinline]] static void name##_##width(const prim_transpose_t *tile,                     \
                                                 const tile_rows_t *src, const tile_rows_t *dst,   \
                                                 bool use_nontemporal_stores) {                    \
        const prim_transpose_t local = *tile;                                                      \
        transpose_tile(&local,                                                                     \
                       (tile_rows_t){src->start, src->offsets, src->stride, is_src_listed},        \
                       (tile_rows_t){dst->start, dst->offsets, dst->stride, is_dst_listed},        \
                       use_nontemporal_stores, width);                                             \
    }
/* clang-format off */
#define FOR_EACH_WIDTH(X) X(1) X(2) X(4) X(8)
#define DEFINE_TILE_FUNCTIONS(width)                                                               \
    DEFINE_TILE_FUNCTION(transpose_regular, width, false, false)                                   \
    DEFINE_TILE_FUNCTION(transpose_to_listed, width, false, true)                                  \
    DEFINE_TILE_FUNCTION(transpose_listed, width, true, true)
#define REGULAR_ENTRY(width) {transpose_regular_##width, transpose_to_listed_##width},
#define LISTED_ENTRY(width) transpose_listed_##width,
/* clang-format on */

FOR_EACH_WIDTH(DEFINE_TILE_FUNCTIONS)

tile_function_t *const regular_tile_functions[PRIM_WIDTHS][2] = {FOR_EACH_WIDTH(REGULAR_ENTRY)};
static tile_function_t *const listed_tile_functions[PRIM_WIDTHS] = {FOR_EACH_WIDTH(LISTED_ENTRY)};

PRIM_INLINE void transpose_elements(tile_rows_t src, tile_rows_t dst, int src_row_count,
                                    int dst_row_count, int width) {
    for (int y = 0; y < src_row_count; y++)
        for (int x = 0; x < dst_row_count; x++)
            memcpy(get_row(get_subtile(dst, x, y, width), 0),
                   get_row(get_subtile(src, y, x, width), 0), (size_t)width);
}

/* The listed rows, with those past `limit` replaced by copies that a whole lane may be read from.
 */
[[gnu::noinline]] static void copy_last_rows(tile_rows_t src, int row_count, int row_bytes,
                                             prim_dim_t limit, prim_dim_t *offsets,
                                             char (*copies)[PRIM_LANE_BYTES]) {
    for (int row = 0; row < row_count; row++) {
        offsets[row] = src.offsets[row];
        if (offsets[row] <= limit) continue;
        memset(copies[row], 0, PRIM_LANE_BYTES);
        memcpy(copies[row], get_row(src, row), (size_t)row_bytes);
        offsets[row] = (prim_dim_t)((uintptr_t)copies[row] - src.start);
    }
}

/* Source rows shorter than a lane. `limit` is the last row offset from which a whole lane may be
 * read. */
PRIM_INLINE void transpose_narrow_tile(tile_rows_t src, tile_rows_t dst, int src_row_count,
                                       int dst_row_count, const prim_transpose_t *tile,
                                       prim_dim_t limit, int width) {
    const int height = VEC_BYTES / width;
    prim_dim_t offsets[VEC_BYTES];
    char copies[VEC_BYTES][PRIM_LANE_BYTES];
    for (int next_y = 0; next_y < src_row_count; next_y += height) {
        const int y = (int)prim_min(next_y, src_row_count - height);
        tile_rows_t from = get_subtile(src, y, 0, width);
        const prim_dim_t farthest_row = tile->is_regular[PRIM_SRC]
                                            ? prim_max(from.offsets[0], from.offsets[height - 1])
                                            : tile->farthest_row;
        if (farthest_row > limit) {
            copy_last_rows(from, height, dst_row_count * width, limit, offsets, copies);
            from.offsets = offsets;
        }
        transpose_block(from, get_subtile(dst, 0, y, width), 1, dst_row_count, false, width);
    }
}

/* dst rows shorter than a lane. Each is stored as two blocks, its first and its last, which may
 * overlap. So the source rows are listed in that order. */
PRIM_INLINE void transpose_short_tile(tile_rows_t src, tile_rows_t dst, int src_row_count,
                                      int dst_row_count, int store_bytes, int width) {
    const int side = PRIM_LANE_BYTES / width, count = store_bytes / width,
              last = src_row_count * width - store_bytes;
    prim_dim_t offsets[PRIM_LANE_BYTES];
    for (int row = 0; row < side; row++)
        offsets[row] = src.offsets[row % count + (row / count % 2 ? src_row_count - count : 0)];
    src.offsets = offsets;
    for (int next = 0; next < dst_row_count; next += side) {
        const int x = (int)prim_min(next, dst_row_count - side);
        vec_t columns[PRIM_LANE_BYTES];
        load_micro_tiles(columns, get_subtile(src, 0, x, width), width);
        transpose_micro_tiles(columns, width);
        UNROLLED
        for (int i = 0; i < side; i++) {
            char *row = get_row(dst, x + i);
            memcpy(row, &columns[i], (size_t)store_bytes);
            memcpy(row + last, (const char *)&columns[i] + store_bytes, (size_t)store_bytes);
        }
    }
}

static void locate_lanes(const prim_lane_table_t *table, int lane_count, void *const *handles,
                         prim_dim_t row, prim_dim_t plane, prim_dim_t *addresses) {
    static const char zeros[PRIM_LONGEST_TILE_ROW];
    for (int l = 0; l < lane_count; l++) {
        const prim_lane_t *lane = &table->lanes[l];
        addresses[l] = lane->slot == PRIM_ZERO_LANE ? (prim_dim_t)(uintptr_t)zeros
                                                    : (prim_dim_t)(uintptr_t)handles[lane->slot] +
                                                          prim_lane_get_offset(lane, row, plane);
    }
}

/* Rows of `bytes`, at least a vector, side by side in `buffer`. */
PRIM_INLINE tile_rows_t gather_rows(tile_rows_t src, int row_count, int bytes, char *buffer,
                                    int pitch) {
    for (int row = 0; row < row_count; row++) {
        const char *from = get_row(src, row);
        char *to = buffer + row * pitch;
        for (int i = 0; i < bytes - VEC_BYTES; i += VEC_BYTES)
            vec_store(to + i, vec_load(from + i));
        vec_store(to + bytes - VEC_BYTES, vec_load(from + bytes - VEC_BYTES));
    }
    return (tile_rows_t){.start = (uintptr_t)buffer, .stride = pitch};
}

PRIM_INLINE void transpose_tiles(const prim_task_t *task, const prim_cursor_t *at,
                                 prim_dim_t inner_count, prim_dim_t outer_count, int width) {
    const prim_transpose_t tile = *task->transpose;
    const int src_row_count = tile.row_count[PRIM_SRC], dst_row_count = tile.row_count[PRIM_DST];
    const int width_index = __builtin_ctz((unsigned)width);
    const int pitch = width == 1 ? tile.gathered_pitch : 0;
    prim_dim_t lanes[PRIM_MAX_LANES];
    alignas(PRIM_CACHE_LINE) char buffer[src_row_count * pitch + 1];
    for (prim_dim_t outer_index = 0; outer_index < outer_count; outer_index++) {
        for (prim_dim_t inner_index = 0; inner_index < inner_count; inner_index++) {
            tile_rows_t rows[2];
            prim_dim_t offset[2];
            for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
                offset[side] = get_tile_offset(task, at, side, inner_index, outer_index);
                rows[side] = get_tile_rows(task, at, side, inner_index, outer_index);
                if (tile.rows[side]) continue;
                locate_lanes(tile.lane_table, tile.row_count[side], at->handles, offset[side],
                             at->plane + outer_index, lanes);
                rows[side] = (tile_rows_t){0, lanes, 0, true};
            }
            const prim_dim_t limit = tile.src_end - PRIM_LANE_BYTES - offset[PRIM_SRC];
            const tile_rows_t src = rows[PRIM_SRC], dst = rows[PRIM_DST];
            const bool is_narrow = dst_row_count * width < PRIM_LANE_BYTES;
            const bool is_short =
                VEC_LANE_COUNT == 1 && !is_narrow && src_row_count * width < PRIM_LANE_BYTES;
            if (is_short && width < 8 && src_row_count * width >= 8)
                transpose_short_tile(src, dst, src_row_count, dst_row_count, 8, width);
            else if (is_short && width < 4 && src_row_count * width >= 4)
                transpose_short_tile(src, dst, src_row_count, dst_row_count, 4, width);
            else if (src_row_count * width < VEC_BYTES || (is_narrow && !tile.rows[PRIM_SRC]))
                transpose_elements(src, dst, src_row_count, dst_row_count, width);
            else if (is_narrow)
                transpose_narrow_tile(src, dst, src_row_count, dst_row_count, &tile, limit, width);
            else if (!tile.is_regular[PRIM_SRC] && !pitch)
                listed_tile_functions[width_index](task->transpose, (tile_rows_t[]){src},
                                                   (tile_rows_t[]){dst},
                                                   task->use_nontemporal_stores);
            else {
                const tile_rows_t from =
                    pitch ? gather_rows(src, src_row_count, dst_row_count, buffer, pitch)
                          : make_regular(src);
                const tile_rows_t to = tile.is_regular[PRIM_DST] ? make_regular(dst) : dst;
                regular_tile_functions[width_index][to.is_listed](task->transpose, &from, &to,
                                                                  task->use_nontemporal_stores);
            }
        }
    }
}

#define DEFINE_KERNEL(width)                                                                       \
    KERNEL(transpose_##width) {                                                                    \
        transpose_tiles(task, at, inner_count, outer_count, width);                                \
    }
#define KERNEL_ENTRY(width) transpose_##width,

FOR_EACH_WIDTH(DEFINE_KERNEL)

prim_kernel_t *const transpose_kernels[PRIM_WIDTHS] = {FOR_EACH_WIDTH(KERNEL_ENTRY)};

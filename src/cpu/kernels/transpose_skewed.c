/* Transposes with non-temporal stores, for any alignment and pitch of dst. Each dst row of a tile
 * is moved forward by its skew, the distance to its first cache line, so that tiles share no line.
 */
#include "common/error.h"
#include "cpu/kernels/entry_points.h"
#include "cpu/kernels/micro_tile.h"

/* Fits the L1 cache beside the source lines in flight, and holds 16 of the longest rows. */
constexpr int BUFFER_BYTES = 24 * 1024;

PRIM_INLINE int get_skew(const char *address) {
    return (int)(-(uintptr_t)address % PRIM_CACHE_LINE);
}

PRIM_INLINE tile_function_t *get_tile_function(int width, bool is_dst_listed) {
    return regular_tile_functions[__builtin_ctz((unsigned)width)][is_dst_listed];
}

static bool has_one_skew(const prim_transpose_t *tile) {
    const int row_count = tile->is_regular[PRIM_DST] ? 2 : tile->row_count[PRIM_DST];
    prim_dim_t alignment_bits = 0;
    for (int row = 0; row < row_count; row++)
        alignment_bits |= tile->rows[PRIM_DST][row];
    return alignment_bits % PRIM_CACHE_LINE == 0;
}

/* Where all rows have one skew, the moved tile is an ordinary aligned one, and needs no buffer. */
static bool try_aligned_tile(const prim_transpose_t *tile, tile_rows_t src, tile_rows_t dst) {
    const int width = tile->element_bytes, skew = get_skew(get_row(dst, 0));
    const bool is_whole_lines = skew == 0 ? tile->row_count[PRIM_SRC] * width % PRIM_CACHE_LINE == 0
                                          : tile->skips_head && tile->completes_tail;
    if (!is_whole_lines || skew % width != 0) return false;
    src = get_subtile(src, skew / width, 0, width);
    dst = get_subtile(tile->is_regular[PRIM_DST] ? make_regular(dst) : dst, 0, skew / width, width);
    get_tile_function(width, dst.is_listed)(tile, &src, &dst, true);
    return true;
}

static void store_row(const prim_transpose_t *tile, char *dst, const char *buffer) {
    const int skew = get_skew(dst);
    const int end =
        tile->row_count[PRIM_SRC] * tile->element_bytes + (tile->completes_tail ? skew : 0);
    if (!tile->skips_head) memcpy(dst, buffer, (size_t)skew);
    int offset = skew;
    for (; offset + PRIM_CACHE_LINE <= end; offset += PRIM_CACHE_LINE) {
        UNROLLED
        for (int i = 0; i < PRIM_CACHE_LINE; i += VEC_BYTES)
            vec_stream(dst + offset + i, vec_load(buffer + offset + i));
    }
    if (offset < end) memcpy(dst + offset, buffer + offset, (size_t)(end - offset));
}

/* `next_src` is the source of the next tile, or this one's. */
[[gnu::noinline]] static void transpose_through_buffer(const prim_transpose_t *tile,
                                                       tile_rows_t src, tile_rows_t dst,
                                                       tile_rows_t next_src) {
    alignas(PRIM_CACHE_LINE) char buffer[BUFFER_BYTES];
    const int width = tile->element_bytes, line_length = PRIM_CACHE_LINE / width,
              side = PRIM_LANE_BYTES / width;
    const int src_row_count = tile->row_count[PRIM_SRC] + (tile->completes_tail ? line_length : 0),
              dst_row_count = tile->row_count[PRIM_DST];
    const tile_rows_t buffer_rows = {.start = (uintptr_t)buffer,
                                     .stride =
                                         prim_round_up(src_row_count * width, PRIM_CACHE_LINE)};
    PRIM_ASSUME(buffer_rows.stride >= PRIM_CACHE_LINE);
    const int capacity = BUFFER_BYTES / (int)buffer_rows.stride;
    const int max_column_count = capacity & -(capacity >= line_length ? line_length : side);
    for (int x = 0, end; x < dst_row_count; x = end) {
        end = (int)prim_min(x + max_column_count, dst_row_count);
        const int first = (int)prim_min(x, end - side);
        const prim_transpose_t columns = {.row_count = {src_row_count, end - first},
                                          .writes_lines = tile->writes_lines};
        const tile_rows_t column_src = get_subtile(src, 0, first, width),
                          upcoming =
                              end < dst_row_count ? get_subtile(src, 0, end, width) : next_src;
        get_tile_function(width, false)(&columns, &column_src, &buffer_rows, false);
        const int prefetch_step = (int)prim_ceil_div(src_row_count, end - x);
        for (int row = x, prefetched = 0; row < end; row++, prefetched += prefetch_step) {
            prefetch_rows(upcoming, prefetched,
                          (int)prim_min(prefetched + prefetch_step, src_row_count),
                          (int)prim_min(max_column_count, dst_row_count) * width);
            store_row(tile, get_row(dst, row), get_row(buffer_rows, row - first));
        }
    }
}

void transpose_skewed(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                      prim_dim_t outer_count) {
    const prim_transpose_t *tile = task->transpose;
    const bool is_skew_uniform = has_one_skew(tile);
    for (prim_dim_t outer = 0; outer < outer_count; outer++) {
        for (prim_dim_t inner = 0; inner < inner_count; inner++) {
            const tile_rows_t src = make_regular(get_tile_rows(task, at, PRIM_SRC, inner, outer)),
                              dst = get_tile_rows(task, at, PRIM_DST, inner, outer);
            if (is_skew_uniform && try_aligned_tile(tile, src, dst)) continue;
            const tile_rows_t next_src =
                get_tile_rows(task, at, PRIM_SRC, prim_min(inner + 1, inner_count - 1), outer);
            transpose_through_buffer(tile, src, dst, make_regular(next_src));
        }
    }
}

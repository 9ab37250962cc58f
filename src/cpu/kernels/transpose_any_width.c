/* Transposes of elements whose width is no power of two, such as RGB pixels. */
#include "cpu/kernels/entry_points.h"
#include "cpu/kernels/micro_tile.h"

/* ---- Three bytes, padded to four in registers ---- */

constexpr int PIXEL_BYTES = 3;
constexpr int LANE_PIXELS = 4;
constexpr int LANE_PIXEL_BYTES = LANE_PIXELS * PIXEL_BYTES;
constexpr int LANE_SPARE_BYTES = PRIM_LANE_BYTES - LANE_PIXEL_BYTES;
constexpr int VECTOR_PIXELS = VEC_LANE_COUNT * LANE_PIXELS;

/* Each lane overwrites the spare bytes of the one before, and the last has none. */
PRIM_INLINE void store_pixels(char *dst, vec_t lanes) {
    UNROLLED
    for (int lane = 0; lane < VEC_LANE_COUNT - 1; lane++)
        memcpy(dst + lane * LANE_PIXEL_BYTES, (const char *)&lanes + lane * PRIM_LANE_BYTES,
               PRIM_LANE_BYTES);
    dst += (VEC_LANE_COUNT - 1) * LANE_PIXEL_BYTES;
    const uint64_t first = ((vec_u64_t)lanes)[VEC_BYTES / 8 - 2];
    const uint32_t second = ((vec_u32_t)lanes)[VEC_BYTES / 4 - 2];
    memcpy(dst, &first, sizeof first);
    memcpy(dst + sizeof first, &second, sizeof second);
}

/* For at least VECTOR_PIXELS source rows of 2 * LANE_PIXELS. The last steps overlap those before.
 */
static void transpose_pixels(tile_rows_t src, tile_rows_t dst, int src_row_count,
                             int dst_row_count) {
    static const uint8_t padding[] = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
    static const uint8_t packing[] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
    src.is_listed = dst.is_listed = true;
    for (int next_x = 0; next_x < dst_row_count; next_x += LANE_PIXELS) {
        const int x = (int)prim_min(next_x, dst_row_count - LANE_PIXELS);
        /* Past the start of a row, the spare bytes are read before the pixels, as the row may end.
         */
        const int shift = x < LANE_PIXELS ? 0 : LANE_SPARE_BYTES;
        const vec_t padding_mask = vec_broadcast_lane(padding) + (uint8_t)shift;
        tile_rows_t columns = get_subtile(src, 0, x, PIXEL_BYTES);
        columns.start -= (uintptr_t)shift;
        char *rows[LANE_PIXELS];
        UNROLLED
        for (int i = 0; i < LANE_PIXELS; i++)
            rows[i] = get_row(dst, x + i);
        for (int next_y = 0; next_y < src_row_count; next_y += VECTOR_PIXELS) {
            const int y = (int)prim_min(next_y, src_row_count - VECTOR_PIXELS);
            vec_t vectors[LANE_PIXELS];
            load_micro_tiles(vectors, get_subtile(columns, y, 0, 0), 4);
            UNROLLED
            for (int i = 0; i < LANE_PIXELS; i++)
                vectors[i] = vec_lookup(vectors[i], padding_mask);
            transpose_micro_tiles(vectors, 4);
            UNROLLED
            for (int i = 0; i < LANE_PIXELS; i++)
                store_pixels(rows[i] + y * PIXEL_BYTES,
                             vec_lookup(vectors[i], vec_broadcast_lane(packing)));
        }
    }
}

/* ---- Any width, as one move of the next power of two ---- */

/* Columns that share each source row's address. */
constexpr int COLUMN_COUNT = 4;

/* Two moves that overlap. */
PRIM_INLINE void copy_exactly(char *dst, const char *src, int width, int padded_width) {
    const size_t half = (size_t)padded_width / 2;
    memcpy(dst, src, half);
    memcpy(dst + width - half, src + width - half, half);
}

/* A padded move reads into the next column, and writes into the element of the next source row. */
PRIM_INLINE void transpose_columns(tile_rows_t src, tile_rows_t dst, int src_row_count,
                                   int column_count, prim_dim_t width, int padded_width) {
    char *rows[COLUMN_COUNT];
    UNROLLED
    for (int i = 0; i < column_count; i++)
        rows[i] = get_row(dst, i);
    const int last = src_row_count - 1;
    for (int y = 0; y < last; y++) {
        const char *elements = get_row(src, y);
        UNROLLED
        for (int i = 0; i < column_count; i++)
            memcpy(rows[i] + y * width, elements + i * width, (size_t)padded_width);
    }
    UNROLLED
    for (int i = 0; i < column_count; i++)
        copy_exactly(rows[i] + last * width, get_row(src, last) + i * width, (int)width,
                     padded_width);
}

PRIM_INLINE void transpose_padded(tile_rows_t src, tile_rows_t dst, int src_row_count,
                                  int dst_row_count, int width, int padded_width) {
    const int last = dst_row_count - 1;
    int x = 0;
    for (; x + COLUMN_COUNT <= last; x += COLUMN_COUNT)
        transpose_columns(get_subtile(src, 0, x, width), get_subtile(dst, x, 0, width),
                          src_row_count, COLUMN_COUNT, width, padded_width);
    for (; x < last; x++)
        transpose_columns(get_subtile(src, 0, x, width), get_subtile(dst, x, 0, width),
                          src_row_count, 1, width, padded_width);
    char *row = get_row(dst, last);
    for (int y = 0; y < src_row_count; y++)
        copy_exactly(row + y * width, get_row(src, y) + last * width, width, padded_width);
}

void transpose_any_width(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                         prim_dim_t outer_count) {
    const prim_transpose_t *tile = task->transpose;
    const int src_row_count = tile->row_count[PRIM_SRC], dst_row_count = tile->row_count[PRIM_DST],
              width = tile->element_bytes;
    const bool has_pixel_vectors = VEC_HAS_NATIVE_CONVERSIONS && width == PIXEL_BYTES &&
                                   src_row_count >= VECTOR_PIXELS &&
                                   dst_row_count >= 2 * LANE_PIXELS;
    for (prim_dim_t outer = 0; outer < outer_count; outer++) {
        for (prim_dim_t inner = 0; inner < inner_count; inner++) {
            const tile_rows_t src = get_tile_rows(task, at, PRIM_SRC, inner, outer),
                              dst = get_tile_rows(task, at, PRIM_DST, inner, outer);
            /* A tile's rows are too short for the hardware to prefetch. */
            for (int row = 0; task->prefetch_mask >> PRIM_SRC & 1 && row < src_row_count; row++)
                prefetch_bytes((uintptr_t)get_row(src, row), dst_row_count * width);
            for (int row = 0; task->prefetch_mask >> PRIM_DST & 1 && row < dst_row_count; row++)
                prefetch_bytes((uintptr_t)get_row(dst, row), src_row_count * width);
            if (has_pixel_vectors)
                transpose_pixels(src, dst, src_row_count, dst_row_count);
            else if (width <= 4)
                transpose_padded(src, dst, src_row_count, dst_row_count, width, 4);
            else if (width <= 8)
                transpose_padded(src, dst, src_row_count, dst_row_count, width, 8);
            else
                transpose_padded(src, dst, src_row_count, dst_row_count, width, 16);
        }
    }
}

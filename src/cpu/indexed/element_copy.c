#include "cpu/indexed/element_copy.h"

#include "common/integer.h"

constexpr int MAX_ELEMENT_BYTES = 64;
constexpr int UNROLLED_COUNT = 8;
/* In positions, for a table that is not cached. */
constexpr int PREFETCH_DISTANCE = 48;

static bool has_stride(prim_offset_map_t map, int type, prim_dim_t bytes) {
    prim_dim_t stride;
    return prim_offset_map_is_linear(map, &stride) && prim_bytes_floor(stride, type) == bytes;
}

prim_element_copy_t prim_plan_element_copy(const prim_index_loop_t *loop,
                                           const prim_row_kernel_t *kernel) {
    const int side = loop->indices[PRIM_DST].slot >= 0 ? PRIM_DST : PRIM_SRC;
    const prim_index_operand_t *indices = &loop->indices[side];
    const int type = kernel->conversion.type[PRIM_DST];
    const prim_dim_t bytes = kernel->copy.run_bytes;
    if (kernel->method != PRIM_ROWS_COPY || kernel->copy.run_count != 1 ||
        bytes > MAX_ELEMENT_BYTES || loop->indices[!side].slot >= 0 ||
        indices->index_count != loop->position_count || loop->by_position[side].term_count > 0 ||
        !has_stride(indices->by_number, PRIM_U8, 1) ||
        !has_stride(loop->by_row[side], type, bytes) ||
        !has_stride(loop->by_position[!side], type, bytes))
        return (prim_element_copy_t){};
    return (prim_element_copy_t){indices, side, (int)bytes,
                                 !(kernel->variation.scattered_mask >> side & 1)};
}

static const void *get_first_index(const prim_element_copy_t *copy,
                                   prim_position_range_t positions) {
    return (const char *)positions.indices +
           prim_bytes_floor(copy->indices->origin + positions.first, copy->indices->type);
}

bool prim_has_negative_index(const prim_element_copy_t *copy, prim_position_range_t positions) {
    if (copy->indices->mode == PRIM_INDEX_STRICT) return false;
    const void *indices = get_first_index(copy, positions);
    int32_t narrow_signs = 0;
    int64_t wide_signs = 0;
    if (copy->indices->type == PRIM_S32)
        for (prim_dim_t i = 0; i < positions.count; i++)
            narrow_signs |= ((const int32_t *)indices)[i];
    else
        for (prim_dim_t i = 0; i < positions.count; i++)
            wide_signs |= ((const int64_t *)indices)[i];
    return (narrow_signs | wide_signs) < 0;
}

typedef struct {
    const void *indices;
    char *table, *list;
    prim_dim_t count, element_bytes;
    bool is_table_cached;
    uintptr_t next_table;       /* a cached table's successor, which is prefetched in order */
    prim_dim_t next_table_step; /* bytes of it for each UNROLLED_COUNT positions */
} elements_t;

/* Constants, once inlined. An element is one move of move_bytes, or two that may overlap. */
typedef struct {
    int move_bytes;
    bool is_one_move, is_s32, is_scatter;
} form_t;

PRIM_INLINE char *get_table_row(const elements_t *elements, prim_dim_t i, form_t form) {
    return elements->table +
           elements->element_bytes * (form.is_s32 ? ((const int32_t *)elements->indices)[i]
                                                  : ((const int64_t *)elements->indices)[i]);
}

PRIM_INLINE void copy_element(const elements_t *elements, prim_dim_t i, form_t form) {
    char *row = get_table_row(elements, i, form),
         *entry = elements->list + elements->element_bytes * i;
    char *dst = form.is_scatter ? row : entry;
    const char *src = form.is_scatter ? entry : row;
    const prim_dim_t last = elements->element_bytes - form.move_bytes;
    memcpy(dst, src, (size_t)form.move_bytes);
    if (!form.is_one_move) memcpy(dst + last, src + last, (size_t)form.move_bytes);
}

PRIM_INLINE void copy_elements(elements_t elements, form_t form) {
    if (form.is_one_move) elements.element_bytes = form.move_bytes;
    prim_dim_t i = 0;
    for (; !elements.is_table_cached && i + PREFETCH_DISTANCE < elements.count; i++) {
        const char *row = get_table_row(&elements, i + PREFETCH_DISTANCE, form);
        __builtin_prefetch(row);
        if (!form.is_one_move) __builtin_prefetch(row + elements.element_bytes - 1);
        copy_element(&elements, i, form);
    }
    for (uintptr_t line = elements.next_table; i + UNROLLED_COUNT <= elements.count;
         i += UNROLLED_COUNT) {
        elements.next_table += (uintptr_t)elements.next_table_step;
        for (; line < elements.next_table; line += PRIM_LINE_BYTES)
            __builtin_prefetch((const char *)line, 0, 2);
#pragma GCC unroll 8
        for (int j = 0; j < UNROLLED_COUNT; j++)
            copy_element(&elements, i + j, form);
    }
    for (; i < elements.count; i++)
        copy_element(&elements, i, form);
}

PRIM_INLINE void dispatch_form(const elements_t *elements, form_t form, int move_bytes,
                               bool is_one_move) {
#pragma GCC unroll 4
    for (int code = 0; code < 4; code++)
        if (code == 2 * form.is_s32 + form.is_scatter)
            copy_elements(*elements, (form_t){move_bytes, is_one_move, code / 2, code % 2});
}

void prim_copy_elements(const prim_element_copy_t *copy, prim_position_range_t positions,
                        char *const *base, prim_dim_t next_table_offset) {
    const int side = copy->table_side, width = copy->element_bytes;
    elements_t elements = {.indices = get_first_index(copy, positions),
                           .table = base[side],
                           .list = base[!side] + positions.first * width,
                           .count = positions.count,
                           .element_bytes = width,
                           .is_table_cached = copy->is_table_cached};
    if (copy->is_table_cached && next_table_offset != 0) {
        elements.next_table_step =
            UNROLLED_COUNT * width * copy->indices->row_count / copy->indices->index_count;
        elements.next_table = (uintptr_t)base[side] +
                              (uintptr_t)(next_table_offset + positions.first / UNROLLED_COUNT *
                                                                  elements.next_table_step);
    }
    const form_t form = {.is_s32 = copy->indices->type == PRIM_S32, .is_scatter = side == PRIM_DST};
#pragma GCC unroll 8
    for (int bytes = 1; bytes < MAX_ELEMENT_BYTES; bytes *= 2) {
        if (bytes <= 16 && width == bytes)
            dispatch_form(&elements, form, bytes, true);
        else if (bytes > 1 && bytes < width && width <= 2 * bytes - (bytes < 16))
            dispatch_form(&elements, form, bytes, false);
    }
}

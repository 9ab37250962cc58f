#include "cpu/kernels/convert/rows.h"

#include "cpu/element.h"
#include "cpu/kernels/convert/passes.h"

void slice_rows(rows_t *slice, const rows_t *rows, const window_t *window) {
    *slice = *rows;
    slice->row_count = window->row_count;
    slice->length = window->length;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        slice->operands[operand].offset =
            get_offset(&rows->operands[operand], window->row, window->column);
}

/* ---- Copies ---- */

/* dst[i] is the high half of src[i] and the low half of src[i + 1]. */
static void shift_nibbles(char *dst, const char *src, prim_dim_t byte_count) {
    if (byte_count < VEC_BYTES) {
        for (prim_dim_t i = 0; i < byte_count; i++)
            dst[i] = (char)((uint8_t)src[i] >> 4 | (uint8_t)src[i + 1] << 4);
        return;
    }
    for (prim_dim_t next = 0; next < byte_count; next += VEC_BYTES) {
        const prim_dim_t i = prim_min(next, byte_count - VEC_BYTES);
        const vec_u16_t low = (vec_u16_t)vec_load(src + i), high = (vec_u16_t)vec_load(src + i + 1);
        vec_store(dst + i, (vec_t)((low >> 4 & 0x0F0F) | (high << 4 & 0xF0F0)));
    }
}

static void copy_nibbles(char *dst, prim_dim_t dst_offset, const char *src, prim_dim_t src_offset,
                         prim_dim_t count) {
    if (dst_offset & 1) {
        prim_element_store(dst, dst_offset++, 4, prim_element_load(src, src_offset++, 4));
        count--;
    }
    if (src_offset & 1)
        shift_nibbles(dst + (dst_offset >> 1), src + (src_offset >> 1), count >> 1);
    else
        memcpy(dst + (dst_offset >> 1), src + (src_offset >> 1), (size_t)count >> 1);
    if (count & 1)
        prim_element_store(dst, dst_offset + count - 1, 4,
                           prim_element_load(src, src_offset + count - 1, 4));
}

void copy_window(const operand_t *dst, const operand_t *src, prim_dim_t row_count,
                 prim_dim_t length, int bits) {
    if (dst->pitch == length && src->pitch == length) {
        length *= row_count;
        row_count = 1;
    }
    for (prim_dim_t row = 0; row < row_count; row++) {
        const prim_dim_t dst_offset = get_offset(dst, row, 0), src_offset = get_offset(src, row, 0);
        if (bits == 4)
            copy_nibbles(dst->base, dst_offset, src->base, src_offset, length);
        else
            memcpy(get_address(dst, dst_offset, bits), get_address(src, src_offset, bits),
                   (size_t)(length * bits / 8));
    }
}

/* ---- Parameters ---- */

/* Parameters that are not f32 or s32 are decoded this many at a time. */
constexpr int DECODE_LENGTH = 256;
/* Up to this many parameters, decoding each costs less than padding them to a batch. */
constexpr int MAX_SCALAR_COUNT = 3;

/* Nibbles are written as bytes. */
PRIM_INLINE void gather_elements(void *dst, const char *src, prim_dim_t offset, prim_dim_t stride,
                                 int count, int bits) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++, offset += stride)
        prim_element_store(dst, i, bits == 4 ? 8 : bits, prim_element_load(src, offset, bits));
}

/* For up to DECODE_LENGTH values of up to 16 bits. Writes whole batches. */
static void decode_parameters(uint32_t *values, const operand_t *list, int count, int type) {
    const int bits = prim_type_bits(type), padded_count = (int)round_up_to_batch(count);
    pass_t *const decode =
        prim_type_is_float(type) ? passes_32.to_f32[type] : passes_32.to_s32[type];
    if (list->stride == 1 && count == padded_count && list->offset * bits % 8 == 0) {
        decode((char *)values, get_address(list, list->offset, bits), count, nullptr);
        return;
    }
    char packed[2 * DECODE_LENGTH];
    const int last_batch = (padded_count - BATCH_LENGTH) * (bits == 16 ? 2 : 1);
    memset(packed + last_batch, 0, 2 * BATCH_LENGTH);
    if (list->stride == 1 && bits > 4) {
        memcpy(packed, get_address(list, list->offset, bits), (size_t)(count * bits / 8));
    } else if (bits == 16) {
        gather_elements(packed, list->base, list->offset, list->stride, count, 16);
    } else if (bits == 8) {
        gather_elements(packed, list->base, list->offset, list->stride, count, 8);
    } else if (list->stride == 1) {
        memset(packed, 0, DECODE_LENGTH / 2);
        copy_nibbles(packed, 0, list->base, list->offset, count);
    } else {
        gather_elements(packed, list->base, list->offset, list->stride, count, 4);
        for (int i = 0; i < padded_count; i += BATCH_LENGTH)
            store_bytes(packed + i / 2, vec_load(packed + i), 4, false);
    }
    decode((char *)values, packed, padded_count, nullptr);
}

/* `count` values, list.stride apart. May write up to a whole batch. */
static void read_parameters(uint32_t *values, operand_t list, int count, int type) {
    if (prim_type_bits(type) == 32) {
        if (list.stride == 1 && count > MAX_SCALAR_COUNT)
            memcpy(values, get_address(&list, list.offset, 32), 4 * (size_t)count);
        else
            gather_elements(values, list.base, list.offset, list.stride, count, 32);
    } else if (count <= MAX_SCALAR_COUNT) {
        prim_read_parameters(values, list.base, list.offset, list.stride, count, type);
    } else {
        for (int i = 0; i < count; i += DECODE_LENGTH, list.offset += DECODE_LENGTH * list.stride)
            decode_parameters(values + i, &list, (int)prim_min(count - i, DECODE_LENGTH), type);
    }
}

PRIM_INLINE void fill_values(uint32_t *values, uint32_t value, prim_dim_t count) {
    const vec_t repeated = (vec_t)vec_splat(value);
    prim_dim_t i = 0;
    do
        vec_store(values + i, repeated);
    while ((i += VEC_F32_COUNT) < count);
}

/* Repeats each row's one value along the row. */
static void broadcast_row_values(uint32_t *values, operand_t list, int row_count, int length,
                                 int type) {
    constexpr int LIST_LENGTH = 2 * BATCH_LENGTH;
    uint32_t row_values[LIST_LENGTH];
    for (; row_count > 0; row_count -= LIST_LENGTH, list.offset += LIST_LENGTH * list.stride) {
        const int count = (int)prim_min(row_count, LIST_LENGTH);
        read_parameters(row_values, list, count, type);
        /* Unrolled for the shortest group that formats use. */
        if (length <= 16) {
#pragma GCC unroll 4
            for (int row = 0; row < count; row++, values += length)
                fill_values(values, row_values[row], 16);
        } else {
            for (int row = 0; row < count; row++, values += length)
                fill_values(values, row_values[row], length);
        }
    }
}

void load_parameters(uint32_t *values, const operand_t *parameter, int type,
                     const window_t *window) {
    const int row_count = (int)window->row_count, length = (int)window->length,
              count = row_count * length;
    operand_t list = *parameter;
    list.offset = get_offset(parameter, window->row, window->column);
    if (list.stride == 0 && (list.pitch == 0 || row_count == 1)) {
        read_parameters(values, list, 1, type);
        fill_values(values, values[0], round_up_to_batch(count));
        return;
    }
    if (is_linear(parameter, window)) {
        read_parameters(values, list, count, type);
    } else if (length == 1 || list.stride == 0) {
        list.stride = list.pitch;
        if (length == 1)
            read_parameters(values, list, count, type);
        else
            broadcast_row_values(values, list, row_count, length, type);
    } else if (list.pitch == 0) {
        read_parameters(values, list, length, type);
        for (int filled = length; filled < count; filled *= 2)
            memcpy(values + filled, values, 4 * (size_t)prim_min(filled, count - filled));
    } else {
        for (int row = 0; row < row_count; row++, list.offset += list.pitch)
            read_parameters(values + row * length, list, length, type);
    }
    FOR_EACH_VECTOR vec_store(values + count + v * VEC_F32_COUNT, (vec_t){});
}

/* The kernels that take any strides, for what no vector kernel covers. */
#include "cpu/element.h"
#include "cpu/kernels/kernel_table.h"

PRIM_INLINE void read_parameters(uint32_t *values, const char *base, prim_dim_t offset,
                                 prim_dim_t stride, int count, int type) {
    for (int i = 0; i < count; i++) {
        const uint64_t bits = prim_element_load(base, offset + i * stride, prim_type_bits(type));
        values[i] = prim_type_is_float(type)
                        ? prim_f32_to_bits(prim_decode_float((uint32_t)bits, type))
                        : (uint32_t)prim_decode_integer(bits, type);
    }
}

#define READ_CASE(type)                                                                            \
    case PRIM_##type: read_parameters(values, base, offset, stride, count, PRIM_##type); break;

void prim_read_parameters(uint32_t *values, const char *base, prim_dim_t offset, prim_dim_t stride,
                          int count, int type) {
    switch (type) {
        READ_CASE(F32)
        READ_CASE(F16)
        READ_CASE(BF16)
        READ_CASE(S32)
        READ_CASE(S8)
        READ_CASE(U8)
        READ_CASE(S4)
        READ_CASE(U4)
    default: read_parameters(values, base, offset, stride, count, type);
    }
}

void prim_convert_elements(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                           prim_dim_t outer_count) {
    const prim_conversion_t conversion = *task->conversion;
    const prim_loop_t *loops = task->loops;
    prim_dim_t offset[PRIM_OPERANDS] = {0};
    for (prim_dim_t outer_index = 0; outer_index < outer_count; outer_index++) {
        for (int operand = 0; operand < task->operand_count; operand++)
            offset[operand] = at->offset[operand] + outer_index * loops[1].stride[operand];
        for (prim_dim_t inner_index = 0; inner_index < inner_count; inner_index++) {
            prim_element_move(&conversion, at->base, offset);
            for (int operand = 0; operand < PRIM_OPERANDS; operand++)
                offset[operand] += loops[0].stride[operand];
        }
    }
}

PRIM_INLINE void move_nibbles(const prim_task_t *task, const prim_cursor_t *at,
                              prim_dim_t inner_count, prim_dim_t outer_count, bool has_source) {
    const prim_loop_t inner = task->loops[0], outer = task->loops[1];
    const char *src = at->base[PRIM_SRC];
    char *dst = at->base[PRIM_DST];
    const prim_dim_t step = inner.stride[PRIM_SRC];
    for (prim_dim_t outer_index = 0; outer_index < outer_count; outer_index++) {
        prim_dim_t from = at->offset[PRIM_SRC] + outer_index * outer.stride[PRIM_SRC];
        prim_dim_t to = at->offset[PRIM_DST] + outer_index * outer.stride[PRIM_DST],
                   left = inner_count;
        while (left > 0) {
            /* Whole bytes of dst need no read. */
            for (; inner.stride[PRIM_DST] == 1 && to % 2 == 0 && left >= 2;
                 left -= 2, from += 2 * step, to += 2)
                prim_element_store(dst, to >> 1, 8,
                                   has_source ? prim_element_load(src, from, 4) |
                                                    prim_element_load(src, from + step, 4) << 4
                                              : 0);
            if (left-- == 0) break;
            prim_element_store(dst, to, 4, has_source ? prim_element_load(src, from, 4) : 0);
            from += step;
            to += inner.stride[PRIM_DST];
        }
    }
}

void prim_copy_nibbles(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                       prim_dim_t outer_count) {
    move_nibbles(task, at, inner_count, outer_count, true);
}

void prim_zero_nibbles(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                       prim_dim_t outer_count) {
    move_nibbles(task, at, inner_count, outer_count, false);
}

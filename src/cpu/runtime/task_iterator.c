#include "cpu/runtime/task_iterator.h"

#include "common/integer.h"

PRIM_INLINE void advance_cursor(prim_cursor_t *at, const prim_loop_t *loop, prim_dim_t step_count,
                                int operand_count) {
    for (int operand = 0; operand < operand_count; operand++)
        at->offset[operand] += step_count * loop->stride[operand];
}

PRIM_INLINE void run_items(const prim_task_t *task, prim_cursor_t *at, prim_dim_t begin,
                           prim_dim_t end, int operand_count) {
    const prim_loop_t *loops = task->loops;
    const prim_dim_t row_length = loops[0].extent;
    prim_dim_t index[PRIM_MAX_LOOPS], remaining = end - begin;
    const int loop_count = task->loop_count < 2 ? 2 : task->loop_count;
    for (int l = 0; l < loop_count; l++) {
        const prim_dim_t outer = begin < loops[l].extent ? 0 : begin / loops[l].extent;
        index[l] = begin - outer * loops[l].extent;
        begin = outer;
        advance_cursor(at, &loops[l], index[l], operand_count);
    }
    at->plane += index[1] * task->plane_stride;
    for (;;) {
        const prim_dim_t inner_count = prim_min(row_length - index[0], remaining);
        prim_dim_t outer_count = 1;
        if (inner_count == row_length) {
            outer_count = loops[1].extent - index[1];
            if (outer_count * row_length > remaining) outer_count = remaining / row_length;
        }
        task->kernel(task, at, inner_count, outer_count);
        remaining -= inner_count * outer_count;
        if (remaining == 0) return;
        at->plane += outer_count * task->plane_stride;
        advance_cursor(at, &loops[0], -index[0], operand_count);
        index[0] = 0;
        int l = 1;
        for (; l + 1 < loop_count && index[l] + outer_count == loops[l].extent;
             l++, outer_count = 1) {
            advance_cursor(at, &loops[l], -index[l], operand_count);
            index[l] = 0;
        }
        index[l] += outer_count;
        advance_cursor(at, &loops[l], outer_count, operand_count);
    }
}

static prim_dim_t get_item_index(const prim_task_t *task, prim_dim_t fraction) {
    if (fraction == PRIM_FRACTION_ONE) return task->item_count;
    const unsigned __int128 product = (unsigned __int128)task->item_count * (uint64_t)fraction;
    const prim_dim_t index = (prim_dim_t)(product >> PRIM_FRACTION_BITS);
    return index < task->grain_size ? 0 : index - index % task->grain_size;
}

void prim_task_run_fraction(const prim_task_t *task, prim_cursor_t *at, prim_dim_t from,
                            prim_dim_t to) {
    const prim_dim_t begin = get_item_index(task, from), end = get_item_index(task, to);
    if (begin >= end) return;
    if (task->operand_count == PRIM_OPERANDS)
        run_items(task, at, begin, end, PRIM_OPERANDS);
    else
        run_items(task, at, begin, end, PRIM_DST + 1);
}

void prim_task_list_run(const prim_task_t *tasks, const prim_cursor_t *origin, prim_dim_t from,
                        prim_dim_t to) {
    for (const prim_task_t *task = tasks; task; task = task->next) {
        prim_cursor_t at;
        at.handles = origin->handles;
        at.plane = origin->plane + task->first_plane;
        PRIM_ASSUME(task->operand_count > PRIM_DST);
        for (int operand = 0; operand < task->operand_count; operand++) {
            at.base[operand] = origin->base[operand];
            at.offset[operand] = origin->offset[operand] + task->offset[operand];
        }
        prim_task_run(task, &at, from, to);
    }
}

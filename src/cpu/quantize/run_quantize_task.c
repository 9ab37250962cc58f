#include "cpu/element.h"
#include "cpu/indexed/index_check.h"
#include "cpu/indexed/row_nest.h"
#include "cpu/quantize/quantize_task.h"

typedef struct {
    const prim_quantize_task_t *task;
    const prim_quantize_call_t *call;
    prim_dim_t position, table_rows[2], tile;
    prim_tile_groups_t groups;
} runner_t;

/* Where one part of the current tile lies. Both arrays are by operand. */
typedef struct {
    char *base[PRIM_OPERANDS];
    prim_dim_t offset[PRIM_OPERANDS];
} location_t;

static void locate_part(const runner_t *runner, const prim_tile_part_t *part,
                        location_t *location) {
    const prim_index_loop_t *loop = part->index_loop;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        location->base[operand] = runner->call->handles[part->slot[operand]];
        location->offset[operand] = 0;
    }
    for (int operand = 0; loop != &prim_single_position_loop && operand < PRIM_OPERANDS; operand++)
        location->offset[operand] =
            prim_offset_map_apply(loop->by_position[operand], runner->position) +
            prim_offset_map_apply(loop->by_row[operand],
                                  prim_max(runner->table_rows[operand % 2], 0));
    if (runner->task->kind == PRIM_QUANTIZE_REDUCING)
        location->offset[PRIM_DST_SCALES] =
            prim_offset_map_apply(runner->task->groups->group_by_position, runner->position);
    const prim_loop_t *tiles = part->tile_loops;
    for (prim_dim_t rest = runner->tile; rest > 0; tiles++) {
        const prim_dim_t outer = rest < tiles->extent ? 0 : rest / tiles->extent;
        for (int operand = 0; operand < PRIM_OPERANDS; operand++)
            location->offset[operand] += (rest - outer * tiles->extent) * tiles->stride[operand];
        rest = outer;
    }
}

/* ---- Between a tile's groups and memory ---- */

/* A run of the innermost loop over groups. `offset` is that of scales and of zero points. */
typedef void group_run_visitor_t(runner_t *runner, char *const *base, const prim_dim_t *offset,
                                 int first_group);

static void visit_group_runs(runner_t *runner, const location_t *location,
                             group_run_visitor_t *visit) {
    const prim_quantize_task_t *task = runner->task;
    const int run_length = (int)task->group_loops->extent;
    for (int first_group = 0, run = 0; first_group < task->group_count;
         first_group += run_length, run++) {
        prim_dim_t offset[2] = {task->group_offset[0] + location->offset[PRIM_DST_SCALES],
                                task->group_offset[1] + location->offset[PRIM_DST_ZERO_POINTS]};
        const prim_group_loop_t *loop = task->group_loops + 1;
        for (int rest = run; rest > 0; rest /= (int)loop++->extent)
            for (int i = 0; i < 2; i++)
                offset[i] += rest % (int)loop->extent * loop->stride[i];
        visit(runner, location->base, offset, first_group);
    }
}

PRIM_INLINE void store_strided(char *base, prim_dim_t offset, prim_dim_t stride,
                               const uint32_t *restrict values, int count, int bits) {
    if (stride == 1)
        for (int i = 0; i < count; i++)
            prim_element_store(base, offset + i, bits, values[i]);
    else
        for (int i = 0; i < count; i++)
            prim_element_store(base, offset + i * stride, bits, values[i]);
}

/* Another thread's tile may own the other half of the byte. */
static void store_nibble_atomically(char *base, prim_dim_t offset, uint32_t value) {
    uint8_t *byte = (uint8_t *)base + (offset >> 1);
    uint8_t expected = __atomic_load_n(byte, __ATOMIC_RELAXED), desired;
    do {
        desired = expected;
        prim_element_store(&desired, offset & 1, 4, value & 15);
    } while (!__atomic_compare_exchange_n(byte, &expected, desired, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
}

static void store_nibbles(char *base, prim_dim_t offset, prim_dim_t stride, const uint32_t *values,
                          int count) {
    for (int i = 0; i < count; i++, offset += stride) {
        if (stride == 1 && offset % 2 == 0 && i + 1 < count) {
            base[offset++ >> 1] = (char)((values[i] & 15) | values[i + 1] << 4);
            i++;
        } else {
            store_nibble_atomically(base, offset, values[i]);
        }
    }
}

static void store_values(char *base, prim_dim_t offset, prim_dim_t stride, const uint32_t *values,
                         int count, int type) {
    switch (prim_type_bits(type)) {
    case 4: store_nibbles(base, offset, stride, values, count); break;
    case 8: store_strided(base, offset, stride, values, count, 8); break;
    case 16: store_strided(base, offset, stride, values, count, 16); break;
    default: store_strided(base, offset, stride, values, count, 32);
    }
}

static void store_parameters(runner_t *runner, char *const *base, const prim_dim_t *offset,
                             int first_group) {
    const prim_scale_formula_t *formula = &runner->task->groups->formula;
    const prim_group_loop_t *run = runner->task->group_loops;
    store_values(base[PRIM_DST_SCALES], offset[0], run->stride[0],
                 runner->groups.scale_bits + first_group, (int)run->extent, formula->scale_type);
    if (formula->rule == PRIM_SCALES_MIN_MAX)
        store_values(base[PRIM_DST_ZERO_POINTS], offset[1], run->stride[1],
                     (const uint32_t *)runner->groups.zero_points + first_group, (int)run->extent,
                     formula->zero_point_type);
}

static void load_zero_points(runner_t *runner, char *const *base, const prim_dim_t *offset,
                             int first_group) {
    const int type = runner->task->groups->formula.zero_point_type;
    const prim_group_loop_t run = *runner->task->group_loops;
    int32_t *zero_points = runner->groups.zero_points + first_group;
    const int loaded_count = !type ? 0 : run.stride[1] == 0 ? 1 : (int)run.extent;
    for (int i = 0; i < loaded_count; i++)
        zero_points[i] = (int32_t)prim_decode_integer(
            prim_element_load(base[PRIM_DST_ZERO_POINTS], offset[1] + i * run.stride[1],
                              prim_type_bits(type)),
            type);
    const int32_t common = type ? zero_points[0] : 0;
    for (int i = loaded_count; i < run.extent; i++)
        zero_points[i] = common;
}

static void raise_atomically(uint32_t *maximum, uint32_t value) {
    uint32_t expected = __atomic_load_n(maximum, __ATOMIC_RELAXED);
    while (value > expected && !__atomic_compare_exchange_n(maximum, &expected, value, true,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void merge_shared_ranges(runner_t *runner, char *const *, const prim_dim_t *offset,
                                int first_group) {
    PRIM_ASSUME(runner->task->groups);
    const prim_group_loop_t run = *runner->task->group_loops;
    prim_value_range_t *ranges =
        runner->call->ranges + runner->task->groups->first_group + offset[0];
    for (int i = 0; i < run.extent; i++) {
        raise_atomically(&ranges[i * run.stride[0]].positive,
                         runner->groups.positive[first_group + i]);
        raise_atomically(&ranges[i * run.stride[0]].negative,
                         runner->groups.negative[first_group + i]);
    }
}

/* ---- Tiles ---- */

/* `first` is the first part's location; the others' are found as they are needed. */
static void reduce_parts(runner_t *runner, const location_t *first) {
    const prim_quantize_task_t *task = runner->task;
    memset(runner->groups.positive, 0, (size_t)task->group_count * sizeof *runner->groups.positive);
    memset(runner->groups.negative, 0, (size_t)task->group_count * sizeof *runner->groups.negative);
    for (int p = 0; runner->table_rows[PRIM_SRC] >= 0 && p < task->part_count; p++) {
        location_t other;
        if (p > 0) locate_part(runner, &task->parts[p], &other);
        const location_t *location = p > 0 ? &other : first;
        prim_reduce_tile(&task->parts[p].reducer, location->base, location->offset, &runner->groups,
                         task->group_count);
    }
}

static void convert_part(runner_t *runner, const prim_tile_part_t *part, location_t *location) {
    const prim_scale_groups_t *groups = runner->task->groups;
    if (groups) {
        location->base[PRIM_DST_SCALES] = (char *)runner->groups.scales;
        location->offset[PRIM_DST_SCALES] = 0;
    }
    if (groups && groups->formula.rule == PRIM_SCALES_MIN_MAX) {
        location->base[PRIM_DST_ZERO_POINTS] = (char *)runner->groups.zero_points;
        location->offset[PRIM_DST_ZERO_POINTS] = 0;
    }
    const bool is_padding = runner->table_rows[PRIM_SRC] < 0;
    if (is_padding) {
        location->base[PRIM_SRC] = (char *)&prim_zero_element;
        location->offset[PRIM_SRC] = 0;
    }
    prim_subplan_run(is_padding ? part->padding_conversion : &part->conversion, location->base,
                     location->offset, 0, 1);
}

static void run_tile(runner_t *runner) {
    const prim_quantize_task_t *task = runner->task;
    location_t location;
    locate_part(runner, task->parts, &location);
    if (task->groups) reduce_parts(runner, &location);
    if (task->kind == PRIM_QUANTIZE_REDUCING) {
        visit_group_runs(runner, &location, merge_shared_ranges);
        return;
    }
    if (task->groups) {
        const prim_scale_formula_t *formula = &task->groups->formula;
        if (formula->rule == PRIM_SCALES_SIGNED_MAX)
            visit_group_runs(runner, &location, load_zero_points);
        runner->call->kernels->compute_scales(formula, &runner->groups, task->group_count);
        visit_group_runs(runner, &location, store_parameters);
    }
    for (int p = 0; p < task->part_count; p++) {
        if (p > 0) locate_part(runner, &task->parts[p], &location);
        convert_part(runner, &task->parts[p], &location);
    }
}

void prim_run_quantize_task(const prim_quantize_task_t *task, const prim_quantize_call_t *call,
                            prim_range_t cost_range) {
    runner_t runner; /* too large to clear */
    runner.task = task;
    runner.call = call;
    const prim_index_loop_t *loop = task->parts->index_loop;
    prim_range_t items = {0, loop->position_count * task->tile_count},
                 hashes = {0, PRIM_ROW_HASH_COUNT};
    const bool may_repeat_dst = task->kind != PRIM_QUANTIZE_REDUCING &&
                                loop->indices[PRIM_DST].index_count > 1 &&
                                !call->has_distinct_dst_rows;
    prim_range_t *divided = may_repeat_dst ? &hashes : &items;
    *divided = prim_scale_range(cost_range, task->cost, divided->end);
    for (runner.position = items.begin / task->tile_count;
         runner.position * task->tile_count < items.end; runner.position++) {
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            runner.table_rows[side] =
                prim_load_position_row(loop, side, call->handles, runner.position);
        if (runner.table_rows[PRIM_DST] < 0 || !prim_owns_row(hashes, runner.table_rows[PRIM_DST]))
            continue;
        const prim_dim_t first_item = runner.position * task->tile_count;
        const prim_dim_t end = prim_min(items.end - first_item, task->tile_count);
        const prim_dim_t begin = prim_max(items.begin - first_item, 0);
        for (prim_dim_t tile = begin; tile < end; tile++) {
            /* Backward, so that the cache holds what the conversion will read first. */
            runner.tile = task->kind == PRIM_QUANTIZE_REDUCING ? begin + end - 1 - tile : tile;
            run_tile(&runner);
        }
    }
}

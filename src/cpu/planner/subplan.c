#include "cpu/planner/subplan.h"

#include "cpu/planner/planner.h"
#include "cpu/planner/tiling.h"
#include "cpu/runtime/task_iterator.h"

prim_status_t prim_subplan_init(prim_subplan_t *subplan, const prim_cpu_t *cpu, prim_nest_t *nest,
                                prim_subplan_options_t options, prim_arena_t *arena) {
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        subplan->bits[operand] = (uint8_t)prim_get_operand_bits(nest, operand);
    prim_nest_normalize(nest);
    const prim_dim_t element_count = prim_nest_count(nest);
    prim_cpu_planner_t planner = prim_make_cpu_planner(cpu, arena, options.runs_once);
    prim_task_t *tasks = nullptr, **end = &tasks;
    prim_pending_nest_t pending = prim_make_pending_nest(nest, &tasks);
    pending.may_have_odd_offsets = options.may_have_odd_offsets;
    pending.src_prefetch_offset = options.src_prefetch_offset;
    pending.buffer_budget -= options.caller_buffer_bytes;
    PRIM_TRY(prim_cpu_plan_nest(&planner, &pending));
    while (*end)
        end = &(*end)->next;
    *end = prim_cpu_finish_serial_tasks(&planner);
    subplan->tasks = tasks;
    subplan->cost = planner.cost;
    subplan->converts = planner.converts;
    subplan->is_divisible = !*end;
    subplan->is_per_element = prim_cpu_is_per_element(&planner, element_count);
    return PRIM_SUCCESS;
}

void prim_subplan_run(const prim_subplan_t *subplan, char *const *base, const prim_dim_t *offset,
                      int partition, int partition_count) {
    prim_cursor_t origin = {};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (subplan->bits[operand])
            prim_cursor_set_element(&origin, operand, base[operand], offset[operand],
                                    subplan->bits[operand]);
    prim_task_list_run(subplan->tasks, &origin,
                       partition == 0 ? 0 : prim_get_partition_start(partition, partition_count),
                       prim_get_partition_start(partition + 1, partition_count));
}

#include "cpu/planner/work_list.h"

void prim_log_decline(const prim_cpu_planner_t *planner, const char *strategy) {
    prim_decline_log_t *log = planner->decline_log;
    if (!log || log->count == sizeof log->entries / sizeof *log->entries) return;
    for (int i = 0; i < log->count; i++)
        if (log->entries[i].strategy == strategy &&
            log->entries[i].reason == planner->decline_reason)
            return;
    log->entries[log->count].strategy = strategy;
    log->entries[log->count++].reason = planner->decline_reason;
}

static prim_pending_nest_t *push_uninitialized_nest(prim_cpu_planner_t *planner,
                                                    const prim_pending_nest_t *parent,
                                                    const prim_nest_t *nest) {
    prim_pending_nest_t *pushed = prim_arena_allocate(
        planner->arena, sizeof *pushed + prim_nest_size(nest) + 3 * sizeof *nest->loops);
    if (!pushed) return nullptr;
    *pushed = *parent;
    pushed->nest = (prim_nest_t *)(pushed + 1);
    pushed->next = planner->work_list;
    return planner->work_list = pushed;
}

prim_pending_nest_t *prim_push_nest(prim_cpu_planner_t *planner, const prim_pending_nest_t *parent,
                                    const prim_nest_t *nest) {
    prim_pending_nest_t *pushed = push_uninitialized_nest(planner, parent, nest);
    if (pushed) prim_nest_copy(pushed->nest, nest);
    return pushed;
}

prim_status_t prim_push_remainder(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                  int loop_index, prim_dim_t kept_count) {
    prim_pending_nest_t *pushed = push_uninitialized_nest(planner, pending, pending->nest);
    if (!pushed) return PRIM_NO_MEMORY("the plan");
    prim_nest_split(pending->nest, loop_index, kept_count, pushed->nest);
    if (!prim_loop_is_strided(&pending->nest->loops[loop_index])) pushed->first_plane += kept_count;
    return PRIM_SUCCESS;
}

prim_task_t *prim_add_task(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                           prim_task_kind_t kind, prim_kernel_t *kernel, const prim_nest_t *nest,
                           int first_loop, prim_dim_t item_cost) {
    const int loop_count = nest->loop_count - first_loop,
              stored_count = loop_count < 2 ? 2 : loop_count;
    prim_task_t *task = prim_arena_allocate(planner->arena, sizeof *task + (size_t)stored_count *
                                                                               sizeof *task->loops);
    if (!task) return nullptr;
    const bool has_parameters = prim_conversion_has_parameters(&nest->transfer.conversion);
    task->kernel = kernel;
    task->cost = 0;
    task->grain_size = 1;
    task->in_place_distance = pending->in_place_distance;
    task->first_plane = pending->first_plane;
    task->plane_stride = pending->lane_table != nullptr;
    task->operand_count = has_parameters ? PRIM_OPERANDS : PRIM_DST + 1;
    task->loop_count = loop_count;
    task->kind = kind;
    task->use_nontemporal_stores = false;
    task->src_prefetch_offset = pending->src_prefetch_offset;
    task->prefetch_mask = pending->prefetch_mask;
    memcpy(task->slot, nest->transfer.slot, sizeof task->slot);
    memcpy(task->offset, nest->offset, sizeof task->offset);
    prim_dim_t item_count = 1;
    for (int l = 0; l < stored_count; l++) {
        task->loops[l] = l < loop_count ? nest->loops[first_loop + l] : (prim_loop_t){.extent = 1};
        item_count *= task->loops[l].extent;
    }
    task->item_count = item_count;
    task->next = *pending->tasks;
    *pending->tasks = task;
    *(pending->is_serial ? &planner->serial_cost : &planner->cost) +=
        (item_count * item_cost + planner->tuning->call_cost) * pending->run_count;
    return task;
}

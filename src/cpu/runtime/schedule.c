#include "cpu/runtime/schedule.h"

#include "common/integer.h"
#include "cpu/float_mode.h"
#include "cpu/runtime/task_iterator.h"

static inline bool is_in_place(const prim_task_t *task, void *const *handles) {
    const uintptr_t distance =
        (uintptr_t)handles[task->slot[PRIM_DST]] - (uintptr_t)handles[task->slot[PRIM_SRC]];
    return distance * 2 == (uintptr_t)task->in_place_distance;
}

static prim_dim_t get_remaining_cost(const prim_task_batch_t *batch, void *const *handles) {
    prim_dim_t cost = 0;
    const prim_task_t *task = batch->tasks;
    for (int t = 0; t < batch->task_count; t++, task = task->next) {
        if (!is_in_place(task, handles)) cost += task->cost;
        for (prim_dim_t i = 0; task->kind == PRIM_TASK_BATCHED_COPY && i < task->item_count; i++) {
            const prim_copy_entry_t *entry = &task->copy_entries[i];
            if (prim_copy_entry_get_address(entry, PRIM_SRC, handles) ==
                prim_copy_entry_get_address(entry, PRIM_DST, handles))
                cost -= prim_copy_entry_get_cost(entry);
        }
    }
    return cost;
}

prim_dim_t prim_schedule_get_remaining_cost(const prim_schedule_t *schedule, void *const *handles) {
    prim_dim_t cost = 0;
    for (int b = 0; b < schedule->batch_count; b++)
        cost += get_remaining_cost(&schedule->batches[b], handles);
    return cost;
}

static prim_dim_t multiply_divide(prim_dim_t value, prim_dim_t numerator, prim_dim_t denominator) {
    return (prim_dim_t)((unsigned __int128)value * (uint64_t)numerator / (uint64_t)denominator);
}

static inline void run_tasks(const prim_task_batch_t *batch, void *const *handles, prim_dim_t from,
                             prim_dim_t to) {
    const prim_task_t *task = batch->tasks;
    for (int t = 0; t < batch->task_count; t++, task = task->next) {
        if (is_in_place(task, handles)) continue;
        prim_cursor_t at;
        at.handles = handles;
        at.plane = task->first_plane;
        PRIM_ASSUME(task->operand_count > PRIM_DST);
        for (int operand = 0; operand < task->operand_count; operand++) {
            at.base[operand] = handles[task->slot[operand]];
            at.offset[operand] = task->offset[operand];
        }
        prim_task_run(task, &at, from, to);
    }
}

/* cost: of the whole batch. */
static inline void run_cache_blocks(const prim_execution_t *execution,
                                    const prim_task_batch_t *batch, prim_dim_t cost,
                                    prim_dim_t from, prim_dim_t to) {
    prim_dim_t block = PRIM_FRACTION_ONE;
    if (batch->nest_count > 1) {
        const prim_tuning_t *tuning = &execution->schedule->cpu->tuning;
        const prim_dim_t block_cost =
            prim_max(tuning->cache_block_cost, batch->task_count * tuning->task_cache_block_cost);
        PRIM_ASSUME(block_cost > 0);
        if (cost > block_cost) block = PRIM_FRACTION_ONE / (cost / block_cost) + 1;
    }
    for (; from < to; from += block)
        run_tasks(batch, execution->handles, from, prim_min(from + block, to));
}

/* The first batch that ends after this cost. */
static int find_batch(const prim_schedule_t *schedule, prim_dim_t cost) {
    int low = 0, high = schedule->batch_count - 1;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (schedule->batches[middle].cost_end > cost)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void run_cost_range(const prim_execution_t *execution, int partition) {
    const prim_schedule_t *schedule = execution->schedule;
    const prim_task_batch_t *batches = schedule->batches;
    prim_dim_t from = 0, to = schedule->cost;
    int b = 0;
    if (execution->partition_count > 1) {
        from = multiply_divide(schedule->cost, partition, execution->partition_count);
        to = multiply_divide(schedule->cost, partition + 1, execution->partition_count);
        b = find_batch(schedule, from);
    }
    for (prim_dim_t start = b > 0 ? batches[b - 1].cost_end : 0; start < to;
         start = batches[b++].cost_end) {
        const prim_dim_t cost = batches[b].cost_end - start;
        run_cache_blocks(execution, &batches[b], cost,
                         from <= start ? 0 : multiply_divide(from - start, PRIM_FRACTION_ONE, cost),
                         to - start >= cost ? PRIM_FRACTION_ONE
                                            : multiply_divide(to - start, PRIM_FRACTION_ONE, cost));
    }
}

/* Ranges of the planned cost would be uneven, so a partition takes its fraction of every batch. */
static void run_remaining_tasks(const prim_execution_t *execution, int partition) {
    const prim_dim_t from = prim_get_partition_start(partition, execution->partition_count);
    const prim_dim_t to = prim_get_partition_start(partition + 1, execution->partition_count);
    for (int b = 0; b < execution->schedule->batch_count; b++) {
        const prim_task_batch_t *batch = &execution->schedule->batches[b];
        run_cache_blocks(execution, batch, get_remaining_cost(batch, execution->handles), from, to);
    }
}

void prim_run_partition(void *job, size_t partition) {
    const prim_execution_t *execution = job;
    const prim_schedule_t *schedule = execution->schedule;
    prim_float_mode_t saved = {};
    const bool converts = schedule->converts;
    if (converts) prim_float_mode_enter(&saved);
    if (execution->has_in_place_tasks)
        run_remaining_tasks(execution, (int)partition);
    else
        run_cost_range(execution, (int)partition);
    if (schedule->use_nontemporal_stores) schedule->cpu->isa->fence_non_temporal_stores();
    if (converts) prim_float_mode_leave(&saved);
}

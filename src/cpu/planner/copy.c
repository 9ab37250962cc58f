/* The copies that accept any layout: contiguous runs, and single nibbles. Both do padding too. */
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

static prim_kernel_t *choose_run_kernel(const prim_run_kernels_t *kernels, prim_dim_t run_bytes,
                                        bool use_nontemporal_stores) {
    const int size_class = 63 - __builtin_clzll((uint64_t)run_bytes);
    if (size_class >= PRIM_RUN_CLASSES || use_nontemporal_stores)
        return kernels->looped[use_nontemporal_stores];
    return run_bytes == 1 << size_class ? kernels->exact[size_class]
                                        : kernels->overlapped[size_class];
}

/* The kind of the longest run. A splat or a reversal takes in the second loop. */
static prim_task_kind_t classify_run(const prim_tuning_t *tuning, const prim_nest_t *nest) {
    const prim_dim_t width = nest->loops[0].extent;
    const prim_loop_t *row = &nest->loops[1];
    if (prim_transfer_is_padding(&nest->transfer)) return PRIM_TASK_ZERO;
    if (width >= PRIM_LANE_BYTES || nest->loop_count == 1 || row->stride[PRIM_DST] != width)
        return PRIM_TASK_COPY;
    if (row->stride[PRIM_SRC] == 0) return PRIM_TASK_SPLAT;
    return row->stride[PRIM_SRC] == -width && prim_is_power_of_two(width) &&
                   width * row->extent < tuning->min_divisible_run_bytes
               ? PRIM_TASK_REVERSE
               : PRIM_TASK_COPY;
}

prim_status_t prim_cpu_plan_runs(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                 prim_tier_t /*tier*/) {
    const prim_dim_t min_divisible_bytes = planner->tuning->min_divisible_run_bytes;
    prim_nest_t *nest = pending->nest;
    const prim_dim_t width = nest->loops[0].extent;
    const prim_task_kind_t kind = classify_run(planner->tuning, nest);
    const int first_loop = kind == PRIM_TASK_SPLAT || kind == PRIM_TASK_REVERSE ? 2 : 1;
    prim_kernel_t *kernel = nullptr;
    if (kind == PRIM_TASK_REVERSE) {
        kernel = planner->isa->reverse;
    } else if (kind == PRIM_TASK_SPLAT && !prim_is_power_of_two(width)) {
        /* Its runs cannot be divided at a cache line, so a long one becomes several. */
        kernel = planner->isa->splat_any_width;
        PRIM_TRY(prim_split_loop(planner, pending, 1, min_divisible_bytes / width));
    }
    const prim_dim_t run_bytes = first_loop == 2 ? width * nest->loops[1].extent : width;
    const bool is_divisible = !kernel && run_bytes >= min_divisible_bytes;
    if (kind == PRIM_TASK_COPY && !is_divisible && nest->loop_count > 2)
        PRIM_TRY(prim_improve_locality(planner, pending, first_loop, run_bytes));
    if (run_bytes < PRIM_CACHE_LINE && nest->loop_count > first_loop + 2)
        PRIM_TRY(prim_lengthen_calls(planner, pending, first_loop, 1,
                                     planner->tuning->short_runs_per_call));
    /* Only now, since remainders that are pushed above keep the offset of the first element. */
    if (kind == PRIM_TASK_REVERSE) nest->offset[PRIM_SRC] -= run_bytes - width;
    const bool use_nontemporal_stores = pending->use_nontemporal_stores && first_loop == 1 &&
                                        run_bytes >= PRIM_CACHE_LINE &&
                                        prim_rows_suit_nontemporal_stores(nest, 1, run_bytes);
    if (!kernel)
        kernel = choose_run_kernel(&planner->isa->runs[kind], run_bytes, use_nontemporal_stores);
    if (is_divisible && kind == PRIM_TASK_SPLAT)
        nest->loops[1] = (prim_loop_t){.extent = run_bytes, .stride[PRIM_DST] = 1};
    /* A short run costs as much as a 128-bit one. */
    prim_task_t *task =
        prim_add_task(planner, pending, kind, kernel, nest, first_loop - is_divisible,
                      2 * (is_divisible ? 1 : prim_max(run_bytes, PRIM_LANE_BYTES)));
    if (!task) return PRIM_NO_MEMORY("the plan");
    task->run_bytes = is_divisible ? 0 : run_bytes;
    task->element_bytes = first_loop == 2 ? (int)width : 0;
    task->grain_size = is_divisible ? PRIM_CACHE_LINE : 1;
    task->use_nontemporal_stores = use_nontemporal_stores;
    return PRIM_SUCCESS;
}

prim_status_t prim_cpu_plan_nibble_elements(prim_cpu_planner_t *planner,
                                            prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    const bool is_padding = prim_transfer_is_padding(&pending->nest->transfer);
    prim_task_t *task = prim_add_task(planner, pending, PRIM_TASK_COPY_NIBBLES,
                                      is_padding ? prim_zero_nibbles : prim_copy_nibbles,
                                      pending->nest, 0, planner->tuning->scalar_nibble_cost);
    if (!task) return PRIM_NO_MEMORY("the plan");
    task->grain_size = 2;
    planner->scalar_element_count += task->item_count * pending->run_count;
    return PRIM_SUCCESS;
}

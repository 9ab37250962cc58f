#include "gpu/planner/task.h"

#include "common/error.h"

static bool precedes(const prim_gpu_task_list_t *list, const prim_gpu_task_t *task) {
    return list->stage != task->stage ? list->stage < task->stage : list->kernel < task->kernel;
}

prim_status_t prim_gpu_add_task(prim_gpu_planner_t *planner, const prim_gpu_task_t *task) {
    prim_gpu_task_list_t **link = &planner->plan->lists;
    while (*link && precedes(*link, task))
        link = &(*link)->next;
    if (!*link || (*link)->stage != task->stage || (*link)->kernel != task->kernel) {
        const prim_gpu_task_list_t empty = {
            .next = *link, .stage = task->stage, .kernel = task->kernel};
        prim_gpu_task_list_t *created = prim_arena_copy(planner->arena, &empty, sizeof empty);
        if (!created) return PRIM_NO_MEMORY("the plan");
        *link = created;
    }
    prim_gpu_task_t *copy = prim_arena_copy(
        planner->arena, task, offsetof(prim_gpu_task_t, nest) + prim_nest_size(&task->nest));
    if (!copy) return PRIM_NO_MEMORY("the plan");
    copy->next = nullptr;
    prim_gpu_task_list_t *list = *link;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
    return PRIM_SUCCESS;
}

int prim_gpu_find_kernel(int family, int pipeline, int lane_count) {
    int found = prim_general_id;
    for (int k = prim_rows_copy_small_id - 1; k >= 0; k--) {
        const prim_kernel_t *kernel = &prim_kernels[k];
        if (kernel->family != family || kernel->variant.pipeline != pipeline) continue;
        if (kernel->variant.lane_count == lane_count) return k;
        found = k;
    }
    return found;
}

/* An exact integer move may pass through f32 if whatever rounds there saturates anyway. */
static bool needs_wide_integers(const prim_nest_t *nest) {
    const prim_conversion_t *conversion = &nest->transfer.conversion;
    const bool has_beta = prim_conversion_has_beta(conversion);
    const bool is_src_32_bits = prim_gpu_get_bits(nest, PRIM_SRC) == 32;
    if (!prim_conversion_is_exact_integer(conversion)) return false;
    if (prim_gpu_get_bits(nest, PRIM_DST) == 32)
        return is_src_32_bits || has_beta || conversion->type[PRIM_SRC_ZERO_POINTS];
    if (is_src_32_bits) return has_beta || conversion->type[PRIM_DST_ZERO_POINTS];
    return has_beta && conversion->type[PRIM_SRC_ZERO_POINTS] == PRIM_S32;
}

int prim_gpu_choose_pipeline(const prim_gpu_task_t *task, const prim_dim_t *lane_stride) {
    const prim_nest_t *nest = &task->nest;
    if (!prim_gpu_nest_converts(nest))
        return task->index_loop ? PRIM_PIPELINE_INDEXED_COPY : PRIM_PIPELINE_COPY;
    if (prim_gpu_get_bits(nest, PRIM_SRC) == 64 || prim_gpu_get_bits(nest, PRIM_DST) == 64 ||
        needs_wide_integers(nest))
        return PRIM_PIPELINE_WIDE;
    return prim_conversion_has_beta(&nest->transfer.conversion) ||
                   (lane_stride && prim_gpu_do_parameters_vary(lane_stride))
               ? PRIM_PIPELINE_PER_LANE
               : PRIM_PIPELINE_PER_VECTOR;
}

#include "gpu/launch.h"

#include "common/error.h"
#include "gpu/planner/job_builder.h"

static bool is_in_place(const prim_gpu_packer_t *packer, const prim_nest_t *nest) {
    prim_gpu_address_t src = prim_gpu_get_address(nest, PRIM_SRC, 0);
    prim_gpu_address_t dst = prim_gpu_get_address(nest, PRIM_DST, 0);
    const char *src_handle = prim_gpu_resolve_address(packer, &src);
    const char *dst_handle = prim_gpu_resolve_address(packer, &dst);
    return (!packer->gpu->buffer_alignment || src_handle == dst_handle) &&
           (uintptr_t)src_handle + (uintptr_t)src.byte_offset ==
               (uintptr_t)dst_handle + (uintptr_t)dst.byte_offset &&
           (prim_gpu_get_bits(nest, PRIM_DST) > 4 ||
            (nest->offset[PRIM_SRC] - nest->offset[PRIM_DST]) % 2 == 0);
}

/* What a call's handles make of one entry of a task. */
typedef enum { ORDINARY, IN_PLACE, SHARES_TABLE } entry_kind_t;

static entry_kind_t classify_entry(const prim_gpu_packer_t *packer, const prim_gpu_task_t *task,
                                   const prim_nest_t *nest) {
    if (task->may_be_in_place) return is_in_place(packer, nest) ? IN_PLACE : ORDINARY;
    const prim_problem_t *problem = packer->plan->problem;
    const prim_move_t *move = prim_problem_find_move(problem, nest->transfer.slot[PRIM_SRC],
                                                     nest->transfer.slot[PRIM_DST]);
    return prim_move_shares_table(problem, move, packer->call->handles) ? SHARES_TABLE : ORDINARY;
}

/* A job has at most PRIM_GPU_MAX_ELEMENTS, over all its positions. */
static prim_status_t write_positions(prim_gpu_packer_t *packer, prim_gpu_part_t part) {
    const prim_gpu_task_t *task = part.task;
    if (!task->index_loop || task->kernel == prim_auxiliary_id)
        return task->write_jobs(packer, &part);
    const prim_dim_t position_count = task->index_loop->position_count;
    const prim_dim_t max_count = PRIM_GPU_MAX_ELEMENTS / prim_nest_count(&task->nest);
    for (; part.first_position < position_count; part.first_position += max_count) {
        part.position_count = prim_min(max_count, position_count - part.first_position);
        PRIM_TRY(task->write_jobs(packer, &part));
    }
    return PRIM_SUCCESS;
}

static const prim_loop_t *find_tensor_loop(const prim_nest_t *nest) {
    for (int l = 0; l < nest->loop_count; l++)
        if (!prim_loop_is_strided(&nest->loops[l])) return &nest->loops[l];
    return nullptr;
}

/* Consecutive entries of one kind share their jobs. Those that are in place have none. */
static prim_status_t write_task(prim_gpu_packer_t *packer, const prim_gpu_task_t *task) {
    prim_gpu_part_t part = {
        .task = task, .first = task->first, .entry_count = task->entry_count, .position_count = 1};
    memcpy(part.offset, task->nest.offset, sizeof part.offset);
    const bool may_share_table = packer->call->has_shared_table && task->index_loop && task->first;
    if (!(task->may_be_in_place && packer->call->has_in_place_move) && !may_share_table)
        return write_positions(packer, part);
    const prim_loop_t *tensor_loop = find_tensor_loop(&task->nest);
    if (!tensor_loop) {
        const entry_kind_t kind = classify_entry(packer, task, &task->nest);
        part.shares_table = kind == SHARES_TABLE;
        return kind == IN_PLACE ? PRIM_SUCCESS : write_positions(packer, part);
    }
    const prim_nest_node_t *node = task->first;
    for (int first = 0; first < task->entry_count; first += part.entry_count) {
        const entry_kind_t kind = classify_entry(packer, task, &node->nest);
        part.first = node;
        part.entry_count = 0;
        part.shares_table = kind == SHARES_TABLE;
        do {
            node = node->next;
        } while (first + ++part.entry_count < task->entry_count &&
                 classify_entry(packer, task, &node->nest) == kind);
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            part.offset[side] = task->nest.offset[side] + first * tensor_loop->stride[side];
        if (kind != IN_PLACE) PRIM_TRY(write_positions(packer, part));
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_gpu_launch(prim_gpu_t *gpu, const prim_gpu_plan_t *plan,
                              const prim_call_t *call) {
    prim_gpu_packer_t packer; /* too large to clear */
    packer.gpu = gpu;
    packer.call = call;
    packer.plan = plan;
    packer.job_count = 0;
    packer.error_record = nullptr;
    if (plan->duplicate_tables)
        PRIM_TRY(gpu->get_error_record(gpu, call->stream, &packer.error_record));
    for (const prim_gpu_task_list_t *list = plan->lists; list; list = list->next) {
        packer.kernel = list->kernel;
        for (const prim_gpu_task_t *task = list->first; task; task = task->next)
            PRIM_TRY(write_task(&packer, task));
        PRIM_TRY(prim_gpu_flush(&packer));
    }
    return PRIM_SUCCESS;
}

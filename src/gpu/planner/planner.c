/* Which nests share a task, and which strategy serves it. */
#include "gpu/planner/planner.h"

#include "common/error.h"
#include "gpu/planner/auxiliary.h"
#include "gpu/planner/indexing.h"
#include "gpu/planner/nests.h"
#include "gpu/planner/strategies.h"

typedef struct {
    const char *name;
    const char *(*check)(const prim_gpu_t *gpu, prim_gpu_task_t *task, int *word_count);
    prim_status_t (*write_jobs)(prim_gpu_packer_t *packer, prim_gpu_part_t *part);
} strategy_t;

/* The first that accepts serves the task. What all decline goes to the general kernel. */
static const strategy_t strategies[] = {
    {"tiles", prim_gpu_check_tiles, prim_gpu_write_tiles_jobs},
    {"rows", prim_gpu_check_rows, prim_gpu_write_rows_job},
};

/* What the nests of a list do. */
typedef enum { MOVE, MOVE_AND_COMPUTE_SCALES, REDUCE } pass_t;

typedef struct {
    prim_gpu_planner_t *planner;
    pass_t pass;
} context_t;

static const prim_scale_groups_t *get_groups(const context_t *context, const prim_nest_t *nest) {
    if (context->pass == MOVE || prim_transfer_is_padding(&nest->transfer)) return nullptr;
    return prim_get_scale_groups(context->planner->plan->problem, nest->transfer.slot[PRIM_DST]);
}

/* A task for one nest. */
static prim_status_t start_task(const context_t *context, const prim_nest_node_t *node,
                                prim_gpu_task_t *task) {
    const prim_gpu_planner_t *planner = context->planner;
    memset(task, 0, offsetof(prim_gpu_task_t, nest));
    prim_nest_copy(&task->nest, &node->nest);
    task->stage = context->pass == REDUCE ? PRIM_STAGE_REDUCE : PRIM_STAGE_MOVE;
    task->first = node;
    task->entry_count = 1;
    task->index_loop = prim_gpu_find_index_loop(planner->plan->problem, &node->nest);
    task->groups = get_groups(context, &node->nest);
    task->only_reduces = context->pass == REDUCE;
    task->may_be_in_place = !task->index_loop && prim_nest_may_be_in_place(&node->nest);
    if (!task->only_reduces || !task->index_loop) return PRIM_SUCCESS;
    prim_index_loop_t *loop = prim_arena_copy(planner->arena, task->index_loop, sizeof *loop);
    if (!loop) return PRIM_NO_MEMORY("the plan");
    loop->by_position[PRIM_DST_SCALES] = task->groups->group_by_position;
    loop->by_row[PRIM_DST_SCALES] = (prim_offset_map_t){};
    task->index_loop = loop;
    return PRIM_SUCCESS;
}

/* What every vector kernel needs. */
static const char *check_vectors(const prim_gpu_task_t *task) {
    const prim_nest_t *nest = &task->nest;
    if (nest->loop_count > PRIM_GPU_MAX_LOOPS) return "the nest has too many loops";
    if (prim_gpu_get_bits(nest, PRIM_DST) == 4 &&
        (prim_transfer_is_padding(&nest->transfer) ||
         !prim_gpu_has_whole_bytes(task, PRIM_DST,
                                   prim_gpu_get_index_offset_bits(task->index_loop, PRIM_DST))))
        return "dst's runs are not whole bytes";
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        if (!nest->transfer.conversion.type[operand]) continue;
        prim_dim_t first, end;
        prim_nest_span(nest, operand, &first, &end);
        /* Their offsets, and those of lanes past a run's ends, have 32 bits. */
        if (end - first > INT32_MAX / (2 * PRIM_MAX_LANES)) return "the parameters span too much";
    }
    return nullptr;
}

static bool choose_strategy(const prim_gpu_planner_t *planner, prim_gpu_task_t *task) {
    if (planner->is_reference) return false;
    const char *common_reason = check_vectors(task);
    const int list_word_count = __builtin_popcount(task->list_mask) * task->entry_count;
    for (size_t s = 0; s < sizeof strategies / sizeof *strategies; s++) {
        int word_count = 0;
        const char *reason =
            common_reason ? common_reason : strategies[s].check(planner->gpu, task, &word_count);
        if (!reason && word_count + list_word_count > prim_gpu_get_job_capacity(planner->gpu))
            reason = "the job exceeds the kernel's parameters";
        if (!reason) {
            task->strategy_name = strategies[s].name;
            task->write_jobs = strategies[s].write_jobs;
            return true;
        }
        task->decline_reasons[s] = reason;
    }
    return false;
}

/* ---- Batches ---- */

typedef struct {
    const context_t *context;
    const prim_gpu_task_t *task; /* of the first nest */
    unsigned list_mask;
    int word_capacity;
} batch_context_t;

/* The operands that `next` would need lists for. */
static unsigned get_list_mask(const prim_gpu_task_t *task, const prim_batch_t *batch,
                              const prim_nest_t *next) {
    const prim_nest_t *first = &task->nest;
    unsigned mask = 0;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        if (batch->loop.kind[side] == PRIM_LOOP_STRIDED) continue;
        mask |= 1u << side;
        if (task->index_loop && task->index_loop->indices[side].slot >= 0)
            mask |= 1u << (PRIM_SRC_INDICES + side) | (unsigned)side << PRIM_DUPLICATE_TABLE;
    }
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (first->transfer.conversion.type[operand] &&
            (next->transfer.slot[operand] != first->transfer.slot[operand] ||
             next->offset[operand] != first->offset[operand]))
            mask |= 1u << operand;
    return mask;
}

static bool accepts_entry(const void *opaque, const prim_batch_t *batch, const prim_nest_t *next) {
    batch_context_t *state = (batch_context_t *)opaque;
    const prim_gpu_task_t *task = state->task;
    const prim_gpu_planner_t *planner = state->context->planner;
    const prim_dim_t count = batch->loop.extent + 1;
    const unsigned mask = state->list_mask | get_list_mask(task, batch, next);
    const prim_dim_t address_count = count * __builtin_popcount(mask);
    if (address_count > state->word_capacity ||
        (planner->gpu->buffer_alignment &&
         address_count + prim_gpu_count_single_addresses(task) > PRIM_OCL_BUFFERS) ||
        /* Only a loop over tensors can index a list. */
        (mask != 0 && prim_loop_is_strided(&batch->loop)))
        return false;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (mask >> operand & 1 && prim_gpu_get_bits(next, operand) == 4 &&
            (next->offset[operand] - task->nest.offset[operand]) % 2 != 0)
            return false;
    if (planner->plan->problem->features & (PRIM_FEATURE_INDICES | PRIM_FEATURE_SCALE_RULES)) {
        const prim_scale_groups_t *groups = get_groups(state->context, next);
        if (!groups != !task->groups ||
            (groups && memcmp((const char *)&groups->formula, (const char *)&task->groups->formula,
                              sizeof groups->formula) != 0) ||
            !prim_gpu_are_index_loops_equal(task->index_loop,
                                            prim_gpu_find_index_loop(planner->plan->problem, next)))
            return false;
        /* An index error names its table by its distance from the first. */
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            if (mask >> (PRIM_SRC_INDICES + side) & 1 &&
                next->transfer.slot[side] != task->nest.transfer.slot[side] + batch->loop.extent)
                return false;
    }
    state->list_mask = mask;
    return true;
}

/* Extends a task of one nest to the longest batch. */
static void extend_to_batch(const context_t *context, prim_gpu_task_t *task) {
    const prim_gpu_t *gpu = context->planner->gpu;
    /* Its strategy may change, so this leaves room for the rows job and one more loop. */
    int word_count = 0;
    if (!task->first->next || task->only_reduces || check_vectors(task) ||
        prim_gpu_check_rows(gpu, task, &word_count))
        return;
    constexpr int LOOP_WORDS = PRIM_WORDS(prim_term_t) + PRIM_WORDS(prim_parameter_term_t);
    batch_context_t state = {context, task, 0,
                             prim_gpu_get_job_capacity(gpu) - word_count - LOOP_WORDS};
    const prim_batch_filter_t filter = {
        .max_count = (int)prim_min(gpu->max_batch_entries,
                                   PRIM_GPU_MAX_ELEMENTS / prim_nest_count(&task->nest)),
        .allows_distinct_parameters = true,
        .accepts = accepts_entry,
        .context = &state};
    const prim_batch_t batch = prim_find_batch(task->first, &filter);
    if (batch.loop.extent == 1) return;
    prim_batch_get_nest(&batch, &task->nest);
    task->entry_count = (int)batch.loop.extent;
    task->list_mask = state.list_mask;
    task->may_be_in_place &= !prim_loop_is_strided(&batch.loop) ||
                             batch.loop.stride[PRIM_SRC] == batch.loop.stride[PRIM_DST];
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (task->list_mask >> operand & 1) task->nest.offset[operand] = 0;
}

/* ---- Lists of nests ---- */

static void convert_to_segments(prim_gpu_task_t *task, int count, int joined_side) {
    prim_nest_copy(&task->nest, &task->first->nest);
    task->strategy_name = "segments";
    task->write_jobs = prim_gpu_write_segments_jobs;
    task->entry_count = count;
    task->list_mask = 0;
    task->may_be_in_place = false;
    task->joined_side = joined_side;
    task->kernel =
        prim_gpu_find_kernel(PRIM_FAMILY_TILES, prim_gpu_choose_pipeline(task, nullptr), 0);
}

/* Adds a task for `node` and as many of the next nests as can share it, and gives their count. */
static prim_status_t add_task(const context_t *context, const prim_nest_node_t *node, int *count) {
    prim_gpu_planner_t *planner = context->planner;
    const prim_problem_t *problem = planner->plan->problem;
    const int joined_side = !prim_problem_get_parts_side(problem);
    prim_gpu_task_t task;
    PRIM_TRY(start_task(context, node, &task));
    if (!planner->is_reference) extend_to_batch(context, &task);
    const bool may_have_segments = !planner->is_reference && context->pass == MOVE &&
                                   !problem->index_loops && task.entry_count < PRIM_THREADS;
    const int segment_count =
        may_have_segments && node->next ? prim_gpu_count_segments(planner, node, joined_side) : 0;
    if (segment_count > task.entry_count) {
        convert_to_segments(&task, *count = segment_count, joined_side);
        return prim_gpu_add_task(planner, &task);
    }
    *count = task.entry_count;
    if (choose_strategy(planner, &task)) return prim_gpu_add_task(planner, &task);
    if (task.entry_count > 1) {
        *count = 1;
        PRIM_TRY(start_task(context, node, &task));
        if (choose_strategy(planner, &task)) return prim_gpu_add_task(planner, &task);
    }
    return prim_gpu_add_general_tasks(planner, &task);
}

static prim_status_t add_tasks(prim_gpu_planner_t *planner, pass_t pass,
                               const prim_nest_list_t *list) {
    const context_t context = {planner, pass};
    for (const prim_nest_node_t *node = list->first; node;) {
        int count;
        PRIM_TRY(add_task(&context, node, &count));
        for (; node && count > 0; count--)
            node = node->next;
    }
    return PRIM_SUCCESS;
}

/* One pass is for groups that lie along both sides' runs and fit a block, or for a small move. */
static bool suits_one_pass(const context_t *context, const prim_nest_node_t *node) {
    prim_gpu_task_t task;
    const prim_nest_t *nest = &task.nest;
    if (start_task(context, node, &task) != PRIM_SUCCESS) return false;
    if (!task.groups) return true;
    const prim_scale_formula_t *formula = &task.groups->formula;
    const prim_dim_t element_count =
        prim_nest_count(nest) * (task.index_loop ? task.index_loop->position_count : 1);
    const bool is_along_runs = nest->loop_count > 0 &&
                               nest->loops[0].stride[PRIM_DST_SCALES] == 0 &&
                               prim_abs(nest->loops[0].stride[PRIM_SRC]) <= 2;
    const bool has_shared_bytes =
        formula->rule == PRIM_SCALES_MIN_MAX && prim_type_bits(formula->zero_point_type) == 4;
    return !has_shared_bytes &&
           prim_gpu_get_group_size(nest) <= PRIM_GPU_TUNING.max_one_pass_group &&
           2 * prim_nest_count(nest) <= PRIM_GPU_MAX_ELEMENTS &&
           (is_along_runs || prim_gpu_is_small(context->planner->gpu, element_count, 1)) &&
           choose_strategy(context->planner, &task);
}

static prim_status_t add_scale_rule_tasks(prim_gpu_planner_t *planner,
                                          const prim_nest_list_t *list) {
    const context_t context = {planner, MOVE_AND_COMPUTE_SCALES};
    bool is_one_pass = prim_are_groups_within_nests(planner->plan->problem);
    for (const prim_nest_node_t *node = list->first; node && is_one_pass; node = node->next)
        is_one_pass = suits_one_pass(&context, node);
    if (is_one_pass) return add_tasks(planner, MOVE_AND_COMPUTE_SCALES, list);
    prim_nest_list_t reductions;
    PRIM_TRY(prim_gpu_plan_scale_stores(planner));
    PRIM_TRY(prim_gpu_collect_nests(planner, true, &reductions));
    PRIM_TRY(add_tasks(planner, REDUCE, &reductions));
    return add_tasks(planner, MOVE, list);
}

/* The tiles kernel also runs rows jobs, so that all copies share a launch. */
static void merge_copy_lists(prim_gpu_plan_t *plan) {
    prim_gpu_task_list_t **rows = nullptr;
    for (prim_gpu_task_list_t **link = &plan->lists; *link; link = &(*link)->next) {
        if ((*link)->kernel == prim_rows_copy_id) rows = link;
        if ((*link)->kernel != prim_tiles_copy_id || !rows) continue;
        (*rows)->last->next = (*link)->first;
        (*link)->first = (*rows)->first;
        *rows = (*rows)->next;
        return;
    }
}

prim_status_t prim_gpu_plan_tasks(prim_gpu_planner_t *planner) {
    const prim_problem_t *problem = planner->plan->problem;
    if (problem->move_count == 0) return PRIM_SUCCESS;
    prim_nest_list_t list;
    PRIM_TRY(prim_gpu_collect_nests(planner, false, &list));
    if (problem->count[PRIM_DST] == 1 && !problem->scale_rules) prim_nest_list_sort_by_dst(&list);
    if (problem->index_loops) PRIM_TRY(prim_gpu_plan_duplicate_tables(planner));
    if (problem->scale_rules && problem->scale_rules->group_count > 0)
        PRIM_TRY(add_scale_rule_tasks(planner, &list));
    else
        PRIM_TRY(add_tasks(planner, MOVE, &list));
    PRIM_TRY(prim_gpu_plan_compensation(planner));
    merge_copy_lists(planner->plan);
    prim_gpu_t *gpu = planner->gpu;
    for (const prim_gpu_task_list_t *tasks = planner->plan->lists; tasks && gpu->prepare;
         tasks = tasks->next)
        PRIM_TRY(gpu->prepare(gpu, tasks->kernel));
    return PRIM_SUCCESS;
}

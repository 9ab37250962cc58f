#include "gpu/planner/auxiliary.h"

#include "common/error.h"
#include "gpu/planner/indexing.h"
#include "gpu/planner/job_builder.h"
#include "gpu/planner/tuning.h"

#include <inttypes.h>

constexpr int OWN_WORDS = PRIM_WORDS(prim_auxiliary_job_t);

/* A task here has no loops. Its nest gives the types and addresses of the operands that it uses. */
static void start_task(prim_gpu_task_t *task, const char *name, int kind, prim_gpu_stage_t stage,
                       prim_dim_t item_count) {
    memset(task, 0, offsetof(prim_gpu_task_t, nest.loops));
    task->strategy_name = name;
    task->stage = stage;
    task->kernel = prim_auxiliary_id;
    task->auxiliary.task = kind;
    task->auxiliary.item_count = item_count;
}

static void set_operand(prim_gpu_task_t *task, int operand, int type, int slot, prim_dim_t offset) {
    task->nest.transfer.conversion.type[operand] = (uint8_t)type;
    task->nest.transfer.slot[operand] = slot;
    task->nest.offset[operand] = offset;
}

static prim_status_t add_job(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                             int task_word_count, uint64_t **words) {
    const prim_gpu_task_t *task = part->task;
    const prim_gpu_job_layout_t layout = {
        .own_word_count = OWN_WORDS + task_word_count,
        .block_count = (uint32_t)prim_ceil_div(task->auxiliary.item_count, PRIM_THREADS),
        .slots_per_position = 1};
    prim_auxiliary_job_t job = {.item_count = (uint32_t)task->auxiliary.item_count,
                                .task = (uint16_t)task->auxiliary.task,
                                .pass = (uint16_t)task->auxiliary.pass};
    PRIM_TRY(prim_gpu_add_job(packer, part, &layout, &job.job, words));
    job.job.family = PRIM_FAMILY_AUXILIARY;
    memcpy(*words, &job, sizeof job);
    return PRIM_SUCCESS;
}

static prim_status_t write_plain_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    uint64_t *words;
    return add_job(packer, part, 0, &words);
}

static prim_status_t add_checked_task(prim_gpu_planner_t *planner, const prim_gpu_task_t *task,
                                      int task_word_count) {
    if (task->auxiliary.item_count > INT32_MAX)
        return PRIM_DECLINE("%s: %" PRId64 " items are more than a device's limit of 2^31 - 1",
                            task->strategy_name, task->auxiliary.item_count);
    if (OWN_WORDS + task_word_count + prim_gpu_get_max_common_words(task, 0) >
        prim_gpu_get_job_capacity(planner->gpu))
        return PRIM_DECLINE("%s: the layouts take more than the %d words of the device's kernel "
                            "parameters",
                            task->strategy_name, planner->gpu->table_word_count);
    return prim_gpu_add_task(planner, task);
}

/* Returns the offset of word_count words of 32 bits, and a task that clears the first of them. */
static prim_dim_t book_words(prim_gpu_planner_t *planner, prim_dim_t word_count,
                             prim_dim_t cleared_count, prim_gpu_task_t *clear) {
    const prim_dim_t offset =
        (prim_dim_t)prim_scratchpad_book(planner->scratchpad, 4 * (size_t)word_count);
    start_task(clear, "clear", PRIM_CLEAR_WORDS, PRIM_STAGE_CLEAR, cleared_count);
    set_operand(clear, PRIM_DST, PRIM_U32, PRIM_SLOT_SCRATCHPAD, offset / 4);
    clear->write_jobs = write_plain_job;
    return offset;
}

/* ---- Equal indices ---- */

static prim_status_t write_table_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const int tensor = part->task->auxiliary.tensor;
    return prim_gpu_get_table_owner(packer, tensor) == tensor ? write_plain_job(packer, part)
                                                              : PRIM_SUCCESS;
}

/* A loop with dst's indices and nothing else, in the arena. */
static const prim_index_loop_t *copy_dst_indices(prim_arena_t *arena,
                                                 const prim_index_operand_t *indices) {
    const prim_index_loop_t loop = {.position_count = indices->index_count,
                                    .indices = {{.slot = -1}, *indices}};
    return prim_arena_copy(arena, &loop, sizeof loop);
}

static prim_status_t add_table_task(prim_gpu_planner_t *planner, const prim_index_loop_t *loop,
                                    int tensor, int kind, int pass) {
    prim_gpu_task_t task;
    const int stage = kind == PRIM_HASH_INDICES   ? PRIM_STAGE_HASH
                      : kind == PRIM_SORT_INDICES ? PRIM_STAGE_SORT + pass
                                                  : PRIM_STAGE_LINK;
    start_task(&task, "equal indices", kind, (prim_gpu_stage_t)stage, loop->position_count);
    set_operand(&task, PRIM_DST, 0, tensor, 0);
    task.write_jobs = write_table_job;
    task.index_loop = loop;
    task.auxiliary.tensor = tensor;
    task.auxiliary.pass = pass;
    return add_checked_task(planner, &task, 0);
}

static prim_status_t plan_duplicate_table(prim_gpu_planner_t *planner,
                                          const prim_index_loop_t *loop, int tensor,
                                          prim_duplicate_table_t *table) {
    const prim_conversion_t beta = {.beta = planner->plan->problem->options.beta};
    const bool has_beta = prim_conversion_has_beta(&beta);
    const prim_dim_t count = loop->position_count;
    const int pass_count = (int)prim_gpu_make_divisor(count).shift;
    table->hash_bits = pass_count + 1;
    const prim_dim_t cell_count = (prim_dim_t)1 << table->hash_bits;
    prim_gpu_task_t clear;
    table->scratchpad_offset =
        book_words(planner, cell_count + (has_beta ? 3 * count : 0), cell_count, &clear);
    clear.write_jobs = write_table_job;
    clear.auxiliary.tensor = tensor;
    PRIM_TRY(add_checked_task(planner, &clear, 0));
    PRIM_TRY(add_table_task(planner, loop, tensor, PRIM_HASH_INDICES, 0));
    if (!has_beta) return PRIM_SUCCESS;
    for (int pass = 0; pass < pass_count; pass++)
        PRIM_TRY(add_table_task(planner, loop, tensor, PRIM_SORT_INDICES, pass));
    return add_table_task(planner, loop, tensor, PRIM_LINK_INDICES, pass_count);
}

prim_status_t prim_gpu_plan_duplicate_tables(prim_gpu_planner_t *planner) {
    prim_gpu_plan_t *plan = planner->plan;
    const prim_problem_t *problem = plan->problem;
    const size_t bytes = (size_t)problem->count[PRIM_DST] * sizeof *plan->duplicate_tables;
    plan->duplicate_tables = prim_arena_allocate(planner->arena, bytes);
    if (!plan->duplicate_tables) return PRIM_NO_MEMORY("the plan");
    memset(plan->duplicate_tables, 0, bytes);
    const prim_index_loop_t *first_loop = nullptr;
    int first_tensor = 0;
    for (int m = 0; m < problem->move_count; m++) {
        PRIM_TRY(prim_gpu_check_index_loop(&problem->index_loops[m]));
        const prim_index_operand_t *indices = &problem->index_loops[m].indices[PRIM_DST];
        const int tensor = problem->moves[m].window[PRIM_DST].tensor;
        prim_duplicate_table_t *table = &plan->duplicate_tables[tensor - problem->count[PRIM_SRC]];
        if (indices->slot < 0 || problem->options.unique_indices || table->hash_bits > 0 ||
            (indices->index_count <= PRIM_GPU_TUNING.max_scanned_indices &&
             prim_gpu_are_indices_dense(indices)))
            continue;
        const prim_index_loop_t *loop = copy_dst_indices(planner->arena, indices);
        if (!loop) return PRIM_NO_MEMORY("the plan");
        if (!prim_gpu_are_index_loops_equal(loop, first_loop)) {
            first_loop = loop;
            first_tensor = tensor;
        }
        table->similar_tensor = first_tensor;
        PRIM_TRY(plan_duplicate_table(planner, loop, tensor, table));
    }
    return PRIM_SUCCESS;
}

/* ---- Scales ---- */

static int count_scale_store_words(const prim_scale_groups_t *groups) {
    const int term_count = groups->scales.by_group.term_count + groups->scales.by_row.term_count +
                           groups->zero_points.by_group.term_count +
                           groups->zero_points.by_row.term_count +
                           groups->index_number_by_group.term_count;
    return PRIM_WORDS(prim_scale_stores_t) + term_count * PRIM_WORDS(prim_map_term_t);
}

static prim_status_t write_scale_stores_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const prim_scale_groups_t *groups = part->task->groups;
    uint64_t *words;
    PRIM_TRY(add_job(packer, part, count_scale_store_words(groups), &words));
    int next_word = OWN_WORDS + PRIM_WORDS(prim_scale_stores_t);
    prim_scale_stores_t stores = {.formula = groups->formula};
    for (int i = 0; i < 2; i++) {
        const prim_group_parameter_t *parameter = i == 0 ? &groups->scales : &groups->zero_points;
        stores.by_group[i] = prim_gpu_write_map(parameter->by_group, 1, words, &next_word);
        stores.by_row[i] = prim_gpu_write_map(parameter->by_row, 1, words, &next_word);
    }
    stores.index_number_by_group =
        prim_gpu_write_map(groups->index_number_by_group, 1, words, &next_word);
    memcpy(words + OWN_WORDS, &stores, sizeof stores);
    return PRIM_SUCCESS;
}

prim_status_t prim_gpu_plan_scale_stores(prim_gpu_planner_t *planner) {
    prim_gpu_plan_t *plan = planner->plan;
    const prim_problem_t *problem = plan->problem;
    const prim_dim_t word_count = 2 * problem->scale_rules->group_count;
    prim_gpu_task_t task;
    plan->range_offset = book_words(planner, word_count, word_count, &task);
    PRIM_TRY(add_checked_task(planner, &task, 0));
    for (int tensor = problem->count[PRIM_SRC]; tensor < problem->tensor_count; tensor++) {
        const prim_scale_groups_t *groups = prim_get_scale_groups(problem, tensor);
        if (!groups || groups->group_count == 0) continue;
        const prim_scale_formula_t *formula = &groups->formula;
        start_task(&task, "store scales", PRIM_STORE_SCALES, PRIM_STAGE_STORE_SCALES,
                   groups->group_count);
        task.write_jobs = write_scale_stores_job;
        task.groups = groups;
        set_operand(&task, PRIM_SRC, PRIM_U64, PRIM_SLOT_SCRATCHPAD,
                    plan->range_offset / 8 + groups->first_group);
        set_operand(&task, PRIM_DST, 0, tensor, 0);
        set_operand(&task, PRIM_DST_SCALES, formula->scale_type, groups->scales.slot,
                    groups->scales.origin);
        set_operand(&task, PRIM_DST_ZERO_POINTS, formula->zero_point_type, groups->zero_points.slot,
                    groups->zero_points.origin);
        if (groups->indices &&
            !(task.index_loop = copy_dst_indices(planner->arena, groups->indices)))
            return PRIM_NO_MEMORY("the plan");
        PRIM_TRY(add_checked_task(planner, &task, count_scale_store_words(groups)));
        if (formula->rule != PRIM_SCALES_MIN_MAX || prim_type_bits(formula->zero_point_type) > 4)
            continue;
        task.stage = PRIM_STAGE_STORE_HIGH_NIBBLES;
        task.auxiliary.pass = PRIM_HIGH_NIBBLES;
        PRIM_TRY(prim_gpu_add_task(planner, &task));
    }
    return PRIM_SUCCESS;
}

/* ---- Compensation ---- */

constexpr int WEIGHTS_PER_ITEM = 64;

/* Writes the map of the loops that are reduced, or of the others, unless `words` is NULL. Returns
 * their iterations. */
static prim_dim_t write_sum_map(const prim_compensation_sums_t *sums, bool is_reduced,
                                bool is_of_sums, prim_map_t *map, uint64_t *words, int *next_word) {
    prim_offset_term_t terms[PRIM_MAX_NDIMS + PRIM_MAX_BLOCKS];
    int term_count = 0;
    uint64_t count = 1, inner_span = 0;
    for (const prim_sum_loop_t *loop = sums->loops; loop < sums->loops + sums->loop_count; loop++) {
        if ((loop->sum_stride == 0) != is_reduced) continue;
        const uint64_t stride = (uint64_t)(is_of_sums ? loop->sum_stride : loop->dst_stride);
        if (stride != inner_span)
            terms[term_count++] = (prim_offset_term_t){0, count, stride - inner_span};
        inner_span = stride * (uint64_t)loop->extent;
        count *= (uint64_t)loop->extent;
    }
    if (words)
        *map = prim_gpu_write_map((prim_offset_map_t){term_count, terms}, 1, words, next_word);
    else
        *next_word += term_count * PRIM_WORDS(prim_map_term_t);
    return (prim_dim_t)count;
}

/* Returns the task's words, and writes them unless `words` is NULL. */
static int write_weight_sums(const prim_compensation_sums_t *sums, prim_weight_sums_t *task,
                             uint64_t *words) {
    int next_word = OWN_WORDS + PRIM_WORDS(prim_weight_sums_t);
    *task = (prim_weight_sums_t){.factor = sums->factor, .terms_per_item = WEIGHTS_PER_ITEM};
    task->sum_count =
        (uint32_t)write_sum_map(sums, false, false, &task->weight_by_sum, words, &next_word);
    write_sum_map(sums, false, true, &task->sum_by_sum, words, &next_word);
    task->term_count = (uint32_t)prim_min(
        write_sum_map(sums, true, false, &task->weight_by_term, words, &next_word), UINT32_MAX);
    if (words) memcpy(words + OWN_WORDS, task, sizeof *task);
    return next_word - OWN_WORDS;
}

static prim_status_t write_weight_sums_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    prim_weight_sums_t task;
    uint64_t *words;
    PRIM_TRY(add_job(packer, part, write_weight_sums(part->task->auxiliary.sums, &task, nullptr),
                     &words));
    write_weight_sums(part->task->auxiliary.sums, &task, words);
    return PRIM_SUCCESS;
}

prim_status_t prim_gpu_plan_compensation(prim_gpu_planner_t *planner) {
    const prim_problem_t *problem = planner->plan->problem;
    for (const prim_compensation_sums_t *sums = problem->compensation; sums; sums = sums->next) {
        prim_weight_sums_t shape;
        prim_gpu_task_t task;
        const int word_count = write_weight_sums(sums, &shape, nullptr);
        if (shape.term_count > INT32_MAX)
            return PRIM_DECLINE("a compensation sum has 2^31 weights or more, a device's limit");
        start_task(&task, "compensation", PRIM_SUM_WEIGHTS, PRIM_STAGE_CLEAR, sums->sum_count);
        task.write_jobs = write_weight_sums_job;
        task.auxiliary.sums = sums;
        set_operand(&task, PRIM_SRC, problem->slots[sums->dst_slot].type, sums->dst_slot,
                    sums->dst_offset);
        set_operand(&task, PRIM_DST, PRIM_S32, sums->sum_slot, sums->sum_offset);
        PRIM_TRY(add_checked_task(planner, &task, word_count));
        task.stage = PRIM_STAGE_COMPENSATE;
        task.auxiliary.pass = 1;
        task.auxiliary.item_count *= prim_ceil_div(shape.term_count, WEIGHTS_PER_ITEM);
        PRIM_TRY(add_checked_task(planner, &task, word_count));
    }
    return PRIM_SUCCESS;
}

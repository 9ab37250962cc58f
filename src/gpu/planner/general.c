/* Tasks and jobs for the general kernel, with one writer for each byte of a 4-bit dst. */
#include "common/error.h"
#include "gpu/planner/indexing.h"
#include "gpu/planner/strategies.h"

static int count_operands(const prim_nest_t *nest) {
    return prim_conversion_has_parameters(&nest->transfer.conversion) ? PRIM_OPERANDS : 2;
}

static int count_own_words(const prim_gpu_task_t *task, int loop_count) {
    const int term_count = loop_count + (task->index_loop != nullptr);
    return PRIM_WORDS(prim_general_job_t) + term_count * (1 + count_operands(&task->nest));
}

static prim_status_t write_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const prim_gpu_task_t *task = part->task;
    const prim_nest_t *nest = &task->nest;
    const int operand_count = count_operands(nest);
    const prim_dim_t nest_count = prim_nest_count(nest);
    const prim_dim_t element_count = nest_count * part->position_count;
    const prim_gpu_job_layout_t layout = {
        .own_word_count = count_own_words(task, nest->loop_count),
        .block_count = (uint32_t)prim_ceil_div(element_count, 2 * PRIM_THREADS),
        .slots_per_position = nest_count};
    prim_general_job_t job = {.element_count = (uint32_t)element_count,
                              .mode = (uint32_t)task->nibble_mode};
    uint64_t *words;
    PRIM_TRY(prim_gpu_add_job(packer, part, &layout, &job.job, &words));
    job.job.family = PRIM_FAMILY_GENERAL;
    job.job.term_count = (uint8_t)(nest->loop_count + (task->index_loop != nullptr));
    memcpy(words, &job, sizeof job);
    words += PRIM_WORDS(prim_general_job_t);
    static const prim_loop_t no_loop = {};
    const prim_loop_t *inner = &no_loop;
    prim_dim_t inner_count = 1;
    for (int t = 0; t < job.job.term_count; t++, inner_count *= inner->extent) {
        const prim_loop_t *loop = t < nest->loop_count ? &nest->loops[t] : &no_loop;
        const prim_divisor_t divisor = prim_gpu_make_divisor(inner_count);
        memcpy(words++, &divisor, sizeof divisor);
        for (int operand = 0; operand < operand_count; operand++)
            *words++ = (uint64_t)loop->stride[operand] -
                       (uint64_t)inner->extent * (uint64_t)inner->stride[operand];
        inner = loop;
    }
    return PRIM_SUCCESS;
}

static prim_status_t add_task(prim_gpu_planner_t *planner, prim_gpu_task_t *task, int mode) {
    task->nibble_mode = mode;
    task->stage = mode == PRIM_REDUCES        ? PRIM_STAGE_REDUCE
                  : mode == PRIM_HIGH_NIBBLES ? PRIM_STAGE_MOVE_HIGH_NIBBLES
                                              : PRIM_STAGE_MOVE;
    return prim_gpu_add_task(planner, task);
}

/* Not inlined, so that the recursion below does not hold a task in each frame. */
[[gnu::noinline]] static prim_status_t add_tasks(prim_gpu_planner_t *planner,
                                                 const prim_gpu_task_t *whole) {
    prim_gpu_task_t task;
    prim_nest_t *nest = &task.nest;
    memcpy(&task, whole, offsetof(prim_gpu_task_t, nest) + prim_nest_size(&whole->nest));
    prim_nest_normalize(nest);
    if (task.only_reduces) return add_task(planner, &task, PRIM_REDUCES);
    if (prim_gpu_get_bits(nest, PRIM_DST) > 4) return add_task(planner, &task, PRIM_LOW_NIBBLES);
    uint64_t stride_bits = prim_gpu_get_index_offset_bits(task.index_loop, PRIM_DST);
    if (prim_gpu_has_whole_bytes(&task, PRIM_DST, stride_bits))
        return add_task(planner, &task, PRIM_NIBBLE_PAIRS);
    for (int l = 0; l < nest->loop_count; l++)
        stride_bits |= (uint64_t)nest->loops[l].stride[PRIM_DST];
    if (stride_bits % 2 == 0) return add_task(planner, &task, (int)(nest->offset[PRIM_DST] & 1));
    PRIM_TRY(add_task(planner, &task, PRIM_LOW_NIBBLES));
    return add_task(planner, &task, PRIM_HIGH_NIBBLES);
}

/* Loops from `loop_count` on do not fit the table, so each of their iterations is a task. */
static prim_status_t add_iterations(prim_gpu_planner_t *planner, prim_gpu_task_t *task,
                                    int loop_count) {
    prim_nest_t *nest = &task->nest;
    if (nest->loop_count == loop_count) return add_tasks(planner, task);
    const prim_loop_t *loop = &nest->loops[--nest->loop_count];
    for (prim_dim_t i = 0; i < loop->extent; i++) {
        PRIM_TRY(add_iterations(planner, task, loop_count));
        for (int operand = 0; operand < PRIM_OPERANDS; operand++)
            nest->offset[operand] += loop->stride[operand] * (i + 1 < loop->extent ? 1 : -i);
    }
    nest->loop_count++;
    return PRIM_SUCCESS;
}

prim_status_t prim_gpu_add_general_tasks(prim_gpu_planner_t *planner, prim_gpu_task_t *task) {
    const int capacity =
        prim_gpu_get_job_capacity(planner->gpu) - prim_gpu_get_max_common_words(task, 0);
    prim_nest_t *nest = &task->nest;
    task->strategy_name = "per-element";
    task->write_jobs = write_job;
    task->kernel = prim_general_id;
    int loop_count = nest->loop_count;
    while (loop_count > 0 && count_own_words(task, loop_count) > capacity)
        loop_count--;
    if (count_own_words(task, loop_count) > capacity)
        return PRIM_DECLINE("the layouts of the indexed dimensions take %d words more than the "
                            "%d of the device's kernel parameters",
                            count_own_words(task, 0) - capacity, planner->gpu->table_word_count);
    /* The shortest loops are the ones left over. */
    for (int end = nest->loop_count; end > loop_count; end--) {
        for (int l = 0; l < end - 1; l++) {
            if (nest->loops[l].extent >= nest->loops[end - 1].extent) continue;
            const prim_loop_t shorter = nest->loops[l];
            nest->loops[l] = nest->loops[end - 1];
            nest->loops[end - 1] = shorter;
        }
    }
    return add_iterations(planner, task, loop_count);
}

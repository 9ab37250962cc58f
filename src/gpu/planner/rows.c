/* Jobs for the rows and groups kernels: which loop a vector's lanes follow, which loop a thread's
 * steps follow, and how each side is accessed. */
#include "common/error.h"
#include "gpu/planner/strategies.h"
#include "gpu/planner/tuning.h"

static bool may_be_within_thread(const prim_gpu_task_t *task, const prim_loop_t *loop) {
    return prim_loop_is_strided(loop) && (!task->groups || loop->stride[PRIM_DST_SCALES] == 0);
}

/* dst's run, unless it fills under half a vector. Else the longest loop, with lanes far apart, so
 * that neighbouring threads stay neighbours in memory. */
static int choose_lane_loop(const prim_gpu_task_t *task, int lane_count) {
    const prim_nest_t *nest = &task->nest;
    int longest = -1;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        if (!may_be_within_thread(task, loop)) continue;
        if (l == 0 && loop->stride[PRIM_DST] == 1 &&
            (2 * loop->extent >= lane_count || prim_gpu_get_bits(nest, PRIM_DST) == 4))
            return 0;
        if (longest < 0 || loop->extent > nest->loops[longest].extent) longest = l;
    }
    return longest;
}

/* A thread converts all its steps, so a short group is spread over all of them. */
static int get_max_lane_count(const prim_gpu_task_t *task) {
    constexpr int FEW_LANES = PRIM_MAX_LANES / 2;
    if (!prim_gpu_nest_converts(&task->nest)) return INT32_MAX;
    return task->groups && prim_gpu_get_group_size(&task->nest) <= FEW_LANES * PRIM_STEPS
               ? FEW_LANES
               : PRIM_MAX_LANES;
}

const char *prim_gpu_check_rows(const prim_gpu_t *, prim_gpu_task_t *task, int *word_count) {
    const prim_nest_t *nest = &task->nest;
    const int widest_bits =
        (int)prim_max(prim_gpu_get_bits(nest, PRIM_SRC), prim_gpu_get_bits(nest, PRIM_DST));
    PRIM_ASSUME(widest_bits > 0);
    const int lane_count =
        (int)prim_min(8 * PRIM_VECTOR_BYTES / widest_bits, get_max_lane_count(task));
    task->lane_loop = choose_lane_loop(task, lane_count);
    const int pipeline = prim_gpu_choose_pipeline(
        task, task->lane_loop < 0 ? nullptr : nest->loops[task->lane_loop].stride);
    if (task->groups && pipeline != PRIM_PIPELINE_PER_VECTOR)
        return "a group's type is 64 bits wide, or its source parameters vary within a vector";
    if (prim_gpu_get_bits(nest, PRIM_DST) == 4 && task->lane_loop != 0)
        return "the two nibbles of a byte are in different groups";
    task->kernel = prim_gpu_find_kernel(task->groups ? PRIM_FAMILY_GROUPS : PRIM_FAMILY_ROWS,
                                        pipeline, lane_count);
    const int term_count = nest->loop_count + (task->index_loop != nullptr);
    *word_count = PRIM_WORDS(prim_rows_job_t) + term_count * PRIM_WORDS(prim_term_t) +
                  (task->groups ? PRIM_WORDS(prim_groups_t) : 0) +
                  prim_gpu_get_max_common_words(task, term_count);
    return nullptr;
}

typedef struct {
    const prim_gpu_task_t *task;
    int pipeline, lane_count;
    int bits[2];
    uint64_t start_bits[2];
    /* In the threads' order, with room for a unit loop and the positions. */
    prim_gpu_loop_t loops[PRIM_GPU_MAX_LOOPS + 2];
    int loop_count, lane_loop;
    prim_rows_job_t job;
    prim_gpu_job_layout_t layout;
} builder_t;

static void move_loop(builder_t *builder, int from, int to) {
    const prim_gpu_loop_t loop = builder->loops[from];
    memmove(&builder->loops[to + 1], &builder->loops[to], (size_t)(from - to) * sizeof loop);
    builder->loops[to] = loop;
    if (builder->lane_loop == from)
        builder->lane_loop = to;
    else if (to <= builder->lane_loop && builder->lane_loop < from)
        builder->lane_loop++;
}

static bool is_within_group(const prim_gpu_loop_t *loop) {
    return !loop->tensor && loop->stride[PRIM_DST_SCALES] == 0;
}

/* The loops are in dst's order, with separate outputs last. Those are read in the source's order,
 * and a group's loops come first. */
static void order_loops(builder_t *builder) {
    const prim_gpu_loop_t *last = &builder->loops[builder->loop_count - 1];
    if (last->tensor && last->stride[PRIM_SRC] != 0 && last->stride[PRIM_DST] == 0) {
        int to = builder->loop_count - 1;
        while (to > 1 &&
               prim_abs(builder->loops[to - 1].stride[PRIM_SRC]) > prim_abs(last->stride[PRIM_SRC]))
            to--;
        move_loop(builder, builder->loop_count - 1, to);
    }
    for (int l = 0, within_count = 0; builder->task->groups && l < builder->loop_count; l++)
        if (is_within_group(&builder->loops[l])) move_loop(builder, l, within_count++);
}

/* Whether all of a side's vectors start on a multiple of `nibbles`, a power of two. */
static bool is_aligned(const builder_t *builder, int side, int nibbles) {
    uint64_t bits = builder->start_bits[side];
    for (int l = 0; l < builder->loop_count; l++)
        if (l != builder->lane_loop && builder->loops[l].extent > 1)
            bits |= (uint64_t)prim_gpu_stride_to_nibbles(builder->loops[l].stride[side],
                                                         builder->bits[side]);
    return (bits & (uint64_t)(nibbles - 1)) == 0;
}

static int choose_source_access(builder_t *builder, const prim_gpu_loop_t *run) {
    const int bits = builder->bits[PRIM_SRC], vector_nibbles = builder->lane_count * bits / 4;
    const bool is_realigned = builder->job.realign_mask != 0;
    if (run->stride[PRIM_SRC] == 0) return PRIM_ACCESS_BROADCAST;
    if (run->stride[PRIM_SRC] != prim_gpu_get_element_stride(bits)) return PRIM_ACCESS_LANES;
    if (!is_realigned && is_aligned(builder, PRIM_SRC, vector_nibbles)) return PRIM_ACCESS_VECTOR;
    if (bits >= 32 || vector_nibbles < 8) return PRIM_ACCESS_LANES;
    if (is_realigned || !is_aligned(builder, PRIM_SRC, 8))
        builder->job.margin = (uint16_t)(32 / bits - 1);
    return PRIM_ACCESS_SHIFTED;
}

/* Turns the lane loop into a loop over vectors. */
static void split_lanes(builder_t *builder) {
    prim_rows_job_t *job = &builder->job;
    prim_gpu_loop_t *loop = &builder->loops[builder->lane_loop];
    const int lane_count = builder->lane_count, dst_bits = builder->bits[PRIM_DST];
    const bool is_run = loop->stride[PRIM_DST] == prim_gpu_get_element_stride(dst_bits);
    const prim_dim_t extent = loop->extent;
    job->access[PRIM_SRC] = job->access[PRIM_DST] = PRIM_ACCESS_LANES;
    if (is_run) {
        const int vector_nibbles = lane_count * dst_bits / 4;
        const bool has_aligned_dst =
            builder->task->only_reduces || is_aligned(builder, PRIM_DST, vector_nibbles);
        /* In a run as short as a GGUF block, realigning would leave most threads a partial vector.
         */
        const bool has_pairs = !has_aligned_dst && dst_bits == 8 && lane_count <= PRIM_MAX_LANES &&
                               extent <= 2 * PRIM_SECTOR_BYTES && is_aligned(builder, PRIM_DST, 4);
        if (has_pairs)
            job->access[PRIM_DST] = PRIM_ACCESS_PAIRS;
        else if (!has_aligned_dst && extent >= 2 * lane_count)
            job->realign_mask = (uint8_t)(vector_nibbles / 2 - 1);
        if (has_aligned_dst || job->realign_mask) job->access[PRIM_DST] = PRIM_ACCESS_VECTOR;
        if (builder->bits[PRIM_SRC])
            job->access[PRIM_SRC] = (uint8_t)choose_source_access(builder, loop);
    }
    if (!builder->bits[PRIM_SRC]) job->access[PRIM_SRC] = PRIM_ACCESS_NONE;
    if (job->realign_mask || job->margin || extent % lane_count != 0)
        job->job.flags = PRIM_JOB_IS_RAGGED;
    else if (job->access[PRIM_SRC] == PRIM_ACCESS_VECTOR &&
             job->access[PRIM_DST] == PRIM_ACCESS_VECTOR)
        job->job.flags = PRIM_JOB_IS_ALIGNED;
    loop->extent = (extent + (job->realign_mask ? 2 : 1) * (lane_count - 1)) >>
                   __builtin_ctz((unsigned)lane_count);
    const prim_dim_t lane_distance = is_run ? 1 : loop->extent;
    job->lane_extent = is_run ? (uint32_t)extent : (uint32_t)extent % (uint32_t)lane_distance;
    job->min_lane_count = is_run ? 0 : (uint32_t)extent / (uint32_t)lane_distance;
    job->element_shift = (uint8_t)__builtin_ctz((unsigned)dst_bits);
    loop->lane_index = is_run ? (uint32_t)lane_count : 1;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        builder->layout.lane_stride[operand] = loop->stride[operand] * lane_distance;
        loop->stride[operand] *= loop->lane_index;
    }
    job->lane_stride[PRIM_SRC] = builder->layout.lane_stride[PRIM_SRC];
    job->lane_stride[PRIM_DST] = builder->layout.lane_stride[PRIM_DST];
}

/* The iterations of a loop that would be left to slots. inner_count: the slots within it. */
static prim_dim_t get_step_size(const builder_t *builder, int l, prim_dim_t inner_count,
                                int step_count) {
    /* Neighbouring threads cover 64 bytes, and in a long run whole lines. With indices they cover a
     * sector, since finding a row costs more than moving it. */
    const int min_adjacent_slots = builder->task->index_loop ? 2 : 4;
    constexpr int LINE_SLOTS = 8;
    const prim_gpu_loop_t *loop = &builder->loops[l];
    prim_dim_t size = prim_ceil_div(loop->extent, step_count), multiple = 1;
    if (!builder->task->groups && inner_count < min_adjacent_slots)
        size = prim_max(size, prim_ceil_div(min_adjacent_slots, inner_count));
    if (inner_count < LINE_SLOTS && size > 4 * LINE_SLOTS) multiple = LINE_SLOTS;
    if (builder->job.realign_mask) {
        /* A thread realigns its vectors once, for all its steps. */
        const int vector_nibbles = 2 * (builder->job.realign_mask + 1);
        const uint64_t nibbles =
            (uint64_t)prim_gpu_stride_to_nibbles(loop->stride[PRIM_DST], builder->bits[PRIM_DST]);
        multiple =
            prim_max(multiple, vector_nibbles / prim_gpu_get_alignment(nibbles, vector_nibbles));
    }
    return prim_min((size + multiple - 1) & -multiple, loop->extent);
}

/* The loop that fills the most steps. One that repeats its loads is preferred, then the outermost.
 */
static void split_steps(builder_t *builder) {
    prim_rows_job_t *job = &builder->job;
    const bool is_aligned_copy =
        builder->pipeline == PRIM_PIPELINE_COPY && job->job.flags & PRIM_JOB_IS_ALIGNED;
    const int step_count = is_aligned_copy ? PRIM_GPU_TUNING.aligned_copy_steps : PRIM_STEPS;
    int chosen = builder->lane_loop;
    prim_dim_t chosen_size = builder->loops[chosen].extent, inner_count = 1, best_score = 0;
    for (int l = 0; l < builder->loop_count; inner_count *= builder->loops[l++].extent) {
        const prim_gpu_loop_t *loop = &builder->loops[l];
        const bool has_varying_parameters = prim_gpu_do_parameters_vary(loop->stride);
        if (loop->tensor || loop->extent == 1 ||
            (builder->task->groups && !is_within_group(loop)) ||
            (has_varying_parameters && builder->pipeline >= PRIM_PIPELINE_PER_LANE))
            continue;
        const prim_dim_t size = get_step_size(builder, l, inner_count, step_count);
        /* In quarters of a step, to the nearest. */
        const prim_dim_t score = (4 * loop->extent + size / 2) / size +
                                 (loop->stride[PRIM_SRC] == 0) - has_varying_parameters -
                                 2 * (inner_count * size < 8);
        if (score < best_score) continue;
        best_score = score;
        chosen = l;
        chosen_size = size;
    }
    prim_gpu_loop_t *loop = &builder->loops[chosen];
    job->lane_index_step = (uint32_t)chosen_size * loop->lane_index;
    job->steps = prim_gpu_split_steps(loop, chosen_size, builder->layout.step_stride);
}

/* The positions go where a side with no indices has them, and else outside the strided loops. */
static void add_position_loop(builder_t *builder, const prim_gpu_part_t *part) {
    const prim_index_loop_t *index_loop = builder->task->index_loop;
    const int side = index_loop->indices[PRIM_DST].slot < 0 ? PRIM_DST : PRIM_SRC;
    const prim_offset_map_t map = index_loop->by_position[side];
    const prim_dim_t stride =
        map.term_count == 0
            ? INT64_MAX
            : prim_abs((prim_dim_t)map.terms[0].stride) *
                  prim_gpu_get_element_stride(prim_gpu_get_bits(&builder->task->nest, side));
    int to = 0;
    for (; to < builder->loop_count;
         builder->layout.slots_per_position *= builder->loops[to++].extent) {
        const prim_gpu_loop_t *loop = &builder->loops[to];
        if (builder->task->groups && is_within_group(loop)) continue;
        if (loop->tensor || prim_abs(loop->stride[side]) > stride) break;
    }
    builder->loops[builder->loop_count] = (prim_gpu_loop_t){.extent = part->position_count};
    move_loop(builder, builder->loop_count++, to);
}

static prim_groups_t form_teams(builder_t *builder, prim_dim_t slots_per_group) {
    const prim_gpu_task_t *task = builder->task;
    const prim_dim_t group_count = builder->job.slot_count / slots_per_group;
    /* Where neighbouring elements are in different groups, so are neighbouring threads. */
    const bool is_across_groups =
        task->nest.loop_count > 0 && task->nest.loops[0].stride[PRIM_DST_SCALES] != 0;
    int team_shift = 0;
    while (!is_across_groups && 1 << team_shift < prim_min(slots_per_group, PRIM_THREADS))
        team_shift++;
    const prim_dim_t chunks_per_group = prim_ceil_div(slots_per_group, 1 << team_shift);
    const prim_dim_t chunk_count =
        task->only_reduces
            ? prim_min(chunks_per_group,
                       prim_ceil_div(builder->job.slot_count, PRIM_GPU_TUNING.reduction_threads))
            : chunks_per_group;
    PRIM_ASSUME(chunk_count > 0);
    const prim_dim_t team_count = group_count * prim_ceil_div(chunks_per_group, chunk_count);
    builder->layout.block_count = (uint32_t)prim_ceil_div(team_count << team_shift, PRIM_THREADS);
    return (prim_groups_t){.formula = task->groups->formula,
                           .group_divisor = prim_gpu_make_divisor(group_count),
                           .group_count = (uint32_t)group_count,
                           .team_count = (uint32_t)team_count,
                           .slots_per_group = (uint32_t)slots_per_group,
                           .chunk_count = (uint32_t)chunk_count,
                           .team_shift = (uint16_t)team_shift,
                           .only_reduces = task->only_reduces};
}

static void start_builder(builder_t *builder, const prim_gpu_packer_t *packer,
                          const prim_gpu_part_t *part) {
    const prim_gpu_task_t *task = builder->task = part->task;
    const prim_kernel_t *kernel = &prim_kernels[task->kernel];
    builder->job = (prim_rows_job_t){};
    builder->layout =
        (prim_gpu_job_layout_t){.slot_loops = builder->loops, .slots_per_position = 1};
    builder->pipeline = kernel->variant.pipeline;
    builder->lane_count = kernel->variant.lane_count;
    builder->loop_count = prim_gpu_get_loops(part, builder->loops);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        builder->bits[side] = prim_gpu_get_bits(&task->nest, side);
        builder->start_bits[side] = prim_gpu_get_start_bits(packer, part, side);
    }
    if (kernel->variant.pipeline <= PRIM_PIPELINE_INDEXED_COPY) {
        if (task->lane_loop == 0)
            builder->bits[PRIM_DST] = prim_gpu_widen_copy(part, builder->loops, builder->loop_count,
                                                          builder->start_bits, 8);
        if (builder->bits[PRIM_SRC]) builder->bits[PRIM_SRC] = builder->bits[PRIM_DST];
        PRIM_ASSUME(builder->bits[PRIM_DST] > 0);
        builder->lane_count = 8 * PRIM_VECTOR_BYTES / builder->bits[PRIM_DST];
    }
    builder->lane_loop = task->lane_loop;
    if (task->lane_loop < 0) {
        builder->lane_loop = builder->loop_count;
        builder->loops[builder->loop_count] = (prim_gpu_loop_t){.extent = 1};
        move_loop(builder, builder->loop_count++, 0);
    }
}

prim_status_t prim_gpu_write_rows_job(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const prim_gpu_task_t *task = part->task;
    builder_t builder;
    prim_rows_job_t *job = &builder.job;
    start_builder(&builder, packer, part);
    order_loops(&builder);
    split_lanes(&builder);
    split_steps(&builder);
    prim_dim_t slot_count = part->position_count, slots_per_group = 1;
    for (int l = 0; l < builder.loop_count; l++) {
        slot_count *= builder.loops[l].extent;
        if (is_within_group(&builder.loops[l])) slots_per_group *= builder.loops[l].extent;
    }
    if (task->index_loop) add_position_loop(&builder, part);
    job->slot_count = (uint32_t)slot_count;

    prim_gpu_job_layout_t *layout = &builder.layout;
    const int term_count = prim_gpu_write_terms(builder.loops, builder.loop_count, nullptr);
    job->groups_word =
        (uint16_t)(PRIM_WORDS(prim_rows_job_t) + term_count * PRIM_WORDS(prim_term_t));
    layout->own_word_count = job->groups_word + (task->groups ? PRIM_WORDS(prim_groups_t) : 0);
    layout->slot_loop_count = builder.loop_count;
    layout->block_count = (uint32_t)prim_ceil_div(slot_count, PRIM_THREADS);
    const prim_groups_t groups =
        task->groups ? form_teams(&builder, slots_per_group) : (prim_groups_t){};
    const uint8_t flags = job->job.flags;
    uint64_t *words;
    PRIM_TRY(prim_gpu_add_job(packer, part, layout, &job->job, &words));
    job->job.family = PRIM_FAMILY_ROWS;
    job->job.flags |= flags;
    job->job.term_count = (uint8_t)term_count;
    job->job.bits[PRIM_DST] = (uint8_t)builder.bits[PRIM_DST];
    if (flags & PRIM_JOB_IS_ALIGNED) prim_gpu_note_aligned_job(packer, &job->job, task->index_loop);
    memcpy(words, job, sizeof *job);
    prim_gpu_write_terms(builder.loops, builder.loop_count,
                         (prim_term_t *)(words + PRIM_WORDS(prim_rows_job_t)));
    if (task->groups) memcpy(words + job->groups_word, &groups, sizeof groups);
    return PRIM_SUCCESS;
}

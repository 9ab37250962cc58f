/* Jobs for the tiles kernels: the shape of a tile, its layout in shared memory, and the two phases.
 * All of a job's tiles are whole, so the edges are further jobs. */
#include "common/error.h"
#include "gpu/planner/strategies.h"
#include "gpu/planner/tuning.h"

/* One loop may be split in two. */
constexpr int MAX_PHASE_LOOPS = PRIM_GPU_MAX_LOOPS + 2;
constexpr int BANK_BYTES = 4;
constexpr int BANK_COUNT = 32;

/* Whether some loop continues a side's run of `extent` elements. */
static bool continues_run(const prim_nest_t *nest, int side, prim_dim_t extent) {
    for (int l = 1; l < nest->loop_count; l++)
        if (prim_abs(nest->loops[l].stride[side]) == extent) return true;
    return false;
}

static const char *check_pattern(const prim_nest_t *nest) {
    const prim_loop_t *run = &nest->loops[0];
    const prim_dim_t src_step = prim_abs(run->stride[PRIM_SRC]);
    const int src_bits = prim_gpu_get_bits(nest, PRIM_SRC);
    const int dst_bits = prim_gpu_get_bits(nest, PRIM_DST);
    if (run->stride[PRIM_DST] != 1) return "dst has no contiguous loop";
    const bool is_transpose =
        run->kind[PRIM_SRC] != PRIM_LOOP_STRIDED ||
        (src_step > 1 &&
         (continues_run(nest, PRIM_SRC, 1) ||
          (src_step * src_bits >= 8 * PRIM_SECTOR_BYTES && continues_run(nest, PRIM_SRC, 2))));
    if (is_transpose) return nullptr;
    const prim_dim_t narrower_bytes = run->extent * prim_min(src_bits, dst_bits) / 8;
    const prim_dim_t wider_bytes = run->extent * prim_max(src_bits, dst_bits) / 8;
    const bool has_vectors = wider_bytes % PRIM_VECTOR_BYTES == 0;
    if (wider_bytes > PRIM_GPU_TUNING.max_tiled_run_bytes ||
        (has_vectors && narrower_bytes >= PRIM_SECTOR_BYTES))
        return "the runs are long enough for rows";
    if (!continues_run(nest, PRIM_DST, run->extent)) return "dst's short runs are not adjacent";
    return nullptr;
}

const char *prim_gpu_check_tiles(const prim_gpu_t *gpu, prim_gpu_task_t *task, int *word_count) {
    const prim_nest_t *nest = &task->nest;
    if (prim_transfer_is_padding(&nest->transfer) || task->index_loop || task->groups)
        return "the move is padding, or has indices or a scale rule";
    if (nest->loop_count < 2 || prim_gpu_is_small(gpu, prim_nest_count(nest), task->entry_count))
        return "the nest is small, or has one loop";
    if (prim_gpu_get_bits(nest, PRIM_SRC) == 4 && !prim_gpu_has_whole_bytes(task, PRIM_SRC, 0))
        return "the source's runs are not whole bytes";
    /* A thread finds its scales once, and a step does not change its tensor. */
    if (task->list_mask >> PRIM_SRC_SCALES && !prim_loop_is_strided(&nest->loops[0]))
        return "neighbouring elements have different scale tensors";
    const char *reason = check_pattern(nest);
    if (reason) return reason;
    task->kernel = prim_gpu_find_kernel(PRIM_FAMILY_TILES,
                                        prim_gpu_choose_pipeline(task, nest->loops[0].stride), 0);
    /* A loop is in both phases or among the outer loops, or if a tile covers part of it in all. */
    constexpr int MAX_PARTIAL_LOOPS = 3;
    const int term_count = 2 * (nest->loop_count + 1) + MAX_PARTIAL_LOOPS;
    *word_count = PRIM_WORDS(prim_tiles_job_t) + term_count * PRIM_WORDS(prim_term_t) +
                  prim_gpu_get_max_common_words(task, nest->loop_count + 1 + MAX_PARTIAL_LOOPS);
    return nullptr;
}

/* A task's loops, whose extents and offsets change from edge to edge. */
typedef struct {
    prim_gpu_packer_t *packer;
    prim_gpu_part_t *part;
    int pipeline, lane_count;
    int bits[2];
    prim_gpu_loop_t loops[PRIM_GPU_MAX_LOOPS];
    int loop_count;
    int order[2][PRIM_GPU_MAX_LOOPS]; /* the loops, by each side's stride */
    prim_dim_t max_elements;
} tiler_t;

/* offset: in bytes, or in nibbles for 4 bits. */
static prim_dim_t convert_to_elements(prim_dim_t offset, int bits) {
    const int stride = prim_gpu_get_element_stride(bits);
    PRIM_ASSUME(stride > 0);
    return offset / stride;
}

static int get_element_stride(const tiler_t *tiler, int side) {
    return prim_gpu_get_element_stride(tiler->bits[side]);
}

/* ---- The tile's shape ---- */

/* A side's first loop that the tile does not cover, or -1, and the bits up to there. */
static int find_loop_to_grow(const tiler_t *tiler, const prim_dim_t *extents, int side,
                             prim_dim_t *covered_bits) {
    *covered_bits = tiler->bits[side];
    for (int i = 0; i < tiler->loop_count; i++) {
        const int l = tiler->order[side][i];
        *covered_bits *= extents[l];
        if (extents[l] < tiler->loops[l].extent) return l;
    }
    return -1;
}

/* Doubles whichever side's run is shorter, until the tile is full. */
static void choose_tile_extents(const tiler_t *tiler, prim_dim_t *extents) {
    prim_dim_t volume = 1;
    for (int l = 0; l < tiler->loop_count; l++) {
        const bool has_pairs = (tiler->bits[PRIM_SRC] == 4 && l == tiler->order[PRIM_SRC][0]) ||
                               (tiler->bits[PRIM_DST] == 4 && l == 0);
        volume *= extents[l] = has_pairs ? 2 : 1;
    }
    for (;;) {
        prim_dim_t covered_bits[2];
        const int src_loop = find_loop_to_grow(tiler, extents, PRIM_SRC, &covered_bits[PRIM_SRC]);
        const int dst_loop = find_loop_to_grow(tiler, extents, PRIM_DST, &covered_bits[PRIM_DST]);
        const int l = covered_bits[PRIM_SRC] < covered_bits[PRIM_DST] ? src_loop : dst_loop;
        if (l < 0) return;
        const prim_dim_t grown = prim_min(2 * extents[l], tiler->loops[l].extent);
        const prim_dim_t grown_volume =
            grown == 2 * extents[l] ? 2 * volume : volume / extents[l] * grown;
        if (grown_volume > tiler->max_elements) return;
        extents[l] = grown;
        volume = grown_volume;
    }
}

/* ---- One job ---- */

typedef struct {
    const tiler_t *tiler;
    const prim_dim_t *extents;  /* of the tile */
    uint64_t alignment_bits[2]; /* in nibbles */

    /* Shared memory holds the source's run densely, and then the other loops, in its order. Strides
     * are in the source's units. */
    int run_loop_count; /* in the source's order */
    prim_dim_t run_elements, origin;
    prim_dim_t shared_stride[PRIM_GPU_MAX_LOOPS];
    int skewed_loop; /* has skewed_stride between its vectors of dst; -1 for none */
    prim_dim_t skewed_stride;

    int slot_elements; /* of the stores */
    prim_tiles_job_t job;
    prim_gpu_job_layout_t layout;
    prim_gpu_loop_t block_loops[PRIM_GPU_MAX_LOOPS], phase_loops[2][MAX_PHASE_LOOPS];
    int phase_loop_count[2];
} builder_t;

static void note_stride(builder_t *builder, int side, prim_dim_t stride) {
    builder->alignment_bits[side] |=
        (uint64_t)prim_gpu_stride_to_nibbles(stride, builder->tiler->bits[side]);
}

static void add_block_loops(builder_t *builder) {
    const tiler_t *tiler = builder->tiler;
    builder->layout.block_count = 1;
    for (int l = 0; l < tiler->loop_count; l++) {
        const prim_dim_t size = builder->extents[l];
        prim_gpu_loop_t *loop = &builder->block_loops[l];
        *loop = tiler->loops[l];
        loop->extent = (uint32_t)loop->extent / (uint32_t)size;
        loop->tensor *= (uint32_t)size;
        for (int operand = 0; operand < PRIM_OPERANDS; operand++)
            loop->stride[operand] *= loop->extent > 1 ? size : 0;
        note_stride(builder, PRIM_SRC, loop->stride[PRIM_SRC]);
        note_stride(builder, PRIM_DST, loop->stride[PRIM_DST]);
        /* The loads move whole bytes. */
        if (tiler->bits[PRIM_SRC] == 4) loop->stride[PRIM_SRC] /= 2;
        builder->layout.block_count *= (uint32_t)loop->extent;
    }
    builder->layout.block_loops = builder->block_loops;
    builder->layout.block_loop_count = tiler->loop_count;
}

/* Loops that are dense in the source, forwards or backwards, make one run. */
static void find_source_run(builder_t *builder) {
    const tiler_t *tiler = builder->tiler;
    const int element = get_element_stride(tiler, PRIM_SRC);
    builder->run_elements = 1;
    builder->origin = 0;
    int i = 0;
    for (; i < tiler->loop_count; i++) {
        const int l = tiler->order[PRIM_SRC][i];
        const prim_dim_t extent = builder->extents[l], stride = tiler->loops[l].stride[PRIM_SRC];
        if (extent > 1 && prim_abs(stride) != builder->run_elements * element) break;
        builder->shared_stride[l] = stride;
        if (stride < 0) builder->origin -= (extent - 1) * stride;
        builder->run_elements *= extent;
    }
    builder->run_loop_count = i;
    note_stride(builder, PRIM_SRC, builder->run_elements * element);
    for (; i < tiler->loop_count; i++) {
        const int l = tiler->order[PRIM_SRC][i];
        if (builder->extents[l] > 1)
            note_stride(builder, PRIM_SRC, tiler->loops[l].stride[PRIM_SRC]);
    }
}

static bool do_parameters_vary(const tiler_t *tiler, const prim_gpu_loop_t *loop) {
    return prim_gpu_do_parameters_vary(loop->stride) ||
           (loop->tensor && tiler->part->task->list_mask >> PRIM_SRC_SCALES);
}

/* Whole vectors where dst's run and alignment allow. Else single elements, or pairs of nibbles. */
static void choose_slot_elements(builder_t *builder) {
    const tiler_t *tiler = builder->tiler;
    const int bits = tiler->bits[PRIM_DST], element = get_element_stride(tiler, PRIM_DST);
    const int lane_count = tiler->lane_count;
    prim_dim_t run = 1;
    bool has_vectors = lane_count * bits <= 8 * PRIM_VECTOR_BYTES;
    int l = 0;
    for (; l < tiler->loop_count && run % lane_count != 0; l++) {
        const prim_gpu_loop_t *loop = &tiler->loops[l];
        if (builder->extents[l] == 1) continue;
        if (loop->stride[PRIM_DST] != run * element) break;
        run *= builder->extents[l];
        if (do_parameters_vary(tiler, loop) && (l > 0 || run % lane_count != 0))
            has_vectors = false;
    }
    for (; l < tiler->loop_count; l++)
        if (builder->extents[l] > 1)
            note_stride(builder, PRIM_DST, tiler->loops[l].stride[PRIM_DST]);
    has_vectors &= run % lane_count == 0 &&
                   builder->alignment_bits[PRIM_DST] % (uint64_t)(lane_count * bits / 4) == 0;
    builder->slot_elements = has_vectors ? lane_count : bits == 4 ? 2 : 1;
    builder->job.phase[PRIM_DST].access = has_vectors ? PRIM_ACCESS_VECTOR : PRIM_ACCESS_LANES;
}

/* The least odd multiple of `granule` that is at least `bytes`. */
static prim_dim_t pad_to_odd_multiple(prim_dim_t bytes, prim_dim_t granule) {
    return (prim_ceil_div(bytes, granule) | 1) * granule;
}

/* The stride of the loop that a warp's gathers cross first, so that they fall into different banks.
 * dense_bytes: its least stride. inner_elements: the elements of dst within it. */
static prim_dim_t pad_gathered_loop(builder_t *builder, int l, prim_dim_t dense_bytes,
                                    prim_dim_t inner_elements) {
    constexpr int ALL_BANKS_BYTES = BANK_COUNT * BANK_BYTES;
    const int bits = builder->tiler->bits[PRIM_SRC], lanes = builder->slot_elements;
    const prim_dim_t extent = builder->extents[l], word_bytes = prim_max(BANK_BYTES, bits / 8);
    const bool is_skewed = inner_elements == 1 && lanes > 1 && extent % lanes == 0 &&
                           extent > lanes && dense_bytes % word_bytes == 0;
    /* What the warp reads at one index of the loop, or in one of its vectors. */
    const prim_dim_t warp_bytes =
        prim_max(prim_ceil_div(BANK_COUNT * lanes * bits / 8, extent), inner_elements * bits / 8);
    if (!is_skewed && dense_bytes >= 4 * ALL_BANKS_BYTES && warp_bytes >= PRIM_VECTOR_BYTES) {
        const prim_dim_t target = prim_round_up(warp_bytes, PRIM_VECTOR_BYTES);
        return dense_bytes + ((target - dense_bytes) & (ALL_BANKS_BYTES - 1));
    }
    prim_dim_t granule = word_bytes;
    while (2 * granule <= prim_min(warp_bytes, prim_min(dense_bytes, ALL_BANKS_BYTES / 2)))
        granule *= 2;
    if (!is_skewed) return pad_to_odd_multiple(dense_bytes, granule);
    builder->skewed_loop = l;
    builder->skewed_stride = pad_to_odd_multiple(lanes * dense_bytes, granule);
    return dense_bytes;
}

/* Returns the bytes that the tile takes. */
static prim_dim_t lay_out_shared_memory(builder_t *builder, bool is_padded) {
    const tiler_t *tiler = builder->tiler;
    const int bits = tiler->bits[PRIM_SRC], units_per_byte = bits == 4 ? 2 : 1;
    unsigned run_mask = 0;
    for (int i = 0; i < builder->run_loop_count; i++)
        run_mask |= 1u << tiler->order[PRIM_SRC][i];
    int gathered_loop = 0;
    prim_dim_t inner_elements = 1;
    for (; gathered_loop < tiler->loop_count &&
           (run_mask >> gathered_loop & 1 || builder->extents[gathered_loop] == 1);
         gathered_loop++)
        inner_elements *= builder->extents[gathered_loop];
    builder->skewed_loop = -1;
    prim_dim_t bytes = builder->run_elements * bits / 8;
    for (int i = builder->run_loop_count; i < tiler->loop_count; i++) {
        const int l = tiler->order[PRIM_SRC][i];
        if (is_padded && l == gathered_loop && inner_elements < BANK_COUNT * builder->slot_elements)
            bytes = pad_gathered_loop(builder, l, bytes, inner_elements);
        builder->shared_stride[l] = bytes * units_per_byte;
        bytes = l == builder->skewed_loop
                    ? builder->extents[l] / builder->slot_elements * builder->skewed_stride
                    : bytes * builder->extents[l];
    }
    builder->skewed_stride *= units_per_byte;
    return bytes;
}

/* Adds a loop of the tile to a phase, whose strides are global memory's and then shared memory's.
 */
static void add_phase_loop(builder_t *builder, int side, int l) {
    if (builder->extents[l] == 1) return;
    prim_gpu_loop_t *loop = &builder->phase_loops[side][builder->phase_loop_count[side]++];
    *loop = builder->tiler->loops[l];
    loop->extent = builder->extents[l];
    loop->stride[0] = loop->stride[side];
    loop->stride[1] = builder->shared_stride[l];
    if (l != builder->skewed_loop) return;
    const int lanes = builder->slot_elements;
    prim_gpu_loop_t *vectors = &builder->phase_loops[side][builder->phase_loop_count[side]++];
    *vectors = *loop;
    loop->extent = lanes;
    vectors->extent /= lanes;
    vectors->tensor *= (uint32_t)lanes;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        vectors->stride[operand] *= lanes;
    vectors->stride[1] = builder->skewed_stride;
}

/* Gives each thread one slot if it can, and leaves the rest of the tile to that slot's steps.
 * batch: the steps that cost as much as one. */
static void split_phase_steps(builder_t *builder, int side, bool needs_constant_parameters,
                              int batch, prim_dim_t *step_stride) {
    /* In steps: what locating a slot costs. */
    constexpr int SLOT_COST = 8;
    constexpr int MIN_ADJACENT_SLOTS = 8;
    prim_phase_t *phase = &builder->job.phase[side];
    prim_gpu_loop_t *loops = builder->phase_loops[side];
    const int lanes = phase->slot_elements, loop_count = builder->phase_loop_count[side];
    uint32_t element_count = 1, inner_count = 1, chosen_size = 0;
    for (int l = 0; l < loop_count; l++)
        element_count *= (uint32_t)loops[l].extent;
    prim_dim_t best_cost = prim_ceil_div(element_count, lanes * PRIM_THREADS) * (SLOT_COST + batch);
    int chosen = -1;
    for (int l = 0; l < loop_count; inner_count *= (uint32_t)loops[l++].extent) {
        const uint32_t extent = (uint32_t)loops[l].extent;
        PRIM_ASSUME(extent > 0);
        const uint32_t other_count = element_count / extent;
        PRIM_ASSUME(other_count > 0);
        /* A step must not split a slot. */
        const uint32_t multiple = (uint32_t)(lanes / prim_gpu_get_alignment(inner_count, lanes));
        if (loops[l].tensor || extent % multiple != 0 ||
            (needs_constant_parameters && prim_gpu_do_parameters_vary(loops[l].stride)))
            continue;
        const prim_dim_t min_size =
            prim_round_up(prim_ceil_div(MIN_ADJACENT_SLOTS * lanes, inner_count), multiple);
        const uint32_t size = (uint32_t)prim_min(
            prim_max((uint32_t)lanes * PRIM_THREADS / other_count & -multiple, min_size), extent);
        PRIM_ASSUME(size > 0);
        const prim_dim_t cost = prim_ceil_div(other_count * size, lanes * PRIM_THREADS) *
                                (SLOT_COST + prim_round_up(prim_ceil_div(extent, size), batch));
        if (cost > best_cost) continue;
        best_cost = cost;
        chosen = l;
        chosen_size = size;
    }
    phase->steps = (prim_steps_t){.count = 1};
    if (chosen >= 0) {
        element_count = element_count / (uint32_t)loops[chosen].extent * chosen_size;
        phase->steps = prim_gpu_split_steps(&loops[chosen], chosen_size, step_stride);
    }
    phase->slot_count = (uint16_t)(element_count / (uint32_t)lanes);
}

static void plan_loads(builder_t *builder) {
    const tiler_t *tiler = builder->tiler;
    prim_phase_t *phase = &builder->job.phase[PRIM_SRC];
    prim_gpu_loop_t *loops = builder->phase_loops[PRIM_SRC];
    builder->phase_loop_count[PRIM_SRC] = 1;
    for (int i = builder->run_loop_count; i < tiler->loop_count; i++)
        add_phase_loop(builder, PRIM_SRC, tiler->order[PRIM_SRC][i]);
    uint64_t shared_bits = 0;
    for (int l = 1; l < builder->phase_loop_count[PRIM_SRC]; l++) {
        for (int i = 0; i < 2 && tiler->bits[PRIM_SRC] == 4; i++)
            loops[l].stride[i] /= 2;
        shared_bits |= (uint64_t)loops[l].stride[1];
    }
    int width = prim_gpu_get_alignment(builder->alignment_bits[PRIM_SRC] / 2, PRIM_VECTOR_BYTES);
    const int shared_width = prim_gpu_get_alignment(shared_bits, width);
    const bool has_lanes = shared_width < width && width == PRIM_VECTOR_BYTES;
    if (!has_lanes) width = shared_width;
    loops[0] =
        (prim_gpu_loop_t){.extent = builder->run_elements * tiler->bits[PRIM_SRC] / 8 / width,
                          .stride = {width, width}};
    phase->lane_count = has_lanes ? PRIM_TILE_LANES : 1;
    phase->lane_stride = phase->unit = (uint8_t)(width / phase->lane_count);
    phase->slot_elements = 1;
    prim_dim_t step_stride[PRIM_OPERANDS];
    split_phase_steps(builder, PRIM_SRC, false, PRIM_STEPS, step_stride);
}

static void plan_stores(builder_t *builder) {
    const tiler_t *tiler = builder->tiler;
    prim_phase_t *phase = &builder->job.phase[PRIM_DST];
    const prim_gpu_loop_t *loops = builder->phase_loops[PRIM_DST];
    const int lanes = builder->slot_elements;
    for (int l = 0; l < tiler->loop_count; l++)
        add_phase_loop(builder, PRIM_DST, l);
    phase->unit = (uint8_t)(tiler->bits[PRIM_DST] / 8);
    phase->lane_count = phase->slot_elements = (uint8_t)lanes;
    if (lanes > 1) {
        phase->lane_stride = (int32_t)loops[0].stride[1];
        phase->has_uneven_lanes = loops[0].extent % lanes != 0;
        memcpy(builder->layout.lane_stride, loops[0].stride, sizeof loops[0].stride);
    }
    const bool converts = tiler->pipeline != PRIM_PIPELINE_COPY;
    const int batch = !converts ? 1 : lanes == 1 ? PRIM_STEPS * tiler->lane_count : PRIM_STEPS;
    split_phase_steps(builder, PRIM_DST, lanes == 1 || tiler->pipeline >= PRIM_PIPELINE_PER_LANE,
                      batch, builder->layout.step_stride);
    builder->layout.slot_loops = loops;
    builder->layout.slot_loop_count = builder->phase_loop_count[PRIM_DST];
}

/* Not inlined, so that the recursion over edges has small frames. */
[[gnu::noinline]] static prim_status_t write_job(const tiler_t *tiler, const prim_dim_t *extents) {
    builder_t builder;
    builder.tiler = tiler;
    builder.extents = extents;
    builder.job = (prim_tiles_job_t){};
    builder.layout = (prim_gpu_job_layout_t){};
    builder.skewed_stride = builder.phase_loop_count[PRIM_DST] = 0;
    builder.alignment_bits[PRIM_SRC] = builder.alignment_bits[PRIM_DST] = 0;
    add_block_loops(&builder);
    find_source_run(&builder);
    prim_gpu_part_t part = *tiler->part;
    part.offset[PRIM_SRC] -=
        convert_to_elements(builder.origin, prim_gpu_get_bits(&part.task->nest, PRIM_SRC));
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        builder.alignment_bits[side] |= prim_gpu_get_start_bits(tiler->packer, &part, side);
    choose_slot_elements(&builder);
    if (lay_out_shared_memory(&builder, true) > PRIM_SHARED_BYTES)
        lay_out_shared_memory(&builder, false);
    plan_loads(&builder);
    plan_stores(&builder);

    prim_tiles_job_t *job = &builder.job;
    const int block_term_count =
        prim_gpu_write_terms(builder.block_loops, tiler->loop_count, nullptr);
    int word_count = PRIM_WORDS(prim_tiles_job_t) + block_term_count * PRIM_WORDS(prim_term_t);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        prim_phase_t *phase = &job->phase[side];
        phase->term_word = (uint16_t)word_count;
        phase->term_count = (uint8_t)prim_gpu_write_terms(builder.phase_loops[side],
                                                          builder.phase_loop_count[side], nullptr);
        word_count += phase->term_count * PRIM_WORDS(prim_term_t);
    }
    builder.layout.own_word_count = word_count;
    uint64_t *words;
    PRIM_TRY(prim_gpu_add_job(tiler->packer, &part, &builder.layout, &job->job, &words));
    job->job.family = PRIM_FAMILY_TILES;
    job->job.term_count = (uint8_t)block_term_count;
    job->origin = (uint32_t)builder.origin;
    memcpy(words, job, sizeof *job);
    prim_gpu_write_terms(builder.block_loops, tiler->loop_count,
                         (prim_term_t *)(words + PRIM_WORDS(prim_tiles_job_t)));
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        prim_gpu_write_terms(builder.phase_loops[side], builder.phase_loop_count[side],
                             (prim_term_t *)(words + job->phase[side].term_word));
    return PRIM_SUCCESS;
}

/* ---- Edges ---- */

/* Skips `count` iterations of a loop, and keeps `extent` of them. */
static void narrow_loop(tiler_t *tiler, int l, prim_dim_t count, prim_dim_t extent) {
    prim_gpu_part_t *part = tiler->part;
    prim_gpu_loop_t *loop = &tiler->loops[l];
    loop->extent = extent;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const int bits = operand <= PRIM_DST ? prim_gpu_get_bits(&part->task->nest, operand) : 8;
        part->offset[operand] += convert_to_elements(count * loop->stride[operand], bits);
    }
    if (!loop->tensor) return;
    part->entry_count = (int)extent;
    for (; count > 0; count--)
        part->first = part->first->next;
}

/* The edges come first: their blocks are less efficient, and should not be the last to start. */
static prim_status_t write_jobs(tiler_t *tiler) {
    prim_dim_t extents[PRIM_GPU_MAX_LOOPS], full_extents[PRIM_GPU_MAX_LOOPS];
    const int loop_count = tiler->loop_count;
    choose_tile_extents(tiler, extents);
    for (int l = 0; l < loop_count; l++) {
        full_extents[l] = tiler->loops[l].extent;
        const prim_dim_t edge = (uint32_t)full_extents[l] % (uint32_t)extents[l];
        if (edge == 0) continue;
        const prim_gpu_part_t part = *tiler->part;
        narrow_loop(tiler, l, full_extents[l] - edge, edge);
        PRIM_TRY(write_jobs(tiler));
        *tiler->part = part;
        narrow_loop(tiler, l, 0, full_extents[l] - edge);
    }
    PRIM_TRY(write_job(tiler, extents));
    for (int l = 0; l < loop_count; l++)
        tiler->loops[l].extent = full_extents[l];
    return PRIM_SUCCESS;
}

/* A broadcast, and a loop over tensors, sort last. */
static uint64_t get_source_distance(const prim_gpu_loop_t *loop) {
    return (uint64_t)prim_abs(loop->stride[PRIM_SRC]) - 1;
}

prim_status_t prim_gpu_write_tiles_jobs(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const prim_kernel_t *kernel = &prim_kernels[part->task->kernel];
    tiler_t tiler;
    tiler.packer = packer;
    tiler.part = part;
    tiler.pipeline = kernel->variant.pipeline;
    tiler.lane_count = kernel->variant.pipeline == PRIM_PIPELINE_COPY ? PRIM_TILE_LANES
                                                                      : kernel->variant.lane_count;
    tiler.loop_count = prim_gpu_get_loops(part, tiler.loops);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        tiler.bits[side] = prim_gpu_get_bits(&part->task->nest, side);
    if (kernel->variant.pipeline == PRIM_PIPELINE_COPY &&
        tiler.loops[0].stride[PRIM_SRC] == tiler.bits[PRIM_SRC] / 8) {
        const uint64_t start_bits[2] = {prim_gpu_get_start_bits(packer, part, PRIM_SRC),
                                        prim_gpu_get_start_bits(packer, part, PRIM_DST)};
        tiler.bits[PRIM_SRC] = tiler.bits[PRIM_DST] =
            prim_gpu_widen_copy(part, tiler.loops, tiler.loop_count, start_bits, PRIM_VECTOR_BYTES);
    }
    prim_dim_t element_count = 1;
    int *order = tiler.order[PRIM_SRC];
    for (int l = 0; l < tiler.loop_count; l++) {
        element_count *= tiler.loops[l].extent;
        tiler.order[PRIM_DST][l] = l;
        int i = l;
        for (; i > 0 && get_source_distance(&tiler.loops[order[i - 1]]) >
                            get_source_distance(&tiler.loops[l]);
             i--)
            order[i] = order[i - 1];
        order[i] = l;
    }
    tiler.max_elements = prim_gpu_get_tile_elements(packer->gpu, element_count, tiler.bits);
    return write_jobs(&tiler);
}

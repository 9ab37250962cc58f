/* Choosing the method for a row. Starting a subplan costs about as much as moving a hundred bytes,
 * so short rows have methods that work on a whole batch. */
#include "common/integer.h"
#include "cpu/indexed/row_kernel.h"

/* With a margin for the frames and index buffers of the task that calls the kernel. */
constexpr int CALLER_BUFFER_BYTES =
    sizeof(prim_row_batch_t) + PRIM_ROW_STAGING_BYTES + 4 * PRIM_BATCH_ROWS * sizeof(prim_dim_t);

typedef struct {
    prim_row_kernel_t *kernel;
    const prim_cpu_t *cpu;
    bool runs_once;
    prim_arena_t *arena;
} row_planner_t;

/* A copy between two layouts of the same elements. Loops are innermost first. */
typedef struct {
    int type, loop_count;
    prim_dim_t offset[2];
    struct copy_loop {
        prim_dim_t extent, stride[2];
    } loops[PRIM_MAX_LOOPS];
} copy_shape_t;

/* Removes the loops that are contiguous on both sides, and returns their elements. */
static prim_dim_t extract_run(copy_shape_t *shape) {
    prim_dim_t run_length = 1;
    int count = 0;
    for (int l = 0; l < shape->loop_count; l++) {
        const struct copy_loop loop = shape->loops[l];
        if (loop.stride[PRIM_SRC] == run_length && loop.stride[PRIM_DST] == run_length)
            run_length *= loop.extent;
        else
            shape->loops[count++] = loop;
    }
    shape->loop_count = count;
    return run_length;
}

static prim_dim_t count_iterations(const copy_shape_t *shape) {
    prim_dim_t count = 1;
    for (int l = 0; l < shape->loop_count; l++)
        count *= shape->loops[l].extent;
    return count;
}

static prim_dim_t get_source_offset(const copy_shape_t *shape, prim_dim_t iteration) {
    prim_dim_t offset = shape->offset[PRIM_SRC];
    for (int l = 0; iteration > 0 && l < shape->loop_count; iteration /= shape->loops[l++].extent)
        offset += iteration % shape->loops[l].extent * shape->loops[l].stride[PRIM_SRC];
    return offset;
}

/* Leaves copy->run_count 0 if there are too many runs, or they are not whole bytes. */
static prim_status_t plan_copy(const row_planner_t *planner, copy_shape_t *shape,
                               prim_row_copy_t *copy) {
    const prim_dim_t run_length = extract_run(shape), run_count = count_iterations(shape);
    *copy = (prim_row_copy_t){.run_bytes = prim_bytes_floor(run_length, shape->type)};
    if (run_count > planner->cpu->tuning.max_row_run_count) return PRIM_SUCCESS;
    prim_dim_t(*offsets)[2] =
        prim_arena_allocate(planner->arena, (size_t)run_count * sizeof *offsets);
    if (!offsets) return PRIM_NO_MEMORY("the plan");
    prim_dim_t alignment_bits = run_length;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        alignment_bits |= shape->offset[side];
        offsets[0][side] = prim_bytes_floor(shape->offset[side], shape->type);
        prim_dim_t inner_count = 1;
        for (const struct copy_loop *loop = shape->loops; loop < shape->loops + shape->loop_count;
             loop++) {
            const prim_dim_t stride = prim_bytes_floor(loop->stride[side], shape->type);
            alignment_bits |= loop->stride[side];
            for (prim_dim_t run = inner_count; run < inner_count * loop->extent; run++)
                offsets[run][side] = offsets[run - inner_count][side] + stride;
            inner_count *= loop->extent;
        }
    }
    if (prim_type_bits(shape->type) == 4 && alignment_bits & 1) return PRIM_SUCCESS;
    copy->run_count = (int)run_count;
    copy->run_offsets = offsets;
    return PRIM_SUCCESS;
}

static prim_dim_t get_copy_cost(const prim_row_copy_t *copy) {
    return copy->run_count * (2 * copy->run_bytes + 16);
}

static prim_status_t plan_direct_copy(const row_planner_t *planner, const prim_nest_t *nest) {
    copy_shape_t shape; /* too large to clear */
    shape.type = nest->transfer.conversion.type[PRIM_DST];
    shape.loop_count = nest->loop_count;
    memcpy(shape.offset, nest->offset, sizeof shape.offset);
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        shape.loops[l] =
            (struct copy_loop){loop->extent, {loop->stride[PRIM_SRC], loop->stride[PRIM_DST]}};
    }
    prim_row_kernel_t *kernel = planner->kernel;
    PRIM_TRY(plan_copy(planner, &shape, &kernel->copy));
    kernel->cost = get_copy_cost(&kernel->copy);
    return PRIM_SUCCESS;
}

/* Packs the elements that an operand has in a row, in their memory order: the shape is the copy
 * into the buffer, and `packed` gets the buffer's strides. Returns the number of elements. */
static prim_dim_t pack_operand(const prim_nest_t *nest, int operand, copy_shape_t *shape,
                               prim_nest_t *packed) {
    int order[PRIM_MAX_LOOPS], count = 0;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_dim_t magnitude = prim_abs(nest->loops[l].stride[operand]);
        if (magnitude == 0) continue;
        int i = count++;
        for (; i > 0 && prim_abs(nest->loops[order[i - 1]].stride[operand]) > magnitude; i--)
            order[i] = order[i - 1];
        order[i] = l;
    }
    shape->type = nest->transfer.conversion.type[operand];
    shape->loop_count = count;
    shape->offset[PRIM_SRC] = nest->offset[operand];
    shape->offset[PRIM_DST] = 0;
    prim_dim_t element_count = 1;
    for (int i = 0; i < count; i++) {
        const prim_loop_t *loop = &nest->loops[order[i]];
        shape->loops[i] = (struct copy_loop){loop->extent, {loop->stride[operand], element_count}};
        if (packed) packed->loops[order[i]].stride[operand] = element_count;
        element_count *= loop->extent;
    }
    return element_count;
}

static prim_status_t plan_subplan(const row_planner_t *planner, prim_nest_t *nest) {
    prim_row_kernel_t *kernel = planner->kernel;
    const prim_subplan_options_t options = {.runs_once = planner->runs_once,
                                            .may_have_odd_offsets = kernel->variation.odd_mask != 0,
                                            .caller_buffer_bytes = CALLER_BUFFER_BYTES};
    PRIM_TRY(prim_subplan_init(&kernel->subplan, planner->cpu, nest, options, planner->arena));
    kernel->converts = kernel->subplan.converts;
    kernel->is_per_element = kernel->subplan.is_per_element;
    return PRIM_SUCCESS;
}

static prim_status_t plan_write_back(const row_planner_t *planner, prim_row_staging_t *staging) {
    const prim_row_copy_t *read = &staging->operands[PRIM_DST].copy;
    prim_dim_t(*offsets)[2] =
        prim_arena_allocate(planner->arena, (size_t)read->run_count * sizeof *offsets);
    if (!offsets) return PRIM_NO_MEMORY("the plan");
    for (int run = 0; run < read->run_count; run++)
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            offsets[run][side] = read->run_offsets[run][!side];
    staging->write_back = (prim_row_copy_t){read->run_bytes, read->run_count, offsets};
    return PRIM_SUCCESS;
}

static prim_status_t place_buffers(const row_planner_t *planner, prim_row_staging_t *staging) {
    prim_dim_t buffer_offset = 0;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        struct prim_staged_operand *staged = &staging->operands[operand];
        if (staged->copy.run_count == 0) continue;
        prim_dim_t *offsets =
            prim_arena_allocate(planner->arena, (size_t)staging->capacity * sizeof *offsets);
        if (!offsets) return PRIM_NO_MEMORY("the plan");
        for (int row = 0; row < staging->capacity; row++)
            offsets[row] = row * staged->row_bytes;
        staged->row_offsets = offsets;
        staged->buffer_offset = buffer_offset;
        buffer_offset += prim_round_up(staging->capacity * staged->row_bytes, PRIM_LINE_BYTES);
    }
    return plan_write_back(planner, staging);
}

/* Leaves kernel->staging NULL if the rows are too long, or cannot be copied as bytes. */
static prim_status_t plan_staging(const row_planner_t *planner, const prim_nest_t *nest) {
    prim_row_kernel_t *kernel = planner->kernel;
    const prim_row_variation_t *variation = &kernel->variation;
    prim_row_staging_t staging = {};
    prim_nest_t packed;
    prim_nest_copy(&packed, nest);
    prim_loop_t rows = {};
    prim_dim_t row_bytes = 0, copy_cost = 0;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        if (!(variation->varying_mask >> operand & 1)) continue;
        struct prim_staged_operand *staged = &staging.operands[operand];
        copy_shape_t shape;
        rows.stride[operand] = pack_operand(nest, operand, &shape, &packed);
        packed.offset[operand] = 0;
        PRIM_TRY(plan_copy(planner, &shape, &staged->copy));
        if (staged->copy.run_count == 0) return PRIM_SUCCESS;
        staged->row_bytes = staged->copy.run_count * staged->copy.run_bytes;
        staged->is_contiguous = staged->copy.run_count == 1 &&
                                variation->position_stride[operand] == rows.stride[operand];
        row_bytes += staged->row_bytes;
        copy_cost += get_copy_cost(&staged->copy);
    }
    if (row_bytes > planner->cpu->tuning.max_staged_row_bytes) return PRIM_SUCCESS;
    PRIM_ASSUME(row_bytes > 0);
    rows.extent = prim_min((PRIM_ROW_STAGING_BYTES - PRIM_OPERANDS * PRIM_LINE_BYTES) / row_bytes,
                           PRIM_BATCH_ROWS);
    /* A power of two divides a full batch. */
    rows.extent = prim_min((prim_dim_t)1 << (63 - __builtin_clzll((uint64_t)rows.extent)),
                           variation->row_count);
    staging.capacity = (int)rows.extent;
    packed.loops[packed.loop_count++] = rows;
    PRIM_TRY(place_buffers(planner, &staging));
    PRIM_TRY(plan_subplan(planner, &packed));
    kernel->cost = copy_cost + kernel->subplan.cost / rows.extent;
    kernel->staging = prim_arena_copy(planner->arena, &staging, sizeof staging);
    return kernel->staging ? PRIM_SUCCESS : PRIM_NO_MEMORY("the plan");
}

static int list_first_lines(const prim_nest_t *nest, int side, const prim_tuning_t *tuning,
                            prim_dim_t *line_offsets) {
    copy_shape_t shape;
    pack_operand(nest, side, &shape, nullptr);
    const prim_dim_t run_bytes =
        prim_min(prim_bytes_ceil(extract_run(&shape), shape.type), tuning->row_prefetch_bytes);
    const prim_dim_t run_count = prim_min(count_iterations(&shape), PRIM_MAX_PREFETCHED_LINES);
    int count = 0;
    for (prim_dim_t run = 0; run < run_count; run++) {
        const prim_dim_t start = prim_bytes_floor(get_source_offset(&shape, run), shape.type);
        for (prim_dim_t offset = start;
             offset < start + run_bytes && count < PRIM_MAX_PREFETCHED_LINES;
             offset += PRIM_LINE_BYTES)
            if (count == 0 || prim_abs(offset - line_offsets[count - 1]) >= PRIM_LINE_BYTES)
                line_offsets[count++] = offset;
    }
    return count;
}

static prim_status_t plan_prefetch(const row_planner_t *planner, const prim_nest_t *nest) {
    const prim_row_variation_t *variation = &planner->kernel->variation;
    const unsigned side_mask = variation->scattered_mask & ~variation->odd_mask & 3;
    if (variation->row_count == 1 || side_mask == 0) return PRIM_SUCCESS;
    prim_row_prefetch_t *prefetch = prim_arena_allocate(planner->arena, sizeof *prefetch);
    if (!prefetch) return PRIM_NO_MEMORY("the plan");
    const prim_tuning_t *tuning = &planner->cpu->tuning;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        prefetch->line_count[side] =
            side_mask >> side & 1
                ? list_first_lines(nest, side, tuning, prefetch->line_offsets[side])
                : 0;
    prefetch->distance = prim_get_prefetch_distance(
        tuning,
        (prefetch->line_count[PRIM_SRC] + prefetch->line_count[PRIM_DST]) * PRIM_LINE_BYTES);
    planner->kernel->prefetch = prefetch;
    return PRIM_SUCCESS;
}

static bool is_f32_accumulation(const prim_conversion_t *conversion) {
    return conversion->type[PRIM_SRC] == PRIM_F32 && conversion->type[PRIM_DST] == PRIM_F32 &&
           !prim_conversion_has_parameters(conversion);
}

/* Sets the method, if one that works on a whole batch applies. */
static prim_status_t plan_batch_method(const row_planner_t *planner, const prim_nest_t *nest) {
    prim_row_kernel_t *kernel = planner->kernel;
    const prim_conversion_t *conversion = &kernel->conversion;
    const prim_tuning_t *tuning = &planner->cpu->tuning;
    if (kernel->variation.odd_mask || prim_transfer_is_padding(&nest->transfer))
        return PRIM_SUCCESS;
    if (prim_conversion_is_copy(conversion)) {
        PRIM_TRY(plan_direct_copy(planner, nest));
        /* Short runs are copied one at a time for a whole batch, which must stay cached. */
        const prim_row_copy_t *copy = &kernel->copy;
        const prim_dim_t batch_rows = prim_min(kernel->variation.row_count, PRIM_BATCH_ROWS);
        if (copy->run_count == 1 ||
            (copy->run_count > 1 &&
             (copy->run_bytes >= PRIM_LINE_BYTES ||
              copy->run_count * copy->run_bytes <= tuning->max_row_batch_bytes / batch_rows)))
            kernel->method = PRIM_ROWS_COPY;
    } else if (prim_conversion_has_beta(conversion) && kernel->variation.may_repeat_dst) {
        if (!is_f32_accumulation(conversion) ||
            prim_nest_count(nest) > tuning->max_accumulated_row_length)
            return PRIM_SUCCESS;
        PRIM_TRY(plan_direct_copy(planner, nest));
        kernel->converts = true;
        if (kernel->copy.run_count > 0) kernel->method = PRIM_ROWS_ACCUMULATE;
    } else if (kernel->variation.row_count >= tuning->min_staged_row_count &&
               prim_nest_count(nest) <= tuning->max_staged_row_bytes) {
        PRIM_TRY(plan_staging(planner, nest));
        if (kernel->staging) kernel->method = PRIM_ROWS_STAGED;
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_plan_row_kernel(prim_row_kernel_t *kernel, const prim_cpu_t *cpu,
                                   prim_nest_t *nest, const prim_row_variation_t *variation,
                                   bool runs_once, prim_arena_t *arena) {
    *kernel = (prim_row_kernel_t){.method = PRIM_ROWS_SUBPLAN,
                                  .variation = *variation,
                                  .conversion = nest->transfer.conversion};
    const row_planner_t planner = {kernel, cpu, runs_once, arena};
    PRIM_TRY(plan_batch_method(&planner, nest));
    if (kernel->method != PRIM_ROWS_SUBPLAN) return PRIM_SUCCESS;
    const bool has_short_rows = prim_nest_count(nest) < cpu->tuning.min_pipeline_count;
    PRIM_TRY(plan_prefetch(&planner, nest));
    PRIM_TRY(plan_subplan(&planner, nest));
    kernel->cost = kernel->subplan.cost;
    kernel->is_per_element |= has_short_rows && variation->row_count >= PRIM_BATCH_ROWS;
    return PRIM_SUCCESS;
}

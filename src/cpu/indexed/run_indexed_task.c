/* Running a task: indices become the offsets of a batch of rows, which its kernel moves. */
#include "common/integer.h"
#include "cpu/indexed/index_check.h"
#include "cpu/indexed/indexed_task.h"
#include "cpu/indexed/row_nest.h"

typedef struct {
    const prim_indexed_task_t *task;
    void *const *handles;
    const prim_tuning_t *tuning;
    prim_range_t owned_hashes; /* of dst rows */
    /* By row of the batch: */
    prim_dim_t positions[PRIM_BATCH_ROWS], table_rows[2][PRIM_BATCH_ROWS];
    prim_row_batch_t batch;
} runner_t;

/* ---- From positions to table rows ---- */

/* Returns a value that is negative if any row is padding. */
PRIM_INLINE prim_dim_t load_strided_rows(const void *values, bool is_s32, prim_dim_t first,
                                         prim_dim_t stride, prim_dim_t wrap, int count,
                                         prim_dim_t *restrict rows) {
    prim_dim_t signs = 0;
    for (int i = 0; i < count; i++) {
        const prim_dim_t index = is_s32 ? ((const int32_t *)values)[first + i * stride]
                                        : ((const int64_t *)values)[first + i * stride];
        rows[i] = index + (index >> 63 & wrap);
        signs |= rows[i];
    }
    return signs;
}

/* The indices are in range, so a negative row is padding. Returns whether there is one. */
static bool load_table_rows(runner_t *runner, int side, prim_dim_t first_position, int count) {
    const prim_index_loop_t *loop = runner->task->loop;
    const prim_index_operand_t *indices = &loop->indices[side];
    prim_dim_t *rows = runner->table_rows[side], stride, signs = 0;
    if (indices->slot < 0) {
        memset(rows, 0, (size_t)count * sizeof *rows);
        return false;
    }
    if (indices->index_count != loop->position_count ||
        !prim_offset_map_is_linear(indices->by_number, &stride)) {
        for (int i = 0; i < count; i++) {
            rows[i] = prim_load_position_row(loop, side, runner->handles, first_position + i);
            signs |= rows[i];
        }
        return signs < 0;
    }
    const void *values = runner->handles[indices->slot];
    const prim_dim_t first = indices->origin + first_position * stride;
    const prim_dim_t wrap = indices->mode == PRIM_INDEX_FROM_END ? indices->row_count : 0;
    signs = indices->type == PRIM_S32
                ? load_strided_rows(values, true, first, stride, wrap, count, rows)
                : load_strided_rows(values, false, first, stride, wrap, count, rows);
    return signs < 0;
}

/* Keeps the rows that this thread writes and whose source is padding, or is not. */
static void filter_rows(runner_t *runner, bool keeps_padding) {
    const int shift = runner->task->ownership_shift, count = runner->batch.row_count;
    const prim_range_t owned_hashes = runner->owned_hashes;
    const prim_dim_t first_position = runner->positions[0];
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        const prim_dim_t src_row = runner->table_rows[PRIM_SRC][i],
                         dst_row = runner->table_rows[PRIM_DST][i];
        runner->positions[kept_count] = first_position + i;
        runner->table_rows[PRIM_SRC][kept_count] = src_row;
        runner->table_rows[PRIM_DST][kept_count] = dst_row;
        kept_count += (dst_row >= 0) & ((src_row < 0) == keeps_padding) &
                      prim_owns_row(owned_hashes, dst_row >> shift);
    }
    runner->batch.row_count = kept_count;
    runner->batch.has_consecutive_positions = kept_count == count;
}

/* ---- From table rows to offsets ---- */

/* A stride in the unit of the batch's offsets. */
static prim_dim_t scale_stride(const prim_row_kernel_t *kernel, int operand, prim_dim_t stride) {
    if (kernel->variation.odd_mask >> operand & 1) return stride;
    const int bits = prim_type_bits(kernel->conversion.type[operand]);
    return bits == 4 ? stride / 2 : (prim_dim_t)((uint64_t)stride * (uint64_t)(bits / 8));
}

PRIM_INLINE void apply_term(prim_offset_term_t term, const prim_dim_t *restrict numbers, int count,
                            bool accumulates, prim_dim_t *restrict offsets) {
    if (term.modulus == 0 && (term.divisor & (term.divisor - 1)) == 0) {
        const int shift = __builtin_ctzll(term.divisor);
        /* The baseline ISAs have no 64-bit vector multiplication. */
        if (term.stride != 0 && (term.stride & (term.stride - 1)) == 0) {
            const int stride_shift = __builtin_ctzll(term.stride);
            for (int i = 0; i < count; i++)
                offsets[i] = (prim_dim_t)((accumulates ? (uint64_t)offsets[i] : 0) +
                                          ((uint64_t)numbers[i] >> shift << stride_shift));
            return;
        }
        for (int i = 0; i < count; i++)
            offsets[i] = (prim_dim_t)((accumulates ? (uint64_t)offsets[i] : 0) +
                                      ((uint64_t)numbers[i] >> shift) * term.stride);
        return;
    }
    for (int i = 0; i < count; i++)
        offsets[i] = (prim_dim_t)((accumulates ? (uint64_t)offsets[i] : 0) +
                                  (uint64_t)prim_offset_map_apply((prim_offset_map_t){1, &term},
                                                                  numbers[i]));
}

static void compute_offsets(runner_t *runner, const prim_row_kernel_t *kernel, int operand,
                            bool is_constant) {
    const prim_index_loop_t *loop = runner->task->loop;
    const prim_offset_map_t maps[] = {loop->by_position[operand], loop->by_row[operand]};
    const prim_dim_t *numbers[] = {runner->positions, runner->table_rows[operand % 2]};
    const int count = runner->batch.row_count;
    prim_dim_t *offsets = runner->batch.offsets[operand];
    bool has_terms = false;
    for (int m = 0; m < 2 && !is_constant; m++) {
        for (int t = 0; t < maps[m].term_count; t++) {
            prim_offset_term_t term = maps[m].terms[t];
            term.stride = (uint64_t)scale_stride(kernel, operand, (prim_dim_t)term.stride);
            if (has_terms)
                apply_term(term, numbers[m], count, true, offsets);
            else
                apply_term(term, numbers[m], count, false, offsets);
            has_terms = true;
        }
    }
    if (!has_terms) memset(offsets, 0, (size_t)count * sizeof *offsets);
}

/* ---- Outer loops ---- */

/* The operands whose offsets follow the loops: a padding row's source is one element. */
static unsigned get_moving_operands(const runner_t *runner, const prim_row_kernel_t *kernel) {
    return kernel->variation.varying_mask & ~(kernel == &runner->task->kernel ? 0 : 1U << PRIM_SRC);
}

/* Appends copies of the batch's rows for the next iterations of the innermost outer loop. */
static void replicate_rows(runner_t *runner, const prim_row_kernel_t *kernel, int copy_count) {
    prim_row_batch_t *batch = &runner->batch;
    const int count = batch->row_count;
    for (unsigned mask = kernel->variation.varying_mask; mask; mask &= mask - 1) {
        const int operand = __builtin_ctz(mask);
        const prim_dim_t stride =
            get_moving_operands(runner, kernel) >> operand & 1
                ? scale_stride(kernel, operand, runner->task->outer_loops[0].stride[operand])
                : 0;
        for (int row = count; row < count * copy_count; row++)
            batch->offsets[operand][row] = batch->offsets[operand][row - count] + stride;
    }
    batch->has_consecutive_positions = false;
}

static void set_origin(runner_t *runner, const prim_row_kernel_t *kernel, prim_dim_t iteration) {
    const prim_indexed_task_t *task = runner->task;
    prim_dim_t *origin = runner->batch.origin;
    memset(origin, 0, sizeof runner->batch.origin);
    for (const prim_loop_t *loop = task->outer_loops; iteration > 0; iteration /= loop++->extent)
        for (unsigned mask = get_moving_operands(runner, kernel); mask; mask &= mask - 1) {
            const int operand = __builtin_ctz(mask);
            origin[operand] +=
                iteration % loop->extent * scale_stride(kernel, operand, loop->stride[operand]);
        }
}

/* Runs the selected rows in each of these iterations of the outer loops. */
static void run_rows(runner_t *runner, bool is_padding, prim_range_t outer) {
    const prim_indexed_task_t *task = runner->task;
    const prim_row_kernel_t *kernel = is_padding ? task->padding_kernel : &task->kernel;
    prim_row_batch_t *batch = &runner->batch;
    const int count = batch->row_count;
    if (count == 0) return;
    batch->base[PRIM_SRC] =
        is_padding ? (char *)&prim_zero_element : runner->handles[task->slot[PRIM_SRC]];
    for (unsigned mask = kernel->variation.varying_mask; mask; mask &= mask - 1) {
        const int operand = __builtin_ctz(mask);
        compute_offsets(runner, kernel, operand, is_padding && operand == PRIM_SRC);
    }
    const prim_dim_t extent = task->outer_loop_count > 0 ? task->outer_loops[0].extent : 1;
    const prim_dim_t copy_count =
        prim_min(prim_min(extent, outer.end - outer.begin), PRIM_BATCH_ROWS / count);
    if (copy_count > 1) replicate_rows(runner, kernel, (int)copy_count);
    while (outer.begin < outer.end) {
        const prim_dim_t step = copy_count == 1
                                    ? 1
                                    : prim_min(prim_min(copy_count, outer.end - outer.begin),
                                               extent - outer.begin % extent);
        set_origin(runner, kernel, outer.begin);
        batch->row_count = (int)step * count;
        prim_run_row_kernel(kernel, batch, runner->tuning);
        outer.begin += step;
    }
}

/* ---- Positions ---- */

static bool owns_all_rows(const runner_t *runner) {
    return runner->owned_hashes.end - runner->owned_hashes.begin == PRIM_ROW_HASH_COUNT;
}

/* Fills the batch from up to `count` positions, with the rows whose source is padding or with the
 * others. Returns the number of positions, among which *has_padding reports padding. */
static int select_rows(runner_t *runner, prim_dim_t first_position, int count, bool is_padding,
                       bool *has_padding) {
    *has_padding = load_table_rows(runner, PRIM_SRC, first_position, count);
    const bool has_skipped_rows = load_table_rows(runner, PRIM_DST, first_position, count);
    if (*has_padding && runner->task->kernel.variation.may_repeat_dst) {
        /* To keep their order, no row that is padding may precede one that is not. */
        const prim_dim_t *src_rows = runner->table_rows[PRIM_SRC],
                         *dst_rows = runner->table_rows[PRIM_DST];
        int end = 0;
        while (end < count && (src_rows[end] >= 0 || dst_rows[end] < 0))
            end++;
        while (end < count && (src_rows[end] < 0 || dst_rows[end] < 0))
            end++;
        count = end;
    }
    runner->batch.row_count = count;
    runner->batch.has_consecutive_positions = true;
    runner->positions[0] = first_position;
    if (*has_padding || has_skipped_rows || !owns_all_rows(runner)) {
        filter_rows(runner, is_padding);
        return count;
    }
    for (int i = 1; i < count; i++)
        runner->positions[i] = first_position + i;
    return count;
}

/* Moves leading positions as elements, while no index is negative. Returns the next position. */
static prim_dim_t run_element_copy(runner_t *runner, prim_range_t outer, prim_range_t positions) {
    /* Their indices stay in the cache for all the iterations. */
    constexpr prim_dim_t MAX_POSITION_COUNT = 16384;
    const prim_indexed_task_t *task = runner->task;
    const prim_element_copy_t *copy = &task->element_copy;
    const prim_dim_t next_table_offset =
        task->outer_loop_count == 0 ? 0
                                    : scale_stride(&task->kernel, copy->table_side,
                                                   task->outer_loops[0].stride[copy->table_side]);
    while (positions.begin < positions.end) {
        const prim_position_range_t range = {
            runner->handles[copy->indices->slot], positions.begin,
            prim_min(positions.end - positions.begin, MAX_POSITION_COUNT)};
        if (prim_has_negative_index(copy, range)) break;
        for (prim_dim_t iteration = outer.begin; iteration < outer.end; iteration++) {
            set_origin(runner, &task->kernel, iteration);
            char *base[2];
            for (int side = PRIM_SRC; side <= PRIM_DST; side++)
                base[side] = (char *)runner->handles[task->slot[side]] +
                             runner->batch.origin[side] + task->kernel.copy.run_offsets[0][side];
            prim_copy_elements(copy, range, base, next_table_offset);
        }
        positions.begin += range.count;
    }
    return positions.begin;
}

static void run_positions(runner_t *runner, prim_range_t outer, prim_range_t positions) {
    if (runner->task->element_copy.indices && owns_all_rows(runner))
        positions.begin = run_element_copy(runner, outer, positions);
    while (positions.begin < positions.end) {
        int count = (int)prim_min(positions.end - positions.begin, PRIM_BATCH_ROWS);
        bool has_padding;
        count = select_rows(runner, positions.begin, count, false, &has_padding);
        run_rows(runner, false, outer);
        if (has_padding) {
            select_rows(runner, positions.begin, count, true, &has_padding);
            if (has_padding) run_rows(runner, true, outer);
        }
        positions.begin += count;
    }
}

/* Every position, in these iterations of the outer loops. */
static void run_outer_range(runner_t *runner, prim_range_t outer) {
    const prim_range_t positions = {0, runner->task->loop->position_count};
    const prim_dim_t step = positions.end <= PRIM_BATCH_ROWS
                                ? outer.end - outer.begin
                                : runner->tuning->outer_iterations_per_batch;
    for (prim_dim_t i = outer.begin; i < outer.end; i += step)
        run_positions(runner, (prim_range_t){i, prim_min(i + step, outer.end)}, positions);
}

/* Rows are numbered by position within each iteration of the outer loops. */
static void run_row_range(runner_t *runner, prim_range_t rows) {
    const prim_dim_t count = runner->task->loop->position_count;
    const prim_dim_t first = rows.begin / count, last = rows.end / count;
    if (first == last) {
        run_positions(runner, (prim_range_t){first, first + 1},
                      (prim_range_t){rows.begin % count, rows.end % count});
        return;
    }
    run_positions(runner, (prim_range_t){first, first + 1},
                  (prim_range_t){rows.begin % count, count});
    run_outer_range(runner, (prim_range_t){first + 1, last});
    run_positions(runner, (prim_range_t){last, last + 1}, (prim_range_t){0, rows.end % count});
}

void prim_run_indexed_task(const prim_indexed_task_t *task, void *const *handles,
                           const prim_tuning_t *tuning, prim_range_t cost_range,
                           bool has_distinct_dst_rows) {
    runner_t runner; /* too large to clear */
    runner.task = task;
    runner.handles = handles;
    runner.tuning = tuning;
    runner.owned_hashes = (prim_range_t){0, PRIM_ROW_HASH_COUNT};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        runner.batch.base[operand] = handles[task->slot[operand]];
    const prim_row_variation_t *variation = &task->kernel.variation;
    prim_range_t outer = {0, task->outer_count};
    if (cost_range.end - cost_range.begin < task->cost) {
        if (!variation->may_repeat_dst || has_distinct_dst_rows) {
            run_row_range(&runner, prim_scale_range(cost_range, task->cost, variation->row_count));
            return;
        }
        prim_range_t *divided =
            outer.end >= tuning->min_divisible_outer_count ? &outer : &runner.owned_hashes;
        *divided = prim_scale_range(cost_range, task->cost, divided->end);
    }
    run_outer_range(&runner, outer);
}

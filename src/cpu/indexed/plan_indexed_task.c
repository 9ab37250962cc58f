#include "common/integer.h"
#include "cpu/indexed/indexed_task.h"
#include "cpu/indexed/row_nest.h"

/* Of a divided contiguous loop: keeps 4-bit rows whole bytes, and vectors and tiles full. */
constexpr prim_dim_t EXTENT_MULTIPLE = 64;

typedef struct {
    const prim_plan_t *plan;
    const prim_cpu_t *cpu;
    prim_arena_t *arena;
    const prim_index_loop_t *loop; /* of the move that is being planned */
    prim_indexed_tasks_t *tasks;
    prim_indexed_task_t **tail;
} builder_t;

typedef struct {
    int count;
    prim_dim_t iteration_count;
    prim_loop_t loops[PRIM_MAX_LOOPS];
} outer_loops_t;

static void add_outer_loop(outer_loops_t *outer, prim_loop_t loop) {
    outer->loops[outer->count++] = loop;
    outer->iteration_count *= loop.extent;
}

/* The distance, in elements, between the first two rows or positions of a side. */
static prim_dim_t get_index_step(const prim_index_loop_t *loop, int side) {
    return prim_abs(prim_offset_map_apply(
        loop->indices[side].slot >= 0 ? loop->by_row[side] : loop->by_position[side], 1));
}

static void extract_outer_loops(const builder_t *builder, prim_nest_t *nest, outer_loops_t *outer) {
    outer->count = 0;
    outer->iteration_count = 1;
    if (builder->loop->position_count < builder->cpu->tuning.min_inner_position_count) return;
    const prim_dim_t src_step = prim_max(get_index_step(builder->loop, PRIM_SRC), 1);
    const prim_dim_t dst_step = prim_max(get_index_step(builder->loop, PRIM_DST), 1);
    int count = 0;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t loop = nest->loops[l];
        if (prim_abs(loop.stride[PRIM_SRC]) > src_step && loop.stride[PRIM_DST] > dst_step)
            add_outer_loop(outer, loop);
        else
            nest->loops[count++] = loop;
    }
    nest->loop_count = count;
}

/* Whether most accesses to a side's table hit a cache line that an earlier position has fetched. */
static bool is_table_cached(const builder_t *builder, int side, int type) {
    const prim_index_loop_t *loop = builder->loop;
    const prim_dim_t step = prim_bytes_ceil(get_index_step(loop, side), type);
    const prim_dim_t row_count = loop->indices[side].row_count;
    return step < PRIM_LINE_BYTES &&
           row_count <= builder->cpu->tuning.max_cached_table_bytes / prim_max(step, 1) &&
           row_count * step / PRIM_LINE_BYTES < loop->position_count / 2;
}

static void describe_variation(const builder_t *builder, const prim_nest_t *nest,
                               const outer_loops_t *outer, prim_row_variation_t *variation) {
    const prim_index_loop_t *loop = builder->loop;
    *variation =
        (prim_row_variation_t){.varying_mask = 1U << PRIM_SRC | 1U << PRIM_DST,
                               .row_count = loop->position_count * outer->iteration_count,
                               .may_repeat_dst = loop->indices[PRIM_DST].index_count > 1 &&
                                                 !builder->plan->problem->options.unique_indices};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const int type = nest->transfer.conversion.type[operand];
        if (!type) continue;
        const uint64_t alignment_bits =
            prim_get_row_alignment_bits(loop, outer->loops, outer->count, operand);
        if (alignment_bits) variation->varying_mask |= 1U << operand;
        if (alignment_bits & 1 && prim_type_bits(type) == 4) variation->odd_mask |= 1U << operand;
        if (loop->by_row[operand].term_count > 0)
            variation->scattered_mask |=
                (unsigned)(operand > PRIM_DST || !is_table_cached(builder, operand, type))
                << operand;
        else if (!prim_offset_map_is_linear(loop->by_position[operand],
                                            &variation->position_stride[operand]))
            variation->position_stride[operand] = 0;
    }
}

static prim_status_t plan_padding_kernel(const builder_t *builder, const prim_nest_t *row,
                                         prim_row_variation_t variation,
                                         prim_indexed_task_t *task) {
    /* A short row is copied from the zero element, which needs no subplan. */
    const bool is_short = prim_nest_count(row) < builder->cpu->tuning.min_pipeline_count &&
                          prim_type_bits(row->transfer.conversion.type[PRIM_DST]) > 4;
    prim_nest_t nest;
    prim_make_padding_row(&nest, row, !is_short);
    constexpr unsigned DST_MASK =
        1U << PRIM_DST | 1U << PRIM_DST_SCALES | 1U << PRIM_DST_ZERO_POINTS;
    variation.varying_mask &= DST_MASK | 1U << PRIM_SRC;
    variation.scattered_mask &= DST_MASK;
    variation.odd_mask &= DST_MASK;
    variation.position_stride[PRIM_SRC] = 0;
    prim_row_kernel_t *kernel = prim_arena_allocate(builder->arena, sizeof *kernel);
    if (!kernel) return PRIM_NO_MEMORY("the plan");
    task->padding_kernel = kernel;
    PRIM_TRY(prim_plan_row_kernel(kernel, builder->cpu, &nest, &variation, builder->plan->runs_once,
                                  builder->arena));
    builder->tasks->converts |= kernel->converts;
    return PRIM_SUCCESS;
}

/* Rows within about one page have one owner, so that threads seldom share a cache line. */
static int get_ownership_shift(const prim_index_loop_t *loop, int dst_type) {
    constexpr int LOG2_PAGE_BYTES = 12;
    const uint64_t step_bytes = (uint64_t)prim_bytes_ceil(get_index_step(loop, PRIM_DST), dst_type);
    return (int)prim_max(LOG2_PAGE_BYTES - (63 - __builtin_clzll(step_bytes | 1)), 0);
}

static prim_status_t add_task(builder_t *builder, prim_nest_t *row, const outer_loops_t *outer) {
    const size_t loop_bytes = (size_t)outer->count * sizeof *outer->loops;
    prim_indexed_task_t *task = prim_arena_allocate(builder->arena, sizeof *task + loop_bytes);
    if (!task) return PRIM_NO_MEMORY("the plan");
    const prim_index_loop_t *loop = task->loop = builder->loop;
    task->next = nullptr;
    task->padding_kernel = nullptr;
    task->ownership_shift = get_ownership_shift(loop, row->transfer.conversion.type[PRIM_DST]);
    task->outer_count = outer->iteration_count;
    task->outer_loop_count = outer->count;
    memcpy(task->outer_loops, outer->loops, loop_bytes);
    memcpy(task->slot, row->transfer.slot, sizeof task->slot);
    prim_row_variation_t variation;
    describe_variation(builder, row, outer, &variation);
    prim_indexed_tasks_t *tasks = builder->tasks;
    tasks->is_divisible &= prim_row_writes_whole_bytes(row, variation.odd_mask >> PRIM_DST & 1);
    if (loop->indices[PRIM_SRC].mode == PRIM_INDEX_SKIP_NEGATIVE)
        PRIM_TRY(plan_padding_kernel(builder, row, variation, task));
    PRIM_TRY(prim_plan_row_kernel(&task->kernel, builder->cpu, row, &variation,
                                  builder->plan->runs_once, builder->arena));
    task->element_copy = loop->position_count < builder->cpu->tuning.min_element_copy_count
                             ? (prim_element_copy_t){}
                             : prim_plan_element_copy(loop, &task->kernel);
    const prim_dim_t row_cost =
        task->kernel.cost + (variation.scattered_mask ? PRIM_LINE_BYTES : 1);
    task->cost = prim_get_task_cost(row_cost, variation.row_count);
    tasks->cost += task->cost;
    tasks->converts |= task->kernel.converts;
    tasks->is_per_element |= task->kernel.is_per_element;
    *builder->tail = task;
    builder->tail = &task->next;
    return PRIM_SUCCESS;
}

/* Threads take whole rows. So while there are few, a long row's outermost loop is divided, and its
 * upper part becomes an outer loop. */
static prim_status_t add_divided_tasks(builder_t *builder, prim_nest_t *row, outer_loops_t *outer) {
    const prim_tuning_t *tuning = &builder->cpu->tuning;
    while (row->loop_count > 0) {
        const prim_dim_t bytes =
            prim_bytes_ceil(prim_nest_count(row), row->transfer.conversion.type[PRIM_DST]);
        if (bytes < 2 * tuning->min_divided_row_bytes) break;
        const prim_dim_t part_count =
            prim_min(bytes / tuning->min_divided_row_bytes,
                     tuning->min_divisible_row_count /
                         (builder->loop->position_count * outer->iteration_count));
        if (part_count < 2) break;
        prim_loop_t *last = &row->loops[row->loop_count - 1];
        const bool is_contiguous =
            prim_abs(last->stride[PRIM_SRC]) == 1 || last->stride[PRIM_DST] == 1;
        const prim_dim_t extent = prim_round_up(prim_ceil_div(last->extent, part_count),
                                                is_contiguous ? EXTENT_MULTIPLE : 1);
        PRIM_ASSUME(extent > 0);
        if (2 * extent > last->extent) break;
        if (last->extent % extent != 0) {
            prim_nest_t remainder;
            prim_nest_split(row, row->loop_count - 1, last->extent / extent * extent, &remainder);
            prim_nest_normalize(&remainder);
            PRIM_TRY(add_task(builder, &remainder, outer));
        }
        prim_loop_t parts = {.extent = last->extent / extent};
        for (int operand = 0; operand < PRIM_OPERANDS; operand++)
            parts.stride[operand] = last->stride[operand] * extent;
        add_outer_loop(outer, parts);
        last->extent = extent;
        if (extent > 1) break;
        row->loop_count--;
    }
    return add_task(builder, row, outer);
}

static prim_status_t add_nest(void *context, prim_nest_t *nest) {
    outer_loops_t outer; /* too large to clear */
    extract_outer_loops(context, nest, &outer);
    return add_divided_tasks(context, nest, &outer);
}

static prim_status_t add_box(void *context, const prim_box_t *box) {
    return prim_box_visit_nests(box, add_nest, context);
}

prim_status_t prim_plan_indexed_tasks(const prim_plan_t *plan, prim_arena_t *arena,
                                      prim_indexed_tasks_t *tasks) {
    const prim_problem_t *problem = plan->problem;
    *tasks = (prim_indexed_tasks_t){.is_divisible = true};
    builder_t builder = {.plan = plan,
                         .cpu = problem->engine->state,
                         .arena = arena,
                         .tasks = tasks,
                         .tail = &tasks->tasks};
    for (int m = 0; m < problem->move_count; m++) {
        prim_box_t box;
        prim_box_of_move(problem->rows, &problem->rows->moves[m], &box);
        builder.loop = &problem->index_loops[m];
        PRIM_TRY(add_box(&builder, &box));
    }
    builder.loop = &prim_single_position_loop;
    return prim_visit_output_padding(problem, add_box, &builder);
}

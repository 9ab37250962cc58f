#include "cpu/planner/schedule_builder.h"

#include "cpu/planner/interleave.h"
#include "cpu/planner/planner.h"
#include "cpu/planner/tiling.h"

/* More than any machine holds, and little enough that costs cannot overflow. */
constexpr prim_dim_t MAX_TRAFFIC = (prim_dim_t)1 << 48;

typedef struct {
    int slot; /* -1 for none */
    prim_dim_t first, end;
} span_t;

typedef struct {
    prim_cpu_planner_t planner;
    prim_schedule_t *schedule;
    prim_task_t **task_list_end;
    int batch_capacity;
    span_t spans[2];                  /* of the last task batch, by side */
    prim_dim_t min_nontemporal_bytes; /* of a nest */
    uint8_t prefetch_mask;
    prim_nest_list_t narrow_nests;   /* held back for fusion */
    bool sorts_narrow_nests;         /* as a pad lists its borders last */
    bool has_split_rows;             /* some of those are not normalized */
    prim_copy_entry_t *copy_entries; /* small runs, held back to be one task */
    int copy_count, copy_capacity;
} builder_t;

/* ---- Task batches ---- */

/* Whether the nest's memory interleaves with the last batch's. Leaves the spans on its batch. */
static bool joins_last_batch(builder_t *builder, const prim_pending_nest_t *pending) {
    const prim_nest_t *nest = pending->nest;
    bool joins = false;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const span_t last = builder->spans[side];
        span_t *span = &builder->spans[side];
        span->slot = -1;
        if (!nest->transfer.conversion.type[side] ||
            (pending->lane_table && pending->lane_table->side == side))
            continue;
        span->slot = nest->transfer.slot[side];
        prim_nest_span(nest, side, &span->first, &span->end);
        if (last.slot != span->slot || last.first >= span->end || span->first >= last.end) continue;
        joins = true;
        span->first = prim_min(span->first, last.first);
        span->end = prim_max(span->end, last.end);
    }
    return joins;
}

/* Appends the tasks of one nest, whose cost the planner has already counted. */
static prim_status_t append_tasks(builder_t *builder, prim_task_t *tasks, bool joins) {
    prim_schedule_t *schedule = builder->schedule;
    if (!tasks) return PRIM_SUCCESS;
    if (!joins || schedule->batch_count == 0) {
        if (schedule->batch_count == builder->batch_capacity) {
            builder->batch_capacity = 2 * builder->batch_capacity + 4;
            prim_task_batch_t *grown = prim_arena_allocate(
                builder->planner.arena, (size_t)builder->batch_capacity * sizeof *grown);
            if (!grown) return PRIM_NO_MEMORY("the plan");
            if (schedule->batches)
                memcpy(grown, schedule->batches, (size_t)schedule->batch_count * sizeof *grown);
            schedule->batches = grown;
        }
        schedule->batches[schedule->batch_count++] = (prim_task_batch_t){.tasks = tasks};
    }
    prim_task_batch_t *batch = &schedule->batches[schedule->batch_count - 1];
    batch->nest_count++;
    tasks->cost = builder->planner.cost - schedule->cost;
    schedule->cost = batch->cost_end = builder->planner.cost;
    for (*builder->task_list_end = tasks; *builder->task_list_end; batch->task_count++)
        builder->task_list_end = &(*builder->task_list_end)->next;
    return PRIM_SUCCESS;
}

static prim_status_t plan_nest(builder_t *builder, prim_nest_t *nest,
                               const prim_lane_table_t *lane_table, const prim_batch_t *batch) {
    prim_task_t *tasks = nullptr;
    prim_pending_nest_t pending = prim_make_pending_nest(nest, &tasks);
    pending.lane_table = lane_table;
    pending.batch = batch;
    pending.prefetch_mask = builder->prefetch_mask;
    const int type = nest->transfer.conversion.type[PRIM_DST];
    if (!lane_table && prim_nest_may_be_in_place(nest))
        pending.in_place_distance =
            (nest->offset[PRIM_SRC] - nest->offset[PRIM_DST]) * (prim_type_bits(type) / 4);
    pending.use_nontemporal_stores =
        builder->schedule->use_nontemporal_stores &&
        prim_bytes_floor(prim_nest_count(nest), type) >= builder->min_nontemporal_bytes;
    const bool joins = joins_last_batch(builder, &pending);
    PRIM_TRY(prim_cpu_plan_nest(&builder->planner, &pending));
    return append_tasks(builder, tasks, joins);
}

/* ---- Fusion ---- */

/* The nest's contiguous elements in the joined tensor, or 0 if it cannot be staged with others. */
static prim_dim_t count_staged_columns(const prim_cpu_planner_t *planner, const prim_nest_t *nest) {
    const prim_conversion_t *conversion = &nest->transfer.conversion;
    prim_dim_t count = 1;
    for (int l = 0; l < nest->loop_count; l++)
        if (nest->loops[l].stride[planner->joined_side] == 1) count = nest->loops[l].extent;
    if (prim_bytes_floor(count, conversion->type[planner->joined_side]) >= PRIM_LANE_BYTES ||
        prim_nest_count(nest) < planner->tuning->min_staged_interleave_count[planner->runs_once] ||
        prim_transfer_is_padding(&nest->transfer) || prim_conversion_has_beta(conversion) ||
        prim_nest_may_be_in_place(nest))
        return 0;
    return count;
}

/* Entries share their tasks, so their own 4-bit operands must be whole bytes apart. */
static bool has_same_parities(const void *context, const prim_batch_t *batch,
                              const prim_nest_t *next) {
    const prim_cpu_planner_t *planner = context;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (operand != planner->joined_side && prim_get_operand_bits(next, operand) == 4 &&
            (next->offset[operand] ^ batch->first->nest.offset[operand]) & 1)
            return false;
    return true;
}

/* Many entries would each get a tiny tile, so they are taken a cache line of columns at a time. */
static prim_batch_t find_staged_batch(const prim_cpu_planner_t *planner,
                                      const prim_nest_node_t *first, prim_dim_t column_count) {
    const prim_dim_t bits =
        column_count * prim_get_operand_bits(&first->nest, planner->joined_side);
    PRIM_ASSUME(bits > 0);
    const int entries_per_line = (int)prim_ceil_div(8 * PRIM_CACHE_LINE, bits);
    prim_batch_t batch = prim_find_batch(
        first,
        &(prim_batch_filter_t){.max_count = (int)prim_min(2 * entries_per_line, PRIM_MAX_LANES),
                               .allows_distinct_parameters = true,
                               .accepts = has_same_parities,
                               .context = planner});
    if (batch.loop.extent == 2 * entries_per_line) batch.loop.extent = entries_per_line;
    return batch;
}

/* Of a nest alone, or of the batch that it starts. The tasks are discarded. */
static prim_status_t estimate_cost(const prim_cpu_planner_t *planner, const prim_nest_t *first,
                                   const prim_batch_t *batch, prim_nest_t *scratch,
                                   prim_dim_t *cost) {
    prim_cpu_planner_t trial = *planner;
    trial.cost = trial.serial_cost = 0;
    trial.decline_log = nullptr;
    prim_task_t *tasks = nullptr;
    prim_nest_copy(scratch, first);
    prim_pending_nest_t pending = prim_make_pending_nest(scratch, &tasks);
    pending.batch = batch;
    const prim_status_t status = prim_cpu_plan_nest(&trial, &pending);
    *cost = trial.cost + trial.serial_cost;
    return status;
}

/* Plans `first`, and the next nests if they have its loops and fill the adjacent columns. */
static prim_status_t plan_batch(builder_t *builder, const prim_nest_node_t *first,
                                prim_nest_t *scratch, int *count) {
    prim_cpu_planner_t *planner = &builder->planner;
    const prim_dim_t column_count = first->next ? count_staged_columns(planner, &first->nest) : 0;
    const prim_nest_t *second = column_count ? &first->next->nest : nullptr;
    const int joined_side = planner->joined_side;
    *count = 1;
    if (second && second->transfer.slot[joined_side] == first->nest.transfer.slot[joined_side] &&
        second->offset[joined_side] == first->nest.offset[joined_side] + column_count) {
        const prim_batch_t batch = find_staged_batch(planner, first, column_count);
        *count = (int)batch.loop.extent;
        prim_dim_t single_cost = 0, batch_cost = 0;
        if (*count > 1) {
            PRIM_TRY(estimate_cost(planner, &first->nest, nullptr, scratch, &single_cost));
            PRIM_TRY(estimate_cost(planner, &first->nest, &batch, scratch, &batch_cost));
        }
        prim_nest_copy(scratch, &first->nest);
        if (batch_cost < single_cost * *count) return plan_nest(builder, scratch, nullptr, &batch);
        prim_decline_nest(planner, "the nests differ, or cost less apart");
        prim_log_decline(planner, "staged interleave");
    }
    for (int i = 0; i < *count; i++, first = first->next) {
        prim_nest_copy(scratch, &first->nest);
        if (builder->has_split_rows) prim_nest_normalize(scratch);
        PRIM_TRY(plan_nest(builder, scratch, nullptr, nullptr));
    }
    return PRIM_SUCCESS;
}

static prim_status_t plan_narrow_nests(builder_t *builder) {
    prim_nest_t nest;
    int unfused_count = 0; /* the next nests, which are known to make no interleave */
    if (builder->sorts_narrow_nests) prim_nest_list_sort_by_dst(&builder->narrow_nests);
    PRIM_TRY(prim_split_merged_rows(&builder->narrow_nests, builder->planner.joined_side,
                                    builder->planner.arena, &builder->has_split_rows));
    for (const prim_nest_node_t *node = builder->narrow_nests.first; node;) {
        const prim_lane_table_t *lane_table = nullptr;
        if (unfused_count <= 0 && node->next)
            PRIM_TRY(prim_cpu_fuse_interleave(&builder->planner, node, &unfused_count, &lane_table,
                                              &nest));
        int count = unfused_count;
        PRIM_TRY(lane_table ? plan_nest(builder, &nest, lane_table, nullptr)
                            : plan_batch(builder, node, &nest, &count));
        for (unfused_count -= count; node && count > 0; count--)
            node = node->next;
    }
    builder->narrow_nests = (prim_nest_list_t){};
    return PRIM_SUCCESS;
}

/* ---- Batched copies ---- */

static prim_status_t add_copy_entry(builder_t *builder, const prim_nest_t *nest, prim_dim_t bytes) {
    if (!builder->copy_entries)
        builder->copy_entries = prim_arena_allocate(
            builder->planner.arena, (size_t)builder->copy_capacity * sizeof(prim_copy_entry_t));
    if (!builder->copy_entries) return PRIM_NO_MEMORY("the plan");
    const int type = nest->transfer.conversion.type[PRIM_DST];
    prim_copy_entry_t *entry = &builder->copy_entries[builder->copy_count++];
    *entry = (prim_copy_entry_t){{nest->transfer.slot[PRIM_SRC], nest->transfer.slot[PRIM_DST]},
                                 {prim_bytes_floor(nest->offset[PRIM_SRC], type),
                                  prim_bytes_floor(nest->offset[PRIM_DST], type)},
                                 bytes};
    return PRIM_SUCCESS;
}

static prim_status_t plan_batched_copy(builder_t *builder) {
    prim_cpu_planner_t *planner = &builder->planner;
    prim_nest_t list;
    memset(&list, 0, offsetof(prim_nest_t, loops));
    list.loop_count = 1;
    list.loops[0] = (prim_loop_t){.extent = builder->copy_count, .stride = {1, 1}};
    prim_task_t *task = nullptr;
    const prim_pending_nest_t pending = prim_make_pending_nest(&list, &task);
    if (!prim_add_task(planner, &pending, PRIM_TASK_BATCHED_COPY, planner->isa->batched_copy, &list,
                       0, 0))
        return PRIM_NO_MEMORY("the plan");
    task->copy_entries = builder->copy_entries;
    for (int i = 0; i < builder->copy_count; i++)
        planner->cost += prim_copy_entry_get_cost(&builder->copy_entries[i]);
    return append_tasks(builder, task, false);
}

/* ---- The whole problem ---- */

static prim_status_t add_nest(void *context, prim_nest_t *nest) {
    builder_t *builder = context;
    const prim_loop_t *row =
        nest->loop_count ? &nest->loops[0] : &(prim_loop_t){.extent = 1, .stride = {1, 1}};
    const uint8_t *type = nest->transfer.conversion.type;
    const int dst_bits = prim_type_bits(type[PRIM_DST]);
    if (nest->loop_count <= 1 && dst_bits != 4 && row->stride[PRIM_DST] == 1) {
        const prim_dim_t bytes = row->extent * (dst_bits / 8);
        if (bytes <= builder->planner.tuning->max_batched_copy_bytes &&
            builder->copy_count < builder->copy_capacity && prim_nest_may_be_in_place(nest))
            return add_copy_entry(builder, nest, bytes);
    }
    /* Rows of whole lines gain nothing from fusion. */
    const int joined_side = builder->planner.joined_side;
    const int min_bits =
        type[PRIM_SRC] ? (int)prim_min(prim_type_bits(type[PRIM_SRC]), dst_bits) : dst_bits;
    if (row->stride[joined_side] != 1 ||
        (nest->loop_count > 1 && row->extent < PRIM_CACHE_LINE * 8 / min_bits))
        return prim_nest_list_append(&builder->narrow_nests, nest, builder->planner.arena);
    if (builder->narrow_nests.first) PRIM_TRY(plan_narrow_nests(builder));
    return plan_nest(builder, nest, nullptr, nullptr);
}

/* The bytes that the moves read and write, counting what is broadcast once. Stops at the limit. */
static prim_dim_t count_traffic(const prim_problem_t *problem, prim_dim_t *element_count) {
    prim_dim_t traffic = 0;
    *element_count = 0;
    for (int m = 0; m < problem->move_count && traffic < MAX_TRAFFIC; m++) {
        const prim_move_t *move = &problem->moves[m];
        const prim_dim_t count = prim_move_count(move);
        *element_count += count;
        for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
            if (move->window[side].tensor == PRIM_ZEROS) continue;
            const prim_slot_t *slot = &problem->slots[move->window[side].tensor];
            traffic += prim_min(prim_bytes_ceil(count, slot->type), slot->end - slot->first);
        }
    }
    return traffic;
}

prim_status_t prim_build_schedule(const prim_plan_t *plan, prim_arena_t *arena,
                                  prim_decline_log_t *decline_log, prim_schedule_t *schedule,
                                  bool *is_per_element) {
    const prim_problem_t *problem = plan->problem;
    const prim_cpu_t *cpu = problem->engine->state;
    prim_dim_t element_count;
    const prim_dim_t traffic = count_traffic(problem, &element_count);
    if (traffic >= MAX_TRAFFIC) return PRIM_DECLINE("the moves touch 2^48 bytes or more");
    *schedule = (prim_schedule_t){
        .cpu = cpu, .use_nontemporal_stores = traffic >= cpu->tuning.min_nontemporal_traffic};
    prim_task_t *tasks;
    builder_t builder = {.planner = prim_make_cpu_planner(cpu, arena, plan->runs_once),
                         .schedule = schedule,
                         .task_list_end = &tasks,
                         .spans = {{.slot = -1}, {.slot = -1}},
                         .copy_capacity = problem->move_count};
    prim_cpu_planner_t *planner = &builder.planner;
    planner->joined_side = !prim_problem_get_parts_side(problem);
    planner->decline_log = decline_log;
    builder.sorts_narrow_nests =
        problem->count[PRIM_DST] == 1 && problem->move_count > problem->count[PRIM_SRC];
    if (traffic >= cpu->tuning.min_prefetched_traffic)
        builder.prefetch_mask = 1 << PRIM_SRC | 1 << PRIM_DST;
    if (schedule->use_nontemporal_stores)
        builder.min_nontemporal_bytes =
            traffic / cpu->tuning.nontemporal_nest_divisor / problem->move_count;
    PRIM_TRY(prim_visit_nests(problem, add_nest, &builder));
    if (builder.narrow_nests.first) PRIM_TRY(plan_narrow_nests(&builder));
    if (builder.copy_count > 0) PRIM_TRY(plan_batched_copy(&builder));
    if (planner->serial_tasks)
        PRIM_TRY(append_tasks(&builder, prim_cpu_finish_serial_tasks(planner), false));
    schedule->converts = planner->converts;
    *is_per_element =
        planner->scalar_element_count && prim_cpu_is_per_element(planner, element_count);
    return PRIM_SUCCESS;
}

#include "cpu/indexed/row_nest.h"
#include "cpu/quantize/quantize_task.h"
#include "cpu/quantize/tile_shape.h"

/* A nest whose loops over groups come first, by ascending stride of the scales. */
typedef struct listed_nest {
    struct listed_nest *next;
    const prim_index_loop_t *index_loop;
    int group_loop_count;
    prim_nest_t nest; /* only the loops in use are allocated */
} listed_nest_t;

/* Consecutive nests that share their tiles. */
typedef struct {
    const listed_nest_t *first;
    int nest_count;
    prim_quantize_kind_t kind;
    const prim_scale_groups_t *groups;
    int divisible_loop_count;
    prim_dim_t extents[PRIM_MAX_LOOPS]; /* of a whole tile */
} cluster_t;

typedef struct {
    const prim_plan_t *plan;
    const prim_cpu_t *cpu;
    prim_arena_t *arena;
    const prim_index_loop_t *index_loop; /* of the move that is being listed */
    listed_nest_t **nest_tail;
    prim_quantize_tasks_t *tasks;
    prim_quantize_task_t **task_tail;
} builder_t;

/* ---- Listing the nests ---- */

static prim_status_t list_nest(void *context, prim_nest_t *nest) {
    builder_t *builder = context;
    listed_nest_t *listed =
        prim_arena_allocate(builder->arena, offsetof(listed_nest_t, nest) + prim_nest_size(nest));
    if (!listed) return PRIM_NO_MEMORY("the plan");
    int count = 0;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t loop = nest->loops[l];
        const prim_dim_t stride = prim_abs(loop.stride[PRIM_DST_SCALES]);
        if (stride == 0) continue;
        int i = l;
        for (;
             i > count || (i > 0 && prim_abs(nest->loops[i - 1].stride[PRIM_DST_SCALES]) > stride);
             i--)
            nest->loops[i] = nest->loops[i - 1];
        nest->loops[i] = loop;
        count++;
    }
    listed->next = nullptr;
    listed->index_loop = builder->index_loop;
    listed->group_loop_count = count;
    prim_nest_copy(&listed->nest, nest);
    *builder->nest_tail = listed;
    builder->nest_tail = &listed->next;
    return PRIM_SUCCESS;
}

static prim_status_t list_box(void *context, const prim_box_t *box) {
    return prim_box_visit_nests(box, list_nest, context);
}

static prim_status_t list_parameter_box(void *context, const prim_box_t *box) {
    return box->transfer.slot[PRIM_DST] < box->problem->tensor_count ? PRIM_SUCCESS
                                                                     : list_box(context, box);
}

static prim_status_t list_nests(builder_t *builder, bool is_fused, listed_nest_t **nests) {
    const prim_problem_t *problem = builder->plan->problem;
    const prim_problem_t *rows =
        is_fused ? prim_problem_get_rows(problem) : problem->scale_rules->reduction;
    *nests = nullptr;
    builder->nest_tail = nests;
    for (int m = 0; m < rows->move_count; m++) {
        const prim_window_t *window = rows->moves[m].window;
        if (!is_fused && (window[PRIM_SRC].tensor == PRIM_ZEROS ||
                          !prim_get_scale_groups(problem, window[PRIM_DST].tensor)))
            continue;
        prim_box_t box;
        prim_box_of_move(rows, &rows->moves[m], &box);
        builder->index_loop =
            problem->index_loops ? &problem->index_loops[m] : &prim_single_position_loop;
        PRIM_TRY(list_box(builder, &box));
    }
    builder->index_loop = &prim_single_position_loop;
    return prim_visit_output_padding(problem, is_fused ? list_box : list_parameter_box, builder);
}

/* ---- Clusters ---- */

static bool have_same_groups(const listed_nest_t *a, const listed_nest_t *b) {
    if (prim_transfer_is_padding(&b->nest.transfer) || a->group_loop_count != b->group_loop_count ||
        a->nest.transfer.slot[PRIM_DST] != b->nest.transfer.slot[PRIM_DST] ||
        a->nest.offset[PRIM_DST_SCALES] != b->nest.offset[PRIM_DST_SCALES])
        return false;
    for (int l = 0; l < a->group_loop_count; l++)
        if (a->nest.loops[l].extent != b->nest.loops[l].extent ||
            a->nest.loops[l].stride[PRIM_DST_SCALES] != b->nest.loops[l].stride[PRIM_DST_SCALES])
            return false;
    return true;
}

static prim_dim_t count_iterations(const prim_nest_t *nest, int first_loop, int end_loop) {
    prim_dim_t count = 1;
    for (int l = first_loop; l < end_loop; l++)
        count *= nest->loops[l].extent;
    return count;
}

/* Takes the cluster at the front of *nests. Returns false if it is fused and has no good tile. */
static bool take_cluster(const builder_t *builder, bool is_fused, const listed_nest_t **nests,
                         cluster_t *cluster) {
    const listed_nest_t *first = cluster->first = *nests;
    const prim_transfer_t *transfer = &first->nest.transfer;
    cluster->groups = prim_transfer_is_padding(transfer)
                          ? nullptr
                          : prim_get_scale_groups(builder->plan->problem, transfer->slot[PRIM_DST]);
    cluster->kind = !cluster->groups ? PRIM_QUANTIZE_PLAIN
                    : is_fused       ? PRIM_QUANTIZE_FUSED
                                     : PRIM_QUANTIZE_REDUCING;
    const bool has_whole_groups = cluster->kind == PRIM_QUANTIZE_FUSED;
    cluster->divisible_loop_count =
        has_whole_groups ? first->group_loop_count : first->nest.loop_count;
    cluster->nest_count = 1;
    for (*nests = first->next; has_whole_groups && *nests && have_same_groups(first, *nests);
         *nests = (*nests)->next)
        cluster->nest_count++;
    prim_tile_request_t request = {.divisible_loop_count = cluster->divisible_loop_count,
                                   .has_groups = cluster->groups,
                                   .writes_dst = cluster->kind != PRIM_QUANTIZE_REDUCING};
    for (const listed_nest_t *listed = first; listed != *nests; listed = listed->next) {
        request.fixed_count +=
            count_iterations(&listed->nest, cluster->divisible_loop_count, listed->nest.loop_count);
        request.needs_buffer |=
            cluster->groups && prim_reduction_needs_buffer(&listed->nest, cluster->nest_count == 1);
    }
    return prim_choose_tile_shape(&first->nest, &request, &builder->cpu->tuning,
                                  cluster->extents) ||
           !has_whole_groups;
}

/* Whether every group is in just one cluster, and each cluster has a good tile. Unless
 * row_group_count is 0, every group is in at least one. So it suffices that an output's clusters
 * have no more groups than it has. */
static bool can_fuse(const builder_t *builder, const listed_nest_t *nests) {
    const prim_problem_t *problem = builder->plan->problem;
    for (int i = 0; i < problem->count[PRIM_DST]; i++) {
        const prim_scale_groups_t *output = &problem->scale_rules->outputs[i];
        if (output->group_count > 0 && output->row_group_count == 0) return false;
    }
    const prim_scale_groups_t *groups = nullptr;
    prim_dim_t remaining_count = 0;
    while (nests) {
        cluster_t cluster;
        if (!take_cluster(builder, true, &nests, &cluster)) return false;
        if (!cluster.groups) continue;
        if (cluster.groups != groups) remaining_count = cluster.groups->row_group_count;
        groups = cluster.groups;
        remaining_count -= count_iterations(&cluster.first->nest, 0, cluster.divisible_loop_count);
        if (remaining_count < 0) return false;
    }
    return true;
}

/* ---- Tasks. A set bit l of tail_mask selects what is left of loop l after the whole tiles. ----
 */

static prim_dim_t get_tile_extent(const cluster_t *cluster, uint64_t tail_mask, int l) {
    return tail_mask >> l & 1 ? cluster->first->nest.loops[l].extent % cluster->extents[l]
                              : cluster->extents[l];
}

/* The divisible loops, in the source's memory order. */
static void sort_loops(const cluster_t *cluster, int *order) {
    const prim_loop_t *loops = cluster->first->nest.loops;
    for (int l = 0; l < cluster->divisible_loop_count; l++) {
        int i = l;
        for (; i > 0 &&
               prim_abs(loops[order[i - 1]].stride[PRIM_SRC]) > prim_abs(loops[l].stride[PRIM_SRC]);
             i--)
            order[i] = order[i - 1];
        order[i] = l;
    }
}

/* Restricts a nest to its first tile, and lists the loops from tile to tile. Returns their number.
 */
static int cut_tile(const cluster_t *cluster, uint64_t tail_mask, const int *order,
                    prim_nest_t *nest, prim_loop_t *tile_loops) {
    int count = 0;
    for (int i = 0; i < cluster->divisible_loop_count; i++) {
        const int l = order[i];
        prim_loop_t *loop = &nest->loops[l];
        prim_loop_t tiles = {.extent = loop->extent / cluster->extents[l]};
        for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
            tiles.stride[operand] = loop->stride[operand] * cluster->extents[l];
            if (tail_mask >> l & 1) nest->offset[operand] += tiles.extent * tiles.stride[operand];
        }
        if (tiles.extent > 1 && !(tail_mask >> l & 1)) tile_loops[count++] = tiles;
        loop->extent = get_tile_extent(cluster, tail_mask, l);
    }
    return count;
}

static prim_status_t describe_groups(const builder_t *builder, const cluster_t *cluster,
                                     const int *order, const prim_nest_t *tile,
                                     prim_quantize_task_t *task) {
    prim_group_loop_t *loops = prim_arena_allocate(
        builder->arena, (size_t)(cluster->divisible_loop_count + 1) * sizeof *loops);
    if (!loops) return PRIM_NO_MEMORY("the plan");
    task->group_loops = loops;
    task->group_offset[0] = tile->offset[PRIM_DST_SCALES];
    task->group_offset[1] = tile->offset[PRIM_DST_ZERO_POINTS];
    task->group_count = 1;
    for (int i = 0; i < cluster->divisible_loop_count; i++) {
        const prim_loop_t *loop = &tile->loops[order[i]];
        if (loop->stride[PRIM_DST_SCALES] == 0 || loop->extent == 1) continue;
        loops[task->group_loop_count++] = (prim_group_loop_t){
            loop->extent, {loop->stride[PRIM_DST_SCALES], loop->stride[PRIM_DST_ZERO_POINTS]}};
        task->group_count *= (int)loop->extent;
    }
    if (task->group_loop_count == 0)
        loops[task->group_loop_count++] = (prim_group_loop_t){.extent = 1};
    return PRIM_SUCCESS;
}

/* Makes the tile's computed parameters those of a prim_tile_groups_t, numbered as group_loops are.
 */
static void use_tile_groups(const cluster_t *cluster, const int *order, prim_nest_t *tile) {
    const bool computes_zero_points = cluster->kind == PRIM_QUANTIZE_FUSED &&
                                      cluster->groups->formula.rule == PRIM_SCALES_MIN_MAX;
    prim_dim_t group_stride = 1;
    for (int i = 0; i < cluster->divisible_loop_count; i++) {
        prim_loop_t *loop = &tile->loops[order[i]];
        if (loop->stride[PRIM_DST_SCALES] == 0) continue;
        loop->stride[PRIM_DST_SCALES] = group_stride;
        if (computes_zero_points) loop->stride[PRIM_DST_ZERO_POINTS] = group_stride;
        group_stride *= loop->extent;
    }
    tile->transfer.conversion.type[PRIM_DST_SCALES] = PRIM_F32;
    tile->offset[PRIM_DST_SCALES] = 0;
    if (!computes_zero_points) return;
    tile->transfer.conversion.type[PRIM_DST_ZERO_POINTS] = PRIM_S32;
    tile->offset[PRIM_DST_ZERO_POINTS] = 0;
}

/* The 4-bit operands that a tile may find at an odd offset, as bits. */
static unsigned find_odd_operands(const prim_quantize_task_t *task, const prim_tile_part_t *part,
                                  const prim_nest_t *tile) {
    unsigned mask = 0;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (prim_type_bits(tile->transfer.conversion.type[operand]) == 4)
            mask |= (prim_get_row_alignment_bits(part->index_loop, part->tile_loops,
                                                 task->tile_loop_count, operand) &
                     1)
                    << operand;
    return mask;
}

static prim_status_t plan_conversions(const builder_t *builder, prim_tile_part_t *part,
                                      prim_nest_t *tile, prim_subplan_options_t options) {
    if (part->index_loop->indices[PRIM_SRC].mode == PRIM_INDEX_SKIP_NEGATIVE) {
        prim_nest_t padding;
        prim_make_padding_row(&padding, tile, true);
        prim_subplan_t *subplan = prim_arena_allocate(builder->arena, sizeof *subplan);
        if (!subplan) return PRIM_NO_MEMORY("the plan");
        part->padding_conversion = subplan;
        PRIM_TRY(prim_subplan_init(subplan, builder->cpu, &padding, options, builder->arena));
    }
    PRIM_TRY(prim_subplan_init(&part->conversion, builder->cpu, tile, options, builder->arena));
    builder->tasks->is_per_element |= part->conversion.is_per_element;
    return PRIM_SUCCESS;
}

/* In bytes of the source; 0 where an index selects the next tile. */
static prim_dim_t get_next_tile_offset(const prim_quantize_task_t *task,
                                       const prim_tile_part_t *part, const prim_nest_t *tile) {
    const int type = tile->transfer.conversion.type[PRIM_SRC];
    if (!type) return 0;
    return prim_bytes_floor(task->tile_loop_count > 0
                                ? part->tile_loops[0].stride[PRIM_SRC]
                                : prim_offset_map_apply(part->index_loop->by_position[PRIM_SRC], 1),
                            type);
}

/* Adds the cost of one tile of the part to task->cost. */
static prim_status_t plan_part(const builder_t *builder, const cluster_t *cluster,
                               uint64_t tail_mask, const listed_nest_t *listed,
                               prim_quantize_task_t *task) {
    prim_tile_part_t *part = &task->parts[task->part_count++];
    prim_loop_t *tile_loops = prim_arena_allocate(
        builder->arena, (size_t)cluster->divisible_loop_count * sizeof *tile_loops);
    if (!tile_loops) return PRIM_NO_MEMORY("the plan");
    *part = (prim_tile_part_t){.index_loop = listed->index_loop, .tile_loops = tile_loops};
    memcpy(part->slot, listed->nest.transfer.slot, sizeof part->slot);
    int order[PRIM_MAX_LOOPS];
    sort_loops(cluster, order);
    prim_nest_t tile;
    prim_nest_copy(&tile, &listed->nest);
    task->tile_loop_count = cut_tile(cluster, tail_mask, order, &tile, tile_loops);
    if (cluster->groups && part == task->parts)
        PRIM_TRY(describe_groups(builder, cluster, order, &tile, task));
    if (cluster->groups) use_tile_groups(cluster, order, &tile);
    prim_nest_normalize(&tile);
    const unsigned odd_mask = find_odd_operands(task, part, &tile);
    const prim_subplan_options_t options = {.runs_once = builder->plan->runs_once,
                                            .may_have_odd_offsets = odd_mask != 0,
                                            .caller_buffer_bytes = sizeof(prim_tile_groups_t),
                                            .src_prefetch_offset =
                                                get_next_tile_offset(task, part, &tile)};
    if (cluster->groups) {
        PRIM_TRY(prim_plan_tile_reducer(
            &part->reducer, builder->cpu, &tile,
            prim_reduction_needs_buffer(&listed->nest, cluster->nest_count == 1),
            cluster->groups->formula.rule, options, builder->arena));
        const prim_subplan_t *to_buffer = part->reducer.to_buffer;
        task->cost += prim_bytes_ceil(prim_nest_count(&tile), part->reducer.window.type) +
                      (to_buffer ? to_buffer->cost : 0);
        builder->tasks->is_per_element |= to_buffer && to_buffer->is_per_element;
    }
    if (cluster->kind == PRIM_QUANTIZE_REDUCING) return PRIM_SUCCESS;
    builder->tasks->is_divisible &= prim_row_writes_whole_bytes(&tile, odd_mask >> PRIM_DST & 1);
    PRIM_TRY(plan_conversions(builder, part, &tile, options));
    task->cost += part->conversion.cost;
    return PRIM_SUCCESS;
}

static prim_status_t add_task(builder_t *builder, const cluster_t *cluster, uint64_t tail_mask) {
    prim_quantize_task_t *task = prim_arena_allocate(
        builder->arena, sizeof *task + (size_t)cluster->nest_count * sizeof *task->parts);
    if (!task) return PRIM_NO_MEMORY("the plan");
    *task = (prim_quantize_task_t){.kind = cluster->kind,
                                   .groups = cluster->groups,
                                   .tile_count = 1,
                                   .cost = builder->cpu->tuning.call_cost};
    for (const listed_nest_t *listed = cluster->first; task->part_count < cluster->nest_count;
         listed = listed->next)
        PRIM_TRY(plan_part(builder, cluster, tail_mask, listed, task));
    for (int l = 0; l < task->tile_loop_count; l++)
        task->tile_count *= task->parts->tile_loops[l].extent;
    task->cost = prim_get_task_cost(task->cost,
                                    task->tile_count * cluster->first->index_loop->position_count);
    builder->tasks->cost += task->cost;
    *builder->task_tail = task;
    builder->task_tail = &task->next;
    return PRIM_SUCCESS;
}

/* One task for each combination of whole tiles and tails. Only a few loops are ever divided. */
static prim_status_t add_cluster_tasks(builder_t *builder, const cluster_t *cluster) {
    uint64_t uneven_mask = 0;
    for (int l = 0; l < cluster->divisible_loop_count; l++)
        if (get_tile_extent(cluster, UINT64_MAX, l) != 0) uneven_mask |= (uint64_t)1 << l;
    uint64_t tail_mask = 0;
    do {
        PRIM_TRY(add_task(builder, cluster, tail_mask));
        tail_mask = (tail_mask - uneven_mask) & uneven_mask;
    } while (tail_mask != 0);
    return PRIM_SUCCESS;
}

prim_status_t prim_plan_quantize_tasks(const prim_plan_t *plan, prim_arena_t *arena,
                                       prim_quantize_tasks_t *tasks) {
    *tasks = (prim_quantize_tasks_t){.is_divisible = true};
    builder_t builder = {.plan = plan,
                         .cpu = plan->problem->engine->state,
                         .arena = arena,
                         .tasks = tasks,
                         .task_tail = &tasks->tasks};
    listed_nest_t *nests;
    PRIM_TRY(list_nests(&builder, true, &nests));
    tasks->is_fused = can_fuse(&builder, nests);
    if (!tasks->is_fused) PRIM_TRY(list_nests(&builder, false, &nests));
    for (const listed_nest_t *remaining = nests; remaining;) {
        cluster_t cluster;
        take_cluster(&builder, tasks->is_fused, &remaining, &cluster);
        PRIM_TRY(add_cluster_tasks(&builder, &cluster));
    }
    return PRIM_SUCCESS;
}

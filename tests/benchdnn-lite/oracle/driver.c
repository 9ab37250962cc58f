#include "driver.h"

#include "problem.h"

#include <inttypes.h>

static void allocate_tensors(problem_t *problem, int src_count, int dst_count) {
    problem->src_count = src_count;
    problem->tensor_count = src_count + dst_count;
    problem->move_count = (int)max64(src_count, dst_count);
    problem->tensors =
        arena_alloc(&problem->arena, (size_t)problem->tensor_count, sizeof(tensor_t));
}

/* ---- Reorder, multi-reorder and slice ---- */

static void allocate_pair(problem_t *problem, const dims_t *src, const dims_t *dst) {
    allocate_tensors(problem, 1, 1);
    problem->tensors[0].layout.dims = *src;
    problem->tensors[1].layout.dims = *dst;
}

static move_t get_reorder_move(const problem_t *problem, int index) {
    return (move_t){get_visible_dims(&problem->tensors[index]), index, problem->src_count + index,
                    create_identity_view(), create_identity_view()};
}

/* From source 0 to every element of the only output. */
static move_t get_filling_move(const problem_t *problem) {
    move_t move = get_reorder_move(problem, 0);
    move.box = problem->tensors[move.dst].layout.dims;
    return move;
}

static bool init_pairs(problem_t *problem, dims_t *shapes, int pair_count) {
    allocate_tensors(problem, pair_count, pair_count);
    for (int i = 0; i < problem->tensor_count; i++)
        problem->tensors[i].layout.dims = shapes[i % pair_count];
    return true;
}

static bool init_reorder(problem_t *problem, dims_t *shapes, int shape_count) {
    if (shape_count != 1) return FAIL("reorder takes one shape, not %d", shape_count);
    return init_pairs(problem, shapes, 1);
}

static move_t get_slice_move(const problem_t *problem, int index) {
    (void)index;
    move_t move = get_filling_move(problem);
    const settings_t *settings = &problem->settings;
    memcpy(move.src_view.begin, settings->begin.at, settings->begin.rank * sizeof(prim_dim_t));
    memcpy(move.src_view.step, settings->step.at, settings->step.rank * sizeof(prim_dim_t));
    return move;
}

static bool check_range(const move_t *move, const dims_t *src) {
    for (int d = 0; d < src->rank; d++)
        if (move->box.at[d] == 0) return true;
    for (int d = 0; d < src->rank; d++) {
        prim_dim_t first = move->src_view.begin[d];
        __int128 last = first + (__int128)(move->box.at[d] - 1) * move->src_view.step[d];
        if (first < 0 || first >= src->at[d] || last < 0 || last >= src->at[d])
            return FAIL("the slice leaves the source in dimension %d", d);
    }
    return true;
}

static bool init_slice(problem_t *problem, dims_t *shapes, int shape_count) {
    if (shape_count != 2) return FAIL("slice takes SRC_DIMS:DST_DIMS");
    int rank = shapes[0].rank;
    int begin_count = problem->settings.begin.rank;
    int step_count = problem->settings.step.rank;
    if (shapes[1].rank != rank || (begin_count && begin_count != rank) ||
        (step_count && step_count != rank))
        return FAIL("the output, --begin and --step must all have the source's rank, %d", rank);
    allocate_pair(problem, &shapes[0], &shapes[1]);
    move_t move = get_slice_move(problem, 0);
    return check_range(&move, &shapes[0]);
}

static bool resolve_axis(problem_t *problem, int rank) {
    int axis = problem->settings.axis;
    if (axis < -rank || axis >= rank) return FAIL("axis %d is outside rank %d", axis, rank);
    problem->axis = axis < 0 ? axis + rank : axis;
    return true;
}

/* ---- Gather and scatter ---- */

/* Both are a reorder with indices on one side. */
static bool init_gather_or_scatter(problem_t *problem, dims_t *shapes, int shape_count) {
    const driver_t *driver = problem->text.driver;
    if (shape_count != 2) return FAIL("%s takes TABLE_DIMS:INDEX_DIMS", driver->name);
    int rank = shapes[0].rank - 1 + shapes[1].rank;
    if (rank > PRIM_MAX_NDIMS) return FAIL("rank %d is above the limit", rank);
    if (!resolve_axis(problem, shapes[0].rank)) return false;
    settings_t *settings = &problem->settings;
    settings->indexing_count = 1;
    settings->indexings = arena_alloc(&problem->arena, 1, sizeof *settings->indexings);
    *settings->indexings = (indexing_t){.selector = {driver->features & SCATTERS ? DST : SRC, 0},
                                        .axis = problem->axis,
                                        .index_rank = shapes[1].rank,
                                        .table_extents = select_dims(shapes, problem->axis, 1)};
    dims_t visible_dims = replace_dims(&shapes[0], problem->axis, 1, &shapes[1]);
    return init_pairs(problem, &visible_dims, 1);
}

/* ---- Concat, stack, split and unstack ---- */

static bool check_subtensor(const dims_t *first, dims_t *subtensor, int index, int free_axis) {
    while (free_axis != NO_AXIS && subtensor->rank < first->rank)
        subtensor->at[subtensor->rank++] = 1;
    if (subtensor->rank != first->rank)
        return FAIL("shape %d has rank %d, shape 0 has %d", index, subtensor->rank, first->rank);
    for (int d = 0; d < first->rank; d++)
        if (d != free_axis && subtensor->at[d] != first->at[d])
            return FAIL("shape %d has %" PRId64 " in dimension %d, shape 0 has %" PRId64, index,
                        subtensor->at[d], d, first->at[d]);
    return true;
}

static bool init_subtensors(problem_t *problem, dims_t *shapes, int tensor_count) {
    bool joins = problem->text.driver->features & JOINS;
    bool new_axis = problem->text.driver->features & NEW_AXIS;
    int rank = shapes[0].rank + new_axis;
    if (rank > PRIM_MAX_NDIMS) return FAIL("rank %d is above the limit", rank);
    if (!resolve_axis(problem, rank)) return false;
    int axis = problem->axis;

    allocate_tensors(problem, joins ? tensor_count : 1, joins ? 1 : tensor_count);
    tensor_t *subtensors = &problem->tensors[joins ? 0 : 1];
    dims_t *joined = &problem->tensors[joins ? tensor_count : 0].layout.dims;
    joined->rank = rank;
    for (int d = 0; d < rank; d++)
        if (d != axis) joined->at[d] = shapes[0].at[d - (new_axis && d > axis)];
    for (int i = 0; i < tensor_count; i++) {
        if (!check_subtensor(&shapes[0], &shapes[i], i, new_axis ? NO_AXIS : axis)) return false;
        subtensors[i].layout.dims = shapes[i];
        subtensors[i].position = joined->at[axis];
        prim_dim_t extent = new_axis ? 1 : shapes[i].at[axis];
        if (__builtin_add_overflow(joined->at[axis], extent, &joined->at[axis]))
            return FAIL("the extents along the axis overflow");
    }
    return true;
}

static move_t get_subtensor_move(const problem_t *problem, int index) {
    bool joins = problem->text.driver->features & JOINS;
    bool new_axis = problem->text.driver->features & NEW_AXIS;
    int axis = problem->axis;
    move_t move = {.src = joins ? index : 0,
                   .dst = joins ? problem->src_count : 1 + index,
                   .src_view = create_identity_view(),
                   .dst_view = create_identity_view()};
    const tensor_t *subtensor = &problem->tensors[joins ? move.src : move.dst];
    move.box = get_visible_dims(&problem->tensors[joins ? move.dst : move.src]);
    move.box.at[axis] = new_axis ? 1 : subtensor->layout.dims.at[axis];
    (joins ? &move.dst_view : &move.src_view)->begin[axis] = subtensor->position;
    if (new_axis) (joins ? &move.src_view : &move.dst_view)->missing_axis = axis;
    return move;
}

/* ---- Pad, tile and broadcast ---- */

static bool check_list(const dims_t *list, const char *name, int rank) {
    return list->rank == 0 || list->rank == rank ||
           FAIL("--%s has %d entries for rank %d", name, list->rank, rank);
}

/* What cropping leaves of a dimension; negative if it takes too much. */
static prim_dim_t get_cropped_extent(const settings_t *settings, const dims_t *src, int d) {
    prim_dim_t rest = src->at[d] + min64(settings->before.at[d], 0);
    return rest < 0 ? rest : rest + min64(settings->after.at[d], 0);
}

static fold_t get_fold(pad_mode_t mode) {
    static const fold_t folds[] = {[PAD_EDGE] = FOLD_CLAMP,
                                   [PAD_REFLECT] = FOLD_REFLECT,
                                   [PAD_WRAP] = FOLD_WRAP,
                                   [PAD_SYMMETRIC] = FOLD_SYMMETRIC};
    return folds[mode];
}

static bool check_broadcast(const dims_t *src, const dims_t *dst, const char *name) {
    if (src->rank > dst->rank)
        return FAIL("the %s's rank %d is above the output's", name, src->rank);
    for (int d = 0; d < src->rank; d++)
        if (src->at[d] != 1 && src->at[d] != dst->at[dst->rank - src->rank + d])
            return FAIL("the %s's dimension %d is neither 1 nor the output's", name, d);
    return true;
}

static bool init_pad(problem_t *problem, dims_t *shapes, int shape_count) {
    const settings_t *settings = &problem->settings;
    if (shape_count != 1) return FAIL("pad takes one shape, not %d", shape_count);
    if (!check_list(&settings->before, "before", shapes->rank) ||
        !check_list(&settings->after, "after", shapes->rank))
        return false;
    bool folds = get_fold(settings->pad_mode) != NO_FOLD;
    dims_t dst = *shapes;
    for (int d = 0; d < dst.rank; d++) {
        prim_dim_t kept = get_cropped_extent(settings, shapes, d);
        if (kept < 0) return FAIL("the crop exceeds the source in dimension %d", d);
        if (__builtin_add_overflow(kept, max64(settings->before.at[d], 0), &dst.at[d]) ||
            __builtin_add_overflow(dst.at[d], max64(settings->after.at[d], 0), &dst.at[d]))
            return FAIL("dimension %d overflows", d);
        if (folds && kept == 0 && dst.at[d] > 0)
            return FAIL("only a constant can pad dimension %d, which is empty", d);
    }
    allocate_tensors(problem, settings->pad_mode == PAD_CONSTANT ? 2 : 1, 1);
    problem->tensors[0].layout.dims = *shapes;
    problem->tensors[problem->src_count].layout.dims = dst;
    problem->move_count = folds ? 1 : 1 + 2 * dst.rank;
    if (settings->pad_mode != PAD_CONSTANT) return true;
    problem->tensors[PAD_VALUE].layout.dims = settings->value_dims;
    return check_broadcast(&settings->value_dims, &dst, "value");
}

/* Confines a move to the part of one of dst's dimensions that the source fills. */
static void restrict_to_interior(move_t *move, int d) {
    move->box.at[d] = move->src_view.window.at[d];
    move->dst_view.begin[d] = move->src_view.lead[d];
}

/* Move 0 reads the source. Then come each dimension's two constant borders, less the corners that
 * belong to an earlier dimension. */
static move_t get_pad_move(const problem_t *problem, int index) {
    const settings_t *settings = &problem->settings;
    move_t move = get_filling_move(problem);
    view_t *view = &move.src_view;
    int rank = view->window.rank = move.box.rank;
    for (int d = 0; d < rank; d++) {
        view->begin[d] = -min64(settings->before.at[d], 0);
        view->lead[d] = max64(settings->before.at[d], 0);
        view->window.at[d] = get_cropped_extent(settings, &problem->tensors[0].layout.dims, d);
    }
    view->fold = get_fold(settings->pad_mode);
    if (view->fold != NO_FOLD) return move;

    int dim = index ? (index - 1) / 2 : rank;
    for (int d = 0; d < dim; d++)
        restrict_to_interior(&move, d);
    if (index == 0) return move;
    if (index % 2) {
        move.box.at[dim] = view->lead[dim];
    } else {
        move.dst_view.begin[dim] = view->lead[dim] + view->window.at[dim];
        move.box.at[dim] -= move.dst_view.begin[dim];
    }
    move.src = settings->pad_mode == PAD_CONSTANT ? PAD_VALUE : NO_SOURCE;
    const dims_t *value_dims = &settings->value_dims;
    view->missing_outer_axes = rank - (move.src == PAD_VALUE ? value_dims->rank : 0);
    for (int d = view->missing_outer_axes; d < rank; d++) {
        view->step[d] = value_dims->at[d - view->missing_outer_axes] != 1;
        view->begin[d] = move.dst_view.begin[d] * view->step[d];
    }
    return move;
}

static bool init_tile(problem_t *problem, dims_t *shapes, int shape_count) {
    const dims_t *repeats = &problem->settings.repeats;
    if (shape_count != 1) return FAIL("tile takes one shape, not %d", shape_count);
    if (!check_list(repeats, "repeats", shapes->rank)) return false;
    dims_t dst = *shapes;
    for (int d = 0; d < dst.rank; d++)
        if (__builtin_mul_overflow(shapes->at[d], repeats->at[d], &dst.at[d]))
            return FAIL("dimension %d overflows", d);
    allocate_pair(problem, shapes, &dst);
    return true;
}

static bool init_broadcast(problem_t *problem, dims_t *shapes, int shape_count) {
    if (shape_count != 2) return FAIL("broadcast takes SRC_DIMS:DST_DIMS");
    if (!check_broadcast(&shapes[0], &shapes[1], "source")) return false;
    allocate_pair(problem, &shapes[0], &shapes[1]);
    return true;
}

/* Of tile and broadcast alike: the source's indices wrap around. */
static move_t get_repeating_move(const problem_t *problem, int index) {
    (void)index;
    const dims_t *src = &problem->tensors[0].layout.dims;
    move_t move = get_filling_move(problem);
    view_t *view = &move.src_view;
    view->fold = FOLD_WRAP;
    view->missing_outer_axes = move.box.rank - src->rank;
    view->window.rank = move.box.rank;
    for (int d = 0; d < src->rank; d++)
        view->window.at[view->missing_outer_axes + d] = src->at[d];
    return move;
}

/* ---- The library's calls ---- */

call_t create_call(const problem_t *problem) {
    static const prim_pad_mode_t pad_modes[] = {PRIM_PAD_CONSTANT, PRIM_PAD_CONSTANT,
                                                PRIM_PAD_EDGE,     PRIM_PAD_REFLECT,
                                                PRIM_PAD_WRAP,     PRIM_PAD_SYMMETRIC};
    const settings_t *settings = &problem->settings;
    return (call_t){.tensor_count = problem->move_count,
                    .axis = settings->axis,
                    .begin = settings->begin.at,
                    .step = settings->step.rank ? settings->step.at : NULL,
                    .before = settings->before.at,
                    .after = settings->after.at,
                    .repeats = settings->repeats.at,
                    .pad_mode = pad_modes[settings->pad_mode],
                    .has_pad_value = settings->pad_mode == PAD_CONSTANT,
                    .index_mode = settings->index_mode};
}

static const prim_memory_desc_t *get_single_dst(const call_t *c) {
    return c->dst_mds ? c->dst_mds[0] : NULL;
}

static prim_status_t create_reorder_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_reorder_primitive_desc_create(pd, c->src_mds[0], c->src_engine, get_single_dst(c),
                                              c->dst_engine, c->attr);
}

static prim_status_t run_reorder(prim_stream_t stream, const call_t *c) {
    return prim_reorder(stream, c->srcs, c->dsts, c->attr);
}

static prim_status_t create_concat_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_concat_primitive_desc_create(pd, c->dst_engine, get_single_dst(c), c->tensor_count,
                                             c->axis, c->src_mds, c->attr);
}

static prim_status_t run_concat(prim_stream_t stream, const call_t *c) {
    return prim_concat(stream, c->dsts, c->tensor_count, c->axis, c->srcs, c->attr);
}

static prim_status_t create_stack_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_stack_primitive_desc_create(pd, c->dst_engine, get_single_dst(c), c->tensor_count,
                                            c->axis, c->src_mds, c->attr);
}

static prim_status_t run_stack(prim_stream_t stream, const call_t *c) {
    return prim_stack(stream, c->dsts, c->tensor_count, c->axis, c->srcs, c->attr);
}

static prim_status_t create_split_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_split_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], c->tensor_count,
                                            c->axis, c->dst_mds, c->attr);
}

static prim_status_t run_split(prim_stream_t stream, const call_t *c) {
    return prim_split(stream, c->srcs, c->tensor_count, c->axis, c->dsts, c->attr);
}

static prim_status_t create_unstack_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_unstack_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], c->tensor_count,
                                              c->axis, c->dst_mds, c->attr);
}

static prim_status_t run_unstack(prim_stream_t stream, const call_t *c) {
    return prim_unstack(stream, c->srcs, c->tensor_count, c->axis, c->dsts, c->attr);
}

static prim_status_t create_slice_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_slice_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], get_single_dst(c),
                                            c->begin, c->step, c->attr);
}

static prim_status_t run_slice(prim_stream_t stream, const call_t *c) {
    return prim_slice(stream, c->srcs, c->dsts, c->begin, c->step, c->attr);
}

static prim_status_t create_pad_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_pad_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], get_single_dst(c),
                                          c->pad_mode, c->before, c->after,
                                          c->has_pad_value ? c->src_mds[PAD_VALUE] : NULL, c->attr);
}

static prim_status_t run_pad(prim_stream_t stream, const call_t *c) {
    return prim_pad(stream, c->srcs, c->dsts, c->pad_mode, c->before, c->after,
                    c->has_pad_value ? &c->srcs[PAD_VALUE] : NULL, c->attr);
}

static prim_status_t create_tile_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_tile_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], get_single_dst(c),
                                           c->repeats, c->attr);
}

static prim_status_t run_tile(prim_stream_t stream, const call_t *c) {
    return prim_tile(stream, c->srcs, c->dsts, c->repeats, c->attr);
}

static prim_status_t create_broadcast_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_broadcast_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], get_single_dst(c),
                                                c->attr);
}

static prim_status_t run_broadcast(prim_stream_t stream, const call_t *c) {
    return prim_broadcast(stream, c->srcs, c->dsts, c->attr);
}

static prim_status_t create_pairs_pd(prim_primitive_desc_t *pd, const call_t *c) {
    if (c->src_engine != c->dst_engine)
        return prim_multi_reorder_cross_engine_primitive_desc_create(
            pd, c->tensor_count, c->src_mds, c->src_engine, c->dst_mds, c->dst_engine, c->attr);
    return prim_multi_reorder_primitive_desc_create(pd, c->dst_engine, c->tensor_count, c->src_mds,
                                                    c->dst_mds, c->attr);
}

static prim_status_t run_pairs(prim_stream_t stream, const call_t *c) {
    return prim_multi_reorder(stream, c->tensor_count, c->srcs, c->dsts, c->attr);
}

static prim_status_t create_gather_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_gather_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], c->indices.desc,
                                             get_single_dst(c), c->axis, c->index_mode, c->attr);
}

static prim_status_t run_gather(prim_stream_t stream, const call_t *c) {
    return prim_gather(stream, c->srcs, &c->indices, c->dsts, c->axis, c->index_mode, c->attr);
}

static prim_status_t create_scatter_pd(prim_primitive_desc_t *pd, const call_t *c) {
    return prim_scatter_primitive_desc_create(pd, c->dst_engine, c->src_mds[0], c->indices.desc,
                                              get_single_dst(c), c->axis, c->index_mode, c->attr);
}

static prim_status_t run_scatter(prim_stream_t stream, const call_t *c) {
    return prim_scatter(stream, c->srcs, &c->indices, c->dsts, c->axis, c->index_mode, c->attr);
}

const driver_t drivers[] = {
    {"reorder", IS_REORDER | TAKES_INDICES, "abx", init_reorder, get_reorder_move,
     create_reorder_pd, run_reorder},
    {"concat", HAS_AXIS | JOINS | TAKES_INDICES, "undef", init_subtensors, get_subtensor_move,
     create_concat_pd, run_concat},
    {"stack", HAS_AXIS | JOINS | NEW_AXIS, "abx", init_subtensors, get_subtensor_move,
     create_stack_pd, run_stack},
    {"split", HAS_AXIS | TAKES_INDICES, "abx", init_subtensors, get_subtensor_move, create_split_pd,
     run_split},
    {"unstack", HAS_AXIS | NEW_AXIS, "abx", init_subtensors, get_subtensor_move, create_unstack_pd,
     run_unstack},
    {"slice", HAS_RANGE, "abx", init_slice, get_slice_move, create_slice_pd, run_slice},
    {"pad", HAS_BORDERS, "abx", init_pad, get_pad_move, create_pad_pd, run_pad},
    {"tile", HAS_REPEATS, "abx", init_tile, get_repeating_move, create_tile_pd, run_tile},
    {"broadcast", BROADCASTS, "abx", init_broadcast, get_repeating_move, create_broadcast_pd,
     run_broadcast},
    {"multi-reorder", HAS_PAIRS | TAKES_INDICES, "abx", init_pairs, get_reorder_move,
     create_pairs_pd, run_pairs},
    {"gather", HAS_INDEX_SHAPE, "abx", init_gather_or_scatter, get_reorder_move, create_gather_pd,
     run_gather},
    {"scatter", HAS_INDEX_SHAPE | SCATTERS, "abx", init_gather_or_scatter, get_reorder_move,
     create_scatter_pd, run_scatter},
};

const int driver_count = COUNT_OF(drivers);

const driver_t *find_driver(const char *name) {
    for (int i = 0; i < driver_count; i++)
        if (strcmp(name, drivers[i].name) == 0) return &drivers[i];
    return NULL;
}

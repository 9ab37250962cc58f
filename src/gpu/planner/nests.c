#include "gpu/planner/nests.h"

#include "common/error.h"

typedef struct {
    const prim_gpu_planner_t *planner;
    bool is_reduction;
    prim_nest_list_t *list;
} collector_t;

static prim_status_t check_number_rules(const prim_gpu_t *gpu, const prim_transfer_t *transfer) {
    const prim_conversion_t *conversion = &transfer->conversion;
    const int from = conversion->type[PRIM_SRC], to = conversion->type[PRIM_DST];
    if (prim_transfer_is_padding(transfer) || prim_conversion_is_copy(conversion))
        return PRIM_SUCCESS;
    if ((from == PRIM_F64 || to == PRIM_F64) && !gpu->has_f64)
        return PRIM_DECLINE("the device has no f64");
    if (!gpu->has_ieee_f32 && (prim_type_is_float(from) || prim_type_is_float(to) ||
                               prim_conversion_has_arithmetic(conversion)))
        return PRIM_DECLINE("the device's f32 lacks subnormals, NaN or rounding to nearest");
    if (conversion->type[PRIM_DST_SCALES] && !gpu->has_exact_division)
        return PRIM_DECLINE("dst scales need a correctly rounded division, which the device lacks");
    return PRIM_SUCCESS;
}

/* Not inlined, so that the recursion below does not hold a nest in each frame. */
[[gnu::noinline]] static prim_status_t append(const collector_t *collector,
                                              const prim_nest_t *part) {
    prim_nest_t nest;
    prim_nest_copy(&nest, part);
    prim_nest_normalize(&nest);
    return prim_nest_list_append(collector->list, &nest, collector->planner->arena);
}

static prim_status_t append_parts(const collector_t *collector, prim_nest_t *nest);

/* The first first_count iterations of a loop, then the others. */
static prim_status_t append_split(const collector_t *collector, prim_nest_t *nest, int l,
                                  prim_dim_t first_count) {
    prim_loop_t *loop = &nest->loops[l];
    const prim_dim_t extent = loop->extent;
    loop->extent = first_count;
    PRIM_TRY(append_parts(collector, nest));
    loop->extent = extent - first_count;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        nest->offset[operand] += first_count * loop->stride[operand];
    PRIM_TRY(append_parts(collector, nest));
    loop->extent = extent;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        nest->offset[operand] -= first_count * loop->stride[operand];
    return PRIM_SUCCESS;
}

/* Halves the outermost loop until each part is small enough. The nibbles at the ends of a single
 * long run become parts too, which leaves whole bytes to the vector kernels. */
static prim_status_t append_parts(const collector_t *collector, prim_nest_t *nest) {
    int l = nest->loop_count - 1;
    while (l > 0 && nest->loops[l].extent == 1)
        l--;
    if (l < 0) return append(collector, nest);
    const prim_dim_t extent = nest->loops[l].extent;
    if (prim_nest_count(nest) > PRIM_GPU_MAX_ELEMENTS)
        return append_split(collector, nest, l,
                            (prim_dim_t)1 << (63 - prim_leading_zeros((uint64_t)extent - 1)));
    if (l == 0 && extent > PRIM_THREADS && prim_gpu_get_bits(nest, PRIM_DST) == 4 &&
        nest->loops[0].stride[PRIM_DST] == 1 && !collector->planner->plan->problem->scale_rules) {
        if (nest->offset[PRIM_DST] % 2 != 0) return append_split(collector, nest, 0, 1);
        if (extent % 2 != 0) return append_split(collector, nest, 0, extent - 1);
    }
    return append(collector, nest);
}

/* A reduction writes no dst, so the source's strides take its place, and order the loops. */
static void convert_to_reduction(prim_nest_t *nest) {
    uint8_t *type = nest->transfer.conversion.type;
    type[PRIM_DST] = PRIM_F8_E4M3;
    type[PRIM_DST_ZERO_POINTS] = 0;
    nest->offset[PRIM_DST] = 0;
    for (prim_loop_t *loop = nest->loops; loop < nest->loops + nest->loop_count; loop++) {
        loop->stride[PRIM_DST] = prim_abs(loop->stride[PRIM_SRC]);
        loop->stride[PRIM_DST_ZERO_POINTS] = 0;
    }
    prim_nest_normalize(nest);
}

static prim_status_t collect_nest(void *context, prim_nest_t *nest) {
    const collector_t *collector = context;
    prim_conversion_t *conversion = &nest->transfer.conversion;
    if (collector->is_reduction) convert_to_reduction(nest);
    if (prim_gpu_get_bits(nest, PRIM_DST) == 4) {
        /* Index offsets count elements, so they must keep their size. */
        if (!collector->planner->plan->problem->index_loops) prim_nest_pair_nibbles(nest);
        if (prim_conversion_is_copy(conversion) && prim_gpu_get_bits(nest, PRIM_DST) == 4)
            conversion->type[PRIM_SRC] = conversion->type[PRIM_DST] = PRIM_U4;
    } else if (prim_nest_count(nest) <= PRIM_GPU_MAX_ELEMENTS) {
        return prim_nest_list_append(collector->list, nest, collector->planner->arena);
    }
    return append_parts(collector, nest);
}

static prim_status_t collect_box(void *context, const prim_box_t *box);

/* Moves a window's start along one of the move's dimensions. begin: its new list. */
static void advance_window(prim_window_t *window, int ndims, int dimension, prim_dim_t indices,
                           prim_dim_t *begin) {
    const int d =
        dimension + (window->drops_axis && dimension >= window->axis) - window->broadcast_dim_count;
    if (d < 0) return;
    if (window->begin)
        memcpy(begin, window->begin,
               (size_t)(ndims + window->drops_axis - window->broadcast_dim_count) * sizeof *begin);
    begin[d] += indices * (window->step ? window->step[d] : 1);
    window->begin = begin;
}

/* The two halves of a box's longest dimension, or of its most repeats. */
static prim_status_t collect_halves(collector_t *collector, const prim_box_t *box) {
    const prim_move_t *move = &box->move;
    prim_dim_t extents[PRIM_MAX_NDIMS] = {0}, begin[2][PRIM_MAX_NDIMS] = {{0}};
    prim_repeat_t repeats[PRIM_MAX_NDIMS];
    prim_dim_t *longest = extents;
    int dimension = 0;
    for (int d = 0; d < move->ndims; d++) {
        extents[d] = move->extents[d];
        repeats[d] = move->repeats ? move->repeats[d] : (prim_repeat_t){.count = 1};
        prim_dim_t *longer = extents[d] >= repeats[d].count ? &extents[d] : &repeats[d].count;
        if (*longer <= *longest) continue;
        longest = longer;
        dimension = d;
    }
    const prim_dim_t full_extent = *longest, first_half = full_extent / 2;
    prim_box_t half = *box;
    half.move.extents = extents;
    half.move.repeats = repeats;
    *longest = first_half;
    PRIM_TRY(collect_box(collector, &half));
    *longest = full_extent - first_half;
    prim_window_t *windows = half.move.window;
    if (longest == &extents[dimension]) {
        advance_window(&windows[PRIM_SRC], move->ndims, dimension, first_half, begin[PRIM_SRC]);
        advance_window(&windows[PRIM_DST], move->ndims, dimension, first_half, begin[PRIM_DST]);
    } else {
        advance_window(&windows[PRIM_DST], move->ndims, dimension,
                       first_half * repeats[dimension].step, begin[PRIM_DST]);
    }
    return collect_box(collector, &half);
}

/* A device has no element-by-element reference to fall back on, so a box with too many nests is
 * split in halves. */
static prim_status_t collect_box(void *context, const prim_box_t *box) {
    collector_t *collector = context;
    const prim_nest_list_t before = *collector->list;
    PRIM_TRY(check_number_rules(collector->planner->gpu, &box->transfer));
    const prim_status_t status = prim_box_visit_nests(box, collect_nest, collector);
    if (status != PRIM_UNIMPLEMENTED) return status;
    *collector->list = before;
    return collect_halves(collector, box);
}

prim_status_t prim_gpu_collect_nests(const prim_gpu_planner_t *planner, bool is_reduction,
                                     prim_nest_list_t *list) {
    const prim_problem_t *problem = planner->plan->problem;
    const prim_problem_t *rows =
        is_reduction ? problem->scale_rules->reduction : prim_problem_get_rows(problem);
    collector_t collector = {planner, is_reduction, list};
    *list = (prim_nest_list_t){};
    for (const prim_move_t *move = rows->moves; move < rows->moves + rows->move_count; move++) {
        if (is_reduction && (move->window[PRIM_SRC].tensor == PRIM_ZEROS ||
                             !prim_get_scale_groups(problem, move->window[PRIM_DST].tensor)))
            continue;
        prim_box_t box;
        prim_box_of_move(rows, move, &box);
        PRIM_TRY(collect_box(&collector, &box));
    }
    return is_reduction ? PRIM_SUCCESS
                        : prim_visit_output_padding(problem, collect_box, &collector);
}

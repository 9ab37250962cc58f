/* Pad. Each dimension of dst is a few segments of the source, and every choice of one segment from
 * each dimension is a move. A constant border is two more moves for each dimension instead. */
#include "common/error.h"
#include "common/integer.h"
#include "common/primitives/broadcast.h"
#include "common/problem.h"

#include <inttypes.h>

/* A wide mirrored border has forward copies on either side of the source, backward copies, and a
 * partial copy at either end. */
constexpr int MAX_SEGMENTS = 6;
constexpr int MAX_MOVES = 1 << 16;

typedef struct {
    prim_dim_t position, extent; /* in dst */
    prim_dim_t begin, step;      /* in the source */
    prim_repeat_t repeat;
} segment_t;

/* The first segment is the source after cropping, and nothing else, so it can be in place. */
typedef struct {
    prim_dim_t dst_extent;
    int segment_count;
    segment_t segments[MAX_SEGMENTS];
} dimension_t;

static segment_t make_segment(prim_dim_t position, prim_dim_t extent, prim_dim_t begin,
                              prim_dim_t step) {
    return (segment_t){position, extent, begin, step, {1, 0}};
}

/* Adds the part of a segment that lies in [first, end) of dst. */
static void add_segment(dimension_t *dimension, segment_t segment, prim_dim_t first,
                        prim_dim_t end) {
    const prim_dim_t skipped = prim_max(first - segment.position, 0);
    segment.extent = prim_min(segment.extent, end - segment.position) - skipped;
    segment.position += skipped;
    segment.begin += skipped * segment.step;
    if (segment.extent > 0 && segment.repeat.count > 0)
        dimension->segments[dimension->segment_count++] = segment;
}

/* Adds the copies in [first, end) of a segment that recurs with this period in both directions. */
static void add_periodic_segment(dimension_t *dimension, segment_t segment, prim_dim_t period,
                                 prim_dim_t first, prim_dim_t end) {
    PRIM_ASSUME(period > 0);
    const prim_dim_t position = first + ((segment.position - first) % period + period) % period;
    const prim_dim_t last_position = end - segment.extent;
    const prim_dim_t count = position > last_position ? 0 : (last_position - position) / period + 1;
    add_segment(dimension,
                (segment_t){position, segment.extent, segment.begin, segment.step, {count, period}},
                first, end);
    segment.position = position - period;
    add_segment(dimension, segment, first, end);
    segment.position = position + count * period;
    add_segment(dimension, segment, first, end);
}

/* Adds the borders that are made from `source`, the first segment. */
static void add_borders(dimension_t *dimension, prim_pad_mode_t mode, segment_t source) {
    const prim_dim_t total = dimension->dst_extent, end = source.position + source.extent;
    const prim_dim_t before = source.position, after = total - end;
    const prim_dim_t first = source.begin, last = first + source.extent - 1;
    const prim_dim_t skipped = mode == PRIM_PAD_REFLECT; /* edge elements that are not mirrored */
    segment_t left, right;
    if (mode == PRIM_PAD_EDGE || source.extent == 1) {
        left = make_segment(0, before, first, 0);
        right = make_segment(end, after, last, 0);
    } else if (prim_max(before, after) > source.extent - skipped) {
        const prim_dim_t backward_extent = mode == PRIM_PAD_WRAP ? 0 : source.extent - 2 * skipped;
        const prim_dim_t period = source.extent + backward_extent;
        add_periodic_segment(dimension, source, period, 0, before);
        add_periodic_segment(dimension, source, period, end, total);
        add_periodic_segment(dimension, make_segment(end, backward_extent, last - skipped, -1),
                             period, 0, total);
        return;
    } else if (mode == PRIM_PAD_WRAP) {
        left = make_segment(0, before, last + 1 - before, 1);
        right = make_segment(end, after, first, 1);
    } else {
        left = make_segment(0, before, first + skipped + before - 1, -1);
        right = make_segment(end, after, last - skipped, -1);
    }
    add_segment(dimension, left, 0, total);
    add_segment(dimension, right, 0, total);
}

static prim_status_t describe_dimension(const prim_problem_t *problem, int d,
                                        dimension_t *dimension) {
    const prim_pad_mode_t mode = problem->details.pad.mode;
    const prim_dim_t extent = prim_problem_md(problem, PRIM_SRC, 0)->dims[d];
    const prim_dim_t before = problem->details.pad.before[d], after = problem->details.pad.after[d];
    if (before > PRIM_MAX_BYTES * 2 || after > PRIM_MAX_BYTES * 2)
        return PRIM_INVALID("%s = %" PRId64 " overflows dimension %d",
                            before > after ? "before" : "after", prim_max(before, after), d);
    if (before < -extent || after < -extent - prim_min(before, 0))
        return PRIM_INVALID("before = %" PRId64 " and after = %" PRId64
                            " crop more than dimension %d, which has %" PRId64,
                            before, after, d, extent);
    const segment_t source =
        make_segment(prim_max(before, 0), extent + prim_min(before, 0) + prim_min(after, 0),
                     prim_max(-before, 0), 1);
    dimension->dst_extent = extent + before + after;
    dimension->segments[0] = source;
    dimension->segment_count = 1;
    if (mode == PRIM_PAD_CONSTANT || source.extent == dimension->dst_extent) return PRIM_SUCCESS;
    if (source.extent == 0)
        return PRIM_INVALID("dimension %d has no element to make its border from", d);
    add_borders(dimension, mode, source);
    return PRIM_SUCCESS;
}

/* Adds a move of one segment for each dimension, unless it is empty. The tensor `src` has the last
 * src_rank of those dimensions. */
static prim_status_t add_move(prim_problem_t *problem, int src, int src_rank, int rank,
                              const segment_t *segments, prim_arena_t *arena) {
    for (int d = 0; d < rank; d++)
        if (segments[d].extent == 0) return PRIM_SUCCESS;
    prim_dim_t *extents = prim_arena_allocate(arena, 4 * (size_t)rank * sizeof *extents);
    prim_repeat_t *repeats = prim_arena_allocate(arena, (size_t)rank * sizeof *repeats);
    if (!extents || !repeats) return PRIM_NO_MEMORY("the moves");
    prim_dim_t *positions = extents + rank, *begins = positions + rank, *steps = begins + rank;
    for (int d = 0; d < rank; d++) {
        extents[d] = segments[d].extent;
        positions[d] = segments[d].position;
        begins[d] = segments[d].begin;
        steps[d] = segments[d].step;
        repeats[d] = segments[d].repeat;
    }
    const int broadcast_dim_count = rank - src_rank;
    const prim_window_t from = {.tensor = src,
                                .axis = -1,
                                .broadcast_dim_count = (uint8_t)broadcast_dim_count,
                                .begin = begins + broadcast_dim_count,
                                .step = steps + broadcast_dim_count};
    const prim_window_t to = {.tensor = problem->count[PRIM_SRC], .axis = -1, .begin = positions};
    problem->moves[problem->move_count++] =
        (prim_move_t){.ndims = rank, .extents = extents, .repeats = repeats, .window = {from, to}};
    return PRIM_SUCCESS;
}

/* NULL if there is none. */
static const prim_memory_desc_t *get_value(const prim_problem_t *problem) {
    return problem->count[PRIM_SRC] > 1 ? prim_problem_md(problem, PRIM_SRC, 1) : nullptr;
}

/* The range [first, end) of dst, read from the value. step: 0 where the value is broadcast. */
static segment_t make_value_segment(prim_dim_t first, prim_dim_t end, prim_dim_t step) {
    return make_segment(first, end - first, first * step, step);
}

/* Both borders of each dimension, less what earlier dimensions' borders already cover. */
static prim_status_t add_constant_borders(prim_problem_t *problem, int rank,
                                          const dimension_t *dimensions, prim_arena_t *arena) {
    const prim_memory_desc_t *value = get_value(problem);
    const int src = value ? 1 : PRIM_ZEROS, value_rank = value ? value->ndims : 0;
    segment_t segments[PRIM_MAX_NDIMS];
    for (int d = 0; d < rank; d++) {
        const int value_dim = d - (rank - value_rank);
        segments[d] = make_value_segment(0, dimensions[d].dst_extent,
                                         value && value_dim >= 0 && value->dims[value_dim] != 1);
    }
    for (int d = 0; d < rank; d++) {
        const prim_dim_t first = dimensions[d].segments[0].position, step = segments[d].step;
        const prim_dim_t end = first + dimensions[d].segments[0].extent;
        segments[d] = make_value_segment(0, first, step);
        PRIM_TRY(add_move(problem, src, value_rank, rank, segments, arena));
        segments[d] = make_value_segment(end, dimensions[d].dst_extent, step);
        PRIM_TRY(add_move(problem, src, value_rank, rank, segments, arena));
        segments[d] = make_value_segment(first, end, step);
    }
    return PRIM_SUCCESS;
}

static prim_status_t add_moves(prim_problem_t *problem, int rank, const dimension_t *dimensions,
                               prim_arena_t *arena) {
    int combination_count = 1;
    for (int d = 0; d < rank; d++)
        if ((combination_count *= dimensions[d].segment_count) > MAX_MOVES)
            return PRIM_DECLINE("before and after divide dst into more than %d regions", MAX_MOVES);
    problem->moves =
        prim_arena_allocate(arena, (size_t)(combination_count + 2 * rank) * sizeof *problem->moves);
    if (!problem->moves) return PRIM_NO_MEMORY("the moves");
    for (int combination = 0; combination < combination_count; combination++) {
        segment_t segments[PRIM_MAX_NDIMS];
        for (int d = rank - 1, rest = combination; d >= 0; rest /= dimensions[d--].segment_count)
            segments[d] = dimensions[d].segments[rest % dimensions[d].segment_count];
        PRIM_TRY(add_move(problem, 0, rank, rank, segments, arena));
    }
    if (problem->details.pad.mode != PRIM_PAD_CONSTANT) return PRIM_SUCCESS;
    return add_constant_borders(problem, rank, dimensions, arena);
}

static const char *const mode_names[] = {[PRIM_PAD_CONSTANT] = "constant",
                                         [PRIM_PAD_EDGE] = "edge",
                                         [PRIM_PAD_REFLECT] = "reflect",
                                         [PRIM_PAD_WRAP] = "wrap",
                                         [PRIM_PAD_SYMMETRIC] = "symmetric"};

static prim_status_t check_mode(const prim_problem_t *problem) {
    const prim_pad_mode_t mode = problem->details.pad.mode;
    if ((unsigned)mode >= sizeof mode_names / sizeof *mode_names)
        return PRIM_INVALID("mode %d is not a prim_pad_mode_t", (int)mode);
    if (get_value(problem) && mode != PRIM_PAD_CONSTANT)
        return PRIM_INVALID("mode is %s, but only a constant border takes a value",
                            mode_names[mode]);
    return PRIM_SUCCESS;
}

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const int rank = prim_problem_md(problem, PRIM_SRC, 0)->ndims;
    PRIM_TRY(check_mode(problem));
    PRIM_TRY(prim_copy_list(&problem->details.pad.before, rank, "before", arena));
    PRIM_TRY(prim_copy_list(&problem->details.pad.after, rank, "after", arena));
    dimension_t *dimensions = prim_arena_allocate(arena, (size_t)rank * sizeof *dimensions);
    if (!dimensions) return PRIM_NO_MEMORY("the moves");
    prim_dim_t dims[PRIM_MAX_NDIMS];
    for (int d = 0; d < rank; d++) {
        PRIM_TRY(describe_dimension(problem, d, &dimensions[d]));
        dims[d] = dimensions[d].dst_extent;
    }
    PRIM_TRY(prim_problem_resolve_output(problem, 0, rank, dims, nullptr, arena));
    if (get_value(problem)) PRIM_TRY(prim_check_broadcast("value", get_value(problem), rank, dims));
    if (prim_md_is_empty(prim_problem_md(problem, PRIM_DST, 0))) return PRIM_SUCCESS;
    return add_moves(problem, rank, dimensions, arena);
}

static void print(const prim_problem_t *problem, prim_text_t *text) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0),
                             *value = get_value(problem);
    const prim_pad_mode_t mode = problem->details.pad.mode;
    prim_text_add(text, "--pad-mode=%s ",
                  mode == PRIM_PAD_CONSTANT && !value ? "zero" : mode_names[mode]);
    if (value) prim_text_add_list(text, "--value-dims", value->ndims, value->dims);
    prim_text_add_list(text, "--before", src->ndims, problem->details.pad.before);
    prim_text_add_list(text, "--after", src->ndims, problem->details.pad.after);
    prim_text_add_dims(text, src->ndims, src->dims);
}

static const prim_operation_t pad = {.name = "pad", .lower = lower, .print = print};

/* Zero bits would not be the number 0 under these attributes. */
static prim_status_t check_zeros(prim_pad_mode_t mode, bool has_value, prim_primitive_attr_t attr) {
    if (mode == PRIM_PAD_CONSTANT && !has_value && attr &&
        (attr->options.beta != 0 || prim_attr_has_any(attr, PRIM_ZERO_POINTS, PRIM_DST)))
        return PRIM_INVALID("pad: with beta or a dst zero point, the value cannot be NULL");
    return PRIM_SUCCESS;
}

prim_status_t prim_pad_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                             const prim_memory_desc_t *src,
                                             const prim_memory_desc_t *dst, prim_pad_mode_t mode,
                                             const prim_dim_t *before, const prim_dim_t *after,
                                             const prim_memory_desc_t *value,
                                             prim_primitive_attr_t attr) {
    PRIM_TRY(check_zeros(mode, value, attr));
    const prim_memory_desc_t *srcs[] = {src, value};
    return prim_create_descriptor(pd,
                                  &(prim_request_t){.operation = &pad,
                                                    .side = {{value ? 2 : 1, srcs, NULL, engine},
                                                             {1, dst ? &dst : NULL, NULL, engine}},
                                                    .details.pad = {mode, before, after},
                                                    .attr = attr});
}

prim_status_t prim_pad(prim_stream_t stream, const prim_tensor_t *src, const prim_tensor_t *dst,
                       prim_pad_mode_t mode, const prim_dim_t *before, const prim_dim_t *after,
                       const prim_tensor_t *value, prim_primitive_attr_t attr) {
    PRIM_REQUIRE("pad", src);
    PRIM_TRY(check_zeros(mode, value, attr));
    const prim_tensor_t srcs[] = {*src, value ? *value : (prim_tensor_t){0}};
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &pad,
                                  .side = {{value ? 2 : 1, .tensors = srcs}, {1, .tensors = dst}},
                                  .details.pad = {mode, before, after},
                                  .attr = attr});
}

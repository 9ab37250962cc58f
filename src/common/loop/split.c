/* Splitting a box into loop nests, one dimension after another.
 *
 * Within a dimension, an operand's offset is linear until its index crosses a block edge. Edges
 * recur with a period, so the range becomes a head, whole periods and a tail. Each run between two
 * edges of a period is a loop, and the periods are the same problem again, one block level up. */
#include "common/error.h"
#include "common/integer.h"
#include "common/loop/nest.h"

#include <stdckdint.h>

/* Three dimensions with an odd step through blocks of 16 give about a tenth of this. */
constexpr int MAX_NEST_COUNT = 1 << 18;

/* An index map whose blocks are used up from the innermost. It refers to the outer ones, so that
 * each level of the recursion takes little stack. */
typedef struct {
    prim_dim_t begin, step, stride;
    int block_count;
    prim_level_t innermost;
    const prim_level_t *blocks; /* outermost first; the last is replaced by `innermost` */
} partial_map_t;

/* What is left of one dimension. */
typedef struct {
    prim_dim_t extent;
    partial_map_t maps[PRIM_OPERANDS];
} range_t;

typedef struct {
    const prim_box_t *box;
    int operand_count;
    prim_dim_t remaining_nest_count;
    prim_nest_visitor_t *visit;
    void *context;
    prim_nest_t nest; /* the loops and offsets on the way to the current nest */
    prim_nest_t visited_nest;
    prim_index_map_t index_maps[PRIM_OPERANDS]; /* of the dimension being read */
    /* Of the dimensions being split. A parameter may also have a group in each dimension. */
    int block_count;
    prim_level_t blocks[PRIM_OPERANDS * PRIM_MAX_BLOCKS + 4 * PRIM_MAX_NDIMS];
} splitter_t;

/* These two, like the others here, leave splitter->nest changed: callers that go on restore it. */
static prim_status_t split_dimensions(splitter_t *splitter, int dimension);
static prim_status_t split_range(splitter_t *splitter, range_t *range, int dimension);

static void drop_innermost_block(partial_map_t *map) {
    if (--map->block_count > 0) map->innermost = map->blocks[map->block_count - 1];
}

static prim_dim_t get_offset(partial_map_t map, prim_dim_t index) {
    prim_dim_t offset = 0;
    for (; map.block_count > 0; drop_innermost_block(&map)) {
        PRIM_ASSUME(map.innermost.size > 0);
        offset += index % map.innermost.size * map.innermost.stride;
        index /= map.innermost.size;
    }
    return offset + index * map.stride;
}

/* From one index to the next, between two edges. */
static prim_dim_t get_innermost_stride(const partial_map_t *map) {
    return map->block_count > 0 ? map->innermost.stride : map->stride;
}

/* How many of max_count indices, from `first`, stay within one block of this size. */
static prim_dim_t count_until_edge(const partial_map_t *map, prim_dim_t size, prim_dim_t first,
                                   prim_dim_t max_count) {
    if (map->step == 0) return max_count;
    const prim_dim_t index = (map->begin + first * map->step) % size;
    const prim_dim_t distance = map->step > 0 ? size - 1 - index : index;
    return prim_min(distance / prim_abs(map->step) + 1, max_count);
}

/* Drops the blocks that make no difference to this range, and returns their offset. */
static prim_dim_t simplify_map(partial_map_t *map, prim_dim_t extent) {
    prim_dim_t offset = 0;
    while (map->block_count > 0) {
        const prim_level_t block = map->innermost;
        if (count_until_edge(map, block.size, 0, extent) == extent) {
            offset += get_offset(*map, map->begin);
            map->begin = map->block_count = 0;
            map->stride = block.stride;
        } else if (map->step % block.size == 0) {
            offset += map->begin % block.size * block.stride;
            map->begin /= block.size;
            map->step /= block.size;
            drop_innermost_block(map);
        } else {
            break;
        }
    }
    return offset;
}

static prim_dim_t get_common_multiple(prim_dim_t a, prim_dim_t b, prim_dim_t on_overflow) {
    prim_dim_t multiple;
    return ckd_mul(&multiple, a / prim_gcd(a, b), b) ? on_overflow : multiple;
}

/* The common divisor of the operands' periods where it is one of them (blocks of 8 and 16), else
 * their common multiple, capped at the extent. *leader stays NULL when no operand is blocked. */
static prim_dim_t choose_period(const splitter_t *splitter, const range_t *range,
                                const partial_map_t **leader) {
    prim_dim_t shortest = 0, divisor = 0, multiple = 1;
    for (int operand = 0; operand < splitter->operand_count; operand++) {
        const partial_map_t *map = &range->maps[operand];
        if (map->block_count == 0) continue;
        const prim_dim_t period = map->innermost.size / prim_gcd(map->innermost.size, map->step);
        if (!*leader || operand == PRIM_DST) *leader = map;
        shortest = shortest ? prim_min(shortest, period) : period;
        divisor = prim_gcd(divisor, period);
        multiple = get_common_multiple(multiple, period, range->extent);
    }
    return prim_min(shortest == divisor ? shortest : multiple, range->extent);
}

/* Moves a map from the first index of a run to the same run of each later period. Only the part of
 * its innermost block that a period steps over, used_size, is used up. */
static prim_dim_t step_over_periods(partial_map_t *map, prim_dim_t first, prim_dim_t period,
                                    prim_dim_t used_size) {
    map->begin += first * map->step;
    map->step *= period;
    if (map->block_count == 0) return 0;
    PRIM_ASSUME(used_size > 0);
    const prim_dim_t offset = map->begin % used_size * map->innermost.stride;
    map->begin /= used_size;
    map->step /= used_size;
    map->innermost.size /= used_size;
    map->innermost.stride *= used_size;
    if (map->innermost.size == 1) drop_innermost_block(map);
    return offset;
}

/* Indices first + p * period + i, for each p below period_count and each i below `period`. */
static prim_status_t split_periods(splitter_t *splitter, const range_t *range, int dimension,
                                   prim_dim_t first, prim_dim_t period, prim_dim_t period_count) {
    const prim_dim_t period_step = period_count > 1 ? period : 0;
    prim_dim_t used_sizes[PRIM_OPERANDS] = {};
    prim_loop_t run = {};
    for (int operand = 0; operand < splitter->operand_count; operand++) {
        const partial_map_t *map = &range->maps[operand];
        run.stride[operand] = map->step * get_innermost_stride(map);
        if (map->block_count > 0)
            used_sizes[operand] = prim_gcd(map->innermost.size, map->step * period_step);
    }
    prim_nest_t *nest = &splitter->nest;
    const int loop_count = nest->loop_count;
    prim_dim_t offset[PRIM_OPERANDS];
    memcpy(offset, nest->offset, sizeof offset);
    for (prim_dim_t i = first; i < first + period; i += run.extent) {
        run.extent = first + period - i;
        range_t periods;
        periods.extent = period_count;
        for (int operand = 0; operand < splitter->operand_count; operand++) {
            partial_map_t *map = &periods.maps[operand];
            *map = range->maps[operand];
            if (used_sizes[operand])
                run.extent = count_until_edge(map, used_sizes[operand], i, run.extent);
            nest->offset[operand] += step_over_periods(map, i, period_step, used_sizes[operand]);
        }
        if (run.extent > 1) nest->loops[nest->loop_count++] = run;
        PRIM_TRY(split_range(splitter, &periods, dimension));
        nest->loop_count = loop_count;
        memcpy(nest->offset, offset, sizeof offset);
    }
    return PRIM_SUCCESS;
}

/* Adds an operand that is not blocked to the nest's next loop. */
PRIM_INLINE void add_linear_map(prim_nest_t *nest, prim_loop_t *loop, int operand, prim_dim_t begin,
                                prim_dim_t step, prim_dim_t stride) {
    nest->offset[operand] += begin * stride;
    loop->stride[operand] = step * stride;
}

static prim_status_t split_range(splitter_t *splitter, range_t *range, int dimension) {
    for (int operand = 0; operand < splitter->operand_count; operand++)
        splitter->nest.offset[operand] += simplify_map(&range->maps[operand], range->extent);
    const partial_map_t *leader = nullptr;
    const prim_dim_t period = choose_period(splitter, range, &leader);
    if (!leader) {
        prim_nest_t *nest = &splitter->nest;
        prim_loop_t *loop = &nest->loops[nest->loop_count];
        *loop = (prim_loop_t){.extent = range->extent};
        for (int operand = 0; operand < splitter->operand_count; operand++) {
            const partial_map_t *map = &range->maps[operand];
            add_linear_map(nest, loop, operand, map->begin, map->step, map->stride);
        }
        nest->loop_count += range->extent > 1;
        return split_dimensions(splitter, dimension - 1);
    }
    /* Start the periods on one of the leader's edges, so that its blocks stay whole. */
    PRIM_ASSUME(period > 0);
    const prim_dim_t edge = prim_gcd(leader->innermost.size, leader->step * period);
    const prim_dim_t head = count_until_edge(leader, edge, 0, period) % period;
    const prim_dim_t period_count = (range->extent - head) / period;
    const prim_dim_t tail = range->extent - head - period_count * period;
    if (head > 0) PRIM_TRY(split_periods(splitter, range, dimension, 0, head, 1));
    if (period_count > 0)
        PRIM_TRY(split_periods(splitter, range, dimension, head, period, period_count));
    return tail > 0 ? split_periods(splitter, range, dimension, range->extent - tail, tail, 1)
                    : PRIM_SUCCESS;
}

/* How many repeats, from the range's own on, lie wholly within one innermost block. At least 1. */
static prim_dim_t count_repeats_until_edge(const partial_map_t *map, prim_dim_t extent,
                                           prim_dim_t repeat_step, prim_dim_t max_count) {
    if (map->block_count == 0) return max_count;
    const prim_dim_t size = map->innermost.size;
    if (count_until_edge(map, size, 0, extent) < extent) return 1;
    const partial_map_t first = {.begin = map->begin, .step = repeat_step};
    const partial_map_t last = {.begin = map->begin + (extent - 1) * map->step,
                                .step = repeat_step};
    return count_until_edge(&last, size, 0, count_until_edge(&first, size, 0, max_count));
}

/* Repeats that are a whole number of dst's blocks apart have the same phase, and are one loop.
 * Consecutive phases between two block edges are another. */
[[gnu::noinline]] static prim_status_t split_repeats(splitter_t *splitter, const range_t *range,
                                                     int dimension, prim_repeat_t repeat) {
    prim_dim_t phase_count = 1;
    for (int operand = PRIM_DST; operand < splitter->operand_count; operand += 2) {
        prim_dim_t volume = 1;
        for (int b = 0; b < range->maps[operand].block_count; b++)
            volume *= range->maps[operand].blocks[b].size;
        const prim_dim_t period = volume / prim_gcd(volume, repeat.step);
        phase_count =
            prim_min(get_common_multiple(phase_count, period, repeat.count), repeat.count);
    }
    /* The phases before this one repeat once more than the others. */
    const prim_dim_t first_short_phase = repeat.count % phase_count;
    prim_nest_t *nest = &splitter->nest;
    const int loop_count = nest->loop_count;
    prim_dim_t offset[PRIM_OPERANDS];
    memcpy(offset, nest->offset, sizeof offset);
    prim_loop_t phases = {};
    for (prim_dim_t phase = 0; phase < phase_count; phase += phases.extent) {
        range_t shifted = *range;
        prim_loop_t periods = {.extent = prim_ceil_div(repeat.count - phase, phase_count)};
        phases.extent = (phase < first_short_phase ? first_short_phase : phase_count) - phase;
        for (int operand = PRIM_DST; operand < splitter->operand_count; operand += 2) {
            partial_map_t *map = &shifted.maps[operand];
            map->begin += phase * repeat.step;
            phases.extent =
                count_repeats_until_edge(map, range->extent, repeat.step, phases.extent);
            phases.stride[operand] = repeat.step * get_innermost_stride(map);
            if (periods.extent > 1)
                periods.stride[operand] = get_offset(*map, phase_count * repeat.step);
        }
        if (periods.extent > 1) nest->loops[nest->loop_count++] = periods;
        if (phases.extent > 1) nest->loops[nest->loop_count++] = phases;
        PRIM_TRY(split_range(splitter, &shifted, dimension));
        nest->loop_count = loop_count;
        memcpy(nest->offset, offset, sizeof offset);
    }
    return PRIM_SUCCESS;
}

/* Whether the dimension is just index 0 of every operand, as a batch of one is. */
static inline bool is_trivial_dimension(const prim_move_t *move, int dimension) {
    const prim_window_t *src = &move->window[PRIM_SRC], *dst = &move->window[PRIM_DST];
    return move->extents[dimension] == 1 && !move->repeats && !src->begin && !dst->begin &&
           dimension != src->axis && dimension != dst->axis;
}

/* A dimension with blocks or repeats, and those before it. */
[[gnu::noinline]] static prim_status_t split_dimension(splitter_t *splitter, int dimension) {
    const prim_move_t *move = &splitter->box->move;
    const int block_count = splitter->block_count;
    range_t range;
    range.extent = move->extents[dimension];
    for (int operand = 0; operand < splitter->operand_count; operand++) {
        const prim_index_map_t *whole = &splitter->index_maps[operand];
        partial_map_t *map = &range.maps[operand];
        *map = (partial_map_t){.begin = whole->begin,
                               .step = whole->step,
                               .stride = whole->axis.stride,
                               .block_count = whole->axis.nblocks,
                               .blocks = &splitter->blocks[splitter->block_count]};
        for (int b = 0; b < map->block_count; b++)
            splitter->blocks[splitter->block_count++] = map->innermost = whole->axis.blocks[b];
    }
    const prim_status_t status =
        move->repeats && move->repeats[dimension].count > 1
            ? split_repeats(splitter, &range, dimension, move->repeats[dimension])
            : split_range(splitter, &range, dimension);
    splitter->block_count = block_count;
    return status;
}

/* Splits this dimension and those before it. */
PRIM_INLINE prim_status_t split_dimensions_of(splitter_t *splitter, int dimension,
                                              int operand_count) {
    const prim_box_t *box = splitter->box;
    const prim_move_t *move = &box->move;
    prim_nest_t *nest = &splitter->nest;
    prim_index_map_t *maps = splitter->index_maps;
    for (; dimension >= 0; dimension--) {
        if (is_trivial_dimension(move, dimension)) continue;
        int block_count = 0;
        for (int operand = 0; operand < operand_count; operand++) {
            prim_box_get_index_map(box, operand, dimension, &maps[operand]);
            block_count |= maps[operand].axis.nblocks;
        }
        if (block_count > 0 || (move->repeats && move->repeats[dimension].count > 1))
            return split_dimension(splitter, dimension);
        prim_loop_t *loop = &nest->loops[nest->loop_count];
        *loop = (prim_loop_t){.extent = move->extents[dimension]};
        for (int operand = 0; operand < operand_count; operand++)
            add_linear_map(nest, loop, operand, maps[operand].begin, maps[operand].step,
                           maps[operand].axis.stride);
        nest->loop_count += loop->extent > 1;
    }
    if (splitter->remaining_nest_count-- == 0)
        return PRIM_DECLINE("the layouts split a move into more than %d loop nests",
                            MAX_NEST_COUNT);
    /* With no split on the way here, nothing will read the nest again. */
    if (splitter->block_count > 0 || move->repeats) {
        prim_nest_copy(&splitter->visited_nest, nest);
        nest = &splitter->visited_nest;
    }
    prim_nest_normalize(nest);
    return splitter->visit(splitter->context, nest);
}

static prim_status_t split_dimensions(splitter_t *splitter, int dimension) {
    return splitter->operand_count == PRIM_OPERANDS
               ? split_dimensions_of(splitter, dimension, PRIM_OPERANDS)
               : split_dimensions_of(splitter, dimension, PRIM_DST + 1);
}

prim_status_t prim_box_visit_nests(const prim_box_t *box, prim_nest_visitor_t *visit,
                                   void *context) {
    splitter_t splitter; /* too large to clear */
    splitter.box = box;
    splitter.operand_count =
        prim_conversion_has_parameters(&box->transfer.conversion) ? PRIM_OPERANDS : PRIM_DST + 1;
    splitter.remaining_nest_count = MAX_NEST_COUNT;
    splitter.visit = visit;
    splitter.context = context;
    splitter.nest.transfer = box->transfer;
    memcpy(splitter.nest.offset, box->origin, sizeof box->origin);
    splitter.nest.loop_count = splitter.block_count = 0;
    return split_dimensions(&splitter, box->move.ndims - 1);
}

typedef struct {
    prim_nest_visitor_t *visit;
    void *context;
} nest_visitor_t;

static prim_status_t visit_box(void *context, const prim_box_t *box) {
    const nest_visitor_t *visitor = context;
    return prim_box_visit_nests(box, visitor->visit, visitor->context);
}

prim_status_t prim_visit_nests(const prim_problem_t *problem, prim_nest_visitor_t *visit,
                               void *context) {
    return prim_visit_boxes(problem, visit_box, &(nest_visitor_t){visit, context});
}

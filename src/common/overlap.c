/* Each buffer is projected to an interval, such that buffers with disjoint intervals are disjoint.
 * Sorting the intervals then separates the buffers into clusters, recursively.
 *
 * The first projection is the span of addresses. The next ones take addresses modulo the strides,
 * from the largest down, which separates the columns of a matrix and the pages of a pool. Pairs are
 * compared only within the clusters that no projection separates. */
#include "common/overlap.h"

#include "common/error.h"
#include "common/integer.h"
#include "common/interval.h"

#include <stdckdint.h>

/* Views on a grid need a separation and a projection for each dimension in which they differ. */
constexpr int MAX_SEPARATION_DEPTH = 8;
constexpr int MAX_PROJECTION_COUNT = 16;

/* With this many buffers on both sides of a comparison, their intervals are split into rows. Each
 * buffer gets a few, or else so many that the intervals take less memory than its data. */
constexpr size_t MIN_COUNT_FOR_ROWS = 16;
constexpr prim_dim_t FEW_ROWS = 16;
constexpr prim_dim_t MAX_ROWS = 4096;
constexpr prim_dim_t MIN_ROW_NIBBLES = 128;

/* In search steps. Each nibble of an output adds one too, so that the limit follows the job. */
constexpr prim_dim_t BASE_BUDGET = 1 << 23;
constexpr prim_dim_t BUDGET_PER_BUFFER = 256;
constexpr prim_dim_t PAIR_COST = 4;
constexpr prim_dim_t MAX_BUDGET_PER_OUTPUT = 1LL << 36;

/* An interval's id is an index into `buffers`. */
typedef struct {
    prim_buffer_t *buffers;
    int output_count;
    prim_arena_t *arena;
    prim_overlap_handler_t *handle;
    void *context;
    prim_interval_t *temporary;        /* for sorting; one for each buffer */
    const prim_buffer_t *last_created; /* the buffer with the newest footprint */
    prim_dim_t last_nibble_count;      /* of that footprint */
    prim_dim_t budget;
} search_t;

typedef struct {
    prim_interval_t *items;
    size_t count;
} interval_list_t;

static prim_status_t search_list(search_t *search, interval_list_t list, int depth);

static prim_dim_t count_nibbles(const prim_footprint_t *footprint) {
    prim_dim_t count = 1;
    for (int l = 0; l < footprint->level_count; l++)
        if (ckd_mul(&count, count, footprint->levels[l].size)) return INT64_MAX;
    return count;
}

static prim_status_t create_footprint(search_t *search, prim_buffer_t *buffer) {
    prim_footprint_t footprint;
    prim_footprint_init(&footprint, buffer->slot->md, buffer->slot->first, buffer->slot->end);
    buffer->footprint =
        prim_arena_copy(search->arena, &footprint, prim_footprint_get_size(&footprint));
    search->last_created = buffer;
    search->last_nibble_count = prim_min(count_nibbles(&footprint), MAX_BUDGET_PER_OUTPUT);
    return buffer->footprint ? PRIM_SUCCESS : PRIM_NO_MEMORY("the overlap check");
}

static prim_status_t create_footprints(search_t *search, interval_list_t list) {
    for (size_t i = 0; i < list.count; i++) {
        prim_buffer_t *buffer = &search->buffers[list.items[i].id];
        if (buffer->footprint) continue;
        const prim_buffer_t *last = search->last_created;
        if (last && last->slot->md && last->slot->md == buffer->slot->md)
            buffer->footprint = last->footprint;
        else
            PRIM_TRY(create_footprint(search, buffer));
        if (list.items[i].id < search->output_count) search->budget += search->last_nibble_count;
    }
    return PRIM_SUCCESS;
}

/* ---- Comparing pairs ---- */

/* The addresses, in nibbles, from a buffer's first to its last. */
static prim_interval_t get_nibble_span(const search_t *search, int id) {
    const prim_buffer_t *buffer = &search->buffers[id];
    const prim_footprint_t *footprint = buffer->footprint;
    const uint64_t address = 2 * (uint64_t)buffer->address;
    return (prim_interval_t){address + (uint64_t)footprint->first,
                             address + (uint64_t)footprint->end + footprint->has_spare_nibble, id};
}

/* Returns the number of rows, and sets the innermost level that is split to make them. */
static prim_dim_t count_rows(const prim_footprint_t *footprint, int *first_level) {
    const prim_dim_t max_count =
        prim_min(prim_max(count_nibbles(footprint) / MIN_ROW_NIBBLES, FEW_ROWS), MAX_ROWS);
    prim_dim_t count = 1;
    int level = footprint->level_count;
    while (level > 1 && footprint->levels[level - 1].size <= max_count / count)
        count *= footprint->levels[--level].size;
    *first_level = level;
    return count;
}

/* Writes an interval for each row of a buffer, and returns their number. */
static size_t write_rows(const search_t *search, int id, prim_interval_t *rows) {
    const prim_footprint_t *footprint = search->buffers[id].footprint;
    int level;
    count_rows(footprint, &level);
    size_t count = 1;
    rows[0] = get_nibble_span(search, id);
    for (; level < footprint->level_count; level++) {
        const uint64_t size = (uint64_t)footprint->levels[level].size;
        const uint64_t stride = (uint64_t)footprint->levels[level].stride;
        for (size_t r = 0; r < count; r++)
            rows[r].end -= (size - 1) * stride;
        for (size_t r = 0; r < (size - 1) * count; r++)
            rows[count + r] = (prim_interval_t){rows[r].first + stride, rows[r].end + stride, id};
        count *= size;
    }
    return count;
}

/* Sorted intervals that cover the buffers of `list`, whose own intervals may be overwritten. */
static prim_status_t cover_buffers(search_t *search, interval_list_t list, bool splits_rows,
                                   interval_list_t *cover) {
    PRIM_TRY(create_footprints(search, list));
    prim_interval_t *temporary = search->temporary;
    if (splits_rows) {
        size_t count = 0;
        for (size_t i = 0; i < list.count; i++)
            count += (size_t)count_rows(search->buffers[list.items[i].id].footprint, &(int){});
        temporary = prim_arena_allocate(search->arena, 2 * count * sizeof *temporary);
        if (!temporary) return PRIM_NO_MEMORY("the overlap check");
        *cover = (interval_list_t){temporary + count, 0};
        for (size_t i = 0; i < list.count; i++)
            cover->count += write_rows(search, list.items[i].id, cover->items + cover->count);
    } else {
        *cover = list;
        for (size_t i = 0; i < list.count; i++)
            list.items[i] = get_nibble_span(search, list.items[i].id);
    }
    prim_intervals_sort(cover->items, cover->count, temporary);
    return PRIM_SUCCESS;
}

static prim_status_t compare_pair(search_t *search, int id, int other_id) {
    /* Outputs have the lowest ids. */
    const prim_buffer_t *buffer = &search->buffers[prim_max(id, other_id)];
    const prim_buffer_t *output = &search->buffers[prim_min(id, other_id)];
    const prim_dim_t distance = (prim_dim_t)(output->address - buffer->address);
    search->budget -= PAIR_COST;
    const bool intersects =
        prim_footprints_intersect(buffer->footprint, output->footprint, distance, &search->budget);
    if (search->budget < 0)
        return PRIM_INVALID("the buffers interleave too irregularly to rule out an overlap with "
                            "their %d outputs in linear time; split the call",
                            search->output_count);
    return intersects ? search->handle(search->context, buffer, output) : PRIM_SUCCESS;
}

/* Compares a buffer with those whose sorted intervals start before its own ends. */
static prim_status_t compare_with_next(search_t *search, prim_interval_t interval,
                                       const prim_interval_t *next, const prim_interval_t *end) {
    for (; next < end && next->first < interval.end; next++)
        if (next->id != interval.id) PRIM_TRY(compare_pair(search, interval.id, next->id));
    return PRIM_SUCCESS;
}

static prim_status_t compare_outputs(search_t *search, interval_list_t outputs) {
    PRIM_TRY(cover_buffers(search, outputs, outputs.count >= MIN_COUNT_FOR_ROWS, &outputs));
    const prim_interval_t *end = outputs.items + outputs.count;
    for (const prim_interval_t *output = outputs.items; output < end; output++)
        PRIM_TRY(compare_with_next(search, *output, output + 1, end));
    return PRIM_SUCCESS;
}

static prim_status_t compare_inputs(search_t *search, interval_list_t inputs,
                                    interval_list_t outputs) {
    const bool splits_rows =
        inputs.count >= MIN_COUNT_FOR_ROWS && outputs.count >= MIN_COUNT_FOR_ROWS;
    PRIM_TRY(cover_buffers(search, inputs, splits_rows, &inputs));
    PRIM_TRY(cover_buffers(search, outputs, splits_rows, &outputs));
    const prim_interval_t *input = inputs.items, *inputs_end = input + inputs.count;
    const prim_interval_t *output = outputs.items, *outputs_end = output + outputs.count;
    while (input < inputs_end && output < outputs_end)
        PRIM_TRY(input->first <= output->first
                     ? compare_with_next(search, *input++, output, outputs_end)
                     : compare_with_next(search, *output++, input, inputs_end));
    return PRIM_SUCCESS;
}

/* For a cluster that no projection separates. */
static prim_status_t compare_cluster(search_t *search, interval_list_t cluster, int depth) {
    interval_list_t outputs = {cluster.items, 0};
    for (size_t i = 0; i < cluster.count; i++) {
        const prim_interval_t interval = cluster.items[i];
        if (interval.id >= search->output_count) continue;
        cluster.items[i] = outputs.items[outputs.count];
        outputs.items[outputs.count++] = interval;
    }
    const interval_list_t inputs = {cluster.items + outputs.count, cluster.count - outputs.count};
    if (inputs.count == 0) return compare_outputs(search, outputs);
    PRIM_TRY(compare_inputs(search, inputs, outputs));
    /* The outputs may separate without the inputs, as those of an in-place split do. */
    return search_list(search, outputs, depth);
}

/* ---- Separating clusters ---- */

/* Sorts, and says whether there are several clusters. */
static bool sort_and_find_gap(const search_t *search, interval_list_t list) {
    prim_intervals_sort(list.items, list.count, search->temporary);
    return prim_intervals_count_connected(list.items, list.count) < list.count;
}

static bool separate_by_address(const search_t *search, interval_list_t list) {
    uint64_t max_first = 0, min_end = UINT64_MAX;
    for (prim_interval_t *interval = list.items; interval < list.items + list.count; interval++) {
        const prim_buffer_t *buffer = &search->buffers[interval->id];
        interval->first = buffer->address + (uint64_t)buffer->slot->first;
        interval->end = buffer->address + (uint64_t)buffer->slot->end;
        if (interval->first > max_first) max_first = interval->first;
        if (interval->end < min_end) min_end = interval->end;
    }
    /* Spans with a common address, as those of columns have, need no sort. */
    return max_first >= min_end && sort_and_find_gap(search, list);
}

/* The largest stride below `limit`. It is 1 if only the contiguous runs are left. */
static prim_dim_t find_next_stride(const search_t *search, interval_list_t list, prim_dim_t limit) {
    prim_dim_t stride = 1;
    const prim_footprint_t *previous = nullptr;
    for (size_t i = 0; i < list.count; i++) {
        const prim_footprint_t *footprint = search->buffers[list.items[i].id].footprint;
        for (int l = 1; footprint != previous && l < footprint->level_count; l++)
            if (footprint->levels[l].stride < limit)
                stride = prim_max(stride, footprint->levels[l].stride);
        previous = footprint;
    }
    return stride;
}

/* The span of the levels whose strides are below `limit`. */
static uint64_t get_inner_span(const prim_footprint_t *footprint, prim_dim_t limit) {
    prim_dim_t span = footprint->levels[0].size + footprint->has_spare_nibble;
    for (int l = 1; l < footprint->level_count && footprint->levels[l].stride < limit; l++)
        span += (footprint->levels[l].size - 1) * footprint->levels[l].stride;
    return (uint64_t)span;
}

/* Takes the intervals modulo `modulus`, which divides the strides from `limit` up that earlier
 * projections have left. Residues lie on a circle, which must be cut where no interval covers it.
 * Returns false if there is no such point; the intervals' starts are then still congruent. */
static bool project_modulo(const search_t *search, interval_list_t list, uint64_t modulus,
                           prim_dim_t limit) {
    uint64_t origin = UINT64_MAX, max_end = 0, span = 0;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].first < origin) origin = list.items[i].first;
    const prim_footprint_t *previous = nullptr;
    for (prim_interval_t *interval = list.items; interval < list.items + list.count; interval++) {
        const prim_footprint_t *footprint = search->buffers[interval->id].footprint;
        if (footprint != previous) span = get_inner_span(previous = footprint, limit);
        interval->first -= origin;
        if (interval->first >= modulus) interval->first %= modulus;
        interval->end = interval->first + span;
        if (interval->end > max_end) max_end = interval->end;
    }
    if (max_end <= modulus) return true;
    if (max_end >= 2 * modulus) return false;
    /* Move the intervals that the wrapped part connects to from the start to the end. */
    prim_intervals_sort(list.items, list.count, search->temporary);
    size_t i = 0;
    for (; i < list.count && list.items[i].first + modulus < max_end; i++) {
        list.items[i].first += modulus;
        list.items[i].end += modulus;
        if (list.items[i].end > max_end) max_end = list.items[i].end;
    }
    return i < list.count;
}

static bool separate_by_residue(const search_t *search, interval_list_t list) {
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = get_nibble_span(search, list.items[i].id);
    prim_dim_t stride = INT64_MAX, modulus = 0;
    for (int attempt = 0; attempt < MAX_PROJECTION_COUNT; attempt++) {
        stride = find_next_stride(search, list, stride);
        modulus = prim_gcd(modulus, stride);
        if (modulus <= 1) break;
        /* After a failure, the next modulus must also divide this one. */
        if (!project_modulo(search, list, (uint64_t)modulus, stride)) continue;
        if (sort_and_find_gap(search, list)) return true;
        modulus = 0;
    }
    return false;
}

static prim_status_t search_clusters(search_t *search, interval_list_t sorted, int depth) {
    for (size_t i = 0, count; i < sorted.count; i += count) {
        count = prim_intervals_count_connected(sorted.items + i, sorted.count - i);
        if (count > 1)
            PRIM_TRY(search_list(search, (interval_list_t){sorted.items + i, count}, depth + 1));
    }
    return PRIM_SUCCESS;
}

/* Reads only the ids of `list`, whose buffers are in one space. */
static prim_status_t search_list(search_t *search, interval_list_t list, int depth) {
    int output_count = 0; /* up to 2 */
    for (size_t i = 0; i < list.count && output_count < 2; i++)
        output_count += list.items[i].id < search->output_count;
    if (output_count == 0 || list.count == 1) return PRIM_SUCCESS;
    /* A single output has as few pairs as there are buffers. */
    if (output_count > 1 && depth < MAX_SEPARATION_DEPTH) {
        if (separate_by_address(search, list)) return search_clusters(search, list, depth);
        PRIM_TRY(create_footprints(search, list));
        if (separate_by_residue(search, list)) return search_clusters(search, list, depth);
    }
    return compare_cluster(search, list, depth);
}

prim_status_t prim_find_overlaps(prim_buffer_t *buffers, int count, int output_count,
                                 prim_arena_t *arena, prim_overlap_handler_t *handle,
                                 void *context) {
    prim_interval_t *intervals = prim_arena_allocate(arena, 2 * (size_t)count * sizeof *intervals);
    if (!intervals) return PRIM_NO_MEMORY("the overlap check");
    search_t search = {.buffers = buffers,
                       .output_count = output_count,
                       .arena = arena,
                       .handle = handle,
                       .context = context,
                       .temporary = intervals + count,
                       .budget = BASE_BUDGET + BUDGET_PER_BUFFER * count};
    uintptr_t varying_space_bits = 0;
    for (int id = 0; id < count; id++) {
        intervals[id] = (prim_interval_t){buffers[id].space, buffers[id].space + 1, id};
        varying_space_bits |= buffers[id].space ^ buffers[0].space;
    }
    const interval_list_t list = {intervals, (size_t)count};
    if (varying_space_bits == 0) return search_list(&search, list, 0);
    prim_intervals_sort(list.items, list.count, search.temporary);
    return search_clusters(&search, list, 0);
}

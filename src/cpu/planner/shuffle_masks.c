#include "cpu/planner/shuffle_masks.h"

/* One byte of the vector, in the repeat that lies `repeat` from where the step is counted. */
typedef struct {
    prim_lane_t lane; /* its offset has the repeat's added */
    int repeat;
    bool is_covered;
} output_byte_t;

static bool are_in_same_stream(const prim_lane_t *a, const prim_lane_t *b) {
    return a->slot == b->slot && a->row_stride == b->row_stride &&
           a->plane_stride == b->plane_stride;
}

/* Opens a window at the uncovered byte that comes first in the direction of travel, so that what it
 * reads besides lies further along the row. Returns how many repeats along the window extends, or 0
 * when all bytes are covered. */
static prim_dim_t open_window(output_byte_t *bytes, int count, int window_bytes, int direction,
                              prim_lane_t *window, uint8_t *mask) {
    const output_byte_t *first = nullptr;
    prim_dim_t sign = 0;
    for (const output_byte_t *byte = bytes; byte < bytes + count; byte++) {
        if (byte->is_covered || (first && !are_in_same_stream(&first->lane, &byte->lane))) continue;
        sign = byte->lane.row_stride * direction > 0 ? 1 : -1;
        if (!first || (byte->lane.offset - first->lane.offset) * sign < 0) first = byte;
    }
    if (!first) return 0;
    *window = first->lane;
    if (sign < 0) window->offset -= window_bytes - 1;
    const prim_dim_t far_end = window->offset + (sign > 0 ? window_bytes - 1 : 0);
    prim_dim_t span = INT64_MAX;
    for (int i = 0; i < count; i++) {
        const prim_dim_t index = bytes[i].lane.offset - window->offset;
        if (bytes[i].is_covered || index < 0 || index >= window_bytes ||
            !are_in_same_stream(window, &bytes[i].lane))
            continue;
        bytes[i].is_covered = true;
        mask[i] = (uint8_t)index;
        const prim_dim_t excess =
            prim_ceil_div(prim_abs(far_end - bytes[i].lane.offset), prim_abs(window->row_stride));
        span = prim_min(span, (direction > 0 ? bytes[i].repeat + 1 : -bytes[i].repeat) + excess);
    }
    return span;
}

/* The terms for a vector that starts at a repeat (direction 1) or ends at one (-1). Returns their
 * number, or 0 if there are too many. */
static int find_terms(const prim_shuffle_pattern_t *pattern, bool is_split, int direction,
                      prim_term_t *terms, prim_dim_t *span) {
    const int size = pattern->isa->vector_bytes, window_bytes = pattern->isa->window_bytes;
    const int repeat_count = (size + pattern->byte_count - 1) / pattern->byte_count;
    int repeat = direction > 0 ? 0 : -repeat_count;
    int byte = direction > 0 ? 0 : repeat_count * pattern->byte_count - size;
    PRIM_ASSUME(size >= PRIM_LANE_BYTES && 0 <= byte && byte < pattern->byte_count);
    output_byte_t bytes[PRIM_WIDEST_VECTOR];
    for (int i = 0; i < size; i++) {
        const prim_lane_t *lane = &pattern->bytes[byte];
        bytes[i] =
            (output_byte_t){*lane, repeat, lane->slot == PRIM_ZERO_LANE || lane->row_stride == 0};
        bytes[i].lane.offset += repeat * lane->row_stride;
        if (++byte == pattern->byte_count) {
            byte = 0;
            repeat++;
        }
    }
    *span = repeat_count;
    const int count = is_split ? size / 2 : size;
    for (int t = 0; t <= pattern->max_term_count; t++) {
        prim_term_t *term = &terms[t];
        memset(term->mask, PRIM_SHUFFLE_ZERO, sizeof term->mask);
        prim_lane_t upper;
        const prim_dim_t lower_span =
            open_window(bytes, count, window_bytes, direction, &term->window, term->mask);
        const prim_dim_t upper_span = open_window(bytes + count, size - count, window_bytes,
                                                  direction, &upper, term->mask + count);
        if (!lower_span && !upper_span) return t;
        if (!lower_span) term->window = upper;
        term->upper_offset = upper_span ? upper.offset : term->window.offset;
        *span = prim_max(*span, prim_max(lower_span, upper_span));
    }
    return 0;
}

/* A shuffle whose tables are not yet in the arena. */
typedef struct {
    prim_shuffle_t shuffle;
    prim_term_t terms[2][PRIM_MAX_TERMS + 1];
    prim_dim_t step_cost; /* in quarter cycles */
} candidate_t;

/* False if it takes too many terms, or cannot cover a row. is_split: each half of a vector has a
 * window of its own. */
static bool make_candidate(const prim_shuffle_pattern_t *pattern, bool is_split,
                           candidate_t *candidate) {
    const prim_isa_t *isa = pattern->isa;
    prim_shuffle_t *shuffle = &candidate->shuffle;
    *shuffle = (prim_shuffle_t){.pattern_bytes = pattern->byte_count,
                                .step_repeats = isa->vector_bytes / pattern->byte_count,
                                .is_interleave = pattern->is_interleave};
    int counts[2] = {find_terms(pattern, is_split, 1, candidate->terms[0], &shuffle->forward.span)};
    if (counts[0])
        counts[1] = find_terms(pattern, is_split, -1, candidate->terms[1], &shuffle->backward.span);
    prim_dim_t forward, backward;
    if (!counts[1] || !prim_shuffle_count_steps(shuffle, pattern->repeat_count, isa->vector_bytes,
                                                &forward, &backward))
        return false;
    shuffle->term_count = (int)prim_max(counts[0], counts[1]);
    for (int direction = 0; direction < 2; direction++) {
        for (int t = counts[direction]; t < shuffle->term_count; t++) {
            candidate->terms[direction][t] = candidate->terms[direction][0];
            memset(candidate->terms[direction][t].mask, PRIM_SHUFFLE_ZERO, PRIM_WIDEST_VECTOR);
        }
    }
    for (int b = 0; pattern->is_interleave && b < pattern->byte_count; b++)
        shuffle->has_constants |= prim_lane_is_constant(&pattern->bytes[b]);
    const bool is_unrolled =
        shuffle->term_count <=
        (shuffle->has_constants ? PRIM_UNROLLED_TERMS_WITH_CONSTANTS : PRIM_UNROLLED_TERMS);
    shuffle->kernel = isa->shuffle[is_split][is_unrolled ? shuffle->term_count : 0];
    candidate->step_cost =
        3 + shuffle->term_count * ((is_split ? 4 : 2 * isa->shuffle_unit) + (is_unrolled ? 0 : 4));
    return true;
}

static bool has_aligned_pairs(const prim_shuffle_pattern_t *pattern) {
    if (pattern->byte_count % 2 != 0) return false;
    for (const prim_lane_t *low = pattern->bytes; low < pattern->bytes + pattern->byte_count;
         low += 2)
        if (!are_in_same_stream(low, low + 1) ||
            (low->slot != PRIM_ZERO_LANE &&
             (low[1].offset != low->offset + 1 || (low->offset | low->row_stride) % 2 != 0)))
            return false;
    return true;
}

prim_status_t prim_find_shuffle(const prim_shuffle_pattern_t *pattern, prim_arena_t *arena,
                                const prim_shuffle_t **shuffle) {
    *shuffle = nullptr;
    if (pattern->byte_count > pattern->isa->vector_bytes ||
        (pattern->isa->shuffle_unit == 2 && !has_aligned_pairs(pattern)))
        return PRIM_SUCCESS;
    for (const prim_lane_t *lane = pattern->bytes; lane < pattern->bytes + pattern->byte_count;
         lane++)
        if (lane->slot != PRIM_ZERO_LANE && lane->row_stride == 0 &&
            !(pattern->is_interleave && prim_lane_is_constant(lane)))
            return PRIM_SUCCESS;
    candidate_t whole, split, *best = make_candidate(pattern, false, &whole) ? &whole : nullptr;
    if (!pattern->is_interleave && pattern->isa->shuffle[1][0] &&
        make_candidate(pattern, true, &split) && (!best || split.step_cost <= best->step_cost))
        best = &split;
    /* A scalar move takes a cycle. */
    if (!best ||
        best->step_cost >= (prim_dim_t)4 * pattern->scalar_move_count * best->shuffle.step_repeats)
        return PRIM_SUCCESS;
    const size_t size = (size_t)best->shuffle.term_count * sizeof(prim_term_t);
    best->shuffle.forward.terms = prim_arena_copy(arena, best->terms[0], size);
    best->shuffle.backward.terms = prim_arena_copy(arena, best->terms[1], size);
    best->shuffle.bytes =
        prim_arena_copy(arena, pattern->bytes, (size_t)pattern->byte_count * sizeof(prim_lane_t));
    *shuffle = prim_arena_copy(arena, &best->shuffle, sizeof **shuffle);
    if (best->shuffle.forward.terms && best->shuffle.backward.terms && best->shuffle.bytes &&
        *shuffle)
        return PRIM_SUCCESS;
    return PRIM_NO_MEMORY("the plan");
}

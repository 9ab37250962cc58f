/* qsort() may allocate, which execution must not, and its mispredicted comparisons would cost more
 * than copying small tensors does. */
#include "common/interval.h"

#include <string.h>

constexpr int DIGIT_BITS = 8;
constexpr int DIGIT_COUNT = 1 << DIGIT_BITS;
/* Up to here, an insertion sort takes fewer instructions than two passes over the digits. */
constexpr size_t MAX_INSERTION_SORT_COUNT = 40;

static void sort_by_insertion(prim_interval_t *intervals, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const prim_interval_t interval = intervals[i];
        size_t index = i;
        for (; index > 0 && intervals[index - 1].first > interval.first; index--)
            intervals[index] = intervals[index - 1];
        intervals[index] = interval;
    }
}

static void sort_by_digit(const prim_interval_t *restrict from, size_t count, int shift,
                          prim_interval_t *restrict to) {
    size_t positions[DIGIT_COUNT] = {};
    for (size_t i = 0; i < count; i++)
        positions[(from[i].first >> shift) % DIGIT_COUNT]++;
    for (size_t digit = 0, total = 0; digit < DIGIT_COUNT; digit++) {
        const size_t digit_total = positions[digit];
        positions[digit] = total;
        total += digit_total;
    }
    for (size_t i = 0; i < count; i++)
        to[positions[(from[i].first >> shift) % DIGIT_COUNT]++] = from[i];
}

void prim_intervals_sort(prim_interval_t *intervals, size_t count, prim_interval_t *temporary) {
    size_t sorted = 1;
    while (sorted < count && intervals[sorted - 1].first <= intervals[sorted].first)
        sorted++;
    if (sorted >= count) return;
    if (count <= MAX_INSERTION_SORT_COUNT) {
        sort_by_insertion(intervals, count);
        return;
    }
    /* A least-significant-digit radix sort, over only the bits that differ. */
    uint64_t varying_bits = 0;
    for (size_t i = 1; i < count; i++)
        varying_bits |= intervals[i].first ^ intervals[0].first;
    prim_interval_t *from = intervals, *to = temporary;
    while (varying_bits != 0) {
        const int shift = __builtin_ctzll(varying_bits);
        sort_by_digit(from, count, shift, to);
        varying_bits &= ~((uint64_t)(DIGIT_COUNT - 1) << shift);
        from = to;
        to = to == temporary ? intervals : temporary;
    }
    if (from != intervals) memcpy(intervals, from, count * sizeof *intervals);
}

/* Half-open intervals of addresses, sorted in linear time and without allocation. */
#ifndef PRIM_COMMON_INTERVAL_H
#define PRIM_COMMON_INTERVAL_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t first, end;
    int id; /* the caller's */
} prim_interval_t;

/* By `first`. temporary: room for `count` intervals. */
void prim_intervals_sort(prim_interval_t *intervals, size_t count, prim_interval_t *temporary);

/* The number of sorted intervals, at least 1, that a chain of intersections joins to the first. */
static inline size_t prim_intervals_count_connected(const prim_interval_t *intervals,
                                                    size_t count) {
    size_t connected = 1;
    for (uint64_t end = intervals[0].end; connected < count && intervals[connected].first < end;
         connected++)
        if (intervals[connected].end > end) end = intervals[connected].end;
    return connected;
}

#endif

/* Watches the heap calls of the static library, which the linker's --wrap routes here. */
#ifndef TESTS_UNIT_HEAP_H
#define TESTS_UNIT_HEAP_H

#include <stddef.h>

typedef struct {
    int attempts;         /* calls that asked for memory */
    int live;             /* blocks allocated, less blocks freed */
    size_t bytes;         /* asked for, in all */
    ptrdiff_t live_bytes; /* usable bytes allocated, less those freed */
} heap_counts_t;

/* Attempt number `failing`, counted from 1, gets no memory. With 0, all succeed. */
void heap_watch(int failing);
heap_counts_t heap_stop(void);

#endif

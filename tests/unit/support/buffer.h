/* Bytes on the test engine, with host images of what they hold before and after a run. */
#ifndef TESTS_UNIT_BUFFER_H
#define TESTS_UNIT_BUFFER_H

#include "engine.h"

typedef enum {
    OWN_BUFFERS,   /* each tensor has a buffer, with guard bytes after it */
    ONE_BUFFER,    /* all sources and outputs have the same handle */
    AT_PAGE_START, /* the byte before each buffer faults */
    AT_PAGE_END    /* the byte after each buffer faults */
} placement_t;

typedef struct {
    prim_memory_t memory;
    size_t size;
    uint8_t *before, *after;
} buffer_t;

/* Both images start as noise that makes NaNs, or huge values, in the wider floating-point types. */
buffer_t *new_buffer(size_t size, placement_t placement);
/* Zeroed host pages between two protected ones. Only pages that are touched take up memory. */
uint8_t *map_pages(size_t size, placement_t placement);

uint64_t hash(uint64_t value);

#endif

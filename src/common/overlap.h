/* Finding the buffers of a call that overlap an output, without comparing all pairs. */
#ifndef PRIM_COMMON_OVERLAP_H
#define PRIM_COMMON_OVERLAP_H

#include "common/footprint.h"
#include "common/problem.h"

/* A slot that is not empty, at its handle. */
typedef struct {
    const prim_slot_t *slot;
    uintptr_t space, address;          /* buffers in different spaces never overlap */
    const prim_footprint_t *footprint; /* NULL on entry; the search caches it here */
} prim_buffer_t;

/* Decides about an input or output that overlaps an output. It may be called again for a pair. */
typedef prim_status_t prim_overlap_handler_t(void *context, const prim_buffer_t *buffer,
                                             const prim_buffer_t *output);

/* Calls `handle` for each pair that shares a nibble, unless both are inputs, and stops at the first
 * failure. The first output_count buffers are the outputs. Fails if irregular views would take
 * much longer to compare than to write. */
prim_status_t prim_find_overlaps(prim_buffer_t *buffers, int count, int output_count,
                                 prim_arena_t *arena, prim_overlap_handler_t *handle,
                                 void *context);

#endif

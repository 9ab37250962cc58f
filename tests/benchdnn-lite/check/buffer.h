/* Memory on any engine, with space around a tensor for guards and misalignment. */
#ifndef BENCHDNN_BUFFER_H
#define BENCHDNN_BUFFER_H

#include "result.h"

#define GUARD_BYTES 256

/* Starts as {0}, and may be destroyed in that state. */
typedef struct {
    prim_engine_t engine;
    prim_memory_t storage; /* all `total` bytes */
    void *handle;          /* of byte `lead`, where the tensor starts */
    uint8_t *host;         /* the storage, where it is the CPU's */
    uint8_t *mapped;       /* the storage, while it is mapped */
    size_t lead, total;
} buffer_t;

/* Whether this engine's handles are addresses, so that a tensor can start inside its storage. */
bool engine_has_addresses(prim_engine_t engine);
/* Whether the host can spare that much memory now. */
bool host_has_free_memory(double bytes);
/* From 4 MiB, as NumPy does, so that prim, the copy and the peers are timed on like memory. */
void prefer_huge_pages(void *buffer, size_t bytes);

/* shift: bytes past an aligned address. Unguarded storage ends with the tensor, so that
 * sanitizers see a read beyond it. */
bool buffer_create(buffer_t *buffer, prim_engine_t engine, size_t bytes, size_t shift, bool guarded,
                   result_t *result);
bool buffer_map(buffer_t *buffer, result_t *result);
bool buffer_unmap(buffer_t *buffer, result_t *result);
/* Repeats a pattern from the tensor's first byte to the end of the storage, which is not mapped.
 * On a device, only the pattern crosses the bus, and kernels on the stream copy it; with a NULL
 * stream, the host writes it all and no kernel is launched. */
bool buffer_fill_periodically(buffer_t *buffer, prim_stream_t stream, const uint8_t *pattern,
                              size_t pattern_bytes, result_t *result);
void buffer_destroy(buffer_t *buffer);

#endif

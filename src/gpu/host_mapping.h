/* Mapping through a copy on the host. Both calls wait for native_stream, an engine's own queue. */
#ifndef PRIM_GPU_HOST_MAPPING_H
#define PRIM_GPU_HOST_MAPPING_H

#include <prim/prim.h>

[[nodiscard]] prim_status_t prim_map_host_copy(prim_memory_t memory, void *native_stream,
                                               void **mapped);
/* Writes back only the descriptor's elements and padding: the rest may be another view's, and
 * newer on the device. Frees the copy. */
[[nodiscard]] prim_status_t prim_unmap_host_copy(prim_memory_t memory, void *native_stream,
                                                 void *mapped);

#endif

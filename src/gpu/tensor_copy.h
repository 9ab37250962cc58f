/* A tensor's elements and padding as the strided copies that a driver can do. */
#ifndef PRIM_GPU_TENSOR_COPY_H
#define PRIM_GPU_TENSOR_COPY_H

#include "gpu/device.h"

typedef prim_status_t prim_copy_visitor_t(void *context, const prim_copy_t *copy);

/* base: the direction, and the addresses to which the descriptors' offsets add. The descriptors
 * differ at most in their offsets and in the magnitudes of their strides, and agree on each 4-bit
 * element's position within a byte. Gaps of up to max_gap elements that both have are copied too.
 */
[[nodiscard]] prim_status_t prim_visit_tensor_copies(const prim_copy_t *base,
                                                     const prim_memory_desc_t *host_md,
                                                     const prim_memory_desc_t *device_md,
                                                     prim_dim_t max_gap, prim_copy_visitor_t *visit,
                                                     void *context);

/* The visitor that enqueues each copy. context: the prim_stream_t. */
[[nodiscard]] prim_status_t prim_enqueue_copy(void *context, const prim_copy_t *copy);

/* Whether a 4-bit tensor may own only one nibble of some byte. md is not empty. */
bool prim_md_has_partial_bytes(const prim_memory_desc_t *md);

#endif

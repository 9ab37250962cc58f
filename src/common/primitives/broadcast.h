/* NumPy's rule for broadcasting one tensor to another's dims. */
#ifndef PRIM_COMMON_PRIMITIVES_BROADCAST_H
#define PRIM_COMMON_PRIMITIVES_BROADCAST_H

#include <prim/prim.h>

/* md's dims line up with dst's last ones, and each must be equal or 1. name: md's parameter. */
[[nodiscard]] prim_status_t prim_check_broadcast(const char *name, const prim_memory_desc_t *md,
                                                 int dst_ndims, const prim_dim_t *dst_dims);

#endif

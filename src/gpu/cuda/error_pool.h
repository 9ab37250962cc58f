/* An engine's error records, in pinned host memory, so that a wait reads them with no driver call.
 *
 * A record belongs to a native stream, whichever prim stream wraps it, and stays valid until the
 * engine is destroyed. One more record serves all graphs, as they can replay on any stream. */
#ifndef PRIM_GPU_CUDA_ERROR_POOL_H
#define PRIM_GPU_CUDA_ERROR_POOL_H

#include "gpu/cuda/driver.h"

#include <pthread.h>

/* All zero is a pool that can only be destroyed. */
typedef struct {
    struct prim_error_page *pages; /* the first holds the graphs' record */
    pthread_mutex_t lock;
    _Atomic bool is_used;
} prim_error_pool_t;

/* These three need the engine's context current, in relaxed capture mode. Without has_context,
 * destruction leaves the pinned memory to the driver. */
[[nodiscard]] prim_status_t prim_error_pool_init(prim_error_pool_t *pool);
void prim_error_pool_destroy(prim_error_pool_t *pool, bool has_context);
[[nodiscard]] prim_status_t prim_error_pool_get_record(prim_error_pool_t *pool, CUstream stream,
                                                       bool is_capturing, void **device_address);

/* Reports and clears the record of an idle stream, or else that of the graphs. */
[[nodiscard]] prim_status_t prim_error_pool_check(prim_error_pool_t *pool, CUstream stream);
/* Before a stream's destruction: waits for it if it has a record, and makes that reusable. */
void prim_error_pool_release(prim_error_pool_t *pool, CUstream stream);

#endif

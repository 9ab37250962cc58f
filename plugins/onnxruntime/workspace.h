/* What a kernel needs to itself while it runs. Any number of threads may run one session, and a
 * prim stream serves one thread at a time, so each call borrows a workspace from a pool. */
#ifndef PLUGIN_WORKSPACE_H
#define PLUGIN_WORKSPACE_H

#include "ort.h"

#include <stdatomic.h>

typedef struct {
    prim_stream_t stream;
    void *scratch;
    size_t scratch_size;
} workspace_t;

/* Calls beyond this many at once create a workspace and destroy it. */
#define MAX_IDLE_WORKSPACES 256

typedef struct {
    prim_engine_t engine;
    _Atomic(workspace_t *) idle[MAX_IDLE_WORKSPACES];
} pool_t;

OrtStatus *pool_acquire(pool_t *pool, workspace_t **workspace);
void pool_release(pool_t *pool, workspace_t *workspace);
/* Destroys the idle workspaces and the engine. */
void pool_destroy(pool_t *pool);

/* Valid until the next request. */
OrtStatus *workspace_get_scratch(workspace_t *workspace, size_t size, void **scratch);

#endif

#include "workspace.h"

static void destroy(workspace_t *workspace) {
    if (!workspace) return;
    prim_stream_destroy(workspace->stream);
    free(workspace->scratch);
    free(workspace);
}

OrtStatus *pool_acquire(pool_t *pool, workspace_t **workspace) {
    for (size_t i = 0; i < COUNT_OF(pool->idle); i++) {
        if (!atomic_load_explicit(&pool->idle[i], memory_order_relaxed)) continue;
        *workspace = atomic_exchange(&pool->idle[i], nullptr);
        if (*workspace) return nullptr;
    }
    workspace_t *created = calloc(1, sizeof *created);
    if (!created) return report_out_of_memory();
    OrtStatus *status = convert_status(prim_stream_create(&created->stream, pool->engine));
    if (status)
        destroy(created);
    else
        *workspace = created;
    return status;
}

void pool_release(pool_t *pool, workspace_t *workspace) {
    for (size_t i = 0; i < COUNT_OF(pool->idle); i++) {
        workspace_t *expected = nullptr;
        if (atomic_compare_exchange_strong(&pool->idle[i], &expected, workspace)) return;
    }
    destroy(workspace);
}

void pool_destroy(pool_t *pool) {
    for (size_t i = 0; i < COUNT_OF(pool->idle); i++)
        destroy(pool->idle[i]);
    prim_engine_destroy(pool->engine);
}

OrtStatus *workspace_get_scratch(workspace_t *workspace, size_t size, void **scratch) {
    if (size > workspace->scratch_size) {
        void *larger = malloc(size);
        if (!larger) return report_out_of_memory();
        free(workspace->scratch);
        workspace->scratch = larger;
        workspace->scratch_size = size;
    }
    *scratch = workspace->scratch;
    return nullptr;
}

#include "common/engine.h"
#include "common/error.h"

#include <stdlib.h>

/* Holds an immediate call's plan for 16 tensors, blocked ones too, or the arguments of 100,000.
 * Pages that are never touched cost nothing. */
constexpr size_t INITIAL_WORKSPACE_BYTES = 1 << 20;

/* A workspace or scratchpad up to this size stays until the stream is destroyed. A larger one stays
 * only while calls that need it recur, at most RETENTION_CALL_COUNT calls apart. */
constexpr size_t MAX_RETAINED_BYTES = 16 << 20;
constexpr int RETENTION_CALL_COUNT = 16;

static prim_status_t create_stream(prim_stream_t *stream, prim_engine_t engine,
                                   void *const *native) {
    PRIM_REQUIRE("stream", stream);
    PRIM_REQUIRE("stream", engine);
    const prim_backend_t *backend = engine->backend;
    if (native && *native && !backend->open_stream)
        return PRIM_INVALID("stream: the %s engine has no native streams", backend->name);
    prim_stream_t created = calloc(1, sizeof *created);
    if (!created) return PRIM_NO_MEMORY("a stream");
    created->engine = engine;
    created->borrows_native = native != NULL;
    prim_status_t status = PRIM_SUCCESS;
    if (!prim_arena_grow(&created->workspace, INITIAL_WORKSPACE_BYTES))
        status = PRIM_NO_MEMORY("a stream");
    else if (backend->open_stream)
        status = backend->open_stream(created, native);
    if (status != PRIM_SUCCESS) {
        prim_arena_free(&created->workspace);
        free(created);
        return status;
    }
    prim_engine_retain(engine);
    *stream = created;
    return PRIM_SUCCESS;
}

prim_status_t prim_stream_create(prim_stream_t *stream, prim_engine_t engine) {
    return create_stream(stream, engine, NULL);
}

prim_status_t prim_stream_create_from_native(prim_stream_t *stream, prim_engine_t engine,
                                             void *native) {
    return create_stream(stream, engine, &native);
}

prim_status_t prim_stream_get_native(prim_stream_t stream, void **native) {
    PRIM_REQUIRE("get native", stream);
    PRIM_REQUIRE("get native", native);
    *native = stream->native;
    return PRIM_SUCCESS;
}

/* No work that uses it may be pending. */
static void free_scratchpad(prim_stream_t stream) {
    if (stream->scratchpad) stream->engine->backend->free(stream->engine, stream->scratchpad);
    stream->scratchpad = nullptr;
    stream->scratchpad_size = 0;
    stream->frees_scratchpad_when_idle = false;
}

prim_status_t prim_stream_wait(prim_stream_t stream) {
    PRIM_REQUIRE("wait", stream);
    const prim_backend_t *backend = stream->engine->backend;
    PRIM_TRY(prim_stream_synchronize(stream));
    if (stream->frees_scratchpad_when_idle) free_scratchpad(stream);
    return backend->check_device_errors ? backend->check_device_errors(stream) : PRIM_SUCCESS;
}

static prim_status_t set_threading(prim_stream_t stream, prim_threading_t threading) {
    PRIM_REQUIRE("threads", stream);
    if (stream->engine->kind != PRIM_CPU)
        return PRIM_INVALID("threads: the stream is on the %s engine, not the CPU",
                            stream->engine->backend->name);
    if (threading.nthreads < 0)
        return PRIM_INVALID("threads: the thread count is negative (%d)", threading.nthreads);
    stream->threading = threading;
    return PRIM_SUCCESS;
}

prim_status_t prim_stream_set_max_threads(prim_stream_t stream, int max_threads) {
    return set_threading(stream, (prim_threading_t){.nthreads = max_threads});
}

prim_status_t prim_stream_set_parallel_for(prim_stream_t stream, prim_parallel_for_t *parallel_for,
                                           void *context, int nthreads) {
    PRIM_REQUIRE("threads", parallel_for);
    return set_threading(
        stream,
        (prim_threading_t){.parallel_for = parallel_for, .context = context, .nthreads = nthreads});
}

prim_status_t prim_stream_set_worker(prim_stream_t stream, int worker, int nworkers) {
    if (worker < 0 || worker >= nworkers)
        return PRIM_INVALID("threads: worker %d is not one of %d (nworkers)", worker, nworkers);
    return set_threading(
        stream, (prim_threading_t){.nthreads = nworkers, .is_worker = true, .worker = worker});
}

prim_status_t prim_stream_reserve_scratchpad(prim_stream_t stream, size_t bytes) {
    stream->scratchpad_used = bytes;
    stream->frees_scratchpad_when_idle = false;
    if (bytes <= stream->scratchpad_size) return PRIM_SUCCESS;
    if (stream->scratchpad) PRIM_TRY(prim_stream_synchronize(stream));
    free_scratchpad(stream);
    void *allocated;
    PRIM_TRY(stream->engine->backend->allocate(stream->engine, bytes, &allocated));
    stream->scratchpad = allocated;
    stream->scratchpad_size = bytes;
    return PRIM_SUCCESS;
}

/* Counts one call, and says whether to free a buffer after it. The first large call frees its
 * memory and the second keeps it, so a single one leaves nothing and a series allocates twice. */
static bool update_retention(int *calls_left, size_t capacity, size_t used) {
    const bool follows_large_call = *calls_left > 0;
    if (used > MAX_RETAINED_BYTES && used > capacity / 4) {
        *calls_left = RETENTION_CALL_COUNT;
        return !follows_large_call;
    }
    *calls_left -= follows_large_call;
    return *calls_left == 0 && capacity > MAX_RETAINED_BYTES;
}

void prim_stream_end_call(prim_stream_t stream) {
    prim_arena_t *workspace = &stream->workspace;
    const size_t workspace_used = workspace->used_capacity;
    prim_arena_reset(workspace);
    if ((workspace->capacity > MAX_RETAINED_BYTES || stream->workspace_calls_left > 0) &&
        update_retention(&stream->workspace_calls_left, workspace->capacity, workspace_used))
        prim_arena_trim(workspace, MAX_RETAINED_BYTES);
    if (stream->scratchpad_size <= MAX_RETAINED_BYTES && stream->scratchpad_calls_left == 0) return;
    stream->frees_scratchpad_when_idle |= update_retention(
        &stream->scratchpad_calls_left, stream->scratchpad_size, stream->scratchpad_used);
    stream->scratchpad_used = 0;
    /* A device's call must not block, so there prim_stream_wait() frees it. */
    if (stream->frees_scratchpad_when_idle && !stream->engine->backend->wait)
        free_scratchpad(stream);
}

void prim_stream_destroy(prim_stream_t stream) {
    if (!stream) return;
    const prim_backend_t *backend = stream->engine->backend;
    if (stream->scratchpad && !prim_stream_is_capturing(stream))
        (void)prim_stream_synchronize(stream);
    if (backend->close_stream) backend->close_stream(stream);
    free_scratchpad(stream);
    prim_arena_free(&stream->workspace);
    prim_engine_destroy(stream->engine);
    free(stream);
}

/* Engines, streams and memory, and the table through which a back end serves them. */
#ifndef PRIM_COMMON_ENGINE_H
#define PRIM_COMMON_ENGINE_H

#include "common/arena.h"

#include <prim/prim.h>
#include <stdatomic.h>

struct prim_impl;

/* Where a handle points. Handles in different spaces never overlap. Zeroed before `locate`. */
typedef struct {
    const void *space;
    uintptr_t address;
    uintptr_t host_address; /* of a buffer that wraps host memory, where it then lies; else 0 */
    bool is_read_only, is_write_only; /* for kernels */
} prim_location_t;

/* Entries marked optional may be NULL. */
typedef struct {
    const char *name;                     /* as benchdnn-lite's --engine spells it */
    const struct prim_impl *const *impls; /* best first; ends with NULL */
    size_t (*count)(void);
    /* Sets engine->state, and engine->context. A device takes the engine's native handles where
     * there are any, and else sets them. On failure it leaves nothing to close. */
    prim_status_t (*open)(prim_engine_t engine);
    void (*close)(prim_engine_t engine);

    /* Optional, where work is done on return. native: NULL to create a queue of the stream's own.
     */
    prim_status_t (*open_stream)(prim_stream_t stream, void *const *native);
    prim_status_t (*wait)(prim_stream_t stream);
    void (*close_stream)(prim_stream_t stream);
    /* Optional. Work on the stream is being recorded into a graph, and not run. */
    bool (*is_capturing)(prim_stream_t stream);
    /* With is_capturing. Memory that the graph under capture owns, for one call's scratchpad. */
    prim_status_t (*allocate_in_graph)(prim_stream_t stream, size_t bytes, void **handle);
    prim_status_t (*free_in_graph)(prim_stream_t stream, void *handle);
    /* Optional. After the user's wait, reports and clears an error that a kernel found. */
    prim_status_t (*check_device_errors)(prim_stream_t stream);

    prim_status_t (*allocate)(prim_engine_t engine, size_t bytes, void **handle);
    void (*free)(prim_engine_t engine, void *handle);
    /* Optional, where the host can use a handle as it is. The memory is not empty. */
    prim_status_t (*map_memory)(prim_memory_t memory, void **mapped);
    prim_status_t (*unmap_memory)(prim_memory_t memory, void *mapped);
    /* Optional, where handles are addresses. Refuses a handle that lacks bytes [first, end). */
    prim_status_t (*locate)(prim_engine_t engine, void *handle, prim_dim_t first, prim_dim_t end,
                            prim_location_t *location);
} prim_backend_t;

/* By kind; NULL where a back end was not built. Defined in src/backends.c. */
extern const prim_backend_t *const prim_backends[PRIM_OPENCL + 1];

struct prim_engine {
    const prim_backend_t *backend;
    prim_engine_kind_t kind;
    size_t index;
    int device_index;    /* prim_engine_get_device_index(); `open` may set it */
    const void *context; /* engines of one kind and context can use each other's objects */
    void *state;         /* the back end's */
    void *native_device, *native_context;
    bool verbose;
    atomic_long references;
};

/* Whose threads a CPU stream runs on. All zero is the library's pool. */
typedef struct {
    prim_parallel_for_t *parallel_for;
    void *context;
    int nthreads; /* the cap, the caller's pool's size, or the workers; 0 where it is open */
    bool is_worker;
    int worker;
} prim_threading_t;

struct prim_stream {
    prim_engine_t engine;
    prim_threading_t threading;
    void *native;           /* a device's queue */
    void *state;            /* the back end's */
    bool borrows_native;    /* the caller created it */
    prim_arena_t workspace; /* host memory for one call's plan and arguments */
    void *scratchpad;       /* in the engine's memory */
    size_t scratchpad_size;
    /* The state of the retention policy in stream.c. */
    size_t scratchpad_used; /* by the current call */
    int workspace_calls_left, scratchpad_calls_left;
    bool frees_scratchpad_when_idle;
};

struct prim_memory {
    void *handle;
    prim_engine_t engine;
    uint64_t fingerprint; /* md's, beside the rest of what execution reads */
    void *allocated;
    prim_memory_desc_t md;
};

prim_engine_t prim_engine_retain(prim_engine_t engine);

static inline bool prim_engines_match(prim_engine_t a, prim_engine_t b) {
    return a == b || (a->kind == b->kind && a->context == b->context);
}

static inline bool prim_stream_is_capturing(prim_stream_t stream) {
    const prim_backend_t *backend = stream->engine->backend;
    return backend->is_capturing && backend->is_capturing(stream);
}

/* Waits for the stream's work, and leaves device errors for prim_stream_wait() to report. */
static inline prim_status_t prim_stream_synchronize(prim_stream_t stream) {
    const prim_backend_t *backend = stream->engine->backend;
    return backend->wait ? backend->wait(stream) : PRIM_SUCCESS;
}

/* Grows the stream's library-mode scratchpad to at least this size. Not under graph capture. */
prim_status_t prim_stream_reserve_scratchpad(prim_stream_t stream, size_t bytes);

/* Ends every call that may have used the workspace, which is empty afterwards. Frees the memory of
 * an unusually large call. */
void prim_stream_end_call(prim_stream_t stream);

/* An integer environment variable. `value` keeps its default when it is unset or empty. */
prim_status_t prim_read_setting(const char *name, prim_dim_t min, prim_dim_t max,
                                prim_dim_t *value);

#endif

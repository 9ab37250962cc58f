/* The caller's threads, in place of the library's. */
#ifndef BENCHDNN_CALLER_THREADS_H
#define BENCHDNN_CALLER_THREADS_H

#include "result.h"

typedef enum { LIBRARY_THREADS, PARALLEL_FOR_THREADS, WORKER_THREADS } threading_mode_t;

/* Starts as {0}, which leaves the threads to the library. */
typedef struct {
    threading_mode_t kind;
    int size;
    bool is_concurrent; /* otherwise the parts run one after another, out of order */
} caller_threads_t;

/* Makes one call of the library's on this stream. */
typedef prim_status_t stream_call_t(const void *context, prim_stream_t stream);

/* "library", or "parts:N" or "workers:N" with an optional ":at-once". */
bool parse_caller_threads(const char *text, caller_threads_t *threads);
/* Does the whole call, on new streams of a CPU engine. False once it has concluded the result. */
bool run_with_caller_threads(const caller_threads_t *threads, prim_engine_t engine,
                             stream_call_t *call, const void *context, result_t *result);

#endif

#include "caller_threads.h"

#include "parallel_for.h"

#include <stdatomic.h>
#include <string.h>

#define MAX_THREAD_COUNT 256

bool parse_caller_threads(const char *text, caller_threads_t *threads) {
    arena_t arena = {0};
    list_t fields = split_text(&arena, text, ':');
    int kind;
    int schedule;
    int64_t size = 0;
    bool ok = parse_choice(fields.items[0], "library|parts|workers", &kind);
    if (ok && (kind == LIBRARY_THREADS ? fields.count > 1 : fields.count < 2 || fields.count > 3))
        ok = FAIL("expected library, parts:N[:at-once] or workers:N[:at-once]");
    ok = ok && (fields.count < 2 || parse_integer(fields.items[1], 1, MAX_THREAD_COUNT, &size)) &&
         (fields.count < 3 || parse_choice(fields.items[2], "at-once", &schedule));
    if (ok) *threads = (caller_threads_t){(threading_mode_t)kind, (int)size, fields.count == 3};
    arena_free(&arena);
    return ok;
}

static prim_parallel_for_t *get_parallel_for(const caller_threads_t *threads) {
    return threads->is_concurrent ? run_on_new_threads : run_out_of_order;
}

typedef struct {
    const caller_threads_t *threads;
    prim_engine_t engine;
    stream_call_t *call;
    const void *context;
    result_t *result;
    atomic_flag has_failed;
} threaded_call_t;

static int run_parallel_for(void *context, size_t part_count, void (*run)(void *, size_t),
                            void *job) {
    threaded_call_t *threaded_call = context;
    threaded_call->result->caller_task_count += (int64_t)part_count;
    return get_parallel_for(threaded_call->threads)(nullptr, part_count, run, job);
}

/* The first to fail reports, since the library's message is on its own thread. */
static void call_on_new_stream(void *job, size_t worker) {
    threaded_call_t *threaded_call = job;
    const caller_threads_t *threads = threaded_call->threads;
    prim_stream_t stream = NULL;
    prim_status_t status = prim_stream_create(&stream, threaded_call->engine);
    if (status == PRIM_SUCCESS)
        status = threads->kind == WORKER_THREADS
                     ? prim_stream_set_worker(stream, (int)worker, threads->size)
                     : prim_stream_set_parallel_for(stream, run_parallel_for, threaded_call,
                                                    threads->size);
    if (status == PRIM_SUCCESS) status = threaded_call->call(threaded_call->context, stream);
    if (status != PRIM_SUCCESS && !atomic_flag_test_and_set(&threaded_call->has_failed))
        result_accept(threaded_call->result, status);
    prim_stream_destroy(stream);
}

bool run_with_caller_threads(const caller_threads_t *threads, prim_engine_t engine,
                             stream_call_t *call, const void *context, result_t *result) {
    threaded_call_t threaded_call = {threads, engine, call, context, result, ATOMIC_FLAG_INIT};
    if (threads->kind == PARALLEL_FOR_THREADS) {
        call_on_new_stream(&threaded_call, 0);
    } else {
        int error = get_parallel_for(threads)(nullptr, (size_t)threads->size, call_on_new_stream,
                                              &threaded_call);
        if (error) return CONCLUDE(result, FAILED, "cannot start a thread: %s", strerror(error));
        result->caller_task_count += threads->size;
    }
    return !atomic_flag_test_and_set(&threaded_call.has_failed);
}

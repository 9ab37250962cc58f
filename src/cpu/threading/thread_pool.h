/* The library's thread pool: TBB's, or the calling thread alone in a build without it. */
#ifndef PRIM_CPU_THREADING_THREAD_POOL_H
#define PRIM_CPU_THREADING_THREAD_POOL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PRIM_MAX_THREADS = 4096 };

/* How many threads a region started on this thread can use, up to PRIM_MAX_THREADS. */
int prim_thread_pool_get_size(void);

/* Runs each of up to PRIM_MAX_THREADS partitions once, on at most max_threads threads, the caller's
 * included. It cannot fail: it makes do with the threads that it can start. A partition goes to
 * the same thread each time where it can, so that caches stay warm. */
void prim_thread_pool_run(int max_threads, int partition_count,
                          void (*run)(void *job, size_t partition), void *job);

#ifdef __cplusplus
}
#endif

#endif

#include "copy.h"

#include "buffer.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define PAGE 4096
#define MIN_BYTES_TO_TRY_ALL (16 << 10) /* below it, one thread's memcpy always wins */
#define MAX_CACHED_BYTES (128 << 20)
#define SPINS_BEFORE_YIELD 4096

typedef void *(*copier_t)(void *dst, const void *src, size_t bytes);

/* Its threads spin, for the lowest latency, and so live only while they are being timed. */
typedef struct {
    _Alignas(64) atomic_long started; /* copies; negative to stop the threads */
    copier_t copier;
    const char *src;
    char *dst;
    size_t bytes;
    int nthreads;
    atomic_int next_id;
    _Alignas(64) atomic_long finished; /* partitions, by the other threads */
} copy_pool_t;

#ifdef __x86_64__
__attribute__((target("avx"))) static void *copy_nontemporal(void *dst, const void *src,
                                                             size_t bytes) {
    size_t vectors = bytes / sizeof(__m256i);
    for (size_t i = 0; i < vectors; i++)
        _mm256_stream_si256((__m256i *)dst + i, _mm256_load_si256((const __m256i *)src + i));
    _mm_sfence();
    return memcpy((__m256i *)dst + vectors, (const __m256i *)src + vectors,
                  bytes % sizeof(__m256i));
}

static copier_t get_nontemporal_copier(void) {
    return __builtin_cpu_supports("avx") ? copy_nontemporal : NULL;
}
#else
static copier_t get_nontemporal_copier(void) {
    return NULL;
}
#endif

static int get_thread_limit(void) {
    int64_t cores = count_usable_cores();
    const char *text = getenv("PRIM_NUM_THREADS");
    int64_t cap;
    return (int)(text && parse_integer(text, 1, cores, &cap) ? cap : cores);
}

static size_t get_partition_start(const copy_pool_t *pool, int id) {
    return id == pool->nthreads ? pool->bytes : pool->bytes / PAGE * id / pool->nthreads * PAGE;
}

static void copy_partition(const copy_pool_t *pool, int id) {
    size_t start = get_partition_start(pool, id);
    pool->copier(pool->dst + start, pool->src + start, get_partition_start(pool, id + 1) - start);
}

static void yield_periodically(unsigned spins) {
    if (spins % SPINS_BEFORE_YIELD == 0) sched_yield();
}

static void *run_copy_worker(void *context) {
    copy_pool_t *pool = context;
    int id = ++pool->next_id;
    for (long done = 0;; done++) {
        for (unsigned spins = 1; pool->started == done; spins++)
            yield_periodically(spins);
        if (pool->started < 0) return NULL;
        copy_partition(pool, id);
        pool->finished++;
    }
}

static void copy_in_parallel(copy_pool_t *pool) {
    long partition_count = ++pool->started * (pool->nthreads - 1);
    copy_partition(pool, 0);
    for (unsigned spins = 1; pool->finished != partition_count; spins++)
        yield_periodically(spins);
}

static double time_calls(void *context, int64_t calls) {
    copy_pool_t *pool = context;
    double start = get_seconds();
    for (int64_t i = 0; i < calls; i++) {
        if (pool->nthreads > 1)
            copy_in_parallel(pool);
        else
            pool->copier(pool->dst, pool->src, pool->bytes);
    }
    return get_seconds() - start;
}

static void evict(void *context) {
    const copy_pool_t *pool = context;
    evict_from_caches(pool->src, pool->bytes);
    evict_from_caches(pool->dst, pool->bytes);
}

static double time_copy_pool(copy_pool_t *pool, int requested_thread_count,
                             const budget_t *budget) {
    pthread_t threads[CPU_SETSIZE];
    int workers = 0;
    while (workers + 1 < requested_thread_count &&
           pthread_create(&threads[workers], NULL, run_copy_worker, pool) == 0)
        workers++;
    pool->nthreads = workers + 1;
    timing_t timing = {0};
    time_round(&(benchmark_target_t){pool, time_calls, evict}, budget, &timing);
    pool->started = -1;
    for (int i = 0; i < workers; i++)
        pthread_join(threads[i], NULL);
    return timing.median;
}

/* Kept between calls, since touching fresh pages takes longer than the copies do. */
static char *cached_buffer;
static size_t cached_bytes;

static char *resize_buffer(size_t bytes) {
    free(cached_buffer);
    cached_buffer = bytes ? aligned_alloc(PAGE, bytes) : NULL;
    cached_bytes = cached_buffer ? bytes : 0;
    prefer_huge_pages(cached_buffer, bytes);
    return cached_buffer ? memset(cached_buffer, 1, bytes) : NULL;
}

double time_host_copy(size_t bytes, const budget_t *budget) {
    size_t half = (bytes / PAGE + 1) * PAGE;
    if (cached_bytes < 2 * half && !resize_buffer(2 * half)) return NAN;
    bool try_all = bytes >= MIN_BYTES_TO_TRY_ALL;
    const copier_t copiers[] = {memcpy, get_nontemporal_copier()};
    const int thread_counts[] = {1, get_thread_limit()};
    int copier_count = try_all && copiers[1] ? 2 : 1;
    int ncounts = try_all && thread_counts[1] > 1 ? 2 : 1;
    budget_t variant_budget = *budget;
    variant_budget.seconds /= copier_count * ncounts;

    double best = INFINITY;
    for (int t = 0; t < ncounts; t++) {
        for (int c = 0; c < copier_count; c++) {
            copy_pool_t pool = {.copier = copiers[c],
                                .src = cached_buffer,
                                .dst = cached_buffer + half,
                                .bytes = bytes};
            best = fmin(best, time_copy_pool(&pool, thread_counts[t], &variant_budget));
        }
    }
    if (cached_bytes > MAX_CACHED_BYTES) resize_buffer(0);
    return best;
}

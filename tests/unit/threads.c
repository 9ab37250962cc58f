/* One primitive on many threads. */
#include <pthread.h>

#include "support/job.h"
#include "support/pools.h"

enum { NTHREADS = 4, ROUNDS = 30 };

typedef struct {
    job_t *job;
    prim_stream_t stream;
    prim_status_t status;
    pthread_t thread;
} worker_t;

static void *execute_repeatedly(void *argument) {
    worker_t *worker = argument;
    for (int round = 0; round < ROUNDS && worker->status == PRIM_SUCCESS; round++)
        worker->status = job_execute(worker->job, worker->stream);
    return NULL;
}

static void *create_primitive(void *argument) {
    worker_t *worker = argument;
    prim_primitive_desc_t pd = NULL;
    worker->status = job_create_pd(worker->job, &pd);
    if (worker->status == PRIM_SUCCESS)
        worker->status = prim_primitive_create(&worker->job->primitive, pd);
    prim_primitive_desc_destroy(pd);
    return NULL;
}

static void *create_call_and_destroy(void *argument) {
    worker_t *worker = argument;
    for (int round = 0; round < ROUNDS && worker->status == PRIM_SUCCESS; round++) {
        create_primitive(worker);
        if (worker->status != PRIM_SUCCESS) break;
        prim_primitive_destroy(worker->job->primitive);
        worker->status = job_call(worker->job, worker->stream);
    }
    return NULL;
}

static void start(worker_t *worker, job_t *job, void *(*work)(void *), prim_parallel_for_t *pool) {
    *worker = (worker_t){.job = job, .stream = new_stream()};
    if (pool) CHECK_OK(prim_stream_set_parallel_for(worker->stream, pool, NULL, 3));
    CHECK_INT(pthread_create(&worker->thread, NULL, work, worker), 0);
}

static void finish(worker_t *workers, int count) {
    for (int w = 0; w < count; w++)
        pthread_join(workers[w].thread, NULL);
    for (int w = 0; w < count; w++)
        CHECK_INT(workers[w].status, PRIM_SUCCESS);
}

/* Each thread has its own scale, so that state shared between threads would show in dst. */
static void check_concurrent_execution(bool user_scratchpad, prim_parallel_for_t *pool) {
    job_t *jobs[NTHREADS];
    for (int w = 0; w < NTHREADS; w++)
        jobs[w] = job_prepare(PROBLEM(CONCAT, "f32 8x5x40, s8 8x14x40", "f32 8x19x40 aBc16b",
                                      .axis = 1, .quants = {SCALES(DST, format("%d", w + 2))},
                                      .user_scratchpad = user_scratchpad));
    for (bool more = true; more;) {
        worker_t workers[NTHREADS];
        for (int w = 0; w < NTHREADS; w++) {
            job_instantiate(jobs[w]);
            jobs[w]->primitive = jobs[0]->primitive;
        }
        for (int w = 0; w < NTHREADS; w++)
            start(&workers[w], jobs[w],
                  w + 1 < NTHREADS ? execute_repeatedly : create_call_and_destroy, pool);
        finish(workers, NTHREADS);
        for (int w = 0; w < NTHREADS; w++) {
            job_check_result(jobs[w]);
            more = prim_primitive_desc_next_impl(jobs[w]->pd) == PRIM_SUCCESS;
        }
    }
}

TEST(threads, share_a_primitive_in_library_scratchpad_mode) {
    check_concurrent_execution(false, NULL);
}

TEST(threads, share_a_primitive_in_user_scratchpad_mode) {
    check_concurrent_execution(true, NULL);
}

TEST(threads, share_a_primitive_that_is_itself_threaded) {
    force_threads();
    check_concurrent_execution(false, NULL);
}

TEST(threads, share_a_primitive_on_pools_of_their_own) {
    skip_unless_cpu();
    force_threads();
    check_concurrent_execution(true, run_on_new_threads);
}

TEST(threads, a_primitive_outlives_the_thread_that_made_it) {
    job_t *first = JOB(CONCAT, "f32 2x3 *2", NULL), *second = JOB(CONCAT, "f32 2x3 *2", NULL);
    worker_t workers[2];
    start(&workers[0], first, create_primitive, NULL);
    finish(workers, 1);
    second->primitive = own_primitive(first->primitive);
    start(&workers[0], first, execute_repeatedly, NULL);
    start(&workers[1], second, execute_repeatedly, NULL);
    finish(workers, 2);
    job_check_result(first);
    job_check_result(second);
}

#include "parallel_for.h"

#include <pthread.h>

constexpr size_t MAX_THREADS = 256;

/* Runs every MAX_THREADS-th part from first_part on. */
typedef struct {
    void (*run)(void *job, size_t part);
    void *job;
    size_t first_part, part_count;
    pthread_t thread;
} worker_t;

static void *run_worker(void *argument) {
    const worker_t *worker = argument;
    for (size_t part = worker->first_part; part < worker->part_count; part += MAX_THREADS)
        worker->run(worker->job, part);
    return nullptr;
}

/* The calling thread only waits: it would finish short parts before the others began. */
int run_on_new_threads(void *, size_t part_count, void (*run)(void *job, size_t part), void *job) {
    worker_t workers[MAX_THREADS];
    size_t started_count = 0;
    int error = 0;
    while (started_count < part_count && started_count < MAX_THREADS && !error) {
        worker_t *worker = &workers[started_count];
        *worker = (worker_t){
            .run = run, .job = job, .first_part = started_count, .part_count = part_count};
        error = pthread_create(&worker->thread, nullptr, run_worker, worker);
        started_count += !error;
    }
    while (started_count > 0)
        pthread_join(workers[--started_count].thread, nullptr);
    return error;
}

/* Odd parts in descending order, then even ones in ascending order. */
int run_out_of_order(void *, size_t part_count, void (*run)(void *job, size_t part), void *job) {
    size_t odd_count = part_count / 2;
    for (size_t i = 0; i < part_count; i++)
        run(job, i < odd_count ? 2 * (odd_count - i) - 1 : 2 * (i - odd_count));
    return 0;
}

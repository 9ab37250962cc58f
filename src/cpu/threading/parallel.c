#include "cpu/threading/parallel.h"

#include "common/error.h"
#include "common/integer.h"
#include "cpu/threading/thread_pool.h"

int prim_parallel_count_partitions(const prim_cpu_t *cpu, const prim_threading_t *threading,
                                   prim_dim_t cost) {
    const prim_dim_t min_cost =
        threading->is_worker ? cpu->tuning.min_worker_cost : cpu->tuning.min_thread_cost;
    if (cost < 2 * min_cost || threading->nthreads == 1) return 1;
    const prim_dim_t max_count =
        prim_min(cost / min_cost, threading->nthreads ? threading->nthreads : INT32_MAX);
    if (threading->nthreads && (threading->is_worker || threading->parallel_for))
        return (int)max_count;
    if (cpu->max_threads) return (int)prim_min(max_count, cpu->max_threads);
    return (int)prim_min(max_count,
                         threading->parallel_for ? cpu->cpu_count : prim_thread_pool_get_size());
}

prim_status_t prim_parallel_run(const prim_cpu_t *cpu, const prim_threading_t *threading,
                                const prim_phase_t *phases, int phase_count) {
    for (const prim_phase_t *phase = phases; phase < phases + phase_count; phase++) {
        const int count = phase->partition_count;
        if (count <= 1 || threading->is_worker) {
            if (threading->worker < count) phase->run(phase->job, (size_t)threading->worker);
        } else if (!threading->parallel_for) {
            const int max_threads =
                (int)prim_min(threading->nthreads ? threading->nthreads : INT32_MAX,
                              cpu->max_threads ? cpu->max_threads : INT32_MAX);
            prim_thread_pool_run(max_threads, count, phase->run, phase->job);
        } else {
            const int result =
                threading->parallel_for(threading->context, (size_t)count, phase->run, phase->job);
            if (result != 0)
                return PRIM_FAIL(PRIM_RUNTIME_ERROR,
                                 "the caller's parallel_for returned %d for nparts = %d", result,
                                 count);
        }
    }
    return PRIM_SUCCESS;
}

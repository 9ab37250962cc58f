#include "tbb_shim.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>

int run_as_tbb_tasks(void * /*context*/, size_t nparts, void (*run)(void *, size_t), void *job) {
    const int nthreads = 4;
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, nthreads);
    tbb::task_arena(nthreads).execute([=] {
        tbb::parallel_for(
            size_t{0}, nparts, [=](size_t part) { run(job, part); }, tbb::simple_partitioner());
    });
    return 0;
}

void cancel_tbb_tasks(void) {
    tbb::task::current_context()->cancel_group_execution();
}

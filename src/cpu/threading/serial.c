#include "cpu/threading/thread_pool.h"

int prim_thread_pool_get_size(void) {
    return 1;
}

void prim_thread_pool_run(int /*max_threads*/, int partition_count,
                          void (*run)(void *job, size_t partition), void *job) {
    for (int partition = 0; partition < partition_count; partition++)
        run(job, (size_t)partition);
}

#include "cpu/threading/thread_probe.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    pthread_t thread;
    pid_t thread_id;
    pthread_mutex_t *exit_mutex;
} probe_t;

static void *wait_for_exit(void *argument) {
    probe_t *probe = argument;
    probe->thread_id = gettid();
    pthread_mutex_lock(probe->exit_mutex);
    pthread_mutex_unlock(probe->exit_mutex);
    return nullptr;
}

/* A joined thread counts against the limits until the kernel releases its id. The wait is bounded,
 * as a tracer can delay that. */
static void wait_until_released(pid_t thread_id) {
    constexpr int MAX_POLL_COUNT = 1000;
    constexpr useconds_t POLL_MICROSECONDS = 20;
    for (int poll = 0; poll < MAX_POLL_COUNT && syscall(SYS_tgkill, getpid(), thread_id, 0) == 0;
         poll++)
        usleep(POLL_MICROSECONDS);
}

int prim_count_startable_threads(int max_count, size_t stack_bytes) {
    probe_t *probes = calloc((size_t)max_count, sizeof *probes);
    if (!probes) return 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_mutex_t exit_mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&exit_mutex);
    int count = 0;
    for (; count < max_count; count++) {
        probes[count].exit_mutex = &exit_mutex;
        if (pthread_create(&probes[count].thread, &attributes, wait_for_exit, &probes[count]))
            break;
    }
    pthread_mutex_unlock(&exit_mutex);
    for (int i = 0; i < count; i++) {
        pthread_join(probes[i].thread, nullptr);
        wait_until_released(probes[i].thread_id);
    }
    pthread_attr_destroy(&attributes);
    free(probes);
    return count;
}

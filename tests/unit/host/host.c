/* prim inside a host process that forks, unloads it, cancels threads or limits them. The process
 * appears to have FAKE_CPU_COUNT CPUs, and counts its threads. Usage: prim-host-tests PLUGIN CASE
 */
#include "plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPORTED [[gnu::visibility("default")]]
#define CHECK(condition) ((condition) ? (void)0 : report_failure(__LINE__, #condition))
#define NEXT(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

enum { FAKE_CPU_COUNT = 8, SKIP_EXIT_CODE = 77, ROUND_COUNT = 20, TIMEOUT_SECONDS = 30 };

static atomic_int thread_count, peak_thread_count, thread_limit = INT_MAX; /* besides main */
static const char *plugin_path;
static run_transpose_t *run_transpose;

[[noreturn]] static void report_failure(int line, const char *condition) {
    (void)fprintf(stderr, "host.c:%d: %s is false\n", line, condition);
    _exit(1);
}

/* ---- Replacements for the C library's functions ---- */

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
EXPORTED long sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? FAKE_CPU_COUNT
                                                                        : NEXT(sysconf)(name);
}

EXPORTED int sched_getaffinity(pid_t /*pid*/, size_t size, cpu_set_t *mask) {
    CPU_ZERO_S(size, mask);
    for (size_t cpu = 0; cpu < FAKE_CPU_COUNT; cpu++)
        CPU_SET_S(cpu, size, mask);
    return 0;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*start)(void *), void *argument) {
    const int count = ++thread_count;
    if (count > thread_limit) {
        thread_count--;
        return EAGAIN;
    }
    int peak = peak_thread_count;
    while (peak < count && !atomic_compare_exchange_weak(&peak_thread_count, &peak, count)) {
    }
    return NEXT(pthread_create)(thread, attributes, start, argument);
}

EXPORTED int pthread_join(pthread_t thread, void **result) {
    const int status = NEXT(pthread_join)(thread, result);
    thread_count--;
    return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* ---- Cases ---- */

static void *load_plugin(void) {
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    CHECK(plugin);
    run_transpose = (run_transpose_t *)dlsym(plugin, "run_transpose");
    CHECK(run_transpose);
    return plugin;
}

static void run_rounds(int max_threads) {
    for (int round = 0; round < ROUND_COUNT; round++)
        CHECK(run_transpose(max_threads));
}

static void skip_without_pool(void) {
    if (peak_thread_count > 0) return;
    puts("skipped: this build has no thread pool");
    exit(SKIP_EXIT_CODE);
}

/* The child inherits locks that workers may hold, so it must not use the pool at all. */
static void test_fork(void) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        CHECK(run_transpose(round % 2 * 2));
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            alarm(TIMEOUT_SECONDS);
            thread_count = peak_thread_count = 0;
            exit(!run_transpose(0) || !run_transpose(3) || peak_thread_count > 0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void *run_once(void * /*argument*/) {
    CHECK(run_transpose(0));
    return nullptr;
}

/* The calling thread ends first, as its thread-local objects would keep the plugin loaded. */
static void test_unload(void *plugin) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, nullptr, run_once, nullptr) && !pthread_join(thread, nullptr));
    peak_thread_count--;
    skip_without_pool();
    CHECK(dlclose(plugin) == 0);
    CHECK(dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD));
    run_rounds(0);
}

static void *run_cancelled(void *is_correct) {
    pthread_cancel(pthread_self());
    *(bool *)is_correct = run_transpose(0) && run_transpose(2);
    pthread_testcancel();
    return nullptr;
}

static void test_cancellation(void) {
    pthread_t thread;
    bool is_correct = false;
    void *result;
    CHECK(!pthread_create(&thread, nullptr, run_cancelled, &is_correct));
    CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED && is_correct);
}

static void test_thread_cap(void) {
    run_rounds(2);
    skip_without_pool();
    CHECK(peak_thread_count == 1);
    run_rounds(0);
    CHECK(thread_count > 1);
}

static void test_thread_limit(int limit) {
    thread_limit = limit;
    run_rounds(0);
    run_rounds(2);
    if (limit > 0) skip_without_pool();
    CHECK(thread_count == limit);
}

static void test_late_thread_limit(void) {
    run_rounds(2);
    test_thread_limit(thread_count + 2);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    plugin_path = argv[1];
    void *plugin = load_plugin();
    const char *name = argv[2];
    if (!strcmp(name, "fork"))
        test_fork();
    else if (!strcmp(name, "unload"))
        test_unload(plugin);
    else if (!strcmp(name, "cancellation"))
        test_cancellation();
    else if (!strcmp(name, "thread_cap"))
        test_thread_cap();
    else if (!strcmp(name, "no_threads"))
        test_thread_limit(0);
    else if (!strcmp(name, "few_threads"))
        test_thread_limit(3);
    else if (!strcmp(name, "late_thread_limit"))
        test_late_thread_limit();
    else
        report_failure(__LINE__, "CASE is known");
}

/* A driver's threads do not survive fork(), so the child gets errors and never blocks. */
#include "support/job.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_fork_error(prim_status_t status) {
    return status != PRIM_SUCCESS && strstr(prim_last_error(), "fork()");
}

/* The number of calls that did not fail as they must. */
static int use_inherited_objects(const job_t *job, prim_stream_t stream, prim_memory_t memory) {
    prim_engine_t engine;
    prim_stream_t other_stream;
    prim_memory_t other_memory;
    void *mapped;
    const int unexpected_count =
        !is_fork_error(job_execute(job, stream)) + !is_fork_error(job_call(job, stream)) +
        !is_fork_error(prim_stream_wait(stream)) +
        !is_fork_error(prim_memory_map_data(memory, &mapped)) +
        !is_fork_error(prim_memory_create(&other_memory, prim_memory_get_md(memory), test_engine(),
                                          PRIM_MEMORY_ALLOCATE)) +
        !is_fork_error(prim_stream_create(&other_stream, test_engine())) +
        !is_fork_error(prim_engine_create(&engine, test_engine_kind(), 0)) +
        (prim_engine_get_count(test_engine_kind()) != 0);
    release_since(0);
    close_test_engine();
    return unexpected_count;
}

TEST(fork, the_child_gets_errors_and_the_parent_continues) {
    constexpr unsigned TIMEOUT_SECONDS = 60;
    const job_t *job = JOB(REORDER, "u8 100", "u8 100");
    prim_memory_t memory = new_memory(job->descs[0], PRIM_MEMORY_ALLOCATE);
    CHECK_OK(job_execute(job, test_stream()));
    const pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        _exit(use_inherited_objects(job, test_stream(), memory));
    }
    int wait_status;
    CHECK(child > 0 && waitpid(child, &wait_status, 0) == child);
    CHECK_INT(wait_status, 0);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

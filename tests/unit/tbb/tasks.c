/* Calls from inside TBB's tasks, on the pool that the library itself uses. */
#include "../support/job.h"
#include "tbb_shim.h"

enum { NTASKS = 16, ROUNDS = 20 };

typedef struct {
    job_t *jobs[NTASKS];
    prim_stream_t streams[NTASKS];
    bool cancels;
    _Atomic int failures, reentries;
} work_t;

static work_t *new_work(void) {
    skip_unless_cpu();
    force_threads();
    work_t *work = allocate(1, sizeof *work);
    for (int t = 0; t < NTASKS; t++) {
        work->jobs[t] = JOB(CONCAT, "f32 40x90 ba, s8 40x70", "f32 40x160", .axis = 1,
                            .quants = {SCALES(DST, format("%d", t + 2))});
        work->streams[t] = new_stream();
    }
    return work;
}

static void call_in_task(void *argument, size_t task) {
    static _Thread_local bool is_calling;
    work_t *work = argument;
    if (work->cancels) cancel_tbb_tasks();
    work->reentries += is_calling;
    is_calling = true;
    work->failures +=
        (task % 2 ? job_call : job_execute)(work->jobs[task], work->streams[task]) != PRIM_SUCCESS;
    is_calling = false;
}

static void run_and_check(work_t *work, int task_count) {
    for (int round = 0; round < ROUNDS; round++) {
        for (int t = 0; t < task_count; t++)
            job_reset(work->jobs[t]);
        run_as_tbb_tasks(NULL, task_count, call_in_task, work);
        CHECK_INT(work->failures, 0);
        for (int t = 0; t < task_count; t++)
            job_check_result(work->jobs[t]);
    }
}

/* A thread that began another task in mid-call would break a caller with a stream for each thread.
 */
TEST(tbb, calls_inside_tasks_work_and_are_not_reentered) {
    work_t *work = new_work();
    run_and_check(work, NTASKS);
    CHECK_INT(work->reentries, 0);
}

TEST(tbb, a_call_inside_a_cancelled_task_is_completed) {
    work_t *work = new_work();
    work->cancels = true;
    run_and_check(work, 1);
}

TEST(tbb, may_be_the_callers_pool) {
    const work_t *work = new_work();
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_as_tbb_tasks, NULL, 4));
    CHECK_OK(job_execute(work->jobs[0], test_stream()));
    job_check_result(work->jobs[0]);
}

/* When the library allocates, and what it does when it cannot. */
#include "../support/job.h"
#include "heap.h"

static void for_each_problem(void (*check)(const problem_t *)) {
    check(PROBLEM(REORDER, "f32 19x21x3", "s8 19x21x3 ABc4b16a4b",
                  .quants = {SCALES(DST, NULL, .mask = 1), ZERO_POINTS(DST, "1")}));
    check(PROBLEM(REORDER, "u4 70x90", "f16 70x90 ba"));
    check(PROBLEM(CUT_CONCAT, .quants = {SCALES(SRC, "2")}));
    check(PROBLEM(CONCAT, "f32 40x7 *15", "f32 40x105", .axis = 1));
    check(PROBLEM(CONCAT, "f32 2x21x3 aBc16b *15", "f32 2x315x3 aBc16b", .axis = 1));
    check(PROBLEM(STACK, "u8 70 *15", "u8 70x15", .axis = 1));
    check(PROBLEM(SPLIT, "f32 4x45", "f16 4x3 *15", .axis = 1));
    check(PROBLEM(UNSTACK, "f32 15x9", "f32 9 *15"));
    check(PROBLEM(SLICE, "f32 2x40x3 aBc16b", "f32 2x13x3", .begin = "0x39x0", .step = "1x-3x1"));
    check(PROBLEM(MULTI_REORDER, "f32 9x7 *7, u8 40", "f16 9x7 ba *7, u8 40",
                  .quants = {SCALES(SRC, "2")}));
    check(PROBLEM(PAD, "f32 2x5x7, u8 scalar", "f32 3x9x8 aBc8b", .before = "0x1x2",
                  .after = "1x3x-1"));
    check(PROBLEM(PAD, "u8 4x5x6", "u8 9x16x17", .pad_mode = PRIM_PAD_REFLECT, .before = "2x9x1",
                  .after = "3x2x10"));
    check(PROBLEM(TILE, "f32 3x5", "f16 6x35 aB8b", .repeats = "2x7"));
    check(PROBLEM(BROADCAST, "f32 5x1", "f32 3x5x40"));
}

static int count_allocations(prim_status_t (*run)(const job_t *, prim_stream_t), const job_t *job) {
    prim_stream_t stream = test_stream();
    heap_watch(0);
    prim_status_t status = run(job, stream);
    int attempts = heap_stop().attempts;
    CHECK_OK(status);
    job_check_result(job);
    return attempts;
}

/* The first parallel call allocates for the pool. */
static void start_thread_pool(void) {
    force_threads();
    count_allocations(job_call, JOB(REORDER, "f32 300x300", "f16 300x300"));
}

static void check_immediate_call(const problem_t *problem) {
    job_t *job = job_ready(problem);
    /* A device builds its program, and any stream grows its scratchpad, on first use. */
    if (test_engine_kind() != PRIM_CPU || prim_primitive_desc_get_scratchpad_size(job->pd))
        count_allocations(job_call, job);
    CHECK_INT(count_allocations(job_call, job), 0);
}

static void check_execution(const problem_t *problem) {
    for (int user = 0; user <= 1; user++) {
        problem_t in_mode = *problem;
        in_mode.user_scratchpad = user;
        job_t *job = job_prepare(&in_mode);
        do {
            job_note(job, prim_primitive_desc_get_impl_name(job->pd));
            job_instantiate(job);
            if (!user && prim_primitive_desc_get_scratchpad_size(job->pd))
                count_allocations(job_execute, job); /* the stream grows its scratchpad once */
            CHECK_INT(count_allocations(job_execute, job), 0);
        } while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
    }
}

TEST(allocation, none_in_an_immediate_call_of_up_to_16_tensors) {
    for_each_problem(check_immediate_call);
    start_thread_pool();
    for_each_problem(check_immediate_call);
}

TEST(allocation, none_in_execution) {
    for_each_problem(check_execution);
    check_execution(PROBLEM(CONCAT, "f32 3x2 *700", NULL, .axis = 1));
    start_thread_pool();
    for_each_problem(check_execution);
}

/* Makes and destroys every kind of object, and runs the job once: on the implementation that lies
 * `steps` down the list, or as an immediate call if `steps` is negative. */
static prim_status_t run_life_cycle(const job_t *job, int steps) {
    job_t fresh = *job;
    prim_engine_t engine = NULL;
    prim_stream_t stream = NULL;
    prim_memory_t memory = NULL;
    prim_primitive_attr_t attr = NULL;
    fresh.pd = NULL;
    fresh.primitive = NULL;
    prim_status_t status = prim_engine_create(&engine, test_engine_kind(), 0);
    if (!status) status = prim_memory_create(&memory, job->descs[0], engine, PRIM_MEMORY_ALLOCATE);
    if (!status) status = prim_primitive_attr_create(&attr);
    for (int i = 0; i < 40 && !status; i++)
        status = prim_primitive_attr_set_scales_mask(attr, PRIM_ARG_SRC(i), 0);
    if (!status) status = prim_stream_create(&stream, test_engine());
    if (!status) status = job_create_pd(job, &fresh.pd);
    for (int s = 0; s < steps && !status; s++)
        status = prim_primitive_desc_next_impl(fresh.pd);
    if (!status) status = prim_primitive_create(&fresh.primitive, fresh.pd);
    if (!status) status = (steps < 0 ? job_call : job_execute)(&fresh, stream);
    prim_primitive_destroy(fresh.primitive);
    prim_primitive_desc_destroy(fresh.pd);
    prim_stream_destroy(stream);
    prim_primitive_attr_destroy(attr);
    prim_memory_destroy(memory);
    prim_engine_destroy(engine);
    return status;
}

static void check_each_allocation_failure(const job_t *job, int steps) {
    CHECK_OK(run_life_cycle(job, steps)); /* fills whatever the test engine caches */
    for (int failing = 1;; failing++) {
        test_note("[%s] after %d steps, failing allocation %d", job->problem.src, steps, failing);
        job_reset(job);
        inject_stale_error();
        heap_watch(failing);
        prim_status_t status = run_life_cycle(job, steps);
        heap_counts_t counts = heap_stop();
        CHECK_INT(counts.live, 0);
        if (counts.attempts < failing) {
            CHECK(failing > 1); /* else the watch sees nothing */
            CHECK_OK(status);
            job_check_result(job);
            return;
        }
        check_failure(HERE, "the life cycle", status, PRIM_OUT_OF_MEMORY, "memory");
        job_check_untouched(job);
    }
}

static void check_each_failure(const problem_t *problem) {
    job_t *job = job_ready(problem);
    check_each_allocation_failure(job, -1);
    int steps = 0;
    do
        check_each_allocation_failure(job, steps++);
    while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
}

TEST(allocation, any_one_may_fail_with_a_clean_status_and_no_leak) {
    for_each_problem(check_each_failure);
    check_each_failure(PROBLEM(CONCAT, "f32 3x2 *40", "f32 3x80", .axis = 1));
}

TEST(allocation, an_immediate_call_that_outgrows_its_stream_may_fail_cleanly) {
    skip_unless_cpu();
    check_each_allocation_failure(JOB(STACK, "f32 2 *20000", "f32 20000x2"), -1);
}

static heap_counts_t watch_calls(const job_t *job, int call_count) {
    prim_stream_t stream = test_stream();
    prim_status_t status = PRIM_SUCCESS;
    heap_watch(0);
    for (int i = 0; i < call_count && status == PRIM_SUCCESS; i++)
        status = job->primitive ? job_execute(job, stream) : job_call(job, stream);
    const heap_counts_t counts = heap_stop();
    CHECK_OK(status);
    return counts;
}

/* large: a job that needs well over 16 MiB from its stream. */
static void check_memory_is_released(const job_t *large) {
    enum { RETAINED_BYTES = 16 << 20, RETENTION_CALL_COUNT = 16 };
    const job_t *small = JOB(REORDER, "u8 4", "u8 4");
    const heap_counts_t single = watch_calls(large, 1);
    CHECK(single.bytes > RETAINED_BYTES && single.live_bytes <= RETAINED_BYTES);
    const ptrdiff_t kept_bytes = watch_calls(large, 1).live_bytes;
    CHECK(single.live_bytes + kept_bytes > RETAINED_BYTES);
    CHECK_INT(watch_calls(small, RETENTION_CALL_COUNT - 1).live_bytes, 0);
    CHECK_INT(watch_calls(large, 1).attempts, 0);
    CHECK_INT(watch_calls(small, RETENTION_CALL_COUNT).live_bytes, -kept_bytes);
}

/* An immediate stack of one source, `count` times. */
static const job_t *create_immediate_stack(int count) {
    job_t *job = job_parse(PROBLEM(STACK, format("u8 2 *%d", count), format("u8 %dx2", count)));
    uint8_t *data = allocate((size_t)count + 1, 2);
    job->immediate = allocate((size_t)count + 1, sizeof *job->immediate);
    for (int i = 0; i <= count; i++)
        job->immediate[i] =
            (prim_tensor_t){.desc = job->descs[i], .data = data + (i == count ? 2 : 0)};
    return job;
}

TEST(allocation, none_in_the_second_call_that_outgrows_the_initial_workspace) {
    skip_unless_cpu();
    const job_t *job = create_immediate_stack(12000);
    CHECK(watch_calls(job, 1).attempts > 0);
    CHECK_INT(watch_calls(job, 1).attempts, 0);
}

TEST(allocation, a_stream_keeps_a_large_workspace_only_while_calls_need_it) {
    skip_unless_cpu();
    check_memory_is_released(create_immediate_stack(150000));
}

TEST(allocation, a_stream_keeps_a_large_scratchpad_only_while_calls_need_it) {
    skip_unless_cpu();
    job_t *job =
        job_parse(PROBLEM(CONCAT, "f64 1100000x1 strides=0x0 *2", "f64 1100000x2 aB2b", .axis = 1));
    CHECK_OK(job_create_pd(job, &job->pd));
    own_pd(job->pd);
    while (prim_primitive_desc_get_scratchpad_size(job->pd) == 0)
        CHECK_OK(prim_primitive_desc_next_impl(job->pd));
    job->primitive = new_primitive(job->pd);
    prim_memory_t src = new_memory(job->descs[0], &(double){1});
    job->args = (prim_exec_arg_t[]){{PRIM_ARG_SRC(0), src},
                                    {PRIM_ARG_SRC(1), src},
                                    {DST, new_memory(job->descs[2], PRIM_MEMORY_ALLOCATE)}};
    job->nargs = 3;
    check_memory_is_released(job);
}

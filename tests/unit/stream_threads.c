/* A CPU stream on a capped pool, on the caller's pool, and as one of the caller's workers. */
#include <dirent.h>

#include "support/job.h"
#include "support/pools.h"

static const int counts[] = {1, 2, 3, 7, 16, 61};
typedef prim_status_t route_t(const job_t *job, prim_stream_t stream);

#define LARGE_COPY REORDER, "f32 300x301", "f32 300x301"

/* Beta shows a place that is written twice, as well as one that is not written. */
static void for_each_route(void (*check)(const job_t *, route_t *, int count)) {
    skip_unless_cpu();
    force_threads();
    const problem_t *const problems[] = {
        PROBLEM(REORDER, "f32 67x131", "f32 67x131 ba", .beta = 1),
        PROBLEM(REORDER, "f32 3", "f32 3", .beta = 1),
        PROBLEM(REORDER, "u4 91x93", "u4 91x93 ba"),
        PROBLEM(CONCAT, "f32 8x5x40, s8 8x14x40", "f32 8x19x40 aBc16b", .axis = 1, .beta = 1),
        PROBLEM(CONCAT, "u8 50 *200", NULL),
        PROBLEM(CONCAT, "f32 9000 window=5000@0, f32 4000 offset=9000", "f32 9000",
                .placement = ONE_BUFFER),
        PROBLEM(STACK, "u8 4099 *3", NULL, .axis = 1),
        PROBLEM(SPLIT, "f16 301x38", NULL, .axis = 1, .parts = 19),
        PROBLEM(MULTI_REORDER, "f32 40x50 *3, s4 999", "f32 40x50 ba *3, s4 999"),
        PROBLEM(PAD, "f32 40x90", NULL, .pad_mode = PRIM_PAD_REFLECT, .before = "50x2",
                .after = "1x7"),
        PROBLEM(TILE, "u8 5x3", NULL, .repeats = "9x200")};
    for (int p = 0; p < COUNT_OF(problems); p++) {
        job_t *job = job_ready(problems[p]);
        for (route_t *route = job_call; route;) {
            const char *name = route == job_call ? "the immediate call"
                                                 : prim_primitive_desc_get_impl_name(job->pd);
            for (int c = 0; c < COUNT_OF(counts); c++) {
                size_t mark = owner_mark();
                job_note(job, format("%s, with %d threads", name, counts[c]));
                job_instantiate(job);
                check(job, route, counts[c]);
                job_check_result(job);
                release_since(mark);
            }
            const bool has_next =
                route == job_call || prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS;
            route = has_next ? job_execute : NULL;
        }
    }
}

/* ---- Results ---- */

static void run_capped(const job_t *job, route_t *route, int count) {
    CHECK_OK(prim_stream_set_max_threads(test_stream(), count));
    CHECK_OK(route(job, test_stream()));
}

TEST(stream_threads, a_cap_changes_no_result) {
    for_each_route(run_capped);
}

typedef struct {
    size_t call_count, most_parts;
    int result; /* with any but 0, no part is run */
} serial_pool_t;

static int run_backwards(void *context, size_t nparts, void (*run)(void *, size_t), void *job) {
    serial_pool_t *pool = context;
    pool->call_count++;
    if (nparts > pool->most_parts) pool->most_parts = nparts;
    while (pool->result == 0 && nparts > 0)
        run(job, --nparts);
    return pool->result;
}

static void run_on_serial_pool(const job_t *job, route_t *route, int count) {
    serial_pool_t pool = {0};
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_backwards, &pool, count));
    CHECK_OK(route(job, test_stream()));
}

TEST(stream_threads, parts_may_run_one_by_one_in_any_order) {
    for_each_route(run_on_serial_pool);
}

static void run_on_parallel_pool(const job_t *job, route_t *route, int count) {
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_on_new_threads, NULL, count));
    CHECK_OK(route(job, test_stream()));
}

TEST(stream_threads, parts_may_run_at_once) {
    for_each_route(run_on_parallel_pool);
}

typedef struct {
    const job_t *job;
    route_t *route;
    prim_stream_t *streams;
    _Atomic int failures;
} team_t;

static void do_share(void *argument, size_t worker) {
    team_t *team = argument;
    team->failures += team->route(team->job, team->streams[worker]) != PRIM_SUCCESS;
}

static void run_workers(prim_parallel_for_t *pool, const job_t *job, route_t *route, int count) {
    team_t team = {job, route, allocate(count, sizeof *team.streams), 0};
    for (int w = 0; w < count; w++) {
        team.streams[w] = new_stream();
        CHECK_OK(prim_stream_set_worker(team.streams[w], w, count));
    }
    CHECK_INT(pool(&(serial_pool_t){0}, count, do_share, &team), 0);
    CHECK_INT(team.failures, 0);
}

static void run_workers_in_turn(const job_t *job, route_t *route, int count) {
    run_workers(run_backwards, job, route, count);
}

static void run_workers_at_once(const job_t *job, route_t *route, int count) {
    run_workers(run_on_new_threads, job, route, count);
}

TEST(stream_threads, workers_may_come_one_by_one_in_any_order) {
    for_each_route(run_workers_in_turn);
}

TEST(stream_threads, workers_may_come_at_once) {
    for_each_route(run_workers_at_once);
}

/* ---- Who does the work ---- */

TEST(stream_threads, each_worker_does_about_its_share) {
    skip_unless_cpu();
    const job_t *job = JOB(LARGE_COPY);
    const buffer_t *dst = job->tensors[1].buffer;
    for (int w = 0; w < 4; w++) {
        job_reset(job);
        CHECK_OK(prim_stream_set_worker(test_stream(), w, 4));
        CHECK_OK(job_execute(job, test_stream()));
        const uint8_t *actual = download(dst->memory);
        size_t changed = 0;
        for (size_t i = 0; i < dst->size; i++)
            changed += actual[i] != dst->before[i];
        CHECK(changed > dst->size / 5 && changed < dst->size / 3);
    }
}

TEST(stream_threads, the_callback_gets_only_large_problems_and_the_latest_context) {
    skip_unless_cpu();
    const job_t *large = JOB(LARGE_COPY), *small = JOB(REORDER, "f32 99", "f32 99");
    serial_pool_t pools[3] = {0};
    for (int p = 0; p < COUNT_OF(pools); p++) {
        CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_backwards, &pools[p], 2));
        CHECK_OK(job_execute(p == 1 ? small : large, test_stream()));
    }
    CHECK(pools[0].call_count == 1 && pools[1].call_count == 0 && pools[2].call_count == 1);
    CHECK_INT(pools[0].most_parts, 2);
}

TEST(stream_threads, a_pool_of_unknown_size_works) {
    skip_unless_cpu();
    const job_t *job = JOB(LARGE_COPY);
    run_on_serial_pool(job, job_execute, 0);
    job_check_result(job);
}

TEST(stream_threads, each_setter_replaces_the_others) {
    skip_unless_cpu();
    const job_t *job = JOB(LARGE_COPY);
    serial_pool_t failing = {.result = 1};
    CHECK_OK(prim_stream_set_worker(test_stream(), 1, 2));
    run_on_serial_pool(job, job_execute, 2);
    job_check_result(job);
    job_reset(job);
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_backwards, &failing, 2));
    run_capped(job, job_execute, 0);
    job_check_result(job);
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_backwards, &failing, 2));
    CHECK_OK(prim_stream_set_worker(test_stream(), 0, 2));
    CHECK_OK(job_execute(job, test_stream()));
    CHECK_INT(failing.call_count, 0);
}

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) test_skip("there is no /proc");
    int count = 0;
    for (const struct dirent *entry = readdir(tasks); entry; entry = readdir(tasks))
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void run_in_each_threadless_mode(const job_t *job, route_t *route, int count) {
    run_capped(job, route, 1);
    job_reset(job);
    run_on_serial_pool(job, route, count);
    job_reset(job);
    run_workers_in_turn(job, route, count);
}

TEST(stream_threads, no_thread_is_started_in_the_callers_modes) {
    if (count_threads() > 1) test_skip("a pool may be running already, so run this case alone");
    for_each_route(run_in_each_threadless_mode);
    CHECK_INT(count_threads(), 1);
}

/* ---- Failures ---- */

TEST(stream_threads, a_failing_callback_fails_the_call_and_not_the_stream) {
    skip_unless_cpu();
    const job_t *job = JOB(LARGE_COPY);
    serial_pool_t pool = {.result = -37};
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), run_backwards, &pool, 2));
    CHECK_FAILS(job_execute(job, test_stream()), PRIM_RUNTIME_ERROR, "reorder|parallel_for|-37");
    CHECK_FAILS(job_call(job, test_stream()), PRIM_RUNTIME_ERROR, "reorder|parallel_for|-37");
    job_check_untouched(job);
    pool.result = 0;
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

TEST(stream_threads, bad_settings_are_refused_and_change_nothing) {
    skip_unless_cpu();
    const job_t *job = JOB(LARGE_COPY);
    prim_stream_t stream = test_stream();
    serial_pool_t pool = {0};
    CHECK_OK(prim_stream_set_parallel_for(stream, run_backwards, &pool, 2));
    CHECK_INVALID(prim_stream_set_max_threads(stream, -3), "-3");
    CHECK_INVALID(prim_stream_set_parallel_for(stream, run_on_new_threads, NULL, -4), "-4");
    CHECK_INVALID(prim_stream_set_worker(stream, 5, 5), "worker 5|of 5");
    CHECK_INVALID(prim_stream_set_worker(stream, -1, 5), "-1");
    CHECK_INVALID(prim_stream_set_worker(stream, 0, 0), "of 0");
    CHECK_OK(job_execute(job, stream));
    CHECK_INT(pool.call_count, 1);
}

TEST(stream_threads, every_worker_refuses_what_one_would) {
    skip_unless_cpu();
    const job_t *job = JOB(REORDER, "f32 90000", "f32 90000 offset=1", .placement = ONE_BUFFER);
    for (int w = 0; w < 3; w++) {
        CHECK_OK(prim_stream_set_worker(test_stream(), w, 3));
        CHECK_INVALID(job_execute(job, test_stream()), "overlap");
    }
    job_check_untouched(job);
}

TEST(stream_threads, belong_to_the_cpu) {
    if (test_engine_kind() == PRIM_CPU) test_skip("this needs a device engine");
    CHECK_INVALID(prim_stream_set_max_threads(test_stream(), 1), "CPU");
    CHECK_INVALID(prim_stream_set_parallel_for(test_stream(), run_backwards, NULL, 1), "CPU");
    CHECK_INVALID(prim_stream_set_worker(test_stream(), 0, 1), "CPU");
}

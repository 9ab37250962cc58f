/* The list of implementations, the two routes of the reference concat, and the scratchpad. */
#include "support/job.h"

static void check_cpu_list(const problem_t *problem, const char *after_simd) {
    prim_primitive_desc_t pd = get_pd(problem);
    const char *names = prim_primitive_desc_get_impl_name(pd);
    for (names = format("%s", names); prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS;)
        names = format("%s %s", names, prim_primitive_desc_get_impl_name(pd));
    CHECK_TEXT(names, format("simd:%s %s", expected_isa(), after_simd));
}

TEST(implementations, the_cpu_tries_simd_first_and_ref_last) {
    skip_unless_cpu();
    check_cpu_list(PROBLEM(REORDER, "f32 2x3", "s8 2x3 ba"), "ref");
    check_cpu_list(PROBLEM(SPLIT, "f32 4x3", NULL, .parts = 2), "ref");
    check_cpu_list(PROBLEM(UNSTACK, "f32 4x3", NULL, .parts = 4), "ref");
    check_cpu_list(PROBLEM(SLICE, "f32 4", "f32 2", .begin = "1"), "ref");
    check_cpu_list(PROBLEM(CONCAT, "f32 2x16x3 aBc16b *2", NULL, .axis = 1), "ref:views ref");
    check_cpu_list(PROBLEM(STACK, "f32 2x3 *2", NULL), "ref:views ref");
    check_cpu_list(PROBLEM(CUT_CONCAT), "ref:tentative ref");
    check_cpu_list(PROBLEM(STACK, "f32 2x3 *2", "f32 2x2x3 Abc4a"), "ref:tentative ref");
}

TEST(implementations, the_pd_stays_on_the_last) {
    job_t *job = job_prepare(PROBLEM(CUT_CONCAT));
    const char *last;
    do
        last = format("%s", prim_primitive_desc_get_impl_name(job->pd));
    while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
    CHECK_FAILS(prim_primitive_desc_next_impl(job->pd), PRIM_UNIMPLEMENTED, "");
    CHECK_TEXT(prim_primitive_desc_get_impl_name(job->pd), last);
    job_instantiate(job);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

TEST(implementations, stepping_spares_primitives_and_descriptors) {
    job_t *job = JOB(CUT_CONCAT);
    const prim_memory_desc_t *dst = prim_primitive_desc_get_md(job->pd, DST);
    while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS)
        CHECK_DESC(dst, job->problem.dst);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

TEST(scratchpad, only_the_tentative_dst_books_one) {
    skip_unless_cpu();
    const job_t *views = JOB_ON("ref:views", CONCAT, "f32 2x16x3 aBc16b *2", NULL, .axis = 1);
    CHECK_INT(prim_primitive_desc_get_scratchpad_size(views->pd), 0);
    for (int user = 0; user <= 1; user++) {
        const job_t *job = JOB_ON("ref:tentative", CUT_CONCAT, .user_scratchpad = user);
        size_t size = prim_primitive_desc_get_scratchpad_size(job->pd);
        CHECK(size >= sizeof(float[2][19][3]));
        CHECK_DESC(prim_primitive_desc_get_md(job->pd, PRIM_ARG_SCRATCHPAD),
                   format("u8 %zu", size));
    }
}

TEST(scratchpad, both_routes_work_in_both_modes) {
    for (int user = 0; user <= 1; user++) {
        CHECK_RUNS(CUT_CONCAT, .user_scratchpad = user);
        CHECK_RUNS(CONCAT, "f32 2x16x3, s8 2x3x3", "f32 2x19x3 aBc16b", .axis = 1,
                   .user_scratchpad = user);
        CHECK_RUNS(STACK, "u4 3x5 *3", "u4 3x3x5 Abc2a", .user_scratchpad = user);
    }
}

TEST(scratchpad, a_stream_grows_its_own) {
    for (int rows = 1; rows <= 1000; rows *= 10)
        CHECK_RUNS(CONCAT, format("f32 %dx5 *2", rows), format("f32 %dx10 aB8b", rows), .axis = 1);
    CHECK_RUNS(CUT_CONCAT);
}

TEST(scratchpad, a_missing_or_short_one_is_refused) {
    skip_unless_cpu();
    job_t *job = JOB_ON("ref:tentative", CUT_CONCAT, .user_scratchpad = true);
    size_t size = prim_primitive_desc_get_scratchpad_size(job->pd);
    job->args[job->nargs - 1].memory =
        new_memory(desc(format("u8 %zu", size - 1)), PRIM_MEMORY_ALLOCATE);
    CHECK_INVALID(job_execute(job, test_stream()), format("scratchpad|%zu|%zu", size, size - 1));
    job->nargs--;
    CHECK_INVALID(job_execute(job, test_stream()), "scratchpad");
    job_check_untouched(job);
}

TEST(scratchpad, may_not_lie_on_a_tensor) {
    skip_unless_cpu();
    job_t *job = JOB_ON("ref:tentative", CUT_CONCAT, .user_scratchpad = true);
    CHECK_OK(prim_memory_set_data_handle(job->args[job->nargs - 1].memory, job->immediate[2].data));
    CHECK_INVALID(job_execute(job, test_stream()), "scratchpad|overlap");
    job_check_untouched(job);
}

TEST(scratchpad, is_no_argument_in_library_mode) {
    job_t *job = JOB(CUT_CONCAT);
    job->args[job->nargs++] =
        (prim_exec_arg_t){PRIM_ARG_SCRATCHPAD, new_memory(desc("u8 9999"), PRIM_MEMORY_ALLOCATE)};
    CHECK_INVALID(job_execute(job, test_stream()), "scratchpad");
    job_check_untouched(job);
}

TEST(scratchpad, may_have_no_gaps) {
    skip_unless_cpu();
    job_t *job = JOB_ON("ref:tentative", CUT_CONCAT, .user_scratchpad = true);
    const size_t size = prim_primitive_desc_get_scratchpad_size(job->pd);
    job->args[job->nargs - 1].memory =
        new_memory(desc(format("u8 %zu strides=2", size)), PRIM_MEMORY_ALLOCATE);
    CHECK_INVALID(job_execute(job, test_stream()), "scratchpad|row-major");
    job_check_untouched(job);
}

TEST(scratchpad, may_have_any_large_enough_shape_at_any_address) {
    skip_unless_cpu();
    job_t *job = JOB_ON("ref:tentative", CUT_CONCAT, .user_scratchpad = true);
    size_t size = prim_primitive_desc_get_scratchpad_size(job->pd);
    job->args[job->nargs - 1].memory =
        new_memory(desc(format("s8 2x%zu", size / 2 + 1)), (char *)allocate(size + 3, 1) + 1);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

#include "problem.h"

#include "job.h"

static void check_outcome(job_t *job, prim_status_t status) {
    if (job->problem.may_refuse && status == PRIM_INVALID_ARGUMENTS) {
        CHECK_CONTAINS(prim_last_error(), "overlap");
        job_check_untouched(job);
        return;
    }
    CHECK_OK(status);
    job_check_result(job);
}

void check_runs(const problem_t *problem) {
    size_t mark = owner_mark();
    job_t *job = job_prepare(problem);
    do {
        job_note(job, prim_primitive_desc_get_impl_name(job->pd));
        job_instantiate(job);
        check_outcome(job, job_execute(job, test_stream()));
    } while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);

    job_note(job, "the immediate call");
    job_reset(job);
    check_outcome(job, job_call(job, test_stream()));
    release_since(mark);
}

void check_refused(const problem_t *problem, const char *parts) {
    size_t mark = owner_mark();
    job_t *job = job_parse(problem);
    prim_primitive_desc_t pd = NULL;
    CHECK_INVALID(job_create_pd(job, &pd), parts);
    CHECK(pd == NULL);
    if (job_has_fixed_layouts(job)) {
        job_note(job, "the immediate call");
        job_allocate(job);
        job_reset(job);
        CHECK_INVALID(job_call(job, test_stream()), parts);
        job_check_untouched(job);
    }
    release_since(mark);
}

prim_primitive_desc_t get_pd(const problem_t *problem) {
    prim_primitive_desc_t pd;
    CHECK_OK(job_create_pd(job_parse(problem), &pd));
    return own_pd(pd);
}

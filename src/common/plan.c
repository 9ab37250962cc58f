#include "common/plan.h"

#include "common/buffer_validation.h"
#include "common/error.h"
#include "common/verbose.h"

prim_status_t prim_plan_choose(prim_plan_t *plan, const prim_impl_t *const **candidate,
                               prim_arena_t *arena) {
    const prim_scratchpad_t booked = plan->scratchpad;
    const prim_problem_t *problem = plan->problem;
    const char *name = problem->operation->name;
    if (!**candidate) return PRIM_DECLINE("%s: there is no further implementation", name);
    for (; **candidate; ++*candidate) {
        /* Formatting a message that nobody reads would double the cost of a small call. */
        if (problem->features & ~(**candidate)->features && (*candidate)[1] &&
            !problem->engine->verbose)
            continue;
        plan->impl = **candidate;
        plan->name = plan->impl->name;
        plan->scratchpad = booked;
        prim_status_t status = PRIM_SUCCESS;
        if (problem->features)
            status = prim_check_features(problem->features, plan->impl->features);
        if (status == PRIM_SUCCESS) status = plan->impl->plan(plan, arena);
        if (problem->engine->verbose) prim_verbose_planned(plan, status);
        if (status == PRIM_SUCCESS) return status;
        if (status != PRIM_UNIMPLEMENTED)
            return PRIM_FAIL(status, "%s: %s", name, prim_last_error());
    }
    return PRIM_DECLINE("%s: no implementation is left; %s declined: %s", name, plan->name,
                        prim_last_error());
}

static inline prim_status_t run_plan(const prim_plan_t *plan, const prim_call_t *call) {
    /* Timing waits for the stream, which would end a graph's capture. */
    return plan->problem->engine->verbose && !prim_stream_is_capturing(call->stream)
               ? prim_verbose_run(plan, call)
               : plan->impl->run(plan, call);
}

prim_status_t prim_run_on_one_thread(prim_run_function_t *run, const prim_plan_t *plan,
                                     const prim_call_t *call) {
    prim_threading_t *threading = &call->stream->threading;
    const prim_threading_t saved = *threading;
    if (saved.worker > 0) return PRIM_SUCCESS;
    *threading = (prim_threading_t){.nthreads = 1};
    const prim_status_t status = run(plan, call);
    *threading = saved;
    return status;
}

/* A graph would keep the address of the stream's scratchpad, which a later call may free. */
static prim_status_t run_with_graph_scratchpad(const prim_plan_t *plan, prim_call_t *call) {
    const prim_backend_t *backend = call->stream->engine->backend;
    PRIM_TRY(backend->allocate_in_graph(call->stream, plan->scratchpad.size, &call->scratchpad));
    const prim_status_t status = run_plan(plan, call);
    if (status == PRIM_SUCCESS) return backend->free_in_graph(call->stream, call->scratchpad);
    prim_label_t cause;
    prim_text_add(&(prim_text_t){cause.chars, sizeof cause.chars, 0}, "%s", prim_last_error());
    (void)backend->free_in_graph(call->stream, call->scratchpad);
    return PRIM_FAIL(status, "%s", cause.chars);
}

static prim_status_t execute_plan(const prim_plan_t *plan, prim_call_t *call) {
    PRIM_TRY(prim_validate_buffers(plan, call));
    if (plan->scratchpad.size > 0 && !call->scratchpad) {
        if (prim_stream_is_capturing(call->stream)) return run_with_graph_scratchpad(plan, call);
        PRIM_TRY(prim_stream_reserve_scratchpad(call->stream, plan->scratchpad.size));
        call->scratchpad = call->stream->scratchpad;
    }
    /* Storing a nibble rewrites its byte, and a plan keeps threads apart only within one output. */
    return call->outputs_share_bytes ? prim_run_on_one_thread(run_plan, plan, call)
                                     : run_plan(plan, call);
}

prim_status_t prim_plan_execute(const prim_plan_t *plan, prim_stream_t stream, void *const *handles,
                                void *scratchpad) {
    prim_call_t call = {.stream = stream, .handles = handles, .scratchpad = scratchpad};
    const prim_status_t status = execute_plan(plan, &call);
    if (status != PRIM_SUCCESS)
        prim_set_error("%s: %s", plan->problem->operation->name, prim_last_error());
    prim_stream_end_call(stream);
    return status;
}

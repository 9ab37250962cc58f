/* The arguments of an execution. Each refusal leaves every buffer untouched. */
#include "support/job.h"

enum { SRC_0, SRC_1, OUTPUT, SCALES_1, NARGS };

static job_t *scaled_concat(void) {
    return JOB(CONCAT, "f32 2x3, s8 2x5", "f32 2x8", .axis = 1,
               .quants = {SCALES(PRIM_ARG_SRC(1), "2")});
}

static void check_execution_refuses(const job_t *job, const char *parts) {
    CHECK_INVALID(job_execute(job, test_stream()), parts);
    job_check_untouched(job);
}

static void check_call_refuses(const job_t *job, const char *parts) {
    CHECK_INVALID(job_call(job, test_stream()), parts);
    job_check_untouched(job);
}

TEST(arguments, come_in_any_order) {
    job_t *job = scaled_concat();
    for (int order = 0; order < 2 * NARGS; order++) {
        prim_exec_arg_t args[NARGS];
        for (int i = 0; i < NARGS; i++)
            args[i] = job->args[(order + (order < NARGS ? i : -i)) % NARGS];
        job_reset(job);
        CHECK_OK(prim_primitive_execute(job->primitive, test_stream(), NARGS, args));
        job_check_result(job);
    }
}

TEST(arguments, a_missing_one_is_named) {
    const char *names[NARGS] = {"source 0", "source 1", "", "scales|source 1"};
    for (int missing = 0; missing < NARGS; missing++) {
        job_t *job = scaled_concat();
        job->args[missing] = job->args[--job->nargs];
        check_execution_refuses(job, names[missing]);
    }
}

TEST(arguments, a_repeated_one_is_refused) {
    job_t *job = scaled_concat();
    job->args[job->nargs++] = job->args[SRC_1];
    check_execution_refuses(job, "source 1");

    job = JOB(CONCAT, "f32 2 *2", NULL);
    job->args[SRC_0] = job->args[SRC_1]; /* so that the count is right */
    check_execution_refuses(job, "source");
}

TEST(arguments, an_unknown_one_is_refused) {
    const int ids[] = {PRIM_ARG_SRC(2),
                       PRIM_ARG_DST(1),
                       PRIM_ARG_SCALES(SRC),
                       PRIM_ARG_ZERO_POINTS(PRIM_ARG_SRC(1)),
                       0,
                       -1,
                       INT32_MAX,
                       INT32_MIN};
    job_t *job = scaled_concat();
    job->nargs++;
    for (int i = 0; i < COUNT_OF(ids); i++) {
        test_note("argument %#x", ids[i]);
        job->args[NARGS] = (prim_exec_arg_t){ids[i], job->args[SCALES_1].memory};
        check_execution_refuses(job, "");
        CHECK(!prim_primitive_desc_get_md(job->pd, ids[i]));
    }
}

TEST(arguments, a_mismatched_descriptor_is_refused) {
    const char *others[] = {"u8 2x5", "s8 5x2", "s8 2x5 ba", "s8 2x5 offset=1"};
    job_t *job = scaled_concat();
    void *handle = get_memory_handle(job->args[SRC_1].memory);
    for (int i = 0; i < COUNT_OF(others); i++) {
        job->args[SRC_1].memory = new_memory(desc(others[i]), handle);
        check_execution_refuses(job, format("source 1|%s", printed(desc(others[i]))));
    }
}

TEST(arguments, a_descriptor_is_compared_in_full) {
    job_t *job = JOB(REORDER, "u4 3", "u8 3");
    job->args[0].memory = new_memory(desc("u4 3 offset=1"), get_memory_handle(job->args[0].memory));
    check_execution_refuses(job, "source 0|offset=1");
}

TEST(arguments, an_equal_descriptor_may_be_spelled_otherwise) {
    job_t *job = JOB(REORDER, "f32 2x1x3", "f16 2x1x3");
    job->args[0].memory = new_memory(desc("f32 2x1x3 bac"), get_memory_handle(job->args[0].memory));
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

TEST(arguments, a_null_memory_or_handle_is_refused) {
    for (int i = 0; i < NARGS; i++) {
        job_t *job = scaled_concat();
        CHECK_OK(prim_memory_set_data_handle(job->args[i].memory, NULL));
        check_execution_refuses(job, "");
        job->args[i].memory = NULL;
        check_execution_refuses(job, "");
    }
}

TEST(arguments, a_misaligned_handle_is_refused) {
    skip_unless_cpu();
    job_t *job = scaled_concat();
    job->immediate[OUTPUT].data = (char *)job->immediate[OUTPUT].data + 1;
    check_call_refuses(job, "dst 0|align");
    CHECK_OK(prim_memory_set_data_handle(job->args[OUTPUT].memory, job->immediate[OUTPUT].data));
    check_execution_refuses(job, "dst 0|align");
}

TEST(arguments, scales_that_lie_in_dst_are_refused) {
    job_t *job = scaled_concat();
    CHECK_OK(prim_memory_set_data_handle(job->args[SCALES_1].memory, job->immediate[OUTPUT].data));
    check_execution_refuses(job, "scales|overlap");
}

TEST(arguments, a_negative_count_is_refused) {
    job_t *job = scaled_concat();
    job->nargs = -3;
    check_execution_refuses(job, "-3");
}

TEST(arguments, a_host_stream_or_memory_does_not_suit_a_device) {
    if (test_engine_kind() == PRIM_CPU) test_skip("this needs a device engine");
    job_t *job = scaled_concat();
    prim_engine_t cpu;
    prim_stream_t stream;
    prim_memory_t memory;
    CHECK_OK(prim_engine_create(&cpu, PRIM_CPU, 0));
    CHECK_OK(prim_stream_create(&stream, cpu));
    CHECK_OK(prim_memory_create(&memory, job->descs[SRC_0], cpu, PRIM_MEMORY_ALLOCATE));
    prim_engine_destroy(cpu);
    CHECK_INVALID(job_execute(job, own_stream(stream)), "engine");
    job->args[SRC_0].memory = own_memory(memory);
    check_execution_refuses(job, "engine");
}

TEST(arguments, immediate_scales_are_given_exactly_where_asked_for) {
    job_t *job = scaled_concat();
    job->immediate[SRC_0].scales = job->immediate[SRC_1].scales;
    check_call_refuses(job, "source 0|scales");

    job = scaled_concat();
    job->immediate[SRC_1].zero_points = job->immediate[SRC_1].scales;
    check_call_refuses(job, "source 1|zero points");

    job = scaled_concat();
    job->immediate[SRC_1].scales = NULL;
    check_call_refuses(job, "source 1|scales");
}

TEST(arguments, immediate_tensors_need_a_layout_and_data) {
    job_t *job = scaled_concat();
    job->immediate[OUTPUT].desc = desc("f32 2x8 any");
    check_call_refuses(job, "any");

    for (int i = SRC_0; i <= OUTPUT; i++) {
        job = scaled_concat();
        job->immediate[i].data = NULL;
        check_call_refuses(job, "");
        job = scaled_concat();
        job->immediate[i].desc = NULL;
        check_call_refuses(job, "");
    }
}

TEST(arguments, an_immediate_call_does_not_allocate_a_handle) {
    job_t *job = scaled_concat();
    job->immediate[OUTPUT].data = PRIM_MEMORY_ALLOCATE;
    check_call_refuses(job, "dst 0|PRIM_MEMORY_ALLOCATE");

    job = scaled_concat();
    job->immediate[SRC_1].scales = PRIM_MEMORY_ALLOCATE;
    check_call_refuses(job, "scales of source 1|PRIM_MEMORY_ALLOCATE");
}

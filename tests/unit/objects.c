/* Engines, streams and memories, and the lifetimes of all objects. */
#include <string.h>

#include "support/job.h"

TEST(engines, know_their_kind_and_count) {
    prim_engine_kind_t kind = test_engine_kind();
    prim_engine_t engine = NULL;
    CHECK_INT(prim_engine_get_kind(test_engine()), kind);
    CHECK_INT(prim_engine_get_count(PRIM_CPU), 1);
    CHECK_INT(prim_engine_get_count(9), 0);
    CHECK_INVALID(prim_engine_create(&engine, kind, 777), "777");
    CHECK_INVALID(prim_engine_create(&engine, 9, 0), "9");
    CHECK(engine == NULL);
}

TEST(engines, a_device_past_the_count_fails_with_a_message) {
    for (prim_engine_kind_t kind = PRIM_CPU; kind <= PRIM_OPENCL; kind++) {
        prim_engine_t engine;
        inject_stale_error();
        prim_status_t status = prim_engine_create(&engine, kind, prim_engine_get_count(kind));
        CHECK(status != PRIM_SUCCESS);
        check_failure(HERE, "prim_engine_create", status, status, "");
    }
}

TEST(streams, the_cpu_has_no_native_ones) {
    skip_unless_cpu();
    prim_engine_t engine;
    void *device = &engine, *context = &engine, *native = &engine;
    CHECK_INVALID(prim_engine_create_from_native(&engine, PRIM_CPU, NULL, context), "CPU");
    CHECK_OK(prim_engine_get_native(test_engine(), &device, &context));
    CHECK_OK(prim_stream_get_native(test_stream(), &native));
    CHECK(!device && !context && !native);
    prim_stream_t stream;
    CHECK_INVALID(prim_stream_create_from_native(&stream, test_engine(), &stream), "");
    CHECK_OK(prim_stream_create_from_native(&stream, test_engine(), NULL));
    job_t *job = JOB(CUT_CONCAT);
    CHECK_OK(job_execute(job, own_stream(stream)));
    job_check_result(job);
}

TEST(memories, keep_a_copy_of_their_descriptor) {
    prim_memory_desc_t *md = desc("f32 2x3 ba");
    prim_memory_t memory = new_memory(md, NULL);
    memset(md, 0xFF, sizeof *md);
    CHECK_DESC(prim_memory_get_md(memory), "f32 2x3 ba");
}

TEST(memories, need_a_layout) {
    prim_memory_t memory;
    CHECK_INVALID(prim_memory_create(&memory, desc("f32 2 any"), test_engine(), NULL), "any");
}

TEST(memories, are_allocated_only_at_creation_and_above_the_handle) {
    prim_memory_t memory = new_memory(desc("f32 2"), NULL);
    CHECK_INVALID(prim_memory_set_data_handle(memory, PRIM_MEMORY_ALLOCATE),
                  "PRIM_MEMORY_ALLOCATE");
    CHECK_INVALID(
        prim_memory_create(&memory, desc("f32 2 strides=-1"), test_engine(), PRIM_MEMORY_ALLOCATE),
        "below");
}

TEST(memories, keep_an_allocated_buffer_when_the_handle_changes) {
    prim_memory_t first = new_memory(desc("u8 4"), PRIM_MEMORY_ALLOCATE);
    prim_memory_t second = new_memory(desc("u8 4"), PRIM_MEMORY_ALLOCATE);
    upload(first, "one");
    upload(second, "two");
    void *own_handle = get_memory_handle(first);
    CHECK_OK(prim_memory_set_data_handle(first, get_memory_handle(second)));
    CHECK_TEXT(download(first), "two");
    CHECK_OK(prim_memory_set_data_handle(first, own_handle));
    CHECK_TEXT(download(first), "one");
}

TEST(memories, may_be_empty) {
    prim_memory_t memory = new_memory(desc("f32 0x3"), PRIM_MEMORY_ALLOCATE);
    void *mapped;
    CHECK_OK(prim_memory_map_data(memory, &mapped));
    CHECK_OK(prim_memory_unmap_data(memory, mapped));
}

TEST(lifetimes, creation_copies_what_it_needs) {
    const problem_t *problem = PROBLEM(SLICE, "s8 9x9", "f32 3x3", .begin = "8x0", .step = "-2x3",
                                       .quants = {SCALES(SRC, NULL, .mask = 3, .groups = "2x2")});
    job_t *job = job_ready(problem);
    size_t mark = owner_mark();
    job_t *inputs = job_parse(problem);
    CHECK_OK(job_create_pd(inputs, &job->pd));
    CHECK_OK(prim_primitive_attr_set_beta(inputs->attr, 5));
    memset(inputs->tensors, 0xFF, 2 * sizeof *inputs->tensors);
    release_since(mark);

    own_pd(job->pd);
    do {
        job_instantiate(job);
        CHECK_OK(job_execute(job, test_stream()));
        job_check_result(job);
    } while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
}

TEST(lifetimes, a_primitive_outlives_its_pd) {
    job_t *job = JOB(CUT_CONCAT, .quants = {SCALES(SRC, "2")});
    for (int steps = 0, found = true; found; steps++) {
        prim_primitive_desc_t pd;
        CHECK_OK(job_create_pd(job, &pd));
        for (int s = 0; s < steps; s++)
            found = prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS;
        job->primitive = new_primitive(pd);
        prim_primitive_desc_destroy(pd);
        job_reset(job);
        CHECK_OK(job_execute(job, test_stream()));
        job_check_result(job);
    }
}

enum { ENGINE, STREAM, MEMORY, ATTR, PD, PRIMITIVE, NOBJECTS };

/* Makes one object of each kind, and uses them all. */
static void create_objects(void *objects[NOBJECTS]) {
    const prim_memory_desc_t *md = desc("f32 2x3");
    prim_engine_t engine;
    prim_stream_t stream;
    prim_memory_t memory;
    prim_primitive_attr_t attr;
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    CHECK_OK(prim_engine_create(&engine, test_engine_kind(), 0));
    CHECK_OK(prim_stream_create(&stream, engine));
    CHECK_OK(prim_memory_create(&memory, md, engine, PRIM_MEMORY_ALLOCATE));
    CHECK_OK(prim_primitive_attr_create(&attr));
    CHECK_OK(prim_concat_primitive_desc_create(&pd, engine, md, 1, 0, &md, attr));
    CHECK_OK(prim_primitive_create(&primitive, pd));
    CHECK_OK(prim_primitive_execute(primitive, stream, 2,
                                    (prim_exec_arg_t[]){{SRC, memory}, {DST, memory}}));
    CHECK_OK(prim_stream_wait(stream));
    memcpy(objects, (void *[]){engine, stream, memory, attr, pd, primitive},
           NOBJECTS * sizeof *objects);
}

static void destroy_object(void *objects[NOBJECTS], int kind) {
    switch (kind) {
    case ENGINE: prim_engine_destroy(objects[kind]); break;
    case STREAM: prim_stream_destroy(objects[kind]); break;
    case MEMORY: prim_memory_destroy(objects[kind]); break;
    case ATTR: prim_primitive_attr_destroy(objects[kind]); break;
    case PD: prim_primitive_desc_destroy(objects[kind]); break;
    default: prim_primitive_destroy(objects[kind]);
    }
    objects[kind] = NULL;
}

/* The sanitizers see what the checks here cannot. A device engine is slow to create, so it tries
 * a sample of the 720 orders. */
TEST(lifetimes, objects_may_be_destroyed_in_any_order) {
    for (int order = 0; order < 720; order += test_engine_kind() == PRIM_CPU ? 1 : 103) {
        void *objects[NOBJECTS];
        int left[NOBJECTS] = {ENGINE, STREAM, MEMORY, ATTR, PD, PRIMITIVE};
        create_objects(objects);
        for (int count = NOBJECTS, rest = order; count > 0; rest /= count--) {
            destroy_object(objects, left[rest % count]);
            left[rest % count] = left[count - 1];
            if (objects[STREAM]) CHECK_OK(prim_stream_wait(objects[STREAM]));
            if (objects[MEMORY]) CHECK_DESC(prim_memory_get_md(objects[MEMORY]), "f32 2x3");
            if (objects[PD]) CHECK_DESC(prim_primitive_desc_get_md(objects[PD], DST), "f32 2x3");
        }
    }
}

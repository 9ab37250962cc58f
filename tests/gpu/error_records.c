/* A kernel's error reaches the next wait of its stream, once. */
#include "error_records.h"

#include "gpu/device.h"
#include "support/job.h"
#include "support/notation.h"

prim_memory_t new_error_record(const prim_error_record_t *record) {
    prim_memory_t memory = new_memory(desc(format("u8 %zu", sizeof *record)), PRIM_MEMORY_ALLOCATE);
    upload(memory, record);
    return memory;
}

void enqueue_device_error(prim_stream_t stream, prim_memory_t record) {
    prim_gpu_t *gpu = stream->engine->state;
    const prim_memory_desc_t *md = prim_memory_get_md(record);
    void *handle;
    CHECK_OK(gpu->get_error_record(gpu, stream, &handle));
    CHECK_OK(prim_reorder(stream, &(prim_tensor_t){.desc = md, .data = get_memory_handle(record)},
                          &(prim_tensor_t){.desc = md, .data = handle}, nullptr));
}

static prim_memory_t new_range_error(void) {
    return new_error_record(
        &(prim_error_record_t){PRIM_INDEX_OUT_OF_RANGE, PRIM_ARG_DST(3), 5, -12, 40});
}

TEST(error_records, the_next_wait_of_that_stream_reports_the_error_once) {
    enqueue_device_error(test_stream(), new_range_error());
    prim_stream_t other = new_stream();
    enqueue_device_error(other, new_error_record(&(prim_error_record_t){}));
    CHECK_OK(prim_stream_wait(other));
    CHECK_INVALID(prim_stream_wait(test_stream()),
                  "index -12|position 5|is out of range for dst|3|40 rows");
    CHECK_OK(prim_stream_wait(test_stream()));
    enqueue_device_error(test_stream(), new_error_record(&(prim_error_record_t){
                                            PRIM_ROW_READ_AND_WRITTEN,
                                            PRIM_ARG_INDICES(PRIM_ARG_DST(2)), 6, 19, 40}));
    CHECK_INVALID(prim_stream_wait(test_stream()),
                  "row 19 of dst|2|position 6|both read and written");
}

TEST(error_records, the_error_survives_the_growth_of_the_scratchpad) {
    const job_t *jobs[] = {
        JOB_ON("ref:tentative", CONCAT, "u8 3, u8 3", "u8 6 A4a", .axis = 0),
        JOB_ON("ref:tentative", CONCAT, "u8 3, u8 900", "u8 903 A4a", .axis = 0)};
    enqueue_device_error(test_stream(), new_range_error());
    for (int j = 0; j < COUNT_OF(jobs); j++)
        CHECK_OK(prim_primitive_execute(jobs[j]->primitive, test_stream(), jobs[j]->nargs,
                                        jobs[j]->args));
    CHECK_INVALID(prim_stream_wait(test_stream()), "index -12");
}

TEST(error_records, a_new_stream_does_not_inherit_the_error_of_a_destroyed_one) {
    prim_memory_t error = new_range_error();
    const size_t mark = owner_mark();
    enqueue_device_error(new_stream(), error);
    release_since(mark);
    prim_stream_t stream = new_stream();
    prim_gpu_t *gpu = stream->engine->state;
    void *handle;
    CHECK_OK(gpu->get_error_record(gpu, stream, &handle));
    CHECK_OK(prim_stream_wait(stream));
}

/* Small cases modelled on public bug reports against libraries of this kind. Those that need
 * huge offsets are in large.c, and the one about threads is in threads.c. */
#include "support/job.h"

TEST(field, blocked_concat_on_another_axis_zeroes_its_padding) {
    CHECK_RUNS(CONCAT, "f32 1x1x1x1 aBcd8b, f32 1x1x2x1 aBcd8b", "f32 1x1x3x1 any", .axis = 2,
               .values = "1 2 3", .expect = "1 2 3");
}

TEST(field, source_padding_never_reaches_dst) {
    CHECK_RUNS(CONCAT, "f16 1x24x2x2 nChw16c *2", "f16 1x48x2x2 nChw16c", .axis = 1);
}

TEST(field, a_scaled_change_of_block_size_zeroes_its_padding) {
    CHECK_RUNS(REORDER, "f32 1x17x9x5 aBcd16b", "f32 1x17x9x5 aBcd4b",
               .quants = {SCALES(SRC, "2")});
}

TEST(field, strided_views_concatenate) {
    CHECK_RUNS(CONCAT, "f32 2x3x32 strides=128x32x1 *2", NULL, .axis = 1);
}

TEST(field, a_second_primitive_sees_all_of_a_chosen_dst) {
    job_t *job = JOB(CONCAT, "f32 3x4x5 *2", NULL);
    prim_memory_t joined = job->args[2].memory;
    prim_memory_t copy = new_memory(desc("f32 6x4x5"), PRIM_MEMORY_ALLOCATE);
    CHECK_OK(job_execute(job, test_stream()));
    CHECK_OK(prim_reorder(
        test_stream(),
        &(prim_tensor_t){.desc = prim_memory_get_md(joined), .data = get_memory_handle(joined)},
        &(prim_tensor_t){.desc = prim_memory_get_md(copy), .data = get_memory_handle(copy)}, NULL));
    CHECK_OK(prim_stream_wait(test_stream()));
    const uint8_t *actual = download(copy);
    for (int e = 0; e < 120; e++)
        CHECK_INT(get_element(actual, PRIM_F32, e),
                  get_element(job->tensors[e / 60].buffer->before, PRIM_F32, e % 60));
}

TEST(field, vector_width_follows_real_offsets) {
    CHECK_RUNS(CONCAT, "f32 4x3, f32 4x8", "f32 4x11", .axis = 1);
    CHECK_RUNS(CONCAT, "f32 4x3 offset=1, f32 4x8 offset=1", "f32 4x11 offset=1", .axis = 1);
}

TEST(field, vector_width_follows_real_addresses) {
    CHECK_RUNS(CONCAT, "f32 4x3 shift=4, f32 4x8 shift=4", "f32 4x11 shift=4", .axis = 1);
    CHECK_RUNS(CONCAT, "f32 4x8 shift=4 *2", "f32 4x16 shift=4", .axis = 1);
}

TEST(field, rows_beyond_a_grid_limit_are_converted) {
    CHECK_RUNS(REORDER, "f16 65536x2 strides=4x1", "f32 65536x2");
}

TEST(field, unit_dimensions_leave_a_plain_copy) {
    CHECK_RUNS(REORDER, "f32 524288x1x2", "f32 524288x1x2");
    CHECK_RUNS(REORDER, "f32 524288x2x1", "f32 524288x2x1");
}

TEST(field, a_permutation_may_have_a_narrow_innermost_dimension) {
    CHECK_RUNS(REORDER, "f32 2x3x4x1", "f32 2x3x4x1 acbd");
    CHECK_RUNS(REORDER, "f32 2x3x4x3", "f32 2x3x4x3 acbd");
}

TEST(field, a_source_at_the_start_of_dst_is_refused_or_right) {
    CHECK_RUNS(CONCAT, "f32 2 offset=8, f32 2", "f32 4", .values = "1 2 3 4", .expect = "1 2 3 4",
               .placement = ONE_BUFFER, .may_refuse = true);
}

TEST(field, sources_may_outnumber_512) {
    CHECK_RUNS(CONCAT, "f32 1x1 *601", NULL);
}

TEST(field, an_empty_source_adds_nothing) {
    CHECK_RUNS(CONCAT, "f32 0, f32 2", NULL, .values = "1 2", .expect = "1 2");
}

TEST(field, a_slice_of_an_empty_tensor_is_empty) {
    prim_dim_t begin, count;
    CHECK_OK(prim_slice_resolve_range(PRIM_SLICE_ONNX, 0, 0, 1, 1, &begin, &count));
    CHECK_INT(count, 0);
    CHECK_RUNS(SLICE, "f32 0x3", "f32 0x3", .begin = format("%dx0", (int)begin));
}

TEST(field, a_vector_unstacks_into_scalars) {
    CHECK_RUNS(UNSTACK, "f32 4", "f32 scalar *4", .values = "1 2 3 4", .expect = "1 2 3 4");
}

TEST(field, open_ends_follow_the_sign_of_the_step) {
    prim_dim_t begin, count;
    CHECK_OK(prim_slice_resolve_range(PRIM_SLICE_ONNX, 4, -1, INT64_MAX, -1, &begin, &count));
    CHECK_INT(count, 0);
    CHECK_OK(prim_slice_resolve_range(PRIM_SLICE_ONNX, 4, -1, INT64_MIN, -1, &begin, &count));
    CHECK_RUNS(SLICE, "f32 4", format("f32 %d", (int)count), .begin = format("%d", (int)begin),
               .step = "-1", .values = "0 1 2 3", .expect = "3 2 1 0");
}

TEST(field, a_source_zero_point_survives_a_transpose) {
    CHECK_RUNS(REORDER, "u8 1x12x128x33 adbc", "f32 1x12x128x33 abcd",
               .quants = {ZERO_POINTS(SRC, "1")});
}

TEST(field, f16_quantizes_by_rounding) {
    CHECK_RUNS(REORDER, "f16 4", "s8 4", .quants = {SCALES(DST, "1"), ZERO_POINTS(DST, "0")},
               .values = "2.5 2.6 5.5 5.9", .expect = "2 3 6 6");
}

TEST(field, the_zero_point_is_added_after_rounding) {
    CHECK_RUNS(REORDER, "f32 4", "s8 4", .quants = {SCALES(DST, "1"), ZERO_POINTS(DST, "1")},
               .values = "0.5 1.5 2.5 -0.5", .expect = "1 3 3 1");
}

TEST(field, e4m3_saturation_is_explicit) {
    CHECK_RUNS(REORDER, "f32 3", "f8_e4m3 3", .values = "464 465 3e10", .expect = "#7e #7e #7e");
    CHECK_RUNS(REORDER, "f32 3", "f8_e4m3 3", .values = "464 465 3e10", .expect = "#7e #7f #7f",
               .no_saturation = true);
}

/* Shapes and layouts at the edges: views, padding, 4-bit types, empty tensors and extreme ranks. */
#include "support/job.h"

TEST(strides, of_a_source_may_be_zero_or_negative) {
    CHECK_RUNS(REORDER, "f32 5x40 strides=0x1", "f32 5x40");
    CHECK_RUNS(REORDER, "u8 5x40 strides=1x0", "f32 5x40");
    CHECK_RUNS(REORDER, "f16 5x40 strides=-40x-1 offset=199", "f16 5x40");
    CHECK_RUNS(CONCAT, "f32 3x4 strides=1x1, f32 3x2 strides=-2x1 offset=4", NULL, .axis = 1);
}

TEST(strides, may_reach_below_a_host_handle) {
    skip_unless_cpu();
    float src[] = {1, 2, 3}, dst[3] = {0};
    CHECK_OK(prim_reorder(test_stream(),
                          &(prim_tensor_t){.desc = desc("f32 3 strides=-1"), .data = src + 2},
                          &(prim_tensor_t){.desc = desc("f32 3"), .data = dst}, NULL));
    CHECK(dst[0] == 3 && dst[1] == 2 && dst[2] == 1);
}

TEST(strides, of_a_dst_must_nest) {
    CHECK_REFUSED("stride", REORDER, "f32 2x3", "f32 2x3 strides=0x1");
    CHECK_REFUSED("stride", REORDER, "f32 2x3", "f32 2x3 strides=2x1");
    CHECK_REFUSED("stride", SPLIT, "f32 4x3", "f32 2x3, f32 2x3 strides=1x1");
    CHECK_RUNS(REORDER, "f32 2x1x3", "f32 2x1x3 strides=3x0x1");
    CHECK_RUNS(REORDER, "f32 7x33", "f16 7x33 strides=-40x-1 offset=272");
}

TEST(views, keep_their_gaps) {
    CHECK_RUNS(REORDER, "u8 7x33", "u8 7x33 strides=40x1 offset=3");
    CHECK_RUNS(REORDER, "f32 7x33", "f16 7x33 strides=70x2");
    CHECK_RUNS(REORDER, "f32 17x19", "f32 20x24 ba window=17x19@2x3");
    CHECK_RUNS(STACK, "u8 70 *3", "u8 70x3 strides=4x1", .axis = 1);
    CHECK_RUNS(SPLIT, "f32 4x6 strides=9x1", "f32 4x3 strides=5x1 *2", .axis = 1);
}

TEST(views, need_only_their_elements_alignment) {
    CHECK_RUNS(REORDER, "u8 300 shift=1", "u8 300 shift=7");
    CHECK_RUNS(REORDER, "f16 33x35 shift=2", "f64 33x35 ba shift=8");
}

TEST(padding, comes_out_zero_whatever_either_side_held) {
    CHECK_RUNS(REORDER, "f32 2x3x5 aBc16b", "f32 2x3x5 aBc16b");
    CHECK_RUNS(REORDER, "f32 3x5 AB4a4b", "f32 3x5 BA8b2a");
    CHECK_RUNS(REORDER, "f32 2x3x5 aBc8b", "u8 2x3x5 aBc8b", .quants = {ZERO_POINTS(DST, "9")});
    CHECK_RUNS(REORDER, "f32 2x3x5", "f32 2x3x5 aBc8b", .beta = 1);
    CHECK_RUNS(CONCAT, "f32 2x16x3, f32 2x3x3, f32 2x0x3", "f32 2x19x3 aBc16b", .axis = 1);
    CHECK_RUNS(CONCAT, "f32 2x3x3 *2", "f32 2x3x6 aBc16b", .axis = 2);
    CHECK_RUNS(STACK, "f32 3x2 *3", "f32 3x3x2 ABc4a4b");
}

TEST(padding, spares_a_neighbours_lanes_in_a_shared_block) {
    CHECK_RUNS(REORDER, "f32 2x5x3", "f32 2x20x3 aBc16b window=2x5x3@0x0x0");
    CHECK_RUNS(REORDER, "f32 2x3x3", "f32 2x20x3 aBc16b window=2x3x3@0x16x0");
    CHECK_RUNS(CONCAT, "u8 2x3x3 *2", "u8 2x20x3 aBc16b window=2x6x3@0x0x0", .axis = 1);
    CHECK_RUNS(REORDER, "f32 3x2", "f32 7x6 AB4a4b window=3x2@0x4");
}

TEST(padding, belongs_to_the_window_at_the_parents_end) {
    CHECK_RUNS(REORDER, "f32 2x4x3", "f32 2x20x3 aBc16b window=2x4x3@0x16x0");
}

TEST(four_bit, keeps_the_even_offset_in_the_low_nibble) {
    job_t *job = JOB(REORDER, "u8 3", "u4 3", .values = "1 2 3");
    CHECK_OK(job_execute(job, test_stream()));
    const uint8_t *bytes = download(job->args[1].memory);
    CHECK_INT(bytes[0], 0x21);
    CHECK_INT(bytes[1], 0x03);
}

/* The last byte of dst, which was 0xFF, after writing 1 2 3 to it. */
static int get_last_byte(const prim_memory_desc_t *dst_md) {
    prim_memory_desc_t src_md;
    CHECK_OK(prim_memory_desc_init_by_tag(&src_md, dst_md->ndims, dst_md->dims, PRIM_U8, "abx"));
    prim_memory_t src = new_memory(&src_md, PRIM_MEMORY_ALLOCATE);
    prim_memory_t dst = new_memory(desc("u8 3"), PRIM_MEMORY_ALLOCATE);
    upload(src, (uint8_t[]){1, 2, 3});
    upload(dst, (uint8_t[]){0xFF, 0xFF, 0xFF});
    CHECK_OK(prim_reorder(
        test_stream(), &(prim_tensor_t){.desc = &src_md, .data = get_memory_handle(src)},
        &(prim_tensor_t){.desc = dst_md, .data = get_memory_handle(dst)}, nullptr));
    CHECK_OK(prim_stream_wait(test_stream()));
    return ((const uint8_t *)download(dst))[prim_memory_desc_get_size(dst_md) - 1];
}

TEST(four_bit, only_a_tensor_that_is_no_view_zeroes_the_next_nibble) {
    static const char *const views[] = {"u4 3 strides=1",    "u4 1x3 strides=8x1",
                                        "u4 3 a offset=0",   "u4 3 a offset=2",
                                        "u4 5 a window=3@0", "u4 5 strides=1 window=3@2"};
    static const char *const owners[] = {"u4 3 a", "u4 3", "u4 3x1 ba", "u4 5 a window=3@2"};
    for (int is_view = 0; is_view <= 1; is_view++)
        for (int i = 0; i < (is_view ? COUNT_OF(views) : COUNT_OF(owners)); i++) {
            const char *text = is_view ? views[i] : owners[i];
            test_note("%s", text);
            prim_memory_desc_t reshaped;
            CHECK_OK(prim_memory_desc_reshape(&reshaped, desc(text), 3, get_dims("1x3x1")));
            CHECK_INT(get_last_byte(desc(text)), is_view ? 0xF3 : 0x03);
            CHECK_INT(get_last_byte(&reshaped), is_view ? 0xF3 : 0x03);
        }
}

TEST(four_bit, moves_across_byte_edges) {
    CHECK_RUNS(REORDER, "s4 5x7", "s4 5x7");
    CHECK_RUNS(REORDER, "u4 33x67", "u4 33x67 ba");
    CHECK_RUNS(REORDER, "u4 5x7 strides=9x1 offset=1", "f32 5x7");
    CHECK_RUNS(REORDER, "f32 3x5x3", "f4_e2m1 3x5x3 aBc4b");
    CHECK_RUNS(CONCAT, "u4 5x3, u4 5x1, s8 5x5", "u4 5x9", .axis = 1);
    CHECK_RUNS(CONCAT, "s4 3, s4 4, s4 0", "s4 7");
    CHECK_RUNS(STACK, "s4 41 *3", "s4 41x3", .axis = 1);
    CHECK_RUNS(SPLIT, "u4 3x7", "u4 3x3, u4 3x4 ba", .axis = 1);
    CHECK_RUNS(UNSTACK, "u4 3", "u4 scalar *3");
    CHECK_RUNS(SLICE, "s4 5x9", "s4 3x3", .begin = "4x1", .step = "-1x3");
}

TEST(four_bit, gives_each_byte_one_writer_among_many_threads) {
    force_threads();
    CHECK_RUNS(CONCAT, "u4 1001x33, u4 1001x1, u4 1001x17 ba", "u4 1001x51", .axis = 1);
    CHECK_RUNS(REORDER, "f32 201x203 ba", "s4 201x203");
}

TEST(four_bit, a_dst_with_gaps_is_exact_or_unimplemented) {
    const char *dsts[] = {"u4 4x8 window=4x3@0x1", "u4 4x8 window=4x3@0x0", "u4 4x3 strides=7x2",
                          "u4 5x3 window=4x3@1x0"};
    for (int i = 0; i < COUNT_OF(dsts); i++) {
        const problem_t *problem = PROBLEM(REORDER, "u8 4x3", dsts[i]);
        prim_primitive_desc_t pd = NULL;
        prim_status_t status = job_create_pd(job_parse(problem), &pd);
        prim_primitive_desc_destroy(pd);
        if (status != PRIM_UNIMPLEMENTED) check_runs(problem);
    }
}

TEST(empty, tensors_run_and_write_nothing) {
    CHECK_RUNS(REORDER, "f32 3x0x2", "s8 3x0x2 aBc8b");
    CHECK_RUNS(REORDER, "f32 0x3", "u4 0x3 aB8b");
    CHECK_RUNS(CONCAT, "f32 2x0, f32 2x3, s8 2x0", NULL, .axis = 1);
    CHECK_RUNS(CONCAT, "f32 0x2, f32 0x3", NULL, .axis = 1);
    CHECK_RUNS(STACK, "f32 0 *3", NULL, .axis = 1);
    CHECK_RUNS(SPLIT, "f32 0x4", NULL, .parts = 2);
    CHECK_RUNS(UNSTACK, "f32 2x0", NULL, .parts = 2);
}

TEST(empty, tensors_may_be_left_out_or_have_no_handle) {
    job_t *job = JOB(CONCAT, "f32 0, f32 2", "f32 2");
    CHECK_OK(prim_primitive_execute(job->primitive, test_stream(), 2, job->args + 1));
    job_check_result(job);

    job_reset(job);
    job->args[0].memory = new_memory(desc("f32 0"), NULL);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);

    job_reset(job);
    job->immediate[0].data = NULL;
    CHECK_OK(job_call(job, test_stream()));
    job_check_result(job);

    prim_primitive_t nothing = new_primitive(get_pd(PROBLEM(REORDER, "f32 0", "f32 0")));
    CHECK_OK(prim_primitive_execute(nothing, test_stream(), 0, NULL));
}

TEST(rank, may_be_zero) {
    CHECK_RUNS(REORDER, "f32 scalar", "s8 scalar", .values = "7", .expect = "7");
    CHECK_RUNS(REORDER, "s8 scalar offset=3", "f32 scalar",
               .quants = {SCALES(SRC, "2", .mask = PRIM_MASK_ALL)});
}

#define DIMS_30 "2x1x1x2x1x1x2x1x1x2x1x1x2x1x1x2x1x1x2x1x1x2x1x1x2x1x1x2x1x1"

TEST(rank, may_be_32) {
    CHECK_RUNS(REORDER, "f32 " DIMS_30 "x2x3 xba", "f16 " DIMS_30 "x2x3 aBx4b",
               .quants = {SCALES(SRC, NULL, .mask = INT32_MIN | 1)});
    CHECK_RUNS(CONCAT, "u8 " DIMS_30 "x2x3 xba, u8 " DIMS_30 "x2x1", NULL, .axis = 31);
    CHECK_RUNS(STACK, "u8 " DIMS_30 "x3 *2", NULL, .axis = -1);
    CHECK_RUNS(UNSTACK, "u8 " DIMS_30 "x2x3", NULL, .axis = 30, .parts = 2);
    CHECK_REFUSED("32", STACK, "u8 " DIMS_30 "x1x1 *2", NULL);
}

TEST(rank, a_reversal_of_many_dimensions_merges_no_loops) {
    CHECK_RUNS(REORDER,
               "u8 2x2x2x2x2x2x2x2x2x2x2x2x2x2x2 "
               "strides=1x2x4x8x16x32x64x128x256x512x1024x2048x4096x8192x16384",
               "u8 2x2x2x2x2x2x2x2x2x2x2x2x2x2x2");
}

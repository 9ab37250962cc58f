/* Which scale and zero point each element takes. */
#include "support/job.h"

TEST(quantization, masks_pick_dimensions_in_row_major_order) {
    CHECK_RUNS(REORDER, "s8 2x3 ba", "f32 2x3", .quants = {SCALES(SRC, "1 10", .mask = 1)},
               .values = "1 2 3 4 5 6", .expect = "1 2 3 40 50 60");
    CHECK_RUNS(REORDER, "s8 2x3", "f32 2x3 ba", .quants = {SCALES(SRC, "1 2 3 4 5 6", .mask = 3)},
               .values = "1 1 1 1 1 1", .expect = "1 2 3 4 5 6");
    for (int mask = 0; mask < 8; mask++)
        CHECK_RUNS(REORDER, "u8 3x19x37 acb", "s8 3x19x37 aBc8b",
                   .quants = {SCALES(SRC, NULL, .mask = mask), SCALES(DST, NULL, .mask = 7 - mask),
                              ZERO_POINTS(SRC, NULL, .mask = mask),
                              ZERO_POINTS(DST, NULL, .mask = mask ^ 1)});
}

TEST(quantization, groups_share_a_value_and_the_last_may_be_short) {
    CHECK_RUNS(REORDER, "u4 1x5", "f32 1x5", .values = "1 1 1 1 1", .expect = "2 2 3 3 4",
               .quants = {SCALES(SRC, "2 3 4", .mask = 3, .groups = "1x2")});
    CHECK_RUNS(REORDER, "bf16 130x260", "f8_e4m3 130x260",
               .quants = {SCALES(DST, NULL, .mask = 3, .groups = "128x128")});
    CHECK_RUNS(REORDER, "u4 2x70x6 acb", "f16 2x70x6",
               .quants = {SCALES(SRC, NULL, .mask = PRIM_MASK_ALL, .groups = "32x1"),
                          ZERO_POINTS(SRC, NULL, .mask = 6, .groups = "24x4", .type = PRIM_U4)});
}

TEST(quantization, values_come_in_narrow_types) {
    const prim_data_type_t scales[] = {PRIM_F16, PRIM_BF16, PRIM_F8_E4M3, PRIM_F8_E5M2};
    const prim_data_type_t zero_points[] = {PRIM_S16, PRIM_U16, PRIM_S8, PRIM_U8, PRIM_S4, PRIM_U4};
    for (int i = 0; i < COUNT_OF(zero_points); i++)
        CHECK_RUNS(REORDER, "s8 5x37", "f32 5x37",
                   .quants = {SCALES(SRC, NULL, .mask = 2, .type = scales[i % COUNT_OF(scales)]),
                              ZERO_POINTS(SRC, NULL, .mask = 2, .type = zero_points[i])});
}

TEST(quantization, every_primitive_indexes_values_by_their_own_tensor) {
    const int src_1 = PRIM_ARG_SRC(1), dst_1 = PRIM_ARG_DST(1);
    CHECK_RUNS(CONCAT, "f32 3x5, s8 3x14", "s8 3x19 aB8b", .axis = 1,
               .quants = {SCALES(src_1, NULL, .mask = 2), ZERO_POINTS(src_1, "5"),
                          SCALES(DST, NULL, .mask = 3, .groups = "2x4")});
    CHECK_RUNS(STACK, "f32 3x5 *2", "u8 3x2x5", .axis = 1,
               .quants = {SCALES(src_1, NULL, .mask = 2), ZERO_POINTS(DST, NULL, .mask = 6)});
    CHECK_RUNS(
        SPLIT, "s8 3x19", "f32 3x5, f16 3x14", .axis = 1, .beta = 2,
        .quants = {SCALES(SRC, NULL, .mask = 2, .groups = "4"), SCALES(dst_1, NULL, .mask = 2)});
    CHECK_RUNS(UNSTACK, "u8 3x2x5", "f32 3x5 *2", .axis = 1,
               .quants = {ZERO_POINTS(SRC, NULL, .mask = 3), SCALES(dst_1, NULL, .mask = 2)});
    CHECK_RUNS(
        SLICE, "s8 9x40", "s8 3x12", .begin = "8x3", .step = "-3x3",
        .quants = {SCALES(SRC, NULL, .mask = 3, .groups = "2x8"), SCALES(DST, NULL, .mask = 2)});
}

TEST(quantization, beta_reads_a_dst_whose_blocks_are_cut) {
    CHECK_RUNS(CONCAT, "f32 2x5x3, s8 2x14x3", "f16 2x19x3 aBc16b", .axis = 1, .beta = 0.5f,
               .quants = {SCALES(SRC, "3"), SCALES(DST, NULL, .mask = 2)});
}

TEST(quantization, values_are_read_at_each_execution) {
    job_t *first = JOB(REORDER, "f32 40", "s8 40", .quants = {SCALES(DST, "2")});
    job_t *second = JOB(REORDER, "f32 40", "s8 40", .quants = {SCALES(DST, "3")});
    second->primitive = first->primitive;
    CHECK_OK(job_execute(first, test_stream()));
    CHECK_OK(job_execute(second, test_stream()));
    job_check_result(first);
    job_check_result(second);
}

TEST(quantization, values_are_a_vector_or_have_the_shape_of_their_groups) {
    job_t *job = JOB(REORDER, "s8 2x3", "f32 2x3", .quants = {SCALES(SRC, NULL, .mask = 3)});
    void *scales = get_memory_handle(job->args[2].memory);
    const char *valid[] = {"f32 2x3", "f32 6", "f32 2x1x3x1"};
    for (int i = 0; i < COUNT_OF(valid); i++) {
        job_reset(job);
        job->args[2].memory = new_memory(desc(valid[i]), scales);
        CHECK_OK(job_execute(job, test_stream()));
        job_check_result(job);
    }

    const char *wrong[] = {"f32 2x3 ba", "f32 5", "f16 6", "f32 3x2", "f32 6x1", "f32 1x3x2"};
    job_reset(job);
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        job->args[2].memory = new_memory(desc(wrong[i]), scales);
        CHECK_INVALID(job_execute(job, test_stream()), "scales");
    }
    job_check_untouched(job);
}

TEST(quantization, values_by_column_do_not_pass_for_values_by_row) {
    job_t *job = JOB(REORDER, "s8 3x3", "f32 3x3", .quants = {ZERO_POINTS(SRC, NULL, .mask = 1)});
    job->args[2].memory = new_memory(desc("s32 1x3"), get_memory_handle(job->args[2].memory));
    CHECK_INVALID(job_execute(job, test_stream()), "zero points|1x3|3x1");
    job_check_untouched(job);
}

TEST(quantization, groups_outside_the_mask_are_refused) {
    CHECK_REFUSED("scales|dimension 1|groups of 2|mask 1", REORDER, "f32 3x4", "f32 3x4",
                  .quants = {SCALES(SRC, NULL, .mask = 1, .groups = "1x2")});
    CHECK_REFUSED("zero points|mask 0", REORDER, "f32 3x4", "u8 3x4",
                  .quants = {ZERO_POINTS(DST, NULL, .mask = 0, .groups = "2")});
    CHECK_RUNS(REORDER, "f32 3x4", "f32 3x4",
               .quants = {SCALES(SRC, NULL, .mask = 1, .groups = "1x4")});
}

TEST(quantization, values_of_each_type_may_vary_along_a_row) {
    const prim_data_type_t types[] = {PRIM_S16, PRIM_U16, PRIM_S8, PRIM_U8, PRIM_S4, PRIM_U4};
    for (int t = 0; t < COUNT_OF(types); t++)
        CHECK_RUNS(
            REORDER, "s8 3x70", "f32 3x70",
            .quants = {SCALES(SRC, NULL, .mask = 2, .type = t % 2 ? PRIM_F8_E4M3 : PRIM_F8_E5M2),
                       ZERO_POINTS(SRC, NULL, .mask = 2, .type = types[t])});
}

TEST(quantization, values_may_be_a_window_that_starts_on_a_byte) {
    skip_unless_cpu();
    job_t *job = JOB(REORDER, "u8 4", "f32 4",
                     .quants = {ZERO_POINTS(SRC, "1 2 3 4", .mask = 1, .type = PRIM_U4)});
    uint8_t parent[] = {0xFF, 0x21, 0x43};
    job->args[2].memory = new_memory(desc("u4 4 offset=1"), parent);
    CHECK_INVALID(job_execute(job, test_stream()), "zero points|offset of 1");
    job->args[2].memory = new_memory(desc("u4 4 offset=2"), parent);
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
}

TEST(quantization, the_mask_setters_mean_f32_scales_and_s32_zero_points) {
    job_t *job = job_parse(PROBLEM(REORDER, "s8 2x3", "f32 2x3"));
    job->attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_scales_mask(job->attr, SRC, 1));
    CHECK_OK(prim_primitive_attr_set_scales_mask(job->attr, SRC, 2)); /* replaces the first */
    CHECK_OK(prim_primitive_attr_set_zero_points_mask(job->attr, SRC, 0));
    CHECK_OK(job_create_pd(job, &job->pd));
    own_pd(job->pd);
    CHECK_DESC(prim_primitive_desc_get_md(job->pd, PRIM_ARG_SCALES(SRC)), "f32 3");
    CHECK_DESC(prim_primitive_desc_get_md(job->pd, PRIM_ARG_ZERO_POINTS(SRC)), "s32 1");
    CHECK(!prim_primitive_desc_get_md(job->pd, PRIM_ARG_SCALES(DST)));
}

TEST(quantization, impossible_attributes_are_refused) {
    CHECK_REFUSED("zero point|f32", REORDER, "f32 4", "s8 4", .quants = {ZERO_POINTS(SRC, NULL)});
    CHECK_REFUSED("zero point|bool", REORDER, "s8 4", "bool 4", .quants = {ZERO_POINTS(DST, NULL)});
    CHECK_REFUSED("beta|zero point", REORDER, "f32 4", "s8 4", .beta = 1,
                  .quants = {ZERO_POINTS(DST, NULL)});
    CHECK_REFUSED("mask", REORDER, "f32 4x4", "s8 4x4", .quants = {SCALES(DST, NULL, .mask = 4)});
    CHECK_REFUSED("group", REORDER, "f32 4", "s8 4",
                  .quants = {SCALES(DST, NULL, .mask = 1, .groups = "2x2")});
    CHECK_REFUSED("source 7", CONCAT, "f32 4 *2", "f32 8",
                  .quants = {SCALES(PRIM_ARG_SRC(7), NULL)});
}

TEST(quantization, bad_settings_are_refused) {
    prim_primitive_attr_t attr = new_attr();
    CHECK_INVALID(prim_primitive_attr_set_scales_mask(attr, PRIM_ARG_SCRATCHPAD, 0), "");
    CHECK_INVALID(prim_primitive_attr_set_scales_mask(attr, PRIM_ARG_SCALES(SRC), 0), "");
    CHECK_INVALID(prim_primitive_attr_set_zero_points_mask(attr, -1, 0), "");
    CHECK_INVALID(prim_primitive_attr_set_scales(attr, SRC, 0, 0, NULL, PRIM_S8), "s8");
    CHECK_INVALID(prim_primitive_attr_set_zero_points(attr, DST, 0, 0, NULL, PRIM_F32), "f32");
    CHECK_INVALID(prim_primitive_attr_set_zero_points(attr, SRC, 0, 0, NULL, PRIM_S64), "s64");
    CHECK_INVALID(prim_primitive_attr_set_scales(attr, SRC, 1, 1, get_dims("0"), PRIM_F32), "0");
    CHECK_INVALID(prim_primitive_attr_set_scales(attr, SRC, 1, -2, get_dims("2"), PRIM_F32), "-2");
    CHECK_INVALID(prim_primitive_attr_set_rounding_mode(attr, 9), "9");
    CHECK_INVALID(prim_primitive_attr_set_scratchpad_mode(attr, 9), "9");
}

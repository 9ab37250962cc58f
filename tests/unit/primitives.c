/* What each of the six primitives computes. */
#include "support/problem.h"

TEST(reorder, transposes) {
    CHECK_RUNS(REORDER, "f32 2x3", "f32 2x3 ba", .values = "1 2 3 4 5 6", .expect = "1 2 3 4 5 6");
    CHECK_RUNS(REORDER, "u8 2x19x7x5 nchw", "u8 2x19x7x5 nhwc");
    CHECK_RUNS(REORDER, "f64 3x4x5x6x2 edcba", "f64 3x4x5x6x2 badce");
}

TEST(reorder, blocks_and_unblocks) {
    CHECK_RUNS(REORDER, "f32 2x17x3x3", "f32 2x17x3x3 nChw16c");
    CHECK_RUNS(REORDER, "f32 2x17x3x3 nChw16c", "f16 2x17x3x3 nhwc");
    CHECK_RUNS(REORDER, "f32 19x21x2x2 hwio", "s8 19x21x2x2 OIhw4i16o4i");
    CHECK_RUNS(REORDER, "bf16 19x21x2 OIw8i16o2i", "bf16 19x21x2 OIw16o16i");
    CHECK_RUNS(REORDER, "f32 2x50x3 aBc24b", "f32 2x50x3 aBc16b");
}

TEST(reorder, converts_between_every_pair_of_types) {
    for (prim_data_type_t from = PRIM_F64; from <= PRIM_BOOL; from++)
        for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++)
            CHECK_RUNS(REORDER, format("%s 9x35", prim_data_type_get_name(from)),
                       format("%s 9x35 ba", prim_data_type_get_name(to)));
}

TEST(concat, joins_along_any_axis) {
    CHECK_RUNS(CONCAT, "s32 2x1, s32 2x2", "s32 2x3", .axis = 1, .values = "1 4 2 3 5 6",
               .expect = "1 2 3 4 5 6");
    CHECK_RUNS(CONCAT, "f32 2x3x4, f32 5x3x4", "f32 7x3x4", .axis = 0);
    CHECK_RUNS(CONCAT, "f32 2x3x4, f32 2x1x4, f32 2x6x4", "f32 2x10x4", .axis = -2);
    CHECK_RUNS(CONCAT, "u8 5x3x1 *3", "u8 5x3x3", .axis = -1);
    CHECK_RUNS(CONCAT, "f16 4x5", NULL, .axis = 1);
}

TEST(concat, takes_a_type_and_layout_for_each_source) {
    CHECK_RUNS(CONCAT, "f32 2x5x3 acb, s8 2x17x3 aBc8b, f16 2x2x3 strides=50x1x4",
               "bf16 2x24x3 cba", .axis = 1);
}

TEST(concat, cuts_blocks_of_a_forced_layout) {
    CHECK_RUNS(CONCAT, "f32 2x58x3x3 nChw16c *2", "f32 2x116x3x3 nChw16c", .axis = 1);
    CHECK_RUNS(CONCAT, "s8 2x3x5, u8 2x1x5, f32 2x2x5 acb", "f32 2x6x5 aBc16b", .axis = 1);
    CHECK_RUNS(CONCAT, "s8 5x7x2, s8 5x14x2", "s8 5x21x2 ABc4b16a4b", .axis = 1);
    CHECK_RUNS(CONCAT, "f32 1x30x2 aBc24b *2", "f32 1x60x2 aBc16b", .axis = 1);
}

static void check_choice(const char *srcs, int axis, const char *expected) {
    CHECK_DESC(prim_primitive_desc_get_md(get_pd(PROBLEM(CONCAT, srcs, NULL, .axis = axis)), DST),
               expected);
    CHECK_RUNS(CONCAT, srcs, NULL, .axis = axis);
}

TEST(concat, any_takes_the_first_blocked_layout_that_gives_every_source_a_view) {
    check_choice("f32 2x16x3x3 nChw16c, f32 2x32x3x3 nChw8c", 1, "f32 2x48x3x3 nChw16c");
    check_choice("f32 2x16x3x3 nhwc, f32 2x24x3x3 nChw8c", 1, "f32 2x40x3x3 nChw8c");
    check_choice("f32 2x16x3x3 nChw16c, f32 2x5x3x3", 1, "f32 2x21x3x3 nChw16c");
    check_choice("f32 2x5x3x3 nChw16c *2", 2, "f32 2x5x6x3 nChw16c");
}

TEST(concat, any_falls_back_on_a_plain_source_and_then_on_row_major) {
    check_choice("f32 2x5x3x3 nChw16c, f32 2x7x3x3 nhwc", 1, "f32 2x12x3x3 nhwc");
    check_choice("f32 2x0x3x3 chwn, f32 2x1x3x3 chwn, f32 2x4x3x3 nhwc", 1, "f32 2x5x3x3 nhwc");
    check_choice("f32 2x3 strides=1x9 offset=4 *2", 1, "f32 2x6 ba");
    check_choice("f32 2x1x3x3 chwn *2", 1, "f32 2x2x3x3 nchw");
    check_choice("f32 2x5x3x3 nChw16c *2", 1, "f32 2x10x3x3 nchw");
}

TEST(concat, any_keeps_its_type_and_null_takes_that_of_source_0) {
    check_choice("f32 2x3, s8 2x3", 0, "f32 4x3");
    prim_primitive_desc_t pd = get_pd(PROBLEM(CONCAT, "s8 2x3 ba *2", "f16 4x3 any"));
    CHECK_DESC(prim_primitive_desc_get_md(pd, DST), "f16 4x3 ba");
}

TEST(stack, adds_an_axis_anywhere) {
    CHECK_RUNS(STACK, "u8 2 *3", "u8 2x3", .axis = 1, .values = "1 4 2 5 3 6",
               .expect = "1 2 3 4 5 6");
    for (int axis = -4; axis <= 3; axis++)
        CHECK_RUNS(STACK, "f32 3x4x5, f32 3x4x5 cba", NULL, .axis = axis);
    CHECK_RUNS(STACK, "f32 2x3 *5", "f32 2x5x3 aBc4b", .axis = 1);
    CHECK_RUNS(STACK, "f32 2x9 aB8b *2", "f16 2x2x9 cab");
    CHECK_RUNS(STACK, "f64 scalar *3", "f64 3", .values = "1 2 3", .expect = "1 2 3");
}

TEST(split, undoes_concat) {
    CHECK_RUNS(SPLIT, "s32 2x3", "s32 2x1, s32 2x2", .axis = 1, .values = "1 2 3 4 5 6",
               .expect = "1 4 2 3 5 6");
    CHECK_RUNS(SPLIT, "f32 2x21x3 aBc16b", "f16 2x5x3 aBc8b, s8 2x0x3, f32 2x16x3 cba", .axis = -2);
    CHECK_RUNS(SPLIT, "bf16 7x96", NULL, .axis = 1, .parts = 3);
}

TEST(unstack, undoes_stack) {
    CHECK_RUNS(UNSTACK, "u8 2x3", "u8 2 *3", .axis = 1, .values = "1 2 3 4 5 6",
               .expect = "1 4 2 5 3 6");
    CHECK_RUNS(UNSTACK, "f32 2x5x3 aBc4b", "f32 2x3 *4, s8 2x3 Ab8a", .axis = 1);
    for (int axis = -3; axis <= 2; axis++)
        CHECK_RUNS(UNSTACK, "f16 3x3x3 bca", NULL, .axis = axis, .parts = 3);
}

TEST(slice, takes_steps_of_either_sign) {
    CHECK_RUNS(SLICE, "s32 6", "s32 3", .begin = "5", .step = "-2", .values = "0 1 2 3 4 5",
               .expect = "5 3 1");
    CHECK_RUNS(SLICE, "f32 5x9", "f32 2x4", .begin = "3x5");
    CHECK_RUNS(SLICE, "u8 6x70 ba", "f32 3x23", .begin = "4x1", .step = "-2x3");
    CHECK_RUNS(SLICE, "f32 scalar", "f16 scalar", .begin = "0");
}

TEST(slice, cuts_blocked_layouts_anywhere) {
    CHECK_RUNS(SLICE, "f32 2x40x3 aBc16b", "f32 2x20x3 aBc16b", .begin = "0x7x0");
    CHECK_RUNS(SLICE, "f32 2x40x3 aBc16b", "f32 2x13x2 aBc8b", .begin = "1x39x0",
               .step = "-1x-3x2");
    CHECK_RUNS(SLICE, "s8 37x41 AB4b16a4b", "s8 7x8", .begin = "2x40", .step = "5x-5");
}

TEST(slice, a_count_of_one_takes_any_step) {
    CHECK_RUNS(SLICE, "f32 4x4", "f32 1x1", .begin = "2x3",
               .step = "9223372036854775807x-9223372036854775808");
    CHECK_RUNS(SLICE, "f32 4x20 aB8b", "f32 4x1", .begin = "0x9", .step = "1x-9223372036854775808");
}

TEST(slice, an_empty_dst_ignores_begin) {
    CHECK_RUNS(SLICE, "f32 4x4", "f32 0x2", .begin = "99x-99");
}

static void check_row_major(const problem_t *problem, int output, const char *expected) {
    CHECK_DESC(prim_primitive_desc_get_md(get_pd(problem), PRIM_ARG_DST(output)), expected);
}

TEST(any, is_row_major_outside_concat) {
    check_row_major(PROBLEM(REORDER, "f32 2x3 ba", "s8 2x3 any"), 0, "s8 2x3");
    check_row_major(PROBLEM(STACK, "f16 2x3 ba *4", NULL, .axis = 1), 0, "f16 2x4x3");
    check_row_major(PROBLEM(SPLIT, "f32 4x6 ba", NULL, .axis = 1, .parts = 3), 2, "f32 4x2");
    check_row_major(PROBLEM(SPLIT, "f32 4x6 ba", "f32 1x6, u8 3x6 any"), 1, "u8 3x6");
    check_row_major(PROBLEM(UNSTACK, "s8 2x3x4 cba", NULL, .parts = 2), 1, "s8 3x4");
    check_row_major(PROBLEM(SLICE, "f32 4x6 ba", "f32 2x3 any", .begin = "1x1"), 0, "f32 2x3");
}

TEST(multi_reorder, gives_each_pair_its_own_shape_types_and_layouts) {
    CHECK_RUNS(MULTI_REORDER, "u8 2x2, f32 0, s8 scalar", "f32 2x2 ba, f32 0, f16 scalar",
               .values = "1 2 3 4 5", .expect = "1 2 3 4 5");
    CHECK_RUNS(MULTI_REORDER, "f32 2x19x3, s4 40", "s8 2x19x3 aBc16b, f16 40 any",
               .quants = {SCALES(DST, NULL, .mask = 2), SCALES(PRIM_ARG_SRC(1), "2")});
}

TEST(pad, has_four_modes_and_borders_of_any_width) {
    const char *const results[] = {"0 0 0 0 0 1 2 3 0 0", "1 1 1 1 1 1 2 3 3 3",
                                   "2 1 2 3 2 1 2 3 2 1", "2 3 1 2 3 1 2 3 1 2"};
    for (prim_pad_mode_t mode = PRIM_PAD_CONSTANT; mode <= PRIM_PAD_WRAP; mode++)
        CHECK_RUNS(PAD, "u8 3", NULL, .pad_mode = mode, .before = "5", .after = "2",
                   .values = "1 2 3", .expect = results[mode]);
}

TEST(pad, crops_first_and_converts_its_value) {
    CHECK_RUNS(PAD, "u8 4", NULL, .pad_mode = PRIM_PAD_WRAP, .before = "-2", .after = "3",
               .values = "1 2 3 4", .expect = "3 4 3 4 3");
    CHECK_RUNS(PAD, "u8 2, f32 scalar", "s8 4", .before = "1", .after = "1", .values = "1 2 -999",
               .expect = "-128 1 2 -128");
    CHECK_RUNS(PAD, "u8 0, u8 scalar", NULL, .before = "1", .after = "1", .values = "7",
               .expect = "7 7");
}

TEST(tile, repeats_along_each_dimension) {
    CHECK_RUNS(TILE, "u8 1x2", NULL, .repeats = "2x2", .values = "1 2",
               .expect = "1 2 1 2 1 2 1 2");
    CHECK_RUNS(TILE, "u8 1x2", "u8 0x4", .repeats = "0x2");
}

TEST(broadcast, lines_up_the_last_dimensions) {
    CHECK_RUNS(BROADCAST, "u8 2x1", "f32 2x2x2", .values = "1 2", .expect = "1 1 2 2 1 1 2 2");
}

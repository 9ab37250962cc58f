/* Computed scales, layouts of scales and zero points, and compensation. */
#include "support/literal_case.h"

enum {
    SRC_SCALES = PRIM_ARG_SCALES(SRC),
    DST_SCALES = PRIM_ARG_SCALES(DST),
    DST_ZERO_POINTS = PRIM_ARG_ZERO_POINTS(DST),
    COMPENSATION = PRIM_ARG_COMPENSATION(DST)
};

static prim_primitive_attr_t create_rule_attr(prim_scale_rule_t rule, int mask, const char *groups,
                                              prim_data_type_t scale_type) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, DST_SCALES, mask, groups, scale_type);
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, DST, rule, 0));
    return attr;
}

static prim_primitive_attr_t create_absmax_attr(int mask, const char *groups) {
    return create_rule_attr(PRIM_SCALES_ABSMAX, mask, groups, PRIM_F32);
}

TEST(scale_rules, absmax_serves_a_tensor_a_row_a_column_and_short_groups) {
    const char *values = "127 -254 0 508 127 -127";
    CHECK_EXECUTES(create_reorder("f32 2x3", "s8 2x3", create_absmax_attr(0, nullptr)),
                   {SRC, .before = values}, {DST_SCALES, .after = "4"},
                   {DST, .after = "32 -64 0 127 32 -32"});
    CHECK_EXECUTES(create_reorder("f32 2x3", "s8 2x3", create_absmax_attr(1, nullptr)),
                   {SRC, .before = values}, {DST_SCALES, .after = "2 4"},
                   {DST, .after = "64 -127 0 127 32 -32"});
    CHECK_EXECUTES(create_reorder("f32 2x3", "s8 2x3", create_absmax_attr(2, nullptr)),
                   {SRC, .before = values}, {DST_SCALES, .after = "4 2 1"},
                   {DST, .after = "32 -127 0 127 64 -127"});
    CHECK_EXECUTES(create_reorder("f32 2x3", "s8 2x3 ba", create_absmax_attr(3, "1x2")),
                   {SRC, .before = values}, {DST_SCALES, .after = "2 1 4 1"},
                   {DST, .after = "64 127 -127 32 0 -127"});
}

TEST(scale_rules, a_zero_group_gets_a_finite_scale) {
    CHECK_EXECUTES(create_reorder("f32 2x2", "f8_e4m3 2x2", create_absmax_attr(1, nullptr)),
                   {SRC, .before = "0 0 224 -448"}, {DST_SCALES, .after = "1 1"},
                   {DST, .after = "#00 #00 #76 #fe"});
}

TEST(scale_rules, the_maximum_reads_nothing_past_the_row) {
    CHECK_EXECUTES(create_reorder("f32 2x3 strides=4x1", "s8 2x3", create_absmax_attr(1, nullptr)),
                   {SRC, .before = "1 -2 127 1e9 1 -2 127"}, {DST_SCALES, .after = "1 1"},
                   {DST, .after = "1 -2 127 1 -2 127"});
}

TEST(scale_rules, a_nan_or_an_infinity_in_any_lane_gives_a_nan_scale) {
    for (int lane = 0; lane < 32; lane++)
        CHECK_EXECUTES(create_reorder("f32 32", "f8_e4m3 32",
                                      create_rule_attr(PRIM_SCALES_MX_FLOOR, 1, "32", PRIM_E8M0)),
                       {SRC, .before = format("1*%d nan 1*%d", lane, 31 - lane)},
                       {DST_SCALES, .after = "255"}, {DST, .after = "#7f*32"});
    CHECK_EXECUTES(create_reorder("f16 2x2", "s8 2x2", create_absmax_attr(1, nullptr)),
                   {SRC, .before = "1 -inf 127 1"}, {DST_SCALES, .after = "#7fc00000 1"},
                   {DST, .after = "0 0 127 1"});
}

TEST(scale_rules, a_scale_saturates_and_is_never_zero) {
    CHECK_EXECUTES(create_reorder("f32 2x2", "s8 2x2",
                                  create_rule_attr(PRIM_SCALES_ABSMAX, 1, nullptr, PRIM_F16)),
                   {SRC, .before = "1e-38 -1e-39 1e30 65504"}, {DST_SCALES, .after = "1 65504"},
                   {DST, .after = "0 0 127 1"});
}

TEST(scale_rules, min_amax_bounds_the_maximum) {
    prim_primitive_attr_t attr = create_absmax_attr(1, nullptr);
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, DST, PRIM_SCALES_ABSMAX, 254));
    CHECK_EXECUTES(create_reorder("f32 2x1", "s8 2x1", attr), {SRC, .before = "8 508"},
                   {DST_SCALES, .after = "2 4"}, {DST, .after = "4 127"});
}

TEST(scale_rules, min_max_writes_zero_points) {
    prim_primitive_attr_t attr = create_rule_attr(PRIM_SCALES_MIN_MAX, 1, nullptr, PRIM_F32);
    set_parameter(attr, DST_ZERO_POINTS, 1, nullptr, PRIM_U8);
    CHECK_EXECUTES(create_reorder("f32 4x2", "u8 4x2", attr),
                   {SRC, .before = "-110 400 5 255 -255 -5 0 0"}, {DST_SCALES, .after = "2 1 1 1"},
                   {DST_ZERO_POINTS, .after = "55 0 255 0"},
                   {DST, .after = "0 255 5 255 0 250 0 0"});
    set_parameter(attr, DST_ZERO_POINTS, 1, nullptr, PRIM_S4);
    CHECK_EXECUTES(create_reorder("f32 2x2", "s4 2x2", attr), {SRC, .before = "-5 10 -30 0"},
                   {DST_SCALES, .after = "1 2"}, {DST_ZERO_POINTS, .after = "-3 7"},
                   {DST, .after = "-8 7 -8 7"});
}

TEST(scale_rules, mx_rounds_the_exponent_down_or_up) {
    const char *values = "6 7 8 0";
    CHECK_EXECUTES(create_reorder("f32 4", "f4_e2m1 4",
                                  create_rule_attr(PRIM_SCALES_MX_FLOOR, 1, nullptr, PRIM_E8M0)),
                   {SRC, .before = values}, {DST_SCALES, .after = "127 127 128 0"},
                   {DST, .after = "6 6 4 0"});
    CHECK_EXECUTES(create_reorder("f32 4", "f4_e2m1 4",
                                  create_rule_attr(PRIM_SCALES_MX_CEIL, 1, nullptr, PRIM_F32)),
                   {SRC, .before = values}, {DST_SCALES, .after = "1 2 2 #00400000"},
                   {DST, .after = "6 4 4 0"});
}

TEST(scale_rules, signed_max_prefers_the_negative_value_on_a_tie) {
    CHECK_EXECUTES(create_reorder("f32 3x2", "s4 3x2",
                                  create_rule_attr(PRIM_SCALES_SIGNED_MAX, 1, nullptr, PRIM_F16)),
                   {SRC, .before = "16 -4 8 -8 0 0"}, {DST_SCALES, .after = "-2 1 1"},
                   {DST, .after = "-8 2 7 -8 0 0"});
}

TEST(scale_rules, nvfp4_scales_are_computed_under_a_global_scale) {
    prim_primitive_attr_t attr = create_rule_attr(PRIM_SCALES_ABSMAX, 1, "16", PRIM_F8_E4M3);
    set_parameter(attr, SRC_SCALES, 0, nullptr, PRIM_F32);
    CHECK_EXECUTES(create_reorder("f32 32", "f4_e2m1 32", attr), {SRC, .before = "0.65625 0*31"},
                   {SRC_SCALES, .before = "4096"}, {DST_SCALES, .after = "#7e 1"},
                   {DST, .after = "6 0*31"});
}

TEST(scale_rules, a_swizzled_tile_of_scales_has_zero_padding) {
    prim_primitive_attr_t attr = create_rule_attr(PRIM_SCALES_ABSMAX, 7, "16", PRIM_F8_E4M3);
    CHECK_OK(prim_primitive_attr_set_layout(attr, DST_SCALES, desc("f8_e4m3 1x3x2 ABC32b4a4c")));
    prim_primitive_desc_t pd = create_reorder("f32 1x3x32", "f4_e2m1 1x3x32", attr);
    CHECK_DESC(prim_primitive_desc_get_md(pd, DST_SCALES), "f8_e4m3 1x3x2 ABC32b4a4c");
    CHECK_EXECUTES(pd, {SRC, .before = "6*16 12*16 18*16 24*16 30*16 36*16"},
                   {DST_SCALES, .after = "1 2 0*14 3 4 0*14 5 6 0*478"}, {DST, .after = "6*96"});
}

TEST(scale_rules, a_group_may_span_the_sources_of_a_concat) {
    CHECK_EXECUTES(CREATE_PD(prim_concat_primitive_desc_create, test_engine(), desc("s8 6"), 2, 0,
                             parse_descs("f32 3, f16 3"), create_absmax_attr(1, "2")),
                   {SRC, .before = "127 1 8"}, {PRIM_ARG_SRC(1), .before = "-254 4 508"},
                   {DST_SCALES, .after = "1 2 4"}, {DST, .after = "127 1 4 -127 1 127"});
}

TEST(scale_rules, each_output_of_a_split_has_its_own_groups) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, PRIM_ARG_SCALES(PRIM_ARG_ALL_DSTS), 0, nullptr, PRIM_F32);
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, PRIM_ARG_ALL_DSTS, PRIM_SCALES_ABSMAX, 0));
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, PRIM_ARG_DST(1), PRIM_SCALES_GIVEN, 0));
    CHECK_EXECUTES(
        CREATE_PD(prim_split_primitive_desc_create, test_engine(), desc("f32 6"), 3, 0,
                  parse_descs("s8 2 *3"), attr),
        {SRC, .before = "254 2 30 60 4 508"}, {DST_SCALES, .after = "2"}, {DST, .after = "127 1"},
        {PRIM_ARG_SCALES(PRIM_ARG_DST(1)), .before = "10"}, {PRIM_ARG_DST(1), .after = "3 6"},
        {PRIM_ARG_SCALES(PRIM_ARG_DST(2)), .after = "4"}, {PRIM_ARG_DST(2), .after = "1 127"});
}

TEST(scale_rules, a_scatter_writes_the_scales_of_its_rows_only) {
    CHECK_EXECUTES(
        CREATE_PD(prim_scatter_primitive_desc_create, test_engine(), desc("f32 4x2"), desc("s32 4"),
                  desc("s8 3x2"), 0, PRIM_INDEX_SKIP_NEGATIVE, create_absmax_attr(1, nullptr)),
        {SRC, .before = "508 4 254 2 1e9 0 127 3"}, {PRIM_ARG_INDICES(DST), .before = "2 0 -1 2"},
        {DST_SCALES, .before = "9*3", .after = "2 9 1"},
        {DST, .before = "9*6", .after = "127 1 9 9 127 3"});
}

TEST(scale_rules, a_group_may_span_gathered_rows) {
    CHECK_EXECUTES(CREATE_PD(prim_gather_primitive_desc_create, test_engine(), desc("f32 4x1"),
                             desc("s32 4"), desc("s8 4x1"), 0, PRIM_INDEX_SKIP_NEGATIVE,
                             create_absmax_attr(1, "2x1")),
                   {SRC, .before = "8 1e9 254 508"}, {PRIM_ARG_INDICES(SRC), .before = "0 2 -1 3"},
                   {DST_SCALES, .after = "2 4"}, {DST, .after = "4 127 0 127"});
}

TEST(scale_rules, q4_0_scales_lie_among_their_codes) {
    prim_primitive_attr_t attr = create_rule_attr(PRIM_SCALES_SIGNED_MAX, 1, nullptr, PRIM_F16);
    set_parameter(attr, DST_ZERO_POINTS, 0, nullptr, PRIM_U8);
    CHECK_OK(prim_primitive_attr_set_layout(attr, DST_SCALES, desc("f16 2x1x1 strides=9x1x1")));
    CHECK_EXECUTES(create_reorder("f32 2x2x16", "u4 2x2x16 strides=36x1x2 offset=4", attr),
                   {SRC, .before = "-8 1*15 2*16 16 2*15 -4*16"}, {DST_ZERO_POINTS, .before = "8"},
                   {DST, .after = "#00 #3c #a0 #a9*15 #00 #c0 #a0 #a7*15", .value_type = PRIM_U8},
                   {DST_SCALES, .shared_arg = DST});
}

TEST(scale_rules, mxfp4_blocks_decode_from_one_buffer) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, SRC_SCALES, 1, nullptr, PRIM_E8M0);
    CHECK_OK(prim_primitive_attr_set_layout(attr, SRC_SCALES,
                                            create_strided_desc(PRIM_E8M0, "2x1x1", "17x1x1", 0)));
    CHECK_EXECUTES(create_reorder("f4_e2m1 2x2x16 strides=34x1x2 offset=2", "f32 2x2x16", attr),
                   {SRC, .before = "128 #72*16 126 #2f*16", .value_type = PRIM_U8},
                   {SRC_SCALES, .shared_arg = SRC}, {DST, .after = "2*16 12*16 -3*16 0.5*16"});
}

TEST(scale_rules, given_scales_may_be_column_major_at_an_offset) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, SRC_SCALES, 3, "1x2", PRIM_F32);
    CHECK_OK(prim_primitive_attr_set_layout(attr, SRC_SCALES, desc("f32 2x2 ba offset=1")));
    CHECK_EXECUTES(create_reorder("s8 2x3", "f32 2x3", attr), {SRC, .before = "1*6"},
                   {SRC_SCALES, .before = "99 1 2 3 4"}, {DST, .after = "1 1 3 2 2 4"});
}

TEST(scale_rules, a_float_zero_point_is_an_images_mean) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, PRIM_ARG_ZERO_POINTS(SRC), 1, nullptr, PRIM_F32);
    set_parameter(attr, SRC_SCALES, 1, nullptr, PRIM_F32);
    CHECK_EXECUTES(create_reorder("u8 3x2 ba", "f32 3x2", attr), {SRC, .before = "1 2 3 4 5 6"},
                   {PRIM_ARG_ZERO_POINTS(SRC), .before = "0.5 2.25 -1"},
                   {SRC_SCALES, .before = "1 2 4"}, {DST, .after = "0.5 3.5 -0.5 5.5 16 28"});
}

TEST(scale_rules, invalid_combinations_are_refused) {
    prim_primitive_attr_t attr = new_attr();
    CHECK_INVALID(prim_primitive_attr_set_scale_rule(attr, SRC, PRIM_SCALES_ABSMAX, 0),
                  "not an output");
    CHECK_INVALID(prim_primitive_attr_set_scale_rule(attr, DST, 9, 0), "9");
    CHECK_INVALID(prim_primitive_attr_set_scale_rule(attr, DST, PRIM_SCALES_ABSMAX, -1),
                  "min_amax|-1");
    CHECK_OK(prim_primitive_attr_set_scale_rule(attr, DST, PRIM_SCALES_ABSMAX, 0));
    check_reorder_refused("f32 4", "s8 4", attr, "scale rule of dst 0|no scales");
    check_reorder_refused("f32 4", "f64 4", create_absmax_attr(0, nullptr), "f64");
    check_reorder_refused("f32 4", "s8 4",
                          create_rule_attr(PRIM_SCALES_ABSMAX, 0, nullptr, PRIM_E8M0), "e8m0");
    check_reorder_refused("f32 4", "u4 4",
                          create_rule_attr(PRIM_SCALES_SIGNED_MAX, 0, nullptr, PRIM_F32),
                          "zero point");

    attr = create_rule_attr(PRIM_SCALES_MIN_MAX, 1, nullptr, PRIM_F32);
    check_reorder_refused("f32 4", "u8 4", attr, "zero points");
    set_parameter(attr, DST_ZERO_POINTS, 0, nullptr, PRIM_U8);
    check_reorder_refused("f32 4", "u8 4", attr, "dimension 0|share a zero point");
    check_reorder_refused("f32 4", "s8 4", attr, "u8 zero points|s8");

    attr = create_absmax_attr(0, nullptr);
    CHECK_OK(prim_primitive_attr_set_indices(attr, DST, desc("s32 2"), 0, 1, PRIM_INDEX_STRICT));
    check_reorder_refused("f32 2", "s8 4", attr, "within one row");
    attr = create_absmax_attr(0, nullptr);
    CHECK_OK(prim_primitive_attr_set_beta(attr, 1));
    check_reorder_refused("f32 4", "s8 4", attr, "beta 1");
}

TEST(scale_rules, invalid_layouts_are_refused) {
    prim_primitive_attr_t attr = create_absmax_attr(1, nullptr);
    CHECK_INVALID(prim_primitive_attr_set_layout(attr, DST, desc("f32 4")), "neither");
    CHECK_INVALID(prim_primitive_attr_set_layout(attr, SRC_SCALES, desc("f32 4")),
                  "scales of source 0|not set");
    CHECK_INVALID(prim_primitive_attr_set_layout(attr, DST_SCALES, desc("f16 4")), "f16|f32");
    CHECK_OK(prim_primitive_attr_set_layout(attr, DST_SCALES, desc("f32 1x4")));
    check_reorder_refused("f32 4x4", "s8 4x4", attr, "1x4|4x1");
    CHECK_OK(prim_primitive_attr_set_layout(attr, DST_SCALES, desc("f32 4x1 strides=0x1")));
    check_reorder_refused("f32 4x4", "s8 4x4", attr, "do not nest");
}

TEST(scale_rules, computed_scales_may_not_overlap_other_buffers) {
    skip_unless_cpu();
    float src[2] = {1, 2}, dst[2] = {};
    prim_tensor_t output = {.desc = desc("s8 2"), .data = dst, .scales = dst};
    const prim_tensor_t input = {.desc = desc("f32 2"), .data = src};
    CHECK_INVALID(prim_reorder(test_stream(), &input, &output, create_absmax_attr(0, nullptr)),
                  "scales|overlap");
    output.scales = src + 1;
    CHECK_INVALID(prim_reorder(test_stream(), &input, &output, create_absmax_attr(0, nullptr)),
                  "scales|overlap");
    CHECK(src[1] == 2 && dst[0] == 0);
}

TEST(compensation, follows_the_padded_weights) {
    prim_primitive_attr_t attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_compensation(attr, DST, PRIM_COMPENSATION_ZERO_POINT, 1));
    CHECK_OK(prim_primitive_attr_set_compensation(attr, DST, PRIM_COMPENSATION_S8S8, 1));
    prim_primitive_desc_t pd = create_reorder("s8 2x3", "s8 2x3 Ab4a", attr);
    CHECK_DESC(prim_primitive_desc_get_md(pd, COMPENSATION), "s32 8 offset=3");
    CHECK_EXECUTES(pd, {SRC, .before = "1 -2 3 127 127 127"},
                   {COMPENSATION, .after = "#7f01 #7ffe #7f03 -256 -48768 0 0 -2 -381 0 0"},
                   {DST, .shared_arg = COMPENSATION});
}

TEST(compensation, sums_the_quantized_values_outside_the_mask) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, DST_SCALES, 0, nullptr, PRIM_F32);
    CHECK_OK(prim_primitive_attr_set_compensation(attr, DST, PRIM_COMPENSATION_ZERO_POINT, 5));
    CHECK_EXECUTES(create_reorder("f32 2x2x2", "s8 2x2x2 cba", attr),
                   {SRC, .before = "2 4 6 8 10 12 14 999"}, {DST_SCALES, .before = "2"},
                   {DST, .after = "1 5 3 7 2 6 4 127"},
                   {COMPENSATION, .before = "0*6", .after = "0 0 -4 -6 -12 -133"});
}

TEST(compensation, invalid_requests_are_refused) {
    prim_primitive_attr_t attr = new_attr();
    CHECK_INVALID(prim_primitive_attr_set_compensation(attr, SRC, PRIM_COMPENSATION_S8S8, 1),
                  "not an output");
    CHECK_INVALID(prim_primitive_attr_set_compensation(attr, DST, 5, 1), "5");
    CHECK_OK(prim_primitive_attr_set_compensation(attr, DST, PRIM_COMPENSATION_S8S8, 2));
    check_reorder_refused("f32 4x4", "u8 4x4", attr, "compensation of dst 0|u8");
    check_reorder_refused("f32 4", "s8 4", attr, "mask 2");
    const prim_tensor_t tensor = {.desc = desc("s8 4x4")};
    CHECK_INVALID(prim_reorder(test_stream(), &tensor, &tensor, attr), "compensation|immediate");
}

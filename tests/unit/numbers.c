/* The rules for numbers, with results written as literals and not taken from the oracle. */
#include "support/problem.h"

static const char *repeat_values(const char *values, int count) {
    const char *text = values;
    for (int i = 1; i < count; i++)
        text = format("%s %s", text, values);
    return text;
}

/* The values are repeated so that each meets both a kernel's vector body and its tail. */
static void check_converts(const problem_t *row) {
    enum { REPEAT_COUNT = 67 };
    int count = REPEAT_COUNT;
    for (const char *c = row->values; *c; c++)
        count += REPEAT_COUNT * (*c == ' ');
    problem_t problem = *row;
    problem.src = format("%s %d", row->src, count);
    problem.dst = format("%s %d", row->dst, count);
    problem.values = repeat_values(row->values, REPEAT_COUNT);
    problem.expect = repeat_values(row->expect, REPEAT_COUNT);
    if (row->old) problem.old = repeat_values(row->old, REPEAT_COUNT);
    check_runs(&problem);
}

#define CONVERTS(from, in, to, ...)                                                                \
    check_converts(PROBLEM(REORDER, from, to, .values = in, .expect = __VA_ARGS__))
#define KEEPS(type, bits) CONVERTS(type, bits, type, bits)

TEST(numbers, one_type_is_a_bit_copy) {
    KEEPS("f32", "#7f800001 #ffc12345 #80000000 #00000001");
    KEEPS("f64", "#7ff0000000000001 #8000000000000000 #1");
    KEEPS("f16", "#7c01 #fe55 #8000 #0001");
    KEEPS("bf16", "#7f81 #8000 #0001");
    KEEPS("f8_e5m2", "#7c #fd #80");
    KEEPS("s64", "#7fffffffffffffff #8000000000000001");
    KEEPS("bool", "#00 #01 #80");
}

TEST(numbers, ties_go_to_even) {
    CONVERTS("f32", "0.5 1.5 2.5 -0.5 -1.5 -2.5", "s8", "0 2 2 0 -2 -2");
    CONVERTS("f32", "#3f808000 #3f818000 #3f808001", "bf16", "#3f80 #3f82 #3f81");
    CONVERTS("f32", "2049 2051 #33000000 #33000001", "f16", "#6800 #6802 #0000 #0001");
    CONVERTS("f32", "0.25 0.75 2.5 3.5 5", "f4_e2m1", "#0 #2 #4 #6 #6");
    CONVERTS("s32", "16777217 16777219", "f32", "#4b800000 #4b800002");
}

TEST(numbers, a_wide_type_rounds_once) {
    CONVERTS("f64", "#3ff0020000000001", "f16", "#3c01");
    CONVERTS("f64", "#3ff0100000000001", "bf16", "#3f81");
    CONVERTS("f64", "#3ff1000000000001", "f8_e4m3", "#39");
    CONVERTS("f64", "2.5000000001 16777217", "s32", "3 16777217");
    CONVERTS("s32", "#40400001", "bf16", "#4e81");
    CONVERTS("s64", "#4000004000000001", "f32", "#5e800001");
    CONVERTS("u64", "#8080000000000001 #ffffffffffffffff", "bf16", "#5f01 #5f80");
    CONVERTS("f32", "#3f880001", "f8_e4m3", "#39");
}

TEST(numbers, integers_saturate_and_take_zero_for_nan) {
    CONVERTS("f32", "127.5 -128.5 inf -inf nan", "s8", "127 -128 127 -128 0");
    CONVERTS("f32", "-0.6 255.5 nan 3e9", "u8", "0 255 0 255");
    CONVERTS("f32", "2147483520 2147483648 -3e9 nan", "s32", "#7fffff80 #7fffffff #80000000 0");
    CONVERTS("f32", "3e9 4294967296 -1", "u32", "3e9 #ffffffff 0");
    CONVERTS("f64", "#43e0000000000000 -1e30", "s64", "#7fffffffffffffff #8000000000000000");
    CONVERTS("f64", "#43e0000000000000 1e30", "u64", "#8000000000000000 #ffffffffffffffff");
    CONVERTS("s32", "8 -9 7 -8", "s4", "#7 #8 #7 #8");
    CONVERTS("u32", "#ffffffff 16777217", "s32", "#7fffffff 16777217");
    CONVERTS("s64", "#8000000000000000 #7fffffffffffffff", "u64", "0 #7fffffffffffffff");
}

TEST(numbers, f16_and_bf16_overflow_to_infinity) {
    CONVERTS("f32", "65519 65520 -1e9", "f16", "#7bff #7c00 #fc00");
    CONVERTS("f32", "#7f7f7fff #7f7f8000", "bf16", "#7f7f #7f80");
}

TEST(numbers, f8_and_f4_saturate_unless_told_not_to) {
    CONVERTS("f32", "inf -inf 61440", "f8_e5m2", "#7b #fb #7b");
    CONVERTS("f32", "inf -inf 61440 61439", "f8_e5m2", "#7c #fc #7c #7b", .no_saturation = true);
    CONVERTS("f32", "inf -inf -465", "f8_e4m3", "#7e #fe #fe");
    CONVERTS("f32", "inf -inf -465 -464", "f8_e4m3", "#7f #7f #7f #fe", .no_saturation = true);
    CONVERTS("f32", "inf -100", "f4_e2m1", "#7 #f");
}

TEST(numbers, a_converted_nan_is_the_positive_quiet_one) {
    const char *nans = "#ffc12345 #7f800001";
    CONVERTS("f32", nans, "f64", "#7ff8000000000000 #7ff8000000000000");
    CONVERTS("f32", nans, "f16", "#7e00 #7e00");
    CONVERTS("f32", nans, "bf16", "#7fc0 #7fc0");
    CONVERTS("f32", nans, "f8_e5m2", "#7e #7e");
    CONVERTS("f32", nans, "f8_e4m3", "#7f #7f");
    CONVERTS("f32", nans, "f4_e2m1", "#0 #0");
    CONVERTS("f32", nans, "f32", "#7fc00000 #7fc00000", .quants = {SCALES(SRC, "1")});
    CONVERTS("bf16", "#ff81", "f32", "#7fc00000");
    CONVERTS("f16", "#fd55", "f32", "#7fc00000");
}

TEST(numbers, bool_is_inequality_to_zero) {
    CONVERTS("f32", "0 -0 0.25 #1 nan", "bool", "#0 #0 #1 #1 #1");
    CONVERTS("s64", "#100000000 0", "bool", "#1 #0");
    CONVERTS("bool", "#00 #01 #fe", "f32", "0 1 1");
}

TEST(numbers, truncation_touches_only_integer_outputs) {
    CONVERTS("f32", "1.9 -1.9 0.5 300", "s8", "1 -1 0 127", .truncate = true);
    CONVERTS("f32", "7 -7", "s8", "4 -2", .truncate = true,
             .quants = {SCALES(DST, "2"), ZERO_POINTS(DST, "1")});
    CONVERTS("f32", "#3f80ffff", "bf16", "#3f81", .truncate = true);
}

TEST(numbers, attributes_follow_the_formula) {
    CONVERTS("u8", "13 0", "f32", "4.5 -8.75", .old = "4 -16", .beta = 1,
             .quants = {ZERO_POINTS(SRC, "3"), SCALES(SRC, "0.5"), SCALES(DST, "2")});
    CONVERTS("s8", "10 -10", "s8", "12 -8", .old = "4 4", .beta = 0.5f);
    CONVERTS("f32", "1000 -1000 nan", "u8", "255 0 128", .quants = {ZERO_POINTS(DST, "128")});
}

TEST(numbers, zero_points_are_applied_in_integers) {
    CONVERTS("s32", "16777217", "f32", "1", .quants = {ZERO_POINTS(SRC, "16777216")});
    CONVERTS("s32", "#80000000", "f32", "-4294967296", .quants = {ZERO_POINTS(SRC, "#7fffffff")});
    CONVERTS("f32", "1 3e9", "s32", "16777217 #7fffffff", .quants = {ZERO_POINTS(DST, "16777216")});
    CONVERTS("f32", "3e9", "s32", "1e9", .quants = {ZERO_POINTS(DST, "-2e9")});
}

TEST(numbers, integer_moves_without_scales_are_exact) {
    CONVERTS("s32", "16777217", "s32", "16777214", .quants = {ZERO_POINTS(SRC, "3")});
    CONVERTS("s32", "16777217 #7fffffff", "s32", "16777219 #7fffffff", .old = "2 1", .beta = 1);
    CONVERTS("u8", "1 254", "u8", "3 255",
             .quants = {ZERO_POINTS(SRC, "1000000001"), ZERO_POINTS(DST, "1000000003")});
    CONVERTS("u64", "#ffffffffffffffff #ffffffffffffffff", "u64", "1 0",
             .old = "#7fffffffffffffff #8000000000000000", .beta = -2);
    CONVERTS("s64", "#8000000000000001 5 5", "s64", "1 #7fffffffffffffff #8000000000000000",
             .old = "#8000000000 #7fffffffffffffff #8000000000000000", .beta = 0x1p24f);
    CONVERTS("s64", "-1 #100000001", "bool", "#0 #1", .old = "#80 #01", .beta = 1);
}

TEST(numbers, a_fractional_or_huge_beta_computes_in_f32) {
    CONVERTS("s32", "16777217", "s32", "16777216", .old = "0", .beta = 1.5f);
    CONVERTS("s32", "16777217", "s32", "16777216", .old = "0", .beta = 0x1.000002p24f);
}

TEST(numbers, a_float_zero_point_is_subtracted_in_the_compute_type) {
    CONVERTS("u8", "200 0", "f32", "38.25 -61.75",
             .quants = {ZERO_POINTS(SRC, "123.5", .type = PRIM_F16), SCALES(SRC, "0.5")});
    CONVERTS("s32", "16777217", "s32", "16777215",
             .quants = {ZERO_POINTS(SRC, "1", .type = PRIM_F32)});
    CONVERTS("f64", "16777217", "s32", "16777216",
             .quants = {ZERO_POINTS(SRC, "1", .type = PRIM_BF16)});
}

TEST(numbers, an_e8m0_scale_is_a_power_of_two) {
    CONVERTS("s8", "3", "f32", "12", .quants = {SCALES(SRC, "#81", .type = PRIM_E8M0)});
    CONVERTS("s8", "1", "f32", "#00400000", .quants = {SCALES(SRC, "#00", .type = PRIM_E8M0)});
    CONVERTS("s8", "1", "f32", "#7f000000", .quants = {SCALES(SRC, "#fe", .type = PRIM_E8M0)});
    CONVERTS("s8", "1", "f32", "#7fc00000", .quants = {SCALES(SRC, "#ff", .type = PRIM_E8M0)});
}

TEST(numbers, the_dst_scale_divides) {
    /* 5 times the f32 nearest to 1/3 is #3fd55556. */
    CONVERTS("f32", "5", "f32", "#3fd55555", .quants = {SCALES(DST, "3")});
    /* The reciprocal of this power of two is infinite. */
    CONVERTS("f32", "#00000002", "f32", "2", .quants = {SCALES(DST, "#00000001")});
    CONVERTS("f32", "1 0", "f32", "inf #7fc00000", .quants = {SCALES(DST, "0")});
}

TEST(numbers, each_step_is_rounded_and_none_is_fused) {
    /* (1 + 2^-12)^2 rounds to 1 + 2^-11, so the sum is 0; fused, it is 2^-24. */
    CONVERTS("f32", "#3f800800", "f32", "0", .quants = {SCALES(SRC, "#3f800800")}, .beta = 1,
             .old = "#bf801000");
}

TEST(numbers, attributes_compute_in_f32_unless_a_side_is_f64) {
    CONVERTS("s32", "16777217", "s32", "16777216", .quants = {SCALES(SRC, "1")});
    CONVERTS("s32", "16777217", "f64", "33554434", .quants = {SCALES(SRC, "2")});
    CONVERTS("f64", "16777217", "s32", "33554434", .quants = {SCALES(DST, "0.5")});
}

TEST(numbers, absent_steps_are_skipped) {
    CONVERTS("f32", "-0 1", "f32", "-0 2", .quants = {SCALES(SRC, "2")}, .old = "nan inf");
}

TEST(numbers, the_rules_apply_move_by_move) {
    CHECK_RUNS(CONCAT, "s32 1 *2", "s32 2", .quants = {SCALES(PRIM_ARG_SRC(1), "1")},
               .values = "16777217 16777217", .expect = "16777217 16777216");
    CHECK_RUNS(CONCAT, "f32 1x1, f16 1x1", "f32 1x2 aB4b", .axis = 1, .values = "#ff800123 #fe01",
               .expect = "#ff800123 #7fc00000");
}

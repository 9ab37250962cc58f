/* The fused conversion kernels. One NaN sends the adjacent elements to the general kernel, so
 * generated data seldom reaches them: these rows hold only ordinary numbers, or one special one. */
#include <math.h>

#include "support/number.h"
#include "support/problem.h"

enum { TIE_COUNT = 600, VALUES_PER_TIE = 5, ELEMENT_COUNT = TIE_COUNT * VALUES_PER_TIE };

static const char *const small_integers[] = {"s8", "u8", "s4", "u4"};

static const char *describe_row(const char *type) {
    return format("%s %d", type, ELEMENT_COUNT);
}

/* What the scale turns into each half from -299.5 to 299.5, and the floats on either side. */
static uint64_t *generate_near_ties(prim_data_type_t type, float scale) {
    uint64_t *bits = allocate(ELEMENT_COUNT, sizeof *bits);
    for (int i = 0; i < ELEMENT_COUNT; i++) {
        const int tie = i / VALUES_PER_TIE - TIE_COUNT / 2;
        bits[i] = number_encode(type, (tie + 0.5) * scale) +
                  (uint64_t)(i % VALUES_PER_TIE - VALUES_PER_TIE / 2);
    }
    return bits;
}

TEST(fast_paths, a_reciprocal_rounds_as_the_division_does) {
    const float boundary_scales[] = {0.3f,    -0.7f,    1,       0x1.fffffep0f, 0x1.000002p-3f,
                                     0x1p22f, 0x1p-60f, 0x1p23f, 0x1.8p-140f,   0x1.7p119f};
    for (int s = 0; s < 4 * COUNT_OF(boundary_scales); s++) {
        const float scale =
            s < COUNT_OF(boundary_scales) ? boundary_scales[s] : sqrtf((float)s) / 37;
        const char *to =
            small_integers[s < COUNT_OF(boundary_scales) ? 0 : s % COUNT_OF(small_integers)];
        CHECK_RUNS(REORDER, describe_row("f32"), describe_row(to),
                   .bits = generate_near_ties(PRIM_F32, scale),
                   .quants = {SCALES(DST, format("%a", scale))});
    }
}

TEST(fast_paths, a_reciprocal_keeps_the_ties_and_zeros_of_small_floats) {
    const float scales[] = {0.3f, -0.7f, 1, -1, 0x1.fffffep0f, 0x1p22f, 0x1.3p-60f, 0x1.8p-140f};
    const double tiny_values[] = {0.0, -0.0, 0x1p-149, -0x1p-149, 0x1.8p-127, -0x1.8p-127};
    const char *const types[] = {"f8_e4m3", "f8_e5m2", "f4_e2m1"};
    for (int s = 0; s < COUNT_OF(scales); s++) {
        uint64_t *bits = allocate(ELEMENT_COUNT, sizeof *bits);
        for (int i = 0; i < ELEMENT_COUNT; i++) {
            /* Every value with 4 fraction bits from 2^-18 on, and the floats on either side. */
            const int tie = i / VALUES_PER_TIE;
            const double value = ldexp(1 + tie % 16 / 16.0, tie / 16 - 18) * (tie % 3 ? 1 : -1);
            bits[i] = i % 101 < COUNT_OF(tiny_values)
                          ? number_encode(PRIM_F32, tiny_values[i % 101])
                          : number_encode(PRIM_F32, value * scales[s]) +
                                (uint64_t)(i % VALUES_PER_TIE - VALUES_PER_TIE / 2);
        }
        for (int t = 0; t < COUNT_OF(types); t++) {
            const char *scale = format("%a", scales[s]);
            CHECK_RUNS(REORDER, describe_row("f32"), describe_row(types[t]), .bits = bits,
                       .quants = {SCALES(DST, scale)});
            CHECK_RUNS(REORDER, describe_row("f32"), describe_row(types[t]), .bits = bits,
                       .quants = {SCALES(SRC, "1"), SCALES(DST, scale)});
        }
    }
}

TEST(fast_paths, zero_points_of_any_size_saturate) {
    const int zero_points[] = {3,     -7,    128,    16383,     -16384,
                               16384, 40000, -40000, INT32_MAX, INT32_MIN};
    for (int z = 0; z < COUNT_OF(zero_points); z++) {
        const char *zero_point = format("%d", zero_points[z]);
        uint64_t *bits = allocate(ELEMENT_COUNT, sizeof *bits);
        for (int i = 0; i < ELEMENT_COUNT; i++)
            bits[i] = number_encode(PRIM_F32, (i - ELEMENT_COUNT / 2.0) / 4 - zero_points[z] / 2.0);
        for (int t = 0; t < COUNT_OF(small_integers); t++) {
            CHECK_RUNS(REORDER, describe_row("f32"), describe_row(small_integers[t]), .bits = bits,
                       .quants = {SCALES(DST, "0.5"), ZERO_POINTS(DST, zero_point)});
            CHECK_RUNS(REORDER, describe_row(small_integers[t]), describe_row("f32"),
                       .quants = {SCALES(SRC, "0.3"), ZERO_POINTS(SRC, zero_point)});
        }
    }
}

TEST(fast_paths, parameters_may_vary_along_the_row) {
    for (int t = 0; t < COUNT_OF(small_integers); t++) {
        CHECK_RUNS(REORDER, describe_row("bf16"), describe_row(small_integers[t]),
                   .bits = generate_near_ties(PRIM_BF16, 1),
                   .quants = {SCALES(DST, NULL, .mask = 1), ZERO_POINTS(DST, NULL, .mask = 1)});
        CHECK_RUNS(REORDER, describe_row(small_integers[t]), describe_row("f16"),
                   .quants = {SCALES(SRC, NULL, .mask = 1), ZERO_POINTS(SRC, NULL, .mask = 1)});
    }
}

TEST(fast_paths, a_special_value_may_be_at_any_index) {
    const double special_values[] = {NAN, -NAN, INFINITY, -INFINITY, 3e9, -3e9, -40000, 3e38};
    const char *const types[] = {"s8", "u4", "f8_e4m3", "f8_e5m2", "bf16", "f16", "f32"};
    const int indices[] = {
        0, 31, 63, 64, 1500, ELEMENT_COUNT - 65, ELEMENT_COUNT - 33, ELEMENT_COUNT - 1};
    for (int t = 0; t < COUNT_OF(types); t++) {
        for (int o = 0; o < COUNT_OF(special_values); o++) {
            uint64_t *bits = generate_near_ties(PRIM_F32, 0.3f);
            bits[indices[(o + t) % COUNT_OF(indices)]] = number_encode(PRIM_F32, special_values[o]);
            CHECK_RUNS(REORDER, describe_row("f32"), describe_row(types[t]), .bits = bits,
                       .quants = {SCALES(DST, "0.3")});
        }
    }
}

/* Finite values that cycle through the range of the quantized types. */
static uint64_t *generate_ordinary_values(prim_data_type_t type, int count) {
    uint64_t *bits = allocate((size_t)count, sizeof *bits);
    const int width = prim_data_type_get_bits(type);
    for (int i = 0; i < count; i++) {
        bits[i] = width <= 8 ? (uint64_t)(i * 37 % (1 << width))
                             : number_encode(type, (i * 37 % 1001 - 500) / 32.0);
        if (!isfinite(number_decode(type, bits[i]))) bits[i] = 0;
    }
    return bits;
}

static const char *describe_matrix(prim_data_type_t type, int row_count, int column_count) {
    return format("%s %dx%d", prim_data_type_get_name(type), row_count, column_count);
}

static const prim_data_type_t real_types[] = {PRIM_F32, PRIM_F16, PRIM_BF16};
static const prim_data_type_t quantized_types[] = {
    PRIM_F8_E4M3, PRIM_F8_E5M2, PRIM_F4_E2M1, PRIM_S8, PRIM_U8, PRIM_S4, PRIM_U4};

/* Quantizes and dequantizes with parameters of this shape, and also with zero points if allowed. */
static void check_both_directions(prim_data_type_t real, prim_data_type_t quantized, int row_count,
                                  int column_count, quant_t shape) {
    for (int is_quantization = 0; is_quantization < 2; is_quantization++) {
        const prim_data_type_t from = is_quantization ? real : quantized,
                               to = is_quantization ? quantized : real;
        const int tensor = is_quantization ? DST : SRC;
        problem_t problem = {.operation = REORDER,
                             .src = describe_matrix(from, row_count, column_count),
                             .dst = describe_matrix(to, row_count, column_count),
                             .bits = generate_ordinary_values(from, row_count * column_count),
                             .quants = {shape}};
        problem.quants[0].arg = PRIM_ARG_SCALES(tensor);
        check_runs(&problem);
        if (quantized < PRIM_S64) continue;
        problem.quants[1] = ZERO_POINTS(tensor, NULL, .mask = shape.mask, .groups = shape.groups,
                                        .type = quantized);
        check_runs(&problem);
    }
}

/* The shortest groups need more than one chunk of parameters. */
TEST(fast_paths, groups_take_scales_of_every_type) {
    const prim_data_type_t scale_types[] = {PRIM_F32, PRIM_F16, PRIM_BF16, PRIM_F8_E4M3, PRIM_E8M0};
    const char *const groups[] = {"1x8", "1x16", "1x32", "1x128"};
    for (int q = 0; q < COUNT_OF(quantized_types); q++)
        for (int r = 0; r < COUNT_OF(real_types); r++)
            for (int g = 0; g < COUNT_OF(groups); g++)
                check_both_directions(
                    real_types[r], quantized_types[q], 9, 512,
                    (quant_t){.mask = 3,
                              .groups = groups[g],
                              .type = scale_types[(q + r + g) % COUNT_OF(scale_types)]});
}

TEST(fast_paths, short_groups_may_hold_a_special_value) {
    constexpr int GROUP_COUNT = 301;
    const prim_data_type_t types[] = {PRIM_F8_E4M3, PRIM_F4_E2M1, PRIM_S8};
    for (int length = 4; length <= 32; length *= 2) {
        const int count = GROUP_COUNT * length;
        const int indices[] = {0, 256 * length - 1, count - 70, count - 1};
        for (int i = 0; i < COUNT_OF(indices) * COUNT_OF(types); i++) {
            uint64_t *bits = generate_ordinary_values(PRIM_F32, count);
            bits[indices[i % COUNT_OF(indices)]] = number_encode(PRIM_F32, i % 2 ? NAN : INFINITY);
            CHECK_RUNS(REORDER, describe_matrix(PRIM_F32, GROUP_COUNT, length),
                       describe_matrix(types[i / COUNT_OF(indices)], GROUP_COUNT, length),
                       .bits = bits, .quants = {SCALES(DST, NULL, .mask = 1)});
        }
    }
}

TEST(fast_paths, rows_may_start_inside_a_byte) {
    const prim_data_type_t types[] = {PRIM_U4, PRIM_S4, PRIM_F4_E2M1};
    for (int t = 0; t < COUNT_OF(types); t++)
        for (int mask = 0; mask <= 2; mask++)
            check_both_directions(real_types[t], types[t], 5, 1547,
                                  (quant_t){.mask = mask, .type = PRIM_F16});
}

TEST(fast_paths, every_f8_code_is_exact_under_any_scale) {
    const char *const scales[] = {"0.3",        "-1.7",     "0",    "0x1.3p-59",
                                  "0x1.3p-125", "0x1.fp21", "3e38", "inf"};
    const prim_data_type_t types[] = {PRIM_F8_E4M3, PRIM_F8_E5M2};
    for (int t = 0; t < COUNT_OF(types); t++) {
        for (int s = 0; s < COUNT_OF(scales); s++) {
            uint64_t *bits = generate_ordinary_values(types[t], 1024);
            bits[700] = 0xFF; /* a NaN in both types */
            CHECK_RUNS(REORDER, describe_matrix(types[t], 1, 1024), "bf16 1x1024", .bits = bits,
                       .quants = {SCALES(SRC, scales[s])});
        }
    }
}

/* Among the scales, 17 / 16 puts ties on bf16 values, and the last two are the ordinary limits. */
TEST(fast_paths, every_bf16_value_is_exact_as_f8_under_one_scale) {
    const char *const scales[] = {"0.3", "1", "1.0625", "0x1.fffffep-9", "0x1p22", "0x1p-60"};
    constexpr int VALUE_COUNT = 1 << 16;
    uint64_t *bits = allocate(VALUE_COUNT, sizeof *bits);
    for (int i = 0; i < VALUE_COUNT; i++)
        bits[i] = (uint64_t)i;
    for (int s = 0; s < 2 * COUNT_OF(scales); s++)
        CHECK_RUNS(REORDER, "bf16 65536", s % 2 ? "f8_e5m2 65536" : "f8_e4m3 65536", .bits = bits,
                   .quants = {SCALES(DST, scales[s / 2])});
    CHECK_RUNS(REORDER, "bf16 64x1024", "f8_e4m3 64x1024", .bits = bits,
               .quants = {SCALES(DST, NULL, .mask = 1)});
}

/* Long enough for a table of all 256 codes to be built. */
TEST(fast_paths, narrow_pairs_use_lookup_tables) {
    constexpr int LENGTH = 8192 + 70;
    for (int q = 0; q < COUNT_OF(quantized_types); q++)
        for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++)
            if (prim_data_type_get_bits(to) <= 16)
                CHECK_RUNS(REORDER, describe_matrix(quantized_types[q], 1, LENGTH),
                           describe_matrix(to, 1, LENGTH), .truncate = q % 2,
                           .quants = {SCALES(SRC, "0.3")});
}

TEST(fast_paths, source_zero_points_may_be_floats) {
    const prim_data_type_t sources[] = {PRIM_U8, PRIM_U4, PRIM_F8_E4M3, PRIM_BF16, PRIM_S32};
    for (int s = 0; s < COUNT_OF(sources); s++)
        for (int mask = 0; mask <= 2; mask++)
            CHECK_RUNS(REORDER, describe_matrix(sources[s], 6, 130),
                       describe_matrix(real_types[mask], 6, 130),
                       .bits = generate_ordinary_values(sources[s], 6 * 130),
                       .quants = {SCALES(SRC, NULL, .mask = mask),
                                  ZERO_POINTS(SRC, NULL, .mask = mask, .type = real_types[s % 3])});
}

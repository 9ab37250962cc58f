/* Conversions against the oracle: all values of the narrow types, and f32 on every boundary. */
#include <math.h>

#include "support/number.h"
#include "support/problem.h"

static void check_to(prim_data_type_t to, prim_data_type_t from, const uint64_t *bits, int count) {
    const char *src = format("%s %d", prim_data_type_get_name(from), count);
    const char *dst = format("%s %d", prim_data_type_get_name(to), count);
    CHECK_RUNS(REORDER, src, dst, .bits = bits);
    /* No type depends on both flags, so one run checks each and that the other has no effect. */
    CHECK_RUNS(REORDER, src, dst, .bits = bits, .truncate = true, .no_saturation = true);
}

static void check_all_values(prim_data_type_t from) {
    int count = 1 << prim_data_type_get_bits(from);
    if (count < 256) count = 256; /* enough to fill any vector */
    uint64_t *bits = allocate(count, sizeof *bits);
    for (int i = 0; i < count; i++)
        bits[i] = (uint64_t)i;
    for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++)
        check_to(to, from, bits, count);
}

TEST(conversions, all_values_of_8_bits_or_fewer) {
    for (prim_data_type_t from = PRIM_F64; from <= PRIM_BOOL; from++)
        if (prim_data_type_get_bits(from) <= 8) check_all_values(from);
}

TEST(conversions, all_values_of_f16) {
    check_all_values(PRIM_F16);
}

TEST(conversions, all_values_of_bf16) {
    check_all_values(PRIM_BF16);
}

TEST(conversions, all_values_of_16_bit_integers) {
    check_all_values(PRIM_S16);
    check_all_values(PRIM_U16);
}

typedef struct {
    prim_data_type_t type;
    uint64_t *bits;
    int count;
} samples_t;

enum { SAMPLES_PER_POINT = 6 };

/* The point and the values on either side of it, with both signs. */
static void add_around(samples_t *samples, double point) {
    uint64_t bits = number_encode(samples->type, fabs(point));
    uint64_t sign = (uint64_t)1 << (prim_data_type_get_bits(samples->type) - 1);
    for (int i = 0; i < SAMPLES_PER_POINT; i++)
        samples->bits[samples->count++] = (bits + (uint64_t)(i / 2) - 1) ^ (i % 2 ? sign : 0);
}

/* Every value of `to`, where truncation turns, and every midpoint, where rounding does. The
 * midpoint above the largest value is where overflow begins. */
static void check_boundaries(prim_data_type_t from, prim_data_type_t to) {
    int code_count = 1 << prim_data_type_get_bits(to);
    samples_t samples = {from, allocate((size_t)(2 * code_count + 3) * SAMPLES_PER_POINT, 8), 0};
    double value = 0, gap = 0;
    add_around(&samples, 0);
    add_around(&samples, INFINITY);
    for (int code = 1; code < code_count; code++) {
        double next = number_decode(to, (uint64_t)code);
        if (!isfinite(next) || next <= value) break;
        gap = next - value;
        add_around(&samples, value + gap / 2);
        add_around(&samples, next);
        value = next;
    }
    add_around(&samples, value + gap / 2);
    add_around(&samples, value + gap * 1.5);
    check_to(to, from, samples.bits, samples.count);
}

static void check_narrower_types(prim_data_type_t from) {
    for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++)
        if (prim_data_type_get_bits(to) <= 16) check_boundaries(from, to);
}

TEST(conversions, f32_on_every_boundary_of_the_narrower_types) {
    check_narrower_types(PRIM_F32);
}

TEST(conversions, f64_on_every_boundary_of_the_narrower_types) {
    check_narrower_types(PRIM_F64);
}

/* Wide types have too many boundaries to list; these are the ones where a kernel changes its
 * method. */
TEST(conversions, wide_types_around_every_power_of_two) {
    enum { POWERS = 66 };
    for (prim_data_type_t from = PRIM_F64; from <= PRIM_BOOL; from++) {
        if (prim_data_type_get_bits(from) <= 16) continue;
        samples_t samples = {from, allocate(3 * POWERS * SAMPLES_PER_POINT, 8), 0};
        for (int power = -1; power < POWERS - 1; power++) {
            add_around(&samples, ldexp(1, power));
            add_around(&samples, ldexp(1, power) - 0.5);
            add_around(&samples, ldexp(1 + 0x1p-24, power));
        }
        for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++)
            check_to(to, from, samples.bits, samples.count);
    }
}

static bool is_integer(prim_data_type_t type) {
    return type >= PRIM_S64 && type <= PRIM_U4;
}

/* Each set of attributes selects other passes, or another compute type. */
TEST(conversions, every_pair_with_scales_zero_points_and_beta) {
    for (prim_data_type_t from = PRIM_F64; from <= PRIM_BOOL; from++) {
        for (prim_data_type_t to = PRIM_F64; to <= PRIM_BOOL; to++) {
            const char *src = format("%s 3x75", prim_data_type_get_name(from));
            const char *dst = format("%s 3x75", prim_data_type_get_name(to));
            const int mask = (int)(from + to) % 3;
            CHECK_RUNS(
                REORDER, src, dst, .beta = 0.5f, .truncate = mask == 0,
                .quants = {SCALES(SRC, NULL, .mask = mask), SCALES(DST, NULL, .mask = 2 - mask)});
            problem_t problem = {.operation = REORDER, .src = src, .dst = dst, .beta = -3};
            int count = 0;
            if (is_integer(from)) problem.quants[count++] = ZERO_POINTS(SRC, NULL, .mask = mask);
            check_runs(&problem);
            problem.beta = 0;
            if (is_integer(to)) problem.quants[count++] = ZERO_POINTS(DST, NULL, .mask = 2 - mask);
            check_runs(&problem);
            problem.quants[count] = SCALES(SRC, "0.75");
            check_runs(&problem);
        }
    }
}

/* Each shape of kernel, over its tails, with tensors that start or end at a protected page. */
#include "support/problem.h"

static const char *const widths[] = {"u8", "f16", "f32", "f64"};
static const int lengths[] = {1, 2, 3, 5, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 130, 1027};
static const int sides[] = {2, 3, 7, 8, 16, 17, 33, 64, 67};

static void check_at_page_edges(problem_t *problem) {
    if (test_engine_kind() != PRIM_CPU) { /* guard bytes must do */
        check_runs(problem);
        return;
    }
    problem->placement = AT_PAGE_START;
    check_runs(problem);
    problem->placement = AT_PAGE_END;
    check_runs(problem);
}

#define CHECK_BOUNDED(...) check_at_page_edges(PROBLEM(__VA_ARGS__))
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them
#define foreach(type, name, array)                                                                 \
    for (type const *name = array; name < array + COUNT_OF(array); name++)
// NOLINTEND(bugprone-macro-parentheses)

static void check_contiguous(const char *from, const char *to, int n) {
    CHECK_BOUNDED(REORDER, format("%s %d", from, n), format("%s %d", to, n));
    CHECK_BOUNDED(CONCAT, format("%s 3x%d, %s 3x5", from, n, from), format("%s 3x%d", to, n + 5),
                  .axis = 1);
}

static void check_transpose(const char *from, const char *to, int rows, int columns) {
    CHECK_BOUNDED(REORDER, format("%s %dx%d", from, rows, columns),
                  format("%s %dx%d ba", to, rows, columns));
}

static void check_interleaves(const char *from, const char *to, int n, int ways) {
    CHECK_BOUNDED(STACK, format("%s %d *%d", from, n, ways), format("%s %dx%d", to, n, ways),
                  .axis = 1);
    CHECK_BOUNDED(UNSTACK, format("%s %dx%d", from, n, ways), format("%s %d *%d", to, n, ways),
                  .axis = 1);
    check_transpose(from, to, ways, n);
    check_transpose(from, to, n, ways);
}

static void check_steps(const char *from, const char *to, int n) {
    const int steps[] = {-1, 2, -2, 3};
    foreach (int, step, steps) {
        int last = (n - 1) * (*step < 0 ? -*step : *step);
        CHECK_BOUNDED(SLICE, format("%s %d", from, last + 1), format("%s %d", to, n),
                      .begin = format("%d", *step < 0 ? last : 0), .step = format("%d", *step));
    }
    CHECK_BOUNDED(REORDER, format("%s %d", from, n), format("%s %d strides=2", to, n));
    CHECK_BOUNDED(SLICE, format("%s %dx3", from, n), format("%s %dx3", to, n), .begin = "0x2",
                  .step = "1x-1");
    CHECK_BOUNDED(REORDER, format("%s %dx3 strides=4x1", from, n), format("%s %dx3", to, n));
}

static void check_blocks(const char *from, const char *to, int n) {
    const char *const tags[] = {"aBc4b", "aBc16b", "ABc16a2b", "ABc4b16a4b"};
    foreach (const char *, tag, tags) {
        CHECK_BOUNDED(REORDER, format("%s 3x%dx9", from, n), format("%s 3x%dx9 %s", to, n, *tag));
        CHECK_BOUNDED(REORDER, format("%s 3x%dx9 %s", from, n, *tag), format("%s 3x%dx9", to, n));
    }
}

static void check_repeats(const char *from, const char *to, int n) {
    const char *src = format("%s 3x%d", from, n), *padded = format("%s 6x%d", to, n + 12);
    for (prim_pad_mode_t mode = PRIM_PAD_CONSTANT; mode <= PRIM_PAD_WRAP; mode++)
        CHECK_BOUNDED(PAD, src, padded, .pad_mode = mode, .before = "1x9", .after = "2x3");
    CHECK_BOUNDED(PAD, format("%s, %s scalar", src, from), padded, .before = "4x0",
                  .after = "-1x12");
    CHECK_BOUNDED(TILE, src, format("%s 6x%d", to, 5 * n), .repeats = "2x5");
    CHECK_BOUNDED(TILE, format("%s 3", from), format("%s %d", to, 3 * n),
                  .repeats = format("%d", n));
    CHECK_BOUNDED(BROADCAST, format("%s %dx1", from, n), format("%s 2x%dx3", to, n));
    CHECK_BOUNDED(BROADCAST, format("%s 3x1", from), format("%s 3x%d", to, n));
    CHECK_BOUNDED(MULTI_REORDER, format("%s *2, %s %d", src, from, n),
                  format("%s 3x%d, %s 3x%d ba, %s %d", to, n, to, n, to, n));
}

TEST(kernels, contiguous_runs) {
    foreach (const char *, type, widths)
        foreach (int, n, lengths)
            check_contiguous(*type, *type, *n);
}

TEST(kernels, transposes) {
    foreach (const char *, type, widths)
        foreach (int, rows, sides)
            foreach (int, columns, sides)
                check_transpose(*type, *type, *rows, *columns);
}

TEST(kernels, narrow_interleaves) {
    const int ways[] = {2, 3, 4, 5, 8};
    foreach (const char *, type, widths)
        foreach (int, count, ways)
            foreach (int, n, sides)
                check_interleaves(*type, *type, *n == 2 ? 131 : *n, *count);
}

TEST(kernels, many_narrow_sources) {
    foreach (const char *, type, widths)
        for (int width = 1; width <= 9; width += 2) {
            CHECK_BOUNDED(CONCAT, format("%s 37x%d *19", *type, width), NULL, .axis = 1);
            CHECK_BOUNDED(SPLIT, format("%s 37x%d", *type, 19 * width), NULL, .axis = 1,
                          .parts = 19);
        }
}

TEST(kernels, reversals_and_steps) {
    foreach (const char *, type, widths)
        foreach (int, n, lengths)
            check_steps(*type, *type, *n);
}

TEST(kernels, blocked_layouts) {
    foreach (const char *, type, widths)
        foreach (int, n, sides)
            check_blocks(*type, *type, *n);
}

TEST(kernels, borders_and_repeats) {
    foreach (int, n, sides) {
        foreach (const char *, type, widths)
            check_repeats(*type, *type, *n);
        check_repeats("u4", "u4", *n);
        check_repeats("u8", "f32", *n);
    }
}

TEST(kernels, conversions) {
    const char *const types[] = {"f32", "f16", "bf16", "s32", "s8", "u8", "f8_e4m3", "s4"};
    foreach (const char *, from, types)
        foreach (const char *, to, types) {
            foreach (int, n, sides)
                check_contiguous(*from, *to, *n);
            check_transpose(*from, *to, 35, 19);
            check_interleaves(*from, *to, 67, 3);
        }
    foreach (int, n, sides) {
        check_steps("u8", "f32", *n);
        check_blocks("f32", "s8", *n);
    }
}

TEST(kernels, four_bit_types) {
    foreach (int, n, lengths) {
        check_contiguous("u4", "u4", *n);
        check_contiguous("f4_e2m1", "bf16", *n);
        check_interleaves("s4", "s4", *n, 2);
    }
    foreach (int, n, sides) {
        check_transpose("u4", "u4", *n, 66);
        check_blocks("u4", "u4", *n);
        check_steps("s4", "f16", *n);
    }
}

TEST(kernels, scales_and_zero_points) {
    for (int mask = 0; mask <= 3; mask++)
        foreach (int, n, sides) {
            const char *groups = mask == 3 ? "1x16" : NULL;
            CHECK_BOUNDED(REORDER, format("f32 3x%d", *n), format("s8 3x%d", *n),
                          .quants = {SCALES(DST, NULL, .mask = mask, .groups = groups),
                                     ZERO_POINTS(DST, NULL, .mask = mask)});
            CHECK_BOUNDED(REORDER, format("u4 3x%d", *n), format("f16 3x%d", *n), .beta = 1,
                          .quants = {SCALES(SRC, NULL, .mask = mask, .type = PRIM_F16),
                                     ZERO_POINTS(SRC, NULL, .mask = mask, .groups = groups,
                                                 .type = PRIM_U4)});
        }
}

TEST(kernels, with_threads_and_streaming_stores) {
    skip_unless_cpu();
    force_threads();
    const char *const pairs[][2] = {{"u8", "u8"},   {"f16", "f16"},  {"f32", "f32"},
                                    {"f64", "f64"}, {"f32", "bf16"}, {"s8", "f32"}};
    for (int p = 0; p < COUNT_OF(pairs); p++) {
        const char *from = pairs[p][0], *to = pairs[p][1];
        check_contiguous(from, to, 10007);
        check_transpose(from, to, 128, 192);
        check_transpose(from, to, 131, 197);
        check_interleaves(from, to, 4099, 3);
        check_steps(from, to, 5003);
        check_blocks(from, to, 201);
        check_repeats(from, to, 701);
    }
}

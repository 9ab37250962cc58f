/* prim_slice_resolve_range. */
#include "support/check.h"

static void check_range(prim_slice_rules_t rules, prim_dim_t extent, prim_dim_t start,
                        prim_dim_t end, prim_dim_t step, prim_dim_t want_begin,
                        prim_dim_t want_count) {
    test_note("rules %d, %lld:%lld:%lld of %lld", rules, (long long)start, (long long)end,
              (long long)step, (long long)extent);
    prim_dim_t begin, count;
    CHECK_OK(prim_slice_resolve_range(rules, extent, start, end, step, &begin, &count));
    CHECK_INT(count, want_count);
    if (count) CHECK_INT(begin, want_begin);
}

TEST(slice_range, follows_both_rule_sets) {
    /* extent, start, end, step, then the begin and the count */
    const prim_dim_t rows[][6] = {{10, 2, 7, 1, 2, 5},
                                  {10, 2, 7, 2, 2, 3},
                                  {10, -3, -1, 1, 7, 2},
                                  {10, -99, 99, 3, 0, 4},
                                  {10, 7, 2, 1, 0, 0},
                                  {10, 10, 99, 1, 0, 0},
                                  {10, 7, 2, -2, 7, 3},
                                  {10, 99, -99, -1, 9, 10},
                                  {10, 9, -1, -1, 0, 0},
                                  {10, 9, 0, -1, 9, 9},
                                  {10, -10, INT64_MIN, -1, 0, 1},
                                  {10, INT64_MIN, INT64_MAX, 1, 0, 10},
                                  {10, INT64_MAX, INT64_MIN, -4, 9, 3},
                                  {10, 1, INT64_MAX, INT64_MAX, 1, 1},
                                  {10, 8, INT64_MIN, INT64_MIN, 8, 1},
                                  {0, INT64_MAX, INT64_MIN, -1, 0, 0},
                                  {0, -5, INT64_MIN, -1, 0, 0},
                                  {INT64_MAX, 0, INT64_MAX, 2, 0, (prim_dim_t)1 << 62}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        const prim_dim_t *row = rows[i];
        check_range(PRIM_SLICE_ONNX, row[0], row[1], row[2], row[3], row[4], row[5]);
        check_range(PRIM_SLICE_NUMPY, row[0], row[1], row[2], row[3], row[4], row[5]);
    }
}

TEST(slice_range, the_rules_differ_on_a_backward_start_below_the_range) {
    check_range(PRIM_SLICE_ONNX, 10, -11, INT64_MIN, -1, 0, 1);
    check_range(PRIM_SLICE_NUMPY, 10, -11, INT64_MIN, -1, 0, 0);
}

TEST(slice_range, refuses_bad_arguments) {
    prim_dim_t begin = 77, count = 77;
    CHECK_INVALID(prim_slice_resolve_range(PRIM_SLICE_ONNX, 4, 0, 4, 0, &begin, &count), "step");
    CHECK_INVALID(prim_slice_resolve_range(PRIM_SLICE_ONNX, -4, 0, 4, 1, &begin, &count), "-4");
    CHECK_INVALID(prim_slice_resolve_range(9, 4, 0, 4, 1, &begin, &count), "9");
    CHECK(begin == 77 && count == 77);
}

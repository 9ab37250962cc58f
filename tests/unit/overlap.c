/* Sources and outputs in one buffer. The expected bytes are those of unaliased copies. */
#include <stdlib.h>
#include <string.h>

#include "support/job.h"

#define CHECK_WORKS(...) CHECK_RUNS(__VA_ARGS__, .placement = ONE_BUFFER)
#define CHECK_NEVER_CORRUPTS(...) CHECK_WORKS(__VA_ARGS__, .may_refuse = true)

TEST(overlap, a_source_in_place_is_skipped) {
    CHECK_WORKS(REORDER, "f32 5x7", "f32 5x7");
    CHECK_WORKS(CONCAT, "f32 3x4, f32 2x4 offset=100", "f32 5x4");
    CHECK_WORKS(CONCAT, "f32 4x9 window=4x3@0x0, f32 4x9 window=4x6@0x3", "f32 4x9", .axis = 1);
    CHECK_WORKS(CONCAT, "s8 4x3 offset=900, f32 4x9 window=4x6@0x3", "f32 4x9", .axis = 1);
    CHECK_WORKS(STACK, "u8 6 strides=2, u8 6 offset=50", "u8 6x2", .axis = 1);
    CHECK_WORKS(SPLIT, "f32 4x6", "f32 4x6 window=4x2@0x0, f32 4x4 offset=30", .axis = 1);
}

TEST(overlap, in_place_is_decided_by_address_and_not_by_handle) {
    CHECK_WORKS(CONCAT, "f32 2x4 shift=400, f32 3x4 shift=32", "f32 5x4");
}

TEST(overlap, in_place_concat_works_in_a_blocked_layout) {
    CHECK_WORKS(CONCAT, "f32 2x21x3 aBc16b window=2x16x3@0x0x0, f32 2x5x3 offset=500",
                "f32 2x21x3 aBc16b", .axis = 1);
    CHECK_WORKS(REORDER, "f32 2x5x3 aBc16b", "f32 2x5x3 aBc16b");
}

TEST(overlap, in_place_concat_works_beside_a_partial_block) {
    CHECK_WORKS(CONCAT, "f32 2x19x3 aBc16b window=2x5x3@0x0x0, f32 2x14x3 offset=500",
                "f32 2x19x3 aBc16b", .axis = 1);
}

TEST(overlap, disjoint_byte_ranges_work) {
    CHECK_WORKS(REORDER, "f32 5x7", "f32 5x7 ba offset=35");
    CHECK_WORKS(REORDER, "u8 8 offset=32", "f32 8");
    CHECK_WORKS(REORDER, "u8 8 strides=-1 offset=15", "u8 8");
}

TEST(overlap, column_blocks_of_one_parent_work) {
    CHECK_WORKS(REORDER, "f32 9x80 window=9x40@0x0", "f32 9x80 window=9x40@0x40");
    CHECK_WORKS(REORDER, "u8 9x80 window=7x33@2x40", "u8 9x80 window=7x33@0x1");
    CHECK_WORKS(CONCAT, "f32 4x9 window=4x1@0x0, f32 4x9 window=4x2@0x7", "f32 4x9 window=4x3@0x2",
                .axis = 1);
    CHECK_WORKS(REORDER, "f32 2x32x3 aBc16b window=2x16x3@0x0x0",
                "f32 2x32x3 aBc16b window=2x16x3@0x16x0");
}

TEST(overlap, even_and_odd_elements_work) {
    CHECK_WORKS(REORDER, "u8 99 strides=2", "u8 99 strides=2 offset=1");
    CHECK_WORKS(REORDER, "f32 3x40 strides=80x2 offset=1", "s32 3x40 strides=80x2");
}

TEST(overlap, sources_may_overlap_each_other) {
    CHECK_WORKS(CONCAT, "f32 8, f32 8 offset=2, f32 8", "f32 24 offset=10");
}

TEST(overlap, anything_else_is_refused_or_right) {
    CHECK_NEVER_CORRUPTS(REORDER, "f32 300", "f32 300 offset=1");
    CHECK_NEVER_CORRUPTS(REORDER, "f32 300 offset=1", "f32 300");
    CHECK_NEVER_CORRUPTS(REORDER, "u8 300", "u8 300 offset=299");
    CHECK_NEVER_CORRUPTS(REORDER, "f32 20x20", "f32 20x20 ba");
    CHECK_NEVER_CORRUPTS(REORDER, "u8 300", "f32 300");
    CHECK_NEVER_CORRUPTS(REORDER, "f32 300", "s32 300");
    CHECK_NEVER_CORRUPTS(REORDER, "f32 300", "f32 300", .quants = {SCALES(SRC, "2")});
    CHECK_NEVER_CORRUPTS(REORDER, "f32 300", "f32 300", .beta = 1);
    CHECK_NEVER_CORRUPTS(REORDER, "u4 31", "u4 31 offset=1");
    CHECK_NEVER_CORRUPTS(REORDER, "u8 50 strides=2", "u8 50 strides=3 offset=1");
    CHECK_NEVER_CORRUPTS(REORDER, "f32 9x80 window=9x41@0x0", "f32 9x80 window=9x41@0x39");
    CHECK_NEVER_CORRUPTS(SLICE, "f32 300", "f32 300", .begin = "299", .step = "-1");
    CHECK_NEVER_CORRUPTS(CONCAT, "f32 40 offset=40, f32 40", "f32 80");
    CHECK_NEVER_CORRUPTS(CONCAT, "f32 40 *2", "f32 80");
    CHECK_NEVER_CORRUPTS(SPLIT, "f32 80", "f32 40 offset=40, f32 40 offset=100");
}

TEST(overlap, a_source_in_the_padding_of_dst_counts) {
    CHECK_NEVER_CORRUPTS(REORDER, "f32 2x3 strides=8x1 offset=4", "f32 2x3 aB8b");
    CHECK_NEVER_CORRUPTS(REORDER, "u4 5 offset=5", "u4 5");
}

/* ---- Pad ---- */

TEST(overlap, a_pad_fills_the_border_around_a_source_in_place) {
    for (prim_pad_mode_t mode = PRIM_PAD_CONSTANT; mode <= PRIM_PAD_WRAP; mode++)
        CHECK_WORKS(PAD, "f32 9x70 window=5x40@1x20", "f32 9x70", .pad_mode = mode,
                    .before = "1x20", .after = "3x10");
    CHECK_WORKS(PAD, "u8 9x70 window=5x40@1x20, u8 scalar offset=700", "u8 9x70", .before = "1x20",
                .after = "3x10");
}

TEST(overlap, a_pad_in_place_may_have_borders_wider_than_the_source) {
    force_threads();
    for (prim_pad_mode_t mode = PRIM_PAD_EDGE; mode <= PRIM_PAD_WRAP; mode++)
        for (int width = 4; width <= 17; width++) {
            const char *dst = format("f32 %dx305", 5 + 2 * width);
            CHECK_WORKS(PAD, format("%s window=5x5@%dx100", dst, width), dst, .pad_mode = mode,
                        .before = format("%dx100", width), .after = format("%dx200", width));
        }
}

TEST(overlap, any_other_pad_tile_or_broadcast_is_refused_or_right) {
    for (int threaded = 0; threaded <= 1; threaded++) {
        if (threaded) force_threads();
        for (prim_pad_mode_t mode = PRIM_PAD_CONSTANT; mode <= PRIM_PAD_WRAP; mode++)
            for (int offset = 0; offset <= 1400; offset += 100) {
                const char *src = format("f32 400 offset=%d", offset);
                CHECK_NEVER_CORRUPTS(PAD, src, "f32 1500", .pad_mode = mode, .before = "500",
                                     .after = "600");
                CHECK_NEVER_CORRUPTS(PAD, src, "f32 700 offset=200", .pad_mode = mode,
                                     .before = "-100", .after = "400");
                CHECK_NEVER_CORRUPTS(PAD, src, "f32 700", .pad_mode = mode, .before = "400",
                                     .after = "-100");
            }
        CHECK_NEVER_CORRUPTS(PAD, "f32 40 offset=99, u8 scalar offset=9", "f32 50", .before = "5",
                             .after = "5");
        CHECK_NEVER_CORRUPTS(TILE, "f32 400", "f32 2000", .repeats = "5");
        CHECK_NEVER_CORRUPTS(TILE, "f32 4x100", "f32 4x500", .repeats = "1x5");
        CHECK_NEVER_CORRUPTS(BROADCAST, "f32 400 offset=400", "f32 5x400");
        CHECK_NEVER_CORRUPTS(BROADCAST, "f32 400x1", "f32 400x5");
    }
}

/* ---- Multi-reorder ---- */

static void check_refused_at_execution(const job_t *job, const char *parts) {
    CHECK_INVALID(job_execute(job, test_stream()), parts);
    CHECK_INVALID(job_call(job, test_stream()), parts);
    job_check_untouched(job);
}

TEST(overlap, a_multi_reorder_takes_sources_in_place_and_disjoint_windows) {
    CHECK_WORKS(MULTI_REORDER, "f32 8, f32 8 offset=8, u8 4 offset=200",
                "f32 8, f32 8 offset=16, f32 4 offset=24");
    CHECK_WORKS(MULTI_REORDER, "f32 9x8 window=9x2@0x0, f32 9x8 window=9x2@0x4",
                "f32 9x8 window=9x2@0x6, s32 9x8 window=9x2@0x2");
    CHECK_WORKS(MULTI_REORDER, "u8 40 strides=3 *2",
                "u8 40 strides=3 offset=2, s8 40 strides=3 offset=1");
}

TEST(overlap, a_multi_reorder_checks_each_source_against_every_output) {
    enum { N = 7 };
    const char *dsts = "f32 8 offset=100";
    for (int j = 1; j < N; j++) /* out of order in memory */
        dsts = format("%s, f32 8 offset=%d", dsts, 100 + j * 3 % N * 20);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int shift = -8; shift <= 8; shift++) {
                size_t mark = owner_mark();
                const char *srcs = "";
                for (int s = 0; s < N; s++)
                    srcs = format("%s%sf32 8 offset=%d", srcs, s ? "," : "",
                                  s == i ? 100 + j * 3 % N * 20 + shift : 8 * s);
                const problem_t *problem =
                    PROBLEM(MULTI_REORDER, srcs, dsts, .placement = ONE_BUFFER);
                if (abs(shift) == 8 || (i == j && shift == 0))
                    check_runs(problem);
                else if (abs(shift) == 7 || shift == 0)
                    check_refused_at_execution(job_ready(problem),
                                               format("source %d overlaps dst %d", i, j));
                release_since(mark);
            }
}

TEST(overlap, an_output_that_spans_others_is_not_forgotten) {
    check_refused_at_execution(
        JOB(MULTI_REORDER, "u8 2 offset=500 *3, u8 2 offset=99",
            "u8 2 strides=100, u8 2 offset=300, u8 2 offset=10, u8 2 offset=20",
            .placement = ONE_BUFFER),
        "source 3 overlaps dst 0");
}

TEST(overlap, a_multi_reorder_checks_scales_and_zero_points_against_every_output) {
    for (int quant = 0; quant < 2; quant++)
        for (int output = 0; output < 2; output++) {
            job_t *job = JOB(MULTI_REORDER, "s8 8 *2", "s32 8 *2",
                             .quants = {SCALES(SRC, "2"), ZERO_POINTS(PRIM_ARG_DST(1), "3")});
            void *on_output = job->immediate[2 + output].data;
            CHECK_OK(prim_memory_set_data_handle(job->args[4 + quant].memory, on_output));
            *(quant ? &job->immediate[3].zero_points : &job->immediate[0].scales) = on_output;
            check_refused_at_execution(
                job, format("%s|overlap dst %d", quant ? "zero points" : "scales", output));
        }
}

TEST(overlap, indices_may_interleave_with_an_output_but_not_overlap_it) {
    skip_unless_cpu();
    int32_t table[] = {7, 8, 9}, pairs[] = {2, -1, 0, -1};
    const prim_memory_desc_t *column = desc("s32 2 strides=2");
    const prim_tensor_t src = {.desc = desc("s32 3"), .data = table};
    const prim_tensor_t indices = {.desc = column, .data = pairs};
    CHECK_INVALID(
        prim_gather(test_stream(), &src, &indices, &indices, 0, PRIM_INDEX_STRICT, nullptr),
        "indices|overlap dst 0");
    CHECK_OK(prim_gather(test_stream(), &src, &indices,
                         &(prim_tensor_t){.desc = column, .data = pairs + 1}, 0, PRIM_INDEX_STRICT,
                         nullptr));
    CHECK(memcmp(pairs, (int32_t[]){2, 9, 0, 7}, sizeof pairs) == 0);
}

/* ---- Outputs ---- */

TEST(overlap, outputs_that_share_an_element_or_padding_are_refused) {
    static const char *const outputs[] = {
        "f32 3 offset=20 *2",
        "f32 3 offset=22, f32 3 offset=20",
        "f32 3 offset=20, u8 3 offset=91",
        "u8 3 strides=4 offset=100, u8 3 strides=3 offset=102",
        "f32 3 A8a offset=20, f32 3 offset=25", /* in the padding */
        "u4 3, u4 3 offset=3"};                 /* on the spare nibble */
    for (int i = 0; i < COUNT_OF(outputs); i++) {
        test_note("%s", outputs[i]);
        check_refused_at_execution(
            JOB(SPLIT, "u8 6 offset=10", outputs[i], .placement = ONE_BUFFER),
            "dst 1 overlaps dst 0");
    }
    check_refused_at_execution(JOB(UNSTACK, "u8 3x2",
                                   "u8 2 offset=9, u8 2 offset=20, u8 2 offset=8",
                                   .placement = ONE_BUFFER),
                               "dst 2 overlaps dst 0");
    check_refused_at_execution(
        JOB(MULTI_REORDER, "u8 2 *2", "u8 2 offset=9 *2", .placement = ONE_BUFFER),
        "dst 1 overlaps dst 0");
}

TEST(overlap, outputs_may_interleave_also_in_place) {
    CHECK_WORKS(UNSTACK, "u8 2x9", "u8 9 strides=2 offset=21, u8 9 strides=2 offset=20");
    CHECK_WORKS(SPLIT, "f32 4x6",
                "f32 4x6 window=4x1@0x0, f32 4x6 window=4x2@0x1, f32 4x6 window=4x3@0x3",
                .axis = 1);
}

static int count_parallel_regions(void *count, size_t nparts, void (*run)(void *, size_t),
                                  void *job) {
    ++*(int *)count;
    for (size_t part = 0; part < nparts; part++)
        run(job, part);
    return 0;
}

static int count_regions_of_split(const char *outputs) {
    const job_t *job =
        JOB(SPLIT, "u8 9000x6 offset=40000", outputs, .axis = 1, .placement = ONE_BUFFER);
    int count = 0;
    CHECK_OK(prim_stream_set_parallel_for(test_stream(), count_parallel_regions, &count, 4));
    CHECK_OK(job_call(job, test_stream()));
    job_check_result(job);
    return count;
}

TEST(overlap, outputs_with_nibbles_of_one_byte_are_written_by_one_thread) {
    const char *odd_widths = "u4 9000x3 strides=6x1, u4 9000x3 strides=6x1 offset=3";
    CHECK_WORKS(SPLIT, "u8 9000x6 offset=40000", odd_widths, .axis = 1);
    skip_unless_cpu();
    force_threads();
    CHECK_INT(count_regions_of_split(odd_widths), 0);
    CHECK_INT(count_regions_of_split("u4 9000x2 strides=6x1, u4 9000x4 strides=6x1 offset=2"), 1);
}

/* ---- Many or large views of one buffer ---- */

TEST(overlap, disjoint_views_work_at_any_size) {
    enum { ROW_COUNT = 1500000 };
    skip_unless_cpu();
    static const int row_strides[][2] = {{4, 8}, {12, 8}, {20, 12}};
    uint8_t *matrix = allocate(ROW_COUNT, 20);
    for (int i = 0; i < COUNT_OF(row_strides); i++) {
        const int *strides = row_strides[i];
        const prim_tensor_t src = {
            .desc = desc(format("u8 %dx2 strides=%dx1", ROW_COUNT, strides[0])), .data = matrix};
        const prim_tensor_t dst = {.desc =
                                       desc(format("u8 %dx2 strides=%dx1", ROW_COUNT, strides[1])),
                                   .data = matrix + 2};
        matrix[(ROW_COUNT - 1) * strides[0]] = (uint8_t)(i + 1);
        CHECK_OK(prim_reorder(test_stream(), &src, &dst, nullptr));
        CHECK_INT(matrix[(ROW_COUNT - 1) * strides[1] + 2], i + 1);
    }
}

/* Copies half of the pages of a pool [3 layers][K and V][pages][4 bytes] to the other half. */
TEST(overlap, pages_are_copied_within_one_pool) {
    enum { COPY_COUNT = 5000, PAGE_COUNT = 2 * COPY_COUNT, PLANE_BYTES = 4 * PAGE_COUNT };
    skip_unless_cpu();
    const prim_memory_desc_t *page =
        desc(format("u8 3x2x4 strides=%dx%dx1", 2 * PLANE_BYTES + 64, PLANE_BYTES));
    const size_t last_plane = prim_memory_desc_get_size(page) - 4;
    uint8_t *pool = allocate(last_plane + PLANE_BYTES, 1);
    prim_tensor_t *pages = allocate(PAGE_COUNT, sizeof *pages), *dsts = pages + COPY_COUNT;
    for (int i = 0; i < PAGE_COUNT; i++) {
        uint8_t *data = pool + i * 7919 % PAGE_COUNT * 4;
        pages[i] = (prim_tensor_t){.desc = page, .data = data};
        memcpy(data + last_plane, &i, 4);
    }
    CHECK_OK(prim_multi_reorder(test_stream(), COPY_COUNT, pages, dsts, nullptr));
    for (int i = 0; i < COPY_COUNT; i++)
        CHECK(memcmp((const uint8_t *)dsts[i].data + last_plane, &i, 4) == 0);

    for (int i = 0; i < COPY_COUNT; i++) /* a fork of one page */
        pages[i] = pages[0];
    CHECK_OK(prim_multi_reorder(test_stream(), COPY_COUNT, pages, dsts, nullptr));
    pages[77] = dsts[4321];
    CHECK_INVALID(prim_multi_reorder(test_stream(), COPY_COUNT, pages, dsts, nullptr),
                  "source 77 overlaps dst 4321");
    pages[77] = pages[0];
    dsts[99] = dsts[1234];
    CHECK_INVALID(prim_multi_reorder(test_stream(), COPY_COUNT, pages, dsts, nullptr),
                  "dst 1234 overlaps dst 99");
}

enum { RANDOM_BUFFER_BYTES = 3000, MAX_RANDOM_MOVES = 90, IS_READ = 1, IS_WRITTEN = 2 };

static int get_random(uint64_t *state, int count) {
    return (int)(hash(++*state) % (uint64_t)count);
}

/* A view whose strides nest, and are mostly multiples of a parent's, as far as `is_regular`. */
static const prim_memory_desc_t *generate_view(uint64_t *state, const prim_dim_t *dims,
                                               prim_data_type_t type, bool is_regular) {
    const int unit = prim_data_type_get_bits(type) / 4;
    prim_dim_t strides[3], span = 1, offset = 0;
    for (int d = 2; d >= 0; d--) {
        static const int parent_strides[] = {480, 48, 1};
        const prim_dim_t base = is_regular ? (parent_strides[d] + unit - 1) / unit : 1;
        const prim_dim_t stride =
            ((span + base - 1) / base + get_random(state, is_regular ? 2 : 9 * (3 - d))) * base;
        span += (dims[d] - 1) * stride;
        strides[d] = get_random(state, 5) == 0 ? -stride : stride;
        if (strides[d] < 0) offset += (dims[d] - 1) * stride;
    }
    prim_memory_desc_t *md = allocate(1, sizeof *md);
    CHECK_OK(prim_memory_desc_init_by_strides(md, 3, dims, type, strides));
    const int slack = (int)(2 * RANDOM_BUFFER_BYTES / unit - span);
    CHECK(slack > 0);
    CHECK_OK(prim_memory_desc_set_offset(md, offset + get_random(state, slack)));
    return md;
}

/* Marks the view's nibbles, and returns the marks that they had. */
static int mark_nibbles(uint8_t *marks, const prim_memory_desc_t *md, int mark) {
    prim_dim_t strides[3];
    CHECK_OK(prim_memory_desc_get_strides(md, strides));
    const prim_dim_t unit = prim_data_type_get_bits(md->data_type) / 4, *dims = md->dims;
    int found = 0;
    for (prim_dim_t i = 0; i < dims[0] * dims[1] * dims[2]; i++) {
        const prim_dim_t element = prim_memory_desc_get_offset(md) + i % dims[2] * strides[2] +
                                   i / dims[2] % dims[1] * strides[1] +
                                   i / dims[2] / dims[1] * strides[0];
        for (prim_dim_t nibble = element * unit; nibble < (element + 1) * unit; nibble++) {
            found |= marks[nibble];
            marks[nibble] |= mark;
        }
    }
    return found;
}

/* Adds random moves to a multi-reorder one by one. Each is refused exactly if a bitmap shows that
 * it overlaps, and stays otherwise. */
static void check_random_moves(uint64_t state, bool is_regular, int outcome_counts[2]) {
    uint8_t *buffer = allocate(RANDOM_BUFFER_BYTES, 1), marks[2 * RANDOM_BUFFER_BYTES] = {};
    prim_tensor_t srcs[MAX_RANDOM_MOVES], dsts[MAX_RANDOM_MOVES];
    const int max_extent = 2 + get_random(&state, 3);
    for (int attempt = 0, count = 0; attempt < 200 && count < MAX_RANDOM_MOVES; attempt++) {
        prim_dim_t dims[3];
        for (int d = 0; d < 3; d++)
            dims[d] = 1 + get_random(&state, max_extent);
        /* The types differ, so that nothing is in place. */
        const prim_data_type_t src_type =
            (prim_data_type_t[]){PRIM_S4, PRIM_S8, PRIM_S16}[get_random(&state, 3)];
        const prim_data_type_t dst_type = get_random(&state, 2) ? PRIM_U4 : PRIM_U8;
        srcs[count] = (prim_tensor_t){.desc = generate_view(&state, dims, src_type, is_regular),
                                      .data = buffer};
        dsts[count] = (prim_tensor_t){.desc = generate_view(&state, dims, dst_type, is_regular),
                                      .data = buffer};
        uint8_t new_marks[sizeof marks];
        memcpy(new_marks, marks, sizeof marks);
        const bool overlaps = (mark_nibbles(new_marks, srcs[count].desc, IS_READ) & IS_WRITTEN) ||
                              mark_nibbles(new_marks, dsts[count].desc, IS_WRITTEN);
        test_note("move %d, from %s to %s", count, printed(srcs[count].desc),
                  printed(dsts[count].desc));
        outcome_counts[overlaps]++;
        if (overlaps) {
            CHECK_INVALID(prim_multi_reorder(test_stream(), count + 1, srcs, dsts, nullptr),
                          "overlaps");
            continue;
        }
        CHECK_OK(prim_multi_reorder(test_stream(), ++count, srcs, dsts, nullptr));
        memcpy(marks, new_marks, sizeof marks);
    }
}

TEST(overlap, random_views_are_refused_exactly_where_they_overlap) {
    enum { SEED_COUNT = 24 };
    skip_unless_cpu();
    int outcome_counts[2] = {};
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        const size_t mark = owner_mark();
        check_random_moves(seed << 32, seed % 3 != 0, outcome_counts);
        release_since(mark);
    }
    CHECK(outcome_counts[false] > 20 * SEED_COUNT && outcome_counts[true] > 20 * SEED_COUNT);
}

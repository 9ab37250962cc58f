/* The kinds of move that have a CPU strategy of their own: right bytes, and no per-element plan. */
#include <string.h>

#include "support/job.h"

#define CHECK_VECTORIZED(...) check_vectorized(PROBLEM(__VA_ARGS__))
#define CHECK_DIVIDED(...) check_divided(PROBLEM(__VA_ARGS__))

static void check_vectorized(problem_t *problem) {
    skip_unless_cpu();
    for (int is_at_end = 0; is_at_end <= 1; is_at_end++) {
        problem->placement = is_at_end ? AT_PAGE_END : AT_PAGE_START;
        const job_t *job = job_ready(problem);
        job_note(job, "simd");
        CHECK_TEXT(prim_primitive_desc_get_impl_name(job->pd), format("simd:%s", expected_isa()));
        CHECK_OK((is_at_end ? job_call : job_execute)(job, test_stream()));
        job_check_result(job);
    }
}

TEST(strategies, a_per_element_plan_says_so_in_its_name) {
    skip_unless_cpu();
    const char *name = prim_primitive_desc_get_impl_name(
        get_pd(PROBLEM(REORDER, "u4 5000 strides=21", "u4 5000 strides=3")));
    CHECK_TEXT(name, format("simd:%s:per_element", expected_isa()));
}

TEST(strategies, four_bit_layouts_are_rearranged_as_bytes) {
    const char *const types[] = {"u4", "s4", "f4_e2m1"};
    for (int t = 0; t < COUNT_OF(types); t++) {
        const char *type = types[t], *matrix = format("%s 70x130", type);
        CHECK_VECTORIZED(REORDER, matrix, format("%s ba", matrix));
        CHECK_VECTORIZED(REORDER, matrix, "f32 70x130 ba",
                         .quants = {SCALES(SRC, NULL, .mask = 1)});
        CHECK_VECTORIZED(REORDER, format("%s 64x128", type), format("%s 64x128 BA16a4b2a", type));
        CHECK_VECTORIZED(SLICE, matrix, format("%s 70x64", type), .begin = "0x1", .step = "1x2");
        CHECK_VECTORIZED(SLICE, matrix, matrix, .begin = "0x129", .step = "1x-1");
        CHECK_VECTORIZED(REORDER, format("%s 99x2x16 strides=36x1x2", type), "f16 99x2x16",
                         .quants = {SCALES(SRC, NULL, .mask = 1, .type = PRIM_F16)});
    }
}

TEST(strategies, four_bit_rows_may_start_inside_a_byte) {
    CHECK_VECTORIZED(REORDER, "u4 131x133", "u4 131x133 ba");
    CHECK_VECTORIZED(SLICE, "s4 40x301", "s4 40x200", .begin = "0x3");
    CHECK_VECTORIZED(
        REORDER, "f32 64x201", "u4 64x201",
        .quants = {SCALES(DST, NULL, .mask = 3, .groups = "16x1"),
                   ZERO_POINTS(DST, NULL, .mask = 3, .groups = "16x1", .type = PRIM_U4)});
    CHECK_VECTORIZED(
        REORDER, "u4 64x201", "f32 64x201",
        .quants = {SCALES(SRC, NULL, .mask = 3, .groups = "16x1"),
                   ZERO_POINTS(SRC, NULL, .mask = 3, .groups = "16x1", .type = PRIM_U4)});
}

TEST(strategies, four_bit_stacks_on_the_last_axis_are_staged) {
    CHECK_VECTORIZED(STACK, "u4 64x300 *2", "u4 64x300x2", .axis = 2);
    CHECK_VECTORIZED(STACK, "f32 61x301 *3", "s4 61x301x3", .axis = 2);
}

TEST(strategies, rotations_are_transposes) {
    for (int width = 1; width <= 17; width++) {
        const char *dst = format("u8 70x99x%d", width), *src = format("%s bac", dst);
        CHECK_VECTORIZED(SLICE, src, dst, .begin = "69x0x0", .step = "-1x1x1");
        CHECK_VECTORIZED(SLICE, src, dst, .begin = "0x98x0", .step = "1x-1x1");
    }
    CHECK_VECTORIZED(SLICE, "u8 70x99 ba", "f32 70x99", .begin = "69x98", .step = "-1x-1");
}

TEST(strategies, few_channels_interleave_with_their_padding) {
    const char *const tags[] = {"aBc4b", "aBc16b", "ABc8a4b", "ABc4b16a4b", "ABc16a2b"};
    const char *const types[] = {"s8", "bf16", "f32"};
    for (int tag = 0; tag < COUNT_OF(tags); tag++)
        for (int t = 0; t < COUNT_OF(types); t++)
            for (int channel_count = 1; channel_count <= 3; channel_count += 2) {
                const char *src = format("%s 32x%dx70", types[t], channel_count);
                CHECK_VECTORIZED(REORDER, src, format("%s %s", src, tags[tag]));
            }
    CHECK_VECTORIZED(CONCAT, "u8 8x1x70, u8 8x3x70", "f32 8x4x70 ABc8a4b", .axis = 1,
                     .quants = {SCALES(DST, NULL, .mask = 3)});
}

TEST(strategies, interleaves_convert_across_planes) {
    CHECK_VECTORIZED(CONCAT, "u8 131x2x17, u8 131x3x17", "f32 131x5x17 acb", .axis = 1,
                     .quants = {SCALES(SRC, "2")});
    CHECK_VECTORIZED(CONCAT, "u8 131x2x17, u8 131x3x17", "f32 131x5x17 acb", .axis = 1);
    CHECK_VECTORIZED(SPLIT, "f32 131x20x17 acb", "f16 131x8x17, f16 131x12x17", .axis = 1);
}

TEST(strategies, short_rows_are_repeated_and_reversed) {
    for (int width = 1; width <= 17; width++) {
        CHECK_VECTORIZED(TILE, format("u8 33x%d", width), format("u8 33x%d", 23 * width),
                         .repeats = "1x23");
        CHECK_VECTORIZED(PAD, "u8 70x40", format("u8 70x%d", 40 + 2 * width + 1),
                         .pad_mode = PRIM_PAD_REFLECT, .before = format("0x%d", width),
                         .after = format("0x%d", width + 1));
    }
}

/* One loop nest for each position in a group would be more than simd accepts. */
TEST(strategies, a_tile_under_large_groups_has_a_small_plan) {
    skip_unless_cpu();
    const problem_t *problem =
        PROBLEM(TILE, "f32 1x3", "s8 65536x196608", .repeats = "65536x65536",
                .quants = {SCALES(DST, NULL, .mask = 3, .groups = "1024x1024")});
    CHECK_CONTAINS(prim_primitive_desc_get_impl_name(get_pd(problem)), "simd");
}

TEST(strategies, large_transposes_take_any_pitch_and_alignment) {
    force_threads();
    const char *const types[] = {"u8", "bf16", "f32", "f64"};
    const int row_bytes[] = {1024, 4160, 4104, 6144};
    for (int t = 0; t < COUNT_OF(types); t++)
        for (int r = 0; r < COUNT_OF(row_bytes); r++)
            for (int shift = 0; shift <= 24; shift += 24) {
                const char *src = format("%s %dx%d", types[t], row_bytes[r] >> t, 17 + 6 * t);
                const job_t *job = JOB(REORDER, src, format("%s ba shift=%d", src, shift));
                CHECK_OK(job_execute(job, test_stream()));
                job_check_result(job);
            }
}

/* ---- One writer for each byte of a 4-bit dst ---- */

enum { PARTITION_COUNT = 4 };

typedef struct {
    const uint8_t *dst;
    uint8_t *previous, *writer_counts;
    size_t size, max_written_count;
} write_log_t;

static int run_and_log_writes(void *context, size_t partition_count,
                              void (*run)(void *job, size_t partition), void *job) {
    write_log_t *log = context;
    for (size_t partition = 0; partition < partition_count; partition++) {
        memcpy(log->previous, log->dst, log->size);
        run(job, partition);
        size_t written_count = 0;
        for (size_t i = 0; i < log->size; i++) {
            log->writer_counts[i] += log->dst[i] != log->previous[i];
            written_count += log->dst[i] != log->previous[i];
        }
        if (written_count > log->max_written_count) log->max_written_count = written_count;
    }
    return 0;
}

static void check_divided(const problem_t *problem) {
    skip_unless_cpu();
    force_threads();
    const job_t *job = job_ready(problem);
    job_note(job, "simd");
    const prim_tensor_t *dst = &job->immediate[job->src_count];
    const size_t size = prim_memory_desc_get_size(dst->desc);
    write_log_t log = {dst->data, allocate(size, 1), allocate(size, 1), size, 0};
    CHECK_OK(
        prim_stream_set_parallel_for(test_stream(), run_and_log_writes, &log, PARTITION_COUNT));
    CHECK_OK(job_execute(job, test_stream()));
    job_check_result(job);
    for (size_t i = 0; i < size; i++)
        CHECK(log.writer_counts[i] <= 1);
    CHECK(log.max_written_count > 0 && log.max_written_count < size / 2);
}

TEST(strategies, shared_bytes_have_one_writer_and_leave_the_rest_to_threads) {
    CHECK_DIVIDED(REORDER, "f32 20001", "u4 20001");
    CHECK_DIVIDED(REORDER, "f32 99x201", "s4 99x201", .quants = {SCALES(DST, NULL, .mask = 1)});
    CHECK_DIVIDED(REORDER, "f32 9999x3", "s4 9999x3", .quants = {SCALES(DST, NULL, .mask = 1)});
    CHECK_DIVIDED(REORDER, "u4 67x1025", "u4 67x1025 ba");
    CHECK_DIVIDED(CONCAT, "u4 99x201, u4 99x133, u4 99x67", "u4 99x401", .axis = 1);
    CHECK_DIVIDED(PAD, "u4 19x4001", "u4 21x4009", .before = "1x3", .after = "1x5");
}

/* At and past each stated limit, with bounded memory and time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "support/job.h"

/* The time stops work that grows with an extent, which would take days. It is no benchmark: a case
 * that takes a second may take ten in an emulator on a busy machine. */
enum { SPARE_BYTES = 64 << 20, SPARE_SECONDS = 120 };

typedef struct {
    int resource;
    struct rlimit limit;
} saved_limit_t;

static void restore_limit(void *object) {
    const saved_limit_t *saved = object;
    setrlimit(saved->resource, &saved->limit);
}

static void lower_limit(int resource, rlim_t value) {
    saved_limit_t *saved = allocate(1, sizeof *saved);
    saved->resource = resource;
    CHECK_INT(getrlimit(resource, &saved->limit), 0);
    own(saved, restore_limit);
    if (value < saved->limit.rlim_cur)
        CHECK_INT(setrlimit(resource, &(struct rlimit){value, saved->limit.rlim_max}), 0);
}

/* Until the case ends. Past the first cap, allocation fails; past the second, the process dies. */
static void cap_memory_and_time(void) {
    skip_unless_cpu();
    test_stream();
    char pages[32] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (!sizes) test_skip("there is no /proc");
    const bool has_read = fgets(pages, sizeof pages, sizes);
    fclose(sizes);
    CHECK(has_read);
    lower_limit(RLIMIT_AS, strtoul(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + SPARE_BYTES);
    lower_limit(RLIMIT_CPU, (rlim_t)(clock() / CLOCKS_PER_SEC) + 1 + SPARE_SECONDS);
}

static const char *repeated(const char *first, const char *more, int count) {
    const size_t head = strlen(first), unit = strlen(more);
    char *text = memcpy(allocate(head + unit * count + 1, 1), first, head + 1);
    for (int i = 0; i < count; i++)
        memcpy(text + head + i * unit, more, unit + 1);
    return text;
}

TEST(limits, rank_is_32) {
    cap_memory_and_time();
    prim_memory_desc_t md, *highest = desc(repeated("u8 2", "x1", 31));
    const prim_dim_t *dims = get_dims(repeated("1", "x1", 32));
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 33, dims, PRIM_U8, "abx"), "33|32");
    CHECK_INVALID(prim_memory_desc_init_by_strides(&md, INT32_MAX, dims, PRIM_U8, dims), "32");
    CHECK_INVALID(prim_memory_desc_reshape(&md, highest, 33, dims), "33|32");
    CHECK_REFUSED("stack|32", STACK, repeated("u8 2", "x1", 31), NULL);
    CHECK_FAILS(prim_channel_shuffle_get_views(&md, &md, highest, highest, 0, 2),
                PRIM_UNIMPLEMENTED, "32");
}

TEST(limits, blocks_are_12) {
    cap_memory_and_time();
    prim_memory_desc_t md;
    const prim_dim_t dims[] = {5};
    CHECK_OK(prim_memory_desc_init_by_tag(&md, 1, dims, PRIM_U8, repeated("A", "2a", 12)));
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 1, dims, PRIM_U8, repeated("A", "2a", 13)),
                  "12 blocks");
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 1, dims, PRIM_U8, repeated("A", "2a", 1 << 20)),
                  "12 blocks");
}

TEST(limits, tensors_are_2_to_the_20) {
    const prim_memory_desc_t *md = desc("u8 1");
    const prim_memory_desc_t **list = allocate(PRIM_MAX_TENSORS + 1, sizeof *list);
    for (int i = 0; i <= PRIM_MAX_TENSORS; i++)
        list[i] = md;
    cap_memory_and_time();
    prim_primitive_desc_t pd;
    const int n = PRIM_MAX_TENSORS + 1;
    CHECK_INVALID(prim_concat_primitive_desc_create(&pd, test_engine(), NULL, n, 0, list, NULL),
                  "1048577|1048576");
    CHECK_INVALID(prim_multi_reorder_primitive_desc_create(&pd, test_engine(), n, list, list, NULL),
                  "1048577|1048576");
    CHECK_INVALID(prim_unstack_primitive_desc_create(&pd, test_engine(), desc("u8 2147483647"),
                                                     INT32_MAX, 0, NULL, NULL),
                  "2147483647|1048576");
}

TEST(limits, a_tensor_is_2_to_the_58_bytes) {
    cap_memory_and_time();
    CHECK_REFUSED("2^58", CONCAT, "u8 288230376151711744, u8 1", NULL);
    CHECK_REFUSED("2^58", TILE, "f32 2", NULL, .repeats = "72057594037927936");
    CHECK_REFUSED("2^58", PAD, "u8 2", NULL, .pad_mode = PRIM_PAD_WRAP,
                  .before = "288230376151711744", .after = "0");
}

TEST(limits, a_pad_has_65536_regions) {
    cap_memory_and_time();
    const char *ones = repeated("1", "x1", 19);
    const job_t *job = job_parse(PROBLEM(PAD, repeated("u8 2", "x2", 19), NULL,
                                         .pad_mode = PRIM_PAD_EDGE, .before = ones, .after = ones));
    prim_primitive_desc_t pd;
    CHECK_FAILS(job_create_pd(job, &pd), PRIM_UNIMPLEMENTED, "pad|65536");
}

TEST(limits, a_pad_with_narrow_borders_has_three_segments_in_each_dimension) {
    for (prim_pad_mode_t mode = PRIM_PAD_EDGE; mode <= PRIM_PAD_SYMMETRIC; mode++) {
        const size_t mark = owner_mark();
        const char *borders = repeated("2", "x2", 8);
        prim_primitive_desc_t pd =
            get_pd(PROBLEM(PAD, repeated("u8 3", "x3", 8), nullptr, .pad_mode = mode,
                           .before = borders, .after = borders));
        CHECK_DESC(prim_primitive_desc_get_md(pd, DST), repeated("u8 7", "x7", 8));
        release_since(mark);
    }
}

/* Disjoint outputs of row_count x 2 bytes. Output i has columns i and 2 * count - 1 - i of one
 * matrix, so no two have the same strides, and each one's columns enclose the next one's. */
static prim_status_t write_nested_outputs(int count, int row_count) {
    prim_tensor_t *srcs = allocate(2 * (size_t)count, sizeof *srcs), *dsts = srcs + count;
    uint8_t *matrix = allocate((size_t)row_count, 2 * (size_t)count);
    const prim_tensor_t src = {.desc = desc(format("u8 %dx2", row_count)),
                               .data = allocate((size_t)row_count, 2)};
    for (int i = 0; i < count; i++) {
        const char *dst =
            format("u8 %dx2 strides=%dx%d", row_count, 2 * count, 2 * (count - i) - 1);
        srcs[i] = src;
        dsts[i] = (prim_tensor_t){.desc = desc(dst), .data = matrix + i};
    }
    return prim_multi_reorder(test_stream(), count, srcs, dsts, nullptr);
}

TEST(limits, the_overlap_check_of_irregular_views_is_bounded) {
    cap_memory_and_time();
    CHECK_OK(write_nested_outputs(5000, 4));
    CHECK_OK(write_nested_outputs(500, 20));
    CHECK_INVALID(write_nested_outputs(5000, 20), "5000 outputs|irregular");
}

TEST(limits, planning_does_not_grow_with_the_extents) {
    cap_memory_and_time();
    const problem_t *const problems[] = {
        PROBLEM(REORDER, "f32 1000003x1000033", "s8 1000003x1000033 BA16a16b"),
        PROBLEM(REORDER, "u8 1099511627776 A16a", "u8 1099511627776 A3a"),
        PROBLEM(REORDER, "u4 1099511627777", "f16 1099511627777",
                .quants = {SCALES(SRC, NULL, .mask = 1, .groups = "33")}),
        PROBLEM(SLICE, "f32 1099511627776 A16a", "f32 100000000000", .begin = "5", .step = "7"),
        PROBLEM(TILE, "u8 3", "u8 3298534883328 A16a", .repeats = "1099511627776"),
        PROBLEM(PAD, "u8 3", NULL, .pad_mode = PRIM_PAD_REFLECT, .before = "1099511627776",
                .after = "1099511627776"),
        PROBLEM(REORDER, "u8 9000000000 A2147483647a", "u8 9000000000 A2147483629a",
                .quants = {SCALES(SRC, NULL, .mask = 1, .groups = "2147483587")}),
        PROBLEM(BROADCAST, "u8 3", "u8 72057594037927936x3")};
    for (int p = 0; p < COUNT_OF(problems); p++)
        CHECK(*prim_primitive_desc_get_impl_name(get_pd(problems[p])));
}

TEST(limits, layouts_that_split_a_move_into_too_many_nests_fall_back_to_ref) {
    skip_unless_cpu();
    prim_primitive_desc_t pd = get_pd(
        PROBLEM(REORDER, "u8 1100000x1100000 AB1009a1009b", "u8 1100000x1100000 AB1013a1013b"));
    CHECK_TEXT(prim_primitive_desc_get_impl_name(pd), "ref");
}

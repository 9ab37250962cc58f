/* Where a pd says that its parts lie, and concat in place through those views. */
#include <string.h>
#include <sys/mman.h>

#include "support/job.h"

static const prim_memory_desc_t *query_view(prim_primitive_desc_t pd, int arg) {
    prim_memory_desc_t *view = allocate(1, sizeof *view);
    CHECK_OK(prim_primitive_desc_get_view(pd, arg, view));
    return view;
}

TEST(part_views, are_windows_of_the_whole_in_its_type_and_layout) {
    prim_primitive_desc_t pd =
        get_pd(PROBLEM(CONCAT, "f32 4x3, u8 4x0, s8 4x6 ba", "f16 4x9", .axis = 1));
    CHECK_DESC(query_view(pd, PRIM_ARG_SRC(0)), "f16 4x3 strides=9x1");
    CHECK_DESC(query_view(pd, PRIM_ARG_SRC(1)), "f16 4x0");
    CHECK_DESC(query_view(pd, PRIM_ARG_SRC(2)), "f16 4x6 strides=9x1 offset=3");
    pd = get_pd(PROBLEM(STACK, "u8 4x5 *3", "u8 4x3x5 offset=7", .axis = -2));
    CHECK_DESC(query_view(pd, PRIM_ARG_SRC(2)), "u8 4x5 strides=15x1 offset=17");
    pd = get_pd(PROBLEM(SPLIT, "f32 6x4 ba", NULL, .parts = 3));
    CHECK_DESC(query_view(pd, PRIM_ARG_DST(1)), "f32 2x4 strides=1x6 offset=2");
    pd = get_pd(PROBLEM(UNSTACK, "f32 3 strides=-2 offset=4", NULL, .parts = 3));
    CHECK_DESC(query_view(pd, PRIM_ARG_DST(1)), "f32 scalar offset=2");
}

TEST(part_views, follow_a_blocked_layout_that_the_pd_chose) {
    prim_primitive_desc_t pd =
        get_pd(PROBLEM(CONCAT, "f32 2x16x3 aBc16b, f32 2x5x3", NULL, .axis = 1));
    do
        CHECK_DESC(query_view(pd, PRIM_ARG_SRC(1)), "f32 2x21x3 aBc16b window=2x5x3@0x16x0");
    while (prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS);
}

TEST(part_views, are_refused_inside_a_block_and_for_what_is_no_part) {
    prim_memory_desc_t *view = desc("u8 7");
    prim_primitive_desc_t pd = get_pd(PROBLEM(CUT_CONCAT, .quants = {SCALES(SRC, "2")}));
    CHECK_FAILS(prim_primitive_desc_get_view(pd, PRIM_ARG_SRC(1), view), PRIM_UNIMPLEMENTED,
                "source 1|block");
    CHECK_INVALID(prim_primitive_desc_get_view(pd, DST, view), "dst 0|concat");
    const int ids[] = {PRIM_ARG_SRC(2), PRIM_ARG_SCALES(SRC), PRIM_ARG_SCRATCHPAD, -1};
    for (int i = 0; i < COUNT_OF(ids); i++)
        CHECK_INVALID(prim_primitive_desc_get_view(pd, ids[i], view), format("%#x", ids[i]));
    pd = get_pd(PROBLEM(STACK, "f32 5 *3", "f32 3x5 Ab4a"));
    CHECK_FAILS(prim_primitive_desc_get_view(pd, PRIM_ARG_SRC(1), view), PRIM_UNIMPLEMENTED,
                "source 1");
    pd = get_pd(PROBLEM(TILE, "f32 5", NULL, .repeats = "2"));
    CHECK_INVALID(prim_primitive_desc_get_view(pd, SRC, view), "source 0|tile");
    CHECK_DESC(view, "u8 7");
}

/* Producers write through the views. Joining those must then leave what joining copies does. */
static void check_in_place(const problem_t *problem) {
    job_t *job = job_ready(problem);
    const prim_tensor_t dst = job->immediate[job->src_count];
    for (int s = 0; s < job->src_count; s++) {
        const prim_tensor_t view = {.desc = query_view(job->pd, PRIM_ARG_SRC(s)), .data = dst.data};
        CHECK_OK(prim_reorder(test_stream(), &job->immediate[s], &view, NULL));
        job->immediate[s] = view;
    }
    CHECK_OK(job_call(job, test_stream()));
    job_check_result(job);
}

TEST(part_views, let_producers_write_in_place) {
    check_in_place(PROBLEM(CONCAT, "f32 4x3, u8 4x0, s8 4x6 ba", "f16 4x9", .axis = 1));
    check_in_place(PROBLEM(CONCAT, "f32 2x32x3, f32 2x5x3", "f32 2x37x3 aBc16b", .axis = 1));
    check_in_place(PROBLEM(CONCAT, "f32 2x5x3 *2", "f32 2x5x6 aBc16b", .axis = 2));
    check_in_place(PROBLEM(CONCAT, "u4 3, u4 4", "u4 7"));
    check_in_place(PROBLEM(STACK, "u8 70 *3", "u8 70x3", .axis = 1));
    check_in_place(PROBLEM(STACK, "f32 19x3 *2", "f32 2x19x3 aBc16b"));
}

/* Each head's earlier tokens fill pages that fault at any touch. */
TEST(part_views, a_source_in_place_is_neither_read_nor_written) {
    enum { HEADS = 4, PAST_BYTES = 1 << 18, HEAD_BYTES = 2 * PAST_BYTES, TOKEN_BYTES = 64 };
    uint8_t *cache = map_pages((size_t)HEADS * HEAD_BYTES, AT_PAGE_START),
            token[HEADS][TOKEN_BYTES];
    for (int h = 0; h < HEADS; h++) {
        CHECK_INT(mprotect(cache + h * HEAD_BYTES, PAST_BYTES, PROT_NONE), 0);
        memset(token[h], 1 + h, TOKEN_BYTES);
    }
    const prim_tensor_t dst = {.desc = desc("f16 4x8192x32 window=4x4097x32@0x0x0"), .data = cache};
    prim_primitive_desc_t pd = get_pd(PROBLEM(CONCAT, "f16 4x4096x32, f16 4x1x32",
                                              "f16 4x8192x32 window=4x4097x32@0x0x0", .axis = 1));
    const prim_tensor_t srcs[] = {{.desc = query_view(pd, SRC), .data = cache},
                                  {.desc = desc("f16 4x1x32"), .data = token}};
    CHECK_OK(prim_concat(test_stream(), &dst, 2, 1, srcs, NULL));
    for (int h = 0; h < HEADS; h++)
        CHECK(memcmp(cache + h * HEAD_BYTES + PAST_BYTES, token[h], TOKEN_BYTES) == 0);
}

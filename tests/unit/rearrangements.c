/* Channel shuffle and depth to space: each pair of elements that the views line up is the pair that
 * the definition does. */
#include "support/element_offsets.h"
#include "support/problem.h"

typedef struct {
    const prim_memory_desc_t *whole;
    prim_memory_desc_t view;
} side_t;

/* partner[e]: the element of `a` that goes with element e of `b`, both in row-major order. */
static void check_pairs(const side_t *a, const side_t *b, const int64_t *partner) {
    CHECK_INT(a->view.ndims, b->view.ndims);
    for (int d = 0; d < a->view.ndims; d++)
        CHECK_INT(a->view.dims[d], b->view.dims[d]);
    CHECK(a->view.data_type == a->whole->data_type && b->view.data_type == b->whole->data_type);
    const element_offsets_t in_a = get_element_offsets(a->whole),
                            in_b = get_element_offsets(b->whole);
    const element_offsets_t view_a = get_element_offsets(&a->view),
                            view_b = get_element_offsets(&b->view);
    CHECK_INT(view_b.element_count, in_b.element_count);
    const size_t span = 2 * prim_memory_desc_get_size(b->whole);
    CHECK_INT(prim_memory_desc_get_size(&b->view), span / 2);
    int64_t *paired = allocate(span, sizeof *paired); /* by place in b: a's, plus 1 */
    for (int64_t e = 0; e < view_b.element_count; e++)
        paired[view_b.elements[e]] = view_a.elements[e] + 1;
    for (int64_t e = 0; e < in_b.element_count; e++)
        CHECK_INT(paired[in_b.elements[e]] - 1, in_a.elements[partner[e]]);
    /* As a dst, either view has to zero all of its tensor's padding. */
    CHECK(view_a.npadding == in_a.npadding && view_b.npadding == in_b.npadding);
}

/* False where the layouts have no such views. */
static bool check_shuffle(const char *from, const char *to, int axis, int64_t groups) {
    test_note("[%s] to [%s] on axis %d in %d groups", from, to, axis, (int)groups);
    side_t src = {.whole = desc(from)}, dst = {.whole = desc(to)};
    const prim_status_t status =
        prim_channel_shuffle_get_views(&src.view, &dst.view, src.whole, dst.whole, axis, groups);
    if (status == PRIM_UNIMPLEMENTED) return false;
    CHECK_OK(status);
    const int rank = dst.whole->ndims, d = (axis + rank) % rank;
    const int64_t count = product(dst.whole->dims, rank), extent = dst.whole->dims[d];
    const int64_t inner = product(dst.whole->dims + d + 1, rank - d - 1);
    int64_t *partner = allocate(count, sizeof *partner);
    for (int64_t e = 0; e < count; e++) {
        const int64_t c = e / inner % extent;
        partner[e] = e + (c % groups * (extent / groups) + c / groups - c) * inner;
    }
    check_pairs(&src, &dst, partner);
    return true;
}

static int64_t *depth_partners(const prim_memory_desc_t *deep, const prim_memory_desc_t *wide,
                               int64_t block, prim_depth_order_t order) {
    const int64_t count = product(wide->dims, wide->ndims), channels = wide->dims[1];
    int64_t *partner = allocate(count, sizeof *partner);
    prim_dim_t at[PRIM_MAX_NDIMS] = {0};
    for (int64_t e = 0; e < count; e++, advance_index(at, wide->dims, wide->ndims)) {
        int64_t in_block = 0;
        for (int d = 2; d < wide->ndims; d++)
            in_block = in_block * block + at[d] % block;
        partner[e] = at[0] * deep->dims[1] + (order == PRIM_DEPTH_BLOCKS_FIRST
                                                  ? in_block * channels + at[1]
                                                  : at[1] * (deep->dims[1] / channels) + in_block);
        for (int d = 2; d < wide->ndims; d++)
            partner[e] = partner[e] * deep->dims[d] + at[d] / block;
    }
    return partner;
}

/* In both directions. Returns how many of the two orders have views. */
static int check_depth(const char *deep_text, const char *wide_text, int64_t block) {
    int found = 0;
    for (prim_depth_order_t order = PRIM_DEPTH_BLOCKS_FIRST; order <= PRIM_DEPTH_CHANNELS_FIRST;
         order++) {
        test_note("[%s] and [%s] in order %d", deep_text, wide_text, order);
        side_t deep = {.whole = desc(deep_text)}, wide = {.whole = desc(wide_text)};
        const prim_status_t status = prim_depth_to_space_get_views(
            &deep.view, &wide.view, deep.whole, wide.whole, block, order);
        if (status == PRIM_UNIMPLEMENTED) continue;
        CHECK_OK(status);
        const int64_t *partner = depth_partners(deep.whole, wide.whole, block, order);
        check_pairs(&deep, &wide, partner);
        deep.view = wide.view = (prim_memory_desc_t){0};
        CHECK_OK(prim_space_to_depth_get_views(&wide.view, &deep.view, wide.whole, deep.whole,
                                               block, order));
        check_pairs(&deep, &wide, partner);
        found++;
    }
    return found;
}

static const char *const plain_tags[] = {"abx", "axb", "xba"};
static const char *const blocked_tags[] = {"aBx4b", "aBx8b", "aBx16b", "ABx2b3a4b", "aBCx3b2c"};

TEST(channel_shuffle, has_views_in_every_plain_layout) {
    for (int s = 0; s < COUNT_OF(plain_tags); s++)
        for (int d = 0; d < COUNT_OF(plain_tags); d++)
            for (int groups = 1; groups <= 12; groups += groups < 4 ? 1 : 8)
                CHECK(check_shuffle(format("f32 2x12x3x2 %s", plain_tags[s]),
                                    format("u8 2x12x3x2 %s", plain_tags[d]), 1, groups));
    CHECK(check_shuffle("f32 3x6 strides=0x-2 offset=10", "f32 5x9 window=3x6@1x2", -1, 3));
    CHECK(check_shuffle("u4 15", "u4 15", 0, 5));
    CHECK(check_shuffle("f32 2x0", "f32 2x0", 1, 3));
    CHECK(check_shuffle("f32 0x6", "f32 0x6", 1, 3));
}

TEST(channel_shuffle, in_a_blocked_layout_is_right_or_unimplemented) {
    CHECK(check_shuffle("f32 2x64x3 aBc16b", "f32 2x64x3 aBc16b", 1, 2));
    CHECK(!check_shuffle("f32 2x116x3 aBc16b", "f32 2x116x3", 1, 2));
    for (int t = 0; t < COUNT_OF(blocked_tags); t++)
        for (int channels = 1; channels <= 48; channels++)
            for (int groups = 1; groups <= channels; groups++) {
                if (channels % groups != 0) continue;
                size_t mark = owner_mark();
                const char *plain = format("f32 2x%dx3", channels);
                const char *blocked = format("%s %s", plain, blocked_tags[t]);
                const char *window =
                    format("f32 2x60x3 %s window=2x%dx3@0x0x0", blocked_tags[t], channels);
                check_shuffle(blocked, plain, 1, groups);
                check_shuffle(plain, blocked, 1, groups);
                check_shuffle(plain, window, 1, groups);
                release_since(mark);
            }
}

TEST(depth_to_space, has_views_in_every_plain_layout) {
    for (int s = 0; s < COUNT_OF(plain_tags); s++)
        for (int d = 0; d < COUNT_OF(plain_tags); d++) {
            const char *deep = plain_tags[s], *wide = plain_tags[d];
            CHECK_INT(check_depth(format("f32 2x6x5 %s", deep), format("u8 2x2x15 %s", wide), 3),
                      2);
            CHECK_INT(
                check_depth(format("f32 2x12x2x5 %s", deep), format("f32 2x3x4x10 %s", wide), 2),
                2);
            CHECK_INT(
                check_depth(format("f32 1x16x1x2x3 %s", deep), format("f32 1x2x2x4x6 %s", wide), 2),
                2);
        }
    CHECK_INT(check_depth("f32 2x3x4x5", "f32 2x3x4x5", 1), 2);
    CHECK_INT(check_depth("f32 0x4x1x1", "f32 0x1x2x2", 2), 2);
}

TEST(depth_to_space, in_a_blocked_layout_is_right_or_unimplemented) {
    CHECK_INT(check_depth("f32 1x64x2x3 aBcd16b", "f32 1x16x4x6 aBcd16b", 2), 2);
    CHECK_INT(check_depth("f32 1x27x2x3 aBcd16b", "f32 1x3x6x9", 3), 0);
    for (int t = 0; t < COUNT_OF(blocked_tags); t++)
        for (int channels = 1; channels <= 17; channels++)
            for (int block = 1; block <= 4; block++) {
                size_t mark = owner_mark();
                const char *deep = format("f32 2x%dx3x2", channels * block * block);
                const char *wide = format("f32 2x%dx%dx%d", channels, 3 * block, 2 * block);
                check_depth(format("%s %s", deep, blocked_tags[t]), wide, block);
                check_depth(deep, format("%s %s", wide, blocked_tags[t]), block);
                release_since(mark);
            }
}

TEST(rearrangements, refuse_bad_arguments_and_leave_the_views_alone) {
    prim_memory_desc_t *a = desc("u8 7"), *b = desc("u8 9");
    const prim_memory_desc_t *deep = desc("f32 1x12x2x2"), *wide = desc("f32 1x3x4x4");
    const prim_depth_order_t order = PRIM_DEPTH_BLOCKS_FIRST;
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, deep, 1, 5), "shuffle|5 groups|12");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, deep, 1, 0), "0 groups");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, deep, 4, 1), "axis 4");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, deep, -5, 1), "axis -5");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, wide, 1, 3), "1x12x2x2|1x3x4x4");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, desc("f32 48"), 0, 1),
                  "rank 1|rank 4");
    CHECK_INVALID(prim_channel_shuffle_get_views(a, b, deep, desc("f32 1x12x2x2 any"), 1, 3),
                  "any");
    CHECK_INVALID(prim_depth_to_space_get_views(a, b, deep, wide, 3, order), "depth to space|of 3");
    CHECK_INVALID(prim_depth_to_space_get_views(a, b, deep, wide, 0, order), "block is 0");
    CHECK_INVALID(prim_depth_to_space_get_views(a, b, deep, wide, INT64_MAX, order), "blocks of");
    CHECK_INVALID(prim_depth_to_space_get_views(a, b, deep, wide, 2, 7), "7|order");
    CHECK_INVALID(prim_space_to_depth_get_views(a, b, deep, wide, 2, order), "space to depth");
    CHECK_INVALID(prim_space_to_depth_get_views(a, b, desc("f32 2x2"), desc("f32 2x2"), 1, order),
                  "rank 2");
    CHECK_DESC(a, "u8 7");
    CHECK_DESC(b, "u8 9");
}

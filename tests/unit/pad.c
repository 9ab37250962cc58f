/* Pad's border modes, and a value that broadcasts. */
#include "support/job.h"

TEST(pad_modes, symmetric_repeats_the_edge_element) {
    CHECK_RUNS(PAD, "u8 3", "u8 9", .pad_mode = PRIM_PAD_SYMMETRIC, .before = "4", .after = "2",
               .values = "1 2 3", .expect = "3 3 2 1 1 2 3 3 2");
    CHECK_RUNS(PAD, "u8 4", "f32 6", .pad_mode = PRIM_PAD_SYMMETRIC, .before = "-2", .after = "4",
               .values = "1 2 3 4", .expect = "3 4 4 3 3 4");
    CHECK_RUNS(PAD, "u8 2x2", "u8 3x4 ba", .pad_mode = PRIM_PAD_SYMMETRIC, .before = "1x0",
               .after = "0x2", .values = "1 2 3 4", .expect = "1 2 2 1 1 2 2 1 3 4 4 3");
}

/* The source index for index i of dst, which counts from the source's first element. */
static int get_source_index(prim_pad_mode_t mode, int i, int extent) {
    while (i < 0 || i >= extent) {
        if (mode == PRIM_PAD_EDGE || extent == 1) return i < 0 ? 0 : extent - 1;
        if (mode == PRIM_PAD_WRAP)
            i += i < 0 ? extent : -extent;
        else if (mode == PRIM_PAD_REFLECT)
            i = i < 0 ? -i : 2 * extent - 2 - i;
        else
            i = i < 0 ? -1 - i : 2 * extent - 1 - i;
    }
    return i;
}

static void check_borders(prim_pad_mode_t mode, int extent, int before, int after) {
    enum { CENTER = 32 };
    uint8_t src[CENTER], dst[3 * CENTER] = {}, in_place[3 * CENTER] = {};
    for (int i = 0; i < extent; i++)
        src[i] = in_place[before + i] = (uint8_t)(i + 1);
    const size_t mark = owner_mark();
    const prim_memory_desc_t *src_md = desc(format("u8 %d", extent));
    const prim_memory_desc_t *dst_md = desc(format("u8 %d", before + extent + after));
    test_note("mode %d, extent %d, before %d, after %d", mode, extent, before, after);
    uint8_t *const buffers[][2] = {{src, dst}, {in_place + before, in_place}};
    for (int b = 0; b < COUNT_OF(buffers); b++) {
        CHECK_OK(prim_pad(test_stream(), &(prim_tensor_t){.desc = src_md, .data = buffers[b][0]},
                          &(prim_tensor_t){.desc = dst_md, .data = buffers[b][1]}, mode,
                          (prim_dim_t[]){before}, (prim_dim_t[]){after}, nullptr, nullptr));
        for (int i = -before; i < extent + after; i++)
            CHECK_INT(buffers[b][1][before + i], get_source_index(mode, i, extent) + 1);
        CHECK_INT(buffers[b][1][before + extent + after], 0);
    }
    release_since(mark);
}

TEST(pad_modes, take_borders_of_any_width_also_in_place) {
    skip_unless_cpu();
    for (prim_pad_mode_t mode = PRIM_PAD_EDGE; mode <= PRIM_PAD_SYMMETRIC; mode++)
        for (int extent = 1; extent <= 5; extent++)
            for (int before = 0; before <= 5 * extent; before++)
                for (int after = 0; after <= 5 * extent; after++)
                    check_borders(mode, extent, before, after);
}

TEST(pad_value, broadcasts_to_dst) {
    /* A colour for each channel, in planar and in interleaved images. */
    CHECK_RUNS(PAD, "u8 2x1x1, u8 2x1x1", "f32 2x2x2", .before = "0x1x0", .after = "0x0x1",
               .values = "1 2 7 8", .expect = "7 7 1 7 8 8 2 8");
    CHECK_RUNS(PAD, "u8 1x1x2, f32 2", "u8 2x2x2 abC4c", .before = "1x0x0", .after = "0x1x0",
               .values = "1 2 7 8", .expect = "7 8 7 8 1 2 7 8");
    /* Along a padded dimension, the value has dst's extent and index. */
    CHECK_RUNS(PAD, "u8 1x1, u8 3", "u8 2x3", .before = "0x1", .after = "1x1", .values = "1 7 8 9",
               .expect = "7 1 9 7 8 9");
    CHECK_RUNS(PAD, "u8 1x2, u8 2x2 ba", "u8 2x2", .before = "1x-1", .after = "0x1",
               .values = "1 2 6 7 8 9", .expect = "6 7 2 9");
}

TEST(pad_value, has_its_own_scales_for_each_channel) {
    CHECK_RUNS(PAD, "u8 2x1, u8 2x1", "f32 2x2", .before = "0x1", .after = "0x0",
               .quants = {SCALES(PRIM_ARG_SRC(1), "2 10", .mask = 1)}, .values = "1 2 7 8",
               .expect = "14 1 80 2");
}

TEST(pad_value, that_does_not_broadcast_is_refused) {
    CHECK_REFUSED("value|rank 2|rank 1", PAD, "u8 2, u8 1x1", "u8 3", .before = "1", .after = "0");
    CHECK_REFUSED("value has 2|dst's 3", PAD, "u8 2, u8 2", "u8 3", .before = "1", .after = "0");
    CHECK_REFUSED("symmetric|value", PAD, "u8 2, u8 1", "u8 3", .pad_mode = PRIM_PAD_SYMMETRIC,
                  .before = "1", .after = "0");
}

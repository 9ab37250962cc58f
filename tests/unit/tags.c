/* The tag grammar: canonical tags, meta-tags and domain names. */
#include <string.h>

#include "support/notation.h"

static const char *joined(const prim_dim_t *values, int count) {
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = format("%s%s%lld", text, i ? "x" : "", (long long)values[i]);
    return text;
}

/* blocks: "16b4a", outermost first. */
static void check_layout(const char *text, const char *strides, const char *padded_dims,
                         const char *blocks) {
    test_note("%s", text);
    const prim_memory_desc_t *md = desc(text);
    prim_dim_t values[PRIM_MAX_NDIMS];
    CHECK_OK(prim_memory_desc_get_strides(md, values));
    CHECK_TEXT(joined(values, md->ndims), strides);
    CHECK_OK(prim_memory_desc_get_padded_dims(md, values));
    CHECK_TEXT(joined(values, md->ndims), padded_dims);

    int nblocks, dims[PRIM_MAX_BLOCKS];
    CHECK_OK(prim_memory_desc_get_blocks(md, &nblocks, values, dims));
    const char *actual = "";
    for (int b = 0; b < nblocks; b++)
        actual = format("%s%d%c", actual, (int)values[b], 'a' + dims[b]);
    CHECK_TEXT(actual, blocks);
}

/* The dims exceed every block and divide by none, so that no two layouts coincide. */
static void check_means(const char *tag, int rank, const char *canonical) {
    test_note("%s at rank %d", tag, rank);
    const char *dims = joined(get_dims("67x71x73x79x83x89"), rank);
    CHECK_DESC(desc(format("f32 %s %s", dims, tag)), format("f32 %s %s", dims, canonical));
}

static prim_status_t by_tag(int rank, const char *tag) {
    prim_memory_desc_t md;
    return prim_memory_desc_init_by_tag(&md, rank, get_dims("2x3x4x5x6"), PRIM_F32, tag);
}

TEST(tags, letters_run_from_the_outermost) {
    check_layout("f32 2x3x4 abc", "12x4x1", "2x3x4", "");
    check_layout("f32 2x3x4 cab", "3x1x6", "2x3x4", "");
    check_layout("f32 2x3x4x5 acdb", "60x1x15x3", "2x3x4x5", "");
    check_layout("u8 2x2x2x2x2x2x2x2x2x2x2x2 lkjihgfedcba",
                 "1x2x4x8x16x32x64x128x256x512x1024x2048", "2x2x2x2x2x2x2x2x2x2x2x2", "");
}

TEST(tags, blocked_dimensions_are_padded) {
    check_layout("f32 2x17x5x5 aBcd16b", "800x400x80x16", "2x32x5x5", "16b");
    check_layout("f32 25x3 Ab24a", "72x24", "48x3", "24a");
    check_layout("f32 9x50 BA8a48b", "384x768", "16x96", "8a48b");
    check_layout("s8 17x17x2x3 ABcd4b16a4b", "3072x1536x768x256", "32x32x2x3", "4b16a4b");
    check_layout("s8 33x17 AB4a8b8a2b", "1024x512", "64x32", "4a8b8a2b");
}

TEST(tags, x_stands_for_the_remaining_letters) {
    const char *const meanings[][5] = {{"abx", "a", "ab", "abcd", "abcde"},
                                       {"axb", "a", "ab", "acdb", "acdeb"},
                                       {"xba", "a", "ba", "cdba", "cdeba"},
                                       {"aBx16b", "a", "aB16b", "aBcd16b", "aBcde16b"}};
    const int ranks[] = {1, 2, 4, 5};
    for (int m = 0; m < COUNT_OF(meanings); m++)
        for (int r = 0; r < COUNT_OF(ranks); r++)
            check_means(meanings[m][0], ranks[r], meanings[m][r + 1]);
    check_means("xcab", 4, "dcab");
    check_means("xcab", 5, "decab");
    check_means("ABx16a16b", 3, "ABc16a16b");
    check_means("x", 1, "a");
}

TEST(tags, abx_is_row_major_at_every_rank) {
    for (int rank = 0; rank <= PRIM_MAX_NDIMS; rank++) {
        prim_dim_t dims[PRIM_MAX_NDIMS], strides[PRIM_MAX_NDIMS];
        for (int d = 0; d < rank; d++)
            dims[d] = 2;
        prim_memory_desc_t md;
        CHECK_OK(prim_memory_desc_init_by_tag(&md, rank, dims, PRIM_U8, "abx"));
        CHECK_INT(prim_memory_desc_get_size(&md), (int64_t)1 << rank);
        CHECK_OK(prim_memory_desc_get_strides(&md, strides));
        for (int d = 0; d < rank; d++)
            CHECK_INT(strides[d], (int64_t)1 << (rank - 1 - d));
    }
}

TEST(tags, domain_names_map_by_family) {
    const struct {
        const char *name;
        int rank;
        const char *canonical;
    } names[] = {{"nc", 2, "ab"},           {"cn", 2, "ba"},
                 {"nwc", 3, "acb"},         {"nchw", 4, "abcd"},
                 {"nhwc", 4, "acdb"},       {"chwn", 4, "bcda"},
                 {"ndhwc", 5, "acdeb"},     {"nChw32c", 4, "aBcd32b"},
                 {"nCdhw8c", 5, "aBcde8b"}, {"NChw16n16c", 4, "ABcd16a16b"},
                 {"io", 2, "ba"},           {"hwio", 4, "cdba"},
                 {"Ohwi64o", 4, "Acdb64a"}, {"OIhw4i16o4i", 4, "ABcd4b16a4b"},
                 {"goidhw", 6, "abcdef"},   {"hwigo", 5, "decab"},
                 {"Goiw16g", 4, "Abcd16a"}, {"gOIhw8i16o2i", 5, "aBCde8c16b2c"},
                 {"tn", 2, "ab"},           {"ntc", 3, "bac"},
                 {"ldnc", 4, "abcd"},       {"ldgo", 4, "abcd"},
                 {"ldoi", 4, "abdc"},       {"ldgoi", 5, "abdec"}};
    for (int i = 0; i < COUNT_OF(names); i++)
        check_means(names[i].name, names[i].rank, names[i].canonical);
}

TEST(tags, mistakes_are_refused_and_quoted) {
    const char *const rank_4[] = {"abc",      "abcde",   "abcc",
                                  "abce",     "aBcd",    "abcd16b",
                                  "aBcd16",   "aBcd0b",  "aBcd16B",
                                  "aBcd16e",  "aBc16bd", "16babcd",
                                  "ab cd",    "aBcd-4b", "axxb",
                                  "nchwq",    "nchh",    "ncw",
                                  "anything", "",        "aBcd99999999999999999999b"};
    for (int i = 0; i < COUNT_OF(rank_4); i++) {
        test_note("\"%s\"", rank_4[i]);
        CHECK_INVALID(by_tag(4, rank_4[i]), rank_4[i]);
    }
}

TEST(tags, blocks_are_limited) {
    CHECK_OK(by_tag(1, "A2a2a2a2a2a2a2a2a2a2a2a2a"));
    CHECK(by_tag(1, "A2a2a2a2a2a2a2a2a2a2a2a2a2a") != PRIM_SUCCESS);
    CHECK(by_tag(1, "A2000000000a2000000000a2000000000a") != PRIM_SUCCESS);
}

TEST(tags, a_very_long_tag_is_refused) {
    char *tag = allocate(100001, 1);
    memset(tag, 'a', 100000);
    CHECK_INVALID(by_tag(4, tag), "aaaa");
}

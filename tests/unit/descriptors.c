/* Memory descriptors: strides, sub-memory, reshape, permute, equality, printing and overflow. */
#include <string.h>

#include "support/element_offsets.h"
#include "support/engine.h"
#include "support/notation.h"

static size_t get_described_size(const char *text) {
    return prim_memory_desc_get_size(desc(text));
}

static bool equal(const char *a, const char *b) {
    return prim_memory_desc_equal(desc(a), desc(b));
}

static prim_status_t by_strides(const char *dims, prim_data_type_t type, const char *strides) {
    prim_memory_desc_t md;
    return prim_memory_desc_init_by_strides(&md, get_rank(dims), get_dims(dims), type,
                                            get_dims(strides));
}

TEST(descriptors, types_have_names_and_widths) {
    const char *names = "f64 f32 f16 bf16 f8_e5m2 f8_e4m3 f4_e2m1 s64 s32 s16 s8 s4 u64 u32 u16 u8 "
                        "u4 bool e8m0";
    const prim_dim_t *bits = get_dims("64x32x16x16x8x8x4x64x32x16x8x4x64x32x16x8x4x8x8");
    char *rest = format("%s", names);
    for (prim_data_type_t type = PRIM_F64; type <= PRIM_E8M0; type++) {
        CHECK_TEXT(prim_data_type_get_name(type), strsep(&rest, " "));
        CHECK_INT(prim_data_type_get_bits(type), *bits++);
    }
    CHECK(!prim_data_type_get_name(0) && !prim_data_type_get_name(PRIM_E8M0 + 1));
    CHECK(!prim_data_type_get_bits(0) && !prim_data_type_get_bits(PRIM_E8M0 + 1));
}

TEST(descriptors, size_runs_from_the_handle_through_the_last_element) {
    CHECK_INT(get_described_size("f64 scalar"), 8);
    CHECK_INT(get_described_size("f32 2x3"), 24);
    CHECK_INT(get_described_size("u8 2x3 strides=8x1"), 11);
    CHECK_INT(get_described_size("u8 2x3 strides=8x1 offset=4"), 15);
    CHECK_INT(get_described_size("f16 5x3 strides=0x1"), 6);
    CHECK_INT(get_described_size("f32 4 strides=-1 offset=3"), 16);
    CHECK_INT(get_described_size("f32 2x17x5x5 aBcd16b"), 2 * 32 * 25 * 4);
    CHECK_INT(get_described_size("u4 5"), 3);
    CHECK_INT(get_described_size("s4 4 offset=1"), 3);
    CHECK_INT(get_described_size("u8 2x4 strides=4294967304x1"), 4294967308);
}

TEST(descriptors, empty_and_any_have_no_size) {
    CHECK_INT(get_described_size("f32 2x0x3"), 0);
    CHECK_INT(get_described_size("f32 0x17 aB16b offset=9"), 0);
    CHECK_INT(get_described_size("f32 2x3 any"), 0);
    CHECK(prim_memory_desc_is_any(desc("f32 2x3 any")));
    CHECK(!prim_memory_desc_is_any(desc("f32 2x3")));
}

TEST(descriptors, bad_shapes_and_types_are_refused) {
    prim_memory_desc_t md = *desc("u8 7");
    const prim_dim_t dims[PRIM_MAX_NDIMS + 1] = {0};
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 33, dims, PRIM_F32, "abx"), "33");
    CHECK_INVALID(prim_memory_desc_init_by_strides(&md, -1, dims, PRIM_F32, NULL), "-1");
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 2, get_dims("2x-3"), PRIM_F32, "ab"), "-3");
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 1, dims, 99, "a"), "99");
    CHECK_DESC(&md, "u8 7");
}

TEST(descriptors, sizes_that_overflow_are_refused) {
    CHECK_INVALID(by_strides("4294967296x4294967296", PRIM_U8, NULL), "");
    CHECK_INVALID(by_strides("2305843009213693952", PRIM_F64, NULL), "");
    CHECK_INVALID(by_strides("3", PRIM_U8, "4611686018427387904"), "");
    CHECK_INVALID(by_strides("2", PRIM_U8, "-9223372036854775808"), "");
    CHECK_INVALID(by_strides("4294967296x4294967296", PRIM_U8, "0x0"), "");

    prim_memory_desc_t md = *desc("f32 4");
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 1, (prim_dim_t[]){INT64_MAX}, PRIM_U8, "A16a"),
                  "");
    CHECK_INVALID(prim_memory_desc_set_offset(&md, INT64_MAX - 1), "");
    CHECK_DESC(&md, "f32 4");
}

TEST(descriptors, equality_compares_placement) {
    CHECK(equal("f32 2x3 ab", "f32 2x3 strides=3x1"));
    CHECK(equal("f32 2x1x3 abc", "f32 2x1x3 strides=3x77x1"));
    CHECK(equal("f32 2x1x4x4 nchw", "f32 2x1x4x4 nhwc"));
    CHECK(equal("f32 2x3 any", "f32 2x3 any"));
    CHECK(!equal("f32 2x3 ab", "f32 2x3 ba"));
    CHECK(!equal("f32 2x3", "s32 2x3"));
    CHECK(!equal("f32 2x3", "f32 3x2"));
    CHECK(!equal("f32 2x3", "f32 2x3x1"));
    CHECK(!equal("f32 2x3", "f32 2x3 offset=1"));
    CHECK(!equal("f32 2x3", "f32 2x3 any"));
    CHECK(!equal("f32 1x3 aB8b", "f32 1x3 aB16b"));
    CHECK(!equal("f32 1x4x2 aBc8b", "f32 1x8x2 aBc8b window=1x4x2@0x0x0"));
}

TEST(descriptors, equality_sees_through_blocks_that_change_nothing) {
    CHECK(equal("f32 2x16x3x3 aBcd16b", "f32 2x16x3x3 acdb"));
    CHECK(equal("f32 2x32 aB16b", "f32 2x32 ab"));
}

TEST(descriptors, equality_and_print_tell_who_owns_a_spare_nibble) {
    CHECK(!equal("u4 3 a", "u4 3 strides=1"));
    CHECK(equal("u4 4 a", "u4 4 strides=1"));
    CHECK(equal("u4 3 a offset=2", "u4 3 strides=1 offset=2"));
    CHECK_TEXT(printed(desc("u4 3 a")), "u4 3 a");
    CHECK_TEXT(printed(desc("u4 3 strides=1")), "u4 3 a spare_nibble=kept");
    CHECK_TEXT(printed(desc("u4 3 offset=2")), "u4 3 a offset=2");
    CHECK_TEXT(printed(desc("u4 5 window=3@2")), "u4 3 a offset=2 spare_nibble=zeroed");
}

/* Executes a copy of `created` with a source memory of `given`. */
static prim_status_t execute_with_source(const prim_memory_desc_t *created,
                                         const prim_memory_desc_t *given) {
    prim_memory_desc_t dst;
    prim_primitive_desc_t pd;
    CHECK_OK(prim_memory_desc_init_by_tag(&dst, created->ndims, created->dims, PRIM_U8, "abx"));
    CHECK_OK(prim_reorder_primitive_desc_create(&pd, created, test_engine(), &dst, test_engine(),
                                                nullptr));
    prim_memory_t buffer = new_memory(desc("u8 100000"), PRIM_MEMORY_ALLOCATE);
    const prim_exec_arg_t args[] = {{PRIM_ARG_SRC(0), new_memory(given, get_memory_handle(buffer))},
                                    {PRIM_ARG_DST(0), new_memory(&dst, PRIM_MEMORY_ALLOCATE)}};
    const prim_status_t status =
        prim_primitive_execute(new_primitive(own_pd(pd)), test_stream(), 2, args);
    CHECK_OK(prim_stream_wait(test_stream()));
    return status;
}

TEST(descriptors, execution_accepts_exactly_the_equal_ones) {
    static const char *const texts[] = {"u4 3",
                                        "u4 3 offset=1",
                                        "u4 3 offset=2",
                                        "u4 3 strides=1",
                                        "u8 3",
                                        "s8 3",
                                        "u8 1x3",
                                        "u8 3x1",
                                        "u8 3x1 strides=1x9",
                                        "u8 2x32",
                                        "u8 2x32 aB16b",
                                        "u8 2x32 Ba16b",
                                        "u8 2x32 ba",
                                        "u8 32x2",
                                        "u8 1x3 aB4b",
                                        "u8 1x1x1x1x1x1x2x1",
                                        "u8 1x1x1x1x1x1x1x65",
                                        "u8 1x1x1x1x1x1x65x1",
                                        "u8 scalar"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        for (int j = 0; j < COUNT_OF(texts); j++) {
            const size_t mark = owner_mark();
            test_note("%s with %s", texts[i], texts[j]);
            CHECK_INT(execute_with_source(desc(texts[i]), desc(texts[j])),
                      equal(texts[i], texts[j]) ? PRIM_SUCCESS : PRIM_INVALID_ARGUMENTS);
            release_since(mark);
        }
}

/* The state of the library's hash before it takes the stride of "u8 2 offset=N". */
static uint64_t get_hash_before_stride(prim_dim_t offset) {
    const uint64_t words[] = {PRIM_U8 | 1 << 8, (uint64_t)offset, 2};
    uint64_t state = 0;
    for (int i = 0; i < COUNT_OF(words); i++) {
        state = (state ^ words[i]) * 0x9E3779B97F4A7C15u;
        state ^= state >> 29;
    }
    return state;
}

TEST(descriptors, execution_refuses_one_whose_hash_collides) {
    int offset = 0;
    uint64_t stride = UINT64_MAX;
    while (stride >> 57)
        stride = 2 ^ get_hash_before_stride(0) ^ get_hash_before_stride(++offset);
    const prim_memory_desc_t *created = desc("u8 2 strides=2");
    const prim_memory_desc_t *given =
        desc(format("u8 2 strides=%lld offset=%d", (long long)stride, offset));
    CHECK(created->private_layout.fingerprint == given->private_layout.fingerprint);
    CHECK(!prim_memory_desc_equal(created, given));
    CHECK_INT(execute_with_source(created, given), PRIM_INVALID_ARGUMENTS);
}

static prim_status_t init_by_blocks(prim_memory_desc_t *md, const char *dims, const char *strides,
                                    const char *block_sizes, const int *block_dims) {
    return prim_memory_desc_init_by_blocks(md, get_rank(dims), get_dims(dims), PRIM_U8,
                                           get_dims(strides), get_rank(block_sizes),
                                           get_dims(block_sizes), block_dims);
}

TEST(blocks, invert_the_getters) {
    static const char *const texts[] = {
        "f32 2x17x5x5 aBcd16b", "s8 33x20x3 BAc4b16a4b", "u8 2x3 ba",
        "f16 scalar",           "u8 0x5 aB4b",           "u8 4x40 aB8b window=3x16@0x0"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        prim_memory_desc_t md, *original = desc(texts[i]);
        prim_dim_t strides[PRIM_MAX_NDIMS], sizes[PRIM_MAX_BLOCKS];
        int nblocks, dims[PRIM_MAX_BLOCKS];
        CHECK_OK(prim_memory_desc_get_strides(original, strides));
        CHECK_OK(prim_memory_desc_get_blocks(original, &nblocks, sizes, dims));
        CHECK_OK(prim_memory_desc_init_by_blocks(&md, original->ndims, original->dims,
                                                 original->data_type, strides, nblocks, sizes,
                                                 dims));
        CHECK_DESC(&md, texts[i]);
    }
    prim_memory_desc_t md;
    CHECK_OK(init_by_blocks(&md, "5x9", nullptr, "4x1x2", (int[]){1, 1, 0}));
    CHECK_DESC(&md, "u8 5x9 AB4b2a");
}

TEST(blocks, may_have_gaps_and_negative_outer_strides) {
    skip_unless_cpu();
    prim_memory_desc_t md;
    CHECK_OK(init_by_blocks(&md, "2x3", "-8x3", "2", (int[]){1}));
    CHECK_OK(prim_memory_desc_set_offset(&md, 8));
    CHECK_INT(prim_memory_desc_get_size(&md), 13);
    CHECK_TEXT(printed(&md), "u8 2x3 aB2b strides=-8x3 offset=8");
    uint8_t src[] = {1, 2, 3, 4, 5, 6}, dst[13];
    memset(dst, 9, sizeof dst);
    CHECK_OK(prim_reorder(test_stream(), &(prim_tensor_t){.desc = desc("u8 2x3"), .data = src},
                          &(prim_tensor_t){.desc = &md, .data = dst}, nullptr));
    CHECK(memcmp(dst, (uint8_t[]){4, 5, 9, 6, 0, 9, 9, 9, 1, 2, 9, 3, 0}, sizeof dst) == 0);
}

TEST(blocks, of_an_output_must_not_overlap) {
    static const char *const strides[] = {"8x3", "7x4", "0x4"};
    for (int i = 0; i < COUNT_OF(strides); i++) {
        prim_memory_desc_t md;
        prim_primitive_desc_t pd;
        CHECK_OK(init_by_blocks(&md, "2x5", strides[i], "4", (int[]){1}));
        CHECK_OK(execute_with_source(&md, &md));
        CHECK_INVALID(prim_reorder_primitive_desc_create(&pd, desc("u8 2x5"), test_engine(), &md,
                                                         test_engine(), nullptr),
                      "strides");
    }
}

TEST(blocks, that_are_invalid_are_refused) {
    prim_memory_desc_t md = *desc("u8 7");
    const prim_dim_t one[] = {1};
    CHECK_INVALID(init_by_blocks(&md, "2x5", nullptr, "4x0", (int[]){0, 1}), "block_sizes[1]|0");
    CHECK_INVALID(init_by_blocks(&md, "2x5", nullptr, "4", (int[]){2}), "block_dims[0]|2");
    CHECK_INVALID(init_by_blocks(&md, "2x5", nullptr, "4", (int[]){-1}), "block_dims[0]|-1");
    CHECK_INVALID(init_by_blocks(&md, "2x5", nullptr, "4", nullptr), "block_dims|NULL");
    CHECK_INVALID(init_by_blocks(&md, "2x5", nullptr, "65536x32768", (int[]){0, 1}), "2147483647");
    CHECK_INVALID(init_by_blocks(&md, "2x5", "4611686018427387904x4", "4", (int[]){1}), "2^58");
    for (int nblocks = -1; nblocks <= 13; nblocks += 14)
        CHECK_INVALID(
            prim_memory_desc_init_by_blocks(&md, 1, one, PRIM_U8, one, nblocks, one, (int[]){0}),
            format("nblocks %d", nblocks));
    CHECK_DESC(&md, "u8 7");
}

TEST(descriptors, print_gives_a_tag_or_strides) {
    const char *texts[] = {"f32 2x17x5x5 aBcd16b", "u8 2x3 strides=8x1 offset=4", "bf16 2x3x4 acb",
                           "s8 32x32x3x3 ABcd4b16a4b", "f16 2x3 any"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        CHECK_TEXT(printed(desc(texts[i])), texts[i]);
    CHECK_TEXT(printed(desc("f32 2x3x4x5 nhwc")), "f32 2x3x4x5 acdb");
}

TEST(descriptors, print_truncates_as_snprintf_does) {
    char text[] = "........";
    CHECK_INT(prim_memory_desc_print(desc("f32 2x3 ab"), text, 6), strlen("f32 2x3 ab"));
    CHECK_TEXT(text, "f32 2");
    CHECK_TEXT(text + 6, "..");
}

static prim_status_t window(const char *parent, const char *dims, const char *offsets) {
    prim_memory_desc_t md;
    return prim_memory_desc_init_submemory(&md, desc(parent), get_dims(dims), get_dims(offsets));
}

TEST(submemory, keeps_the_strides_and_moves_the_offset) {
    CHECK_DESC(desc("f32 4x6 window=2x3@1x2"), "f32 2x3 strides=6x1 offset=8");
    CHECK_DESC(desc("f32 4x6 ba window=2x3@1x2"), "f32 2x3 strides=1x4 offset=9");
    CHECK_DESC(desc("f32 4x6 window=3x4@1x1 window=2x2@1x1"), "f32 2x2 strides=6x1 offset=14");
    CHECK_INT(get_described_size("f32 4x6 window=0x6@4x0"), 0);
}

TEST(submemory, must_lie_inside_its_parent) {
    CHECK_INVALID(window("f32 4x6", "2x5", "0x2"), "5|2|6");
    CHECK_INVALID(window("f32 4x6", "2x2", "-1x0"), "-1");
    CHECK_INVALID(window("f32 4x6", "-2x2", "0x0"), "-2");
    CHECK_INVALID(window("f32 4x6", "2x2", "9223372036854775807x0"), "9223372036854775807");
    CHECK_INVALID(window("f32 4x6 any", "2x2", "0x0"), "any");
}

TEST(submemory, starts_on_a_block_edge) {
    CHECK_INT(prim_memory_desc_get_offset(desc("f32 2x40x3 aBc16b window=1x16x3@1x16x0")),
              3 * 48 + 48);
    CHECK_FAILS(window("f32 2x40x3 aBc16b", "2x8x3", "0x8x0"), PRIM_UNIMPLEMENTED, "8|16");
}

TEST(submemory, owns_padding_only_at_its_parents_end) {
    CHECK_INT(get_element_offsets(desc("f32 1x20 aB16b window=1x4@0x16")).npadding, 12);
    CHECK_INT(get_element_offsets(desc("f32 1x20 aB16b window=1x3@0x16")).npadding, 0);
    CHECK_INT(get_element_offsets(desc("f32 1x20 aB16b window=1x5@0x0")).npadding, 0);
    CHECK_INT(get_element_offsets(desc("f32 1x20 aB16b window=1x5@0x0 window=1x5@0x0")).npadding,
              0);
}

static prim_status_t reshape(prim_memory_desc_t *md, const char *from, const char *dims) {
    return prim_memory_desc_reshape(md, desc(from), get_rank(dims), get_dims(dims));
}

static void check_reshapes(const char *from, const char *dims) {
    test_note("%s to %s", from, dims);
    prim_memory_desc_t md;
    CHECK_OK(reshape(&md, from, dims));
    CHECK_INT(md.ndims, get_rank(dims));
    CHECK(memcmp(md.dims, get_dims(dims), md.ndims * sizeof *md.dims) == 0);
    element_offsets_t actual = get_element_offsets(&md), expected = get_element_offsets(desc(from));
    CHECK_INT(actual.npadding, expected.npadding);
    CHECK(memcmp(actual.elements, expected.elements,
                 expected.element_count * sizeof *expected.elements) == 0);
}

TEST(reshape, keeps_every_element_at_its_address) {
    check_reshapes("f32 2x3x4", "6x4");
    check_reshapes("f32 24 offset=5", "2x1x3x4x1");
    check_reshapes("f32 2x3x4x5 nhwc", "2x3x20");
    check_reshapes("f32 4x6 strides=10x1", "2x2x2x3");
    check_reshapes("f32 6 strides=-2 offset=10", "2x3");
    check_reshapes("f32 1x1", "scalar");
    check_reshapes("f32 scalar", "1x1");
    check_reshapes("f32 0x4", "2x0x7");
    check_reshapes("f32 2x17x4x5 aBcd16b", "2x17x20");
}

TEST(reshape, refuses_what_needs_a_copy) {
    prim_memory_desc_t md = *desc("u8 7");
    CHECK(reshape(&md, "f32 2x3 ba", "6") != PRIM_SUCCESS);
    CHECK(reshape(&md, "f32 4x6 strides=10x1", "24") != PRIM_SUCCESS);
    CHECK(reshape(&md, "f32 2x17x4 aBc16b", "34x4") != PRIM_SUCCESS);
    CHECK_INVALID(reshape(&md, "f32 2x3", "7"), "7");
    CHECK_DESC(&md, "u8 7");
}

TEST(permute, renames_the_dimensions) {
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_permute_axes(&md, desc("f32 2x3x4 offset=1"), (int[]){2, 0, 1}));
    CHECK_DESC(&md, "f32 3x4x2 cab offset=1");
    md = *desc("f32 2x17x5 aBc16b");
    CHECK_OK(prim_memory_desc_permute_axes(&md, &md, (int[]){1, 0, 2}));
    CHECK_DESC(&md, "f32 17x2x5 bAc16a");
}

TEST(permute, refuses_what_is_no_permutation) {
    prim_memory_desc_t md = *desc("u8 7");
    CHECK_INVALID(prim_memory_desc_permute_axes(&md, desc("f32 2x3"), (int[]){1, 1}), "1");
    CHECK_INVALID(prim_memory_desc_permute_axes(&md, desc("f32 2x3"), (int[]){0, 5}), "5");
    CHECK_INVALID(prim_memory_desc_permute_axes(&md, desc("f32 2x3"), (int[]){-1, 0}), "-1");
    CHECK_DESC(&md, "u8 7");
}

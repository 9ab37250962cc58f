/* Gather, scatter, and indices as an attribute. */
#include "support/literal_case.h"

#include <string.h>

enum {
    SRC_INDICES = PRIM_ARG_INDICES(SRC),
    DST_INDICES = PRIM_ARG_INDICES(DST),
    SRC_SCALES = PRIM_ARG_SCALES(SRC),
    DST_SCALES = PRIM_ARG_SCALES(DST)
};

static prim_primitive_desc_t create_gather(const char *src, const char *indices, const char *dst,
                                           int axis, prim_index_mode_t mode,
                                           prim_primitive_attr_t attr) {
    return CREATE_PD(prim_gather_primitive_desc_create, test_engine(), desc(src), desc(indices),
                     dst ? desc(dst) : nullptr, axis, mode, attr);
}

static prim_primitive_desc_t create_scatter(const char *src, const char *indices, const char *dst,
                                            int axis, prim_index_mode_t mode,
                                            prim_primitive_attr_t attr) {
    return CREATE_PD(prim_scatter_primitive_desc_create, test_engine(), desc(src), desc(indices),
                     desc(dst), axis, mode, attr);
}

/* A NULL attr is created. */
static prim_primitive_attr_t set_indices(prim_primitive_attr_t attr, int arg, const char *indices,
                                         int axis, int axis_count, prim_index_mode_t mode) {
    if (!attr) attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_indices(attr, arg, desc(indices), axis, axis_count, mode));
    return attr;
}

static prim_primitive_attr_t create_page_copy_attr(const char *indices) {
    return set_indices(set_indices(nullptr, SRC, indices, 0, 1, PRIM_INDEX_SKIP_NEGATIVE), DST,
                       indices, 0, 1, PRIM_INDEX_SKIP_NEGATIVE);
}

TEST(indices, gather_takes_indices_of_any_rank_along_any_axis) {
    const char *table = "1 2 3 4 5 6";
    CHECK_EXECUTES(create_gather("f32 3x2", "s32 2x2", nullptr, 0, PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = table}, {SRC_INDICES, .before = "2 0 1 2"},
                   {DST, .after = "5 6 1 2 3 4 5 6"});
    CHECK_EXECUTES(create_gather("s8 2x3", "s64 2", "f16 2x2", -1, PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = table}, {SRC_INDICES, .before = "2 0"},
                   {DST, .after = "3 1 6 4"});
    CHECK_EXECUTES(create_gather("u4 2x3", "s64 scalar", "u8 3", 0, PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = table}, {SRC_INDICES, .before = "1"}, {DST, .after = "4 5 6"});
}

TEST(indices, may_have_any_layout) {
    CHECK_EXECUTES(create_gather("u8 4", "s32 2x2 strides=-1x3 offset=1", nullptr, 0,
                                 PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = "10 11 12 13"}, {SRC_INDICES, .before = "0 1 99 2 3"},
                   {DST, .after = "11 13 10 12"});
}

TEST(indices, negative_values_follow_the_mode) {
    CHECK_EXECUTES(create_gather("f32 3", "s32 3", nullptr, 0, PRIM_INDEX_FROM_END, nullptr),
                   {SRC, .before = "1 2 3"}, {SRC_INDICES, .before = "-1 -3 1"},
                   {DST, .after = "3 1 2"});
    CHECK_EXECUTES(create_gather("f32 3", "s64 3", nullptr, 0, PRIM_INDEX_SKIP_NEGATIVE, nullptr),
                   {SRC, .before = "1 2 3"}, {SRC_INDICES, .before = "-1 #8000000000000000 1"},
                   {DST, .after = "0 0 2"});
    CHECK_INDEX_ERROR(create_gather("f32 3", "s32 2", nullptr, 0, PRIM_INDEX_STRICT, nullptr),
                      "index -1|position 1", {SRC, .before = "1 2 3"},
                      {SRC_INDICES, .before = "0 -1"}, {DST, .after = "1 0"});
    CHECK_INDEX_ERROR(create_gather("f32 3", "s32 2", nullptr, 0, PRIM_INDEX_FROM_END, nullptr),
                      "index -4|position 0", {SRC, .before = "1 2 3"},
                      {SRC_INDICES, .before = "-4 1"}, {DST, .after = "0 2"});
}

TEST(indices, scatter_skips_negative_slots) {
    CHECK_EXECUTES(create_scatter("f32 2", "s64 2", "f32 8", 0, PRIM_INDEX_SKIP_NEGATIVE, nullptr),
                   {SRC, .before = "7 9"}, {DST_INDICES, .before = "2 -1"},
                   {DST, .before = "0*8", .after = "0 0 7 0*5"});
}

TEST(indices, scatter_from_a_window_reads_only_its_own_indices) {
    CHECK_EXECUTES(
        create_scatter("u8 4x2 window=2x2@0x0", "s32 2", "u8 6x2", 0, PRIM_INDEX_STRICT, nullptr),
        {SRC, .before = "1 2 3 4"}, {DST_INDICES, .before = "5 1"},
        {DST, .before = "0*12", .after = "0 0 3 4 0*6 1 2"});
}

TEST(indices, the_row_count_is_out_of_range) {
    CHECK_INDEX_ERROR(create_gather("u8 4", "s32 2", nullptr, 0, PRIM_INDEX_FROM_END, nullptr),
                      "index 4|position 1|is out of range for source 0|4 rows",
                      {SRC, .before = "1 2 3 4"}, {SRC_INDICES, .before = "3 4"},
                      {DST, .after = "4 0"});
    CHECK_INDEX_ERROR(create_scatter("u8 2", "s32 2", "u8 4", 0, PRIM_INDEX_SKIP_NEGATIVE, nullptr),
                      "index 4|position 1|dst 0", {SRC, .before = "7 9"},
                      {DST_INDICES, .before = "0 4"}, {DST, .before = "0*4", .after = "7"});
}

TEST(indices, extreme_values_are_out_of_range_at_any_position) {
    const char *values[] = {"#7fffffffffffffff", "#8000000000000000", "#100000000"};
    for (int i = 0; i < COUNT_OF(values); i++)
        for (int position = 0; position < 40; position += 13)
            CHECK_INDEX_ERROR(
                create_gather("u8 4", "s64 40", nullptr, 0, PRIM_INDEX_FROM_END, nullptr),
                format("position %d", position), {SRC, .before = "0*4"},
                {SRC_INDICES, .before = format("1*%d %s 1*%d", position, values[i], 39 - position)},
                {DST, .after = "0*40"});
}

TEST(indices, an_empty_table_admits_only_padding) {
    CHECK_EXECUTES(create_gather("f32 0x2", "s32 1", nullptr, 0, PRIM_INDEX_SKIP_NEGATIVE, nullptr),
                   {SRC_INDICES, .before = "-1"}, {DST, .after = "0 0"});
    CHECK_INDEX_ERROR(create_gather("f32 0x2", "s32 20", nullptr, 0, PRIM_INDEX_FROM_END, nullptr),
                      "index 0|0 rows", {SRC_INDICES, .before = "0*20"}, {DST, .after = "0*40"});
    CHECK_EXECUTES(create_scatter("f32 0x2", "s32 0", "f32 1x2", 0, PRIM_INDEX_STRICT, nullptr),
                   {DST, .before = "1 2"});
}

TEST(indices, the_last_duplicate_wins_and_beta_accumulates_in_order) {
    CHECK_EXECUTES(create_scatter("f32 4", "s32 4", "f32 3", 0, PRIM_INDEX_FROM_END, nullptr),
                   {SRC, .before = "1 2 3 4"}, {DST_INDICES, .before = "2 0 -1 0"},
                   {DST, .before = "9 9 9", .after = "4 9 3"});
    prim_primitive_attr_t attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_beta(attr, 10));
    CHECK_EXECUTES(create_scatter("f32 3", "s32 3", "f32 2", 0, PRIM_INDEX_STRICT, attr),
                   {SRC, .before = "1 2 3"}, {DST_INDICES, .before = "1 1 1"},
                   {DST, .before = "9 4", .after = "9 4123"});
}

TEST(indices, gather_zeroes_dst_padding_and_scatter_keeps_it) {
    CHECK_EXECUTES(create_gather("u8 2x3", "s32 1", "u8 1x3 AB2a4b", 0, PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = "1 2 3 4 5 6"}, {SRC_INDICES, .before = "1"},
                   {DST, .after = "4 5 6 0*5"});
    CHECK_EXECUTES(
        create_scatter("u8 1x3", "s32 1", "u8 3x3 AB4b2a", 0, PRIM_INDEX_STRICT, nullptr),
        {SRC, .before = "1 2 3"}, {DST_INDICES, .before = "2"},
        {DST, .before = "9*16", .after = "9*8 1 9 2 9 3"});
    CHECK_EXECUTES(create_scatter("u4 1x3", "s32 1", "u4 3x3", 0, PRIM_INDEX_STRICT, nullptr),
                   {SRC, .before = "1 2 3"}, {DST_INDICES, .before = "1"},
                   {DST, .before = "9*10", .after = "9*3 1 2 3"});
}

TEST(indices, count_row_major_over_several_axes_in_any_memory_order) {
    CHECK_EXECUTES(create_reorder("u8 2x2", "u8 2x3x2 acb",
                                  set_indices(nullptr, DST, "s64 2", 0, 2, PRIM_INDEX_STRICT)),
                   {SRC, .before = "1 2 3 4"}, {DST_INDICES, .before = "4 2"},
                   {DST, .before = "0*12", .after = "0 0 3 0 0 4 0 1 0 0 2 0"});
    /* Each page of 3 rows is padded to two blocks of 2. */
    CHECK_EXECUTES(create_reorder("u8 2x3 Ba2b", "u8 6",
                                  set_indices(nullptr, SRC, "s32 6", 0, 2, PRIM_INDEX_STRICT)),
                   {SRC, .before = "0 1 3 4 2 99 5 99"}, {SRC_INDICES, .before = "5 4 3 2 1 0"},
                   {DST, .after = "5 4 3 2 1 0"});
}

TEST(indices, the_two_sides_may_be_indexed_along_different_axes) {
    prim_primitive_attr_t attr = set_indices(nullptr, SRC, "s32 2", 0, 1, PRIM_INDEX_STRICT);
    set_indices(attr, DST, "s32 3", 1, 1, PRIM_INDEX_STRICT);
    CHECK_EXECUTES(create_reorder("u8 3x3", "u8 2x4", attr), {SRC, .before = "1 2 3 4 5 6 7 8 9"},
                   {SRC_INDICES, .before = "2 0"}, {DST_INDICES, .before = "3 0 3"},
                   {DST, .before = "0*8", .after = "8 0 0 9 2 0 0 3"});
}

TEST(indices, a_4_bit_tables_zero_points_follow_the_index) {
    const int zero_points = PRIM_ARG_ZERO_POINTS(SRC);
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, SRC_SCALES, 3, "1x16", PRIM_F32);
    set_parameter(attr, zero_points, 3, "1x16", PRIM_U4);
    CHECK_OK(prim_primitive_attr_set_layout(attr, zero_points, desc("u4 2x3 strides=4x1")));
    CHECK_EXECUTES(create_gather("u4 2x48", "s32 1", "f32 1x48", 0, PRIM_INDEX_STRICT, attr),
                   {SRC, .before = "8*96"}, {SRC_INDICES, .before = "1"},
                   {SRC_SCALES, .before = "1*6"},
                   {zero_points, .before = "#21 #03 #54 #06", .value_type = PRIM_U8},
                   {DST, .after = "4*16 3*16 2*16"});
}

TEST(indices, scales_follow_their_own_tensor) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, SRC_SCALES, 1, nullptr, PRIM_F32);
    set_parameter(attr, DST_SCALES, 1, "2x1", PRIM_F32);
    CHECK_EXECUTES(create_scatter("f32 2x1", "s32 2", "s8 5x1", 0, PRIM_INDEX_STRICT, attr),
                   {SRC, .before = "8 8"}, {SRC_SCALES, .before = "1 3"},
                   {DST_INDICES, .before = "4 1"}, {DST_SCALES, .before = "2 100 4"},
                   {DST, .before = "0*5", .after = "0 12 0 0 2"});
}

TEST(indices, a_padding_row_is_the_value_zero) {
    prim_primitive_attr_t attr = new_attr();
    set_parameter(attr, PRIM_ARG_ZERO_POINTS(SRC), 0, nullptr, PRIM_S32);
    set_parameter(attr, PRIM_ARG_ZERO_POINTS(DST), 0, nullptr, PRIM_S32);
    CHECK_EXECUTES(create_gather("s8 1x2", "s32 2", "u8 2x2", 0, PRIM_INDEX_SKIP_NEGATIVE, attr),
                   {SRC, .before = "5 6"}, {SRC_INDICES, .before = "-1 0"},
                   {PRIM_ARG_ZERO_POINTS(SRC), .before = "1"},
                   {PRIM_ARG_ZERO_POINTS(DST), .before = "128"}, {DST, .after = "128 128 132 133"});
    attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_beta(attr, 2));
    CHECK_EXECUTES(create_gather("f32 1", "s32 2", nullptr, 0, PRIM_INDEX_SKIP_NEGATIVE, attr),
                   {SRC, .before = "5"}, {SRC_INDICES, .before = "-1 0"},
                   {DST, .before = "3 4", .after = "6 13"});
}

TEST(indices, one_table_may_be_on_both_sides) {
    CHECK_EXECUTES(create_reorder("u8 5", "u8 5", create_page_copy_attr("s32 3")),
                   {SRC, .before = "1 2 3 4 5", .after = "1 2 1 4 1"}, {DST, .shared_arg = SRC},
                   {SRC_INDICES, .before = "0 0 2"}, {DST_INDICES, .before = "2 4 -1"});
}

TEST(indices, one_table_on_both_sides_may_have_empty_indices) {
    CHECK_EXECUTES(create_reorder("u8 3", "u8 3", create_page_copy_attr("s32 0")),
                   {SRC, .before = "1 2 3"}, {DST, .shared_arg = SRC});
}

TEST(indices, a_row_that_is_read_and_written_is_refused) {
    skip_unless_cpu(); /* which of the two positions a device treats as padding is its own choice */
    CHECK_INDEX_ERROR(create_reorder("u8 5", "u8 5", create_page_copy_attr("s32 2")),
                      "index 2|position 1|both read and written", {SRC, .before = "1 2 3 4 5"},
                      {DST, .shared_arg = SRC}, {SRC_INDICES, .before = "0 2"},
                      {DST_INDICES, .before = "2 4"});
}

TEST(indices, unique_indices_are_still_range_checked) {
    prim_primitive_attr_t attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_unique_indices(attr, 1));
    CHECK_INDEX_ERROR(create_scatter("u8 2", "s32 2", "u8 2", 0, PRIM_INDEX_STRICT, attr),
                      "index 2", {SRC, .before = "7 9"}, {DST_INDICES, .before = "1 2"},
                      {DST, .before = "0 0", .after = "0 7"});
}

TEST(indices, one_setting_and_one_memory_serve_all_outputs) {
    prim_primitive_attr_t attr =
        set_indices(nullptr, PRIM_ARG_ALL_DSTS, "s32 2", 0, 1, PRIM_INDEX_STRICT);
    set_parameter(attr, PRIM_ARG_SCALES(PRIM_ARG_ALL_SRCS), 0, nullptr, PRIM_F32);
    set_parameter(attr, PRIM_ARG_SCALES(PRIM_ARG_SRC(1)), 1, nullptr, PRIM_F16);
    CHECK_EXECUTES(CREATE_PD(prim_multi_reorder_primitive_desc_create, test_engine(), 2,
                             parse_descs("f32 2 *2"), parse_descs("f32 3, s8 4"), attr),
                   {SRC, .before = "1 2"}, {PRIM_ARG_SRC(1), .before = "3 4"},
                   {SRC_SCALES, .before = "10"},
                   {PRIM_ARG_SCALES(PRIM_ARG_SRC(1)), .before = "2 3"},
                   {PRIM_ARG_INDICES(PRIM_ARG_ALL_DSTS), .before = "2 0"},
                   {DST, .before = "0*3", .after = "20 0 10"},
                   {PRIM_ARG_DST(1), .before = "0*4", .after = "12 0 6 0"});
}

TEST(indices, a_multi_reorder_may_index_only_some_tensors) {
    prim_primitive_attr_t attr =
        set_indices(nullptr, PRIM_ARG_SRC(1), "s32 1", 0, 1, PRIM_INDEX_STRICT);
    CHECK_EXECUTES(CREATE_PD(prim_multi_reorder_primitive_desc_create, test_engine(), 2,
                             parse_descs("u8 2 *2"), parse_descs("u8 2, u8 1"), attr),
                   {SRC, .before = "1 2"}, {PRIM_ARG_SRC(1), .before = "3 4"},
                   {PRIM_ARG_INDICES(PRIM_ARG_SRC(1)), .before = "1"}, {DST, .after = "1 2"},
                   {PRIM_ARG_DST(1), .after = "4"});
}

TEST(indices, concat_and_split_index_their_joined_tensor) {
    const prim_memory_desc_t *const *parts = parse_descs("u8 2x1, f32 2x2");
    CHECK_EXECUTES(CREATE_PD(prim_concat_primitive_desc_create, test_engine(), desc("u8 3x3"), 2, 1,
                             parts, set_indices(nullptr, DST, "s32 2", 0, 1, PRIM_INDEX_STRICT)),
                   {SRC, .before = "1 4"}, {PRIM_ARG_SRC(1), .before = "2 3 5 6"},
                   {DST_INDICES, .before = "2 0"},
                   {DST, .before = "0*9", .after = "4 5 6 0 0 0 1 2 3"});
    CHECK_EXECUTES(CREATE_PD(prim_split_primitive_desc_create, test_engine(), desc("u8 3x3"), 2, 1,
                             parts, set_indices(nullptr, SRC, "s32 2", 0, 1, PRIM_INDEX_STRICT)),
                   {SRC, .before = "4 5 6 0 0 0 1 2 3"}, {SRC_INDICES, .before = "2 0"},
                   {DST, .after = "1 4"}, {PRIM_ARG_DST(1), .after = "2 3 5 6"});
}

TEST(indices, a_row_may_lie_across_element_2_to_the_31) {
    skip_unless_cpu();
    enum { ROW_LENGTH = 8960, ROW = 239674 };
    const prim_memory_desc_t *table_md = desc("u8 262144x8960");
    const prim_tensor_t table = {
        .desc = table_md, .data = map_pages(prim_memory_desc_get_size(table_md), AT_PAGE_END)};
    const prim_tensor_t indices = {.desc = desc("s32 scalar"), .data = &(int32_t){ROW}};
    uint8_t *row = allocate(ROW_LENGTH, 1), *gathered = allocate(ROW_LENGTH, 1);
    for (int i = 0; i < ROW_LENGTH; i++)
        row[i] = (uint8_t)hash((uint64_t)i);
    CHECK_OK(prim_scatter(test_stream(), &(prim_tensor_t){.desc = desc("u8 8960"), .data = row},
                          &indices, &table, 0, PRIM_INDEX_STRICT, nullptr));
    CHECK(memcmp((uint8_t *)table.data + (int64_t)ROW * ROW_LENGTH, row, ROW_LENGTH) == 0);
    CHECK_OK(prim_gather(test_stream(), &table, &indices,
                         &(prim_tensor_t){.desc = desc("u8 8960"), .data = gathered}, 0,
                         PRIM_INDEX_STRICT, nullptr));
    CHECK(memcmp(gathered, row, ROW_LENGTH) == 0);
}

TEST(indices, an_immediate_call_takes_them_exactly_where_asked_for) {
    skip_unless_cpu();
    uint8_t table[] = {1, 2, 3}, result[2] = {};
    const int32_t rows[] = {2, 0};
    prim_tensor_t src = {.desc = desc("u8 3"), .data = table};
    prim_tensor_t dst = {.desc = desc("u8 2"), .data = result};
    prim_primitive_attr_t attr = set_indices(nullptr, SRC, "s32 2", 0, 1, PRIM_INDEX_STRICT);
    CHECK_INVALID(prim_reorder(test_stream(), &src, &dst, attr), "indices of source 0|missing");
    src.indices = dst.indices = rows;
    CHECK_INVALID(prim_reorder(test_stream(), &src, &dst, attr), "indices of dst 0|do not ask");
    dst.indices = nullptr;
    CHECK_OK(prim_reorder(test_stream(), &src, &dst, attr));
    CHECK_INT(result[0] * 10 + result[1], 31);
    dst.data = table + 1;
    CHECK_INVALID(prim_reorder(test_stream(), &src, &dst, attr), "overlap");
    CHECK_OK(prim_primitive_attr_set_indices(attr, SRC, nullptr, 0, 0, PRIM_INDEX_STRICT));
    CHECK_INVALID(prim_reorder(test_stream(), &src, &dst, attr), "must have 3");
}

TEST(indices, invalid_settings_are_refused) {
    prim_primitive_attr_t attr = new_attr();
    const prim_memory_desc_t *md = desc("s32 2");
    CHECK_INVALID(prim_primitive_attr_set_indices(attr, SRC, desc("u8 2"), 0, 1, PRIM_INDEX_STRICT),
                  "u8");
    CHECK_INVALID(
        prim_primitive_attr_set_indices(attr, SRC, desc("s32 2 any"), 0, 1, PRIM_INDEX_STRICT),
        "layout");
    CHECK_INVALID(prim_primitive_attr_set_indices(attr, SRC, md, 0, 0, PRIM_INDEX_STRICT),
                  "axis_count 0");
    CHECK_INVALID(prim_primitive_attr_set_indices(attr, SRC, md, 0, 1, 7), "7|mode");
    CHECK_INVALID(prim_primitive_attr_set_indices(attr, SRC_SCALES, md, 0, 1, PRIM_INDEX_STRICT),
                  "neither");
    check_reorder_refused("u8 3x2", "u8 2x2",
                          set_indices(attr, SRC, "s32 2", 2, 1, PRIM_INDEX_STRICT), "axis 2");
    check_reorder_refused("u8 3x2", "u8 2x2",
                          set_indices(attr, SRC, "s32 2", -1, 2, PRIM_INDEX_STRICT),
                          "2 axes|rank 2");
    check_reorder_refused(
        "u8 3x4294967296", "u8 1",
        set_indices(attr, SRC, "s32 4294967296 strides=0", 0, 1, PRIM_INDEX_STRICT), "overflow");
    check_reorder_refused("u8 2", "u8 2",
                          set_indices(nullptr, PRIM_ARG_DST(3), "s32 2", 0, 1, PRIM_INDEX_STRICT),
                          "indices of dst 3");
}

TEST(indices, primitives_that_lack_them_refuse_them) {
    prim_primitive_desc_t pd;
    const prim_memory_desc_t *const *parts = parse_descs("u8 2x1 *2");
    prim_primitive_attr_t on_src = set_indices(nullptr, SRC, "s32 2", 0, 1, PRIM_INDEX_STRICT);
    prim_primitive_attr_t on_dst = set_indices(nullptr, DST, "s32 4", 0, 1, PRIM_INDEX_STRICT);
    CHECK_INVALID(
        prim_concat_primitive_desc_create(&pd, test_engine(), nullptr, 2, 1, parts, on_src),
        "concat|indices|source 0");
    CHECK_INVALID(
        prim_concat_primitive_desc_create(&pd, test_engine(), desc("u8 9x1"), 2, 0, parts, on_dst),
        "axis 0|indices");
    CHECK_INVALID(
        prim_concat_primitive_desc_create(&pd, test_engine(), nullptr, 2, 1, parts, on_dst),
        "table|NULL");
    CHECK_INVALID(
        prim_stack_primitive_desc_create(&pd, test_engine(), desc("u8 2x2x1"), 2, 0, parts, on_dst),
        "stack|indices");
    CHECK_INVALID(prim_gather_primitive_desc_create(&pd, test_engine(), parts[0], desc("s32 2"),
                                                    nullptr, 0, PRIM_INDEX_STRICT, on_src),
                  "gather|indices");
    CHECK_INVALID(prim_gather_primitive_desc_create(&pd, test_engine(), parts[0], nullptr, nullptr,
                                                    0, PRIM_INDEX_STRICT, nullptr),
                  "indices|NULL");
}

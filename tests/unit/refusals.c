/* Problems that creation and the immediate calls refuse, and what they say. */
#include <pthread.h>

#include "support/job.h"

TEST(refusals, the_message_names_the_offending_values) {
    prim_primitive_desc_t pd;
    job_t *job = job_parse(PROBLEM(CONCAT, "f32 2x8, f32 3x1", NULL, .axis = 0));
    CHECK_INVALID(job_create_pd(job, &pd), "");
    CHECK_TEXT(prim_last_error(), "concat: source 1 has 1 in dimension 1, source 0 has 8");
}

TEST(refusals, reorder) {
    CHECK_REFUSED("reorder|37|41", REORDER, "f32 2x37", "f32 2x41");
    CHECK_REFUSED("reorder|2|3", REORDER, "f32 5x7", "f32 5x7x1");
    CHECK_REFUSED("reorder|any", REORDER, "f32 2x3 any", "f32 2x3");
}

TEST(refusals, concat) {
    CHECK_REFUSED("concat|source 2|37|41", CONCAT, "f32 2x37 *2, f32 2x41", "f32 6x37");
    CHECK_REFUSED("concat|source 1", CONCAT, "f32 2x3, f32 2x3x1", "f32 4x3");
    CHECK_REFUSED("concat|37|38", CONCAT, "f32 19 *2", "f32 37");
    CHECK_REFUSED("concat|37|41", CONCAT, "f32 2x37 *2", "f32 4x41");
    CHECK_REFUSED("concat|axis|2", CONCAT, "f32 5x7 *2", "f32 10x7", .axis = 2);
    CHECK_REFUSED("concat|axis|-3", CONCAT, "f32 5x7 *2", "f32 10x7", .axis = -3);
    CHECK_REFUSED("concat|axis", CONCAT, "f32 scalar *2", NULL);
    CHECK_REFUSED("concat|source 1|any", CONCAT, "f32 2, f32 2 any", NULL);
}

TEST(refusals, sums_of_extents_that_overflow) {
    CHECK_REFUSED("", CONCAT, "u8 288230376151711744 strides=0 *32", NULL);
    CHECK_REFUSED("", STACK, "u8 288230376151711744 strides=0 *32", NULL);
    CHECK_REFUSED("split|overflow", SPLIT, "u8 1", "u8 288230376151711744 any *33");
}

TEST(refusals, a_negative_offset) {
    CHECK_INVALID(prim_memory_desc_set_offset(desc("f32 2"), -7), "offset|-7");
}

TEST(refusals, stack) {
    CHECK_REFUSED("stack|source 2|37|41", STACK, "f32 37 *2, f32 41", "f32 3x37");
    CHECK_REFUSED("stack|5|7", STACK, "f32 4 *5", "f32 7x4");
    CHECK_REFUSED("stack", STACK, "f32 4 *2", "f32 8");
    CHECK_REFUSED("stack|axis|2", STACK, "f32 4 *3", "f32 4x3", .axis = 2);
    CHECK_REFUSED("stack|axis|-3", STACK, "f32 4 *2", "f32 2x4", .axis = -3);
}

TEST(refusals, split) {
    CHECK_REFUSED("split|37|38", SPLIT, "f32 37", "f32 19 *2");
    CHECK_REFUSED("split|37|41", SPLIT, "f32 4x37", "f32 2x37, f32 2x41");
    CHECK_REFUSED("split|37|5", SPLIT, "f32 37", NULL, .parts = 5);
    CHECK_REFUSED("split|axis|7", SPLIT, "f32 4", "f32 2 *2", .axis = 7);
}

TEST(refusals, unstack) {
    CHECK_REFUSED("unstack|7|5", UNSTACK, "f32 7x2", "f32 2 *5");
    CHECK_REFUSED("unstack|7|5", UNSTACK, "f32 7x2", NULL, .parts = 5);
    CHECK_REFUSED("unstack|37|41", UNSTACK, "f32 2x37", "f32 37, f32 41");
    CHECK_REFUSED("unstack|axis", UNSTACK, "f32 scalar", NULL, .parts = 1);
}

TEST(refusals, slice_neither_wraps_nor_clamps) {
    CHECK_REFUSED("slice|step", SLICE, "f32 37", "f32 2", .begin = "0", .step = "0");
    CHECK_REFUSED("slice|step", SLICE, "f32 37", "f32 1", .begin = "0", .step = "0");
    CHECK_REFUSED("slice|-1|37", SLICE, "f32 37", "f32 1", .begin = "-1");
    CHECK_REFUSED("slice|37", SLICE, "f32 37", "f32 1", .begin = "37");
    CHECK_REFUSED("slice|37", SLICE, "f32 37", "f32 8", .begin = "30");
    CHECK_REFUSED("slice|37", SLICE, "f32 37", "f32 3", .begin = "5", .step = "-3");
    CHECK_REFUSED("slice", SLICE, "f32 37", "f32 5", .begin = "0", .step = "4611686018427387904");
    CHECK_REFUSED("slice", SLICE, "f32 4x4", "f32 4", .begin = "0x0");
}

TEST(refusals, multi_reorder) {
    CHECK_REFUSED("multi-reorder|dst 1|37|41", MULTI_REORDER, "f32 2, f32 37", "f32 2, f32 41");
    CHECK_REFUSED("multi-reorder|dst 0|rank", MULTI_REORDER, "f32 2x3", "f32 6");
    CHECK_REFUSED("multi-reorder|source 1|any", MULTI_REORDER, "f32 2, f32 2 any", "f32 2 *2");
}

TEST(refusals, pad) {
    CHECK_REFUSED("pad|41|40", PAD, "f32 37", "f32 41", .before = "1", .after = "2");
    CHECK_REFUSED("pad|crop|37", PAD, "f32 37", "f32 0", .before = "-20", .after = "-18");
    CHECK_REFUSED("pad|crop|37", PAD, "f32 37", "f32 9", .before = "-38", .after = "10");
    CHECK_REFUSED("pad|crop", PAD, "f32 1", NULL, .before = "0", .after = "-9223372036854775808");
    CHECK_REFUSED("pad|overflow", PAD, "f32 1", NULL, .before = "9223372036854775807",
                  .after = "9");
    CHECK_REFUSED("pad|9|mode", PAD, "f32 2", "f32 2", .pad_mode = 9, .before = "0", .after = "0");
    for (prim_pad_mode_t mode = PRIM_PAD_EDGE; mode <= PRIM_PAD_WRAP; mode++) {
        CHECK_REFUSED("pad|value", PAD, "f32 2, f32 scalar", "f32 3", .pad_mode = mode,
                      .before = "0", .after = "1");
        CHECK_REFUSED("pad|no element", PAD, "f32 2", "f32 1", .pad_mode = mode, .before = "-2",
                      .after = "1");
    }
    CHECK_REFUSED("pad|beta", PAD, "f32 2", "f32 3", .before = "0", .after = "1", .beta = 1);
    CHECK_REFUSED("pad|zero point", PAD, "f32 2", "u8 3", .before = "0", .after = "1",
                  .quants = {ZERO_POINTS(DST, "1")});
}

TEST(refusals, tile) {
    CHECK_REFUSED("tile|74|75", TILE, "f32 37", "f32 75", .repeats = "2");
    CHECK_REFUSED("tile|-2", TILE, "f32 37", "f32 74", .repeats = "-2");
    CHECK_REFUSED("tile|overflow", TILE, "f32 4", "f32 0", .repeats = "4611686018427387904");
}

TEST(refusals, broadcast) {
    CHECK_REFUSED("broadcast|37|41", BROADCAST, "f32 37", "f32 37x41");
    CHECK_REFUSED("broadcast|rank 1|rank 2", BROADCAST, "f32 1x5", "f32 5");
    CHECK_REFUSED("broadcast|has 0", BROADCAST, "f32 0", "f32 1");
}

TEST(refusals, counts_of_tensors_out_of_range) {
    prim_primitive_desc_t pd;
    const prim_memory_desc_t *md = desc("f32 1");
    const prim_tensor_t tensor = {.desc = md};
    const int counts[] = {0, -1, PRIM_MAX_TENSORS + 1};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const int n = counts[i];
        const char *said = format("%d", n);
        prim_engine_t engine = test_engine();
        CHECK_INVALID(prim_concat_primitive_desc_create(&pd, engine, NULL, n, 0, &md, NULL), said);
        CHECK_INVALID(prim_stack_primitive_desc_create(&pd, engine, NULL, n, 0, &md, NULL), said);
        CHECK_INVALID(prim_split_primitive_desc_create(&pd, engine, md, n, 0, NULL, NULL), said);
        CHECK_INVALID(prim_unstack_primitive_desc_create(&pd, engine, md, n, 0, NULL, NULL), said);
        CHECK_INVALID(prim_multi_reorder_primitive_desc_create(&pd, engine, n, &md, &md, NULL),
                      said);
        CHECK_INVALID(prim_multi_reorder(test_stream(), n, &tensor, &tensor, NULL), said);
        CHECK_INVALID(prim_concat(test_stream(), &tensor, n, 0, &tensor, NULL), said);
        CHECK_INVALID(prim_split(test_stream(), &tensor, n, 0, &tensor, NULL), said);
    }
}

TEST(refusals, a_descriptor_that_was_never_initialised) {
    prim_primitive_desc_t pd;
    prim_memory_t memory;
    const prim_memory_desc_t zeroed = {0};
    prim_engine_t engine = test_engine();
    CHECK_INVALID(prim_reorder_primitive_desc_create(&pd, &zeroed, engine, &zeroed, engine, NULL),
                  "");
    CHECK_INVALID(prim_memory_create(&memory, &zeroed, engine, NULL), "");
}

TEST(refusals, a_descriptor_that_was_edited_by_hand) {
    job_t *job = job_parse(PROBLEM(CONCAT, "f32 2x3 *2", NULL));
    job->tensors[1].spec.md.dims[0] = 200;
    CHECK_INVALID(job_create_pd(job, &job->pd), "source 1");
    job = job_parse(PROBLEM(REORDER, "f32 8", "f32 8 A4a"));
    job->tensors[1].spec.md.private_layout.block_sizes[0] = 0;
    CHECK_INVALID(job_create_pd(job, &job->pd), "dst 0|edited");
}

static void *fail_with_another_message(void *had_a_message) {
    prim_memory_desc_t md;
    *(bool *)had_a_message = *prim_last_error() != '\0';
    prim_memory_desc_init_by_tag(&md, 1, (prim_dim_t[]){1}, PRIM_U8, "other?");
    return NULL;
}

TEST(refusals, each_thread_has_its_own_message) {
    prim_memory_desc_t md;
    CHECK_INVALID(prim_memory_desc_init_by_tag(&md, 1, get_dims("1"), PRIM_U8, "mine?"), "mine?");
    pthread_t thread;
    bool had_a_message = true;
    CHECK_INT(pthread_create(&thread, NULL, fail_with_another_message, &had_a_message), 0);
    CHECK_INT(pthread_join(thread, NULL), 0);
    CHECK(!had_a_message);
    CHECK_CONTAINS(prim_last_error(), "mine?");
}

TEST(refusals, statuses_have_names) {
    CHECK_TEXT(prim_status_get_name(PRIM_SUCCESS), "success");
    CHECK_TEXT(prim_status_get_name(PRIM_INVALID_ARGUMENTS), "invalid arguments");
    CHECK_TEXT(prim_status_get_name(PRIM_UNIMPLEMENTED), "unimplemented");
    CHECK_TEXT(prim_status_get_name(PRIM_OUT_OF_MEMORY), "out of memory");
    CHECK_TEXT(prim_status_get_name(PRIM_RUNTIME_ERROR), "runtime error");
    CHECK(prim_status_get_name(99) != NULL);
}

TEST(refusals, a_null_dst_that_would_narrow_a_source) {
    job_t *job = job_parse(PROBLEM(CONCAT, "s8 2, s8 2, f32 2", NULL));
    CHECK_INVALID(job_create_pd(job, &job->pd),
                  "concat|dst is NULL|source 0 is s8|source 2 is f32");
    job = job_parse(PROBLEM(CONCAT, "s8 0, f32 2", NULL));
    CHECK_INVALID(job_create_pd(job, &job->pd), "dst is NULL");
    job = job_parse(PROBLEM(STACK, "f16 2, bf16 2", NULL));
    CHECK_INVALID(job_create_pd(job, &job->pd), "stack|dst is NULL|f16|bf16");
    CHECK_RUNS(STACK, "f16 2, bf16 2", "f32 2x2 any");
    const char *narrowing[] = {"f32 2, s32 2", "bf16 2, f16 2",   "s8 2, u8 2",
                               "u16 2, s4 2",  "bool 2, u4 2",    "f8_e5m2 2, u4 2",
                               "f64 2, s64 2", "s64 2, f4_e2m1 2"};
    for (int i = 0; i < COUNT_OF(narrowing); i++) {
        job = job_parse(PROBLEM(CONCAT, narrowing[i], NULL));
        CHECK_INVALID(job_create_pd(job, &job->pd), "dst is NULL");
    }
    CHECK_RUNS(CONCAT, "f32 2, s8 2, u16 2, bf16 2, f8_e4m3 2, bool 2", NULL);
    CHECK_RUNS(CONCAT, "s16 2, u8 2", NULL);
}

TEST(refusals, a_tensor_of_e8m0) {
    prim_memory_desc_t md;
    prim_primitive_desc_t pd;
    CHECK_OK(prim_memory_desc_init_by_strides(&md, 0, NULL, PRIM_E8M0, NULL));
    CHECK_INVALID(
        prim_reorder_primitive_desc_create(&pd, &md, test_engine(), &md, test_engine(), NULL),
        "source 0|e8m0");
}

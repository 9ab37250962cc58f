/* The PRIM_* environment variables. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/job.h"

TEST(environment, bad_values_are_refused_by_name) {
    const char *const settings[][2] = {
        {"PRIM_MAX_ISA", "sse9"},          {"PRIM_NUM_THREADS", "many"},
        {"PRIM_NUM_THREADS", "-2"},        {"PRIM_NUM_THREADS", "4x"},
        {"PRIM_CPU_CACHE_BYTES", "-4096"}, {"PRIM_CPU_CACHE_BYTES", "99999999999999999999"},
        {"PRIM_VERBOSE", "loud"}};
    for (int i = 0; i < COUNT_OF(settings); i++) {
        size_t mark = owner_mark();
        prim_engine_t engine;
        set_variable(settings[i][0], settings[i][1]);
        CHECK_INVALID(prim_engine_create(&engine, PRIM_CPU, 0),
                      format("%s|%s", settings[i][0], settings[i][1]));
        release_since(mark);
    }
}

static const char *chosen_impl(void) {
    return prim_primitive_desc_get_impl_name(get_pd(PROBLEM(REORDER, "f32 9", "s8 9")));
}

TEST(environment, max_isa_is_a_cap_that_holds_for_an_engines_lifetime) {
    skip_unless_cpu();
    set_variable("PRIM_MAX_ISA", NULL);
    const char *best = format("simd:%s", expected_isa());
    CHECK_TEXT(chosen_impl(), best);
    set_variable("PRIM_MAX_ISA", "avx512");
    CHECK_TEXT(chosen_impl(), best);

    size_t mark = owner_mark();
    set_variable("PRIM_MAX_ISA", "portable");
    test_engine();
    release_since(mark);
    CHECK_TEXT(chosen_impl(), "simd:portable");
}

TEST(environment, results_do_not_depend_on_the_thread_count) {
    skip_unless_cpu();
    const char *counts[] = {"1", "2", "3", "64"};
    set_variable("PRIM_CPU_CACHE_BYTES", "4096");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        set_variable("PRIM_NUM_THREADS", counts[i]);
        CHECK_RUNS(CONCAT, "f32 3x58x81 aBc16b, u8 3x1x81, f16 3x70x81 acb", "f32 3x129x81 aBc16b",
                   .axis = 1, .beta = 1);
    }
}

static void restore_stderr(void *saved) {
    fflush(stderr);
    dup2(*(int *)saved, STDERR_FILENO);
    close(*(int *)saved);
}

static void close_file(void *file) {
    fclose(file);
}

static char *capture_stderr(void (*work)(void)) {
    FILE *capture = tmpfile();
    CHECK(capture != NULL);
    own(capture, close_file);
    int *saved = allocate(1, sizeof *saved);
    *saved = dup(STDERR_FILENO);
    size_t mark = owner_mark();
    own(saved, restore_stderr);
    CHECK(dup2(fileno(capture), STDERR_FILENO) >= 0);
    work();
    release_since(mark);

    off_t size = lseek(fileno(capture), 0, SEEK_END);
    char *text = allocate((size_t)size + 1, 1);
    CHECK_INT(pread(fileno(capture), text, (size_t)size, 0), size);
    return text;
}

static void run_and_refuse(void) {
    CHECK_RUNS(CUT_CONCAT);
    CHECK_REFUSED("", REORDER, "f32 2", "f32 3");
}

TEST(verbose, is_silent_unless_asked) {
    set_variable("PRIM_VERBOSE", NULL);
    CHECK_TEXT(capture_stderr(run_and_refuse), "");
    set_variable("PRIM_VERBOSE", "0");
    CHECK_TEXT(capture_stderr(run_and_refuse), "");
}

static void run_on_every_implementation(void) {
    CHECK_RUNS(CUT_CONCAT);
}

TEST(verbose, each_line_is_a_problem_and_then_an_event) {
    set_variable("PRIM_VERBOSE", "1");
    char *text = capture_stderr(run_on_every_implementation);
    set_variable("PRIM_VERBOSE", NULL);
    prim_primitive_desc_t pd = get_pd(PROBLEM(CUT_CONCAT));
    do
        CHECK_CONTAINS(text, prim_primitive_desc_get_impl_name(pd));
    while (prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS);
    CHECK_CONTAINS(text, "--concat");
    CHECK_CONTAINS(text, "2x5x3:2x14x3 # prim ");
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
        CHECK_CONTAINS(line, " # prim ");
}

/* verbose_replay.cmake hands what this prints to benchdnn-lite. */
TEST(verbose, sample_of_every_primitive) {
    CHECK_RUNS(REORDER, "u8 2x17x3 aBc16b", "s8 2x17x3 cba",
               .quants = {SCALES(SRC, NULL, .mask = 2), ZERO_POINTS(DST, "3")});
    CHECK_RUNS(REORDER, "s4 4x64", "f16 4x64", .beta = 0.5f,
               .quants = {SCALES(SRC, NULL, .mask = 3, .groups = "1x32", .type = PRIM_F16)});
    CHECK_RUNS(REORDER, "f32 2x3 strides=8x1", "f32 2x3 strides=1x4");
    CHECK_RUNS(CUT_CONCAT, .quants = {SCALES(PRIM_ARG_SRC(1), "2")});
    CHECK_RUNS(STACK, "u8 4x5 *3", NULL, .axis = -1);
    CHECK_RUNS(SPLIT, "f32 4x5", "f16 4x2, f16 4x3", .axis = 1);
    CHECK_RUNS(UNSTACK, "f32 4x3 ba", NULL, .axis = 1, .parts = 3);
    CHECK_RUNS(SLICE, "f32 6x7", "bf16 2x3", .begin = "5x1", .step = "-2x2");
    CHECK_RUNS(MULTI_REORDER, "f32 2x3, u8 5", "f16 2x3 ba, u8 5");
    CHECK_RUNS(PAD, "f32 2x3, f32 scalar", NULL, .before = "1x0", .after = "2x-1");
    CHECK_RUNS(PAD, "u8 2x3", "f32 5x4", .pad_mode = PRIM_PAD_REFLECT, .before = "1x0",
               .after = "2x1");
    CHECK_RUNS(TILE, "f32 2x3", NULL, .repeats = "2x3");
    CHECK_RUNS(BROADCAST, "f32 3x1", "f16 2x3x4");
}

#include "new_shapes.h"

#include "oracle.h"
#include "table.h"
#include "timer.h"

#include <math.h>
#include <stdio.h>

#define FIRST_N 2
#define SHAPES 128
#define TENSOR_BYTES 32768 /* enough for the largest */

typedef struct {
    const char *name, *text; /* N in the text stands for the extent that changes */
} kind_t;

/* Without AVX-512, oneDNN has only scalar code for bf16. The mean is therefore given twice, once
 * with each of the first two. */
enum { BF16_APPEND, F32_APPEND, FIRST_OTHER_KIND };

static const kind_t kinds[] = {
    {"KV append, bf16", "--concat --sdt=bf16 --ddt=bf16 --dtag=abx --axis=2 1x2xNx16:1x2x1x16"},
    {"KV append, f32", "--concat --dtag=abx --axis=2 1x2xNx16:1x2x1x16"},
    {"transpose", "--reorder --dtag=abdc 1x2xNx16"},
    {"concat into NHWC", "--concat --dtag=axb 1x4xNx2*4"},
    {"slice", "--slice Nx32:Nx16"},
};

enum { OBJECTS, IMMEDIATE, ONEDNN, CALL_PATH_COUNT };
static const call_path_t *const call_paths[CALL_PATH_COUNT] = {&prim_objects, &prim_immediate,
                                                               &onednn_objects};

/* All shapes share the buffers, which therefore stay warm. */
typedef struct {
    _Alignas(64) uint8_t buffers[MAX_TRIAL_TENSORS][TENSOR_BYTES];
    _Alignas(64) uint8_t expected[TENSOR_BYTES];
    trial_t trials[SHAPES];
} series_t;

static bool init_shape(series_t *series, const kind_t *kind, int index) {
    arena_t arena = {0};
    list_t segments = split_text(&arena, kind->text, 'N');
    const char *text = segments.items[0];
    for (int i = 1; i < segments.count; i++)
        text = arena_printf(&arena, "%s%d%s", text, FIRST_N + index, segments.items[i]);
    trial_t *trial = &series->trials[index];
    bool ok = trial_init(trial, text);
    arena_free(&arena);
    for (int i = 0; ok && i < trial->problem.tensor_count; i++) {
        trial->buffers[i] = series->buffers[i];
        ok = get_tensor_bytes(&trial->problem.tensors[i]) <= TENSOR_BYTES ||
             FAIL("a buffer is too small");
    }
    return ok;
}

static void fill_sources(const trial_t *trial) {
    for (int i = 0; i < trial->problem.src_count; i++)
        fill_argument(&trial->problem, &trial->problem.tensors[i], EXACT_DATA, trial->buffers[i]);
}

static bool check_trial(const libraries_t *libraries, series_t *series, const trial_t *trial) {
    const problem_t *problem = &trial->problem;
    const tensor_t *dst = &problem->tensors[problem->src_count];
    uint8_t *actual = trial->buffers[problem->src_count];
    uint8_t *buffers[MAX_TRIAL_TENSORS];
    memcpy(buffers, trial->buffers, sizeof buffers);
    buffers[problem->src_count] = series->expected;
    fill_sources(trial);
    oracle_compute(problem, buffers);
    for (int w = 0; w < CALL_PATH_COUNT; w++) {
        if (!libraries_support(libraries, call_paths[w])) continue;
        memset(actual, get_output_poison(dst->type), get_tensor_bytes(dst));
        if (call_paths[w]->time(libraries, trial) < 0) return false;
        if (memcmp(actual, series->expected, get_tensor_bytes(dst)) != 0)
            return FAIL("%s's result is wrong on %s", w == ONEDNN ? "oneDNN" : "prim",
                        problem->shapes);
    }
    return true;
}

/* Lowers *best to this round's median. */
static bool time_shapes(const libraries_t *libraries, const series_t *series,
                        const call_path_t *call_path, double *best) {
    if (!libraries_support(libraries, call_path)) return true;
    if (!libraries_begin_round(libraries)) return false;
    double seconds[SHAPES];
    for (int i = 0; i < SHAPES; i++) {
        seconds[i] = call_path->time(libraries, &series->trials[i]);
        if (seconds[i] < 0) return false;
    }
    *best = fmin(*best, compute_median(seconds, SHAPES));
    return true;
}

static bool time_kind(const libraries_t *libraries, const kind_t *kind, int rounds,
                      double *medians) {
    static series_t series;
    for (int w = 0; w < CALL_PATH_COUNT; w++)
        medians[w] = NAN;
    bool ok = true;
    int created_count = 0;
    while (ok && created_count < SHAPES)
        ok = init_shape(&series, kind, created_count++);
    if (ok) fill_sources(&series.trials[SHAPES - 1]);
    for (int round = 0; round < rounds; round++)
        for (int w = 0; ok && w < CALL_PATH_COUNT; w++)
            ok = time_shapes(libraries, &series, call_paths[w], &medians[w]);
    /* Checked last, so that the first round meets each shape for the first time. */
    for (int i = 0; ok && i < SHAPES; i++)
        ok = check_trial(libraries, &series, &series.trials[i]);
    while (created_count)
        trial_free(&series.trials[--created_count]);
    return ok;
}

static void print_row(const char *name, const double *seconds) {
    printf("%-24s", name);
    for (int w = 0; w < CALL_PATH_COUNT; w++)
        table_print_number(1e6 * seconds[w]);
    table_print_number(seconds[ONEDNN] / seconds[OBJECTS]);
    table_print_number(seconds[ONEDNN] / seconds[IMMEDIATE]);
    putchar('\n');
}

static void print_mean(const char *name, double medians[][CALL_PATH_COUNT], int append) {
    double means[CALL_PATH_COUNT];
    for (int w = 0; w < CALL_PATH_COUNT; w++) {
        double product = medians[append][w];
        for (int k = FIRST_OTHER_KIND; k < COUNT_OF(kinds); k++)
            product *= medians[k][w];
        means[w] = pow(product, 1 / (double)(COUNT_OF(kinds) - FIRST_OTHER_KIND + 1));
    }
    print_row(name, means);
}

bool time_new_shapes(const libraries_t *libraries, int rounds) {
    printf("From nothing to the first result: medians over N = %d to %d\n", FIRST_N,
           FIRST_N + SHAPES - 1);
    printf("%-24s %32s %21s\n", "", "time, us", "speed-up");
    printf("%-24s %10s %10s %10s %10s %10s\n", "kind", "objects", "immediate", "oneDNN", "objects",
           "immediate");
    double medians[COUNT_OF(kinds)][CALL_PATH_COUNT];
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        if (!time_kind(libraries, &kinds[k], rounds, medians[k])) return false;
        print_row(kinds[k].name, medians[k]);
    }
    print_mean("geometric mean, bf16 KV", medians, BF16_APPEND);
    print_mean("geometric mean, f32 KV", medians, F32_APPEND);
    return true;
}

/* Times the custom op beside ggml_concat, each as a graph of its own, on ggml's threads.
 * Usage: example-ggml-time [THREADS] */
#include "twins.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ROUNDS 3 /* taken in turns, so that a slow spell of the machine hits both */
#define SAMPLES 9
#define MIN_SAMPLE_US 2000 /* ggml's clock counts whole microseconds */

static const struct {
    const char *name;
    problem_t problem;
} rows[] = {
    {"kv_append", {GGML_TYPE_F16, {128, 0, 8, 1}, 1, 2, {{2048, DENSE}, {1, PERMUTED}}}},
    {"rope_halves_decode", {GGML_TYPE_F32, {0, 32, 1, 1}, 0, 2, {{64, DENSE}, {64, DENSE}}}},
    {"rope_halves_prefill", {GGML_TYPE_F32, {0, 32, 256, 1}, 0, 2, {{64, WINDOW}, {64, WINDOW}}}},
    {"mla_nope_rope", {GGML_TYPE_F32, {0, 16, 512, 1}, 0, 2, {{128, WINDOW}, {64, DENSE}}}},
    {"conv_state_decode (transposed)",
     {GGML_TYPE_F32, {0, 5120, 1, 1}, 0, 2, {{3, DENSE}, {1, TRANSPOSED}}}},
    {"conv_state_prefill (transposed)",
     {GGML_TYPE_F32, {0, 5120, 1, 1}, 0, 2, {{3, DENSE}, {256, TRANSPOSED}}}},
    {"class_token", {GGML_TYPE_F32, {768, 0, 8, 1}, 1, 2, {{1, DENSE}, {196, DENSE}}}},
    {"unet_skip", {GGML_TYPE_F32, {64, 64, 0, 1}, 2, 2, {{320, DENSE}, {320, DENSE}}}},
    {"shape_vector", {GGML_TYPE_I32, {0, 1, 1, 1}, 0, 2, {{2, DENSE}, {2, DENSE}}}},
};

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(const twins_t *twins, int twin, struct ggml_threadpool *pool,
                        int nthreads) {
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        int64_t start = ggml_time_us();
        int64_t elapsed = 0;
        int calls = 0;
        for (; elapsed < MIN_SAMPLE_US; calls++) {
            twins_compute(twins, twin, pool, nthreads);
            elapsed = ggml_time_us() - start;
        }
        samples[i] = (double)elapsed / calls;
    }
    qsort(samples, SAMPLES, sizeof *samples, compare_doubles);
    return samples[SAMPLES / 2];
}

/* Returns the speed-up. */
static double time_row(size_t row, prim_ggml_t *ops, struct ggml_threadpool *pool, int nthreads) {
    twins_t twins = twins_create(&rows[row].problem, ops);
    if (!twins_agree(&twins, pool, nthreads)) GGML_ABORT("%s is wrong", rows[row].name);
    double best[TWINS] = {INFINITY, INFINITY};
    for (int round = 0; round < ROUNDS; round++)
        for (int twin = 0; twin < TWINS; twin++)
            best[twin] = fmin(best[twin], median_us(&twins, twin, pool, nthreads));
    printf("%-32s %5s %10zu %10.2f %10.2f %10.2f\n", rows[row].name,
           ggml_type_name(rows[row].problem.type), ggml_nbytes(twins.results[PRIM]), best[GGML],
           best[PRIM], best[GGML] / best[PRIM]);
    twins_destroy(&twins);
    return best[GGML] / best[PRIM];
}

int main(int argc, char **argv) {
    char *rest = "";
    long nthreads = argc > 1 ? strtol(argv[1], &rest, 10) : sysconf(_SC_NPROCESSORS_ONLN);
    if (argc > 2 || *rest || nthreads < 1 || nthreads > GGML_MAX_N_THREADS) {
        fprintf(stderr, "Usage: %s [THREADS, from 1 to %d]\n", argv[0], GGML_MAX_N_THREADS);
        return EXIT_FAILURE;
    }
    prim_ggml_t *ops = prim_ggml_create((int)nthreads);
    struct ggml_threadpool *pool = create_pool((int)nthreads);
    printf("%ld thread(s)\n%-32s %5s %10s %10s %10s %10s\n", nthreads, "problem", "type",
           "dst bytes", "ggml, us", "prim, us", "speed-up");
    size_t row_count = sizeof rows / sizeof *rows;
    double log_sum = 0;
    for (size_t row = 0; row < row_count; row++)
        log_sum += log(time_row(row, ops, pool, (int)nthreads));
    printf("speed-up over ggml_concat: geometric mean %.2fx\n", exp(log_sum / (double)row_count));
    ggml_threadpool_free(pool);
    prim_ggml_destroy(ops);
    return EXIT_SUCCESS;
}

/* Checks that the custom op gives ggml_concat's bytes. */
#include "twins.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define STREAMS 4

static const enum ggml_type types[] = {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_I8,
                                       GGML_TYPE_I16, GGML_TYPE_I32, GGML_TYPE_I64,  GGML_TYPE_F64};
static const int thread_counts[] = {1, 2, 3, STREAMS + 1};

typedef struct {
    prim_ggml_t *ops;
    struct ggml_threadpool *pool;
    int nthreads, checked, wrong;
} checker_t;

static void check_problem(checker_t *checker, const problem_t *problem) {
    twins_t twins = twins_create(problem, checker->ops);
    checker->checked++;
    if (!twins_agree(&twins, checker->pool, checker->nthreads)) {
        checker->wrong++;
        printf("wrong: %s, dim %d, %d threads, extents and forms", ggml_type_name(problem->type),
               problem->dim, checker->nthreads);
        for (int i = 0; i < problem->source_count; i++)
            printf(" %lld:%d", (long long)problem->sources[i].extent, problem->sources[i].form);
        putchar('\n');
    }
    twins_destroy(&twins);
}

static void check_axis(checker_t *checker, enum ggml_type type, int dim) {
    problem_t problem = {type, {37, 19, 5, 2}, dim, .source_count = 2};
    for (form_t first = 0; first < FORMS; first++) {
        for (form_t second = 0; second < FORMS; second++) {
            problem.sources[0] = (source_t){problem.ne[dim], first};
            problem.sources[1] = (source_t){3, second};
            check_problem(checker, &problem);
        }
    }
    /* As many sources as a node can have, two of them empty. */
    problem.source_count = PRIM_GGML_MAX_SOURCES;
    for (int i = 0; i < problem.source_count; i++)
        problem.sources[i] = (source_t){i % 5, (form_t)(i % FORMS)};
    check_problem(checker, &problem);
    /* Large enough for every thread to have a share. */
    problem = (problem_t){type, {130, 70, 21, 3}, dim, .source_count = 2};
    problem.sources[0] = (source_t){problem.ne[dim], DENSE};
    problem.sources[1] = (source_t){problem.ne[dim] + 1, TRANSPOSED};
    check_problem(checker, &problem);
}

int main(void) {
    checker_t checker = {.ops = prim_ggml_create(STREAMS)};
    for (int i = 0; i < COUNT_OF(thread_counts); i++) {
        checker.nthreads = thread_counts[i];
        checker.pool = create_pool(checker.nthreads);
        for (int t = 0; t < COUNT_OF(types); t++)
            for (int dim = 0; dim < GGML_MAX_DIMS; dim++)
                check_axis(&checker, types[t], dim);
        ggml_threadpool_free(checker.pool);
    }
    prim_ggml_destroy(checker.ops);
    printf("%d concats checked against ggml_concat, %d wrong\n", checker.checked, checker.wrong);
    return checker.wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

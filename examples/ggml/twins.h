/* One concat as two graphs on the same sources: ggml's op, and prim's. */
#ifndef TWINS_H
#define TWINS_H

#include "prim_ggml.h"

#include <ggml-cpu.h>

/* How a source lies in memory. */
typedef enum { DENSE, WINDOW, TRANSPOSED, PERMUTED, FORMS } form_t;

typedef struct {
    int64_t extent; /* along dim */
    form_t form;
} source_t;

typedef struct {
    enum ggml_type type;
    int64_t ne[GGML_MAX_DIMS]; /* the entry for dim is not read */
    int dim, source_count;
    source_t sources[PRIM_GGML_MAX_SOURCES];
} problem_t;

enum { GGML, PRIM, TWINS };

typedef struct {
    struct ggml_context *ctx;
    struct ggml_tensor *results[TWINS];
    struct ggml_cgraph *graphs[TWINS];
} twins_t;

/* Sources hold random bits. ggml joins more than two by a chain of concats. */
twins_t twins_create(const problem_t *problem, prim_ggml_t *ops);
void twins_compute(const twins_t *twins, int twin, struct ggml_threadpool *pool, int nthreads);
/* Computes both, over unlike old contents. Returns whether shapes and bytes are the same. */
bool twins_agree(const twins_t *twins, struct ggml_threadpool *pool, int nthreads);
void twins_destroy(twins_t *twins);

struct ggml_threadpool *create_pool(int nthreads);

#endif

/* prim's concat as a ggml custom op, which runs on ggml's own threads. To use it, copy this file
 * and prim_ggml.c into your program. */
#ifndef PRIM_GGML_H
#define PRIM_GGML_H

#include <ggml.h>
#include <prim/prim.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PRIM_GGML_MAX_SOURCES (GGML_MAX_SRC - 1) /* the most that ggml_custom_4d takes */

/* A stream for each of ggml's threads. It must outlive the graphs built with it, and serves one
 * graph's computation at a time. */
typedef struct prim_ggml prim_ggml_t;

/* Threads beyond max_threads sit the op out. Like ggml's own calls, these abort on failure, and
 * say why. */
prim_ggml_t *prim_ggml_create(int max_threads);
void prim_ggml_destroy(prim_ggml_t *ops);

/* As ggml_concat, for the CPU back end, but of n sources. They may be views, transposed or
 * permuted, of any one type that is not quantized. */
struct ggml_tensor *prim_ggml_concat(prim_ggml_t *ops, struct ggml_context *ctx,
                                     struct ggml_tensor **srcs, int n, int dim);

#ifdef __cplusplus
}
#endif

#endif

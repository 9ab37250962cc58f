/* oneDNN as a second reference and as a peer to time. A failure is recorded in get_last_failure().
 */
#ifndef BENCHDNN_ONEDNN_H
#define BENCHDNN_ONEDNN_H

#include "data.h"

typedef struct onednn onednn_t;

bool onednn_is_built(void);
/* An engine and a stream; NULL on failure. */
onednn_t *onednn_open(void);
/* Makes a problem's objects, which point to the tensors. Fails if oneDNN cannot express it. */
bool onednn_prepare(onednn_t *onednn, const problem_t *problem, uint8_t *const *buffers);
bool onednn_run(onednn_t *onednn, int64_t times);
/* Frees those objects, so that another problem can be prepared. */
void onednn_release(onednn_t *onednn);
void onednn_destroy(onednn_t *onednn);
/* Empties oneDNN's cache of primitives, and leaves it on. */
bool onednn_clear_cache(void);

/* Opens and prepares; NULL if either fails. */
static inline onednn_t *onednn_create(const problem_t *problem, uint8_t *const *buffers) {
    onednn_t *onednn = onednn_open();
    if (onednn && onednn_prepare(onednn, problem, buffers)) return onednn;
    onednn_destroy(onednn);
    return NULL;
}

/* Whether, on EXACT_DATA, oneDNN's kernels all follow this library's rules for numbers. */
bool onednn_is_reference_for(const problem_t *problem);
/* As reference_t's compute. */
bool onednn_compute(const problem_t *problem, uint8_t *const *buffers);

#endif

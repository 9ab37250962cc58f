/* Stands in for onednn.c where oneDNN was not found. */
#include "onednn.h"

bool onednn_is_built(void) {
    return false;
}

onednn_t *onednn_open(void) {
    return NULL;
}

bool onednn_prepare(onednn_t *onednn, const problem_t *problem, uint8_t *const *buffers) {
    (void)onednn;
    (void)problem;
    (void)buffers;
    return false;
}

bool onednn_run(onednn_t *onednn, int64_t times) {
    (void)onednn;
    (void)times;
    return false;
}

bool onednn_clear_cache(void) {
    return false;
}

void onednn_release(onednn_t *onednn) {
    (void)onednn;
}

void onednn_destroy(onednn_t *onednn) {
    (void)onednn;
}

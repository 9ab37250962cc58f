/* Two threads write one dst. Unless ThreadSanitizer reports that, it cannot see the kernels'
 * stores, and its silence elsewhere means nothing. */
#include <stdio.h>

#include "support/pools.h"

enum { SIDE = 64 };

static float src[SIDE][SIDE], dst[SIDE][SIDE];
static prim_memory_desc_t rows, columns;
static prim_stream_t streams[2];

static void transpose(void *job, size_t part) {
    (void)job;
    if (prim_reorder(streams[part], &(prim_tensor_t){.desc = &rows, .data = src},
                     &(prim_tensor_t){.desc = &columns, .data = dst}, NULL))
        puts(prim_last_error());
}

int main(void) {
    const prim_dim_t dims[] = {SIDE, SIDE};
    prim_engine_t engine;
    return prim_engine_create(&engine, PRIM_CPU, 0) || prim_stream_create(&streams[0], engine) ||
           prim_stream_create(&streams[1], engine) ||
           prim_memory_desc_init_by_tag(&rows, 2, dims, PRIM_F32, "ab") ||
           prim_memory_desc_init_by_tag(&columns, 2, dims, PRIM_F32, "ba") ||
           run_on_new_threads(NULL, 2, transpose, NULL);
}

/* OpenCL's entry point. Each program is one kernel, which the build options choose. */
#include "gpu/ocl/dialect.cl"

#include "gpu/kernels/entry.h"

/* One for each of PRIM_OCL_BUFFERS. */
#define EIGHT(X, n) X(n, 0) X(n, 1) X(n, 2) X(n, 3) X(n, 4) X(n, 5) X(n, 6) X(n, 7)
#define EACH_BUFFER(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2)
#define DECLARE(high, low) , __global uchar *buffer##high##low
#define KEEP(high, low) buffers[8 * high + low] = buffer##high##low;

typedef struct {
    ulong words[PRIM_OCL_TABLE_WORDS];
} prim_table_t;

__kernel __attribute__((reqd_work_group_size(PRIM_THREADS, 1, 1))) void
KERNEL_NAME(const prim_table_t table EACH_BUFFER(DECLARE)) {
    /* Indexing an argument would give each work-item a copy of it in private memory. So constant
     * indices copy the arguments to local memory, once for the group. */
    __local prim_buffer_t buffers[PRIM_OCL_BUFFERS];
    __local ulong words[PRIM_OCL_TABLE_WORDS];
    __local uint4 shared[PRIM_SHARED_BYTES_OF(FAMILY) / PRIM_VECTOR_BYTES];
    const uint thread = (uint)get_local_id(0);
    if (thread == 0) {
        EACH_BUFFER(KEEP)
    }
    PRIM_FOR(quarter, 4) {
        if (thread != quarter * PRIM_THREADS / 4) continue;
        PRIM_FOR(i, PRIM_OCL_TABLE_WORDS / 4) words[4 * i + quarter] = table.words[4 * i + quarter];
    }
    prim_barrier();
    prim_work_t work = {words, buffers, (__local uchar *)shared, 0, thread};
    const prim_variant_t variant = {PIPELINE, LANE_COUNT, {0, 0}};
    /* The grid is capped, so that the copy is amortized. */
    for (uint block = (uint)get_group_id(0); block < PRIM_HEADER(words)->block_count;
         block += (uint)get_num_groups(0)) {
        prim_run_block(&work, words, block, FAMILY, variant);
        if (prim_has_barrier(FAMILY)) prim_barrier();
    }
}

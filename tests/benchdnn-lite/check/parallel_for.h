/* A caller's thread pools, for prim_stream_set_parallel_for. Neither uses its context. */
#ifndef BENCHDNN_PARALLEL_FOR_H
#define BENCHDNN_PARALLEL_FOR_H

#include <prim/prim.h>

/* Runs the parts on new threads that never synchronize with each other, so that ThreadSanitizer
 * sees a race between any two of them. Returns pthread_create's error. */
prim_parallel_for_t run_on_new_threads;
/* Runs them on the calling thread, so that neighbours run in both orders. */
prim_parallel_for_t run_out_of_order;

#endif

/* Finding out how many more threads the process may start, under its limits on tasks and memory. */
#ifndef PRIM_CPU_THREADING_THREAD_PROBE_H
#define PRIM_CPU_THREADING_THREAD_PROBE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts up to max_count threads at once, ends them, and returns how many did start. */
int prim_count_startable_threads(int max_count, size_t stack_bytes);

#ifdef __cplusplus
}
#endif

#endif

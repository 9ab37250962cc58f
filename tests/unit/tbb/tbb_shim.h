/* A caller's own use of TBB. */
#ifndef TESTS_UNIT_TBB_SHIM_H
#define TESTS_UNIT_TBB_SHIM_H

#include <prim/prim.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A task for each part, in an arena of four threads. The context is not used. */
prim_parallel_for_t run_as_tbb_tasks;
/* From inside a task, cancels the group that it belongs to. */
void cancel_tbb_tasks(void);

#ifdef __cplusplus
}
#endif

#endif

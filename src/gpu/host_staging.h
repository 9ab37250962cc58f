/* Moves between the CPU and a device. Each buffer on the host gets a copy in the scratchpad,
 * without its gaps, and the kernels work on that copy. */
#ifndef PRIM_GPU_HOST_STAGING_H
#define PRIM_GPU_HOST_STAGING_H

#include "common/plan.h"

constexpr prim_dim_t PRIM_NOT_STAGED = -1;

typedef struct {
    /* The problem to plan: its staged slots have the packed descriptors. */
    const prim_problem_t *device_problem;
    /* By slot: the scratchpad offset that stands for the handle, a multiple of
     * PRIM_SCRATCHPAD_ALIGNMENT, or PRIM_NOT_STAGED. NULL when the problem is all on the device. */
    const prim_dim_t *scratchpad_offsets;
    const prim_problem_t *host_problem;
} prim_staging_t;

/* Books the copies in plan->scratchpad. */
[[nodiscard]] prim_status_t prim_staging_plan(prim_plan_t *plan, prim_arena_t *arena,
                                              prim_staging_t *staging);
/* Before and after the launches. They do nothing when the problem is all on the device. */
[[nodiscard]] prim_status_t prim_staging_upload(const prim_staging_t *staging,
                                                const prim_call_t *call);
[[nodiscard]] prim_status_t prim_staging_download(const prim_staging_t *staging,
                                                  const prim_call_t *call);

#endif

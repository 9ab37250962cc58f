/* Checking a call's buffers against its problem and against each other. */
#ifndef PRIM_COMMON_BUFFER_VALIDATION_H
#define PRIM_COMMON_BUFFER_VALIDATION_H

#include "common/plan.h"

/* Refuses a handle that is missing, misaligned or lacks the access needed, and the overlaps that
 * doc/concepts.md lists. Sets the flags of `call`. It may allocate from the stream's workspace. */
[[nodiscard]] prim_status_t prim_validate_buffers(const prim_plan_t *plan, prim_call_t *call);

#endif

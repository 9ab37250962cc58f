/* How a kernel reports a bad index to the stream's next wait. */
#ifndef PRIM_GPU_ERROR_RECORD_H
#define PRIM_GPU_ERROR_RECORD_H

#include "gpu/kernels/job.h"

/* PRIM_SUCCESS for an empty record. origin: the message's subject, such as "an earlier call". */
[[nodiscard]] prim_status_t prim_error_record_get_status(const prim_error_record_t *record,
                                                         const char *origin);

#endif

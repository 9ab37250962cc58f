/* Computing int8 compensation in host memory. */
#ifndef PRIM_CPU_QUANTIZE_COMPENSATION_SUMS_H
#define PRIM_CPU_QUANTIZE_COMPENSATION_SUMS_H

#include "common/compensation.h"
#include "cpu/cpu_info.h"

/* Writes one kind of sums from a dst that is complete. handles: by slot. threading: not a worker's.
 */
[[nodiscard]] prim_status_t prim_compute_compensation(const prim_compensation_sums_t *sums,
                                                      void *const *handles, const prim_cpu_t *cpu,
                                                      const prim_threading_t *threading);

#endif

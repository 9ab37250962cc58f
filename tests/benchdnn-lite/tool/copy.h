/* The limit that a move is measured against on the CPU: a plain copy. */
#ifndef BENCHDNN_COPY_H
#define BENCHDNN_COPY_H

#include "timer.h"

/* Seconds for the best of memcpy and streaming stores, on one thread or all, which share the
 * budget. NaN if there is no memory for it. */
double time_host_copy(size_t bytes, const budget_t *budget);

#endif

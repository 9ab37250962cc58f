/* Fills a stream's error record from a kernel, with chosen values. */
#ifndef TESTS_GPU_ERROR_RECORDS_H
#define TESTS_GPU_ERROR_RECORDS_H

#include "gpu/error_record.h"

/* A copy of the record on the test engine. The case owns it. */
prim_memory_t new_error_record(const prim_error_record_t *record);
void enqueue_device_error(prim_stream_t stream, prim_memory_t record);

#endif

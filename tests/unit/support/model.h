/* What a job's buffers hold before it runs, and what they must hold afterwards. */
#ifndef TESTS_UNIT_MODEL_H
#define TESTS_UNIT_MODEL_H

#include "job.h"

void model_fill_images(const job_t *job);

#endif

/* Runs each case in the current mode. */
#ifndef BENCHDNN_RUNNER_H
#define BENCHDNN_RUNNER_H

#include "engines.h"
#include "report.h"
#include "script.h"

/* Starts as {0}. */
typedef struct {
    config_t config;
    engines_t engines;
    report_t report;
    int64_t index;           /* of the current case */
    bool has_missing_engine; /* a case named an engine that could not be opened */
} runner_t;

script_hooks_t create_runner_hooks(runner_t *runner);
void runner_free(runner_t *runner);

#endif

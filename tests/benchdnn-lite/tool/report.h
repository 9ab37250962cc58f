/* Status lines, progress and the closing summary. */
#ifndef BENCHDNN_REPORT_H
#define BENCHDNN_REPORT_H

#include "table.h"

#define FAILURES_REPEATED 10

typedef struct {
    struct tally *first;
} tallies_t;

/* Starts as {0}. */
typedef struct {
    bool quiet; /* of single cases, only failures are printed */
    int64_t statuses[STATUS_COUNT];
    double started, last_progress;
    double create_seconds, execute_seconds;
    double min_ms, mean_ms;   /* summed over the timed cases */
    const char *header_shown; /* the template that it was for; empty for the table */
    table_t table;
    int disturbed_rows;
    int64_t caller_task_count;
    tallies_t impls, skips;
    int failure_count;
    const char *failures[FAILURES_REPEATED];
    arena_t arena;
} report_t;

void report_timing(report_t *report, const timed_case_t *timed);
void report_case(report_t *report, const config_t *config, int64_t index, problem_t *problem,
                 const result_t *result, double seconds);
void report_summary(report_t *report, const config_t *config);
int64_t report_get_count(const report_t *report, status_t first, status_t last);
/* Fails if any write to standard output has failed. */
bool flush_output(void);
void report_free(report_t *report);

#endif

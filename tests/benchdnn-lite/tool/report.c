#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PROGRESS_SECONDS 5

struct tally {
    const char *name;
    int64_t count;
    struct tally *next;
};

static void count_name(report_t *report, tallies_t *tallies, const char *name) {
    struct tally **link = &tallies->first;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = arena_alloc(&report->arena, 1, sizeof **link);
        (*link)->name = arena_printf(&report->arena, "%s", name);
    }
    (*link)->count++;
}

static void print_tallies(const tallies_t *tallies, const char *title) {
    if (tallies->first) printf("%s:\n", title);
    for (const struct tally *tally = tallies->first; tally; tally = tally->next)
        printf("%8" PRId64 "  %s\n", tally->count, tally->name);
}

int64_t report_get_count(const report_t *report, status_t first, status_t last) {
    int64_t count = 0;
    for (status_t status = first; status <= last; status++)
        count += report->statuses[status];
    return count;
}

void report_timing(report_t *report, const timed_case_t *timed) {
    const timing_t *timing = &timed->measurement->prim;
    report->min_ms += 1e3 * timing->min;
    report->mean_ms += 1e3 * timing->total / (double)timing->samples;
    report->disturbed_rows += timed->measurement->disturbed;
    table_add(&report->table, timed);
    const char *template = timed->config->perf_template;
    if (report->quiet && !template) return;
    const char *header = template ? template : "";
    if (!report->header_shown || strcmp(header, report->header_shown) != 0)
        (template ? template_print_header : table_print_header)(timed);
    report->header_shown = header;
    (template ? template_print_row : table_print_row)(timed);
}

/* Lines that reach a terminal are progress enough. */
static void show_progress(report_t *report) {
    double elapsed = get_seconds() - report->started;
    if (elapsed < report->last_progress + PROGRESS_SECONDS) return;
    report->last_progress = elapsed;
    if (!report->quiet && isatty(STDOUT_FILENO)) return;
    fprintf(stderr, "benchdnn-lite: %" PRId64 " cases in %.0f s, %" PRId64 " failed\n",
            report_get_count(report, PASSED, INVALID_ARGUMENTS), elapsed,
            report_get_count(report, FAILED, INVALID_ARGUMENTS));
}

static const char *format_status_line(const config_t *config, int64_t index, problem_t *problem,
                                      const result_t *result, double seconds) {
    arena_t *arena = &problem->arena;
    const char *impl = config->impl ? config->impl : config->global_impl;
    if (result->status >= FAILED && result->impl_count)
        impl = result->impls[result->impl_count - 1];
    const char *reason = *result->reason ? arena_printf(arena, " (%s)", result->reason) : "";
    const char *errors = "";
    if (result->errors)
        errors = arena_printf(arena, " (errors:%" PRId64 " total:%" PRId64 ")", result->errors,
                              result->total);
    return arena_printf(arena, "%" PRId64 ":%s%s%s (%.0f ms) __REPRO: %s", index,
                        get_status_name(result->status), reason, errors, 1e3 * seconds,
                        config_format_reproducer(config, problem, impl));
}

void report_case(report_t *report, const config_t *config, int64_t index, problem_t *problem,
                 const result_t *result, double seconds) {
    report->statuses[result->status]++;
    report->create_seconds += result->create_seconds;
    report->execute_seconds += result->execute_seconds;
    report->caller_task_count += result->caller_task_count;
    bool failed = result->status >= FAILED;
    if (result->status == SKIPPED)
        count_name(report, &report->skips, result->reason);
    else
        for (int i = 0; i < result->impl_count; i++)
            count_name(report, &report->impls, result->impls[i]);

    bool has_row = config_is_timing(config) && result->status == PASSED;
    if (failed || (!report->quiet && !has_row)) {
        const char *line = format_status_line(config, index, problem, result, seconds);
        puts(line);
        if (failed && report->failure_count < FAILURES_REPEATED)
            report->failures[report->failure_count++] = arena_printf(&report->arena, "%s", line);
    }
    show_progress(report);
}

void report_summary(report_t *report, const config_t *config) {
    if (!config->perf_template && report->table.row_count) {
        putchar('\n');
        if (config->sweep_count) table_print_distribution(&report->table);
        table_print_summary(&report->table);
    }
    /* oneDNN's threads spin at barriers, and lose whole time slices on a shared core. */
    if (report->disturbed_rows > report->table.row_count / 10)
        fprintf(stderr,
                "benchdnn-lite: warning: other programs were running during %d of %d rows, so the "
                "times are unreliable\n",
                report->disturbed_rows, report->table.row_count);
    print_tallies(&report->impls, "implementations used");
    print_tallies(&report->skips, "reasons for skipping");
    if (config->threads.kind)
        printf("parts on the caller's threads: %" PRId64 "\n", report->caller_task_count);
    if (report->failure_count) puts("first failures:");
    for (int i = 0; i < report->failure_count; i++)
        printf("  %s\n", report->failures[i]);
    const int64_t *counts = report->statuses;
    printf("tests:%" PRId64 " passed:%" PRId64 " skipped:%" PRId64 " mistrusted:0"
           " unimplemented:%" PRId64 " invalid_arguments:%" PRId64 " failed:%" PRId64
           " listed:%" PRId64 "\n",
           report_get_count(report, PASSED, INVALID_ARGUMENTS),
           report_get_count(report, PASSED, EXECUTED), counts[SKIPPED], counts[UNIMPLEMENTED],
           counts[INVALID_ARGUMENTS], report_get_count(report, FAILED, INVALID_ARGUMENTS),
           counts[LISTED]);
    if (report->table.row_count)
        printf("total perf: min(ms):%g avg(ms):%g\n", report->min_ms, report->mean_ms);
    double total = get_seconds() - report->started;
    printf("total: %.2fs; create: %.2fs; execute: %.2fs; other: %.2fs\n", total,
           report->create_seconds, report->execute_seconds,
           total - report->create_seconds - report->execute_seconds);
}

bool flush_output(void) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL("cannot write to standard output: %s", strerror(errno));
}

void report_free(report_t *report) {
    table_free(&report->table);
    arena_free(&report->arena);
}

/* How a case ended. */
#ifndef BENCHDNN_RESULT_H
#define BENCHDNN_RESULT_H

#include "util.h"

#include <prim/prim.h>

#define MAX_IMPLS 16
#define IMPL_NAME_SIZE 48

typedef enum {
    PASSED,
    INITIALIZED,
    EXECUTED,
    LISTED,
    SKIPPED,
    FAILED, /* this and all below are failures */
    UNIMPLEMENTED,
    INVALID_ARGUMENTS,
    STATUS_COUNT
} status_t;

/* Starts as {0}, which is a pass. */
typedef struct {
    status_t status;
    char reason[512];
    int64_t errors, total; /* elements, after a failed comparison */
    double create_seconds, execute_seconds;
    int64_t caller_task_count; /* parts, or workers' calls, that the caller's threads ran */
    int impl_count;            /* those that ran; a failure is the last one's */
    char impls[MAX_IMPLS][IMPL_NAME_SIZE];
} result_t;

void result_set(result_t *result, status_t status, const char *format, ...) PRINTF_LIKE(3);
/* Ends the case: sets the result, and is false. */
#define CONCLUDE(...) (result_set(__VA_ARGS__), false)
/* Whether a call to the library succeeded. If not, concludes with its message. */
bool result_accept(result_t *result, prim_status_t status);
void result_add_impl(result_t *result, const char *name);
const char *get_status_name(status_t status);

#endif

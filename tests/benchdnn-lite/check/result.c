#include "result.h"

#include <stdarg.h>
#include <stdio.h>

void result_set(result_t *result, status_t status, const char *format, ...) {
    result->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(result->reason, sizeof result->reason, format, args);
    va_end(args);
}

bool result_accept(result_t *result, prim_status_t status) {
    switch (status) {
    case PRIM_SUCCESS: return true;
    case PRIM_UNIMPLEMENTED: return CONCLUDE(result, UNIMPLEMENTED, "%s", prim_last_error());
    case PRIM_INVALID_ARGUMENTS:
        return CONCLUDE(result, INVALID_ARGUMENTS, "%s", prim_last_error());
    default: return CONCLUDE(result, FAILED, "%s", prim_last_error());
    }
}

void result_add_impl(result_t *result, const char *name) {
    if (result->impl_count < MAX_IMPLS)
        snprintf(result->impls[result->impl_count++], IMPL_NAME_SIZE, "%s", name);
}

const char *get_status_name(status_t status) {
    static const char *const names[STATUS_COUNT] = {"PASSED",        "INITIALIZED",      "EXECUTED",
                                                    "LISTED",        "SKIPPED",          "FAILED",
                                                    "UNIMPLEMENTED", "INVALID_ARGUMENTS"};
    return names[status];
}

#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[1024];

void prim_set_error(const char *format, ...) {
    char message[sizeof last_error];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(last_error, message, strlen(message) + 1);
}

/* Declared in <prim/dlpack.h>, which the library builds without. */
PRIM_API void prim_dlpack_set_error(const char *format, ...) {
    char cause[256];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    prim_set_error("DLPack: %s", cause);
}

const char *prim_last_error(void) {
    return last_error;
}

const char *prim_status_get_name(prim_status_t status) {
    switch (status) {
    case PRIM_SUCCESS: return "success";
    case PRIM_INVALID_ARGUMENTS: return "invalid arguments";
    case PRIM_UNIMPLEMENTED: return "unimplemented";
    case PRIM_OUT_OF_MEMORY: return "out of memory";
    case PRIM_RUNTIME_ERROR: return "runtime error";
    }
    return "unknown status";
}

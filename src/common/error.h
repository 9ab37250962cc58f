/* Failures: a status for the caller, and a message for prim_last_error(). */
#ifndef PRIM_COMMON_ERROR_H
#define PRIM_COMMON_ERROR_H

#include <prim/prim.h>

/* The arguments may quote prim_last_error(), to put context around an earlier message. */
__attribute__((cold, format(printf, 1, 2))) void prim_set_error(const char *format, ...);

#define PRIM_FAIL(status, ...) (prim_set_error(__VA_ARGS__), (status))
#define PRIM_INVALID(...) PRIM_FAIL(PRIM_INVALID_ARGUMENTS, __VA_ARGS__)
/* How an implementation rejects a problem, so that the next one is try_status. */
#define PRIM_DECLINE(...) PRIM_FAIL(PRIM_UNIMPLEMENTED, __VA_ARGS__)
#define PRIM_NO_MEMORY(what) PRIM_FAIL(PRIM_OUT_OF_MEMORY, "out of memory for %s", what)

#define PRIM_TRY(call)                                                                             \
    do {                                                                                           \
        const prim_status_t try_status = (call);                                                   \
        if (try_status != PRIM_SUCCESS) return try_status;                                         \
    } while (0)

/* States an invariant of our own, for the reader and the static analyzer. UBSan checks it. */
#define PRIM_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

#define PRIM_REQUIRE(context, pointer)                                                             \
    do {                                                                                           \
        if (!(pointer)) return PRIM_INVALID("%s: %s is NULL", context, #pointer);                  \
    } while (0)

#endif

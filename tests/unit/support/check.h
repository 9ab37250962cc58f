/* Test cases and their checks. A failed check ends the case at once and releases what the case
 * owns, so checks belong on the case's own thread. */
#ifndef TESTS_UNIT_CHECK_H
#define TESTS_UNIT_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <prim/prim.h>

#include "registry.h"

#define TEST(suite, name)                                                                          \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void register_##suite##_##name(void) {                     \
        static test_case_t test = {#suite, #name, __FILE__, __LINE__, suite##_##name, NULL};       \
        test_register(&test);                                                                      \
    }                                                                                              \
    static void suite##_##name(void)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define HERE __FILE__, __LINE__
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

#define FAIL(...) test_fail(HERE, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_INT(actual, expected) check_int(HERE, #actual, (int64_t)(actual), (int64_t)(expected))
#define CHECK_TEXT(actual, expected) check_text(HERE, #actual, actual, expected)
#define CHECK_CONTAINS(actual, part) check_contains(HERE, #actual, actual, part)
#define CHECK_OK(call) ((call) == PRIM_SUCCESS ? (void)0 : FAIL("%s: %s", #call, prim_last_error()))
/* The call fails with this status and leaves a new message that holds each of the parts, which
 * are separated by '|'. */
#define CHECK_FAILS(call, status, parts)                                                           \
    (inject_stale_error(), check_failure(HERE, #call, call, status, parts))
#define CHECK_INVALID(call, parts) CHECK_FAILS(call, PRIM_INVALID_ARGUMENTS, parts)
/* Makes the call once for each of its `count` pointers, with NULL_AT(i, pointer) as NULL on turn
 * i. */
#define CHECK_NEEDS(count, call)                                                                   \
    for (int turn = 0; turn < (count); turn++)                                                     \
    test_note("NULL as pointer %d", turn), CHECK_INVALID(call, "NULL")
#define NULL_AT(i, pointer) (turn == (i) ? NULL : (pointer))

_Noreturn void test_fail(const char *file, int line, const char *pattern, ...) PRINTF_LIKE(3);
_Noreturn void test_skip(const char *reason);
/* Says what the case is doing, for the message of a later failure. */
void test_note(const char *pattern, ...) PRINTF_LIKE(1);

void check_int(const char *file, int line, const char *what, int64_t actual, int64_t expected);
void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected);
void check_contains(const char *file, int line, const char *what, const char *actual,
                    const char *part);
void inject_stale_error(void);
void check_failure(const char *file, int line, const char *what, prim_status_t actual,
                   prim_status_t expected, const char *parts);

#endif

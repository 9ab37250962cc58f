#include "check.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine.h"
#include "owner.h"

#define STALE_TAG "stale?"

static test_case_t *first_test, **list_end = &first_test;
static test_outcome_t outcome;
static jmp_buf end_of_test;
static char note[1024];

void test_register(test_case_t *test) {
    *list_end = test;
    list_end = &test->next;
}

const test_case_t *test_first(void) {
    return first_test;
}

const test_outcome_t *test_run(const test_case_t *test) {
    outcome.verdict = TEST_PASSED;
    note[0] = '\0';
    if (setjmp(end_of_test) == 0) {
        skip_unless_runnable();
        test->body();
    }
    release_since(0);
    close_test_engine();
    return &outcome;
}

void test_fail(const char *file, int line, const char *pattern, ...) {
    char cause[1000];
    va_list values;
    va_start(values, pattern);
    vsnprintf(cause, sizeof cause, pattern, values);
    va_end(values);
    outcome = (test_outcome_t){.verdict = TEST_FAILED, .file = file, .line = line};
    snprintf(outcome.message, sizeof outcome.message, "%s%s%s", cause, note[0] ? "\n  in " : "",
             note);
    longjmp(end_of_test, 1);
}

void test_skip(const char *reason) {
    outcome.verdict = TEST_SKIPPED;
    snprintf(outcome.message, sizeof outcome.message, "%s", reason);
    longjmp(end_of_test, 1);
}

void test_note(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    vsnprintf(note, sizeof note, pattern, values);
    va_end(values);
}

void check_int(const char *file, int line, const char *what, int64_t actual, int64_t expected) {
    if (actual != expected)
        test_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
}

void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected) {
    if (!actual || strcmp(actual, expected) != 0)
        test_fail(file, line, "%s is \"%s\", not \"%s\"", what, actual ? actual : "(NULL)",
                  expected);
}

void check_contains(const char *file, int line, const char *what, const char *actual,
                    const char *part) {
    if (!actual || !strstr(actual, part))
        test_fail(file, line, "%s: \"%s\" lacks \"%s\"", what, actual ? actual : "(NULL)", part);
}

/* Without this, a call that sets no message would pass on the strength of an earlier one. */
void inject_stale_error(void) {
    prim_memory_desc_t md;
    CHECK(prim_memory_desc_init_by_tag(&md, 1, (prim_dim_t[]){1}, PRIM_U8, STALE_TAG) !=
          PRIM_SUCCESS);
    CHECK_CONTAINS(prim_last_error(), STALE_TAG);
}

void check_failure(const char *file, int line, const char *what, prim_status_t actual,
                   prim_status_t expected, const char *parts) {
    const char *message = prim_last_error();
    if (actual != expected)
        test_fail(file, line, "%s gives %s, not %s (%s)", what, prim_status_get_name(actual),
                  prim_status_get_name(expected), actual == PRIM_SUCCESS ? "no message" : message);
    if (!*message || strstr(message, STALE_TAG)) test_fail(file, line, "%s sets no message", what);
    char *rest = format("%s", parts);
    while (rest)
        check_contains(file, line, what, message, strsep(&rest, "|"));
}

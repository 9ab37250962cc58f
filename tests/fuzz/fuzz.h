/* What the fuzz targets share: choices taken from the input, and checks that stop the run. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <prim/prim.h>
#include <stdio.h>
#include <stdlib.h>

#include "util.h"

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding(__FILE__, __LINE__, #condition))
#define REQUIRE_OK(call) REQUIRE((call) == PRIM_SUCCESS)

static inline _Noreturn void report_finding(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s is false. The last error: %s\n", file, line, condition,
            prim_last_error());
    abort();
}

/* Whether a call that may refuse did its work. */
static inline bool is_accepted(prim_status_t status) {
    REQUIRE(status == PRIM_SUCCESS || status == PRIM_INVALID_ARGUMENTS ||
            status == PRIM_UNIMPLEMENTED);
    return status == PRIM_SUCCESS;
}

typedef struct {
    const uint8_t *next, *end;
} input_t;

/* A choice below `count`, which is at most 256. An input that has run out chooses 0. */
static inline int take_choice(input_t *input, int count) {
    return input->next < input->end && count > 0 ? *input->next++ % count : 0;
}

/* A value of either sign at or beside a power of two. */
static inline int64_t take_extreme(input_t *input) {
    const uint64_t power = (uint64_t)1 << take_choice(input, 64),
                   near = power + take_choice(input, 3) - 1;
    return (int64_t)(take_choice(input, 4) == 3 ? 0 - near : near);
}

#endif

/* What the examples share: error handling, and printing and verifying a result. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>

#include <prim/prim.h>

static inline void check(prim_status_t status) {
    if (status == PRIM_SUCCESS) return;
    fprintf(stderr, "%s: %s\n", prim_status_get_name(status), prim_last_error());
    exit(EXIT_FAILURE);
}

/* Prints `rows` rows of `columns` values, and exits if any is not the one expected. */
static inline void show(const char *title, int rows, int columns, const float *actual,
                        const float *expected) {
    int wrong = 0;
    printf("%s\n", title);
    for (int i = 0; i < rows * columns; i++) {
        printf("%7g%s", actual[i], (i + 1) % columns ? "" : "\n");
        wrong += actual[i] != expected[i];
    }
    if (wrong == 0) return;
    fprintf(stderr, "%d values are wrong\n", wrong);
    exit(EXIT_FAILURE);
}

#endif

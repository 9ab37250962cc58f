/* Runs a problem and compares every byte of its outputs, padding, gaps and guards included. */
#ifndef BENCHDNN_CHECK_H
#define BENCHDNN_CHECK_H

#include "instance.h"

/* A source of right answers. */
typedef struct {
    const char *name;
    data_kind_t data;
    /* Writes the outputs' elements; or fails, which is recorded in get_last_failure(). */
    bool (*compute)(const problem_t *problem, uint8_t *const *buffers);
} reference_t;

extern const reference_t oracle;
/* Stands for the library's own first run, which a second must repeat. */
extern const reference_t first_run;

/* Checks the implementations that target selects, up to the first that fails. */
void check_problem(problem_t *problem, const target_t *target, const reference_t *reference,
                   result_t *result);

#endif

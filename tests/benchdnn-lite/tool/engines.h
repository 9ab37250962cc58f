/* The engine that --engine names, opened when a case first needs it. */
#ifndef BENCHDNN_ENGINES_H
#define BENCHDNN_ENGINES_H

#include "config.h"
#include "instance.h"

/* Starts as {0}. */
typedef struct {
    engine_choice_t choice;
    int64_t index;
    target_t target;
} engines_t;

/* Readies engines->target for this problem, or concludes the result. */
bool engines_select(engines_t *engines, const config_t *config, const problem_t *problem,
                    result_t *result);
void engines_close(engines_t *engines);

#endif

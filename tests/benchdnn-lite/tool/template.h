/* --perf-template: one line for each timed case, made of %fields%. */
#ifndef BENCHDNN_TEMPLATE_H
#define BENCHDNN_TEMPLATE_H

#include "measure.h"

typedef struct {
    int64_t index;
    const config_t *config;
    const instance_t *instance;
    const measurement_t *measurement;
    const char *reproducer;
} timed_case_t;

bool template_check(const char *text);
/* These take the template from the case's config. */
void template_print_header(const timed_case_t *timed);
void template_print_row(const timed_case_t *timed);

#endif

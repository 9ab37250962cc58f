/* The readable table of timings, and the figures that sum it up. */
#ifndef BENCHDNN_TABLE_H
#define BENCHDNN_TABLE_H

#include "template.h"

/* Starts as {0}. */
typedef struct {
    struct row *rows;
    int row_count, capacity;
    arena_t arena;
} table_t;

void table_add(table_t *table, const timed_case_t *timed);
void table_print_header(const timed_case_t *timed);
void table_print_row(const timed_case_t *timed);
/* One column, to three digits or more; a dash where there is no figure. */
void table_print_number(double value);
/* Geometric means and the worst rows. */
void table_print_summary(const table_t *table);
/* Percentiles of the ratio to a copy, and reproducers of the worst rows. Reorders the rows. */
void table_print_distribution(table_t *table);
void table_free(table_t *table);

#endif

#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN_COPY_SECONDS 1e-6 /* below it, the ratio only shows the cost of a call */
#define WORST_ROWS 20

typedef struct row {
    double over_copy; /* first, so that rows sort as doubles */
    double seconds, copy, speed_up;
    bool has_f16_or_f8; /* for which oneDNN has only scalar code on most processors */
    const char *label, *reproducer;
} row_t;

static const char *get_label(const timed_case_t *timed, arena_t *arena) {
    const char *name = timed->instance->problem->name;
    return *name ? arena_printf(arena, "%s", name)
                 : arena_printf(arena, "case %" PRId64, timed->index);
}

static bool has_f16_or_f8(const problem_t *problem) {
    for (int i = 0; i < problem->tensor_count; i++) {
        prim_data_type_t type = get_type_id(problem->tensors[i].type);
        if (type == PRIM_F16 || type == PRIM_F8_E4M3 || type == PRIM_F8_E5M2) return true;
    }
    return false;
}

void table_add(table_t *table, const timed_case_t *timed) {
    if (table->row_count == table->capacity) {
        table->capacity = 2 * table->capacity + 64;
        table->rows =
            require_allocation(reallocarray(table->rows, (size_t)table->capacity, sizeof(row_t)));
    }
    const measurement_t *m = timed->measurement;
    table->rows[table->row_count++] =
        (row_t){.over_copy = isnan(m->copy) ? 0 : m->prim.median / m->copy,
                .seconds = m->prim.median,
                .copy = m->copy,
                .speed_up = m->peer / m->prim.median,
                .has_f16_or_f8 = has_f16_or_f8(timed->instance->problem),
                .label = get_label(timed, &table->arena),
                .reproducer = arena_printf(&table->arena, "%s", timed->reproducer)};
}

void table_print_header(const timed_case_t *timed) {
    printf("%-30s %-23s %10s %10s %10s %10s", "problem", "impl", "time, us", "GB/s", "copy, us",
           "x copy");
    if (timed->config->compare) printf(" %10s %10s", "oneDNN, us", "speed-up");
    putchar('\n');
}

void table_print_number(double value) {
    int decimals = (value < 100) + (value < 10) + (value < 1);
    if (isfinite(value))
        printf(" %10.*f", decimals, value);
    else
        printf(" %10s", "-");
}

void table_print_row(const timed_case_t *timed) {
    const measurement_t *m = timed->measurement;
    problem_t *problem = timed->instance->problem;
    printf("%-30s %-23s", get_label(timed, &problem->arena),
           instance_get_impl_name(timed->instance));
    table_print_number(1e6 * m->prim.median);
    table_print_number(1e-9 * (m->bytes_read + m->bytes_written) / m->prim.median);
    table_print_number(1e6 * m->copy);
    table_print_number(m->prim.median / m->copy);
    if (timed->config->compare) {
        table_print_number(1e6 * m->peer);
        table_print_number(m->peer / m->prim.median);
    }
    if (!*problem->name) printf("  %s", timed->reproducer);
    putchar('\n');
}

/* Each of these gives a row's figure, or NaN to leave the row out. */
static double get_copy_ratio(const row_t *row) {
    return row->copy >= MIN_COPY_SECONDS ? row->over_copy : NAN;
}

static double get_speed_up(const row_t *row) {
    return row->speed_up;
}

static double get_speed_up_without_f16(const row_t *row) {
    return row->has_f16_or_f8 ? NAN : row->speed_up;
}

static double get_speed_up_with_f16(const row_t *row) {
    return row->has_f16_or_f8 ? row->speed_up : NAN;
}

static void print_mean(const table_t *table, const char *title, double (*figure)(const row_t *),
                       bool higher_is_better) {
    const row_t *worst = NULL;
    double log_sum = 0;
    int count = 0;
    for (int i = 0; i < table->row_count; i++) {
        const row_t *row = &table->rows[i];
        if (isnan(figure(row))) continue;
        log_sum += log(figure(row));
        count++;
        if (!worst || (figure(row) < figure(worst)) == higher_is_better) worst = row;
    }
    if (!worst) return;
    printf("%s: geometric mean %.2fx over %d rows, worst %.2fx (%s)\n", title, exp(log_sum / count),
           count, figure(worst), worst->label);
}

void table_print_summary(const table_t *table) {
    print_mean(table, "time over a copy's, where that is 1 us or more", get_copy_ratio, false);
    print_mean(table, "speed-up over oneDNN", get_speed_up, true);
    print_mean(table, "speed-up over oneDNN, without f16 and f8", get_speed_up_without_f16, true);
    print_mean(table, "speed-up over oneDNN, f16 and f8 alone", get_speed_up_with_f16, true);
}

static double get_percentile(const table_t *table, int percent) {
    return table->rows[((int64_t)table->row_count * percent + 99) / 100 - 1].over_copy;
}

void table_print_distribution(table_t *table) {
    if (table->row_count == 0) return;
    qsort(table->rows, (size_t)table->row_count, sizeof(row_t), compare_doubles);
    printf("worst rows:\n%10s %10s  reproducer\n", "x copy", "time, us");
    for (int i = table->row_count - 1; i >= 0 && i >= table->row_count - WORST_ROWS; i--) {
        const row_t *row = &table->rows[i];
        printf("%10.2f %10.1f  %s\n", row->over_copy, 1e6 * row->seconds, row->reproducer);
    }
    printf("sweep of %d rows, time over a copy's: median %.2fx, 95th percentile %.2fx\n",
           table->row_count, get_percentile(table, 50), get_percentile(table, 95));
}

void table_free(table_t *table) {
    free(table->rows);
    arena_free(&table->arena);
}

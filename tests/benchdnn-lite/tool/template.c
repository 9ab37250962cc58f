#include "template.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define TEMPLATE_HEAD "perf,%engine%,%impl%,%name%,"
#define TEMPLATE_TAIL ",%Gops%,%+ctime%,%-time%,%-Gflops%,%0time%,%0Gflops%"

/* The names and the enumerators are in the same order. */
static const char field_names[] =
    "engine|driver|impl|name|prb|desc|idx|attr|flags|sdt|ddt|stag|dtag|axis|ctx-init|ctx-exe|"
    "time|bw|ibytes|obytes|iobytes|ctime|cptime|cpdtime|median|copy|peer|clocks|freq|ops|flops";

typedef enum {
    ENGINE,
    DRIVER,
    IMPL,
    NAME,
    PRB,
    DESC,
    IDX,
    ATTR,
    FLAGS,
    SDT,
    DDT,
    STAG,
    DTAG,
    AXIS,
    CTX_INIT,
    CTX_EXE,
    TIME,
    BW,
    IBYTES,
    OBYTES,
    IOBYTES,
    CTIME,
    CPTIME,
    CPDTIME,
    MEDIAN,
    COPY,
    PEER
} field_id_t;

/* %[-|0|+][K|M|G]name% */
typedef struct {
    char statistic;
    double unit;
    const char *name;
    int id;
} field_t;

static bool parse_field(const char *text, field_t *field) {
    static const char units[] = "KMG";
    field->statistic = *text && strchr("-0+", *text) ? *text++ : '\0';
    const char *unit = *text ? strchr(units, *text) : NULL;
    field->unit = unit ? pow(1e3, (double)(unit - units + 1)) : 1;
    field->name = text + (unit != NULL);
    return parse_choice(field->name, field_names, &field->id);
}

bool template_check(const char *text) {
    arena_t arena = {0};
    list_t segments = split_text(&arena, text, '%');
    bool ok = segments.count % 2 == 1 || FAIL("a field lacks its closing %%");
    field_t field;
    for (int i = 1; ok && i < segments.count; i += 2)
        ok = parse_field(segments.items[i], &field);
    arena_free(&arena);
    return ok;
}

static const char *get_template(const timed_case_t *timed) {
    const char *text = timed->config->perf_template;
    if (strcmp(text, "def") == 0) return TEMPLATE_HEAD "%prb%" TEMPLATE_TAIL;
    if (strcmp(text, "csv") != 0) return text;
    if (timed->instance->problem->text.driver->features & HAS_AXIS)
        return TEMPLATE_HEAD "%sdt%,%ddt%,%stag%,%dtag%,%axis%,%attr%,%desc%" TEMPLATE_TAIL;
    return TEMPLATE_HEAD "%sdt%,%ddt%,%stag%,%dtag%,%flags%,%attr%,%desc%" TEMPLATE_TAIL;
}

static double get_statistic(const timing_t *timing, char statistic) {
    if (statistic == '0') return timing->total / (double)timing->samples;
    return statistic == '+' ? timing->max : timing->min;
}

static double get_field_number(const timed_case_t *timed, const field_t *field) {
    const measurement_t *m = timed->measurement;
    const instance_t *instance = timed->instance;
    switch (field->id) {
    case TIME: return 1e3 * get_statistic(&m->prim, field->statistic);
    case BW: return (m->bytes_read + m->bytes_written) / get_statistic(&m->prim, field->statistic);
    case IBYTES: return m->bytes_read;
    case OBYTES: return m->bytes_written;
    case IOBYTES: return m->bytes_read + m->bytes_written;
    case CTIME: return 1e3 * (instance->pd_seconds + instance->primitive_seconds);
    case CPTIME: return 1e3 * instance->primitive_seconds;
    case CPDTIME: return 1e3 * instance->pd_seconds;
    case MEDIAN: return 1e3 * m->prim.median;
    case COPY: return 1e3 * m->copy;
    case PEER: return 1e3 * m->peer;
    default: return 0; /* a move does no arithmetic, and cycles are not counted */
    }
}

/* Strides replace a tag, so the tag alone would name a layout that did not run. */
static const char *describe_layouts(problem_t *problem, side_id_t side) {
    const char *tags = case_get_value(&problem->text, side == SRC ? "stag" : "dtag");
    int first = side == SRC ? 0 : problem->src_count;
    int end = side == SRC ? problem->src_count : problem->tensor_count;
    for (int i = first; i < end; i++)
        if (problem->tensors[i].origin == GIVEN_BY_STRIDES) return "strided";
    return tags;
}

static const char *get_field_text(const timed_case_t *timed, const field_t *field) {
    problem_t *problem = timed->instance->problem;
    switch (field->id) {
    case ENGINE: return config_get_engine_name(timed->config);
    case DRIVER: return problem->text.driver->name;
    case IMPL: return instance_get_impl_name(timed->instance);
    case NAME: return problem->name;
    case PRB: return timed->reproducer;
    case DESC: return problem->shapes;
    case IDX: return arena_printf(&problem->arena, "%" PRId64, timed->index);
    case ATTR: return case_describe(&problem->text, &problem->arena, "attr-", false);
    case DDT: return problem_describe_dst_types(problem);
    case STAG: return describe_layouts(problem, SRC);
    case DTAG: return describe_layouts(problem, DST);
    case FLAGS: return case_get_value(&problem->text, "oflag");
    default: return case_get_value(&problem->text, field->name);
    }
}

/* Spreadsheets may trim blanks, control characters and Unicode spaces before they look for a
 * formula, and some locales accept full-width operators. */
static bool is_formula(const char *text) {
    static const char *const prefixes[] = {"=",      "+",      "-",      "@",
                                           "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
    int64_t number;
    if (parse_integer(text, INT64_MIN, INT64_MAX, &number)) return false;
    if (*text == '\t' || *text == '\r' || *text == '\n') return true;
    for (; *text; text++) {
        for (int i = 0; i < COUNT_OF(prefixes); i++)
            if (starts_with(text, prefixes[i])) return true;
        if (isgraph((unsigned char)*text)) break;
    }
    return false;
}

/* Quotes as RFC 4180 does. An apostrophe keeps a spreadsheet from running the cell as a formula. */
static void print_cell(const char *text) {
    bool formula = is_formula(text);
    bool quoted = formula || strpbrk(text, "\",;\t\r\n");
    if (quoted) putchar('"');
    if (formula) putchar('\'');
    for (; *text; text++) {
        if (*text == '"') putchar('"');
        putchar(*text);
    }
    if (quoted) putchar('"');
}

static void print_value(const timed_case_t *timed, const char *spelling, const field_t *field) {
    (void)spelling;
    if (field->id < TIME) {
        print_cell(get_field_text(timed, field));
        return;
    }
    double number = get_field_number(timed, field) / field->unit;
    if (!isnan(number)) printf(number == floor(number) ? "%.0f" : "%g", number);
}

static void print_heading(const timed_case_t *timed, const char *spelling, const field_t *field) {
    (void)timed;
    char statistic = field->statistic;
    if (statistic) fputs(statistic == '-' ? "min_" : statistic == '0' ? "avg_" : "max_", stdout);
    fputs(spelling + (statistic != 0), stdout);
}

static void print_line(const timed_case_t *timed,
                       void (*print_field)(const timed_case_t *, const char *, const field_t *)) {
    list_t segments = split_text(&timed->instance->problem->arena, get_template(timed), '%');
    for (int i = 0; i < segments.count; i++) {
        field_t field;
        if (i % 2 == 1 && parse_field(segments.items[i], &field))
            print_field(timed, segments.items[i], &field);
        else
            fputs(segments.items[i], stdout);
    }
    putchar('\n');
}

void template_print_header(const timed_case_t *timed) {
    printf("Template entries: %s\n", get_template(timed));
    print_line(timed, print_heading);
}

void template_print_row(const timed_case_t *timed) {
    print_line(timed, print_value);
}

#include "util.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct arena_block {
    struct arena_block *previous;
    max_align_t data[];
};

static char failure[2048];

void *require_allocation(void *pointer) {
    if (pointer) return pointer;
    fputs("benchdnn-lite: out of memory\n", stderr);
    exit(2);
}

void *arena_alloc(arena_t *arena, size_t count, size_t size) {
    struct arena_block *block = require_allocation(calloc(1, sizeof *block + count * size));
    block->previous = arena->last;
    arena->last = block;
    return block->data;
}

char *arena_printf(arena_t *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_free(arena_t *arena) {
    while (arena->last) {
        struct arena_block *block = arena->last;
        arena->last = block->previous;
        free(block);
    }
}

void record_failure(const char *format, ...) {
    char text[sizeof failure];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    memcpy(failure, text, strlen(text) + 1);
}

const char *get_last_failure(void) {
    return failure;
}

list_t split_text(arena_t *arena, const char *text, char separator) {
    list_t list = {.count = 1};
    for (const char *c = text; *c; c++)
        list.count += *c == separator;
    list.items = arena_alloc(arena, (size_t)list.count, sizeof *list.items);
    char *rest = arena_printf(arena, "%s", text);
    for (int i = 0; i < list.count; i++)
        list.items[i] = strsep(&rest, (char[]){separator, 0});
    return list;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || *end) return FAIL("'%s' is not an integer", text);
    if (errno || *value < min || *value > max)
        return FAIL("%s is outside %" PRId64 " to %" PRId64, text, min, max);
    return true;
}

bool parse_real(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value)) return FAIL("'%s' is not a number", text);
    return true;
}

bool parse_choice(const char *text, const char *choices, int *position) {
    *position = 0;
    for (const char *choice = choices; *choice; ++*position) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) return true;
        choice += length + (choice[length] == '|');
    }
    return FAIL("'%s' is not one of %s", text, choices);
}

bool parse_bool(const char *text, bool *value) {
    int position;
    if (!parse_choice(text, "0|1|false|true", &position)) return false;
    *value = position % 2;
    return true;
}

double get_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Allocation, error text and parsing that every part of the tool shares. */
#ifndef BENCHDNN_UTIL_H
#define BENCHDNN_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Ends the program when a small allocation fails. Tensors are allocated elsewhere. */
void *require_allocation(void *pointer);

/* Owns zeroed allocations that are all freed together. Starts as {0}. */
typedef struct {
    struct arena_block *last;
} arena_t;

void *arena_alloc(arena_t *arena, size_t count, size_t size);
char *arena_printf(arena_t *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(arena_t *arena);

/* Records why the current step failed. The arguments may include get_last_failure(). */
void record_failure(const char *format, ...) PRINTF_LIKE(1);
const char *get_last_failure(void);
#define FAIL(...) (record_failure(__VA_ARGS__), false)

typedef struct {
    int count;
    char **items;
} list_t;

/* Keeps empty items, so the list has at least one. */
list_t split_text(arena_t *arena, const char *text, char separator);
bool starts_with(const char *text, const char *prefix);
bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value);
bool parse_real(const char *text, double *value);
/* The position of text among choices such as "nearest|trunc". */
bool parse_choice(const char *text, const char *choices, int *position);
bool parse_bool(const char *text, bool *value);

double get_seconds(void);

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* SplitMix64's mixer. */
static inline uint64_t hash64(uint64_t x) {
    x += 0x9E3779B97F4A7C15U;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}

#endif

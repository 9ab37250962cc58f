#include "kv_cache.h"

#include "table.h"
#include "timer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define HEADS 8
#define HEAD_SIZE 64 /* of f32, for which oneDNN has fast kernels on every processor */
#define ROW_WORDS (HEAD_SIZE / 2)
#define STEPS 16
#define MAX_LENGTH 32768
#define CAPACITY (MAX_LENGTH + STEPS)

typedef uint64_t row_t[ROW_WORDS]; /* one token of one head */

typedef enum {
    COPYING,   /* a concat from one dense cache into another, a token longer */
    IN_PLACE,  /* the same concat between two windows of one cache of full capacity */
    TOKEN_ONLY /* a reorder of the token to its offset in that cache */
} form_t;

typedef struct {
    const char *library, *name;
    const call_path_t *call_path;
    form_t form;
} column_t;

static const column_t columns[] = {
    {"prim", "copying", &prim_immediate, COPYING},
    {"prim", "in place", &prim_immediate, IN_PLACE},
    {"objects", "in place", &prim_objects, IN_PLACE},
    {"oneDNN", "copying", &onednn_objects, COPYING},
    {"oneDNN", "reorder", &onednn_execute_alone, TOKEN_ONLY},
};

typedef struct {
    _Alignas(64) row_t token[HEADS];
    row_t *rows[2]; /* the cache, and where a copy of it goes */
    form_t form;
    int length;
    uint64_t salt; /* new in each round, so that no stale byte is right */
} cache_t;

/* Two normal f32 values, which every library must preserve. */
static uint64_t get_expected_word(const cache_t *cache, int head, int position, int word) {
    uint64_t index = ((uint64_t)head * CAPACITY + (uint64_t)position) * ROW_WORDS + (uint64_t)word;
    return (hash64(cache->salt + index) & 0x9FFFFFFF9FFFFFFFU) | 0x2000000020000000U;
}

static void write_row(const cache_t *cache, int head, int position, uint64_t *row) {
    for (int word = 0; word < ROW_WORDS; word++)
        row[word] = get_expected_word(cache, head, position, word);
}

static uint64_t *get_row(const cache_t *cache, int head, int position) {
    return cache->rows[0][head * (cache->form == COPYING ? cache->length : CAPACITY) + position];
}

static void fill_cache(cache_t *cache, form_t form, int length) {
    cache->form = form;
    cache->length = length;
    cache->salt = hash64(cache->salt);
    for (int head = 0; head < HEADS; head++)
        for (int position = 0; position < length; position++)
            write_row(cache, head, position, get_row(cache, head, position));
}

static bool check_cache(const cache_t *cache) {
    for (int head = 0; head < HEADS; head++) {
        for (int position = 0; position < cache->length; position++) {
            row_t expected;
            write_row(cache, head, position, expected);
            if (memcmp(get_row(cache, head, position), expected, sizeof expected) != 0)
                return FAIL("token %d of head %d is wrong", position, head);
        }
    }
    return true;
}

static const char *describe_step(const cache_t *cache, arena_t *arena) {
    const char *token = arena_printf(arena, "%dx1x%d", HEADS, HEAD_SIZE);
    const char *strides = cache->form == COPYING
                              ? ""
                              : arena_printf(arena, "%dx%dx1", CAPACITY * HEAD_SIZE, HEAD_SIZE);
    if (cache->form == TOKEN_ONLY)
        return arena_printf(arena, "--reorder --dst-strides=%s %s", strides, token);
    return arena_printf(arena, "--concat --dtag=abx --src-strides=%s: --dst-strides=%s %dx%dx%d:%s",
                        strides, strides, HEADS, cache->length, HEAD_SIZE, token);
}

/* Sets the cache up for the next step, and the trial for this one. */
static bool plan_step(cache_t *cache, trial_t *trial) {
    arena_t arena = {0};
    bool ok = trial_init(trial, describe_step(cache, &arena));
    arena_free(&arena);
    row_t *past = cache->rows[0];
    if (cache->form == COPYING) {
        cache->rows[0] = cache->rows[1];
        cache->rows[1] = past;
    }
    row_t *concat[] = {past, cache->token, cache->rows[0]};
    row_t *reorder[] = {cache->token, past + cache->length, NULL};
    for (int i = 0; i < COUNT_OF(concat); i++)
        trial->buffers[i] = (uint8_t *)(cache->form == TOKEN_ONLY ? reorder : concat)[i];
    cache->length++;
    return ok;
}

/* Grows a cache of that length by STEPS tokens, and lowers *best to the median step. */
static bool time_steps(const libraries_t *libraries, const column_t *column, cache_t *cache,
                       int length, double *best) {
    if (!libraries_support(libraries, column->call_path)) return true;
    fill_cache(cache, column->form, length);
    bool ok = libraries_begin_round(libraries);
    double seconds[STEPS];
    for (int step = 0; ok && step < STEPS; step++) {
        for (int head = 0; head < HEADS; head++)
            write_row(cache, head, cache->length, cache->token[head]);
        trial_t trial;
        seconds[step] = plan_step(cache, &trial) ? column->call_path->time(libraries, &trial) : -1;
        ok = seconds[step] >= 0;
        trial_free(&trial);
    }
    if (!ok || !check_cache(cache))
        return FAIL("%s, %s, at length %d: %s", column->library, column->name, length,
                    get_last_failure());
    *best = fmin(*best, compute_median(seconds, STEPS));
    return true;
}

static bool print_length(const libraries_t *libraries, cache_t *cache, int length, int rounds) {
    double medians[COUNT_OF(columns)];
    for (int c = 0; c < COUNT_OF(columns); c++)
        medians[c] = NAN;
    for (int round = 0; round < rounds; round++)
        for (int c = 0; c < COUNT_OF(columns); c++)
            if (!time_steps(libraries, &columns[c], cache, length, &medians[c])) return false;
    printf("%-8d", length);
    for (int c = 0; c < COUNT_OF(columns); c++)
        table_print_number(1e6 * medians[c]);
    putchar('\n');
    return true;
}

static void print_header(void) {
    printf("A step of an f32 KV cache of %d heads of %d, in us: medians over %d steps\n%-8s", HEADS,
           HEAD_SIZE, STEPS, "");
    for (int c = 0; c < COUNT_OF(columns); c++)
        printf(" %10s", columns[c].library);
    printf("\n%-8s", "length");
    for (int c = 0; c < COUNT_OF(columns); c++)
        printf(" %10s", columns[c].name);
    putchar('\n');
}

bool time_kv_cache(const libraries_t *libraries, int rounds) {
    static const int lengths[] = {16, 64, 256, 1024, 4096, 16384, MAX_LENGTH};
    size_t rows = (size_t)HEADS * CAPACITY;
    row_t *storage = aligned_alloc(sizeof(row_t), 2 * rows * sizeof(row_t));
    if (!storage) return FAIL("there is no memory for the caches");
    /* No step should pay for a page's first touch. */
    memset(storage, 0xFF, 2 * rows * sizeof(row_t));
    cache_t cache = {.rows = {storage, storage + rows}};
    print_header();
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(lengths); i++)
        ok = print_length(libraries, &cache, lengths[i], rounds);
    free(storage);
    return ok;
}

/* Times one call on the CPU from nothing to its result: descriptors and objects are made on the
 * clock, and freed off it. A failure is recorded in get_last_failure(). */
#ifndef BENCHDNN_FIRST_RESULT_H
#define BENCHDNN_FIRST_RESULT_H

#include "onednn.h"

#define MAX_TRIAL_TENSORS 5

/* A problem with plain layouts and no attributes, and where its tensors lie. */
typedef struct {
    arena_t arena;
    problem_t problem;
    uint8_t *buffers[MAX_TRIAL_TENSORS];
} trial_t;

/* What a program makes once, whatever its shapes. */
typedef struct {
    prim_engine_t engine;
    prim_stream_t stream;
    onednn_t *onednn; /* NULL unless it is compared */
} libraries_t;

/* A way to get a trial's result. */
typedef struct {
    /* Seconds taken; negative on failure. */
    double (*time)(const libraries_t *libraries, const trial_t *trial);
    bool needs_onednn;
} call_path_t;

extern const call_path_t prim_objects, prim_immediate, onednn_objects;
/* The exception: this one makes its objects off the clock. */
extern const call_path_t onednn_execute_alone;

/* Call libraries_close either way. */
bool libraries_open(libraries_t *libraries, bool with_onednn);
void libraries_close(libraries_t *libraries);
bool libraries_support(const libraries_t *libraries, const call_path_t *call_path);
/* Lets threads go to sleep, and empties oneDNN's cache of primitives. prim keeps none. */
bool libraries_begin_round(const libraries_t *libraries);

/* The text is a driver, options and a problem, as in a reproducer. Call trial_free either way. */
bool trial_init(trial_t *trial, const char *text);
void trial_free(trial_t *trial);

#endif

/* One primitive's problem, written as a literal, and the checks that run it.
 *
 *     CHECK_RUNS(CONCAT, "f32 2x3, s8 2x4 ba", "f16 2x7", .axis = 1);
 *
 * Tensors are written as notation.h says. Values are separated by spaces and run through the
 * tensors of a list in row-major order; "#7fc00000" is a bit pattern. */
#ifndef TESTS_UNIT_PROBLEM_H
#define TESTS_UNIT_PROBLEM_H

#include "buffer.h"
#include "notation.h"

typedef enum {
    REORDER,
    CONCAT,
    STACK,
    SPLIT,
    UNSTACK,
    SLICE,
    MULTI_REORDER,
    PAD,
    TILE,
    BROADCAST
} operation_t;

enum { SRC = PRIM_ARG_SRC(0), DST = PRIM_ARG_DST(0), MAX_QUANTS = 4 };

typedef struct {
    int arg;            /* PRIM_ARG_SCALES(..) or PRIM_ARG_ZERO_POINTS(..) */
    const char *values; /* NULL: generated */
    int mask;
    const char *groups;
    prim_data_type_t type; /* 0: f32 for scales, s32 for zero points */
} quant_t;

#define SCALES(tensor, ...) ((quant_t){.arg = PRIM_ARG_SCALES(tensor), .values = __VA_ARGS__})
#define ZERO_POINTS(tensor, ...)                                                                   \
    ((quant_t){.arg = PRIM_ARG_ZERO_POINTS(tensor), .values = __VA_ARGS__})

typedef struct {
    operation_t operation;
    const char *src, *dst; /* a NULL dst is left to the library */
    int axis;
    int parts; /* outputs of a split or unstack whose dst is NULL */
    const char *begin, *step;
    prim_pad_mode_t pad_mode; /* a pad's value is its second source */
    const char *before, *after, *repeats;

    quant_t quants[MAX_QUANTS];
    float beta;
    bool truncate, no_saturation, user_scratchpad;

    const char *values;   /* of the sources; NULL: generated */
    const uint64_t *bits; /* the same, as bit patterns */
    const char *old;      /* of the outputs before the run; NULL: generated, if beta reads them */
    const char *expect;   /* of the outputs after it; NULL: ask the oracle */
    placement_t placement;
    bool may_refuse; /* execution may refuse, if it then writes nothing */
} problem_t;

#define PROBLEM(...) EXPANDED_PROBLEM(__VA_ARGS__)
#define EXPANDED_PROBLEM(what, from, ...)                                                          \
    (&(problem_t){.operation = what, .src = from, .dst = __VA_ARGS__})
#define CHECK_RUNS(...) check_runs(PROBLEM(__VA_ARGS__))
#define CHECK_REFUSED(parts, ...) check_refused(PROBLEM(__VA_ARGS__), parts)

/* Every implementation, and the immediate call, leaves exactly the right bytes in every buffer:
 * elements, zeroed padding, and everything else as it was. */
void check_runs(const problem_t *problem);
/* Creation and the immediate call both answer PRIM_INVALID_ARGUMENTS, with a message as in
 * CHECK_FAILS, and write nothing. */
void check_refused(const problem_t *problem, const char *parts);
/* The case owns the result. */
prim_primitive_desc_t get_pd(const problem_t *problem);

#endif

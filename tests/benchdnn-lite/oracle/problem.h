/* One case in full: its tensors, their layouts and its attributes. */
#ifndef BENCHDNN_PROBLEM_H
#define BENCHDNN_PROBLEM_H

#include "driver.h"
#include "numbers.h"
#include "options.h"

#define PAD_VALUE 1 /* the source that holds a pad's constant */

typedef enum {
    GIVEN_BY_TAG,
    GIVEN_BY_STRIDES,
    LEFT_TO_LIBRARY, /* the layout has only dims until a primitive descriptor has chosen */
    FLATTENED        /* row-major, and described to the library as a vector */
} layout_origin_t;

/* One argument of the primitive: a source or an output, or a parameter of one. */
typedef struct tensor {
    const type_t *type;
    layout_t layout;
    layout_origin_t origin;
    const char *tag;
    role_t role;
    int arg;   /* PRIM_ARG_... */
    int slot;  /* in the problem's arguments */
    int index; /* in the problem's tensors, of the source or output that this belongs to */
    bool is_written;
    struct tensor *storage; /* the argument in whose buffer this one lies; usually itself */
    bool shares_storage;

    /* Of a source or an output. The pointers are NULL where it has no such attribute. */
    const quant_t *quants[QUANT_ROLE_COUNT];
    const indexing_t *indexing;
    struct tensor *parameters[DATA];
    prim_dim_t position; /* of a subtensor, along the axis of the joined tensor */

    /* Of scales and zero points: the elements that share a value along each dimension. */
    const dims_t *groups;
} tensor_t;

typedef struct problem {
    arena_t arena;
    case_t text;
    const char *name; /* without its quotes; empty if there is none */
    const char *shapes;
    settings_t settings;
    int axis; /* counted from the front */
    int src_count, tensor_count, move_count;
    tensor_t *tensors; /* sources, then outputs */
    int argument_count;
    tensor_t **arguments; /* those tensors, then their parameters */
    bool omits_outputs;   /* the library is passed NULL for them */
} problem_t;

/* Fails on a case that contradicts itself. Call problem_free either way. */
bool problem_init(problem_t *problem, const case_t *text);
void problem_free(problem_t *problem);
/* As --ddt would give them. An `undef` output has source 0's type, whatever --ddt says. */
const char *problem_describe_dst_types(problem_t *problem);
/* "source 2", "output 0", "the scales of output 0" */
const char *problem_name_tensor(problem_t *problem, const tensor_t *tensor);

/* The dims that the primitive sees, which for a table include those of its indices. */
dims_t get_visible_dims(const tensor_t *tensor);

static inline bool is_output(const problem_t *problem, int index) {
    return index >= problem->src_count;
}

static inline size_t get_tensor_bytes(const tensor_t *tensor) {
    return count_bytes(tensor->type, tensor->layout.end);
}

#endif

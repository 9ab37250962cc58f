/* A problem: validated tensors and the list of moves between them. Primitives make problems, and
 * back ends see nothing else. */
#ifndef PRIM_COMMON_PROBLEM_H
#define PRIM_COMMON_PROBLEM_H

#include "common/attr.h"
#include "common/engine.h"
#include "common/feature_set.h"

/* Where a move's indices lie in one tensor: index i of dimension d is at begin[d] + i * step[d],
 * and `position` further along `axis`. */
typedef struct {
    int tensor;                  /* a source's may be PRIM_ZEROS */
    int axis;                    /* -1 for none */
    bool drops_axis;             /* the move has no dimension for `axis`, as in stack */
    uint8_t broadcast_dim_count; /* so many of the move's first dimensions are not the tensor's */
    prim_dim_t position;
    const prim_dim_t *begin, *step; /* NULL for zeros, and for ones */
} prim_window_t;

enum { PRIM_ZEROS = -1 };

/* The same source indices go to `count` positions along a dimension of dst, `step` apart. */
typedef struct {
    prim_dim_t count, step;
} prim_repeat_t;

/* One reorder between two windows. Never empty. */
typedef struct {
    int ndims;
    const prim_dim_t *extents;
    const prim_repeat_t *repeats; /* by dimension; NULL for none */
    prim_window_t window[2];      /* PRIM_SRC, PRIM_DST */
} prim_move_t;

/* The elements that it writes. */
static inline prim_dim_t prim_move_count(const prim_move_t *move) {
    prim_dim_t count = 1;
    for (int d = 0; d < move->ndims; d++)
        count *= move->extents[d] * (move->repeats ? move->repeats[d].count : 1);
    return count;
}

/* One buffer that execution binds: a tensor, or one of its parameters. */
typedef struct {
    const prim_memory_desc_t *md; /* NULL for dense scales and zero points, which have no offset */
    uint64_t fingerprint;
    prim_dim_t first, end;     /* its bytes, from the handle; equal when it is not needed */
    prim_data_type_t type;     /* 0 for a parameter that is absent */
    uint8_t misalignment_mask; /* address bits that must be 0 */
    bool is_output;            /* dst, computed scales or zero points, or compensation */
} prim_slot_t;

static inline void prim_slot_set_span(prim_slot_t *slot, prim_data_type_t type, prim_dim_t first,
                                      prim_dim_t end) {
    slot->type = type;
    slot->first = prim_bytes_floor(first, type);
    slot->end = prim_bytes_ceil(end, type);
    slot->misalignment_mask = (uint8_t)(prim_bytes_ceil(1, type) - 1);
}

static inline void prim_slot_init(prim_slot_t *slot, const prim_memory_desc_t *md, bool is_output) {
    slot->md = md;
    slot->fingerprint = md->private_layout.fingerprint;
    slot->is_output = is_output;
    prim_slot_set_span(slot, md->data_type, md->private_layout.first, md->private_layout.end);
}

struct prim_problem;

/* What is particular to one primitive. */
typedef struct {
    const char *name;
    /* Checks the shapes, resolves the outputs that were left open, and adds the moves. */
    prim_status_t (*lower)(struct prim_problem *problem, prim_arena_t *arena);
    /* The benchdnn-lite options and dims that only this primitive knows. */
    void (*print)(const struct prim_problem *problem, prim_text_t *text);
    bool has_parts[2]; /* by side: its tensors lie along an axis of the other side's only one */
    bool accepts_indices[2]; /* by side */
    bool has_own_indices[2]; /* by side: its only tensor takes details.indices, as in gather */
} prim_operation_t;

/* The arguments that only some primitives have. Lists go by dimension. */
typedef union {
    struct {
        const prim_dim_t *begin, *step;
    } slice;
    struct {
        prim_pad_mode_t mode;
        const prim_dim_t *before, *after;
    } pad;
    const prim_dim_t *repeats;
    prim_indices_t indices; /* valid only while the problem is being built */
} prim_details_t;

/* Tensors are numbered sources first, then outputs. */
typedef struct prim_problem {
    const prim_operation_t *operation;
    prim_engine_t engine;         /* runs it */
    prim_engine_t side_engine[2]; /* hold the sources, and the outputs, with their parameters */
    int count[2];                 /* of sources, and of outputs */
    int axis;
    prim_details_t details;

    int tensor_count, slot_count;
    prim_slot_t *slots; /* at prim_slot_index(), up to the last role that any tensor has */
    /* Scales and zero points, indexed like slots. NULL when only the tensors have slots. */
    prim_parameter_t *parameters;
    prim_options_t options;
    unsigned features; /* the PRIM_FEATURE_* bits that an implementation needs for it */
    int move_count;
    prim_move_t *moves;             /* by output, then by source, with zeros last */
    const prim_indices_t **indices; /* by tensor, NULL where it has none; NULL when none has */

    /* Each is NULL without its feature. */
    const struct prim_problem *rows; /* see index_loop.h */
    const struct prim_index_loop *index_loops;
    struct prim_scale_rules *scale_rules;              /* see scale_groups.h */
    const struct prim_compensation_sums *compensation; /* see compensation.h */
} prim_problem_t;

static inline const prim_indices_t *prim_problem_get_indices(const prim_problem_t *problem,
                                                             int tensor) {
    return problem->indices ? problem->indices[tensor] : nullptr;
}

/* The problem whose moves are lowered to nests. */
static inline const prim_problem_t *prim_problem_get_rows(const prim_problem_t *problem) {
    return problem->rows ? problem->rows : problem;
}

/* A copy with its own slots and parameters, and without indices, scale rules or compensation, for
 * a problem that has parameters. NULL when out of memory. */
prim_problem_t *prim_problem_derive(const prim_problem_t *problem, prim_arena_t *arena);

/* Whether an input slot and an output slot, if they have the same handle, are one table on both
 * sides of a move. That overlap is valid, as execution checks the rows. */
bool prim_problem_may_share_table(const prim_problem_t *problem, int input_slot, int output_slot);

/* One side of a call. */
typedef struct {
    int count;
    const prim_memory_desc_t *const *mds; /* for a primitive descriptor; NULL leaves them open */
    const prim_tensor_t *tensors;         /* for an immediate call */
    prim_engine_t engine;
} prim_side_t;

/* A call's arguments, unchecked. */
typedef struct {
    const prim_operation_t *operation;
    prim_side_t side[2];
    int axis;
    prim_details_t details;
    prim_primitive_attr_t attr;
} prim_request_t;

/* With `keep`, the problem copies all that it refers to into the arena, engines aside. */
prim_status_t prim_problem_init(prim_problem_t *problem, const prim_request_t *request, bool keep,
                                prim_arena_t *arena);

static inline int prim_tensor_index(const prim_problem_t *problem, int side, int index) {
    return side == PRIM_SRC ? index : problem->count[PRIM_SRC] + index;
}

/* The first move between two tensors, or NULL. */
const prim_move_t *prim_problem_find_move(const prim_problem_t *problem, int src, int dst);

/* The side whose tensors may lie side by side in one of the other: the sources, unless there are
 * several outputs. */
static inline int prim_problem_get_parts_side(const prim_problem_t *problem) {
    return problem->count[PRIM_DST] > 1 ? PRIM_DST : PRIM_SRC;
}

static inline int prim_slot_index(const prim_problem_t *problem, int role, int tensor) {
    return role * problem->tensor_count + tensor;
}

/* -1 for an argument that the problem lacks. */
static inline int prim_slot_of_arg(const prim_problem_t *problem, prim_arg_t arg) {
    if (arg.index >= problem->count[arg.side]) return -1;
    const int slot =
        prim_slot_index(problem, arg.role, prim_tensor_index(problem, arg.side, arg.index));
    return arg.role == PRIM_DATA || (slot < problem->slot_count && problem->slots[slot].type) ? slot
                                                                                              : -1;
}

prim_arg_t prim_arg_of_slot(const prim_problem_t *problem, int slot);

/* During lowering it is NULL, or `any`, for an output that was left open, and a table has the dims
 * that the primitive sees. */
static inline const prim_memory_desc_t *prim_problem_md(const prim_problem_t *problem, int side,
                                                        int index) {
    return problem->slots[prim_tensor_index(problem, side, index)].md;
}

/* role: PRIM_SCALES or PRIM_ZERO_POINTS. NULL when absent. */
static inline const prim_parameter_t *prim_problem_parameter(const prim_problem_t *problem,
                                                             int role, int tensor) {
    if (!problem->parameters) return NULL;
    const prim_parameter_t *found = &problem->parameters[prim_slot_index(problem, role, tensor)];
    return found->type ? found : NULL;
}

/* Puts the slot's name before the last message, and returns PRIM_INVALID_ARGUMENTS. */
prim_status_t prim_prefix_slot_error(const prim_problem_t *problem, int slot);

/* ---- For lowering. There is room for a move for each source, or for each output. ---- */

/* Checks that an output has these dims. An open one gets them, with source 0's type unless it has
 * its own, and the layout of `model`, or row-major for NULL. */
prim_status_t prim_problem_resolve_output(prim_problem_t *problem, int index, int ndims,
                                          const prim_dim_t *dims, const prim_memory_desc_t *model,
                                          prim_arena_t *arena);
/* Replaces a list with a copy in the arena. name: the argument's, should it be NULL. */
prim_status_t prim_copy_list(const prim_dim_t **list, int count, const char *name,
                             prim_arena_t *arena);
/* Likewise a descriptor. It shares `previous`, which may be NULL, if that is the same, as in a
 * stack of thousands. */
prim_status_t prim_copy_md(const prim_memory_desc_t **md, const prim_memory_desc_t *previous,
                           prim_arena_t *arena);
/* Adds a move of all of one tensor, unless that is empty. `other` is the opposite side's window. */
void prim_problem_add_move(prim_problem_t *problem, int side, int index, prim_window_t other);

/* "2x3:4x3", of source 0 and output 0. */
void prim_problem_print_both_dims(const prim_problem_t *problem, prim_text_t *text);

/* ---- The two ways in ---- */

prim_status_t prim_create_descriptor(prim_primitive_desc_t *pd, const prim_request_t *request);
/* Fills in the request's engines from the stream. */
prim_status_t prim_run_immediately(prim_stream_t stream, prim_request_t *request);

#endif

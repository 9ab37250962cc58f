/* Loop nests: a box split at block edges until every operand's offset is linear in every loop. */
#ifndef PRIM_COMMON_LOOP_NEST_H
#define PRIM_COMMON_LOOP_NEST_H

#include "common/loop/lower.h"

/* Every loop has an extent of 2 or more, and no tensor has 2^60 elements. */
enum { PRIM_MAX_LOOPS = 60 };

/* How one iteration of a loop advances the source or dst. Only fusion creates the kinds after the
 * first, and their stride is 0. 32 bits wide, so that prim_loop_t has no padding. */
typedef enum : int32_t {
    PRIM_LOOP_STRIDED,     /* by its stride */
    PRIM_LOOP_NEXT_TENSOR, /* to the tensor and offset of the next fused nest */
    PRIM_LOOP_NEXT_PLANE,  /* each fused nest's tensor by that nest's own outer stride */
} prim_loop_kind_t;

typedef struct {
    prim_dim_t extent;
    prim_dim_t stride[PRIM_OPERANDS]; /* in elements; 0 for an absent operand */
    prim_loop_kind_t kind[2];         /* by side */
} prim_loop_t;

static inline bool prim_loop_is_strided(const prim_loop_t *loop) {
    return (loop->kind[PRIM_SRC] | loop->kind[PRIM_DST]) == PRIM_LOOP_STRIDED;
}

typedef struct {
    prim_transfer_t transfer;
    prim_dim_t offset[PRIM_OPERANDS]; /* in elements, from each handle */
    int loop_count;
    prim_loop_t loops[PRIM_MAX_LOOPS]; /* innermost first */
} prim_nest_t;

/* The bytes of a nest that are in use. */
static inline size_t prim_nest_size(const prim_nest_t *nest) {
    return offsetof(prim_nest_t, loops) + (size_t)nest->loop_count * sizeof *nest->loops;
}

static inline void prim_nest_copy(prim_nest_t *to, const prim_nest_t *from) {
    memcpy(to, from, prim_nest_size(from));
}

/* Drops unit loops, makes dst strides positive and ascending, and merges contiguous loops. A loop
 * that is not strided in dst sorts last. One that is not strided on both sides is never merged,
 * and must not have a negative dst stride. */
void prim_nest_normalize(prim_nest_t *nest);
void prim_nest_reverse_loop(prim_nest_t *nest, int loop_index);
/* Keeps the first `kept_count` iterations of a loop in `nest`, and gives `remainder` the others.
 * Neither is normalized. For a loop that is not strided, the caller advances the fused nests. */
void prim_nest_split(prim_nest_t *nest, int loop_index, prim_dim_t kept_count,
                     prim_nest_t *remainder);
/* Rewrites a 4-bit copy or padding as u8, if all its rows are whole bytes. Returns whether it did.
 * The nest is normalized before and after. */
bool prim_nest_pair_nibbles(prim_nest_t *nest);
prim_dim_t prim_nest_count(const prim_nest_t *nest);
/* The lowest element offset of an operand, and one past the highest. */
void prim_nest_span(const prim_nest_t *nest, int operand, prim_dim_t *first, prim_dim_t *end);
/* A plain copy with the same strides on both sides: a no-op if the addresses agree too. */
bool prim_nest_may_be_in_place(const prim_nest_t *nest);

/* The nest is normalized, and the visitor may change it. */
typedef prim_status_t prim_nest_visitor_t(void *context, prim_nest_t *nest);

/* Declines a box that falls into more nests than any real layout needs. */
prim_status_t prim_box_visit_nests(const prim_box_t *box, prim_nest_visitor_t *visit,
                                   void *context);
/* The nests of prim_visit_boxes(). */
prim_status_t prim_visit_nests(const prim_problem_t *problem, prim_nest_visitor_t *visit,
                               void *context);

#endif

/* A task is a kernel and the loops around it. The kernel's work item may be a byte, a run, a row of
 * lanes or a tile. Work items are numbered through the loops, innermost first, so that any range of
 * them can go to a thread. */
#ifndef PRIM_CPU_TASK_H
#define PRIM_CPU_TASK_H

#include "common/loop/nest.h"

/* Where a work item lies. Offsets count elements, and a plain copy's elements are bytes. The
 * subtensors of an interleave have no common base: their offset counts rows of the given plane. */
typedef struct {
    char *base[PRIM_OPERANDS];
    prim_dim_t offset[PRIM_OPERANDS];
    prim_dim_t plane;
    void *const *handles; /* by slot, for the kernels that access several tensors on one side */
} prim_cursor_t;

typedef struct prim_task prim_task_t;

/* Does inner_count x outer_count work items of the task's first two loops. */
typedef void prim_kernel_t(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                           prim_dim_t outer_count);

typedef enum : uint8_t {
    PRIM_TASK_COPY, /* the kinds of runs come first, and index prim_isa_t.runs */
    PRIM_TASK_ZERO,
    PRIM_TASK_SPLAT,
    PRIM_TASK_REVERSE,
    PRIM_TASK_BATCHED_COPY,
    PRIM_TASK_TRANSPOSE,
    PRIM_TASK_NIBBLE_TRANSPOSE,
    PRIM_TASK_SHUFFLE,
    PRIM_TASK_CONVERT,
    PRIM_TASK_CONVERT_ELEMENTS,
    PRIM_TASK_COPY_NIBBLES,
    PRIM_TASK_PIPELINE,
} prim_task_kind_t;

constexpr prim_dim_t PRIM_NEVER_IN_PLACE = INT64_MIN;

struct prim_task {
    prim_kernel_t *kernel;
    prim_task_t *next;
    union { /* by kind; kernel_table.h describes them */
        struct {
            prim_dim_t run_bytes;
            int element_bytes;
        };
        const struct prim_copy_entry *copy_entries;
        const struct prim_transpose *transpose;
        const struct prim_nibble_transpose *nibble_transpose;
        const struct prim_shuffle *shuffle;
        const prim_conversion_t *conversion;
        const struct prim_pipeline *pipeline;
    };
    prim_dim_t item_count;        /* in all the loops */
    prim_dim_t grain_size;        /* ranges of work items start on multiples of it */
    prim_dim_t in_place_distance; /* dst's handle less the source's, in nibbles, for a no-op */
    prim_dim_t cost;              /* of its nest, on the nest's first task */
    prim_dim_t first_plane, plane_stride; /* of an interleave, whose second loop is the planes */
    /* Bytes to the next tile's source, which a conversion fetches while it computes; or 0. */
    prim_dim_t src_prefetch_offset;
    int operand_count, loop_count;
    prim_task_kind_t kind;
    bool use_nontemporal_stores; /* for whole lines of dst */
    uint8_t prefetch_mask;       /* the sides that are expected to miss the L2 cache */
    int slot[PRIM_OPERANDS];
    prim_dim_t offset[PRIM_OPERANDS];
    prim_loop_t loops[]; /* at least two; those past loop_count have extent 1 */
};

#endif

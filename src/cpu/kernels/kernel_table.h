/* What the planner and the kernels agree on: each kernel's work item and tables, and one ISA's set.
 */
#ifndef PRIM_CPU_KERNELS_KERNEL_TABLE_H
#define PRIM_CPU_KERNELS_KERNEL_TABLE_H

#include "cpu/task.h"

enum {
    PRIM_CACHE_LINE = 64,
    PRIM_WIDEST_VECTOR = 64,
    PRIM_LANE_BYTES = 16, /* a vector's 128-bit lane, which transposes one micro-tile */
    PRIM_WIDTHS = 4,      /* elements of 1, 2, 4 and 8 bytes */
};

/* ---- Runs. The work item is task->run_bytes contiguous bytes. ---- */

typedef enum {
    PRIM_RUN_COPY = PRIM_TASK_COPY,
    PRIM_RUN_ZERO = PRIM_TASK_ZERO,
    PRIM_RUN_SPLAT = PRIM_TASK_SPLAT, /* repeats one element of task->element_bytes */
    PRIM_RUN_MODES
} prim_run_mode_t;

/* A run under 2^PRIM_RUN_CLASSES bytes is one move of a power of two, or two that overlap. */
enum { PRIM_RUN_CLASSES = 7 };

/* Bytes. Unless they are whole lines, shorter runs are too much head and tail to stream. */
enum { PRIM_SHORTEST_STREAM = 1024 };

typedef struct {
    prim_kernel_t *exact[PRIM_RUN_CLASSES], *overlapped[PRIM_RUN_CLASSES];
    /* Longer ones, by whether they bypass the cache. With task->run_bytes 0, the work item is a
     * byte and the first loop is the run. */
    prim_kernel_t *looped[2];
} prim_run_kernels_t;

/* ---- Batched copies. The work item is one of many small runs, each between its own tensors. ----
 */

typedef struct prim_copy_entry {
    int slot[2]; /* by side */
    prim_dim_t offset[2], bytes;
} prim_copy_entry_t;

static inline char *prim_copy_entry_get_address(const prim_copy_entry_t *entry, int side,
                                                void *const *handles) {
    return (char *)handles[entry->slot[side]] + entry->offset[side];
}

/* ---- Interleaves: narrow subtensors, side by side in each row of the joined tensor. ---- */

enum { PRIM_MAX_LANES = 128, PRIM_ZERO_LANE = -1 };

/* One element of each row. All three are in bytes, in the lane's own tensor. */
typedef struct {
    int slot; /* or PRIM_ZERO_LANE, for padding */
    prim_dim_t offset, row_stride, plane_stride;
} prim_lane_t;

/* Such as a pad's value. */
static inline bool prim_lane_is_constant(const prim_lane_t *lane) {
    return lane->slot != PRIM_ZERO_LANE && lane->row_stride == 0 && lane->plane_stride == 0;
}

typedef struct {
    int slot, type;
    prim_dim_t offset; /* in elements */
} prim_lane_value_t;

typedef struct {
    int side; /* of the subtensors */
    int lane_count, lane_bytes;
    /* By operand: where each lane's own scale or zero point is. NULL if they share one. */
    const prim_lane_value_t *parameters[PRIM_OPERANDS];
    const struct prim_shuffle *shuffle; /* NULL where it is transposed instead */
    prim_lane_t lanes[];
} prim_lane_table_t;

static inline prim_dim_t prim_lane_get_offset(const prim_lane_t *lane, prim_dim_t row,
                                              prim_dim_t plane) {
    return lane->offset + row * lane->row_stride + plane * lane->plane_stride;
}

/* ---- Transposes. The work item is a tile: each row of one side is a column of the other. ---- */

enum { PRIM_LONGEST_TILE_ROW = 2048 }; /* bytes */

typedef struct prim_transpose {
    int row_count[2];          /* by side */
    const prim_dim_t *rows[2]; /* byte offsets from the tile's start; NULL for subtensors */
    const prim_lane_table_t *lane_table;
    bool is_regular[2];  /* evenly spaced rows, which measured 15% faster without their table */
    bool writes_lines;   /* a whole line of each dst row at a time, from more source rows at once */
    bool prefetches_dst; /* each row's next line, before an ordinary store */
    int gathered_pitch;  /* if not 0, source rows are first copied into a buffer, this far apart */
    bool follows_dst; /* when streaming: finish a few dst rows at a time, not a few source rows */
    /* Source rows shorter than PRIM_LANE_BYTES are read past their end, but never past this offset.
     */
    prim_dim_t src_end;
    prim_dim_t src_prefetch_offset; /* to the next tile, which a non-temporal one fetches; or 0 */
    prim_dim_t farthest_row;        /* the highest of the source's */
    int element_bytes;              /* for the skewed kernel, and the one for any width */
    /* For the skewed kernel. The previous tile along dst's rows wrote up to their first cache
     * lines; and this tile reads a line's worth of further source rows, to write up to the next
     * tile's. */
    bool skips_head, completes_tail;
} prim_transpose_t;

/* Of 4-bit elements, to rows of whole bytes. Rows fill a vector on both sides. The kernel takes the
 * tile's size in stack. */
typedef struct prim_nibble_transpose {
    prim_transpose_t bytes; /* of pairs of source rows, at one parity; it lists no rows */
    int parity_count;       /* 2, or 1 if only every other element of a source row is moved */
    prim_dim_t pitch[2];    /* in elements, by side */
} prim_nibble_transpose_t;

/* ---- Shuffles. The work item is a pattern: a few bytes that repeat along a row of dst. ----
 *
 * Each step builds one vector of dst, by shuffling bytes from a few windows of the sources. */

enum { PRIM_MAX_TERMS = 16, PRIM_UNROLLED_TERMS = 8, PRIM_SHUFFLE_ZERO = 0x80 };
/* With more terms, only the kernel for any number takes constants. */
enum { PRIM_UNROLLED_TERMS_WITH_CONSTANTS = 2 };

typedef struct {
    prim_lane_t window;
    prim_dim_t upper_offset; /* when split: the window for the upper half of the vector */
    uint8_t mask[PRIM_WIDEST_VECTOR];
} prim_term_t;

typedef struct prim_shuffle {
    prim_kernel_t *kernel;
    int pattern_bytes, step_repeats, term_count;
    bool is_interleave; /* else there is a single source, at the cursor */
    bool has_constants; /* bytes that no window holds, since every repeat reads the same address */
    /* Windows read bytes that the step does not use, and a vector may end inside a repeat. So steps
     * go forward from the row's start while `span` repeats are left, and the rest is done backward
     * from its end. Both stay within what the row itself reads. */
    struct {
        prim_dim_t span;
        const prim_term_t *terms;
    } forward, backward;
    const prim_lane_t *bytes; /* each byte of the pattern, for rows too short for a step */
} prim_shuffle_t;

/* False when the two directions cannot cover a row of this many repeats. */
static inline bool prim_shuffle_count_steps(const prim_shuffle_t *shuffle, prim_dim_t repeats,
                                            int vector_bytes, prim_dim_t *forward,
                                            prim_dim_t *backward) {
    if (repeats < shuffle->forward.span) return false;
    const prim_dim_t step_bytes = (prim_dim_t)shuffle->step_repeats * shuffle->pattern_bytes;
    *forward = (repeats - shuffle->forward.span) / shuffle->step_repeats + 1;
    prim_dim_t left = repeats * shuffle->pattern_bytes - (*forward - 1) * step_bytes - vector_bytes;
    for (*backward = 0; left > 0; ++*backward)
        left -= *backward ? step_bytes : vector_bytes;
    return *backward == 0 ||
           (*backward - 1) * shuffle->step_repeats + shuffle->backward.span <= repeats;
}

/* ---- Conversions. The work item is an element. ----
 *
 * The first loop is contiguous in the source and dst, which do not overlap. Parameters may have any
 * type and strides. A 4-bit row may start or end inside a byte, and then rewrites that whole byte.
 * The kernel uses at most 16 KiB of stack. */

static inline int prim_get_native_parameter_type(int type) {
    return prim_type_is_integer(type) ? PRIM_S32 : PRIM_F32;
}

/* The bits of `count` parameters in their native type. */
void prim_read_parameters(uint32_t *values, const char *base, prim_dim_t offset, prim_dim_t stride,
                          int count, int type);

typedef struct prim_isa {
    const char *name;                /* the implementation's */
    const struct prim_isa *narrower; /* for shapes that do not fill this one's vectors */
    int vector_bytes;
    int shuffle_unit;               /* 1, or 2 if a shuffle moves aligned pairs of bytes */
    int window_bytes;               /* that one shuffle selects from */
    const prim_run_kernels_t *runs; /* by prim_run_mode_t */
    prim_kernel_t *batched_copy;    /* the offset is an index into task->copy_entries */
    /* Runs of two or more elements, from the source's lowest byte. Elements have 2 to 16 bytes to
     * be repeated, and 1, 2, 4 or 8 to be reversed. */
    prim_kernel_t *splat_any_width, *reverse;
    /* By log2 of the width. dst rows fill a vector, in all but the narrowest ISA. */
    prim_kernel_t *const *transpose;
    /* Elements of 3 to 16 bytes, and any number of rows, listed on both sides. */
    prim_kernel_t *transpose_any_width;
    /* Non-temporal stores at any alignment, for 1, 2, 4 or 8 bytes, with 25 KiB of stack. Source
     * rows are regular and fill a lane. dst rows have 64 to 1024 bytes, a multiple of 64 if the
     * tile completes its tail. */
    prim_kernel_t *transpose_skewed;
    prim_kernel_t *transpose_nibbles;
    /* By whether each half of a vector has its own window, then by terms, or 0 for any number. */
    prim_kernel_t *const (*shuffle)[PRIM_UNROLLED_TERMS + 1];
    prim_kernel_t *convert;
    const struct prim_range_kernels *range_kernels; /* see range_kernels.h */
    void (*fence_non_temporal_stores)(void);
} prim_isa_t;

/* The widest ISA that the CPU has and PRIM_MAX_ISA allows. */
prim_status_t prim_isa_choose(const prim_isa_t **isa);

/* Any conversion with any strides, one element at a time. */
prim_kernel_t prim_convert_elements;
/* Copies, or zeroes, single nibbles. */
prim_kernel_t prim_copy_nibbles, prim_zero_nibbles;

#endif

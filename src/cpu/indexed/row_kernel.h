/* What is done at each position of an index loop: one nest, called a row here, at the offsets of a
 * batch of positions. */
#ifndef PRIM_CPU_INDEXED_ROW_KERNEL_H
#define PRIM_CPU_INDEXED_ROW_KERNEL_H

#include "cpu/indexed/row_copy.h"
#include "cpu/planner/subplan.h"

constexpr int PRIM_BATCH_ROWS = 256;
constexpr int PRIM_ROW_STAGING_BYTES = 8192;

/* Offsets count bytes, but elements for an operand in odd_mask. */
typedef struct {
    int row_count;
    bool has_consecutive_positions;
    char *base[PRIM_OPERANDS];
    prim_dim_t origin[PRIM_OPERANDS];                   /* added to every row's offset */
    prim_dim_t offsets[PRIM_OPERANDS][PRIM_BATCH_ROWS]; /* for the operands in varying_mask */
} prim_row_batch_t;

/* How the rows of a task differ. Masks have a bit for each operand. */
typedef struct {
    unsigned varying_mask;   /* its offset differs between rows; always the source and dst */
    unsigned scattered_mask; /* it follows an index into a table that is not cached */
    unsigned odd_mask;       /* it has 4 bits, and a row's offset may be odd */
    prim_dim_t
        position_stride[PRIM_OPERANDS]; /* elements, if it is linear in the position; else 0 */
    prim_dim_t row_count;
    bool may_repeat_dst; /* two rows may have the same dst offset */
} prim_row_variation_t;

typedef enum {
    PRIM_ROWS_COPY,       /* bytes, in a few runs */
    PRIM_ROWS_STAGED,     /* short rows: packed into buffers, converted together, and copied out */
    PRIM_ROWS_ACCUMULATE, /* short f32 rows with beta, which may depend on earlier rows */
    PRIM_ROWS_SUBPLAN     /* anything else, one row at a time */
} prim_row_method_t;

typedef struct {
    prim_row_method_t method;
    prim_row_variation_t variation;
    prim_conversion_t conversion;
    prim_dim_t cost; /* of one row */
    bool converts, is_per_element;
    prim_row_copy_t copy;   /* for PRIM_ROWS_COPY and PRIM_ROWS_ACCUMULATE */
    prim_subplan_t subplan; /* of one row, or of the staging buffers */
    const struct prim_row_staging *staging;
    const struct prim_row_prefetch *prefetch; /* for PRIM_ROWS_SUBPLAN; may be NULL */
} prim_row_kernel_t;

/* The nest is normalized, and may be changed. */
[[nodiscard]] prim_status_t prim_plan_row_kernel(prim_row_kernel_t *kernel, const prim_cpu_t *cpu,
                                                 prim_nest_t *nest,
                                                 const prim_row_variation_t *variation,
                                                 bool runs_once, prim_arena_t *arena);
/* Rows take effect in order. */
void prim_run_row_kernel(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch,
                         const prim_tuning_t *tuning);

/* ---- Shared by the two functions above ---- */

typedef struct prim_row_staging {
    int capacity; /* rows */
    struct prim_staged_operand {
        prim_row_copy_t copy; /* into the buffer; no runs for an operand that is not staged */
        prim_dim_t buffer_offset, row_bytes;
        const prim_dim_t *row_offsets;
        bool is_contiguous; /* consecutive positions are one run */
    } operands[PRIM_OPERANDS];
    prim_row_copy_t write_back; /* from dst's buffer */
} prim_row_staging_t;

constexpr int PRIM_MAX_PREFETCHED_LINES = 16;

/* The first cache lines of a row, by side. */
typedef struct prim_row_prefetch {
    int distance, line_count[2];
    prim_dim_t line_offsets[2][PRIM_MAX_PREFETCHED_LINES];
} prim_row_prefetch_t;

#endif

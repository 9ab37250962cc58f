/* Indexed moves, for back ends with PRIM_FEATURE_INDICES.
 *
 * An offset is a sum over dimensions. So an indexed move is ordinary nests over the dimensions that
 * no index tensor covers, inside one loop over the positions in the others:
 *
 *     for each position below position_count, in order:
 *         for each side that has indices:
 *             row[side] = prim_resolve_index(the index at prim_get_index_number(position))
 *         run the move's nests, with each operand's offset increased by
 *             by_position[operand](position) + by_row[operand](row[the operand's side])
 *
 * A position whose dst row is padding is skipped. For a source row, see index_value.h.
 *
 * The nests are those of problem->rows, an ordinary problem with the same slots and as many moves,
 * so that prim_visit_nests and every planner work on it. Its move m has the loop
 * problem->index_loops[m]. Its padding nests lie outside the loops and run once; a table has none.
 * The moves of the indexed problem itself give only tensors and element counts: never lower them.
 *
 * Two positions write the same elements only if their dst indices have different numbers and the
 * same row. The higher number wins; with beta, they accumulate in that order. */
#ifndef PRIM_COMMON_INDEX_LOOP_H
#define PRIM_COMMON_INDEX_LOOP_H

#include "common/index_value.h"
#include "common/loop/lower.h"
#include "common/offset_map.h"

/* One side's index tensor. An index's number is its row-major position in that tensor. */
typedef struct {
    int slot; /* -1 where the side has no indices, and the other fields are 0 */
    prim_data_type_t type;
    prim_index_mode_t mode;
    prim_dim_t index_count, row_count;
    prim_dim_t position_divisor; /* see prim_get_index_number */
    prim_dim_t origin;           /* an index is at element origin + by_number(its number) */
    prim_offset_map_t by_number;
} prim_index_operand_t;

typedef struct prim_index_loop {
    prim_dim_t position_count;
    uint32_t dimension_mask;         /* the move's dimensions that the positions run over */
    prim_index_operand_t indices[2]; /* by side */
    prim_offset_map_t by_position[PRIM_OPERANDS], by_row[PRIM_OPERANDS];
} prim_index_loop_t;

/* The loop of a move that has no indices. */
extern const prim_index_loop_t prim_single_position_loop;

/* The position itself, unless the two sides are indexed along different dimensions. */
static inline prim_dim_t prim_get_index_number(const prim_index_loop_t *loop, int side,
                                               prim_dim_t position) {
    const prim_index_operand_t *indices = &loop->indices[side];
    if (indices->index_count == loop->position_count) return position;
    return position / indices->position_divisor % indices->index_count;
}

/* Whether, with these handles by slot, a move reads and writes one table. A row that is both read
 * and written is then an error, unless options.unique_indices waives the check. A source index
 * whose dst index is padding reads nothing. */
bool prim_move_shares_table(const prim_problem_t *problem, const prim_move_t *move,
                            void *const *handles);

/* Visits the padding of every output, computed scales and zero points included, but not that of a
 * table or of its parameters. It suits any problem. */
prim_status_t prim_visit_output_padding(const prim_problem_t *problem, prim_box_visitor_t *visit,
                                        void *context);

/* An index that execution rejects. It outlives its problem, for a stream's wait to report. */
typedef struct {
    prim_arg_t table;
    prim_dim_t number, value, row_count;
    bool is_read_and_written; /* else it is out of range */
} prim_index_error_t;

/* Sets the message, and returns PRIM_INVALID_ARGUMENTS. */
prim_status_t prim_report_index_error(const prim_index_error_t *error);

/* ---- For building a problem ---- */

/* The table's dimension for dimension d of its view; -1 where that is one of the indices'. */
static inline int prim_get_table_dimension(const prim_indices_t *indices, int d) {
    if (!indices || d < indices->axis) return d;
    return d < indices->axis + indices->md->ndims ? -1
                                                  : d - indices->md->ndims + indices->axis_count;
}

/* The table as the primitive sees it, with stride 0 in the indices' dimensions. The result serves
 * lowering only: it has no padding, and no valid span or fingerprint. */
[[nodiscard]] prim_status_t prim_init_table_view(prim_memory_desc_t *view,
                                                 const prim_memory_desc_t *table,
                                                 const prim_indices_t *indices);
/* The offsets of a slot's elements along the indexed axes of its tensor, by row. */
[[nodiscard]] prim_status_t prim_build_row_map(const prim_problem_t *problem, int slot,
                                               prim_arena_t *arena, prim_offset_map_t *map);
/* The same along the dimensions in loop->dimension_mask, by position. rows: a problem of views. */
[[nodiscard]] prim_status_t prim_build_position_map(const prim_problem_t *rows, int slot,
                                                    const prim_index_loop_t *loop,
                                                    prim_arena_t *arena, prim_offset_map_t *map);
/* Sets problem->rows and problem->index_loops. views: by tensor, what lowering saw. */
[[nodiscard]] prim_status_t prim_build_index_loops(prim_problem_t *problem,
                                                   const prim_memory_desc_t *const *views,
                                                   prim_arena_t *arena);

#endif

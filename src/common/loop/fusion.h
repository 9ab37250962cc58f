/* Fusion: finding consecutive loop nests that can move together. Each back end decides whether
 * that pays, through a filter and a limit on the count.
 *
 * A batch is nests with identical loops, such as the sources of a stack. An interleave is nests of
 * any widths that cover adjacent columns of one joined tensor, such as a concat's narrow sources.
 */
#ifndef PRIM_COMMON_LOOP_FUSION_H
#define PRIM_COMMON_LOOP_FUSION_H

#include "common/arena.h"
#include "common/loop/nest.h"

/* Only the loops in use are allocated, so copy the nest before adding one. */
typedef struct prim_nest_node {
    struct prim_nest_node *next;
    prim_nest_t nest;
} prim_nest_node_t;

/* All zero is an empty list. */
typedef struct {
    prim_nest_node_t *first, *last;
} prim_nest_list_t;

prim_status_t prim_nest_list_append(prim_nest_list_t *list, const prim_nest_t *nest,
                                    prim_arena_t *arena);

/* For nests of one dst. A pad's borders, and a blocked tail's padding, become neighbours of the
 * nests beside them. A list of more than 64 stays as it is. */
void prim_nest_list_sort_by_dst(prim_nest_list_t *list);

/* ---- Batches ---- */

/* `loop.extent` nests from `first` on. On each side they are evenly spaced in one tensor
 * (PRIM_LOOP_STRIDED), or each has its own tensor and offset (PRIM_LOOP_NEXT_TENSOR). */
typedef struct {
    const prim_nest_node_t *first;
    prim_loop_t loop;
} prim_batch_t;

typedef struct {
    int max_count;
    bool allows_distinct_parameters; /* else all entries have the same scales and zero points */
    /* Optional. Whether `next` may join. batch->loop has the kinds and strides that it would get.
     */
    bool (*accepts)(const void *context, const prim_batch_t *batch, const prim_nest_t *next);
    const void *context;
} prim_batch_filter_t;

/* The longest batch that starts at `first`, which may be that nest alone. A strided dst ascends. */
prim_batch_t prim_find_batch(const prim_nest_node_t *first, const prim_batch_filter_t *filter);

/* One normalized nest for the whole batch. On a PRIM_LOOP_NEXT_TENSOR side its offset is 0, and
 * counts from each entry's own slot and offset. */
void prim_batch_get_nest(const prim_batch_t *batch, prim_nest_t *nest);

/* ---- Interleaves ---- */

enum { PRIM_MAX_ROW_LOOPS = 4 };

/* A nest as some adjacent columns in each row of the joined tensor. */
typedef struct {
    const prim_nest_t *nest;
    const prim_loop_t *columns; /* the loop with joined stride 1, or else one of extent 1 */
    int row_loop_count;         /* at least 1 */
    const prim_loop_t *row_loops[PRIM_MAX_ROW_LOOPS]; /* the others, by ascending joined stride */
} prim_column_view_t;

/* False if the nest has no row loop or too many, or no tensor on the joined side. */
bool prim_nest_get_column_view(const prim_nest_t *nest, int joined_side, prim_column_view_t *view);

/* A nest of one column may have merged row loops that its wider neighbours keep apart, as an alpha
 * plane beside RGB planes does. This splits them again, so that the nests can make an interleave.
 * *has_split says whether any nest is no longer normalized. */
prim_status_t prim_split_merged_rows(prim_nest_list_t *list, int joined_side, prim_arena_t *arena,
                                     bool *has_split);

/* `count` nests from `first` on. Their row loops agree in extent and joined stride, and they have
 * the same types. Padding may follow the first nest of a copy. Parameters may differ. */
typedef struct {
    const prim_nest_node_t *first;
    int count;
    prim_dim_t column_count; /* of them all */
} prim_interleave_t;

typedef struct {
    int max_count;
    int joined_side;
    /* Whether `next` may join. It is also asked about the first nest, with a count of 0. */
    bool (*accepts)(const void *context, const prim_interleave_t *interleave,
                    const prim_column_view_t *next);
    const void *context;
    /* Padding may have fewer, merged row loops. `accepts` then sees the first nest's for it. */
    bool allows_merged_padding;
    bool allows_leading_padding; /* the first nest may be padding, if copies follow it */
} prim_interleave_filter_t;

/* The longest interleave that starts at `first`. Its count may be 0 or 1. */
prim_interleave_t prim_find_interleave(const prim_nest_node_t *first,
                                       const prim_interleave_filter_t *filter);

#endif

/* A task of computed scales: tiles of one shape, at each position of an index loop.
 *
 * A fused task's tiles hold whole groups. Each is reduced, its scales are stored, and it is
 * converted while it is still in the cache. The tile has a part in every nest that covers those
 * groups, such as the sources of a concat. A reducing task only merges its tiles' ranges into an
 * array that all threads share. A plain task only converts. */
#ifndef PRIM_CPU_QUANTIZE_QUANTIZE_TASK_H
#define PRIM_CPU_QUANTIZE_QUANTIZE_TASK_H

#include "common/plan.h"
#include "common/scale_groups.h"
#include "cpu/indexed/cost_range.h"
#include "cpu/quantize/tile_reducer.h"

typedef enum {
    PRIM_QUANTIZE_FUSED,
    PRIM_QUANTIZE_REDUCING,
    PRIM_QUANTIZE_PLAIN
} prim_quantize_kind_t;

typedef struct {
    const prim_index_loop_t *index_loop;
    int slot[PRIM_OPERANDS];
    const prim_loop_t *tile_loops; /* from tile to tile, innermost first */
    prim_tile_reducer_t reducer;
    /* In a fused task, these take computed scales and zero points from the prim_tile_groups_t. */
    prim_subplan_t conversion;
    const prim_subplan_t *padding_conversion; /* for source rows that are padding; else NULL */
} prim_tile_part_t;

/* A loop over a tile's groups. Strides, like group_offset below, are of scales and zero points. */
typedef struct {
    prim_dim_t extent, stride[2];
} prim_group_loop_t;

typedef struct prim_quantize_task {
    struct prim_quantize_task *next;
    prim_quantize_kind_t kind;
    const prim_scale_groups_t *groups; /* NULL in a plain task */
    prim_dim_t cost, tile_count;
    int tile_loop_count;
    int group_count, group_loop_count;    /* of one tile */
    const prim_group_loop_t *group_loops; /* innermost first; at least one */
    prim_dim_t group_offset[2];
    int part_count;
    prim_tile_part_t parts[];
} prim_quantize_task_t;

typedef struct {
    prim_quantize_task_t *tasks;
    prim_dim_t cost;
    bool is_fused;     /* the tasks do all of the problem; else they reduce, and zero the scales'
                          padding */
    bool is_divisible; /* no two tiles share a byte of dst */
    bool is_per_element;
} prim_quantize_tasks_t;

/* For a problem that has scale rules. */
[[nodiscard]] prim_status_t prim_plan_quantize_tasks(const prim_plan_t *plan, prim_arena_t *arena,
                                                     prim_quantize_tasks_t *tasks);

/* What all partitions of one execution share. */
typedef struct {
    const prim_range_kernels_t *kernels;
    void *const *handles;
    prim_value_range_t *ranges; /* of all outputs, for reducing tasks */
    bool has_distinct_dst_rows;
} prim_quantize_call_t;

/* Runs a part of the task's cost, in the default floating-point mode, on checked indices. */
void prim_run_quantize_task(const prim_quantize_task_t *task, const prim_quantize_call_t *call,
                            prim_range_t cost_range);

#endif

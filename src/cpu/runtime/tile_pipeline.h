/* The tile pipeline. Its work item is a tile, which passes through steps such as load, convert and
 * store, by way of buffers that stay in the L1 cache. Each step is a list of ordinary tasks. */
#ifndef PRIM_CPU_RUNTIME_TILE_PIPELINE_H
#define PRIM_CPU_RUNTIME_TILE_PIPELINE_H

#include "cpu/kernels/kernel_table.h"

/* The stack that the buffers of a task and of all its steps may take together. A call has 64 KiB,
 * and the rest is for the frames of the thread pool, the runtime and one kernel. */
constexpr int PRIM_BUFFER_BUDGET = 40 << 10;

enum { PRIM_IN_BUFFER = -1, PRIM_TASK_SLOT = -1, PRIM_NOT_CACHED = -1 };

/* Where one operand of a step lies. */
typedef struct {
    int operand; /* of the tile, or PRIM_IN_BUFFER */
    int slot;    /* of the tensor, or PRIM_TASK_SLOT for the one that the operand has */
    prim_dim_t byte_offset;
} prim_step_operand_t;

typedef struct {
    prim_task_t *tasks; /* NULL to run the previous step's */
    int operand_count;
    int cached_operand; /* the step is skipped while this operand's tile stays the same */
    prim_step_operand_t operands[PRIM_OPERANDS];
} prim_pipeline_step_t;

typedef struct prim_pipeline {
    uint8_t bits[PRIM_OPERANDS]; /* of an element; 0 if absent, or an interleave's subtensors */
    int buffer_bytes, step_count;
    /* Parameters that differ by lane are first read into the buffer, at these offsets. */
    const prim_lane_table_t *lane_table;
    int lane_value_offset[PRIM_OPERANDS];
    prim_pipeline_step_t steps[];
} prim_pipeline_t;

prim_kernel_t prim_run_pipeline;

#endif

/* A GPU plan is lists of tasks. A task is a loop nest, or several fused ones, with the strategy and
 * the kernel that serve it. Each execution turns the tasks into jobs, for its handles' alignment.
 */
#ifndef PRIM_GPU_PLANNER_TASK_H
#define PRIM_GPU_PLANNER_TASK_H

#include "common/compensation.h"
#include "common/integer.h"
#include "common/loop/fusion.h"
#include "common/scale_groups.h"
#include "gpu/device.h"
#include "gpu/host_staging.h"

/* Keeps every slot number below 2^31, with the padding of ragged runs. */
constexpr prim_dim_t PRIM_GPU_MAX_ELEMENTS = 1 << 29;
/* Of a nest outside the general kernel, with its loop over tensors. */
constexpr int PRIM_GPU_MAX_LOOPS = 12;
/* The least that a GPU's memory reads or writes. */
constexpr int PRIM_SECTOR_BYTES = 32;

/* Launches run in this order. Those of one stage are independent. */
typedef enum : int {
    PRIM_STAGE_CLEAR,
    PRIM_STAGE_HASH,
    PRIM_STAGE_SORT, /* and one more for each further pass */
    PRIM_STAGE_LINK = PRIM_STAGE_SORT + 32,
    PRIM_STAGE_REDUCE,
    PRIM_STAGE_STORE_SCALES,
    PRIM_STAGE_STORE_HIGH_NIBBLES, /* of zero points */
    PRIM_STAGE_MOVE,
    PRIM_STAGE_MOVE_HIGH_NIBBLES,
    PRIM_STAGE_COMPENSATE
} prim_gpu_stage_t;

struct prim_gpu_packer;
struct prim_gpu_part;

typedef struct prim_gpu_task {
    struct prim_gpu_task *next;
    const char *strategy_name;
    const char *decline_reasons[2]; /* of the strategies before it, for verbose output */
    prim_status_t (*write_jobs)(struct prim_gpu_packer *packer, struct prim_gpu_part *part);
    prim_gpu_stage_t stage;
    int kernel;

    const prim_nest_node_t *first; /* of entry_count fused nests */
    int entry_count;
    unsigned list_mask; /* as in prim_job_t. In `nest`, those operands' offsets are 0 */
    bool may_be_in_place;
    const prim_index_loop_t *index_loop; /* NULL where the move has no indices */
    const prim_scale_groups_t *groups; /* where this task reduces groups, or stores their scales */
    bool only_reduces;
    union {
        int lane_loop;   /* rows: its index in `nest`, or -1 for none */
        int nibble_mode; /* general */
        int joined_side; /* segments */
        struct {
            int task, pass, tensor;
            prim_dim_t item_count;
            const prim_compensation_sums_t *sums;
        } auxiliary;
    };
    prim_nest_t nest; /* only its loops in use are allocated */
} prim_gpu_task_t;

/* The part of a task that one job is being written for. */
typedef struct prim_gpu_part {
    const prim_gpu_task_t *task;
    const prim_nest_node_t *first;
    int entry_count;
    prim_dim_t first_position, position_count;
    bool shares_table;                /* each entry has one table on both sides */
    prim_dim_t offset[PRIM_OPERANDS]; /* in elements, as the task's nest's */
} prim_gpu_part_t;

/* The tasks of one kernel in one stage. */
typedef struct prim_gpu_task_list {
    struct prim_gpu_task_list *next;
    prim_gpu_stage_t stage;
    int kernel;
    prim_gpu_task_t *first, *last;
} prim_gpu_task_list_t;

/* How an output finds equal indices. With hash_bits 0, its threads scan the indices. */
typedef struct {
    prim_dim_t scratchpad_offset;
    int hash_bits;
    int similar_tensor; /* whose table serves, if a call gives both the same indices */
} prim_duplicate_table_t;

typedef struct {
    prim_staging_t staging;
    const prim_problem_t *problem; /* the staging's device problem */
    prim_gpu_task_list_t *lists;
    prim_duplicate_table_t *duplicate_tables; /* by output; NULL without indices */
    prim_dim_t range_offset;                  /* of the groups' value ranges, in the scratchpad */
} prim_gpu_plan_t;

typedef struct {
    prim_gpu_t *gpu;
    prim_arena_t *arena;
    prim_scratchpad_t *scratchpad;
    prim_gpu_plan_t *plan;
    bool is_reference; /* every nest goes to the general kernel */
} prim_gpu_planner_t;

/* Adds a copy of the task to the list of its stage and kernel. */
[[nodiscard]] prim_status_t prim_gpu_add_task(prim_gpu_planner_t *planner,
                                              const prim_gpu_task_t *task);

/* The kernel of a family that has this pipeline, and these lanes if there is a choice. */
int prim_gpu_find_kernel(int family, int pipeline, int lane_count);

static inline int prim_gpu_get_bits(const prim_nest_t *nest, int operand) {
    const int type = nest->transfer.conversion.type[operand];
    return type ? prim_type_bits(type) : 0;
}

/* The unit of a side's strides is a nibble for 4 bits, and else a byte. */
static inline int prim_gpu_get_element_stride(int bits) {
    return bits == 4 ? 1 : bits / 8;
}

/* For a divisor of 1 to 2^31. */
static inline prim_divisor_t prim_gpu_make_divisor(prim_dim_t divisor) {
    const int shift = 63 - prim_leading_zeros(2 * (uint64_t)divisor - 1);
    if ((divisor & (divisor - 1)) == 0) return (prim_divisor_t){1u << 31, (uint32_t)shift};
    return (prim_divisor_t){(uint32_t)(((uint64_t)1 << (31 + shift)) / (uint64_t)divisor + 1),
                            (uint32_t)shift};
}

/* The addresses of a task's job that are not in lists. */
static inline int prim_gpu_count_single_addresses(const prim_gpu_task_t *task) {
    enum { INDEXING_ADDRESSES = 4 }; /* two index tensors, duplicates and errors */
    const int operand_count =
        prim_conversion_has_parameters(&task->nest.transfer.conversion) ? PRIM_OPERANDS : 2;
    return operand_count + (task->index_loop ? INDEXING_ADDRESSES : 0) -
           __builtin_popcount(task->list_mask);
}

/* Copies of 4-bit elements are converted, as their vectors are not whole bytes. */
static inline bool prim_gpu_nest_converts(const prim_nest_t *nest) {
    return !prim_transfer_is_padding(&nest->transfer) &&
           (!prim_conversion_is_copy(&nest->transfer.conversion) ||
            prim_gpu_get_bits(nest, PRIM_DST) == 4);
}

/* The nest's elements under one dst scale. */
static inline prim_dim_t prim_gpu_get_group_size(const prim_nest_t *nest) {
    prim_dim_t size = 1;
    for (int l = 0; l < nest->loop_count; l++)
        if (nest->loops[l].stride[PRIM_DST_SCALES] == 0) size *= nest->loops[l].extent;
    return size;
}

/* stride: by operand. */
static inline bool prim_gpu_do_parameters_vary(const prim_dim_t *stride) {
    return stride[PRIM_SRC_SCALES] | stride[PRIM_DST_SCALES] | stride[PRIM_SRC_ZERO_POINTS] |
           stride[PRIM_DST_ZERO_POINTS];
}

/* The pipeline for a nest whose vectors' lanes have these strides, by operand; NULL for none. */
int prim_gpu_choose_pipeline(const prim_gpu_task_t *task, const prim_dim_t *lane_stride);

#endif

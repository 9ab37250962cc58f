/* The kernels of computed scales: from values to the ranges of their groups, and on to scales. */
#ifndef PRIM_CPU_KERNELS_RANGE_KERNELS_H
#define PRIM_CPU_KERNELS_RANGE_KERNELS_H

#include "common/scale_rule.h"

constexpr int PRIM_MAX_TILE_GROUPS = 512;

/* The groups of one tile. Each field of prim_value_range_t is an array, to suit vectors. */
typedef struct {
    union {
        uint32_t positive[PRIM_MAX_TILE_GROUPS];
        uint32_t scale_bits[PRIM_MAX_TILE_GROUPS]; /* to store; they replace the ranges */
    };
    uint32_t negative[PRIM_MAX_TILE_GROUPS];
    float scales[PRIM_MAX_TILE_GROUPS]; /* the values of scale_bits */
    int32_t zero_points[PRIM_MAX_TILE_GROUPS];
} prim_tile_groups_t;

/* Rows of contiguous f32, f16 or bf16 values. Either each row or each column is within a group. */
typedef struct {
    int type;
    bool reads_signs; /* else every magnitude goes to `positive` */
    bool has_column_groups;
    prim_dim_t length, row_count;
    prim_dim_t pitch; /* in bytes */
    int group_stride; /* from one row, or column, to the next; a row's may be 0 */
} prim_range_window_t;

typedef struct prim_range_kernels {
    /* Merges the window's values into the ranges from first_group on. */
    void (*reduce)(const prim_range_window_t *window, const char *values,
                   prim_tile_groups_t *groups, int first_group);
    /* Gives the ranges that the values have once they are multiplied by `factor`. */
    void (*multiply)(prim_tile_groups_t *groups, int count, float factor);
    /* zero_points are an output under PRIM_SCALES_MIN_MAX, and an input under _SIGNED_MAX. */
    void (*compute_scales)(const prim_scale_formula_t *formula, prim_tile_groups_t *groups,
                           int count);
} prim_range_kernels_t;

#endif

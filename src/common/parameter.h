/* The shape and layout of one tensor's scales, or of its zero points. */
#ifndef PRIM_COMMON_PARAMETER_H
#define PRIM_COMMON_PARAMETER_H

#include "common/memory_desc.h"

typedef struct {
    prim_data_type_t type; /* 0 when absent */
    int mask;
    int ngroups;
    const prim_dim_t *groups;
    const prim_memory_desc_t *layout; /* NULL for dense and row-major */
    /* By dimension, in a derived problem: they override all of the above but the type. */
    const prim_axis_t *axes;
} prim_parameter_t;

/* In all of these, md describes the tensor that the parameter belongs to. */

[[nodiscard]] prim_status_t prim_parameter_check(const prim_parameter_t *parameter,
                                                 const prim_memory_desc_t *md);
/* How many indices of dimension d share a value: from 1 to the extent. */
prim_dim_t prim_parameter_get_group_size(const prim_parameter_t *parameter,
                                         const prim_memory_desc_t *md, int d);
/* The number of values along dimension d. */
prim_dim_t prim_parameter_get_extent(const prim_parameter_t *parameter,
                                     const prim_memory_desc_t *md, int d);
prim_dim_t prim_parameter_count(const prim_parameter_t *parameter, const prim_memory_desc_t *md);
/* The offsets of the values along dimension d, by the index of their group. */
void prim_parameter_get_group_axis(const prim_parameter_t *parameter, const prim_memory_desc_t *md,
                                   int d, prim_axis_t *axis);
/* The same, by the index of a tensor element. */
void prim_parameter_axis(const prim_parameter_t *parameter, const prim_memory_desc_t *md, int d,
                         prim_axis_t *axis);
/* Checks the descriptor of a memory that is bound to a parameter with no layout. */
[[nodiscard]] prim_status_t prim_parameter_check_dense_memory(const prim_parameter_t *parameter,
                                                              const prim_memory_desc_t *md,
                                                              const prim_memory_desc_t *memory_md);

#endif

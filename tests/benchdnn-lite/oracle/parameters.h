/* The scales, zero points, indices and compensation of a problem's tensors. */
#ifndef BENCHDNN_PARAMETERS_H
#define BENCHDNN_PARAMETERS_H

#include "problem.h"

/* Starts the list of arguments, and gives each indexed tensor its indices and the dims of its
 * table. Precedes the layouts. */
bool attach_indices(problem_t *problem);
/* Adds the other parameters, once the tensors have types and layouts. */
bool attach_parameters(problem_t *problem);
/* Lays out an output's compensation after its data. Call it again if the data's layout changes. */
bool update_compensation_layout(const problem_t *problem, const tensor_t *dst);
/* Whether the attributes have no meaning, as a zero point on a floating-point output has none. */
bool problem_is_invalid(const problem_t *problem);

/* These two describe the argument of this role that a source or an output has, or would have. */
int get_arg_id(const tensor_t *tensor, role_t role);
bool is_written_by_library(const problem_t *problem, const tensor_t *tensor, role_t role);

/* The mask without the bits beyond the tensor's rank. */
uint32_t get_quant_mask(const tensor_t *tensor, role_t role);
/* The number of scales or zero points along each dimension. groups may be NULL; it receives
 * INT64_MAX outside the mask. */
dims_t count_quant_values(const quant_t *quant, const dims_t *dims, dims_t *groups);
/* Where the sums of this kind lie, from the start of the compensation; empty if there are none. */
layout_t get_compensation_layout(const problem_t *problem, const tensor_t *dst,
                                 prim_compensation_t kind);

#endif

/* NumPy's rules for casts and broadcasting, as prim's views and attributes. */
#ifndef PRIM_PYTHON_CONVERSION_H
#define PRIM_PYTHON_CONVERSION_H

#include "call.h"

/* The operands that one bind_parameter may add. */
constexpr size_t OPERANDS_PER_PARAMETER = 2;

typedef enum { PARAMETER_SCALES, PARAMETER_ZERO_POINTS } parameter_kind_t;

bool is_integer_type(prim_data_type_t type);

/* Gives the operand these dims, with zero strides. */
[[nodiscard]] bool broadcast_operand(operand_t *operand, int ndims, const prim_dim_t *dims);
/* A row-major copy, of another type. */
operand_t *convert_operand(call_t *call, const operand_t *operand, prim_data_type_t type);

/* Makes the call's moves plain casts: reals truncate, integers wrap, and f8 overflows as in the
 * arrays' library.
 * It may change the operands' types to others with the same bits. All dsts have one type. */
[[nodiscard]] bool apply_plain_cast(call_t *call, operand_t *srcs, size_t src_count,
                                    operand_t *dsts, size_t dst_count);

/* The number of groups along each dimension of desc. */
void count_groups(const prim_memory_desc_t *desc, const prim_dim_t *groups, prim_dim_t *counts);
/* Attaches `values` to `tensor`, which is argument `arg`. With `groups`, one for each dimension,
 * it has a value for each group. With nullptr, it broadcasts to the tensor. */
[[nodiscard]] bool bind_values(call_t *call, parameter_kind_t kind, const operand_t *values,
                               operand_t *tensor, int arg, const prim_dim_t *groups);
/* The same for an input that may be None, a number, or an array of a type that prim lacks. */
[[nodiscard]] bool bind_parameter(call_t *call, parameter_kind_t kind, PyObject *value,
                                  operand_t *tensor, int arg, const prim_dim_t *groups);

/* For move `index` of the call: binds scale and zero_point to the quantized side, or where both
 * are None applies a plain cast. */
[[nodiscard]] bool apply_conversion(call_t *call, int index, operand_t *src, operand_t *dst,
                                    PyObject *scale, PyObject *zero_point);

#endif

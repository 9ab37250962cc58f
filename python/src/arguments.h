/* Integer arguments. A function that returns false has set a Python exception. */
#ifndef PRIM_PYTHON_ARGUMENTS_H
#define PRIM_PYTHON_ARGUMENTS_H

#include "call.h"

[[nodiscard]] bool parse_int(PyObject *object, int *value);
[[nodiscard]] bool parse_dim(PyObject *object, prim_dim_t *value);
/* A negative axis counts from the end. Raises NumPy's AxisError. */
[[nodiscard]] bool parse_axis(PyObject *object, int ndims, int *axis);
/* tuple: exactly `count` integers. */
[[nodiscard]] bool parse_dims(PyObject *tuple, int count, prim_dim_t dims[PRIM_MAX_NDIMS]);
[[nodiscard]] bool check_rank(Py_ssize_t ndims);
[[nodiscard]] bool check_tensor_count(const char *name, Py_ssize_t count);
/* Raises ValueError where `overflows`. */
[[nodiscard]] bool check_extent(bool overflows, int dimension);

#endif

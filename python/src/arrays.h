/* Python's arrays as operands. NumPy's are read through its C API, which is fastest and covers the
 * types of ml_dtypes. All others go through DLPack, by an adapter from _libraries.py. */
#ifndef PRIM_PYTHON_ARRAYS_H
#define PRIM_PYTHON_ARRAYS_H

#include "call.h"

[[nodiscard]] bool initialize_arrays(void);

/* Sets the call's library and device from its first array. */
[[nodiscard]] bool find_device(call_t *call, void **native_stream);

/* dtype: a library's own, or prim's name. Returns 0 on failure. */
prim_data_type_t parse_type(PyObject *dtype);
/* The type that the first array's library gives a concatenation of the tuple `arrays`. */
prim_data_type_t promote_types(const call_t *call, PyObject *arrays);
/* Whether that library's casts to an f8 type saturate. It cannot fail. */
bool saturates_cast(const call_t *call, prim_data_type_t type);

operand_t *import_source(call_t *call, const char *name, PyObject *array);
operand_t *import_output(call_t *call, const char *name, PyObject *array);
/* The same for `out`, which must be of dtype unless that is None. */
operand_t *import_typed_output(call_t *call, PyObject *out, PyObject *dtype);
/* Also takes numbers and lists, which become arrays of integer_type or real_type. */
operand_t *import_parameter(call_t *call, const char *name, PyObject *value,
                            prim_data_type_t integer_type, prim_data_type_t real_type);

/* A new row-major array. */
operand_t *allocate_output(call_t *call, int ndims, const prim_dim_t *dims, prim_data_type_t type);
/* `out`, checked against dims and dtype, or where it is None a new array of dtype, or where that is
 * None too of default_type. */
operand_t *resolve_output(call_t *call, PyObject *out, int ndims, const prim_dim_t *dims,
                          PyObject *dtype, prim_data_type_t default_type);

/* A new tuple. */
PyObject *build_shape(int ndims, const prim_dim_t *dims);
/* Raises ValueError: "<name> has shape (..), <relation> (..)". */
bool raise_shape_mismatch(const operand_t *operand, const char *relation, int ndims,
                          const prim_dim_t *dims);

#endif

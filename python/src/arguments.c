#include "arguments.h"

bool parse_dim(PyObject *object, prim_dim_t *value) {
    *value = PyLong_AsLongLong(object);
    return *value != -1 || !PyErr_Occurred();
}

bool parse_int(PyObject *object, int *value) {
    return PyArg_Parse(object, "i", value);
}

bool parse_axis(PyObject *object, int ndims, int *axis) {
    prim_dim_t value;
    if (!parse_dim(object, &value)) return false;
    *axis = (int)(value < 0 ? value + ndims : value);
    if (value >= -ndims && value < ndims) return true;
    REFERENCE_SCOPE PyObject *module = PyImport_ImportModule("numpy.exceptions");
    REFERENCE_SCOPE PyObject *error =
        module ? PyObject_CallMethod(module, "AxisError", "Li", (long long)value, ndims) : nullptr;
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    return false;
}

bool parse_dims(PyObject *tuple, int count, prim_dim_t dims[PRIM_MAX_NDIMS]) {
    for (int d = 0; d < count; d++) {
        PyObject *item = PyTuple_GetItem(tuple, d);
        if (!item || !parse_dim(item, &dims[d])) return false;
    }
    return true;
}

bool check_rank(Py_ssize_t ndims) {
    return ndims <= PRIM_MAX_NDIMS ||
           PyErr_Format(PyExc_ValueError, "the result has rank %zd, and the limit is %d", ndims,
                        PRIM_MAX_NDIMS);
}

bool check_extent(bool overflows, int dimension) {
    return !overflows || PyErr_Format(PyExc_ValueError,
                                      "dimension %d of the result overflows 64 bits", dimension);
}

bool check_tensor_count(const char *name, Py_ssize_t count) {
    return (count >= 1 && count <= PRIM_MAX_TENSORS) ||
           PyErr_Format(PyExc_ValueError, "%s has %zd entries, but must have 1 to %d", name, count,
                        PRIM_MAX_TENSORS);
}

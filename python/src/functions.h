/* The module's functions. _core.pyi gives their arguments, whose number module.c has checked. */
#ifndef PRIM_PYTHON_FUNCTIONS_H
#define PRIM_PYTHON_FUNCTIONS_H

#include <Python.h>

PyObject *run_copy(PyObject *const *args);
PyObject *run_concat(PyObject *const *args);
PyObject *run_stack(PyObject *const *args);
PyObject *run_split(PyObject *const *args);
PyObject *run_pad(PyObject *const *args);
PyObject *run_tile(PyObject *const *args);
PyObject *run_take(PyObject *const *args);
PyObject *run_put(PyObject *const *args);
PyObject *run_quantize(PyObject *const *args);
PyObject *run_dequantize(PyObject *const *args);

#endif

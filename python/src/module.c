/* prim._core: the module's definition, and the functions that move no data. */
#include "arguments.h"
#include "arrays.h"
#include "functions.h"

#include <prim/version.h>

static PyObject *run_get_shape(PyObject *const *args) {
    CALL_SCOPE call_t call = {};
    const operand_t *operand =
        begin_call(&call, args[0], 1) ? import_source(&call, "x", args[0]) : nullptr;
    return operand ? build_shape(operand->desc.ndims, operand->desc.dims) : nullptr;
}

static PyObject *run_synchronize(PyObject *const *args) {
    CALL_SCOPE call_t call = {};
    const bool is_successful = begin_call(&call, args[0], 0) &&
                               RUN_WITHOUT_GIL(&call, nullptr, prim_stream_wait(call.stream));
    return is_successful ? Py_NewRef(Py_None) : nullptr;
}

static PyObject *run_set_num_threads(PyObject *const *args) {
    int thread_count;
    if (!parse_int(args[0], &thread_count)) return nullptr;
    if (thread_count < 0)
        return PyErr_Format(PyExc_ValueError, "the thread count is %d, but must not be negative",
                            thread_count);
    set_max_thread_count(thread_count);
    return Py_NewRef(Py_None);
}

/* Each function, and the number of its arguments. All are positional, which is the fastest kind. */
#define FOR_EACH_FUNCTION(X)                                                                       \
    X(copy, 5)                                                                                     \
    X(concat, 4)                                                                                   \
    X(stack, 4)                                                                                    \
    X(split, 5)                                                                                    \
    X(pad, 7)                                                                                      \
    X(tile, 4)                                                                                     \
    X(take, 8)                                                                                     \
    X(put, 7)                                                                                      \
    X(quantize, 10)                                                                                \
    X(dequantize, 6)                                                                               \
    X(get_shape, 1)                                                                                \
    X(synchronize, 1)                                                                              \
    X(set_num_threads, 1)

#define DEFINE_ENTRY_POINT(name, expected_count)                                                   \
    static PyObject *enter_##name(PyObject *, PyObject *const *args, Py_ssize_t count) {           \
        if (count == (expected_count)) return run_##name(args);                                    \
        return PyErr_Format(PyExc_TypeError, #name " takes %d arguments, not %zd", expected_count, \
                            count);                                                                \
    }
FOR_EACH_FUNCTION(DEFINE_ENTRY_POINT)

#define DEFINE_METHOD(name, expected_count)                                                        \
    {#name, (PyCFunction)(void (*)(void))enter_##name, METH_FASTCALL, nullptr},
static PyMethodDef methods[] = {FOR_EACH_FUNCTION(DEFINE_METHOD){}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "prim._core", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void) {
    REFERENCE_SCOPE PyObject *module = initialize_arrays() ? PyModule_Create(&definition) : nullptr;
    return module && PyModule_AddStringConstant(module, "VERSION", prim_get_version_string()) == 0
               ? Py_NewRef(module)
               : nullptr;
}

/* The state of one call from Python: its device, its stream, and its arrays as prim's tensors.
 * A function that returns false or nullptr has set a Python exception. */
#ifndef PRIM_PYTHON_CALL_H
#define PRIM_PYTHON_CALL_H

#include <Python.h>
#include <prim/prim.h>
#include <string.h>

/* In place of a CUDA device's ordinal. */
constexpr int CPU_DEVICE = -1;

typedef struct {
    const char *name; /* the parameter, for error messages */
    PyObject *array;
    PyObject *capsule; /* keeps a DLPack export alive */
    prim_tensor_t tensor;
    prim_memory_desc_t desc;
} operand_t;

typedef struct workspace workspace_t;

/* Starts zeroed, and is ended even after a failure: declare it with CALL_SCOPE. */
typedef struct {
    PyObject *first_array; /* results are of its library and device */
    PyObject *library;     /* its adapter from _libraries.py; nullptr for NumPy */
    int device;
    prim_engine_t engine;
    prim_stream_t stream;
    workspace_t *workspace;
    operand_t *operands;
    size_t operand_count;
    prim_tensor_t *tensors;     /* scratch, with an entry for each operand */
    prim_primitive_attr_t attr; /* owned; see get_attr */
} call_t;

#define CALL_SCOPE [[gnu::cleanup(end_call)]]
/* For a local variable that owns a reference, or is nullptr. */
#define REFERENCE_SCOPE [[gnu::cleanup(release_reference)]]

static inline void release_reference(PyObject **object) {
    Py_XDECREF(*object);
}

/* Takes a stream on first_array's device, and storage for max_operand_count operands. */
[[nodiscard]] bool begin_call(call_t *call, PyObject *first_array, size_t max_operand_count);
void end_call(call_t *call);

/* Operands are adjacent in the order of their addition. Takes a new reference to array. */
operand_t *add_operand(call_t *call, const char *name, PyObject *array);
/* The tensors of count operands from first on, as the array that prim takes. */
const prim_tensor_t *collect_tensors(call_t *call, const operand_t *first, size_t count);
/* call->attr, which is created on first use. */
prim_primitive_attr_t get_attr(call_t *call);

/* Raises the exception for a failure, with prim's message. */
bool raise_status(prim_status_t status);

[[nodiscard]] static inline bool check_status(prim_status_t status) {
    return status == PRIM_SUCCESS || raise_status(status);
}

/* Returns nullptr, and keeps the GIL, where `largest`, if given, is too small for a release to pay.
 */
PyThreadState *release_gil(const call_t *call, const operand_t *largest);
/* Takes the GIL back, and then acts as check_status. */
[[nodiscard]] bool restore_gil(PyThreadState *state, prim_status_t status);

/* Evaluates `expression`, a call of prim, without the GIL. True on success. */
#define RUN_WITHOUT_GIL(call, largest, expression)                                                 \
    __extension__({                                                                                \
        PyThreadState *const thread_state = release_gil(call, largest);                            \
        restore_gil(thread_state, expression);                                                     \
    })

void set_max_thread_count(int thread_count);

#endif

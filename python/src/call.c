#include "call.h"

#include "arrays.h"

/* A prim stream serves one thread at a time, so each call takes a workspace from the idle list.
 * The GIL guards this file's state: with no lock of its own, it stays valid in a forked child. */
struct workspace {
    workspace_t *next;
    int device;
    void *native_stream;
    prim_engine_t engine;
    prim_stream_t stream;
    operand_t *operands;
    prim_tensor_t *tensors;
    size_t capacity;
};

/* Storage for more operands is freed after the call. */
constexpr size_t MAX_RETAINED_OPERANDS = 4096;
/* Below this size a move takes about a microsecond, and regaining a contended GIL takes longer. */
constexpr size_t MIN_BYTES_TO_RELEASE_GIL = 16384;

static workspace_t *idle_workspaces;
static int max_thread_count;

void set_max_thread_count(int thread_count) {
    max_thread_count = thread_count;
}

/* Unsupported CUDA devices have no engine index, so an index may be below its device's ordinal. */
static bool create_engine(prim_engine_t *engine, int device) {
    if (device == CPU_DEVICE) return check_status(prim_engine_create(engine, PRIM_CPU, 0));
    const size_t count = prim_engine_get_count(PRIM_CUDA);
    for (size_t end = (size_t)device < count ? (size_t)device + 1 : count; end > 0; end--) {
        prim_engine_t candidate;
        if (!check_status(prim_engine_create(&candidate, PRIM_CUDA, end - 1))) return false;
        if (prim_engine_get_device_index(candidate) == device) {
            *engine = candidate;
            return true;
        }
        prim_engine_destroy(candidate);
    }
    return PyErr_Format(PyExc_RuntimeError,
                        "prim has no engine for cuda:%d: it was built without nvcc, or the device "
                        "is older than sm_80",
                        device);
}

/* An engine lives as long as the process, like the workspaces that use it. */
static prim_engine_t get_engine(int device) {
    typedef struct entry {
        struct entry *next;
        int device;
        prim_engine_t engine;
    } entry_t;
    static entry_t *entries;
    for (const entry_t *entry = entries; entry; entry = entry->next)
        if (entry->device == device) return entry->engine;
    entry_t *entry = PyMem_Malloc(sizeof *entry);
    if (!entry) return (void *)PyErr_NoMemory();
    *entry = (entry_t){.next = entries, .device = device};
    if (create_engine(&entry->engine, device)) return (entries = entry)->engine;
    PyMem_Free(entry);
    return nullptr;
}

static workspace_t *create_workspace(int device, void *native_stream) {
    workspace_t *workspace = PyMem_Malloc(sizeof *workspace);
    if (!workspace) return (void *)PyErr_NoMemory();
    *workspace = (workspace_t){
        .device = device, .native_stream = native_stream, .engine = get_engine(device)};
    if (workspace->engine && check_status(prim_stream_create_from_native(
                                 &workspace->stream, workspace->engine, native_stream)))
        return workspace;
    PyMem_Free(workspace);
    return nullptr;
}

/* nullptr, with no exception, if none is idle. */
static workspace_t *take_idle_workspace(int device, const void *native_stream) {
    for (workspace_t **link = &idle_workspaces; *link; link = &(*link)->next) {
        workspace_t *workspace = *link;
        if (workspace->device != device || workspace->native_stream != native_stream) continue;
        *link = workspace->next;
        return workspace;
    }
    return nullptr;
}

static void free_operands(workspace_t *workspace) {
    PyMem_Free(workspace->operands);
    workspace->operands = nullptr;
    workspace->capacity = 0;
}

static void return_workspace(workspace_t *workspace) {
    if (workspace->capacity > MAX_RETAINED_OPERANDS) free_operands(workspace);
    workspace->next = idle_workspaces;
    idle_workspaces = workspace;
}

static bool reserve_operands(workspace_t *workspace, size_t count) {
    if (count <= workspace->capacity) return true;
    free_operands(workspace);
    workspace->operands = PyMem_Calloc(count, sizeof(operand_t) + sizeof(prim_tensor_t));
    if (!workspace->operands) return PyErr_NoMemory();
    workspace->tensors = (prim_tensor_t *)(workspace->operands + count);
    workspace->capacity = count;
    return true;
}

bool begin_call(call_t *call, PyObject *first_array, size_t max_operand_count) {
    void *native_stream = nullptr;
    call->first_array = Py_NewRef(first_array);
    if (!find_device(call, &native_stream)) return false;
    workspace_t *workspace = take_idle_workspace(call->device, native_stream);
    if (!workspace) workspace = create_workspace(call->device, native_stream);
    call->workspace = workspace;
    if (!workspace || !reserve_operands(workspace, max_operand_count)) return false;
    call->engine = workspace->engine;
    call->stream = workspace->stream;
    call->operands = workspace->operands;
    call->tensors = workspace->tensors;
    return call->device != CPU_DEVICE ||
           check_status(prim_stream_set_max_threads(call->stream, max_thread_count));
}

void end_call(call_t *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        Py_XDECREF(call->operands[i].capsule);
        Py_DECREF(call->operands[i].array);
    }
    if (call->workspace) return_workspace(call->workspace);
    prim_primitive_attr_destroy(call->attr);
    Py_XDECREF(call->library);
    Py_XDECREF(call->first_array);
}

operand_t *add_operand(call_t *call, const char *name, PyObject *array) {
    operand_t *operand = &call->operands[call->operand_count++];
    operand->name = name;
    operand->array = Py_NewRef(array);
    operand->capsule = nullptr;
    operand->tensor = (prim_tensor_t){.desc = &operand->desc};
    return operand;
}

const prim_tensor_t *collect_tensors(call_t *call, const operand_t *first, size_t count) {
    prim_tensor_t *tensors = call->tensors + (first - call->operands);
    for (size_t i = 0; i < count; i++)
        tensors[i] = first[i].tensor;
    return tensors;
}

prim_primitive_attr_t get_attr(call_t *call) {
    return call->attr || check_status(prim_primitive_attr_create(&call->attr)) ? call->attr
                                                                               : nullptr;
}

bool raise_status(prim_status_t status) {
    const char *message = prim_last_error();
    PyObject *type = status == PRIM_INVALID_ARGUMENTS ? PyExc_ValueError
                     : status == PRIM_UNIMPLEMENTED   ? PyExc_NotImplementedError
                     : status == PRIM_OUT_OF_MEMORY   ? PyExc_MemoryError
                                                      : PyExc_RuntimeError;
    /* A bad index has no status of its own. */
    if (strstr(message, "is out of range for")) type = PyExc_IndexError;
    PyErr_SetString(type, message);
    return false;
}

PyThreadState *release_gil(const call_t *call, const operand_t *largest) {
    const bool is_small = call->device == CPU_DEVICE && largest &&
                          prim_memory_desc_get_size(&largest->desc) < MIN_BYTES_TO_RELEASE_GIL;
    return is_small ? nullptr : PyEval_SaveThread();
}

bool restore_gil(PyThreadState *state, prim_status_t status) {
    if (state) PyEval_RestoreThread(state);
    return check_status(status);
}

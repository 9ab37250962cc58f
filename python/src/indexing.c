/* take and put. */
#include "arguments.h"
#include "arrays.h"
#include "conversion.h"
#include "functions.h"

/* The arguments that both functions start with. */
enum { INDICES, AXIS, AXIS_COUNT, MODE, COMMON_ARG_COUNT };

static const operand_t *import_indices(call_t *call, PyObject *value) {
    const operand_t *indices = import_parameter(call, "indices", value, PRIM_S64, PRIM_F64);
    if (!indices) return nullptr;
    const prim_data_type_t type = indices->desc.data_type;
    if (type == PRIM_S32 || type == PRIM_S64) return indices;
    if (is_integer_type(type)) return convert_operand(call, indices, PRIM_S64);
    return (void *)PyErr_Format(PyExc_TypeError, "indices has type %s, but must be integers",
                                prim_data_type_get_name(type));
}

typedef struct {
    int ndims;
    prim_dim_t dims[PRIM_MAX_NDIMS];
} shape_t;

/* Sets the indices of `table`, which is argument `arg`, and gives the shape that they select. */
static bool bind_indices(call_t *call, PyObject *const *args, const operand_t *indices,
                         operand_t *table, int arg, shape_t *shape) {
    const prim_memory_desc_t *desc = &table->desc;
    int axis, axis_count, mode;
    if (!parse_axis(args[AXIS], desc->ndims, &axis) || !parse_int(args[AXIS_COUNT], &axis_count) ||
        !parse_int(args[MODE], &mode) || !get_attr(call))
        return false;
    if (axis_count < 1 || axis_count > desc->ndims - axis)
        return PyErr_Format(PyExc_ValueError, "%d axes from axis %d on exceed the rank %d of %s",
                            axis_count, axis, desc->ndims, table->name);
    if (!check_rank(desc->ndims - axis_count + indices->desc.ndims)) return false;
    shape->ndims = 0;
    for (int d = 0; d < axis; d++)
        shape->dims[shape->ndims++] = desc->dims[d];
    for (int d = 0; d < indices->desc.ndims; d++)
        shape->dims[shape->ndims++] = indices->desc.dims[d];
    for (int d = axis + axis_count; d < desc->ndims; d++)
        shape->dims[shape->ndims++] = desc->dims[d];
    table->tensor.indices = indices->tensor.data;
    return check_status(prim_primitive_attr_set_indices(call->attr, arg, &indices->desc, axis,
                                                        axis_count, (prim_index_mode_t)mode));
}

PyObject *run_take(PyObject *const *args) {
    enum { X = COMMON_ARG_COUNT, DTYPE, OUT, SCALE };
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, args[X], 2 + 2 * OPERANDS_PER_PARAMETER)) return nullptr;
    operand_t *src = import_source(&call, "x", args[X]);
    const operand_t *indices = src ? import_indices(&call, args[INDICES]) : nullptr;
    shape_t shape = {};
    if (!indices || !bind_indices(&call, args, indices, src, PRIM_ARG_SRC(0), &shape))
        return nullptr;
    operand_t *dst =
        resolve_output(&call, args[OUT], shape.ndims, shape.dims, args[DTYPE], src->desc.data_type);
    const bool is_successful =
        dst && apply_conversion(&call, 0, src, dst, args[SCALE], Py_None) &&
        RUN_WITHOUT_GIL(&call, dst,
                        prim_reorder(call.stream, &src->tensor, &dst->tensor, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

/* Adds an operand for each entry of `arrays`, a tuple. */
static operand_t *import_all(call_t *call, const char *name, PyObject *arrays, Py_ssize_t count,
                             operand_t *(*import)(call_t *, const char *, PyObject *)) {
    operand_t *first = call->operands + call->operand_count;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        if (!array || !import(call, name, array)) return nullptr;
    }
    return first;
}

PyObject *run_put(PyObject *const *args) {
    enum { OUTS = COMMON_ARG_COUNT, XS, SCALES };
    const Py_ssize_t count = PyTuple_Size(args[OUTS]);
    CALL_SCOPE call_t call = {};
    if (count < 0 || !check_tensor_count("out", count) ||
        !begin_call(&call, PyTuple_GetItem(args[OUTS], 0),
                    (size_t)count * (2 + OPERANDS_PER_PARAMETER) + OPERANDS_PER_PARAMETER))
        return nullptr;
    operand_t *dsts = import_all(&call, "out", args[OUTS], count, import_output);
    operand_t *srcs = dsts ? import_all(&call, "x", args[XS], count, import_source) : nullptr;
    const operand_t *indices = srcs ? import_indices(&call, args[INDICES]) : nullptr;
    if (!indices) return nullptr;
    for (int i = 0; i < count; i++) {
        PyObject *scale = PyTuple_GetItem(args[SCALES], i);
        shape_t shape = {};
        if (!scale || !bind_indices(&call, args, indices, &dsts[i], PRIM_ARG_DST(i), &shape) ||
            !broadcast_operand(&srcs[i], shape.ndims, shape.dims) ||
            !apply_conversion(&call, i, &srcs[i], &dsts[i], scale, Py_None))
            return nullptr;
    }
    const prim_tensor_t *src_tensors = collect_tensors(&call, srcs, (size_t)count);
    const prim_tensor_t *dst_tensors = collect_tensors(&call, dsts, (size_t)count);
    const bool is_successful = RUN_WITHOUT_GIL(
        &call, count == 1 ? dsts : nullptr,
        prim_multi_reorder(call.stream, (int)count, src_tensors, dst_tensors, call.attr));
    return is_successful ? Py_NewRef(Py_None) : nullptr;
}

/* copy, concat, stack, split, pad and tile. */
#include "arguments.h"
#include "arrays.h"
#include "conversion.h"
#include "functions.h"

#include <stdckdint.h>
#include <stdio.h>

PyObject *run_copy(PyObject *const *args) {
    enum { X, DTYPE, OUT, SCALE, ZERO_POINT };
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, args[X], 2 + 2 * OPERANDS_PER_PARAMETER)) return nullptr;
    operand_t *src = import_source(&call, "x", args[X]);
    if (!src) return nullptr;
    operand_t *dst = args[OUT] == Py_None
                         ? resolve_output(&call, Py_None, src->desc.ndims, src->desc.dims,
                                          args[DTYPE], src->desc.data_type)
                         : import_typed_output(&call, args[OUT], args[DTYPE]);
    const bool is_successful =
        dst && broadcast_operand(src, dst->desc.ndims, dst->desc.dims) &&
        apply_conversion(&call, 0, src, dst, args[SCALE], args[ZERO_POINT]) &&
        RUN_WITHOUT_GIL(&call, dst,
                        prim_reorder(call.stream, &src->tensor, &dst->tensor, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

/* Checks the sources' shapes here, so that the message has Python's terms and a mismatch allocates
 * nothing. */
static bool get_joined_dims(const operand_t *srcs, int count, int axis, bool adds_axis,
                            prim_dim_t *dims) {
    const prim_memory_desc_t *first = &srcs->desc;
    prim_dim_t extent = adds_axis ? count : 0;
    for (int i = 0; i < count; i++) {
        const prim_memory_desc_t *desc = &srcs[i].desc;
        bool is_compatible = desc->ndims == first->ndims;
        for (int d = 0; is_compatible && d < desc->ndims; d++)
            is_compatible = desc->dims[d] == first->dims[d] || (d == axis && !adds_axis);
        if (!is_compatible) {
            char name[32];
            snprintf(name, sizeof name, "xs[%d]", i);
            return raise_shape_mismatch(&(operand_t){.name = name, .desc = *desc},
                                        "which does not match the shape of xs[0],", first->ndims,
                                        first->dims);
        }
        if (!adds_axis && !check_extent(ckd_add(&extent, extent, desc->dims[axis]), axis))
            return false;
    }
    for (int d = 0; d < first->ndims; d++)
        dims[d + (adds_axis && d >= axis)] = first->dims[d];
    dims[axis] = extent;
    return true;
}

static PyObject *run_join(PyObject *const *args, bool adds_axis) {
    enum { XS, AXIS, DTYPE, OUT };
    REFERENCE_SCOPE PyObject *arrays = PySequence_Tuple(args[XS]);
    if (!arrays || !check_tensor_count("xs", PyTuple_Size(arrays))) return nullptr;
    const int count = (int)PyTuple_Size(arrays);
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, PyTuple_GetItem(arrays, 0), (size_t)count + 1)) return nullptr;
    operand_t *srcs = call.operands;
    bool has_one_type = true;
    for (int i = 0; i < count; i++) {
        if (!import_source(&call, "an entry of xs", PyTuple_GetItem(arrays, i))) return nullptr;
        has_one_type &= srcs[i].desc.data_type == srcs->desc.data_type;
    }
    prim_data_type_t type = srcs->desc.data_type;
    if (!has_one_type && args[DTYPE] == Py_None && args[OUT] == Py_None)
        type = promote_types(&call, arrays);

    const int ndims = srcs->desc.ndims + adds_axis;
    int axis;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    if (!type || !check_rank(ndims) || !parse_axis(args[AXIS], ndims, &axis) ||
        !get_joined_dims(srcs, count, axis, adds_axis, dims))
        return nullptr;
    operand_t *dst = resolve_output(&call, args[OUT], ndims, dims, args[DTYPE], type);
    if (!dst || !apply_plain_cast(&call, srcs, (size_t)count, dst, 1)) return nullptr;
    const prim_tensor_t *tensors = collect_tensors(&call, srcs, (size_t)count);
    const bool is_successful =
        RUN_WITHOUT_GIL(&call, dst,
                        (adds_axis ? prim_stack : prim_concat)(call.stream, &dst->tensor, count,
                                                               axis, tensors, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

PyObject *run_concat(PyObject *const *args) {
    return run_join(args, false);
}

PyObject *run_stack(PyObject *const *args) {
    return run_join(args, true);
}

PyObject *run_split(PyObject *const *args) {
    enum { X, SIZES, AXIS, DTYPE, OUTS };
    const Py_ssize_t count = PyTuple_Size(args[SIZES]);
    CALL_SCOPE call_t call = {};
    if (count < 0 || !check_tensor_count("the split", count) ||
        !begin_call(&call, args[X], (size_t)count + 1))
        return nullptr;
    operand_t *src = import_source(&call, "x", args[X]), *dsts = call.operands + 1;
    int axis;
    if (!src || !parse_axis(args[AXIS], src->desc.ndims, &axis)) return nullptr;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    memcpy(dims, src->desc.dims, sizeof dims);
    REFERENCE_SCOPE PyObject *results = PyList_New(0);
    for (Py_ssize_t i = 0; results && i < count; i++) {
        PyObject *out = args[OUTS] == Py_None ? Py_None : PyTuple_GetItem(args[OUTS], i);
        if (!out || !parse_dim(PyTuple_GetItem(args[SIZES], i), &dims[axis]) ||
            !resolve_output(&call, out, src->desc.ndims, dims, args[DTYPE], src->desc.data_type) ||
            PyList_Append(results, dsts[i].array) < 0)
            return nullptr;
        if (dsts[i].desc.data_type != dsts->desc.data_type)
            return PyErr_Format(PyExc_TypeError, "out[%zd] has type %s, but out[0] has type %s", i,
                                prim_data_type_get_name(dsts[i].desc.data_type),
                                prim_data_type_get_name(dsts->desc.data_type));
    }
    if (!results || !apply_plain_cast(&call, src, 1, dsts, (size_t)count)) return nullptr;
    const prim_tensor_t *tensors = collect_tensors(&call, dsts, (size_t)count);
    const bool is_successful = RUN_WITHOUT_GIL(
        &call, src, prim_split(call.stream, &src->tensor, (int)count, axis, tensors, call.attr));
    return is_successful ? Py_NewRef(results) : nullptr;
}

PyObject *run_pad(PyObject *const *args) {
    enum { X, BEFORE, AFTER, MODE, VALUE, DTYPE, OUT };
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, args[X], 3)) return nullptr;
    operand_t *src = import_source(&call, "x", args[X]), *value = nullptr;
    int mode;
    prim_dim_t before[PRIM_MAX_NDIMS], after[PRIM_MAX_NDIMS], dims[PRIM_MAX_NDIMS];
    if (!src || !parse_dims(args[BEFORE], src->desc.ndims, before) ||
        !parse_dims(args[AFTER], src->desc.ndims, after) || !parse_int(args[MODE], &mode))
        return nullptr;
    for (int d = 0; d < src->desc.ndims; d++) {
        const bool overflows =
            ckd_add(&dims[d], src->desc.dims[d], before[d]) || ckd_add(&dims[d], dims[d], after[d]);
        if (!check_extent(overflows, d)) return nullptr;
    }
    if (args[VALUE] != Py_None &&
        !(value = import_parameter(&call, "constant_values", args[VALUE], PRIM_S64, PRIM_F64)))
        return nullptr;
    if (value && value->desc.ndims)
        return PyErr_Format(PyExc_ValueError, "constant_values has rank %d, but must be a scalar",
                            value->desc.ndims);
    operand_t *dst =
        resolve_output(&call, args[OUT], src->desc.ndims, dims, args[DTYPE], src->desc.data_type);
    const bool is_successful =
        dst && apply_plain_cast(&call, src, value ? 2 : 1, dst, 1) &&
        RUN_WITHOUT_GIL(&call, dst,
                        prim_pad(call.stream, &src->tensor, &dst->tensor, (prim_pad_mode_t)mode,
                                 before, after, value ? &value->tensor : nullptr, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

PyObject *run_tile(PyObject *const *args) {
    enum { X, REPEATS, DTYPE, OUT };
    const Py_ssize_t rank = PyTuple_Size(args[REPEATS]);
    CALL_SCOPE call_t call = {};
    if (rank < 0 || !check_rank(rank) || !begin_call(&call, args[X], 2)) return nullptr;
    const int ndims = (int)rank;
    operand_t *src = import_source(&call, "x", args[X]);
    prim_dim_t repeats[PRIM_MAX_NDIMS], src_dims[PRIM_MAX_NDIMS], dims[PRIM_MAX_NDIMS];
    if (!src || !parse_dims(args[REPEATS], ndims, repeats)) return nullptr;
    for (int d = 0; d < ndims; d++) {
        const int src_dimension = d - (ndims - src->desc.ndims);
        src_dims[d] = src_dimension < 0 ? 1 : src->desc.dims[src_dimension];
        if (!check_extent(ckd_mul(&dims[d], src_dims[d], repeats[d]), d)) return nullptr;
    }
    operand_t *dst =
        resolve_output(&call, args[OUT], ndims, dims, args[DTYPE], src->desc.data_type);
    const bool is_successful =
        dst && broadcast_operand(src, ndims, src_dims) && apply_plain_cast(&call, src, 1, dst, 1) &&
        RUN_WITHOUT_GIL(&call, dst,
                        prim_tile(call.stream, &src->tensor, &dst->tensor, repeats, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

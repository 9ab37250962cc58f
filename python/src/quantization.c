/* quantize and dequantize. `groups` has a positive entry for each dimension. */
#include "arguments.h"
#include "arrays.h"
#include "conversion.h"
#include "functions.h"

static bool parse_groups(PyObject *tuple, int ndims, prim_dim_t *groups) {
    if (!parse_dims(tuple, ndims, groups)) return false;
    for (int d = 0; d < ndims; d++)
        if (groups[d] < 1)
            return PyErr_Format(PyExc_ValueError,
                                "the group of dimension %d is %lld, but must be positive or -1", d,
                                (long long)groups[d]);
    return true;
}

PyObject *run_quantize(PyObject *const *args) {
    enum { X, DTYPE, GROUPS, IS_PER_TENSOR, RULE, MIN_AMAX, SCALE_DTYPE, OUT, SCALES, ZERO_POINTS };
    constexpr int arg = PRIM_ARG_DST(0);
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, args[X], 4)) return nullptr;
    const operand_t *src = import_source(&call, "x", args[X]);
    prim_dim_t groups[PRIM_MAX_NDIMS], counts[PRIM_MAX_NDIMS];
    int rule, is_per_tensor;
    float min_amax;
    if (!src || !parse_groups(args[GROUPS], src->desc.ndims, groups) ||
        !parse_int(args[RULE], &rule) || !parse_int(args[IS_PER_TENSOR], &is_per_tensor) ||
        !PyArg_Parse(args[MIN_AMAX], "f", &min_amax))
        return nullptr;
    const int scale_rank = is_per_tensor ? 0 : src->desc.ndims;
    count_groups(&src->desc, groups, counts);

    operand_t *dst = resolve_output(&call, args[OUT], src->desc.ndims, src->desc.dims, args[DTYPE],
                                    src->desc.data_type);
    const operand_t *scales =
        dst ? resolve_output(&call, args[SCALES], scale_rank, counts, args[SCALE_DTYPE], PRIM_F32)
            : nullptr;
    if (!scales || !bind_values(&call, PARAMETER_SCALES, scales, dst, arg, groups)) return nullptr;
    const operand_t *zero_points = nullptr;
    if (rule == PRIM_SCALES_MIN_MAX) {
        const prim_data_type_t type = dst->desc.data_type;
        const bool is_valid_type = is_integer_type(type) && prim_data_type_get_bits(type) <= 16;
        zero_points = resolve_output(&call, args[ZERO_POINTS], scale_rank, counts, Py_None,
                                     is_valid_type ? type : PRIM_S32);
        if (!zero_points ||
            !bind_values(&call, PARAMETER_ZERO_POINTS, zero_points, dst, arg, groups))
            return nullptr;
    }
    if (!check_status(prim_primitive_attr_set_scale_rule(call.attr, arg, (prim_scale_rule_t)rule,
                                                         min_amax)) ||
        !RUN_WITHOUT_GIL(&call, dst,
                         prim_reorder(call.stream, &src->tensor, &dst->tensor, call.attr)))
        return nullptr;
    return zero_points ? PyTuple_Pack(3, dst->array, scales->array, zero_points->array)
                       : PyTuple_Pack(2, dst->array, scales->array);
}

PyObject *run_dequantize(PyObject *const *args) {
    enum { Q, SCALES, ZERO_POINTS, DTYPE, GROUPS, OUT };
    constexpr int arg = PRIM_ARG_SRC(0);
    CALL_SCOPE call_t call = {};
    if (!begin_call(&call, args[Q], 2 + 2 * OPERANDS_PER_PARAMETER)) return nullptr;
    operand_t *src = import_source(&call, "q", args[Q]);
    prim_dim_t groups[PRIM_MAX_NDIMS];
    if (!src || !parse_groups(args[GROUPS], src->desc.ndims, groups) ||
        !bind_parameter(&call, PARAMETER_SCALES, args[SCALES], src, arg, groups) ||
        !bind_parameter(&call, PARAMETER_ZERO_POINTS, args[ZERO_POINTS], src, arg, groups))
        return nullptr;
    const operand_t *dst =
        resolve_output(&call, args[OUT], src->desc.ndims, src->desc.dims, args[DTYPE], PRIM_F32);
    const bool is_successful =
        dst && RUN_WITHOUT_GIL(&call, dst,
                               prim_reorder(call.stream, &src->tensor, &dst->tensor, call.attr));
    return is_successful ? Py_NewRef(dst->array) : nullptr;
}

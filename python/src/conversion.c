#include "conversion.h"

#include "arrays.h"

/* The signed type of the same width; 0 for a type that is not an integer. */
static prim_data_type_t get_signed_type(prim_data_type_t type) {
    switch (type) {
    case PRIM_S64:
    case PRIM_U64: return PRIM_S64;
    case PRIM_S32:
    case PRIM_U32: return PRIM_S32;
    case PRIM_S16:
    case PRIM_U16: return PRIM_S16;
    case PRIM_S8:
    case PRIM_U8: return PRIM_S8;
    case PRIM_S4:
    case PRIM_U4: return PRIM_S4;
    default: return 0;
    }
}

bool is_integer_type(prim_data_type_t type) {
    return get_signed_type(type);
}

static bool is_wide_float_type(prim_data_type_t type) {
    return !is_integer_type(type) && prim_data_type_get_bits(type) >= 16;
}

bool broadcast_operand(operand_t *operand, int ndims, const prim_dim_t *dims) {
    prim_memory_desc_t *desc = &operand->desc;
    const int added_count = ndims - desc->ndims;
    if (!added_count && memcmp(desc->dims, dims, (size_t)ndims * sizeof *dims) == 0) return true;
    prim_dim_t strides[PRIM_MAX_NDIMS] = {};
    bool is_compatible = added_count >= 0;
    if (is_compatible && !check_status(prim_memory_desc_get_strides(desc, strides + added_count)))
        return false;
    for (int d = added_count; is_compatible && d < ndims; d++) {
        if (desc->dims[d - added_count] == dims[d]) continue;
        is_compatible = desc->dims[d - added_count] == 1;
        strides[d] = 0;
    }
    if (!is_compatible)
        return raise_shape_mismatch(operand, "which does not broadcast to", ndims, dims);
    return check_status(
        prim_memory_desc_init_by_strides(desc, ndims, dims, desc->data_type, strides));
}

operand_t *convert_operand(call_t *call, const operand_t *operand, prim_data_type_t type) {
    operand_t *copy = allocate_output(call, operand->desc.ndims, operand->desc.dims, type);
    if (!copy) return nullptr;
    copy->name = operand->name;
    return RUN_WITHOUT_GIL(call, copy,
                           prim_reorder(call->stream, &operand->tensor, &copy->tensor, nullptr))
               ? copy
               : nullptr;
}

/* Views the low bits of each element, which come first in memory, as a type that is no wider. */
static bool reinterpret_operand(operand_t *operand, prim_data_type_t type) {
    const prim_memory_desc_t original = operand->desc;
    const int ratio = prim_data_type_get_bits(original.data_type) / prim_data_type_get_bits(type);
    prim_dim_t strides[PRIM_MAX_NDIMS];
    if (!check_status(prim_memory_desc_get_strides(&original, strides))) return false;
    for (int d = 0; d < original.ndims; d++)
        strides[d] = original.dims[d] > 1 ? strides[d] * ratio : 0;
    return check_status(prim_memory_desc_init_by_strides(&operand->desc, original.ndims,
                                                         original.dims, type, strides));
}

/* prim saturates, so each cast between integers becomes a move that cannot overflow. */
static bool wrap_integers(operand_t *srcs, size_t src_count, operand_t *dsts, size_t dst_count) {
    prim_data_type_t type = dsts->desc.data_type;
    const int bits = prim_data_type_get_bits(type);
    bool extends_sign = false, has_real_source = false;
    for (size_t i = 0; i < src_count; i++) {
        const prim_data_type_t src_type = srcs[i].desc.data_type;
        extends_sign |=
            src_type == get_signed_type(src_type) && prim_data_type_get_bits(src_type) < bits;
        has_real_source |= !is_integer_type(src_type) && src_type != PRIM_BOOL;
    }
    if (extends_sign && type != get_signed_type(type)) {
        if (has_real_source)
            return PyErr_Format(
                PyExc_TypeError,
                "one call cannot cast both reals and narrower signed integers to %s",
                prim_data_type_get_name(type));
        type = get_signed_type(type);
        for (size_t i = 0; i < dst_count; i++)
            if (!reinterpret_operand(&dsts[i], type)) return false;
    }
    for (size_t i = 0; i < src_count; i++) {
        const prim_data_type_t src_type = srcs[i].desc.data_type;
        if (src_type != type && is_integer_type(src_type) &&
            prim_data_type_get_bits(src_type) >= bits && !reinterpret_operand(&srcs[i], type))
            return false;
    }
    return true;
}

bool apply_plain_cast(call_t *call, operand_t *srcs, size_t src_count, operand_t *dsts,
                      size_t dst_count) {
    const prim_data_type_t type = dsts->desc.data_type;
    bool converts = false;
    for (size_t i = 0; i < src_count; i++)
        converts |= srcs[i].desc.data_type != type;
    if (!converts || is_wide_float_type(type)) return true;
    if (!get_attr(call)) return false;
    if (!is_integer_type(type))
        return check_status(
            prim_primitive_attr_set_saturation(call->attr, saturates_cast(call, type)));
    return check_status(
               prim_primitive_attr_set_rounding_mode(call->attr, PRIM_ROUND_TOWARD_ZERO)) &&
           wrap_integers(srcs, src_count, dsts, dst_count);
}

void count_groups(const prim_memory_desc_t *desc, const prim_dim_t *groups, prim_dim_t *counts) {
    for (int d = 0; d < desc->ndims; d++)
        counts[d] = desc->dims[d] / groups[d] + (desc->dims[d] % groups[d] != 0);
}

/* The dims and strides of `values` at the tensor's rank. */
static bool align_values(const operand_t *values, const prim_memory_desc_t *desc,
                         const prim_dim_t *groups, prim_dim_t *counts, prim_dim_t *strides) {
    const int added_count = desc->ndims - values->desc.ndims;
    prim_dim_t expected[PRIM_MAX_NDIMS];
    memcpy(expected, desc->dims, sizeof expected);
    if (groups) count_groups(desc, groups, expected);
    bool is_compatible = added_count >= 0;
    for (int d = 0; is_compatible && d < desc->ndims; d++) {
        counts[d] = d < added_count ? 1 : values->desc.dims[d - added_count];
        strides[d] = 0;
        /* One value for a whole tensor is valid with any groups. */
        is_compatible =
            counts[d] == expected[d] || (counts[d] == 1 && (!groups || !values->desc.ndims));
    }
    if (!is_compatible)
        return raise_shape_mismatch(
            values, groups ? "but the groups have shape" : "which does not broadcast to",
            desc->ndims, expected);
    return check_status(prim_memory_desc_get_strides(&values->desc, strides + added_count));
}

bool bind_values(call_t *call, parameter_kind_t kind, const operand_t *values, operand_t *tensor,
                 int arg, const prim_dim_t *groups) {
    const int ndims = tensor->desc.ndims;
    const prim_data_type_t type = values->desc.data_type;
    prim_dim_t counts[PRIM_MAX_NDIMS] = {}, strides[PRIM_MAX_NDIMS];
    if (!align_values(values, &tensor->desc, groups, counts, strides) || !get_attr(call))
        return false;
    unsigned mask = 0;
    for (int d = 0; d < ndims; d++)
        mask |= (unsigned)(counts[d] != 1) << d;

    const bool is_scales = kind == PARAMETER_SCALES;
    *(is_scales ? &tensor->tensor.scales : &tensor->tensor.zero_points) = values->tensor.data;
    prim_memory_desc_t layout, dense;
    if (!check_status(
            (is_scales ? prim_primitive_attr_set_scales : prim_primitive_attr_set_zero_points)(
                call->attr, arg, (int)mask, groups && mask ? ndims : 0, groups, type)) ||
        !check_status(prim_memory_desc_init_by_strides(&layout, ndims, counts, type, strides)) ||
        !check_status(prim_memory_desc_init_by_strides(&dense, ndims, counts, type, nullptr)))
        return false;
    return prim_memory_desc_equal(&layout, &dense) ||
           check_status(prim_primitive_attr_set_layout(
               call->attr, is_scales ? PRIM_ARG_SCALES(arg) : PRIM_ARG_ZERO_POINTS(arg), &layout));
}

bool bind_parameter(call_t *call, parameter_kind_t kind, PyObject *value, operand_t *tensor,
                    int arg, const prim_dim_t *groups) {
    if (value == Py_None) return true;
    const bool takes_integers =
        kind == PARAMETER_ZERO_POINTS && is_integer_type(tensor->desc.data_type);
    const operand_t *values =
        import_parameter(call, kind == PARAMETER_SCALES ? "scale" : "zero_point", value,
                         takes_integers ? PRIM_S32 : PRIM_F32, PRIM_F32);
    if (!values) return false;
    const prim_data_type_t type = values->desc.data_type;
    if (is_integer_type(type) && takes_integers) {
        if (type != PRIM_S32 && prim_data_type_get_bits(type) > 16)
            values = convert_operand(call, values, PRIM_S32);
    } else if (is_integer_type(type) || type == PRIM_F64) {
        values = convert_operand(call, values, PRIM_F32);
    }
    return values && bind_values(call, kind, values, tensor, arg, groups);
}

bool apply_conversion(call_t *call, int index, operand_t *src, operand_t *dst, PyObject *scale,
                      PyObject *zero_point) {
    if (scale == Py_None && zero_point == Py_None) return apply_plain_cast(call, src, 1, dst, 1);
    const bool quantizes = !is_wide_float_type(dst->desc.data_type);
    operand_t *tensor = quantizes ? dst : src;
    const int arg = quantizes ? PRIM_ARG_DST(index) : PRIM_ARG_SRC(index);
    return bind_parameter(call, PARAMETER_SCALES, scale, tensor, arg, nullptr) &&
           bind_parameter(call, PARAMETER_ZERO_POINTS, zero_point, tensor, arg, nullptr);
}

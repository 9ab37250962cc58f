#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
#include <prim/dlpack.h>

/* Created once, and never released. */
static PyObject *libraries_module;
static PyObject *types_by_dtype; /* a cache: dtype to prim_data_type_t */
static PyArray_Descr *numpy_dtypes[PRIM_E8M0 + 1];
static PyObject *export_name, *find_library_name, *get_device_name;

bool initialize_arrays(void) {
    return PyArray_ImportNumPyAPI() == 0 &&
           (libraries_module = PyImport_ImportModule("prim._libraries")) &&
           (types_by_dtype = PyDict_New()) &&
           (export_name = PyUnicode_InternFromString("export")) &&
           (find_library_name = PyUnicode_InternFromString("find_library")) &&
           (get_device_name = PyUnicode_InternFromString("get_device"));
}

static bool is_numpy_array(PyObject *object) {
    return PyArray_Check(object);
}

/* A new reference. */
static PyObject *get_library(const call_t *call) {
    if (call->library) return Py_NewRef(call->library);
    return PyObject_CallMethodObjArgs(libraries_module, find_library_name, call->first_array,
                                      nullptr);
}

bool find_device(call_t *call, void **native_stream) {
    call->device = CPU_DEVICE;
    if (is_numpy_array(call->first_array)) return true;
    if (!(call->library = get_library(call))) return false;
    REFERENCE_SCOPE PyObject *device =
        PyObject_CallMethodObjArgs(call->library, get_device_name, call->first_array, nullptr);
    if (device == Py_None) return true;
    unsigned long long handle;
    if (!device || !PyArg_ParseTuple(device, "iK", &call->device, &handle)) return false;
    *native_stream = (void *)(uintptr_t)handle;
    return true;
}

static prim_data_type_t find_type_by_name(PyObject *name) {
    for (prim_data_type_t type = PRIM_F64; prim_data_type_get_name(type); type++)
        if (PyUnicode_CompareWithASCIIString(name, prim_data_type_get_name(type)) == 0) return type;
    PyErr_Format(PyExc_TypeError, "this build of prim has no type %R", name);
    return 0;
}

prim_data_type_t parse_type(PyObject *dtype) {
    PyObject *cached = PyDict_GetItemWithError(types_by_dtype, dtype);
    if (cached) return (prim_data_type_t)PyLong_AsLong(cached);
    if (PyErr_Occurred()) return 0;
    REFERENCE_SCOPE PyObject *name =
        PyObject_CallMethod(libraries_module, "get_type_name", "(O)", dtype);
    const prim_data_type_t type = name ? find_type_by_name(name) : 0;
    REFERENCE_SCOPE PyObject *code = type ? PyLong_FromLong(type) : nullptr;
    return code && PyDict_SetItem(types_by_dtype, dtype, code) == 0 ? type : 0;
}

prim_data_type_t promote_types(const call_t *call, PyObject *arrays) {
    REFERENCE_SCOPE PyObject *library = get_library(call);
    REFERENCE_SCOPE PyObject *dtype =
        library ? PyObject_CallMethod(library, "promote_types", "(O)", arrays) : nullptr;
    return dtype ? parse_type(dtype) : 0;
}

bool saturates_cast(const call_t *call, prim_data_type_t type) {
    if (!call->library || type != PRIM_F8_E4M3) return false;
    REFERENCE_SCOPE PyObject *flag = PyObject_GetAttrString(call->library, "saturates_e4m3");
    return flag == Py_True;
}

static bool describe_numpy_array(operand_t *operand, prim_data_type_t type) {
    PyArrayObject *array = (PyArrayObject *)operand->array;
    const int ndims = PyArray_NDIM(array), bits = prim_data_type_get_bits(type);
    const prim_dim_t *dims = PyArray_DIMS(array);
    prim_dim_t strides[NPY_MAXDIMS];
    /* ml_dtypes keeps a 4-bit element in the low half of a byte. */
    const bool is_dense = bits >= 8 ? PyArray_IS_C_CONTIGUOUS(array) : PyArray_SIZE(array) == 0;
    for (int d = 0; !is_dense && d < ndims; d++) {
        const prim_dim_t byte_stride = dims[d] > 1 ? PyArray_STRIDE(array, d) : 0;
        strides[d] = bits >= 8 ? byte_stride / (bits / 8) : 2 * byte_stride;
        if (bits >= 8 && byte_stride % (bits / 8))
            return PyErr_Format(PyExc_ValueError,
                                "%s has a stride of %lld bytes in dimension %d, which is not a "
                                "multiple of its element size %d",
                                operand->name, (long long)byte_stride, d, bits / 8);
    }
    operand->tensor.data = PyArray_DATA(array);
    return check_status(prim_memory_desc_init_by_strides(&operand->desc, ndims, dims, type,
                                                         is_dense ? nullptr : strides));
}

static bool import_numpy_array(const call_t *call, operand_t *operand, bool is_output) {
    PyArrayObject *array = (PyArrayObject *)operand->array;
    if (call->device != CPU_DEVICE)
        return PyErr_Format(PyExc_ValueError, "%s is a NumPy array, but the call is on cuda:%d",
                            operand->name, call->device);
    if (is_output && !PyArray_ISWRITEABLE(array))
        return PyErr_Format(PyExc_ValueError, "%s is read-only", operand->name);
    const prim_data_type_t type = parse_type((PyObject *)PyArray_DESCR(array));
    if (!type || !describe_numpy_array(operand, type)) return false;
    if (!is_output || type != PRIM_F4_E2M1) return true;
    REFERENCE_SCOPE PyObject *result =
        PyObject_CallMethod(libraries_module, "clear_high_nibbles", "(O)", array);
    return result;
}

/* The capsule stays unconsumed, so that its destructor calls the producer's deleter. */
static const DLTensor *unwrap_capsule(const operand_t *operand, bool is_output) {
    if (!PyCapsule_IsValid(operand->capsule, "dltensor_versioned")) {
        const DLManagedTensor *managed = PyCapsule_GetPointer(operand->capsule, "dltensor");
        return managed ? &managed->dl_tensor : nullptr;
    }
    const DLManagedTensorVersioned *managed =
        PyCapsule_GetPointer(operand->capsule, "dltensor_versioned");
    const DLTensor *tensor = nullptr;
    if (!check_status(prim_dlpack_unwrap(&tensor, managed, is_output))) return nullptr;
    if (!is_output || !(managed->flags & DLPACK_FLAG_BITMASK_IS_COPIED)) return tensor;
    return (void *)PyErr_Format(PyExc_ValueError, "%s exports only a copy of its data",
                                operand->name);
}

static bool import_dlpack_array(const call_t *call, operand_t *operand, bool is_output) {
    REFERENCE_SCOPE PyObject *library = get_library(call);
    if (!library) return false;
    operand->capsule = PyObject_CallMethodObjArgs(library, export_name, operand->array,
                                                  is_output ? Py_True : Py_False, nullptr);
    const DLTensor *tensor = operand->capsule ? unwrap_capsule(operand, is_output) : nullptr;
    prim_memory_desc_t *desc = &operand->desc;
    if (!tensor ||
        !check_status(prim_tensor_init_from_dlpack(&operand->tensor, desc, call->engine, tensor)))
        return false;
    if (tensor->dtype.lanes == 1 || tensor->ndim == 0) return true;
    /* The last axis of a packed type, such as float4_e2m1fn_x2, counts elements. */
    const prim_memory_desc_t with_lanes = *desc;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    memcpy(dims, desc->dims, sizeof dims);
    dims[tensor->ndim - 1] *= tensor->dtype.lanes;
    return check_status(prim_memory_desc_reshape(desc, &with_lanes, tensor->ndim, dims));
}

static operand_t *import_operand(call_t *call, const char *name, PyObject *array, bool is_output) {
    operand_t *operand = add_operand(call, name, array);
    const bool is_imported = is_numpy_array(array) ? import_numpy_array(call, operand, is_output)
                                                   : import_dlpack_array(call, operand, is_output);
    return is_imported ? operand : nullptr;
}

operand_t *import_source(call_t *call, const char *name, PyObject *array) {
    return import_operand(call, name, array, false);
}

operand_t *import_output(call_t *call, const char *name, PyObject *array) {
    return import_operand(call, name, array, true);
}

operand_t *import_parameter(call_t *call, const char *name, PyObject *value,
                            prim_data_type_t integer_type, prim_data_type_t real_type) {
    if (is_numpy_array(value) && call->device == CPU_DEVICE)
        return import_source(call, name, value);
    REFERENCE_SCOPE PyObject *library = get_library(call);
    REFERENCE_SCOPE PyObject *array =
        library ? PyObject_CallMethod(library, "convert_parameter", "OOss", value,
                                      call->first_array, prim_data_type_get_name(integer_type),
                                      prim_data_type_get_name(real_type))
                : nullptr;
    return array ? import_source(call, name, array) : nullptr;
}

static PyObject *allocate_numpy_array(int ndims, const prim_dim_t *dims, prim_data_type_t type) {
    if (!numpy_dtypes[type])
        numpy_dtypes[type] = (PyArray_Descr *)PyObject_CallMethod(
            libraries_module, "get_numpy_dtype", "s", prim_data_type_get_name(type));
    if (!numpy_dtypes[type]) return nullptr;
    Py_INCREF((PyObject *)numpy_dtypes[type]); /* both calls steal it */
    /* prim writes only the low half of each byte of a 4-bit array. */
    if (prim_data_type_get_bits(type) < 8) return PyArray_Zeros(ndims, dims, numpy_dtypes[type], 0);
    return PyArray_NewFromDescr(&PyArray_Type, numpy_dtypes[type], ndims, dims, nullptr, nullptr, 0,
                                nullptr);
}

operand_t *allocate_output(call_t *call, int ndims, const prim_dim_t *dims, prim_data_type_t type) {
    if (!call->library) {
        REFERENCE_SCOPE PyObject *array = allocate_numpy_array(ndims, dims, type);
        operand_t *operand = array ? add_operand(call, "out", array) : nullptr;
        return operand && describe_numpy_array(operand, type) ? operand : nullptr;
    }
    REFERENCE_SCOPE PyObject *array =
        PyObject_CallMethod(call->library, "allocate", "ONs", call->first_array,
                            build_shape(ndims, dims), prim_data_type_get_name(type));
    operand_t *operand = array ? import_output(call, "out", array) : nullptr;
    if (!operand || operand->desc.data_type == type) return operand;
    return (void *)PyErr_Format(PyExc_TypeError, "the library of %R allocates %s in place of %s",
                                Py_TYPE(call->first_array),
                                prim_data_type_get_name(operand->desc.data_type),
                                prim_data_type_get_name(type));
}

operand_t *import_typed_output(call_t *call, PyObject *out, PyObject *dtype) {
    operand_t *operand = import_output(call, "out", out);
    if (!operand || dtype == Py_None) return operand;
    const prim_data_type_t type = parse_type(dtype);
    if (type == operand->desc.data_type) return operand;
    if (type)
        PyErr_Format(PyExc_TypeError, "dtype is %s, but out has type %s",
                     prim_data_type_get_name(type),
                     prim_data_type_get_name(operand->desc.data_type));
    return nullptr;
}

operand_t *resolve_output(call_t *call, PyObject *out, int ndims, const prim_dim_t *dims,
                          PyObject *dtype, prim_data_type_t default_type) {
    if (out == Py_None) {
        const prim_data_type_t type = dtype == Py_None ? default_type : parse_type(dtype);
        return type ? allocate_output(call, ndims, dims, type) : nullptr;
    }
    operand_t *operand = import_typed_output(call, out, dtype);
    if (!operand) return nullptr;
    const bool has_dims = operand->desc.ndims == ndims &&
                          memcmp(operand->desc.dims, dims, (size_t)ndims * sizeof *dims) == 0;
    return has_dims || raise_shape_mismatch(operand, "but the result has shape", ndims, dims)
               ? operand
               : nullptr;
}

PyObject *build_shape(int ndims, const prim_dim_t *dims) {
    return PyArray_IntTupleFromIntp(ndims, dims);
}

bool raise_shape_mismatch(const operand_t *operand, const char *relation, int ndims,
                          const prim_dim_t *dims) {
    REFERENCE_SCOPE PyObject *actual = build_shape(operand->desc.ndims, operand->desc.dims);
    REFERENCE_SCOPE PyObject *expected = actual ? build_shape(ndims, dims) : nullptr;
    if (expected)
        PyErr_Format(PyExc_ValueError, "%s has shape %R, %s %R", operand->name, actual, relation,
                     expected);
    return false;
}

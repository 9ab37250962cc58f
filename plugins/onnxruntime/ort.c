#include "ort.h"

#include <stdarg.h>
#include <stdio.h>

const OrtApi *ort;
const OrtEpApi *ort_ep;

OrtStatus *report_invalid(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return ort->CreateStatus(ORT_INVALID_ARGUMENT, message);
}

OrtStatus *report_out_of_memory(void) {
    return ort->CreateStatus(ORT_FAIL, "prim's plugin is out of memory");
}

OrtStatus *report_prim_error(prim_status_t status) {
    const OrtErrorCode code = status == PRIM_INVALID_ARGUMENTS ? ORT_INVALID_ARGUMENT
                              : status == PRIM_UNIMPLEMENTED   ? ORT_NOT_IMPLEMENTED
                                                               : ORT_FAIL;
    return ort->CreateStatus(code, prim_last_error());
}

bool is_success(OrtStatus *status) {
    if (!status) return true;
    ort->ReleaseStatus(status);
    return false;
}

prim_data_type_t to_prim_type(ONNXTensorElementDataType type) {
    static const prim_data_type_t types[] = {
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE] = PRIM_F64,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT] = PRIM_F32,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16] = PRIM_F16,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16] = PRIM_BF16,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2] = PRIM_F8_E5M2,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN] = PRIM_F8_E4M3,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1] = PRIM_F4_E2M1,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64] = PRIM_S64,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32] = PRIM_S32,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16] = PRIM_S16,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8] = PRIM_S8,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4] = PRIM_S4,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64] = PRIM_U64,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32] = PRIM_U32,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16] = PRIM_U16,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8] = PRIM_U8,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT4] = PRIM_U4,
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL] = PRIM_BOOL,
    };
    return (size_t)type < COUNT_OF(types) ? types[type] : 0;
}

prim_data_type_t get_signed_type(prim_data_type_t type) {
    static const prim_data_type_t signed_types[PRIM_BOOL + 1] = {
        [PRIM_S64] = PRIM_S64, [PRIM_U64] = PRIM_S64, [PRIM_S32] = PRIM_S32, [PRIM_U32] = PRIM_S32,
        [PRIM_S16] = PRIM_S16, [PRIM_U16] = PRIM_S16, [PRIM_S8] = PRIM_S8,   [PRIM_U8] = PRIM_S8,
        [PRIM_S4] = PRIM_S4,   [PRIM_U4] = PRIM_S4};
    return signed_types[type];
}

bool is_integer_type(prim_data_type_t type) {
    return get_signed_type(type);
}

bool is_wide_float_type(prim_data_type_t type) {
    return type == PRIM_F64 || type == PRIM_F32 || type == PRIM_F16 || type == PRIM_BF16;
}

OrtStatus *read_tensor_info(const OrtTypeInfo *type_info, tensor_info_t *info) {
    *info = (tensor_info_t){.rank = -1};
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    if (type_info) TRY(ort->GetOnnxTypeFromTypeInfo(type_info, &kind));
    if (kind != ONNX_TYPE_TENSOR) return nullptr;
    const OrtTensorTypeAndShapeInfo *tensor;
    ONNXTensorElementDataType element;
    TRY(ort->CastTypeInfoToTensorInfo(type_info, &tensor));
    TRY(ort->GetTensorElementType(tensor, &element));
    info->type = to_prim_type(element);
    if (!ort->TensorTypeAndShape_HasShape(tensor)) return nullptr;

    size_t ndims;
    TRY(ort->GetDimensionsCount(tensor, &ndims));
    info->rank = (int)ndims;
    return ndims > PRIM_MAX_NDIMS ? nullptr : ort->GetDimensions(tensor, info->dims, ndims);
}

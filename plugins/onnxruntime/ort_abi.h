/* The part of ONNX Runtime's binary interface that the plugin uses, as of API version 24. That
 * interface only grows, so later releases load the plugin too. No package on PyPI has ONNX
 * Runtime's headers, and with these declarations `pip install` needs none.
 *
 * The test onnxruntime.abi builds the plugin against the real headers too, and requires the same
 * machine code. `unused_N` stands for the members from index N on. */
#ifndef PLUGIN_ORT_ABI_H
#define PLUGIN_ORT_ABI_H

#ifdef PRIM_USE_ONNXRUNTIME_HEADERS
#include <onnxruntime_c_api.h>
#undef ORT_API_VERSION
#else

#include <stddef.h>
#include <stdint.h>

typedef struct OrtAllocator OrtAllocator;
typedef struct OrtApi OrtApi;
typedef struct OrtApiBase OrtApiBase;
typedef struct OrtDataTransferImpl OrtDataTransferImpl;
typedef struct OrtEp OrtEp;
typedef struct OrtEpApi OrtEpApi;
typedef struct OrtEpDevice OrtEpDevice;
typedef struct OrtEpFactory OrtEpFactory;
typedef struct OrtEpGraphSupportInfo OrtEpGraphSupportInfo;
typedef struct OrtGraph OrtGraph;
typedef struct OrtHardwareDevice OrtHardwareDevice;
typedef struct OrtKernelContext OrtKernelContext;
typedef struct OrtKernelDef OrtKernelDef;
typedef struct OrtKernelDefBuilder OrtKernelDefBuilder;
typedef struct OrtKernelImpl OrtKernelImpl;
typedef struct OrtKernelInfo OrtKernelInfo;
typedef struct OrtKernelRegistry OrtKernelRegistry;
typedef struct OrtKeyValuePairs OrtKeyValuePairs;
typedef struct OrtLogger OrtLogger;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtNode OrtNode;
typedef struct OrtNodeComputeContext OrtNodeComputeContext;
typedef struct OrtNodeComputeInfo OrtNodeComputeInfo;
typedef struct OrtNodeFusionOptions OrtNodeFusionOptions;
typedef struct OrtOpAttr OrtOpAttr;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtTypeInfo OrtTypeInfo;
typedef struct OrtValue OrtValue;
typedef struct OrtValueInfo OrtValueInfo;

typedef OrtStatus *(*OrtKernelCreateFunc)(void *, const OrtKernelInfo *, OrtKernelImpl **);

typedef enum { ONNX_TYPE_UNKNOWN = 0, ONNX_TYPE_TENSOR = 1 } ONNXType;
typedef enum {
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT = 1,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8 = 2,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8 = 3,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16 = 4,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16 = 5,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32 = 6,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 = 7,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL = 9,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16 = 10,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE = 11,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32 = 12,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64 = 13,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16 = 16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN = 17,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2 = 19,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT4 = 21,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4 = 22,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1 = 23
} ONNXTensorElementDataType;
typedef enum { ORT_FAIL = 1, ORT_INVALID_ARGUMENT = 2, ORT_NOT_IMPLEMENTED = 9 } OrtErrorCode;
typedef enum { ORT_LOGGING_LEVEL_INFO = 1 } OrtLoggingLevel;
typedef enum { ORT_OP_ATTR_INT = 1, ORT_OP_ATTR_INTS = 2 } OrtOpAttrType;
typedef enum { OrtHardwareDeviceType_CPU = 0 } OrtHardwareDeviceType;

struct OrtApiBase {
    const OrtApi *(*GetApi)(uint32_t);
    const char *(*GetVersionString)(void);
};

struct OrtApi {
    OrtStatus *(*CreateStatus)(OrtErrorCode, const char *);
    void *unused_1[50];
    OrtStatus *(*GetTensorMutableData)(OrtValue *, void **);
    void *unused_52[3];
    OrtStatus *(*CastTypeInfoToTensorInfo)(const OrtTypeInfo *, const OrtTensorTypeAndShapeInfo **);
    OrtStatus *(*GetOnnxTypeFromTypeInfo)(const OrtTypeInfo *, ONNXType *);
    void *unused_57[3];
    OrtStatus *(*GetTensorElementType)(const OrtTensorTypeAndShapeInfo *,
                                       ONNXTensorElementDataType *);
    OrtStatus *(*GetDimensionsCount)(const OrtTensorTypeAndShapeInfo *, size_t *);
    OrtStatus *(*GetDimensions)(const OrtTensorTypeAndShapeInfo *, int64_t *, size_t);
    void *unused_63[22];
    OrtStatus *(*KernelInfoGetAttribute_float)(const OrtKernelInfo *, const char *, float *);
    OrtStatus *(*KernelInfoGetAttribute_int64)(const OrtKernelInfo *, const char *, int64_t *);
    OrtStatus *(*KernelInfoGetAttribute_string)(const OrtKernelInfo *, const char *, char *,
                                                size_t *);
    void *unused_88[2];
    OrtStatus *(*KernelContext_GetInput)(const OrtKernelContext *, size_t, const OrtValue **);
    OrtStatus *(*KernelContext_GetOutput)(OrtKernelContext *, size_t, const int64_t *, size_t,
                                          OrtValue **);
    void *unused_92[1];
    void (*ReleaseStatus)(OrtStatus *);
    void *unused_94[4];
    void (*ReleaseTypeInfo)(OrtTypeInfo *);
    void *unused_99[64];
    OrtStatus *(*KernelInfoGetAttributeArray_int64)(const OrtKernelInfo *, const char *, int64_t *,
                                                    size_t *);
    void *unused_164[66];
    OrtStatus *(*KernelInfo_GetInputCount)(const OrtKernelInfo *, size_t *);
    OrtStatus *(*KernelInfo_GetOutputCount)(const OrtKernelInfo *, size_t *);
    void *unused_232[2];
    OrtStatus *(*KernelInfo_GetInputTypeInfo)(const OrtKernelInfo *, size_t, OrtTypeInfo **);
    OrtStatus *(*KernelInfo_GetOutputTypeInfo)(const OrtKernelInfo *, size_t, OrtTypeInfo **);
    void *unused_236[1];
    OrtStatus *(*HasSessionConfigEntry)(const OrtSessionOptions *, const char *, int *);
    OrtStatus *(*GetSessionConfigEntry)(const OrtSessionOptions *, const char *, char *, size_t *);
    void *unused_239[8];
    OrtStatus *(*Logger_LogMessage)(const OrtLogger *, OrtLoggingLevel, const char *, const char *,
                                    int, const char *);
    void *unused_248[24];
    OrtStatus *(*ReadOpAttr)(const OrtOpAttr *, OrtOpAttrType, void *, size_t, size_t *);
    void *unused_273[1];
    OrtStatus *(*KernelContext_ParallelFor)(const OrtKernelContext *, void (*)(void *, size_t),
                                            size_t, size_t, void *);
    void *unused_275[14];
    OrtStatus *(*GetValueInfoName)(const OrtValueInfo *, const char **);
    OrtStatus *(*GetValueInfoTypeInfo)(const OrtValueInfo *, const OrtTypeInfo **);
    void *unused_291[16];
    OrtHardwareDeviceType (*HardwareDevice_Type)(const OrtHardwareDevice *);
    void *unused_308[9];
    const OrtEpApi *(*GetEpApi)(void);
    OrtStatus *(*GetTensorSizeInBytes)(const OrtValue *, size_t *);
    void *unused_319[7];
    OrtStatus *(*ValueInfo_GetInitializerValue)(const OrtValueInfo *, const OrtValue **);
    void *unused_327[3];
    OrtStatus *(*ValueInfo_IsGraphOutput)(const OrtValueInfo *, bool *);
    OrtStatus *(*ValueInfo_IsConstantInitializer)(const OrtValueInfo *, bool *);
    void *unused_332[12];
    OrtStatus *(*Graph_GetNumNodes)(const OrtGraph *, size_t *);
    OrtStatus *(*Graph_GetNodes)(const OrtGraph *, const OrtNode **, size_t);
    void *unused_346[3];
    OrtStatus *(*Node_GetName)(const OrtNode *, const char **);
    OrtStatus *(*Node_GetOperatorType)(const OrtNode *, const char **);
    void *unused_351[2];
    OrtStatus *(*Node_GetNumInputs)(const OrtNode *, size_t *);
    OrtStatus *(*Node_GetInputs)(const OrtNode *, const OrtValueInfo **, size_t);
    OrtStatus *(*Node_GetNumOutputs)(const OrtNode *, size_t *);
    OrtStatus *(*Node_GetOutputs)(const OrtNode *, const OrtValueInfo **, size_t);
    OrtStatus *(*Node_GetNumImplicitInputs)(const OrtNode *, size_t *);
    OrtStatus *(*Node_GetImplicitInputs)(const OrtNode *, const OrtValueInfo **, size_t);
    void *unused_359[2];
    OrtStatus *(*Node_GetAttributeByName)(const OrtNode *, const char *, const OrtOpAttr **);
    void *unused_362[16];
    OrtStatus *(*GetTensorData)(const OrtValue *, const void **);
    void *unused_379[11];
    bool (*TensorTypeAndShape_HasShape)(const OrtTensorTypeAndShapeInfo *);
    void *unused_391[23];
    OrtStatus *(*GetTensorElementTypeAndShapeDataReference)(const OrtValue *,
                                                            ONNXTensorElementDataType *,
                                                            const int64_t **, size_t *);
};

struct OrtEpApi {
    OrtStatus *(*CreateEpDevice)(OrtEpFactory *, const OrtHardwareDevice *,
                                 const OrtKeyValuePairs *, const OrtKeyValuePairs *,
                                 OrtEpDevice **);
    void *unused_1[1];
    OrtStatus *(*EpGraphSupportInfo_AddNodesToFuse)(OrtEpGraphSupportInfo *, const OrtNode *const *,
                                                    size_t, const OrtNodeFusionOptions *);
    OrtStatus *(*EpGraphSupportInfo_AddSingleNode)(OrtEpGraphSupportInfo *, const OrtNode *);
    void *unused_4[14];
    OrtStatus *(*CreateKernelRegistry)(OrtKernelRegistry **);
    void (*ReleaseKernelRegistry)(OrtKernelRegistry *);
    OrtStatus *(*KernelRegistry_AddKernel)(OrtKernelRegistry *, const OrtKernelDef *,
                                           OrtKernelCreateFunc, void *);
    OrtStatus *(*CreateKernelDefBuilder)(OrtKernelDefBuilder **);
    void (*ReleaseKernelDefBuilder)(OrtKernelDefBuilder *);
    OrtStatus *(*KernelDefBuilder_SetOperatorType)(OrtKernelDefBuilder *, const char *);
    OrtStatus *(*KernelDefBuilder_SetDomain)(OrtKernelDefBuilder *, const char *);
    OrtStatus *(*KernelDefBuilder_SetSinceVersion)(OrtKernelDefBuilder *, int, int);
    OrtStatus *(*KernelDefBuilder_SetExecutionProvider)(OrtKernelDefBuilder *, const char *);
    void *unused_27[5];
    OrtStatus *(*KernelDefBuilder_Build)(OrtKernelDefBuilder *, OrtKernelDef **);
    void (*ReleaseKernelDef)(OrtKernelDef *);
    void *unused_34[7];
    OrtStatus *(*EpGraphSupportInfo_LookUpKernel)(OrtEpGraphSupportInfo *, const OrtNode *,
                                                  const OrtKernelDef **);
    void *unused_42[1];
    OrtStatus *(*KernelInfo_GetEp)(const OrtKernelInfo *, const OrtEp **);
};

struct OrtEpFactory {
    uint32_t ort_version_supported;
    const char *(*GetName)(const OrtEpFactory *);
    const char *(*GetVendor)(const OrtEpFactory *);
    OrtStatus *(*GetSupportedDevices)(OrtEpFactory *, const OrtHardwareDevice *const *, size_t,
                                      OrtEpDevice **, size_t, size_t *);
    OrtStatus *(*CreateEp)(OrtEpFactory *, const OrtHardwareDevice *const *,
                           const OrtKeyValuePairs *const *, size_t, const OrtSessionOptions *,
                           const OrtLogger *, OrtEp **);
    void (*ReleaseEp)(OrtEpFactory *, OrtEp *);
    uint32_t (*GetVendorId)(const OrtEpFactory *);
    const char *(*GetVersion)(const OrtEpFactory *);
    void *unused_8[1];
    OrtStatus *(*CreateAllocator)(OrtEpFactory *, const OrtMemoryInfo *, const OrtKeyValuePairs *,
                                  OrtAllocator **);
    void *unused_10[1];
    OrtStatus *(*CreateDataTransfer)(OrtEpFactory *, OrtDataTransferImpl **);
    bool (*IsStreamAware)(const OrtEpFactory *);
    void *unused_13[5];
};

struct OrtEp {
    uint32_t ort_version_supported;
    const char *(*GetName)(const OrtEp *);
    OrtStatus *(*GetCapability)(OrtEp *, const OrtGraph *, OrtEpGraphSupportInfo *);
    OrtStatus *(*Compile)(OrtEp *, const OrtGraph **, const OrtNode **, size_t,
                          OrtNodeComputeInfo **, OrtNode **);
    void (*ReleaseNodeComputeInfos)(OrtEp *, OrtNodeComputeInfo **, size_t);
    void *unused_5[8];
    OrtStatus *(*GetKernelRegistry)(OrtEp *, const OrtKernelRegistry **);
    void *unused_14[1];
};

struct OrtKernelImpl {
    uint32_t ort_version_supported;
    uint32_t flags;
    OrtStatus *(*Compute)(OrtKernelImpl *, OrtKernelContext *);
    void (*Release)(OrtKernelImpl *);
    void *unused_4[2];
};

struct OrtNodeComputeInfo {
    uint32_t ort_version_supported;
    OrtStatus *(*CreateState)(OrtNodeComputeInfo *, OrtNodeComputeContext *, void **);
    OrtStatus *(*Compute)(OrtNodeComputeInfo *, void *, OrtKernelContext *);
    void (*ReleaseState)(OrtNodeComputeInfo *, void *);
};

struct OrtNodeFusionOptions {
    uint32_t ort_version_supported;
    bool drop_constant_initializers;
};

#endif

#define ORT_API_VERSION 24

#endif

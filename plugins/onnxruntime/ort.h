/* ONNX Runtime's API, and its statuses and types in prim's terms. */
#ifndef PLUGIN_ORT_H
#define PLUGIN_ORT_H

#include "ort_abi.h"

#include <prim/prim.h>
#include <stdlib.h>
#include <string.h>

#define PROVIDER_NAME "PrimExecutionProvider"
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Set when the plugin is registered. */
extern const OrtApi *ort;
extern const OrtEpApi *ort_ep;

/* A NULL status is success. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        OrtStatus *const failure = (call);                                                         \
        if (failure) return failure;                                                               \
    } while (0)

__attribute__((format(printf, 1, 2), returns_nonnull))
OrtStatus *report_invalid(const char *format, ...);
__attribute__((returns_nonnull)) OrtStatus *report_out_of_memory(void);
__attribute__((returns_nonnull)) OrtStatus *report_prim_error(prim_status_t status);

static inline OrtStatus *convert_status(prim_status_t status) {
    return status ? report_prim_error(status) : nullptr;
}

/* For queries whose failure is an answer, such as that for an absent attribute. */
bool is_success(OrtStatus *status);

/* 0 for a type that prim lacks. */
prim_data_type_t to_prim_type(ONNXTensorElementDataType type);

bool is_integer_type(prim_data_type_t type);
/* f64, f32, f16 or bf16. */
bool is_wide_float_type(prim_data_type_t type);
/* The signed type of the same width; 0 for a type that is not an integer. */
prim_data_type_t get_signed_type(prim_data_type_t type);

/* What the graph tells of a value before it runs. */
typedef struct {
    prim_data_type_t type;           /* 0 also for what is no tensor */
    int rank;                        /* -1 where it is not known */
    prim_dim_t dims[PRIM_MAX_NDIMS]; /* negative where dynamic; unset above prim's rank limit */
} tensor_info_t;

/* type_info may be null. */
OrtStatus *read_tensor_info(const OrtTypeInfo *type_info, tensor_info_t *info);

#endif

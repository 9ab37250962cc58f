/* A kernel serves one node. It is immutable once created, so concurrent runs share it. */
#ifndef PLUGIN_KERNEL_H
#define PLUGIN_KERNEL_H

#include "workspace.h"

/* A list of integers, from an attribute or an input. */
typedef struct {
    bool is_given, is_32_bit;
    size_t count;
    const void *data;
} list_t;

static inline int64_t get_list_item(const list_t *list, size_t i) {
    return list->is_32_bit ? ((const int32_t *)list->data)[i] : ((const int64_t *)list->data)[i];
}

#define MAX_LIST_INPUTS 5

typedef struct kernel kernel_t;
typedef struct call call_t;

typedef struct {
    const char *name;
    int first_version, last_version; /* of the operator's schema */
    /* Where older opsets have an attribute in place of input i, its name. */
    const char *list_attributes[MAX_LIST_INPUTS];
    OrtStatus *(*prepare)(kernel_t *kernel, const OrtKernelInfo *info); /* optional */
    OrtStatus *(*run)(const call_t *call);
} operator_t;

struct kernel {
    OrtKernelImpl base;
    const operator_t *op;
    pool_t *pool;
    size_t input_count, output_count;
    prim_data_type_t output_type;
    list_t lists[MAX_LIST_INPUTS];
    /* The rest is for `prepare` to set. */
    int64_t axis, block_size, num_outputs;
    int mode;
    bool has_pad_value;
    float pad_value;
    prim_primitive_attr_t attrs[4];
};

extern const operator_t cast_operator, concat_operator, depth_to_space_operator,
    dequantize_operator, dynamic_quantize_operator, expand_operator, gather_operator, pad_operator,
    quantize_operator, slice_operator, space_to_depth_operator, split_operator, tile_operator,
    transpose_operator;

OrtStatus *kernel_create(const operator_t *op, pool_t *pool, const OrtKernelInfo *info,
                         OrtKernelImpl **created);
/* Calls the operator's `run` with a workspace and the session's threads. */
OrtStatus *kernel_run(const kernel_t *kernel, OrtKernelContext *context);

int64_t read_integer_attribute(const OrtKernelInfo *info, const char *name, int64_t absent);
/* Sets kernel->mode to the index of the attribute "mode" among names; 0 where it is absent. */
OrtStatus *read_mode(kernel_t *kernel, const OrtKernelInfo *info, const char *const *names,
                     size_t count);
OrtStatus *read_input_type(const OrtKernelInfo *info, size_t index, prim_data_type_t *type);

#endif

#include "call.h"

int64_t read_integer_attribute(const OrtKernelInfo *info, const char *name, int64_t absent) {
    int64_t value;
    return is_success(ort->KernelInfoGetAttribute_int64(info, name, &value)) ? value : absent;
}

OrtStatus *read_mode(kernel_t *kernel, const OrtKernelInfo *info, const char *const *names,
                     size_t count) {
    char mode[64];
    size_t size = 0;
    if (!is_success(ort->KernelInfoGetAttribute_string(info, "mode", nullptr, &size)))
        return nullptr;
    size = sizeof mode;
    TRY(ort->KernelInfoGetAttribute_string(info, "mode", mode, &size));
    for (kernel->mode = 0; (size_t)kernel->mode < count; kernel->mode++)
        if (!strcmp(mode, names[kernel->mode])) return nullptr;
    return report_invalid("%s has no mode '%s'", kernel->op->name, mode);
}

static OrtStatus *consume_type_info(OrtTypeInfo *info, prim_data_type_t *type) {
    tensor_info_t tensor;
    OrtStatus *status = read_tensor_info(info, &tensor);
    *type = tensor.type;
    ort->ReleaseTypeInfo(info);
    return status;
}

OrtStatus *read_input_type(const OrtKernelInfo *info, size_t index, prim_data_type_t *type) {
    OrtTypeInfo *type_info;
    TRY(ort->KernelInfo_GetInputTypeInfo(info, index, &type_info));
    return consume_type_info(type_info, type);
}

static OrtStatus *read_list_attribute(const OrtKernelInfo *info, const char *name, list_t *list) {
    size_t count = 0;
    if (!is_success(ort->KernelInfoGetAttributeArray_int64(info, name, nullptr, &count)) || !count)
        return nullptr;
    int64_t *values = calloc(count, sizeof *values);
    if (!values) return report_out_of_memory();
    *list = (list_t){.is_given = true, .count = count, .data = values};
    return ort->KernelInfoGetAttributeArray_int64(info, name, values, &count);
}

static OrtStatus *read_node(kernel_t *kernel, const OrtKernelInfo *info) {
    OrtTypeInfo *output;
    TRY(ort->KernelInfo_GetInputCount(info, &kernel->input_count));
    TRY(ort->KernelInfo_GetOutputCount(info, &kernel->output_count));
    TRY(ort->KernelInfo_GetOutputTypeInfo(info, 0, &output));
    TRY(consume_type_info(output, &kernel->output_type));
    for (int i = 0; i < MAX_LIST_INPUTS; i++)
        if (kernel->op->list_attributes[i])
            TRY(read_list_attribute(info, kernel->op->list_attributes[i], &kernel->lists[i]));
    return kernel->op->prepare ? kernel->op->prepare(kernel, info) : nullptr;
}

static int parallel_for(void *context, size_t nparts, void (*run)(void *, size_t), void *job) {
    return !is_success(ort->KernelContext_ParallelFor(context, run, nparts, 0, job));
}

OrtStatus *kernel_run(const kernel_t *kernel, OrtKernelContext *context) {
    call_t call = {.kernel = kernel, .context = context};
    TRY(pool_acquire(call.kernel->pool, &call.workspace));
    call.stream = call.workspace->stream;
    /* ONNX Runtime does not tell how many threads its pool has. */
    OrtStatus *status =
        convert_status(prim_stream_set_parallel_for(call.stream, parallel_for, context, 0));
    if (!status) status = call.kernel->op->run(&call);
    pool_release(call.kernel->pool, call.workspace);
    return status;
}

static OrtStatus *compute(OrtKernelImpl *base, OrtKernelContext *context) {
    return kernel_run((const kernel_t *)base, context);
}

static void release(OrtKernelImpl *base) {
    kernel_t *kernel = (kernel_t *)base;
    for (size_t i = 0; i < COUNT_OF(kernel->lists); i++)
        free((void *)kernel->lists[i].data);
    for (size_t i = 0; i < COUNT_OF(kernel->attrs); i++)
        prim_primitive_attr_destroy(kernel->attrs[i]);
    free(kernel);
}

OrtStatus *kernel_create(const operator_t *op, pool_t *pool, const OrtKernelInfo *info,
                         OrtKernelImpl **created) {
    kernel_t *kernel = malloc(sizeof *kernel);
    if (!kernel) return report_out_of_memory();
    *kernel = (kernel_t){
        .base = {.ort_version_supported = ORT_API_VERSION, .Compute = compute, .Release = release},
        .op = op,
        .pool = pool,
    };
    OrtStatus *status = read_node(kernel, info);
    if (status)
        release(&kernel->base);
    else
        *created = &kernel->base;
    return status;
}

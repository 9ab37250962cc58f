#include "graph.h"

/* One use of a value by a node. Sorted by handle, those of one value lie together. */
typedef struct {
    const OrtValueInfo *handle;
    node_t *node;
    value_t **port;
} reference_t;

static int compare_handles(const void *a, const void *b) {
    const uintptr_t left = (uintptr_t)((const reference_t *)a)->handle;
    const uintptr_t right = (uintptr_t)((const reference_t *)b)->handle;
    return (left > right) - (left < right);
}

static OrtStatus *read_nodes(graph_t *graph, const OrtGraph *handle, const OrtNode **handles,
                             size_t *port_count) {
    TRY(ort->Graph_GetNodes(handle, handles, graph->node_count));
    for (size_t i = 0; i < graph->node_count; i++) {
        node_t *node = &graph->nodes[i];
        node->handle = handles[i];
        TRY(ort->Node_GetOperatorType(node->handle, &node->op));
        TRY(ort->Node_GetNumInputs(node->handle, &node->input_count));
        TRY(ort->Node_GetNumOutputs(node->handle, &node->output_count));
        *port_count += node->input_count + node->output_count;
    }
    return nullptr;
}

static OrtStatus *list_references(graph_t *graph, const OrtValueInfo **handles,
                                  reference_t *references) {
    size_t next = 0;
    for (node_t *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        node->inputs = graph->ports + next;
        node->outputs = node->inputs + node->input_count;
        TRY(ort->Node_GetInputs(node->handle, handles, node->input_count));
        TRY(ort->Node_GetOutputs(node->handle, handles + node->input_count, node->output_count));
        for (size_t i = 0; i < node->input_count + node->output_count; i++)
            references[next++] = (reference_t){handles[i], node, &node->inputs[i]};
    }
    qsort(references, next, sizeof *references, compare_handles);
    return nullptr;
}

static OrtStatus *read_value(value_t *value) {
    const OrtTypeInfo *info = nullptr;
    if (!is_success(ort->GetValueInfoTypeInfo(value->handle, &info))) info = nullptr;
    TRY(read_tensor_info(info, &value->info));
    TRY(ort->ValueInfo_IsConstantInitializer(value->handle, &value->is_initializer));
    return ort->ValueInfo_IsGraphOutput(value->handle, &value->is_graph_output);
}

static OrtStatus *link_values(graph_t *graph, const reference_t *references, size_t count) {
    value_t *value = nullptr;
    for (size_t i = 0; i < count; i++) {
        const reference_t *reference = &references[i];
        if (!reference->handle) continue;
        if (!value || value->handle != reference->handle) {
            value = &graph->values[i];
            *value = (value_t){.handle = reference->handle, .consumers = &graph->consumers[i]};
            TRY(read_value(value));
        }
        *reference->port = value;
        if (reference->port >= reference->node->outputs)
            value->producer = reference->node;
        else
            value->consumers[value->consumer_count++] = reference->node;
    }
    return nullptr;
}

static OrtStatus *mark_subgraph_uses(const graph_t *graph, const reference_t *references,
                                     size_t reference_count) {
    for (const node_t *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        size_t count;
        TRY(ort->Node_GetNumImplicitInputs(node->handle, &count));
        if (!count) continue;
        const OrtValueInfo **handles = calloc(count, sizeof *handles);
        if (!handles) return report_out_of_memory();
        OrtStatus *status = ort->Node_GetImplicitInputs(node->handle, handles, count);
        for (size_t i = 0; !status && i < count; i++) {
            const reference_t *found = bsearch(&(reference_t){.handle = handles[i]}, references,
                                               reference_count, sizeof *found, compare_handles);
            if (found && *found->port) (*found->port)->is_used_by_subgraph = true;
        }
        free(handles);
        TRY(status);
    }
    return nullptr;
}

static OrtStatus *read_values(graph_t *graph, size_t port_count) {
    graph->ports = calloc(port_count, sizeof *graph->ports);
    graph->values = calloc(port_count, sizeof *graph->values);
    graph->consumers = calloc(port_count, sizeof *graph->consumers);
    const OrtValueInfo **handles = calloc(port_count, sizeof *handles);
    reference_t *references = calloc(port_count, sizeof *references);
    OrtStatus *status = graph->ports && graph->values && graph->consumers && handles && references
                            ? list_references(graph, handles, references)
                            : report_out_of_memory();
    if (!status) status = link_values(graph, references, port_count);
    if (!status) status = mark_subgraph_uses(graph, references, port_count);
    free(handles);
    free(references);
    return status;
}

OrtStatus *graph_read(graph_t *graph, const OrtGraph *handle) {
    TRY(ort->Graph_GetNumNodes(handle, &graph->node_count));
    if (!graph->node_count) return nullptr;
    size_t port_count = 0;
    graph->nodes = calloc(graph->node_count, sizeof *graph->nodes);
    const OrtNode **handles = calloc(graph->node_count, sizeof *handles);
    OrtStatus *status = graph->nodes && handles ? read_nodes(graph, handle, handles, &port_count)
                                                : report_out_of_memory();
    free(handles);
    return status || !port_count ? status : read_values(graph, port_count);
}

void graph_release(graph_t *graph) {
    free(graph->nodes);
    free(graph->values);
    free(graph->ports);
    free(graph->consumers);
}

bool is_op(const node_t *node, const char *ops) {
    if (!node) return false;
    const size_t length = strlen(node->op);
    while (*ops) {
        const size_t word = strcspn(ops, " ");
        if (word == length && !memcmp(ops, node->op, length)) return true;
        ops += word + (ops[word] == ' ');
    }
    return false;
}

bool comes_from(const value_t *value, const char *ops) {
    return value && is_op(value->producer, ops);
}

bool goes_to(const value_t *value, const char *ops) {
    for (size_t i = 0; value && i < value->consumer_count; i++)
        if (is_op(value->consumers[i], ops)) return true;
    return false;
}

bool follows(const node_t *node, const char *ops) {
    for (size_t i = 0; node && i < node->input_count; i++)
        if (comes_from(node->inputs[i], ops)) return true;
    return false;
}

bool precedes(const node_t *node, const char *ops) {
    for (size_t i = 0; node && i < node->output_count; i++)
        if (goes_to(node->outputs[i], ops)) return true;
    return false;
}

size_t read_integers(const node_t *node, const char *name, OrtOpAttrType type, int64_t *values,
                     size_t capacity) {
    const OrtOpAttr *attribute = nullptr;
    size_t size = 0;
    const bool is_read =
        is_success(ort->Node_GetAttributeByName(node->handle, name, &attribute)) && attribute &&
        is_success(ort->ReadOpAttr(attribute, type, values, capacity * sizeof *values, &size));
    return is_read ? size / sizeof *values : 0;
}

int64_t read_integer(const node_t *node, const char *name, int64_t absent) {
    int64_t value;
    return read_integers(node, name, ORT_OP_ATTR_INT, &value, 1) ? value : absent;
}

bool read_single_integer(const value_t *value, int64_t *integer) {
    const OrtValue *tensor = nullptr;
    const void *data;
    size_t size;
    if (!value || !value->is_initializer ||
        (value->info.type != PRIM_S64 && value->info.type != PRIM_S32) ||
        !is_success(ort->ValueInfo_GetInitializerValue(value->handle, &tensor)) || !tensor ||
        !is_success(ort->GetTensorSizeInBytes(tensor, &size)) ||
        !is_success(ort->GetTensorData(tensor, &data)) ||
        8 * size != (size_t)prim_data_type_get_bits(value->info.type))
        return false;
    *integer = value->info.type == PRIM_S64 ? *(const int64_t *)data : *(const int32_t *)data;
    return true;
}

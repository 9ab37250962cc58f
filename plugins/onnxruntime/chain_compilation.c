/* Turns the nodes of a chain, which live only during this call, into steps. */
#include "call.h"
#include "chain.h"

typedef struct {
    const char *name;
    size_t index;
} named_input_t;

typedef struct {
    chain_t *chain;
    named_input_t *inputs; /* of the fused node, sorted by name */
} compiler_t;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const named_input_t *)a)->name, ((const named_input_t *)b)->name);
}

static OrtStatus *list_inputs(const OrtNode *fused_node, size_t count, const OrtValueInfo **handles,
                              named_input_t *inputs) {
    TRY(ort->Node_GetInputs(fused_node, handles, count));
    for (size_t i = 0; i < count; i++) {
        inputs[i].index = i;
        TRY(ort->GetValueInfoName(handles[i], &inputs[i].name));
    }
    qsort(inputs, count, sizeof *inputs, compare_names);
    return nullptr;
}

/* The index, among the fused node's inputs, of input `position` of a node. */
static OrtStatus *find_input(const compiler_t *compiler, const node_t *node, size_t position,
                             size_t *index) {
    *index = NO_INPUT;
    if (position >= node->input_count || !node->inputs[position]) return nullptr;
    named_input_t key = {};
    TRY(ort->GetValueInfoName(node->inputs[position]->handle, &key.name));
    const named_input_t *found = bsearch(
        &key, compiler->inputs, compiler->chain->kernel.input_count, sizeof key, compare_names);
    if (!found) return report_invalid("the fused node has no input '%.100s'", key.name);
    *index = found->index;
    return nullptr;
}

static OrtStatus *compile_node(const compiler_t *compiler, const node_t *node, step_t *step);

static OrtStatus *compile_input(const compiler_t *compiler, const node_t *node, size_t position,
                                step_t *step) {
    const node_t *producer = node->inputs[position]->producer;
    if (producer) return compile_node(compiler, producer, step);
    compiler->chain->view_count++;
    step->kind = STEP_INPUT;
    return find_input(compiler, node, position, &step->input_indices[0]);
}

static OrtStatus *compile_node(const compiler_t *compiler, const node_t *node, step_t *step) {
    if (is_op(node, "Cast QuantizeLinear")) return compile_input(compiler, node, 0, step);
    step->kind = is_op(node, "Concat")  ? STEP_CONCAT
                 : is_op(node, "Slice") ? STEP_SLICE
                                        : STEP_TRANSPOSE;
    step->axis = read_integer(node, "axis", 0);
    step->perm_count = read_integers(node, "perm", ORT_OP_ATTR_INTS, step->perm, PRIM_MAX_NDIMS);
    for (size_t i = 0; step->kind == STEP_SLICE && i < COUNT_OF(step->input_indices); i++)
        TRY(find_input(compiler, node, 1 + i, &step->input_indices[i]));

    const size_t child_count = step->kind == STEP_CONCAT ? node->input_count : 1;
    step->children = calloc(child_count, sizeof *step->children);
    if (!step->children) return report_out_of_memory();
    step->child_count = child_count;
    for (size_t i = 0; i < child_count; i++)
        TRY(compile_input(compiler, node, i, &step->children[i]));
    return nullptr;
}

static OrtStatus *compile_quantization(const compiler_t *compiler, const node_t *root) {
    chain_t *chain = compiler->chain;
    prim_primitive_attr_t *attr = &chain->kernel.attrs[0];
    TRY(find_input(compiler, root, 1, &chain->scale_index));
    TRY(find_input(compiler, root, 2, &chain->zero_point_index));
    TRY(convert_status(prim_primitive_attr_create(attr)));
    TRY(convert_status(prim_primitive_attr_set_scales_mask(*attr, PRIM_ARG_DST(0), 0)));
    if (chain->zero_point_index == NO_INPUT) return nullptr;
    return convert_status(prim_primitive_attr_set_zero_points(*attr, PRIM_ARG_DST(0), 0, 0, nullptr,
                                                              chain->kernel.output_type));
}

static OrtStatus *compile_graph(const compiler_t *compiler, const graph_t *graph) {
    const node_t *root = graph->nodes;
    while (root->outputs[0]->consumer_count)
        root = root->outputs[0]->consumers[0];
    compiler->chain->kernel.output_type = root->outputs[0]->info.type;
    if (is_op(root, "QuantizeLinear")) TRY(compile_quantization(compiler, root));
    return compile_node(compiler, root, &compiler->chain->root);
}

static OrtStatus *compile_chain(chain_t *chain, const OrtGraph *handle, const OrtNode *fused_node) {
    TRY(ort->Node_GetNumInputs(fused_node, &chain->kernel.input_count));
    const size_t count = chain->kernel.input_count;
    graph_t graph = {};
    const compiler_t compiler = {chain, calloc(count, sizeof(named_input_t))};
    const OrtValueInfo **handles = calloc(count, sizeof *handles);
    OrtStatus *status = compiler.inputs && handles
                            ? list_inputs(fused_node, count, handles, compiler.inputs)
                            : report_out_of_memory();
    if (!status) status = graph_read(&graph, handle);
    if (!status && graph.node_count) status = compile_graph(&compiler, &graph);
    graph_release(&graph);
    free(handles);
    free(compiler.inputs);
    return status;
}

static OrtStatus *run(const call_t *call) {
    return chain_run(call,
                     (const chain_t *)((const char *)call->kernel - offsetof(chain_t, kernel)));
}

static const operator_t chain_operator = {"chain", .run = run};

/* A chain is immutable, and so has no state. */
static OrtStatus *create_state(OrtNodeComputeInfo *, OrtNodeComputeContext *, void **state) {
    *state = nullptr;
    return nullptr;
}

static void release_state(OrtNodeComputeInfo *, void *) {}

static OrtStatus *compute(OrtNodeComputeInfo *compute_info, void *, OrtKernelContext *context) {
    return kernel_run(&((const chain_t *)compute_info)->kernel, context);
}

OrtStatus *chain_create(const OrtGraph *graph, const OrtNode *fused_node, pool_t *pool,
                        OrtNodeComputeInfo **created) {
    chain_t *chain = malloc(sizeof *chain);
    if (!chain) return report_out_of_memory();
    *chain = (chain_t){.compute_info = {.ort_version_supported = ORT_API_VERSION,
                                        .CreateState = create_state,
                                        .Compute = compute,
                                        .ReleaseState = release_state},
                       .kernel = {.op = &chain_operator, .pool = pool},
                       .scale_index = NO_INPUT,
                       .zero_point_index = NO_INPUT};
    OrtStatus *status = compile_chain(chain, graph, fused_node);
    if (status)
        chain_destroy(&chain->compute_info);
    else
        *created = &chain->compute_info;
    return status;
}

static void free_children(const step_t *step) {
    for (size_t i = 0; i < step->child_count; i++)
        free_children(&step->children[i]);
    free(step->children);
}

void chain_destroy(OrtNodeComputeInfo *compute_info) {
    chain_t *chain = (chain_t *)compute_info;
    if (!chain) return;
    free_children(&chain->root);
    prim_primitive_attr_destroy(chain->kernel.attrs[0]);
    free(chain);
}

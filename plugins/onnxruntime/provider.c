#include "provider.h"

#include "chain.h"
#include "cost.h"
#include "policy.h"

#include <stdio.h>

/* ONNX Runtime files a provider's options under its name, in lower case. */
#define OPTION_PREFIX "ep.primexecutionprovider."

typedef struct {
    OrtEp base;
    const OrtLogger *logger;
    bool claims_all, fuses_chains;
    OrtKernelRegistry *registry;
    pool_t pool;
} provider_t;

static const operator_t *const operators[] = {&cast_operator,           &concat_operator,
                                              &depth_to_space_operator, &dequantize_operator,
                                              &expand_operator,         &pad_operator,
                                              &quantize_operator,       &slice_operator,
                                              &space_to_depth_operator, &split_operator,
                                              &tile_operator,           &transpose_operator,
                                              &gather_operator,         &dynamic_quantize_operator};

static OrtStatus *create_kernel(void *op, const OrtKernelInfo *info, OrtKernelImpl **kernel) {
    const OrtEp *base;
    TRY(ort_ep->KernelInfo_GetEp(info, &base));
    return kernel_create(op, &((provider_t *)base)->pool, info, kernel);
}

/* There are no type constraints: one kernel serves every type, and policy.c checks a node's. */
static OrtStatus *add_kernel(OrtKernelRegistry *registry, OrtKernelDefBuilder *builder,
                             const operator_t *op) {
    OrtKernelDef *definition;
    TRY(ort_ep->KernelDefBuilder_SetOperatorType(builder, op->name));
    TRY(ort_ep->KernelDefBuilder_SetDomain(builder, ""));
    TRY(ort_ep->KernelDefBuilder_SetSinceVersion(builder, op->first_version, op->last_version));
    TRY(ort_ep->KernelDefBuilder_SetExecutionProvider(builder, PROVIDER_NAME));
    TRY(ort_ep->KernelDefBuilder_Build(builder, &definition));
    OrtStatus *status =
        ort_ep->KernelRegistry_AddKernel(registry, definition, create_kernel, (void *)op);
    ort_ep->ReleaseKernelDef(definition);
    return status;
}

static OrtStatus *create_registry(OrtKernelRegistry **registry) {
    TRY(ort_ep->CreateKernelRegistry(registry));
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        OrtKernelDefBuilder *builder;
        TRY(ort_ep->CreateKernelDefBuilder(&builder));
        OrtStatus *status = add_kernel(*registry, builder, operators[i]);
        ort_ep->ReleaseKernelDefBuilder(builder);
        TRY(status);
    }
    return nullptr;
}

static OrtStatus *log_declined(const provider_t *provider, const node_t *node, const char *reason) {
    const char *name;
    char message[512];
    TRY(ort->Node_GetName(node->handle, &name));
    snprintf(message, sizeof message, "prim declines %s '%.256s': %s", node->op, name, reason);
    return ort->Logger_LogMessage(provider->logger, ORT_LOGGING_LEVEL_INFO, message, "provider.c",
                                  __LINE__, __func__);
}

static OrtStatus *mark_candidate(const provider_t *provider, node_t *node,
                                 OrtEpGraphSupportInfo *support) {
    const OrtKernelDef *kernel;
    TRY(ort_ep->EpGraphSupportInfo_LookUpKernel(support, node->handle, &kernel));
    if (!kernel) return nullptr;
    const char *reason = get_unsupported_reason(node);
    if (!reason && !provider->claims_all) reason = get_conflict_reason(node);
    node->is_candidate = !reason;
    return reason ? log_declined(provider, node, reason) : nullptr;
}

static OrtStatus *claim_chain(const node_t *root, OrtEpGraphSupportInfo *support) {
    size_t count = 1;
    for (const node_t *node = root->next_in_chain; node; node = node->next_in_chain)
        count++;
    const OrtNode **handles = calloc(count, sizeof *handles);
    if (!handles) return report_out_of_memory();
    const OrtNode **next = handles;
    for (const node_t *node = root; node; node = node->next_in_chain)
        *next++ = node->handle;
    /* Constants stay inputs of the fused node, so that a chain reads every operand alike. */
    const OrtNodeFusionOptions options = {.ort_version_supported = ORT_API_VERSION};
    OrtStatus *status =
        ort_ep->EpGraphSupportInfo_AddNodesToFuse(support, handles, count, &options);
    free(handles);
    return status;
}

/* node: a candidate that is alone, or the root of a chain. */
static OrtStatus *claim_candidate(const provider_t *provider, const node_t *node,
                                  OrtEpGraphSupportInfo *support) {
    const char *reason = provider->claims_all ? nullptr : get_unprofitable_reason(node);
    if (reason) return log_declined(provider, node, reason);
    return node->next_in_chain ? claim_chain(node, support)
                               : ort_ep->EpGraphSupportInfo_AddSingleNode(support, node->handle);
}

static OrtStatus *claim_nodes(const provider_t *provider, graph_t *graph,
                              OrtEpGraphSupportInfo *support) {
    node_t *const end = graph->nodes + graph->node_count;
    mark_regions(graph);
    for (node_t *node = graph->nodes; node < end; node++)
        TRY(mark_candidate(provider, node, support));
    if (provider->fuses_chains) match_chains(graph);
    for (const node_t *node = graph->nodes; node < end; node++)
        if (node->is_candidate && !node->is_inside_chain)
            TRY(claim_candidate(provider, node, support));
    return nullptr;
}

static OrtStatus *get_capability(OrtEp *base, const OrtGraph *handle,
                                 OrtEpGraphSupportInfo *support) {
    graph_t graph = {};
    OrtStatus *status = graph_read(&graph, handle);
    if (!status && graph.node_count)
        status = claim_nodes((const provider_t *)base, &graph, support);
    graph_release(&graph);
    return status;
}

static void release_chains(OrtEp *, OrtNodeComputeInfo **chains, size_t count) {
    for (size_t i = 0; i < count; i++)
        chain_destroy(chains[i]);
}

static OrtStatus *compile_chains(OrtEp *base, const OrtGraph **graphs, const OrtNode **fused_nodes,
                                 size_t count, OrtNodeComputeInfo **chains, OrtNode **) {
    for (size_t i = 0; i < count; i++) {
        OrtStatus *status =
            chain_create(graphs[i], fused_nodes[i], &((provider_t *)base)->pool, &chains[i]);
        if (!status) continue;
        release_chains(base, chains, i);
        memset(chains, 0, i * sizeof *chains);
        return status;
    }
    return nullptr;
}

static const char *get_name(const OrtEp *base) {
    (void)base;
    return PROVIDER_NAME;
}

static OrtStatus *get_registry(OrtEp *base, const OrtKernelRegistry **registry) {
    *registry = ((const provider_t *)base)->registry;
    return nullptr;
}

/* Leaves *flag unchanged where the option is absent. */
static OrtStatus *read_flag(const OrtSessionOptions *options, const char *key, bool *flag) {
    int is_set;
    char value[64];
    size_t size = sizeof value;
    TRY(ort->HasSessionConfigEntry(options, key, &is_set));
    if (!is_set) return nullptr;
    TRY(ort->GetSessionConfigEntry(options, key, value, &size));
    *flag = strcmp(value, "1") == 0;
    if (*flag || strcmp(value, "0") == 0) return nullptr;
    return report_invalid("%s is '%s', not 0 or 1", key + strlen(OPTION_PREFIX), value);
}

OrtStatus *provider_create(const OrtSessionOptions *options, const OrtLogger *logger,
                           OrtEp **created) {
    provider_t *provider = calloc(1, sizeof *provider);
    if (!provider) return report_out_of_memory();
    provider->base = (OrtEp){.ort_version_supported = ORT_API_VERSION,
                             .GetName = get_name,
                             .GetCapability = get_capability,
                             .Compile = compile_chains,
                             .ReleaseNodeComputeInfos = release_chains,
                             .GetKernelRegistry = get_registry};
    provider->logger = logger;
    provider->fuses_chains = true;
    OrtStatus *status = read_flag(options, OPTION_PREFIX "claim_all", &provider->claims_all);
    if (!status) status = read_flag(options, OPTION_PREFIX "fuse", &provider->fuses_chains);
    if (!status) status = convert_status(prim_engine_create(&provider->pool.engine, PRIM_CPU, 0));
    if (!status) status = create_registry(&provider->registry);
    if (status)
        provider_destroy(&provider->base);
    else
        *created = &provider->base;
    return status;
}

void provider_destroy(OrtEp *base) {
    provider_t *provider = (provider_t *)base;
    if (provider->registry) ort_ep->ReleaseKernelRegistry(provider->registry);
    pool_destroy(&provider->pool);
    free(provider);
}

#include "chain.h"

/* Bounds the recursion here and at run time. */
constexpr int MAX_DEPTH = 8;

/* What lies between a node and the root. */
typedef struct {
    int depth;
    bool has_concat, has_cast, is_quantized;
} path_t;

static bool is_known_scalar(const value_t *value) {
    return value->info.rank == 0 || (value->info.rank == 1 && value->info.dims[0] == 1);
}

static bool can_fuse_cast(const node_t *node, path_t path) {
    const prim_data_type_t from = node->inputs[0]->info.type, to = node->outputs[0]->info.type;
    /* Casts to integers wrap, and those to f8 have attributes of their own. */
    if (path.has_cast || !is_wide_float_type(to)) return false;
    /* Before a quantization, the cast must be exact. */
    return !path.is_quantized || (to == PRIM_F32 && prim_data_type_get_bits(from) <= 16);
}

static bool can_fuse(const node_t *node, path_t path) {
    /* Views address whole bytes. */
    if (!node->is_candidate || path.depth > MAX_DEPTH ||
        prim_data_type_get_bits(node->inputs[0]->info.type) < 8)
        return false;
    if (is_op(node, "Cast")) return can_fuse_cast(node, path);
    if (is_op(node, "QuantizeLinear"))
        return path.depth == 0 && node->inputs[0]->info.type == PRIM_F32 &&
               node->inputs[1]->info.type == PRIM_F32 && is_known_scalar(node->inputs[1]) &&
               is_integer_type(node->outputs[0]->info.type);
    /* An attention fusion may match the nodes around the Concat of its cache. */
    if (is_op(node, "Concat")) return !path.has_concat && !goes_to(node->outputs[0], "MatMul");
    /* Before opset 10, a Slice has attributes in place of inputs. */
    return is_op(node, "Transpose") || (is_op(node, "Slice") && node->input_count >= 3);
}

static void extend_chain(node_t *node, path_t path) {
    const bool is_concat = is_op(node, "Concat");
    path.depth++;
    path.has_concat |= is_concat;
    path.has_cast |= is_op(node, "Cast");
    path.is_quantized |= is_op(node, "QuantizeLinear");
    for (size_t i = 0; i < (is_concat ? node->input_count : 1); i++) {
        const value_t *input = node->inputs[i];
        node_t *producer = input->producer;
        if (!producer || input->consumer_count != 1 || input->is_graph_output ||
            input->is_used_by_subgraph || !can_fuse(producer, path))
            continue;
        producer->is_inside_chain = true;
        producer->next_in_chain = node->next_in_chain;
        node->next_in_chain = producer;
        extend_chain(producer, path);
    }
}

void match_chains(graph_t *graph) {
    /* Consumers first, so that a node joins a chain before it could start one. */
    for (size_t i = graph->node_count; i-- > 0;) {
        node_t *node = &graph->nodes[i];
        if (!node->is_inside_chain && can_fuse(node, (path_t){})) extend_chain(node, (path_t){});
    }
}

#include "regions.h"

#define POOLS "MaxPool AveragePool GlobalMaxPool GlobalAveragePool"
#define CONVOLUTIONS "Conv FusedConv"

static bool is_constant(const value_t *value) {
    return !value || value->is_initializer || comes_from_region(value, REGION_CONSTANT);
}

static bool is_constant_node(const node_t *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (!is_constant(node->inputs[i])) return false;
    /* A subgraph may read values that its node does not list. */
    return node->input_count && !is_op(node, "If Loop Scan");
}

static size_t count_inputs_from(const node_t *node, unsigned region) {
    size_t count = 0;
    for (size_t i = 0; i < node->input_count; i++)
        count += comes_from_region(node->inputs[i], region);
    return count;
}

static bool is_shape_arithmetic(const node_t *node) {
    if (is_op(node, "Shape Size")) return true;
    if (!count_inputs_from(node, REGION_SHAPE)) return false;
    /* These turn a shape into a tensor of that size. */
    if (is_op(node, "Range Expand Tile Pad If Loop Scan")) return false;
    if (is_op(node, "ConstantOfShape"))
        return node->outputs[0]->info.type == PRIM_S64 && node->outputs[0]->info.rank == 1;
    if (is_op(node, "Concat") && node->outputs[0]->info.rank == 1) return true;
    for (size_t i = 0; i < node->input_count; i++)
        if (!is_constant(node->inputs[i]) && !comes_from_region(node->inputs[i], REGION_SHAPE))
            return false;
    return true;
}

/* An operator that this file does not know is taken to keep the layout, which errs toward
 * declining when ONNX Runtime teaches its pass another one. */
static bool may_stay_blocked(const node_t *node) {
    const value_t *output = node->outputs[0];
    if (output->info.type != PRIM_F32 || (output->info.rank != 4 && output->info.rank != -1))
        return false;
    if (is_op(node, CONVOLUTIONS " " POOLS)) return true;
    const size_t nblocked = count_inputs_from(node, REGION_BLOCKED);
    if (is_op(node, "Concat")) {
        const int64_t axis = read_integer(node, "axis", 1);
        return nblocked == node->input_count && (axis == 1 || axis == -3);
    }
    return nblocked && !is_op(node, "Split Slice Transpose Expand Tile Pad DepthToSpace "
                                    "SpaceToDepth Cast Reshape MatMul");
}

static bool runs_channels_last(const node_t *node) {
    if (is_op(node, "QLinearConv QLinearAveragePool QLinearGlobalAveragePool")) return true;
    if (!is_op(node, CONVOLUTIONS " " POOLS)) return false;
    return node->inputs[0]->info.type != PRIM_F32 ||
           comes_from(node->inputs[0], "DequantizeLinear");
}

static void visit(node_t *node, node_t **pending) {
    if (!node || node->regions & REGION_CHANNELS_LAST) return;
    node->regions |= REGION_CHANNELS_LAST;
    node->next_to_visit = *pending;
    *pending = node;
}

/* The pass puts a Transpose on each side of such a node, and pushes them through the graph until
 * they cancel. They can go wherever a tensor has spatial dimensions. */
static void spread_channels_last(node_t *seed) {
    node_t *pending = nullptr;
    visit(seed, &pending);
    while (pending) {
        const node_t *node = pending;
        pending = node->next_to_visit;
        /* The outputs follow the inputs in one array. */
        for (size_t i = 0; i < node->input_count + node->output_count; i++) {
            const value_t *value = node->inputs[i];
            if (is_constant(value) || (value->info.rank >= 0 && value->info.rank < 3)) continue;
            visit(value->producer, &pending);
            for (size_t c = 0; c < value->consumer_count; c++)
                visit(value->consumers[c], &pending);
        }
    }
}

void mark_regions(graph_t *graph) {
    for (size_t i = 0; i < graph->node_count; i++) {
        node_t *node = &graph->nodes[i];
        if (!node->output_count || !node->outputs[0]) continue;
        if (is_constant_node(node)) node->regions |= REGION_CONSTANT;
        if (is_shape_arithmetic(node)) node->regions |= REGION_SHAPE;
        if (may_stay_blocked(node)) node->regions |= REGION_BLOCKED;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        node_t *node = &graph->nodes[i];
        if (node->input_count && node->inputs[0] && runs_channels_last(node))
            spread_channels_last(node);
    }
}

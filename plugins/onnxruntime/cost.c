/* A node costs up to a microsecond more to start in the plugin than in ONNX Runtime, so prim wins
 * only where the built-in kernel would take several. That time is estimated from the output's size
 * and from the number of contiguous runs, which those kernels copy one at a time. */
#include "cost.h"

#include "regions.h"

#include <math.h>

/* Moves that took ONNX Runtime under 2 us beyond its call overhead lost on prim, at 0.82x to 0.90x,
 * on Zen 3. The rates are from its rows of models_cpu there, rounded. */
constexpr double MIN_NANOSECONDS = 4000;
constexpr double NANOSECONDS_PER_BYTE = 1.0 / 32;
constexpr double NANOSECONDS_PER_RUN = 8;
constexpr double NANOSECONDS_PER_ELEMENT = 1;

/* Its DynamicQuantizeLinear is vectorized and threaded. prim measured 0.9x to 1x below this. */
constexpr double MIN_DYNAMIC_QUANTIZATION_ELEMENTS = 2 << 20;

/* A dynamic extent is assumed to be a batch in the first dimension, and elsewhere a sequence or a
 * side of an image. */
constexpr double ASSUMED_BATCH_EXTENT = 16;
constexpr double ASSUMED_EXTENT = 256;

/* Inside a graph, dynamic extents are often those of masks and index arithmetic. There they are
 * assumed only beside static extents of this many elements, as a model's feature axes have. */
constexpr double MIN_STATIC_ELEMENTS = 128;
constexpr int MAX_LOOKBACK_DEPTH = 4;

/* Whether the value, or one shortly before it that it is a rearrangement or product of, is an
 * input of the graph or has such static extents. */
static bool is_activation(const value_t *value, int depth) {
    if (!value || value->is_initializer || comes_from_region(value, REGION_CONSTANT | REGION_SHAPE))
        return false;
    double static_elements = 1;
    for (int d = 0; d < value->info.rank && d < PRIM_MAX_NDIMS; d++)
        static_elements *= value->info.dims[d] > 0 ? (double)value->info.dims[d] : 1;
    const node_t *producer = value->producer;
    if (!producer || static_elements >= MIN_STATIC_ELEMENTS) return true;
    if (!depth || !is_op(producer, "Reshape Flatten Squeeze Unsqueeze Transpose Slice Pad Concat "
                                   "Expand Cast MatMul"))
        return false;
    return is_activation(producer->inputs[0], depth - 1) ||
           (is_op(producer, "Concat MatMul") && producer->input_count > 1 &&
            is_activation(producer->inputs[1], depth - 1));
}

static bool moves_activations(const node_t *node) {
    if (node->outputs[0]->is_graph_output || is_activation(node->outputs[0], 0)) return true;
    for (size_t i = 0; i < (is_op(node, "Concat") ? node->input_count : 1); i++)
        if (is_activation(node->inputs[i], MAX_LOOKBACK_DEPTH)) return true;
    return false;
}

/* Over dimensions first to end - 1. */
static double estimate_elements(const tensor_info_t *info, int first, int end) {
    double count = 1;
    for (int d = first; d < end; d++)
        count *= info->dims[d] >= 0 ? (double)info->dims[d]
                 : d == 0           ? ASSUMED_BATCH_EXTENT
                                    : ASSUMED_EXTENT;
    return count;
}

static bool is_elementwise(const node_t *node, int rank) {
    if (!is_op(node, "Transpose")) return !is_op(node, "Concat Split Gather Slice Pad Tile Expand");
    int64_t perm[PRIM_MAX_NDIMS];
    const size_t count = read_integers(node, "perm", ORT_OP_ATTR_INTS, perm, PRIM_MAX_NDIMS);
    return !count || perm[count - 1] != rank - 1;
}

/* The number of leading dimensions of `output` that a contiguous run does not span. */
static int count_outer_dims(const node_t *node, const tensor_info_t *output) {
    if (!is_op(node, "Concat Split Gather")) return output->rank - 1;
    const int input_rank = is_op(node, "Gather") ? node->inputs[0]->info.rank : output->rank;
    const int64_t axis = read_integer(node, "axis", 0);
    if (axis < -input_rank || axis >= input_rank) return output->rank - 1;
    /* A Gather's indices replace its axis, and each one is a run. */
    const int64_t index_rank = is_op(node, "Gather") ? output->rank - input_rank + 1 : 0;
    return index_rank < 0 ? 0 : (int)((axis < 0 ? axis + input_rank : axis) + index_rank);
}

/* Infinite where the graph has no shape, which gives no reason to expect a small tensor. */
static double estimate_nanoseconds(const node_t *node) {
    double nanoseconds = 0;
    for (size_t i = 0; i < (is_op(node, "Split") ? node->output_count : 1); i++) {
        const tensor_info_t *output = &node->outputs[i]->info;
        if (output->rank < 0) return INFINITY;
        const double elements = estimate_elements(output, 0, output->rank);
        const double runs = estimate_elements(output, 0, count_outer_dims(node, output)) *
                            (double)(is_op(node, "Concat") ? node->input_count : 1);
        nanoseconds += elements * prim_data_type_get_bits(output->type) / 8 * NANOSECONDS_PER_BYTE;
        nanoseconds += is_elementwise(node, output->rank) ? elements * NANOSECONDS_PER_ELEMENT
                                                          : runs * NANOSECONDS_PER_RUN;
    }
    return nanoseconds;
}

/* Whether ONNX Runtime converts `type` one element at a time, in software. */
static bool has_scalar_cast(prim_data_type_t type, prim_data_type_t other) {
    return type == PRIM_BF16 || (type == PRIM_F16 && other != PRIM_F32) || type == PRIM_F8_E4M3 ||
           type == PRIM_F8_E5M2 || prim_data_type_get_bits(type) < 8;
}

const char *get_unprofitable_reason(const node_t *node) {
    const prim_data_type_t from = node->inputs[0]->info.type, to = node->outputs[0]->info.type;
    /* The session's thread count is not known here, so the node must win on one thread. */
    if (is_op(node, "Cast") && !node->next_in_chain && !has_scalar_cast(from, to) &&
        !has_scalar_cast(to, from))
        return "on one thread, ONNX Runtime is as fast between these types";
    const tensor_info_t *input = &node->inputs[0]->info;
    if (is_op(node, "DynamicQuantizeLinear") && input->rank >= 0 &&
        estimate_elements(input, 0, input->rank) < MIN_DYNAMIC_QUANTIZATION_ELEMENTS)
        return "ONNX Runtime is as fast while the tensor stays in the cache";
    double nanoseconds = 0;
    bool has_activations = false;
    for (; node; node = node->next_in_chain) {
        nanoseconds += estimate_nanoseconds(node);
        has_activations |= moves_activations(node);
    }
    if (nanoseconds < MIN_NANOSECONDS) return "it is too small to gain";
    return has_activations ? nullptr : "nothing in the graph shows that it is large";
}

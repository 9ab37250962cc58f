/* ONNX Runtime assigns nodes to providers before most of its fusions and layout passes, and many of
 * those leave another provider's nodes alone. A fusion saves more than a faster copy does, so any
 * node that one of them might rewrite is declined. */
#include "policy.h"

#define QUANTIZE "QuantizeLinear"
#define DEQUANTIZE "DequantizeLinear"
#define PRODUCTS "MatMul FusedMatMul Gemm"
#define CLAMPS "Relu Clip"

static bool is_wide_float(const value_t *value) {
    return is_wide_float_type(value->info.type);
}

static const char *get_unsupported_quantization(const node_t *node) {
    const value_t *scale = node->inputs[1];
    if (!scale || !is_wide_float(scale)) return "its scale is not a floating-point tensor";
    if (!is_op(node, QUANTIZE)) return nullptr;
    const int64_t precision = read_integer(node, "precision", 0);
    const bool divides_in_f32 =
        precision ? precision == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT : scale->info.type == PRIM_F32;
    return divides_in_f32 ? nullptr : "it does not divide in f32";
}

const char *get_unsupported_reason(const node_t *node) {
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const value_t *value = node->inputs[i];
        const bool may_be_absent = i > 0 && i < node->input_count && !is_op(node, "Concat Gather");
        if (!value && !may_be_absent) return "an input or output has no name";
        if (value && !value->info.type) return "prim lacks one of its types";
        if (value && value->info.rank > PRIM_MAX_NDIMS) return "its rank is past prim's limit";
    }
    const prim_data_type_t type = node->outputs[0]->info.type;
    if ((type == PRIM_F8_E4M3 || type == PRIM_F8_E5M2) && !read_integer(node, "saturate", 1))
        return "with saturate=0 a NaN keeps its sign, and prim's NaNs are positive";
    return is_op(node, QUANTIZE " " DEQUANTIZE) ? get_unsupported_quantization(node) : nullptr;
}

/* Whether the value reaches one of `ops`, at once or through up to `depth` nodes of `through`. */
static bool reaches(const value_t *value, const char *ops, const char *through, int depth) {
    if (goes_to(value, ops)) return true;
    for (size_t i = 0; value && depth && i < value->consumer_count; i++) {
        const node_t *next = value->consumers[i];
        if (is_op(next, through) && reaches(next->outputs[0], ops, through, depth - 1)) return true;
    }
    return false;
}

static bool is_quantized_after(const node_t *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (reaches(node->outputs[i], QUANTIZE, CLAMPS, 2)) return true;
    return false;
}

static bool is_inside(const node_t *node) {
    bool has_producer = false;
    for (size_t i = 0; i < node->input_count; i++)
        has_producer |= node->inputs[i] && node->inputs[i]->producer;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->is_graph_output) return false;
    return has_producer;
}

static bool is_in_constant_region(const node_t *node) {
    return node->regions & REGION_CONSTANT;
}

static bool is_in_shape_region(const node_t *node) {
    return node->regions & REGION_SHAPE;
}

static bool is_in_channels_last_region(const node_t *node) {
    return node->regions & REGION_CHANNELS_LAST;
}

static bool is_in_blocked_region(const node_t *node) {
    return node->regions & REGION_BLOCKED;
}

/* ONNX leaves a real value outside an integer type's range undefined, and ONNX Runtime rounds an
 * f64 twice. The result would then depend on which provider has the node, and so on its size. */
static bool is_divergent_cast(const node_t *node) {
    const prim_data_type_t from = node->inputs[0]->info.type, to = node->outputs[0]->info.type;
    if (is_integer_type(to)) return !is_integer_type(from) && from != PRIM_BOOL;
    /* Integers that f32 cannot hold are rounded twice too. */
    return to != PRIM_F64 && to != PRIM_F32 && to != PRIM_BOOL && from != PRIM_F32 &&
           prim_data_type_get_bits(from) >= 32;
}

/* With one consumer, it becomes part of DynamicQuantizeMatMul or of a quantized attention. */
static bool feeds_one_integer_product(const node_t *node) {
    return node->outputs[0]->consumer_count == 1 && goes_to(node->outputs[0], "MatMulInteger");
}

/* The lookups of BERT's embeddings become EmbedLayerNormalization. */
static bool is_summed_embedding(const node_t *node) {
    return node->inputs[0]->is_initializer && goes_to(node->outputs[0], "Add");
}

/* Dequantize, an operator and quantize become one operator on integers. */
static bool is_in_quantized_group(const node_t *node) {
    const value_t *input = node->inputs[0], *output = node->outputs[0];
    if (is_op(node, "DynamicQuantizeLinear")) return false;
    if (is_op(node, QUANTIZE))
        return comes_from(input, CLAMPS " " DEQUANTIZE) || follows(input->producer, DEQUANTIZE) ||
               goes_to(output, DEQUANTIZE);
    if (!is_op(node, DEQUANTIZE)) return follows(node, DEQUANTIZE) && is_quantized_after(node);
    for (size_t i = 0; i < output->consumer_count; i++)
        if (is_quantized_after(output->consumers[i])) return true;
    return comes_from(input, QUANTIZE) || goes_to(output, QUANTIZE " " PRODUCTS);
}

/* Whether a Transpose has this permutation. An absent one reverses the axes. */
static bool has_perm(const node_t *node, const int64_t expected[4]) {
    int64_t perm[4];
    return read_integers(node, "perm", ORT_OP_ATTR_INTS, perm, 4) == 4 &&
           !memcmp(perm, expected, sizeof perm);
}

/* The reorders into and out of NCHWc can read and write NHWC. */
static bool borders_blocked_region(const node_t *node) {
    const value_t *output = node->outputs[0];
    if (comes_from_region(node->inputs[0], REGION_BLOCKED) &&
        has_perm(node, (const int64_t[]){0, 2, 3, 1}))
        return true;
    for (size_t i = 0; i < output->consumer_count; i++)
        if (is_in_blocked_region(output->consumers[i]) &&
            has_perm(node, (const int64_t[]){0, 3, 1, 2}))
            return true;
    return false;
}

/* A product can read an operand whose last two axes are swapped, or whose first has moved back. It
 * takes in a scale or a cast on the way. */
static bool borders_product(const node_t *node) {
    int64_t perm[PRIM_MAX_NDIMS];
    const size_t rank = read_integers(node, "perm", ORT_OP_ATTR_INTS, perm, PRIM_MAX_NDIMS);
    if (rank && perm[0] == 0 && perm[rank - 1] != (int64_t)rank - 2) return false;
    return reaches(node->outputs[0], PRODUCTS, "Cast Mul Div", 2) ||
           comes_from(node->inputs[0], "Gemm");
}

static bool has_sibling_slices(const node_t *node) {
    int64_t start, step = 1;
    /* Input 1 is a Slice's start, or a Gather's index. */
    if (node->input_count > 1 && !read_single_integer(node->inputs[1], &start)) return false;
    if (node->input_count > 4) read_single_integer(node->inputs[4], &step);
    const value_t *input = node->inputs[0];
    for (size_t i = 0; step == 1 && i < input->consumer_count; i++)
        if (input->consumers[i] != node && is_op(input->consumers[i], "Slice Gather")) return true;
    return false;
}

static bool is_fusable_cast(const node_t *node) {
    const value_t *input = node->inputs[0], *output = node->outputs[0];
    if (comes_from(input, "Cast MatMulInteger ConvInteger") || goes_to(output, "Cast")) return true;
    if (comes_from(input, "Transpose " DEQUANTIZE) && goes_to(output, PRODUCTS)) return true;
    /* Mixed-precision layer norms and GELUs. */
    return is_wide_float(input) && is_wide_float(output) &&
           (goes_to(output, "Pow ReduceMean Sub Div") || comes_from(input, "Div Mul") ||
            (input->producer && goes_to(output, "Mul")));
}

/* Most CPU kernels lack f16, so ONNX Runtime puts casts around them, and then removes those that
 * meet, even across a node that only moves data. */
static bool lies_among_f16_casts(const node_t *node) {
    const value_t *input = node->inputs[0], *output = node->outputs[0];
    if (is_op(node, "Cast"))
        return (input->info.type == PRIM_F16 && input->producer) ||
               (output->info.type == PRIM_F16 && output->consumer_count);
    if (input->info.type != PRIM_F16 && output->info.type != PRIM_F16) return false;
    /* ONNX Runtime has no f16 kernel for these. */
    if (is_op(node, "Tile Pad DepthToSpace SpaceToDepth"))
        return input->producer || output->consumer_count;
    return is_inside(node);
}

static const struct {
    const char *ops; /* NULL for all */
    bool (*applies)(const node_t *node);
    const char *reason;
} rules[] = {
    {nullptr, is_in_constant_region, "it reads only constants, which may be folded or prepacked"},
    {nullptr, is_in_shape_region, "it is arithmetic on shapes, too small to gain"},
    {nullptr, is_in_channels_last_region,
     "it may turn to NHWC with a quantized or f16 convolution"},
    {nullptr, is_in_quantized_group, "it may fuse into a quantized operator"},
    {nullptr, lies_among_f16_casts, "the casts around f16 operators may cancel through it"},
    {"Concat", is_in_blocked_region, "it may keep the blocked layout of its convolutions"},
    {"Transpose", borders_blocked_region, "it may fuse into a convolution's reorder"},
    {"Transpose", borders_product, "it may fuse into a matrix product"},
    {"Slice Gather", has_sibling_slices, "it may fuse with its siblings into a Split"},
    {"Cast", is_fusable_cast, "it may fuse with a neighbour"},
    {"Cast", is_divergent_cast, "ONNX Runtime rounds or overflows differently between these types"},
    {"Gather", is_summed_embedding, "it may fuse into an embedding's normalization"},
    {"DynamicQuantizeLinear", feeds_one_integer_product, "it may fuse into a matrix product"},
};

const char *get_conflict_reason(const node_t *node) {
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if ((!rules[i].ops || is_op(node, rules[i].ops)) && rules[i].applies(node))
            return rules[i].reason;
    return nullptr;
}

/* A chain is a tree of Transpose, Slice, Concat, Cast and QuantizeLinear nodes that runs in one
 * pass. Each node but the root has its only consumer in the chain. A path from the root has at most
 * one Concat and one Cast, and only the root may quantize. So the whole chain is one concat of
 * strided views of its inputs. */
#ifndef PLUGIN_CHAIN_H
#define PLUGIN_CHAIN_H

#include "graph.h"
#include "kernel.h"

/* Links the graph's candidates into chains. */
void match_chains(graph_t *graph);

/* graph: the nodes of one chain, which fused_node replaces. */
OrtStatus *chain_create(const OrtGraph *graph, const OrtNode *fused_node, pool_t *pool,
                        OrtNodeComputeInfo **created);
void chain_destroy(OrtNodeComputeInfo *compute_info);

/* ---- The compiled form ---- */

typedef enum { STEP_INPUT, STEP_TRANSPOSE, STEP_SLICE, STEP_CONCAT } step_kind_t;

/* A Cast is no step: its conversion happens when the output is written. */
typedef struct step {
    step_kind_t kind;
    struct step *children; /* the steps that produce its data */
    size_t child_count;
    /* Among the fused node's inputs: the tensor, or a Slice's starts, ends, axes and steps. */
    size_t input_indices[4];
    int64_t axis;
    int64_t perm[PRIM_MAX_NDIMS];
    size_t perm_count;
} step_t;

typedef struct {
    OrtNodeComputeInfo compute_info;
    kernel_t kernel; /* attrs[0] has the root's quantization */
    step_t root;
    size_t view_count; /* of steps that are inputs */
    size_t scale_index, zero_point_index;
} chain_t;

/* In place of the index of an optional input that is absent. */
constexpr size_t NO_INPUT = SIZE_MAX;

OrtStatus *chain_run(const call_t *call, const chain_t *chain);

#endif

/* Parts of a graph that matter as a whole, so that a node's neighbours do not tell enough. */
#ifndef PLUGIN_REGIONS_H
#define PLUGIN_REGIONS_H

#include "graph.h"

enum {
    /* Computed from constants alone. */
    REGION_CONSTANT = 1,
    /* Computed from shapes: a few integers. */
    REGION_SHAPE = 2,
    /* May stay in the blocked layout, NCHWc, of an f32 convolution upstream. */
    REGION_BLOCKED = 4,
    /* May be turned to NHWC along with a quantized or f16 convolution. */
    REGION_CHANNELS_LAST = 8
};

void mark_regions(graph_t *graph);

static inline bool comes_from_region(const value_t *value, unsigned region) {
    return value && value->producer && value->producer->regions & region;
}

#endif

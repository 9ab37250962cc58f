/* Whether prim is expected to beat ONNX Runtime's own kernel. */
#ifndef PLUGIN_COST_H
#define PLUGIN_COST_H

#include "graph.h"

/* For a candidate that is alone or the root of a chain: the reason to decline it, or nullptr. */
const char *get_unprofitable_reason(const node_t *node);

#endif

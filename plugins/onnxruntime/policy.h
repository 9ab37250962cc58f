/* Which of the nodes that have a kernel the plugin leaves to ONNX Runtime. Each call gives the
 * reason, or NULL. */
#ifndef PLUGIN_POLICY_H
#define PLUGIN_POLICY_H

#include "regions.h"

const char *get_unsupported_reason(const node_t *node);
/* Why claiming could cost a fusion or change a result. For a supported node, in a graph whose
 * regions are marked. */
const char *get_conflict_reason(const node_t *node);

#endif

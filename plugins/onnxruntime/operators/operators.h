/* The parts of single operators that fused chains use too. */
#ifndef PLUGIN_OPERATORS_H
#define PLUGIN_OPERATORS_H

#include "../call.h"

typedef struct {
    prim_dim_t dims[PRIM_MAX_NDIMS], begin[PRIM_MAX_NDIMS], step[PRIM_MAX_NDIMS];
} window_t;

/* What a Slice selects. input_indices: those of the call's starts, ends, axes and steps. */
OrtStatus *resolve_window(const call_t *call, const size_t input_indices[4], int ndims,
                          const prim_dim_t *src_dims, window_t *window);
/* A Transpose moves dimension d to targets[d]. */
OrtStatus *resolve_permutation(const list_t *perm, int ndims, int targets[PRIM_MAX_NDIMS]);

#endif

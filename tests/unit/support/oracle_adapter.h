/* benchdnn-lite's oracle, for tensors that have descriptors. Its own headers cannot be included
 * beside those of the unit tests, which use the same names. */
#ifndef TESTS_UNIT_ORACLE_ADAPTER_H
#define TESTS_UNIT_ORACLE_ADAPTER_H

#include <prim/prim.h>

typedef struct {
    const prim_memory_desc_t *md;
    uint8_t *data, *scales, *zero_points;
} oracle_tensor_t;

/* arguments: one case as benchdnn-lite takes it, without types and layouts. tensors: its sources,
 * then its outputs, whose elements this writes. Returns NULL, or why the arguments are refused. */
const char *compute_oracle_outputs(const char *arguments, const oracle_tensor_t *tensors);
/* For a tensor of these dims. groups: "1x128", or NULL. */
int64_t count_oracle_quant_values(int mask, const char *groups, const prim_memory_desc_t *md);

#endif

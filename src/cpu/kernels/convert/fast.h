/* The fast path: prepares the parameters for a common pair's fused kernel, and runs it. */
#ifndef PRIM_CPU_KERNELS_CONVERT_FAST_H
#define PRIM_CPU_KERNELS_CONVERT_FAST_H

#include "cpu/kernels/convert/rows.h"

/* Whether rows are one or two vectors long, each with its own single scale or zero point. */
bool are_short_groups(const rows_t *rows) ISA_SYMBOL(are_short_groups);
bool has_fast_path(const prim_conversion_t *conversion) ISA_SYMBOL(has_fast_path);
/* Rows start and end on bytes. Those shorter than a batch are contiguous in the source and dst. */
void convert_fast(const rows_t *rows) ISA_SYMBOL(convert_fast);

#endif

/* Casts among the integers of 4 and 8 bits and bool, in byte lanes. */
#ifndef PRIM_CPU_KERNELS_CONVERT_BYTE_CAST_H
#define PRIM_CPU_KERNELS_CONVERT_BYTE_CAST_H

#include "cpu/kernels/convert/passes.h"
#include "cpu/kernels/convert/rows.h"

/* Fused kernels for conversions without arithmetic, by the source's type and dst's. */
extern rows_kernel_t *const byte_cast_kernels[TYPE_COUNT][TYPE_COUNT] ISA_SYMBOL(byte_cast_kernels);

#endif

/* What the kernel files of one ISA export to its table. kernel_table.h describes each. */
#ifndef PRIM_CPU_KERNELS_ENTRY_POINTS_H
#define PRIM_CPU_KERNELS_ENTRY_POINTS_H

#include "vector.h"

extern const prim_run_kernels_t run_kernels[PRIM_RUN_MODES] ISA_SYMBOL(run_kernels);
prim_kernel_t copy_entries ISA_SYMBOL(copy_entries);
prim_kernel_t splat_any_width ISA_SYMBOL(splat_any_width);
prim_kernel_t reverse_runs ISA_SYMBOL(reverse_runs);
extern prim_kernel_t *const transpose_kernels[PRIM_WIDTHS] ISA_SYMBOL(transpose_kernels);
prim_kernel_t transpose_any_width ISA_SYMBOL(transpose_any_width);
prim_kernel_t transpose_skewed ISA_SYMBOL(transpose_skewed);
prim_kernel_t transpose_nibbles ISA_SYMBOL(transpose_nibbles);
extern prim_kernel_t *const shuffle_kernels[2][PRIM_UNROLLED_TERMS + 1] ISA_SYMBOL(shuffle_kernels);
extern prim_kernel_t *const
    pair_shuffle_kernels[2][PRIM_UNROLLED_TERMS + 1] ISA_SYMBOL(pair_shuffle_kernels);
prim_kernel_t run_conversion ISA_SYMBOL(run_conversion);
extern const struct prim_range_kernels range_kernels ISA_SYMBOL(range_kernels);

#endif

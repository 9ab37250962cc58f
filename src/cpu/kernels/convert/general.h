/* The general kernel: any conversion, of rows with any length and alignment. */
#ifndef PRIM_CPU_KERNELS_CONVERT_GENERAL_H
#define PRIM_CPU_KERNELS_CONVERT_GENERAL_H

#include "cpu/kernels/convert/rows.h"

/* The conversion is not a bit copy. */
void convert_general(const rows_t *rows) ISA_SYMBOL(convert_general);
/* The same for a window, which may be empty, and with ordinary stores. */
void convert_general_window(const rows_t *rows, const window_t *window)
    ISA_SYMBOL(convert_general_window);

#endif

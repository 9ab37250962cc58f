/* The row that an index selects. Devices compile this file too: see dialect.h. */
#ifndef PRIM_COMMON_INDEX_VALUE_H
#define PRIM_COMMON_INDEX_VALUE_H

#include "common/convert.h"

enum { PRIM_ROW_PADDING = -1, PRIM_ROW_OUT_OF_RANGE = -2 };

/* mode: a prim_index_mode_t. Returns a row below row_count, or one of the two values above. */
PRIM_INLINE int64_t prim_resolve_index(int64_t index, int64_t row_count, int mode) {
    if (index < 0 && mode == PRIM_INDEX_SKIP_NEGATIVE) return PRIM_ROW_PADDING;
    if (index < 0 && mode == PRIM_INDEX_FROM_END) index += row_count;
    return (uint64_t)index < (uint64_t)row_count ? index : (int64_t)PRIM_ROW_OUT_OF_RANGE;
}

/* A source row that is padding has the value 0. Its elements take this conversion, with source
 * bits of 0, so that beta and dst's scale and zero point still apply. */
PRIM_INLINE prim_conversion_t prim_get_padding_row_conversion(prim_conversion_t conversion) {
    /* Dropping the source's parameters must not turn the formula in f32 into an exact sum. */
    if (!prim_type_is_float(conversion.type[PRIM_SRC]) &&
        !prim_conversion_is_exact_integer(&conversion))
        conversion.type[PRIM_SRC] = PRIM_F32;
    conversion.type[PRIM_SRC_SCALES] = 0;
    conversion.type[PRIM_SRC_ZERO_POINTS] = 0;
    return conversion;
}

#endif

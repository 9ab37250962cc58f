/* What only some implementations support. Each lists its features, and is not asked to plan a
 * problem that needs another. */
#ifndef PRIM_COMMON_FEATURE_SET_H
#define PRIM_COMMON_FEATURE_SET_H

#include <prim/prim.h>

enum : unsigned {
    PRIM_FEATURE_INDICES = 1 << 0,           /* see index_loop.h */
    PRIM_FEATURE_SCALE_RULES = 1 << 1,       /* see scale_groups.h */
    PRIM_FEATURE_COMPENSATION = 1 << 2,      /* see compensation.h */
    PRIM_FEATURE_PARAMETER_LAYOUTS = 1 << 3, /* scales or zero points with any strides or offset */
    PRIM_FEATURE_E8M0_SCALES = 1 << 4,
    PRIM_FEATURE_FLOAT_ZERO_POINTS = 1 << 5,
    /* These only change the operands of ordinary nests. */
    PRIM_OPERAND_FEATURES =
        PRIM_FEATURE_PARAMETER_LAYOUTS | PRIM_FEATURE_E8M0_SCALES | PRIM_FEATURE_FLOAT_ZERO_POINTS,
    PRIM_ALL_FEATURES = (1 << 6) - 1
};

/* Declines, naming the first feature that is required and not supported. */
[[nodiscard]] prim_status_t prim_check_features(unsigned required, unsigned supported);

#endif

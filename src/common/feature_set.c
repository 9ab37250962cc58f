#include "common/feature_set.h"

#include "common/error.h"

prim_status_t prim_check_features(unsigned required, unsigned supported) {
    static const char *const names[] = {"indices",      "scale rules",
                                        "compensation", "layouts of scales or zero points",
                                        "e8m0 scales",  "floating-point zero points"};
    static_assert(PRIM_ALL_FEATURES + 1 == 1 << sizeof names / sizeof *names);
    const unsigned missing = required & ~supported;
    if (missing == 0) return PRIM_SUCCESS;
    return PRIM_DECLINE("it does not support %s", names[__builtin_ctz(missing)]);
}

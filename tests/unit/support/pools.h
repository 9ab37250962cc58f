/* A caller's thread pools, for prim_stream_set_parallel_for. They are benchdnn-lite's. */
#ifndef TESTS_UNIT_POOLS_H
#define TESTS_UNIT_POOLS_H

#include "../../benchdnn-lite/check/parallel_for.h"
#include "check.h"

#endif

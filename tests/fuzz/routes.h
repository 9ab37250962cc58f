/* Every route must leave the same bytes: each implementation down to `ref`, the immediate call on
 * several workers, and a call on overlapping tensors unless it is refused. */
#ifndef TESTS_FUZZ_ROUTES_H
#define TESTS_FUZZ_ROUTES_H

#include "fuzz.h"
#include "instance.h"

/* A larger tensor is created, but not run. */
constexpr int MAX_FUZZED_ELEMENTS = 1 << 14;

/* The instance is described, and has a primitive descriptor. */
void check_routes(instance_t *instance, input_t *input);

#endif

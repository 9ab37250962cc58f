/* Turns a valid call into one that the generator never makes: with windows, reversed outputs, or a
 * number that is out of range. The library may refuse it. */
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include "fuzz.h"
#include "instance.h"

/* Changes the descriptors, the parameters or the attributes of a described instance. */
void mutate_call(instance_t *instance, input_t *input);

#endif

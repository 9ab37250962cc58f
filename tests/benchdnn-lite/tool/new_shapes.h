/* What a new small shape costs, from nothing to the first result. */
#ifndef BENCHDNN_NEW_SHAPES_H
#define BENCHDNN_NEW_SHAPES_H

#include "first_result.h"

/* Prints the table. Fails if a call fails or a result is wrong. */
bool time_new_shapes(const libraries_t *libraries, int rounds);

#endif

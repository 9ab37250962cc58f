/* The expected result, computed element by element with no code of the library's. */
#ifndef BENCHDNN_ORACLE_H
#define BENCHDNN_ORACLE_H

#include "problem.h"

/* Writes the elements of every argument that is written. buffers: one for each of the problem's
 * arguments. An index outside its table counts as padding. Never fails. */
bool oracle_compute(const problem_t *problem, uint8_t *const *buffers);
/* Zeroes the padding of those arguments, and the spare nibbles that they own. */
void oracle_zero_padding(const problem_t *problem, uint8_t *const *buffers);

#endif

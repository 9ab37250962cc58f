/* Test data. A value depends only on the tensor's number and the element's logical index, so a
 * reproducer sees the same data as the run that printed it. */
#ifndef BENCHDNN_DATA_H
#define BENCHDNN_DATA_H

#include "problem.h"

typedef enum {
    HARD_DATA,  /* ties, extremes, NaNs and subnormals; poison in a source's padding and gaps */
    EXACT_DATA, /* small exact values, power-of-two scales and clean padding, as oneDNN needs */
    TIMING_DATA /* small values, and ordinary scales and indices */
} data_kind_t;

/* Timed buffers repeat this many elements, so that they are quick to fill. */
constexpr int TIMING_PERIOD = 4096;

/* What an output, its gaps and its guards hold before the library runs. */
uint8_t get_output_poison(const type_t *type);
/* What a buffer holds outside the elements that fill_argument writes. */
uint8_t get_background_byte(const tensor_t *storage, data_kind_t kind);

/* Writes the elements of an argument that the library reads. Leaves padding and gaps alone. */
void fill_argument(const problem_t *problem, const tensor_t *tensor, data_kind_t kind,
                   uint8_t *data);
/* Writes up to TIMING_PERIOD values of any argument but indices, and returns their bytes. */
size_t fill_timing_pattern(const problem_t *problem, const tensor_t *tensor, uint8_t *pattern);

#endif

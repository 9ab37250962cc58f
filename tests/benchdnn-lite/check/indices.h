/* The values of a problem's indices. */
#ifndef BENCHDNN_INDICES_H
#define BENCHDNN_INDICES_H

#include "problem.h"

typedef struct {
    const tensor_t *indices; /* NULL if every index is valid */
    prim_dim_t position;     /* row-major */
    int64_t value;
} invalid_index_t;

/* The one index that --index-values=invalid puts outside its table. */
invalid_index_t choose_invalid_index(const problem_t *problem);
void fill_indices(const problem_t *problem, const tensor_t *indices, bool is_timed, uint8_t *data);

#endif

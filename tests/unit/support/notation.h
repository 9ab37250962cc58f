/* Tensors written as text, in the form that prim_memory_desc_print uses:
 *
 *     TYPE DIMS [TAG | strides=S0xS1..] [offset=N] [window=DIMS@OFFSETS] [shift=BYTES] [*N]
 *
 * DIMS is "2x3", or "scalar". The default layout is row-major. A window is a sub-memory of what
 * precedes it, shift moves the handle, and *N repeats the tensor in a list. Commas separate the
 * tensors of a list. The case owns every result. */
#ifndef TESTS_UNIT_NOTATION_H
#define TESTS_UNIT_NOTATION_H

#include "owner.h"

#define CHECK_DESC(actual, expected) check_desc(HERE, #actual, actual, expected)

typedef struct {
    prim_memory_desc_t md;
    size_t parent_size; /* bytes; 0 unless md is a window */
    bool ends_before_parent;
    size_t shift;
} tensor_spec_t;

int get_rank(const char *dims);
/* NULL for NULL. */
prim_dim_t *get_dims(const char *dims);
prim_memory_desc_t *desc(const char *text);
tensor_spec_t *parse_tensors(const char *list, int *count);
const char *printed(const prim_memory_desc_t *md);
/* The two descriptors are equal. */
void check_desc(const char *file, int line, const char *what, const prim_memory_desc_t *actual,
                const char *expected);

#endif

/* Executions whose buffers are written out in full, element by element in memory order.
 *
 * Values are separated by spaces. "#7e" is a bit pattern, and "0*31" repeats a value. A buffer
 * starts as bytes of 0xEE where it has no value. */
#ifndef TESTS_UNIT_LITERAL_CASE_H
#define TESTS_UNIT_LITERAL_CASE_H

#include "job.h"

typedef struct {
    int arg;
    const char *before; /* from element 0 of the buffer */
    const char *after;  /* NULL: unchanged. Elements past its end are unchanged too. */
    int shared_arg;     /* an earlier argument whose buffer this one uses; else 0 */
    /* The type in which the values are written; 0 for the argument's own. */
    prim_data_type_t value_type;
} literal_t;

#define LITERALS(...) ((const literal_t[]){__VA_ARGS__, {}})
/* Every implementation leaves these values. */
#define CHECK_EXECUTES(pd, ...) check_literals(pd, nullptr, LITERALS(__VA_ARGS__))
/* The error holds the '|'-separated parts. The CPU writes nothing; a device leaves `after`. */
#define CHECK_INDEX_ERROR(pd, parts, ...) check_literals(pd, parts, LITERALS(__VA_ARGS__))

void check_literals(prim_primitive_desc_t pd, const char *error_parts, const literal_t *literals);

/* The case owns the pd of a creation that succeeded. A device that declines skips the case. */
#define CREATE_PD(create, ...)                                                                     \
    ({                                                                                             \
        prim_primitive_desc_t created_pd = nullptr;                                                \
        check_creation(create(&created_pd, __VA_ARGS__));                                          \
        own_pd(created_pd);                                                                        \
    })

void check_creation(prim_status_t status);
prim_primitive_desc_t create_reorder(const char *src, const char *dst, prim_primitive_attr_t attr);
void check_reorder_refused(const char *src, const char *dst, prim_primitive_attr_t attr,
                           const char *error_parts);
/* The descriptors of a comma-separated list. */
const prim_memory_desc_t *const *parse_descs(const char *list);

/* arg: PRIM_ARG_SCALES(..) or PRIM_ARG_ZERO_POINTS(..). groups: "1x32", or NULL. */
void set_parameter(prim_primitive_attr_t attr, int arg, int mask, const char *groups,
                   prim_data_type_t type);
/* Any type, e8m0 included. strides: "17x1", or NULL for row-major. */
const prim_memory_desc_t *create_strided_desc(prim_data_type_t type, const char *dims,
                                              const char *strides, prim_dim_t offset);

#endif

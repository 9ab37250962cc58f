/* Text built incrementally, with snprintf's rule for a full buffer. */
#ifndef PRIM_COMMON_TEXT_H
#define PRIM_COMMON_TEXT_H

#include <prim/prim.h>

typedef struct {
    char *buffer;
    size_t capacity;
    size_t length; /* of the whole text, even where the buffer holds only its start */
} prim_text_t;

__attribute__((format(printf, 2, 3))) void prim_text_add(prim_text_t *text, const char *format,
                                                         ...);
/* "2x3x4", or "scalar" for none. */
void prim_text_add_dims(prim_text_t *text, int ndims, const prim_dim_t *dims);
/* "--step=1x2 "; nothing for a count of 0. */
void prim_text_add_list(prim_text_t *text, const char *option, int count, const prim_dim_t *values);

/* Short text by value, for use as a "%s" argument. */
typedef struct {
    char chars[256];
} prim_label_t;

prim_label_t prim_dims_get_label(int ndims, const prim_dim_t *dims);

#endif

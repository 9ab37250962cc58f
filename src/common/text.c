#include "common/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void prim_text_add(prim_text_t *text, const char *format, ...) {
    const size_t available = text->length < text->capacity ? text->capacity - text->length : 0;
    va_list args;
    va_start(args, format);
    const int added =
        vsnprintf(available ? text->buffer + text->length : NULL, available, format, args);
    va_end(args);
    if (added > 0) text->length += (size_t)added;
}

void prim_text_add_dims(prim_text_t *text, int ndims, const prim_dim_t *dims) {
    if (ndims == 0) prim_text_add(text, "scalar");
    for (int d = 0; d < ndims; d++)
        prim_text_add(text, "%s%" PRId64, d ? "x" : "", dims[d]);
}

prim_label_t prim_dims_get_label(int ndims, const prim_dim_t *dims) {
    prim_label_t label;
    prim_text_add_dims(&(prim_text_t){label.chars, sizeof label.chars, 0}, ndims, dims);
    return label;
}

void prim_text_add_list(prim_text_t *text, const char *option, int count,
                        const prim_dim_t *values) {
    if (count == 0) return;
    prim_text_add(text, "%s=", option);
    prim_text_add_dims(text, count, values);
    prim_text_add(text, " ");
}

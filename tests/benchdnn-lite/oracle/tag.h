/* The oracle's own reading of layout tags: "acdb", "aBx16b", "gOIhw8i16o2i". */
#ifndef BENCHDNN_TAG_H
#define BENCHDNN_TAG_H

#include "layout.h"

/* Checks all that can be checked without knowing the rank. */
bool tag_check_syntax(const char *text);
/* Completes a layout whose dims are set. */
bool tag_apply(const char *text, layout_t *layout);

#endif

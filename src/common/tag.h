/* Layouts as text: "acdb", "aBx16b", "OIhw4i16o4i". doc/layouts.md has the grammar. */
#ifndef PRIM_COMMON_TAG_H
#define PRIM_COMMON_TAG_H

#include "common/memory_desc.h"

/* Gives a started descriptor the layout that the tag names. */
prim_status_t prim_tag_apply(prim_memory_desc_t *md, const char *tag);
/* Whether the printed tag gives md's strides back. */
bool prim_tag_describes(const prim_memory_desc_t *md);
/* The tag with md's order of dimensions and its blocks. */
void prim_tag_print(const prim_memory_desc_t *md, prim_text_t *text);

#endif

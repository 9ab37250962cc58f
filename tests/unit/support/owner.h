/* What a case owns is released when it ends, newest first, whether it passes or not. */
#ifndef TESTS_UNIT_OWNER_H
#define TESTS_UNIT_OWNER_H

#include "check.h"

void *own(void *object, void (*release)(void *));
/* A loop over many problems marks the start of each turn and releases back to it. */
size_t owner_mark(void);
void release_since(size_t mark);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format(const char *pattern, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

prim_stream_t own_stream(prim_stream_t handle);
prim_memory_t own_memory(prim_memory_t handle);
prim_primitive_attr_t own_attr(prim_primitive_attr_t handle);
prim_primitive_desc_t own_pd(prim_primitive_desc_t handle);
prim_primitive_t own_primitive(prim_primitive_t handle);

#endif

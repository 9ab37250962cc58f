#include "owner.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct owned {
    void *object;
    void (*release)(void *);
    struct owned *older;
} owned_t;

static owned_t *newest;
static size_t owned_count;

void *own(void *object, void (*release)(void *)) {
    owned_t *entry = malloc(sizeof *entry);
    if (!entry) FAIL("the test ran out of memory");
    *entry = (owned_t){object, release, newest};
    newest = entry;
    owned_count++;
    return object;
}

size_t owner_mark(void) {
    return owned_count;
}

void release_since(size_t mark) {
    for (; owned_count > mark; owned_count--) {
        owned_t *entry = newest;
        newest = entry->older;
        entry->release(entry->object);
        free(entry);
    }
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block) FAIL("the test ran out of memory");
    own(block, free);
    return block;
}

char *format(const char *pattern, ...) {
    char *text;
    va_list values;
    va_start(values, pattern);
    int length = vasprintf(&text, pattern, values);
    va_end(values);
    if (length < 0) FAIL("the test ran out of memory");
    own(text, free);
    return text;
}

#define DEFINE_OWN(name, object)                                                                   \
    static void release_##name(void *handle) {                                                     \
        prim_##object##_destroy(handle);                                                           \
    }                                                                                              \
    prim_##object##_t own_##name(prim_##object##_t handle) {                                       \
        return own(handle, release_##name);                                                        \
    }

DEFINE_OWN(stream, stream)
DEFINE_OWN(memory, memory)
DEFINE_OWN(attr, primitive_attr)
DEFINE_OWN(pd, primitive_desc)
DEFINE_OWN(primitive, primitive)

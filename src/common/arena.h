/* A bump allocator: everything that a problem or a plan holds is freed at once. */
#ifndef PRIM_COMMON_ARENA_H
#define PRIM_COMMON_ARENA_H

#include <stddef.h>

/* All zero is an empty arena. */
typedef struct {
    struct prim_arena_chunk *first_chunk, *current_chunk;
    char *next;
    size_t left;          /* bytes from `next` to the end of the current chunk */
    size_t used_capacity; /* bytes of the chunks up to and including the current one */
    size_t capacity;      /* bytes of all chunks */
} prim_arena_t;

enum { PRIM_ARENA_ALIGNMENT = 16 };

/* Moves to a chunk of at least this many bytes; false when out of memory. */
bool prim_arena_grow(prim_arena_t *arena, size_t bytes);

/* Uninitialized bytes, or NULL when out of memory. */
static inline void *prim_arena_allocate(prim_arena_t *arena, size_t bytes) {
    bytes = (bytes | (PRIM_ARENA_ALIGNMENT - 1)) + 1;
    if (bytes > arena->left && !prim_arena_grow(arena, bytes)) return nullptr;
    void *allocated = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return allocated;
}

void *prim_arena_copy(prim_arena_t *arena, const void *from, size_t bytes);
/* Invalidates all allocations and keeps the chunks, so repeating them needs no malloc(). */
void prim_arena_reset(prim_arena_t *arena);
/* Resets the arena, and frees the chunks past this capacity. */
void prim_arena_trim(prim_arena_t *arena, size_t max_capacity);
void prim_arena_free(prim_arena_t *arena);

#endif

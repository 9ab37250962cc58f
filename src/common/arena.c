#include "common/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct prim_arena_chunk {
    struct prim_arena_chunk *next;
    size_t size;
    alignas(PRIM_ARENA_ALIGNMENT) char bytes[];
} chunk_t;

constexpr size_t FIRST_CHUNK_BYTES = 4096;

/* Frees the chunk at *link and those after it. */
static void free_chunks(prim_arena_t *arena, chunk_t **link) {
    while (*link) {
        chunk_t *chunk = *link;
        *link = chunk->next;
        arena->capacity -= chunk->size;
        free(chunk);
    }
}

static void enter_chunk(prim_arena_t *arena, chunk_t *chunk) {
    arena->current_chunk = chunk;
    arena->next = chunk->bytes;
    arena->left = chunk->size;
    arena->used_capacity += chunk->size;
}

bool prim_arena_grow(prim_arena_t *arena, size_t bytes) {
    chunk_t *current = arena->current_chunk;
    chunk_t **link = current ? &current->next : &arena->first_chunk;
    /* A chunk that is too small for this request stays, as another call's requests fit it. */
    for (; *link; link = &(*link)->next) {
        enter_chunk(arena, current = *link);
        if (current->size >= bytes) return true;
    }
    size_t size = current ? 2 * current->size : FIRST_CHUNK_BYTES;
    if (size < bytes) size = bytes;
    chunk_t *chunk = malloc(sizeof *chunk + size);
    if (!chunk) return false;
    chunk->next = nullptr;
    chunk->size = size;
    *link = chunk;
    arena->capacity += size;
    enter_chunk(arena, chunk);
    return true;
}

void *prim_arena_copy(prim_arena_t *arena, const void *from, size_t bytes) {
    void *copy = prim_arena_allocate(arena, bytes);
    return copy ? memcpy(copy, from, bytes) : nullptr;
}

void prim_arena_reset(prim_arena_t *arena) {
    arena->used_capacity = 0;
    if (arena->first_chunk)
        enter_chunk(arena, arena->first_chunk);
    else
        *arena = (prim_arena_t){};
}

void prim_arena_trim(prim_arena_t *arena, size_t max_capacity) {
    chunk_t **link = &arena->first_chunk;
    for (; *link && (*link)->size <= max_capacity; link = &(*link)->next)
        max_capacity -= (*link)->size;
    free_chunks(arena, link);
    prim_arena_reset(arena);
}

void prim_arena_free(prim_arena_t *arena) {
    prim_arena_trim(arena, 0);
}

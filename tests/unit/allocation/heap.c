#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);

static atomic_int attempts, live, failing_attempt;
static atomic_size_t bytes;
static atomic_ptrdiff_t live_bytes;

void heap_watch(int failing) {
    attempts = 0;
    live = 0;
    bytes = 0;
    live_bytes = 0;
    failing_attempt = failing;
}

heap_counts_t heap_stop(void) {
    failing_attempt = 0;
    return (heap_counts_t){attempts, live, bytes, live_bytes};
}

static bool grant(int new_blocks, size_t size) {
    bytes += size;
    if (++attempts == failing_attempt) return false;
    live += new_blocks;
    return true;
}

static void *count_block(void *block) {
    live_bytes += (ptrdiff_t)malloc_usable_size(block);
    return block;
}

void *__wrap_malloc(size_t size) {
    return grant(1, size) ? count_block(__real_malloc(size)) : nullptr;
}

void *__wrap_calloc(size_t count, size_t size) {
    return grant(1, count * size) ? count_block(__real_calloc(count, size)) : nullptr;
}

void *__wrap_realloc(void *block, size_t size) {
    if (!grant(block == nullptr, size)) return nullptr;
    live_bytes -= (ptrdiff_t)malloc_usable_size(block);
    return count_block(__real_realloc(block, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return grant(1, size) ? count_block(__real_aligned_alloc(alignment, size)) : nullptr;
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    const int error = grant(1, size) ? __real_posix_memalign(block, alignment, size) : ENOMEM;
    if (error == 0) count_block(*block);
    return error;
}

char *__wrap_strdup(const char *text) {
    return grant(1, strlen(text) + 1) ? count_block(__real_strdup(text)) : nullptr;
}

void __wrap_free(void *block) {
    live -= block != nullptr;
    live_bytes -= (ptrdiff_t)malloc_usable_size(block);
    __real_free(block);
}

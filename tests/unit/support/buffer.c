#include "buffer.h"

#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 128 };

typedef struct {
    uint8_t *start;
    size_t size;
} mapping_t;

static void unmap(void *object) {
    const mapping_t *mapping = object;
    munmap(mapping->start, mapping->size);
}

uint8_t *map_pages(size_t size, placement_t placement) {
    skip_unless_cpu();
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    mapping_t *mapping = allocate(1, sizeof *mapping);
    mapping->size = usable + 2 * page;
    mapping->start =
        mmap(NULL, mapping->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping->start == MAP_FAILED) test_skip(format("cannot reserve %zu bytes", size));
    own(mapping, unmap);
    if (mprotect(mapping->start + page, usable, PROT_READ | PROT_WRITE) != 0)
        test_skip(format("cannot commit %zu bytes", size));
    return mapping->start + page + (placement == AT_PAGE_END ? usable - size : 0);
}

buffer_t *new_buffer(size_t size, placement_t placement) {
    bool is_protected = placement == AT_PAGE_START || placement == AT_PAGE_END;
    buffer_t *buffer = allocate(1, sizeof *buffer);
    buffer->size = size + (is_protected && size ? 0 : GUARD_BYTES);
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_init_by_tag(&md, 1, (prim_dim_t[]){(prim_dim_t)buffer->size}, PRIM_U8,
                                          "a"));
    buffer->memory =
        new_memory(&md, is_protected ? map_pages(buffer->size, placement) : PRIM_MEMORY_ALLOCATE);
    buffer->before = allocate(buffer->size, 1);
    buffer->after = allocate(buffer->size, 1);
    for (size_t i = 0; i < buffer->size; i++)
        buffer->before[i] = buffer->after[i] = i % 2 ? 0xFF : (uint8_t)(hash(i) | 0x91);
    return buffer;
}

uint64_t hash(uint64_t value) {
    for (int round = 0; round < 2; round++) {
        value = (value + 1) * 0x9E3779B97F4A7C15u;
        value ^= value >> 31;
    }
    return value;
}

#include "buffer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define ALIGNMENT 64
#define MIN_CHECKED_BYTES 0x1p24 /* bytes; spares small cases the reading of /proc */
#define USABLE_FRACTION 0.8
#define HUGE_BUFFER_BYTES (4 << 20)

bool engine_has_addresses(prim_engine_t engine) {
    return prim_engine_get_kind(engine) != PRIM_OPENCL;
}

/* The number after `key` at the start of a line; infinity if there is none. */
static double read_limit(const char *path, const char *key) {
    double limit = INFINITY;
    FILE *file = fopen(path, "r");
    if (!file) return limit;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (!starts_with(line, key)) continue;
        double value = strtod(line + strlen(key), NULL);
        if (value > 0) limit = value;
    }
    fclose(file);
    return limit;
}

bool host_has_free_memory(double bytes) {
    if (bytes < MIN_CHECKED_BYTES) return true;
    double available = 1024 * read_limit("/proc/meminfo", "MemAvailable:");
    available = fmin(available, read_limit("/sys/fs/cgroup/memory.max", ""));
    available = fmin(available, read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        available = fmin(available, (double)address_space.rlim_cur);
    return bytes < USABLE_FRACTION * available;
}

void prefer_huge_pages(void *buffer, size_t bytes) {
    if (!buffer || bytes < HUGE_BUFFER_BYTES) return;
    size_t lead = -(uintptr_t)buffer % (size_t)getpagesize();
    madvise((char *)buffer + lead, bytes - lead, MADV_HUGEPAGE);
}

static prim_status_t describe_bytes(prim_memory_desc_t *md, size_t offset, size_t count) {
    prim_status_t status =
        prim_memory_desc_init_by_strides(md, 1, &(prim_dim_t){(prim_dim_t)count}, PRIM_U8, nullptr);
    return status == PRIM_SUCCESS ? prim_memory_desc_set_offset(md, (prim_dim_t)offset) : status;
}

static bool create_storage(buffer_t *buffer, prim_engine_t engine, result_t *result) {
    void *handle = PRIM_MEMORY_ALLOCATE;
    if (prim_engine_get_kind(engine) == PRIM_CPU) {
        if (posix_memalign(&handle, ALIGNMENT, buffer->total) != 0)
            return CONCLUDE(result, SKIPPED, "Not enough RAM");
        buffer->host = handle;
        prefer_huge_pages(handle, buffer->total);
    }
    prim_memory_desc_t md;
    if (!result_accept(result, describe_bytes(&md, 0, buffer->total))) return false;
    prim_status_t status = prim_memory_create(&buffer->storage, &md, engine, handle);
    if (status == PRIM_OUT_OF_MEMORY) return CONCLUDE(result, SKIPPED, "Not enough RAM");
    return result_accept(result, status);
}

bool buffer_create(buffer_t *buffer, prim_engine_t engine, size_t bytes, size_t shift, bool guarded,
                   result_t *result) {
    size_t guard = guarded ? GUARD_BYTES : 0;
    buffer->engine = engine;
    buffer->lead = engine_has_addresses(engine) ? guard + shift : 0;
    buffer->total = buffer->lead + (bytes ? bytes : 1) + guard;
    void *base;
    if (!create_storage(buffer, engine, result) ||
        !result_accept(result, prim_memory_get_data_handle(buffer->storage, &base)))
        return false;
    buffer->handle = (uint8_t *)base + buffer->lead;
    return true;
}

bool buffer_map(buffer_t *buffer, result_t *result) {
    void *mapped = NULL;
    bool ok = result_accept(result, prim_memory_map_data(buffer->storage, &mapped));
    buffer->mapped = mapped;
    return ok;
}

bool buffer_unmap(buffer_t *buffer, result_t *result) {
    void *mapped = buffer->mapped;
    buffer->mapped = NULL;
    return result_accept(result, prim_memory_unmap_data(buffer->storage, mapped));
}

static bool upload_pattern(const buffer_t *buffer, const uint8_t *pattern, size_t pattern_bytes,
                           result_t *result) {
    prim_memory_desc_t md;
    prim_memory_t memory = nullptr;
    void *mapped;
    bool ok =
        result_accept(result, describe_bytes(&md, 0, pattern_bytes)) &&
        result_accept(result, prim_memory_create(&memory, &md, buffer->engine, buffer->handle)) &&
        result_accept(result, prim_memory_map_data(memory, &mapped)) &&
        result_accept(result,
                      prim_memory_unmap_data(memory, memcpy(mapped, pattern, pattern_bytes)));
    prim_memory_destroy(memory);
    return ok;
}

/* Copies the tensor's first byte_count bytes to dst_offset. */
static bool copy_prefix(const buffer_t *buffer, prim_stream_t stream, size_t dst_offset,
                        size_t byte_count, result_t *result) {
    if (buffer->mapped) {
        memcpy(buffer->mapped + buffer->lead + dst_offset, buffer->mapped + buffer->lead,
               byte_count);
        return true;
    }
    prim_memory_desc_t src;
    prim_memory_desc_t dst;
    return result_accept(result, describe_bytes(&src, 0, byte_count)) &&
           result_accept(result, describe_bytes(&dst, dst_offset, byte_count)) &&
           result_accept(
               result,
               prim_reorder(stream, &(prim_tensor_t){.desc = &src, .data = buffer->handle},
                            &(prim_tensor_t){.desc = &dst, .data = buffer->handle}, nullptr));
}

bool buffer_fill_periodically(buffer_t *buffer, prim_stream_t stream, const uint8_t *pattern,
                              size_t pattern_bytes, result_t *result) {
    if (pattern_bytes == 0) return true;
    size_t byte_count = buffer->total - buffer->lead;
    size_t filled = pattern_bytes < byte_count ? pattern_bytes : byte_count;
    bool fills_on_host = buffer->host || !stream;
    if (!(fills_on_host ? buffer_map(buffer, result)
                        : upload_pattern(buffer, pattern, filled, result)))
        return false;
    if (fills_on_host) memcpy(buffer->mapped + buffer->lead, pattern, filled);
    for (; filled < byte_count; filled *= 2)
        if (!copy_prefix(buffer, stream, filled,
                         2 * filled < byte_count ? filled : byte_count - filled, result))
            return false;
    return fills_on_host ? buffer_unmap(buffer, result)
                         : result_accept(result, prim_stream_wait(stream));
}

void buffer_destroy(buffer_t *buffer) {
    if (buffer->mapped) prim_memory_unmap_data(buffer->storage, buffer->mapped);
    prim_memory_destroy(buffer->storage);
    free(buffer->host);
    *buffer = (buffer_t){0};
}

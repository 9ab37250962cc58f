#include "gpu/host_mapping.h"

#include "common/error.h"
#include "common/integer.h"
#include "gpu/tensor_copy.h"

#include <stdlib.h>

/* The bytes below the handle that a descriptor with negative strides covers. */
static prim_dim_t get_leading_bytes(const prim_memory_desc_t *md) {
    return -prim_min(prim_bytes_floor(md->private_layout.first, md->data_type), 0);
}

static void free_host_copy(const prim_memory_desc_t *md, char *host) {
    free(host - get_leading_bytes(md));
}

prim_status_t prim_map_host_copy(prim_memory_t memory, void *native_stream, void **mapped) {
    struct prim_stream stream = {.engine = memory->engine, .native = native_stream};
    const prim_dim_t leading_bytes = get_leading_bytes(&memory->md);
    const size_t bytes = (size_t)leading_bytes + prim_memory_desc_get_size(&memory->md);
    char *host = malloc(bytes);
    if (!host) return PRIM_NO_MEMORY("a mapping");
    prim_status_t status = prim_enqueue_copy(&stream, &(prim_copy_t){.to_host = true,
                                                                     .host = host,
                                                                     .handle = memory->handle,
                                                                     .offset = -leading_bytes,
                                                                     .row_bytes = bytes,
                                                                     .row_count = 1});
    if (status == PRIM_SUCCESS) status = prim_stream_synchronize(&stream);
    if (status == PRIM_SUCCESS)
        *mapped = host + leading_bytes;
    else
        free(host);
    return status;
}

/* Writes the bytes that hold the descriptor's elements and padding. */
static prim_status_t write_back(prim_memory_t memory, void *native_stream, void *host) {
    struct prim_stream stream = {.engine = memory->engine, .native = native_stream};
    const prim_status_t status =
        prim_visit_tensor_copies(&(prim_copy_t){.host = host, .handle = memory->handle},
                                 &memory->md, &memory->md, 0, prim_enqueue_copy, &stream);
    PRIM_TRY(prim_stream_synchronize(&stream));
    return status;
}

static void merge_byte(char *to, char from, int kept_mask) {
    *to = (char)((*to & kept_mask) | (from & ~kept_mask));
}

/* Copies rows from the mapping into `current`, whose nibbles outside the rows stay. */
static prim_status_t merge_rows(void *current, const prim_copy_t *copy) {
    const size_t last = copy->row_bytes - 1;
    for (size_t row = 0; row < copy->row_count; row++) {
        const char *from = copy->host + row * copy->host_pitch;
        char *to = (char *)current + copy->offset + row * copy->device_pitch;
        const char first_byte = to[0], last_byte = to[last];
        memcpy(to, from, copy->row_bytes);
        if (copy->skips_first_nibble) merge_byte(to, first_byte, 0xF0);
        if (copy->skips_last_nibble) merge_byte(to + last, last_byte, 0x0F);
    }
    return PRIM_SUCCESS;
}

/* A byte that is half another view's takes that half from the device as it is now. */
static prim_status_t write_back_nibbles(prim_memory_t memory, void *native_stream, char *mapped) {
    const prim_memory_desc_t *md = &memory->md;
    void *current;
    PRIM_TRY(prim_map_host_copy(memory, native_stream, &current));
    prim_status_t status =
        prim_visit_tensor_copies(&(prim_copy_t){.host = mapped}, md, md, 0, merge_rows, current);
    const size_t last = prim_memory_desc_get_size(md) - 1;
    if (prim_md_has_spare_nibble(md)) merge_byte((char *)current + last, mapped[last], 0x0F);
    if (status == PRIM_SUCCESS) status = write_back(memory, native_stream, current);
    free_host_copy(md, current);
    return status;
}

prim_status_t prim_unmap_host_copy(prim_memory_t memory, void *native_stream, void *mapped) {
    const prim_status_t status = prim_md_has_partial_bytes(&memory->md)
                                     ? write_back_nibbles(memory, native_stream, mapped)
                                     : write_back(memory, native_stream, mapped);
    free_host_copy(&memory->md, mapped);
    return status;
}

#include "common/engine.h"
#include "common/error.h"
#include "common/memory_desc.h"

#include <stdlib.h>

static prim_status_t allocate_buffer(const prim_memory_desc_t *md, prim_engine_t engine,
                                     void **handle) {
    *handle = NULL;
    if (md->private_layout.first < 0)
        return PRIM_INVALID("memory: cannot allocate %s, which has elements below its handle",
                            prim_md_get_label(md).chars);
    const size_t size = prim_memory_desc_get_size(md);
    return size ? engine->backend->allocate(engine, size, handle) : PRIM_SUCCESS;
}

prim_status_t prim_memory_create(prim_memory_t *memory, const prim_memory_desc_t *md,
                                 prim_engine_t engine, void *handle) {
    PRIM_REQUIRE("memory", memory);
    PRIM_REQUIRE("memory", engine);
    PRIM_TRY(prim_md_check_laid_out(md));
    void *allocated = NULL;
    if (handle == PRIM_MEMORY_ALLOCATE) {
        PRIM_TRY(allocate_buffer(md, engine, &allocated));
        handle = allocated;
    }
    prim_memory_t created = malloc(sizeof *created);
    if (!created) {
        if (allocated) engine->backend->free(engine, allocated);
        return PRIM_NO_MEMORY("a memory object");
    }
    created->handle = handle;
    created->engine = prim_engine_retain(engine);
    created->fingerprint = md->private_layout.fingerprint;
    created->allocated = allocated;
    created->md = *md;
    *memory = created;
    return PRIM_SUCCESS;
}

const prim_memory_desc_t *prim_memory_get_md(prim_memory_t memory) {
    return memory ? &memory->md : NULL;
}

prim_status_t prim_memory_get_data_handle(prim_memory_t memory, void **handle) {
    PRIM_REQUIRE("get handle", memory);
    PRIM_REQUIRE("get handle", handle);
    *handle = memory->handle;
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_set_data_handle(prim_memory_t memory, void *handle) {
    PRIM_REQUIRE("set handle", memory);
    if (handle == PRIM_MEMORY_ALLOCATE)
        return PRIM_INVALID("set handle: only prim_memory_create takes PRIM_MEMORY_ALLOCATE");
    memory->handle = handle;
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_map_data(prim_memory_t memory, void **mapped) {
    PRIM_REQUIRE("map", memory);
    PRIM_REQUIRE("map", mapped);
    const prim_backend_t *backend = memory->engine->backend;
    const size_t size = prim_memory_desc_get_size(&memory->md);
    if (size > 0 && !memory->handle) return PRIM_INVALID("map: the memory's handle is NULL");
    if (size > 0 && backend->map_memory) return backend->map_memory(memory, mapped);
    *mapped = backend->map_memory ? NULL : memory->handle;
    return PRIM_SUCCESS;
}

prim_status_t prim_memory_unmap_data(prim_memory_t memory, void *mapped) {
    PRIM_REQUIRE("unmap", memory);
    const prim_backend_t *backend = memory->engine->backend;
    const size_t size = prim_memory_desc_get_size(&memory->md);
    if (size == 0) return PRIM_SUCCESS;
    PRIM_REQUIRE("unmap", mapped);
    return backend->unmap_memory ? backend->unmap_memory(memory, mapped) : PRIM_SUCCESS;
}

void prim_memory_destroy(prim_memory_t memory) {
    if (!memory) return;
    if (memory->allocated) memory->engine->backend->free(memory->engine, memory->allocated);
    prim_engine_destroy(memory->engine);
    free(memory);
}

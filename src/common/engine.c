#include "common/engine.h"

#include "common/error.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const kind_names[] = {"CPU", "CUDA", "OpenCL"};

prim_status_t prim_read_setting(const char *name, prim_dim_t min, prim_dim_t max,
                                prim_dim_t *value) {
    const char *text = getenv(name);
    if (!text || !*text) return PRIM_SUCCESS;
    char *end;
    const prim_dim_t parsed = strtoll(text, &end, 10);
    if (*end || parsed < min || parsed > max)
        return PRIM_INVALID("%s is \"%.100s\", not a whole number from %" PRId64 " to %" PRId64,
                            name, text, min, max);
    *value = parsed;
    return PRIM_SUCCESS;
}

size_t prim_engine_get_count(prim_engine_kind_t kind) {
    return (unsigned)kind <= PRIM_OPENCL && prim_backends[kind] ? prim_backends[kind]->count() : 0;
}

static prim_status_t create_engine(prim_engine_t *engine, prim_engine_kind_t kind, size_t index,
                                   void *device, void *context) {
    PRIM_REQUIRE("engine", engine);
    if ((unsigned)kind > PRIM_OPENCL)
        return PRIM_INVALID("engine: kind %d is not an engine kind", (int)kind);
    if (!prim_backends[kind])
        return PRIM_DECLINE("engine: this build of prim has no %s engine", kind_names[kind]);
    prim_dim_t verbose = 0;
    PRIM_TRY(prim_read_setting("PRIM_VERBOSE", 0, 9, &verbose));
    prim_engine_t created = malloc(sizeof *created);
    if (!created) return PRIM_NO_MEMORY("an engine");
    *created = (struct prim_engine){.backend = prim_backends[kind],
                                    .kind = kind,
                                    .index = index,
                                    .device_index = kind == PRIM_CPU ? 0 : -1,
                                    .native_device = device,
                                    .native_context = context,
                                    .verbose = verbose > 0,
                                    .references = 1};
    const prim_status_t status = created->backend->open(created);
    if (status == PRIM_SUCCESS)
        *engine = created;
    else
        free(created);
    return status;
}

prim_status_t prim_engine_create(prim_engine_t *engine, prim_engine_kind_t kind, size_t index) {
    return create_engine(engine, kind, index, NULL, NULL);
}

prim_status_t prim_engine_create_from_native(prim_engine_t *engine, prim_engine_kind_t kind,
                                             void *device, void *context) {
    if (kind == PRIM_CPU) return PRIM_INVALID("engine: the CPU has no native context");
    PRIM_REQUIRE("engine", context);
    return create_engine(engine, kind, 0, device, context);
}

prim_status_t prim_engine_get_native(prim_engine_t engine, void **device, void **context) {
    PRIM_REQUIRE("get native", engine);
    PRIM_REQUIRE("get native", device);
    PRIM_REQUIRE("get native", context);
    *device = engine->native_device;
    *context = engine->native_context;
    return PRIM_SUCCESS;
}

prim_engine_kind_t prim_engine_get_kind(prim_engine_t engine) {
    return engine ? engine->kind : PRIM_CPU;
}

int prim_engine_get_device_index(prim_engine_t engine) {
    return engine ? engine->device_index : -1;
}

prim_engine_t prim_engine_retain(prim_engine_t engine) {
    atomic_fetch_add_explicit(&engine->references, 1, memory_order_relaxed);
    return engine;
}

void prim_engine_destroy(prim_engine_t engine) {
    if (!engine || atomic_fetch_sub(&engine->references, 1) > 1) return;
    engine->backend->close(engine);
    free(engine);
}

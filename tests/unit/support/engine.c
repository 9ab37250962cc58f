#include "engine.h"

#include <stdlib.h>
#include <string.h>

static prim_engine_t engine;
static prim_stream_t stream;

prim_engine_kind_t test_engine_kind(void) {
    const char *name = getenv("PRIM_TEST_ENGINE");
    if (!name || strcmp(name, "cpu") == 0) return PRIM_CPU;
    if (strcmp(name, "cuda") == 0) return PRIM_CUDA;
    if (strcmp(name, "ocl") == 0) return PRIM_OPENCL;
    FAIL("PRIM_TEST_ENGINE is \"%s\", not cpu, ocl or cuda", name);
}

prim_engine_t test_engine(void) {
    if (!engine) CHECK_OK(prim_engine_create(&engine, test_engine_kind(), 0));
    return engine;
}

prim_stream_t test_stream(void) {
    if (!stream) CHECK_OK(prim_stream_create(&stream, test_engine()));
    return stream;
}

void close_test_engine(void) {
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    stream = NULL;
    engine = NULL;
}

/* Asks the CPU and not the library, so that a library which misses an ISA fails and does not
 * skip. */
static bool cpu_has(const char *isa) {
#if defined(__x86_64__)
    if (strcmp(isa, "avx2") == 0) return __builtin_cpu_supports("avx2");
    if (strcmp(isa, "avx512") == 0)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq");
#elif defined(__aarch64__)
    if (strcmp(isa, "neon") == 0) return true;
#endif
    return strcmp(isa, "portable") == 0;
}

const char *expected_isa(void) {
    const char *cap = getenv("PRIM_MAX_ISA");
    if (cap) return cap;
    const char *const widest_first[] = {"avx512", "avx2", "neon"};
    for (int i = 0; i < COUNT_OF(widest_first); i++)
        if (cpu_has(widest_first[i])) return widest_first[i];
    return "portable";
}

void skip_unless_runnable(void) {
    const char *isa = getenv("PRIM_MAX_ISA");
    if (isa && !cpu_has(isa)) test_skip(format("this CPU lacks the ISA %s", isa));
    if (test_engine_kind() != PRIM_CPU && prim_engine_get_count(test_engine_kind()) == 0)
        test_skip("the engine is absent");
}

void skip_unless_cpu(void) {
    if (test_engine_kind() != PRIM_CPU) test_skip("only the CPU engine has this");
}

typedef struct {
    const char *name, *value;
} variable_t;

static void assign_variable(void *object) {
    const variable_t *variable = object;
    if (variable->value)
        setenv(variable->name, variable->value, 1);
    else
        unsetenv(variable->name);
}

void set_variable(const char *name, const char *value) {
    const char *old_value = getenv(name);
    variable_t *saved = allocate(1, sizeof *saved);
    *saved = (variable_t){name, old_value ? format("%s", old_value) : NULL};
    own(saved, assign_variable);
    assign_variable(&(variable_t){name, value});
    close_test_engine();
}

void force_threads(void) {
    set_variable("PRIM_NUM_THREADS", "5");
    set_variable("PRIM_CPU_CACHE_BYTES", "4096");
}

prim_stream_t new_stream(void) {
    prim_stream_t created;
    CHECK_OK(prim_stream_create(&created, test_engine()));
    return own_stream(created);
}

prim_memory_t new_memory(const prim_memory_desc_t *md, void *handle) {
    prim_memory_t memory;
    CHECK_OK(prim_memory_create(&memory, md, test_engine(), handle));
    return own_memory(memory);
}

prim_primitive_attr_t new_attr(void) {
    prim_primitive_attr_t attr;
    CHECK_OK(prim_primitive_attr_create(&attr));
    return own_attr(attr);
}

prim_primitive_t new_primitive(prim_primitive_desc_t pd) {
    prim_primitive_t primitive;
    CHECK_OK(prim_primitive_create(&primitive, pd));
    return own_primitive(primitive);
}

void *get_memory_handle(prim_memory_t memory) {
    void *handle;
    CHECK_OK(prim_memory_get_data_handle(memory, &handle));
    return handle;
}

void upload(prim_memory_t memory, const void *bytes) {
    void *mapped;
    CHECK_OK(prim_memory_map_data(memory, &mapped));
    memcpy(mapped, bytes, prim_memory_desc_get_size(prim_memory_get_md(memory)));
    CHECK_OK(prim_memory_unmap_data(memory, mapped));
}

void *download(prim_memory_t memory) {
    size_t size = prim_memory_desc_get_size(prim_memory_get_md(memory));
    void *bytes = allocate(size, 1), *mapped;
    CHECK_OK(prim_memory_map_data(memory, &mapped));
    memcpy(bytes, mapped, size);
    CHECK_OK(prim_memory_unmap_data(memory, mapped));
    return bytes;
}

/* The engine under test, which PRIM_TEST_ENGINE=cpu|ocl|cuda picks, and objects made on it. */
#ifndef TESTS_UNIT_ENGINE_H
#define TESTS_UNIT_ENGINE_H

#include "owner.h"

prim_engine_kind_t test_engine_kind(void);
/* Both are created on first use, and last until the case ends. */
prim_engine_t test_engine(void);
prim_stream_t test_stream(void);
void close_test_engine(void);

/* The widest ISA that this CPU has and PRIM_MAX_ISA allows. */
const char *expected_isa(void);
/* Skips the case if the engine is absent, or the CPU lacks the ISA that PRIM_MAX_ISA names. */
void skip_unless_runnable(void);
void skip_unless_cpu(void);
/* For the rest of the case, on a fresh test engine. A NULL value unsets the variable. */
void set_variable(const char *name, const char *value);
/* Makes small problems take the paths of large ones: several threads, and streaming stores. */
void force_threads(void);

/* The case owns what these return. */
prim_stream_t new_stream(void);
prim_memory_t new_memory(const prim_memory_desc_t *md, void *handle);
prim_primitive_attr_t new_attr(void);
prim_primitive_t new_primitive(prim_primitive_desc_t pd);

void *get_memory_handle(prim_memory_t memory);
/* These copy the whole size of the memory's descriptor. */
void upload(prim_memory_t memory, const void *bytes);
void *download(prim_memory_t memory);

#endif

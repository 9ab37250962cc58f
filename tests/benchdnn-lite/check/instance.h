/* A problem made ready to run: the library's objects and their buffers. Every function that
 * returns false has concluded the instance's result. */
#ifndef BENCHDNN_INSTANCE_H
#define BENCHDNN_INSTANCE_H

#include "buffer.h"
#include "caller_threads.h"
#include "data.h"

#define SCRATCHPAD_POISON 0xCD

/* Where, and on which implementations, problems run. */
typedef struct {
    prim_engine_t engine;
    prim_stream_t stream;
    prim_engine_t cpu;            /* the other side of a cross-engine reorder */
    const char *impl, *skip_impl; /* comma-separated substrings of names; may be NULL */
    bool all_impls;
    bool forbids_per_element_plans;
    caller_threads_t threads;
} target_t;

typedef struct {
    prim_memory_desc_t md;
    prim_memory_t memory;
    size_t storage_bytes; /* of all the arguments in its buffer */
    buffer_t buffer;      /* empty for an argument that lies in another one's */
} operand_t;

typedef struct {
    problem_t *problem;
    const target_t *target;
    result_t *result;
    call_t call;
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    double pd_seconds, primitive_seconds; /* that creation took */
    operand_t *operands;                  /* one for each of the problem's arguments */
    uint8_t **host_data;                  /* likewise; valid while mapped, and always on the CPU */
    operand_t scratchpad;
    prim_exec_arg_t *args; /* likewise, and then the scratchpad */
} instance_t;

/* Makes the descriptors and attributes of instance->call, and nothing else. Call instance_destroy
 * either way. */
bool instance_describe(instance_t *instance, problem_t *problem, const target_t *target,
                       result_t *result);
/* Also creates the primitive, and gives the problem the layouts that the library chose. Call
 * instance_destroy either way. */
bool instance_create(instance_t *instance, problem_t *problem, const target_t *target,
                     result_t *result);
/* Skips the case unless the caller's spare_bytes would fit as well. */
bool instance_allocate(instance_t *instance, double spare_bytes);
void instance_destroy(instance_t *instance);

/* With all_impls, steps to the next implementation. Also false after the last. */
bool instance_next_impl(instance_t *instance);
const char *instance_get_impl_name(const instance_t *instance);

bool instance_map(instance_t *instance);
bool instance_unmap(instance_t *instance);
/* These two need the instance mapped. The first writes the buffers that the library only reads,
 * and the second all the others. */
void instance_fill_inputs(instance_t *instance, data_kind_t kind);
void instance_reset_outputs(instance_t *instance, data_kind_t kind);
/* Writes every buffer of an instance that is not mapped. */
bool instance_fill_for_timing(instance_t *instance, bool may_launch_kernels);

/* Submits the work that many times, and waits for it. Returns the seconds taken, or -1. */
double instance_run(instance_t *instance, int64_t times);
/* Submits it once, without waiting. */
prim_status_t instance_submit(const instance_t *instance, prim_stream_t stream);

#endif

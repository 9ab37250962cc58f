/* A problem with its objects and data, for cases that need the steps of CHECK_RUNS one by one.
 * The functions that return a status neither allocate nor check, so any thread may call them. */
#ifndef TESTS_UNIT_JOB_H
#define TESTS_UNIT_JOB_H

#include "element_offsets.h"
#include "number.h"
#include "problem.h"

#define JOB(...) job_ready(PROBLEM(__VA_ARGS__))
#define JOB_ON(impl, ...) job_ready_on(impl, PROBLEM(__VA_ARGS__))
/* A concat whose dst has no sub-view for source 1, which starts inside a block. */
#define CUT_CONCAT CONCAT, "f32 2x5x3, s8 2x14x3", "f32 2x19x3 aBc16b", .axis = 1

typedef struct tensor {
    tensor_spec_t spec;
    buffer_t *buffer;
    element_offsets_t offsets;
    const struct tensor *scales, *zero_points;
    const quant_t *quant; /* if this tensor is itself scales or zero points */
} tensor_t;

typedef struct {
    problem_t problem;
    const prim_dim_t *begin, *step, *before, *after, *repeats;
    prim_primitive_attr_t attr;
    int src_count, dst_count, tensor_count;
    tensor_t *tensors; /* sources, then outputs, then scales and zero points */
    const prim_memory_desc_t **descs;
    prim_tensor_t *immediate;
    int nargs;
    prim_exec_arg_t *args; /* in the order of `tensors`, then the scratchpad */
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
} job_t;

const char *get_operation_name(operation_t operation);

/* Descriptors and attributes only. */
job_t *job_parse(const problem_t *problem);
/* Also the pd, the buffers, and their images before and after. */
job_t *job_prepare(const problem_t *problem);
/* Also instantiated. */
job_t *job_ready(const problem_t *problem);
/* Also instantiated, on the implementation of this name. */
job_t *job_ready_on(const char *impl, const problem_t *problem);

bool job_has_fixed_layouts(const job_t *job);
void job_allocate(job_t *job);
/* Creates the primitive of the pd's current implementation, and any scratchpad, and resets. */
void job_instantiate(job_t *job);
void job_reset(const job_t *job);
void job_note(const job_t *job, const char *route);

prim_status_t job_create_pd(const job_t *job, prim_primitive_desc_t *pd);
prim_status_t job_execute(const job_t *job, prim_stream_t stream);
prim_status_t job_call(const job_t *job, prim_stream_t stream);

void job_check_result(const job_t *job);
void job_check_untouched(const job_t *job);

#endif

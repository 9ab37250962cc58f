#include "oracle_adapter.h"

#include "oracle/oracle.h"
#include "oracle/parameters.h"
#include "oracle/script.h"

static verdict_t compute_case(void *context, problem_t *problem) {
    const oracle_tensor_t *tensors = context;
    uint8_t **buffers =
        arena_alloc(&problem->arena, (size_t)problem->argument_count, sizeof *buffers);
    for (int slot = 0; slot < problem->argument_count; slot++) {
        tensor_t *argument = problem->arguments[slot];
        const oracle_tensor_t *tensor = &tensors[argument->index];
        if (argument->role != DATA) {
            buffers[slot] = argument->role == SCALES ? tensor->scales : tensor->zero_points;
            continue;
        }
        buffers[slot] = tensor->data;
        argument->type = get_type(tensor->md->data_type);
        if (!layout_read(&argument->layout, tensor->md)) return STOP_ON_ERROR;
    }
    oracle_compute(problem, buffers);
    return CONTINUE_PROBLEM;
}

const char *compute_oracle_outputs(const char *arguments, const oracle_tensor_t *tensors) {
    script_t script = {.hooks = {.context = (void *)tensors, .run_case = compute_case}};
    bool ok = script_run_text(&script, "oracle", arguments);
    script_free(&script);
    return ok ? nullptr : get_last_failure();
}

int64_t count_oracle_quant_values(int mask, const char *groups, const prim_memory_desc_t *md) {
    quant_t quant = {.mask = (uint32_t)mask};
    if (groups && !parse_dims(groups, 1, &quant.groups)) return 0;
    dims_t dims = {.rank = md->ndims};
    memcpy(dims.at, md->dims, sizeof md->dims);
    dims_t counts = count_quant_values(&quant, &dims, nullptr);
    return multiply_dims(&counts);
}

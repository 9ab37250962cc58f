#include "check.h"

#include "indices.h"
#include "oracle.h"

#include <inttypes.h>
#include <stdlib.h>

const reference_t oracle = {"the oracle", HARD_DATA, oracle_compute};
const reference_t first_run = {"the first run", HARD_DATA, NULL};

typedef struct {
    instance_t instance;
    const reference_t *reference;
    invalid_index_t invalid_index;
    uint8_t **expected; /* by argument: what a written buffer should hold, guards included */
} check_t;

static const buffer_t *get_written_buffer(const check_t *check, int slot) {
    const tensor_t *tensor = check->instance.problem->arguments[slot];
    bool is_written = tensor->storage == tensor && tensor->is_written;
    return is_written ? &check->instance.operands[slot].buffer : nullptr;
}

static bool allocate(check_t *check) {
    instance_t *instance = &check->instance;
    problem_t *problem = instance->problem;
    double output_bytes = 0;
    for (int slot = 0; slot < problem->argument_count; slot++)
        if (get_written_buffer(check, slot))
            output_bytes += (double)instance->operands[slot].storage_bytes;
    if (!instance_allocate(instance, output_bytes)) return false;
    check->expected =
        arena_alloc(&problem->arena, (size_t)problem->argument_count, sizeof(uint8_t *));
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const buffer_t *buffer = get_written_buffer(check, slot);
        if (!buffer) continue;
        check->expected[slot] = malloc(buffer->total);
        if (!check->expected[slot]) return CONCLUDE(instance->result, SKIPPED, "Not enough RAM");
    }
    return true;
}

static uint8_t *get_expected_data(const check_t *check, const tensor_t *tensor) {
    int slot = tensor->storage->slot;
    if (!check->expected[slot]) return check->instance.host_data[tensor->slot];
    return check->expected[slot] + check->instance.operands[slot].buffer.lead;
}

static void copy_outputs_to_expected(const check_t *check) {
    for (int slot = 0; slot < check->instance.problem->argument_count; slot++) {
        const buffer_t *buffer = get_written_buffer(check, slot);
        if (buffer) memcpy(check->expected[slot], buffer->mapped, buffer->total);
    }
}

/* Gaps and guards keep their poison. The CPU refuses an invalid index before it writes. */
static bool compute_expected(check_t *check) {
    instance_t *instance = &check->instance;
    problem_t *problem = instance->problem;
    copy_outputs_to_expected(check);
    if (check->invalid_index.indices && prim_engine_get_kind(instance->target->engine) == PRIM_CPU)
        return true;
    uint8_t **buffers =
        arena_alloc(&problem->arena, (size_t)problem->argument_count, sizeof *buffers);
    for (int slot = 0; slot < problem->argument_count; slot++)
        buffers[slot] = get_expected_data(check, problem->arguments[slot]);
    oracle_zero_padding(problem, buffers);
    return check->reference->compute(problem, buffers) ||
           CONCLUDE(instance->result, SKIPPED, "%s", get_last_failure());
}

static bool run_expecting_error(check_t *check) {
    result_t *result = check->instance.result;
    const char *value =
        arena_printf(&check->instance.problem->arena, "%" PRId64, check->invalid_index.value);
    if (instance_run(&check->instance, 1) >= 0)
        return CONCLUDE(result, FAILED, "the invalid index %s gave no error", value);
    if (result->status != INVALID_ARGUMENTS || !strstr(result->reason, value)) return false;
    result->status = PASSED;
    *result->reason = '\0';
    return true;
}

/* Takes a mapped instance, and leaves it mapped. */
static bool run_once(check_t *check) {
    instance_t *instance = &check->instance;
    return instance_unmap(instance) &&
           (check->invalid_index.indices ? run_expecting_error(check)
                                         : instance_run(instance, 1) >= 0) &&
           instance_map(instance);
}

static bool record_first_run(check_t *check) {
    if (!run_once(check)) return false;
    copy_outputs_to_expected(check);
    instance_reset_outputs(&check->instance, check->reference->data);
    return true;
}

static const char *format_index(arena_t *arena, const dims_t *dims, prim_dim_t row_major) {
    const char *text = "";
    for (int d = dims->rank - 1; d >= 0; d--) {
        text = arena_printf(arena, "%s%" PRId64 "%s", d ? "," : "", row_major % dims->at[d], text);
        row_major /= dims->at[d];
    }
    return text;
}

/* Counts the wrong elements, and names the first. */
static void report_elements(check_t *check, const tensor_t *tensor) {
    problem_t *problem = check->instance.problem;
    result_t *result = check->instance.result;
    const type_t *type = tensor->type;
    const uint8_t *actual = check->instance.host_data[tensor->slot];
    const uint8_t *expected = get_expected_data(check, tensor);
    iterator_t iterator;
    iterator_begin_tensor(&iterator, &tensor->layout);
    while (iterator_next_tile(&iterator)) {
        for (int k = 0; k < iterator.size; k++) {
            uint64_t actual_bits = load_element(actual, type->bits, iterator.offsets[0][k]);
            uint64_t expected_bits = load_element(expected, type->bits, iterator.offsets[0][k]);
            if (actual_bits == expected_bits || result->errors++) continue;
            result_set(result, FAILED,
                       "%s at [%s] is %.9g = 0x%" PRIX64 ", %s has %.9g = 0x%" PRIX64,
                       problem_name_tensor(problem, tensor),
                       format_index(&problem->arena, &tensor->layout.dims, iterator.offsets[1][k]),
                       number_to_double(type, actual_bits), actual_bits, check->reference->name,
                       number_to_double(type, expected_bits), expected_bits);
        }
    }
    result->total = multiply_dims(&tensor->layout.dims);
}

static void report_stray_byte(check_t *check, const tensor_t *tensor) {
    problem_t *problem = check->instance.problem;
    const operand_t *operand = &check->instance.operands[tensor->slot];
    const buffer_t *buffer = &operand->buffer;
    const uint8_t *expected = check->expected[tensor->slot];
    size_t at = 0;
    while (buffer->mapped[at] == expected[at])
        at++;
    const char *region = layout_is_dense(&tensor->layout) ? "padding" : "gap";
    if (at < buffer->lead || at >= buffer->lead + operand->storage_bytes) region = "guard";
    result_set(check->instance.result, FAILED, "%s has 0x%02X in %s byte %" PRId64 ", not 0x%02X",
               problem_name_tensor(problem, tensor), buffer->mapped[at], region,
               (int64_t)at - (int64_t)buffer->lead, expected[at]);
}

static bool check_scratchpad_guards(instance_t *instance) {
    const buffer_t *buffer = &instance->scratchpad.buffer;
    for (size_t i = 0; buffer->mapped && i < GUARD_BYTES; i++)
        if ((i < buffer->lead && buffer->mapped[i] != SCRATCHPAD_POISON) ||
            buffer->mapped[buffer->total - 1 - i] != SCRATCHPAD_POISON)
            return CONCLUDE(instance->result, FAILED, "a guard byte of the scratchpad changed");
    return true;
}

static void report_difference(check_t *check, const tensor_t *storage) {
    const problem_t *problem = check->instance.problem;
    const result_t *result = check->instance.result;
    for (int slot = 0; slot < problem->argument_count && result->errors == 0; slot++)
        if (problem->arguments[slot]->storage == storage)
            report_elements(check, problem->arguments[slot]);
    if (result->errors == 0) report_stray_byte(check, storage);
}

/* Parameters come first, since a wrong scale explains wrong elements. */
static bool compare(check_t *check) {
    const problem_t *problem = check->instance.problem;
    for (int i = 0; i < problem->argument_count; i++) {
        int slot = (problem->tensor_count + i) % problem->argument_count;
        const buffer_t *buffer = get_written_buffer(check, slot);
        if (!buffer || memcmp(buffer->mapped, check->expected[slot], buffer->total) == 0) continue;
        report_difference(check, problem->arguments[slot]);
        return false;
    }
    return check_scratchpad_guards(&check->instance);
}

static void check_each_impl(check_t *check) {
    instance_t *instance = &check->instance;
    instance_fill_inputs(instance, check->reference->data);
    instance_reset_outputs(instance, check->reference->data);
    if (!(check->reference->compute ? compute_expected(check) : record_first_run(check))) return;
    while (run_once(check) && compare(check) && instance_unmap(instance) &&
           instance_next_impl(instance) && instance_map(instance))
        instance_reset_outputs(instance, check->reference->data);
}

void check_problem(problem_t *problem, const target_t *target, const reference_t *reference,
                   result_t *result) {
    check_t check = {.reference = reference, .invalid_index = choose_invalid_index(problem)};
    if (instance_create(&check.instance, problem, target, result) && allocate(&check) &&
        instance_map(&check.instance))
        check_each_impl(&check);
    for (int i = 0; check.expected && i < problem->argument_count; i++)
        free(check.expected[i]);
    instance_destroy(&check.instance);
}

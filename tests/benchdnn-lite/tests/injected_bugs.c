/* Checking must notice each kind of wrong result. The linker sends the checker's calls of
 * prim_primitive_execute through the wrapper below, which corrupts what the library wrote. */
#include "check.h"
#include "script.h"

#include <stdio.h>

typedef struct {
    const char *name, *problem;
    void (*corrupt)(uint8_t *data, size_t bytes);
    int arg;
    const char *expected_reason;
} bug_t;

static void swap_two_elements(uint8_t *data, size_t bytes) {
    float *elements = (float *)(data + bytes / 2);
    float first = elements[0];
    elements[0] = elements[10];
    elements[10] = first;
}

static void flip_lowest_bit(uint8_t *data, size_t bytes) {
    (void)bytes;
    data[0] ^= 1;
}

static void leave_last_float_unwritten(uint8_t *data, size_t bytes) {
    memset(data + bytes - sizeof(float), get_output_poison(get_type(PRIM_F32)), sizeof(float));
}

static void corrupt_last_nibble(uint8_t *data, size_t bytes) {
    data[bytes - 1] ^= 0x10;
}

static void write_after(uint8_t *data, size_t bytes) {
    data[bytes] = 0;
}

static void write_before(uint8_t *data, size_t bytes) {
    (void)bytes;
    data[-1] = 0;
}

static void clear_second_byte(uint8_t *data, size_t bytes) {
    (void)bytes;
    data[1] = 0;
}

static void clear_last_byte(uint8_t *data, size_t bytes) {
    data[bytes - 1] = 0;
}

static void clear_second_nibble(uint8_t *data, size_t bytes) {
    (void)bytes;
    data[0] &= 0x0F;
}

static const bug_t bugs[] = {
    {"a misplaced element", "--concat 4x9:4x7", swap_two_elements, PRIM_ARG_DST(0), "at [2,0]"},
    {"a rounding error", "--reorder --ddt=bf16 50", flip_lowest_bit, PRIM_ARG_DST(0), "at [0]"},
    {"a missed tail", "--split 3x5:3x4", leave_last_float_unwritten, PRIM_ARG_DST(1),
     "output 1 at [2,3]"},
    {"dirty padding", "--reorder --dtag=aBx8b 2x3x4", leave_last_float_unwritten, PRIM_ARG_DST(0),
     "padding byte 252"},
    {"a dirty spare nibble", "--reorder --ddt=u4 7", corrupt_last_nibble, PRIM_ARG_DST(0),
     "padding byte 3"},
    {"a write past the end", "--stack 6*2", write_after, PRIM_ARG_DST(0), "guard byte 48"},
    {"a write before the start", "--unstack 6*2", write_before, PRIM_ARG_DST(0), "guard byte -1"},
    {"a write into a gap", "--slice --ddt=u8 --dst-strides=2 9:5", clear_second_byte,
     PRIM_ARG_DST(0), "gap byte 1"},
    {"a write into a neighbour's nibble", "--reorder --ddt=s4 --dst-strides=2 5",
     clear_second_nibble, PRIM_ARG_DST(0), "gap byte 0"},
    {"a write to a row that no index selects", "--scatter --index-values=sorted 10x4:2",
     clear_last_byte, PRIM_ARG_DST(0), "at [9,3]"},
    {"a write before the refusal of an index", "--gather --index-values=invalid 4x4:3",
     clear_last_byte, PRIM_ARG_DST(0), "at [2,3]"},
    {"a wrong scale", "--reorder --ddt=s8 --attr-scales=dst:1 --attr-scale-rule=absmax 3x9",
     flip_lowest_bit, PRIM_ARG_SCALES(PRIM_ARG_DST(0)), "the scales of output 0 at [0,0]"},
    {"dirty padding of scales",
     "--reorder --ddt=s8 --attr-scales=dst:1:f32::Ab4a --attr-scale-rule=absmax 3x9",
     leave_last_float_unwritten, PRIM_ARG_SCALES(PRIM_ARG_DST(0)), "padding byte 12"},
    {"a missed sum of a padded channel", "--reorder --ddt=s8 --dtag=Ab4a --oflag=zp_comp:1 3x9",
     leave_last_float_unwritten, PRIM_ARG_COMPENSATION(PRIM_ARG_DST(0)),
     "the compensation of output 0 at [3]"},
    {"a write past the scratchpad", "--concat --dtag=aBx8b --attr-scratchpad=user 2x3x4*2",
     write_after, PRIM_ARG_SCRATCHPAD, "scratchpad"},
};

static const bug_t *injected;

prim_status_t __real_prim_primitive_execute(prim_primitive_t primitive, prim_stream_t stream,
                                            int nargs, const prim_exec_arg_t *args);

prim_status_t __wrap_prim_primitive_execute(prim_primitive_t primitive, prim_stream_t stream,
                                            int nargs, const prim_exec_arg_t *args) {
    prim_status_t status = __real_prim_primitive_execute(primitive, stream, nargs, args);
    for (int i = 0; injected && i < nargs; i++) {
        void *data;
        if (args[i].arg == injected->arg &&
            prim_memory_get_data_handle(args[i].memory, &data) == PRIM_SUCCESS)
            injected->corrupt(data, prim_memory_desc_get_size(prim_memory_get_md(args[i].memory)));
    }
    return status;
}

typedef struct {
    target_t target;
    result_t result;
} trial_t;

static verdict_t check_case(void *context, problem_t *problem) {
    trial_t *trial = context;
    check_problem(problem, &trial->target, &oracle, &trial->result);
    return CONTINUE_PROBLEM;
}

static result_t check_with(const bug_t *bug, const char *problem, const target_t *target) {
    trial_t trial = {.target = *target};
    script_t script = {.hooks = {.context = &trial, .run_case = check_case}};
    injected = bug;
    if (!script_run_text(&script, "problem", problem))
        result_set(&trial.result, INVALID_ARGUMENTS, "%s", get_last_failure());
    script_free(&script);
    return trial.result;
}

int main(void) {
    target_t target = {.all_impls = true}; /* only the last ones need a scratchpad */
    if (prim_engine_create(&target.engine, PRIM_CPU, 0) != PRIM_SUCCESS ||
        prim_stream_create(&target.stream, target.engine) != PRIM_SUCCESS) {
        puts(prim_last_error());
        return 1;
    }
    int missed = 0;
    for (const bug_t *bug = bugs; bug < bugs + COUNT_OF(bugs); bug++) {
        result_t without = check_with(NULL, bug->problem, &target);
        result_t with = check_with(bug, bug->problem, &target);
        bool caught = without.status == PASSED && with.status == FAILED &&
                      strstr(with.reason, bug->expected_reason);
        printf("%s %s: %s without it, %s with it (%s)\n", caught ? "caught" : "MISSED", bug->name,
               get_status_name(without.status), get_status_name(with.status), with.reason);
        missed += !caught;
    }
    prim_stream_destroy(target.stream);
    prim_engine_destroy(target.engine);
    return missed != 0;
}

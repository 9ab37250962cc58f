#include "common/verbose.h"

#include "common/compensation.h"
#include "common/error.h"
#include "common/scale_groups.h"
#include "common/tag.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void md_printer_t(const prim_memory_desc_t *md, prim_text_t *text);

static void print_type(const prim_memory_desc_t *md, prim_text_t *text) {
    prim_text_add(text, "%s", prim_data_type_get_name(md->data_type));
}

/* benchdnn-lite has no blocked windows, so those print as their parent's tag. */
static bool needs_strides(const prim_memory_desc_t *md) {
    return md->private_layout.nblocks == 0 && !prim_tag_describes(md);
}

static void print_tag(const prim_memory_desc_t *md, prim_text_t *text) {
    if (needs_strides(md))
        prim_text_add(text, "abx");
    else
        prim_tag_print(md, text);
}

static void print_strides(const prim_memory_desc_t *md, prim_text_t *text) {
    if (needs_strides(md)) prim_text_add_dims(text, md->ndims, md->private_layout.strides);
}

static bool print_alike(md_printer_t *print, const prim_memory_desc_t *a,
                        const prim_memory_desc_t *b) {
    char of_a[1024] = "", of_b[sizeof of_a] = "";
    print(a, &(prim_text_t){of_a, sizeof of_a, 0});
    print(b, &(prim_text_t){of_b, sizeof of_b, 0});
    return strcmp(of_a, of_b) == 0;
}

/* One value for the whole side, or one for each tensor; nothing when all are empty. */
static void print_option(const prim_problem_t *problem, int side, const char *option,
                         md_printer_t *print, prim_text_t *text) {
    const prim_memory_desc_t *first = prim_problem_md(problem, side, 0);
    int count = 1;
    for (int i = 1; i < problem->count[side] && count == 1; i++)
        if (!print_alike(print, first, prim_problem_md(problem, side, i)))
            count = problem->count[side];
    prim_text_t measured = {0};
    print(first, &measured);
    if (count == 1 && measured.length == 0) return;
    for (int i = 0; i < count; i++) {
        prim_text_add(text, "%s", i ? ":" : option);
        print(prim_problem_md(problem, side, i), text);
    }
}

/* "src:", "mdst2:" */
static void print_tensor_name(const prim_problem_t *problem, int tensor, prim_text_t *text) {
    const prim_arg_t arg = prim_arg_of_slot(problem, tensor);
    const char *side = arg.side == PRIM_SRC ? "src" : "dst";
    if (problem->count[arg.side] > 1)
        prim_text_add(text, "m%s%d:", side, arg.index);
    else
        prim_text_add(text, "%s:", side);
}

/* Values arrive only at execution, so a common one prints as 2. */
static void print_parameters(const prim_problem_t *problem, int role, const char *option,
                             prim_text_t *text) {
    for (int tensor = 0; tensor < problem->tensor_count; tensor++) {
        const prim_parameter_t *parameter = prim_problem_parameter(problem, role, tensor);
        if (!parameter) continue;
        prim_text_add(text, "%s", option);
        print_tensor_name(problem, tensor, text);
        if (parameter->mask == 0 || parameter->mask == PRIM_MASK_ALL)
            prim_text_add(text, parameter->mask ? "per_tensor" : "common:2");
        else
            prim_text_add(text, "%u", (unsigned)parameter->mask);
        prim_text_add(text, ":%s", prim_data_type_get_name(parameter->type));
        option = "+";
        if (parameter->mask == 0) continue;
        const bool has_tag = parameter->layout && parameter->layout->ndims > 0;
        if (parameter->ngroups > 0 || has_tag) prim_text_add(text, ":");
        if (parameter->ngroups > 0) prim_text_add_dims(text, parameter->ngroups, parameter->groups);
        if (!has_tag) continue;
        prim_text_add(text, ":");
        prim_tag_print(parameter->layout, text);
    }
}

/* benchdnn-lite has one index mode and type, so those of the first table stand for all. */
static void print_indices(const prim_problem_t *problem, prim_text_t *text) {
    static const char *const modes[] = {"strict", "from_end", "skip_negative"};
    const char *option = " --attr-indices=";
    const prim_indices_t *first = nullptr;
    for (int tensor = 0; problem->indices && tensor < problem->tensor_count; tensor++) {
        const prim_indices_t *indices = problem->indices[tensor];
        if (!first) first = indices;
        if (!indices || problem->operation->has_own_indices[problem->slots[tensor].is_output])
            continue;
        prim_text_add(text, "%s", option);
        print_tensor_name(problem, tensor, text);
        prim_text_add(text, "%d:", indices->axis);
        prim_text_add_dims(text, indices->axis_count,
                           &problem->slots[tensor].md->dims[indices->axis]);
        prim_text_add(text, ":%d", indices->md->ndims);
        option = "+";
    }
    if (!first) return;
    prim_text_add(text, " --index-mode=%s --idt=%s", modes[first->mode],
                  prim_data_type_get_name(first->md->data_type));
    if (problem->options.unique_indices) prim_text_add(text, " --attr-unique-indices=1");
}

/* Likewise one scale rule, and one output's compensation. */
static void print_computed_parameters(const prim_problem_t *problem, prim_text_t *text) {
    static const char *const rules[] = {"given",    "absmax",  "min_max",
                                        "mx_floor", "mx_ceil", "signed_max"};
    const prim_scale_groups_t *groups = nullptr;
    for (int tensor = problem->count[PRIM_SRC]; !groups && tensor < problem->tensor_count; tensor++)
        groups = prim_get_scale_groups(problem, tensor);
    if (groups)
        prim_text_add(text, " --attr-scale-rule=%s:%.9g", rules[groups->formula.rule],
                      groups->formula.min_amax);
    for (const prim_compensation_sums_t *sums = problem->compensation;
         sums && sums->dst_slot == problem->compensation->dst_slot; sums = sums->next)
        prim_text_add(text, "%s%s:%u", sums == problem->compensation ? " --oflag=" : "+",
                      sums->kind == PRIM_COMPENSATION_S8S8 ? "s8s8_comp" : "zp_comp",
                      (unsigned)sums->mask);
}

static void print_problem(const prim_problem_t *problem, prim_text_t *text) {
    const prim_options_t *options = &problem->options;
    prim_text_add(text, "--reset --%s --engine=%s", problem->operation->name,
                  problem->engine->backend->name);
    if (problem->engine->index > 0) prim_text_add(text, ":%zu", problem->engine->index);
    if (problem->side_engine[PRIM_SRC]->kind != problem->side_engine[PRIM_DST]->kind)
        prim_text_add(text, " --cross-engine=%s",
                      problem->side_engine[PRIM_SRC]->kind == PRIM_CPU ? "cpu2gpu" : "gpu2cpu");
    print_option(problem, PRIM_SRC, " --sdt=", print_type, text);
    print_option(problem, PRIM_DST, " --ddt=", print_type, text);
    print_option(problem, PRIM_SRC, " --stag=", print_tag, text);
    print_option(problem, PRIM_DST, " --dtag=", print_tag, text);
    print_option(problem, PRIM_SRC, " --src-strides=", print_strides, text);
    print_option(problem, PRIM_DST, " --dst-strides=", print_strides, text);
    print_parameters(problem, PRIM_SCALES, " --attr-scales=", text);
    print_parameters(problem, PRIM_ZERO_POINTS, " --attr-zero-points=", text);
    print_indices(problem, text);
    print_computed_parameters(problem, text);
    if (options->beta != 0) prim_text_add(text, " --attr-post-ops=sum:%.9g", options->beta);
    if (options->truncate) prim_text_add(text, " --attr-round=trunc");
    if (options->overflow_f8) prim_text_add(text, " --attr-saturate=0");
    if (options->user_scratchpad) prim_text_add(text, " --attr-scratchpad=user");
    prim_text_add(text, " ");
    /* The dims are those that the primitive sees, but a gather's or a scatter's are the table's. */
    const bool *has_own_indices = problem->operation->has_own_indices;
    const bool prints_table = has_own_indices[PRIM_SRC] || has_own_indices[PRIM_DST];
    problem->operation->print(prints_table ? problem : prim_problem_get_rows(problem), text);
}

/* With a NULL detail, the implementation describes its plan. */
static void print_event(const prim_plan_t *plan, const char *event, const char *detail,
                        prim_text_t *text) {
    print_problem(plan->problem, text);
    prim_text_add(text, " # prim %s %s: ", event, plan->name);
    if (detail) {
        prim_text_add(text, "%s", detail);
        return;
    }
    plan->impl->describe(plan, text);
    if (plan->scratchpad.size > 0)
        prim_text_add(text, "; scratchpad of %zu bytes", plan->scratchpad.size);
}

/* One write, so that the lines of different threads do not mix. */
static void report(const prim_plan_t *plan, const char *event, const char *detail) {
    prim_text_t text = {0};
    print_event(plan, event, detail, &text);
    text = (prim_text_t){malloc(text.length + 1), text.length + 1, 0};
    if (!text.buffer) return;
    print_event(plan, event, detail, &text);
    (void)fprintf(stderr, "%s\n", text.buffer);
    free(text.buffer);
}

void prim_verbose_planned(const prim_plan_t *plan, prim_status_t status) {
    if (status == PRIM_SUCCESS) {
        report(plan, "create", NULL);
        return;
    }
    /* Printing probes descriptors, which can replace the message. */
    char reason[1024];
    (void)snprintf(reason, sizeof reason, "%s", prim_last_error());
    report(plan, "decline", reason);
    prim_set_error("%s", reason);
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

prim_status_t prim_verbose_run(const prim_plan_t *plan, const prim_call_t *call) {
    PRIM_TRY(prim_stream_synchronize(call->stream));
    const double start = now_ms();
    PRIM_TRY(plan->impl->run(plan, call));
    PRIM_TRY(prim_stream_synchronize(call->stream));
    char time[32];
    (void)snprintf(time, sizeof time, "%.6f ms", now_ms() - start);
    report(plan, "exec", time);
    return PRIM_SUCCESS;
}

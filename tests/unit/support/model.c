#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oracle_adapter.h"

/* ---- Elements ---- */

static void write_at(const tensor_t *tensor, uint8_t *image, int64_t offset, uint64_t bits) {
    set_element(image + tensor->spec.shift, tensor->spec.md.data_type, offset, bits);
}

static void write_after(const tensor_t *tensor, int64_t element, uint64_t bits) {
    write_at(tensor, tensor->buffer->after, tensor->offsets.elements[element], bits);
}

static void write_both(const tensor_t *tensor, int64_t element, uint64_t bits) {
    write_at(tensor, tensor->buffer->before, tensor->offsets.elements[element], bits);
    write_after(tensor, element, bits);
}

/* ---- Values ---- */

static uint64_t parse_value(const char **text, prim_data_type_t type) {
    const char *start = *text + strspn(*text, " ");
    char *end;
    uint64_t bits =
        *start == '#' ? strtoull(start + 1, &end, 16) : number_encode(type, strtod(start, &end));
    if (end == start) FAIL("too few values");
    *text = end;
    return bits;
}

static void write_listed(const tensor_t *tensors, int count, const char *text,
                         void (*write)(const tensor_t *, int64_t, uint64_t)) {
    for (const tensor_t *tensor = tensors; tensor < tensors + count; tensor++)
        for (int64_t e = 0; e < tensor->offsets.element_count; e++)
            write(tensor, e, parse_value(&text, tensor->spec.md.data_type));
    if (*text) FAIL("too many values: %s", text);
}

/* A conversion gets values that most types tell apart, since random bits would nearly all become
 * zero or saturate, and so hide a misplaced element. A bit copy gets any bits. */
static void write_generated(const job_t *job, int t) {
    const tensor_t *tensor = &job->tensors[t];
    prim_data_type_t type = tensor->spec.md.data_type;
    prim_data_type_t dst_type = job->tensors[job->src_count].spec.md.data_type;
    bool is_copy = type == dst_type && type != PRIM_BOOL && !job->attr;
    bool is_narrow = prim_data_type_get_bits(type) == 4 || prim_data_type_get_bits(dst_type) == 4;
    for (int64_t e = 0; e < tensor->offsets.element_count; e++) {
        uint64_t bits = hash((uint64_t)t << 40 | (uint64_t)e);
        double value = ((double)(bits % 600) - 100) / (is_narrow ? 64 : 4);
        write_both(tensor, e, is_copy ? bits : number_encode(type, value));
    }
}

static void write_quant_values(const tensor_t *tensor) {
    const quant_t *quant = tensor->quant;
    if (quant->values) {
        write_listed(tensor, 1, quant->values, write_both);
        return;
    }
    for (int64_t e = 0; e < tensor->offsets.element_count; e++) {
        double value = 0.3 + (double)(hash((uint64_t)(quant->arg + e)) % 97) / 29;
        write_both(tensor, e, number_encode(quant->type, value));
    }
}

static void fill_inputs(const job_t *job) {
    const problem_t *problem = &job->problem;
    const tensor_t *dsts = job->tensors + job->src_count;
    if (problem->old)
        write_listed(dsts, job->dst_count, problem->old, write_both);
    else
        for (int t = 0; problem->beta != 0 && t < job->dst_count; t++)
            write_generated(job, job->src_count + t);

    if (problem->values)
        write_listed(job->tensors, job->src_count, problem->values, write_both);
    else if (problem->bits)
        for (int64_t e = 0; e < job->tensors->offsets.element_count; e++)
            write_both(job->tensors, e, problem->bits[e]);
    else
        for (int t = 0; t < job->src_count; t++)
            write_generated(job, t);

    for (int t = job->src_count + job->dst_count; t < job->tensor_count; t++)
        write_quant_values(&job->tensors[t]);
}

/* ---- Results ---- */

static void print_dims(FILE *out, const prim_memory_desc_t *md) {
    if (md->ndims == 0) fputs("scalar", out);
    for (int d = 0; d < md->ndims; d++)
        fprintf(out, "%s%" PRId64, d ? "x" : "", md->dims[d]);
}

static void print_shapes(FILE *out, const tensor_t *tensors, int count) {
    for (int t = 0; t < count; t++) {
        if (t > 0) fputc(':', out);
        print_dims(out, &tensors[t].spec.md);
    }
}

static void print_quants(FILE *out, const job_t *job, bool is_zero_points) {
    const char *separator = is_zero_points ? " --attr-zero-points=" : " --attr-scales=";
    for (int t = 0; t < job->src_count + job->dst_count; t++) {
        const tensor_t *values =
            is_zero_points ? job->tensors[t].zero_points : job->tensors[t].scales;
        if (!values) continue;
        const quant_t *quant = values->quant;
        fprintf(out, "%sm%s%d:%d:%s:%s", separator, t < job->src_count ? "src" : "dst",
                t < job->src_count ? t : t - job->src_count, quant->mask,
                prim_data_type_get_name(quant->type), quant->groups ? quant->groups : "");
        separator = "+";
    }
}

static void print_options(FILE *out, const job_t *job) {
    static const char *const pad_modes[] = {"constant", "edge", "reflect", "wrap", "symmetric"};
    const problem_t *problem = &job->problem;
    const char *const lists[][2] = {{"begin", problem->begin},
                                    {"step", problem->step},
                                    {"before", problem->before},
                                    {"after", problem->after},
                                    {"repeats", problem->repeats}};
    for (int i = 0; i < COUNT_OF(lists); i++)
        if (lists[i][1] && job->tensors->spec.md.ndims > 0)
            fprintf(out, " --%s=%s", lists[i][0], lists[i][1]);
    if (problem->operation == PAD &&
        (job->src_count > 1 || problem->pad_mode != PRIM_PAD_CONSTANT)) {
        fprintf(out, " --pad-mode=%s --value-dims=", pad_modes[problem->pad_mode]);
        print_dims(out, &job->tensors[job->src_count - 1].spec.md);
    }
    fprintf(out, " --axis=%d --attr-post-ops=sum:%a --attr-round=%s --attr-saturate=%d",
            problem->axis, problem->beta, problem->truncate ? "trunc" : "nearest",
            !problem->no_saturation);
    print_quants(out, job, false);
    print_quants(out, job, true);
}

/* As benchdnn-lite's arguments. */
static const char *describe_job(const job_t *job) {
    const operation_t operation = job->problem.operation;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CHECK(out != nullptr);
    fprintf(out, "--%s", get_operation_name(operation));
    print_options(out, job);
    fputc(' ', out);
    if (operation == SPLIT || operation == UNSTACK)
        print_shapes(out, job->tensors + 1, job->dst_count);
    else if (operation == SLICE || operation == BROADCAST)
        print_shapes(out, job->tensors, 2);
    else
        print_shapes(out, job->tensors, operation == PAD ? 1 : job->src_count);
    CHECK(fclose(out) == 0);
    return own(text, free);
}

static uint8_t *get_input_image(const tensor_t *tensor) {
    return tensor ? tensor->buffer->before + tensor->spec.shift : nullptr;
}

static void predict_elements(const job_t *job) {
    oracle_tensor_t *tensors = allocate(job->src_count + job->dst_count, sizeof *tensors);
    bool has_elements = false;
    for (int t = 0; t < job->src_count + job->dst_count; t++) {
        const tensor_t *tensor = &job->tensors[t];
        tensors[t] = (oracle_tensor_t){&tensor->spec.md, get_input_image(tensor),
                                       get_input_image(tensor->scales),
                                       get_input_image(tensor->zero_points)};
        if (t < job->src_count) continue;
        tensors[t].data = tensor->buffer->after + tensor->spec.shift;
        has_elements |= tensor->offsets.element_count > 0;
    }
    const char *error = has_elements ? compute_oracle_outputs(describe_job(job), tensors) : nullptr;
    if (error) FAIL("%s", error);
}

static void predict_padding(const tensor_t *dst) {
    const element_offsets_t *offsets = &dst->offsets;
    int64_t last = -1;
    for (int64_t i = 0; i < offsets->npadding; i++) {
        write_at(dst, dst->buffer->after, offsets->padding[i], 0);
        if (offsets->padding[i] > last) last = offsets->padding[i];
    }
    if (prim_data_type_get_bits(dst->spec.md.data_type) != 4 || dst->spec.ends_before_parent)
        return;
    for (int64_t e = 0; e < offsets->element_count; e++)
        if (offsets->elements[e] > last) last = offsets->elements[e];
    if (last % 2 == 0) write_at(dst, dst->buffer->after, last + 1, 0);
}

void model_fill_images(const job_t *job) {
    const tensor_t *dsts = job->tensors + job->src_count;
    fill_inputs(job);
    if (job->problem.expect)
        write_listed(dsts, job->dst_count, job->problem.expect, write_after);
    else
        predict_elements(job);
    for (int t = 0; t < job->dst_count; t++)
        predict_padding(&dsts[t]);
}

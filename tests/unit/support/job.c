#include "job.h"

#include <string.h>

#include "model.h"
#include "oracle_adapter.h"

static tensor_t *find_tensor(const job_t *job, int arg) {
    bool is_dst = arg >= DST;
    int index = arg - (is_dst ? DST : SRC);
    return index < (is_dst ? job->dst_count : job->src_count)
               ? &job->tensors[index + (is_dst ? job->src_count : 0)]
               : NULL;
}

static bool is_zero_points(const quant_t *quant) {
    return quant->arg >= PRIM_ARG_ZERO_POINTS(0);
}

static void add_quant(job_t *job, quant_t *quant) {
    bool zero_points = is_zero_points(quant);
    int arg = quant->arg - (zero_points ? PRIM_ARG_ZERO_POINTS(0) : PRIM_ARG_SCALES(0));
    if (!quant->type) quant->type = zero_points ? PRIM_S32 : PRIM_F32;
    CHECK_OK((zero_points ? prim_primitive_attr_set_zero_points : prim_primitive_attr_set_scales)(
        job->attr, arg, quant->mask, quant->groups ? get_rank(quant->groups) : 0,
        get_dims(quant->groups), quant->type));

    tensor_t *owner = find_tensor(job, arg);
    if (!owner) return; /* a case that expects a refusal */
    tensor_t *values = &job->tensors[job->tensor_count++];
    values->quant = quant;
    *(zero_points ? &owner->zero_points : &owner->scales) = values;
    prim_dim_t count = count_oracle_quant_values(quant->mask, quant->groups, &owner->spec.md);
    CHECK_OK(prim_memory_desc_init_by_tag(&values->spec.md, 1, &count, quant->type, "a"));
}

static void create_attr(job_t *job) {
    problem_t *problem = &job->problem;
    if (!problem->quants[0].arg && problem->beta == 0 && !problem->truncate &&
        !problem->no_saturation && !problem->user_scratchpad)
        return;
    prim_primitive_attr_t attr = job->attr = new_attr();
    for (int q = 0; q < MAX_QUANTS && problem->quants[q].arg; q++)
        add_quant(job, &problem->quants[q]);
    CHECK_OK(prim_primitive_attr_set_beta(attr, problem->beta));
    if (problem->truncate)
        CHECK_OK(prim_primitive_attr_set_rounding_mode(attr, PRIM_ROUND_TOWARD_ZERO));
    if (problem->no_saturation) CHECK_OK(prim_primitive_attr_set_saturation(attr, 0));
    if (problem->user_scratchpad)
        CHECK_OK(prim_primitive_attr_set_scratchpad_mode(attr, PRIM_SCRATCHPAD_USER));
}

const char *get_operation_name(operation_t operation) {
    static const char *const names[] = {"reorder", "concat",        "stack", "split", "unstack",
                                        "slice",   "multi-reorder", "pad",   "tile",  "broadcast"};
    return names[operation];
}

void job_note(const job_t *job, const char *route) {
    const problem_t *problem = &job->problem;
    test_note("%s [%s] -> [%s] axis=%d begin=%s step=%s%s, at %s",
              get_operation_name(problem->operation), problem->src,
              problem->dst ? problem->dst : "NULL", problem->axis,
              problem->begin ? problem->begin : "-", problem->step ? problem->step : "-",
              job->attr ? " with attributes" : "", route);
}

job_t *job_parse(const problem_t *problem) {
    job_t *job = allocate(1, sizeof *job);
    *job = (job_t){.problem = *problem,
                   .begin = get_dims(problem->begin),
                   .step = get_dims(problem->step),
                   .before = get_dims(problem->before),
                   .after = get_dims(problem->after),
                   .repeats = get_dims(problem->repeats),
                   .dst_count = problem->parts ? problem->parts : 1};
    job_note(job, "creation");
    const tensor_spec_t *srcs = parse_tensors(problem->src, &job->src_count);
    const tensor_spec_t *dsts = problem->dst ? parse_tensors(problem->dst, &job->dst_count) : NULL;
    job->tensor_count = job->src_count + job->dst_count;
    job->tensors = allocate(job->tensor_count + MAX_QUANTS, sizeof *job->tensors);
    job->descs = allocate(job->tensor_count, sizeof *job->descs);
    for (int t = 0; t < job->tensor_count; t++) {
        if (t >= job->src_count && !dsts) break;
        job->tensors[t].spec = t < job->src_count ? srcs[t] : dsts[t - job->src_count];
        job->descs[t] = &job->tensors[t].spec.md;
    }
    create_attr(job);
    test_engine(); /* so that job_create_pd has nothing left to allocate or check */
    return job;
}

bool job_has_fixed_layouts(const job_t *job) {
    for (int t = 0; t < job->src_count + job->dst_count; t++)
        if (!job->descs[t] || prim_memory_desc_is_any(job->descs[t])) return false;
    return true;
}

static int get_arg_id(const job_t *job, int t) {
    if (job->tensors[t].quant) return job->tensors[t].quant->arg;
    return t < job->src_count ? PRIM_ARG_SRC(t) : PRIM_ARG_DST(t - job->src_count);
}

static size_t get_buffer_size(const tensor_spec_t *spec) {
    return spec->shift +
           (spec->parent_size ? spec->parent_size : prim_memory_desc_get_size(&spec->md));
}

static void *get_address(const tensor_t *tensor) {
    if (!tensor) return NULL;
    if (tensor->spec.shift && test_engine_kind() == PRIM_OPENCL)
        test_skip("a cl_mem cannot be shifted");
    return (char *)get_memory_handle(tensor->buffer->memory) + tensor->spec.shift;
}

static void allocate_buffers(job_t *job) {
    placement_t placement = job->problem.placement;
    int nshared = placement == ONE_BUFFER ? job->src_count + job->dst_count : 0;
    size_t shared_size = 0;
    for (int t = 0; t < nshared; t++) {
        size_t size = get_buffer_size(&job->tensors[t].spec);
        if (size > shared_size) shared_size = size;
    }
    buffer_t *shared = nshared ? new_buffer(shared_size, placement) : NULL;
    for (int t = 0; t < job->tensor_count; t++)
        job->tensors[t].buffer =
            t < nshared ? shared : new_buffer(get_buffer_size(&job->tensors[t].spec), placement);
}

void job_allocate(job_t *job) {
    allocate_buffers(job);
    job->args = allocate(job->tensor_count + 1, sizeof *job->args);
    job->immediate = allocate(job->tensor_count, sizeof *job->immediate);
    for (int t = 0; t < job->tensor_count; t++) {
        const tensor_t *tensor = &job->tensors[t];
        const prim_memory_desc_t *md = &tensor->spec.md;
        job->args[t] = (prim_exec_arg_t){get_arg_id(job, t), new_memory(md, get_address(tensor))};
        job->immediate[t] = (prim_tensor_t){.desc = md,
                                            .data = get_address(tensor),
                                            .scales = get_address(tensor->scales),
                                            .zero_points = get_address(tensor->zero_points)};
    }
}

job_t *job_prepare(const problem_t *problem) {
    job_t *job = job_parse(problem);
    CHECK_OK(job_create_pd(job, &job->pd));
    own_pd(job->pd);
    for (int t = 0; t < job->tensor_count; t++) {
        tensor_t *tensor = &job->tensors[t];
        const prim_memory_desc_t *md = prim_primitive_desc_get_md(job->pd, get_arg_id(job, t));
        CHECK(md != NULL);
        if (!tensor->spec.md.data_type || prim_memory_desc_is_any(&tensor->spec.md))
            tensor->spec.md = *md;
        CHECK(prim_memory_desc_equal(md, &tensor->spec.md));
        tensor->offsets = get_element_offsets(md);
    }
    job_allocate(job);
    model_fill_images(job);
    return job;
}

job_t *job_ready(const problem_t *problem) {
    job_t *job = job_prepare(problem);
    job_instantiate(job);
    return job;
}

job_t *job_ready_on(const char *impl, const problem_t *problem) {
    job_t *job = job_prepare(problem);
    job_note(job, impl);
    while (strcmp(prim_primitive_desc_get_impl_name(job->pd), impl) != 0)
        CHECK_OK(prim_primitive_desc_next_impl(job->pd));
    job_instantiate(job);
    return job;
}

void job_instantiate(job_t *job) {
    job->primitive = new_primitive(job->pd);
    job->nargs = job->tensor_count;
    if (job->problem.user_scratchpad && prim_primitive_desc_get_scratchpad_size(job->pd)) {
        const prim_memory_desc_t *md = prim_primitive_desc_get_md(job->pd, PRIM_ARG_SCRATCHPAD);
        /* On the CPU, a write past what was booked faults. */
        buffer_t *noise = new_buffer(prim_memory_desc_get_size(md),
                                     test_engine_kind() == PRIM_CPU ? AT_PAGE_END : OWN_BUFFERS);
        upload(noise->memory, noise->before);
        job->args[job->nargs++] = (prim_exec_arg_t){
            PRIM_ARG_SCRATCHPAD, new_memory(md, get_memory_handle(noise->memory))};
    }
    job_reset(job);
}

void job_reset(const job_t *job) {
    for (int t = 0; t < job->tensor_count; t++)
        upload(job->tensors[t].buffer->memory, job->tensors[t].buffer->before);
}

static void check_buffers(const job_t *job, bool has_run) {
    CHECK_OK(prim_stream_wait(test_stream()));
    size_t mark = owner_mark();
    for (int t = 0; t < job->tensor_count; t++) {
        const buffer_t *buffer = job->tensors[t].buffer;
        const uint8_t *actual = download(buffer->memory);
        const uint8_t *expected = has_run ? buffer->after : buffer->before;
        if (memcmp(actual, expected, buffer->size) == 0) continue;
        size_t i = 0;
        while (actual[i] == expected[i])
            i++;
        FAIL("the buffer of argument %#x has %#04x at byte %zu, not %#04x (it was %#04x)",
             get_arg_id(job, t), actual[i], i, expected[i], buffer->before[i]);
    }
    release_since(mark);
}

void job_check_result(const job_t *job) {
    check_buffers(job, true);
}

void job_check_untouched(const job_t *job) {
    check_buffers(job, false);
}

#include "instance.h"

#include "parameters.h"

/* Below this, a call's fixed cost hides the cost of its elements. */
constexpr double MIN_VECTORIZED_BYTES = 64 << 10;

static bool check_status(const instance_t *instance, prim_status_t status) {
    return result_accept(instance->result, status);
}

static prim_engine_t get_engine(const instance_t *instance, const tensor_t *tensor) {
    const call_t *call = &instance->call;
    return is_output(instance->problem, tensor->index) ? call->dst_engine : call->src_engine;
}

/* A buffer that holds several types stays aligned for all of them. */
static size_t get_misalignment(const instance_t *instance, const tensor_t *tensor) {
    return tensor->shares_storage ? 0
                                  : count_bytes(tensor->type, instance->problem->settings.misalign);
}

/* ---- Creation ---- */

static bool describe_argument(instance_t *instance, tensor_t *tensor) {
    layout_t *layout = &tensor->layout;
    prim_memory_desc_t *md = &instance->operands[tensor->slot].md;
    prim_data_type_t type = get_type_id(tensor->type);
    const dims_t *dims = &layout->dims;
    if (tensor->origin == LEFT_TO_LIBRARY)
        return check_status(instance,
                            prim_memory_desc_init_by_tag(md, dims->rank, dims->at, type, "any"));
    /* A handle that is no address cannot be shifted, but the offset can. */
    if (tensor->origin != FLATTENED && !engine_has_addresses(get_engine(instance, tensor)))
        layout_shift(layout,
                     (prim_dim_t)get_misalignment(instance, tensor) * 8 / tensor->type->bits);
    prim_status_t status;
    if (tensor->origin == FLATTENED)
        status = prim_memory_desc_init_by_tag(md, 1, &(prim_dim_t){multiply_dims(dims)}, type, "a");
    else if (tensor->origin == GIVEN_BY_TAG)
        status = prim_memory_desc_init_by_tag(md, dims->rank, dims->at, type, tensor->tag);
    else
        status = prim_memory_desc_init_by_strides(md, dims->rank, dims->at, type, layout->strides);
    return check_status(instance, status) &&
           (!layout->offset ||
            check_status(instance, prim_memory_desc_set_offset(md, layout->offset)));
}

static bool set_quant(instance_t *instance, const tensor_t *tensor, const tensor_t *values) {
    const settings_t *settings = &instance->problem->settings;
    prim_primitive_attr_t attr = instance->call.attr;
    const quant_t *quant = tensor->quants[values->role];
    int mask =
        quant->mask == UINT32_MAX ? PRIM_MASK_ALL : (int)get_quant_mask(tensor, values->role);
    prim_status_t status = (values->role == SCALES ? prim_primitive_attr_set_scales
                                                   : prim_primitive_attr_set_zero_points)(
        attr, tensor->arg, mask, quant->groups.rank, quant->groups.at, get_type_id(quant->type));
    if (status == PRIM_SUCCESS && values->origin != FLATTENED)
        status =
            prim_primitive_attr_set_layout(attr, values->arg, &instance->operands[values->slot].md);
    if (status == PRIM_SUCCESS && values->role == SCALES && values->is_written)
        status = prim_primitive_attr_set_scale_rule(attr, tensor->arg, settings->scale_rule,
                                                    settings->min_amax);
    return check_status(instance, status);
}

static bool set_parameter(instance_t *instance, const tensor_t *parameter) {
    const settings_t *settings = &instance->problem->settings;
    const tensor_t *tensor = &instance->problem->tensors[parameter->index];
    prim_primitive_attr_t attr = instance->call.attr;
    if (parameter->role == INDICES)
        return check_status(instance,
                            prim_primitive_attr_set_indices(
                                attr, parameter->arg - PRIM_ARG_INDICES(0),
                                &instance->operands[parameter->slot].md, tensor->indexing->axis,
                                tensor->indexing->table_extents.rank, settings->index_mode));
    if (parameter->role != COMPENSATION) return set_quant(instance, tensor, parameter);
    for (int kind = 0; kind < COMPENSATION_KIND_COUNT; kind++)
        if (!check_status(instance, prim_primitive_attr_set_compensation(
                                        attr, tensor->arg, (prim_compensation_t)kind,
                                        (int)settings->compensation_masks[kind])))
            return false;
    return true;
}

/* The indices of a gather or a scatter, which are an argument of its calls and no attribute. */
static const tensor_t *get_call_indices(const problem_t *problem) {
    bool has_indices = problem->text.driver->features & HAS_INDEX_SHAPE;
    return has_indices ? problem->arguments[problem->tensor_count] : nullptr;
}

/* Leaves attr NULL where there is nothing to set, as a caller would. */
static bool create_attr(instance_t *instance) {
    const problem_t *problem = instance->problem;
    const settings_t *s = &problem->settings;
    int first_slot = problem->tensor_count + (get_call_indices(problem) != nullptr);
    if (first_slot == problem->argument_count && s->beta == 0 && !s->truncate && s->saturate &&
        !s->user_scratchpad && !s->has_unique_indices)
        return true;
    if (!check_status(instance, prim_primitive_attr_create(&instance->call.attr))) return false;
    for (int slot = first_slot; slot < problem->argument_count; slot++)
        if (!set_parameter(instance, problem->arguments[slot])) return false;
    prim_primitive_attr_t attr = instance->call.attr;
    prim_rounding_mode_t rounding = s->truncate ? PRIM_ROUND_TOWARD_ZERO : PRIM_ROUND_NEAREST_EVEN;
    prim_scratchpad_mode_t scratchpad =
        s->user_scratchpad ? PRIM_SCRATCHPAD_USER : PRIM_SCRATCHPAD_LIBRARY;
    return check_status(instance, prim_primitive_attr_set_beta(attr, s->beta)) &&
           check_status(instance, prim_primitive_attr_set_rounding_mode(attr, rounding)) &&
           check_status(instance, prim_primitive_attr_set_saturation(attr, s->saturate)) &&
           check_status(instance, prim_primitive_attr_set_scratchpad_mode(attr, scratchpad)) &&
           check_status(instance,
                        prim_primitive_attr_set_unique_indices(attr, s->has_unique_indices));
}

bool instance_describe(instance_t *instance, problem_t *problem, const target_t *target,
                       result_t *result) {
    *instance = (instance_t){.problem = problem, .target = target, .result = result};
    const settings_t *settings = &problem->settings;
    const prim_memory_desc_t **mds =
        arena_alloc(&problem->arena, (size_t)problem->tensor_count, sizeof(void *));
    instance->operands =
        arena_alloc(&problem->arena, (size_t)problem->argument_count, sizeof(operand_t));
    call_t *call = &instance->call;
    *call = create_call(problem);
    call->src_engine = settings->cross_engine == CPU_TO_GPU ? target->cpu : target->engine;
    call->dst_engine = settings->cross_engine == GPU_TO_CPU ? target->cpu : target->engine;
    call->src_mds = mds;
    call->dst_mds = problem->omits_outputs ? NULL : mds + problem->src_count;
    for (int i = 0; i < problem->tensor_count; i++)
        mds[i] = &instance->operands[i].md;
    const tensor_t *indices = get_call_indices(problem);
    if (indices) call->indices.desc = &instance->operands[indices->slot].md;
    for (int slot = 0; slot < problem->argument_count; slot++)
        if (!describe_argument(instance, problem->arguments[slot])) return false;
    return create_attr(instance);
}

static bool matches_impl(instance_t *instance, const char *patterns) {
    list_t list = split_text(&instance->problem->arena, patterns ? patterns : "", ',');
    for (int i = 0; i < list.count; i++)
        if (*list.items[i] && strstr(instance_get_impl_name(instance), list.items[i])) return true;
    return false;
}

/* An immediate call always takes the first implementation. */
static bool step_impl(instance_t *instance) {
    if (instance->problem->settings.immediate) return false;
    prim_status_t status = prim_primitive_desc_next_impl(instance->pd);
    return status != PRIM_UNIMPLEMENTED && check_status(instance, status);
}

static bool choose_impl(instance_t *instance) {
    const target_t *target = instance->target;
    bool found = !target->impl || !*target->impl || matches_impl(instance, target->impl);
    while (!found && step_impl(instance))
        found = matches_impl(instance, target->impl);
    if (instance->result->status != PASSED) return false;
    if (found && !matches_impl(instance, target->skip_impl)) return true;
    return CONCLUDE(instance->result, SKIPPED, "Skip-impl option hit");
}

/* Takes the layouts that were left to the library, and makes sure that the library and the oracle
 * agree on every size before either touches memory. */
static bool resolve_layout(instance_t *instance, tensor_t *tensor) {
    problem_t *problem = instance->problem;
    const tensor_t *owner = &problem->tensors[tensor->index];
    prim_memory_desc_t *own_md = &instance->operands[tensor->slot].md;
    if (tensor->role == COMPENSATION &&
        !(update_compensation_layout(problem, owner) && describe_argument(instance, tensor)))
        return false;
    /* Shared indices are queried through the first table that has them. */
    int arg = tensor->role == INDICES ? PRIM_ARG_INDICES(owner->arg) : tensor->arg;
    const prim_memory_desc_t *md = prim_primitive_desc_get_md(instance->pd, arg);
    if (!md || md->data_type != own_md->data_type || md->ndims != own_md->ndims ||
        memcmp(md->dims, own_md->dims, (size_t)md->ndims * sizeof *md->dims) != 0)
        return CONCLUDE(instance->result, FAILED, "%s has the wrong dims or type",
                        problem_name_tensor(problem, tensor));
    if (tensor->origin == LEFT_TO_LIBRARY) {
        *own_md = *md;
        if (!layout_read(&tensor->layout, md))
            return CONCLUDE(instance->result, FAILED, "%s", get_last_failure());
    }
    size_t bytes = prim_memory_desc_get_size(md);
    size_t *storage_bytes = &instance->operands[tensor->storage->slot].storage_bytes;
    if (bytes > *storage_bytes) *storage_bytes = bytes;
    return bytes == get_tensor_bytes(tensor) ||
           CONCLUDE(instance->result, FAILED, "%s has %zu bytes, not %zu",
                    problem_name_tensor(problem, tensor), bytes, get_tensor_bytes(tensor));
}

static bool check_plan_is_vectorized(const instance_t *instance) {
    const char *name = instance_get_impl_name(instance);
    if (!starts_with(name, "ref") && !strstr(name, "per_element")) return true;
    double bytes = 0;
    for (int i = 0; i < instance->problem->tensor_count; i++) {
        const tensor_t *tensor = &instance->problem->tensors[i];
        dims_t dims = get_visible_dims(tensor);
        bytes += (double)count_bytes(tensor->type, multiply_dims(&dims));
    }
    return bytes < MIN_VECTORIZED_BYTES ||
           CONCLUDE(instance->result, FAILED, "%s moves %.0f bytes element by element", name,
                    bytes);
}

static bool create_primitive(instance_t *instance) {
    prim_primitive_destroy(instance->primitive);
    instance->primitive = NULL;
    result_add_impl(instance->result, instance_get_impl_name(instance));
    double start = get_seconds();
    prim_status_t status = prim_primitive_create(&instance->primitive, instance->pd);
    instance->primitive_seconds = get_seconds() - start;
    instance->result->create_seconds += instance->primitive_seconds;
    return check_status(instance, status);
}

bool instance_create(instance_t *instance, problem_t *problem, const target_t *target,
                     result_t *result) {
    if (!instance_describe(instance, problem, target, result)) return false;
    double start = get_seconds();
    prim_status_t status = problem->text.driver->create(&instance->pd, &instance->call);
    result->create_seconds = instance->pd_seconds = get_seconds() - start;
    if (!check_status(instance, status) || !choose_impl(instance)) return false;
    for (int slot = 0; slot < problem->argument_count; slot++)
        if (!resolve_layout(instance, problem->arguments[slot])) return false;
    return create_primitive(instance) &&
           (!target->forbids_per_element_plans || check_plan_is_vectorized(instance));
}

const char *instance_get_impl_name(const instance_t *instance) {
    return prim_primitive_desc_get_impl_name(instance->pd);
}

/* ---- Buffers ---- */

static buffer_t *get_buffer(const instance_t *instance, const tensor_t *tensor) {
    return &instance->operands[tensor->storage->slot].buffer;
}

/* NULL for an argument that is absent or empty. */
static void *get_handle(const instance_t *instance, const tensor_t *tensor) {
    return tensor && tensor->layout.end > 0 ? get_buffer(instance, tensor)->handle : nullptr;
}

static void destroy_operand(operand_t *operand) {
    prim_memory_destroy(operand->memory);
    operand->memory = nullptr;
    buffer_destroy(&operand->buffer);
}

static bool allocate_scratchpad(instance_t *instance) {
    operand_t *scratchpad = &instance->scratchpad;
    prim_engine_t engine = instance->target->engine;
    destroy_operand(scratchpad);
    size_t bytes = prim_primitive_desc_get_scratchpad_size(instance->pd);
    if (!host_has_free_memory((double)bytes))
        return CONCLUDE(instance->result, SKIPPED, "Not enough RAM");
    if (!instance->problem->settings.user_scratchpad || bytes == 0) return true;
    const prim_memory_desc_t *md = prim_primitive_desc_get_md(instance->pd, PRIM_ARG_SCRATCHPAD);
    if (!buffer_create(&scratchpad->buffer, engine, bytes, 0, true, instance->result) ||
        !check_status(instance, prim_memory_create(&scratchpad->memory, md, engine,
                                                   scratchpad->buffer.handle)))
        return false;
    instance->args[instance->problem->argument_count] =
        (prim_exec_arg_t){PRIM_ARG_SCRATCHPAD, scratchpad->memory};
    return true;
}

static bool allocate_buffers(instance_t *instance) {
    const problem_t *problem = instance->problem;
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const tensor_t *tensor = problem->arguments[slot];
        operand_t *operand = &instance->operands[slot];
        if (tensor->storage == tensor &&
            !buffer_create(&operand->buffer, get_engine(instance, tensor), operand->storage_bytes,
                           get_misalignment(instance, tensor), tensor->is_written,
                           instance->result))
            return false;
    }
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const tensor_t *tensor = problem->arguments[slot];
        operand_t *operand = &instance->operands[slot];
        if (!check_status(instance, prim_memory_create(&operand->memory, &operand->md,
                                                       get_engine(instance, tensor),
                                                       get_handle(instance, tensor))))
            return false;
        instance->args[slot] = (prim_exec_arg_t){tensor->arg, operand->memory};
    }
    return true;
}

static void bind_immediate_tensors(instance_t *instance) {
    problem_t *problem = instance->problem;
    const tensor_t *call_indices = get_call_indices(problem);
    prim_tensor_t *tensors =
        arena_alloc(&problem->arena, (size_t)problem->tensor_count, sizeof *tensors);
    for (int i = 0; i < problem->tensor_count; i++) {
        const void *parameters[DATA] = {};
        for (role_t role = 0; role < DATA; role++) {
            const tensor_t *parameter = problem->tensors[i].parameters[role];
            if (parameter != call_indices) parameters[role] = get_handle(instance, parameter);
        }
        tensors[i] = (prim_tensor_t){.desc = &instance->operands[i].md,
                                     .data = get_handle(instance, &problem->tensors[i]),
                                     .scales = parameters[SCALES],
                                     .zero_points = parameters[ZERO_POINTS],
                                     .indices = parameters[INDICES]};
    }
    instance->call.srcs = tensors;
    instance->call.dsts = tensors + problem->src_count;
    instance->call.indices.data = get_handle(instance, call_indices);
}

bool instance_allocate(instance_t *instance, double spare_bytes) {
    problem_t *problem = instance->problem;
    size_t count = (size_t)problem->argument_count;
    double bytes = spare_bytes + (double)prim_primitive_desc_get_scratchpad_size(instance->pd);
    for (size_t slot = 0; slot < count; slot++)
        bytes += (double)instance->operands[slot].storage_bytes;
    if (!host_has_free_memory(bytes)) return CONCLUDE(instance->result, SKIPPED, "Not enough RAM");
    instance->host_data = arena_alloc(&problem->arena, count, sizeof *instance->host_data);
    instance->args = arena_alloc(&problem->arena, count + 1, sizeof *instance->args);
    if (!allocate_buffers(instance)) return false;
    bind_immediate_tensors(instance);
    return allocate_scratchpad(instance);
}

bool instance_next_impl(instance_t *instance) {
    return instance->target->all_impls && step_impl(instance) && create_primitive(instance) &&
           (!instance->args || allocate_scratchpad(instance));
}

void instance_destroy(instance_t *instance) {
    for (int slot = 0; slot < instance->problem->argument_count; slot++)
        destroy_operand(&instance->operands[slot]);
    destroy_operand(&instance->scratchpad);
    prim_primitive_destroy(instance->primitive);
    prim_primitive_desc_destroy(instance->pd);
    prim_primitive_attr_destroy(instance->call.attr);
}

static void update_host_data(instance_t *instance) {
    for (int slot = 0; slot < instance->problem->argument_count; slot++) {
        const buffer_t *buffer = get_buffer(instance, instance->problem->arguments[slot]);
        uint8_t *storage = buffer->mapped ? buffer->mapped : buffer->host;
        instance->host_data[slot] = storage ? storage + buffer->lead : nullptr;
    }
}

static bool apply_to_buffers(instance_t *instance, bool (*apply)(buffer_t *, result_t *)) {
    for (int slot = 0; slot <= instance->problem->argument_count; slot++) {
        bool is_scratchpad = slot == instance->problem->argument_count;
        buffer_t *buffer =
            &(is_scratchpad ? &instance->scratchpad : &instance->operands[slot])->buffer;
        if (buffer->storage && !apply(buffer, instance->result)) return false;
    }
    update_host_data(instance);
    return true;
}

bool instance_map(instance_t *instance) {
    return apply_to_buffers(instance, buffer_map);
}

bool instance_unmap(instance_t *instance) {
    return apply_to_buffers(instance, buffer_unmap);
}

static void fill_buffers(instance_t *instance, data_kind_t kind, bool is_written) {
    const problem_t *problem = instance->problem;
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const tensor_t *tensor = problem->arguments[slot];
        const buffer_t *buffer = &instance->operands[slot].buffer;
        if (tensor->storage == tensor && tensor->is_written == is_written)
            memset(buffer->mapped, get_background_byte(tensor, kind), buffer->total);
    }
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const tensor_t *tensor = problem->arguments[slot];
        bool is_read = !tensor->is_written || (tensor->role == DATA && problem->settings.beta != 0);
        if (is_read && tensor->storage->is_written == is_written)
            fill_argument(problem, tensor, kind, instance->host_data[slot]);
    }
}

void instance_fill_inputs(instance_t *instance, data_kind_t kind) {
    fill_buffers(instance, kind, false);
}

void instance_reset_outputs(instance_t *instance, data_kind_t kind) {
    fill_buffers(instance, kind, true);
    const buffer_t *scratchpad = &instance->scratchpad.buffer;
    if (scratchpad->mapped) memset(scratchpad->mapped, SCRATCHPAD_POISON, scratchpad->total);
}

/* Indices, and values among a tensor's elements, cannot be a repeated pattern. */
static bool fill_argument_for_timing(instance_t *instance, const tensor_t *tensor,
                                     prim_stream_t stream) {
    buffer_t *buffer = get_buffer(instance, tensor);
    if (tensor->storage == tensor && tensor->role != INDICES) {
        uint64_t words[TIMING_PERIOD];
        uint8_t *pattern =
            memset(words, 0, count_bytes(tensor->type, min64(tensor->layout.end, TIMING_PERIOD)));
        size_t bytes = fill_timing_pattern(instance->problem, tensor, pattern);
        return buffer_fill_periodically(buffer, stream, pattern, bytes, instance->result);
    }
    if (tensor->is_written || tensor->role == DATA) return true;
    if (!buffer_map(buffer, instance->result)) return false;
    fill_argument(instance->problem, tensor, TIMING_DATA, buffer->mapped + buffer->lead);
    return buffer_unmap(buffer, instance->result);
}

bool instance_fill_for_timing(instance_t *instance, bool may_launch_kernels) {
    prim_stream_t stream = may_launch_kernels ? instance->target->stream : nullptr;
    for (int slot = 0; slot < instance->problem->argument_count; slot++)
        if (!fill_argument_for_timing(instance, instance->problem->arguments[slot], stream))
            return false;
    update_host_data(instance);
    return true;
}

/* ---- Execution ---- */

prim_status_t instance_submit(const instance_t *instance, prim_stream_t stream) {
    const problem_t *problem = instance->problem;
    if (problem->settings.immediate)
        return problem->text.driver->run_immediately(stream, &instance->call);
    int nargs = problem->argument_count + (instance->scratchpad.memory != NULL);
    return prim_primitive_execute(instance->primitive, stream, nargs, instance->args);
}

static prim_status_t submit_on_stream(const void *instance, prim_stream_t stream) {
    return instance_submit(instance, stream);
}

static bool run_on_caller_threads(const instance_t *instance, int64_t times) {
    const target_t *target = instance->target;
    for (int64_t i = 0; i < times; i++)
        if (!run_with_caller_threads(&target->threads, target->engine, submit_on_stream, instance,
                                     instance->result))
            return false;
    return true;
}

static bool run_on_stream(const instance_t *instance, int64_t times) {
    prim_stream_t stream = instance->target->stream;
    prim_status_t status = PRIM_SUCCESS;
    for (int64_t i = 0; i < times && status == PRIM_SUCCESS; i++)
        status = instance_submit(instance, stream);
    return check_status(instance, status == PRIM_SUCCESS ? prim_stream_wait(stream) : status);
}

double instance_run(instance_t *instance, int64_t times) {
    double start = get_seconds();
    bool ok =
        (instance->target->threads.kind ? run_on_caller_threads : run_on_stream)(instance, times);
    double seconds = get_seconds() - start;
    instance->result->execute_seconds += seconds;
    return ok ? seconds : -1;
}

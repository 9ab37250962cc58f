#include "common/buffer_validation.h"

#include "common/error.h"
#include "common/loop/nest.h"
#include "common/overlap.h"

#include <inttypes.h>

/* The addresses [first, end). */
typedef struct {
    uintptr_t first, end;
} span_t;

typedef struct {
    const prim_problem_t *problem;
    prim_call_t *call;
    /* Handles are addresses, and there is no user scratchpad: alignment is all that can fail. */
    bool has_plain_handles;
    uintptr_t scratchpad_space;
    span_t scratchpad;  /* the user's; else empty */
    span_t output_hull; /* of all outputs, whatever their spaces */
    int output_count;
    prim_buffer_t first_output;
    prim_buffer_t *buffers; /* for the overlap search; NULL while none is needed */
    int buffer_count;
} validator_t;

static inline span_t get_span(const prim_slot_t *slot, uintptr_t address) {
    return (span_t){address + (uintptr_t)slot->first, address + (uintptr_t)slot->end};
}

static inline bool spans_intersect(span_t a, span_t b) {
    return a.first < b.end && b.first < a.end;
}

static inline bool is_empty(const prim_slot_t *slot) {
    return slot->first == slot->end;
}

static int get_slot_index(const prim_problem_t *problem, const prim_slot_t *slot) {
    return (int)(slot - problem->slots);
}

static prim_label_t get_label(const prim_problem_t *problem, const prim_slot_t *slot) {
    return prim_arg_label(prim_arg_of_slot(problem, get_slot_index(problem, slot)));
}

/* The labels of parameters are plural. */
static const char *get_overlap_verb(const prim_problem_t *problem, const prim_slot_t *slot) {
    return get_slot_index(problem, slot) < problem->tensor_count ? "overlaps" : "overlap";
}

/* ---- One buffer ---- */

/* All addresses are in space 0, as the host and a CUDA device share one address space. */
static prim_status_t locate(prim_engine_t engine, void *handle, const prim_slot_t *slot,
                            bool is_read, prim_buffer_t *buffer) {
    *buffer = (prim_buffer_t){.slot = slot, .address = (uintptr_t)handle};
    if (!engine->backend->locate) return PRIM_SUCCESS;
    prim_location_t location = {};
    PRIM_TRY(engine->backend->locate(engine, handle, slot->first, slot->end, &location));
    if (slot->is_output && location.is_read_only)
        return PRIM_INVALID("it is written, but its buffer is read-only");
    if (is_read && location.is_write_only)
        return PRIM_INVALID("it is read, but its buffer is write-only");
    buffer->space = location.host_address ? 0 : (uintptr_t)location.space;
    buffer->address = location.host_address ? location.host_address : location.address;
    return PRIM_SUCCESS;
}

static prim_status_t check_buffer(const validator_t *validator, int index, prim_buffer_t *buffer) {
    const prim_problem_t *problem = validator->problem;
    const prim_slot_t *slot = &problem->slots[index];
    void *handle = validator->call->handles[index];
    if (!handle)
        return PRIM_INVALID("%s is missing, or its handle is NULL", get_label(problem, slot).chars);
    /* Storing a nibble reads its byte, and computed parameters are read back to quantize. */
    const bool is_read = !slot->is_output || problem->options.beta != 0 ||
                         prim_type_bits(slot->type) == 4 || index >= problem->tensor_count;
    const prim_status_t status = locate(problem->side_engine[prim_arg_of_slot(problem, index).side],
                                        handle, slot, is_read, buffer);
    if (status != PRIM_SUCCESS)
        return PRIM_FAIL(status, "%s: %s", get_label(problem, slot).chars, prim_last_error());
    if (buffer->address & slot->misalignment_mask)
        return PRIM_INVALID("%s, at %#" PRIxPTR ", is not aligned to its %d-byte elements",
                            get_label(problem, slot).chars, buffer->address,
                            slot->misalignment_mask + 1);
    if (buffer->space == validator->scratchpad_space &&
        spans_intersect(get_span(slot, buffer->address), validator->scratchpad))
        return PRIM_INVALID("%s %s the scratchpad", get_label(problem, slot).chars,
                            get_overlap_verb(problem, slot));
    return PRIM_SUCCESS;
}

static inline bool is_valid_address(const prim_slot_t *slot, uintptr_t handle) {
    return handle && !(handle & slot->misalignment_mask);
}

/* check_buffer(), in a few instructions for a plain handle. */
PRIM_INLINE prim_status_t get_buffer(const validator_t *validator, const prim_slot_t *slot,
                                     uintptr_t handle, prim_buffer_t *buffer) {
    if (!validator->has_plain_handles || !is_valid_address(slot, handle))
        return check_buffer(validator, get_slot_index(validator->problem, slot), buffer);
    *buffer = (prim_buffer_t){.slot = slot, .address = handle};
    return PRIM_SUCCESS;
}

/* ---- A buffer that overlaps an output ---- */

static prim_status_t require_in_place(void *context, prim_nest_t *nest) {
    const prim_dim_t distance = *(const prim_dim_t *)context;
    const prim_dim_t unit = prim_type_bits(nest->transfer.conversion.type[PRIM_DST]) / 4;
    const bool is_in_place =
        prim_nest_may_be_in_place(nest) &&
        (nest->offset[PRIM_SRC] - nest->offset[PRIM_DST]) * unit == 2 * distance;
    return is_in_place ? PRIM_SUCCESS : PRIM_INVALID_ARGUMENTS;
}

/* Whether the first move from the source to dst would copy each element onto itself. Its other
 * moves, as in a pad, read only those elements. distance: dst's handle less the source's. */
static bool is_in_place(const prim_problem_t *problem, int src, int dst, prim_dim_t distance) {
    const prim_move_t *move = prim_problem_find_move(problem, src, dst);
    if (!move || prim_problem_get_indices(problem, src) || prim_problem_get_indices(problem, dst))
        return false;
    /* Padding or another move could overwrite elements of the source outside this move. */
    const bool writes_more =
        prim_md_has_padding(problem->slots[dst].md) ||
        (move + 1 < problem->moves + problem->move_count && move[1].window[PRIM_DST].tensor == dst);
    if (writes_more && prim_move_count(move) != prim_md_count_elements(problem->slots[src].md))
        return false;
    prim_box_t box;
    prim_box_of_move(problem, move, &box);
    return prim_box_visit_nests(&box, require_in_place, &distance) == PRIM_SUCCESS;
}

/* Whether an overlap is one of the two valid kinds, which it then records in the call. */
static bool accept_overlap(const validator_t *validator, const prim_buffer_t *input,
                           const prim_buffer_t *output) {
    const prim_problem_t *problem = validator->problem;
    const int src = get_slot_index(problem, input->slot);
    const int dst = get_slot_index(problem, output->slot);
    const prim_dim_t distance = (prim_dim_t)(output->address - input->address);
    if (input->slot->is_output) return false;
    if (src < problem->tensor_count && dst < problem->tensor_count &&
        is_in_place(problem, src, dst, distance))
        validator->call->has_in_place_move = true;
    else if (distance == 0 && prim_problem_may_share_table(problem, src, dst))
        validator->call->has_shared_table = true;
    else
        return false;
    return true;
}

static prim_status_t handle_overlap(void *context, const prim_buffer_t *buffer,
                                    const prim_buffer_t *output) {
    const validator_t *validator = context;
    const prim_problem_t *problem = validator->problem;
    if (accept_overlap(validator, buffer, output)) return PRIM_SUCCESS;
    const int index = get_slot_index(problem, buffer->slot);
    const char *rule = "";
    if (buffer->slot->is_output)
        rule = "; outputs must not share an element or padding";
    else if (index < problem->tensor_count && problem->indices)
        rule = "; a table on both sides of a move requires indices on both, and the same handle, "
               "descriptor and indexed axes";
    else if (index < problem->tensor_count)
        rule = "; in-place execution requires the address, strides and data type of its view in "
               "dst, and no scales, zero points or beta";
    return PRIM_INVALID("%s %s %s (their handles are %" PRId64 " bytes apart)%s",
                        get_label(problem, buffer->slot).chars,
                        get_overlap_verb(problem, buffer->slot),
                        get_label(problem, output->slot).chars,
                        (prim_dim_t)(output->address - buffer->address), rule);
}

/* ---- All buffers ---- */

static bool has_partial_bytes(const prim_slot_t *slot) {
    if (prim_type_bits(slot->type) != 4) return false;
    prim_footprint_t footprint;
    prim_footprint_init(&footprint, slot->md, slot->first, slot->end);
    return prim_footprint_has_partial_bytes(&footprint);
}

/* The usual case, which needs no search among the outputs: their plain handles are valid, and each
 * one's span starts after the one before it. */
static inline bool scan_ascending_outputs(validator_t *validator) {
    const prim_problem_t *problem = validator->problem;
    const prim_slot_t *slot = problem->slots + problem->count[PRIM_SRC];
    const prim_slot_t *end = problem->slots + problem->slot_count;
    void *const *handle = validator->call->handles + problem->count[PRIM_SRC];
    span_t hull = {};
    int count = 0;
    for (; slot < end; slot++, handle++) {
        if (!slot->is_output || is_empty(slot)) continue;
        const span_t span = get_span(slot, (uintptr_t)*handle);
        if (!is_valid_address(slot, (uintptr_t)*handle) || span.first < hull.end) return false;
        hull.end = span.end;
        if (count++ > 0) continue;
        hull.first = span.first;
        validator->first_output = (prim_buffer_t){.slot = slot, .address = (uintptr_t)*handle};
    }
    validator->output_hull = hull;
    validator->output_count = count;
    return true;
}

/* Checks the outputs, and starts the list for the overlap search with them. */
static prim_status_t list_outputs(validator_t *validator) {
    const prim_problem_t *problem = validator->problem;
    prim_buffer_t *next = validator->buffers = prim_arena_allocate(
        &validator->call->stream->workspace, (size_t)problem->slot_count * sizeof *next);
    if (!next) return PRIM_NO_MEMORY("the overlap check");
    const prim_slot_t *slot = problem->slots + problem->count[PRIM_SRC];
    const prim_slot_t *end = problem->slots + problem->slot_count;
    void *const *handle = validator->call->handles + problem->count[PRIM_SRC];
    span_t hull = {UINTPTR_MAX, 0};
    int partial_count = 0;
    for (; slot < end; slot++, handle++) {
        if (!slot->is_output || is_empty(slot)) continue;
        PRIM_TRY(get_buffer(validator, slot, (uintptr_t)*handle, next));
        const span_t span = get_span(slot, next++->address);
        if (span.first < hull.first) hull.first = span.first;
        if (span.end > hull.end) hull.end = span.end;
        if (slot->misalignment_mask == 0) partial_count += has_partial_bytes(slot);
    }
    validator->output_hull = hull;
    validator->buffer_count = validator->output_count = (int)(next - validator->buffers);
    if (validator->output_count > 0) validator->first_output = validator->buffers[0];
    validator->call->outputs_share_bytes = partial_count > 1;
    return PRIM_SUCCESS;
}

/* Lists an input whose span intersects the outputs' hull, unless it is in place in the only one. */
static inline prim_status_t list_input(validator_t *validator, const prim_buffer_t *input) {
    const prim_buffer_t *output = &validator->first_output;
    if (validator->output_count == 1 &&
        (input->space != output->space || accept_overlap(validator, input, output)))
        return PRIM_SUCCESS;
    if (!validator->buffers) PRIM_TRY(list_outputs(validator));
    validator->buffers[validator->buffer_count++] = *input;
    return PRIM_SUCCESS;
}

/* The first slot from `index` on whose plain handle may be invalid or in the hull. A stack's
 * thousand sources pass in a few cycles each. */
static inline int skip_valid_inputs(const prim_slot_t *slots, void *const *handles, int index,
                                    int end, span_t hull) {
    for (; index < end; index++) {
        const uintptr_t handle = (uintptr_t)handles[index];
        if (!is_valid_address(&slots[index], handle) ||
            spans_intersect(get_span(&slots[index], handle), hull))
            break;
    }
    return index;
}

/* Checks the inputs among the slots [first, end). */
PRIM_INLINE prim_status_t scan_inputs(validator_t *validator, int first, int end) {
    const prim_slot_t *slots = validator->problem->slots;
    void *const *handles = validator->call->handles;
    const span_t hull = validator->output_hull;
    for (int index = first; index < end; index++) {
        if (validator->has_plain_handles)
            index = skip_valid_inputs(slots, handles, index, end, hull);
        const prim_slot_t *slot = &slots[index];
        if (index == end || slot->is_output || is_empty(slot)) continue;
        prim_buffer_t input;
        PRIM_TRY(get_buffer(validator, slot, (uintptr_t)handles[index], &input));
        if (spans_intersect(get_span(slot, input.address), hull))
            PRIM_TRY(list_input(validator, &input));
    }
    return PRIM_SUCCESS;
}

static prim_status_t locate_scratchpad(validator_t *validator, size_t size) {
    const prim_slot_t slot = {.end = (prim_dim_t)size, .is_output = true};
    prim_buffer_t buffer;
    const prim_status_t status =
        locate(validator->problem->engine, validator->call->scratchpad, &slot, true, &buffer);
    if (status != PRIM_SUCCESS) return PRIM_FAIL(status, "the scratchpad: %s", prim_last_error());
    validator->scratchpad_space = buffer.space;
    validator->scratchpad = get_span(&slot, buffer.address);
    return PRIM_SUCCESS;
}

prim_status_t prim_validate_buffers(const prim_plan_t *plan, prim_call_t *call) {
    const prim_problem_t *problem = plan->problem;
    validator_t validator = {.problem = problem,
                             .call = call,
                             .has_plain_handles =
                                 !call->scratchpad && !problem->engine->backend->locate};
    if (call->scratchpad) PRIM_TRY(locate_scratchpad(&validator, plan->scratchpad.size));
    if (!validator.has_plain_handles || !scan_ascending_outputs(&validator))
        PRIM_TRY(list_outputs(&validator));
    if (validator.output_count == 0) return PRIM_SUCCESS;
    PRIM_TRY(scan_inputs(&validator, 0, problem->count[PRIM_SRC]));
    PRIM_TRY(scan_inputs(&validator, problem->tensor_count, problem->slot_count));
    if (!validator.buffers) return PRIM_SUCCESS;
    return prim_find_overlaps(validator.buffers, validator.buffer_count, validator.output_count,
                              &call->stream->workspace, handle_overlap, &validator);
}

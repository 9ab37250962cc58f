#include "gpu/host_staging.h"

#include "common/error.h"
#include "common/integer.h"
#include "gpu/tensor_copy.h"

/* An input's gaps up to this size are uploaded, since a strided copy of short rows is slow. An
 * output's gaps are never copied. */
constexpr prim_dim_t MAX_UPLOADED_GAP_BYTES = 63;

/* In elements. */
static prim_dim_t get_max_gap(const prim_slot_t *slot) {
    return slot->is_output ? 0 : MAX_UPLOADED_GAP_BYTES * 8 / prim_type_bits(slot->type);
}

/* ---- Packed layouts ---- */

/* A dimension, counted in outer blocks. */
typedef struct {
    int dimension;
    prim_dim_t extent, stride; /* the stride's magnitude */
} level_t;

/* The dimensions that advance the address, from the smallest stride up. Returns their number. */
static int get_levels(const prim_memory_desc_t *md, level_t *levels) {
    int order[PRIM_MAX_NDIMS] = {}, level_count = 0;
    prim_md_get_order(md, order);
    for (int i = md->ndims - 1; i >= 0; i--) {
        const int d = order[i];
        const level_t level = {d, prim_ceil_div(md->dims[d], prim_md_block_size(md, d)),
                               prim_abs(md->private_layout.strides[d])};
        if (level.extent > 1 && level.stride > 0) levels[level_count++] = level;
    }
    return level_count;
}

static prim_dim_t get_block_volume(const prim_memory_desc_t *md) {
    prim_dim_t volume = 1;
    for (int d = 0; d < md->ndims; d++)
        volume *= prim_md_block_size(md, d);
    return volume;
}

/* The number of inner levels that keep their strides. Two 4-bit elements of an output that share
 * a byte on the host must share it in the copy too, or downloading one would revert the other. */
static int count_kept_levels(const prim_slot_t *slot, const level_t *levels, int level_count) {
    const bool keeps_adjacency = slot->is_output && prim_type_bits(slot->type) == 4;
    prim_dim_t span = get_block_volume(slot->md);
    int kept_count = 0;
    for (int l = 0; l < level_count; l++) {
        if (levels[l].stride - span <= get_max_gap(slot) && (l == kept_count || keeps_adjacency))
            kept_count = l + 1;
        span += (levels[l].extent - 1) * levels[l].stride;
    }
    return kept_count;
}

/* Removes the gaps from the strides of `packed`, a copy of the slot's descriptor. A 4-bit element
 * keeps its position within a byte. Returns false if the span would not shrink. */
static bool pack_strides(const prim_slot_t *slot, prim_memory_desc_t *packed) {
    prim_layout_t *layout = &packed->private_layout;
    level_t levels[PRIM_MAX_NDIMS];
    const int level_count = get_levels(slot->md, levels);
    const int kept_count = count_kept_levels(slot, levels, level_count);
    const prim_dim_t nibble_mask = prim_type_bits(slot->type) == 4;
    prim_dim_t span = get_block_volume(slot->md);
    layout->offset = layout->first & nibble_mask;
    for (int l = 0; l < level_count; l++) {
        prim_dim_t stride = l < kept_count ? levels[l].stride : span;
        if (l >= kept_count && ((layout->first | span | levels[l].stride) & nibble_mask))
            stride += 2 - ((span ^ levels[l].stride) & 1);
        const prim_dim_t distance = (levels[l].extent - 1) * stride;
        prim_dim_t *signed_stride = &layout->strides[levels[l].dimension];
        if (*signed_stride < 0) layout->offset += distance;
        *signed_stride = *signed_stride < 0 ? -stride : stride;
        span += distance;
        if (span >= layout->end - layout->first) return false;
    }
    return true;
}

/* Gives a slot the descriptor of its copy, which starts in the handle's first byte. */
static prim_status_t pack_slot(prim_slot_t *slot, prim_arena_t *arena) {
    if (!slot->md) return PRIM_SUCCESS;
    prim_memory_desc_t packed = *slot->md;
    if (!pack_strides(slot, &packed)) {
        if (slot->first == 0) return PRIM_SUCCESS;
        packed = *slot->md;
        const int bits = prim_type_bits(slot->type);
        packed.private_layout.offset -= bits == 4 ? slot->first * 2 : slot->first / (bits / 8);
    }
    PRIM_TRY(prim_md_finalize(&packed));
    slot->md = prim_arena_copy(arena, &packed, sizeof packed);
    slot->fingerprint = packed.private_layout.fingerprint;
    slot->first = 0;
    slot->end = prim_bytes_ceil(packed.private_layout.end, slot->type);
    return slot->md ? PRIM_SUCCESS : PRIM_NO_MEMORY("the staged descriptors");
}

/* ---- Planning ---- */

static bool is_on_host(const prim_problem_t *problem, int slot) {
    return problem->slots[slot].first != problem->slots[slot].end &&
           problem->side_engine[prim_arg_of_slot(problem, slot).side]->kind == PRIM_CPU;
}

static prim_status_t check_host_slots(const prim_problem_t *problem) {
    int sharing_slot = -1;
    for (int s = 0; s < problem->slot_count; s++) {
        if (!is_on_host(problem, s)) continue;
        const prim_slot_t *slot = &problem->slots[s];
        if (s < problem->tensor_count && prim_problem_get_indices(problem, s))
            return PRIM_DECLINE("%s has indices and is on the host, so its whole table would be "
                                "copied; use a table in the device's engine, which on CUDA may be "
                                "pinned host memory",
                                prim_arg_label(prim_arg_of_slot(problem, s)).chars);
        if (!slot->is_output || !slot->md || !prim_md_has_partial_bytes(slot->md)) continue;
        if (sharing_slot >= 0)
            return PRIM_DECLINE("%s and %s are 4-bit views on the host that may share a byte, and "
                                "downloads write whole bytes; move them in separate calls",
                                prim_arg_label(prim_arg_of_slot(problem, sharing_slot)).chars,
                                prim_arg_label(prim_arg_of_slot(problem, s)).chars);
        sharing_slot = s;
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_staging_plan(prim_plan_t *plan, prim_arena_t *arena, prim_staging_t *staging) {
    const prim_problem_t *problem = plan->problem;
    *staging = (prim_staging_t){.device_problem = problem, .host_problem = problem};
    if (problem->side_engine[PRIM_SRC]->kind == problem->side_engine[PRIM_DST]->kind)
        return PRIM_SUCCESS;
    PRIM_TRY(check_host_slots(problem));
    const size_t slot_count = (size_t)problem->slot_count;
    prim_problem_t *device_problem = prim_arena_copy(arena, problem, sizeof *problem);
    prim_slot_t *slots = prim_arena_copy(arena, problem->slots, slot_count * sizeof *slots);
    prim_dim_t *offsets = prim_arena_allocate(arena, slot_count * sizeof *offsets);
    prim_parameter_t *parameters =
        problem->parameters
            ? prim_arena_copy(arena, problem->parameters, slot_count * sizeof *parameters)
            : nullptr;
    if (!device_problem || !slots || !offsets || (problem->parameters && !parameters))
        return PRIM_NO_MEMORY("the staged descriptors");
    for (int s = 0; s < problem->slot_count; s++) {
        offsets[s] = PRIM_NOT_STAGED;
        if (!is_on_host(problem, s)) continue;
        PRIM_TRY(pack_slot(&slots[s], arena));
        if (parameters && parameters[s].layout) parameters[s].layout = slots[s].md;
        offsets[s] = (prim_dim_t)prim_scratchpad_book(&plan->scratchpad, (size_t)slots[s].end);
    }
    device_problem->slots = slots;
    device_problem->parameters = parameters;
    device_problem->side_engine[PRIM_SRC] = device_problem->side_engine[PRIM_DST] = problem->engine;
    staging->device_problem = device_problem;
    staging->scratchpad_offsets = offsets;
    return PRIM_SUCCESS;
}

/* ---- Execution ---- */

static prim_status_t copy_slot(const prim_staging_t *staging, const prim_call_t *call, int index,
                               bool to_host) {
    const prim_slot_t *slot = &staging->host_problem->slots[index];
    prim_copy_t copy = {.to_host = to_host,
                        .host = call->handles[index],
                        .handle = call->scratchpad,
                        .offset = staging->scratchpad_offsets[index],
                        .row_bytes = (size_t)slot->end,
                        .row_count = 1};
    if (!slot->md) return prim_enqueue_copy(call->stream, &copy);
    return prim_visit_tensor_copies(&copy, slot->md, staging->device_problem->slots[index].md,
                                    get_max_gap(slot), prim_enqueue_copy, call->stream);
}

prim_status_t prim_staging_upload(const prim_staging_t *staging, const prim_call_t *call) {
    if (!staging->scratchpad_offsets) return PRIM_SUCCESS;
    const prim_problem_t *problem = staging->host_problem;
    const bool has_beta =
        prim_conversion_has_beta(&(prim_conversion_t){.beta = problem->options.beta});
    for (int s = 0; s < problem->slot_count; s++) {
        const prim_slot_t *slot = &problem->slots[s];
        /* Kernels read an output under beta, and where they write half a byte. */
        const bool is_read = !slot->is_output || has_beta || prim_type_bits(slot->type) == 4;
        if (is_read && staging->scratchpad_offsets[s] != PRIM_NOT_STAGED)
            PRIM_TRY(copy_slot(staging, call, s, false));
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_staging_download(const prim_staging_t *staging, const prim_call_t *call) {
    if (!staging->scratchpad_offsets) return PRIM_SUCCESS;
    const prim_problem_t *problem = staging->host_problem;
    for (int s = 0; s < problem->slot_count; s++)
        if (problem->slots[s].is_output && staging->scratchpad_offsets[s] != PRIM_NOT_STAGED)
            PRIM_TRY(copy_slot(staging, call, s, true));
    return PRIM_SUCCESS;
}

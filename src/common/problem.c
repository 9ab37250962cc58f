/* Queries on a problem, and the steps that lowering shares. */
#include "common/problem.h"

#include "common/error.h"
#include "common/integer.h"

#include <inttypes.h>

prim_arg_t prim_arg_of_slot(const prim_problem_t *problem, int slot) {
    const int tensor = slot % problem->tensor_count, src_count = problem->count[PRIM_SRC];
    return (prim_arg_t){.role = slot / problem->tensor_count,
                        .side = tensor < src_count ? PRIM_SRC : PRIM_DST,
                        .index = tensor < src_count ? tensor : tensor - src_count};
}

static uint64_t sort_key(int src, int dst) {
    return (uint64_t)dst << 32 | (uint32_t)src;
}

static uint64_t get_move_key(const prim_move_t *move) {
    return sort_key(move->window[PRIM_SRC].tensor, move->window[PRIM_DST].tensor);
}

const prim_move_t *prim_problem_find_move(const prim_problem_t *problem, int src, int dst) {
    const uint64_t key = sort_key(src, dst);
    int low = 0, high = problem->move_count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (get_move_key(&problem->moves[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < problem->move_count && get_move_key(&problem->moves[low]) == key
               ? &problem->moves[low]
               : NULL;
}

/* Whether the two slots place the same values at the same offsets. */
static bool have_equal_layouts(const prim_problem_t *problem, int a, int b) {
    const prim_slot_t *slots = problem->slots;
    if (slots[a].type != slots[b].type || !slots[a].md != !slots[b].md) return false;
    if (slots[a].md && !prim_memory_desc_equal(slots[a].md, slots[b].md)) return false;
    if (a < problem->tensor_count) return true;
    const prim_memory_desc_t *a_md = slots[a % problem->tensor_count].md;
    const prim_memory_desc_t *b_md = slots[b % problem->tensor_count].md;
    if (a_md->ndims != b_md->ndims) return false;
    for (int d = 0; d < a_md->ndims; d++)
        if (a_md->dims[d] != b_md->dims[d] ||
            prim_parameter_get_group_size(&problem->parameters[a], a_md, d) !=
                prim_parameter_get_group_size(&problem->parameters[b], b_md, d))
            return false;
    return true;
}

bool prim_problem_may_share_table(const prim_problem_t *problem, int input_slot, int output_slot) {
    const int role = input_slot / problem->tensor_count;
    if (role > PRIM_ZERO_POINTS || role != output_slot / problem->tensor_count) return false;
    const int src = input_slot % problem->tensor_count, dst = output_slot % problem->tensor_count;
    const prim_indices_t *read = prim_problem_get_indices(problem, src);
    const prim_indices_t *written = prim_problem_get_indices(problem, dst);
    /* Tables are paired by their index. With empty indices there is no move between them. */
    return read && written && read->axis == written->axis &&
           read->axis_count == written->axis_count &&
           dst == prim_tensor_index(problem, PRIM_DST, src) &&
           have_equal_layouts(problem, input_slot, output_slot);
}

prim_problem_t *prim_problem_derive(const prim_problem_t *problem, prim_arena_t *arena) {
    prim_problem_t *derived = prim_arena_copy(arena, problem, sizeof *problem);
    if (!derived) return nullptr;
    const size_t slot_count = (size_t)problem->tensor_count * (PRIM_ZERO_POINTS + 1);
    derived->slot_count = (int)slot_count;
    derived->slots = prim_arena_copy(arena, problem->slots, slot_count * sizeof *problem->slots);
    derived->parameters =
        prim_arena_copy(arena, problem->parameters, slot_count * sizeof *problem->parameters);
    derived->features &=
        ~(PRIM_FEATURE_INDICES | PRIM_FEATURE_SCALE_RULES | PRIM_FEATURE_COMPENSATION);
    derived->indices = nullptr;
    derived->scale_rules = nullptr;
    derived->compensation = nullptr;
    return derived->slots && derived->parameters ? derived : nullptr;
}

prim_status_t prim_prefix_slot_error(const prim_problem_t *problem, int slot) {
    return PRIM_INVALID("%s: %s", prim_arg_label(prim_arg_of_slot(problem, slot)).chars,
                        prim_last_error());
}

prim_status_t prim_problem_resolve_output(prim_problem_t *problem, int index, int ndims,
                                          const prim_dim_t *dims, const prim_memory_desc_t *model,
                                          prim_arena_t *arena) {
    const prim_memory_desc_t *given = prim_problem_md(problem, PRIM_DST, index);
    if (given && given->ndims != ndims)
        return PRIM_INVALID("dst %d has rank %d, but must have rank %d (%s)", index, given->ndims,
                            ndims, prim_dims_get_label(ndims, dims).chars);
    for (int d = 0; given && d < ndims; d++)
        if (given->dims[d] != dims[d])
            return PRIM_INVALID("dst %d has %" PRId64 " in dimension %d, but must have %" PRId64,
                                index, given->dims[d], d, dims[d]);
    if (given && !prim_md_is_any(given)) return PRIM_SUCCESS;
    prim_memory_desc_t md;
    PRIM_TRY(prim_md_start(&md, ndims, dims,
                           (given ? given : prim_problem_md(problem, PRIM_SRC, 0))->data_type));
    PRIM_TRY(prim_md_lay_out_like(&md, model));
    const int tensor = prim_tensor_index(problem, PRIM_DST, index);
    const prim_memory_desc_t *resolved = &md;
    PRIM_TRY(prim_copy_md(&resolved, problem->slots[tensor - 1].md, arena));
    prim_slot_init(&problem->slots[tensor], resolved, true);
    return PRIM_SUCCESS;
}

prim_status_t prim_copy_md(const prim_memory_desc_t **md, const prim_memory_desc_t *previous,
                           prim_arena_t *arena) {
    const bool is_same =
        previous && previous->private_layout.fingerprint == (*md)->private_layout.fingerprint &&
        memcmp((const char *)previous, (const char *)*md, sizeof **md) == 0;
    *md = is_same ? previous : prim_arena_copy(arena, *md, sizeof **md);
    return *md ? PRIM_SUCCESS : PRIM_NO_MEMORY("the descriptors");
}

prim_status_t prim_copy_list(const prim_dim_t **list, int count, const char *name,
                             prim_arena_t *arena) {
    if (count == 0) return PRIM_SUCCESS;
    if (!*list) return PRIM_INVALID("%s is NULL", name);
    *list = prim_arena_copy(arena, *list, (size_t)count * sizeof **list);
    return *list ? PRIM_SUCCESS : PRIM_NO_MEMORY(name);
}

void prim_problem_add_move(prim_problem_t *problem, int side, int index, prim_window_t other) {
    const prim_memory_desc_t *md = prim_problem_md(problem, side, index);
    if (prim_md_is_empty(md)) return;
    prim_move_t *move = &problem->moves[problem->move_count++];
    move->ndims = md->ndims;
    move->extents = md->dims;
    move->repeats = NULL;
    move->window[side] =
        (prim_window_t){.tensor = prim_tensor_index(problem, side, index), .axis = -1};
    move->window[!side] = other;
}

void prim_problem_print_both_dims(const prim_problem_t *problem, prim_text_t *text) {
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const prim_memory_desc_t *md = prim_problem_md(problem, side, 0);
        if (side == PRIM_DST) prim_text_add(text, ":");
        prim_text_add_dims(text, md->ndims, md->dims);
    }
}

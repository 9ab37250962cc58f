#include "gpu/planner/indexing.h"

#include "common/error.h"

#include <inttypes.h>

const prim_index_loop_t *prim_gpu_find_index_loop(const prim_problem_t *problem,
                                                  const prim_nest_t *nest) {
    if (!problem->index_loops || prim_transfer_is_padding(&nest->transfer)) return nullptr;
    const prim_move_t *move = prim_problem_find_move(problem, nest->transfer.slot[PRIM_SRC],
                                                     nest->transfer.slot[PRIM_DST]);
    const prim_index_loop_t *loop = &problem->index_loops[move - problem->moves];
    return loop->indices[PRIM_SRC].slot < 0 && loop->indices[PRIM_DST].slot < 0 ? nullptr : loop;
}

static bool are_maps_equal(prim_offset_map_t a, prim_offset_map_t b) {
    return a.term_count == b.term_count &&
           (a.term_count == 0 ||
            memcmp(a.terms, b.terms, (size_t)a.term_count * sizeof *a.terms) == 0);
}

static bool are_indices_equal(const prim_index_operand_t *a, const prim_index_operand_t *b) {
    return a->type == b->type && a->mode == b->mode && a->index_count == b->index_count &&
           a->row_count == b->row_count && a->position_divisor == b->position_divisor &&
           a->origin == b->origin && are_maps_equal(a->by_number, b->by_number);
}

bool prim_gpu_are_index_loops_equal(const prim_index_loop_t *a, const prim_index_loop_t *b) {
    if (!a || !b) return a == b;
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (!are_maps_equal(a->by_position[operand], b->by_position[operand]) ||
            !are_maps_equal(a->by_row[operand], b->by_row[operand]))
            return false;
    return a->position_count == b->position_count &&
           are_indices_equal(&a->indices[PRIM_SRC], &b->indices[PRIM_SRC]) &&
           are_indices_equal(&a->indices[PRIM_DST], &b->indices[PRIM_DST]);
}

prim_status_t prim_gpu_check_index_loop(const prim_index_loop_t *loop) {
    if (loop->position_count > PRIM_MAX_INDICES)
        return PRIM_DECLINE("%" PRId64 " indexed positions are more than a device's limit of %d",
                            loop->position_count, PRIM_MAX_INDICES);
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const prim_offset_map_t map = loop->by_row[operand];
        const prim_dim_t row_count = loop->indices[operand % 2].row_count;
        for (int t = 0; t < map.term_count && row_count > INT32_MAX; t++)
            if (map.terms[t].modulus != 0 || map.terms[t].divisor != 1)
                return PRIM_DECLINE("on a device, a table of %" PRId64 " rows, which is 2^31 or "
                                    "more, must have one constant stride between them",
                                    row_count);
    }
    return PRIM_SUCCESS;
}

uint64_t prim_gpu_get_index_offset_bits(const prim_index_loop_t *loop, int operand) {
    if (!loop) return 0;
    return prim_offset_map_get_alignment_bits(loop->by_position[operand]) |
           prim_offset_map_get_alignment_bits(loop->by_row[operand]);
}

bool prim_gpu_are_indices_dense(const prim_index_operand_t *indices) {
    const prim_offset_term_t identity = {.divisor = 1, .stride = 1};
    return indices->index_count <= 1 ||
           are_maps_equal(indices->by_number, (prim_offset_map_t){1, &identity});
}

/* The two maps of prim_index_tensor_t, where no terms stand for the identity. */
typedef struct {
    prim_offset_term_t storage[2];
    prim_offset_map_t number_by_position, element_by_number;
} index_maps_t;

static void get_index_maps(const prim_index_loop_t *loop, int side, index_maps_t *maps) {
    const prim_index_operand_t *indices = &loop->indices[side];
    *maps = (index_maps_t){};
    if (indices->slot < 0) return;
    maps->storage[0] =
        (prim_offset_term_t){(uint64_t)(indices->position_divisor * indices->index_count),
                             (uint64_t)indices->position_divisor, 1};
    maps->storage[1] = (prim_offset_term_t){.divisor = 1};
    if (indices->index_count != loop->position_count)
        maps->number_by_position = (prim_offset_map_t){1, &maps->storage[0]};
    if (!prim_gpu_are_indices_dense(indices))
        maps->element_by_number = indices->by_number.term_count > 0
                                      ? indices->by_number
                                      : (prim_offset_map_t){1, &maps->storage[1]};
}

int prim_gpu_count_indexing_words(const prim_index_loop_t *loop) {
    if (!loop) return 0;
    int term_count = 0;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        index_maps_t maps;
        get_index_maps(loop, side, &maps);
        term_count += maps.number_by_position.term_count + maps.element_by_number.term_count;
    }
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        term_count += loop->by_position[operand].term_count + loop->by_row[operand].term_count;
    return PRIM_WORDS(prim_indexing_t) + term_count * PRIM_WORDS(prim_map_term_t);
}

prim_map_t prim_gpu_write_map(prim_offset_map_t map, int scale, uint64_t *words, int *next_word) {
    const prim_map_t written = {(uint16_t)*next_word, (uint16_t)map.term_count};
    for (int t = 0; t < map.term_count; t++, *next_word += PRIM_WORDS(prim_map_term_t)) {
        /* Numbers are below 2^31 wherever a term divides them. */
        const prim_offset_term_t *from = &map.terms[t];
        prim_map_term_t term = {.modulus = from->modulus >> 31 ? 0 : from->modulus,
                                .stride = from->stride * (uint64_t)scale};
        if (from->divisor > 1)
            term.divisor = prim_gpu_make_divisor(prim_min((prim_dim_t)from->divisor, 1LL << 31));
        memcpy(words + *next_word, &term, sizeof term);
    }
    return written;
}

static const prim_duplicate_table_t *get_table(const prim_gpu_plan_t *plan, int tensor) {
    return &plan->duplicate_tables[tensor - plan->problem->count[PRIM_SRC]];
}

static int get_index_slot(const prim_problem_t *problem, int tensor) {
    return prim_slot_index(problem, PRIM_INDICES, tensor);
}

int prim_gpu_get_table_owner(const prim_gpu_packer_t *packer, int tensor) {
    const prim_problem_t *problem = packer->plan->problem;
    const int similar = get_table(packer->plan, tensor)->similar_tensor;
    void *const *handles = packer->call->handles;
    return handles[get_index_slot(problem, similar)] == handles[get_index_slot(problem, tensor)]
               ? similar
               : tensor;
}

/* list_bit: PRIM_SRC_INDICES, PRIM_DST_INDICES or PRIM_DUPLICATE_TABLE. */
static uint64_t bind_entry(prim_gpu_packer_t *packer, const prim_index_loop_t *loop,
                           const prim_nest_t *nest, int list_bit) {
    PRIM_ASSUME(nest);
    const int side = list_bit == PRIM_SRC_INDICES ? PRIM_SRC : PRIM_DST;
    const int tensor = nest->transfer.slot[side];
    const prim_index_operand_t *indices = &loop->indices[side];
    if (indices->slot < 0) return 0;
    if (list_bit != PRIM_DUPLICATE_TABLE)
        return prim_gpu_bind(
            packer, (prim_gpu_address_t){get_index_slot(packer->plan->problem, tensor),
                                         prim_bytes_floor(indices->origin, indices->type)});
    if (get_table(packer->plan, tensor)->hash_bits == 0) return 0;
    const int owner = prim_gpu_get_table_owner(packer, tensor);
    return prim_gpu_bind(packer,
                         (prim_gpu_address_t){PRIM_SLOT_SCRATCHPAD,
                                              get_table(packer->plan, owner)->scratchpad_offset});
}

static uint64_t bind_entries(prim_gpu_packer_t *packer, const prim_gpu_part_t *part, int list_bit,
                             uint64_t *words, int *list_word) {
    const prim_gpu_task_t *task = part->task;
    if (!(task->list_mask >> list_bit & 1))
        return bind_entry(packer, task->index_loop, &task->nest, list_bit);
    const int first_word = *list_word;
    const prim_nest_node_t *node = part->first;
    for (int e = 0; e < part->entry_count; e++, node = node->next)
        words[(*list_word)++] = bind_entry(packer, task->index_loop, &node->nest, list_bit);
    return (uint64_t)first_word;
}

void prim_gpu_write_indexing(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                             prim_dim_t slots_per_position, uint64_t *words, int index_word,
                             int list_word) {
    const prim_gpu_task_t *task = part->task;
    const prim_index_loop_t *loop = task->index_loop;
    const prim_problem_t *problem = packer->plan->problem;
    const prim_nest_t *first = part->first ? &part->first->nest : &task->nest;
    const bool checks_indices =
        loop->indices[PRIM_DST].slot >= 0 && !problem->options.unique_indices;
    const prim_index_operand_t *dst_indices = &loop->indices[PRIM_DST];
    prim_indexing_t indexing = {
        .duplicate_table = bind_entries(packer, part, PRIM_DUPLICATE_TABLE, words, &list_word),
        .error_record = prim_gpu_bind(packer, (prim_gpu_address_t){PRIM_SLOT_ERROR_RECORD, 0}),
        .position_divisor = {prim_gpu_make_divisor(slots_per_position),
                             prim_gpu_make_divisor(slots_per_position * part->position_count)},
        .position_count = (uint32_t)part->position_count,
        .first_position = (uint32_t)part->first_position,
        .positions_per_number = dst_indices->index_count == loop->position_count
                                    ? 1
                                    : (uint32_t)dst_indices->position_divisor,
        .checks_duplicates = checks_indices && !task->only_reduces,
        .shares_table = checks_indices && part->shares_table,
        .hash_bits = (uint8_t)get_table(packer->plan, first->transfer.slot[PRIM_DST])->hash_bits};
    int term_word = index_word + PRIM_WORDS(prim_indexing_t);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const prim_index_operand_t *indices = &loop->indices[side];
        if (indices->slot < 0) continue;
        const int index = prim_arg_of_slot(problem, first->transfer.slot[side]).index;
        index_maps_t maps;
        get_index_maps(loop, side, &maps);
        prim_index_tensor_t *tensor = &indexing.tensor[side];
        tensor->address = bind_entries(packer, part, PRIM_SRC_INDICES + side, words, &list_word);
        tensor->row_count = indices->row_count;
        tensor->index_count = (uint32_t)indices->index_count;
        tensor->arg = (uint32_t)(side == PRIM_SRC ? PRIM_ARG_SRC(index) : PRIM_ARG_DST(index));
        tensor->number_by_position =
            prim_gpu_write_map(maps.number_by_position, 1, words, &term_word);
        tensor->element_by_number =
            prim_gpu_write_map(maps.element_by_number, 1, words, &term_word);
        tensor->is_s64 = indices->type == PRIM_S64;
        tensor->mode = indices->mode;
    }
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const bool counts_bytes = operand <= PRIM_DST && task->kernel != prim_general_id;
        const int scale =
            counts_bytes ? prim_gpu_get_element_stride(prim_gpu_get_bits(&task->nest, operand)) : 1;
        indexing.by_position[operand] =
            prim_gpu_write_map(loop->by_position[operand], scale, words, &term_word);
        indexing.by_row[operand] =
            prim_gpu_write_map(loop->by_row[operand], scale, words, &term_word);
        if (operand > PRIM_DST) continue;
        const bool has_indices = loop->indices[operand].slot >= 0;
        prim_dim_t stride;
        if ((has_indices ? loop->by_position : loop->by_row)[operand].term_count > 0 ||
            !prim_offset_map_is_linear((has_indices ? loop->by_row : loop->by_position)[operand],
                                       &stride))
            continue;
        indexing.linear_mask |= (uint8_t)(1 << operand);
        indexing.linear_stride[operand] = stride * scale;
    }
    memcpy(words + index_word, &indexing, sizeof indexing);
}

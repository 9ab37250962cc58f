#include "gpu/planner/job_builder.h"

#include "common/error.h"
#include "gpu/planner/indexing.h"

int prim_gpu_get_loops(const prim_gpu_part_t *part, prim_gpu_loop_t *loops) {
    const prim_nest_t *nest = &part->task->nest;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        const bool is_over_tensors = !prim_loop_is_strided(loop);
        loops[l] = (prim_gpu_loop_t){.extent = is_over_tensors ? part->entry_count : loop->extent,
                                     .tensor = is_over_tensors};
        memcpy(loops[l].stride, loop->stride, sizeof loop->stride);
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            loops[l].stride[side] *= prim_gpu_get_element_stride(prim_gpu_get_bits(nest, side));
    }
    return nest->loop_count;
}

/* Of an operand that is not a list. */
static prim_gpu_address_t get_single_address(const prim_gpu_packer_t *packer,
                                             const prim_gpu_part_t *part, int operand) {
    const prim_gpu_task_t *task = part->task;
    if (operand == PRIM_DST_SCALES && task->only_reduces) {
        const prim_dim_t group = task->groups->first_group + part->offset[operand];
        return (prim_gpu_address_t){PRIM_SLOT_SCRATCHPAD,
                                    packer->plan->range_offset +
                                        group * (prim_dim_t)sizeof(prim_value_range_t)};
    }
    return prim_gpu_get_address(&task->nest, operand,
                                part->offset[operand] - task->nest.offset[operand]);
}

static bool is_list(const prim_gpu_part_t *part, int operand) {
    return part->task->list_mask >> operand & 1;
}

static int get_nibble(const prim_gpu_part_t *part, int operand) {
    const prim_dim_t entry_offset = is_list(part, operand) ? part->first->nest.offset[operand] : 0;
    return prim_gpu_get_bits(&part->task->nest, operand) == 4 &&
           (entry_offset + part->offset[operand]) % 2 != 0;
}

uint64_t prim_gpu_get_start_bits(const prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                                 int side) {
    const prim_gpu_task_t *task = part->task;
    const int bits = prim_gpu_get_bits(&task->nest, side);
    if (bits == 0) return 0;
    uint64_t address_bits = 0;
    if (is_list(part, side)) {
        const prim_nest_node_t *node = part->first;
        for (int e = 0; e < part->entry_count; e++, node = node->next)
            address_bits |= prim_gpu_get_alignment_bits(
                packer, prim_gpu_get_address(&node->nest, side, part->offset[side]));
    } else {
        address_bits = prim_gpu_get_alignment_bits(packer, get_single_address(packer, part, side));
    }
    return 2 * address_bits | (uint64_t)get_nibble(part, side) |
           prim_gpu_get_index_offset_bits(task->index_loop, side) * (uint64_t)(bits / 4);
}

int prim_gpu_widen_copy(const prim_gpu_part_t *part, prim_gpu_loop_t *loops, int loop_count,
                        const uint64_t *start_bits, int max_bytes) {
    const prim_nest_t *nest = &part->task->nest;
    const int bytes = prim_gpu_get_bits(nest, PRIM_DST) / 8;
    const bool has_source = !prim_transfer_is_padding(&nest->transfer);
    if (loop_count == 0 || loops[0].tensor || loops[0].stride[PRIM_DST] != bytes ||
        (has_source && loops[0].stride[PRIM_SRC] != bytes))
        return 8 * bytes;
    const prim_dim_t run_bytes = loops[0].extent * bytes;
    uint64_t bits = (start_bits[PRIM_SRC] | start_bits[PRIM_DST]) / 2 | (uint64_t)run_bytes;
    for (int l = 1; l < loop_count; l++)
        bits |= (uint64_t)(loops[l].stride[PRIM_SRC] | loops[l].stride[PRIM_DST]);
    const int width = prim_gpu_get_alignment(bits, max_bytes);
    loops[0].extent = run_bytes >> __builtin_ctz((unsigned)width);
    loops[0].stride[PRIM_SRC] = has_source ? width : 0;
    loops[0].stride[PRIM_DST] = width;
    return 8 * width;
}

prim_steps_t prim_gpu_split_steps(prim_gpu_loop_t *loop, prim_dim_t size, prim_dim_t *step_stride) {
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        step_stride[operand] = size < loop->extent ? size * loop->stride[operand] : 0;
    const prim_steps_t steps = {(uint32_t)loop->extent / (uint32_t)size,
                                (uint32_t)loop->extent % (uint32_t)size,
                                {step_stride[PRIM_SRC], step_stride[PRIM_DST]}};
    loop->extent = size;
    loop->step_index = 1;
    return steps;
}

/* ---- Terms ---- */

static const prim_gpu_loop_t no_loop = {};

/* The coefficient of a loop's quotient: its stride, less what the loop within it has added. */
static int64_t get_coefficient(const prim_gpu_loop_t *loop, const prim_gpu_loop_t *inner,
                               int operand) {
    return (int64_t)((uint64_t)loop->stride[operand] -
                     (uint64_t)inner->extent * (uint64_t)inner->stride[operand]);
}

int prim_gpu_write_terms(const prim_gpu_loop_t *loops, int loop_count, prim_term_t *terms) {
    const prim_gpu_loop_t *inner = &no_loop;
    prim_dim_t inner_slot_count = 1;
    int term_count = 0;
    for (const prim_gpu_loop_t *loop = loops; loop < loops + loop_count; loop++) {
        if (loop->extent == 1) continue;
        if (terms) {
            const prim_divisor_t divisor = prim_gpu_make_divisor(inner_slot_count);
            const uint32_t extent = (uint32_t)inner->extent;
            const prim_term_t term = {.multiplier = divisor.multiplier,
                                      .shift = (uint16_t)divisor.shift,
                                      .tensor = (uint16_t)(loop->tensor - extent * inner->tensor),
                                      .offset = {get_coefficient(loop, inner, PRIM_SRC),
                                                 get_coefficient(loop, inner, PRIM_DST)},
                                      .step_index = loop->step_index - extent * inner->step_index,
                                      .lane_index = loop->lane_index - extent * inner->lane_index};
            memcpy(terms + term_count, &term, sizeof term);
        }
        term_count++;
        inner_slot_count *= loop->extent;
        inner = loop;
    }
    return term_count;
}

int prim_gpu_write_parameter_terms(const prim_gpu_loop_t *loops, int loop_count,
                                   prim_parameter_term_t *terms) {
    const prim_gpu_loop_t *inner = &no_loop;
    prim_dim_t inner_slot_count = 1;
    int term_count = 0;
    for (const prim_gpu_loop_t *loop = loops; loop < loops + loop_count; loop++) {
        if (loop->extent == 1) continue;
        prim_parameter_term_t term;
        bool is_needed = false;
        for (int p = 0; p < PRIM_PARAMETERS; p++) {
            term.offset[p] = (int32_t)get_coefficient(loop, inner, PRIM_SRC_SCALES + p);
            is_needed |= term.offset[p] != 0;
        }
        if (is_needed && terms) {
            term.divisor = prim_gpu_make_divisor(inner_slot_count);
            memcpy(terms + term_count, &term, sizeof term);
        }
        term_count += is_needed;
        inner_slot_count *= loop->extent;
        inner = loop;
    }
    return term_count;
}

/* ---- Jobs ---- */

static int count_parameter_words(const prim_gpu_task_t *task, int term_count) {
    if (!prim_conversion_has_parameters(&task->nest.transfer.conversion)) return 0;
    return PRIM_WORDS(prim_parameters_t) + term_count * PRIM_WORDS(prim_parameter_term_t);
}

int prim_gpu_get_max_common_words(const prim_gpu_task_t *task, int term_count) {
    return count_parameter_words(task, term_count) +
           prim_gpu_count_indexing_words(task->index_loop);
}

/* An operand's address, or the word of its list, which it writes at *next_word. */
static uint64_t bind_operand(prim_gpu_packer_t *packer, const prim_gpu_part_t *part, int operand,
                             uint64_t *words, int *next_word) {
    if (!part->task->nest.transfer.conversion.type[operand]) return 0;
    if (!is_list(part, operand))
        return prim_gpu_bind(packer, get_single_address(packer, part, operand));
    const int first_word = *next_word;
    const prim_nest_node_t *node = part->first;
    for (int e = 0; e < part->entry_count; e++, node = node->next)
        words[first_word + e] = prim_gpu_bind(
            packer, prim_gpu_get_address(&node->nest, operand, part->offset[operand]));
    *next_word += part->entry_count;
    return (uint64_t)first_word;
}

static void write_parameters(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                             const prim_gpu_job_layout_t *layout, uint64_t *words, int *next_word) {
    prim_parameters_t parameters;
    for (int p = 0; p < PRIM_PARAMETERS; p++) {
        const int operand = PRIM_SRC_SCALES + p;
        parameters.address[p] = bind_operand(packer, part, operand, words, next_word);
        parameters.lane_stride[p] = (int32_t)layout->lane_stride[operand];
        parameters.step_stride[p] = (int32_t)layout->step_stride[operand];
        parameters.bits[p] = (uint8_t)prim_gpu_get_bits(&part->task->nest, operand);
    }
    uint64_t *destination = words + layout->own_word_count;
    prim_parameter_term_t *terms =
        (prim_parameter_term_t *)(destination + PRIM_WORDS(prim_parameters_t));
    parameters.block_term_count = (uint16_t)prim_gpu_write_parameter_terms(
        layout->block_loops, layout->block_loop_count, terms);
    parameters.slot_term_count = (uint16_t)prim_gpu_write_parameter_terms(
        layout->slot_loops, layout->slot_loop_count, terms + parameters.block_term_count);
    memcpy(destination, &parameters, sizeof parameters);
}

static uint8_t get_conversion_flags(const prim_conversion_t *conversion) {
    const uint8_t *type = conversion->type;
    const bool merges_zero_points = type[PRIM_SRC_ZERO_POINTS] && type[PRIM_DST_ZERO_POINTS] &&
                                    prim_conversion_is_exact_integer(conversion);
    const bool rounds_to_odd = (type[PRIM_SRC] == PRIM_S32 || type[PRIM_SRC] == PRIM_U32) &&
                               type[PRIM_DST] == PRIM_BF16 &&
                               !prim_conversion_has_arithmetic(conversion);
    return (merges_zero_points ? PRIM_JOB_MERGES_ZERO_POINTS : 0) |
           (rounds_to_odd ? PRIM_JOB_ROUNDS_TO_ODD : 0) |
           (prim_conversion_has_beta(conversion) ? PRIM_JOB_HAS_BETA : 0);
}

prim_status_t prim_gpu_add_job(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                               const prim_gpu_job_layout_t *layout, prim_job_t *job,
                               uint64_t **words) {
    const prim_gpu_task_t *task = part->task;
    const prim_conversion_t *conversion = &task->nest.transfer.conversion;
    const bool has_parameters = prim_conversion_has_parameters(conversion);
    const int term_count =
        !has_parameters ? 0
                        : prim_gpu_write_parameter_terms(layout->block_loops,
                                                         layout->block_loop_count, nullptr) +
                              prim_gpu_write_parameter_terms(layout->slot_loops,
                                                             layout->slot_loop_count, nullptr);
    const int index_word = layout->own_word_count + count_parameter_words(task, term_count);
    int next_word = index_word + prim_gpu_count_indexing_words(task->index_loop);
    const int list_word_count = __builtin_popcount(task->list_mask) * part->entry_count;
    PRIM_TRY(prim_gpu_reserve_job(packer, next_word + list_word_count,
                                  list_word_count + prim_gpu_count_single_addresses(task) +
                                      layout->extra_address_count,
                                  layout->block_count, words));
    *job = (prim_job_t){.conversion = *conversion,
                        .flags = get_conversion_flags(conversion),
                        .list_mask = (uint16_t)task->list_mask,
                        .parameter_word = has_parameters ? (uint16_t)layout->own_word_count : 0,
                        .index_word = task->index_loop ? (uint16_t)index_word : 0};
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        job->bits[side] = (uint8_t)prim_gpu_get_bits(&task->nest, side);
        job->address[side] = bind_operand(packer, part, side, *words, &next_word);
    }
    for (int operand = 0; operand < (has_parameters ? PRIM_OPERANDS : 2); operand++)
        job->odd_nibble_mask |= (uint8_t)(get_nibble(part, operand) << operand);
    if (has_parameters) write_parameters(packer, part, layout, *words, &next_word);
    if (task->index_loop)
        prim_gpu_write_indexing(packer, part, layout->slots_per_position, *words, index_word,
                                next_word);
    return PRIM_SUCCESS;
}

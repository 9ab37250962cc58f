/* Conversions as one task: by a vector kernel where the nest has contiguous rows. */
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

static prim_status_t add_conversion(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                                    prim_task_kind_t kind, prim_kernel_t *kernel,
                                    prim_dim_t element_cost) {
    const prim_nest_t *nest = pending->nest;
    const prim_conversion_t *conversion = &nest->transfer.conversion;
    prim_task_t *task = prim_add_task(planner, pending, kind, kernel, nest, 0, element_cost);
    if (!task ||
        !(task->conversion = prim_arena_copy(planner->arena, conversion, sizeof *conversion)))
        return PRIM_NO_MEMORY("the plan");
    /* A part of a short row would take a call of its own. */
    const prim_dim_t length = task->loops[0].extent;
    task->grain_size =
        task->loop_count > 1 && length < planner->tuning->conversion_call_length ? length : 64;
    task->use_nontemporal_stores =
        kind == PRIM_TASK_CONVERT && pending->use_nontemporal_stores &&
        prim_get_operand_bits(nest, PRIM_DST) >= 8 && !prim_conversion_has_beta(conversion) &&
        prim_rows_suit_nontemporal_stores(nest, 1, nest->loops[0].extent);
    planner->converts = true;
    return PRIM_SUCCESS;
}

/* The kernel joins short rows that are adjacent on both sides, such as quantization groups. */
static bool joins_rows(const prim_tuning_t *tuning, const prim_nest_t *nest) {
    const prim_loop_t *row = &nest->loops[0], *rows = &nest->loops[1];
    bool parameters_change = false;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        parameters_change |= rows->stride[operand] != 0;
    return rows->stride[PRIM_SRC] == row->extent && rows->stride[PRIM_DST] == row->extent &&
           (nest->loop_count == 2 || row->extent * rows->extent >= tuning->min_joined_length) &&
           (!parameters_change || row->extent >= tuning->min_group_length);
}

/* The kernel gathers strided parameters one by one, which pays only if many rows reuse them. */
static bool has_transposed_parameters(const prim_nest_t *nest) {
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (prim_abs(nest->loops[0].stride[operand]) > 1 && nest->loops[1].stride[operand] != 0)
            return true;
    return false;
}

prim_status_t prim_cpu_plan_convert_rows(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                         prim_tier_t tier) {
    const prim_tuning_t *tuning = planner->tuning;
    const prim_nest_t *nest = pending->nest;
    const prim_loop_t *row = &nest->loops[0];
    if (nest->loop_count == 0 || row->stride[PRIM_SRC] != 1 || row->stride[PRIM_DST] != 1)
        return prim_decline_nest(planner, "the innermost loop is not contiguous on both sides");
    if (tier == PRIM_FIRST_TIER && nest->loop_count > 1) {
        if (row->extent < tuning->min_row_length && !joins_rows(tuning, nest))
            return prim_decline_nest(planner, "the rows are short");
        if (has_transposed_parameters(nest))
            return prim_decline_nest(planner, "a scale or zero point is transposed");
    }
    if (row->extent >= tuning->min_row_length)
        PRIM_TRY(prim_lengthen_calls(planner, pending, 0, 1, tuning->conversion_call_length));
    const int bits = prim_get_operand_bits(nest, PRIM_SRC) + prim_get_operand_bits(nest, PRIM_DST);
    return add_conversion(planner, pending, PRIM_TASK_CONVERT, planner->isa->convert,
                          prim_max(bits / 8, tuning->vector_conversion_cost));
}

prim_status_t prim_cpu_plan_convert_elements(prim_cpu_planner_t *planner,
                                             prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    planner->scalar_element_count += prim_nest_count(pending->nest) * pending->run_count;
    return add_conversion(planner, pending, PRIM_TASK_CONVERT_ELEMENTS, prim_convert_elements,
                          planner->tuning->scalar_conversion_cost);
}

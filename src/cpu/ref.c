/* The reference: one element at a time, straight from the layouts. Of several workers, the first
 * does it all. */
#include "common/error.h"
#include "common/loop/lower.h"
#include "common/ref_concat.h"
#include "cpu/element.h"
#include "cpu/engine.h"
#include "cpu/float_mode.h"
#include "cpu/indexed/index_check.h"
#include "cpu/quantize/compensation_sums.h"
#include "cpu/quantize/store_scales.h"

/* What happens to each element of a box. */
typedef struct {
    const prim_box_t *box;
    prim_conversion_t conversion;
    char *base[PRIM_OPERANDS];
    bool is_source_padding;
    prim_value_range_t *ranges; /* by group, in a reduction; else NULL, and dst is written */
} visitor_t;

static visitor_t create_visitor(const prim_box_t *box, void *const *handles) {
    visitor_t visitor = {.box = box, .conversion = box->transfer.conversion};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        visitor.base[operand] = handles[box->transfer.slot[operand]];
    return visitor;
}

static void visit_element(const visitor_t *visitor, const prim_dim_t *element_offset) {
    char *base[PRIM_OPERANDS];
    prim_dim_t offset[PRIM_OPERANDS];
    memcpy(base, visitor->base, sizeof base);
    memcpy(offset, element_offset, sizeof offset);
    uint64_t zero = 0;
    uint32_t value = 0;
    if (visitor->is_source_padding) {
        base[PRIM_SRC] = (char *)&zero;
        offset[PRIM_SRC] = 0;
    }
    if (visitor->ranges) {
        base[PRIM_DST] = (char *)&value;
        offset[PRIM_DST] = 0;
    }
    prim_element_move(&visitor->conversion, base, offset);
    if (!visitor->ranges) return;
    prim_value_range_t *range = &visitor->ranges[offset[PRIM_DST_SCALES]];
    *range = prim_value_range_add(*range, value);
}

/* Not inlined, so that the recursion's frames do not hold every operand's axis. */
[[gnu::noinline]] static prim_dim_t get_operand_offset(const prim_box_t *box, int operand,
                                                       int dimension, prim_dim_t index) {
    prim_index_map_t map;
    prim_box_get_index_map(box, operand, dimension, &map);
    return prim_index_map_get_offset(&map, index);
}

static void visit_dimensions(const visitor_t *visitor, const prim_dim_t *origin, int dimension) {
    const prim_box_t *box = visitor->box;
    if (dimension == box->move.ndims) {
        visit_element(visitor, origin);
        return;
    }
    const prim_repeat_t repeat =
        box->move.repeats ? box->move.repeats[dimension] : (prim_repeat_t){.count = 1};
    for (prim_dim_t r = 0; r < repeat.count; r++) {
        for (prim_dim_t i = 0; i < box->move.extents[dimension]; i++) {
            prim_dim_t offset[PRIM_OPERANDS] = {};
            for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
                if (!box->transfer.conversion.type[operand]) continue;
                const prim_dim_t index = operand % 2 == PRIM_DST ? i + r * repeat.step : i;
                offset[operand] =
                    origin[operand] + get_operand_offset(box, operand, dimension, index);
            }
            visit_dimensions(visitor, offset, dimension + 1);
        }
    }
}

/* reduced: the groups that a reduction is over; else NULL. */
static void visit_position(visitor_t visitor, const prim_index_loop_t *loop, prim_dim_t position,
                           const prim_scale_groups_t *reduced, void *const *handles) {
    const prim_dim_t rows[2] = {prim_load_position_row(loop, PRIM_SRC, handles, position),
                                prim_load_position_row(loop, PRIM_DST, handles, position)};
    if (rows[PRIM_DST] < 0) return;
    visitor.is_source_padding = rows[PRIM_SRC] < 0;
    if (visitor.is_source_padding)
        visitor.conversion = prim_get_padding_row_conversion(visitor.conversion);
    prim_dim_t origin[PRIM_OPERANDS];
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const prim_dim_t row = rows[operand % 2];
        origin[operand] = visitor.box->origin[operand] +
                          prim_offset_map_apply(loop->by_position[operand], position) +
                          prim_offset_map_apply(loop->by_row[operand], row < 0 ? 0 : row);
    }
    if (reduced)
        origin[PRIM_DST_SCALES] = visitor.box->origin[PRIM_DST_SCALES] +
                                  prim_offset_map_apply(reduced->group_by_position, position);
    visit_dimensions(&visitor, origin, 0);
}

/* With `ranges`, which are those of all outputs, it reduces the move's values and writes no dst. */
static void run_move(const prim_problem_t *problem, int m, void *const *handles,
                     prim_value_range_t *ranges) {
    const prim_problem_t *rows =
        ranges ? problem->scale_rules->reduction : prim_problem_get_rows(problem);
    prim_box_t box;
    prim_box_of_move(rows, &rows->moves[m], &box);
    visitor_t visitor = create_visitor(&box, handles);
    const prim_scale_groups_t *reduced = nullptr;
    if (ranges) {
        reduced = prim_get_scale_groups(problem, box.move.window[PRIM_DST].tensor);
        if (!reduced || prim_transfer_is_padding(&box.transfer)) return;
        visitor.conversion = prim_get_rule_input_conversion(visitor.conversion);
        visitor.ranges = ranges + reduced->first_group;
    }
    const prim_index_loop_t *loop =
        problem->index_loops ? &problem->index_loops[m] : &prim_single_position_loop;
    for (prim_dim_t position = 0; position < loop->position_count; position++)
        visit_position(visitor, loop, position, reduced, handles);
}

static prim_status_t zero_box(void *context, const prim_box_t *box) {
    const prim_call_t *call = context;
    const visitor_t visitor = create_visitor(box, call->handles);
    visit_dimensions(&visitor, box->origin, 0);
    return PRIM_SUCCESS;
}

static void compute_scales(const prim_problem_t *problem, void *const *handles,
                           prim_value_range_t *ranges) {
    const prim_scale_rules_t *rules = problem->scale_rules;
    memset(ranges, 0, (size_t)rules->group_count * sizeof *ranges);
    for (int m = 0; m < problem->move_count; m++)
        run_move(problem, m, handles, ranges);
    for (int i = 0; i < problem->count[PRIM_DST]; i++) {
        const prim_scale_groups_t *groups = &rules->outputs[i];
        prim_store_scales(groups, handles, ranges + groups->first_group, 0, groups->group_count);
    }
}

static prim_status_t run(const prim_plan_t *plan, const prim_call_t *call) {
    const prim_problem_t *problem = plan->problem;
    PRIM_TRY(prim_check_indices(problem, call));
    if (call->stream->threading.worker > 0) return PRIM_SUCCESS;
    prim_float_mode_t saved;
    prim_float_mode_enter(&saved);
    if (problem->scale_rules && problem->move_count > 0)
        compute_scales(problem, call->handles, prim_get_scratchpad_ranges(call->scratchpad));
    for (int m = 0; m < problem->move_count; m++)
        run_move(problem, m, call->handles, nullptr);
    prim_float_mode_leave(&saved);
    PRIM_TRY(prim_visit_output_padding(problem, zero_box, (void *)call));
    for (const prim_compensation_sums_t *sums = problem->compensation; sums; sums = sums->next)
        PRIM_TRY(prim_compute_compensation(sums, call->handles, problem->engine->state,
                                           &(prim_threading_t){.nthreads = 1}));
    return PRIM_SUCCESS;
}

static prim_status_t plan_elements(prim_plan_t *plan, prim_arena_t *) {
    const prim_scale_rules_t *rules = plan->problem->scale_rules;
    if (rules && rules->group_count > 0)
        prim_scratchpad_book(&plan->scratchpad, prim_get_range_bytes(rules));
    return PRIM_SUCCESS;
}

static void describe(const prim_plan_t *plan, prim_text_t *text) {
    prim_text_add(text, "%d moves, element by element", plan->problem->move_count);
}

const prim_impl_t prim_ref_impl = {.name = "ref",
                                   .features = PRIM_ALL_FEATURES,
                                   .plan = plan_elements,
                                   .run = run,
                                   .describe = describe};

static prim_status_t plan_nested(prim_plan_t *plan, prim_arena_t *arena) {
    static const prim_impl_t *const reorders[] = {&prim_ref_impl, nullptr};
    return prim_ref_concat_plan(plan, reorders, arena);
}

const prim_impl_t prim_ref_nested_impl = {.name = "ref:views",
                                          .features = PRIM_OPERAND_FEATURES,
                                          .plan = plan_nested,
                                          .run = prim_ref_concat_run,
                                          .describe = prim_ref_concat_describe};

#include "common/ref_concat.h"

#include "common/error.h"
#include "common/loop/lower.h"
#include "common/primitives/reorder.h"

enum { SCRATCHPAD_SLOT = -1 };

typedef struct {
    prim_problem_t problem;
    prim_plan_t plan;
    int slot[PRIM_OPERANDS]; /* the parent's slot for each of the reorder's */
} step_t;

typedef struct {
    int step_count;
    step_t steps[];
} steps_t;

typedef struct {
    prim_plan_t *parent;
    prim_scratchpad_t own; /* the parent's booking, past which each step's starts */
    const prim_impl_t *const *reorders;
    prim_arena_t *arena;
    steps_t *steps;
} builder_t;

static bool has_views(const prim_problem_t *problem, const prim_memory_desc_t *dst) {
    for (int m = 0; m < problem->move_count; m++) {
        prim_memory_desc_t view;
        if (prim_move_view(&problem->moves[m], PRIM_DST, dst, &view) != PRIM_SUCCESS) return false;
    }
    return true;
}

static prim_status_t add_step(builder_t *builder, const prim_memory_desc_t *src,
                              const prim_memory_desc_t *dst, prim_primitive_attr_t attr,
                              const int *slots) {
    prim_plan_t *parent = builder->parent;
    prim_engine_t engine = parent->problem->engine;
    step_t *step = &builder->steps->steps[builder->steps->step_count++];
    memcpy(step->slot, slots, sizeof step->slot);
    const prim_request_t request = {.operation = &prim_reorder_operation,
                                    .side = {{1, &src, NULL, engine}, {1, &dst, NULL, engine}},
                                    .attr = attr};
    PRIM_TRY(prim_problem_init(&step->problem, &request, true, builder->arena));
    step->plan = (prim_plan_t){.problem = &step->problem, .scratchpad = builder->own};
    const prim_impl_t *const *candidate = builder->reorders;
    PRIM_TRY(prim_plan_choose(&step->plan, &candidate, builder->arena));
    if (step->plan.scratchpad.size > parent->scratchpad.size)
        parent->scratchpad = step->plan.scratchpad;
    return PRIM_SUCCESS;
}

/* One source, with its attributes and dst's, into its view of `target`. */
static prim_status_t add_move(builder_t *builder, const prim_move_t *move,
                              const prim_memory_desc_t *target, int target_slot) {
    const prim_problem_t *problem = builder->parent->problem;
    prim_box_t box;
    prim_box_of_move(problem, move, &box);
    box.transfer.slot[PRIM_DST] = target_slot;
    struct prim_primitive_attr attr = {.options = problem->options};
    prim_tensor_attr_t settings[2] = {};
    for (int side = PRIM_SRC; problem->parameters && side <= PRIM_DST; side++) {
        const int tensor = move->window[side].tensor;
        settings[side].scales = problem->parameters[prim_slot_index(problem, PRIM_SCALES, tensor)];
        settings[side].zero_points =
            problem->parameters[prim_slot_index(problem, PRIM_ZERO_POINTS, tensor)];
        attr.sides[side] = (struct prim_side_attr){
            .defaults = &settings[side], .role_mask = 1U << PRIM_SCALES | 1U << PRIM_ZERO_POINTS};
    }
    prim_memory_desc_t view;
    PRIM_TRY(prim_move_view(move, PRIM_DST, target, &view));
    return add_step(builder, problem->slots[move->window[PRIM_SRC].tensor].md, &view, &attr,
                    box.transfer.slot);
}

static prim_status_t add_moves(builder_t *builder, const prim_memory_desc_t *target, int slot) {
    const prim_problem_t *problem = builder->parent->problem;
    for (int m = 0; m < problem->move_count; m++)
        PRIM_TRY(add_move(builder, &problem->moves[m], target, slot));
    return PRIM_SUCCESS;
}

static prim_status_t add_tentative_route(builder_t *builder, const prim_memory_desc_t *dst,
                                         int dst_slot) {
    prim_memory_desc_t tentative = *dst;
    PRIM_TRY(prim_md_lay_out_like(&tentative, NULL));
    const size_t offset =
        prim_scratchpad_book(&builder->own, prim_memory_desc_get_size(&tentative));
    PRIM_TRY(prim_memory_desc_set_offset(&tentative,
                                         (prim_dim_t)offset * 8 / prim_type_bits(dst->data_type)));
    builder->parent->scratchpad = builder->own;
    const prim_conversion_t with_beta = {.beta = builder->parent->problem->options.beta};
    if (prim_conversion_has_beta(&with_beta))
        PRIM_TRY(add_step(builder, dst, &tentative, NULL,
                          (int[PRIM_OPERANDS]){dst_slot, SCRATCHPAD_SLOT}));
    PRIM_TRY(add_moves(builder, &tentative, SCRATCHPAD_SLOT));
    return add_step(builder, &tentative, dst, NULL,
                    (int[PRIM_OPERANDS]){SCRATCHPAD_SLOT, dst_slot});
}

prim_status_t prim_ref_concat_plan(prim_plan_t *plan, const prim_impl_t *const *reorders,
                                   prim_arena_t *arena) {
    const prim_problem_t *problem = plan->problem;
    if (problem->move_count == 0 || problem->moves[0].window[PRIM_DST].axis < 0)
        return PRIM_DECLINE("no sources are joined along an axis of dst");
    const int dst_slot = problem->moves[0].window[PRIM_DST].tensor;
    for (int role = PRIM_SCALES; role <= PRIM_ZERO_POINTS; role++) {
        const prim_parameter_t *parameter = prim_problem_parameter(problem, role, dst_slot);
        if (parameter && (parameter->mask != 0 || parameter->ngroups > 0 || parameter->layout))
            return PRIM_DECLINE(
                "dst's scales or zero points have a mask, groups or a layout, and so no views");
    }
    steps_t *steps = prim_arena_allocate(arena, sizeof *steps + ((size_t)problem->move_count + 2) *
                                                                    sizeof(step_t));
    if (!steps) return PRIM_NO_MEMORY("the nested reorders");
    steps->step_count = 0;
    plan->state = steps;
    builder_t builder = {plan, plan->scratchpad, reorders, arena, steps};
    const prim_memory_desc_t *dst = problem->slots[dst_slot].md;
    const bool is_direct = has_views(problem, dst);
    plan->name = is_direct ? "ref:views" : "ref:tentative";
    return is_direct ? add_moves(&builder, dst, dst_slot)
                     : add_tentative_route(&builder, dst, dst_slot);
}

prim_status_t prim_ref_concat_run(const prim_plan_t *plan, const prim_call_t *call) {
    const steps_t *steps = plan->state;
    for (const step_t *step = steps->steps; step < steps->steps + steps->step_count; step++) {
        void *handles[PRIM_OPERANDS]; /* a reorder's slots are its operands */
        for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
            const int slot = step->slot[operand];
            handles[operand] = slot == SCRATCHPAD_SLOT ? call->scratchpad : call->handles[slot];
        }
        prim_call_t nested = *call;
        nested.handles = handles;
        PRIM_TRY(step->plan.impl->run(&step->plan, &nested));
    }
    return PRIM_SUCCESS;
}

void prim_ref_concat_describe(const prim_plan_t *plan, prim_text_t *text) {
    const steps_t *steps = plan->state;
    prim_text_add(text, "%d nested reorders", steps->step_count);
}

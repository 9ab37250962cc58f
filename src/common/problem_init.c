/* Building a problem: the checks and copies that every primitive shares. Messages get the
 * primitive's name last. */
#include "common/error.h"
#include "common/integer.h"
#include "common/problem_attributes.h"

static prim_status_t check_tensor(const prim_memory_desc_t *md, int side, bool may_be_any) {
    PRIM_TRY(may_be_any ? prim_md_check(md) : prim_md_check_laid_out(md));
    PRIM_ASSUME(md);
    if (md->data_type == PRIM_E8M0) return PRIM_INVALID("e8m0 is a type for scales only");
    if (side == PRIM_DST && !prim_md_strides_nest(md))
        return PRIM_INVALID("the strides of %s do not nest, so elements may share an address",
                            prim_md_get_label(md).chars);
    return PRIM_SUCCESS;
}

static prim_status_t add_side(prim_problem_t *problem, const prim_side_t *given, int side,
                              bool keep, prim_arena_t *arena) {
    const bool may_be_open = side == PRIM_DST && !given->tensors;
    if (!given->mds && !given->tensors && !may_be_open) return PRIM_INVALID("the sources are NULL");
    const prim_memory_desc_t *checked = NULL;
    for (int i = 0; i < given->count; i++) {
        const int tensor = prim_tensor_index(problem, side, i);
        if (may_be_open && !given->mds) {
            problem->slots[tensor].md = NULL;
            continue;
        }
        const prim_memory_desc_t *md = given->tensors ? given->tensors[i].desc : given->mds[i];
        if (md && md == checked) {
            problem->slots[tensor] = problem->slots[tensor - 1];
            continue;
        }
        if (check_tensor(md, side, may_be_open) != PRIM_SUCCESS)
            return prim_prefix_slot_error(problem, tensor);
        PRIM_ASSUME(md);
        checked = md;
        if (keep)
            PRIM_TRY(
                prim_copy_md(&md, tensor > 0 ? problem->slots[tensor - 1].md : nullptr, arena));
        prim_slot_init(&problem->slots[tensor], md, side == PRIM_DST);
    }
    return PRIM_SUCCESS;
}

/* Between the CPU and a device, the device runs the problem. */
static prim_status_t set_engines(prim_problem_t *problem, prim_engine_t src, prim_engine_t dst) {
    if (!src || !dst) return PRIM_INVALID("the engine is NULL");
    if (!prim_engines_match(src, dst) && src->kind != PRIM_CPU && dst->kind != PRIM_CPU)
        return PRIM_DECLINE("from %s:%zu to %s:%zu, which share no context, go through the CPU",
                            src->backend->name, src->index, dst->backend->name, dst->index);
    problem->engine = dst->kind == PRIM_CPU ? src : dst;
    problem->side_engine[PRIM_SRC] = src;
    problem->side_engine[PRIM_DST] = dst;
    return PRIM_SUCCESS;
}

static prim_status_t build_problem(prim_problem_t *problem, const prim_request_t *request,
                                   bool keep, prim_arena_t *arena) {
    *problem = (prim_problem_t){
        .operation = request->operation, .axis = request->axis, .details = request->details};
    PRIM_TRY(set_engines(problem, request->side[PRIM_SRC].engine, request->side[PRIM_DST].engine));
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        const int count = problem->count[side] = request->side[side].count;
        if (count < 1 || count > PRIM_MAX_TENSORS)
            return PRIM_INVALID("the number of %s is %d, outside 1 to %d",
                                side == PRIM_SRC ? "sources" : "outputs", count, PRIM_MAX_TENSORS);
    }
    if (request->attr) problem->options = request->attr->options;
    problem->tensor_count = problem->count[PRIM_SRC] + problem->count[PRIM_DST];
    problem->slot_count = problem->tensor_count * prim_count_roles(request);
    const size_t max_move_count =
        (size_t)prim_max(problem->count[PRIM_SRC], problem->count[PRIM_DST]);
    problem->slots =
        prim_arena_allocate(arena, (size_t)problem->slot_count * sizeof *problem->slots);
    problem->moves = prim_arena_allocate(arena, max_move_count * sizeof *problem->moves);
    if (!problem->slots || !problem->moves) return PRIM_NO_MEMORY("the tensors");
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        PRIM_TRY(add_side(problem, &request->side[side], side, keep, arena));
    if (problem->slot_count == problem->tensor_count)
        return request->operation->lower(problem, arena);
    return prim_lower_with_attributes(problem, request->attr, keep, arena);
}

prim_status_t prim_problem_init(prim_problem_t *problem, const prim_request_t *request, bool keep,
                                prim_arena_t *arena) {
    const prim_status_t status = build_problem(problem, request, keep, arena);
    if (status == PRIM_SUCCESS) return status;
    return PRIM_FAIL(status, "%s: %s", request->operation->name, prim_last_error());
}

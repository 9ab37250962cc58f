/* Primitive descriptors: queries, and stepping through the implementations. */
#include "common/error.h"
#include "common/loop/lower.h"
#include "common/primitive.h"

#include <stdlib.h>

struct prim_primitive_desc {
    prim_primitive_t current;
    prim_memory_desc_t scratchpad_md;
    const prim_memory_desc_t **parameter_mds; /* by slot, for dense scales and zero points */
    prim_arena_t arena;
};

static prim_status_t init_vector(prim_memory_desc_t *md, prim_dim_t count, prim_data_type_t type) {
    return prim_memory_desc_init_by_strides(md, 1, &count, type, NULL);
}

static prim_status_t describe_parameters(prim_primitive_desc_t pd) {
    const prim_problem_t *problem = pd->current->plan.problem;
    if (!problem->parameters) return PRIM_SUCCESS;
    pd->parameter_mds =
        prim_arena_allocate(&pd->arena, (size_t)problem->slot_count * sizeof(void *));
    if (!pd->parameter_mds) return PRIM_NO_MEMORY("a primitive descriptor");
    prim_memory_desc_t *md = NULL;
    for (int slot = problem->tensor_count; slot < prim_slot_index(problem, PRIM_INDICES, 0);
         slot++) {
        const prim_parameter_t *parameter = &problem->parameters[slot];
        if (!parameter->type || parameter->layout) continue;
        const prim_dim_t count =
            prim_parameter_count(parameter, problem->slots[slot % problem->tensor_count].md);
        if (!md || md->dims[0] != count || md->data_type != parameter->type) {
            md = prim_arena_allocate(&pd->arena, sizeof *md);
            if (!md) return PRIM_NO_MEMORY("a primitive descriptor");
            PRIM_TRY(init_vector(md, count, parameter->type));
        }
        pd->parameter_mds[slot] = md;
    }
    return PRIM_SUCCESS;
}

/* Takes over `primitive`, even on failure. */
static prim_status_t switch_to(prim_primitive_desc_t pd, prim_primitive_t primitive) {
    const prim_status_t status =
        init_vector(&pd->scratchpad_md, (prim_dim_t)primitive->plan.scratchpad.size, PRIM_U8);
    prim_primitive_destroy(status == PRIM_SUCCESS ? pd->current : primitive);
    if (status == PRIM_SUCCESS) pd->current = primitive;
    return status;
}

static prim_status_t init(prim_primitive_desc_t pd, const prim_request_t *request) {
    prim_primitive_t primitive;
    PRIM_TRY(prim_primitive_create_first(&primitive, request));
    PRIM_TRY(switch_to(pd, primitive));
    return describe_parameters(pd);
}

prim_status_t prim_create_descriptor(prim_primitive_desc_t *pd, const prim_request_t *request) {
    PRIM_REQUIRE(request->operation->name, pd);
    prim_primitive_desc_t made = malloc(sizeof *made);
    if (!made) return PRIM_NO_MEMORY("a primitive descriptor");
    made->current = NULL;
    made->parameter_mds = NULL;
    made->arena = (prim_arena_t){0};
    const prim_status_t status = init(made, request);
    if (status == PRIM_SUCCESS)
        *pd = made;
    else
        prim_primitive_desc_destroy(made);
    return status;
}

prim_status_t prim_primitive_desc_next_impl(prim_primitive_desc_t pd) {
    PRIM_REQUIRE("next implementation", pd);
    prim_primitive_t next;
    PRIM_TRY(prim_primitive_create_next(&next, pd->current));
    return switch_to(pd, next);
}

const prim_memory_desc_t *prim_primitive_desc_get_md(prim_primitive_desc_t pd, int arg) {
    if (!pd) return NULL;
    if (arg == PRIM_ARG_SCRATCHPAD) return &pd->scratchpad_md;
    const prim_problem_t *problem = pd->current->plan.problem;
    prim_arg_t decoded;
    const int slot = prim_arg_decode(arg, &decoded) ? prim_slot_of_arg(problem, decoded) : -1;
    if (slot < 0) return NULL;
    return problem->slots[slot].md ? problem->slots[slot].md : pd->parameter_mds[slot];
}

prim_status_t prim_primitive_desc_get_view(prim_primitive_desc_t pd, int arg,
                                           prim_memory_desc_t *view) {
    PRIM_REQUIRE("view", pd);
    PRIM_REQUIRE("view", view);
    const prim_problem_t *problem = pd->current->plan.problem;
    prim_arg_t part;
    if (!prim_arg_decode(arg, &part) || part.role != PRIM_DATA ||
        prim_slot_of_arg(problem, part) < 0)
        return PRIM_INVALID("view: %#x is no source or output of the primitive", arg);
    if (!problem->operation->has_parts[part.side])
        return PRIM_INVALID("view: %s is not a part of another tensor in a %s",
                            prim_arg_label(part).chars, problem->operation->name);
    if (problem->indices)
        return PRIM_DECLINE("view: %s has none, as the primitive has indices",
                            prim_arg_label(part).chars);
    int tensor[2];
    tensor[part.side] = prim_slot_of_arg(problem, part);
    tensor[!part.side] = prim_tensor_index(problem, !part.side, 0);
    const prim_memory_desc_t *own = problem->slots[tensor[part.side]].md,
                             *whole = problem->slots[tensor[!part.side]].md;
    const prim_move_t *move = prim_problem_find_move(problem, tensor[PRIM_SRC], tensor[PRIM_DST]);
    if (!move)
        return prim_memory_desc_init_by_strides(view, own->ndims, own->dims, whole->data_type,
                                                NULL);
    const prim_status_t status = prim_move_view(move, !part.side, whole, view);
    if (status == PRIM_SUCCESS) return status;
    return PRIM_FAIL(status, "view: %s has none: %s", prim_arg_label(part).chars,
                     prim_last_error());
}

const char *prim_primitive_desc_get_impl_name(prim_primitive_desc_t pd) {
    return pd ? pd->current->plan.name : NULL;
}

size_t prim_primitive_desc_get_scratchpad_size(prim_primitive_desc_t pd) {
    return pd ? pd->current->plan.scratchpad.size : 0;
}

void prim_primitive_desc_destroy(prim_primitive_desc_t pd) {
    if (!pd) return;
    prim_primitive_destroy(pd->current);
    prim_arena_free(&pd->arena);
    free(pd);
}

prim_status_t prim_primitive_create(prim_primitive_t *primitive, prim_primitive_desc_t pd) {
    PRIM_REQUIRE("primitive", primitive);
    PRIM_REQUIRE("primitive", pd);
    *primitive = prim_primitive_retain(pd->current);
    return PRIM_SUCCESS;
}

/* Immediate calls: the problem and its plan live in the stream's workspace for one call. */
#include "common/error.h"
#include "common/plan.h"

static prim_status_t bind_handle(const prim_problem_t *problem, prim_arg_t arg, const void *handle,
                                 void **handles) {
    const char *name = problem->operation->name;
    if (handle == PRIM_MEMORY_ALLOCATE)
        return PRIM_INVALID("%s: the handle of %s is PRIM_MEMORY_ALLOCATE, which only "
                            "prim_memory_create takes",
                            name, prim_arg_label(arg).chars);
    const int slot = prim_slot_of_arg(problem, arg);
    if (slot < 0)
        return PRIM_INVALID("%s: %s were given, but the attributes do not ask for them", name,
                            prim_arg_label(arg).chars);
    handles[slot] = (void *)handle;
    return PRIM_SUCCESS;
}

static prim_status_t bind_side(const prim_problem_t *problem, int side,
                               const prim_tensor_t *tensors, void **handles) {
    for (int i = 0; i < problem->count[side]; i++) {
        const prim_tensor_t *tensor = &tensors[i];
        handles[prim_tensor_index(problem, side, i)] = tensor->data;
        if (!tensor->scales && !tensor->zero_points && !tensor->indices &&
            tensor->data != PRIM_MEMORY_ALLOCATE)
            continue;
        const void *by_role[] = {tensor->data, tensor->scales, tensor->zero_points,
                                 tensor->indices};
        for (int role = PRIM_DATA; role <= PRIM_INDICES; role++)
            if (by_role[role])
                PRIM_TRY(bind_handle(problem, (prim_arg_t){role, side, i}, by_role[role], handles));
    }
    return PRIM_SUCCESS;
}

static prim_status_t plan_call(prim_stream_t stream, const prim_request_t *request,
                               prim_problem_t *problem, prim_plan_t *plan, void ***handles) {
    prim_arena_t *arena = &stream->workspace;
    PRIM_TRY(prim_problem_init(problem, request, false, arena));
    if (problem->features & PRIM_FEATURE_COMPENSATION)
        return PRIM_INVALID("%s: compensation needs a primitive, as an immediate call has no "
                            "argument for it",
                            request->operation->name);
    const size_t bytes = (size_t)problem->slot_count * sizeof **handles;
    *handles = (void **)prim_arena_allocate(arena, bytes);
    if (!*handles) return PRIM_NO_MEMORY("the arguments");
    if (problem->parameters) memset((void *)*handles, 0, bytes);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        PRIM_TRY(bind_side(problem, side, request->side[side].tensors, *handles));
    *plan = (prim_plan_t){.problem = problem, .runs_once = true};
    const prim_impl_t *const *candidate = stream->engine->backend->impls;
    return prim_plan_choose(plan, &candidate, arena);
}

prim_status_t prim_run_immediately(prim_stream_t stream, prim_request_t *request) {
    const char *name = request->operation->name;
    PRIM_REQUIRE(name, stream);
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        if (!request->side[side].tensors)
            return PRIM_INVALID("%s: %s is NULL", name, side == PRIM_SRC ? "src" : "dst");
        request->side[side].engine = stream->engine;
    }
    prim_problem_t problem;
    prim_plan_t plan;
    void **handles;
    const prim_status_t status = plan_call(stream, request, &problem, &plan, &handles);
    if (status == PRIM_SUCCESS) return prim_plan_execute(&plan, stream, handles, nullptr);
    prim_stream_end_call(stream);
    return status;
}

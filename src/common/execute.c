/* Executing a primitive: from a list of arguments to a handle for each slot. */
#include "common/error.h"
#include "common/primitive.h"

#include <inttypes.h>

enum { STACK_SLOTS = 64 };

/* Stands for an argument that came with no handle, so that a repeat of it is still noticed. */
static char no_handle;

/* Dense parameters and scratchpads may be windows, which back ends see as plain handles. */
static prim_status_t get_start_handle(prim_memory_t memory, void **handle) {
    const prim_dim_t offset = memory->md.private_layout.offset;
    *handle = memory->handle;
    if (offset == 0 || !*handle) return PRIM_SUCCESS;
    if (memory->engine->backend->locate || offset * prim_type_bits(memory->md.data_type) % 8 != 0)
        return PRIM_INVALID("its offset of %" PRId64 " elements is not a byte address", offset);
    *handle = (char *)*handle + prim_bytes_floor(offset, memory->md.data_type);
    return PRIM_SUCCESS;
}

static prim_status_t check_engine(prim_memory_t memory, prim_engine_t engine) {
    if (!memory) return PRIM_INVALID("its memory is NULL");
    if (prim_engines_match(memory->engine, engine)) return PRIM_SUCCESS;
    return PRIM_INVALID("its memory is on another engine (%s:%zu) than the primitive's (%s:%zu)",
                        memory->engine->backend->name, memory->engine->index, engine->backend->name,
                        engine->index);
}

static prim_status_t bind_dense_parameter(const prim_problem_t *problem, int slot,
                                          prim_memory_t memory, void **handle) {
    PRIM_TRY(prim_parameter_check_dense_memory(
        &problem->parameters[slot], problem->slots[slot % problem->tensor_count].md, &memory->md));
    return get_start_handle(memory, handle);
}

static inline bool has_slot_descriptor(prim_memory_t memory, const prim_slot_t *slot) {
    return memory->fingerprint == slot->fingerprint &&
           (prim_fingerprint_is_exact(slot->fingerprint) ||
            prim_md_is_equal(&memory->md, slot->md));
}

static prim_status_t bind_slot(const prim_problem_t *problem, int slot, int side,
                               prim_memory_t memory, void **handles) {
    if (handles[slot]) return PRIM_INVALID("the argument is repeated");
    const prim_slot_t *described = &problem->slots[slot];
    void *handle = NULL;
    if (memory || described->first != described->end) {
        PRIM_TRY(check_engine(memory, problem->side_engine[side]));
        handle = memory->handle;
        if (!described->md)
            PRIM_TRY(bind_dense_parameter(problem, slot, memory, &handle));
        else if (!has_slot_descriptor(memory, described))
            return PRIM_INVALID("its memory is %s, but the primitive takes %s",
                                prim_md_get_label(&memory->md).chars,
                                prim_md_get_label(described->md).chars);
    }
    if (!handle && described->first != described->end) return PRIM_INVALID("its handle is NULL");
    handles[slot] = handle ? handle : &no_handle;
    return PRIM_SUCCESS;
}

/* Binds one slot, or that of every tensor of a side. A failure leaves *arg on its tensor. */
static prim_status_t bind_argument(const prim_problem_t *problem, prim_arg_t *arg,
                                   prim_memory_t memory, void **handles) {
    const int given_index = arg->index;
    const bool binds_all = given_index == PRIM_ALL_TENSORS && arg->role != PRIM_DATA;
    const int end = binds_all ? problem->count[arg->side] : given_index + 1;
    bool is_bound = false;
    for (arg->index = binds_all ? 0 : given_index; arg->index < end; arg->index++) {
        const int slot = prim_slot_of_arg(problem, *arg);
        if (slot < 0) continue;
        PRIM_TRY(bind_slot(problem, slot, arg->side, memory, handles));
        is_bound = true;
    }
    arg->index = given_index;
    return is_bound ? PRIM_SUCCESS : PRIM_INVALID("the primitive has no such argument");
}

static prim_status_t bind_scratchpad(const prim_plan_t *plan, prim_memory_t memory, void **handle) {
    const size_t needed = plan->scratchpad.size;
    if (*handle) return PRIM_INVALID("the argument is repeated");
    if (!plan->problem->options.user_scratchpad)
        return PRIM_INVALID("it was given, but the scratchpad mode is library");
    *handle = &no_handle;
    if (needed == 0) return PRIM_SUCCESS;
    PRIM_TRY(check_engine(memory, plan->problem->engine));
    const prim_memory_desc_t *md = &memory->md;
    const size_t size = (size_t)prim_bytes_floor(prim_md_count_elements(md), md->data_type);
    if (size < needed) return PRIM_INVALID("it has %zu bytes, but %zu are needed", size, needed);
    if (!prim_md_is_row_major(md))
        return PRIM_INVALID("%s is not row-major", prim_md_get_label(md).chars);
    if (!memory->handle) return PRIM_INVALID("its handle is NULL");
    return get_start_handle(memory, handle);
}

/* Binds the arguments from `a` on while they are tensors of one side with nothing to look into,
 * as a stack's thousand sources are. Returns the first that is left. */
static int bind_tensors(const prim_problem_t *problem, int a, int nargs,
                        const prim_exec_arg_t *args, void **restrict handles) {
    const int side = args[a].arg >= PRIM_ARG_DST(0), first = prim_tensor_index(problem, side, 0);
    const unsigned first_id = side == PRIM_SRC ? PRIM_ARG_SRC(0) : PRIM_ARG_DST(0),
                   count = (unsigned)problem->count[side];
    const prim_slot_t *slots = problem->slots + first;
    prim_engine_t engine = problem->side_engine[side];
    for (handles += first; a < nargs; a++) {
        const unsigned i = (unsigned)args[a].arg - first_id;
        prim_memory_t memory = args[a].memory;
        if (i >= count || handles[i] || !memory || !has_slot_descriptor(memory, &slots[i]) ||
            memory->engine != engine || !memory->handle)
            break;
        handles[i] = memory->handle;
    }
    return a;
}

static prim_status_t bind_all(const prim_plan_t *plan, int nargs, const prim_exec_arg_t *args,
                              void **restrict handles, void **restrict scratchpad) {
    const prim_problem_t *problem = plan->problem;
    const char *name = problem->operation->name;
    for (int a = 0; a < nargs; a++) {
        a = bind_tensors(problem, a, nargs, args, handles);
        if (a == nargs) break;
        prim_arg_t arg;
        if (prim_arg_decode(args[a].arg, &arg)) {
            if (bind_argument(problem, &arg, args[a].memory, handles) != PRIM_SUCCESS)
                return PRIM_INVALID("%s: %s: %s", name, prim_arg_label(arg).chars,
                                    prim_last_error());
        } else if (args[a].arg != PRIM_ARG_SCRATCHPAD) {
            return PRIM_INVALID("%s: argument %d has the unknown id %#x", name, a, args[a].arg);
        } else if (bind_scratchpad(plan, args[a].memory, scratchpad) != PRIM_SUCCESS) {
            return PRIM_INVALID("%s: the scratchpad: %s", name, prim_last_error());
        }
    }
    if (plan->scratchpad.size == 0)
        *scratchpad = NULL;
    else if (problem->options.user_scratchpad && !*scratchpad)
        return PRIM_INVALID("%s: the scratchpad of %zu bytes is missing", name,
                            plan->scratchpad.size);
    return PRIM_SUCCESS;
}

prim_status_t prim_primitive_execute(prim_primitive_t primitive, prim_stream_t stream, int nargs,
                                     const prim_exec_arg_t *args) {
    PRIM_REQUIRE("execute", primitive);
    PRIM_REQUIRE("execute", stream);
    if (nargs < 0) return PRIM_INVALID("execute: the number of arguments is %d", nargs);
    if (nargs > 0) PRIM_REQUIRE("execute", args);
    const prim_plan_t *plan = &primitive->plan;
    const prim_problem_t *problem = plan->problem;
    if (!prim_engines_match(stream->engine, problem->engine))
        return PRIM_INVALID("%s: the stream is on another engine (%s:%zu) than the primitive's "
                            "(%s:%zu)",
                            problem->operation->name, stream->engine->backend->name,
                            stream->engine->index, problem->engine->backend->name,
                            problem->engine->index);
    void *on_stack[STACK_SLOTS], **handles = on_stack, *scratchpad = NULL;
    const size_t bytes = (size_t)problem->slot_count * sizeof *handles;
    if (problem->slot_count > STACK_SLOTS) {
        handles = prim_arena_allocate(&stream->workspace, bytes);
        if (!handles) return PRIM_NO_MEMORY("the arguments");
    }
    memset(handles, 0, bytes);
    const prim_status_t status = bind_all(plan, nargs, args, handles, &scratchpad);
    if (status == PRIM_SUCCESS) return prim_plan_execute(plan, stream, handles, scratchpad);
    prim_stream_end_call(stream);
    return status;
}

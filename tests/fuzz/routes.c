/* Each buffer is exactly as long as its tensor, so that ASan sees an access beyond it. */
#include "routes.h"

#include "indices.h"
#include "parameters.h"

constexpr size_t MAX_TOTAL_BYTES = 1 << 18;
constexpr int MAX_TENSORS = 64;
constexpr int MAX_ARGUMENTS = MAX_TENSORS * (DATA + 1);

typedef struct {
    const tensor_t *owner;
    const prim_memory_desc_t *md;
    role_t role;
    bool is_written;
    size_t offset, size; /* in the image */
    uint8_t *data, *result;
} argument_t;

typedef struct {
    instance_t *instance;
    uint8_t *image; /* what the arguments hold before a run */
    size_t image_size;
    bool is_refused; /* for an invalid index, which every route must then refuse */
    bool has_indices, has_compensation;
    argument_t *arguments, *end;
} run_t;

/* ---- Buffers ---- */

/* False if the buffer is too large, or reaches below its handle. */
static bool add_argument(run_t *run, const tensor_t *owner, role_t role) {
    const prim_memory_desc_t *md =
        prim_primitive_desc_get_md(run->instance->pd, get_arg_id(owner, role));
    if (!md) return true;
    *run->end++ =
        (argument_t){owner, md, role, is_written_by_library(run->instance->problem, owner, role),
                     .size = prim_memory_desc_get_size(md)};
    run->has_indices |= role == INDICES;
    run->has_compensation |= role == COMPENSATION;
    layout_t layout;
    return layout_read(&layout, md) && layout_get_padded_count(&layout) <= MAX_FUZZED_ELEMENTS &&
           layout.first >= 0 && prim_memory_desc_get_size(md) <= MAX_TOTAL_BYTES;
}

/* In the image, written arguments lie one after another, and any other may lie on an output. */
static bool assign_offsets(run_t *run, input_t *input) {
    const problem_t *problem = run->instance->problem;
    if (problem->tensor_count > MAX_TENSORS) return false;
    for (int role = DATA; role >= 0; role--)
        for (int i = 0; i < problem->tensor_count; i++)
            if (!add_argument(run, &problem->tensors[i], (role_t)role)) return false;
    size_t end = 0;
    for (int is_written = 1; is_written >= 0; is_written--) {
        for (argument_t *a = run->arguments; a < run->end; a++) {
            if (a->is_written != is_written) continue;
            if (!is_written && take_choice(input, 2)) {
                const size_t unit = (size_t)(prim_data_type_get_bits(a->md->data_type) + 7) / 8;
                a->offset =
                    run->arguments[problem->src_count +
                                   take_choice(input, problem->tensor_count - problem->src_count)]
                        .offset;
                a->offset += (size_t)take_choice(input, 256) * unit;
            } else {
                a->offset = end;
                end += (a->size + 7) / 8 * 8;
            }
            if (a->offset + a->size > run->image_size) run->image_size = a->offset + a->size;
        }
    }
    return end <= MAX_TOTAL_BYTES;
}

/* Any bits, or moderate values in the floating-point types; and the problem's own indices. */
static void create_image(run_t *run, bool is_moderate) {
    run->image = require_allocation(malloc(run->image_size + sizeof(uint64_t)));
    for (size_t i = 0; i < run->image_size; i += sizeof(uint64_t)) {
        uint64_t word = hash64(i);
        if (is_moderate) word = (word & 0x83FF83FF83FF83FF) + 0x3F003F003F003F00;
        memcpy(run->image + i, &word, sizeof word);
    }
    for (argument_t *a = run->arguments; a < run->end; a++) {
        const tensor_t *indices = a->owner->parameters[INDICES];
        if (a->role == INDICES && indices && a->size == get_tensor_bytes(indices))
            fill_indices(run->instance->problem, indices, false, run->image + a->offset);
    }
}

static void reset_buffers(const run_t *run) {
    for (argument_t *a = run->arguments; a < run->end; a++)
        memcpy(a->data, run->image + a->offset, a->size);
}

static void require_same_results(const run_t *run) {
    for (argument_t *a = run->arguments; a < run->end; a++)
        REQUIRE(memcmp(a->data, a->result, a->size) == 0);
}

/* ---- Routes ---- */

/* Returns whether the call was accepted. */
static bool execute_primitive(const run_t *run) {
    const instance_t *instance = run->instance;
    prim_engine_t engine = instance->target->engine;
    prim_exec_arg_t args[MAX_ARGUMENTS + 1];
    int count = 0;
    for (argument_t *a = run->arguments; a < run->end; a++) {
        args[count].arg = get_arg_id(a->owner, a->role);
        REQUIRE_OK(prim_memory_create(&args[count++].memory, a->md, engine, a->data));
    }
    if (instance->problem->settings.user_scratchpad &&
        prim_primitive_desc_get_scratchpad_size(instance->pd)) {
        args[count].arg = PRIM_ARG_SCRATCHPAD;
        REQUIRE_OK(prim_memory_create(&args[count++].memory,
                                      prim_primitive_desc_get_md(instance->pd, PRIM_ARG_SCRATCHPAD),
                                      engine, PRIM_MEMORY_ALLOCATE));
    }
    prim_primitive_t primitive;
    REQUIRE_OK(prim_primitive_create(&primitive, instance->pd));
    reset_buffers(run);
    const bool ok =
        is_accepted(prim_primitive_execute(primitive, instance->target->stream, count, args));
    REQUIRE(ok || (run->has_indices && strstr(prim_last_error(), "ind")));
    prim_primitive_destroy(primitive);
    while (count > 0)
        prim_memory_destroy(args[--count].memory);
    return ok;
}

/* On each argument's own buffer, or else at its offset in `shared`. */
static prim_status_t call_immediately(const run_t *run, uint8_t *shared) {
    const problem_t *problem = run->instance->problem;
    call_t call = run->instance->call;
    prim_tensor_t tensors[MAX_TENSORS] = {};
    for (argument_t *a = run->arguments; a < run->end; a++) {
        prim_tensor_t *tensor = &tensors[a->owner->index];
        void *data = shared ? shared + a->offset : a->data;
        if (a->role == DATA) *tensor = (prim_tensor_t){.desc = a->md, .data = data};
        if (a->role == SCALES) tensor->scales = data;
        if (a->role == ZERO_POINTS) tensor->zero_points = data;
        if (a->role != INDICES) continue;
        if (call.indices.desc && a->owner->indexing)
            call.indices.data = data;
        else
            tensor->indices = data;
    }
    call.srcs = tensors;
    call.dsts = tensors + problem->src_count;
    return problem->text.driver->run_immediately(run->instance->target->stream, &call);
}

static void check_workers(const run_t *run, int worker_count) {
    prim_stream_t stream = run->instance->target->stream;
    reset_buffers(run);
    for (int worker = worker_count - 1; worker >= 0; worker--) {
        REQUIRE_OK(prim_stream_set_worker(stream, worker, worker_count));
        REQUIRE(is_accepted(call_immediately(run, nullptr)) != run->is_refused);
    }
    REQUIRE_OK(prim_stream_set_max_threads(stream, 0));
    require_same_results(run);
}

static void check_overlap(const run_t *run) {
    uint8_t *shared = memcpy(require_allocation(malloc(run->image_size + !run->image_size)),
                             run->image, run->image_size);
    if (is_accepted(call_immediately(run, shared))) {
        for (argument_t *a = run->arguments; a < run->end; a++)
            REQUIRE(!a->is_written || memcmp(shared + a->offset, a->result, a->size) == 0);
    } else {
        /* A table on both sides is refused for its indices. */
        REQUIRE(strstr(prim_last_error(), "overlap") ||
                (run->has_indices && strstr(prim_last_error(), "ind")));
        REQUIRE(memcmp(shared, run->image, run->image_size) == 0);
    }
    free(shared);
}

void check_routes(instance_t *instance, input_t *input) {
    argument_t arguments[MAX_ARGUMENTS];
    run_t run = {.instance = instance, .arguments = arguments, .end = arguments};
    const int worker_count = 1 + take_choice(input, 5);
    const bool is_moderate = take_choice(input, 2);
    if (!assign_offsets(&run, input)) return;
    create_image(&run, is_moderate);
    for (argument_t *a = run.arguments; a < run.end; a++)
        a->data = require_allocation(malloc(a->size));
    run.is_refused = !execute_primitive(&run);
    for (argument_t *a = run.arguments; a < run.end; a++) {
        a->result = memcpy(require_allocation(malloc(a->size)), a->data, a->size);
        REQUIRE((a->is_written && !run.is_refused) ||
                memcmp(a->data, run.image + a->offset, a->size) == 0);
    }
    while (is_accepted(prim_primitive_desc_next_impl(instance->pd))) {
        REQUIRE(execute_primitive(&run) != run.is_refused);
        require_same_results(&run);
    }
    /* An immediate call has no argument for compensation. */
    if (!run.has_compensation) {
        check_workers(&run, worker_count);
        check_overlap(&run);
    }
    for (argument_t *a = run.arguments; a < run.end; a++) {
        free(a->data);
        free(a->result);
    }
    free(run.image);
}

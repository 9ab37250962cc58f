/* Concat and stack become oneDNN's concat where it takes their attributes. Everything else is one
 * reorder a move, between strided descriptors or sub-memories. */
#include "onednn.h"

#include "parameters.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdlib.h>

#define MAX_SOURCES 512 /* beyond it, oneDNN's argument ids collide */
#define MAX_ARGS_A_TENSOR (1 + QUANT_ROLE_COUNT)

/* Exported for oneDNN's own benchdnn, and the only way to a tag outside its enumeration. */
dnnl_status_t dnnl_memory_desc_create_with_string_tag(dnnl_memory_desc_t *md, int ndims,
                                                      const dnnl_dims_t dims, dnnl_data_type_t type,
                                                      const char *tag);

typedef struct {
    dnnl_primitive_attr_t attr;
    dnnl_primitive_desc_t pd;
    dnnl_primitive_t primitive;
    int nargs;
    dnnl_exec_arg_t *args;
} step_t;

struct onednn {
    const problem_t *problem;
    uint8_t *const *buffers;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    int step_count;
    step_t *steps;
    arena_t arena;
};

static bool check_status(dnnl_status_t status) {
    return status == dnnl_success || FAIL("oneDNN answers %s", dnnl_status2str(status));
}

static bool find_type(const type_t *type, dnnl_data_type_t *found) {
    static const dnnl_data_type_t types[PRIM_E8M0 + 1] = {
        [PRIM_F64] = dnnl_f64,         [PRIM_F32] = dnnl_f32,         [PRIM_F16] = dnnl_f16,
        [PRIM_BF16] = dnnl_bf16,       [PRIM_F8_E5M2] = dnnl_f8_e5m2, [PRIM_F8_E4M3] = dnnl_f8_e4m3,
        [PRIM_F4_E2M1] = dnnl_f4_e2m1, [PRIM_S32] = dnnl_s32,         [PRIM_S8] = dnnl_s8,
        [PRIM_U8] = dnnl_u8,           [PRIM_S4] = dnnl_s4,           [PRIM_U4] = dnnl_u4};
    *found = types[get_type_id(type)];
    return *found != dnnl_data_type_undef || FAIL("oneDNN lacks %s", type->name);
}

/* ---- Descriptors ---- */

static const char *format_tag(const layout_t *layout, arena_t *arena) {
    int rank = layout->dims.rank;
    int order[PRIM_MAX_NDIMS];
    prim_dim_t keys[PRIM_MAX_NDIMS] = {0};
    /* A dimension of one block shares its stride with the next one out, and goes inside it. */
    for (int d = 0; d < rank; d++)
        keys[d] = 2 * layout->strides[d] + (layout->dims.at[d] > layout_get_block_size(layout, d));
    sort_dims(rank, keys, order);
    char *tag = arena_alloc(arena, (size_t)rank + 1, 1);
    for (int position = 0; position < rank; position++) {
        int d = order[rank - 1 - position];
        tag[position] = (char)((layout_get_block_size(layout, d) > 1 ? 'A' : 'a') + d);
    }
    for (const block_t *block = layout->blocks; block < layout->blocks + layout->nblocks; block++)
        if (block->size > 1)
            tag = arena_printf(arena, "%s%d%c", tag, block->size, 'a' + block->dim);
    return tag;
}

static bool covers_tensor(const layout_t *layout, const dims_t *box, const view_t *view) {
    for (int d = 0; d < box->rank; d++)
        if (view->begin[d] != 0) return false;
    return multiply_dims(box) == multiply_dims(&layout->dims);
}

/* oneDNN requires every tensor of a primitive to have the same rank. */
static layout_t insert_unit_axis(const layout_t *layout, int axis) {
    layout_t result = *layout;
    if (axis == NO_AXIS) return result;
    for (int d = result.dims.rank++; d > axis; d--) {
        result.dims.at[d] = layout->dims.at[d - 1];
        result.strides[d] = layout->strides[d - 1];
    }
    result.dims.at[axis] = 1;
    result.strides[axis] = axis ? layout->strides[axis - 1] : max64(layout->end, 1);
    for (int b = 0; b < result.nblocks; b++)
        result.blocks[b].dim += result.blocks[b].dim >= axis;
    return result;
}

static bool describe_blocked(onednn_t *onednn, const layout_t *layout, dnnl_data_type_t type,
                             const dims_t *box, const view_t *view, dnnl_memory_desc_t *md) {
    for (int d = 0; d < box->rank; d++)
        if (view->step[d] != 1) return FAIL("oneDNN cannot step through a blocked layout");
    if (!check_status(dnnl_memory_desc_create_with_string_tag(
            md, layout->dims.rank, layout->dims.at, type, format_tag(layout, &onednn->arena))))
        return false;
    if (covers_tensor(layout, box, view)) return true;
    dnnl_memory_desc_t parent = *md;
    dnnl_status_t status = dnnl_memory_desc_create_submemory(md, parent, box->at, view->begin);
    dnnl_memory_desc_destroy(parent);
    return check_status(status);
}

/* Adds the view's start to *offset. */
static bool describe_strided(const layout_t *layout, dnnl_data_type_t type, const dims_t *box,
                             const view_t *view, dnnl_memory_desc_t *md, prim_dim_t *offset) {
    dnnl_dims_t strides;
    for (int d = 0; d < box->rank; d++) {
        strides[d] = layout->strides[d] * (box->at[d] > 1 ? view->step[d] : 1);
        *offset += layout->strides[d] * view->begin[d];
        if (strides[d] < 0) return FAIL("oneDNN has no negative strides");
    }
    return check_status(
        dnnl_memory_desc_create_with_strides(md, box->rank, box->at, type, strides));
}

/* Takes over md. */
static bool add_memory(onednn_t *onednn, step_t *step, int arg, dnnl_memory_desc_t md, void *data) {
    dnnl_memory_t memory;
    bool ok = check_status(dnnl_memory_create(&memory, md, onednn->engine, data));
    dnnl_memory_desc_destroy(md);
    if (ok) step->args[step->nargs++] = (dnnl_exec_arg_t){arg, memory};
    return ok;
}

static bool add_quant(onednn_t *onednn, step_t *step, int arg, int index, role_t kind) {
    const tensor_t *tensor = &onednn->problem->tensors[index];
    const quant_t *quant = tensor->quants[kind];
    dnnl_dims_t count = {tensor->parameters[kind]->layout.end};
    dnnl_data_type_t type;
    dnnl_memory_desc_t md;
    return find_type(quant->type, &type) &&
           check_status((kind == SCALES ? dnnl_primitive_attr_set_scales
                                        : dnnl_primitive_attr_set_zero_points)(
               step->attr, arg, (int)get_quant_mask(tensor, kind), quant->groups.rank,
               quant->groups.at, type)) &&
           check_status(dnnl_memory_desc_create_with_tag(&md, 1, count, type, dnnl_a)) &&
           add_memory(onednn, step,
                      arg | (kind == SCALES ? DNNL_ARG_ATTR_SCALES : DNNL_ARG_ATTR_ZERO_POINTS), md,
                      onednn->buffers[tensor->parameters[kind]->slot]);
}

/* Adds a view of a tensor, with its scales and zero points. *md lives as long as the step. */
static bool add_tensor(onednn_t *onednn, step_t *step, int arg, int index, const dims_t *box,
                       const view_t *view, const_dnnl_memory_desc_t *md) {
    const tensor_t *tensor = &onednn->problem->tensors[index];
    layout_t lifted = insert_unit_axis(&tensor->layout, view->missing_axis);
    const layout_t *layout = &lifted;
    if (box->rank < 1 || box->rank > DNNL_MAX_NDIMS) return FAIL("oneDNN has ranks 1 to 12");
    /* 3.13 overruns its stack on these. */
    if (box->rank + layout->nblocks > DNNL_MAX_NDIMS)
        return FAIL("oneDNN has too few dimensions for these blocks");
    dnnl_data_type_t type;
    dnnl_memory_desc_t created;
    prim_dim_t offset = layout->offset;
    if (!find_type(tensor->type, &type) ||
        !(layout->nblocks ? describe_blocked(onednn, layout, type, box, view, &created)
                          : describe_strided(layout, type, box, view, &created, &offset)) ||
        !add_memory(onednn, step, arg, created,
                    onednn->buffers[index] + count_bytes(tensor->type, offset)) ||
        !check_status(dnnl_memory_get_memory_desc(step->args[step->nargs - 1].memory, md)))
        return false;
    for (role_t kind = 0; kind < QUANT_ROLE_COUNT; kind++) {
        if (!tensor->quants[kind]) continue;
        if (get_quant_mask(tensor, kind) &&
            (!covers_tensor(layout, box, view) || view->missing_axis != NO_AXIS))
            return FAIL("oneDNN has no views of scales or zero points");
        if (!add_quant(onednn, step, arg, index, kind)) return false;
    }
    return true;
}

/* ---- Primitives ---- */

static bool begin_step(onednn_t *onednn, int tensor_count, step_t **step) {
    *step = &onednn->steps[onednn->step_count++];
    (*step)->args = arena_alloc(&onednn->arena, (size_t)tensor_count * MAX_ARGS_A_TENSOR,
                                sizeof(dnnl_exec_arg_t));
    const settings_t *settings = &onednn->problem->settings;
    float beta = settings->beta;
    if (!settings->quant_count[SCALES] && !settings->quant_count[ZERO_POINTS] && beta == 0)
        return true;
    if (!check_status(dnnl_primitive_attr_create(&(*step)->attr))) return false;
    if (beta == 0) return true;
    dnnl_post_ops_t post_ops = NULL;
    bool ok = check_status(dnnl_post_ops_create(&post_ops)) &&
              check_status(dnnl_post_ops_append_sum(post_ops, beta, 0, dnnl_data_type_undef)) &&
              check_status(dnnl_primitive_attr_set_post_ops((*step)->attr, post_ops));
    dnnl_post_ops_destroy(post_ops);
    return ok;
}

static bool add_reorder(onednn_t *onednn, const move_t *move) {
    step_t *step;
    const_dnnl_memory_desc_t src;
    const_dnnl_memory_desc_t dst;
    return begin_step(onednn, 2, &step) &&
           add_tensor(onednn, step, DNNL_ARG_SRC, move->src, &move->box, &move->src_view, &src) &&
           add_tensor(onednn, step, DNNL_ARG_DST, move->dst, &move->box, &move->dst_view, &dst) &&
           check_status(dnnl_reorder_primitive_desc_create(&step->pd, src, onednn->engine, dst,
                                                           onednn->engine, step->attr)) &&
           check_status(dnnl_primitive_create(&step->primitive, step->pd));
}

static bool add_concat(onednn_t *onednn) {
    const problem_t *problem = onednn->problem;
    int n = problem->src_count;
    const_dnnl_memory_desc_t mds[MAX_SOURCES + 1];
    step_t *step;
    if (!begin_step(onednn, n + 1, &step)) return false;
    for (int i = 0; i < n; i++) {
        move_t move = problem->text.driver->move(problem, i);
        if (!add_tensor(onednn, step, DNNL_ARG_MULTIPLE_SRC + i, i, &move.box, &move.src_view,
                        &mds[i]))
            return false;
    }
    view_t identity_view = create_identity_view();
    return add_tensor(onednn, step, DNNL_ARG_DST, n, &problem->tensors[n].layout.dims,
                      &identity_view, &mds[n]) &&
           check_status(dnnl_concat_primitive_desc_create(&step->pd, onednn->engine, mds[n], n,
                                                          problem->axis, mds, step->attr)) &&
           check_status(dnnl_primitive_create(&step->primitive, step->pd));
}

static bool can_use_concat(const problem_t *problem) {
    const settings_t *settings = &problem->settings;
    bool suits = (problem->text.driver->features & JOINS) && settings->beta == 0 &&
                 !settings->quant_count[ZERO_POINTS] &&
                 !problem->tensors[problem->src_count].quants[SCALES];
    for (int i = 0; suits && i < problem->src_count; i++) {
        const tensor_t *src = &problem->tensors[i];
        suits = src->type == problem->tensors[0].type &&
                !(src->quants[SCALES] && src->quants[SCALES]->mask);
    }
    return suits;
}

static bool check_parameters(const problem_t *problem) {
    for (int slot = problem->tensor_count; slot < problem->argument_count; slot++) {
        const tensor_t *parameter = problem->arguments[slot];
        if (parameter->role == INDICES) return FAIL("oneDNN has no indices");
        if (parameter->is_written) return FAIL("oneDNN's public API computes no scales or sums");
        if (parameter->origin != FLATTENED) return FAIL("oneDNN has no layouts of scales");
        if (parameter->role == ZERO_POINTS && !is_integer(parameter->type))
            return FAIL("oneDNN has no floating-point zero points");
    }
    return true;
}

static bool add_steps(onednn_t *onednn) {
    const problem_t *problem = onednn->problem;
    const driver_t *driver = problem->text.driver;
    if (driver->features & EXPANDS) return FAIL("oneDNN has no %s", driver->name);
    if (!check_parameters(problem)) return false;
    if (problem->src_count > MAX_SOURCES)
        return FAIL("oneDNN takes at most %d sources", MAX_SOURCES);
    if (problem->settings.truncate || !problem->settings.saturate)
        return FAIL("oneDNN has no choice of rounding or saturation");
    /* Its concat can crash on an empty output, which needs no step. */
    if (can_use_concat(problem) && problem->tensors[problem->src_count].layout.end > 0)
        return add_concat(onednn);
    for (int i = 0; i < problem->move_count; i++) {
        move_t move = driver->move(problem, i);
        if (multiply_dims(&move.box) > 0 && !add_reorder(onednn, &move)) return false;
    }
    return true;
}

bool onednn_is_built(void) {
    return true;
}

onednn_t *onednn_open(void) {
    onednn_t *onednn = require_allocation(calloc(1, sizeof *onednn));
    if (check_status(dnnl_engine_create(&onednn->engine, dnnl_cpu, 0)) &&
        check_status(
            dnnl_stream_create(&onednn->stream, onednn->engine, dnnl_stream_default_flags)))
        return onednn;
    onednn_destroy(onednn);
    return NULL;
}

bool onednn_prepare(onednn_t *onednn, const problem_t *problem, uint8_t *const *buffers) {
    onednn->problem = problem;
    onednn->buffers = buffers;
    onednn->steps = arena_alloc(&onednn->arena, (size_t)problem->move_count, sizeof(step_t));
    return add_steps(onednn);
}

bool onednn_run(onednn_t *onednn, int64_t times) {
    for (int64_t i = 0; i < times; i++)
        for (const step_t *step = onednn->steps; step < onednn->steps + onednn->step_count; step++)
            if (!check_status(dnnl_primitive_execute(step->primitive, onednn->stream, step->nargs,
                                                     step->args)))
                return false;
    return check_status(dnnl_stream_wait(onednn->stream));
}

void onednn_release(onednn_t *onednn) {
    while (onednn->step_count) {
        const step_t *step = &onednn->steps[--onednn->step_count];
        for (int i = 0; i < step->nargs; i++)
            dnnl_memory_destroy(step->args[i].memory);
        dnnl_primitive_destroy(step->primitive);
        dnnl_primitive_desc_destroy(step->pd);
        dnnl_primitive_attr_destroy(step->attr);
    }
    arena_free(&onednn->arena);
}

void onednn_destroy(onednn_t *onednn) {
    if (!onednn) return;
    onednn_release(onednn);
    dnnl_stream_destroy(onednn->stream);
    dnnl_engine_destroy(onednn->engine);
    free(onednn);
}

bool onednn_clear_cache(void) {
    int capacity;
    return check_status(dnnl_get_primitive_cache_capacity(&capacity)) &&
           check_status(dnnl_set_primitive_cache_capacity(0)) &&
           check_status(dnnl_set_primitive_cache_capacity(capacity));
}

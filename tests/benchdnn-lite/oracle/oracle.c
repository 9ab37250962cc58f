#include "oracle.h"

#include "move_visitor.h"
#include "parameters.h"
#include "scale_rules.h"

#include <stdlib.h>

/* ---- Conversion ---- */

static bool has_real_zero_points(const tensor_t *tensor) {
    const tensor_t *zero_points = tensor->parameters[ZERO_POINTS];
    return zero_points && zero_points->type->kind == KIND_FLOAT;
}

/* To dst; or, where that is NULL, to f32 with the source's attributes alone. */
static conversion_t create_conversion(const settings_t *settings, const tensor_t *src,
                                      const tensor_t *dst) {
    bool has_scales = src->parameters[SCALES] || (dst && dst->parameters[SCALES]);
    bool has_zero_points = src->parameters[ZERO_POINTS] || (dst && dst->parameters[ZERO_POINTS]);
    return (conversion_t){.src = src->type,
                          .dst = dst ? dst->type : get_type(PRIM_F32),
                          .computes = has_scales || has_zero_points || settings->beta != 0,
                          .truncate = settings->truncate,
                          .saturate = settings->saturate,
                          .beta = settings->beta,
                          .has_real_parameters = has_scales || has_real_zero_points(src)};
}

/* A padding row has the value 0, whatever the source's scales and zero points. */
static inline operands_t load_source_operands(const tile_t *tile, int k) {
    operands_t operands = {.src_scale = 1, .dst_scale = 1};
    if (tile->is_src_padding) return operands;
    const accessor_t *zero_points = &tile->quants[SRC][ZERO_POINTS];
    operands.src = load_tile_element(&tile->data[SRC], k);
    operands.src_scale = load_tile_quant(&tile->quants[SRC][SCALES], k);
    if (zero_points->type->kind == KIND_FLOAT)
        operands.src_real_zero_point = load_tile_quant(zero_points, k);
    else
        operands.src_zero_point = (int64_t)load_tile_quant(zero_points, k);
    return operands;
}

static void convert_tile(const tile_t *tile, void *context) {
    const conversion_t *conversion = context;
    const accessor_t *dst = &tile->data[DST];
    const int bits = dst->type->bits;
    if (!conversion->computes && conversion->src == conversion->dst && !tile->is_src_padding) {
        for (int k = 0; k < tile->size; k++)
            store_element(dst->data, bits, dst->offsets[k], load_tile_element(&tile->data[SRC], k));
        return;
    }
    for (int k = 0; k < tile->size; k++) {
        operands_t operands = load_source_operands(tile, k);
        operands.old_dst = load_tile_element(dst, k);
        operands.dst_scale = load_tile_quant(&tile->quants[DST][SCALES], k);
        operands.dst_zero_point = (int64_t)load_tile_quant(&tile->quants[DST][ZERO_POINTS], k);
        store_element(dst->data, bits, dst->offsets[k], convert(conversion, &operands));
    }
}

/* ---- Zeros ---- */

static void write_zeros(const layout_t *layout, const dims_t *box, const view_t *view, int bits,
                        uint8_t *data) {
    index_map_t index_map = {layout, view, nullptr};
    iterator_t iterator;
    iterator_begin(&iterator, box, 2, (index_map_t[]){index_map, index_map});
    while (iterator_next_tile(&iterator))
        for (int k = 0; k < iterator.size; k++)
            store_element(data, bits, iterator.offsets[0][k], 0);
}

static void zero_layout_padding(const layout_t *layout, int bits, uint8_t *data) {
    dims_t box = layout_get_padded_dims(layout);
    for (int d = 0; d < box.rank; d++) {
        view_t view = create_identity_view();
        view.begin[d] = layout->dims.at[d];
        box.at[d] -= layout->dims.at[d];
        write_zeros(layout, &box, &view, bits, data);
        box.at[d] = layout->dims.at[d];
    }
}

void oracle_zero_padding(const problem_t *problem, uint8_t *const *buffers) {
    for (int slot = 0; slot < problem->argument_count; slot++) {
        const tensor_t *tensor = problem->arguments[slot];
        const layout_t *layout = &tensor->layout;
        /* Outside the rows that its indices select, a table stays as it was. */
        if (!tensor->is_written || problem->tensors[tensor->index].indexing) continue;
        zero_layout_padding(layout, tensor->type->bits, buffers[slot]);
        bool is_view = tensor->origin == GIVEN_BY_STRIDES || layout->offset != 0;
        if (tensor->type->bits == 4 && layout->end % 2 != 0 && !is_view &&
            tensor->origin != FLATTENED)
            store_element(buffers[slot], 4, layout->end, 0);
    }
}

/* ---- Scale rules ---- */

typedef struct {
    value_range_t range;
    prim_dim_t last_index_number; /* plus 1, so that 0 is a group that no move has reached */
    prim_dim_t zero_point_offset;
    double zero_point;
} group_t;

typedef struct {
    conversion_t to_f32;
    group_t *groups; /* by the offset of their scale */
} reduction_t;

static void reduce_tile(const tile_t *tile, void *context) {
    const reduction_t *reduction = context;
    const accessor_t *zero_points = &tile->quants[DST][ZERO_POINTS];
    for (int k = 0; k < tile->size; k++) {
        group_t *group = &reduction->groups[get_element_offset(&tile->quants[DST][SCALES], k)];
        /* Of equal dst indices, only the last one's row counts. */
        if (group->last_index_number > tile->dst_index_number + 1) continue;
        if (group->last_index_number <= tile->dst_index_number)
            *group = (group_t){.last_index_number = tile->dst_index_number + 1,
                               .zero_point_offset = get_element_offset(zero_points, k),
                               .zero_point = load_tile_quant(zero_points, k)};
        operands_t operands = load_source_operands(tile, k);
        uint64_t bits = convert(&reduction->to_f32, &operands);
        extend_range(&group->range, (float)number_to_double(reduction->to_f32.dst, bits));
    }
}

static void store_group(const problem_t *problem, const tensor_t *dst, const group_t *group,
                        prim_dim_t offset, uint8_t *const *buffers) {
    const tensor_t *scales = dst->parameters[SCALES];
    const tensor_t *zero_points = dst->parameters[ZERO_POINTS];
    const scale_rule_t rule = {problem->settings.scale_rule, problem->settings.min_amax, dst->type,
                               scales->type};
    uint64_t bits = compute_scale(&rule, &group->range, group->zero_point);
    store_element(buffers[scales->slot], scales->type->bits, offset, bits);
    if (!zero_points || !zero_points->is_written) return;
    double zero_point =
        compute_zero_point(&rule, &group->range, (float)number_to_double(scales->type, bits));
    store_element(buffers[zero_points->slot], zero_points->type->bits, group->zero_point_offset,
                  number_from_double(zero_points->type, zero_point));
}

/* The moves from first_move up to end_move are those into dst. */
static void compute_scales(const problem_t *problem, const tensor_t *dst, int first_move,
                           int end_move, uint8_t *const *buffers) {
    prim_dim_t group_count = dst->parameters[SCALES]->layout.end;
    reduction_t reduction = {
        .groups = require_allocation(calloc((size_t)group_count + 1, sizeof(group_t)))};
    for (int i = first_move; i < end_move; i++) {
        move_t move = problem->text.driver->move(problem, i);
        const tensor_t *src = move.src == NO_SOURCE ? dst : &problem->tensors[move.src];
        reduction.to_f32 = create_conversion(&problem->settings, src, nullptr);
        visit_move(problem, &move, buffers, reduce_tile, &reduction);
    }
    for (prim_dim_t offset = 0; offset < group_count; offset++)
        if (reduction.groups[offset].last_index_number > 0)
            store_group(problem, dst, &reduction.groups[offset], offset, buffers);
    free(reduction.groups);
}

/* ---- Compensation ---- */

static void compute_compensation(const problem_t *problem, const tensor_t *dst,
                                 uint8_t *const *buffers) {
    static const int32_t factors[] = {[PRIM_COMPENSATION_S8S8] = -128,
                                      [PRIM_COMPENSATION_ZERO_POINT] = -1};
    const tensor_t *compensation = dst->parameters[COMPENSATION];
    if (compensation->layout.end == 0) return;
    const int8_t *weights = (const int8_t *)buffers[dst->slot];
    uint32_t *sums = (uint32_t *)buffers[compensation->slot] + compensation->layout.offset;
    memset(sums, 0, (size_t)compensation->layout.dims.at[0] * sizeof *sums);
    for (int kind = 0; kind < COMPENSATION_KIND_COUNT; kind++) {
        layout_t layout = get_compensation_layout(problem, dst, (prim_compensation_t)kind);
        if (layout.end == 0) continue;
        view_t view = create_identity_view();
        iterator_t iterator;
        iterator_begin(&iterator, &dst->layout.dims, 2,
                       (index_map_t[]){{&dst->layout, &view, nullptr}, {&layout, &view, nullptr}});
        while (iterator_next_tile(&iterator))
            for (int k = 0; k < iterator.size; k++)
                sums[iterator.offsets[1][k]] +=
                    (uint32_t)(factors[kind] * weights[iterator.offsets[0][k]]);
    }
}

static void compute_output(const problem_t *problem, const tensor_t *dst, int first_move,
                           int end_move, uint8_t *const *buffers) {
    if (dst->parameters[SCALES] && dst->parameters[SCALES]->is_written)
        compute_scales(problem, dst, first_move, end_move, buffers);
    for (int i = first_move; i < end_move; i++) {
        move_t move = problem->text.driver->move(problem, i);
        if (move.src == NO_SOURCE) {
            write_zeros(&dst->layout, &move.box, &move.dst_view, dst->type->bits,
                        buffers[dst->slot]);
            continue;
        }
        conversion_t conversion =
            create_conversion(&problem->settings, &problem->tensors[move.src], dst);
        visit_move(problem, &move, buffers, convert_tile, &conversion);
    }
    if (dst->parameters[COMPENSATION]) compute_compensation(problem, dst, buffers);
}

bool oracle_compute(const problem_t *problem, uint8_t *const *buffers) {
    /* A single output has all the moves, and several have one each. */
    int dst_count = problem->tensor_count - problem->src_count;
    for (int i = 0; i < dst_count; i++)
        compute_output(problem, &problem->tensors[problem->src_count + i], i,
                       dst_count == 1 ? problem->move_count : i + 1, buffers);
    return true;
}

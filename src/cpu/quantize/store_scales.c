#include "cpu/quantize/store_scales.h"

#include "cpu/element.h"
#include "cpu/indexed/index_check.h"

static prim_dim_t get_offset(const prim_group_parameter_t *parameter, prim_dim_t group,
                             prim_dim_t row) {
    return parameter->origin + prim_offset_map_apply(parameter->by_group, group) +
           prim_offset_map_apply(parameter->by_row, row);
}

void prim_store_scales(const prim_scale_groups_t *groups, void *const *handles,
                       const prim_value_range_t *ranges, prim_dim_t first, prim_dim_t end) {
    const prim_scale_formula_t *formula = &groups->formula;
    PRIM_ASSUME(prim_type_bits(formula->scale_type) <= 32);
    const int zero_point_type = formula->zero_point_type;
    void *zero_points = handles[groups->zero_points.slot];
    for (prim_dim_t group = first; group < end; group++) {
        const prim_dim_t row =
            groups->indices
                ? prim_load_row(groups->indices, handles,
                                prim_offset_map_apply(groups->index_number_by_group, group))
                : 0;
        if (row < 0) continue;
        const prim_dim_t zero_point_offset = get_offset(&groups->zero_points, group, row);
        int32_t zero_point = 0;
        if (formula->rule == PRIM_SCALES_SIGNED_MAX && zero_point_type)
            zero_point = (int32_t)prim_decode_integer(
                prim_element_load(zero_points, zero_point_offset, prim_type_bits(zero_point_type)),
                zero_point_type);
        const uint32_t scale = prim_compute_scale(formula, ranges[group], zero_point);
        prim_element_store(handles[groups->scales.slot], get_offset(&groups->scales, group, row),
                           prim_type_bits(formula->scale_type), scale);
        if (formula->rule == PRIM_SCALES_MIN_MAX)
            prim_element_store(zero_points, zero_point_offset, prim_type_bits(zero_point_type),
                               prim_compute_zero_point(formula, ranges[group], scale));
    }
}

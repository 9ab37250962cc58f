#include "common/parameter.h"

#include "common/error.h"
#include "common/integer.h"

#include <inttypes.h>

static bool is_in_mask(const prim_parameter_t *parameter, int d) {
    return (uint32_t)parameter->mask >> d & 1;
}

static prim_dim_t get_declared_group_size(const prim_parameter_t *parameter, int ndims, int d) {
    const int g = d - (ndims - parameter->ngroups);
    return g >= 0 ? parameter->groups[g] : 1;
}

prim_dim_t prim_parameter_get_group_size(const prim_parameter_t *parameter,
                                         const prim_memory_desc_t *md, int d) {
    const prim_dim_t extent = prim_max(md->dims[d], 1);
    if (!is_in_mask(parameter, d)) return extent;
    return prim_min(get_declared_group_size(parameter, md->ndims, d), extent);
}

prim_dim_t prim_parameter_get_extent(const prim_parameter_t *parameter,
                                     const prim_memory_desc_t *md, int d) {
    if (!is_in_mask(parameter, d)) return 1;
    const prim_dim_t group_size = get_declared_group_size(parameter, md->ndims, d);
    return group_size == 1 ? md->dims[d] : prim_ceil_div(md->dims[d], group_size);
}

static prim_dim_t count_values_from(const prim_parameter_t *parameter, const prim_memory_desc_t *md,
                                    int first_dimension) {
    prim_dim_t count = 1;
    for (int d = first_dimension; d < md->ndims; d++)
        count *= prim_parameter_get_extent(parameter, md, d);
    return count;
}

prim_dim_t prim_parameter_count(const prim_parameter_t *parameter, const prim_memory_desc_t *md) {
    return count_values_from(parameter, md, 0);
}

static bool has_exact_shape(const prim_parameter_t *parameter, const prim_memory_desc_t *md,
                            const prim_memory_desc_t *values) {
    if (values->ndims != md->ndims) return false;
    for (int d = 0; d < md->ndims; d++)
        if (values->dims[d] != prim_parameter_get_extent(parameter, md, d)) return false;
    return true;
}

static prim_label_t get_shape_label(const prim_parameter_t *parameter,
                                    const prim_memory_desc_t *md) {
    prim_dim_t extents[PRIM_MAX_NDIMS];
    for (int d = 0; d < md->ndims; d++)
        extents[d] = prim_parameter_get_extent(parameter, md, d);
    return prim_dims_get_label(md->ndims, extents);
}

prim_status_t prim_parameter_check(const prim_parameter_t *parameter,
                                   const prim_memory_desc_t *md) {
    if (parameter->mask != PRIM_MASK_ALL && (uint64_t)(uint32_t)parameter->mask >> md->ndims)
        return PRIM_INVALID("mask %d has bits past rank %d", parameter->mask, md->ndims);
    if (parameter->ngroups > md->ndims)
        return PRIM_INVALID("%d groups are more than rank %d", parameter->ngroups, md->ndims);
    for (int d = md->ndims - parameter->ngroups; d < md->ndims; d++) {
        const prim_dim_t group_size = get_declared_group_size(parameter, md->ndims, d);
        if (!is_in_mask(parameter, d) && group_size > 1 && group_size < md->dims[d])
            return PRIM_INVALID("dimension %d has groups of %" PRId64 ", but is not in mask %d", d,
                                group_size, parameter->mask);
    }
    if (parameter->layout && !has_exact_shape(parameter, md, parameter->layout))
        return PRIM_INVALID("the layout is %s, but the mask and groups give %s values",
                            prim_md_get_label(parameter->layout).chars,
                            get_shape_label(parameter, md).chars);
    return PRIM_SUCCESS;
}

void prim_parameter_get_group_axis(const prim_parameter_t *parameter, const prim_memory_desc_t *md,
                                   int d, prim_axis_t *axis) {
    axis->nblocks = 0;
    if (prim_parameter_get_extent(parameter, md, d) <= 1)
        axis->stride = 0;
    else if (parameter->layout)
        prim_md_get_axis(parameter->layout, d, axis);
    else
        axis->stride = count_values_from(parameter, md, d + 1);
}

void prim_parameter_axis(const prim_parameter_t *parameter, const prim_memory_desc_t *md, int d,
                         prim_axis_t *axis) {
    if (parameter->axes) {
        *axis = parameter->axes[d];
        return;
    }
    prim_parameter_get_group_axis(parameter, md, d, axis);
    const prim_dim_t group_size = prim_parameter_get_group_size(parameter, md, d);
    if (group_size > 1 && group_size < md->dims[d])
        axis->blocks[axis->nblocks++] = (prim_level_t){.size = group_size, .stride = 0};
}

/* Compares the extents other than 1. */
static bool has_squeezed_shape(const prim_parameter_t *parameter, const prim_memory_desc_t *md,
                               const prim_memory_desc_t *values) {
    int d = 0;
    for (int v = 0; v < values->ndims; v++) {
        if (values->dims[v] == 1) continue;
        prim_dim_t extent = 1;
        while (extent == 1 && d < md->ndims)
            extent = prim_parameter_get_extent(parameter, md, d++);
        if (extent != values->dims[v]) return false;
    }
    return true;
}

prim_status_t prim_parameter_check_dense_memory(const prim_parameter_t *parameter,
                                                const prim_memory_desc_t *md,
                                                const prim_memory_desc_t *memory_md) {
    const prim_dim_t count = prim_parameter_count(parameter, md);
    const bool has_valid_shape =
        memory_md->ndims <= 1 ||
        (memory_md->ndims == md->ndims ? has_exact_shape(parameter, md, memory_md)
                                       : has_squeezed_shape(parameter, md, memory_md));
    if (memory_md->data_type == parameter->type && prim_md_count_elements(memory_md) == count &&
        has_valid_shape && (prim_md_is_row_major(memory_md) || count == 0))
        return PRIM_SUCCESS;
    return PRIM_INVALID("its memory is %s, but the primitive takes row-major %s %s, or a vector of "
                        "%" PRId64,
                        prim_md_get_label(memory_md).chars,
                        prim_data_type_get_name(parameter->type),
                        get_shape_label(parameter, md).chars, count);
}

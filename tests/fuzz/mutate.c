#include "mutate.h"

/* Extreme numbers wrap around, and the library has to notice. */
static int64_t add_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t multiply_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static int64_t take_maybe_extreme(input_t *input, int64_t usual) {
    return take_choice(input, 4) == 3 ? take_extreme(input) : usual;
}

/* A descriptor's public description, which prim_memory_desc_init_by_blocks takes back. */
typedef struct {
    prim_dim_t dims[PRIM_MAX_NDIMS], strides[PRIM_MAX_NDIMS], block_sizes[PRIM_MAX_BLOCKS], offset;
    int block_count, block_dims[PRIM_MAX_BLOCKS];
} description_t;

static void mutate_layout(prim_memory_desc_t *md, input_t *input) {
    enum { REVERSE, STRIDE, OFFSET, BLOCK_SIZE, MUTATION_COUNT };
    description_t layout = {.offset = prim_memory_desc_get_offset(md)};
    if (!is_accepted(prim_memory_desc_get_strides(md, layout.strides))) return;
    REQUIRE_OK(prim_memory_desc_get_blocks(md, &layout.block_count, layout.block_sizes,
                                           layout.block_dims));
    memcpy(layout.dims, md->dims, sizeof layout.dims);
    const int d = take_choice(input, md->ndims);
    switch (take_choice(input, MUTATION_COUNT)) {
    case REVERSE:
        layout.offset = add_wrapping(
            layout.offset, multiply_wrapping(layout.strides[d], max64(layout.dims[d], 1) - 1));
        layout.strides[d] = multiply_wrapping(layout.strides[d], -1);
        break;
    case STRIDE: layout.strides[d] = take_maybe_extreme(input, take_choice(input, 64)); break;
    case OFFSET: layout.offset = take_maybe_extreme(input, take_choice(input, 5)); break;
    default: layout.block_sizes[take_choice(input, layout.block_count)] = take_extreme(input);
    }
    if (is_accepted(prim_memory_desc_init_by_blocks(md, md->ndims, layout.dims, md->data_type,
                                                    layout.strides, layout.block_count,
                                                    layout.block_sizes, layout.block_dims)))
        is_accepted(prim_memory_desc_set_offset(md, layout.offset));
}

static void convert_to_window(prim_memory_desc_t *md, const char *tag, input_t *input) {
    prim_dim_t parent_dims[PRIM_MAX_NDIMS];
    prim_dim_t offsets[PRIM_MAX_NDIMS] = {};
    prim_dim_t dims[PRIM_MAX_NDIMS];
    memcpy(dims, md->dims, sizeof dims);
    memcpy(parent_dims, md->dims, sizeof dims);
    for (int count = 1 + take_choice(input, 3); count > 0; count--) {
        const int d = take_choice(input, md->ndims);
        offsets[d] = take_maybe_extreme(input, take_choice(input, 17));
        parent_dims[d] = add_wrapping(add_wrapping(dims[d], offsets[d]), take_choice(input, 3));
    }
    prim_memory_desc_t parent;
    if (is_accepted(
            prim_memory_desc_init_by_tag(&parent, md->ndims, parent_dims, md->data_type, tag)))
        is_accepted(prim_memory_desc_init_submemory(md, &parent, dims, offsets));
}

/* In one tensor; or in all, so that their shapes may still agree. */
static void mutate_extent(instance_t *instance, int index, input_t *input) {
    const problem_t *problem = instance->problem;
    const bool changes_all = take_choice(input, 4) != 0;
    const int d = take_choice(input, instance->operands[index].md.ndims);
    const prim_dim_t extent = take_extreme(input);
    for (int i = changes_all ? 0 : index; i < (changes_all ? problem->tensor_count : index + 1);
         i++) {
        prim_memory_desc_t *md = &instance->operands[i].md;
        prim_dim_t dims[PRIM_MAX_NDIMS];
        memcpy(dims, md->dims, sizeof dims);
        dims[d] = extent;
        is_accepted(prim_memory_desc_init_by_tag(md, md->ndims, dims, md->data_type,
                                                 problem->tensors[i].tag));
    }
}

static void mutate_parameter(instance_t *instance, input_t *input) {
    settings_t *settings = &instance->problem->settings;
    dims_t *lists[] = {&settings->begin, &settings->step, &settings->before, &settings->after,
                       &settings->repeats};
    const int choice = take_choice(input, COUNT_OF(lists) + 1);
    if (choice == COUNT_OF(lists))
        instance->call.axis = (int)take_extreme(input);
    else
        lists[choice]->at[take_choice(input, lists[choice]->rank)] = take_extreme(input);
    /* Without a dst, the library derives one from the new parameters. */
    if (take_choice(input, 2) &&
        instance->problem->text.driver->features & (HAS_BORDERS | HAS_REPEATS))
        instance->call.dst_mds = nullptr;
}

static void mutate_attribute(instance_t *instance, int index, input_t *input) {
    if (!instance->call.attr) REQUIRE_OK(prim_primitive_attr_create(&instance->call.attr));
    prim_primitive_attr_t attr = instance->call.attr;
    const tensor_t *tensor = &instance->problem->tensors[index];
    const prim_memory_desc_t *md = &instance->operands[index].md;
    const role_t role = (role_t)take_choice(input, DATA + 1);
    const int mask = (int)take_maybe_extreme(input, take_choice(input, 256));
    if (role < QUANT_ROLE_COUNT) {
        prim_dim_t groups[3];
        for (int g = 0; g < COUNT_OF(groups); g++)
            groups[g] = take_maybe_extreme(input, 1 + take_choice(input, 33));
        const int group_count = take_choice(input, COUNT_OF(groups) + 1);
        is_accepted(
            (role == SCALES ? prim_primitive_attr_set_scales : prim_primitive_attr_set_zero_points)(
                attr, tensor->arg, mask, group_count, groups,
                PRIM_F64 + take_choice(input, PRIM_E8M0)));
    } else if (role == INDICES) {
        const tensor_t *indices = tensor->parameters[INDICES];
        const int axis = (int)take_maybe_extreme(input, take_choice(input, 4));
        is_accepted(prim_primitive_attr_set_indices(
            attr, tensor->arg, indices ? &instance->operands[indices->slot].md : md, axis, mask,
            instance->call.index_mode));
    } else if (role == COMPENSATION) {
        is_accepted(
            prim_primitive_attr_set_compensation(attr, tensor->arg, PRIM_COMPENSATION_S8S8, mask));
    } else {
        is_accepted(prim_primitive_attr_set_beta(attr, (float)take_choice(input, 9) * 0.25F));
    }
}

void mutate_call(instance_t *instance, input_t *input) {
    enum { WINDOW, LAYOUT, EXTENT, PARAMETER, ATTRIBUTE, MUTATION_COUNT };
    const problem_t *problem = instance->problem;
    /* Outputs are few and come last, so count from the end. */
    const int index =
        problem->tensor_count - 1 - take_choice(input, (int)min64(problem->tensor_count, 256));
    prim_memory_desc_t *md = &instance->operands[index].md;
    switch (take_choice(input, MUTATION_COUNT)) {
    case WINDOW: convert_to_window(md, problem->tensors[index].tag, input); break;
    case LAYOUT: mutate_layout(md, input); break;
    case EXTENT: mutate_extent(instance, index, input); break;
    case PARAMETER: mutate_parameter(instance, input); break;
    default: mutate_attribute(instance, index, input);
    }
}

#include "cpu/quantize/tile_reducer.h"

#include "common/integer.h"
#include "common/memory_desc.h"
#include "cpu/element.h"
#include "cpu/kernels/kernel_table.h"

/* A shorter contiguous loop fills no vector, so a longer loop takes its place in the buffer. */
constexpr prim_dim_t MIN_CONTIGUOUS_EXTENT = 8;

typedef struct {
    int count;
    prim_reduction_loop_t loops[PRIM_MAX_LOOPS];
    int nest_index[PRIM_MAX_LOOPS]; /* until they are merged */
} loop_list_t;

static void list_loops_in_source_order(loop_list_t *list, const prim_nest_t *nest) {
    list->count = nest->loop_count;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        int i = l;
        for (; i > 0 && prim_abs(list->loops[i - 1].src_stride) > prim_abs(loop->stride[PRIM_SRC]);
             i--) {
            list->loops[i] = list->loops[i - 1];
            list->nest_index[i] = list->nest_index[i - 1];
        }
        list->loops[i] = (prim_reduction_loop_t){loop->extent, loop->stride[PRIM_SRC],
                                                 (int)loop->stride[PRIM_DST_SCALES]};
        list->nest_index[i] = l;
    }
}

static void move_to_front(loop_list_t *list, int index) {
    const prim_reduction_loop_t loop = list->loops[index];
    const int nest_index = list->nest_index[index];
    for (; index > 0; index--) {
        list->loops[index] = list->loops[index - 1];
        list->nest_index[index] = list->nest_index[index - 1];
    }
    list->loops[0] = loop;
    list->nest_index[0] = nest_index;
}

static void merge_contiguous_loops(loop_list_t *list) {
    int count = 0;
    for (int l = 0; l < list->count; l++) {
        const prim_reduction_loop_t loop = list->loops[l];
        prim_reduction_loop_t *inner = count > 0 ? &list->loops[count - 1] : nullptr;
        if (inner && loop.src_stride == inner->extent * inner->src_stride &&
            loop.group_stride == inner->extent * inner->group_stride)
            inner->extent *= loop.extent;
        else
            list->loops[count++] = loop;
    }
    list->count = count;
}

/* The length of the source's contiguous runs that lie within one group, or else that do not. */
static prim_dim_t get_contiguous_extent(const prim_nest_t *nest) {
    prim_dim_t extent = 1;
    bool is_over_groups = false;
    for (int l = 0; l < nest->loop_count; l++) {
        const prim_loop_t *loop = &nest->loops[l];
        if (loop->stride[PRIM_SRC] != extent) continue;
        if (extent > 1 && (is_over_groups || loop->stride[PRIM_DST_SCALES] != 0)) break;
        is_over_groups = loop->stride[PRIM_DST_SCALES] != 0;
        extent *= loop->extent;
        l = -1;
    }
    return extent;
}

bool prim_reduction_needs_buffer(const prim_nest_t *nest, bool is_alone) {
    const uint8_t *type = nest->transfer.conversion.type;
    if ((type[PRIM_SRC] != PRIM_F32 && type[PRIM_SRC] != PRIM_F16 && type[PRIM_SRC] != PRIM_BF16) ||
        type[PRIM_SRC_ZERO_POINTS] || (type[PRIM_SRC_SCALES] && !is_alone))
        return true;
    for (int l = 0; l < nest->loop_count; l++)
        if (nest->loops[l].stride[PRIM_SRC_SCALES] != 0 || nest->loops[l].stride[PRIM_SRC] == 0)
            return true;
    return get_contiguous_extent(nest) < MIN_CONTIGUOUS_EXTENT;
}

/* Plans the conversion into the buffer, and gives the listed loops the buffer's strides. */
static prim_status_t plan_buffer(prim_tile_reducer_t *reducer, const prim_cpu_t *cpu,
                                 const prim_nest_t *tile, loop_list_t *list,
                                 prim_subplan_options_t options, prim_arena_t *arena) {
    int longest = 0;
    for (int l = 1; l < list->count; l++)
        if (list->loops[l].extent > list->loops[longest].extent) longest = l;
    if (list->count > 0 && list->loops[0].extent < MIN_CONTIGUOUS_EXTENT)
        move_to_front(list, longest);
    prim_nest_t nest;
    prim_nest_copy(&nest, tile);
    nest.transfer.conversion = prim_get_rule_input_conversion(nest.transfer.conversion);
    nest.offset[PRIM_DST] = nest.offset[PRIM_DST_SCALES] = nest.offset[PRIM_DST_ZERO_POINTS] = 0;
    prim_dim_t buffer_stride = 1;
    for (int l = 0; l < list->count; l++) {
        prim_dim_t *stride = nest.loops[list->nest_index[l]].stride;
        stride[PRIM_DST] = list->loops[l].src_stride = buffer_stride;
        stride[PRIM_DST_SCALES] = stride[PRIM_DST_ZERO_POINTS] = 0;
        buffer_stride *= list->loops[l].extent;
    }
    prim_subplan_t *subplan = prim_arena_allocate(arena, sizeof *subplan);
    if (!subplan) return PRIM_NO_MEMORY("the plan");
    reducer->to_buffer = subplan;
    options.caller_buffer_bytes += PRIM_MAX_BUFFERED_ELEMENTS * (int)sizeof(float);
    return prim_subplan_init(subplan, cpu, &nest, options, arena);
}

/* Takes the window's one or two loops from the front of the list, and returns how many. */
static int describe_window(prim_range_window_t *window, const loop_list_t *list) {
    int taken_count = 0;
    window->length = window->row_count = 1;
    if (list->count > 0 && list->loops[0].src_stride == 1) {
        window->length = list->loops[0].extent;
        window->group_stride = list->loops[0].group_stride;
        window->has_column_groups = window->group_stride != 0;
        taken_count++;
    }
    if (taken_count == list->count) return taken_count;
    const prim_reduction_loop_t *rows = &list->loops[taken_count];
    if (window->has_column_groups && rows->group_stride != 0) return taken_count;
    window->row_count = rows->extent;
    window->pitch = prim_bytes_floor(rows->src_stride, window->type);
    if (!window->has_column_groups) window->group_stride = rows->group_stride;
    return taken_count + 1;
}

prim_status_t prim_plan_tile_reducer(prim_tile_reducer_t *reducer, const prim_cpu_t *cpu,
                                     const prim_nest_t *tile, bool needs_buffer, int rule,
                                     prim_subplan_options_t options, prim_arena_t *arena) {
    const uint8_t *type = tile->transfer.conversion.type;
    *reducer = (prim_tile_reducer_t){.window = {.type = needs_buffer ? PRIM_F32 : type[PRIM_SRC],
                                                .reads_signs = !prim_rule_reads_only_amax(rule)}};
    loop_list_t list; /* too large to clear */
    list_loops_in_source_order(&list, tile);
    if (needs_buffer) {
        PRIM_TRY(plan_buffer(reducer, cpu, tile, &list, options, arena));
    } else {
        reducer->src_offset = tile->offset[PRIM_SRC];
        reducer->scale_type = type[PRIM_SRC_SCALES];
        reducer->scale_offset = tile->offset[PRIM_SRC_SCALES];
    }
    merge_contiguous_loops(&list);
    const int taken_count = describe_window(&reducer->window, &list);
    const prim_isa_t *isa = cpu->isa;
    while (isa->narrower &&
           isa->vector_bytes > prim_bytes_floor(reducer->window.length, reducer->window.type))
        isa = isa->narrower;
    reducer->kernels = isa->range_kernels;
    reducer->loop_count = list.count - taken_count;
    for (int l = taken_count; l < list.count; l++)
        list.loops[l].src_stride = prim_bytes_floor(list.loops[l].src_stride, reducer->window.type);
    reducer->loops = prim_arena_copy(arena, list.loops + taken_count,
                                     (size_t)reducer->loop_count * sizeof *list.loops);
    return reducer->loops ? PRIM_SUCCESS : PRIM_NO_MEMORY("the plan");
}

static void reduce_loops(const prim_tile_reducer_t *reducer, int level, const char *values,
                         prim_tile_groups_t *groups, int first_group) {
    if (level == 0) {
        reducer->kernels->reduce(&reducer->window, values, groups, first_group);
        return;
    }
    const prim_reduction_loop_t loop = reducer->loops[level - 1];
    for (prim_dim_t i = 0; i < loop.extent; i++)
        reduce_loops(reducer, level - 1, values + i * loop.src_stride, groups,
                     first_group + (int)(i * loop.group_stride));
}

/* Not inlined, so that the buffer is off the stack while the tile is converted. */
[[gnu::noinline]] static void reduce_through_buffer(const prim_tile_reducer_t *reducer,
                                                    char *const *base, const prim_dim_t *offset,
                                                    prim_tile_groups_t *groups) {
    alignas(PRIM_CACHE_LINE) float buffer[PRIM_MAX_BUFFERED_ELEMENTS];
    char *buffer_base[PRIM_OPERANDS];
    prim_dim_t buffer_offset[PRIM_OPERANDS];
    memcpy(buffer_base, base, sizeof buffer_base);
    memcpy(buffer_offset, offset, sizeof buffer_offset);
    buffer_base[PRIM_DST] = (char *)buffer;
    buffer_offset[PRIM_DST] = 0;
    prim_subplan_run(reducer->to_buffer, buffer_base, buffer_offset, 0, 1);
    reduce_loops(reducer, reducer->loop_count, (const char *)buffer, groups, 0);
}

void prim_reduce_tile(const prim_tile_reducer_t *reducer, char *const *base,
                      const prim_dim_t *offset, prim_tile_groups_t *groups, int group_count) {
    if (reducer->to_buffer) {
        reduce_through_buffer(reducer, base, offset, groups);
        return;
    }
    reduce_loops(reducer, reducer->loop_count,
                 base[PRIM_SRC] +
                     prim_bytes_floor(reducer->src_offset + offset[PRIM_SRC], reducer->window.type),
                 groups, 0);
    if (!reducer->scale_type) return;
    PRIM_ASSUME(prim_type_bits(reducer->scale_type) <= 32);
    const uint64_t bits =
        prim_element_load(base[PRIM_SRC_SCALES], reducer->scale_offset + offset[PRIM_SRC_SCALES],
                          prim_type_bits(reducer->scale_type));
    reducer->kernels->multiply(groups, group_count,
                               prim_decode_float((uint32_t)bits, reducer->scale_type));
}

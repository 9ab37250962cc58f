#include "cpu/planner/interleave.h"

#include "cpu/planner/shuffle_masks.h"
#include "cpu/planner/tiling.h"

/* A nest's loops by their role. A short innermost row loop may be folded into the lanes, as the
 * outer dimension of a two-dimensional block is. */
typedef struct {
    const prim_nest_t *nest;
    const prim_loop_t *columns, *folded, *rows, *planes;
} entry_t;

typedef struct {
    const prim_cpu_planner_t *planner;
    int side; /* of the subtensors */
    bool is_folded;
    bool is_swapped; /* the outer row loop is the rows, and the inner one the planes */
    int count;
    entry_t entries[PRIM_MAX_LANES];
} builder_t;

static const prim_loop_t unit_loop = {.extent = 1};

static bool is_padding(const entry_t *entry) {
    return prim_transfer_is_padding(&entry->nest->transfer);
}

/* Of the subtensors: it is the joined tensor that is converted, as rows. */
static int get_lane_bytes(const builder_t *builder, const entry_t *entry) {
    return prim_get_operand_bits(entry->nest, is_padding(entry) ? PRIM_DST : builder->side) / 8;
}

/* Each lane is a contiguous row of its own tensor, as a transpose needs. */
static bool is_planar(const builder_t *builder, const entry_t *entry) {
    return is_padding(entry) || entry->rows->stride[builder->side] == 1;
}

/* A plain copy's few adjacent lanes can move as one wider lane, such as a pair of f16. */
static bool is_packed(const builder_t *builder, const entry_t *entry) {
    const prim_dim_t bytes = entry->columns->extent * get_lane_bytes(builder, entry);
    return bytes <= 8 && prim_is_power_of_two(bytes) &&
           entry->columns->stride[builder->side] == 1 &&
           entry->rows->stride[builder->side] == entry->columns->extent &&
           prim_conversion_is_copy(&entry->nest->transfer.conversion);
}

/* Fills in the next entry, and returns whether an interleave can have it. */
static bool read_entry(builder_t *builder, const prim_column_view_t *view) {
    const int joined_side = !builder->side, first_row = builder->is_folded;
    entry_t *entry = &builder->entries[builder->count];
    if (view->row_loop_count <= first_row || view->row_loop_count > first_row + 2) return false;
    *entry = (entry_t){view->nest, view->columns, first_row ? view->row_loops[0] : &unit_loop,
                       view->row_loops[first_row],
                       view->row_loop_count > first_row + 1 ? view->row_loops[first_row + 1]
                                                            : &unit_loop};
    if (builder->is_swapped) {
        entry->rows = view->row_loops[1];
        entry->planes = view->row_loops[0];
    }
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (entry->rows->stride[operand] != 0 || entry->planes->stride[operand] != 0) return false;
    const prim_dim_t pitch = view->row_loops[0]->stride[joined_side];
    const int lane_bytes = get_lane_bytes(builder, entry);
    if (entry->rows->extent < builder->planner->tuning->min_interleave_rows ||
        entry->columns->extent >= pitch || entry->columns->extent * lane_bytes >= PRIM_CACHE_LINE ||
        lane_bytes == 0 || prim_get_operand_bits(view->nest, joined_side) < 8 ||
        (joined_side == PRIM_SRC && prim_conversion_has_beta(&view->nest->transfer.conversion)) ||
        prim_nest_may_be_in_place(view->nest))
        return false;
    if (builder->is_folded)
        return is_planar(builder, entry) && pitch <= PRIM_MAX_LANES / entry->folded->extent;
    if (builder->is_swapped)
        return is_planar(builder, entry) && pitch * lane_bytes >= 2 * PRIM_LANE_BYTES;
    /* A shuffle would gather a transposed source element by element. */
    const bool is_transposed = entry->planes->stride[builder->side] == 1 &&
                               entry->planes->extent * lane_bytes >= PRIM_LANE_BYTES;
    return is_planar(builder, entry) || is_packed(builder, entry) ||
           (joined_side == PRIM_DST && !is_transposed && pitch <= PRIM_WIDEST_VECTOR / lane_bytes);
}

/* Folding, or else swapping, lets a transpose follow the loop along which the subtensors are
 * contiguous. The first entry decides. */
static bool read_first_entry(builder_t *builder, const prim_column_view_t *view) {
    const bool is_transposed =
        view->row_loop_count > 1 && view->row_loops[1]->stride[builder->side] == 1;
    builder->is_swapped = false;
    builder->is_folded = is_transposed;
    if (is_transposed && read_entry(builder, view)) return true;
    builder->is_folded = false;
    builder->is_swapped = is_transposed;
    if (is_transposed && read_entry(builder, view)) return true;
    builder->is_swapped = false;
    return read_entry(builder, view);
}

static bool accept_entry(const void *context, const prim_interleave_t *interleave,
                         const prim_column_view_t *next) {
    builder_t *builder = *(builder_t *const *)context;
    if (!(builder->count == 0 ? read_first_entry : read_entry)(builder, next)) return false;
    /* Leading padding has no types, so a copy must follow it. */
    if (builder->count == 1 && is_padding(&builder->entries[0]) && is_padding(&builder->entries[1]))
        return false;
    /* Stop at the usual width, unless that would leave too few lanes for the next interleave. */
    const prim_dim_t pitch = next->row_loops[0]->stride[!builder->side];
    const prim_dim_t usual_count = builder->planner->tuning->usual_interleave_lanes;
    const bool takes_rest =
        pitch - prim_max(interleave->column_count, usual_count) < PRIM_LANE_BYTES;
    if (interleave->column_count + next->columns->extent >
        prim_min(takes_rest ? PRIM_MAX_LANES : usual_count, pitch))
        return false;
    builder->count++;
    return true;
}

/* The elements in each lane. */
static int find_packing(const builder_t *builder) {
    const entry_t *first = builder->entries;
    for (const entry_t *entry = first; entry < first + builder->count; entry++)
        if (!is_packed(builder, entry) || entry->columns->extent != first->columns->extent)
            return 1;
    return (int)first->columns->extent;
}

/* Calls for each lane, in the joined tensor's order. */
#define FOR_EACH_LANE(builder, packing)                                                            \
    for (prim_dim_t fold = 0; fold < (builder)->entries->folded->extent; fold++)                   \
        for (const entry_t *entry = (builder)->entries;                                            \
             entry < (builder)->entries + (builder)->count; entry++)                               \
            for (prim_dim_t column = 0; column < entry->columns->extent; column += (packing))

static prim_dim_t get_lane_offset(const entry_t *entry, int operand, prim_dim_t fold,
                                  prim_dim_t column) {
    return entry->nest->offset[operand] + fold * entry->folded->stride[operand] +
           column * entry->columns->stride[operand];
}

static void list_lanes(const builder_t *builder, prim_lane_table_t *table, int packing) {
    const int side = builder->side;
    const prim_dim_t bytes = table->lane_bytes / packing;
    prim_lane_t *lane = table->lanes;
    FOR_EACH_LANE(builder, packing) {
        *lane++ =
            (prim_lane_t){is_padding(entry) ? PRIM_ZERO_LANE : entry->nest->transfer.slot[side],
                          get_lane_offset(entry, side, fold, column) * bytes,
                          entry->rows->stride[side] * bytes, entry->planes->stride[side] * bytes};
    }
}

static prim_status_t list_parameter(const builder_t *builder, prim_lane_table_t *table,
                                    int operand) {
    prim_lane_value_t values[PRIM_MAX_LANES], *value = values;
    bool differs = false;
    FOR_EACH_LANE(builder, 1) {
        const prim_transfer_t *transfer = &entry->nest->transfer;
        *value = (prim_lane_value_t){transfer->slot[operand], transfer->conversion.type[operand],
                                     get_lane_offset(entry, operand, fold, column)};
        differs |= value->slot != values->slot || value->offset != values->offset;
        value++;
    }
    if (!differs) return PRIM_SUCCESS;
    table->parameters[operand] = prim_arena_copy(builder->planner->arena, values,
                                                 (size_t)table->lane_count * sizeof *values);
    return table->parameters[operand] ? PRIM_SUCCESS : PRIM_NO_MEMORY("the plan");
}

static prim_status_t find_shuffle(const builder_t *builder, prim_lane_table_t *table,
                                  int scalar_move_count) {
    prim_lane_t bytes[PRIM_WIDEST_VECTOR];
    prim_shuffle_pattern_t pattern = {.bytes = bytes,
                                      .byte_count = table->lane_count * table->lane_bytes,
                                      .scalar_move_count = scalar_move_count,
                                      .repeat_count = builder->entries->rows->extent,
                                      .is_interleave = true,
                                      .isa = builder->planner->isa,
                                      .max_term_count = PRIM_MAX_TERMS};
    for (int b = 0; b < pattern.byte_count; b++) {
        bytes[b] = table->lanes[b / table->lane_bytes];
        bytes[b].offset += b % table->lane_bytes;
    }
    for (; pattern.isa && !table->shuffle; pattern.isa = prim_get_narrower_shuffle_isa(pattern.isa))
        PRIM_TRY(prim_find_shuffle(&pattern, builder->planner->arena, &table->shuffle));
    return PRIM_SUCCESS;
}

/* Leaves *result alone where the nests are better off apart. */
static prim_status_t make_lane_table(const builder_t *builder, prim_dim_t column_count,
                                     const prim_lane_table_t **result) {
    const prim_cpu_planner_t *planner = builder->planner;
    const entry_t *first = builder->entries;
    const int joined_side = !builder->side, few_terms = planner->tuning->few_shuffle_terms;
    const int packing = builder->is_folded ? 1 : find_packing(builder);
    const int lane_count = (int)column_count / packing;
    const int lane_bytes = packing * get_lane_bytes(builder, first);
    const int row_bytes = lane_count * lane_bytes;
    /* A few outputs are better shuffled out one by one. */
    bool may_transpose = row_bytes >= PRIM_LANE_BYTES ||
                         lane_count > (joined_side == PRIM_SRC ? few_terms : PRIM_UNROLLED_TERMS);
    int move_count = 0;
    for (const entry_t *entry = first; entry < first + builder->count; entry++) {
        may_transpose &= packing > 1 || is_planar(builder, entry);
        move_count += entry->columns->stride[builder->side] == 1 ? 1 : (int)entry->columns->extent;
    }
    move_count *= (int)first->folded->extent;
    const prim_dim_t row_count = first->rows->extent * first->planes->extent;
    const bool may_shuffle =
        joined_side == PRIM_DST && prim_shuffle_pays(planner, 1, row_count * move_count) &&
        column_count == first->rows->stride[joined_side] &&
        row_bytes <= planner->isa->vector_bytes &&
        (!may_transpose || builder->count * first->folded->extent <=
                               (row_bytes % PRIM_LANE_BYTES ? PRIM_UNROLLED_TERMS : few_terms));
    if ((!may_transpose && !may_shuffle) ||
        lane_count * row_count < planner->tuning->min_interleave_count)
        return PRIM_SUCCESS;
    prim_lane_table_t *table = prim_arena_allocate(
        planner->arena, sizeof *table + (size_t)lane_count * sizeof *table->lanes);
    if (!table) return PRIM_NO_MEMORY("the plan");
    *table = (prim_lane_table_t){
        .side = builder->side, .lane_count = lane_count, .lane_bytes = lane_bytes};
    list_lanes(builder, table, packing);
    if (may_shuffle) PRIM_TRY(find_shuffle(builder, table, move_count));
    if (!table->shuffle && !may_transpose) return PRIM_SUCCESS;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (first->nest->transfer.conversion.type[operand])
            PRIM_TRY(list_parameter(builder, table, operand));
    *result = table;
    return PRIM_SUCCESS;
}

static void make_nest(const entry_t *first, const prim_lane_table_t *table, prim_dim_t column_count,
                      prim_nest_t *nest) {
    const int side = table->side;
    memcpy(nest, first->nest, offsetof(prim_nest_t, loops));
    if (is_padding(first)) nest->transfer = first[1].nest->transfer;
    nest->offset[side] = 0;
    nest->loop_count = 3;
    prim_loop_t *lanes = &nest->loops[0], *rows = lanes + 1, *planes = lanes + 2;
    *lanes = (prim_loop_t){.extent = column_count};
    lanes->stride[!side] = 1;
    lanes->kind[side] = PRIM_LOOP_NEXT_TENSOR;
    *rows = *first->rows;
    rows->stride[side] = 1;
    *planes = *first->planes;
    planes->stride[side] = 0;
    planes->kind[side] = PRIM_LOOP_NEXT_PLANE;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        if (!table->parameters[operand]) continue;
        uint8_t *type = &nest->transfer.conversion.type[operand];
        *type = (uint8_t)prim_get_native_parameter_type(*type);
        nest->offset[operand] = 0;
        lanes->stride[operand] = 1;
    }
}

prim_status_t prim_cpu_fuse_interleave(const prim_cpu_planner_t *planner,
                                       const prim_nest_node_t *first, int *count,
                                       const prim_lane_table_t **lane_table, prim_nest_t *nest) {
    builder_t builder, *context = &builder; /* too large to clear */
    builder.planner = planner;
    builder.side = !planner->joined_side;
    builder.count = 0;
    const prim_interleave_t interleave =
        prim_find_interleave(first, &(prim_interleave_filter_t){.max_count = PRIM_MAX_LANES,
                                                                .joined_side = planner->joined_side,
                                                                .accepts = accept_entry,
                                                                .context = &context,
                                                                .allows_merged_padding = true,
                                                                .allows_leading_padding = true});
    *count = interleave.count > 1 ? interleave.count : 1;
    *lane_table = nullptr;
    if (interleave.count < 2) return PRIM_SUCCESS;
    const prim_loop_t *folded = builder.entries->folded;
    if (builder.is_folded && interleave.column_count != folded->stride[planner->joined_side])
        return PRIM_SUCCESS;
    const prim_dim_t column_count = interleave.column_count * folded->extent;
    PRIM_TRY(make_lane_table(&builder, column_count, lane_table));
    if (*lane_table) make_nest(builder.entries, *lane_table, column_count, nest);
    return PRIM_SUCCESS;
}

#include "cpu/planner/planner.h"

#include "cpu/planner/shuffle_masks.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"
#include "cpu/runtime/task_iterator.h"

typedef enum : uint8_t {
    BATCH,
    SHARED_BYTES,
    CONVERSION,
    NIBBLE_COPY,
    INTERLEAVE_COPY,
    NARROW_COPY,       /* of elements narrower than a 128-bit lane */
    SMALL_NARROW_COPY, /* with too few of them for a shuffle's tables to pay */
    RUN_COPY,          /* and padding */
    NEST_CLASS_COUNT
} nest_class_t;

typedef struct {
    const char *name;
    prim_strategy_t *build;
    prim_tier_t tier;
} strategy_row_t;

/* The first row that accepts a nest plans it. The last row of each class accepts all. */
/* clang-format off */
static const strategy_row_t *const strategies[NEST_CLASS_COUNT] = {
    [BATCH] = (const strategy_row_t[]){
        {"staged interleave",         prim_cpu_plan_staged_interleave,    PRIM_LAST_TIER}},
    [SHARED_BYTES] = (const strategy_row_t[]){
        {"peeled rows",               prim_cpu_plan_peeled_rows,          PRIM_FIRST_TIER},
        {"slabs",                     prim_cpu_plan_slabs,                PRIM_FIRST_TIER},
        {"serial",                    prim_cpu_plan_serial,               PRIM_LAST_TIER}},
    [CONVERSION] = (const strategy_row_t[]){
        {"repeated conversion",       prim_cpu_plan_repeated_conversion,  PRIM_FIRST_TIER},
        {"convert long rows",         prim_cpu_plan_convert_rows,         PRIM_FIRST_TIER},
        {"unpack",                    prim_cpu_plan_unpack,               PRIM_FIRST_TIER},
        {"tiled conversion",          prim_cpu_plan_tiled_conversion,     PRIM_FIRST_TIER},
        {"convert short rows",        prim_cpu_plan_convert_rows,         PRIM_LAST_TIER},
        {"per-element convert",       prim_cpu_plan_convert_elements,     PRIM_LAST_TIER}},
    [NIBBLE_COPY] = (const strategy_row_t[]){
        {"convert long rows",         prim_cpu_plan_convert_rows,         PRIM_FIRST_TIER},
        {"nibble transpose",          prim_cpu_plan_nibble_transpose,     PRIM_FIRST_TIER},
        {"tiled nibble copy",         prim_cpu_plan_tiled_nibble_copy,    PRIM_FIRST_TIER},
        {"per-element nibbles",       prim_cpu_plan_nibble_elements,      PRIM_LAST_TIER}},
    [INTERLEAVE_COPY] = (const strategy_row_t[]){
        {"interleave shuffle",        prim_cpu_plan_interleave_shuffle,   PRIM_FIRST_TIER},
        {"interleave transpose",      prim_cpu_plan_interleave_transpose, PRIM_LAST_TIER}},
    [NARROW_COPY] = (const strategy_row_t[]){
        {"transpose",                 prim_cpu_plan_transpose,            PRIM_FIRST_TIER},
        {"shuffle",                   prim_cpu_plan_shuffle,              PRIM_FIRST_TIER},
        {"transpose of short source rows", prim_cpu_plan_transpose,       PRIM_SECOND_TIER},
        {"unrolled shuffle",          prim_cpu_plan_shuffle,              PRIM_SECOND_TIER},
        {"transpose of short rows",   prim_cpu_plan_transpose,            PRIM_LAST_TIER},
        {"looped shuffle",            prim_cpu_plan_shuffle,              PRIM_LAST_TIER},
        {"runs",                      prim_cpu_plan_runs,                 PRIM_LAST_TIER}},
    [SMALL_NARROW_COPY] = (const strategy_row_t[]){
        {"transpose of short rows",   prim_cpu_plan_transpose,            PRIM_LAST_TIER},
        {"runs",                      prim_cpu_plan_runs,                 PRIM_LAST_TIER}},
    [RUN_COPY] = (const strategy_row_t[]){
        {"runs",                      prim_cpu_plan_runs,                 PRIM_LAST_TIER}},
};
/* clang-format on */

/* A copy forgets its type: all that matters is which bytes are adjacent. Afterwards the first loop
 * is contiguous on both sides, even if it is a single byte. An interleave's rows stay rows. */
static void rewrite_as_bytes(const prim_pending_nest_t *pending) {
    prim_nest_t *nest = pending->nest;
    prim_loop_t *loops = nest->loops;
    uint8_t *type = nest->transfer.conversion.type;
    const prim_dim_t element_bytes = prim_type_bits(type[PRIM_DST]) / 8;
    const bool has_source = type[PRIM_SRC] != 0;
    if (!pending->lane_table && (nest->loop_count == 0 || loops[0].stride[PRIM_DST] != 1 ||
                                 loops[0].stride[PRIM_SRC] != has_source)) {
        memmove(&loops[1], loops, (size_t)nest->loop_count++ * sizeof *loops);
        loops[0] = (prim_loop_t){.extent = 1, .stride = {has_source, 1}};
    }
    loops[0].extent *= element_bytes;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++) {
        if (type[side]) type[side] = PRIM_U8;
        if (loops[0].kind[side] == PRIM_LOOP_NEXT_TENSOR) continue;
        nest->offset[side] *= element_bytes;
        for (int l = 1; l < nest->loop_count; l++)
            loops[l].stride[side] *= element_bytes;
    }
}

static nest_class_t classify_byte_copy(const prim_cpu_planner_t *planner,
                                       const prim_pending_nest_t *pending) {
    const prim_nest_t *nest = pending->nest;
    const prim_dim_t width = nest->loops[0].extent;
    if (pending->lane_table) return INTERLEAVE_COPY;
    if (width >= PRIM_LANE_BYTES || nest->loop_count == 1 ||
        prim_transfer_is_padding(&nest->transfer))
        return RUN_COPY;
    const prim_loop_t *row = &nest->loops[1];
    const bool is_splat =
        row->stride[PRIM_SRC] == 0 && width * row->extent > planner->isa->vector_bytes / 2;
    const prim_dim_t count = prim_nest_count(nest) / width;
    if (is_splat || count < planner->tuning->min_transpose_count) return RUN_COPY;
    return prim_shuffle_pays(planner, pending->run_count, count) ? NARROW_COPY : SMALL_NARROW_COPY;
}

/* Also rewrites a copy as u4 or as bytes. */
static nest_class_t classify_nest(const prim_cpu_planner_t *planner,
                                  const prim_pending_nest_t *pending) {
    prim_nest_t *nest = pending->nest;
    uint8_t *type = nest->transfer.conversion.type;
    const bool has_nibbles = prim_type_bits(type[PRIM_DST]) == 4;
    if (pending->batch) return BATCH;
    if (has_nibbles && pending->pipeline_depth == 0 && !pending->is_serial &&
        !prim_rows_are_whole_bytes(pending, PRIM_DST))
        return SHARED_BYTES;
    if (type[PRIM_SRC] && !prim_conversion_is_copy(&nest->transfer.conversion)) return CONVERSION;
    if (has_nibbles && (pending->may_have_odd_offsets || !prim_nest_pair_nibbles(nest))) {
        /* As u4, every bit pattern survives being widened. */
        if (type[PRIM_SRC]) type[PRIM_SRC] = type[PRIM_DST] = PRIM_U4;
        return NIBBLE_COPY;
    }
    rewrite_as_bytes(pending);
    return classify_byte_copy(planner, pending);
}

prim_status_t prim_cpu_plan_nest(prim_cpu_planner_t *planner, prim_pending_nest_t *pending) {
    for (;;) {
        for (const strategy_row_t *row = strategies[classify_nest(planner, pending)];; row++) {
            const prim_status_t status = row->build(planner, pending, row->tier);
            if (status == PRIM_SUCCESS) break;
            if (status != PRIM_UNIMPLEMENTED) return status;
            if (planner->decline_log) prim_log_decline(planner, row->name);
        }
        pending = planner->work_list;
        if (!pending) return PRIM_SUCCESS;
        planner->work_list = pending->next;
        if (!pending->lane_table) prim_nest_normalize(pending->nest);
    }
}

prim_task_t *prim_cpu_finish_serial_tasks(prim_cpu_planner_t *planner) {
    for (prim_task_t *task = planner->serial_tasks; task; task = task->next)
        task->grain_size = PRIM_INDIVISIBLE;
    planner->cost += planner->serial_cost;
    return planner->serial_tasks;
}

bool prim_cpu_is_per_element(const prim_cpu_planner_t *planner, prim_dim_t element_count) {
    constexpr prim_dim_t MIN_REPORTED_COUNT = 1024;
    constexpr prim_dim_t MAX_EDGE_FRACTION = 8;
    return planner->scalar_element_count >= MIN_REPORTED_COUNT &&
           planner->scalar_element_count > element_count / MAX_EDGE_FRACTION;
}

/* Narrow patterns, such as interleaves, steps and reversals, as byte shuffles. */
#include "cpu/planner/shuffle_masks.h"
#include "cpu/planner/strategies.h"
#include "cpu/planner/tiling.h"

/* The loops before row_loop make up the pattern. */
static prim_status_t add_shuffle(prim_cpu_planner_t *planner, const prim_pending_nest_t *pending,
                                 const prim_shuffle_t *shuffle, int row_loop) {
    const prim_dim_t bytes = shuffle->pattern_bytes;
    prim_task_t *task = prim_add_task(planner, pending, PRIM_TASK_SHUFFLE, shuffle->kernel,
                                      pending->nest, row_loop, bytes * (2 + shuffle->term_count));
    if (!task) return PRIM_NO_MEMORY("the plan");
    const prim_dim_t repeat_count = task->loops[0].extent;
    task->shuffle = shuffle;
    /* Steps stay aligned only where the pattern divides the vector. */
    task->use_nontemporal_stores =
        pending->use_nontemporal_stores && prim_is_power_of_two(bytes) &&
        prim_rows_suit_nontemporal_stores(pending->nest, row_loop + 1, repeat_count * bytes);
    /* A range that ends inside a row should leave both parts long enough for vectors. */
    constexpr prim_dim_t MIN_PART_REPEATS = 256;
    task->grain_size = prim_min(repeat_count, MIN_PART_REPEATS);
    return PRIM_SUCCESS;
}

/* The pattern is as many leading loops as are dense in dst and fit in a vector, and the next loop
 * must continue it. Returns that loop, or 0. */
static int find_pattern(const prim_nest_t *nest, int vector_bytes, prim_lane_t *bytes, int *count) {
    const prim_loop_t *loops = nest->loops;
    prim_dim_t length;
    const int dense_count = prim_count_dense_loops(nest, PRIM_DST, &length);
    int row = 0;
    bytes[0] = (prim_lane_t){};
    for (*count = 1; row + 1 < dense_count && *count * loops[row].extent <= vector_bytes;
         *count *= (int)loops[row++].extent)
        for (int b = *count; b < *count * loops[row].extent; b++)
            bytes[b] =
                (prim_lane_t){.offset = bytes[b - *count].offset + loops[row].stride[PRIM_SRC]};
    for (int b = 0; b < *count; b++)
        bytes[b].row_stride = loops[row].stride[PRIM_SRC];
    return row;
}

prim_status_t prim_cpu_plan_shuffle(prim_cpu_planner_t *planner, prim_pending_nest_t *pending,
                                    prim_tier_t tier) {
    const int max_term_counts[] = {planner->tuning->few_shuffle_terms, PRIM_UNROLLED_TERMS,
                                   PRIM_MAX_TERMS};
    const prim_nest_t *nest = pending->nest;
    for (const prim_isa_t *isa = planner->isa; isa; isa = prim_get_narrower_shuffle_isa(isa)) {
        prim_lane_t bytes[PRIM_WIDEST_VECTOR];
        prim_shuffle_pattern_t pattern = {
            .bytes = bytes, .isa = isa, .max_term_count = max_term_counts[tier]};
        const int row = find_pattern(nest, isa->vector_bytes, bytes, &pattern.byte_count);
        if (row == 0) return prim_decline_nest(planner, "dst has no contiguous rows");
        pattern.repeat_count = nest->loops[row].extent;
        pattern.scalar_move_count = pattern.byte_count / (int)nest->loops[0].extent;
        const prim_shuffle_t *shuffle;
        PRIM_TRY(prim_find_shuffle(&pattern, planner->arena, &shuffle));
        if (!shuffle) continue;
        PRIM_TRY(prim_improve_locality(planner, pending, row, pattern.byte_count));
        PRIM_TRY(prim_lengthen_calls(planner, pending, row, pattern.byte_count,
                                     planner->tuning->shuffle_call_bytes));
        return add_shuffle(planner, pending, shuffle, row);
    }
    return prim_decline_nest(planner, "it needs too many terms, or longer rows");
}

prim_status_t prim_cpu_plan_interleave_shuffle(prim_cpu_planner_t *planner,
                                               prim_pending_nest_t *pending, prim_tier_t /*tier*/) {
    const prim_shuffle_t *shuffle = pending->lane_table->shuffle;
    if (!shuffle) return prim_decline_nest(planner, "the lanes are too wide, or too many");
    return add_shuffle(planner, pending, shuffle, 1);
}

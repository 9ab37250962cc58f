/* Computed scales. A team of threads finds the range of one group's values. After a barrier it
 * computes the scale and converts, from registers as far as they hold the group. Where a group is
 * too large or too scattered for that, teams only merge their ranges in global memory. */
#ifndef PRIM_GPU_KERNELS_GROUPS_H
#define PRIM_GPU_KERNELS_GROUPS_H

#include "gpu/kernels/rows.h"

#define PRIM_GROUPS(work) PRIM_AT(prim_groups_t, work, PRIM_ROWS_JOB(work)->groups_word)

/* A thread's last loaded vectors, as values. */
typedef struct {
    bool exists;
    prim_location_of_vectors_t location;
    prim_parameter_values_t parameters;
    float values[PRIM_MAX_VALUES];
} prim_chunk_t;

PRIM_INLINE uint32_t prim_get_team_rank(const prim_work_t *work) {
    return work->thread & ((1u << PRIM_GROUPS(work)->team_shift) - 1);
}

PRIM_INLINE void prim_load_chunk(prim_chunk_t *chunk, const prim_work_t *outer_work, uint32_t index,
                                 prim_variant_t variant) {
    const prim_work_t reloaded = prim_reload_job(outer_work, true), *work = &reloaded;
    /* So that the previous chunk's registers are free, also where this one does not exist. */
    const prim_chunk_t empty = {0};
    *chunk = empty;
    const PRIM_TABLE prim_groups_t *groups = PRIM_GROUPS(work);
    const uint32_t team = (work->block * PRIM_THREADS + work->thread) >> groups->team_shift;
    const uint32_t part = PRIM_DIVIDE(team, groups->group_divisor);
    const uint32_t within =
        ((part * groups->chunk_count + index) << groups->team_shift) + prim_get_team_rank(work);
    prim_positions_t positions = prim_start_positions();
    chunk->exists =
        team < groups->team_count && within < groups->slots_per_group &&
        prim_locate_slot(&chunk->location.cursor, work,
                         (team - part * groups->group_count) * groups->slots_per_group + within,
                         &positions, variant) &&
        prim_locate_vectors(&chunk->location, work, variant);
    if (!chunk->exists) return;
    const prim_cursor_t *cursor = &chunk->location.cursor;
    prim_vector_t vectors[PRIM_STEPS];
    prim_load_source(vectors, work, &chunk->location, variant);
    PRIM_FOR(p, PRIM_PARAMETERS) {
        const int operand = PRIM_SRC_SCALES + p;
        if (operand != PRIM_DST_SCALES &&
            (operand != PRIM_DST_ZERO_POINTS || groups->formula.rule != PRIM_SCALES_MIN_MAX))
            prim_load_parameter(chunk->parameters.bits[p], work, cursor, &chunk->location.bounds,
                                operand, variant);
    }
    prim_dequantize(chunk->values, vectors, work, cursor, &chunk->parameters, variant);
}

PRIM_INLINE void prim_find_team_range(prim_chunk_t *chunk, const prim_work_t *work,
                                      prim_variant_t variant) {
    const PRIM_TABLE prim_groups_t *groups = PRIM_GROUPS(work);
    const int lane_count = variant.lane_count;
    /* As signed integers, the largest bits are the positive maximum. As unsigned, the negative. */
    int32_t signed_max = 0;
    uint32_t unsigned_max = 1u << 31;
    /* Chunk 0 comes last and stays: it exists wherever a later one does. */
    PRIM_NO_UNROLL for (uint32_t index = groups->chunk_count; index-- > 0;) {
        prim_load_chunk(chunk, work, index, variant);
        if (!chunk->exists) continue;
        /* Absent lanes are zeros. A scale that changes them makes the group's scale a NaN anyway.
         */
        if (prim_get_operand_type(work, &chunk->location.cursor, PRIM_SRC_ZERO_POINTS, variant)) {
            PRIM_FOR(step, PRIM_STEPS) {
                const uint32_t mask = prim_get_lane_mask(&chunk->location.bounds, step);
                PRIM_FOR(lane, lane_count) if (!(mask >> lane & 1)) chunk->values[PRIM_ELEMENT] = 0;
            }
        }
        PRIM_FOR(i, PRIM_STEPS * lane_count) {
            const uint32_t bits = prim_f32_to_bits(chunk->values[i]);
            signed_max = (int32_t)bits > signed_max ? (int32_t)bits : signed_max;
            unsigned_max = bits > unsigned_max ? bits : unsigned_max;
        }
    }
    prim_value_range_t range = {(uint32_t)signed_max, unsigned_max << 1 >> 1};
    const uint32_t width = prim_min_u32(1u << groups->team_shift, PRIM_WARP_SIZE);
    PRIM_NO_UNROLL for (uint32_t distance = 1; distance < width; distance *= 2) {
        const prim_value_range_t other = {prim_exchange_in_warp(range.positive, distance),
                                          prim_exchange_in_warp(range.negative, distance)};
        range = prim_value_range_merge(range, other);
    }
    ((PRIM_SHARED prim_value_range_t *)work->shared)[work->thread] = range;
}

PRIM_INLINE void prim_merge_global_range(PRIM_GLOBAL uint8_t *ranges, int64_t group,
                                         prim_value_range_t range) {
    PRIM_GLOBAL prim_value_range_t *merged = (PRIM_GLOBAL prim_value_range_t *)ranges + group;
    prim_atomic_max(&merged->positive, range.positive);
    prim_atomic_max(&merged->negative, range.negative);
}

PRIM_INLINE uint32_t prim_encode_scale_as(prim_scale_formula_t formula, float scale, int type) {
    formula.scale_type = (uint8_t)type;
    return prim_encode_scale(&formula, scale);
}

/* With a constant type, the encoding takes a third of the instructions. */
PRIM_INLINE uint32_t prim_encode_group_scale(prim_scale_formula_t formula, float scale) {
    const int type = formula.scale_type;
    return type == PRIM_F32       ? prim_encode_scale_as(formula, scale, PRIM_F32)
           : type == PRIM_E8M0    ? prim_encode_scale_as(formula, scale, PRIM_E8M0)
           : type == PRIM_F8_E4M3 ? prim_encode_scale_as(formula, scale, PRIM_F8_E4M3)
           : type == PRIM_F16     ? prim_encode_scale_as(formula, scale, PRIM_F16)
           : type == PRIM_BF16    ? prim_encode_scale_as(formula, scale, PRIM_BF16)
                                  : prim_encode_scale_as(formula, scale, PRIM_F8_E5M2);
}

PRIM_INLINE void prim_finish_group(prim_chunk_t *chunk, const prim_work_t *work,
                                   prim_variant_t variant) {
    const PRIM_TABLE prim_groups_t *groups = PRIM_GROUPS(work);
    const prim_cursor_t *cursor = &chunk->location.cursor;
    const uint32_t rank = prim_get_team_rank(work);
    if (!chunk->exists) return;
    const PRIM_SHARED prim_value_range_t *ranges =
        (const PRIM_SHARED prim_value_range_t *)work->shared + (work->thread - rank);
    prim_value_range_t range = ranges[0];
    PRIM_NO_UNROLL for (uint32_t other = PRIM_WARP_SIZE; other < 1u << groups->team_shift;
                        other += PRIM_WARP_SIZE) range =
        prim_value_range_merge(range, ranges[other]);
    PRIM_GLOBAL uint8_t *scales = prim_get_base(work, PRIM_DST_SCALES, cursor->tensor);
    if (groups->only_reduces) {
        if (rank == 0) prim_merge_global_range(scales, cursor->offset[PRIM_DST_SCALES], range);
        return;
    }
    const prim_scale_formula_t formula = groups->formula;
    const PRIM_TABLE uint8_t *widths = PRIM_PARAMETERS_OF(work)->bits;
    int32_t zero_points[PRIM_MAX_LANES];
    prim_decode_zero_points(zero_points, work, &chunk->parameters, PRIM_DST_ZERO_POINTS, variant);
    const uint32_t scale = prim_encode_group_scale(
        formula, prim_compute_unrounded_scale(&formula, range, zero_points[0]));
    const bool computes_zero_point = formula.rule == PRIM_SCALES_MIN_MAX;
    const uint32_t zero_point =
        computes_zero_point ? prim_compute_zero_point(&formula, range, scale) : 0;
    if (rank == 0) {
        prim_store_element(scales, cursor->offset[PRIM_DST_SCALES],
                           widths[PRIM_DST_SCALES - PRIM_SRC_SCALES], scale);
        if (computes_zero_point)
            prim_store_element(prim_get_base(work, PRIM_DST_ZERO_POINTS, cursor->tensor),
                               cursor->offset[PRIM_DST_ZERO_POINTS],
                               widths[PRIM_DST_ZERO_POINTS - PRIM_SRC_SCALES], zero_point);
    }
    PRIM_NO_UNROLL for (uint32_t index = 1;; index++) {
        if (chunk->exists) {
            const prim_work_t reloaded = prim_reload_job(work, true);
            prim_vector_t vectors[PRIM_STEPS];
            PRIM_FOR_VALUES {
                PRIM_BITS_OF(&chunk->parameters, PRIM_DST_SCALES)[value] = scale;
                if (computes_zero_point)
                    PRIM_BITS_OF(&chunk->parameters, PRIM_DST_ZERO_POINTS)[value] = zero_point;
            }
            prim_encode_values(vectors, chunk->values, &reloaded, cursor, &chunk->parameters,
                               variant);
            prim_store_results(vectors, &reloaded, &chunk->location, variant);
        }
        if (index == groups->chunk_count) return;
        prim_load_chunk(chunk, work, index, variant);
    }
}

#endif

/* Moves that need no shared memory. A thread loads PRIM_STEPS vectors, converts, and stores. */
#ifndef PRIM_GPU_KERNELS_ROWS_H
#define PRIM_GPU_KERNELS_ROWS_H

#include "gpu/kernels/indices.h"
#include "gpu/kernels/pipeline.h"
#include "gpu/kernels/pipeline_wide.h"

#define PRIM_ROWS_JOB(work) PRIM_AT(prim_rows_job_t, work, 0)

/* Where a thread's vectors are. */
typedef struct {
    prim_cursor_t cursor;
    prim_bounds_t bounds;
    prim_side_access_t side[2];
} prim_location_of_vectors_t;

/* False if the slot has no further position. */
PRIM_INLINE bool prim_locate_slot(prim_cursor_t *cursor, const prim_work_t *work, uint32_t slot,
                                  prim_positions_t *positions, prim_variant_t variant) {
    const PRIM_TABLE prim_rows_job_t *rows = PRIM_ROWS_JOB(work);
    const bool converts = variant.pipeline >= PRIM_PIPELINE_PER_VECTOR;
    *cursor = prim_get_zero_cursor();
    prim_add_terms(cursor, (const PRIM_TABLE prim_term_t *)(rows + 1), rows->job.term_count, slot);
    if (converts && rows->job.parameter_word) prim_locate_parameters(work, cursor, slot);
    prim_wait_for_inputs();
    return !prim_variant_takes_indices(variant, PRIM_DST) || !rows->job.index_word ||
           prim_enter_position(work, positions, cursor, slot, converts ? PRIM_OPERANDS : 2,
                               prim_variant_takes_indices(variant, PRIM_SRC),
                               prim_reads_dst(work, variant));
}

PRIM_INLINE prim_side_access_t prim_get_side_access(const prim_work_t *work,
                                                    const prim_cursor_t *cursor, int side,
                                                    int bits) {
    const PRIM_TABLE prim_rows_job_t *rows = PRIM_ROWS_JOB(work);
    const int64_t offset =
        cursor->offset[side] + (bits == 4 ? prim_get_nibble_origin(work, side) : 0);
    const prim_side_access_t access = {
        prim_add_offset(prim_get_base(work, side, cursor->tensor), offset, bits), (int)offset & 1,
        rows->access[side], rows->steps.stride[side], rows->lane_stride[side]};
    return access;
}

/* From the cursor to the vectors. False if there are none. */
PRIM_INLINE bool prim_locate_vectors(prim_location_of_vectors_t *location, const prim_work_t *work,
                                     prim_variant_t variant) {
    const PRIM_TABLE prim_rows_job_t *rows = PRIM_ROWS_JOB(work);
    const bool converts = variant.pipeline >= PRIM_PIPELINE_PER_VECTOR;
    const int src_bits = converts ? prim_get_bits(work, PRIM_SRC, variant) : 8;
    const int dst_bits = converts ? prim_get_bits(work, PRIM_DST, variant) : 8;
    prim_cursor_t *cursor = &location->cursor;
    location->side[PRIM_DST] = prim_get_side_access(work, cursor, PRIM_DST, dst_bits);
    if (!prim_is_aligned_variant(variant) && rows->realign_mask) {
        const uint32_t bytes =
            (uint32_t)(size_t)location->side[PRIM_DST].address & rows->realign_mask;
        const uint32_t shift = bytes * 8 >> rows->element_shift;
        location->side[PRIM_DST].address -= bytes;
        cursor->offset[PRIM_SRC] -= shift * rows->lane_stride[PRIM_SRC];
        cursor->lane_index -= shift;
        if (variant.pipeline >= PRIM_PIPELINE_PER_LANE && rows->job.parameter_word) {
            /* A slot may be left with no lanes, and so with no parameters to load. */
            if ((int32_t)cursor->lane_index >= (int32_t)rows->lane_extent) return false;
            PRIM_FOR(p, PRIM_PARAMETERS)
            cursor->offset[PRIM_SRC_SCALES + p] -=
                (int32_t)shift * PRIM_PARAMETERS_OF(work)->lane_stride[p];
        }
    }
    location->side[PRIM_SRC] = prim_get_side_access(work, cursor, PRIM_SRC, src_bits);
    if (prim_is_aligned_variant(variant))
        location->side[PRIM_SRC].access = location->side[PRIM_DST].access = PRIM_ACCESS_VECTOR;
    if (cursor->is_padding) location->side[PRIM_SRC].access = PRIM_ACCESS_NONE;
    const prim_bounds_t bounds = {PRIM_COUNT_STEPS(rows->steps, cursor->step_index),
                                  !prim_is_aligned_variant(variant) &&
                                      rows->job.flags & PRIM_JOB_IS_RAGGED,
                                  cursor->lane_index,
                                  rows->lane_extent,
                                  rows->lane_index_step,
                                  rows->min_lane_count};
    location->bounds = bounds;
    return true;
}

PRIM_INLINE void prim_load_source(prim_vector_t *vectors, const prim_work_t *work,
                                  prim_location_of_vectors_t *location, prim_variant_t variant) {
    const int lane_count = variant.lane_count;
    prim_side_access_t *src = &location->side[PRIM_SRC];
    src->access =
        prim_choose_access(&location->bounds, src->access, lane_count, PRIM_ROWS_JOB(work)->margin);
    PRIM_DISPATCH_BITS(
        prim_get_bits(work, PRIM_SRC, variant), lane_count,
        prim_load_vectors(vectors, src, &location->bounds, lane_count, constant_bits));
}

PRIM_INLINE void prim_store_results(prim_vector_t *vectors, const prim_work_t *work,
                                    const prim_location_of_vectors_t *location,
                                    prim_variant_t variant) {
    const int lane_count = variant.lane_count;
    PRIM_DISPATCH_BITS(prim_get_bits(work, PRIM_DST, variant), lane_count,
                       prim_store_vectors(vectors, &location->side[PRIM_DST], &location->bounds,
                                          lane_count, constant_bits));
}

PRIM_INLINE void prim_convert_and_store(prim_vector_t *vectors, const prim_work_t *work,
                                        const prim_location_of_vectors_t *location,
                                        const prim_parameter_values_t *parameters,
                                        prim_variant_t variant) {
    const int lane_count = variant.lane_count;
    prim_vector_t old_dst[PRIM_STEPS];
    PRIM_FOR(step, PRIM_STEPS) old_dst[step] = prim_get_zero_vector();
    if (prim_reads_dst(work, variant)) {
        prim_side_access_t dst = location->side[PRIM_DST];
        dst.access =
            prim_choose_access(&location->bounds, dst.access, lane_count, 0) == PRIM_ACCESS_VECTOR
                ? PRIM_ACCESS_VECTOR
                : PRIM_ACCESS_LANES;
        PRIM_DISPATCH_BITS(
            PRIM_JOB(work)->bits[PRIM_DST], lane_count,
            prim_load_vectors(old_dst, &dst, &location->bounds, lane_count, constant_bits));
    }
    if (variant.pipeline == PRIM_PIPELINE_WIDE)
        prim_convert_wide(vectors, old_dst, work, &location->cursor, parameters, variant);
    else
        prim_convert_through_f32(vectors, old_dst, work, &location->cursor, parameters, variant);
    prim_store_results(vectors, work, location, variant);
}

PRIM_INLINE void prim_copy_vectors(const prim_work_t *work, prim_location_of_vectors_t *location,
                                   int bits) {
    const int lane_count = 8 * PRIM_VECTOR_BYTES / bits;
    prim_side_access_t *src = &location->side[PRIM_SRC];
    prim_vector_t vectors[PRIM_STEPS];
    src->access =
        prim_choose_access(&location->bounds, src->access, lane_count, PRIM_ROWS_JOB(work)->margin);
    prim_load_vectors(vectors, src, &location->bounds, lane_count, bits);
    prim_store_vectors(vectors, &location->side[PRIM_DST], &location->bounds, lane_count, bits);
}

/* The usual copy, with nothing left to decide. */
PRIM_INLINE void prim_copy_aligned_vectors(const prim_work_t *work, const prim_cursor_t *cursor) {
    const prim_bounds_t bounds = {
        PRIM_COUNT_STEPS(PRIM_ROWS_JOB(work)->steps, cursor->step_index), false, 0, 0, 0, 0};
    prim_side_access_t src = prim_get_side_access(work, cursor, PRIM_SRC, 64);
    prim_side_access_t dst = prim_get_side_access(work, cursor, PRIM_DST, 64);
    prim_vector_t vectors[PRIM_STEPS];
    src.access = dst.access = PRIM_ACCESS_VECTOR;
    prim_load_vectors(vectors, &src, &bounds, 2, 64);
    prim_store_vectors(vectors, &dst, &bounds, 2, 64);
}

PRIM_INLINE void prim_run_rows_block(const prim_work_t *outer_work, prim_variant_t variant) {
    const uint32_t slot = outer_work->block * PRIM_THREADS + outer_work->thread;
    if (slot >= PRIM_ROWS_JOB(outer_work)->slot_count) return;
    prim_positions_t positions = prim_start_positions();
    prim_location_of_vectors_t location;
    do {
        const prim_work_t reloaded = prim_reload_job(outer_work,
                                                     variant.pipeline >= PRIM_PIPELINE_PER_LANE &&
                                                         !prim_is_aligned_variant(variant)),
                          *work = &reloaded;
        if (!prim_locate_slot(&location.cursor, work, slot, &positions, variant)) return;
        if (variant.pipeline <= PRIM_PIPELINE_INDEXED_COPY &&
            (prim_is_aligned_variant(variant) || PRIM_JOB(work)->flags & PRIM_JOB_IS_ALIGNED) &&
            !location.cursor.is_padding) {
            prim_copy_aligned_vectors(work, &location.cursor);
            return;
        }
        if (!prim_locate_vectors(&location, work, variant)) return;
        if (variant.pipeline >= PRIM_PIPELINE_PER_VECTOR) {
            prim_vector_t vectors[PRIM_STEPS];
            prim_parameter_values_t parameters;
            prim_load_source(vectors, work, &location, variant);
            prim_load_parameters(&parameters, work, &location.cursor, &location.bounds, variant);
            prim_convert_and_store(vectors, work, &location, &parameters, variant);
        } else if (PRIM_JOB(work)->bits[PRIM_DST] == 64) {
            prim_copy_vectors(work, &location, 64);
        } else if (PRIM_JOB(work)->bits[PRIM_DST] == 32) {
            prim_copy_vectors(work, &location, 32);
        } else if (PRIM_JOB(work)->bits[PRIM_DST] == 16) {
            prim_copy_vectors(work, &location, 16);
        } else {
            prim_copy_vectors(work, &location, 8);
        }
    } while (prim_reads_dst(outer_work, variant) && PRIM_JOB(outer_work)->index_word);
}

#endif

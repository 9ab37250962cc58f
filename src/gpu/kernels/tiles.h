/* Transposes and narrow interleaves. A block loads a tile into shared memory in the source's order
 * and type. After a barrier, it gathers, converts and stores the tile in dst's order. */
#ifndef PRIM_GPU_KERNELS_TILES_H
#define PRIM_GPU_KERNELS_TILES_H

#include "gpu/kernels/rows.h"
#include "gpu/kernels/tile_access.h"

PRIM_INLINE void prim_advance_access(prim_tile_access_t *access, int step_count) {
    access->offset += step_count * access->stride;
    PRIM_FOR(lane, PRIM_TILE_LANES) access->position[lane] += step_count * access->shared_stride;
    access->step_count -= step_count;
}

PRIM_INLINE void prim_load_tile_part(const prim_work_t *work, prim_tile_access_t access, int unit,
                                     int lane_count) {
    enum { MAX_BATCH = 16 };
    const int bytes = unit * lane_count, batch = bytes == 16 ? 4 : bytes == 8 ? 8 : MAX_BATCH;
    PRIM_NO_UNROLL for (; access.step_count > 0; prim_advance_access(&access, batch)) {
        prim_vector_t vectors[MAX_BATCH];
        const int load_count = access.is_zeros ? 0 : access.step_count;
        PRIM_GLOBAL uint8_t *address = access.base + access.offset;
        PRIM_FOR(step, batch) {
            vectors[step] = prim_get_zero_vector();
            if (step < load_count) vectors[step] = prim_load_global(address, bytes);
            address += access.stride;
        }
        PRIM_FOR(step, batch) PRIM_FOR(lane, lane_count) {
            const prim_vector_t *vector = &vectors[step];
            if (step < access.step_count)
                prim_store_shared(
                    work->shared + (access.position[lane] + step * access.shared_stride), unit,
                    lane_count == 1 ? *vector
                                    : prim_make_vector(prim_get_lane(vector, lane, 8 * unit)));
        }
    }
}

/* A position counts nibbles for 4 bits. */
PRIM_INLINE void prim_gather_lane(prim_vector_t *vector, const prim_work_t *work,
                                  const prim_tile_access_t *access, int step, int lane, int bits) {
    const int32_t position = access->position[lane] + step * access->shared_stride;
    const prim_vector_t element =
        prim_load_shared(work->shared + (bits == 4 ? position >> 1 : position), (bits + 7) / 8);
    if (bits == 8 * PRIM_VECTOR_BYTES)
        *vector = element;
    else
        prim_set_lane(vector, lane, bits,
                      bits == 4 ? element.word[0] >> (position & 1) * 4 & 15
                                : prim_get_lane(&element, 0, 64));
}

PRIM_INLINE prim_vector_t prim_gather_lanes(const prim_work_t *work,
                                            const prim_tile_access_t *access, int step,
                                            int lane_count, int bits) {
    prim_vector_t vector = prim_get_zero_vector();
    PRIM_FOR(lane, lane_count) prim_gather_lane(&vector, work, access, step, lane, bits);
    return vector;
}

PRIM_INLINE void prim_store_tile_part(const prim_work_t *work, prim_tile_access_t access, int unit,
                                      int lane_count) {
    const int bytes = unit * lane_count, batch = lane_count == 1 && unit < 8 ? 8 : 4;
    PRIM_NO_UNROLL for (; access.step_count >= batch; prim_advance_access(&access, batch)) {
        PRIM_FOR(step, batch) {
            prim_store_global(access.base + access.offset + step * access.stride, bytes,
                              prim_gather_lanes(work, &access, step, lane_count, 8 * unit));
        }
    }
    PRIM_NO_UNROLL for (; access.step_count > 0; prim_advance_access(&access, 1))
        prim_store_global(access.base + access.offset, bytes,
                          prim_gather_lanes(work, &access, 0, lane_count, 8 * unit));
}

/* Calls `function` with the phase's unit and lane count as constants. */
#define PRIM_DISPATCH_PHASE(function, work, access, phase)                                         \
    do {                                                                                           \
        const int unit = (phase)->unit;                                                            \
        if ((phase)->lane_count > 1) {                                                             \
            if (unit == 4) function(work, access, 4, PRIM_TILE_LANES);                             \
            if (unit == 2) function(work, access, 2, PRIM_TILE_LANES);                             \
            if (unit == 1) function(work, access, 1, PRIM_TILE_LANES);                             \
        } else {                                                                                   \
            if (unit == 16) function(work, access, 16, 1);                                         \
            if (unit == 8) function(work, access, 8, 1);                                           \
            if (unit == 4) function(work, access, 4, 1);                                           \
            if (unit == 2) function(work, access, 2, 1);                                           \
            if (unit == 1) function(work, access, 1, 1);                                           \
        }                                                                                          \
    } while (0)

/* Elements that do not exist are zeros. */
PRIM_INLINE void prim_gather_vectors(prim_vector_t *vectors, const prim_work_t *work,
                                     const prim_tile_access_t *access, const prim_bounds_t *bounds,
                                     int lane_count, int bits) {
    if (access->step_count >= PRIM_STEPS &&
        prim_is_interior(bounds, PRIM_STEPS - 1, lane_count, 0)) {
        PRIM_FOR(step, PRIM_STEPS) {
            vectors[step] = prim_gather_lanes(work, access, step, lane_count, bits);
        }
        return;
    }
    PRIM_FOR(step, PRIM_STEPS) {
        const uint32_t mask = prim_get_lane_mask(bounds, step);
        vectors[step] = prim_get_zero_vector();
        PRIM_FOR(lane, lane_count) {
            if (mask >> lane & 1) prim_gather_lane(&vectors[step], work, access, step, lane, bits);
        }
    }
}

/* Where a slot has one element, consecutive steps take the place of a vector's lanes. */
PRIM_INLINE void prim_convert_tile_part(const prim_work_t *outer_work, prim_tile_access_t access,
                                        uint32_t slot, prim_variant_t variant) {
    const PRIM_TABLE prim_phase_t *phase = PRIM_PHASE(outer_work, PRIM_DST);
    const int lane_count = variant.lane_count, dst_bits = PRIM_JOB(outer_work)->bits[PRIM_DST];
    const bool has_steps_as_lanes = phase->slot_elements == 1;
    prim_location_of_vectors_t location;
    prim_side_access_t *dst = &location.side[PRIM_DST];
    const prim_bounds_t bounds = {0,
                                  false,
                                  0,
                                  has_steps_as_lanes ? (uint32_t)access.step_count
                                                     : phase->slot_elements,
                                  has_steps_as_lanes ? (uint32_t)lane_count : 0,
                                  0};
    location.bounds = bounds;
    location.cursor = prim_get_zero_cursor();
    location.cursor.tensor = access.tensor;
    if (PRIM_JOB(outer_work)->parameter_word)
        prim_locate_parameters(outer_work, &location.cursor, slot * phase->slot_elements);
    dst->nibble = 0;
    dst->access = phase->access;
    dst->lane_stride = has_steps_as_lanes ? access.stride : (dst_bits + 7) / 8;
    if (has_steps_as_lanes) {
        PRIM_FOR(lane, lane_count) {
            access.position[lane] = access.position[0] + lane * access.shared_stride;
        }
        access.stride *= lane_count;
        access.shared_stride *= lane_count;
        access.step_count = (access.step_count + lane_count - 1) / lane_count;
    }
    dst->step_stride = access.stride;
    PRIM_NO_UNROLL for (; access.step_count > 0; prim_advance_access(&access, PRIM_STEPS)) {
        const prim_work_t reloaded = prim_reload_job(outer_work, true), *work = &reloaded;
        prim_vector_t vectors[PRIM_STEPS];
        prim_parameter_values_t parameters;
        location.bounds.step_count = access.step_count;
        dst->address = prim_add_offset(access.base, access.offset, dst_bits);
        prim_load_parameters(&parameters, work, &location.cursor, &location.bounds, variant);
        PRIM_DISPATCH_BITS(PRIM_JOB(work)->bits[PRIM_SRC], lane_count,
                           prim_gather_vectors(vectors, work, &access, &location.bounds, lane_count,
                                               constant_bits));
        prim_convert_and_store(vectors, work, &location, &parameters, variant);
        location.bounds.lane_index += PRIM_STEPS * location.bounds.lane_index_step;
        if (variant.pipeline == PRIM_PIPELINE_PER_VECTOR && PRIM_JOB(work)->parameter_word)
            PRIM_FOR(p, PRIM_PARAMETERS)
        location.cursor.offset[PRIM_SRC_SCALES + p] +=
            PRIM_STEPS * PRIM_PARAMETERS_OF(work)->step_stride[p];
    }
}

PRIM_INLINE void prim_run_tile_phase(const prim_work_t *outer_work, int side,
                                     prim_variant_t variant) {
    PRIM_NO_UNROLL for (uint32_t slot = outer_work->thread;
                        slot < PRIM_PHASE(outer_work, side)->slot_count; slot += PRIM_THREADS) {
        const prim_work_t reloaded = prim_reload_job(outer_work, true), *work = &reloaded;
        const PRIM_TABLE prim_phase_t *phase = PRIM_PHASE(work, side);
        prim_tile_access_t access;
        if (PRIM_JOB(work)->family == PRIM_FAMILY_SEGMENTS) {
            const prim_strip_t strip = prim_find_strip(work);
            if (slot * phase->slot_elements >> PRIM_SEGMENTS_JOB(work)->row_shift[side] >=
                strip.strip->width)
                return;
            access = prim_locate_in_segments(work, &strip, side, slot);
        } else {
            prim_cursor_t tile = prim_get_zero_cursor();
            prim_add_terms(&tile, (const PRIM_TABLE prim_term_t *)(PRIM_TILES_JOB(work) + 1),
                           PRIM_JOB(work)->term_count, work->block);
            access = prim_locate_in_loops(work, &tile, side, slot);
        }
        prim_wait_for_inputs();
        if (side == PRIM_SRC)
            PRIM_DISPATCH_PHASE(prim_load_tile_part, work, access, phase);
        else if (variant.pipeline == PRIM_PIPELINE_COPY)
            PRIM_DISPATCH_PHASE(prim_store_tile_part, work, access, phase);
        else
            prim_convert_tile_part(work, access, slot, variant);
    }
}

#endif

/* From a thread's slot to its accesses in one phase of a tile. In a tiles job, loops describe both
 * phases. In a segments job, the tile is rows of the joined tensor, and a table gives the narrow
 * tensor that each column belongs to. */
#ifndef PRIM_GPU_KERNELS_TILE_ACCESS_H
#define PRIM_GPU_KERNELS_TILE_ACCESS_H

#include "gpu/kernels/cursor.h"

#define PRIM_TILES_JOB(work) PRIM_AT(prim_tiles_job_t, work, 0)
#define PRIM_SEGMENTS_JOB(work) PRIM_AT(prim_segments_job_t, work, 0)
#define PRIM_PHASE(work, side) (&PRIM_TILES_JOB(work)->phase[side])

/* `step_count` global accesses, whose lanes lie at `position` in shared memory. */
typedef struct {
    PRIM_GLOBAL uint8_t *base;
    int64_t offset, stride;
    int32_t position[PRIM_TILE_LANES], shared_stride;
    int step_count;
    uint32_t tensor;
    bool is_zeros;
} prim_tile_access_t;

/* tile: the cursor of the block's number. */
PRIM_INLINE prim_tile_access_t prim_locate_in_loops(const prim_work_t *work,
                                                    const prim_cursor_t *tile, int side,
                                                    uint32_t slot) {
    const PRIM_TABLE prim_phase_t *phase = PRIM_PHASE(work, side);
    const PRIM_TABLE prim_term_t *terms = PRIM_AT(prim_term_t, work, phase->term_word);
    const uint32_t element = slot * phase->slot_elements;
    prim_cursor_t cursor = prim_get_zero_cursor();
    cursor.offset[0] = tile->offset[side];
    cursor.offset[1] = side == PRIM_DST ? PRIM_TILES_JOB(work)->origin : 0;
    cursor.tensor = tile->tensor;
    prim_add_terms(&cursor, terms, phase->term_count, element);
    prim_tile_access_t access = {prim_get_base(work, side, cursor.tensor),
                                 cursor.offset[0],
                                 phase->steps.stride[0],
                                 {0, 0, 0, 0},
                                 (int32_t)phase->steps.stride[1],
                                 PRIM_COUNT_STEPS(phase->steps, cursor.step_index),
                                 cursor.tensor,
                                 false};
    PRIM_FOR(lane, PRIM_TILE_LANES) {
        access.position[lane] = (int32_t)cursor.offset[1] + lane * phase->lane_stride;
    }
    if (side == PRIM_SRC || !phase->has_uneven_lanes) return access;
    PRIM_FOR(lane, PRIM_TILE_LANES) {
        if (lane > 0) access.position[lane] = (int32_t)PRIM_TILES_JOB(work)->origin;
    }
    PRIM_NO_UNROLL for (int t = 0; t < phase->term_count; t++) {
        PRIM_FOR(lane, PRIM_TILE_LANES) {
            if (lane > 0)
                access.position[lane] +=
                    (int32_t)(PRIM_DIVIDE(element + lane, terms[t]) * (uint32_t)terms[t].offset[1]);
        }
    }
    return access;
}

/* A block's strip, plane and rows in a segments job. */
typedef struct {
    const PRIM_TABLE prim_segment_t *strip, *segments;
    uint32_t segment_count, plane, first_row, row_count;
} prim_strip_t;

PRIM_INLINE prim_strip_t prim_find_strip(const prim_work_t *work) {
    const PRIM_TABLE prim_segments_job_t *job = PRIM_SEGMENTS_JOB(work);
    const PRIM_TABLE prim_segment_t *strips = (const PRIM_TABLE prim_segment_t *)(job + 1);
    const PRIM_TABLE prim_segment_t *segments = strips + job->strip_count;
    const PRIM_TABLE uint16_t *bounds =
        (const PRIM_TABLE uint16_t *)(segments + job->segment_count);
    const uint32_t band = PRIM_DIVIDE(work->block, job->strip_divisor);
    const uint32_t index = work->block - band * job->strip_count;
    const uint32_t plane = PRIM_DIVIDE(work->block, job->plane_divisor);
    const uint32_t first_row = (band - plane * job->bands_per_plane) * job->tile_rows;
    const prim_strip_t strip = {strips + index,
                                segments + bounds[index],
                                (uint32_t)(bounds[index + 1] - bounds[index]),
                                plane,
                                first_row,
                                prim_min_u32(job->tile_rows, job->row_count - first_row)};
    return strip;
}

PRIM_INLINE prim_tile_access_t prim_locate_in_segments(const prim_work_t *work,
                                                       const prim_strip_t *strip, int side,
                                                       uint32_t slot) {
    const PRIM_TABLE prim_segments_job_t *job = PRIM_SEGMENTS_JOB(work);
    const PRIM_TABLE prim_phase_t *phase = &job->phase[side];
    const int row_shift = job->row_shift[side];
    const int32_t bytes = job->job.bits[PRIM_SRC] / 8, pitch = strip->strip->width * bytes;
    uint32_t element = slot * phase->slot_elements;
    const PRIM_TABLE prim_segment_t *segment = strip->strip;
    if (side != job->joined_side) {
        segment = strip->segments;
        for (uint32_t count = strip->segment_count; count > 1; count -= count / 2)
            if (segment[count / 2].first_column <= element >> row_shift) segment += count / 2;
    }
    element -= (uint32_t)segment->first_column << row_shift;
    const uint32_t row = prim_divide(element, segment->multiplier, 0);
    const uint32_t column = element - row * segment->width;
    const bool is_zeros = segment->address == PRIM_ZERO_SEGMENT;
    prim_tile_access_t access = {
        prim_resolve(work->buffers, is_zeros ? strip->strip->address : segment->address),
        (int64_t)(strip->first_row + row) * segment->row_stride +
            (int64_t)column * segment->column_stride + strip->plane * segment->plane_stride,
        (int64_t)segment->row_stride * (1 << row_shift),
        {0, 0, 0, 0},
        pitch << row_shift,
        (int)((strip->row_count + (1u << row_shift) - 1 - row) >> row_shift),
        0,
        is_zeros};
    const int32_t first = (int32_t)(segment->first_column + element) * bytes;
    const int32_t gap = pitch - segment->width * bytes;
    PRIM_FOR(lane, PRIM_TILE_LANES) {
        access.position[lane] =
            first + lane * phase->lane_stride +
            gap * (int32_t)prim_divide(element + (phase->has_uneven_lanes ? lane : 0),
                                       segment->multiplier, 0);
    }
    return access;
}

#endif

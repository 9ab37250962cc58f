/* A thread's PRIM_STEPS vectors, from and to global memory. */
#ifndef PRIM_GPU_KERNELS_TRANSFER_H
#define PRIM_GPU_KERNELS_TRANSFER_H

#include "gpu/kernels/cursor.h"

/* Which of a thread's elements exist. See prim_rows_job_t. */
typedef struct {
    int step_count; /* may exceed PRIM_STEPS */
    bool is_ragged;
    uint32_t lane_index, lane_extent, lane_index_step, min_lane_count;
} prim_bounds_t;

/* Where they lie on one side. */
typedef struct {
    PRIM_GLOBAL uint8_t *address;
    int nibble; /* of that byte, in a 4-bit source */
    int access;
    int64_t step_stride, lane_stride;
} prim_side_access_t;

PRIM_INLINE bool prim_has_step(const prim_bounds_t *bounds, int step) {
    return step == 0 || step < bounds->step_count;
}

/* A bit for each lane that exists. */
PRIM_INLINE uint32_t prim_get_lane_mask(const prim_bounds_t *bounds, int step) {
    const int32_t first = (int32_t)(bounds->lane_index + step * bounds->lane_index_step);
    const int32_t left = (int32_t)bounds->lane_extent - first;
    const int32_t end = bounds->min_lane_count ? (int32_t)bounds->min_lane_count + (left > 0)
                                               : prim_clamp_s32(left, 0, PRIM_VECTOR_BYTES);
    return prim_pin_u32(prim_has_step(bounds, step) ? (1u << end) - (1u << (first < 0 ? -first : 0))
                                                    : 0);
}

/* Whether all lanes of a step exist in a run, with `margin` more elements on each side. */
PRIM_INLINE bool prim_is_interior(const prim_bounds_t *bounds, int step, int lane_count,
                                  uint32_t margin) {
    const int32_t first = (int32_t)(bounds->lane_index + step * bounds->lane_index_step);
    return first >= (int32_t)margin &&
           first + lane_count + (int32_t)margin <= (int32_t)bounds->lane_extent;
}

/* The access that serves all of a thread's vectors. A branch for each would serialize loads. */
PRIM_INLINE int prim_choose_access(const prim_bounds_t *bounds, int access, int lane_count,
                                   uint32_t margin) {
    if (!bounds->is_ragged || access == PRIM_ACCESS_NONE) return access;
    const int last_step = (bounds->step_count < PRIM_STEPS ? bounds->step_count : PRIM_STEPS) - 1;
    return prim_is_interior(bounds, 0, lane_count, margin) &&
                   prim_is_interior(bounds, last_step, lane_count, margin)
               ? access
               : PRIM_ACCESS_LANES;
}

PRIM_INLINE void prim_load_shifted(prim_vector_t *vectors, const prim_side_access_t *side,
                                   const prim_bounds_t *bounds, int word_count, int bits) {
    const int64_t step_stride = prim_pin_s64(side->step_stride);
    uint32_t words[PRIM_STEPS][5], shift[PRIM_STEPS];
    PRIM_FOR(step, PRIM_STEPS) {
        const int64_t offset = (bits == 4 ? side->nibble : 0) + step * step_stride;
        PRIM_GLOBAL uint8_t *address = prim_add_offset(side->address, offset, bits);
        const uint32_t skipped = (uint32_t)(size_t)address % 4;
        shift[step] = 8 * skipped + (bits == 4 ? 4 * ((uint32_t)offset & 1) : 0);
        PRIM_FOR(w, word_count + 1) {
            words[step][w] = 0;
            if (prim_has_step(bounds, step) && (w < word_count || shift[step]))
                words[step][w] = prim_load_global(address - skipped + 4 * w, 4).word[0];
        }
    }
    PRIM_FOR(step, PRIM_STEPS) PRIM_FOR(w, word_count) {
        vectors[step].word[w] =
            (uint32_t)(((uint64_t)words[step][w + 1] << 32 | words[step][w]) >> (shift[step] & 31));
    }
}

PRIM_INLINE void prim_load_lanes(prim_vector_t *vectors, const prim_side_access_t *side,
                                 const prim_bounds_t *bounds, int lane_count, int bits) {
    PRIM_FOR(step, PRIM_STEPS) {
        const uint32_t mask = prim_get_lane_mask(bounds, step);
        const int64_t lane_stride = prim_pin_s64(side->lane_stride);
        int64_t nibble = side->nibble + step * prim_pin_s64(side->step_stride);
        PRIM_GLOBAL uint8_t *address = side->address + step * prim_pin_s64(side->step_stride);
        PRIM_FOR(lane, lane_count) {
            uint64_t value = 0;
            if (mask >> lane & 1)
                value = bits == 4 ? prim_load_scalar(side->address, nibble, 4)
                                  : prim_load_scalar(address, 0, bits);
            prim_set_lane(&vectors[step], lane, bits, value);
            nibble += lane_stride;
            address += lane_stride;
        }
    }
}

/* Elements that do not exist are zeros. */
PRIM_INLINE void prim_load_vectors(prim_vector_t *vectors, const prim_side_access_t *side,
                                   const prim_bounds_t *bounds, int lane_count, int bits) {
    const int bytes = lane_count * bits / 8;
    PRIM_FOR(step, PRIM_STEPS) vectors[step] = prim_get_zero_vector();
    if (side->access == PRIM_ACCESS_VECTOR) {
        PRIM_FOR(step, PRIM_STEPS) {
            if (prim_has_step(bounds, step))
                vectors[step] = prim_load_global(
                    prim_add_offset(side->address, step * side->step_stride, bits), bytes);
        }
    } else if (side->access == PRIM_ACCESS_SHIFTED && bits < 32 && bytes >= 4) {
        prim_load_shifted(vectors, side, bounds, bytes / 4, bits);
    } else if (side->access == PRIM_ACCESS_BROADCAST && lane_count == 16) {
        PRIM_FOR(step, PRIM_STEPS) {
            if (!prim_has_step(bounds, step)) continue;
            const uint32_t byte = side->address[step * side->step_stride];
            PRIM_FOR(w, 4) vectors[step].word[w] = byte * 0x01010101u;
        }
    } else if (side->access != PRIM_ACCESS_NONE) {
        prim_load_lanes(vectors, side, bounds, lane_count, bits);
    }
}

/* The lanes of a 4-bit dst are adjacent, and exist in pairs that fill a byte. */
PRIM_INLINE void prim_store_lanes(PRIM_GLOBAL uint8_t *address, int64_t lane_stride,
                                  const prim_vector_t *vector, uint32_t mask, int lane_count,
                                  int bits) {
    const int lanes_per_store = bits == 4 ? 2 : 1, store_bits = bits * lanes_per_store;
    PRIM_FOR(store, lane_count / lanes_per_store) {
        if (mask >> store * lanes_per_store & 1)
            prim_store_global(address, store_bits / 8,
                              prim_make_vector(prim_get_lane(vector, store, store_bits)));
        address += lane_stride;
    }
}

/* Leaves the vectors changed. */
PRIM_INLINE void prim_store_vectors(prim_vector_t *vectors, const prim_side_access_t *side,
                                    const prim_bounds_t *bounds, int lane_count, int bits) {
    const int bytes = lane_count * bits / 8;
    const bool has_vectors = side->access == PRIM_ACCESS_VECTOR;
    const int64_t step_stride = bits == 4 ? side->step_stride >> 1 : side->step_stride;
    PRIM_GLOBAL uint8_t *address = side->address;
    const int access = prim_choose_access(bounds, side->access, lane_count, 0);
    if (bits == 8 && lane_count <= PRIM_MAX_LANES && access == PRIM_ACCESS_PAIRS) {
        PRIM_FOR(step, PRIM_STEPS) PRIM_FOR(pair, lane_count / 2) {
            if (prim_has_step(bounds, step))
                prim_store_global(address + step * step_stride + 2 * pair, 2,
                                  prim_make_vector(prim_get_lane(&vectors[step], pair, 16)));
        }
        return;
    }
    if (access == PRIM_ACCESS_VECTOR) {
        PRIM_FOR(step, PRIM_STEPS) {
            if (prim_has_step(bounds, step))
                prim_store_global(address + step * step_stride, bytes, vectors[step]);
        }
        return;
    }
    /* The vectors rotate through one copy of the code. */
    PRIM_NO_UNROLL for (int step = 0; step < PRIM_STEPS && step < bounds->step_count; step++) {
        const uint32_t mask = prim_get_lane_mask(bounds, step), all_lanes = (1u << lane_count) - 1;
        if (has_vectors && (mask & all_lanes) == all_lanes)
            prim_store_global(address, bytes, vectors[0]);
        else
            prim_store_lanes(address, prim_pin_s64(side->lane_stride), vectors, mask, lane_count,
                             bits);
        address += step_stride;
        PRIM_FOR(next, PRIM_STEPS - 1) vectors[next] = vectors[next + 1];
    }
}

/* Runs `statement` with `constant_bits` equal to `bits`, for each size that fits the vector. */
#define PRIM_DISPATCH_BITS(bits, lane_count, statement)                                            \
    do {                                                                                           \
        if ((bits) == 16) {                                                                        \
            const int constant_bits = 16;                                                          \
            statement;                                                                             \
        } else if ((lane_count) <= 4 && (bits) == 32) {                                            \
            const int constant_bits = (lane_count) <= 4 ? 32 : 8;                                  \
            statement;                                                                             \
        } else if ((lane_count) <= 2 && (bits) == 64) {                                            \
            const int constant_bits = (lane_count) <= 2 ? 64 : 8;                                  \
            statement;                                                                             \
        } else if ((bits) == 8) {                                                                  \
            const int constant_bits = 8;                                                           \
            statement;                                                                             \
        } else {                                                                                   \
            const int constant_bits = 4;                                                           \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

#endif

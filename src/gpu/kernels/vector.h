/* Vectors of up to 16 bytes, and their loads and stores. Arguments that count bits, bytes or lanes
 * are constants where these are inlined, so that arrays stay in registers. */
#ifndef PRIM_GPU_KERNELS_VECTOR_H
#define PRIM_GPU_KERNELS_VECTOR_H

#include "gpu/kernels/job.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `index` is a declarator */
#define PRIM_FOR(index, count) PRIM_UNROLL for (int index = 0; index < (count); index++)

typedef struct {
    uint32_t word[4];
} prim_vector_t;

PRIM_INLINE prim_vector_t prim_get_zero_vector(void) {
    const prim_vector_t zero = {{0, 0, 0, 0}};
    return zero;
}

PRIM_INLINE uint32_t prim_min_u32(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

PRIM_INLINE int32_t prim_clamp_s32(int32_t value, int32_t lowest, int32_t highest) {
    const int32_t raised = value < lowest ? lowest : value;
    return raised > highest ? highest : raised;
}

PRIM_INLINE int64_t prim_clamp_s64(int64_t value, int64_t lowest, int64_t highest) {
    const int64_t raised = value < lowest ? lowest : value;
    return raised > highest ? highest : raised;
}

PRIM_INLINE uint64_t prim_get_lane(const prim_vector_t *vector, int lane, int bits) {
    if (bits == 64) return (uint64_t)vector->word[2 * lane + 1] << 32 | vector->word[2 * lane];
    return vector->word[lane * bits / 32] >> lane * bits % 32 & ~0u >> (32 - bits);
}

/* Into a lane that is zero. */
PRIM_INLINE void prim_set_lane(prim_vector_t *vector, int lane, int bits, uint64_t value) {
    if (bits == 64) vector->word[2 * lane + 1] = (uint32_t)(value >> 32);
    if (bits >= 32)
        vector->word[lane * bits / 32] = (uint32_t)value;
    else /* a multiply-add is one instruction, and leaves the logic unit free */
        vector->word[lane * bits / 32] += (uint32_t)value * (1u << lane * bits % 32);
}

PRIM_INLINE void prim_replace_lane(prim_vector_t *vector, int lane, int bits, uint32_t value) {
    vector->word[lane * bits / 32] &= ~(~0u >> (32 - bits) << lane * bits % 32);
    prim_set_lane(vector, lane, bits, value);
}

/* Defines an aligned load and store of 1 to 16 bytes, as OpenCL 1.2 has no generic pointers. */
#define PRIM_DEFINE_ACCESSES(load, store, SPACE, assume_space)                                     \
    PRIM_INLINE prim_vector_t load(SPACE uint8_t *address, int bytes) {                            \
        address = assume_space(address);                                                           \
        prim_vector_t vector = prim_get_zero_vector();                                             \
        if (bytes == 16) {                                                                         \
            const uint4 quad = *(const SPACE uint4 *)address;                                      \
            const prim_vector_t loaded = {{quad.x, quad.y, quad.z, quad.w}};                       \
            vector = loaded;                                                                       \
        } else if (bytes == 8) {                                                                   \
            const uint2 pair = *(const SPACE uint2 *)address;                                      \
            vector.word[0] = pair.x;                                                               \
            vector.word[1] = pair.y;                                                               \
        } else {                                                                                   \
            vector.word[0] = bytes == 4   ? *(const SPACE uint32_t *)address                       \
                             : bytes == 2 ? *(const SPACE uint16_t *)address                       \
                                          : *address;                                              \
        }                                                                                          \
        return vector;                                                                             \
    }                                                                                              \
    PRIM_INLINE void store(SPACE uint8_t *address, int bytes, prim_vector_t vector) {              \
        address = assume_space(address);                                                           \
        const uint4 quad = {vector.word[0], vector.word[1], vector.word[2], vector.word[3]};       \
        const uint2 pair = {vector.word[0], vector.word[1]};                                       \
        if (bytes == 16) *(SPACE uint4 *)address = quad;                                           \
        if (bytes == 8) *(SPACE uint2 *)address = pair;                                            \
        if (bytes == 4) *(SPACE uint32_t *)address = vector.word[0];                               \
        if (bytes == 2) *(SPACE uint16_t *)address = (uint16_t)vector.word[0];                     \
        if (bytes == 1) *address = (uint8_t)vector.word[0];                                        \
    }

PRIM_DEFINE_ACCESSES(prim_load_global, prim_store_global, PRIM_GLOBAL, prim_assume_global)
PRIM_DEFINE_ACCESSES(prim_load_shared, prim_store_shared, PRIM_SHARED, )

PRIM_INLINE prim_vector_t prim_make_vector(uint64_t first_lane) {
    const prim_vector_t vector = {{(uint32_t)first_lane, (uint32_t)(first_lane >> 32), 0, 0}};
    return vector;
}

/* offset: in bytes, or in nibbles for 4 bits. */
PRIM_INLINE PRIM_GLOBAL uint8_t *prim_add_offset(PRIM_GLOBAL uint8_t *base, int64_t offset,
                                                 int bits) {
    return base + (bits == 4 ? offset >> 1 : offset);
}

PRIM_INLINE uint64_t prim_load_scalar(PRIM_GLOBAL uint8_t *base, int64_t offset, int bits) {
    if (bits == 4) return base[offset >> 1] >> (offset & 1) * 4 & 15;
    const prim_vector_t vector = prim_load_global(base + offset, bits / 8);
    return prim_get_lane(&vector, 0, bits == 64 ? 64 : 32);
}

/* Element `index`, of a size that is known only at run time. */
PRIM_INLINE uint64_t prim_load_element(PRIM_GLOBAL uint8_t *base, int64_t index, int bits) {
    if (bits == 32) return prim_load_scalar(base, 4 * index, 32);
    if (bits == 16) return prim_load_scalar(base, 2 * index, 16);
    if (bits == 8) return prim_load_scalar(base, index, 8);
    return bits == 4 ? prim_load_scalar(base, index, 4) : prim_load_scalar(base, 8 * index, 64);
}

/* A nibble's store rewrites its byte, so the other nibble must belong to this thread, or to another
 * launch. */
PRIM_INLINE void prim_store_element(PRIM_GLOBAL uint8_t *base, int64_t index, int bits,
                                    uint64_t value) {
    const int shift = (int)(index & 1) * 4;
    const prim_vector_t vector = prim_make_vector(value);
    if (bits == 4)
        base[index >> 1] = (uint8_t)((base[index >> 1] & 0xF0 >> shift) | value << shift);
    if (bits == 8) prim_store_global(base + index, 1, vector);
    if (bits == 16) prim_store_global(base + 2 * index, 2, vector);
    if (bits == 32) prim_store_global(base + 4 * index, 4, vector);
    if (bits == 64) prim_store_global(base + 8 * index, 8, vector);
}

#endif

/* One element of any type, in host memory. */
#ifndef PRIM_CPU_ELEMENT_H
#define PRIM_CPU_ELEMENT_H

#include "common/convert.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "prim needs a little-endian CPU"
#endif

PRIM_INLINE uint64_t prim_element_load(const void *base, prim_dim_t offset, int bits) {
    const uint8_t *bytes = base;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (bits) {
    case 4: return bytes[offset >> 1] >> (offset & 1) * 4 & 15;
    case 8: return bytes[offset];
    case 16: memcpy(&half, bytes + 2 * offset, 2); return half;
    case 32: memcpy(&word, bytes + 4 * offset, 4); return word;
    default: memcpy(&wide, bytes + 8 * offset, 8); return wide;
    }
}

/* A nibble's store rewrites its whole byte, so no other thread may be writing that byte. */
PRIM_INLINE void prim_element_store(void *base, prim_dim_t offset, int bits, uint64_t value) {
    uint8_t *bytes = base;
    const int shift = (int)(offset & 1) * 4;
    switch (bits) {
    case 4:
        bytes[offset >> 1] = (uint8_t)((bytes[offset >> 1] & (0xF0 >> shift)) | value << shift);
        break;
    case 8: bytes[offset] = (uint8_t)value; break;
    case 16: memcpy(bytes + 2 * offset, &(uint16_t){(uint16_t)value}, 2); break;
    case 32: memcpy(bytes + 4 * offset, &(uint32_t){(uint32_t)value}, 4); break;
    default: memcpy(bytes + 8 * offset, &value, 8); break;
    }
}

/* Converts one element, or zeroes it where there is no source. Both arrays are by operand. */
PRIM_INLINE void prim_element_move(const prim_conversion_t *conversion, char *const *base,
                                   const prim_dim_t *offset) {
    uint64_t bits[PRIM_OPERANDS] = {0};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        if (operand == PRIM_DST ? prim_conversion_has_beta(conversion) : conversion->type[operand])
            bits[operand] = prim_element_load(base[operand], offset[operand],
                                              prim_type_bits(conversion->type[operand]));
    prim_element_store(base[PRIM_DST], offset[PRIM_DST], prim_type_bits(conversion->type[PRIM_DST]),
                       conversion->type[PRIM_SRC] ? prim_convert(conversion, bits) : 0);
}

#endif

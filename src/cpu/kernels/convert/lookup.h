/* Conversions by table lookup. A type of 4 or 8 bits has so few codes that the result of each is
 * computed once, by the ordinary rules, and is then selected with byte shuffles. */
#ifndef PRIM_CPU_KERNELS_CONVERT_LOOKUP_H
#define PRIM_CPU_KERNELS_CONVERT_LOOKUP_H

#include "cpu/kernels/convert/rows.h"

constexpr int MAX_TABLE_BYTES = 256;

/* A fused kernel that reads rows->table, or nullptr if the widths have none. */
rows_kernel_t *find_lookup_kernel(int src_bits, int dst_bits) ISA_SYMBOL(find_lookup_kernel);
/* For a conversion with constant parameters and no beta. */
void build_lookup_table(uint8_t table[MAX_TABLE_BYTES], const rows_t *rows)
    ISA_SYMBOL(build_lookup_table);

/* 16 entries of 16 bits, as two byte tables. */
typedef struct {
    vec_t low, high;
} table_16_t;

PRIM_INLINE table_16_t load_table_16(const void *entries) {
    static const uint8_t even_then_odd[16] = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
    const vec_t order = vec_broadcast_lane(even_then_odd);
    const vec_t first = vec_lookup(vec_broadcast_lane(entries), order),
                second = vec_lookup(vec_broadcast_lane((const char *)entries + 16), order);
    return (table_16_t){vec_zip(first, second, 8, false), vec_zip(first, second, 8, true)};
}

/* `indices` come from vec_prepare_zip, and the two results are in memory order. */
PRIM_INLINE void look_up_16(vec_u16_t *results, table_16_t table, vec_t indices) {
    const vec_t low = vec_lookup(table.low, indices), high = vec_lookup(table.high, indices);
    results[0] = (vec_u16_t)vec_zip(low, high, 1, false);
    results[1] = (vec_u16_t)vec_zip(low, high, 1, true);
}

PRIM_INLINE void store_16_bit_batch(char *dst, const vec_u16_t *results, bool is_nontemporal) {
    store_vectors(dst, (vec_t[]){(vec_t)results[0], (vec_t)results[1]}, 2, is_nontemporal);
}

/* Writes every code of a 4-bit or 8-bit type in ascending order, repeating to fill `byte_count`. */
PRIM_INLINE void write_all_codes(uint8_t *codes, int byte_count, int bits) {
    for (int i = 0; i < byte_count; i++)
        codes[i] = (uint8_t)(bits == 8 ? i : 0x10 + 0x22 * (i % 8));
}

#endif

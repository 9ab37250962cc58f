#include "cpu/kernels/convert/lookup.h"

#include "cpu/kernels/convert/batch_loop.h"
#include "cpu/kernels/convert/general.h"

/* vec_lookup reads tables of this many bytes. 128 codes take SUBTABLE_COUNT of them. */
constexpr int SUBTABLE_BYTES = 16;
constexpr int SUBTABLE_COUNT = 8;

void build_lookup_table(uint8_t table[MAX_TABLE_BYTES], const rows_t *rows) {
    const int src_bits = prim_type_bits(rows->conversion.type[PRIM_SRC]),
              dst_bits = prim_type_bits(rows->conversion.type[PRIM_DST]);
    const int length = src_bits == 8 ? 256 : BATCH_LENGTH;
    uint8_t codes[MAX_TABLE_BYTES], results[MAX_TABLE_BYTES];
    if (src_bits == 8)
        write_all_codes(codes, 256, 8);
    else
        write_all_codes(codes, BATCH_LENGTH / 2, 4);
    rows_t all_codes = *rows;
    all_codes.operands[PRIM_SRC] = (operand_t){.base = (char *)codes, .stride = 1};
    all_codes.operands[PRIM_DST] =
        (operand_t){.base = (char *)(dst_bits == 4 ? results : table), .stride = 1};
    convert_general_window(&all_codes, &(window_t){.row_count = 1, .length = length});
    for (int i = 0; dst_bits == 4 && i < length; i += BATCH_LENGTH)
        vec_store(table + i, load_bytes((const char *)results + i / 2, 4));
    /* See look_up_byte. */
    for (int i = 256 - SUBTABLE_BYTES; src_bits == 8 && i > 0; i -= SUBTABLE_BYTES)
        for (int j = 0; i != 128 && j < SUBTABLE_BYTES; j++)
            table[i + j] ^= table[i + j - SUBTABLE_BYTES];
}

/* A negative index selects 0, so a code reads the subtables up to its own. Each holds its XOR with
 * the one before, and the others cancel. */
PRIM_INLINE vec_t look_up_byte(const uint8_t *table, vec_t codes) {
    vec_t indices = codes & 0x7F, lower = {}, upper = {};
    UNROLLED
    for (int s = 0; s < SUBTABLE_COUNT; s++, indices -= SUBTABLE_BYTES) {
        lower ^= vec_lookup(vec_broadcast_lane(table + s * SUBTABLE_BYTES), indices);
        upper ^= vec_lookup(vec_broadcast_lane(table + 128 + s * SUBTABLE_BYTES), indices);
    }
    return select_bytes(is_negative_byte(codes), upper, lower);
}

typedef struct {
    int src_bits, dst_bits;
    const uint8_t *table;
    vec_t nibble_table;
    table_16_t table_16;
} lookup_t;

PRIM_INLINE bool look_up_batch(const void *state, batch_t batch) {
    const lookup_t *lookup = state;
    const vec_t codes = load_bytes(batch.src, lookup->src_bits);
    if (lookup->dst_bits == 16) {
        vec_u16_t results[2];
        look_up_16(results, lookup->table_16, vec_prepare_zip(codes));
        store_16_bit_batch(batch.dst, results, batch.is_nontemporal);
        return true;
    }
    const vec_t results = lookup->src_bits == 4 ? vec_lookup(lookup->nibble_table, codes)
                                                : look_up_byte(lookup->table, codes);
    store_bytes(batch.dst, results, lookup->dst_bits, batch.is_nontemporal);
    return true;
}

PRIM_INLINE void look_up_rows(const rows_t *rows, int src_bits, int dst_bits) {
    lookup_t lookup = {src_bits, dst_bits, rows->table, vec_broadcast_lane(rows->table), {}};
    if (dst_bits == 16) lookup.table_16 = load_table_16(rows->table);
    run_batch_loop(rows, (position_t){}, src_bits, dst_bits, &lookup, nullptr, look_up_batch);
}

/* clang-format off */
#define FOR_EACH_WIDTH_PAIR(X) X(4, 4) X(4, 8) X(4, 16) X(8, 4) X(8, 8)
/* clang-format on */

#define DEFINE_KERNEL(from, to)                                                                    \
    static void look_up_##from##_to_##to(const rows_t *rows) {                                     \
        look_up_rows(rows, from, to);                                                              \
    }
#define RETURN_IF_MATCH(from, to)                                                                  \
    if (src_bits == (from) && dst_bits == (to)) return look_up_##from##_to_##to;

FOR_EACH_WIDTH_PAIR(DEFINE_KERNEL)

rows_kernel_t *find_lookup_kernel(int src_bits, int dst_bits) {
    FOR_EACH_WIDTH_PAIR(RETURN_IF_MATCH)
    return nullptr;
}

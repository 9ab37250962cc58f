#include "cpu/kernels/convert/byte_cast.h"

#include "cpu/kernels/convert/batch_loop.h"

PRIM_INLINE vec_t cast_bytes(vec_t bytes, int from, int to) {
    if (from == PRIM_BOOL || to == PRIM_BOOL) return vec_min_u8(bytes, splat_byte(1));
    if (from == PRIM_S4) bytes = (bytes ^ 8) - 8;
    const vec_t is_negative =
        prim_type_is_signed_integer(from) ? is_negative_byte(bytes) : (vec_t){};
    const vec_t max = splat_byte((int)prim_get_integer_max(to));
    /* The complement of a negative value has the same limit as a positive one. */
    if (to == PRIM_S4) return (vec_min_u8(bytes ^ is_negative, max) ^ is_negative) & 15;
    if (!prim_type_is_signed_integer(to)) bytes &= ~is_negative;
    return prim_get_integer_max(from) > prim_get_integer_max(to) ? vec_min_u8(bytes, max) : bytes;
}

PRIM_INLINE bool cast_batch(const void *state, batch_t batch) {
    const int *types = state, from = types[PRIM_SRC], to = types[PRIM_DST];
    const vec_t bytes = cast_bytes(load_bytes(batch.src, prim_type_bits(from)), from, to);
    store_bytes(batch.dst, bytes, prim_type_bits(to), batch.is_nontemporal);
    return true;
}

/* clang-format off */
#define FOR_EACH_PAIR(X)                                                                           \
    X(S8, U8) X(S8, S4) X(S8, U4) X(S8, BOOL) X(U8, S8) X(U8, S4) X(U8, U4) X(U8, BOOL)            \
    X(S4, S8) X(S4, U8) X(S4, U4) X(S4, BOOL) X(U4, S8) X(U4, U8) X(U4, S4) X(U4, BOOL)            \
    X(BOOL, S8) X(BOOL, U8) X(BOOL, S4) X(BOOL, U4)
/* clang-format on */

#define DEFINE_KERNEL(from, to)                                                                    \
    static void cast_##from##_to_##to(const rows_t *rows) {                                        \
        run_batch_loop(rows, (position_t){}, prim_type_bits(PRIM_##from),                          \
                       prim_type_bits(PRIM_##to), (int[]){PRIM_##from, PRIM_##to}, nullptr,        \
                       cast_batch);                                                                \
    }
#define TABLE_ENTRY(from, to) [PRIM_##from][PRIM_##to] = cast_##from##_to_##to,

FOR_EACH_PAIR(DEFINE_KERNEL)

rows_kernel_t *const byte_cast_kernels[TYPE_COUNT][TYPE_COUNT] = {FOR_EACH_PAIR(TABLE_ENTRY)};

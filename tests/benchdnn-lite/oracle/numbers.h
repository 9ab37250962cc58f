/* The oracle's number formats and conversions. Elements travel as their bits in a uint64_t. */
#ifndef BENCHDNN_NUMBERS_H
#define BENCHDNN_NUMBERS_H

#include <prim/prim.h>
#include <stdbool.h>
#include <string.h>

typedef enum { KIND_FLOAT, KIND_SIGNED, KIND_UNSIGNED, KIND_BOOL, KIND_EXPONENT } type_kind_t;

typedef struct {
    const char *name;
    type_kind_t kind;
    int bits;
    /* Floating-point types only. The last three are bit patterns, 0 where the type has none. */
    int mantissa_bits;
    uint64_t largest, infinity, quiet_nan;
} type_t;

/* The types of tensors. E8M0, which follows them, is for scales only. */
#define FIRST_TYPE PRIM_F64
#define LAST_TYPE PRIM_BOOL

const type_t *get_type(prim_data_type_t id);
prim_data_type_t get_type_id(const type_t *type);
bool parse_type(const char *name, const type_t **type);

static inline bool is_integer(const type_t *type) {
    return type->kind == KIND_SIGNED || type->kind == KIND_UNSIGNED;
}

static inline uint64_t get_low_mask(int count) {
    return (unsigned)count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int get_exponent_bias(const type_t *type) {
    return (int)get_low_mask(type->bits - type->mantissa_bits - 2);
}

static inline size_t count_bytes(const type_t *type, prim_dim_t elements) {
    return type->bits == 4 ? (size_t)(elements + 1) / 2 : (size_t)elements * (type->bits / 8);
}

static inline uint64_t load_element(const uint8_t *data, int bits, prim_dim_t offset) {
    switch (bits) {
    case 4: return data[offset / 2] >> (offset % 2 * 4) & 15;
    case 8: return data[offset];
    case 16: return ((const uint16_t *)data)[offset];
    case 32: return ((const uint32_t *)data)[offset];
    default: return ((const uint64_t *)data)[offset];
    }
}

static inline void store_element(uint8_t *data, int bits, prim_dim_t offset, uint64_t value) {
    int shift = (int)(offset & 1) * 4;
    switch (bits) {
    case 4:
        data[offset / 2] = (uint8_t)((data[offset / 2] & 0xF0 >> shift) | value << shift);
        break;
    case 8: data[offset] = (uint8_t)value; break;
    case 16: ((uint16_t *)data)[offset] = (uint16_t)value; break;
    case 32: ((uint32_t *)data)[offset] = (uint32_t)value; break;
    default: ((uint64_t *)data)[offset] = value;
    }
}

/* Exact, except for 64-bit integers. */
double number_to_double(const type_t *type, uint64_t bits);
/* Rounds to nearest even, and saturates where the type does by default. E8M0 rounds down. */
uint64_t number_from_double(const type_t *type, double value);
/* The lowest and the highest finite value. */
double get_min_value(const type_t *type);
double get_max_value(const type_t *type);

/* What holds for a whole move. */
typedef struct {
    const type_t *src, *dst;
    bool computes; /* there is a scale, a zero point or beta */
    bool truncate, saturate;
    float beta;
    bool has_real_parameters; /* scales, or floating-point zero points */
} conversion_t;

/* What one element depends on. Absent scales are 1, and absent zero points 0. */
typedef struct {
    uint64_t src, old_dst;
    double src_scale, dst_scale;
    int64_t src_zero_point, dst_zero_point;
    double src_real_zero_point; /* in place of src_zero_point, if its type is floating-point */
} operands_t;

uint64_t convert(const conversion_t *conversion, const operands_t *operands);

#endif

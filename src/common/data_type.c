#include "common/data_type.h"

static const char *const names[] = {
    [PRIM_F64] = "f64",         [PRIM_F32] = "f32",         [PRIM_F16] = "f16",
    [PRIM_BF16] = "bf16",       [PRIM_F8_E5M2] = "f8_e5m2", [PRIM_F8_E4M3] = "f8_e4m3",
    [PRIM_F4_E2M1] = "f4_e2m1", [PRIM_S64] = "s64",         [PRIM_S32] = "s32",
    [PRIM_S16] = "s16",         [PRIM_S8] = "s8",           [PRIM_S4] = "s4",
    [PRIM_U64] = "u64",         [PRIM_U32] = "u32",         [PRIM_U16] = "u16",
    [PRIM_U8] = "u8",           [PRIM_U4] = "u4",           [PRIM_BOOL] = "bool",
    [PRIM_E8M0] = "e8m0",
};

const char *prim_data_type_get_name(prim_data_type_t type) {
    return (size_t)type < sizeof names / sizeof *names ? names[type] : NULL;
}

int prim_data_type_get_bits(prim_data_type_t type) {
    return prim_data_type_get_name(type) ? prim_type_bits(type) : 0;
}

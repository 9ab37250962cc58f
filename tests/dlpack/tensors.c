/* <prim/dlpack.h>, on the engine under test. */
#include <prim/dlpack.h>
#include <string.h>

#include "support/engine.h"
#include "support/notation.h"

static const DLDataType u8 = {kDLUInt, 8, 1}, s16 = {kDLInt, 16, 1};

/* Over a buffer whose byte i is i. */
static DLTensor *create_dl_tensor(DLDataType type, const char *shape, const char *strides,
                                  uint64_t byte_offset) {
    static const DLDeviceType devices[] = {kDLCPU, kDLCUDA, kDLOpenCL};
    prim_memory_t buffer = new_memory(desc("u8 256"), PRIM_MEMORY_ALLOCATE);
    uint8_t bytes[256];
    for (int i = 0; i < 256; i++)
        bytes[i] = (uint8_t)i;
    upload(buffer, bytes);
    DLTensor *tensor = allocate(1, sizeof *tensor);
    *tensor = (DLTensor){.data = get_memory_handle(buffer),
                         .device = {devices[test_engine_kind()], 0},
                         .ndim = get_rank(shape),
                         .dtype = type,
                         .shape = get_rank(shape) ? get_dims(shape) : NULL,
                         .strides = get_dims(strides),
                         .byte_offset = byte_offset};
    return tensor;
}

static const prim_memory_desc_t *get_tensor_md(const DLTensor *tensor) {
    prim_memory_t memory = NULL;
    CHECK_OK(prim_memory_create_from_dlpack(&memory, test_engine(), tensor));
    return prim_memory_get_md(own_memory(memory));
}

/* The elements in row-major order, as a reorder reads them. */
static const char *format_values(const DLTensor *from) {
    prim_memory_desc_t md, dense;
    prim_tensor_t tensor;
    CHECK_OK(prim_tensor_init_from_dlpack(&tensor, &md, test_engine(), from));
    CHECK(prim_memory_desc_equal(&md, get_tensor_md(from)));
    CHECK_OK(prim_memory_desc_init_by_strides(&dense, md.ndims, md.dims, PRIM_S32, NULL));
    prim_memory_t dst = new_memory(&dense, PRIM_MEMORY_ALLOCATE);
    CHECK_OK(prim_reorder(test_stream(), &tensor,
                          &(prim_tensor_t){.desc = &dense, .data = get_memory_handle(dst)}, NULL));
    CHECK_OK(prim_stream_wait(test_stream()));
    const size_t count = prim_memory_desc_get_size(&dense) / sizeof(int32_t);
    const int32_t *values = count ? download(dst) : NULL;
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = format("%s%s%d", text, i ? " " : "", values[i]);
    return text;
}

static void check_refusal(const DLTensor *from, prim_status_t status, const char *parts) {
    prim_memory_t memory = NULL;
    prim_tensor_t tensor = {0};
    prim_memory_desc_t *md = desc("f32 7");
    CHECK_FAILS(prim_memory_create_from_dlpack(&memory, test_engine(), from), status, parts);
    CHECK_FAILS(prim_tensor_init_from_dlpack(&tensor, md, test_engine(), from), status, parts);
    CHECK(!memory && !tensor.desc);
    CHECK_DESC(md, "f32 7");
}

TEST(dlpack, strides_may_be_null_zero_or_negative) {
    CHECK_TEXT(format_values(create_dl_tensor(u8, "2x3", NULL, 0)), "0 1 2 3 4 5");
    CHECK_TEXT(format_values(create_dl_tensor(u8, "2x3", "1x10", 0)), "0 10 20 1 11 21");
    CHECK_TEXT(format_values(create_dl_tensor(u8, "2x3", "0x2", 0)), "0 2 4 0 2 4");
    CHECK_TEXT(format_values(create_dl_tensor(u8, "2x3", "-10x-1", 50)), "50 49 48 40 39 38");
    CHECK_TEXT(format_values(create_dl_tensor(u8, "scalar", NULL, 9)), "9");
}

TEST(dlpack, the_offset_counts_bytes) {
    CHECK_TEXT(format_values(create_dl_tensor(s16, "2", "2", 2)), "770 1798");
    CHECK_TEXT(format_values(create_dl_tensor((DLDataType){kDLUInt, 4, 1}, "3", NULL, 0x21)),
               "1 2 2");
}

TEST(dlpack, only_a_cl_mem_has_its_offset_in_the_descriptor) {
    const bool is_opencl = test_engine_kind() == PRIM_OPENCL;
    CHECK_DESC(get_tensor_md(create_dl_tensor(s16, "2", NULL, 6)),
               is_opencl ? "s16 2 offset=3" : "s16 2");
    if (is_opencl)
        check_refusal(create_dl_tensor(s16, "2", NULL, 7), PRIM_INVALID_ARGUMENTS, "7|16 bits");
}

TEST(dlpack, data_may_be_null_only_when_empty) {
    DLTensor *tensor = create_dl_tensor(u8, "3x0", "5x1", 8);
    tensor->data = NULL;
    CHECK_TEXT(format_values(tensor), "");
    tensor->shape[1] = 1;
    check_refusal(tensor, PRIM_INVALID_ARGUMENTS, "data is NULL");
}

/* The codes are written as numbers, which are DLPack's ABI. */
TEST(dlpack, exactly_prims_types_are_accepted) {
    const char *const known = " 0:4=s4 0:8=s8 0:16=s16 0:32=s32 0:64=s64 1:4=u4 1:8=u8 1:16=u16 "
                              "1:32=u32 1:64=u64 2:16=f16 2:32=f32 2:64=f64 4:16=bf16 6:8=bool "
                              "10:8=f8_e4m3 12:8=f8_e5m2 14:8=e8m0 17:4=f4_e2m1 ";
    DLTensor *tensor = create_dl_tensor(u8, "2", NULL, 0);
    for (int code = 0; code < 20; code++)
        for (int bits = 0; bits <= 128; bits++) {
            const char *key = format(" %d:%d=", code, bits);
            tensor->dtype = (DLDataType){(uint8_t)code, (uint8_t)bits, 1};
            if (strstr(known, key))
                CHECK_CONTAINS(known,
                               format("%s%s ", key,
                                      prim_data_type_get_name(get_tensor_md(tensor)->data_type)));
            else
                check_refusal(tensor, PRIM_UNIMPLEMENTED, format("code %d|%d bits", code, bits));
        }
}

TEST(dlpack, lanes_become_a_last_dimension) {
    CHECK_TEXT(format_values(create_dl_tensor((DLDataType){kDLUInt, 8, 3}, "2", "2", 0)),
               "0 1 2 6 7 8");
    CHECK_DESC(
        get_tensor_md(create_dl_tensor((DLDataType){kDLFloat4_e2m1fn, 4, 2}, "3x4", NULL, 0)),
        "f4_e2m1 3x4x2");
    check_refusal(create_dl_tensor((DLDataType){kDLInt, 4, 3}, "2", NULL, 0), PRIM_UNIMPLEMENTED,
                  "3 lanes");
    check_refusal(create_dl_tensor((DLDataType){kDLInt, 8, 0}, "2", NULL, 0),
                  PRIM_INVALID_ARGUMENTS, "0 lanes");
}

TEST(dlpack, the_device_must_suit_the_engine) {
    const char *const suitable[] = {" 1 3 11 13 ", " 2 13 ", " 4 "};
    DLTensor *tensor = create_dl_tensor(u8, "2", NULL, 0);
    for (int device = 0; device < 20; device++) {
        tensor->device.device_type = (DLDeviceType)device;
        if (strstr(suitable[test_engine_kind()], format(" %d ", device)))
            CHECK_DESC(get_tensor_md(tensor), "u8 2");
        else
            check_refusal(tensor, PRIM_INVALID_ARGUMENTS, format("engine|type %d", device));
    }
}

TEST(dlpack, a_cuda_tensor_must_be_on_the_engines_device) {
    DLTensor *tensor = create_dl_tensor(u8, "2", NULL, 0);
    tensor->device.device_id = 3;
    if (test_engine_kind() == PRIM_CUDA) {
        check_refusal(tensor, PRIM_INVALID_ARGUMENTS, "device_id 3|device 0");
        tensor->device.device_type = kDLCUDAManaged;
    }
    CHECK_DESC(get_tensor_md(tensor), "u8 2");
}

TEST(dlpack, bad_shapes_are_refused) {
    const DLDataType pairs = {kDLUInt, 8, 2};
    check_refusal(create_dl_tensor(u8, "2x-3", NULL, 0), PRIM_INVALID_ARGUMENTS, "-3");
    check_refusal(create_dl_tensor(u8, "2", NULL, UINT64_MAX), PRIM_INVALID_ARGUMENTS, "overflows");
    check_refusal(create_dl_tensor(u8, "3", "9223372036854775807", 0), PRIM_INVALID_ARGUMENTS,
                  "overflow");
    check_refusal(create_dl_tensor(pairs, "3", "9223372036854775807", 0), PRIM_INVALID_ARGUMENTS,
                  "overflows");
    DLTensor *tensor = create_dl_tensor(u8, "2", NULL, 0);
    tensor->shape = NULL;
    check_refusal(tensor, PRIM_INVALID_ARGUMENTS, "shape is NULL");
    tensor->shape = allocate(PRIM_MAX_NDIMS, sizeof *tensor->shape);
    tensor->ndim = PRIM_MAX_NDIMS;
    CHECK_INT(get_tensor_md(tensor)->ndims, PRIM_MAX_NDIMS);
    tensor->dtype = pairs;
    check_refusal(tensor, PRIM_INVALID_ARGUMENTS, "rank 32|31");
    tensor->ndim = -1;
    check_refusal(tensor, PRIM_INVALID_ARGUMENTS, "rank -1");
}

TEST(dlpack, a_versioned_tensor_has_its_flags_checked) {
    DLManagedTensorVersioned managed = {.version = {1, 99},
                                        .flags = DLPACK_FLAG_BITMASK_READ_ONLY |
                                                 DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED,
                                        .dl_tensor.dtype = u8};
    const DLTensor *inner = NULL;
    CHECK_INVALID(prim_dlpack_unwrap(&inner, &managed, 1), "read-only");
    CHECK(!inner);
    CHECK_OK(prim_dlpack_unwrap(&inner, &managed, 0));
    CHECK(inner == &managed.dl_tensor);
    managed.dl_tensor.dtype.bits = 4;
    CHECK_FAILS(prim_dlpack_unwrap(&inner, &managed, 0), PRIM_UNIMPLEMENTED, "padded");
    managed.flags = 0;
    CHECK_OK(prim_dlpack_unwrap(&inner, &managed, 1));
    managed.version.major = 2;
    CHECK_FAILS(prim_dlpack_unwrap(&inner, &managed, 0), PRIM_UNIMPLEMENTED, "version 2");
}

TEST(dlpack, nulls_are_refused) {
    const DLTensor *from = create_dl_tensor(u8, "2", NULL, 0);
    const DLManagedTensorVersioned managed = {.version = {1, 0}};
    prim_engine_t engine = test_engine();
    prim_memory_desc_t md;
    prim_tensor_t tensor;
    prim_memory_t memory;
    CHECK_NEEDS(4, prim_tensor_init_from_dlpack(NULL_AT(0, &tensor), NULL_AT(1, &md),
                                                NULL_AT(2, engine), NULL_AT(3, from)));
    CHECK_NEEDS(3, prim_memory_create_from_dlpack(NULL_AT(0, &memory), NULL_AT(1, engine),
                                                  NULL_AT(2, from)));
    CHECK_NEEDS(2, prim_dlpack_unwrap(NULL_AT(0, &from), NULL_AT(1, &managed), 0));
}

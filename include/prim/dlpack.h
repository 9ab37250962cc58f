/* DLPack tensors as prim's, with no copy. The tensor stays its producer's: keep it alive until the
 * work that uses it has finished, and then call its deleter yourself.
 *
 * These functions are compiled into your program, against your own copy of DLPack's header. They
 * fail as the rest of prim does: with a status, a message, and their outputs untouched. */
#ifndef PRIM_DLPACK_H
#define PRIM_DLPACK_H

#include <dlpack/dlpack.h>
#include <prim/prim.h>

#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1 || DLPACK_MINOR_VERSION < 1
#error "<prim/dlpack.h> needs the header of DLPack 1.1 or a later 1.x"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The interface ---- */

/* Fills md, and a tensor for an immediate call that points at md.
 *
 * - Strides may be NULL, zero or negative, and an empty tensor's data may be NULL.
 * - A vector type gains a last dimension of its lanes: 3x4 of float4_e2m1fn_x2 is f4_e2m1 3x4x2.
 * - The CPU engine takes host, pinned and managed memory; CUDA takes managed memory and that of
 *   its own device; OpenCL takes a cl_mem, whose context the engine checks when it is used. */
static inline prim_status_t prim_tensor_init_from_dlpack(prim_tensor_t *tensor,
                                                         prim_memory_desc_t *md,
                                                         prim_engine_t engine,
                                                         const DLTensor *from);
/* The same tensor as a memory object. */
static inline prim_status_t
prim_memory_create_from_dlpack(prim_memory_t *memory, prim_engine_t engine, const DLTensor *from);
/* The DLTensor inside a versioned tensor, unless its version or flags forbid its use: as a source,
 * or with is_output as a dst. */
static inline prim_status_t
prim_dlpack_unwrap(const DLTensor **tensor, const DLManagedTensorVersioned *managed, int is_output);

/* ---- The implementation ---- */

/* Sets prim_last_error(). It is exported for this header alone. */
PRIM_API void prim_dlpack_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define PRIM_DLPACK_CHECK(condition, status, ...)                                                  \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            prim_dlpack_set_error(__VA_ARGS__);                                                    \
            return status;                                                                         \
        }                                                                                          \
    } while (0)
#define PRIM_DLPACK_REQUIRE(pointer)                                                               \
    PRIM_DLPACK_CHECK(pointer, PRIM_INVALID_ARGUMENTS, #pointer " is NULL")

static inline prim_status_t prim_dlpack_find_type(prim_data_type_t *type, DLDataType from) {
    /* prim's f8_e4m3 has no infinity: it is DLPack's e4m3fn, and not its e4m3. */
    static const struct {
        DLDataTypeCode code;
        prim_data_type_t type;
    } types[] = {{kDLFloat, PRIM_F32},
                 {kDLFloat, PRIM_F16},
                 {kDLFloat, PRIM_F64},
                 {kDLBfloat, PRIM_BF16},
                 {kDLInt, PRIM_S64},
                 {kDLInt, PRIM_S32},
                 {kDLInt, PRIM_S16},
                 {kDLInt, PRIM_S8},
                 {kDLInt, PRIM_S4},
                 {kDLUInt, PRIM_U64},
                 {kDLUInt, PRIM_U32},
                 {kDLUInt, PRIM_U16},
                 {kDLUInt, PRIM_U8},
                 {kDLUInt, PRIM_U4},
                 {kDLBool, PRIM_BOOL},
                 {kDLFloat8_e5m2, PRIM_F8_E5M2},
                 {kDLFloat8_e4m3fn, PRIM_F8_E4M3},
                 {kDLFloat8_e8m0fnu, PRIM_E8M0},
                 {kDLFloat4_e2m1fn, PRIM_F4_E2M1}};
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
        if (from.code == types[t].code && from.bits == prim_data_type_get_bits(types[t].type)) {
            *type = types[t].type;
            return PRIM_SUCCESS;
        }
    prim_dlpack_set_error("prim has no type for code %d with %d bits", from.code, from.bits);
    return PRIM_UNIMPLEMENTED;
}

static inline prim_status_t prim_dlpack_check_device(prim_engine_t engine, DLDevice from) {
    const DLDeviceType device = from.device_type;
    const prim_engine_kind_t kind = prim_engine_get_kind(engine);
    const int is_on_host = device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost;
    const int is_compatible =
        kind == PRIM_OPENCL
            ? device == kDLOpenCL
            : device == kDLCUDAManaged || (kind == PRIM_CUDA ? device == kDLCUDA : is_on_host);
    const char *const names[] = {"CPU", "CUDA", "OpenCL"};
    PRIM_DLPACK_CHECK(is_compatible, PRIM_INVALID_ARGUMENTS,
                      "the %s engine cannot use a tensor of device type %d", names[kind],
                      (int)device);
    /* Any device can use managed memory. */
    PRIM_DLPACK_CHECK(device != kDLCUDA || from.device_id == prim_engine_get_device_index(engine),
                      PRIM_INVALID_ARGUMENTS,
                      "the tensor has device_id %d, but the engine is on CUDA device %d",
                      (int)from.device_id, prim_engine_get_device_index(engine));
    return PRIM_SUCCESS;
}

static inline prim_status_t prim_dlpack_describe(prim_memory_desc_t *md, const DLTensor *from) {
    const int lanes = from->dtype.lanes, max_ndims = PRIM_MAX_NDIMS - (lanes > 1);
    prim_data_type_t type;
    const prim_status_t status = prim_dlpack_find_type(&type, from->dtype);
    if (status != PRIM_SUCCESS) return status;
    PRIM_DLPACK_CHECK(lanes > 0, PRIM_INVALID_ARGUMENTS, "the type has 0 lanes");
    PRIM_DLPACK_CHECK(lanes == 1 || lanes * from->dtype.bits % 8 == 0, PRIM_UNIMPLEMENTED,
                      "%d lanes of %d bits do not fill whole bytes", lanes, from->dtype.bits);
    PRIM_DLPACK_CHECK(from->ndim >= 0 && from->ndim <= max_ndims, PRIM_INVALID_ARGUMENTS,
                      "rank %d is outside 0 to %d", (int)from->ndim, max_ndims);
    PRIM_DLPACK_CHECK(from->shape || from->ndim == 0, PRIM_INVALID_ARGUMENTS, "shape is NULL");
    prim_dim_t dims[PRIM_MAX_NDIMS + 1], strides[PRIM_MAX_NDIMS + 1];
    for (int d = 0; d < from->ndim; d++) {
        dims[d] = from->shape[d];
        PRIM_DLPACK_CHECK(!from->strides ||
                              !__builtin_mul_overflow(from->strides[d], lanes, &strides[d]),
                          PRIM_INVALID_ARGUMENTS, "the stride of dimension %d overflows", d);
    }
    dims[from->ndim] = lanes;
    strides[from->ndim] = 1;
    return prim_memory_desc_init_by_strides(md, from->ndim + (lanes > 1), dims, type,
                                            from->strides ? strides : NULL);
}

/* An address takes the byte offset itself, so that tensors of one layout have equal descriptors and
 * share a primitive. A cl_mem cannot. */
static inline prim_status_t prim_dlpack_locate(void **handle, prim_memory_desc_t *md,
                                               const DLTensor *from) {
    const unsigned long long offset = from->byte_offset, bits = from->dtype.bits;
    *handle = NULL;
    for (int d = 0; d < md->ndims; d++)
        if (md->dims[d] == 0) return PRIM_SUCCESS;
    PRIM_DLPACK_CHECK(from->data, PRIM_INVALID_ARGUMENTS,
                      "data is NULL, but the tensor is not empty");
    PRIM_DLPACK_CHECK(offset <= INT64_MAX / 8, PRIM_INVALID_ARGUMENTS,
                      "the byte offset %llu overflows", offset);
    if (from->device.device_type != kDLOpenCL) {
        *handle = (char *)from->data + offset;
        return PRIM_SUCCESS;
    }
    PRIM_DLPACK_CHECK(offset * 8 % bits == 0, PRIM_INVALID_ARGUMENTS,
                      "the byte offset %llu is inside an element of %llu bits", offset, bits);
    *handle = from->data;
    return prim_memory_desc_set_offset(md, (prim_dim_t)(offset * 8 / bits));
}

static inline prim_status_t prim_tensor_init_from_dlpack(prim_tensor_t *tensor,
                                                         prim_memory_desc_t *md,
                                                         prim_engine_t engine,
                                                         const DLTensor *from) {
    PRIM_DLPACK_REQUIRE(tensor);
    PRIM_DLPACK_REQUIRE(md);
    PRIM_DLPACK_REQUIRE(engine);
    PRIM_DLPACK_REQUIRE(from);
    prim_memory_desc_t described;
    prim_tensor_t created = {md, NULL, NULL, NULL, NULL};
    prim_status_t status = prim_dlpack_check_device(engine, from->device);
    if (status == PRIM_SUCCESS) status = prim_dlpack_describe(&described, from);
    if (status == PRIM_SUCCESS) status = prim_dlpack_locate(&created.data, &described, from);
    if (status != PRIM_SUCCESS) return status;
    *md = described;
    *tensor = created;
    return PRIM_SUCCESS;
}

static inline prim_status_t
prim_memory_create_from_dlpack(prim_memory_t *memory, prim_engine_t engine, const DLTensor *from) {
    prim_memory_desc_t md;
    prim_tensor_t tensor;
    const prim_status_t status = prim_tensor_init_from_dlpack(&tensor, &md, engine, from);
    return status == PRIM_SUCCESS ? prim_memory_create(memory, &md, engine, tensor.data) : status;
}

static inline prim_status_t prim_dlpack_unwrap(const DLTensor **tensor,
                                               const DLManagedTensorVersioned *managed,
                                               int is_output) {
    PRIM_DLPACK_REQUIRE(tensor);
    PRIM_DLPACK_REQUIRE(managed);
    PRIM_DLPACK_CHECK(managed->version.major == DLPACK_MAJOR_VERSION, PRIM_UNIMPLEMENTED,
                      "the tensor has major version %u, not 1", (unsigned)managed->version.major);
    PRIM_DLPACK_CHECK(managed->dl_tensor.dtype.bits >= 8 ||
                          !(managed->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED),
                      PRIM_UNIMPLEMENTED, "elements of %d bits are padded, and prim's are packed",
                      managed->dl_tensor.dtype.bits);
    PRIM_DLPACK_CHECK(!is_output || !(managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY),
                      PRIM_INVALID_ARGUMENTS, "an output is read-only");
    *tensor = &managed->dl_tensor;
    return PRIM_SUCCESS;
}

#undef PRIM_DLPACK_CHECK
#undef PRIM_DLPACK_REQUIRE

#ifdef __cplusplus
}
#endif

#endif

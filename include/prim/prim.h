/* prim: reorder, concat, stack, split, unstack, slice, pad, tile, broadcast, gather and scatter,
 * with layout, type and quantization changes fused into one pass.
 *
 * A call that fails returns a status, leaves its outputs untouched, and puts the cause in
 * prim_last_error(). Every prim_<object>_destroy accepts NULL, and objects may be destroyed in
 * any order once the work that uses them has finished. */
#ifndef PRIM_PRIM_H
#define PRIM_PRIM_H

#include <prim/version.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---- */

typedef int64_t prim_dim_t;

#define PRIM_MAX_NDIMS 32          /* rank of a tensor */
#define PRIM_MAX_BLOCKS 12         /* inner blocks of a layout */
#define PRIM_MAX_TENSORS (1 << 20) /* sources, or outputs, of a primitive */

typedef enum {
    PRIM_SUCCESS = 0,
    PRIM_INVALID_ARGUMENTS,
    PRIM_UNIMPLEMENTED,
    PRIM_OUT_OF_MEMORY,
    PRIM_RUNTIME_ERROR
} prim_status_t;

typedef enum {
    PRIM_F64 = 1,
    PRIM_F32,
    PRIM_F16,
    PRIM_BF16,
    PRIM_F8_E5M2,
    PRIM_F8_E4M3,
    PRIM_F4_E2M1,
    PRIM_S64,
    PRIM_S32,
    PRIM_S16,
    PRIM_S8,
    PRIM_S4,
    PRIM_U64,
    PRIM_U32,
    PRIM_U16,
    PRIM_U8,
    PRIM_U4,
    PRIM_BOOL,
    PRIM_E8M0 /* for scales only: byte b is 2^(b - 127), and 255 is NaN */
} prim_data_type_t;

/* This thread's last failure, in words, with the offending values. Never NULL. */
PRIM_API const char *prim_last_error(void);
/* "success", "invalid arguments", ... */
PRIM_API const char *prim_status_get_name(prim_status_t status);
/* "f32", "f8_e4m3", "bool", ...; NULL for a value that is no type. */
PRIM_API const char *prim_data_type_get_name(prim_data_type_t type);
/* Bits in one element; 0 for a value that is no type. */
PRIM_API int prim_data_type_get_bits(prim_data_type_t type);

/* ---- Engines and streams ---- */

typedef enum { PRIM_CPU, PRIM_CUDA, PRIM_OPENCL } prim_engine_kind_t;
typedef struct prim_engine *prim_engine_t;
typedef struct prim_stream *prim_stream_t;

/* Devices of this kind that are present; 0 when the kind was not built in. */
PRIM_API size_t prim_engine_get_count(prim_engine_kind_t kind);
/* The PRIM_* environment variables are read here, and hold for this engine's lifetime. */
PRIM_API prim_status_t prim_engine_create(prim_engine_t *engine, prim_engine_kind_t kind,
                                          size_t index);
/* OpenCL: the caller's cl_device_id and cl_context, which the engine retains. CUDA: a NULL device
 * and the caller's CUcontext, which must outlive the engine. */
PRIM_API prim_status_t prim_engine_create_from_native(prim_engine_t *engine,
                                                      prim_engine_kind_t kind, void *device,
                                                      void *context);
/* The same two handles, of any engine; NULL on the CPU. They stay the engine's. */
PRIM_API prim_status_t prim_engine_get_native(prim_engine_t engine, void **device, void **context);
PRIM_API prim_engine_kind_t prim_engine_get_kind(prim_engine_t engine);
/* The CUDA device's ordinal, also for an engine from a native context; 0 on the CPU; -1 for OpenCL
 * and for NULL. */
PRIM_API int prim_engine_get_device_index(prim_engine_t engine);
PRIM_API void prim_engine_destroy(prim_engine_t engine);

/* A stream serves one thread at a time. On the CPU, work is done when the call returns. */
PRIM_API prim_status_t prim_stream_create(prim_stream_t *stream, prim_engine_t engine);
/* native: the caller's cudaStream_t or cl_command_queue; NULL on the CPU. */
PRIM_API prim_status_t prim_stream_create_from_native(prim_stream_t *stream, prim_engine_t engine,
                                                      void *native);
/* The stream's cudaStream_t or cl_command_queue; NULL on the CPU. */
PRIM_API prim_status_t prim_stream_get_native(prim_stream_t stream, void **native);
/* Returns once all work submitted to the stream has finished. */
PRIM_API prim_status_t prim_stream_wait(prim_stream_t stream);
PRIM_API void prim_stream_destroy(prim_stream_t stream);

/* ---- A CPU stream's threads ----
 *
 * By default they are the library's pool. Each setter only stores its arguments, so it may precede
 * every call, and it replaces what any of the three set before. */

/* Calls run(job, part) once for each part below nparts, in any order and on any threads, and
 * returns when all are done. Parts never wait for each other. Returns 0, or else the call fails. */
typedef int prim_parallel_for_t(void *context, size_t nparts, void (*run)(void *job, size_t part),
                                void *job);

/* The library's pool, with at most this many threads; 0 for no cap. At 1, no thread is started. */
PRIM_API prim_status_t prim_stream_set_max_threads(prim_stream_t stream, int max_threads);
/* The caller's pool of nthreads threads; 0 where that is not known, for one per CPU. Small problems
 * run on the calling thread, without the callback. */
PRIM_API prim_status_t prim_stream_set_parallel_for(prim_stream_t stream,
                                                    prim_parallel_for_t *parallel_for,
                                                    void *context, int nthreads);
/* Calls do only this worker's share. dst is complete once all nworkers have made the same call,
 * each on a stream of its own, in any order or at once. */
PRIM_API prim_status_t prim_stream_set_worker(prim_stream_t stream, int worker, int nworkers);

/* ---- Memory descriptors ---- */

/* A plain value: copy it freely. Read the first three fields; set them only through the calls
 * below. */
typedef struct {
    int ndims;
    prim_data_type_t data_type;
    prim_dim_t dims[PRIM_MAX_NDIMS];
    struct prim_private_layout {
        uint8_t kind;
        uint8_t nblocks;
        uint8_t spare_nibble;
        uint8_t block_dims[PRIM_MAX_BLOCKS];
        uint32_t shared_block_mask;
        int32_t block_sizes[PRIM_MAX_BLOCKS];
        prim_dim_t offset;
        prim_dim_t first, end;
        uint64_t fingerprint;
        prim_dim_t strides[PRIM_MAX_NDIMS];
        prim_dim_t reserved[8];
    } private_layout;
} prim_memory_desc_t;

/* tag: "abcd", "aBcd16b", "nhwc", "OIhw4i16o4i", "axb", or "any" to let a primitive choose.
 * "abx" is row-major at every rank. */
PRIM_API prim_status_t prim_memory_desc_init_by_tag(prim_memory_desc_t *md, int ndims,
                                                    const prim_dim_t *dims, prim_data_type_t type,
                                                    const char *tag);
/* Strides count elements, and in a source may be zero or negative. NULL means row-major. */
PRIM_API prim_status_t prim_memory_desc_init_by_strides(prim_memory_desc_t *md, int ndims,
                                                        const prim_dim_t *dims,
                                                        prim_data_type_t type,
                                                        const prim_dim_t *strides);
/* The inverse of prim_memory_desc_get_strides and prim_memory_desc_get_blocks: ndims outer
 * strides, and nblocks inner blocks, outermost first. NULL strides are dense and row-major. */
PRIM_API prim_status_t prim_memory_desc_init_by_blocks(
    prim_memory_desc_t *md, int ndims, const prim_dim_t *dims, prim_data_type_t type,
    const prim_dim_t *strides, int nblocks, const prim_dim_t *block_sizes, const int *block_dims);
/* A window of parent, used with the parent's handle. In a blocked layout it starts on a block
 * edge, else PRIM_UNIMPLEMENTED, and owns padding only where it reaches the parent's end. */
PRIM_API prim_status_t prim_memory_desc_init_submemory(prim_memory_desc_t *md,
                                                       const prim_memory_desc_t *parent,
                                                       const prim_dim_t *dims,
                                                       const prim_dim_t *offsets);
/* The same memory under other dims, with elements in the same row-major order. Refused where
 * that would need a copy. */
PRIM_API prim_status_t prim_memory_desc_reshape(prim_memory_desc_t *md,
                                                const prim_memory_desc_t *from, int ndims,
                                                const prim_dim_t *dims);
/* The same memory with dimension d of `from` as dimension permutation[d] of md. */
PRIM_API prim_status_t prim_memory_desc_permute_axes(prim_memory_desc_t *md,
                                                     const prim_memory_desc_t *from,
                                                     const int *permutation);
/* Element 0 lies this many elements past the handle. md becomes a view, which never writes the
 * nibble after a 4-bit tensor. */
PRIM_API prim_status_t prim_memory_desc_set_offset(prim_memory_desc_t *md, prim_dim_t offset);
PRIM_API prim_dim_t prim_memory_desc_get_offset(const prim_memory_desc_t *md);
/* Bytes from the handle through the last element or padding; 0 when empty or `any`. */
PRIM_API size_t prim_memory_desc_get_size(const prim_memory_desc_t *md);
/* 1 when the layout is still `any`. */
PRIM_API int prim_memory_desc_is_any(const prim_memory_desc_t *md);
/* Writes ndims strides. A blocked dimension's stride leads from one block to the next. */
PRIM_API prim_status_t prim_memory_desc_get_strides(const prim_memory_desc_t *md,
                                                    prim_dim_t *strides);
/* Writes ndims extents, each with the padding that md owns. */
PRIM_API prim_status_t prim_memory_desc_get_padded_dims(const prim_memory_desc_t *md,
                                                        prim_dim_t *padded_dims);
/* Writes up to PRIM_MAX_BLOCKS inner blocks, outermost first: each one's size and dimension. */
PRIM_API prim_status_t prim_memory_desc_get_blocks(const prim_memory_desc_t *md, int *nblocks,
                                                   prim_dim_t *sizes, int *dims);
/* 1 when both have the same type and dims and place every element and all padding alike. */
PRIM_API int prim_memory_desc_equal(const prim_memory_desc_t *a, const prim_memory_desc_t *b);
/* Prints "f32 2x17x5x5 aBcd16b" or "u8 2x3 strides=8x1 offset=4". Truncates and returns as
 * snprintf does. */
PRIM_API size_t prim_memory_desc_print(const prim_memory_desc_t *md, char *text, size_t capacity);

/* ---- Rearrangements ----
 *
 * Each gives two views, used with src's and dst's handles, between which a reorder does the job.
 * A blocked dimension that cannot be divided as needed gives PRIM_UNIMPLEMENTED. */

/* Which varies slowest within the channels: the place in a block (ONNX's DCR, and SpaceToDepth),
 * or the channel (ONNX's CRD, and PyTorch's pixel_shuffle). */
typedef enum { PRIM_DEPTH_BLOCKS_FIRST, PRIM_DEPTH_CHANNELS_FIRST } prim_depth_order_t;

/* Along the axis, dst[i * groups + g] = src[g * (extent / groups) + i]. */
PRIM_API prim_status_t prim_channel_shuffle_get_views(prim_memory_desc_t *src_view,
                                                      prim_memory_desc_t *dst_view,
                                                      const prim_memory_desc_t *src,
                                                      const prim_memory_desc_t *dst, int axis,
                                                      prim_dim_t groups);
/* N x C x H x W to N x C/block^2 x H*block x W*block, and likewise for any number of spatial
 * dimensions. */
PRIM_API prim_status_t prim_depth_to_space_get_views(prim_memory_desc_t *src_view,
                                                     prim_memory_desc_t *dst_view,
                                                     const prim_memory_desc_t *src,
                                                     const prim_memory_desc_t *dst,
                                                     prim_dim_t block, prim_depth_order_t order);
/* The inverse. */
PRIM_API prim_status_t prim_space_to_depth_get_views(prim_memory_desc_t *src_view,
                                                     prim_memory_desc_t *dst_view,
                                                     const prim_memory_desc_t *src,
                                                     const prim_memory_desc_t *dst,
                                                     prim_dim_t block, prim_depth_order_t order);

/* ---- Memory ---- */

typedef struct prim_memory *prim_memory_t;

#define PRIM_MEMORY_ALLOCATE ((void *)(intptr_t)-1)

/* handle: an address, a cl_mem, or PRIM_MEMORY_ALLOCATE. A sub-memory takes its parent's. NULL
 * suits an empty tensor, or one whose handle is set later. */
PRIM_API prim_status_t prim_memory_create(prim_memory_t *memory, const prim_memory_desc_t *md,
                                          prim_engine_t engine, void *handle);
/* Valid while the memory lives. */
PRIM_API const prim_memory_desc_t *prim_memory_get_md(prim_memory_t memory);
PRIM_API prim_status_t prim_memory_get_data_handle(prim_memory_t memory, void **handle);
/* A buffer that the library allocated stays valid until the memory is destroyed. */
PRIM_API prim_status_t prim_memory_set_data_handle(prim_memory_t memory, void *handle);
/* Host access to the descriptor's size in bytes, on any engine. Wait for the streams that use
 * the memory first, and unmap it before it is used again. On a device, unmapping writes back only
 * the descriptor's elements and padding. */
PRIM_API prim_status_t prim_memory_map_data(prim_memory_t memory, void **mapped);
PRIM_API prim_status_t prim_memory_unmap_data(prim_memory_t memory, void *mapped);
PRIM_API void prim_memory_destroy(prim_memory_t memory);

/* ---- Argument ids ---- */

#define PRIM_ARG_SRC(i) (0x01000000 + (i))
#define PRIM_ARG_DST(i) (0x02000000 + (i))
#define PRIM_ARG_SCRATCHPAD 0x03000000
#define PRIM_ARG_SCALES(arg) (0x10000000 + (arg))
#define PRIM_ARG_ZERO_POINTS(arg) (0x20000000 + (arg))
#define PRIM_ARG_INDICES(arg) (0x40000000 + (arg))
#define PRIM_ARG_COMPENSATION(arg) (0x50000000 + (arg))
/* An attribute that is set on one of these holds for every source, or every output, that has no
 * setting of its own. At execution, PRIM_ARG_SCALES, PRIM_ARG_ZERO_POINTS or PRIM_ARG_INDICES of
 * one binds the same memory to every tensor of that side that takes such an argument. */
#define PRIM_ARG_ALL_SRCS PRIM_ARG_SRC(0xFFFFFF)
#define PRIM_ARG_ALL_DSTS PRIM_ARG_DST(0xFFFFFF)

/* ---- Attributes ----
 *
 * t = ((src - src_zero_point) * src_scale + beta * old_dst) / dst_scale, and an integer dst is
 * saturate(round(t) + dst_zero_point). Scales and zero points arrive at execution, dense and
 * row-major over their tensor's masked dimensions unless they have a layout. Setting an attribute
 * again replaces it and reuses its memory. */

typedef struct prim_primitive_attr *prim_primitive_attr_t;

typedef enum { PRIM_ROUND_NEAREST_EVEN, PRIM_ROUND_TOWARD_ZERO } prim_rounding_mode_t;
typedef enum { PRIM_SCRATCHPAD_LIBRARY, PRIM_SCRATCHPAD_USER } prim_scratchpad_mode_t;

#define PRIM_MASK_ALL (-1) /* every dimension, at any rank */

PRIM_API prim_status_t prim_primitive_attr_create(prim_primitive_attr_t *attr);
/* arg: PRIM_ARG_SRC(i) or PRIM_ARG_DST(i). Bit d of mask: one f32 scale for each index of
 * dimension d. Mask 0: one scale for the tensor. */
PRIM_API prim_status_t prim_primitive_attr_set_scales_mask(prim_primitive_attr_t attr, int arg,
                                                           int mask);
/* Also with a type (f32, f16, bf16, an f8 or e8m0) and with groups: in the tensor's last ngroups
 * dimensions, groups[g] neighbours share a value. The last group may be short. Outside the mask, a
 * group is 1 or covers its whole dimension. */
PRIM_API prim_status_t prim_primitive_attr_set_scales(prim_primitive_attr_t attr, int arg, int mask,
                                                      int ngroups, const prim_dim_t *groups,
                                                      prim_data_type_t type);
/* Likewise s32 zero points, for a tensor of an integer type. */
PRIM_API prim_status_t prim_primitive_attr_set_zero_points_mask(prim_primitive_attr_t attr, int arg,
                                                                int mask);
/* type: s32, or an integer type of 16 bits or fewer. A source of any type may instead have f32,
 * f16 or bf16 zero points, which are subtracted in floating point. */
PRIM_API prim_status_t prim_primitive_attr_set_zero_points(prim_primitive_attr_t attr, int arg,
                                                           int mask, int ngroups,
                                                           const prim_dim_t *groups,
                                                           prim_data_type_t type);
/* arg: PRIM_ARG_SCALES(a) or PRIM_ARG_ZERO_POINTS(a), already set. md has the tensor's rank, the
 * number of values along each dimension (1 outside the mask), their type, and any layout. The
 * values may lie among their tensor's elements, in one buffer. A NULL md, or setting the scales
 * or zero points again, restores the dense layout. */
PRIM_API prim_status_t prim_primitive_attr_set_layout(prim_primitive_attr_t attr, int arg,
                                                      const prim_memory_desc_t *md);

/* A rule reads a group's values after the source's zero point and scale, as f32. amax is their
 * largest magnitude, and at least min_amax. qmin and qmax are the limits of dst's type. */
typedef enum {
    PRIM_SCALES_GIVEN,     /* no rule: the scales are an input */
    PRIM_SCALES_ABSMAX,    /* amax / qmax */
    PRIM_SCALES_MIN_MAX,   /* (max(0, max) - min(0, min)) / (qmax - qmin), and a zero point */
    PRIM_SCALES_MX_FLOOR,  /* 2^(floor(log2 amax) - floor(log2 qmax)), at least 2^-127 */
    PRIM_SCALES_MX_CEIL,   /* the least power of two not below amax / qmax, at least 2^-127 */
    PRIM_SCALES_SIGNED_MAX /* the value of largest magnitude / (qmin - zero point) */
} prim_scale_rule_t;

/* arg: an output. Its scales, shaped by set_scales, become an output too, and under
 * PRIM_SCALES_MIN_MAX so do its zero points, which have the same shape. A scale is rounded to its
 * type, saturating; 0 is stored as 1, and a NaN or an infinity in the group gives NaN. dst is then
 * what a reorder gives with the stored scales. With no layout, the nibble after an odd number of
 * 4-bit zero points is not written; nor is any value of an empty dst. Refused with beta. */
PRIM_API prim_status_t prim_primitive_attr_set_scale_rule(prim_primitive_attr_t attr, int arg,
                                                          prim_scale_rule_t rule, float min_amax);

/* The s32 sums that oneDNN's int8 kernels expect after their weights. */
typedef enum {
    PRIM_COMPENSATION_S8S8,      /* -128 * sum; comes first when both are set */
    PRIM_COMPENSATION_ZERO_POINT /* -sum */
} prim_compensation_t;

/* arg: an s8 output. The primitive also writes PRIM_ARG_COMPENSATION(arg): a sum of dst's values
 * for each index of the padded dimensions in mask, row-major, and 0 for padding. Mask 0 removes the
 * kind. That argument's descriptor has an offset past dst's padded data, so one buffer of its size
 * can be the handle of both. Immediate calls have no such argument, and refuse it. */
PRIM_API prim_status_t prim_primitive_attr_set_compensation(prim_primitive_attr_t attr, int arg,
                                                            prim_compensation_t kind, int mask);

/* What a negative index means. Any other index outside the table is an error, and touches no
 * memory: the CPU refuses the call before it writes; a device treats the index as padding, and the
 * stream's next wait returns the error. */
typedef enum {
    PRIM_INDEX_STRICT,       /* an error */
    PRIM_INDEX_FROM_END,     /* -1 is the last row */
    PRIM_INDEX_SKIP_NEGATIVE /* padding: a dst row is skipped, and a source row has the value 0 */
} prim_index_mode_t;

/* The primitive sees tensor `arg`, the table, with axis_count axes, from `axis` on, replaced by the
 * dims of `indices`, which is s32 or s64. An index counts row-major over those axes, and the
 * table's scales and zero points follow it. Of equal dst indices the last wins; with beta they
 * accumulate in order. One table may be on both sides if no row is both read and written. It
 * serves reorder, multi-reorder, concat's dst and split's source. NULL `indices` removes them. */
PRIM_API prim_status_t prim_primitive_attr_set_indices(prim_primitive_attr_t attr, int arg,
                                                       const prim_memory_desc_t *indices, int axis,
                                                       int axis_count, prim_index_mode_t mode);
/* With unique 1, the caller guarantees that no dst index is repeated and that no row is both read
 * and written, and those checks are skipped. If it is not so, the values in such rows are
 * unspecified. Ranges are still checked. The default is 0. */
PRIM_API prim_status_t prim_primitive_attr_set_unique_indices(prim_primitive_attr_t attr,
                                                              int unique);

/* The sum post-op. At 0, the default, dst is not read. */
PRIM_API prim_status_t prim_primitive_attr_set_beta(prim_primitive_attr_t attr, float beta);
/* How a real value becomes an integer. Floating-point outputs always round to nearest even. */
PRIM_API prim_status_t prim_primitive_attr_set_rounding_mode(prim_primitive_attr_t attr,
                                                             prim_rounding_mode_t mode);
/* With saturate 0, overflow gives NaN in f8_e4m3 and infinity in f8_e5m2. The default is 1. */
PRIM_API prim_status_t prim_primitive_attr_set_saturation(prim_primitive_attr_t attr, int saturate);
/* In user mode, execution takes PRIM_ARG_SCRATCHPAD whenever the scratchpad size is not 0. */
PRIM_API prim_status_t prim_primitive_attr_set_scratchpad_mode(prim_primitive_attr_t attr,
                                                               prim_scratchpad_mode_t mode);
PRIM_API void prim_primitive_attr_destroy(prim_primitive_attr_t attr);

/* ---- Primitive descriptors ----
 *
 * Creation copies what it needs. attr may be NULL. An output's layout may be `any`. A negative
 * axis counts from the end of the higher-rank tensor. */

typedef struct prim_primitive_desc *prim_primitive_desc_t;

/* dst = src. Between the CPU and a device, it runs on the device's stream. */
PRIM_API prim_status_t prim_reorder_primitive_desc_create(
    prim_primitive_desc_t *pd, const prim_memory_desc_t *src, prim_engine_t src_engine,
    const prim_memory_desc_t *dst, prim_engine_t dst_engine, prim_primitive_attr_t attr);
/* Joins n sources along an axis that they have. A NULL dst has source 0's type and `any`, and is
 * refused unless that type holds every value of the other sources' types. */
PRIM_API prim_status_t prim_concat_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *dst, int n, int axis,
    const prim_memory_desc_t *const *srcs, prim_primitive_attr_t attr);
/* Joins n sources of one shape along a new axis. A NULL dst is as in concat. */
PRIM_API prim_status_t prim_stack_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *dst, int n, int axis,
    const prim_memory_desc_t *const *srcs, prim_primitive_attr_t attr);
/* The inverse of concat. NULL dsts: n equal row-major parts of the source's type. */
PRIM_API prim_status_t prim_split_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src, int n, int axis,
    const prim_memory_desc_t *const *dsts, prim_primitive_attr_t attr);
/* The inverse of stack. NULL dsts: row-major, of the source's type. */
PRIM_API prim_status_t prim_unstack_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src, int n, int axis,
    const prim_memory_desc_t *const *dsts, prim_primitive_attr_t attr);
/* dst[i] = src[begin + i * step] in each dimension; dst's dims are the counts; step NULL means 1.
 * It neither wraps nor clamps. */
PRIM_API prim_status_t prim_slice_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src,
    const prim_memory_desc_t *dst, const prim_dim_t *begin, const prim_dim_t *step,
    prim_primitive_attr_t attr);

/* n reorders, from srcs[i] to dsts[i], in one parallel region or launch. */
PRIM_API prim_status_t prim_multi_reorder_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, int n, const prim_memory_desc_t *const *srcs,
    const prim_memory_desc_t *const *dsts, prim_primitive_attr_t attr);
/* The same between the CPU and a device, on the device's stream. */
PRIM_API prim_status_t prim_multi_reorder_cross_engine_primitive_desc_create(
    prim_primitive_desc_t *pd, int n, const prim_memory_desc_t *const *srcs,
    prim_engine_t src_engine, const prim_memory_desc_t *const *dsts, prim_engine_t dst_engine,
    prim_primitive_attr_t attr);

/* dst[i..., j..., k...] = src[i..., indices[j...], k...], as numpy.take and ONNX Gather. It is a
 * reorder with indices on the source, whose axis this is: execution takes
 * PRIM_ARG_INDICES(PRIM_ARG_SRC(0)). A NULL dst is row-major, of the source's type. */
PRIM_API prim_status_t prim_gather_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src,
    const prim_memory_desc_t *indices, const prim_memory_desc_t *dst, int axis,
    prim_index_mode_t mode, prim_primitive_attr_t attr);
/* dst[i..., indices[j...], k...] = src[i..., j..., k...]. The rest of dst, padding included, is
 * unchanged. The axis is dst's, and execution takes PRIM_ARG_INDICES(PRIM_ARG_DST(0)). */
PRIM_API prim_status_t prim_scatter_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src,
    const prim_memory_desc_t *indices, const prim_memory_desc_t *dst, int axis,
    prim_index_mode_t mode, prim_primitive_attr_t attr);

/* As in ONNX and NumPy: reflect does not repeat the edge, symmetric does, and a border may be of
 * any width. */
typedef enum {
    PRIM_PAD_CONSTANT,
    PRIM_PAD_EDGE,
    PRIM_PAD_REFLECT,
    PRIM_PAD_WRAP,
    PRIM_PAD_SYMMETRIC
} prim_pad_mode_t;

/* Adds before[d] and after[d] elements to each dimension; a negative count crops, first. value, for
 * PRIM_PAD_CONSTANT alone, is source 1: a tensor that broadcasts to dst's dims and is converted
 * like any source. NULL writes zeros, and is refused with beta or a dst zero point. A NULL dst is
 * row-major, of the source's type. */
PRIM_API prim_status_t prim_pad_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src,
    const prim_memory_desc_t *dst, prim_pad_mode_t mode, const prim_dim_t *before,
    const prim_dim_t *after, const prim_memory_desc_t *value, prim_primitive_attr_t attr);
/* repeats[d] copies of the source along each dimension. A NULL dst is as in pad. */
PRIM_API prim_status_t prim_tile_primitive_desc_create(
    prim_primitive_desc_t *pd, prim_engine_t engine, const prim_memory_desc_t *src,
    const prim_memory_desc_t *dst, const prim_dim_t *repeats, prim_primitive_attr_t attr);
/* The source's dims line up with dst's last ones, and each is equal to dst's or 1. */
PRIM_API prim_status_t prim_broadcast_primitive_desc_create(prim_primitive_desc_t *pd,
                                                            prim_engine_t engine,
                                                            const prim_memory_desc_t *src,
                                                            const prim_memory_desc_t *dst,
                                                            prim_primitive_attr_t attr);

/* The two differ only with a negative step and a start below -extent: ONNX clamps the start to
 * element 0, and NumPy gives an empty range. */
typedef enum { PRIM_SLICE_ONNX, PRIM_SLICE_NUMPY } prim_slice_rules_t;

/* Turns start:end:step over one dimension, with negative indices and clamping, into the begin
 * and count that slice takes with the same step. INT64_MIN and INT64_MAX are open ends. */
PRIM_API prim_status_t prim_slice_resolve_range(prim_slice_rules_t rules, prim_dim_t extent,
                                                prim_dim_t start, prim_dim_t end, prim_dim_t step,
                                                prim_dim_t *begin, prim_dim_t *count);

/* The descriptor of a source or an output, with `any` resolved; of scales or zero points, their
 * layout or else a vector; of indices; of compensation; or of the scratchpad, as bytes. NULL for
 * an argument that the primitive lacks. Valid until pd is destroyed; the scratchpad's, until pd
 * steps to another implementation. */
PRIM_API const prim_memory_desc_t *prim_primitive_desc_get_md(prim_primitive_desc_t pd, int arg);
/* Where a source of a concat or stack lies in dst, or an output of a split or unstack in the
 * source: a descriptor used with that tensor's handle. PRIM_UNIMPLEMENTED where the layout has
 * none. A part that is given as its view, with that handle and no attributes, costs nothing. */
PRIM_API prim_status_t prim_primitive_desc_get_view(prim_primitive_desc_t pd, int arg,
                                                    prim_memory_desc_t *view);
/* "simd:avx2", "ref", ... */
PRIM_API const char *prim_primitive_desc_get_impl_name(prim_primitive_desc_t pd);
/* Bytes of scratchpad that execution needs, in either mode. */
PRIM_API size_t prim_primitive_desc_get_scratchpad_size(prim_primitive_desc_t pd);
/* Steps to the next implementation that accepts the problem. After the last it returns
 * PRIM_UNIMPLEMENTED and pd stays as it was. Primitives already created are not affected. */
PRIM_API prim_status_t prim_primitive_desc_next_impl(prim_primitive_desc_t pd);
PRIM_API void prim_primitive_desc_destroy(prim_primitive_desc_t pd);

/* ---- Primitives ---- */

typedef struct prim_primitive *prim_primitive_t;

typedef struct {
    int arg;
    prim_memory_t memory;
} prim_exec_arg_t;

/* A primitive is immutable: any number of threads may execute it, each on its own stream. */
PRIM_API prim_status_t prim_primitive_create(prim_primitive_t *primitive, prim_primitive_desc_t pd);
/* Arguments come in any order, and empty tensors may be left out. A memory's descriptor must equal
 * the primitive's. Scales and zero points with no layout are row-major: a vector, or shaped as
 * their counts by dimension. At another rank than their tensor's, extents of 1 are ignored. A
 * scratchpad may have any row-major shape that is large enough. */
PRIM_API prim_status_t prim_primitive_execute(prim_primitive_t primitive, prim_stream_t stream,
                                              int nargs, const prim_exec_arg_t *args);
PRIM_API void prim_primitive_destroy(prim_primitive_t primitive);

/* ---- Immediate calls ----
 *
 * For shapes that change on every call: they plan and run at once, on the stream's engine, with
 * no objects. No layout may be `any`, and the scratchpad is always the stream's. */

#ifdef __cplusplus
/* A void * that also takes the address of a const source. */
extern "C++" struct prim_handle_t {
    constexpr prim_handle_t(const void *address = nullptr) : pointer(const_cast<void *>(address)) {}
    constexpr operator void *() const {
        return pointer;
    }
    template <typename T> explicit operator T *() const {
        return static_cast<T *>(pointer);
    }
    void **operator&() {
        return &pointer;
    }
    void *pointer; /* NOLINT(misc-non-private-member-variables-in-classes): C's layout */
};
#define PRIM_DEFAULT_NULL = {}
#else
typedef void *prim_handle_t;
#define PRIM_DEFAULT_NULL
#endif

/* scales, zero_points and indices are handles too, given exactly where attr asks for them. Under a
 * scale rule, the call writes to dst's scales and zero points. */
typedef struct prim_tensor {
    const prim_memory_desc_t *desc PRIM_DEFAULT_NULL;
    /* NOLINTNEXTLINE(readability-redundant-member-init): it keeps -Wextra quiet */
    prim_handle_t data PRIM_DEFAULT_NULL; /* an address or a cl_mem */
    const void *scales PRIM_DEFAULT_NULL;
    const void *zero_points PRIM_DEFAULT_NULL;
    const void *indices PRIM_DEFAULT_NULL;
} prim_tensor_t;

#undef PRIM_DEFAULT_NULL

PRIM_API prim_status_t prim_reorder(prim_stream_t stream, const prim_tensor_t *src,
                                    const prim_tensor_t *dst, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_concat(prim_stream_t stream, const prim_tensor_t *dst, int n, int axis,
                                   const prim_tensor_t *srcs, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_stack(prim_stream_t stream, const prim_tensor_t *dst, int n, int axis,
                                  const prim_tensor_t *srcs, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_split(prim_stream_t stream, const prim_tensor_t *src, int n, int axis,
                                  const prim_tensor_t *dsts, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_unstack(prim_stream_t stream, const prim_tensor_t *src, int n, int axis,
                                    const prim_tensor_t *dsts, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_slice(prim_stream_t stream, const prim_tensor_t *src,
                                  const prim_tensor_t *dst, const prim_dim_t *begin,
                                  const prim_dim_t *step, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_multi_reorder(prim_stream_t stream, int n, const prim_tensor_t *srcs,
                                          const prim_tensor_t *dsts, prim_primitive_attr_t attr);
/* indices: only its desc and data are set. */
PRIM_API prim_status_t prim_gather(prim_stream_t stream, const prim_tensor_t *src,
                                   const prim_tensor_t *indices, const prim_tensor_t *dst, int axis,
                                   prim_index_mode_t mode, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_scatter(prim_stream_t stream, const prim_tensor_t *src,
                                    const prim_tensor_t *indices, const prim_tensor_t *dst,
                                    int axis, prim_index_mode_t mode, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_pad(prim_stream_t stream, const prim_tensor_t *src,
                                const prim_tensor_t *dst, prim_pad_mode_t mode,
                                const prim_dim_t *before, const prim_dim_t *after,
                                const prim_tensor_t *value, prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_tile(prim_stream_t stream, const prim_tensor_t *src,
                                 const prim_tensor_t *dst, const prim_dim_t *repeats,
                                 prim_primitive_attr_t attr);
PRIM_API prim_status_t prim_broadcast(prim_stream_t stream, const prim_tensor_t *src,
                                      const prim_tensor_t *dst, prim_primitive_attr_t attr);

#ifdef __cplusplus
}
#endif

#endif

#include "formats.h"

#include <string.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const prim_status_t call_status = (call);                                                  \
        if (call_status != PRIM_SUCCESS) return call_status;                                       \
    } while (0)

constexpr prim_dim_t GGUF_BLOCK_SIZE = 32;
constexpr prim_dim_t SWIZZLE_ROW_COUNT = 32;
constexpr uint8_t Q4_0_ZERO_POINT = 8;

static const format_t formats[] = {
    {"dynamic_u8", PRIM_U8, PRIM_F32, PRIM_SCALES_MIN_MAX, .has_zero_point = true},
    {"f8_blocks", PRIM_F8_E4M3, PRIM_F32, PRIM_SCALES_ABSMAX, .groups = {128, 128}},
    {"mxfp8", PRIM_F8_E4M3, PRIM_E8M0, PRIM_SCALES_MX_FLOOR, .groups = {1, 32}},
    {"mxfp8_e5m2", PRIM_F8_E5M2, PRIM_E8M0, PRIM_SCALES_MX_FLOOR, .groups = {1, 32}},
    {"mxfp8_ceil", PRIM_F8_E4M3, PRIM_E8M0, PRIM_SCALES_MX_CEIL, .groups = {1, 32}},
    {"mxfp8_swizzled", PRIM_F8_E4M3, PRIM_E8M0, PRIM_SCALES_MX_CEIL, .groups = {1, 32},
     .scale_layout = SCALES_SWIZZLED},
    {"mxfp4", PRIM_F4_E2M1, PRIM_E8M0, PRIM_SCALES_MX_FLOOR, .groups = {1, 32}},
    {"mxfp4_ceil", PRIM_F4_E2M1, PRIM_E8M0, PRIM_SCALES_MX_CEIL, .groups = {1, 32}},
    {"nvfp4", PRIM_F4_E2M1, PRIM_F8_E4M3, PRIM_SCALES_ABSMAX, .groups = {1, 16},
     .has_global_scale = true},
    {"gguf_q8_0", PRIM_S8, PRIM_F16, PRIM_SCALES_ABSMAX, .scale_layout = SCALES_IN_BLOCKS},
    {"gguf_q4_0", PRIM_U4, PRIM_F16, PRIM_SCALES_SIGNED_MAX, .scale_layout = SCALES_IN_BLOCKS,
     .has_zero_point = true},
    {"gguf_mxfp4", PRIM_F4_E2M1, PRIM_E8M0, PRIM_SCALES_MX_FLOOR, .scale_layout = SCALES_IN_BLOCKS},
};

const format_t *find_format(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcmp(formats[i].name, name) == 0) return &formats[i];
    return nullptr;
}

bool format_fits_dims(const quantized_matrix_t *matrix) {
    switch (matrix->format->scale_layout) {
    case SCALES_IN_BLOCKS: return matrix->column_count % GGUF_BLOCK_SIZE == 0;
    case SCALES_SWIZZLED:
        return matrix->row_count < SWIZZLE_ROW_COUNT || matrix->row_count % SWIZZLE_ROW_COUNT == 0;
    default: return true;
    }
}

/* Every format is a view of rank 3, with the matrix's elements in row-major order. */
typedef struct {
    prim_memory_desc_t data, scales;
    int mask;
    prim_dim_t groups[3];
} matrix_view_t;

/* Blocks x 2 x 16. A byte of a 4-bit block holds elements j and j + 16. */
static prim_status_t describe_gguf_blocks(const quantized_matrix_t *matrix, matrix_view_t *view) {
    const format_t *format = matrix->format;
    const int bits = prim_data_type_get_bits(format->type);
    const int scale_bits = prim_data_type_get_bits(format->scale_type);
    const prim_dim_t block_bits = scale_bits + GGUF_BLOCK_SIZE * bits;
    const prim_dim_t block_count = matrix->row_count * (matrix->column_count / GGUF_BLOCK_SIZE);
    const prim_dim_t dims[] = {block_count, 2, 16};
    const prim_dim_t strides[] = {block_bits / bits, bits == 4 ? 1 : 16, bits == 4 ? 2 : 1};
    *view = (matrix_view_t){.mask = 1, .groups = {1, 1, 1}};
    TRY(prim_memory_desc_init_by_strides(&view->data, 3, dims, format->type, strides));
    TRY(prim_memory_desc_set_offset(&view->data, scale_bits / bits));
    return prim_memory_desc_init_by_strides(&view->scales, 3, (prim_dim_t[]){block_count, 1, 1},
                                            format->scale_type,
                                            (prim_dim_t[]){block_bits / scale_bits, 1, 1});
}

/* 1 x rows x columns; or, for swizzled scales, rows / 32 x 32 x columns. */
static prim_status_t describe_matrix(const quantized_matrix_t *matrix, matrix_view_t *view) {
    const format_t *format = matrix->format;
    if (!format_fits_dims(matrix)) return PRIM_INVALID_ARGUMENTS;
    if (format->scale_layout == SCALES_IN_BLOCKS) return describe_gguf_blocks(matrix, view);
    const bool is_swizzled = format->scale_layout == SCALES_SWIZZLED;
    prim_dim_t dims[] = {1, matrix->row_count, matrix->column_count};
    if (is_swizzled && dims[1] > SWIZZLE_ROW_COUNT) {
        dims[0] = dims[1] / SWIZZLE_ROW_COUNT;
        dims[1] = SWIZZLE_ROW_COUNT;
    }
    *view = (matrix_view_t){.mask = is_swizzled, .groups = {1, 1, 1}};
    prim_dim_t counts[] = {dims[0], 1, 1};
    for (int d = 1; d < 3; d++) {
        const prim_dim_t group = format->groups[d - 1];
        if (group == 0) continue;
        view->mask |= 1 << d;
        view->groups[d] = group;
        counts[d] = (dims[d] + group - 1) / group;
    }
    TRY(prim_memory_desc_init_by_tag(&view->data, 3, dims, format->type, "abc"));
    return prim_memory_desc_init_by_tag(&view->scales, 3, counts, format->scale_type,
                                        is_swizzled ? "ABC32b4a4c" : "abc");
}

prim_status_t get_buffer_sizes(const quantized_matrix_t *matrix, size_t *data_bytes,
                               size_t *scale_bytes) {
    matrix_view_t view;
    TRY(describe_matrix(matrix, &view));
    *data_bytes = prim_memory_desc_get_size(&view.data);
    *scale_bytes = matrix->format->scale_layout == SCALES_IN_BLOCKS
                       ? 0
                       : prim_memory_desc_get_size(&view.scales);
    return PRIM_SUCCESS;
}

/* The groups' scales and the zero point belong to the quantized tensor, and the inverse of a global
 * scale to the other one, so the attributes of both directions differ only in the rule. */
static prim_status_t reorder_matrix(prim_stream_t stream, prim_primitive_attr_t attr,
                                    bool quantizes, prim_data_type_t type, void *values,
                                    quantized_matrix_t *matrix) {
    const format_t *format = matrix->format;
    const int arg = quantizes ? PRIM_ARG_DST(0) : PRIM_ARG_SRC(0);
    matrix_view_t view;
    prim_memory_desc_t values_md;
    TRY(describe_matrix(matrix, &view));
    TRY(prim_memory_desc_init_by_tag(&values_md, 3, view.data.dims, type, "abc"));
    prim_tensor_t real = {.desc = &values_md, .data = values};
    prim_tensor_t quantized = {.desc = &view.data, .data = matrix->data};
    quantized.scales = format->scale_layout == SCALES_IN_BLOCKS ? matrix->data : matrix->scales;

    TRY(prim_primitive_attr_set_scales(attr, arg, view.mask, 3, view.groups, format->scale_type));
    TRY(prim_primitive_attr_set_layout(attr, PRIM_ARG_SCALES(arg), &view.scales));
    if (format->has_zero_point) {
        TRY(prim_primitive_attr_set_zero_points(attr, arg, 0, 0, nullptr, PRIM_U8));
        if (format->rule != PRIM_SCALES_MIN_MAX) matrix->zero_point = Q4_0_ZERO_POINT;
        quantized.zero_points = &matrix->zero_point;
    }
    if (format->has_global_scale) {
        TRY(prim_primitive_attr_set_scales_mask(attr, quantizes ? PRIM_ARG_SRC(0) : PRIM_ARG_DST(0),
                                                0));
        real.scales = &matrix->inverse_global_scale;
    }
    if (!quantizes) return prim_reorder(stream, &quantized, &real, attr);
    TRY(prim_primitive_attr_set_scale_rule(attr, arg, format->rule, 0));
    return prim_reorder(stream, &real, &quantized, attr);
}

static prim_status_t convert_matrix(prim_stream_t stream, bool quantizes, prim_data_type_t type,
                                    void *values, quantized_matrix_t *matrix) {
    prim_primitive_attr_t attr;
    TRY(prim_primitive_attr_create(&attr));
    const prim_status_t status = reorder_matrix(stream, attr, quantizes, type, values, matrix);
    prim_primitive_attr_destroy(attr);
    return status;
}

prim_status_t quantize_matrix(prim_stream_t stream, prim_data_type_t type, void *values,
                              quantized_matrix_t *matrix) {
    return convert_matrix(stream, true, type, values, matrix);
}

prim_status_t dequantize_matrix(prim_stream_t stream, prim_data_type_t type, void *values,
                                quantized_matrix_t *matrix) {
    return convert_matrix(stream, false, type, values, matrix);
}

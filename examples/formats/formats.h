/* The common quantized formats of a row-major matrix, each as one reorder with a scale rule. */
#ifndef EXAMPLE_FORMATS_H
#define EXAMPLE_FORMATS_H

#include <prim/prim.h>

typedef enum {
    SCALES_ROW_MAJOR,
    SCALES_SWIZZLED, /* for tensor cores; the row count is at most 32, or a multiple of it */
    SCALES_IN_BLOCKS /* GGUF's: each block is one scale, then 32 elements of a row */
} scale_layout_t;

typedef struct {
    const char *name;
    prim_data_type_t type, scale_type;
    prim_scale_rule_t rule;
    prim_dim_t groups[2]; /* 0: the whole dimension */
    scale_layout_t scale_layout;
    bool has_zero_point;   /* one u8 */
    bool has_global_scale; /* one f32, beside the groups' */
} format_t;

typedef struct {
    const format_t *format;
    prim_dim_t row_count, column_count;
    void *data;
    void *scales; /* unused where they lie in the data's blocks */
    uint8_t zero_point;
    float inverse_global_scale;
} quantized_matrix_t;

/* NULL if there is none of that name. */
const format_t *find_format(const char *name);

/* These read only the matrix's format and dims. */
bool format_fits_dims(const quantized_matrix_t *matrix);
prim_status_t get_buffer_sizes(const quantized_matrix_t *matrix, size_t *data_bytes,
                               size_t *scale_bytes);

/* On a CPU stream. Writes the data, the scales and, under PRIM_SCALES_MIN_MAX, the zero point. */
prim_status_t quantize_matrix(prim_stream_t stream, prim_data_type_t type, void *values,
                              quantized_matrix_t *matrix);
prim_status_t dequantize_matrix(prim_stream_t stream, prim_data_type_t type, void *values,
                                quantized_matrix_t *matrix);

#endif

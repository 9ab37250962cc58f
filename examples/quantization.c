/* Quantization: weights go to 4 bits, with one scale for each group of four, and come back. */
#include "example.h"

int main(void) {
    float weights[2][8] = {{0.1f, 0.5f, -1, 1.7f, 10, 21, -30, 70},
                           {1, 2, 3, 7, -0.9f, 0, 0.3f, 9}};
    float scales[2][2] = {{0.25f, 10}, {1, 0.125f}};
    uint8_t packed[2 * 8 / 2];
    float restored[2 * 8];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    const prim_dim_t dims[] = {2, 8}, groups[] = {1, 4};
    prim_memory_desc_t real, quantized;
    check(prim_memory_desc_init_by_tag(&real, 2, dims, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&quantized, 2, dims, PRIM_S4, "ab"));

    /* The attribute gives the scales' shape; their values come with each call. They belong to the
     * quantized tensor, so they divide on the way in and multiply on the way out. */
    prim_primitive_attr_t quantize, dequantize;
    check(prim_primitive_attr_create(&quantize));
    check(prim_primitive_attr_create(&dequantize));
    check(prim_primitive_attr_set_scales(quantize, PRIM_ARG_DST(0), PRIM_MASK_ALL, 2, groups,
                                         PRIM_F32));
    check(prim_primitive_attr_set_scales(dequantize, PRIM_ARG_SRC(0), PRIM_MASK_ALL, 2, groups,
                                         PRIM_F32));

    const prim_tensor_t input = {.desc = &real, .data = weights};
    const prim_tensor_t small = {.desc = &quantized, .data = packed, .scales = scales};
    const prim_tensor_t output = {.desc = &real, .data = restored};
    check(prim_reorder(stream, &input, &small, quantize));
    check(prim_reorder(stream, &small, &output, dequantize));
    check(prim_stream_wait(stream));

    /* The last weight is out of range, and saturates at 7 times its scale. */
    show("After 4 bits:", 2, 8, restored,
         (float[]){0, 0.5f, -1, 1.75f, 10, 20, -30, 70, 1, 2, 3, 7, -0.875f, 0, 0.25f, 0.875f});

    prim_primitive_attr_destroy(dequantize);
    prim_primitive_attr_destroy(quantize);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

/* Reorder: a u8 image with interleaved channels becomes f32 planes, in one pass. */
#include "example.h"

int main(void) {
    uint8_t pixels[2][2][3] = {{{1, 10, 100}, {2, 20, 200}}, {{3, 30, 130}, {4, 40, 140}}};
    float planes[3 * 2 * 2];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    /* Dims are always in logical order, here N, C, H, W. The tag gives the order in memory. */
    const prim_dim_t dims[] = {1, 3, 2, 2};
    prim_memory_desc_t src, dst;
    check(prim_memory_desc_init_by_tag(&src, 4, dims, PRIM_U8, "nhwc"));
    check(prim_memory_desc_init_by_tag(&dst, 4, dims, PRIM_F32, "nchw"));

    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    check(prim_reorder_primitive_desc_create(&pd, &src, engine, &dst, engine, NULL));
    check(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[] = {{PRIM_ARG_SRC(0), NULL}, {PRIM_ARG_DST(0), NULL}};
    check(prim_memory_create(&args[0].memory, &src, engine, pixels));
    check(prim_memory_create(&args[1].memory, &dst, engine, planes));
    check(prim_primitive_execute(primitive, stream, 2, args));
    check(prim_stream_wait(stream));
    show("One row for each channel:", 3, 4, planes,
         (float[]){1, 2, 3, 4, 10, 20, 30, 40, 100, 200, 130, 140});

    for (int i = 0; i < 2; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

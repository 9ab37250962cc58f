/* Unstack: interleaved stereo samples become one vector for each channel. */
#include "example.h"

int main(void) {
    float samples[4][2] = {{1, -1}, {2, -2}, {3, -3}, {4, -4}};
    float channels[2][4];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    prim_memory_desc_t src;
    check(prim_memory_desc_init_by_tag(&src, 2, (prim_dim_t[]){4, 2}, PRIM_F32, "ab"));

    /* With NULL dsts, each output is row-major and has the source's type. */
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    check(prim_unstack_primitive_desc_create(&pd, engine, &src, 2, /*axis=*/1, NULL, NULL));
    check(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[3] = {[2].arg = PRIM_ARG_SRC(0)};
    for (int i = 0; i < 2; i++) {
        args[i].arg = PRIM_ARG_DST(i);
        const prim_memory_desc_t *dst = prim_primitive_desc_get_md(pd, args[i].arg);
        check(prim_memory_create(&args[i].memory, dst, engine, channels[i]));
    }
    check(prim_memory_create(&args[2].memory, &src, engine, samples));
    check(prim_primitive_execute(primitive, stream, 3, args));
    check(prim_stream_wait(stream));
    show("Left:", 1, 4, channels[0], (float[]){1, 2, 3, 4});
    show("Right:", 1, 4, channels[1], (float[]){-1, -2, -3, -4});

    for (int i = 0; i < 3; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

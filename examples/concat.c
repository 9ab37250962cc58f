/* Concat: an f32 matrix and an s8 matrix are joined side by side. */
#include "example.h"

int main(void) {
    float left[2][2] = {{1, 2}, {6, 7}};
    int8_t right[2][3] = {{3, 4, 5}, {8, 9, 10}};
    float joined[2 * 5];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    prim_memory_desc_t left_md, right_md;
    check(prim_memory_desc_init_by_tag(&left_md, 2, (prim_dim_t[]){2, 2}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&right_md, 2, (prim_dim_t[]){2, 3}, PRIM_S8, "ab"));

    /* With a NULL dst, the library works out its shape and layout. */
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    const prim_memory_desc_t *srcs[] = {&left_md, &right_md};
    check(prim_concat_primitive_desc_create(&pd, engine, NULL, 2, /*axis=*/1, srcs, NULL));
    check(prim_primitive_create(&primitive, pd));
    const prim_memory_desc_t *dst = prim_primitive_desc_get_md(pd, PRIM_ARG_DST(0));
    char text[128];
    prim_memory_desc_print(dst, text, sizeof text);
    printf("dst is %s, and the implementation is %s.\n", text,
           prim_primitive_desc_get_impl_name(pd));

    prim_exec_arg_t args[] = {
        {PRIM_ARG_SRC(0), NULL}, {PRIM_ARG_SRC(1), NULL}, {PRIM_ARG_DST(0), NULL}};
    check(prim_memory_create(&args[0].memory, &left_md, engine, left));
    check(prim_memory_create(&args[1].memory, &right_md, engine, right));
    check(prim_memory_create(&args[2].memory, dst, engine, joined));
    check(prim_primitive_execute(primitive, stream, 3, args));
    check(prim_stream_wait(stream));
    show("Joined:", 2, 5, joined, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10});

    for (int i = 0; i < 3; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

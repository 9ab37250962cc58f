/* Stack: three vectors of coordinates become a list of points. */
#include "example.h"

int main(void) {
    float xyz[3][4] = {{1, 2, 3, 4}, {10, 20, 30, 40}, {100, 200, 300, 400}};
    float points[4 * 3];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    prim_memory_desc_t vector;
    check(prim_memory_desc_init_by_tag(&vector, 1, (prim_dim_t[]){4}, PRIM_F32, "a"));

    /* Axis -1 is the last of the result, which is therefore 4x3. */
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    const prim_memory_desc_t *srcs[] = {&vector, &vector, &vector};
    check(prim_stack_primitive_desc_create(&pd, engine, NULL, 3, /*axis=*/-1, srcs, NULL));
    check(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[4] = {[3].arg = PRIM_ARG_DST(0)};
    for (int i = 0; i < 3; i++) {
        args[i].arg = PRIM_ARG_SRC(i);
        check(prim_memory_create(&args[i].memory, &vector, engine, xyz[i]));
    }
    const prim_memory_desc_t *dst = prim_primitive_desc_get_md(pd, PRIM_ARG_DST(0));
    check(prim_memory_create(&args[3].memory, dst, engine, points));
    check(prim_primitive_execute(primitive, stream, 4, args));
    check(prim_stream_wait(stream));
    show("Points:", 4, 3, points, (float[]){1, 10, 100, 2, 20, 200, 3, 30, 300, 4, 40, 400});

    for (int i = 0; i < 4; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

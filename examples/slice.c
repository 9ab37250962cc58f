/* Slice: NumPy's matrix[1:, ::-2]. */
#include "example.h"

int main(void) {
    float matrix[3][5] = {{0, 1, 2, 3, 4}, {10, 11, 12, 13, 14}, {20, 21, 22, 23, 24}};
    float part[2 * 3];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    /* Slice takes a begin and a count, so resolve the open ends first. */
    const prim_dim_t dims[] = {3, 5}, step[] = {1, -2};
    const prim_dim_t start[] = {1, INT64_MAX}, end[] = {INT64_MAX, INT64_MIN};
    prim_dim_t begin[2], counts[2];
    for (int d = 0; d < 2; d++)
        check(prim_slice_resolve_range(PRIM_SLICE_NUMPY, dims[d], start[d], end[d], step[d],
                                       &begin[d], &counts[d]));

    prim_memory_desc_t src, dst;
    check(prim_memory_desc_init_by_tag(&src, 2, dims, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&dst, 2, counts, PRIM_F32, "ab"));

    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    check(prim_slice_primitive_desc_create(&pd, engine, &src, &dst, begin, step, NULL));
    check(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[] = {{PRIM_ARG_SRC(0), NULL}, {PRIM_ARG_DST(0), NULL}};
    check(prim_memory_create(&args[0].memory, &src, engine, matrix));
    check(prim_memory_create(&args[1].memory, &dst, engine, part));
    check(prim_primitive_execute(primitive, stream, 2, args));
    check(prim_stream_wait(stream));
    show("matrix[1:, ::-2]:", 2, 3, part, (float[]){14, 12, 10, 24, 22, 20});

    for (int i = 0; i < 2; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

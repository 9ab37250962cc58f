/* Immediate calls: a cache grows by one token a step, so each concat has a new shape. */
#include "example.h"

int main(void) {
    enum { STEPS = 3, WIDTH = 2 };
    float cache[STEPS * WIDTH];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    for (int length = 0; length < STEPS; length++) {
        float token[WIDTH] = {(float)length + 1, -(float)length - 1};
        prim_memory_desc_t past, next, all;
        check(
            prim_memory_desc_init_by_tag(&past, 2, (prim_dim_t[]){length, WIDTH}, PRIM_F32, "ab"));
        check(prim_memory_desc_init_by_tag(&next, 2, (prim_dim_t[]){1, WIDTH}, PRIM_F32, "ab"));
        check(prim_memory_desc_init_by_tag(&all, 2, (prim_dim_t[]){length + 1, WIDTH}, PRIM_F32,
                                           "ab"));

        /* The past already lies at its place in dst, so only the new token is copied. No object is
         * made, and nothing is allocated. */
        const prim_tensor_t srcs[] = {{.desc = &past, .data = cache},
                                      {.desc = &next, .data = token}};
        check(prim_concat(stream, &(prim_tensor_t){.desc = &all, .data = cache}, 2, 0, srcs, NULL));
        check(prim_stream_wait(stream));
    }
    show("The cache:", STEPS, WIDTH, cache, (float[]){1, -1, 2, -2, 3, -3});

    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

/* Split: each row of a detector's output is cut into a box and a score. */
#include "example.h"

int main(void) {
    float detections[2][5] = {{0, 0, 8, 8, 0.75f}, {4, 4, 9, 9, 0.5f}};
    float boxes[2 * 4], scores[2];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    prim_memory_desc_t src, boxes_md, scores_md;
    check(prim_memory_desc_init_by_tag(&src, 2, (prim_dim_t[]){2, 5}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&boxes_md, 2, (prim_dim_t[]){2, 4}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&scores_md, 2, (prim_dim_t[]){2, 1}, PRIM_F32, "ab"));

    /* The outputs' dims say where the cuts fall. */
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    const prim_memory_desc_t *dsts[] = {&boxes_md, &scores_md};
    check(prim_split_primitive_desc_create(&pd, engine, &src, 2, /*axis=*/1, dsts, NULL));
    check(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[] = {
        {PRIM_ARG_SRC(0), NULL}, {PRIM_ARG_DST(0), NULL}, {PRIM_ARG_DST(1), NULL}};
    check(prim_memory_create(&args[0].memory, &src, engine, detections));
    check(prim_memory_create(&args[1].memory, &boxes_md, engine, boxes));
    check(prim_memory_create(&args[2].memory, &scores_md, engine, scores));
    check(prim_primitive_execute(primitive, stream, 3, args));
    check(prim_stream_wait(stream));
    show("Boxes:", 2, 4, boxes, (float[]){0, 0, 8, 8, 4, 4, 9, 9});
    show("Scores:", 2, 1, scores, (float[]){0.75f, 0.5f});

    for (int i = 0; i < 3; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

/* Depth to space: four channels of 1x2 become one of 2x4, by a reorder between two views. */
#include "example.h"

int main(void) {
    float deep[4][2] = {{0, 1}, {10, 11}, {20, 21}, {30, 31}}, wide[2 * 4];

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    prim_memory_desc_t src, dst, src_view, dst_view;
    check(prim_memory_desc_init_by_tag(&src, 4, (prim_dim_t[]){1, 4, 1, 2}, PRIM_F32, "nchw"));
    check(prim_memory_desc_init_by_tag(&dst, 4, (prim_dim_t[]){1, 1, 2, 4}, PRIM_F32, "nchw"));
    check(prim_depth_to_space_get_views(&src_view, &dst_view, &src, &dst, 2,
                                        PRIM_DEPTH_CHANNELS_FIRST));
    check(prim_reorder(stream, &(prim_tensor_t){.desc = &src_view, .data = deep},
                       &(prim_tensor_t){.desc = &dst_view, .data = wide}, NULL));
    show("pixel shuffle:", 2, 4, wide, (float[]){0, 10, 1, 11, 20, 30, 21, 31});

    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

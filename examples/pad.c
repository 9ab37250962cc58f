/* Pad: a reflected border, then a constant one whose value has another type. */
#include "example.h"

int main(void) {
    float image[2][3] = {{1, 2, 3}, {4, 5, 6}}, padded[3 * 6];
    int8_t fill = -1;

    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    const prim_dim_t before[] = {1, 2}, after[] = {0, 1};
    prim_memory_desc_t src_md, dst_md, value_md;
    check(prim_memory_desc_init_by_tag(&src_md, 2, (prim_dim_t[]){2, 3}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&dst_md, 2, (prim_dim_t[]){3, 6}, PRIM_F32, "ab"));
    check(prim_memory_desc_init_by_tag(&value_md, 0, NULL, PRIM_S8, "abx"));
    const prim_tensor_t src = {.desc = &src_md, .data = image};
    const prim_tensor_t dst = {.desc = &dst_md, .data = padded};
    const prim_tensor_t value = {.desc = &value_md, .data = &fill};

    check(prim_pad(stream, &src, &dst, PRIM_PAD_REFLECT, before, after, NULL, NULL));
    show("reflect:", 3, 6, padded, (float[]){6, 5, 4, 5, 6, 5, 3, 2, 1, 2, 3, 2, 6, 5, 4, 5, 6, 5});
    check(prim_pad(stream, &src, &dst, PRIM_PAD_CONSTANT, before, after, &value, NULL));
    show("constant:", 3, 6, padded,
         (float[]){-1, -1, -1, -1, -1, -1, -1, -1, 1, 2, 3, -1, -1, -1, 4, 5, 6, -1});

    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

#include "plugin.h"

#include <prim/prim.h>

enum { SIDE = 400 };

[[gnu::visibility("default")]] run_transpose_t run_transpose;

/* With beta, a partition that runs twice shows as well as one that does not run. */
bool run_transpose(int max_threads) {
    static float src[SIDE][SIDE], dst[SIDE][SIDE];
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            src[row][column] = (float)(row * SIDE + column);
            dst[row][column] = 1;
        }
    }
    prim_engine_t engine = nullptr;
    prim_stream_t stream = nullptr;
    prim_primitive_attr_t attr = nullptr;
    prim_memory_desc_t src_md, dst_md;
    const prim_dim_t dims[] = {SIDE, SIDE};
    bool is_correct =
        !prim_engine_create(&engine, PRIM_CPU, 0) && !prim_stream_create(&stream, engine) &&
        !prim_stream_set_max_threads(stream, max_threads) && !prim_primitive_attr_create(&attr) &&
        !prim_primitive_attr_set_beta(attr, 1) &&
        !prim_memory_desc_init_by_tag(&src_md, 2, dims, PRIM_F32, "ab") &&
        !prim_memory_desc_init_by_tag(&dst_md, 2, dims, PRIM_F32, "ba") &&
        !prim_reorder(stream, &(prim_tensor_t){.desc = &src_md, .data = src},
                      &(prim_tensor_t){.desc = &dst_md, .data = dst}, attr);
    prim_primitive_attr_destroy(attr);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            is_correct &= dst[column][row] == src[row][column] + 1;
    return is_correct;
}

/* NULL for each pointer that each public function needs. */
#include "support/job.h"
#include "support/pools.h"

TEST(nulls, engines_and_streams) {
    prim_engine_t engine = test_engine();
    prim_stream_t stream;
    CHECK_INVALID(prim_engine_create(NULL, test_engine_kind(), 0), "");
    CHECK_NEEDS(2, prim_stream_create(NULL_AT(0, &stream), NULL_AT(1, engine)));
    CHECK_NEEDS(2, prim_stream_create_from_native(NULL_AT(0, &stream), NULL_AT(1, engine), NULL));
    CHECK_INVALID(prim_stream_wait(NULL), "");
    void *native;
    CHECK_NEEDS(
        3, prim_engine_get_native(NULL_AT(0, engine), NULL_AT(1, &native), NULL_AT(2, &native)));
    CHECK_NEEDS(2, prim_stream_get_native(NULL_AT(0, test_stream()), NULL_AT(1, &native)));
    CHECK_NEEDS(1, prim_engine_create_from_native(&engine, PRIM_OPENCL, &native, NULL));
    CHECK_NEEDS(1, prim_stream_set_max_threads(NULL, 1));
    CHECK_NEEDS(1, prim_stream_set_worker(NULL, 0, 1));
    CHECK_NEEDS(2, prim_stream_set_parallel_for(NULL_AT(0, test_stream()),
                                                NULL_AT(1, run_on_new_threads), NULL, 2));
}

TEST(nulls, descriptors) {
    prim_memory_desc_t out, *md = desc("f32 2");
    const prim_dim_t dims[] = {2}, offsets[] = {0};
    prim_dim_t values[PRIM_MAX_NDIMS];
    int count, indices[PRIM_MAX_BLOCKS] = {0};
    CHECK_NEEDS(3, prim_memory_desc_init_by_tag(NULL_AT(0, &out), 1, NULL_AT(1, dims), PRIM_F32,
                                                NULL_AT(2, "a")));
    CHECK_NEEDS(
        2, prim_memory_desc_init_by_strides(NULL_AT(0, &out), 1, NULL_AT(1, dims), PRIM_F32, NULL));
    CHECK_NEEDS(4, prim_memory_desc_init_submemory(NULL_AT(0, &out), NULL_AT(1, md),
                                                   NULL_AT(2, dims), NULL_AT(3, offsets)));
    CHECK_NEEDS(3, prim_memory_desc_reshape(NULL_AT(0, &out), NULL_AT(1, md), 1, NULL_AT(2, dims)));
    CHECK_NEEDS(
        3, prim_memory_desc_permute_axes(NULL_AT(0, &out), NULL_AT(1, md), NULL_AT(2, indices)));
    CHECK_INVALID(prim_memory_desc_set_offset(NULL, 0), "");
    CHECK_NEEDS(2, prim_memory_desc_get_strides(NULL_AT(0, md), NULL_AT(1, values)));
    CHECK_NEEDS(2, prim_memory_desc_get_padded_dims(NULL_AT(0, md), NULL_AT(1, values)));
    md = desc("f32 2 A4a");
    CHECK_NEEDS(4, prim_memory_desc_get_blocks(NULL_AT(0, md), NULL_AT(1, &count),
                                               NULL_AT(2, values), NULL_AT(3, indices)));
}

TEST(nulls, views) {
    prim_memory_desc_t from, to, *md = desc("f32 1x1x1");
#define VIEWS NULL_AT(0, &from), NULL_AT(1, &to), NULL_AT(2, md), NULL_AT(3, md)
    CHECK_NEEDS(4, prim_channel_shuffle_get_views(VIEWS, 1, 1));
    CHECK_NEEDS(4, prim_depth_to_space_get_views(VIEWS, 1, PRIM_DEPTH_BLOCKS_FIRST));
    CHECK_NEEDS(4, prim_space_to_depth_get_views(VIEWS, 1, PRIM_DEPTH_BLOCKS_FIRST));
    prim_primitive_desc_t pd = get_pd(PROBLEM(CONCAT, "f32 2 *2", NULL));
    CHECK_NEEDS(2, prim_primitive_desc_get_view(NULL_AT(0, pd), SRC, NULL_AT(1, &from)));
}

TEST(nulls, rank_zero_needs_no_dims) {
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_init_by_tag(&md, 0, NULL, PRIM_F32, "abx"));
    CHECK_OK(prim_memory_desc_init_by_strides(&md, 0, NULL, PRIM_F32, NULL));
    CHECK_RUNS(PAD, "f32 scalar", NULL);
    CHECK_RUNS(TILE, "f32 scalar", NULL);
}

TEST(nulls, memories) {
    const prim_memory_desc_t *md = desc("f32 2");
    prim_memory_t out, memory = new_memory(md, PRIM_MEMORY_ALLOCATE);
    void *address = NULL;
    CHECK_NEEDS(
        3, prim_memory_create(NULL_AT(0, &out), NULL_AT(1, md), NULL_AT(2, test_engine()), NULL));
    CHECK_NEEDS(2, prim_memory_get_data_handle(NULL_AT(0, memory), NULL_AT(1, &address)));
    CHECK_NEEDS(2, prim_memory_map_data(NULL_AT(0, memory), NULL_AT(1, &address)));
    CHECK_INVALID(prim_memory_set_data_handle(NULL, &address), "");
    CHECK_INVALID(prim_memory_unmap_data(NULL, &address), "");
}

TEST(nulls, attributes) {
    prim_primitive_attr_t attr = new_attr();
    const prim_dim_t groups[] = {2};
    CHECK_INVALID(prim_primitive_attr_create(NULL), "");
    CHECK_INVALID(prim_primitive_attr_set_scales_mask(NULL, SRC, 0), "");
    CHECK_INVALID(prim_primitive_attr_set_zero_points_mask(NULL, SRC, 0), "");
    CHECK_NEEDS(2, prim_primitive_attr_set_scales(NULL_AT(0, attr), SRC, 1, 1, NULL_AT(1, groups),
                                                  PRIM_F32));
    CHECK_NEEDS(2, prim_primitive_attr_set_zero_points(NULL_AT(0, attr), SRC, 1, 1,
                                                       NULL_AT(1, groups), PRIM_S32));
    CHECK_INVALID(prim_primitive_attr_set_beta(NULL, 1), "");
    CHECK_INVALID(prim_primitive_attr_set_rounding_mode(NULL, PRIM_ROUND_TOWARD_ZERO), "");
    CHECK_INVALID(prim_primitive_attr_set_saturation(NULL, 0), "");
    CHECK_INVALID(prim_primitive_attr_set_scratchpad_mode(NULL, PRIM_SCRATCHPAD_USER), "");
}

TEST(nulls, primitive_descriptors) {
    prim_engine_t engine = test_engine();
    prim_primitive_desc_t pd;
    const prim_memory_desc_t *md = desc("f32 1");
    const prim_dim_t begin[] = {0};
    CHECK_NEEDS(5, prim_reorder_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, md),
                                                      NULL_AT(2, engine), NULL_AT(3, md),
                                                      NULL_AT(4, engine), NULL));
    CHECK_NEEDS(5, prim_slice_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine),
                                                    NULL_AT(2, md), NULL_AT(3, md),
                                                    NULL_AT(4, begin), NULL, NULL));
#define LIST(i, item) ((const prim_memory_desc_t *[]){NULL_AT(i, item)})
    CHECK_NEEDS(4, prim_concat_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine), NULL, 1,
                                                     0, NULL_AT(2, LIST(3, md)), NULL));
    CHECK_NEEDS(4, prim_stack_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine), NULL, 1, 0,
                                                    NULL_AT(2, LIST(3, md)), NULL));
    CHECK_NEEDS(4, prim_split_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine),
                                                    NULL_AT(2, md), 1, 0, LIST(3, md), NULL));
    CHECK_NEEDS(4, prim_unstack_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine),
                                                      NULL_AT(2, md), 1, 0,
                                                      LIST(3, desc("f32 scalar")), NULL));
    CHECK_NEEDS(6, prim_multi_reorder_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine), 1,
                                                            NULL_AT(2, LIST(3, md)),
                                                            NULL_AT(4, LIST(5, md)), NULL));
    CHECK_NEEDS(5, prim_pad_primitive_desc_create(
                       NULL_AT(0, &pd), NULL_AT(1, engine), NULL_AT(2, md), NULL, PRIM_PAD_EDGE,
                       NULL_AT(3, begin), NULL_AT(4, begin), NULL, NULL));
    CHECK_NEEDS(4, prim_tile_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine),
                                                   NULL_AT(2, md), NULL, NULL_AT(3, begin), NULL));
    CHECK_NEEDS(4, prim_broadcast_primitive_desc_create(NULL_AT(0, &pd), NULL_AT(1, engine),
                                                        NULL_AT(2, md), NULL_AT(3, md), NULL));
    CHECK_INVALID(prim_primitive_desc_next_impl(NULL), "");
    prim_dim_t value;
    CHECK_NEEDS(2, prim_slice_resolve_range(PRIM_SLICE_ONNX, 4, 0, 4, 1, NULL_AT(0, &value),
                                            NULL_AT(1, &value)));
}

TEST(nulls, primitives_and_immediate_calls) {
    job_t *job = JOB(REORDER, "f32 1", "f32 1");
    prim_stream_t stream = test_stream();
    prim_primitive_t out;
    CHECK_NEEDS(2, prim_primitive_create(NULL_AT(0, &out), NULL_AT(1, job->pd)));
    CHECK_NEEDS(3, prim_primitive_execute(NULL_AT(0, job->primitive), NULL_AT(1, stream), 2,
                                          NULL_AT(2, job->args)));

    const prim_tensor_t *src = &job->immediate[0], *dst = &job->immediate[1];
    const prim_tensor_t scalar_src = {.desc = desc("f32 scalar"), .data = src->data};
    const prim_tensor_t scalar_dst = {.desc = scalar_src.desc, .data = dst->data};
    const prim_dim_t begin[] = {0};
    CHECK_NEEDS(3, prim_reorder(NULL_AT(0, stream), NULL_AT(1, src), NULL_AT(2, dst), NULL));
    CHECK_NEEDS(3, prim_concat(NULL_AT(0, stream), NULL_AT(1, dst), 1, 0, NULL_AT(2, src), NULL));
    CHECK_NEEDS(3, prim_split(NULL_AT(0, stream), NULL_AT(1, src), 1, 0, NULL_AT(2, dst), NULL));
    CHECK_NEEDS(
        3, prim_stack(NULL_AT(0, stream), NULL_AT(1, dst), 1, 0, NULL_AT(2, &scalar_src), NULL));
    CHECK_NEEDS(
        3, prim_unstack(NULL_AT(0, stream), NULL_AT(1, src), 1, 0, NULL_AT(2, &scalar_dst), NULL));
    CHECK_NEEDS(4, prim_slice(NULL_AT(0, stream), NULL_AT(1, src), NULL_AT(2, dst),
                              NULL_AT(3, begin), NULL, NULL));
    CHECK_NEEDS(3,
                prim_multi_reorder(NULL_AT(0, stream), 1, NULL_AT(1, src), NULL_AT(2, dst), NULL));
    CHECK_NEEDS(5, prim_pad(NULL_AT(0, stream), NULL_AT(1, src), NULL_AT(2, dst), PRIM_PAD_EDGE,
                            NULL_AT(3, begin), NULL_AT(4, begin), NULL, NULL));
    CHECK_NEEDS(1, prim_pad(stream, src, dst, PRIM_PAD_CONSTANT, begin, begin,
                            &(prim_tensor_t){.data = src->data}, NULL));
    CHECK_NEEDS(4, prim_tile(NULL_AT(0, stream), NULL_AT(1, src), NULL_AT(2, dst),
                             NULL_AT(3, (prim_dim_t[]){1}), NULL));
    CHECK_NEEDS(3, prim_broadcast(NULL_AT(0, stream), NULL_AT(1, src), NULL_AT(2, dst), NULL));
    job_check_untouched(job);
}

TEST(nulls, getters_answer_nothing_and_destroyers_do_nothing) {
    const prim_memory_desc_t *md = desc("f32 2");
    char text[64];
    CHECK_INT(prim_engine_get_kind(NULL), PRIM_CPU);
    CHECK_INT(prim_memory_desc_get_offset(NULL), 0);
    CHECK_INT(prim_memory_desc_get_size(NULL), 0);
    CHECK_INT(prim_memory_desc_is_any(NULL), 0);
    CHECK(!prim_memory_desc_equal(md, NULL) && !prim_memory_desc_equal(NULL, md));
    CHECK(prim_memory_desc_print(NULL, text, sizeof text) < sizeof text);
    CHECK_INT(prim_memory_desc_print(md, NULL, 0), prim_memory_desc_print(md, text, sizeof text));
    CHECK(!prim_memory_get_md(NULL));
    CHECK(!prim_primitive_desc_get_md(NULL, SRC));
    CHECK_INT(prim_primitive_desc_get_scratchpad_size(NULL), 0);
    const char *name = prim_primitive_desc_get_impl_name(NULL);
    CHECK(!name || !*name);

    prim_engine_destroy(NULL);
    prim_stream_destroy(NULL);
    prim_memory_destroy(NULL);
    prim_primitive_attr_destroy(NULL);
    prim_primitive_desc_destroy(NULL);
    prim_primitive_destroy(NULL);
}

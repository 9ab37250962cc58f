/* oneDNN's int8 convolution, on weights that prim quantized into the layout that it chose, with the
 * compensation that it expects after them. The result must equal a direct convolution's. */
#include <dnnl.h>
#include <dnnl_debug.h>
#include <prim/prim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Neither channel count fills a block. */
enum { OC = 19, IC = 22, KERNEL = 3, IN_SIZE = 8, OUT_SIZE = IN_SIZE - KERNEL + 1 };
constexpr int EXIT_SKIPPED = 77;
constexpr int32_t SRC_ZERO_POINT = 5;
constexpr int WEIGHTS = PRIM_ARG_DST(0);

typedef struct {
    bool is_signed, has_zero_point;
} variant_t;

typedef struct {
    uint8_t src[IN_SIZE][IN_SIZE][IC];
    float weights[OC][IC][KERNEL][KERNEL];
    float weight_scale;
} inputs_t;

typedef struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    prim_engine_t prim_engine;
    prim_stream_t prim_stream;
} context_t;

static void check_prim(prim_status_t status) {
    if (status == PRIM_SUCCESS) return;
    fprintf(stderr, "prim: %s\n", prim_last_error());
    exit(EXIT_FAILURE);
}

static void check_onednn(dnnl_status_t status) {
    if (status == dnnl_success) return;
    fprintf(stderr, "oneDNN: %s\n", dnnl_status2str(status));
    exit(EXIT_FAILURE);
}

/* The quantized weights are even, so that halving them is exact, and small, so that the 16-bit
 * pair sums of a CPU without VNNI do not saturate. */
static void fill_inputs(inputs_t *inputs) {
    uint32_t state = 1;
    inputs->weight_scale = 0.25F;
    for (int i = 0; i < IN_SIZE * IN_SIZE * IC; i++)
        ((uint8_t *)inputs->src)[i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);
    for (int i = 0; i < OC * IC * KERNEL * KERNEL; i++) {
        const int weight = 2 * ((int)((state = state * 1664525 + 1013904223) >> 26) - 32);
        ((float *)inputs->weights)[i] = (float)weight * inputs->weight_scale;
    }
}

static float convolve_directly(const inputs_t *inputs, variant_t variant, int y, int x, int oc) {
    float sum = 0;
    for (int ic = 0; ic < IC; ic++) {
        for (int k = 0; k < KERNEL * KERNEL; k++) {
            const uint8_t byte = inputs->src[y + k / KERNEL][x + k % KERNEL][ic];
            const int value =
                (variant.is_signed ? (int8_t)byte : byte) - variant.has_zero_point * SRC_ZERO_POINT;
            sum += (float)value * inputs->weights[oc][ic][k / KERNEL][k % KERNEL] /
                   inputs->weight_scale;
        }
    }
    return sum;
}

static dnnl_primitive_desc_t create_convolution(const context_t *context, variant_t variant) {
    dnnl_memory_desc_t src, weights, dst;
    dnnl_primitive_attr_t attr;
    dnnl_primitive_desc_t pd;
    check_onednn(dnnl_memory_desc_create_with_tag(&src, 4, (dnnl_dims_t){1, IC, IN_SIZE, IN_SIZE},
                                                  variant.is_signed ? dnnl_s8 : dnnl_u8,
                                                  dnnl_nhwc));
    check_onednn(dnnl_memory_desc_create_with_tag(
        &weights, 4, (dnnl_dims_t){OC, IC, KERNEL, KERNEL}, dnnl_s8, dnnl_format_tag_any));
    check_onednn(dnnl_memory_desc_create_with_tag(&dst, 4, (dnnl_dims_t){1, OC, OUT_SIZE, OUT_SIZE},
                                                  dnnl_f32, dnnl_nhwc));
    check_onednn(dnnl_primitive_attr_create(&attr));
    if (variant.has_zero_point)
        check_onednn(dnnl_primitive_attr_set_zero_points_mask(attr, DNNL_ARG_SRC, 0));
    check_onednn(dnnl_convolution_forward_primitive_desc_create(
        &pd, context->engine, dnnl_forward_inference, dnnl_convolution_direct, src, weights,
        nullptr, dst, (dnnl_dims_t){1, 1}, (dnnl_dims_t){}, (dnnl_dims_t){}, (dnnl_dims_t){},
        attr));
    dnnl_primitive_attr_destroy(attr);
    dnnl_memory_desc_destroy(src);
    dnnl_memory_desc_destroy(weights);
    dnnl_memory_desc_destroy(dst);
    return pd;
}

static prim_memory_desc_t convert_weights_desc(const_dnnl_memory_desc_t md) {
    const dnnl_dims_t *dims, *strides, *block_sizes, *block_indices;
    int block_count, block_dims[DNNL_MAX_NDIMS];
    check_onednn(dnnl_memory_desc_query(md, dnnl_query_dims, (void *)&dims));
    check_onednn(dnnl_memory_desc_query(md, dnnl_query_strides, (void *)&strides));
    check_onednn(dnnl_memory_desc_query(md, dnnl_query_inner_nblks_s32, &block_count));
    check_onednn(dnnl_memory_desc_query(md, dnnl_query_inner_blks, (void *)&block_sizes));
    check_onednn(dnnl_memory_desc_query(md, dnnl_query_inner_idxs, (void *)&block_indices));
    for (int b = 0; b < block_count; b++)
        block_dims[b] = (int)(*block_indices)[b];
    prim_memory_desc_t result;
    check_prim(prim_memory_desc_init_by_blocks(&result, 4, *dims, PRIM_S8, *strides, block_count,
                                               *block_sizes, block_dims));
    return result;
}

/* oneDNN's scale_adjust, which its API does not expose. It applies where VNNI is absent. */
static bool halves_signed_weights(void) {
    const dnnl_cpu_isa_t isa = dnnl_get_effective_cpu_isa();
    return isa == dnnl_cpu_isa_sse41 || isa == dnnl_cpu_isa_avx || isa == dnnl_cpu_isa_avx2 ||
           isa == dnnl_cpu_isa_avx512_core;
}

/* Returns the number of kinds of compensation, which the size of oneDNN's descriptor reveals. */
static int quantize_weights(const context_t *context, const inputs_t *inputs, variant_t variant,
                            const_dnnl_memory_desc_t onednn_md, void *buffer) {
    const prim_memory_desc_t dst = convert_weights_desc(onednn_md);
    prim_memory_desc_t src;
    prim_dim_t padded_dims[4];
    check_prim(prim_memory_desc_init_by_tag(&src, 4, dst.dims, PRIM_F32, "oihw"));
    check_prim(prim_memory_desc_get_padded_dims(&dst, padded_dims));
    const size_t extra_bytes =
        dnnl_memory_desc_get_size(onednn_md) - prim_memory_desc_get_size(&dst);
    const int kind_count = (int)(extra_bytes / sizeof(int32_t) / (size_t)padded_dims[0]);
    const bool has_zero_point_sums = variant.has_zero_point && kind_count > 0;
    const bool has_s8s8_sums = kind_count > has_zero_point_sums;
    float scale = inputs->weight_scale * (has_s8s8_sums && halves_signed_weights() ? 2.0F : 1.0F);

    prim_primitive_attr_t attr;
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    check_prim(prim_primitive_attr_create(&attr));
    check_prim(prim_primitive_attr_set_scales_mask(attr, WEIGHTS, 0));
    check_prim(
        prim_primitive_attr_set_compensation(attr, WEIGHTS, PRIM_COMPENSATION_S8S8, has_s8s8_sums));
    check_prim(prim_primitive_attr_set_compensation(attr, WEIGHTS, PRIM_COMPENSATION_ZERO_POINT,
                                                    has_zero_point_sums));
    check_prim(prim_reorder_primitive_desc_create(&pd, &src, context->prim_engine, &dst,
                                                  context->prim_engine, attr));
    check_prim(prim_primitive_create(&primitive, pd));

    prim_exec_arg_t args[] = {{.arg = PRIM_ARG_SRC(0)},
                              {.arg = WEIGHTS},
                              {.arg = PRIM_ARG_SCALES(WEIGHTS)},
                              {.arg = PRIM_ARG_COMPENSATION(WEIGHTS)}};
    void *handles[] = {(void *)inputs->weights, buffer, &scale, buffer};
    const int arg_count = 3 + (kind_count > 0);
    for (int i = 0; i < arg_count; i++)
        check_prim(prim_memory_create(&args[i].memory, prim_primitive_desc_get_md(pd, args[i].arg),
                                      context->prim_engine, handles[i]));
    check_prim(prim_primitive_execute(primitive, context->prim_stream, arg_count, args));
    for (int i = 0; i < arg_count; i++)
        prim_memory_destroy(args[i].memory);
    prim_primitive_destroy(primitive);
    prim_primitive_desc_destroy(pd);
    prim_primitive_attr_destroy(attr);
    return kind_count;
}

static void run_convolution(const context_t *context, dnnl_primitive_desc_t pd,
                            const inputs_t *inputs, void *weights, void *dst) {
    int32_t zero_point = SRC_ZERO_POINT;
    dnnl_exec_arg_t args[] = {{.arg = DNNL_ARG_SRC},
                              {.arg = DNNL_ARG_WEIGHTS},
                              {.arg = DNNL_ARG_DST},
                              {.arg = DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC}};
    void *handles[] = {(void *)inputs->src, weights, dst};
    dnnl_memory_desc_t zero_point_md;
    dnnl_primitive_t primitive;
    for (int i = 0; i < 3; i++)
        check_onednn(dnnl_memory_create(
            &args[i].memory, dnnl_primitive_desc_query_md(pd, dnnl_query_exec_arg_md, args[i].arg),
            context->engine, handles[i]));
    check_onednn(
        dnnl_memory_desc_create_with_tag(&zero_point_md, 1, (dnnl_dims_t){1}, dnnl_s32, dnnl_a));
    check_onednn(dnnl_memory_create(&args[3].memory, zero_point_md, context->engine, &zero_point));
    check_onednn(dnnl_primitive_create(&primitive, pd));
    check_onednn(dnnl_primitive_execute(primitive, context->stream, 4, args));
    check_onednn(dnnl_stream_wait(context->stream));
    dnnl_primitive_destroy(primitive);
    dnnl_memory_desc_destroy(zero_point_md);
    for (int i = 0; i < 4; i++)
        dnnl_memory_destroy(args[i].memory);
}

/* Returns the number of wrong outputs, and adds to *kind_total. */
static int check_variant(const context_t *context, const inputs_t *inputs, variant_t variant,
                         int *kind_total) {
    dnnl_primitive_desc_t pd = create_convolution(context, variant);
    const_dnnl_memory_desc_t weights_md =
        dnnl_primitive_desc_query_md(pd, dnnl_query_weights_md, 0);
    const size_t size = (dnnl_memory_desc_get_size(weights_md) + 63) / 64 * 64;
    void *weights = aligned_alloc(64, size);
    if (!weights) exit(EXIT_FAILURE);
    const int kind_count =
        quantize_weights(context, inputs, variant, weights_md, memset(weights, 0x55, size));
    float actual[OUT_SIZE][OUT_SIZE][OC];
    run_convolution(context, pd, inputs, weights, actual);

    int error_count = 0;
    for (int pixel = 0; pixel < OUT_SIZE * OUT_SIZE; pixel++) {
        const int y = pixel / OUT_SIZE, x = pixel % OUT_SIZE;
        for (int oc = 0; oc < OC; oc++)
            error_count += actual[y][x][oc] != convolve_directly(inputs, variant, y, x, oc);
    }
    const char *name;
    check_onednn(dnnl_primitive_desc_query(pd, dnnl_query_impl_info_str, 0, (void *)&name));
    printf("%s source, %s zero point, %s: %d kinds of compensation, %d wrong outputs\n",
           variant.is_signed ? "s8" : "u8", variant.has_zero_point ? "with a" : "no", name,
           kind_count, error_count);
    *kind_total += kind_count;
    free(weights);
    dnnl_primitive_desc_destroy(pd);
    return error_count;
}

int main(void) {
    static inputs_t inputs;
    context_t context;
    fill_inputs(&inputs);
    check_onednn(dnnl_engine_create(&context.engine, dnnl_cpu, 0));
    check_onednn(dnnl_stream_create(&context.stream, context.engine, dnnl_stream_default_flags));
    check_prim(prim_engine_create(&context.prim_engine, PRIM_CPU, 0));
    check_prim(prim_stream_create(&context.prim_stream, context.prim_engine));
    int error_count = 0, kind_total = 0;
    for (int i = 0; i < 4; i++)
        error_count += check_variant(&context, &inputs, (variant_t){i & 1, i & 2}, &kind_total);
    prim_stream_destroy(context.prim_stream);
    prim_engine_destroy(context.prim_engine);
    dnnl_stream_destroy(context.stream);
    dnnl_engine_destroy(context.engine);
    if (error_count > 0) return EXIT_FAILURE;
    if (kind_total > 0) return EXIT_SUCCESS;
    puts("skipped: on this CPU, oneDNN asks for no compensation");
    return EXIT_SKIPPED;
}

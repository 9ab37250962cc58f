/* The vector kernels' conversions against the CPU engine's, on evenly spaced bit patterns of the
 * source. With PRIM_TEST_EVERY_VALUE set that is every pattern, which takes minutes on a GPU. */
#include "support/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 1 << 18, CHUNK = 1 << 26 };

typedef struct {
    prim_data_type_t type;
    float scale; /* 0 for none */
} output_t;

/* All that one engine needs for a conversion. */
typedef struct {
    prim_stream_t stream;
    prim_memory_t src, dst, scale;
} bench_t;

static prim_memory_desc_t describe_vector(prim_data_type_t type, size_t count) {
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_init_by_tag(&md, 1, &(prim_dim_t){(prim_dim_t)count}, type, "a"));
    return md;
}

static prim_memory_t new_vector(prim_engine_t engine, size_t count) {
    const prim_memory_desc_t md = describe_vector(PRIM_F32, count);
    prim_memory_t memory;
    CHECK_OK(prim_memory_create(&memory, &md, engine, PRIM_MEMORY_ALLOCATE));
    return own_memory(memory);
}

static bench_t new_bench(prim_engine_t engine, size_t count) {
    prim_stream_t stream;
    CHECK_OK(prim_stream_create(&stream, engine));
    own_stream(stream);
    return (bench_t){stream, new_vector(engine, count), new_vector(engine, count),
                     new_vector(engine, 1)};
}

static void release_engine(void *engine) {
    prim_engine_destroy(engine);
}

static void convert(const bench_t *bench, const prim_memory_desc_t *src,
                    const prim_memory_desc_t *dst, float scale, prim_primitive_attr_t scaled) {
    upload(bench->scale, &scale);
    const prim_tensor_t to = {.desc = dst,
                              .data = get_memory_handle(bench->dst),
                              .scales = scale != 0 ? get_memory_handle(bench->scale) : NULL};
    CHECK_OK(prim_reorder(bench->stream,
                          &(prim_tensor_t){.desc = src, .data = get_memory_handle(bench->src)}, &to,
                          scale != 0 ? scaled : NULL));
    CHECK_OK(prim_stream_wait(bench->stream));
}

static void compare(const bench_t *device, const bench_t *host, const prim_memory_desc_t *dst) {
    const prim_memory_t result = new_memory(dst, get_memory_handle(device->dst));
    const uint8_t *expected = get_memory_handle(host->dst);
    const size_t size = prim_memory_desc_get_size(dst);
    void *mapped;
    CHECK_OK(prim_memory_map_data(result, &mapped));
    size_t same = memcmp(mapped, expected, size) == 0 ? size : 0;
    while (same < size && ((const uint8_t *)mapped)[same] == expected[same])
        same++;
    CHECK_OK(prim_memory_unmap_data(result, mapped));
    if (same < size) FAIL("element %zu differs", same / (size / (size_t)dst->dims[0]));
}

static void check_patterns(prim_data_type_t type, int bits, const output_t *outputs,
                           int output_count) {
    const uint64_t patterns = (uint64_t)1 << bits;
    const uint64_t total = getenv("PRIM_TEST_EVERY_VALUE") || bits < 32 ? patterns : SAMPLES;
    const size_t count = total < CHUNK ? total : CHUNK;
    const uint64_t step = (patterns / total - 1) | 1; /* odd, so that the low bits vary */
    prim_engine_t cpu;
    CHECK_OK(prim_engine_create(&cpu, PRIM_CPU, 0));
    const bench_t host = new_bench(own(cpu, release_engine), count);
    const bench_t device = new_bench(test_engine(), count);
    prim_primitive_attr_t scaled = new_attr();
    CHECK_OK(prim_primitive_attr_set_scales_mask(scaled, PRIM_ARG_DST(0), 0));
    const prim_memory_desc_t src = describe_vector(type, count);
    uint8_t *values = get_memory_handle(host.src);
    for (uint64_t first = 0; first < total; first += count) {
        /* From 1, so that infinity shares its vector with numbers: a NaN takes another path. */
        for (size_t i = 0; i < count; i++)
            for (int byte = 0; byte < bits / 8; byte++)
                values[i * (size_t)(bits / 8) + (size_t)byte] =
                    (uint8_t)((first + i + 1) * step >> 8 * byte);
        upload(device.src, values);
        for (int o = 0; o < output_count; o++) {
            const prim_memory_desc_t dst = describe_vector(outputs[o].type, count);
            test_note("%s to %s, scale %a, from pattern %#" PRIx64, prim_data_type_get_name(type),
                      prim_data_type_get_name(outputs[o].type), outputs[o].scale,
                      (first + 1) * step);
            convert(&device, &src, &dst, outputs[o].scale, scaled);
            convert(&host, &src, &dst, outputs[o].scale, scaled);
            compare(&device, &host, &dst);
        }
    }
}

/* The scales are a usual one, and those at the limits of the division by a reciprocal. */
static const output_t conversions[] = {{PRIM_F16, 0},
                                       {PRIM_BF16, 0},
                                       {PRIM_F8_E4M3, 0},
                                       {PRIM_F8_E5M2, 0},
                                       {PRIM_S8, 0},
                                       {PRIM_U8, 0.3f},
                                       {PRIM_S8, 0x1.fffffep29f},
                                       {PRIM_F8_E4M3, 0.7f},
                                       {PRIM_F8_E5M2, 0x1.000002p-30f},
                                       {PRIM_F32, 0.3f},
                                       {PRIM_F32, 0x1.fffffep29f},
                                       {PRIM_BF16, 0x1.000002p-30f},
                                       {PRIM_BOOL, 0x1.fffffep29f}};

TEST(every_value, of_f32) {
    check_patterns(PRIM_F32, 32, conversions, COUNT_OF(conversions));
}

TEST(every_value, of_the_narrow_types) {
    static const prim_data_type_t types[] = {PRIM_F16,     PRIM_BF16, PRIM_F8_E4M3,
                                             PRIM_F8_E5M2, PRIM_S8,   PRIM_U8};
    for (int t = 0; t < COUNT_OF(types); t++) {
        const int bits = types[t] == PRIM_F16 || types[t] == PRIM_BF16 ? 16 : 8;
        check_patterns(types[t], bits, conversions, COUNT_OF(conversions));
        check_patterns(types[t], bits, &(output_t){PRIM_F32, 0}, 1);
    }
}

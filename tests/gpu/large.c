/* The ends of tensors, offsets past 4 GiB, and more elements than one job indexes. Single rows,
 * whose addresses the host works out, check the whole tensors, whose offsets the kernels work out.
 */
#include "support/job.h"

#include <string.h>

static prim_memory_t new_large_memory(const prim_memory_desc_t *md) {
    prim_memory_t memory;
    const prim_status_t status =
        prim_memory_create(&memory, md, test_engine(), PRIM_MEMORY_ALLOCATE);
    if (status == PRIM_OUT_OF_MEMORY) test_skip("the device has no buffer that large");
    CHECK_OK(status);
    return own_memory(memory);
}

static prim_memory_t create_row_view(prim_memory_t matrix, prim_dim_t row) {
    const prim_memory_desc_t *whole = prim_memory_get_md(matrix);
    prim_memory_desc_t md;
    CHECK_OK(prim_memory_desc_init_submemory(&md, whole, (prim_dim_t[]){1, whole->dims[1]},
                                             (prim_dim_t[]){row, 0}));
    return new_memory(&md, get_memory_handle(matrix));
}

static void reorder(prim_memory_t from, prim_memory_t to) {
    CHECK_OK(prim_reorder(
        test_stream(),
        &(prim_tensor_t){.desc = prim_memory_get_md(from), .data = get_memory_handle(from)},
        &(prim_tensor_t){.desc = prim_memory_get_md(to), .data = get_memory_handle(to)}, NULL));
    CHECK_OK(prim_stream_wait(test_stream()));
}

static uint8_t *fill(prim_memory_t memory, size_t seed) {
    const size_t size = prim_memory_desc_get_size(prim_memory_get_md(memory));
    uint8_t *bytes = allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)hash(seed + i);
    upload(memory, bytes);
    return bytes;
}

TEST(device, offsets_pass_4_gib) {
    enum { SIDE = 64, BYTES = SIDE * SIDE };
    /* One for each kernel: rows, tiles, both with a conversion, and the general one. */
    static const char *const others[] = {"u8 64x64", "u8 64x64 strides=1x64", "f32 64x64",
                                         "f32 64x64 strides=1x64", "s64 64x64"};
    prim_memory_t far = new_large_memory(desc("u8 64x64 strides=70000016x1"));
    prim_memory_t near = new_memory(desc("u8 64x64"), PRIM_MEMORY_ALLOCATE);
    for (int o = 0; o < COUNT_OF(others); o++) {
        test_note("with %s", others[o]);
        prim_memory_t other = new_memory(desc(others[o]), PRIM_MEMORY_ALLOCATE);
        const uint8_t *bytes = fill(near, (size_t)o * BYTES);
        reorder(near, other);
        reorder(other, far);
        fill(near, 1);
        for (int row = 0; row < SIDE; row++)
            reorder(create_row_view(far, row), create_row_view(near, row));
        CHECK(memcmp(download(near), bytes, BYTES) == 0);
        fill(other, 2);
        reorder(far, other);
        reorder(other, near);
        CHECK(memcmp(download(near), bytes, BYTES) == 0);
    }
}

/* The buffers have no guard bytes, so that a sanitizer sees any access past a tensor's end. */
TEST(device, unaligned_runs_stay_within_their_tensors) {
    static const char *const others[] = {"u8 67x131 strides=133x1", "u8 67x131 strides=1x67",
                                         "f16 67x131 strides=1x69", "f32 67x131 strides=135x1"};
    prim_memory_t dense = new_memory(desc("u8 67x131"), PRIM_MEMORY_ALLOCATE);
    for (int o = 0; o < COUNT_OF(others); o++) {
        test_note("with %s", others[o]);
        prim_memory_t other = new_memory(desc(others[o]), PRIM_MEMORY_ALLOCATE);
        const uint8_t *bytes = fill(dense, (size_t)o);
        reorder(dense, other);
        fill(dense, 99);
        reorder(other, dense);
        CHECK(memcmp(download(dense), bytes, 67 * 131) == 0);
    }
}

TEST(device, a_tensor_takes_several_jobs) {
    enum { ROWS = (1 << 18) + 3, WIDTH = 4096 };
    prim_memory_t row = new_memory(desc(format("u8 1x%d", WIDTH)), PRIM_MEMORY_ALLOCATE);
    prim_memory_t matrix = new_large_memory(desc(format("u8 %dx%d", ROWS, WIDTH)));
    const uint8_t *bytes = fill(row, 0);
    reorder(new_memory(desc(format("u8 %dx%d strides=0x1", ROWS, WIDTH)), get_memory_handle(row)),
            matrix);
    for (int r = ROWS - 1; r > 0; r = r > ROWS - 8 ? r - 1 : r / 2) {
        fill(row, 1);
        reorder(create_row_view(matrix, r), row);
        CHECK(memcmp(download(row), bytes, WIDTH) == 0);
    }
}

/* Copies between the host and a device, in mappings and in cross-engine moves, write a tensor's
 * elements and padding and nothing else. The CPU engine gives the expected bytes of a move. */
#include "support/buffer.h"
#include "support/element_offsets.h"
#include "support/notation.h"

#include <string.h>

constexpr size_t BUFFER_BYTES = 1 << 14;

/* Valid as outputs. They have gaps of every kind, and 4-bit rows at both positions of a byte. */
static const char *const views[] = {"u8 9x21",
                                    "u8 9x21 strides=500x1 offset=7",
                                    "u8 9x21 strides=3x100",
                                    "u8 9x21 strides=-400x-1 offset=4000",
                                    "u8 3x4x5 strides=2000x-200x1 offset=700",
                                    "u8 40x30x20 window=3x4x5@20x9x2",
                                    "u8 3x19x50 aBc8b window=2x19x4@1x0x3",
                                    "u8 3x19x50 aBc8b window=2x11x4@1x0x3",
                                    "f32 9x21 strides=100x1 offset=3",
                                    "u4 7",
                                    "u4 12 window=6@3",
                                    "u4 12 window=3@0",
                                    "u4 6x8 strides=400x1",
                                    "u4 6x8 strides=401x1",
                                    "u4 5x7 strides=400x1 offset=1",
                                    "u4 5x7 strides=-301x1 offset=2001",
                                    "u4 5x2 strides=3x2",
                                    "u4 5x2 strides=302x301",
                                    "u4 3x19x50 aBc8b window=2x11x4@1x0x3"};

static uint8_t *new_noise(uint64_t seed) {
    uint8_t *bytes = allocate(BUFFER_BYTES, 1);
    for (size_t i = 0; i < BUFFER_BYTES; i++)
        bytes[i] = (uint8_t)hash(seed * BUFFER_BYTES + i);
    return bytes;
}

static prim_memory_t new_device_buffer(const uint8_t *bytes) {
    prim_memory_t memory = new_memory(desc(format("u8 %zu", BUFFER_BYTES)), PRIM_MEMORY_ALLOCATE);
    upload(memory, bytes);
    return memory;
}

static void check_bytes(const uint8_t *actual, const uint8_t *expected) {
    for (size_t i = 0; i < BUFFER_BYTES; i++)
        if (actual[i] != expected[i])
            FAIL("byte %zu is 0x%02X, expected 0x%02X", i, actual[i], expected[i]);
}

/* ---- Mapping ---- */

static void copy_elements(uint8_t *to, const uint8_t *from, const int64_t *offsets, int64_t count,
                          int bits) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t nibble = offsets[i] * bits / 4; nibble < (offsets[i] + 1) * bits / 4; nibble++)
            to[nibble / 2] ^= (to[nibble / 2] ^ from[nibble / 2]) & (nibble % 2 ? 0xF0 : 0x0F);
}

TEST(host_copies, unmapping_keeps_what_was_written_to_other_views) {
    for (int v = 0; v < COUNT_OF(views); v++) {
        test_note("%s", views[v]);
        const size_t mark = owner_mark();
        const prim_memory_desc_t *md = desc(views[v]);
        uint8_t *expected = new_noise(1), *written = new_noise(2);
        prim_memory_t buffer = new_device_buffer(new_noise(0));
        prim_memory_t view = new_memory(md, get_memory_handle(buffer));
        void *mapped;
        CHECK_OK(prim_memory_map_data(view, &mapped));
        const element_offsets_t offsets = get_element_offsets(md);
        const int bits = prim_data_type_get_bits(md->data_type);
        const size_t size = prim_memory_desc_get_size(md);
        /* A tensor with no gaps owns all its bytes, and OpenCL forbids other access to it now. */
        if (strchr(views[v], '='))
            upload(buffer, expected);
        else
            memcpy(expected = new_noise(0), written, size);
        CHECK_OK(prim_memory_unmap_data(view, memcpy(mapped, written, size)));
        copy_elements(expected, written, offsets.elements, offsets.element_count, bits);
        copy_elements(expected, written, offsets.padding, offsets.npadding, bits);
        check_bytes(download(buffer), expected);
        release_since(mark);
    }
}

/* ---- Cross-engine moves ---- */

enum { SRC, DST, NO_SIDE };

static void release_engine(void *engine) {
    prim_engine_destroy(engine);
}

static prim_engine_t new_cpu_engine(void) {
    prim_engine_t engine;
    CHECK_OK(prim_engine_create(&engine, PRIM_CPU, 0));
    return own(engine, release_engine);
}

/* A multi-reorder. */
typedef struct {
    int count;
    const prim_memory_desc_t *mds[2][COUNT_OF(views)];
    prim_primitive_attr_t attr;
    int parameter_arg; /* of each tensor's scales or zero points, as for tensor 0; else 0 */
} move_t;

static prim_status_t create_descriptor(const move_t *move, prim_engine_t *engines,
                                       prim_primitive_desc_t *pd) {
    return prim_multi_reorder_cross_engine_primitive_desc_create(
        pd, move->count, move->mds[SRC], engines[SRC], move->mds[DST], engines[DST], move->attr);
}

/* Binds a tensor to a buffer of noise, and returns a memory of that whole buffer. */
static prim_memory_t bind_tensor(prim_exec_arg_t *arg, int id, const prim_memory_desc_t *md,
                                 prim_engine_t engine) {
    prim_memory_t buffer;
    CHECK_OK(prim_memory_create(&buffer, desc(format("u8 %zu", BUFFER_BYTES)), engine,
                                PRIM_MEMORY_ALLOCATE));
    upload(own_memory(buffer), new_noise((uint64_t)id));
    arg->arg = id;
    CHECK_OK(prim_memory_create(&arg->memory, md, engine, get_memory_handle(buffer)));
    own_memory(arg->memory);
    return buffer;
}

/* Returns the bytes of each buffer, in the order of the arguments, and then NULL. */
static uint8_t **run_move(const move_t *move, int device_side) {
    prim_engine_t cpu = new_cpu_engine(), engines[2] = {cpu, cpu};
    if (device_side != NO_SIDE) engines[device_side] = test_engine();
    prim_primitive_desc_t pd;
    CHECK_OK(create_descriptor(move, engines, &pd));
    own_pd(pd);
    const int ids[] = {PRIM_ARG_SRC(0), PRIM_ARG_DST(0), move->parameter_arg};
    prim_exec_arg_t args[COUNT_OF(ids) * COUNT_OF(views)];
    prim_memory_t buffers[COUNT_OF(args)];
    int arg_count = 0;
    for (int i = 0; i < move->count; i++) {
        for (int role = 0; role < COUNT_OF(ids) && ids[role]; role++, arg_count++)
            buffers[arg_count] = bind_tensor(&args[arg_count], ids[role] + i,
                                             prim_primitive_desc_get_md(pd, ids[role] + i),
                                             engines[ids[role] & PRIM_ARG_DST(0) ? DST : SRC]);
    }
    prim_stream_t stream;
    CHECK_OK(prim_stream_create(&stream, device_side == NO_SIDE ? cpu : test_engine()));
    CHECK_OK(prim_primitive_execute(new_primitive(pd), own_stream(stream), arg_count, args));
    CHECK_OK(prim_stream_wait(stream));
    uint8_t **bytes = allocate((size_t)arg_count + 1, sizeof *bytes);
    for (int a = 0; a < arg_count; a++)
        bytes[a] = download(buffers[a]);
    return bytes;
}

static void check_move(const move_t *move, int device_side) {
    const size_t mark = owner_mark();
    uint8_t **expected = run_move(move, NO_SIDE), **actual = run_move(move, device_side);
    for (int a = 0; expected[a]; a++) {
        const int i = a / (move->parameter_arg ? 3 : 2);
        test_note("argument %d, in %s to %s, with the device on side %d", a,
                  printed(move->mds[SRC][i]), printed(move->mds[DST][i]), device_side);
        check_bytes(actual[a], expected[a]);
    }
    release_since(mark);
}

/* The tensor on the other side is row-major. */
static void add_tensor(move_t *move, int side, const char *text) {
    const prim_memory_desc_t *md = desc(text);
    prim_memory_desc_t *other = allocate(1, sizeof *other);
    CHECK_OK(prim_memory_desc_init_by_tag(other, md->ndims, md->dims, md->data_type, "abx"));
    move->mds[side][move->count] = md;
    move->mds[!side][move->count++] = other;
}

TEST(host_copies, one_call_uploads_many_views) {
    move_t move = {};
    for (int v = 0; v < COUNT_OF(views); v++)
        add_tensor(&move, SRC, views[v]);
    check_move(&move, DST);
}

TEST(host_copies, uploads_sources_that_repeat_elements) {
    move_t move = {};
    add_tensor(&move, SRC, "u8 7x9x21 strides=0x500x1");
    add_tensor(&move, SRC, "u8 9x3x21 strides=500x500x1");
    add_tensor(&move, SRC, "u8 9x5x21 strides=500x2x1");
    add_tensor(&move, SRC, "u8 4x4x2 strides=150x100x1");
    add_tensor(&move, SRC, "u4 9x5x21 strides=501x3x1 offset=1");
    add_tensor(&move, SRC, "u8 0x5");
    check_move(&move, DST);
}

TEST(host_copies, downloads_write_only_the_views) {
    move_t move = {};
    for (int v = 0; v < COUNT_OF(views); v++) {
        move_t single = {};
        add_tensor(views[v][1] == '4' ? &single : &move, DST, views[v]);
        if (single.count > 0) check_move(&single, SRC);
    }
    check_move(&move, SRC);
}

TEST(host_copies, zero_points_and_old_values_are_staged_too) {
    move_t move = {.attr = new_attr(), .parameter_arg = PRIM_ARG_ZERO_POINTS(PRIM_ARG_SRC(0))};
    CHECK_OK(prim_primitive_attr_set_beta(move.attr, 1));
    CHECK_OK(
        prim_primitive_attr_set_zero_points(move.attr, PRIM_ARG_ALL_SRCS, 1, 0, nullptr, PRIM_U8));
    add_tensor(&move, SRC, views[1]);
    add_tensor(&move, DST, views[2]);
    add_tensor(&move, DST, views[6]);
    check_move(&move, SRC);
    check_move(&move, DST);
}

static void skip_unless_device_supports(const move_t *move) {
    prim_primitive_desc_t pd;
    if (create_descriptor(move, (prim_engine_t[]){test_engine(), test_engine()}, &pd) ==
        PRIM_UNIMPLEMENTED)
        test_skip("the device declines this move within its own memory too");
    own_pd(pd);
}

TEST(host_copies, zero_points_with_a_layout_are_packed) {
    move_t move = {.attr = new_attr(), .parameter_arg = PRIM_ARG_ZERO_POINTS(PRIM_ARG_SRC(0))};
    CHECK_OK(
        prim_primitive_attr_set_zero_points(move.attr, PRIM_ARG_SRC(0), 1, 0, nullptr, PRIM_U8));
    CHECK_OK(prim_primitive_attr_set_layout(move.attr, move.parameter_arg,
                                            desc("u8 9x1 strides=300x1 offset=5")));
    add_tensor(&move, SRC, views[1]);
    skip_unless_device_supports(&move);
    check_move(&move, DST);
}

TEST(host_copies, computed_scales_are_downloaded) {
    move_t move = {.count = 1,
                   .mds = {{desc("s8 9x32")}, {desc("s8 9x32 strides=100x1")}},
                   .attr = new_attr(),
                   .parameter_arg = PRIM_ARG_SCALES(PRIM_ARG_DST(0))};
    CHECK_OK(prim_primitive_attr_set_scales(move.attr, PRIM_ARG_DST(0), 1, 0, nullptr, PRIM_F16));
    CHECK_OK(prim_primitive_attr_set_scale_rule(move.attr, PRIM_ARG_DST(0), PRIM_SCALES_ABSMAX, 0));
    skip_unless_device_supports(&move);
    check_move(&move, SRC);
    CHECK_OK(prim_primitive_attr_set_layout(move.attr, move.parameter_arg,
                                            desc("f16 9x1 strides=17x1 offset=5")));
    check_move(&move, SRC);
}

TEST(host_copies, declines_a_table_on_the_host) {
    move_t move = {.count = 1, .mds = {{desc("u8 100x8")}, {desc("u8 3x8")}}, .attr = new_attr()};
    CHECK_OK(prim_primitive_attr_set_indices(move.attr, PRIM_ARG_SRC(0), desc("s32 3"), 0, 1,
                                             PRIM_INDEX_STRICT));
    skip_unless_device_supports(&move);
    prim_primitive_desc_t pd;
    CHECK_FAILS(create_descriptor(&move, (prim_engine_t[]){new_cpu_engine(), test_engine()}, &pd),
                PRIM_UNIMPLEMENTED, "has indices and is on the host");
}

TEST(host_copies, the_scratchpad_holds_no_gaps) {
    prim_engine_t cpu = new_cpu_engine();
    for (int side = SRC; side <= DST; side++) {
        move_t move = {.attr = new_attr()};
        CHECK_OK(prim_primitive_attr_set_scratchpad_mode(move.attr, PRIM_SCRATCHPAD_USER));
        add_tensor(&move, side, "u8 50x10x32 strides=100000000x96x1 offset=12345");
        prim_engine_t engines[2] = {test_engine(), test_engine()};
        engines[side] = cpu;
        prim_primitive_desc_t pd;
        CHECK_OK(create_descriptor(&move, engines, &pd));
        CHECK_INT(
            prim_memory_desc_get_size(prim_primitive_desc_get_md(own_pd(pd), PRIM_ARG_SCRATCHPAD)),
            50 * 10 * 32);
    }
}

TEST(host_copies, declines_host_outputs_that_may_share_a_byte) {
    move_t move = {};
    prim_primitive_desc_t pd;
    add_tensor(&move, DST, "u4 12 window=3@0");
    add_tensor(&move, DST, "u4 12 window=6@3");
    CHECK_FAILS(create_descriptor(&move, (prim_engine_t[]){test_engine(), new_cpu_engine()}, &pd),
                PRIM_UNIMPLEMENTED, "4-bit|share a byte");
}

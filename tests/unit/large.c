/* Offsets past 32 bits, in sparse mappings, and very many tensors. */
#include <stdlib.h>

#include "support/job.h"

/* A tensor of which only the touched pages exist. */
static prim_tensor_t sparse(const prim_memory_desc_t *md) {
    return (prim_tensor_t){.desc = md,
                           .data = map_pages(prim_memory_desc_get_size(md), AT_PAGE_END)};
}

/* The elements are right, and the bytes around each are still zero. Erases the elements. */
static void check_output(prim_memory_t memory, const uint8_t *dense) {
    const prim_memory_desc_t *md = prim_memory_get_md(memory);
    const int64_t size = (int64_t)prim_memory_desc_get_size(md), reach = 64;
    uint8_t *data = get_memory_handle(memory);
    element_offsets_t offsets = get_element_offsets(md);
    for (int64_t e = 0; e < offsets.element_count; e++) {
        CHECK_INT(get_element(data, md->data_type, offsets.elements[e]),
                  get_element(dense, md->data_type, e));
        set_element(data, md->data_type, offsets.elements[e], 0);
    }
    for (int64_t e = 0; e < offsets.element_count; e++) {
        int64_t byte = offsets.elements[e] * prim_data_type_get_bits(md->data_type) / 8;
        for (int64_t i = byte < reach ? 0 : byte - reach; i < byte + reach && i < size; i++)
            CHECK_INT(data[i], 0);
    }
}

/* Runs the problem with each tensor in a sparse mapping, against the result of a dense twin. */
static void check_sparse(const problem_t *problem, const char *dense_src, const char *dense_dst) {
    skip_unless_cpu();
    problem_t dense_problem = *problem;
    dense_problem.src = dense_src;
    dense_problem.dst = dense_dst;
    const job_t *dense = job_ready(&dense_problem);
    job_t *job = job_parse(problem);
    CHECK_OK(job_create_pd(job, &job->pd));
    own_pd(job->pd);
    do {
        size_t mark = owner_mark();
        job_note(job, prim_primitive_desc_get_impl_name(job->pd));
        prim_exec_arg_t *args = allocate(job->tensor_count, sizeof *args);
        for (int t = 0; t < job->tensor_count; t++) {
            const prim_memory_desc_t *md = job->descs[t];
            uint8_t *data = sparse(md).data;
            args[t] = (prim_exec_arg_t){dense->args[t].arg, new_memory(md, data)};
            element_offsets_t offsets = get_element_offsets(md);
            for (int64_t e = 0; t < job->src_count && e < offsets.element_count; e++)
                set_element(data, md->data_type, offsets.elements[e],
                            get_element(dense->tensors[t].buffer->before, md->data_type, e));
        }
        CHECK_OK(
            prim_primitive_execute(new_primitive(job->pd), test_stream(), job->tensor_count, args));
        for (int t = job->src_count; t < job->tensor_count; t++)
            check_output(args[t].memory, dense->tensors[t].buffer->after);
        release_since(mark);
    } while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
}

TEST(large, source_offsets_pass_4_gib) {
    check_sparse(PROBLEM(CONCAT, "u8 2x4 strides=4294967304x1, u8 1x4", "u8 3x4"), "u8 2x4, u8 1x4",
                 "u8 3x4");
    check_sparse(PROBLEM(REORDER, "f32 2x4 strides=536870912x1", "f16 2x4"), "f32 2x4", "f16 2x4");
    check_sparse(PROBLEM(REORDER, "f32 40x40 strides=1x33554440", "f32 40x40"), "f32 40x40",
                 "f32 40x40");
    check_sparse(
        PROBLEM(SLICE, "u8 3x70 strides=2147483700x1", "u8 3x35", .begin = "2x0", .step = "-1x2"),
        "u8 3x70", "u8 3x35");
    check_sparse(PROBLEM(REORDER, "u4 2x5 strides=8589934601x1", "u4 2x5"), "u4 2x5", "u4 2x5");
}

TEST(large, dst_offsets_pass_4_gib) {
    check_sparse(PROBLEM(CONCAT, "s8 3x4 *2", "s8 3x8 strides=1073741824x1", .axis = 1),
                 "s8 3x4 *2", "s8 3x8");
    check_sparse(PROBLEM(STACK, "f16 70 *3", "f32 3x70 strides=600000000x1"), "f16 70 *3",
                 "f32 3x70");
    check_sparse(PROBLEM(REORDER, "u8 70x70", "u8 70x70 strides=1x67108900"), "u8 70x70",
                 "u8 70x70");
    check_sparse(PROBLEM(SPLIT, "u8 8", "u8 4 offset=4294967300, u8 4"), "u8 8", "u8 4 *2");
    check_sparse(PROBLEM(PAD, "u8 1x9", "u8 3x12 strides=2147483700x1", .pad_mode = PRIM_PAD_WRAP,
                         .before = "1x2", .after = "1x1"),
                 "u8 1x9", "u8 3x12");
    check_sparse(PROBLEM(TILE, "u8 1x9", "u8 3x18 strides=2147483700x1", .repeats = "3x2"),
                 "u8 1x9", "u8 3x18");
}

/* The sources' untouched pages are the kernel's shared zero page; only dst takes up memory. */
TEST(large, a_length_of_2_to_the_31) {
#ifdef __SANITIZE_ADDRESS__
    test_skip("2 GiB is too slow with the sanitizers");
#endif
    const int64_t half = (int64_t)1 << 30;
    const prim_tensor_t srcs[] = {sparse(desc("s8 1073741824")), sparse(desc("s8 1073741824"))};
    const prim_tensor_t dst = sparse(desc("s8 2147483648"));
    for (int s = 0; s < 2; s++) {
        set_element(srcs[s].data, PRIM_S8, 0, 10 + s);
        set_element(srcs[s].data, PRIM_S8, half - 1, 20 + s);
    }
    CHECK_OK(prim_concat(test_stream(), &dst, 2, 0, srcs, NULL));
    for (int s = 0; s < 2; s++) {
        CHECK_INT(get_element(dst.data, PRIM_S8, s * half), 10 + s);
        CHECK_INT(get_element(dst.data, PRIM_S8, s * half + half - 1), 20 + s);
    }
}

/* Every byte is written and checked, so this takes 10 GiB of memory and is left out unless asked.
 */
TEST(large, five_gib_for_real) {
    if (!getenv("PRIM_TEST_5_GIB")) test_skip("PRIM_TEST_5_GIB=1 asks for this case");
    const int64_t rows = 40960, columns = 16384, half = rows * columns;
    const prim_memory_desc_t *md = desc("u32 40960x16384");
    const prim_tensor_t srcs[] = {sparse(md), sparse(desc("u32 40960x16384 ba"))};
    const prim_tensor_t dst = sparse(desc("u32 40960x32768"));
    uint32_t *plain = srcs[0].data, *transposed = srcs[1].data;
    for (int64_t i = 0; i < half; i++) {
        plain[i] = (uint32_t)(1 + i);
        transposed[i] = (uint32_t)(1 + half + i);
    }
    CHECK_OK(prim_concat(test_stream(), &dst, 2, 1, srcs, NULL));
    const uint32_t *row = dst.data;
    for (int64_t r = 0; r < rows; r++, row += 2 * columns)
        for (int64_t c = 0; c < columns; c++)
            if (row[c] != 1 + r * columns + c || row[columns + c] != 1 + half + c * rows + r)
                FAIL("row %d is wrong at column %d of a source", (int)r, (int)c);
}

enum { MANY = 100000 };

/* Part i is element MANY - 1 - i of one buffer, so joining the parts reverses it. */
static void check_many_parts(operation_t operation) {
    const bool joins = operation == CONCAT;
    const prim_memory_desc_t *whole = desc(format("s32 %d", MANY));
    prim_memory_t joined = new_memory(whole, PRIM_MEMORY_ALLOCATE);
    prim_memory_t pool = new_memory(whole, PRIM_MEMORY_ALLOCATE);
    prim_memory_desc_t *mds = allocate(MANY, sizeof *mds);
    const prim_memory_desc_t **list = allocate(MANY, sizeof *list);
    prim_exec_arg_t *args = allocate(MANY + 1, sizeof *args);
    int32_t *values = allocate(MANY, sizeof *values);
    for (int i = 0; i < MANY; i++) {
        CHECK_OK(prim_memory_desc_init_submemory(&mds[i], whole, (prim_dim_t[]){1},
                                                 (prim_dim_t[]){MANY - 1 - i}));
        list[i] = &mds[i];
        args[MANY - i] = (prim_exec_arg_t){joins ? PRIM_ARG_SRC(i) : PRIM_ARG_DST(i),
                                           new_memory(list[i], get_memory_handle(pool))};
        values[i] = i + 1;
    }
    args[0] = (prim_exec_arg_t){joins ? DST : SRC, joined};
    upload(joins ? pool : joined, values);

    prim_primitive_desc_t pd;
    CHECK_OK((joins ? prim_concat_primitive_desc_create : prim_split_primitive_desc_create)(
        &pd, test_engine(), whole, MANY, 0, list, NULL));
    own_pd(pd);
    do {
        upload(joins ? joined : pool, allocate(MANY, sizeof *values));
        CHECK_OK(prim_primitive_execute(new_primitive(pd), test_stream(), MANY + 1, args));
        CHECK_OK(prim_stream_wait(test_stream()));
        const int32_t *actual = download(joins ? joined : pool);
        for (int i = 0; i < MANY; i++)
            CHECK_INT(actual[i], MANY - i);
    } while (prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS);
}

TEST(large, a_hundred_thousand_sources) {
    check_many_parts(CONCAT);
}

TEST(large, a_hundred_thousand_outputs) {
    check_many_parts(SPLIT);
}

/* How evenly work is shared, seen as the bytes that each part writes. */
#include <string.h>

#include "support/job.h"

enum { TILE_BYTES = 64 * 64 * 4 };

typedef struct {
    unsigned char *dst;
    size_t bytes, nparts, most, total;
} tally_t;

/* Runs the parts one at a time. Sources hold no zero byte, and dst is cleared for each. */
static int tally_parts(void *context, size_t nparts, void (*run)(void *job, size_t part),
                       void *job) {
    tally_t *tally = context;
    tally->nparts = nparts;
    for (size_t part = 0; part < nparts; part++) {
        memset(tally->dst, 0, tally->bytes);
        run(job, part);
        size_t written = 0;
        for (size_t i = 0; i < tally->bytes; i++)
            written += tally->dst[i] != 0;
        if (written > tally->most) tally->most = written;
        tally->total += written;
    }
    return 0;
}

/* A concat on the last axis of `rows` rows. With in_place, source 0 already lies in dst. */
static tally_t tally_concat(prim_dim_t rows, const prim_dim_t *widths, int n, const char *tag,
                            bool in_place, int nthreads) {
    prim_memory_desc_t *mds = allocate((size_t)n + 1, sizeof *mds);
    prim_tensor_t *srcs = allocate((size_t)n, sizeof *srcs);
    prim_dim_t total = 0;
    for (int i = 0; i < n; i++)
        total += widths[i];
    tally_t tally = {.bytes = (size_t)(rows * total) * sizeof(float), .nparts = 1};
    tally.dst = allocate(tally.bytes, 1);
    void *ones = memset(allocate(tally.bytes, 1), 1, tally.bytes);
    CHECK_OK(prim_memory_desc_init_by_tag(&mds[n], 2, (prim_dim_t[]){rows, total}, PRIM_F32, "ab"));
    for (int i = 0; i < n; i++) {
        CHECK_OK(prim_memory_desc_init_by_tag(&mds[i], 2, (prim_dim_t[]){rows, widths[i]}, PRIM_F32,
                                              tag));
        srcs[i] = (prim_tensor_t){.desc = &mds[i], .data = ones};
    }
    if (in_place) {
        CHECK_OK(prim_memory_desc_init_submemory(mds, &mds[n], mds->dims, (prim_dim_t[]){0, 0}));
        srcs->data = tally.dst;
    }
    prim_engine_t engine = NULL;
    prim_stream_t stream = NULL;
    const int failed =
        prim_engine_create(&engine, PRIM_CPU, 0) || prim_stream_create(&stream, engine) ||
        prim_stream_set_parallel_for(stream, tally_parts, &tally, nthreads) ||
        prim_concat(stream, &(prim_tensor_t){.desc = &mds[n], .data = tally.dst}, n, 1, srcs, NULL);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    CHECK(!failed);
    return tally;
}

static void check_balance(prim_dim_t rows, const prim_dim_t *widths, int n, const char *tag,
                          bool in_place) {
    const int counts[] = {2, 7, 64};
    for (int c = 0; c < COUNT_OF(counts); c++) {
        const tally_t tally = tally_concat(rows, widths, n, tag, in_place, counts[c]);
        CHECK_INT(tally.nparts, counts[c]);
        CHECK_INT(tally.total, tally.bytes - (in_place ? (size_t)(rows * widths[0]) * 4 : 0));
        test_note("%d parts, of which the largest is %zu of %zu bytes", counts[c], tally.most,
                  tally.total);
        /* Transposes are shared in whole tiles: the inner ones, two edges' and the corner. */
        const size_t slack =
            strcmp(tag, "ba") == 0 ? 4 * TILE_BYTES : tally.total / tally.nparts / 8;
        CHECK(tally.most <= tally.total / tally.nparts + slack);
    }
}

TEST(balance, one_long_run_is_divided) {
    check_balance(1, (prim_dim_t[]){1100003}, 1, "ab", false);
}

TEST(balance, sources_of_unequal_size_are_shared_by_bytes) {
    check_balance(1, (prim_dim_t[]){5, 900001, 3000, 200000}, 4, "ab", false);
    check_balance(3, (prim_dim_t[]){370000, 1000}, 2, "ab", false);
    check_balance(9001, (prim_dim_t[]){1, 97, 24, 3}, 4, "ab", false);
}

TEST(balance, transposes_and_interleaves_are_divided) {
    check_balance(1000, (prim_dim_t[]){1100}, 1, "ba", false);
    check_balance(400000, (prim_dim_t[]){1, 1, 1}, 3, "ab", false);
}

TEST(balance, a_source_in_place_takes_no_share) {
    check_balance(1, (prim_dim_t[]){500000, 1100003}, 2, "ab", true);
    CHECK_INT(tally_concat(8, (prim_dim_t[]){200000, 128}, 2, "ab", true, 64).nparts, 1);
}

TEST(balance, small_problems_stay_on_few_threads) {
    CHECK_INT(tally_concat(16, (prim_dim_t[]){256, 256}, 2, "ab", false, 64).nparts, 1);
    CHECK(tally_concat(256, (prim_dim_t[]){256, 256}, 2, "ab", false, 64).nparts <= 16);
}

/* A paged KV cache: append tokens by slot, copy a page, and gather a sequence by its block table.
 */
#include "example.h"

enum { PAGE_COUNT = 4, PAGE_SIZE = 2, HEAD_COUNT = 2, HEAD_SIZE = 2, TOKEN_COUNT = 4 };
enum { TOKEN_SIZE = HEAD_COUNT * HEAD_SIZE };

static prim_memory_desc_t describe_indices(prim_dim_t count, prim_data_type_t type) {
    prim_memory_desc_t md;
    check(prim_memory_desc_init_by_tag(&md, 1, &count, type, "a"));
    return md;
}

/* K and V in one call. A slot counts over the first two axes: page * PAGE_SIZE + offset. */
static void append_tokens(prim_stream_t stream, const prim_tensor_t *caches, float *keys,
                          float *values, const int64_t *slots) {
    const prim_memory_desc_t slots_md = describe_indices(TOKEN_COUNT, PRIM_S64);
    prim_memory_desc_t tokens_md;
    check(prim_memory_desc_init_by_tag(
        &tokens_md, 3, (prim_dim_t[]){TOKEN_COUNT, HEAD_COUNT, HEAD_SIZE}, PRIM_F32, "abc"));
    prim_primitive_attr_t attr;
    check(prim_primitive_attr_create(&attr));
    check(prim_primitive_attr_set_indices(attr, PRIM_ARG_ALL_DSTS, &slots_md, 0, 2,
                                          PRIM_INDEX_SKIP_NEGATIVE));
    const prim_tensor_t srcs[] = {{.desc = &tokens_md, .data = keys},
                                  {.desc = &tokens_md, .data = values}};
    prim_tensor_t dsts[] = {caches[0], caches[1]};
    dsts[0].indices = dsts[1].indices = slots;
    check(prim_multi_reorder(stream, 2, srcs, dsts, attr));
    prim_primitive_attr_destroy(attr);
}

/* Each cache is its own source and dst, which is valid while no page is both read and written. */
static void copy_page(prim_stream_t stream, const prim_tensor_t *caches, const int32_t *from,
                      const int32_t *to) {
    const prim_memory_desc_t pages_md = describe_indices(1, PRIM_S32);
    prim_primitive_attr_t attr;
    check(prim_primitive_attr_create(&attr));
    check(prim_primitive_attr_set_indices(attr, PRIM_ARG_ALL_SRCS, &pages_md, 0, 1,
                                          PRIM_INDEX_STRICT));
    check(prim_primitive_attr_set_indices(attr, PRIM_ARG_ALL_DSTS, &pages_md, 0, 1,
                                          PRIM_INDEX_STRICT));
    prim_tensor_t srcs[] = {caches[0], caches[1]}, dsts[] = {caches[0], caches[1]};
    srcs[0].indices = srcs[1].indices = from;
    dsts[0].indices = dsts[1].indices = to;
    check(prim_multi_reorder(stream, 2, srcs, dsts, attr));
    prim_primitive_attr_destroy(attr);
}

static void gather_pages(prim_stream_t stream, const prim_tensor_t *cache, int32_t *block_table,
                         prim_dim_t page_count, float *sequence) {
    const prim_memory_desc_t pages_md = describe_indices(page_count, PRIM_S32);
    prim_memory_desc_t sequence_md;
    check(prim_memory_desc_init_by_tag(&sequence_md, 4,
                                       (prim_dim_t[]){page_count, PAGE_SIZE, HEAD_COUNT, HEAD_SIZE},
                                       PRIM_F32, "abcd"));
    check(prim_gather(stream, cache, &(prim_tensor_t){.desc = &pages_md, .data = block_table},
                      &(prim_tensor_t){.desc = &sequence_md, .data = sequence}, 0,
                      PRIM_INDEX_STRICT, NULL));
}

int main(void) {
    prim_engine_t engine;
    prim_stream_t stream;
    check(prim_engine_create(&engine, PRIM_CPU, 0));
    check(prim_stream_create(&stream, engine));

    /* The dims are pages x tokens x heads x head size. "acbd" stores each page head by head (HND).
     */
    uint16_t storage[2][PAGE_COUNT * PAGE_SIZE * TOKEN_SIZE] = {{0}};
    prim_memory_desc_t cache_md;
    check(prim_memory_desc_init_by_tag(&cache_md, 4,
                                       (prim_dim_t[]){PAGE_COUNT, PAGE_SIZE, HEAD_COUNT, HEAD_SIZE},
                                       PRIM_BF16, "acbd"));
    const prim_tensor_t caches[] = {{.desc = &cache_md, .data = storage[0]},
                                    {.desc = &cache_md, .data = storage[1]}};

    /* Three tokens go to pages 3 and 0, converted to bf16. The fourth is the batch's padding. */
    float keys[TOKEN_COUNT * TOKEN_SIZE], values[TOKEN_COUNT * TOKEN_SIZE];
    for (int i = 0; i < TOKEN_COUNT * TOKEN_SIZE; i++) {
        keys[i] = (float)i + 1;
        values[i] = -keys[i];
    }
    append_tokens(stream, caches, keys, values, (int64_t[]){6, 7, 0, -1});

    /* A forked sequence shares the full page, and gets its own copy of the partial one. */
    copy_page(stream, caches, (int32_t[]){0}, (int32_t[]){2});

    float sequence[2 * PAGE_SIZE * TOKEN_SIZE];
    gather_pages(stream, &caches[1], (int32_t[]){3, 2}, 2, sequence);
    check(prim_stream_wait(stream));
    show("The fork's values, one token in each row:", 2 * PAGE_SIZE, TOKEN_SIZE, sequence,
         (float[]){-1, -2, -3, -4, -5, -6, -7, -8, -9, -10, -11, -12, 0, 0, 0, 0});

    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return 0;
}

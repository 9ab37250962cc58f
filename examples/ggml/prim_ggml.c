#include "prim_ggml.h"

#include <stdlib.h>

/* A node's only parameter is one pointer, which leads to one of these. */
typedef struct {
    prim_ggml_t *ops;
    int axis;
} concat_t;

struct prim_ggml {
    concat_t concats[GGML_MAX_DIMS];
    prim_engine_t engine;
    int stream_count;
    prim_stream_t streams[];
};

static void require(prim_status_t status) {
    if (status != PRIM_SUCCESS) GGML_ABORT("prim: %s", prim_last_error());
}

/* ggml counts dimensions from the innermost, and prim from the outermost. */
static int get_prim_axis(int dim) {
    return GGML_MAX_DIMS - 1 - dim;
}

prim_ggml_t *prim_ggml_create(int max_threads) {
    GGML_ASSERT(max_threads >= 1 && max_threads <= GGML_MAX_N_THREADS);
    prim_ggml_t *ops = malloc(sizeof *ops + (size_t)max_threads * sizeof(prim_stream_t));
    if (!ops) GGML_ABORT("prim: out of memory");
    for (int dim = 0; dim < GGML_MAX_DIMS; dim++)
        ops->concats[dim] = (concat_t){ops, get_prim_axis(dim)};
    require(prim_engine_create(&ops->engine, PRIM_CPU, 0));
    for (ops->stream_count = 0; ops->stream_count < max_threads; ops->stream_count++)
        require(prim_stream_create(&ops->streams[ops->stream_count], ops->engine));
    return ops;
}

void prim_ggml_destroy(prim_ggml_t *ops) {
    if (!ops) return;
    for (int i = 0; i < ops->stream_count; i++)
        prim_stream_destroy(ops->streams[i]);
    prim_engine_destroy(ops->engine);
    free(ops);
}

/* Within one type prim copies bits, so the size is all that it needs to know. */
static prim_data_type_t type_of_size(size_t bytes) {
    return bytes == 1 ? PRIM_U8 : bytes == 2 ? PRIM_U16 : bytes == 4 ? PRIM_U32 : PRIM_U64;
}

static prim_tensor_t wrap(const struct ggml_tensor *tensor, prim_memory_desc_t *md) {
    size_t size = ggml_type_size(tensor->type);
    prim_dim_t dims[GGML_MAX_DIMS];
    prim_dim_t strides[GGML_MAX_DIMS];
    for (int dim = 0; dim < GGML_MAX_DIMS; dim++) {
        GGML_ASSERT(tensor->nb[dim] % size == 0);
        dims[get_prim_axis(dim)] = tensor->ne[dim];
        strides[get_prim_axis(dim)] = (prim_dim_t)(tensor->nb[dim] / size);
    }
    require(prim_memory_desc_init_by_strides(md, GGML_MAX_DIMS, dims, type_of_size(size), strides));
    return (prim_tensor_t){.desc = md, .data = tensor->data};
}

/* Each of ggml's threads makes the same call and does its own share. ggml's barrier follows. */
static void compute_concat(struct ggml_tensor *dst, int ith, int nth, void *userdata) {
    const concat_t *concat = userdata;
    int nworkers = nth < concat->ops->stream_count ? nth : concat->ops->stream_count;
    if (ith >= nworkers) return;
    prim_memory_desc_t mds[PRIM_GGML_MAX_SOURCES + 1];
    prim_tensor_t srcs[PRIM_GGML_MAX_SOURCES];
    int n = 0;
    for (; n < PRIM_GGML_MAX_SOURCES && dst->src[n]; n++)
        srcs[n] = wrap(dst->src[n], &mds[n]);
    prim_tensor_t result = wrap(dst, &mds[n]);
    prim_stream_t stream = concat->ops->streams[ith];
    require(prim_stream_set_worker(stream, ith, nworkers));
    require(prim_concat(stream, &result, n, concat->axis, srcs, NULL));
}

struct ggml_tensor *prim_ggml_concat(prim_ggml_t *ops, struct ggml_context *ctx,
                                     struct ggml_tensor **srcs, int n, int dim) {
    GGML_ASSERT(n >= 1 && n <= PRIM_GGML_MAX_SOURCES);
    GGML_ASSERT(dim >= 0 && dim < GGML_MAX_DIMS);
    enum ggml_type type = srcs[0]->type;
    if (ggml_is_quantized(type)) GGML_ABORT("prim: %s is quantized", ggml_type_name(type));
    int64_t ne[GGML_MAX_DIMS];
    for (int d = 0; d < GGML_MAX_DIMS; d++)
        ne[d] = d == dim ? 0 : srcs[0]->ne[d];
    for (int i = 0; i < n; i++) {
        if (srcs[i]->type != type) GGML_ABORT("prim: sources 0 and %d differ in type", i);
        for (int d = 0; d < GGML_MAX_DIMS; d++)
            if (d != dim && srcs[i]->ne[d] != ne[d])
                GGML_ABORT("prim: sources 0 and %d differ in dimension %d", i, d);
        ne[dim] += srcs[i]->ne[dim];
    }
    return ggml_custom_4d(ctx, type, ne[0], ne[1], ne[2], ne[3], srcs, n, compute_concat,
                          GGML_N_TASKS_MAX, &ops->concats[dim]);
}

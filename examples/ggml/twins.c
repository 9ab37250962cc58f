#include "twins.h"

#include <string.h>

#define MARGIN 3 /* elements that a window's parent has to spare, in its first two dimensions */
#define GRAPH_NODES 64

static void fill_randomly(struct ggml_tensor *tensor) {
    static uint64_t state = 1;
    uint8_t *bytes = tensor->data;
    for (size_t i = 0, count = ggml_nbytes(tensor); i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
        bytes[i] = (uint8_t)(state >> 56);
    }
}

static struct ggml_tensor *random_tensor(struct ggml_context *ctx, enum ggml_type type, int64_t ne0,
                                         int64_t ne1, int64_t ne2, int64_t ne3) {
    struct ggml_tensor *tensor = ggml_new_tensor_4d(ctx, type, ne0, ne1, ne2, ne3);
    fill_randomly(tensor);
    return tensor;
}

static struct ggml_tensor *make_source(struct ggml_context *ctx, const problem_t *problem,
                                       const source_t *source) {
    enum ggml_type type = problem->type;
    int64_t ne[GGML_MAX_DIMS];
    memcpy(ne, problem->ne, sizeof ne);
    ne[problem->dim] = source->extent;
    if (source->form == TRANSPOSED)
        return ggml_transpose(ctx, random_tensor(ctx, type, ne[1], ne[0], ne[2], ne[3]));
    if (source->form == PERMUTED)
        return ggml_permute(ctx, random_tensor(ctx, type, ne[0], ne[2], ne[1], ne[3]), 0, 2, 1, 3);
    if (source->form == DENSE) return random_tensor(ctx, type, ne[0], ne[1], ne[2], ne[3]);
    struct ggml_tensor *parent =
        random_tensor(ctx, type, ne[0] + MARGIN, ne[1] + MARGIN, ne[2], ne[3]);
    const size_t *nb = parent->nb;
    size_t offset = source->extent ? nb[0] + nb[1] : 0;
    return ggml_view_4d(ctx, parent, ne[0], ne[1], ne[2], ne[3], nb[1], nb[2], nb[3], offset);
}

/* Enough for the sources, the links of ggml's chain and prim's result. */
static size_t context_bytes(const problem_t *problem) {
    size_t bytes = ggml_type_size(problem->type);
    size_t extent = 0;
    for (int i = 0; i < problem->source_count; i++)
        extent += (size_t)problem->sources[i].extent + MARGIN;
    for (int d = 0; d < GGML_MAX_DIMS; d++)
        bytes *= d == problem->dim ? extent : (size_t)problem->ne[d] + (d < 2 ? MARGIN : 0);
    return bytes * (size_t)(problem->source_count + 1) + GRAPH_NODES * ggml_tensor_overhead() +
           TWINS * ggml_graph_overhead_custom(GRAPH_NODES, false);
}

twins_t twins_create(const problem_t *problem, prim_ggml_t *ops) {
    struct ggml_context *ctx =
        ggml_init((struct ggml_init_params){.mem_size = context_bytes(problem)});
    twins_t twins = {.ctx = ctx};
    struct ggml_tensor *srcs[PRIM_GGML_MAX_SOURCES];
    for (int i = 0; i < problem->source_count; i++) {
        srcs[i] = make_source(ctx, problem, &problem->sources[i]);
        twins.results[GGML] =
            i ? ggml_concat(ctx, twins.results[GGML], srcs[i], problem->dim) : srcs[i];
    }
    twins.results[PRIM] = prim_ggml_concat(ops, ctx, srcs, problem->source_count, problem->dim);
    for (int twin = 0; twin < TWINS; twin++) {
        twins.graphs[twin] = ggml_new_graph_custom(ctx, GRAPH_NODES, false);
        ggml_build_forward_expand(twins.graphs[twin], twins.results[twin]);
    }
    return twins;
}

void twins_compute(const twins_t *twins, int twin, struct ggml_threadpool *pool, int nthreads) {
    struct ggml_cplan plan = ggml_graph_plan(twins->graphs[twin], nthreads, pool);
    GGML_ASSERT(plan.work_size == 0 && plan.n_threads == nthreads);
    GGML_ASSERT(ggml_graph_compute(twins->graphs[twin], &plan) == GGML_STATUS_SUCCESS);
}

bool twins_agree(const twins_t *twins, struct ggml_threadpool *pool, int nthreads) {
    struct ggml_tensor *const *results = twins->results;
    for (int twin = 0; twin < TWINS; twin++) {
        memset(results[twin]->data, twin == GGML ? 0 : 0xFF, ggml_nbytes(results[twin]));
        twins_compute(twins, twin, pool, nthreads);
    }
    return results[GGML]->type == results[PRIM]->type &&
           ggml_are_same_shape(results[GGML], results[PRIM]) &&
           memcmp(results[GGML]->data, results[PRIM]->data, ggml_nbytes(results[GGML])) == 0;
}

void twins_destroy(twins_t *twins) {
    ggml_free(twins->ctx);
}

struct ggml_threadpool *create_pool(int nthreads) {
    struct ggml_threadpool_params params = ggml_threadpool_params_default(nthreads);
    return ggml_threadpool_new(&params);
}

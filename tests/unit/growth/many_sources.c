/* many-sources WORKLOAD N: creates a primitive with N parts, executes it with its arguments in
 * reverse, and prints the bytes that the library asked for. Nothing here grows faster than N. */
#include <prim/prim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../allocation/heap.h"

enum { MAX_PARTS = 100000, ROWS = 4 };

/* Parts are ROWS x 1, except in a stack. */
typedef struct {
    const char *name;
    enum { CONCAT, STACK, SPLIT, MULTI_REORDER } operation;
    int axis;
    const char *joined_tag;
    bool uses_columns; /* of the joined tensor, as the parts or a multi-reorder's outputs */
    bool is_one_pool;  /* a multi-reorder's sources are the other columns */
    bool has_scales;
    const char *impl; /* NULL for the first */
} workload_t;

static const workload_t workloads[] = {
    {"concat", CONCAT, .axis = 0, .joined_tag = "ab"},
    {"columns", CONCAT, .axis = 1, .joined_tag = "ab"},
    {"stack", STACK, .axis = 1, .joined_tag = "ab"},
    {"split", SPLIT, .axis = 1, .joined_tag = "ab"},
    {"in_place", CONCAT, .axis = 1, .joined_tag = "ab", .uses_columns = true},
    {"split_in_place", SPLIT, .axis = 1, .joined_tag = "ab", .uses_columns = true},
    {"pages", MULTI_REORDER, .axis = 1, .joined_tag = "ab", .uses_columns = true,
     .is_one_pool = true},
    {"scaled", CONCAT, .axis = 0, .joined_tag = "ab", .has_scales = true},
    {"tentative", CONCAT, .axis = 1, .joined_tag = "aB16b", .impl = "ref:tentative"},
    {"scattered", MULTI_REORDER, .axis = 1, .joined_tag = "ab"},
    {"regroup", MULTI_REORDER, .axis = 1, .joined_tag = "ab", .uses_columns = true}};

static float part_data[MAX_PARTS][ROWS], joined_data[2 * MAX_PARTS * ROWS], scale = 2;
static prim_memory_desc_t joined, part, columns[2 * MAX_PARTS];
static const prim_memory_desc_t *lists[2][MAX_PARTS];
static prim_exec_arg_t args[2 * MAX_PARTS + 1];
static int nargs;
static prim_engine_t engine;

static void check_status(prim_status_t status) {
    if (status == PRIM_SUCCESS) return;
    fprintf(stderr, "%s\n", prim_last_error());
    exit(EXIT_FAILURE);
}

static const prim_memory_desc_t *add_arg(int arg, const prim_memory_desc_t *md, float *data) {
    args[nargs].arg = arg;
    check_status(prim_memory_create(&args[nargs++].memory, md, engine, data));
    return md;
}

static const prim_memory_desc_t *add_column(int arg, int i) {
    check_status(
        prim_memory_desc_init_submemory(&columns[i], &joined, part.dims, (prim_dim_t[]){0, i}));
    return add_arg(arg, &columns[i], joined_data);
}

static void add_tensors(const workload_t *workload, int n, prim_primitive_attr_t attr) {
    prim_memory_desc_t scalar;
    prim_dim_t dims[] = {ROWS, 1};
    check_status(prim_memory_desc_init_by_tag(&scalar, 0, NULL, PRIM_F32, "abx"));
    check_status(prim_memory_desc_init_by_tag(&part, workload->operation == STACK ? 1 : 2, dims,
                                              PRIM_F32, "abx"));
    dims[workload->axis] *= workload->is_one_pool ? 2 * n : n;
    check_status(prim_memory_desc_init_by_tag(&joined, 2, dims, PRIM_F32, workload->joined_tag));
    const bool splits = workload->operation == SPLIT, pairs = workload->operation == MULTI_REORDER;
    if (!pairs) add_arg(splits ? PRIM_ARG_SRC(0) : PRIM_ARG_DST(0), &joined, joined_data);
    for (int i = n - 1; i >= 0; i--) {
        const int arg = splits ? PRIM_ARG_DST(i) : PRIM_ARG_SRC(i), scattered = i * 7919 % n;
        const int spacing = workload->is_one_pool ? 2 : 1;
        if (workload->is_one_pool)
            lists[0][i] = add_column(arg, 2 * (n - 1 - scattered) + 1);
        else
            lists[0][i] = workload->uses_columns && !pairs
                              ? add_column(arg, i)
                              : add_arg(arg, &part, part_data[scattered]);
        if (pairs)
            lists[1][i] = workload->uses_columns
                              ? add_column(PRIM_ARG_DST(i), spacing * scattered)
                              : add_arg(PRIM_ARG_DST(i), &part, &joined_data[scattered * ROWS]);
        if (!workload->has_scales) continue;
        check_status(prim_primitive_attr_set_scales_mask(attr, arg, 0));
        add_arg(PRIM_ARG_SCALES(arg), &scalar, &scale);
    }
}

static prim_status_t create_pd(prim_primitive_desc_t *pd, const workload_t *workload, int n,
                               prim_primitive_attr_t attr) {
    const int axis = workload->axis;
    switch (workload->operation) {
    case CONCAT:
        return prim_concat_primitive_desc_create(pd, engine, &joined, n, axis, lists[0], attr);
    case STACK:
        return prim_stack_primitive_desc_create(pd, engine, &joined, n, axis, lists[0], attr);
    case SPLIT:
        return prim_split_primitive_desc_create(pd, engine, &joined, n, axis, lists[0], attr);
    default:
        return prim_multi_reorder_primitive_desc_create(pd, engine, n, lists[0], lists[1], attr);
    }
}

static size_t run_workload(const workload_t *workload, int n) {
    prim_stream_t stream;
    prim_primitive_attr_t attr;
    prim_primitive_desc_t pd;
    prim_primitive_t primitive;
    check_status(prim_engine_create(&engine, PRIM_CPU, 0));
    check_status(prim_stream_create(&stream, engine));
    check_status(
        prim_stream_set_max_threads(stream, 1)); /* a thread that spins has no exact count */
    heap_watch(0);
    check_status(prim_primitive_attr_create(&attr));
    add_tensors(workload, n, attr);
    check_status(create_pd(&pd, workload, n, attr));
    while (workload->impl && strcmp(prim_primitive_desc_get_impl_name(pd), workload->impl) != 0)
        check_status(prim_primitive_desc_next_impl(pd));
    check_status(prim_primitive_create(&primitive, pd));
    check_status(prim_primitive_execute(primitive, stream, nargs, args));
    return heap_stop().bytes;
}

int main(int argc, char **argv) {
    const long n = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t w = 0; n > 0 && n <= MAX_PARTS && w < sizeof workloads / sizeof *workloads; w++)
        if (strcmp(argv[1], workloads[w].name) == 0) {
            printf("%zu\n", run_workload(&workloads[w], (int)n));
            return EXIT_SUCCESS;
        }
    fprintf(stderr, "usage: %s WORKLOAD N, with N up to %d\n", argv[0], MAX_PARTS);
    return EXIT_FAILURE;
}

/* Prints the wall time of a small concat in a plain loop, host included, and what an immediate call
 * adds to it when every shape is new. Both are in microseconds. */
#include <prim/prim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HEADS = 2, WIDTH = 16, LENGTHS = 128, CALLS = 16 * LENGTHS, ROUNDS = 7 };
enum { CACHE, TOKEN, JOINED, TENSORS };

/* Appends one token to a cache of keys. */
typedef struct {
    prim_stream_t stream;
    prim_primitive_t primitive; /* for the longest cache */
    prim_exec_arg_t args[TENSORS];
    void *handles[TENSORS];
} append_t;

static void check_status(prim_status_t status) {
    if (status == PRIM_SUCCESS) return;
    fprintf(stderr, "prim-call-cost: %s\n", prim_last_error());
    exit(EXIT_FAILURE);
}

static void init_descriptors(prim_memory_desc_t *mds, prim_dim_t length) {
    const prim_dim_t lengths[TENSORS] = {length, 1, length + 1};
    for (int t = 0; t < TENSORS; t++)
        check_status(prim_memory_desc_init_by_tag(
            &mds[t], 3, (prim_dim_t[]){HEADS, lengths[t], WIDTH}, PRIM_BF16, "abc"));
}

static void execute_primitive(const append_t *append, int) {
    check_status(prim_primitive_execute(append->primitive, append->stream, TENSORS, append->args));
}

static void call_with_new_shape(const append_t *append, int call) {
    prim_memory_desc_t mds[TENSORS];
    prim_tensor_t tensors[TENSORS];
    init_descriptors(mds, 1 + call % LENGTHS);
    for (int t = 0; t < TENSORS; t++)
        tensors[t] = (prim_tensor_t){.desc = &mds[t], .data = append->handles[t]};
    check_status(prim_concat(append->stream, &tensors[JOINED], 2, 1, tensors, NULL));
}

static double get_time_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static double measure_min_us(const append_t *append, void (*run)(const append_t *, int)) {
    double min_us = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = get_time_us();
        for (int call = 0; call < CALLS; call++)
            run(append, call);
        check_status(prim_stream_wait(append->stream));
        const double mean_us = (get_time_us() - start) / CALLS;
        if (round == 0 || mean_us < min_us) min_us = mean_us;
    }
    return min_us;
}

int main(int argc, char **argv) {
    if (argc != 2 || (strcmp(argv[1], "cuda") != 0 && strcmp(argv[1], "ocl") != 0)) {
        fprintf(stderr, "usage: prim-call-cost cuda|ocl\n");
        return EXIT_FAILURE;
    }
    prim_engine_t engine;
    prim_primitive_desc_t pd;
    prim_memory_desc_t mds[TENSORS];
    append_t append = {
        .args = {{.arg = PRIM_ARG_SRC(0)}, {.arg = PRIM_ARG_SRC(1)}, {.arg = PRIM_ARG_DST(0)}}};
    check_status(
        prim_engine_create(&engine, strcmp(argv[1], "cuda") == 0 ? PRIM_CUDA : PRIM_OPENCL, 0));
    check_status(prim_stream_create(&append.stream, engine));
    init_descriptors(mds, LENGTHS);
    for (int t = 0; t < TENSORS; t++) {
        check_status(
            prim_memory_create(&append.args[t].memory, &mds[t], engine, PRIM_MEMORY_ALLOCATE));
        check_status(prim_memory_get_data_handle(append.args[t].memory, &append.handles[t]));
    }
    const prim_memory_desc_t *srcs[] = {&mds[CACHE], &mds[TOKEN]};
    check_status(prim_concat_primitive_desc_create(&pd, engine, &mds[JOINED], 2, 1, srcs, NULL));
    check_status(prim_primitive_create(&append.primitive, pd));

    const double prepared = measure_min_us(&append, execute_primitive);
    printf("call: %.2f\nnew shape: %.2f\n", prepared,
           measure_min_us(&append, call_with_new_shape) - prepared);

    prim_primitive_destroy(append.primitive);
    prim_primitive_desc_destroy(pd);
    for (int t = 0; t < TENSORS; t++)
        prim_memory_destroy(append.args[t].memory);
    prim_stream_destroy(append.stream);
    prim_engine_destroy(engine);
    return EXIT_SUCCESS;
}

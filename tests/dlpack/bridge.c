/* What an extension module would do with the capsules that Python hands it. */
#include <prim/dlpack.h>

enum { MOST_TENSORS = 8 };

typedef struct {
    const void *pointer;
    int is_versioned;
} capsule_t;

static prim_status_t wrap(prim_tensor_t *tensor, prim_memory_desc_t *md, prim_engine_t engine,
                          capsule_t capsule, int is_output) {
    const DLTensor *inner = capsule.pointer; /* the first member of a DLManagedTensor */
    const prim_status_t status = capsule.is_versioned
                                     ? prim_dlpack_unwrap(&inner, capsule.pointer, is_output)
                                     : PRIM_SUCCESS;
    return status ? status : prim_tensor_init_from_dlpack(tensor, md, engine, inner);
}

/* capsules: dst, and then n sources. A negative n asks for a reorder of one source. */
prim_status_t bridge_move(const capsule_t *capsules, int n, int axis) {
    prim_engine_t engine = NULL;
    prim_stream_t stream = NULL;
    prim_memory_desc_t mds[MOST_TENSORS];
    prim_tensor_t tensors[MOST_TENSORS];
    if (n >= MOST_TENSORS) return PRIM_UNIMPLEMENTED;
    prim_status_t status = prim_engine_create(&engine, PRIM_CPU, 0);
    if (!status) status = prim_stream_create(&stream, engine);
    for (int t = 0; !status && t <= (n < 0 ? 1 : n); t++)
        status = wrap(&tensors[t], &mds[t], engine, capsules[t], t == 0);
    if (!status)
        status = n < 0 ? prim_reorder(stream, &tensors[1], tensors, NULL)
                       : prim_concat(stream, tensors, n, axis, &tensors[1], NULL);
    prim_stream_destroy(stream);
    prim_engine_destroy(engine);
    return status;
}

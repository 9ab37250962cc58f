/* A job's calls into the library. */
#include "job.h"

prim_status_t job_create_pd(const job_t *job, prim_primitive_desc_t *pd) {
    prim_engine_t engine = test_engine();
    const prim_memory_desc_t *const *srcs = job->descs;
    const prim_memory_desc_t *const *dsts = job->problem.dst ? srcs + job->src_count : NULL;
    const prim_memory_desc_t *src = srcs[0], *dst = dsts ? dsts[0] : NULL;
    prim_primitive_attr_t attr = job->attr;
    int axis = job->problem.axis;
    switch (job->problem.operation) {
    case REORDER: return prim_reorder_primitive_desc_create(pd, src, engine, dst, engine, attr);
    case CONCAT:
        return prim_concat_primitive_desc_create(pd, engine, dst, job->src_count, axis, srcs, attr);
    case STACK:
        return prim_stack_primitive_desc_create(pd, engine, dst, job->src_count, axis, srcs, attr);
    case SPLIT:
        return prim_split_primitive_desc_create(pd, engine, src, job->dst_count, axis, dsts, attr);
    case UNSTACK:
        return prim_unstack_primitive_desc_create(pd, engine, src, job->dst_count, axis, dsts,
                                                  attr);
    case SLICE:
        return prim_slice_primitive_desc_create(pd, engine, src, dst, job->begin, job->step, attr);
    case MULTI_REORDER:
        return prim_multi_reorder_primitive_desc_create(pd, engine, job->src_count, srcs, dsts,
                                                        attr);
    case PAD:
        return prim_pad_primitive_desc_create(pd, engine, src, dst, job->problem.pad_mode,
                                              job->before, job->after,
                                              job->src_count > 1 ? srcs[1] : NULL, attr);
    case TILE: return prim_tile_primitive_desc_create(pd, engine, src, dst, job->repeats, attr);
    default: return prim_broadcast_primitive_desc_create(pd, engine, src, dst, attr);
    }
}

static prim_status_t finish(prim_status_t status, prim_stream_t stream) {
    return status == PRIM_SUCCESS ? prim_stream_wait(stream) : status;
}

prim_status_t job_execute(const job_t *job, prim_stream_t stream) {
    return finish(prim_primitive_execute(job->primitive, stream, job->nargs, job->args), stream);
}

static prim_status_t submit_immediate(const job_t *job, prim_stream_t stream) {
    const prim_tensor_t *src = job->immediate, *dst = src + job->src_count;
    int axis = job->problem.axis;
    switch (job->problem.operation) {
    case REORDER: return prim_reorder(stream, src, dst, job->attr);
    case CONCAT: return prim_concat(stream, dst, job->src_count, axis, src, job->attr);
    case STACK: return prim_stack(stream, dst, job->src_count, axis, src, job->attr);
    case SPLIT: return prim_split(stream, src, job->dst_count, axis, dst, job->attr);
    case UNSTACK: return prim_unstack(stream, src, job->dst_count, axis, dst, job->attr);
    case SLICE: return prim_slice(stream, src, dst, job->begin, job->step, job->attr);
    case MULTI_REORDER: return prim_multi_reorder(stream, job->src_count, src, dst, job->attr);
    case PAD:
        return prim_pad(stream, src, dst, job->problem.pad_mode, job->before, job->after,
                        job->src_count > 1 ? &src[1] : NULL, job->attr);
    case TILE: return prim_tile(stream, src, dst, job->repeats, job->attr);
    default: return prim_broadcast(stream, src, dst, job->attr);
    }
}

prim_status_t job_call(const job_t *job, prim_stream_t stream) {
    return finish(submit_immediate(job, stream), stream);
}

/* dst is read in memory order. The innermost loops are written for the compiler to vectorize. */
#include "cpu/quantize/compensation_sums.h"

#include "cpu/indexed/cost_range.h"
#include "cpu/threading/parallel.h"

enum { MAX_LOOPS = PRIM_MAX_NDIMS + PRIM_MAX_BLOCKS };

typedef struct {
    const prim_compensation_sums_t *sums;
    const int8_t *values;
    uint32_t *results;
    int divided_loop; /* the outermost that is not reduced; -1 for none */
    int partition_count;
} job_t;

static void accumulate_row(prim_sum_loop_t loop, const int8_t *restrict values,
                           uint32_t *restrict results) {
    if (loop.dst_stride == 1 && loop.sum_stride == 0) {
        uint32_t sum = 0;
        for (prim_dim_t i = 0; i < loop.extent; i++)
            sum += (uint32_t)values[i];
        *results += sum;
    } else if (loop.dst_stride == 1 && loop.sum_stride == 1) {
        for (prim_dim_t i = 0; i < loop.extent; i++)
            results[i] += (uint32_t)values[i];
    } else {
        for (prim_dim_t i = 0; i < loop.extent; i++)
            results[i * loop.sum_stride] += (uint32_t)values[i * loop.dst_stride];
    }
}

/* The innermost blocks of int8 weights: four input channels of each of `count` output channels. */
static void accumulate_quads(prim_dim_t count, const int8_t *restrict values,
                             uint32_t *restrict results) {
    for (prim_dim_t i = 0; i < count; i++) {
        uint32_t quad;
        memcpy(&quad, values + 4 * i, sizeof quad);
        quad ^= 0x80808080; /* each byte is now its value plus 128 */
        const uint32_t pairs = (quad & 0x00FF00FF) + (quad >> 8 & 0x00FF00FF);
        results[i] += (pairs & 0xFFFF) + (pairs >> 16) - 4 * 128;
    }
}

static bool are_quads(const prim_sum_loop_t *loops) {
    return loops[0].extent == 4 && loops[0].dst_stride == 1 && loops[0].sum_stride == 0 &&
           loops[1].dst_stride == 4 && loops[1].sum_stride == 1;
}

/* The first `count` loops, which is at least 1. */
static void accumulate_loops(const prim_sum_loop_t *loops, int count, const int8_t *values,
                             uint32_t *results) {
    const prim_sum_loop_t loop = loops[count - 1];
    if (count == 1) {
        accumulate_row(loop, values, results);
    } else if (count == 2 && are_quads(loops)) {
        accumulate_quads(loop.extent, values, results);
    } else if (count == 3 && are_quads(loops)) {
        for (prim_dim_t i = 0; i < loop.extent; i++)
            accumulate_quads(loops[1].extent, values + i * loop.dst_stride,
                             results + i * loop.sum_stride);
    } else {
        for (prim_dim_t i = 0; i < loop.extent; i++)
            accumulate_loops(loops, count - 1, values + i * loop.dst_stride,
                             results + i * loop.sum_stride);
    }
}

static void run_partition(void *context, size_t partition) {
    const job_t *job = context;
    prim_sum_loop_t loops[MAX_LOOPS] = {{.extent = 1}};
    memcpy(loops, job->sums->loops, (size_t)job->sums->loop_count * sizeof *loops);
    prim_sum_loop_t *divided = &loops[prim_max(job->divided_loop, 0)];
    const prim_range_t range =
        prim_get_partition_range(partition, job->partition_count, divided->extent);
    divided->extent = range.end - range.begin;
    if (divided->extent > 0)
        accumulate_loops(loops, (int)prim_max(job->sums->loop_count, 1),
                         job->values + range.begin * divided->dst_stride,
                         job->results + range.begin * divided->sum_stride);
}

prim_status_t prim_compute_compensation(const prim_compensation_sums_t *sums, void *const *handles,
                                        const prim_cpu_t *cpu, const prim_threading_t *threading) {
    job_t job = {.sums = sums,
                 .values = (const int8_t *)handles[sums->dst_slot] + sums->dst_offset,
                 .results = (uint32_t *)handles[sums->sum_slot] + sums->sum_offset,
                 .divided_loop = -1};
    prim_dim_t bytes = 1;
    for (int l = 0; l < sums->loop_count; l++) {
        bytes *= sums->loops[l].extent;
        if (sums->loops[l].sum_stride != 0) job.divided_loop = l;
    }
    job.partition_count =
        prim_parallel_count_partitions(cpu, threading, job.divided_loop < 0 ? 0 : bytes);
    memset(job.results, 0, (size_t)sums->sum_count * sizeof *job.results);
    PRIM_TRY(prim_parallel_run(cpu, threading,
                               &(prim_phase_t){run_partition, &job, job.partition_count}, 1));
    for (prim_dim_t i = 0; i < sums->sum_count; i++)
        job.results[i] *= (uint32_t)sums->factor;
    return PRIM_SUCCESS;
}

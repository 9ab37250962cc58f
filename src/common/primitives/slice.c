/* Slice: one move, from a strided window of the source to all of dst. */
#include "common/error.h"
#include "common/integer.h"
#include "common/problem.h"

#include <inttypes.h>
#include <stdckdint.h>

static prim_status_t check_range(int d, prim_dim_t extent, prim_dim_t begin, prim_dim_t step,
                                 prim_dim_t count) {
    prim_dim_t last;
    if (begin < 0 || begin >= extent || ckd_mul(&last, count - 1, step) ||
        ckd_add(&last, last, begin) || last < 0 || last >= extent)
        return PRIM_INVALID("%" PRId64 " elements from begin %" PRId64 " by step %" PRId64
                            " leave dimension %d, which has %" PRId64,
                            count, begin, step, d, extent);
    return PRIM_SUCCESS;
}

static prim_status_t lower(prim_problem_t *problem, prim_arena_t *arena) {
    const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, 0);
    const prim_memory_desc_t *dst = prim_problem_md(problem, PRIM_DST, 0);
    const int rank = src->ndims;
    if (dst->ndims != rank)
        return PRIM_INVALID("dst has rank %d, the source has rank %d", dst->ndims, rank);
    const bool is_empty = prim_md_count_elements(dst) == 0;
    if (rank > 0 && !is_empty && !problem->details.slice.begin)
        return PRIM_INVALID("begin is NULL");
    prim_dim_t *begin = prim_arena_allocate(arena, 2 * (size_t)rank * sizeof *begin);
    if (!begin) return PRIM_NO_MEMORY("the ranges");
    prim_dim_t *step = begin + rank;
    for (int d = 0; d < rank; d++) {
        begin[d] = is_empty ? 0 : problem->details.slice.begin[d];
        step[d] = problem->details.slice.step ? problem->details.slice.step[d] : 1;
        if (step[d] == 0) return PRIM_INVALID("the step in dimension %d is 0", d);
        if (!is_empty) PRIM_TRY(check_range(d, src->dims[d], begin[d], step[d], dst->dims[d]));
    }
    problem->details.slice.begin = begin;
    problem->details.slice.step = step;
    PRIM_TRY(prim_problem_resolve_output(problem, 0, rank, dst->dims, NULL, arena));
    prim_problem_add_move(problem, PRIM_DST, 0,
                          (prim_window_t){.tensor = 0, .axis = -1, .begin = begin, .step = step});
    return PRIM_SUCCESS;
}

static void print(const prim_problem_t *problem, prim_text_t *text) {
    const int rank = prim_problem_md(problem, PRIM_SRC, 0)->ndims;
    prim_text_add_list(text, "--begin", rank, problem->details.slice.begin);
    prim_text_add_list(text, "--step", rank, problem->details.slice.step);
    prim_problem_print_both_dims(problem, text);
}

static const prim_operation_t slice = {.name = "slice", .lower = lower, .print = print};

prim_status_t prim_slice_primitive_desc_create(prim_primitive_desc_t *pd, prim_engine_t engine,
                                               const prim_memory_desc_t *src,
                                               const prim_memory_desc_t *dst,
                                               const prim_dim_t *begin, const prim_dim_t *step,
                                               prim_primitive_attr_t attr) {
    return prim_create_descriptor(
        pd, &(prim_request_t){.operation = &slice,
                              .side = {{1, &src, NULL, engine}, {1, &dst, NULL, engine}},
                              .details.slice = {begin, step},
                              .attr = attr});
}

prim_status_t prim_slice(prim_stream_t stream, const prim_tensor_t *src, const prim_tensor_t *dst,
                         const prim_dim_t *begin, const prim_dim_t *step,
                         prim_primitive_attr_t attr) {
    return prim_run_immediately(
        stream, &(prim_request_t){.operation = &slice,
                                  .side = {{1, .tensors = src}, {1, .tensors = dst}},
                                  .details.slice = {begin, step},
                                  .attr = attr});
}

static prim_dim_t clamp_index(prim_dim_t index, prim_dim_t extent, prim_dim_t lowest,
                              prim_dim_t highest) {
    return prim_min(prim_max(index < 0 ? index + extent : index, lowest), highest);
}

prim_status_t prim_slice_resolve_range(prim_slice_rules_t rules, prim_dim_t extent,
                                       prim_dim_t start, prim_dim_t end, prim_dim_t step,
                                       prim_dim_t *begin, prim_dim_t *count) {
    PRIM_REQUIRE("slice range", begin);
    PRIM_REQUIRE("slice range", count);
    if ((unsigned)rules > PRIM_SLICE_NUMPY)
        return PRIM_INVALID("slice range: rules %d is not a prim_slice_rules_t", (int)rules);
    if (extent < 0) return PRIM_INVALID("slice range: extent is negative (%" PRId64 ")", extent);
    if (step == 0) return PRIM_INVALID("slice range: the step is 0");
    const prim_dim_t lowest = step > 0 ? 0 : -1, highest = extent + lowest;
    start = clamp_index(start, extent, rules == PRIM_SLICE_ONNX ? 0 : lowest, highest);
    end = clamp_index(end, extent, lowest, highest);
    const prim_dim_t distance = step > 0 ? end - start : start - end;
    *count = distance > 0 ? prim_abs((distance - 1) / step) + 1 : 0;
    *begin = *count > 0 ? start : 0;
    return PRIM_SUCCESS;
}

#include "common/compensation.h"

#include "common/error.h"
#include "common/integer.h"

static prim_status_t check_output(const prim_problem_t *problem, int tensor) {
    const prim_memory_desc_t *md = problem->slots[tensor].md;
    if (md->data_type != PRIM_S8)
        return PRIM_INVALID("dst is %s, but must be s8", prim_data_type_get_name(md->data_type));
    if (prim_problem_get_indices(problem, tensor)) return PRIM_INVALID("dst cannot have indices");
    for (int d = 0; d < md->ndims; d++)
        if (prim_md_padded_dim(md, d) % prim_md_block_size(md, d) != 0)
            return PRIM_INVALID("dst is a window that ends inside a block of dimension %d", d);
    return PRIM_SUCCESS;
}

static void insert_loop(prim_compensation_sums_t *sums, prim_sum_loop_t loop) {
    if (loop.extent == 1) return;
    int l = sums->loop_count++;
    for (; l > 0 && prim_abs(sums->loops[l - 1].dst_stride) > prim_abs(loop.dst_stride); l--)
        sums->loops[l] = sums->loops[l - 1];
    sums->loops[l] = loop;
}

static void merge_contiguous_loops(prim_compensation_sums_t *sums) {
    int count = 0;
    for (int l = 0; l < sums->loop_count; l++) {
        const prim_sum_loop_t loop = sums->loops[l];
        prim_sum_loop_t *inner = count > 0 ? &sums->loops[count - 1] : nullptr;
        if (inner && loop.dst_stride == inner->extent * inner->dst_stride &&
            loop.sum_stride == inner->extent * inner->sum_stride)
            inner->extent *= loop.extent;
        else
            sums->loops[count++] = loop;
    }
    sums->loop_count = count;
}

static void add_loops(prim_compensation_sums_t *sums, const prim_memory_desc_t *md) {
    sums->sum_count = 1;
    for (int d = md->ndims - 1; d >= 0; d--) {
        PRIM_ASSUME(d < PRIM_MAX_NDIMS);
        const bool is_in_mask = (uint32_t)sums->mask >> d & 1;
        prim_axis_t axis;
        prim_md_get_axis(md, d, &axis);
        for (int b = axis.nblocks - 1; b >= -1; b--) {
            const prim_level_t level =
                b >= 0 ? axis.blocks[b]
                       : (prim_level_t){prim_md_padded_dim(md, d) / prim_md_block_size(md, d),
                                        axis.stride};
            insert_loop(sums, (prim_sum_loop_t){level.size, level.stride,
                                                is_in_mask ? sums->sum_count : 0});
            if (is_in_mask) sums->sum_count *= level.size;
        }
    }
    merge_contiguous_loops(sums);
}

prim_status_t prim_add_compensation(prim_problem_t *problem, int tensor, const int *masks,
                                    prim_arena_t *arena) {
    PRIM_TRY(check_output(problem, tensor));
    const prim_memory_desc_t *dst = problem->slots[tensor].md;
    const int slot = prim_slot_index(problem, PRIM_COMPENSATION, tensor);
    const prim_dim_t origin = prim_ceil_div(dst->private_layout.end, sizeof(int32_t));
    prim_dim_t total_count = 0;
    for (int kind = 0; kind < PRIM_COMPENSATION_KINDS; kind++) {
        PRIM_TRY(prim_parameter_check(&(prim_parameter_t){.mask = masks[kind]}, dst));
        if (masks[kind] == 0 || prim_md_is_empty(dst)) continue;
        const size_t max_loop_count = (size_t)dst->ndims + dst->private_layout.nblocks;
        prim_compensation_sums_t *sums =
            prim_arena_allocate(arena, sizeof *sums + max_loop_count * sizeof *sums->loops);
        if (!sums) return PRIM_NO_MEMORY("the compensation");
        *sums = (prim_compensation_sums_t){.next = problem->compensation,
                                           .dst_slot = tensor,
                                           .sum_slot = slot,
                                           .kind = (prim_compensation_t)kind,
                                           .mask = masks[kind],
                                           .factor = kind == PRIM_COMPENSATION_S8S8 ? -128 : -1,
                                           .dst_offset = dst->private_layout.offset,
                                           .sum_offset = origin + total_count};
        add_loops(sums, dst);
        total_count += sums->sum_count;
        problem->compensation = sums;
    }
    prim_memory_desc_t *md = prim_arena_allocate(arena, sizeof *md);
    if (!md) return PRIM_NO_MEMORY("the compensation");
    PRIM_TRY(prim_memory_desc_init_by_strides(md, 1, &total_count, PRIM_S32, nullptr));
    PRIM_TRY(prim_memory_desc_set_offset(md, origin));
    prim_slot_init(&problem->slots[slot], md, true);
    problem->features |= PRIM_FEATURE_COMPENSATION;
    return PRIM_SUCCESS;
}

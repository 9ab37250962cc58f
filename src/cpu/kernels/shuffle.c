/* Narrow patterns (interleaves, steps, reversals) as byte shuffles driven by tables. */
#include "common/error.h"
#include "cpu/kernels/entry_points.h"

/* Where a kernel call starts. A single source's lanes count from its cursor, an interleave's from
 * their own handles. */
typedef struct {
    const char *src;
    void *const *handles;
    prim_dim_t repeat, plane;
} origin_t;

PRIM_INLINE const char *get_lane_address(const origin_t *origin, const prim_lane_t *lane,
                                         prim_dim_t repeat) {
    const char *base = origin->handles ? origin->handles[lane->slot] : origin->src;
    PRIM_ASSUME(base);
    return base + prim_lane_get_offset(lane, origin->repeat + repeat, origin->plane);
}

/* One direction's terms, as registers hold them. */
typedef struct {
    const char *row[PRIM_MAX_TERMS];
    prim_dim_t step[PRIM_MAX_TERMS], next_row[PRIM_MAX_TERMS], upper[PRIM_MAX_TERMS];
    vec_t masks[PRIM_MAX_TERMS];
} program_t;

/* From `repeat` on, by step_repeats at a time. */
PRIM_INLINE void load_program(program_t *program, const prim_term_t *terms, int term_count,
                              const origin_t *origin, prim_dim_t repeat, prim_dim_t step_repeats,
                              prim_dim_t row_stride) {
    for (int t = 0; t < term_count; t++) {
        const prim_lane_t *window = &terms[t].window;
        program->row[t] = get_lane_address(origin, window, repeat);
        program->step[t] = step_repeats * window->row_stride;
        program->next_row[t] = origin->handles ? window->plane_stride : row_stride;
        program->upper[t] = terms[t].upper_offset - window->offset;
        program->masks[t] = vec_load(terms[t].mask);
    }
}

/* The constant bytes of a vector that starts at byte `phase` of the pattern, among zeros. */
static vec_t load_constants(const prim_shuffle_t *shuffle, const origin_t *origin, int phase) {
    char bytes[VEC_BYTES];
    for (int i = 0; i < VEC_BYTES;
         i++, phase = phase + 1 == shuffle->pattern_bytes ? 0 : phase + 1) {
        const prim_lane_t *lane = &shuffle->bytes[phase];
        bytes[i] = prim_lane_is_constant(lane) ? *get_lane_address(origin, lane, 0) : 0;
    }
    return vec_load(bytes);
}

PRIM_INLINE void run_program(program_t *program, int term_count, bool is_split, vec_t constants,
                             char *dst, prim_dim_t dst_step, prim_dim_t steps,
                             bool is_nontemporal) {
    for (prim_dim_t s = 0; s < steps; s++) {
        vec_t result = constants;
        for (int t = 0; t < term_count; t++) {
            /* Split windows have a single source, and so a single step. */
            const char *from = program->row[t] + s * program->step[is_split ? 0 : t];
            const char *halves[PRIM_WIDEST_VECTOR / PRIM_LANE_BYTES] = {from,
                                                                        from + program->upper[t]};
            result =
                vec_shuffle_merge(result, is_split ? vec_load_lanes(halves) : vec_load_window(from),
                                  program->masks[t]);
        }
        vec_store_or_stream(dst + s * dst_step, result, is_nontemporal);
    }
    for (int t = 0; t < term_count; t++)
        program->row[t] += program->next_row[t];
}

static void move_bytes(const prim_task_t *task, origin_t origin, char *dst, prim_dim_t inner_count,
                       prim_dim_t outer_count) {
    const prim_shuffle_t *shuffle = task->shuffle;
    for (prim_dim_t outer_index = 0; outer_index < outer_count; outer_index++) {
        for (int b = 0; b < shuffle->pattern_bytes; b++) {
            const prim_lane_t lane = shuffle->bytes[b];
            for (prim_dim_t repeat = 0; repeat < inner_count; repeat++)
                dst[repeat * shuffle->pattern_bytes + b] =
                    (char)(lane.slot == PRIM_ZERO_LANE ? 0
                                                       : *get_lane_address(&origin, &lane, repeat));
        }
        dst += task->loops[1].stride[PRIM_DST];
        if (origin.handles)
            origin.plane++;
        else
            origin.src += task->loops[1].stride[PRIM_SRC];
    }
}

PRIM_INLINE void shuffle_rows(const prim_task_t *task, const prim_cursor_t *at,
                              prim_dim_t inner_count, prim_dim_t outer_count, bool is_split,
                              int term_count, bool has_constants) {
    const prim_shuffle_t *shuffle = task->shuffle;
    const prim_dim_t offset = at->offset[PRIM_SRC];
    const origin_t origin = shuffle->is_interleave
                                ? (origin_t){nullptr, at->handles, offset, at->plane}
                                : (origin_t){at->base[PRIM_SRC] + offset, nullptr, 0, 0};
    char *dst = at->base[PRIM_DST] + at->offset[PRIM_DST];
    prim_dim_t forward_count, backward_count;
    if (!prim_shuffle_count_steps(shuffle, inner_count, VEC_BYTES, &forward_count,
                                  &backward_count)) {
        move_bytes(task, origin, dst, inner_count, outer_count);
        return;
    }
    const prim_loop_t rows = task->loops[1];
    const prim_dim_t repeats = shuffle->step_repeats, step = repeats * shuffle->pattern_bytes;
    const prim_dim_t last = inner_count * shuffle->pattern_bytes - VEC_BYTES;
    const bool use_nontemporal_stores = task->use_nontemporal_stores;
    const vec_t forward_constants = has_constants ? load_constants(shuffle, &origin, 0) : (vec_t){};
    const vec_t backward_constants =
        has_constants ? load_constants(shuffle, &origin, (int)(last % shuffle->pattern_bytes))
                      : (vec_t){};
    program_t forward, backward;
    load_program(&forward, shuffle->forward.terms, term_count, &origin, 0, repeats,
                 rows.stride[PRIM_SRC]);
    load_program(&backward, shuffle->backward.terms, term_count, &origin, inner_count, -repeats,
                 rows.stride[PRIM_SRC]);
    for (prim_dim_t outer_index = 0; outer_index < outer_count;
         outer_index++, dst += rows.stride[PRIM_DST]) {
        const bool is_nontemporal = use_nontemporal_stores && (uintptr_t)dst % VEC_BYTES == 0;
        if (is_nontemporal)
            run_program(&forward, term_count, is_split, forward_constants, dst, step, forward_count,
                        true);
        else
            run_program(&forward, term_count, is_split, forward_constants, dst, step, forward_count,
                        false);
        if (backward_count > 0)
            run_program(&backward, term_count, is_split, backward_constants, dst + last, -step,
                        backward_count, is_nontemporal && last % VEC_BYTES == 0);
    }
}

#define SHUFFLE_KERNEL(is_split, count)                                                            \
    KERNEL(shuffle_##is_split##_##count) {                                                         \
        const prim_shuffle_t *shuffle = task->shuffle;                                             \
        const int term_count = (count) ? (count) : shuffle->term_count;                            \
        if (!(is_split) && (count) <= PRIM_UNROLLED_TERMS_WITH_CONSTANTS &&                        \
            shuffle->has_constants)                                                                \
            shuffle_rows(task, at, inner_count, outer_count, is_split, term_count, true);          \
        else                                                                                       \
            shuffle_rows(task, at, inner_count, outer_count, is_split, term_count, false);         \
    }
#define SHUFFLE_ENTRY(is_split, count) shuffle_##is_split##_##count,
/* clang-format off */
#define FOR_EACH_TERM_COUNT(X, split)                                                                  \
    X(split, 0) X(split, 1) X(split, 2) X(split, 3) X(split, 4)                                    \
    X(split, 5) X(split, 6) X(split, 7) X(split, 8)

FOR_EACH_TERM_COUNT(SHUFFLE_KERNEL, 0)
#if VEC_BYTES == 2 * VEC_WINDOW
FOR_EACH_TERM_COUNT(SHUFFLE_KERNEL, 1)
#endif

#ifdef VEC_SHUFFLES_PAIRS
#define shuffle_kernels pair_shuffle_kernels
#endif

prim_kernel_t *const shuffle_kernels[2][PRIM_UNROLLED_TERMS + 1] = {
    {FOR_EACH_TERM_COUNT(SHUFFLE_ENTRY, 0)},
#if VEC_BYTES == 2 * VEC_WINDOW
    {FOR_EACH_TERM_COUNT(SHUFFLE_ENTRY, 1)},
#endif
};
/* clang-format on */

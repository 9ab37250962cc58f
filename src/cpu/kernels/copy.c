/* Contiguous runs: copied, zeroed, or filled with one element. */
#include "cpu/element.h"
#include "cpu/kernels/entry_points.h"

/* From here on, memcpy measured up to 1.2x faster on Skylake: `rep movsb` does not read dst. */
constexpr prim_dim_t MIN_MEMCPY_BYTES = 16384;
/* From DRAM, runs this short measured up to 1.7x faster when prefetched that many runs ahead. */
constexpr prim_dim_t MAX_PREFETCHED_RUN_BYTES = 256;
constexpr int PREFETCH_DISTANCE = 4;

/* The fill value of a run that is not copied. */
PRIM_INLINE vec_t make_pattern(const char *src, int width, prim_run_mode_t mode) {
    if (mode != PRIM_RUN_SPLAT) return (vec_t){};
    const uint64_t element = prim_element_load(src, 0, 8 * width);
    const uint64_t repeater = width == 1   ? 0x0101010101010101
                              : width == 2 ? 0x0001000100010001
                              : width == 4 ? 0x100000001
                                           : 1;
    return (vec_t)((vec_u64_t){} + element * repeater);
}

/* `size` is a constant, and a power of two. */
PRIM_INLINE void move_block(char *dst, const char *src, prim_dim_t offset, int size, vec_t pattern,
                            prim_run_mode_t mode) {
    if (size < VEC_BYTES) {
        memcpy(dst + offset, mode == PRIM_RUN_COPY ? src + offset : (char *)&pattern, (size_t)size);
        return;
    }
    UNROLLED
    for (int i = 0; i < size; i += VEC_BYTES)
        vec_store(dst + offset + i, mode == PRIM_RUN_COPY ? vec_load(src + offset + i) : pattern);
}

PRIM_INLINE void stream_line(char *dst, const char *src, prim_dim_t offset, vec_t pattern,
                             prim_run_mode_t mode) {
    UNROLLED
    for (int i = 0; i < PRIM_CACHE_LINE; i += VEC_BYTES)
        vec_stream(dst + offset + i, mode == PRIM_RUN_COPY ? vec_load(src + offset + i) : pattern);
}

/* Shorter than a cache line. */
PRIM_INLINE void move_short_run(char *dst, const char *src, prim_dim_t offset, prim_dim_t bytes,
                                vec_t pattern, prim_run_mode_t mode) {
    UNROLLED
    for (int size = PRIM_CACHE_LINE / 2; size > 0; size /= 2) {
        if (bytes < size) continue;
        move_block(dst, src, offset, size, pattern, mode);
        move_block(dst, src, offset + bytes - size, size, pattern, mode);
        return;
    }
}

PRIM_INLINE void move_long_run(char *dst, const char *src, prim_dim_t bytes, vec_t pattern,
                               prim_run_mode_t mode) {
    if (bytes < PRIM_CACHE_LINE) {
        move_short_run(dst, src, 0, bytes, pattern, mode);
        return;
    }
    /* Stores that straddle two lines cost more than such loads. A splat must keep its phase. */
    prim_dim_t offset = mode == PRIM_RUN_SPLAT ? 0 : (prim_dim_t)(-(uintptr_t)dst % VEC_BYTES);
    if (offset) move_block(dst, src, 0, VEC_BYTES, pattern, mode);
    for (; offset + PRIM_CACHE_LINE < bytes; offset += PRIM_CACHE_LINE)
        move_block(dst, src, offset, PRIM_CACHE_LINE, pattern, mode);
    move_block(dst, src, bytes - PRIM_CACHE_LINE, PRIM_CACHE_LINE, pattern, mode);
}

/* A line gets either non-temporal or ordinary stores, as a mix would flush it half written. */
PRIM_INLINE void move_nontemporal_run(char *dst, const char *src, prim_dim_t bytes, vec_t pattern,
                                      prim_run_mode_t mode) {
    prim_dim_t offset = prim_min((prim_dim_t)(-(uintptr_t)dst % PRIM_CACHE_LINE), bytes);
    if (offset && bytes < PRIM_SHORTEST_STREAM / 4) {
        move_long_run(dst, src, bytes, pattern, mode);
        return;
    }
    if (offset) move_short_run(dst, src, 0, offset, pattern, mode);
    for (; offset + PRIM_CACHE_LINE <= bytes; offset += PRIM_CACHE_LINE)
        stream_line(dst, src, offset, pattern, mode);
    if (offset < bytes) move_short_run(dst, src, offset, bytes - offset, pattern, mode);
}

typedef enum { EXACT, OVERLAPPED, LOOPED, NONTEMPORAL } run_form_t;

PRIM_INLINE void move_runs(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                           prim_dim_t outer_count, prim_run_mode_t mode, run_form_t form,
                           int size) {
    const prim_loop_t inner = task->loops[0], outer = task->loops[1];
    const int width = mode == PRIM_RUN_SPLAT ? task->element_bytes : 0;
    const char *const src = at->base[PRIM_SRC] + at->offset[PRIM_SRC];
    char *const dst = at->base[PRIM_DST] + at->offset[PRIM_DST];
    prim_dim_t run = task->run_bytes;
    if (form >= LOOPED && run == 0) {
        run = inner_count;
        inner_count = 1;
    }
    const bool prefetches_src = form == NONTEMPORAL && mode == PRIM_RUN_COPY &&
                                run <= MAX_PREFETCHED_RUN_BYTES &&
                                task->prefetch_mask >> PRIM_SRC & 1;
    for (prim_dim_t outer_index = 0; outer_index < outer_count; outer_index++) {
        const char *from = src + outer_index * outer.stride[PRIM_SRC];
        char *to = dst + outer_index * outer.stride[PRIM_DST];
        prim_dim_t inner_index = 0;
        /* Narrow copies are bound by the loop's own instructions. */
        for (;
             form == EXACT && mode == PRIM_RUN_COPY && size <= 16 && inner_index + 4 <= inner_count;
             inner_index += 4) {
            UNROLLED
            for (int i = 0; i < 4; i++)
                move_block(to + i * inner.stride[PRIM_DST], from + i * inner.stride[PRIM_SRC], 0,
                           size, (vec_t){}, mode);
            from += 4 * inner.stride[PRIM_SRC];
            to += 4 * inner.stride[PRIM_DST];
        }
        for (; inner_index < inner_count; inner_index++) {
            const vec_t pattern = make_pattern(from, width, mode);
            if (form == LOOPED && mode == PRIM_RUN_COPY && run >= MIN_MEMCPY_BYTES)
                memcpy(to, from, (size_t)run);
            else if (form == LOOPED)
                move_long_run(to, from, run, pattern, mode);
            if (prefetches_src)
                prefetch_bytes(
                    (uintptr_t)from + (uintptr_t)(PREFETCH_DISTANCE * inner.stride[PRIM_SRC]), run);
            if (form == NONTEMPORAL) move_nontemporal_run(to, from, run, pattern, mode);
            if (form <= OVERLAPPED) move_block(to, from, 0, size, pattern, mode);
            if (form == OVERLAPPED) move_block(to, from, run - size, size, pattern, mode);
            from += inner.stride[PRIM_SRC];
            to += inner.stride[PRIM_DST];
        }
    }
}

void copy_entries(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                  prim_dim_t /*outer_count*/) {
    const prim_copy_entry_t *entry = task->copy_entries + at->offset[PRIM_DST];
    void *const *handles = at->handles;
    for (const prim_copy_entry_t *end = entry + inner_count; entry < end; entry++) {
        const char *from = prim_copy_entry_get_address(entry, PRIM_SRC, handles);
        char *to = prim_copy_entry_get_address(entry, PRIM_DST, handles);
        if (from != to) move_long_run(to, from, entry->bytes, (vec_t){}, PRIM_RUN_COPY);
    }
}

#define RUN_KERNEL(mode, form, size)                                                               \
    KERNEL(runs_##mode##_##form##_##size) {                                                        \
        move_runs(task, at, inner_count, outer_count, PRIM_RUN_##mode, form, size);                \
    }
#define RUN_ENTRY(mode, form, size) runs_##mode##_##form##_##size,
/* clang-format off */
#define FOR_EACH_RUN_SIZE(X, mode, form)                                                               \
    X(mode, form, 1) X(mode, form, 2) X(mode, form, 4) X(mode, form, 8)                            \
    X(mode, form, 16) X(mode, form, 32) X(mode, form, 64)
#define FOR_EACH_LONG_RUN(X, mode) X(mode, LOOPED, 0) X(mode, NONTEMPORAL, 0)
#define RUN_KERNELS(mode)                                                                          \
    FOR_EACH_RUN_SIZE(RUN_KERNEL, mode, EXACT)                                                         \
    FOR_EACH_RUN_SIZE(RUN_KERNEL, mode, OVERLAPPED)                                                    \
    FOR_EACH_LONG_RUN(RUN_KERNEL, mode)
#define RUN_TABLE(mode)                                                                            \
    {{FOR_EACH_RUN_SIZE(RUN_ENTRY, mode, EXACT)},                                                      \
     {FOR_EACH_RUN_SIZE(RUN_ENTRY, mode, OVERLAPPED)},                                                 \
     {FOR_EACH_LONG_RUN(RUN_ENTRY, mode)}}
/* clang-format on */

RUN_KERNELS(COPY)
RUN_KERNELS(ZERO)
RUN_KERNELS(SPLAT)

const prim_run_kernels_t run_kernels[PRIM_RUN_MODES] = {RUN_TABLE(COPY), RUN_TABLE(ZERO),
                                                        RUN_TABLE(SPLAT)};

#include "cpu/indexed/index_check.h"

#include "common/error.h"
#include "common/integer.h"

static prim_status_t report_index(const prim_problem_t *problem,
                                  const prim_index_operand_t *indices, void *const *handles,
                                  prim_dim_t number, bool is_read_and_written) {
    prim_arg_t table = prim_arg_of_slot(problem, indices->slot);
    table.role = PRIM_DATA;
    return prim_report_index_error(
        &(prim_index_error_t){.table = table,
                              .number = number,
                              .value = prim_load_index(indices, handles, number),
                              .row_count = indices->row_count,
                              .is_read_and_written = is_read_and_written});
}

/* ---- Ranges ---- */

/* Whether every value is from `min` to `max`, which is -1 or more. Only sign bits are collected,
 * so that the loop vectorizes on any ISA. A difference that wraps can make the result false for
 * valid values, never true for invalid ones. */
#define DEFINE_RANGE_TEST(name, type, unsigned_type)                                               \
    static bool name(const type *values, prim_dim_t count, type min, type max) {                   \
        constexpr int LANE_COUNT = 16;                                                             \
        unsigned_type lanes[LANE_COUNT] = {}, signs = 0;                                           \
        const unsigned_type low = (unsigned_type)min, high = (unsigned_type)max;                   \
        for (; count >= LANE_COUNT; count -= LANE_COUNT, values += LANE_COUNT)                     \
            for (int lane = 0; lane < LANE_COUNT; lane++)                                          \
                lanes[lane] |=                                                                     \
                    ((unsigned_type)values[lane] - low) | (high - (unsigned_type)values[lane]);    \
        for (int lane = 0; lane < LANE_COUNT; lane++)                                              \
            signs |= lanes[lane];                                                                  \
        for (prim_dim_t i = 0; i < count; i++)                                                     \
            signs |= ((unsigned_type)values[i] - low) | (high - (unsigned_type)values[i]);         \
        return (type)signs >= 0;                                                                   \
    }

DEFINE_RANGE_TEST(are_s32_in_range, int32_t, uint32_t)
DEFINE_RANGE_TEST(are_s64_in_range, int64_t, uint64_t)

/* A sufficient test, for contiguous indices. */
static bool passes_fast_range_test(const prim_index_operand_t *indices, void *const *handles) {
    prim_dim_t stride;
    if (!prim_offset_map_is_linear(indices->by_number, &stride) || stride != 1) return false;
    const void *values = handles[indices->slot];
    const prim_dim_t min = indices->mode == PRIM_INDEX_STRICT ? 0 : -indices->row_count;
    const prim_dim_t max = indices->row_count - 1;
    if (indices->type == PRIM_S64)
        return are_s64_in_range((const int64_t *)values + indices->origin, indices->index_count,
                                min, max);
    return are_s32_in_range((const int32_t *)values + indices->origin, indices->index_count,
                            (int32_t)prim_max(min, -INT32_MAX), (int32_t)prim_min(max, INT32_MAX));
}

static prim_status_t check_range(const prim_problem_t *problem, const prim_index_operand_t *indices,
                                 void *const *handles) {
    if (passes_fast_range_test(indices, handles)) return PRIM_SUCCESS;
    for (prim_dim_t number = 0; number < indices->index_count; number++)
        if (prim_load_row(indices, handles, number) == PRIM_ROW_OUT_OF_RANGE)
            return report_index(problem, indices, handles, number, false);
    return PRIM_SUCCESS;
}

/* ---- Rows that are selected twice ---- */

/* A bit for each row of the table, if that takes no more memory than a hash set of the indices
 * does. Else that set, with linear probing and at most half full. */
typedef struct {
    uint64_t *entries; /* in a hash set a row plus 1, or 0 if free */
    size_t allocated_bytes;
    int log2_capacity;
    bool is_bitmap;
    bool has_duplicates; /* a row was added twice */
} row_set_t;

/* The row's entry. *key: the bits that it has there once it is added. */
static inline uint64_t *find_entry(const row_set_t *set, prim_dim_t row, uint64_t *key) {
    if (set->is_bitmap) {
        *key = (uint64_t)1 << (uint64_t)row % 64;
        return &set->entries[(uint64_t)row / 64];
    }
    const uint64_t mask = ((uint64_t)1 << set->log2_capacity) - 1;
    *key = (uint64_t)row + 1;
    /* Two rounds, so that rows in an arithmetic progression do not cluster for any step. */
    uint64_t hash = *key * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U >> (64 - set->log2_capacity);
    while (set->entries[hash] != 0 && set->entries[hash] != *key)
        hash = (hash + 1) & mask;
    return &set->entries[hash];
}

static bool has_row(const row_set_t *set, prim_dim_t row) {
    uint64_t key;
    const uint64_t *entry = find_entry(set, row, &key);
    return *entry & key;
}

/* Fills the set with the rows that `indices` selects. It reuses the set's memory where it can. */
static prim_status_t collect_rows(row_set_t *set, const prim_index_operand_t *indices,
                                  const prim_call_t *call) {
    const prim_dim_t max_row_count =
        prim_max(prim_min(indices->index_count, indices->row_count), 1);
    set->log2_capacity = 64 - __builtin_clzll(2 * (uint64_t)max_row_count - 1);
    const size_t capacity = (size_t)1 << set->log2_capacity,
                 word_count = (size_t)indices->row_count / 64 + 1;
    set->is_bitmap = word_count <= capacity;
    const size_t bytes = sizeof *set->entries * (set->is_bitmap ? word_count : capacity);
    if (bytes > set->allocated_bytes) {
        set->entries = prim_arena_allocate(&call->stream->workspace, bytes);
        set->allocated_bytes = bytes;
    }
    if (!set->entries) return PRIM_NO_MEMORY("the check of the indices");
    memset(set->entries, 0, bytes);
    bool has_duplicates = false;
    for (prim_dim_t number = 0; number < indices->index_count; number++) {
        const prim_dim_t row = prim_load_row(indices, call->handles, number);
        if (row < 0) continue;
        uint64_t key, *entry = find_entry(set, row, &key);
        has_duplicates |= (*entry & key) != 0;
        *entry |= key;
    }
    set->has_duplicates = has_duplicates;
    return PRIM_SUCCESS;
}

/* One table has the same indexed axes on both sides, so a position is both sides' index number. */
static prim_status_t check_disjoint_rows(const prim_problem_t *problem,
                                         const prim_index_loop_t *loop, const prim_call_t *call,
                                         row_set_t *written) {
    const prim_index_operand_t *src = &loop->indices[PRIM_SRC], *dst = &loop->indices[PRIM_DST];
    PRIM_TRY(collect_rows(written, dst, call));
    for (prim_dim_t number = 0; number < src->index_count; number++) {
        const prim_dim_t row = prim_load_row(src, call->handles, number);
        if (row >= 0 && has_row(written, row) && prim_load_row(dst, call->handles, number) >= 0)
            return report_index(problem, src, call->handles, number, true);
    }
    return PRIM_SUCCESS;
}

/* Whether two sides select the same rows, as the layers of a KV cache do. `other` may be NULL. */
static bool selects_same_rows(const prim_problem_t *problem, void *const *handles,
                              const prim_index_loop_t *loop, const prim_index_loop_t *other,
                              int side) {
    if (!other || other->indices[side].slot < 0) return false;
    const prim_index_operand_t *a = &loop->indices[side], *b = &other->indices[side];
    return handles[a->slot] == handles[b->slot] &&
           problem->slots[a->slot].md == problem->slots[b->slot].md &&
           a->row_count == b->row_count && a->mode == b->mode;
}

prim_status_t prim_check_indices(const prim_problem_t *problem, const prim_call_t *call) {
    void *const *handles = call->handles;
    const prim_index_loop_t *last_disjoint = nullptr;
    row_set_t set = {};
    for (int m = 0; problem->index_loops && m < problem->move_count; m++) {
        const prim_index_loop_t *loop = &problem->index_loops[m];
        for (int side = PRIM_SRC; side <= PRIM_DST; side++)
            if (loop->indices[side].slot >= 0 &&
                !selects_same_rows(problem, handles, loop, m > 0 ? loop - 1 : nullptr, side))
                PRIM_TRY(check_range(problem, &loop->indices[side], handles));
        if (problem->options.unique_indices || loop->indices[PRIM_SRC].slot < 0 ||
            loop->indices[PRIM_DST].slot < 0 ||
            (selects_same_rows(problem, handles, loop, last_disjoint, PRIM_SRC) &&
             selects_same_rows(problem, handles, loop, last_disjoint, PRIM_DST)) ||
            !prim_move_shares_table(problem, &problem->moves[m], handles))
            continue;
        PRIM_TRY(check_disjoint_rows(problem, loop, call, &set));
        last_disjoint = loop;
    }
    return PRIM_SUCCESS;
}

prim_status_t prim_are_dst_rows_distinct(const prim_problem_t *problem, const prim_call_t *call,
                                         prim_dim_t max_index_count, bool *are_distinct) {
    row_set_t set = {};
    *are_distinct = problem->options.unique_indices;
    if (*are_distinct) return PRIM_SUCCESS;
    for (int m = 0; m < problem->move_count; m++) {
        const prim_index_loop_t *loop = &problem->index_loops[m];
        const prim_index_operand_t *indices = &loop->indices[PRIM_DST];
        if (indices->index_count <= 1 ||
            selects_same_rows(problem, call->handles, loop, m > 0 ? loop - 1 : nullptr, PRIM_DST))
            continue;
        if (indices->index_count > max_index_count) return PRIM_SUCCESS;
        PRIM_TRY(collect_rows(&set, indices, call));
        if (set.has_duplicates) return PRIM_SUCCESS;
    }
    *are_distinct = true;
    return PRIM_SUCCESS;
}

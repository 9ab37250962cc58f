/* From a launch's table to one block of one job. A dialect header comes before this file. */
#ifndef PRIM_GPU_KERNELS_ENTRY_H
#define PRIM_GPU_KERNELS_ENTRY_H

#include "gpu/kernels/auxiliary.h"
#include "gpu/kernels/general.h"
#include "gpu/kernels/tiles.h"

#define PRIM_HEADER(table) ((const PRIM_TABLE prim_table_header_t *)(table))

#define PRIM_SHARED_BYTES_OF(family)                                                               \
    ((family) == PRIM_FAMILY_TILES    ? (int)PRIM_SHARED_BYTES                                     \
     : (family) == PRIM_FAMILY_GROUPS ? PRIM_THREADS * (int)sizeof(prim_value_range_t)             \
                                      : (int)PRIM_VECTOR_BYTES)

PRIM_INLINE bool prim_has_barrier(int family) {
    return family == PRIM_FAMILY_TILES || family == PRIM_FAMILY_GROUPS;
}

/* A binary search, the same in all of a block's threads. */
PRIM_INLINE void prim_find_job(prim_work_t *work, const PRIM_TABLE uint64_t *table,
                               uint32_t block) {
    uint32_t word = PRIM_HEADER(table)->entry_word;
    uint64_t found = (uint64_t)1 << 32;
    PRIM_NO_UNROLL for (uint32_t count = PRIM_HEADER(table)->entry_count; count > 0;) {
        const uint32_t lower_count = count / 2;
        const uint64_t entry = table[word + lower_count];
        const bool is_reached = (uint32_t)entry <= block;
        found = is_reached ? entry : found;
        word += is_reached ? lower_count + 1 : 0;
        count = is_reached ? count - lower_count - 1 : lower_count;
    }
    work->words = table + (uint32_t)(found >> 32);
    work->block = block - (uint32_t)found;
}

PRIM_INLINE bool prim_runs_as_rows(const prim_work_t *work, int family, prim_variant_t variant) {
    return family == PRIM_FAMILY_ROWS ||
           (family == PRIM_FAMILY_TILES && variant.pipeline == PRIM_PIPELINE_COPY &&
            PRIM_JOB(work)->family == PRIM_FAMILY_ROWS);
}

/* A block's work before and after its barrier. chunk: the thread's, kept from one to the other. */
PRIM_INLINE void prim_start_block(const prim_work_t *work, prim_chunk_t *chunk, int family,
                                  prim_variant_t variant) {
    if (prim_runs_as_rows(work, family, variant))
        prim_run_rows_block(work, variant);
    else if (family == PRIM_FAMILY_TILES)
        prim_run_tile_phase(work, PRIM_SRC, variant);
    else if (family == PRIM_FAMILY_GROUPS)
        prim_find_team_range(chunk, work, variant);
    else if (family == PRIM_FAMILY_GENERAL)
        prim_run_general_block(work);
    else
        prim_run_auxiliary_block(work);
}

PRIM_INLINE void prim_finish_block(const prim_work_t *work, prim_chunk_t *chunk, int family,
                                   prim_variant_t variant) {
    if (family == PRIM_FAMILY_TILES && !prim_runs_as_rows(work, family, variant))
        prim_run_tile_phase(work, PRIM_DST, variant);
    if (family == PRIM_FAMILY_GROUPS) prim_finish_group(chunk, work, variant);
}

PRIM_INLINE void prim_run_block(prim_work_t *work, const PRIM_TABLE uint64_t *table, uint32_t block,
                                int family, prim_variant_t variant) {
    prim_chunk_t chunk;
    prim_find_job(work, table, block);
    prim_start_block(work, &chunk, family, variant);
    if (prim_has_barrier(family)) prim_barrier();
    prim_finish_block(work, &chunk, family, variant);
}

#endif

#include "common/integer.h"
#include "cpu/element.h"
#include "cpu/indexed/row_kernel.h"

static prim_row_list_t get_rows(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch,
                                int operand, int first_row) {
    return (prim_row_list_t){.base = batch->base[operand] + batch->origin[operand],
                             .offsets = batch->offsets[operand] + first_row,
                             .is_scattered = kernel->variation.scattered_mask >> operand & 1};
}

/* The address of a row's first run. */
static char *get_first_run(const struct prim_staged_operand *staged, prim_row_list_t rows) {
    return rows.base + rows.offsets[0] + staged->copy.run_offsets[0][PRIM_SRC];
}

static void run_staged(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch,
                       int first_row, const prim_tuning_t *tuning) {
    /* Unused rows are converted too. These bytes are an ordinary number in every type. */
    constexpr int FILL_BYTE = 0x3C;
    static const prim_dim_t no_offsets[PRIM_OPERANDS] = {};
    alignas(PRIM_LINE_BYTES) char buffer[PRIM_ROW_STAGING_BYTES];
    const prim_row_staging_t *staging = kernel->staging;
    const int row_count = (int)prim_min(staging->capacity, batch->row_count - first_row);
    const bool may_bypass = batch->has_consecutive_positions && row_count == staging->capacity;
    char *base[PRIM_OPERANDS];
    for (int operand = 0; operand < PRIM_OPERANDS; operand++) {
        const struct prim_staged_operand *staged = &staging->operands[operand];
        const prim_row_list_t rows = get_rows(kernel, batch, operand, first_row);
        if (staged->copy.run_count == 0) {
            base[operand] = rows.base;
        } else if (staged->is_contiguous && may_bypass) {
            base[operand] = get_first_run(staged, rows);
        } else {
            base[operand] = buffer + staged->buffer_offset;
            if (operand == PRIM_DST && !prim_conversion_has_beta(&kernel->conversion)) continue;
            prim_copy_rows(&staged->copy, rows,
                           (prim_row_list_t){.base = base[operand], .offsets = staged->row_offsets},
                           row_count, tuning);
            memset(base[operand] + row_count * staged->row_bytes, FILL_BYTE,
                   (size_t)((staging->capacity - row_count) * staged->row_bytes));
        }
    }
    prim_subplan_run(&kernel->subplan, base, no_offsets, 0, 1);
    const struct prim_staged_operand *dst = &staging->operands[PRIM_DST];
    if (dst->is_contiguous && may_bypass) return;
    prim_copy_rows(&staging->write_back,
                   (prim_row_list_t){.base = base[PRIM_DST], .offsets = dst->row_offsets},
                   get_rows(kernel, batch, PRIM_DST, first_row), row_count, tuning);
}

static void run_accumulation(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch) {
    const prim_conversion_t conversion = {.type = {PRIM_F32, PRIM_F32},
                                          .beta = kernel->conversion.beta};
    const prim_row_list_t src = get_rows(kernel, batch, PRIM_SRC, 0),
                          dst = get_rows(kernel, batch, PRIM_DST, 0);
    const prim_row_copy_t copy = kernel->copy;
    PRIM_ASSUME(prim_conversion_has_beta(&conversion));
    for (int run = 0; run < copy.run_count; run++) {
        for (int row = 0; row < batch->row_count; row++) {
            char *const base[PRIM_OPERANDS] = {
                src.base + src.offsets[row] + copy.run_offsets[run][PRIM_SRC],
                dst.base + dst.offsets[row] + copy.run_offsets[run][PRIM_DST]};
            for (prim_dim_t i = 0; i < copy.run_bytes / (prim_dim_t)sizeof(float); i++)
                prim_element_move(&conversion, base, (prim_dim_t[PRIM_OPERANDS]){i, i});
        }
    }
}

static void prefetch_row(const prim_row_prefetch_t *prefetch, const prim_row_batch_t *batch,
                         int row) {
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        for (int line = 0; line < prefetch->line_count[side]; line++)
            __builtin_prefetch(batch->base[side] + batch->origin[side] + batch->offsets[side][row] +
                               prefetch->line_offsets[side][line]);
}

static void run_subplans(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch) {
    const prim_row_prefetch_t *prefetch = kernel->prefetch;
    const prim_row_variation_t *variation = &kernel->variation;
    char *base[PRIM_OPERANDS];
    prim_dim_t nibble_offsets[PRIM_OPERANDS] = {};
    memcpy(base, batch->base, sizeof base);
    for (int row = 0; prefetch && row < prim_min(prefetch->distance, batch->row_count); row++)
        prefetch_row(prefetch, batch, row);
    for (int row = 0; row < batch->row_count; row++) {
        if (prefetch && row + prefetch->distance < batch->row_count)
            prefetch_row(prefetch, batch, row + prefetch->distance);
        for (unsigned mask = variation->varying_mask; mask; mask &= mask - 1) {
            const int operand = __builtin_ctz(mask);
            const prim_dim_t offset = batch->origin[operand] + batch->offsets[operand][row];
            if (variation->odd_mask >> operand & 1)
                nibble_offsets[operand] = offset;
            else
                base[operand] = batch->base[operand] + offset;
        }
        prim_subplan_run(&kernel->subplan, base, nibble_offsets, 0, 1);
    }
}

void prim_run_row_kernel(const prim_row_kernel_t *kernel, const prim_row_batch_t *batch,
                         const prim_tuning_t *tuning) {
    switch (kernel->method) {
    case PRIM_ROWS_COPY:
        prim_copy_rows(&kernel->copy, get_rows(kernel, batch, PRIM_SRC, 0),
                       get_rows(kernel, batch, PRIM_DST, 0), batch->row_count, tuning);
        break;
    case PRIM_ROWS_STAGED:
        for (int row = 0; row < batch->row_count; row += kernel->staging->capacity)
            run_staged(kernel, batch, row, tuning);
        break;
    case PRIM_ROWS_ACCUMULATE: run_accumulation(kernel, batch); break;
    case PRIM_ROWS_SUBPLAN: run_subplans(kernel, batch); break;
    }
}

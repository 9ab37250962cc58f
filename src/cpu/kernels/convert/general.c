/* Runs a chain of passes block by block. A block is part of a long row, or several short rows. One
 * that is not a contiguous run of whole batches is copied through a buffer. */
#include "cpu/kernels/convert/general.h"

#include "cpu/kernels/convert/chain.h"

/* Three buffers stay in the L1 cache, and a block amortizes the calls of its passes. */
constexpr int BLOCK_BYTES = 2048;

typedef struct {
    const rows_t *rows;
    chain_t chain, old_dst_chain;
    int bits[2];                     /* of the source and dst */
    bool is_constant[PRIM_OPERANDS]; /* a parameter that `constants` holds */
    vec_s32_t constants[PRIM_OPERANDS];
    alignas(VEC_BYTES) char values[2][BLOCK_BYTES];    /* passes alternate between the two */
    uint32_t argument[BLOCK_BYTES / 4 + BATCH_LENGTH]; /* load_parameters writes past the block */
} pipeline_t;

/* The block in the source or dst, or nullptr if a pass cannot work on it there. */
PRIM_INLINE char *get_direct_address(const pipeline_t *pipeline, int side, const window_t *block) {
    const operand_t *operand = &pipeline->rows->operands[side];
    const prim_dim_t offset = get_offset(operand, block->row, block->column);
    const bool is_direct = is_linear(operand, block) && offset * pipeline->bits[side] % 8 == 0 &&
                           block->row_count * block->length % BATCH_LENGTH == 0;
    return is_direct ? get_address(operand, offset, pipeline->bits[side]) : nullptr;
}

static operand_t get_block_operand(const pipeline_t *pipeline, int side, const window_t *block) {
    operand_t operand = pipeline->rows->operands[side];
    operand.offset = get_offset(&operand, block->row, block->column);
    return operand;
}

PRIM_INLINE const char *load_block(const pipeline_t *pipeline, int side, const window_t *block,
                                   int padded_count, char *staging) {
    const char *direct = get_direct_address(pipeline, side, block);
    if (direct) return direct;
    const int bits = pipeline->bits[side];
    const operand_t stored = get_block_operand(pipeline, side, block),
                    buffer = {staging, 0, 1, block->length};
    memset(buffer.base + (padded_count - BATCH_LENGTH) * bits / 8, 0,
           (size_t)(BATCH_LENGTH * bits / 8));
    copy_window(&buffer, &stored, block->row_count, block->length, bits);
    return buffer.base;
}

static void store_block(const pipeline_t *pipeline, const window_t *block, char *values) {
    const int bits = pipeline->bits[PRIM_DST];
    const operand_t dst = get_block_operand(pipeline, PRIM_DST, block);
    if (!pipeline->rows->use_nontemporal_stores) {
        copy_window(&dst, &(operand_t){values, 0, 1, block->length}, block->row_count,
                    block->length, bits);
        return;
    }
    const prim_dim_t row_bytes = block->length * bits / 8;
    for (prim_dim_t row = 0; row < block->row_count; row++, values += row_bytes) {
        char *address = get_address(&dst, get_offset(&dst, row, 0), bits);
        for (prim_dim_t i = 0; i < row_bytes; i += VEC_BYTES)
            vec_stream(address + i, vec_load(values + i));
    }
}

/* `spare` is a buffer that the result is not left in. */
PRIM_INLINE argument_t load_argument(pipeline_t *pipeline, int operand, const window_t *block,
                                     int padded_count, char *spare) {
    const rows_t *rows = pipeline->rows;
    if (operand == PRIM_DST) {
        const chain_t *chain = &pipeline->old_dst_chain;
        char *const buffers[2] = {(char *)pipeline->argument, spare};
        const char *values =
            load_block(pipeline, PRIM_DST, block, padded_count, buffers[chain->step_count % 2]);
        for (int s = 0; s < chain->step_count; s++) {
            char *out = buffers[(chain->step_count - 1 - s) % 2];
            chain->steps[s].pass(out, values, padded_count, nullptr);
            values = out;
        }
        return (argument_t){values, 4, rows->conversion.beta};
    }
    if (pipeline->is_constant[operand])
        return (argument_t){.values = (const char *)&pipeline->constants[operand]};
    uint32_t *values = pipeline->argument;
    load_parameters(values, &rows->operands[operand], rows->conversion.type[operand], block);
    return (argument_t){.values = (const char *)values, .stride = 4};
}

static void prefetch_source(const pipeline_t *pipeline, const window_t *block) {
    const operand_t *src = &pipeline->rows->operands[PRIM_SRC];
    const int bits = pipeline->bits[PRIM_SRC];
    for (prim_dim_t row = block->row; row < block->row + block->row_count; row++)
        prefetch_bytes((uintptr_t)get_address(src, get_offset(src, row, block->column), bits) +
                           (uintptr_t)pipeline->rows->src_prefetch_offset,
                       get_byte_offset(block->length, bits));
}

static void convert_block(pipeline_t *pipeline, const window_t *block) {
    if (pipeline->rows->prefetches_next_tile) prefetch_source(pipeline, block);
    const int count = (int)round_up_to_batch(block->row_count * block->length);
    const char *values = load_block(pipeline, PRIM_SRC, block, count, pipeline->values[0]);
    char *dst = pipeline->rows->use_nontemporal_stores
                    ? nullptr
                    : get_direct_address(pipeline, PRIM_DST, block);
    const step_t *step = pipeline->chain.steps, *last_step = step + pipeline->chain.step_count - 1;
    char *out;
    do {
        out = pipeline->values[values == pipeline->values[0]];
        argument_t argument;
        if (step->operand != PRIM_SRC)
            argument = load_argument(pipeline, step->operand, block, count, out);
        if (dst && step == last_step) out = dst;
        step->pass(out, values, count, &argument);
        values = out;
    } while (step++ != last_step);
    if (!dst) store_block(pipeline, block, out);
}

static void load_constants(pipeline_t *pipeline) {
    const rows_t *rows = pipeline->rows;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++) {
        const operand_t *parameter = &rows->operands[operand];
        const int type = rows->conversion.type[operand];
        if (!type) continue;
        pipeline->is_constant[operand] = is_constant(parameter, rows);
        if (!pipeline->is_constant[operand]) continue;
        uint32_t value;
        prim_read_parameters(&value, parameter->base, parameter->offset, 0, 1, type);
        pipeline->constants[operand] = vec_splat(value);
    }
}

void convert_general(const rows_t *rows) {
    pipeline_t pipeline;
    pipeline.rows = rows;
    for (int side = PRIM_SRC; side <= PRIM_DST; side++)
        pipeline.bits[side] = prim_type_bits(rows->conversion.type[side]);
    build_chains(&rows->conversion, &pipeline.chain, &pipeline.old_dst_chain);
    load_constants(&pipeline);
    const int capacity = BLOCK_BYTES * 8 / pipeline.chain.max_bits;
    const prim_dim_t rows_per_block = rows->length >= capacity ? 1 : capacity / (int)rows->length;
    for (prim_dim_t row = 0; row < rows->row_count; row += rows_per_block)
        for (prim_dim_t column = 0; column < rows->length; column += capacity)
            convert_block(&pipeline,
                          &(window_t){row, column, prim_min(rows_per_block, rows->row_count - row),
                                      prim_min(capacity, rows->length - column)});
}

void convert_general_window(const rows_t *rows, const window_t *window) {
    if (window->length == 0) return;
    rows_t slice;
    slice_rows(&slice, rows, window);
    slice.use_nontemporal_stores = false;
    convert_general(&slice);
}

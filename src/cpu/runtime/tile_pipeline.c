#include "cpu/runtime/tile_pipeline.h"

#include "cpu/runtime/task_iterator.h"

static void read_lane_values(const prim_pipeline_t *pipeline, void *const *handles, char *buffer) {
    const prim_lane_table_t *table = pipeline->lane_table;
    for (int operand = PRIM_SRC_SCALES; table && operand < PRIM_OPERANDS; operand++) {
        const prim_lane_value_t *lane = table->parameters[operand];
        for (int l = 0; lane && l < table->lane_count; l++, lane++)
            prim_read_parameters((uint32_t *)(buffer + pipeline->lane_value_offset[operand]) + l,
                                 handles[lane->slot], lane->offset, 0, 1, lane->type);
    }
}

/* changed_mask: the operands whose offset is not the previous tile's. */
static void run_tile(const prim_pipeline_t *pipeline, const prim_cursor_t *tile, char *buffer,
                     unsigned changed_mask) {
    const prim_task_t *tasks = nullptr;
    prim_cursor_t at;
    at.handles = tile->handles;
    at.plane = tile->plane;
    for (int s = 0; s < pipeline->step_count; s++) {
        const prim_pipeline_step_t *step = &pipeline->steps[s];
        if (step->tasks) tasks = step->tasks;
        if (step->cached_operand != PRIM_NOT_CACHED && !(changed_mask >> step->cached_operand & 1))
            continue;
        for (int operand = 0; operand < step->operand_count; operand++) {
            const prim_step_operand_t *from = &step->operands[operand];
            if (from->operand == PRIM_IN_BUFFER) {
                at.base[operand] = buffer + from->byte_offset;
                at.offset[operand] = 0;
                continue;
            }
            const int bits = pipeline->bits[from->operand];
            const prim_dim_t offset = tile->offset[from->operand];
            char *base = from->slot == PRIM_TASK_SLOT ? tile->base[from->operand]
                                                      : tile->handles[from->slot];
            prim_cursor_set_element(&at, operand, base + from->byte_offset, offset, bits);
            if (bits == 0) at.offset[operand] = offset;
        }
        prim_task_list_run(tasks, &at, 0, PRIM_FRACTION_ONE);
    }
}

void prim_run_pipeline(const prim_task_t *task, const prim_cursor_t *at, prim_dim_t inner_count,
                       prim_dim_t outer_count) {
    const prim_pipeline_t *pipeline = task->pipeline;
    alignas(PRIM_CACHE_LINE) char buffer[pipeline->buffer_bytes + 1];
    read_lane_values(pipeline, at->handles, buffer);
    prim_cursor_t tile = *at;
    unsigned changed_mask = ~0u;
    for (prim_dim_t outer = 0; outer < outer_count; outer++, tile.plane += task->plane_stride) {
        for (prim_dim_t inner = 0; inner < inner_count; inner++, changed_mask = 0) {
            for (int operand = 0; operand < task->operand_count; operand++) {
                const prim_dim_t offset = at->offset[operand] +
                                          inner * task->loops[0].stride[operand] +
                                          outer * task->loops[1].stride[operand];
                changed_mask |= (unsigned)(offset != tile.offset[operand]) << operand;
                tile.offset[operand] = offset;
            }
            run_tile(pipeline, &tile, buffer, changed_mask);
        }
    }
}

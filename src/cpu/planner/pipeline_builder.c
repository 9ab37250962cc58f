#include "cpu/planner/pipeline_builder.h"

#include "cpu/planner/tiling.h"

prim_status_t prim_pipeline_begin(prim_pipeline_builder_t *builder, prim_cpu_planner_t *planner,
                                  prim_pending_nest_t *pending, const prim_dim_t *tile_extents,
                                  int max_step_count) {
    PRIM_TRY(prim_split_into_tiles(planner, pending, tile_extents, &builder->outer));
    prim_pipeline_t *pipeline = prim_arena_allocate(
        planner->arena, sizeof *pipeline + (size_t)max_step_count * sizeof *pipeline->steps);
    if (!pipeline) return PRIM_NO_MEMORY("the plan");
    *pipeline = (prim_pipeline_t){.lane_table = pending->lane_table};
    for (int operand = 0; operand < PRIM_OPERANDS; operand++)
        pipeline->bits[operand] = (uint8_t)prim_get_operand_bits(pending->nest, operand);
    if (pending->lane_table) pipeline->bits[pending->lane_table->side] = 0;
    builder->planner = planner;
    builder->pending = pending;
    builder->earlier_work = planner->work_list;
    builder->pipeline = pipeline;
    return PRIM_SUCCESS;
}

prim_step_operand_t prim_pipeline_add_buffer(prim_pipeline_builder_t *builder, prim_dim_t bytes) {
    const int offset = builder->pipeline->buffer_bytes;
    builder->pipeline->buffer_bytes += (int)prim_round_up(bytes, PRIM_CACHE_LINE);
    return (prim_step_operand_t){.operand = PRIM_IN_BUFFER, .byte_offset = offset};
}

prim_pipeline_step_t *prim_pipeline_repeat_step(prim_pipeline_builder_t *builder,
                                                const prim_step_operand_t *operands,
                                                int operand_count) {
    prim_pipeline_step_t *step = &builder->pipeline->steps[builder->pipeline->step_count++];
    step->tasks = nullptr;
    step->operand_count = operand_count;
    step->cached_operand = PRIM_NOT_CACHED;
    for (int operand = 0; operand < operand_count; operand++)
        step->operands[operand] = operands[operand];
    return step;
}

prim_pending_nest_t *prim_pipeline_add_step(prim_pipeline_builder_t *builder,
                                            const prim_conversion_t *conversion,
                                            const prim_step_operand_t *operands) {
    const prim_pending_nest_t *parent = builder->pending;
    prim_pending_nest_t *pushed = prim_push_nest(builder->planner, parent, parent->nest);
    if (!pushed) return nullptr;
    const int operand_count =
        prim_conversion_has_parameters(conversion) ? PRIM_OPERANDS : PRIM_DST + 1;
    pushed->nest->transfer.conversion = *conversion;
    pushed->tasks = &prim_pipeline_repeat_step(builder, operands, operand_count)->tasks;
    pushed->lane_table = nullptr;
    pushed->batch = nullptr;
    pushed->first_plane = 0;
    pushed->in_place_distance = PRIM_NEVER_IN_PLACE;
    pushed->run_count *= prim_nest_count(&builder->outer);
    pushed->pipeline_depth++;
    /* A step sees one tile, and so takes dst's lines to start at its corner. Kernels check that. */
    pushed->use_nontemporal_stores &= operands[PRIM_DST].operand != PRIM_IN_BUFFER &&
                                      !prim_conversion_has_beta(&parent->nest->transfer.conversion);
    pushed->may_have_odd_offsets = false;
    pushed->prefetch_mask = 0;
    if (operands[PRIM_SRC].operand != PRIM_SRC)
        pushed->src_prefetch_offset = 0;
    else if (parent->prefetch_mask >> PRIM_SRC & 1 && !parent->lane_table &&
             builder->outer.loop_count > 0 && !parent->src_prefetch_offset)
        pushed->src_prefetch_offset =
            prim_bytes_floor(builder->outer.loops[0].stride[PRIM_SRC],
                             parent->nest->transfer.conversion.type[PRIM_SRC]);
    /* Parameters count too, since a step that is a pipeline may load them as its source. */
    for (int role = 0; role < operand_count; role++) {
        const int operand = operands[role].operand;
        if (operand == PRIM_IN_BUFFER) continue;
        pushed->may_have_odd_offsets |=
            !prim_rows_start_on_bytes(parent, &builder->outer, operand, 0);
        pushed->prefetch_mask |= (uint8_t)((parent->prefetch_mask >> operand & 1) << role);
    }
    return pushed;
}

prim_status_t prim_pipeline_finish(prim_pipeline_builder_t *builder) {
    for (prim_pending_nest_t *step = builder->planner->work_list; step != builder->earlier_work;
         step = step->next)
        step->buffer_budget -= builder->pipeline->buffer_bytes;
    const prim_pending_nest_t *pending = builder->pending;
    prim_task_t *task = prim_add_task(builder->planner, pending, PRIM_TASK_PIPELINE,
                                      prim_run_pipeline, &builder->outer, 0, 0);
    if (!task) return PRIM_NO_MEMORY("the plan");
    task->pipeline = builder->pipeline;
    if (pending->lane_table) task->plane_stride = pending->nest->loops[2].extent;
    return PRIM_SUCCESS;
}

#include "engines.h"

#include "device_timer.h"

static prim_engine_kind_t get_engine_kind(engine_choice_t choice) {
    static const prim_engine_kind_t kinds[] = {PRIM_CPU, PRIM_CUDA, PRIM_OPENCL};
    if (choice != ENGINE_ANY_GPU) return kinds[choice];
    return prim_engine_get_count(PRIM_CUDA) ? PRIM_CUDA : PRIM_OPENCL;
}

static bool open_engines(engines_t *engines, result_t *result) {
    prim_engine_kind_t kind = get_engine_kind(engines->choice);
    size_t index = (size_t)engines->index;
    if (index >= prim_engine_get_count(kind)) return CONCLUDE(result, SKIPPED, "Engine absent");
    target_t *target = &engines->target;
    return result_accept(result, prim_engine_create(&target->cpu, PRIM_CPU, 0)) &&
           result_accept(result, prim_engine_create(&target->engine, kind, index)) &&
           result_accept(result, prim_stream_create(&target->stream, target->engine));
}

bool engines_select(engines_t *engines, const config_t *config, const problem_t *problem,
                    result_t *result) {
    bool needs_gpu = problem->settings.cross_engine != ONE_ENGINE && config->engine == ENGINE_CPU;
    engine_choice_t choice = needs_gpu ? ENGINE_ANY_GPU : config->engine;
    target_t *target = &engines->target;
    if (!target->stream || choice != engines->choice || config->engine_index != engines->index) {
        engines_close(engines);
        engines->choice = choice;
        engines->index = config->engine_index;
        if (!open_engines(engines, result)) return false;
    }
    target->impl = config->global_impl ? config->global_impl : config->impl;
    target->skip_impl = config->global_skip_impl ? config->global_skip_impl : config->skip_impl;
    target->all_impls = config->all_impls;
    target->forbids_per_element_plans = config->forbids_per_element_plans;
    target->threads = config->threads;
    return true;
}

void engines_close(engines_t *engines) {
    release_device_copy_buffers();
    prim_stream_destroy(engines->target.stream);
    prim_engine_destroy(engines->target.engine);
    prim_engine_destroy(engines->target.cpu);
    *engines = (engines_t){0};
}

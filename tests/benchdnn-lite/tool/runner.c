#include "runner.h"

#include "check.h"
#include "onednn.h"
#include "parameters.h"

#include <stdio.h>

static bool time_instance(runner_t *runner, instance_t *instance) {
    const config_t *config = &runner->config;
    measurement_t measurement;
    if (!measure(instance, config, &measurement)) return false;
    bool chosen = config->all_impls || instance->target->impl;
    const char *impl = chosen ? instance_get_impl_name(instance) : NULL;
    report_timing(&runner->report,
                  &(timed_case_t){runner->index, config, instance, &measurement,
                                  config_format_reproducer(config, instance->problem, impl)});
    return true;
}

/* The modes that check nothing. */
static void run_unchecked(runner_t *runner, problem_t *problem, result_t *result) {
    run_mode_t mode = runner->config.mode;
    instance_t instance;
    bool ok = instance_create(&instance, problem, &runner->engines.target, result) &&
              (mode == MODE_CREATE || measure_prepare(&instance, &runner->config));
    while (ok) {
        if (mode == MODE_RUN) ok = instance_run(&instance, 1) >= 0;
        if (config_is_timing(&runner->config)) ok = time_instance(runner, &instance);
        ok = ok && instance_next_impl(&instance);
    }
    instance_destroy(&instance);
    if (result->status == PASSED && mode == MODE_CREATE) result->status = INITIALIZED;
    if (result->status == PASSED && mode == MODE_RUN) result->status = EXECUTED;
}

static bool is_runnable(const config_t *config, const problem_t *problem, result_t *result) {
    const settings_t *settings = &problem->settings;
    if (problem_is_invalid(problem)) return CONCLUDE(result, SKIPPED, "Invalid case");
    if (settings->unsupported)
        return CONCLUDE(result, SKIPPED, "Case not supported: %s", settings->unsupported);
    if (settings->immediate && settings->cross_engine != ONE_ENGINE)
        return CONCLUDE(result, SKIPPED, "Case not supported: an immediate call across engines");
    if (settings->immediate && problem->tensors[problem->src_count].parameters[COMPENSATION])
        return CONCLUDE(result, SKIPPED, "Case not supported: an immediate call with --oflag");
    if (settings->index_values == INVALID_INDICES && config->mode != MODE_CHECK &&
        config->mode != MODE_BITWISE && config->mode != MODE_CREATE)
        return CONCLUDE(result, SKIPPED, "Case not supported: invalid indices, unchecked");
    bool is_on_cpu = config->engine == ENGINE_CPU && settings->cross_engine == ONE_ENGINE;
    if (config->threads.kind && (!is_on_cpu || config_is_timing(config)))
        return CONCLUDE(result, SKIPPED, "Case not supported: --threads on a device, or timed");
    if (config->cold_cache && !is_on_cpu && config_is_timing(config))
        return CONCLUDE(result, SKIPPED, "Case not supported: --cold-cache on a device");
    return true;
}

static void run_once(runner_t *runner, problem_t *problem, result_t *result) {
    static const reference_t onednn = {"oneDNN", EXACT_DATA, onednn_compute};
    const config_t *config = &runner->config;
    const target_t *target = &runner->engines.target;
    if (config->mode == MODE_LIST) {
        result->status = LISTED;
        return;
    }
    if (!is_runnable(config, problem, result)) return;
    if (!engines_select(&runner->engines, config, problem, result)) {
        /* Only a cross-engine case may lack a device that the user did not name. */
        runner->has_missing_engine |= config->engine != ENGINE_CPU || config->engine_index != 0;
        return;
    }
    if (config->mode == MODE_BITWISE)
        check_problem(problem, target, &first_run, result);
    else if (config->mode != MODE_CHECK)
        run_unchecked(runner, problem, result);
    else if (!config->compare)
        check_problem(problem, target, &oracle, result);
    else if (onednn_is_reference_for(problem))
        check_problem(problem, target, &onednn, result);
    else
        result_set(result, SKIPPED, "%s", get_last_failure());
}

static verdict_t run_case(void *context, problem_t *problem) {
    runner_t *runner = context;
    const config_t *config = &runner->config;
    const char *reproducer = config_format_reproducer(config, problem, NULL);
    if (config->has_match && regexec(&config->match, reproducer, 0, NULL, 0) != 0)
        return NEXT_PROBLEM;
    for (int64_t repeat = 0; repeat < max64(config->repeats, 1); repeat++, runner->index++) {
        if (runner->index < config->start ||
            runner->index % max64(config->shard_count, 1) != config->shard_index)
            continue;
        /* Said first, so that a case that crashes is known. */
        if (config->verbose) fprintf(stderr, "run: %s\n", reproducer);
        result_t result = {0};
        double start = get_seconds();
        run_once(runner, problem, &result);
        report_case(&runner->report, config, runner->index, problem, &result,
                    get_seconds() - start);
        if (!flush_output()) return STOP_ON_ERROR;
    }
    return CONTINUE_PROBLEM;
}

static bool set_option(void *context, const char *name, const char *value) {
    runner_t *runner = context;
    return config_set(&runner->config, name, value);
}

script_hooks_t create_runner_hooks(runner_t *runner) {
    return (script_hooks_t){runner, set_option, run_case};
}

void runner_free(runner_t *runner) {
    engines_close(&runner->engines);
    report_free(&runner->report);
    config_free(&runner->config);
}

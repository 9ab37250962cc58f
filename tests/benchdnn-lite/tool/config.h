/* The options that do not multiply into cases. */
#ifndef BENCHDNN_CONFIG_H
#define BENCHDNN_CONFIG_H

#include "caller_threads.h"
#include "problem.h"

#include <regex.h>

typedef enum {
    MODE_CHECK,
    MODE_TIME,
    MODE_FAST,
    MODE_RUN,
    MODE_CREATE,
    MODE_LIST,
    MODE_BITWISE,
    MODE_SINGLE
} run_mode_t;

typedef enum { ENGINE_CPU, ENGINE_CUDA, ENGINE_OPENCL, ENGINE_ANY_GPU } engine_choice_t;

/* Starts as {0}. Numbers are 0, and text NULL, when not given. */
typedef struct {
    run_mode_t mode;
    engine_choice_t engine;
    int64_t engine_index;
    caller_threads_t threads;
    int64_t verbose, max_ms, fixed_times, repeats, start;
    int64_t shard_index, shard_count;
    int64_t random_count, sweep_count, seed;
    bool mode_is_given, all_impls, cold_cache, compare, canonical, help;
    bool new_shapes, kv_cache, forbids_per_element_plans;
    const char *engine_name, *threads_option, *perf_template;
    const char *impl, *skip_impl, *global_impl, *global_skip_impl;
    bool has_match;
    regex_t match;
    arena_t arena;
} config_t;

/* value is NULL for an option without an `=`. */
bool config_set(config_t *config, const char *name, const char *value);
void config_free(config_t *config);
bool config_is_timing(const config_t *config);
const char *config_get_engine_name(const config_t *config);
/* The arguments that run this case again. impl may be NULL. The problem owns the text. */
const char *config_format_reproducer(const config_t *config, problem_t *problem, const char *impl);

#endif

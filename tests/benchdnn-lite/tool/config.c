#include "config.h"

#include "onednn.h"
#include "template.h"

#include <ctype.h>
#include <stdio.h>

static const char mode_letters[] = "CPFRILBS";

typedef struct {
    const char *name;
    bool (*set)(config_t *config, const char *value, void *field);
    size_t field;
    const char *bare_value; /* what the option means without an `=`; NULL if it needs one */
} global_option_t;

static bool set_count(config_t *config, const char *value, void *field) {
    (void)config;
    return parse_integer(*value ? value : "0", 0, INT64_MAX, field);
}

static bool set_flag(config_t *config, const char *value, void *field) {
    (void)config;
    return parse_bool(*value ? value : "0", field);
}

static bool set_text(config_t *config, const char *value, void *field) {
    *(const char **)field = *value ? arena_printf(&config->arena, "%s", value) : NULL;
    return true;
}

static bool set_mode(config_t *config, const char *value, void *field) {
    config->mode_is_given = *value;
    const char *letter = *value ? strchr(mode_letters, toupper((unsigned char)*value)) : "";
    if (!letter || strlen(value) > 1) return FAIL("a mode is one of the letters %s", mode_letters);
    *(run_mode_t *)field = *letter ? (run_mode_t)(letter - mode_letters) : MODE_CHECK;
    return true;
}

static bool set_engine(config_t *config, const char *value, void *field) {
    char *index = arena_printf(&config->arena, "%s", *value ? value : "cpu");
    int choice;
    if (!parse_choice(strsep(&index, ":"), "cpu|cuda|ocl|gpu", &choice)) return false;
    config->engine = (engine_choice_t)choice;
    return set_count(config, index ? index : "", &config->engine_index) &&
           set_text(config, value, field);
}

static bool set_threads(config_t *config, const char *value, void *field) {
    return parse_caller_threads(*value ? value : "library", &config->threads) &&
           set_text(config, value, field);
}

static bool set_shard(config_t *config, const char *value, void *field) {
    list_t numbers = split_text(&config->arena, *value ? value : "0/1", '/');
    if (numbers.count != 2) return FAIL("expected INDEX/COUNT, such as 0/4");
    return parse_integer(numbers.items[1], 1, INT64_MAX, &config->shard_count) &&
           parse_integer(numbers.items[0], 0, config->shard_count - 1, field);
}

static bool set_cold_cache(config_t *config, const char *value, void *field) {
    (void)config;
    int choice;
    if (!parse_choice(*value ? value : "none", "none|all", &choice)) return false;
    *(bool *)field = choice;
    return true;
}

static bool set_compare(config_t *config, const char *value, void *field) {
    (void)config;
    int choice;
    if (!parse_choice(*value ? value : "none", "none|onednn", &choice)) return false;
    *(bool *)field = choice;
    return !choice || onednn_is_built() ||
           FAIL("this build has no oneDNN: install 3.13 or later, and configure with "
                "-DPRIM_ONEDNN_ROOT=<its prefix>");
}

static bool set_template(config_t *config, const char *value, void *field) {
    return template_check(value) && set_text(config, value, field);
}

static bool set_match(config_t *config, const char *value, void *field) {
    if (config->has_match) regfree(field);
    int error = *value ? regcomp(field, value, REG_NOSUB) : 0;
    config->has_match = *value && !error;
    if (!error) return true;
    char message[128];
    regerror(error, field, message, sizeof message);
    return FAIL("%s", message);
}

static bool reset(config_t *config, const char *value, void *field) {
    (void)field;
    config->impl = config->skip_impl = NULL;
    return (!*value || FAIL("it takes no value")) && set_match(config, "", &config->match);
}

#define FIELD(name) offsetof(config_t, name)

static const global_option_t table[] = {
    {"mode", set_mode, FIELD(mode), NULL},
    {"engine", set_engine, FIELD(engine_name), NULL},
    {"threads", set_threads, FIELD(threads_option), NULL},
    {"verbose", set_count, FIELD(verbose), "1"},
    {"max-ms-per-prb", set_count, FIELD(max_ms), NULL},
    {"fix-times-per-prb", set_count, FIELD(fixed_times), NULL},
    {"repeats-per-prb", set_count, FIELD(repeats), NULL},
    {"start", set_count, FIELD(start), NULL},
    {"shard", set_shard, FIELD(shard_index), NULL},
    {"random", set_count, FIELD(random_count), NULL},
    {"sweep", set_count, FIELD(sweep_count), NULL},
    {"seed", set_count, FIELD(seed), NULL},
    {"new-shapes", set_flag, FIELD(new_shapes), "1"},
    {"kv-cache", set_flag, FIELD(kv_cache), "1"},
    {"all-impls", set_flag, FIELD(all_impls), "1"},
    {"forbid-per-element", set_flag, FIELD(forbids_per_element_plans), "1"},
    {"canonical", set_flag, FIELD(canonical), "1"},
    {"help", set_flag, FIELD(help), "1"},
    {"cold-cache", set_cold_cache, FIELD(cold_cache), "all"},
    {"compare", set_compare, FIELD(compare), NULL},
    {"perf-template", set_template, FIELD(perf_template), NULL},
    {"impl", set_text, FIELD(impl), NULL},
    {"skip-impl", set_text, FIELD(skip_impl), NULL},
    {"global-impl", set_text, FIELD(global_impl), NULL},
    {"global-skip-impl", set_text, FIELD(global_skip_impl), NULL},
    {"match", set_match, FIELD(match), NULL},
    {"reset", reset, 0, ""},
};

/* benchdnn's options that change only its own checks and reports. */
static const char ignored_options[] = "allow-enum-tags-only|mem-check|summary|check-ref-impl|"
                                      "attr-same-pd-check|fast-ref|buffer-prefix";
/* Those that would change what runs, with the values that describe what runs here. */
static const char *const fixed_options[][2] = {
    {"mode-modifier", ""},  {"cpu-isa-hints", "none"}, {"num-streams", "1"},
    {"memory-kind", "usm"}, {"stream-kind", "def"},    {"execution-mode", "direct"}};

bool config_set(config_t *config, const char *name, const char *value) {
    for (const global_option_t *option = table; option < table + COUNT_OF(table); option++) {
        if (strcmp(name, option->name) != 0) continue;
        if (!value && !option->bare_value) return FAIL("expected --%s=VALUE", name);
        return option->set(config, value ? value : option->bare_value,
                           (char *)config + option->field);
    }
    for (int i = 0; i < COUNT_OF(fixed_options); i++) {
        if (strcmp(name, fixed_options[i][0]) != 0) continue;
        if (value && *value && strcmp(value, fixed_options[i][1]) != 0)
            fprintf(stderr, "benchdnn-lite: warning: --%s=%s has no effect\n", name, value);
        return true;
    }
    int position;
    return parse_choice(name, ignored_options, &position) || FAIL("unknown option; see --help");
}

void config_free(config_t *config) {
    set_match(config, "", &config->match);
    arena_free(&config->arena);
}

bool config_is_timing(const config_t *config) {
    return config->mode == MODE_TIME || config->mode == MODE_FAST || config->mode == MODE_SINGLE;
}

const char *config_get_engine_name(const config_t *config) {
    return config->engine_name ? config->engine_name : "cpu";
}

const char *config_format_reproducer(const config_t *config, problem_t *problem, const char *impl) {
    arena_t *arena = &problem->arena;
    const char *engine = config_get_engine_name(config);
    const char *options = case_describe(&problem->text, arena, "", config->canonical);
    bool can_compare = config->mode == MODE_CHECK || config_is_timing(config);
    return arena_printf(
        arena, "%s--%s %s%s%s%s%s%s%s%s%s",
        config->mode ? arena_printf(arena, "--mode=%c ", mode_letters[config->mode]) : "",
        problem->text.driver->name,
        strcmp(engine, "cpu") != 0 ? arena_printf(arena, "--engine=%s ", engine) : "",
        config->threads.kind ? arena_printf(arena, "--threads=%s ", config->threads_option) : "",
        config->cold_cache && config_is_timing(config) ? "--cold-cache " : "",
        config->compare && can_compare ? "--compare=onednn " : "",
        config->forbids_per_element_plans ? "--forbid-per-element " : "",
        impl ? arena_printf(arena, "--impl=%s ", impl) : "", options, *options ? " " : "",
        problem->text.problem);
}

/* benchdnn-lite checks and times prim's primitives. See doc/benchdnn-lite.md. */
#include "builder.h"
#include "kv_cache.h"
#include "new_shapes.h"
#include "runner.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define GROWTH_ROUNDS 5
#define SMALL_CONCAT_MS 300

enum { ALL_PASSED, SOME_FAILED, USAGE_ERROR, NOT_RUN };

static const char help[] =
    "Usage: benchdnn-lite [OPTION | DRIVER | --batch=FILE | PROBLEM]...\n"
    "Checks and times prim. Each problem runs with every combination of the options before it.\n"
    "\n"
    "  benchdnn-lite --concat --axis=1 --ddt=f32,bf16 --dtag=abx,aBx16b 2x17x5x5:2x8x5x5\n"
    "  benchdnn-lite --mode=P --max-ms-per-prb=100 --batch=models_cpu\n"
    "\n"
    "Drivers and their problems (DIMS is 2x3x4 or scalar; DIMS*N repeats; _nNAME names):\n"
    "  --reorder DIMS                     --slice SRC_DIMS:DST_DIMS\n"
    "  --concat, --stack DIMS:DIMS...     the sources\n"
    "  --split, --unstack DIMS:DIMS...    the outputs\n"
    "  --pad, --tile DIMS                 the source\n"
    "  --broadcast SRC_DIMS:DST_DIMS      --multi-reorder DIMS:DIMS...\n"
    "  --gather, --scatter TABLE_DIMS:INDEX_DIMS\n"
    "\n"
    "Options that take lists (a,b,c), until --reset; ':' gives each tensor its own value:\n"
    "  --sdt=TYPE --ddt=TYPE              f64 f32 f16 bf16 f8_e5m2 f8_e4m3 f4_e2m1 bool\n"
    "                                     s64 s32 s16 s8 s4 u64 u32 u16 u8 u4\n"
    "  --stag=TAG --dtag=TAG|any|undef    abx, axb, aBx16b, nChw16c, ...\n"
    "  --src-strides=S0xS1.. --dst-strides=S0xS1..\n"
    "  --axis=A  --begin=B0xB1..  --step=S0xS1..  --repeats=R0xR1..\n"
    "  --pad-mode=zero|constant|edge|reflect|wrap|symmetric  --value-dims=DIMS\n"
    "  --before=B0xB1..  --after=A0xA1..\n"
    "  --attr-scales=ARG:POLICY[:VALUE][:TYPE[:GROUPS[:LAYOUT]]][+...]   likewise "
    "--attr-zero-points\n"
    "  --attr-scale-rule=absmax|min_max|mx_floor|mx_ceil|signed_max[:MIN_AMAX]\n"
    "  --oflag=s8s8_comp:MASK+zp_comp:MASK\n"
    "  --attr-indices=ARG:AXIS:TABLE_EXTENTS[:INDEX_RANK][+...]\n"
    "  --idt=s32|s64  --itag=TAG  --index-mode=strict|from_end|skip_negative\n"
    "  --index-values=auto|random|distinct|repeated|sorted|invalid\n"
    "  --attr-unique-indices=0|1  --same-table=0|1\n"
    "  --attr-post-ops=sum[:BETA]  --attr-round=nearest|trunc  --attr-saturate=1|0\n"
    "  --attr-scratchpad=library|user  --cross-engine=none|cpu2gpu|gpu2cpu\n"
    "  --runtime-dim-mask=M               not 0: use the immediate call\n"
    "  --misalign=N                       shift every buffer by N elements\n"
    "\n"
    "Other options:\n"
    "  --mode=C|P|F|S|B|R|I|L             check, time, time for 10 ms, time one run, run twice\n"
    "                                     and compare, run, create, list\n"
    "  --engine=cpu|cuda|ocl|gpu[:N]\n"
    "  --threads=parts:N|workers:N[:at-once]   the caller's threads, in place of the library's\n"
    "  --impl=NAME  --skip-impl=NAME  --all-impls  --match=REGEX  --start=N\n"
    "  --forbid-per-element               fail a case of 64 KiB or more with a per-element plan\n"
    "  --shard=I/N                        run the cases whose index is I modulo N\n"
    "  --compare=onednn                   check against, or time, oneDNN\n"
    "  --max-ms-per-prb=MS  --fix-times-per-prb=N  --cold-cache  --perf-template=def|csv|TEXT\n"
    "  --random=N  --sweep=N  --seed=S    check, or time, N generated problems\n"
    "  --new-shapes                       time small shapes from nothing to the first result\n"
    "  --kv-cache                         time a growing KV cache, copied and in place\n"
    "  -v1                                name each case on stderr before it runs\n"
    "\n"
    "Exit status: 0 if nothing failed, 1 if a case failed, 2 after an error in the input or\n"
    "output, 3 if no case ran or the engine is absent.\n";

static bool run_generated(runner_t *runner, script_t *script, generator_t generator,
                          int64_t count) {
    const config_t *config = &runner->config;
    const driver_t *only_driver = script->driver;
    runner->report.quiet = !config->verbose && config->mode != MODE_LIST;
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        char *text = generate_from_seed(generator, (uint64_t)config->seed, i, only_driver);
        ok = script_run_text(script, "generated", text);
        free(text);
    }
    return ok;
}

static bool run_random_and_sweep(runner_t *runner, script_t *script) {
    config_t *config = &runner->config;
    if (config->random_count && config->sweep_count)
        return FAIL("give --random or --sweep, not both");
    if (config->random_count) {
        config->all_impls = !config->impl && !config->global_impl;
        return run_generated(runner, script, generate_hard_problem, config->random_count);
    }
    if (!config->mode_is_given) config->mode = config->max_ms ? MODE_TIME : MODE_FAST;
    return run_generated(runner, script, generate_realistic_problem, config->sweep_count);
}

/* The benchmarks that bring their own shapes, which change on every call. */
static bool time_changing_shapes(const config_t *config) {
    int rounds = config->mode == MODE_SINGLE ? 1 : GROWTH_ROUNDS;
    libraries_t libraries;
    bool ok = libraries_open(&libraries, config->compare) &&
              (!config->kv_cache || time_kv_cache(&libraries, rounds)) &&
              (!config->new_shapes || time_new_shapes(&libraries, rounds));
    libraries_close(&libraries);
    wait_for_idle_threads();
    if (machine_is_busy())
        fputs("benchdnn-lite: warning: other programs were running, so the times are unreliable\n",
              stderr);
    return ok;
}

static bool time_small_concats(config_t *config, script_t *script) {
    puts("\nAn immediate call, beside oneDNN's execute alone where that is compared");
    if (!config_is_timing(config)) config->mode = MODE_TIME;
    if (!config->max_ms) config->max_ms = SMALL_CONCAT_MS;
    return script_run_text(script, "--new-shapes", "--batch=perf_small_concats");
}

static int report_failure(int status) {
    fprintf(stderr, "benchdnn-lite: %s\n", get_last_failure());
    return status;
}

static int get_exit_status(const runner_t *runner) {
    const report_t *report = &runner->report;
    if (report_get_count(report, FAILED, INVALID_ARGUMENTS) > 0) return SOME_FAILED;
    /* More shards than cases leave some of them empty. */
    bool is_empty_shard = runner->config.shard_count > 1 && runner->index > 0 &&
                          runner->index <= runner->config.shard_index;
    if (runner->has_missing_engine)
        record_failure("the engine that --engine names is absent");
    else if (report_get_count(report, PASSED, LISTED) == 0 && !is_empty_shard)
        record_failure("no case ran (%" PRId64 " skipped)", report->statuses[SKIPPED]);
    else
        return ALL_PASSED;
    return report_failure(NOT_RUN);
}

static int run(runner_t *runner, script_t *script, int count, char *const *arguments) {
    config_t *config = &runner->config;
    runner->report.started = get_seconds();
    bool ok = script_run_arguments(script, count, arguments);
    if (ok && (config->help || count == 0)) {
        fputs(help, config->help ? stdout : stderr);
        return config->help ? ALL_PASSED : USAGE_ERROR;
    }
    if (ok && (config->new_shapes || config->kv_cache)) {
        if (config->engine != ENGINE_CPU || config->engine_index != 0 || config->threads.kind) {
            record_failure("--new-shapes and --kv-cache run on the CPU, on the library's threads");
            return report_failure(USAGE_ERROR);
        }
        if (!time_changing_shapes(config)) return report_failure(SOME_FAILED);
        if (config->new_shapes)
            ok = time_small_concats(config, script);
        else if (runner->index == 0 && !config->random_count && !config->sweep_count)
            return ALL_PASSED;
    }
    if (ok && (config->random_count || config->sweep_count)) {
        /* Each generated problem starts with --reset, which these must outlast. */
        if (!config->global_impl) config->global_impl = config->impl;
        if (!config->global_skip_impl) config->global_skip_impl = config->skip_impl;
        ok = run_random_and_sweep(runner, script);
    }
    if (!ok) return report_failure(USAGE_ERROR);
    if (script->ended_on_option)
        fputs("benchdnn-lite: warning: the last options have no problem after them\n", stderr);
    report_summary(&runner->report, config);
    return get_exit_status(runner);
}

int main(int argc, char **argv) {
    runner_t runner = {0};
    script_t script = {.hooks = create_runner_hooks(&runner)};
    int status = run(&runner, &script, argc - 1, argv + 1);
    if (status != USAGE_ERROR && !flush_output()) status = report_failure(USAGE_ERROR);
    script_free(&script);
    runner_free(&runner);
    return status;
}

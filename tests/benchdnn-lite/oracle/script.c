#include "script.h"

#include "tokens.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_NESTING 200

struct directory {
    const char *path;
    struct directory *next;
};

struct open_file {
    struct stat identity;
    struct open_file *outer;
};

static bool run_tokens(script_t *script, const char *file, const token_t *token);

/* ---- Batch files ---- */

static const char *check_path(arena_t *arena, const char *directory, const char *name,
                              struct stat *identity) {
    const char *path = directory ? arena_printf(arena, "%s/%s", directory, name) : name;
    return stat(path, identity) == 0 && !S_ISDIR(identity->st_mode) ? path : NULL;
}

static const char *find_bundled_input(const script_t *script, arena_t *arena, const char *name,
                                      struct stat *identity) {
    static const char *const roots[] = {"inputs", "../inputs", "../share/prim/inputs"};
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) return NULL;
    const char *home = dirname(program);
    const char *found = NULL;
    for (int i = 0; i < COUNT_OF(roots) && !found; i++) {
        const char *root = arena_printf(arena, "%s/%s", home, roots[i]);
        if (script->driver) {
            const char *own = arena_printf(arena, "%s/%s", root, script->driver->name);
            found = check_path(arena, own, name, identity);
        }
        if (!found) found = check_path(arena, root, name, identity);
    }
    free(program);
    return found;
}

static const char *find_batch_file(const script_t *script, arena_t *arena, const char *name,
                                   struct stat *identity) {
    const char *found = check_path(arena, NULL, name, identity);
    for (const struct directory *d = script->directories; d && !found; d = d->next)
        found = check_path(arena, d->path, name, identity);
    return found ? found : find_bundled_input(script, arena, name, identity);
}

static void add_search_directory(script_t *script, const char *path) {
    struct directory *directory = arena_alloc(&script->arena, 1, sizeof *directory);
    directory->path = dirname(arena_printf(&script->arena, "%s", path));
    directory->next = script->directories;
    script->directories = directory;
}

static bool run_batch_file(script_t *script, arena_t *arena, const char *name) {
    struct open_file file = {.outer = script->open_files};
    const char *path = find_batch_file(script, arena, name, &file.identity);
    if (!path) return FAIL("cannot find the batch file");
    int depth = 0;
    for (const struct open_file *open = file.outer; open; open = open->outer, depth++)
        if (open->identity.st_dev == file.identity.st_dev &&
            open->identity.st_ino == file.identity.st_ino)
            return FAIL("%s includes itself", path);
    if (depth == MAX_NESTING) return FAIL("batch files nest over %d deep", MAX_NESTING);
    token_t *tokens;
    if (!tokenize_file(arena, path, &tokens)) return false;
    add_search_directory(script, path);
    script->open_files = &file;
    bool ok = run_tokens(script, path, tokens);
    script->open_files = file.outer;
    script->ended_on_option = false;
    return ok;
}

/* ---- Options and problems ---- */

static void clear_list(script_t *script, int option) {
    arena_free(&script->list_arenas[option]);
    script->lists[option] = (list_t){0};
}

static bool set_list(script_t *script, int option, const char *value) {
    clear_list(script, option);
    list_t list = script->lists[option] = split_text(&script->list_arenas[option], value, ',');
    for (int i = 0; i < list.count; i++)
        if (!option_check_value(option, list.items[i])) return false;
    return true;
}

static bool run_option(script_t *script, arena_t *arena, const char *token) {
    if (starts_with(token, "-v"))
        return script->hooks.other_option(script->hooks.context, "verbose", token + 2);
    if (strcmp(token, "-h") == 0) token = "--help";
    if (!starts_with(token, "--")) return FAIL("an option starts with two dashes");
    char *value = arena_printf(arena, "%s", token + 2);
    const char *name = strsep(&value, "=");
    int option = option_find(name);
    if (option >= 0 || strcmp(name, "batch") == 0) {
        if (!value) return FAIL("expected --%s=VALUE", name);
        return option >= 0 ? set_list(script, option, value) : run_batch_file(script, arena, value);
    }
    if (!value && find_driver(name)) {
        script->driver = find_driver(name);
        return true;
    }
    if (strcmp(name, "reset") == 0)
        for (int i = 0; i < OPTION_COUNT; i++)
            clear_list(script, i);
    return script->hooks.other_option(script->hooks.context, name, value);
}

static int get_list_length(const script_t *script, int option) {
    return option_applies(option, script->driver) ? script->lists[option].count : 0;
}

static bool advance_combination(const script_t *script, int *choices) {
    for (int i = OPTION_COUNT - 1; i >= 0; i--) {
        if (++choices[i] < get_list_length(script, i)) return true;
        choices[i] = 0;
    }
    return false;
}

static bool run_problem(script_t *script, const char *token) {
    if (!script->driver) return FAIL("a driver, such as --concat, must come before a problem");
    case_t text = {.driver = script->driver, .problem = token};
    int choices[OPTION_COUNT] = {0};
    verdict_t verdict;
    do {
        for (int i = 0; i < OPTION_COUNT; i++)
            if (get_list_length(script, i)) text.values[i] = script->lists[i].items[choices[i]];
        problem_t problem;
        verdict = problem_init(&problem, &text)
                      ? script->hooks.run_case(script->hooks.context, &problem)
                      : STOP_ON_ERROR;
        problem_free(&problem);
    } while (verdict == CONTINUE_PROBLEM && advance_combination(script, choices));
    return verdict != STOP_ON_ERROR;
}

/* file is NULL on the command line, where a token's line is its position. */
static bool run_token(script_t *script, const char *file, const token_t *token) {
    arena_t arena = {0};
    script->ended_on_option = token->text[0] == '-';
    script->error_has_location = false;
    bool ok = script->ended_on_option ? run_option(script, &arena, token->text)
                                      : run_problem(script, token->text);
    arena_free(&arena);
    if (ok || script->error_has_location) return ok;
    script->error_has_location = true;
    return FAIL("%s%s%d: '%.200s': %s", file ? file : "argument", file ? ":" : " ", token->line,
                token->text, get_last_failure());
}

static bool run_tokens(script_t *script, const char *file, const token_t *token) {
    for (; token; token = token->next)
        if (!run_token(script, file, token)) return false;
    return true;
}

bool script_run_arguments(script_t *script, int count, char *const *arguments) {
    for (int i = 0; i < count && arguments[i][0] != '#'; i++)
        if (!run_token(script, NULL, &(token_t){.text = arguments[i], .line = i + 1})) return false;
    return true;
}

bool script_run_text(script_t *script, const char *name, const char *text) {
    arena_t arena = {0};
    token_t *tokens;
    bool ok = tokenize(&arena, name, text, &tokens) && run_tokens(script, name, tokens);
    arena_free(&arena);
    return ok;
}

void script_free(script_t *script) {
    for (int i = 0; i < OPTION_COUNT; i++)
        clear_list(script, i);
    arena_free(&script->arena);
}

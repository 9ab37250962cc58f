/* The command line's state machine: options, batch files, and the cases that they multiply into.
 * It neither prints nor exits. An input error makes a call return false, with its location and
 * cause in get_last_failure(). */
#ifndef BENCHDNN_SCRIPT_H
#define BENCHDNN_SCRIPT_H

#include "problem.h"

typedef enum { CONTINUE_PROBLEM, NEXT_PROBLEM, STOP_ON_ERROR } verdict_t;

typedef struct {
    void *context;
    /* Takes --reset, and every option that does not multiply. value is NULL without an `=`. */
    bool (*other_option)(void *context, const char *name, const char *value);
    verdict_t (*run_case)(void *context, problem_t *problem);
} script_hooks_t;

/* Starts as {hooks}. */
typedef struct {
    script_hooks_t hooks;
    const driver_t *driver;
    list_t lists[OPTION_COUNT];
    arena_t list_arenas[OPTION_COUNT];
    struct directory *directories; /* of the batch files so far, latest first */
    struct open_file *open_files;  /* innermost first */
    arena_t arena;
    bool ended_on_option;
    bool error_has_location;
} script_t;

bool script_run_arguments(script_t *script, int count, char *const *arguments);
/* As if text were a batch file of that name. */
bool script_run_text(script_t *script, const char *name, const char *text);
void script_free(script_t *script);

#endif

/* Loads a driver's shared library on first use, so that libprim loads without it. */
#ifndef PRIM_GPU_DRIVER_LOADER_H
#define PRIM_GPU_DRIVER_LOADER_H

#include "common/text.h"

#include <stddef.h>

/* A driver's function, and its offset in a table of pointers. */
typedef struct {
    const char *name;
    size_t offset;
    bool is_optional;
} prim_symbol_t;

#define PRIM_DRIVER_POINTER(name) typeof(name) *(name);
#define PRIM_QUOTE(name) #name

typedef struct {
    const char *name; /* for messages */
    bool is_loaded;
    /* This process is the child of a fork() after loading. The driver's threads did not survive
     * it and its locks may be held, so a call could block forever. */
    bool is_inherited;
    prim_label_t load_error;
} prim_driver_state_t;

/* Opens `file` permanently and fills `table`. symbols ends with a NULL name. on_fork runs in a
 * child process, and must set is_inherited. Call once. */
void prim_driver_load(prim_driver_state_t *state, const char *file, const prim_symbol_t *symbols,
                      void *table, void (*on_fork)(void));

[[gnu::cold]] prim_status_t prim_driver_report_unusable(const prim_driver_state_t *state);

/* Fails unless this process can call the driver. */
[[nodiscard]] static inline prim_status_t prim_driver_check(const prim_driver_state_t *state) {
    return state->is_loaded && !state->is_inherited ? PRIM_SUCCESS
                                                    : prim_driver_report_unusable(state);
}

#endif

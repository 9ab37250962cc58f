#include "gpu/driver_loader.h"

#include "common/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

void prim_driver_load(prim_driver_state_t *state, const char *file, const prim_symbol_t *symbols,
                      void *table, void (*on_fork)(void)) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    for (; library && symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function && !symbols->is_optional) break;
        memcpy((char *)table + symbols->offset, &function, sizeof function);
    }
    state->is_loaded = !symbols->name && pthread_atfork(nullptr, nullptr, on_fork) == 0;
    if (!state->is_loaded)
        snprintf(state->load_error.chars, sizeof state->load_error.chars, "%s",
                 symbols->name ? dlerror() : "pthread_atfork failed");
}

prim_status_t prim_driver_report_unusable(const prim_driver_state_t *state) {
    if (state->is_loaded)
        return PRIM_FAIL(PRIM_RUNTIME_ERROR,
                         "the %s was loaded before fork(), and the child process cannot use it; "
                         "fork before its first use, or exec",
                         state->name);
    return PRIM_FAIL(PRIM_RUNTIME_ERROR, "engine: no %s could be loaded: %s", state->name,
                     state->load_error.chars);
}

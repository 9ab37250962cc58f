#include "gpu/cuda/driver.h"

#include "common/error.h"

#include <pthread.h>

prim_cuda_driver_t prim_cu;

static prim_driver_state_t state = {.name = "CUDA driver"};

static void mark_inherited(void) {
    state.is_inherited = true;
}

static void load_driver(void) {
#define SYMBOL(name) {PRIM_QUOTE(name), offsetof(prim_cuda_driver_t, name), false},
    static const prim_symbol_t symbols[] = {
        {"cuStreamGetCtx_v2", offsetof(prim_cuda_driver_t, get_stream_contexts), true},
        PRIM_CUDA_FUNCTIONS(SYMBOL){}};
    prim_driver_load(&state, "libcuda.so.1", symbols, &prim_cu, mark_inherited);
}

prim_status_t prim_cuda_check_process(void) {
    return prim_driver_check(&state);
}

prim_status_t prim_cuda_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    PRIM_TRY(prim_driver_check(&state));
    return PRIM_CU(cuInit, 0);
}

prim_status_t prim_cuda_report_failure(CUresult result, const char *call) {
    const char *name = nullptr, *text = nullptr;
    prim_cu.cuGetErrorName(result, &name);
    prim_cu.cuGetErrorString(result, &text);
    return PRIM_FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? PRIM_OUT_OF_MEMORY : PRIM_RUNTIME_ERROR,
                     "%s failed with %s (%d): %s", call, name ? name : "an unknown error",
                     (int)result, text ? text : "the driver has no text for it");
}

prim_status_t prim_cuda_enter(prim_cuda_scope_t *scope, CUcontext context, bool is_relaxed) {
    CUcontext current;
    PRIM_TRY(prim_driver_check(&state));
    PRIM_TRY(PRIM_CU(cuCtxGetCurrent, &current));
    scope->is_pushed = current != context;
    if (scope->is_pushed) PRIM_TRY(PRIM_CU(cuCtxPushCurrent, context));
    scope->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    scope->is_relaxed =
        is_relaxed && prim_cu.cuThreadExchangeStreamCaptureMode(&scope->mode) == CUDA_SUCCESS;
    return PRIM_SUCCESS;
}

prim_status_t prim_cuda_leave(prim_cuda_scope_t *scope, prim_status_t status) {
    CUcontext popped;
    if (scope->is_relaxed) prim_cu.cuThreadExchangeStreamCaptureMode(&scope->mode);
    if (scope->is_pushed) prim_cu.cuCtxPopCurrent(&popped);
    return status;
}

/* Conversions run with round-to-nearest, subnormals and no traps, whatever the thread had set.
 * Its mode and exception flags are put back afterwards. */
#ifndef PRIM_CPU_FLOAT_MODE_H
#define PRIM_CPU_FLOAT_MODE_H

#ifdef __x86_64__
/* <fenv.h> also saves the x87 state, which takes longer than a small move. */
#include <xmmintrin.h>

typedef unsigned prim_float_mode_t;

static inline void prim_float_mode_enter(prim_float_mode_t *saved) {
    enum { DEFAULT_CONTROL = 0x1F80, FLAGS = 0x3F };
    *saved = _mm_getcsr();
    if ((*saved & ~(unsigned)FLAGS) != DEFAULT_CONTROL) _mm_setcsr(DEFAULT_CONTROL);
}

static inline void prim_float_mode_leave(const prim_float_mode_t *saved) {
    if (_mm_getcsr() != *saved) _mm_setcsr(*saved);
}
#else
#include <fenv.h>

typedef fenv_t prim_float_mode_t;

static inline void prim_float_mode_enter(prim_float_mode_t *saved) {
    (void)fegetenv(saved);
    (void)fesetenv(FE_DFL_ENV);
}

static inline void prim_float_mode_leave(const prim_float_mode_t *saved) {
    (void)fesetenv(saved);
}
#endif

#endif

/* Choosing among the builds of the kernels. */
#include "common/error.h"
#include "cpu/kernels/kernel_table.h"

#include <stdlib.h>

extern const prim_isa_t prim_isa_portable, prim_isa_neon, prim_isa_avx2, prim_isa_avx512,
    prim_isa_avx512_vbmi;

enum { PORTABLE, NEON, AVX2, AVX512, LEVEL_COUNT };

static const char *const level_names[LEVEL_COUNT] = {"portable", "neon", "avx2", "avx512"};

static const prim_isa_t *find_widest_isa(int level) {
#if defined(__x86_64__)
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("f16c");
    if (level >= AVX512 && has_avx2 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return __builtin_cpu_supports("avx512vbmi") ? &prim_isa_avx512_vbmi : &prim_isa_avx512;
    if (level >= AVX2 && has_avx2) return &prim_isa_avx2;
#elif defined(__aarch64__)
    if (level >= NEON) return &prim_isa_neon;
#else
    (void)level;
#endif
    return &prim_isa_portable;
}

prim_status_t prim_isa_choose(const prim_isa_t **isa) {
    const char *max_isa = getenv("PRIM_MAX_ISA");
    int level = LEVEL_COUNT - 1;
    while (max_isa && *max_isa && strcasecmp(max_isa, level_names[level]) != 0)
        if (--level < 0)
            return PRIM_INVALID("PRIM_MAX_ISA is \"%.100s\", not portable, neon, avx2 or avx512",
                                max_isa);
    *isa = find_widest_isa(level);
    return PRIM_SUCCESS;
}

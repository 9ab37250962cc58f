/* The CPU engine, whose state is a prim_cpu_t, and its implementations. */
#ifndef PRIM_CPU_ENGINE_H
#define PRIM_CPU_ENGINE_H

#include "common/plan.h"
#include "cpu/cpu_info.h"

extern const prim_backend_t prim_cpu_backend;
extern const prim_impl_t prim_simd_impl, prim_simd_indexed_impl, prim_simd_quantize_impl,
    prim_ref_nested_impl, prim_ref_impl;

#endif

/* A MOCK of libcuda.so.1, for the host side of the CUDA engine. It keeps the driver's documented
 * rules on contexts, capture and launches, and does all work at once on the CPU. It says nothing
 * about a GPU: not about the compiled kernels, races, asynchrony or speed. */
#ifndef TESTS_GPU_MOCK_H
#define TESTS_GPU_MOCK_H

#include <cuda.h>
#include <stddef.h>
#include <stdint.h>

enum { MOCK_DEVICE_COUNT = 3 };

/* Exported as `mock_cuda`. */
typedef struct {
    _Atomic long launches, other_calls; /* others: those that allocate, copy or wait */
    _Atomic long early_launches;        /* with programmatic stream serialization */
    _Atomic long blocks;                /* in the launches' grids */
    _Atomic long copied_bytes;
    _Atomic long live_objects;
    _Atomic int next_failure; /* a CUresult for the next launch or module load */
    /* What the driver reports, which a test may change. An architecture is 90 for sm_90. */
    struct mock_system {
        int driver_version, ptx_architecture, architectures[MOCK_DEVICE_COUNT];
        bool has_memory_pools;
    } system;
} mock_cuda_t;

size_t mock_get_parameter_bytes(CUfunction kernel);
extern const unsigned mock_block_threads;
CUfunction mock_find_kernel(const char *name);
void mock_run_kernel(CUfunction kernel, const void *parameters);

#endif

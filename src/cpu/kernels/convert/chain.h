/* The passes that make up one conversion. */
#ifndef PRIM_CPU_KERNELS_CONVERT_CHAIN_H
#define PRIM_CPU_KERNELS_CONVERT_CHAIN_H

#include "cpu/kernels/convert/passes.h"

/* The longest chain has 4 steps to decode, 4 of arithmetic and 6 to encode. */
constexpr int MAX_STEP_COUNT = 14;

typedef struct {
    pass_t *pass;
    int operand; /* that supplies the argument, or PRIM_SRC if the pass has none */
} step_t;

typedef struct {
    int step_count;
    int max_bits; /* of an element in any array along the chain */
    step_t steps[MAX_STEP_COUNT];
} chain_t;

/* `chain` leads from the source to dst, and is empty only for a bit copy. `old_dst_chain` leads
 * from dst to the argument of the step for beta. */
void build_chains(const prim_conversion_t *conversion, chain_t *chain, chain_t *old_dst_chain)
    ISA_SYMBOL(build_chains);

#endif

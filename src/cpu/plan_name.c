#include "cpu/plan_name.h"

#include "cpu/cpu_info.h"
#include "cpu/kernels/kernel_table.h"

prim_status_t prim_set_simd_plan_name(prim_plan_t *plan, bool is_per_element, prim_arena_t *arena) {
    const prim_cpu_t *cpu = plan->problem->engine->state;
    plan->name = cpu->isa->name;
    if (!is_per_element) return PRIM_SUCCESS;
    constexpr size_t NAME_CAPACITY = 64;
    prim_text_t name = {prim_arena_allocate(arena, NAME_CAPACITY), NAME_CAPACITY, 0};
    if (!name.buffer) return PRIM_NO_MEMORY("the plan");
    prim_text_add(&name, "%s:per_element", plan->name);
    plan->name = name.buffer;
    return PRIM_SUCCESS;
}

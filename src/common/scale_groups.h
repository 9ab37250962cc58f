/* Computed scales, for back ends with PRIM_FEATURE_SCALE_RULES. The formulas are in scale_rule.h.
 *
 * In the nests of a move, a loop whose PRIM_DST_SCALES stride is 0 runs within a group, and any
 * other loop runs over groups. Short last groups are in nests of their own. A group may also be
 * spread over several nests: by blocks, by the sources of a concat, or by an index loop.
 *
 * One pass suffices when prim_are_groups_within_nests: for each iteration of the loops over groups,
 * reduce the loops within the group, store the scale, and convert.
 *
 * Three passes suit every problem, with one prim_value_range_t for each group:
 *  1. Zero the ranges. Run the nests of rules->reduction, but not its padding, and merge each value
 *     into range first_group + (the PRIM_DST_SCALES offset). Under indices, the nests run in the
 *     problem's index loops, and that offset advances by group_by_position alone.
 *  2. For each output and each group number, store the scale and any zero point: see below.
 *  3. Run the moves as if the scales were given.
 *
 * Either way, computed values may have padding to zero: see prim_visit_output_padding. */
#ifndef PRIM_COMMON_SCALE_GROUPS_H
#define PRIM_COMMON_SCALE_GROUPS_H

#include "common/index_loop.h"
#include "common/scale_rule.h"

/* The scale, or zero point, of group g is at element origin + by_group(g) + by_row(row). */
typedef struct {
    int slot;
    prim_dim_t origin;
    prim_offset_map_t by_group, by_row;
} prim_group_parameter_t;

/* One output's groups, numbered row-major over the dims that the primitive sees. */
typedef struct {
    prim_scale_formula_t formula; /* its rule is PRIM_SCALES_GIVEN for an output with none */
    prim_dim_t group_count;       /* 0 then, and for an empty output */
    prim_dim_t first_group;       /* the groups of the earlier outputs */
    /* The groups that the nests cover at one position. 0 if some group spans positions, or may lie
     * in a border of zeros and so in no nest. */
    prim_dim_t row_group_count;
    prim_group_parameter_t scales;
    prim_group_parameter_t zero_points; /* where formula.zero_point_type is not 0 */
    /* For a table. The row of group g is selected by index number index_number_by_group(g). Where
     * that is padding, nothing is stored; of equal rows, the last wins. */
    const prim_index_operand_t *indices;
    prim_offset_map_t index_number_by_group;
    prim_offset_map_t group_by_position; /* where either side has indices */
} prim_scale_groups_t;

typedef struct prim_scale_rules {
    prim_dim_t group_count; /* of all outputs */
    /* The problem, or its rows, with group numbers as the offsets of computed scales. It has the
     * same moves; those to an output with no rule are to be skipped. */
    const prim_problem_t *reduction;
    prim_scale_groups_t outputs[];
} prim_scale_rules_t;

/* The groups of an output, by its tensor number; NULL where its scales are not computed. */
static inline const prim_scale_groups_t *prim_get_scale_groups(const prim_problem_t *problem,
                                                               int tensor) {
    if (!problem->scale_rules) return nullptr;
    const prim_scale_groups_t *groups =
        &problem->scale_rules->outputs[tensor - problem->count[PRIM_SRC]];
    return groups->formula.rule == PRIM_SCALES_GIVEN ? nullptr : groups;
}

/* Whether each group lies in one nest of the problem, or of its rows at one position. */
bool prim_are_groups_within_nests(const prim_problem_t *problem);

/* ---- For building a problem ---- */

/* Checks one output's rule, and records it. Its scales and zero points are in the problem. */
[[nodiscard]] prim_status_t prim_add_scale_rule(prim_problem_t *problem, int tensor,
                                                const prim_tensor_attr_t *settings,
                                                prim_arena_t *arena);
/* Numbers the groups, once the problem has its rules and its index loops. */
[[nodiscard]] prim_status_t prim_build_scale_groups(prim_problem_t *problem, prim_arena_t *arena);

#endif

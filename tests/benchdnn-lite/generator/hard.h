/* The steps of generate_hard_problem, which generates the property test's and the fuzzer's
 * problems. */
#ifndef BENCHDNN_HARD_H
#define BENCHDNN_HARD_H

#include "builder.h"

/* With more tensors than this, a side shares its options. */
constexpr int MAX_INDIVIDUAL_TENSORS = 12;

static inline const char *get_side_name(side_id_t side) {
    return side == SRC ? "src" : "dst";
}

void generate_hard_shapes(builder_t *builder);
/* Perhaps makes tables of some tensors. Returns whether one table is on both sides. */
bool generate_hard_indices(builder_t *builder);

/* growth: the factor by which padding or gaps may enlarge the tensor. */
const char *generate_tag(builder_t *builder, const dims_t *dims, prim_dim_t growth);
dims_t generate_strides(builder_t *builder, const dims_t *dims, side_id_t side, prim_dim_t growth);
/* Returns whether the outputs are `undef`, and so have the first source's type. */
bool generate_hard_layouts(builder_t *builder, bool is_same_table, bool may_inherit_type);
/* 1, or else the number of the side's tensors, for an option that can give each its own value. */
int generate_value_count(builder_t *builder, side_id_t side);

/* types: of each tensor of each side. */
void generate_hard_quantization(builder_t *builder, const type_t **types[SIDES],
                                prim_scale_rule_t rule);
const type_t *generate_rule_dst_type(builder_t *builder, prim_scale_rule_t rule);

#endif

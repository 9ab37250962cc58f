/* Argument ids, and attributes as the user set them. */
#ifndef PRIM_COMMON_ATTR_H
#define PRIM_COMMON_ATTR_H

#include "common/arena.h"
#include "common/convert.h"
#include "common/parameter.h"

/* An argument id is a role, a side and an index. */
enum { PRIM_DATA, PRIM_SCALES, PRIM_ZERO_POINTS, PRIM_INDICES, PRIM_COMPENSATION, PRIM_ROLES };
enum { PRIM_ALL_TENSORS = PRIM_ARG_ALL_SRCS - PRIM_ARG_SRC(0) }; /* as an index */

typedef struct {
    int role, side, index; /* side: PRIM_SRC or PRIM_DST */
} prim_arg_t;

/* False for the scratchpad and for what is no argument id. */
static inline bool prim_arg_decode(int id, prim_arg_t *arg) {
    constexpr int UNUSED_CODE = 3;
    const int code = id >> 28;
    *arg = (prim_arg_t){
        .role = code - (code > UNUSED_CODE), .side = (id >> 24 & 15) - 1, .index = id & 0xFFFFFF};
    return code != UNUSED_CODE && (unsigned)arg->role < PRIM_ROLES &&
           (unsigned)arg->side <= PRIM_DST;
}

/* The operand that plays a role, up to PRIM_ZERO_POINTS, for a side: PRIM_DST_SCALES, ... */
static inline int prim_operand(int role, int side) {
    return 2 * role + side;
}

/* "source 2", "the scales of dst 0" */
prim_label_t prim_arg_label(prim_arg_t arg);

/* One tensor's indices. In a problem, `axis` is not negative. */
typedef struct {
    const prim_memory_desc_t *md;
    int axis, axis_count;
    prim_index_mode_t mode;
} prim_indices_t;

/* The checks that do not need the table. */
[[nodiscard]] prim_status_t prim_indices_check(const prim_indices_t *indices);

enum { PRIM_COMPENSATION_KINDS = PRIM_COMPENSATION_ZERO_POINT + 1 };

/* What is set on one tensor. All zero is nothing. */
typedef struct {
    prim_parameter_t scales, zero_points;
    prim_indices_t indices;
    bool has_scale_rule;
    prim_scale_rule_t scale_rule;
    float min_amax;
    int compensation_masks[PRIM_COMPENSATION_KINDS];
} prim_tensor_attr_t;

static inline bool prim_has_compensation(const prim_tensor_attr_t *settings) {
    return settings->compensation_masks[PRIM_COMPENSATION_S8S8] != 0 ||
           settings->compensation_masks[PRIM_COMPENSATION_ZERO_POINT] != 0;
}

/* What holds for every tensor. All zero is the default. */
typedef struct {
    float beta;
    bool truncate, overflow_f8, user_scratchpad, unique_indices;
} prim_options_t;

struct prim_primitive_attr {
    prim_options_t options;
    struct prim_side_attr {
        prim_tensor_attr_t **tensors; /* by index; NULL where nothing is set */
        int count, capacity;
        prim_tensor_attr_t *defaults; /* set on all tensors; may be NULL */
        unsigned role_mask;           /* the roles that have ever been set */
    } sides[2];
    prim_arena_t arena;
};

static inline bool prim_attr_has_any(prim_primitive_attr_t attr, int role, int side) {
    return attr->sides[side].role_mask >> role & 1;
}

/* One tensor's own settings, with the side's defaults for the others. It points into attr. */
void prim_attr_get_tensor(prim_primitive_attr_t attr, int side, int index,
                          prim_tensor_attr_t *settings);
/* Refuses a setting on a tensor whose index is `count` or more. */
[[nodiscard]] prim_status_t prim_attr_check_tensor_count(prim_primitive_attr_t attr, int side,
                                                         int count);

#endif

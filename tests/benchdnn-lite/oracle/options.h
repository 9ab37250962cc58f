/* The options that multiply into cases, as text and as values. */
#ifndef BENCHDNN_OPTIONS_H
#define BENCHDNN_OPTIONS_H

#include "driver.h"
#include "numbers.h"
#include "util.h"

#define OPTION_COUNT 41
#define EVERY_TENSOR (-1)

/* One value of each option, and a problem. */
typedef struct {
    const driver_t *driver;
    const char *values[OPTION_COUNT]; /* NULL or empty: the default */
    const char *problem;
} case_t;

typedef enum { SRC, DST, SIDES } side_id_t;
/* The arguments that belong to one source or output. */
typedef enum { SCALES, ZERO_POINTS, INDICES, COMPENSATION, DATA } role_t;
constexpr role_t QUANT_ROLE_COUNT = INDICES;
constexpr int COMPENSATION_KIND_COUNT = PRIM_COMPENSATION_ZERO_POINT + 1;
typedef enum { ONE_ENGINE, CPU_TO_GPU, GPU_TO_CPU } cross_engine_t;
typedef enum { PAD_ZERO, PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP, PAD_SYMMETRIC } pad_mode_t;

typedef enum {
    AUTO_INDICES, /* random; while timing, distinct in an output and never negative */
    RANDOM_INDICES,
    DISTINCT_INDICES,
    REPEATED_INDICES,
    SORTED_INDICES,
    INVALID_INDICES /* random, with one outside its table */
} index_values_t;

/* Each list holds one entry for all of the side's tensors, or one each. */
typedef struct {
    int type_count, stride_count;
    const type_t **types;
    list_t tags;
    dims_t *strides; /* of rank 0 where the tag holds */
} side_t;

/* The tensors that an attribute applies to. */
typedef struct {
    side_id_t side;
    int index; /* or EVERY_TENSOR */
} selector_t;

/* index_rank of the dimensions that the primitive sees, from `axis` on, are those of the indices,
 * and stand for axes of the table with these extents. */
typedef struct {
    selector_t selector;
    int axis, index_rank;
    dims_t table_extents;
} indexing_t;

/* Scales or zero points. */
typedef struct {
    selector_t selector;
    uint32_t mask;
    bool has_value;
    double value;
    const type_t *type;
    dims_t groups;
    const char *tag;   /* NULL unless a tag gives the layout */
    dims_t strides;    /* of rank 0 unless strides do */
    bool is_inline;    /* the values lie in their tensor's buffer, */
    prim_dim_t offset; /* at this offset */
} quant_t;

typedef struct {
    side_t sides[SIDES];
    int axis;
    dims_t begin, step, before, after, repeats, value_dims; /* of rank 0 when not given */
    pad_mode_t pad_mode;
    int quant_count[QUANT_ROLE_COUNT];
    quant_t *quants[QUANT_ROLE_COUNT];
    prim_scale_rule_t scale_rule;
    float min_amax;
    uint32_t compensation_masks[COMPENSATION_KIND_COUNT];
    int indexing_count;
    indexing_t *indexings;
    const type_t *index_type;
    const char *index_tag;
    prim_index_mode_t index_mode;
    index_values_t index_values;
    bool has_unique_indices, has_same_table;
    float beta;
    bool truncate, saturate, user_scratchpad, immediate;
    cross_engine_t cross_engine;
    int misalign;
    const char *unsupported; /* what the case asks for that the library does not offer */
} settings_t;

/* Options are numbered in loop order, outermost first. Returns -1 for an unknown name. */
int option_find(const char *name);
bool option_applies(int option, const driver_t *driver);
bool option_check_value(int option, const char *value);

/* The value of the option of that name, with the default filled in. */
const char *case_get_value(const case_t *text, const char *name);
bool case_has_value(const case_t *text, const char *name);
void case_set_value(case_t *text, const char *name, const char *value);
/* The options whose names start with prefix, as they are written on a command line. */
const char *case_describe(const case_t *text, arena_t *arena, const char *prefix,
                          bool with_defaults);

bool settings_parse(settings_t *settings, arena_t *arena, const case_t *text);

#endif

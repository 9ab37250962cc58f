/* What the tool knows of each primitive. To add one, add a row to the table in driver.c. */
#ifndef BENCHDNN_DRIVER_H
#define BENCHDNN_DRIVER_H

#include "iterator.h"

struct problem;

enum {
    HAS_AXIS = 1,  /* relates one joined tensor to its subtensors along an axis */
    JOINS = 2,     /* the subtensors are the sources */
    NEW_AXIS = 4,  /* the subtensors lack the axis */
    HAS_RANGE = 8, /* takes --begin and --step */
    IS_REORDER = 16,
    HAS_BORDERS = 32, /* takes --pad-mode, --before and --after */
    HAS_REPEATS = 64, /* takes --repeats */
    BROADCASTS = 128,
    HAS_PAIRS = 256,        /* each source has an output of its own */
    TAKES_INDICES = 512,    /* takes --attr-indices */
    HAS_INDEX_SHAPE = 1024, /* its problem is TABLE_DIMS:INDEX_DIMS */
    SCATTERS = 2048,        /* that table is the output */
    ANY_INDICES = TAKES_INDICES | HAS_INDEX_SHAPE,
    EXPANDS = HAS_BORDERS | HAS_REPEATS | BROADCASTS
};

#define NO_SOURCE (-1)

/* Every index of the box is one element that goes from a source to an output. */
typedef struct {
    dims_t box;
    int src, dst; /* indices of the problem's tensors; NO_SOURCE writes zeros */
    view_t src_view, dst_view;
} move_t;

/* The arguments of the library's calls. */
typedef struct {
    prim_engine_t src_engine, dst_engine;
    prim_primitive_attr_t attr;
    int tensor_count, axis;
    const prim_dim_t *begin, *step, *before, *after, *repeats;
    prim_pad_mode_t pad_mode;
    bool has_pad_value;
    prim_index_mode_t index_mode;
    prim_tensor_t indices;                                     /* of a gather or a scatter */
    const prim_memory_desc_t *const *src_mds, *const *dst_mds; /* dst_mds may be NULL */
    const prim_tensor_t *srcs, *dsts;
} call_t;

typedef struct {
    const char *name;
    unsigned features;
    const char *default_dtag;
    /* Makes the problem's tensors, with the dims that the primitive sees, from the shapes written;
     * and counts its moves. */
    bool (*shape)(struct problem *problem, dims_t *shapes, int shape_count);
    move_t (*move)(const struct problem *problem, int index);
    prim_status_t (*create)(prim_primitive_desc_t *pd, const call_t *call);
    prim_status_t (*run_immediately)(prim_stream_t stream, const call_t *call);
} driver_t;

extern const driver_t drivers[];
extern const int driver_count;

/* The arguments that need no object of the library's. */
call_t create_call(const struct problem *problem);

/* NULL if there is none of that name. */
const driver_t *find_driver(const char *name);

#endif

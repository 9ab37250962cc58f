/* Seeded problems. They are generated as text, so each is its own reproducer. */
#ifndef BENCHDNN_BUILDER_H
#define BENCHDNN_BUILDER_H

#include "options.h"

#include <stdio.h>

/* The state of one problem while it is generated. */
typedef struct {
    uint64_t state;
    const uint8_t *next_byte, *end_byte; /* a fuzzer's input, in place of the state; or NULL */
    FILE *out;
    arena_t arena;
    const driver_t *driver;
    int tensor_count[2]; /* sources, outputs */
    dims_t *shapes[2];   /* likewise */
    /* Where a tensor is a table, `shapes` has the table's dims, and this what the primitive sees.
     */
    dims_t *visible_shapes[2];
    int axis;                  /* of a concat or a split, counted from the front */
    dims_t index_dims;         /* of a gather or a scatter */
    uint32_t *dst_table_masks; /* by output: the axes that indices select. NULL without any. */
    bool writes_zeros;         /* which rules out a sum and a dst zero point */
} builder_t;

/* Writes a valid problem's options and sets its shapes. */
typedef void (*generator_t)(builder_t *builder);

/* Anything that the library must accept, with a bias to the corners. */
void generate_hard_problem(builder_t *builder);
/* What models do, from 64 KiB to 64 MiB of traffic. */
void generate_realistic_problem(builder_t *builder);

/* The text of a seed's problem number `index`, which the caller frees. driver may be NULL. */
char *generate_from_seed(generator_t generator, uint64_t seed, int64_t index,
                         const driver_t *driver);

/* Likewise, with every choice taken from these bytes, so that a fuzzer can steer it. */
char *generate_from_bytes(generator_t generator, const uint8_t *bytes, size_t size);

/* ---- For the generators ---- */

/* From low to high, inclusive. */
int64_t generate_integer(builder_t *builder, int64_t low, int64_t high);
/* Likewise, with each power of two as likely as the next. low is 1 or more. */
int64_t generate_log_uniform(builder_t *builder, int64_t low, int64_t high);
bool generate_bool(builder_t *builder, int percent);
/* One of "a|b|c". */
const char *choose_word(builder_t *builder, const char *words);
/* Writes 0 to count - 1 in a random order. */
void generate_permutation(builder_t *builder, int count, int *order);

/* Empty for rank 0, which print_dims writes as `scalar`. */
const char *format_dims(builder_t *builder, const dims_t *dims);
void print_dims(builder_t *builder, const dims_t *dims);
/* Writes ` --name=DIMS`. */
void print_option(builder_t *builder, const char *name, const dims_t *dims);
/* Sets both sides to one tensor of these dims. */
void set_pair_shapes(builder_t *builder, const dims_t *src, const dims_t *dst);
/* Sets both sides to these shapes. */
void set_all_pair_shapes(builder_t *builder, int pair_count, const dims_t *shapes);
/* Writes a pad's options, and sets its shapes. */
void set_pad_shapes(builder_t *builder, const char *mode, const dims_t *src, const dims_t *before,
                    const dims_t *after);
/* Likewise for a tile. */
void set_tile_shapes(builder_t *builder, const dims_t *src, const dims_t *repeats);
/* Makes one tensor a table. The shapes are set already. */
void set_table_shape(builder_t *builder, side_id_t side, int index, const indexing_t *indexing);
/* Sets the shapes of a joined tensor and of its subtensors, which have these extents along the
 * axis. */
void set_subtensor_shapes(builder_t *builder, dims_t joined, int axis, int tensor_count,
                          const prim_dim_t *extents);

#endif

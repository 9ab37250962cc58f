/* What the host passes to a kernel: a table of 64-bit words, by value. Devices compile this too.
 *
 *     | header | job 0 | job 1 | ... | one entry for each job after the first |
 *
 * A job starts with prim_job_t, inside its family's structure. Fields named *_word count words from
 * there. The strides of source and dst count bytes, or nibbles for a 4-bit type; those of scales
 * and zero points count elements. */
#ifndef PRIM_GPU_KERNELS_JOB_H
#define PRIM_GPU_KERNELS_JOB_H

#include "common/index_value.h"
#include "common/scale_rule.h"

enum {
    PRIM_THREADS = 128, /* in a block */
    PRIM_VECTOR_BYTES = 16,
    PRIM_STEPS = 4,     /* vectors that a thread loads before its first store */
    PRIM_MAX_LANES = 8, /* of a vector that is converted */
    PRIM_TILE_LANES = 4,
    PRIM_SHARED_BYTES = 18 * 1024, /* with 1 KiB for the driver, 12 blocks fit a Hopper SM */

    /* Holds a job with 1,000 addresses. An H200's launch costs the host 0.7 us less with the small
     * table, and 1 us more with 16 KB. */
    PRIM_CUDA_TABLE_WORDS = 1064,
    PRIM_SMALL_TABLE_WORDS = 192,
    /* OpenCL promises 1 KiB, and takes buffers only as arguments of their own. There an address
     * is a buffer's number above an offset. */
    PRIM_OCL_BUFFERS = 24,
    PRIM_OCL_TABLE_WORDS = 128 - PRIM_OCL_BUFFERS,
    PRIM_BUFFER_SHIFT = 56
};

/* How threads map to elements. */
enum {
    PRIM_FAMILY_GENERAL,
    PRIM_FAMILY_ROWS,
    PRIM_FAMILY_TILES,    /* a copy kernel of this family also runs rows jobs */
    PRIM_FAMILY_SEGMENTS, /* runs in the tiles kernels */
    PRIM_FAMILY_GROUPS,
    PRIM_FAMILY_AUXILIARY
};

/* What happens to a thread's vectors between their loads and stores. */
enum {
    PRIM_PIPELINE_COPY,
    PRIM_PIPELINE_INDEXED_COPY, /* the rows kernels that convert always take indices */
    PRIM_PIPELINE_PER_VECTOR,   /* through f32; scales and zero points may differ between steps */
    PRIM_PIPELINE_PER_LANE,     /* through f32; they may differ between lanes, and beta works */
    PRIM_PIPELINE_WIDE          /* as the last, for 64-bit types and exact 32-bit sums */
};

/* X(name, family, pipeline, lanes in a vector, source bits, dst bits). A copy's lanes follow its
 * elements' size. These take every job of their family and pipeline, of any bits. */
#define PRIM_GENERIC_KERNELS(X)                                                                    \
    X(prim_rows_copy, PRIM_FAMILY_ROWS, PRIM_PIPELINE_COPY, 0, 0, 0)                               \
    X(prim_rows_copy_indexed, PRIM_FAMILY_ROWS, PRIM_PIPELINE_INDEXED_COPY, 0, 0, 0)               \
    X(prim_rows_per_vector_4, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 0, 0)                 \
    X(prim_rows_per_vector_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 0, 0)                 \
    X(prim_rows_per_lane_4, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 4, 0, 0)                     \
    X(prim_rows_per_lane_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 8, 0, 0)                     \
    X(prim_rows_wide, PRIM_FAMILY_ROWS, PRIM_PIPELINE_WIDE, 2, 0, 0)                               \
    X(prim_tiles_copy, PRIM_FAMILY_TILES, PRIM_PIPELINE_COPY, 0, 0, 0)                             \
    X(prim_tiles_per_vector, PRIM_FAMILY_TILES, PRIM_PIPELINE_PER_VECTOR, 4, 0, 0)                 \
    X(prim_tiles_per_lane, PRIM_FAMILY_TILES, PRIM_PIPELINE_PER_LANE, 4, 0, 0)                     \
    X(prim_tiles_wide, PRIM_FAMILY_TILES, PRIM_PIPELINE_WIDE, 2, 0, 0)                             \
    X(prim_groups_4, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 4, 0, 0)                        \
    X(prim_groups_8, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 8, 0, 0)                        \
    X(prim_general, PRIM_FAMILY_GENERAL, PRIM_PIPELINE_WIDE, 1, 0, 0)                              \
    X(prim_auxiliary, PRIM_FAMILY_AUXILIARY, PRIM_PIPELINE_WIDE, 1, 0, 0)

/* CUDA has faster versions for launches whose jobs are all aligned, and have those bits and no
 * beta. They take a third to a half fewer instructions. */
#define PRIM_ALIGNED_KERNELS(X)                                                                    \
    X(prim_rows_copy_aligned, PRIM_FAMILY_ROWS, PRIM_PIPELINE_COPY, 0, 64, 64)                     \
    X(prim_rows_per_vector_32_to_32, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 32, 32)        \
    X(prim_rows_per_vector_32_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 32, 16)        \
    X(prim_rows_per_vector_32_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 32, 8)          \
    X(prim_rows_per_vector_16_to_32, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 16, 32)        \
    X(prim_rows_per_vector_16_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 16, 16)        \
    X(prim_rows_per_vector_16_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 16, 8)          \
    X(prim_rows_per_vector_16_to_4, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 16, 4)          \
    X(prim_rows_per_vector_8_to_32, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 8, 32)          \
    X(prim_rows_per_vector_8_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 8, 16)          \
    X(prim_rows_per_vector_8_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 8, 8)            \
    X(prim_rows_per_vector_8_to_4, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 8, 4)            \
    X(prim_rows_per_vector_4_to_32, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 4, 4, 32)          \
    X(prim_rows_per_vector_4_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 4, 16)          \
    X(prim_rows_per_vector_4_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 4, 8)            \
    X(prim_rows_per_vector_4_to_4, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_VECTOR, 8, 4, 4)            \
    X(prim_rows_per_lane_16_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 8, 16, 8)              \
    X(prim_rows_per_lane_8_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 8, 8, 16)              \
    X(prim_rows_per_lane_4_to_16, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 8, 4, 16)              \
    X(prim_rows_per_lane_4_to_8, PRIM_FAMILY_ROWS, PRIM_PIPELINE_PER_LANE, 8, 4, 8)                \
    X(prim_groups_per_vector_32_to_8, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 4, 32, 8)      \
    X(prim_groups_per_vector_16_to_8, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 8, 16, 8)      \
    X(prim_groups_per_vector_16_to_4, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 8, 16, 4)      \
    X(prim_short_groups_16_to_4, PRIM_FAMILY_GROUPS, PRIM_PIPELINE_PER_VECTOR, 4, 16, 4)

#define PRIM_KERNELS(X)                                                                            \
    PRIM_GENERIC_KERNELS(X)                                                                        \
    X(prim_rows_copy_small, PRIM_FAMILY_ROWS, PRIM_PIPELINE_COPY, PRIM_HAS_SMALL_TABLE, 0, 0)      \
    PRIM_ALIGNED_KERNELS(X)

/* In place of a copy kernel's lanes. CUDA only. */
enum { PRIM_HAS_SMALL_TABLE = -1 };

/* Constants of a kernel. */
typedef struct {
    int pipeline, lane_count;
    int bits[2]; /* by side; 0 unless it is one of PRIM_ALIGNED_KERNELS */
} prim_variant_t;

PRIM_INLINE bool prim_is_aligned_variant(prim_variant_t variant) {
    return variant.bits[PRIM_SRC] != 0;
}

/* An aligned kernel has zero points, and dst scales, only on a side of up to 8 bits. */
PRIM_INLINE bool prim_variant_takes(prim_variant_t variant, int operand) {
    return operand <= PRIM_SRC_SCALES || variant.bits[operand % 2] <= 8;
}

/* Of the aligned kernels, those that write a quantized KV cache take dst indices. */
PRIM_INLINE bool prim_variant_takes_indices(prim_variant_t variant, int side) {
    if (!prim_is_aligned_variant(variant)) return variant.pipeline != PRIM_PIPELINE_COPY;
    return side == PRIM_DST && variant.pipeline == PRIM_PIPELINE_PER_VECTOR &&
           variant.bits[PRIM_SRC] == 16 && variant.bits[PRIM_DST] == 8;
}

/* The table's first word. An entry has its job's word in the high half, and its first block in the
 * low half. */
typedef struct {
    uint8_t entry_count;
    uint8_t releases_next_launch; /* see cuda/dialect.h */
    uint16_t entry_word;
    uint32_t block_count;
} prim_table_header_t;

/* ---- Loops ---- */

/* For x below 2^31, x / divisor is the high word of 2 * x * multiplier, shifted. */
typedef struct {
    uint32_t multiplier, shift;
} prim_divisor_t;

/* A thread's slot is a number in the mixed radix of a job's loops. Whatever is linear in the loop
 * indices is a sum over the loops of (slot / the inner loops' extents) * coefficient, with wrapping
 * arithmetic. That needs no remainder, and the divisions are independent. */
typedef struct {
    uint32_t multiplier;
    uint16_t shift;
    uint16_t tensor; /* the index into address lists */
    int64_t offset[2];
    uint32_t step_index, lane_index; /* the indices in the loops that steps and lanes follow */
} prim_term_t;

/* A thread takes `count` steps, and one more if its step index is below `remainder`. */
typedef struct {
    uint32_t count, remainder;
    int64_t stride[2];
} prim_steps_t;

/* ---- Every job ---- */

/* Bits of list_mask, after one for each operand. */
enum { PRIM_SRC_INDICES = PRIM_OPERANDS, PRIM_DST_INDICES, PRIM_DUPLICATE_TABLE };

enum {
    PRIM_JOB_IS_RAGGED = 1,          /* rows: some vectors have lanes outside their loop */
    PRIM_JOB_MERGES_ZERO_POINTS = 2, /* an exact integer move, whose zero points may cancel */

    PRIM_JOB_ROUNDS_TO_ODD = 4, /* 32-bit integers to bf16, which must round only once */
    PRIM_JOB_HAS_BETA = 8,
    PRIM_JOB_IS_ALIGNED = 16 /* rows: both sides have whole, aligned vectors */
};

typedef struct {
    prim_conversion_t conversion;
    uint8_t family, flags;
    uint16_t list_mask; /* the operands whose address is the word of a list, with one per tensor */
    uint16_t parameter_word, index_word; /* 0 for none */
    uint8_t term_count;
    uint8_t odd_nibble_mask; /* the operands that start in the high half of a byte */
    uint8_t bits[2];         /* of an element, by side */
    uint64_t address[2];
} prim_job_t;

enum { PRIM_PARAMETERS = PRIM_OPERANDS - PRIM_SRC_SCALES };

typedef struct {
    prim_divisor_t divisor;
    int32_t offset[PRIM_PARAMETERS];
} prim_parameter_term_t;

/* Scales and zero points, by operand from PRIM_SRC_SCALES on. The terms follow. */
typedef struct {
    uint64_t address[PRIM_PARAMETERS];
    int32_t lane_stride[PRIM_PARAMETERS], step_stride[PRIM_PARAMETERS];
    uint16_t block_term_count, slot_term_count; /* of a tile's number, and of a thread's slot */
    uint8_t bits[PRIM_PARAMETERS];
} prim_parameters_t;

/* ---- Rows ---- */

enum {
    PRIM_ACCESS_NONE,      /* there is no source */
    PRIM_ACCESS_VECTOR,    /* one aligned access for each vector */
    PRIM_ACCESS_SHIFTED,   /* aligned 32-bit loads, shifted into place */
    PRIM_ACCESS_BROADCAST, /* one element for all lanes */
    PRIM_ACCESS_PAIRS,     /* an 8-bit dst: one access for each two lanes */
    PRIM_ACCESS_LANES      /* one access for each lane */
};

/* The terms follow. A step's lane index is the slot's + step * lane_index_step. In a run of dst,
 * lane j exists if that index + j is below lane_extent. Lanes that are far apart have a
 * min_lane_count, and one more exists if the index is below lane_extent. */
typedef struct {
    prim_job_t job;
    uint32_t slot_count;
    uint8_t access[2];
    uint16_t margin; /* elements at each end of a run, where shifted loads would overrun it */
    prim_steps_t steps;
    uint32_t lane_extent, lane_index_step, min_lane_count;
    uint8_t realign_mask;  /* each vector of dst moves down by these bits of its address */
    uint8_t element_shift; /* log2 of a dst element's bits */
    uint16_t groups_word;
    int64_t lane_stride[2];
} prim_rows_job_t;

/* ---- Tiles ---- */

/* One direction of the transfer between global memory (side 0 of its strides) and a tile in shared
 * memory (side 1). A global access has `lane_count` lanes of `unit` bytes, which shared memory
 * holds apart. */
typedef struct {
    uint16_t slot_count, term_word;
    uint8_t term_count, slot_elements; /* the terms count elements, not slots */
    uint8_t unit, lane_count;
    int32_t lane_stride;       /* in shared memory */
    uint16_t has_uneven_lanes; /* they cross loops or rows, so each is located on its own */
    uint16_t access;           /* of a conversion's stores */
    prim_steps_t steps;
} prim_phase_t;

/* The terms that lead from a block's number to its tile follow. */
typedef struct {
    prim_job_t job;
    prim_phase_t phase[2]; /* by side */
    uint32_t origin;       /* where element 0 lies in shared memory */
    uint32_t unused;
} prim_tiles_job_t;

/* Adjacent columns of a tile: a narrow tensor, or a strip of the joined one. */
typedef struct {
    uint32_t multiplier; /* of a divisor for `width`, with no shift */
    uint16_t first_column, width;
    int32_t row_stride, column_stride;
    int64_t plane_stride;
    uint64_t address; /* PRIM_ZERO_SEGMENT for zeros */
} prim_segment_t;

#define PRIM_ZERO_SEGMENT (~(uint64_t)0)

/* The strips follow, then the narrow tensors, then for each strip and for the end the number of its
 * first narrow tensor, as uint16_t. A block takes a band of tile_rows rows of one strip in one
 * plane. The phases' slots cover 2^row_shift rows, and have neither terms nor steps. */
typedef struct {
    prim_job_t job;
    prim_phase_t phase[2];
    prim_divisor_t strip_divisor, plane_divisor; /* of a block's number */
    uint32_t row_count, bands_per_plane;
    uint16_t tile_rows, segment_count;
    uint8_t strip_count, joined_side;
    uint8_t row_shift[2]; /* by side */
} prim_segments_job_t;

/* ---- General ---- */

/* Which elements of a 4-bit dst a job writes. A job that reduces writes value ranges instead. */
enum { PRIM_LOW_NIBBLES, PRIM_HIGH_NIBBLES, PRIM_NIBBLE_PAIRS, PRIM_REDUCES };

/* Each term is a divisor, and an offset in elements for two operands, or with parameters all. */
typedef struct {
    prim_job_t job;
    uint32_t element_count, mode;
} prim_general_job_t;

/* ---- Groups ---- */

/* Part of a rows job whose first loops run within a quantization group. A team of threads
 * takes chunk_count * team size consecutive slots of one group, which is one part of it. */
typedef struct {
    prim_scale_formula_t formula;
    prim_divisor_t group_divisor; /* of a team's number, to give its part */
    uint32_t group_count, team_count, slots_per_group, chunk_count;
    uint16_t team_shift;
    uint16_t only_reduces; /* into value ranges, at the dst scales' address */
} prim_groups_t;

/* ---- Indices ---- */

/* As prim_offset_term_t, for numbers below 2^31; a multiplier of 0 divides any number by 1. */
typedef struct {
    prim_divisor_t divisor;
    uint64_t modulus, stride;
} prim_map_term_t;

typedef struct {
    uint16_t word, term_count;
} prim_map_t;

typedef struct {
    uint64_t address;
    int64_t row_count;
    uint32_t index_count;                             /* 0 where the side has no indices */
    uint32_t arg;                                     /* of the first table, for errors */
    prim_map_t number_by_position, element_by_number; /* with no terms, the identity */
    uint32_t is_s64, mode;
} prim_index_tensor_t;

enum { PRIM_NO_DEVICE_ERROR, PRIM_INDEX_OUT_OF_RANGE, PRIM_ROW_READ_AND_WRITTEN };

/* What a stream's next wait reports. A kernel claims `kind` atomically, while it is 0. */
typedef struct {
    uint32_t kind;
    uint32_t arg;     /* the id of the table */
    int64_t position; /* within the indices */
    int64_t value;
    int64_t limit; /* the table's row count */
} prim_error_record_t;

/* The duplicate table: 2^hash_bits cells that hold 1 + the last number of a row, or 0. With beta,
 * a link for each number follows, and then two buffers for sorting the numbers. */
enum { PRIM_LINK_IS_FIRST = 1 << 30, PRIM_MAX_INDICES = PRIM_LINK_IS_FIRST - 2 };

typedef struct {
    prim_index_tensor_t tensor[2];
    uint64_t duplicate_table, error_record;
    prim_divisor_t position_divisor[2]; /* of a slot, to give its position and what is outside it */
    uint32_t position_count, first_position;
    uint32_t positions_per_number; /* of dst's indices */
    uint8_t checks_duplicates, shares_table;
    uint8_t hash_bits; /* 0 where there is no table, and threads scan the indices */
    /* The sides whose offset is a stride times the row or, with no indices, the position. */
    uint8_t linear_mask;
    int64_t linear_stride[2];
    prim_map_t by_position[PRIM_OPERANDS], by_row[PRIM_OPERANDS];
} prim_indexing_t;

/* ---- Auxiliary ---- */

enum {
    PRIM_CLEAR_WORDS,
    PRIM_HASH_INDICES,
    PRIM_SORT_INDICES,
    PRIM_LINK_INDICES,
    PRIM_STORE_SCALES,
    PRIM_SUM_WEIGHTS
};

/* One thread for each item. Index tasks have a prim_indexing_t, and the others one of the two
 * structures below after this. */
typedef struct {
    prim_job_t job;
    uint32_t item_count;
    uint16_t task;
    uint16_t pass; /* of the sort; or the nibbles of 4-bit zero points to store */
} prim_auxiliary_job_t;

/* The source is the value ranges. The maps are for the scales, then the zero points. */
typedef struct {
    prim_scale_formula_t formula;
    prim_map_t by_group[2], by_row[2], index_number_by_group;
} prim_scale_stores_t;

/* The source is the weights, and dst the sums. The maps give offsets in elements. */
typedef struct {
    prim_map_t weight_by_sum, weight_by_term, sum_by_sum;
    int32_t factor;
    uint32_t sum_count, term_count, terms_per_item, unused;
} prim_weight_sums_t;

#define PRIM_WORDS(type) ((int)(sizeof(type) / sizeof(uint64_t)))

#endif

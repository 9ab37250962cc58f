/* Building memory descriptors, and what follows from their layout. */
#include "common/memory_desc.h"

#include "common/error.h"
#include "common/integer.h"

#include <inttypes.h>
#include <stdckdint.h>

prim_status_t prim_md_start(prim_memory_desc_t *md, int ndims, const prim_dim_t *dims,
                            prim_data_type_t type) {
    if (ndims < 0 || ndims > PRIM_MAX_NDIMS)
        return PRIM_INVALID("memory descriptor: ndims %d is outside 0 to %d", ndims,
                            PRIM_MAX_NDIMS);
    if (ndims > 0) PRIM_REQUIRE("memory descriptor", dims);
    if (!prim_data_type_get_name(type))
        return PRIM_INVALID("memory descriptor: type %d is not a data type", (int)type);
    static const prim_memory_desc_t blank = {.private_layout.kind = PRIM_LAYOUT_STRIDED};
    *md = blank;
    md->ndims = ndims;
    md->data_type = type;
    for (int d = 0; d < ndims; d++) {
        if (dims[d] < 0)
            return PRIM_INVALID("memory descriptor: dims[%d] is negative (%" PRId64 ")", d,
                                dims[d]);
        md->dims[d] = dims[d];
    }
    return PRIM_SUCCESS;
}

static prim_status_t report_overflow(const prim_memory_desc_t *md) {
    return PRIM_INVALID("memory descriptor: the size or an offset of %s %s overflows the limit of "
                        "2^58 bytes",
                        prim_data_type_get_name(md->data_type),
                        prim_dims_get_label(md->ndims, md->dims).chars);
}

prim_dim_t prim_md_block_size(const prim_memory_desc_t *md, int d) {
    const prim_layout_t *layout = &md->private_layout;
    prim_dim_t size = 1;
    for (int b = 0; b < layout->nblocks; b++)
        if (layout->block_dims[b] == d) size *= layout->block_sizes[b];
    return size;
}

/* The product of all inner blocks, which prim_md_add_block() keeps below 2^31. */
static prim_dim_t get_block_volume(const prim_memory_desc_t *md) {
    prim_dim_t volume = 1;
    for (int b = 0; b < md->private_layout.nblocks; b++)
        volume *= md->private_layout.block_sizes[b];
    return volume;
}

prim_status_t prim_md_add_block(prim_memory_desc_t *md, int d, prim_dim_t size) {
    prim_layout_t *layout = &md->private_layout;
    if (size == 1) return PRIM_SUCCESS;
    if (layout->nblocks == PRIM_MAX_BLOCKS)
        return PRIM_INVALID("the layout has more than %d blocks", PRIM_MAX_BLOCKS);
    if (size > INT32_MAX / get_block_volume(md))
        return PRIM_INVALID("with a block of %" PRId64 ", the blocks exceed %d elements", size,
                            INT32_MAX);
    layout->block_dims[layout->nblocks] = (uint8_t)d;
    layout->block_sizes[layout->nblocks++] = (int32_t)size;
    return PRIM_SUCCESS;
}

static prim_dim_t get_outer_extent(const prim_memory_desc_t *md, int d) {
    if (md->private_layout.nblocks == 0) return md->dims[d];
    return prim_ceil_div(md->dims[d], prim_md_block_size(md, d));
}

prim_dim_t prim_md_padded_dim(const prim_memory_desc_t *md, int d) {
    const prim_layout_t *layout = &md->private_layout;
    if (layout->nblocks == 0 || layout->shared_block_mask >> d & 1) return md->dims[d];
    return prim_round_up(md->dims[d], prim_md_block_size(md, d));
}

void prim_md_get_axis(const prim_memory_desc_t *md, int d, prim_axis_t *axis) {
    const prim_layout_t *layout = &md->private_layout;
    axis->nblocks = 0;
    axis->stride = layout->strides[d];
    for (int b = 0; b < layout->nblocks; b++) {
        const prim_dim_t size = layout->block_sizes[b];
        for (int outer = 0; outer < axis->nblocks; outer++)
            axis->blocks[outer].stride *= size;
        if (layout->block_dims[b] == d) axis->blocks[axis->nblocks++] = (prim_level_t){size, 1};
    }
}

prim_status_t prim_md_set_dense_strides(prim_memory_desc_t *md, const int *order) {
    md->private_layout.kind = PRIM_LAYOUT_NESTED;
    md->private_layout.spare_nibble = true;
    prim_dim_t stride = get_block_volume(md);
    for (int i = md->ndims - 1; i >= 0; i--) {
        const int d = order ? order[i] : i;
        md->private_layout.strides[d] = stride;
        if (ckd_mul(&stride, stride, prim_max(get_outer_extent(md, d), 1)))
            return report_overflow(md);
    }
    return PRIM_SUCCESS;
}

/* The minimal levels, innermost first, that address the dimension's elements and padding. The last
 * one's size is set to 0: the extent implies it. */
static int get_canonical_levels(const prim_memory_desc_t *md, int d, prim_level_t *levels) {
    prim_axis_t axis;
    prim_md_get_axis(md, d, &axis);
    int count = 0;
    prim_dim_t remaining = prim_md_padded_dim(md, d);
    for (int b = axis.nblocks - 1; remaining > 1; b--) {
        const prim_level_t level = b >= 0 ? axis.blocks[b] : (prim_level_t){1, axis.stride};
        if (count > 0 && level.stride == levels[count - 1].size * levels[count - 1].stride)
            levels[count - 1].size *= level.size;
        else
            levels[count++] = level;
        remaining = b >= 0 ? prim_ceil_div(remaining, level.size) : 1;
    }
    if (count > 0) levels[count - 1].size = 0;
    return count;
}

static uint64_t mix_hash(uint64_t hash, prim_dim_t word) {
    hash = (hash ^ (uint64_t)word) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}

/* A fingerprint, from bit 0: the dims, 5 bits of type, 4 of rank, one for the spare nibble, and in
 * bit 63 the mark of exactness. */
constexpr int PACKED_DIMS_BITS = 52;
constexpr int MAX_PACKED_NDIMS = 8;

/* An injective encoding of a row-major descriptor at offset 0 whose dims fit; otherwise 0. These
 * are the small tensors that come in thousands, which one comparison then checks exactly. */
PRIM_INLINE uint64_t pack_fingerprint(const prim_memory_desc_t *md, const prim_dim_t *strides) {
    static const uint8_t bits_by_ndims[MAX_PACKED_NDIMS + 1] = {0, 52, 26, 17, 13, 10, 8, 7, 6};
    if (md->ndims > MAX_PACKED_NDIMS || md->private_layout.offset != 0) return 0;
    const int bits_per_dim = bits_by_ndims[md->ndims];
    uint64_t packed = 0, used_bits = 0, dense_stride = 1;
    for (int d = md->ndims - 1; d >= 0; d--) {
        const uint64_t extent = (uint64_t)md->dims[d];
        if ((uint64_t)strides[d] != dense_stride && extent != 1) return 0;
        dense_stride *= extent;
        used_bits |= extent;
        packed = packed << bits_per_dim | extent;
    }
    if (used_bits >> bits_per_dim) return 0;
    const uint64_t header = md->data_type | md->ndims << 5 | prim_md_has_spare_nibble(md) << 9;
    return (uint64_t)1 << 63 | header << PACKED_DIMS_BITS | packed;
}

/* strides: of each dimension's outermost level. */
PRIM_INLINE uint64_t hash_fingerprint(const prim_memory_desc_t *md, const prim_dim_t *strides,
                                      uint64_t hash) {
    const bool has_elements = !prim_md_is_empty(md);
    hash = mix_hash(hash, md->data_type | md->ndims << 8 | prim_md_is_any(md) << 16 |
                              prim_md_has_spare_nibble(md) << 17);
    if (has_elements) hash = mix_hash(hash, md->private_layout.offset);
    for (int d = 0; d < md->ndims; d++) {
        hash = mix_hash(hash, md->dims[d]);
        if (has_elements && md->dims[d] > 1) hash = mix_hash(hash, strides[d]);
    }
    return hash >> 1;
}

/* Blocks that change no address give the fingerprint of the equal plain descriptor. */
static uint64_t compute_blocked_fingerprint(const prim_memory_desc_t *md) {
    prim_dim_t strides[PRIM_MAX_NDIMS];
    uint64_t hash = 0;
    bool is_plain = true;
    for (int d = 0; d < md->ndims; d++) {
        prim_level_t levels[PRIM_MAX_BLOCKS + 1];
        const int count = get_canonical_levels(md, d, levels);
        const prim_dim_t padded = prim_md_padded_dim(md, d);
        strides[d] = count > 0 ? levels[count - 1].stride : 0;
        if (count <= 1 && padded == md->dims[d]) continue;
        is_plain = false;
        hash = mix_hash(hash, padded);
        for (int l = 0; l < count; l++)
            hash = mix_hash(mix_hash(hash, levels[l].size), levels[l].stride);
    }
    const uint64_t packed = is_plain ? pack_fingerprint(md, strides) : 0;
    return packed ? packed : hash_fingerprint(md, strides, hash);
}

/* Depends only on what prim_md_is_equal() compares. */
static uint64_t compute_fingerprint(const prim_memory_desc_t *md) {
    const prim_layout_t *layout = &md->private_layout;
    if (!prim_md_is_empty(md)) {
        if (layout->nblocks > 0) return compute_blocked_fingerprint(md);
        const uint64_t packed = pack_fingerprint(md, layout->strides);
        if (packed) return packed;
    }
    return hash_fingerprint(md, layout->strides, 0);
}

/* Grows [first, last] by one dimension; false on overflow. */
static bool extend_span(const prim_memory_desc_t *md, int d, prim_dim_t *first, prim_dim_t *last) {
    const prim_dim_t stride = md->private_layout.strides[d];
    prim_dim_t distance;
    if (ckd_mul(&distance, get_outer_extent(md, d) - 1, stride)) return false;
    prim_dim_t *side = stride < 0 ? first : last;
    if (ckd_add(side, *side, distance)) return false;
    if (md->private_layout.nblocks == 0) return true;
    prim_axis_t inner;
    prim_md_get_axis(md, d, &inner);
    inner.stride = 0;
    return !ckd_add(last, *last, prim_axis_offset(&inner, prim_md_padded_dim(md, d) - 1));
}

prim_status_t prim_md_finalize(prim_memory_desc_t *md) {
    prim_layout_t *layout = &md->private_layout;
    const prim_dim_t limit = PRIM_MAX_BYTES * 8 >> __builtin_ctz(prim_type_bits(md->data_type));
    prim_dim_t volume = 1, first = layout->offset, last = layout->offset;
    bool has_elements = !prim_md_is_any(md);
    for (int d = 0; d < md->ndims; d++) {
        has_elements &= md->dims[d] > 0;
        if (md->dims[d] > limit || ckd_mul(&volume, volume, prim_max(prim_md_padded_dim(md, d), 1)))
            return report_overflow(md);
    }
    for (int d = 0; has_elements && d < md->ndims; d++)
        if (!extend_span(md, d, &first, &last)) return report_overflow(md);
    if (first < -limit || last >= limit || (has_elements && volume > limit))
        return report_overflow(md);
    layout->first = has_elements ? first : 0;
    layout->end = has_elements ? last + 1 : 0;
    layout->fingerprint = compute_fingerprint(md);
    return PRIM_SUCCESS;
}

/* Enough for compute_fingerprint() to run safely on arbitrary bytes. */
static bool is_well_formed(const prim_memory_desc_t *md) {
    const prim_layout_t *layout = &md->private_layout;
    if (md->ndims < 0 || md->ndims > PRIM_MAX_NDIMS || layout->nblocks > PRIM_MAX_BLOCKS ||
        md->data_type < PRIM_F64 || md->data_type > PRIM_E8M0)
        return false;
    if (layout->nblocks == 0) return true;
    prim_dim_t volume = 1;
    for (int b = 0; b < layout->nblocks; b++)
        if (layout->block_sizes[b] < 2 || (volume *= layout->block_sizes[b]) > INT32_MAX)
            return false;
    for (int d = 0; d < md->ndims; d++)
        if (md->dims[d] < 0 || md->dims[d] > 2 * PRIM_MAX_BYTES) return false;
    return true;
}

prim_status_t prim_md_check(const prim_memory_desc_t *md) {
    if (!md) return PRIM_INVALID("the memory descriptor is NULL");
    if (!is_well_formed(md) || md->private_layout.fingerprint != compute_fingerprint(md))
        return PRIM_INVALID("the memory descriptor is uninitialized or was edited by hand");
    return PRIM_SUCCESS;
}

prim_status_t prim_md_check_laid_out(const prim_memory_desc_t *md) {
    PRIM_TRY(prim_md_check(md));
    if (prim_md_is_any(md))
        return PRIM_INVALID("the memory descriptor %s %s any needs a definite layout",
                            prim_data_type_get_name(md->data_type),
                            prim_dims_get_label(md->ndims, md->dims).chars);
    return PRIM_SUCCESS;
}

static bool have_equal_levels(const prim_memory_desc_t *a, const prim_memory_desc_t *b) {
    for (int d = 0; d < a->ndims; d++) {
        prim_level_t a_levels[PRIM_MAX_BLOCKS + 1], b_levels[PRIM_MAX_BLOCKS + 1];
        const int count = get_canonical_levels(a, d, a_levels);
        if (count != get_canonical_levels(b, d, b_levels) ||
            memcmp(a_levels, b_levels, (size_t)count * sizeof *a_levels) != 0 ||
            prim_md_padded_dim(a, d) != prim_md_padded_dim(b, d))
            return false;
    }
    return true;
}

static bool have_same_blocks(const prim_layout_t *a, const prim_layout_t *b) {
    if (a->nblocks != b->nblocks || a->shared_block_mask != b->shared_block_mask) return false;
    for (int i = 0; i < a->nblocks; i++)
        if (a->block_dims[i] != b->block_dims[i] || a->block_sizes[i] != b->block_sizes[i])
            return false;
    return true;
}

bool prim_md_is_equal(const prim_memory_desc_t *a, const prim_memory_desc_t *b) {
    const prim_layout_t *a_layout = &a->private_layout, *b_layout = &b->private_layout;
    if (a->ndims != b->ndims || a->data_type != b->data_type) return false;
    bool have_same_strides = true;
    for (int d = 0; d < a->ndims; d++) {
        if (a->dims[d] != b->dims[d]) return false;
        have_same_strides &= a_layout->strides[d] == b_layout->strides[d];
    }
    if (prim_md_is_empty(a) || prim_md_is_empty(b)) return prim_md_is_any(a) == prim_md_is_any(b);
    return a_layout->offset == b_layout->offset &&
           prim_md_has_spare_nibble(a) == prim_md_has_spare_nibble(b) &&
           ((have_same_strides && have_same_blocks(a_layout, b_layout)) || have_equal_levels(a, b));
}

static uint64_t get_stride_magnitude(const prim_memory_desc_t *md, int d) {
    const prim_dim_t stride = md->private_layout.strides[d];
    return stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
}

/* Strides tie next to a dimension of extent 1, which then goes inside: NHWC with one channel. */
static bool is_outer_to(const prim_memory_desc_t *md, int d, int other) {
    if (get_stride_magnitude(md, d) != get_stride_magnitude(md, other))
        return get_stride_magnitude(md, d) > get_stride_magnitude(md, other);
    return get_outer_extent(md, d) > get_outer_extent(md, other);
}

void prim_md_get_order(const prim_memory_desc_t *md, int *order) {
    for (int d = 0; d < md->ndims; d++) {
        int index = d;
        for (; index > 0 && is_outer_to(md, d, order[index - 1]); index--)
            order[index] = order[index - 1];
        order[index] = d;
    }
}

prim_status_t prim_md_lay_out_like(prim_memory_desc_t *md, const prim_memory_desc_t *model) {
    prim_layout_t *layout = &md->private_layout;
    *layout = (prim_layout_t){.kind = PRIM_LAYOUT_STRIDED};
    int order[PRIM_MAX_NDIMS] = {};
    if (model) {
        const prim_layout_t *blocks = &model->private_layout;
        layout->nblocks = blocks->nblocks;
        memcpy(layout->block_dims, blocks->block_dims, sizeof layout->block_dims);
        memcpy(layout->block_sizes, blocks->block_sizes, sizeof layout->block_sizes);
        prim_md_get_order(model, order);
    }
    PRIM_TRY(prim_md_set_dense_strides(md, model ? order : NULL));
    return prim_md_finalize(md);
}

prim_dim_t prim_md_count_elements(const prim_memory_desc_t *md) {
    prim_dim_t count = 1;
    for (int d = 0; d < md->ndims; d++)
        count *= md->dims[d];
    return count;
}

bool prim_md_is_row_major(const prim_memory_desc_t *md) {
    prim_dim_t stride = 1;
    for (int d = md->ndims - 1; d >= 0; stride *= md->dims[d--])
        if (md->dims[d] > 1 && md->private_layout.strides[d] != stride) return false;
    return md->private_layout.nblocks == 0;
}

bool prim_md_strides_nest(const prim_memory_desc_t *md) {
    if (md->private_layout.kind == PRIM_LAYOUT_NESTED || prim_md_is_empty(md) ||
        prim_md_is_row_major(md))
        return true;
    int order[PRIM_MAX_NDIMS] = {};
    prim_md_get_order(md, order);
    prim_dim_t span = get_block_volume(md);
    for (int i = md->ndims - 1; i >= 0; i--) {
        const int d = order[i];
        const prim_dim_t extent = get_outer_extent(md, d);
        if (extent == 1) continue;
        const prim_dim_t stride = prim_abs(md->private_layout.strides[d]);
        if (stride < span) return false;
        span += (extent - 1) * stride;
    }
    return true;
}

bool prim_md_is_dense(const prim_memory_desc_t *md) {
    prim_dim_t volume = 1;
    for (int d = 0; d < md->ndims; d++)
        volume *= prim_md_padded_dim(md, d);
    return volume == md->private_layout.end - md->private_layout.first;
}

bool prim_md_has_padding(const prim_memory_desc_t *md) {
    for (int d = 0; md->private_layout.nblocks > 0 && d < md->ndims; d++)
        if (prim_md_padded_dim(md, d) != md->dims[d]) return !prim_md_is_empty(md);
    return prim_md_has_spare_nibble(md);
}

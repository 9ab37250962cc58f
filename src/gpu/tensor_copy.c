#include "gpu/tensor_copy.h"

#include "common/error.h"
#include "common/footprint.h"
#include "common/integer.h"
#include "common/loop/nest.h"

/* The operands of the nests. Normalizing sorts the loops by the host's strides. */
enum { DEVICE = PRIM_SRC, HOST = PRIM_DST };

/* CUDA's limit. */
constexpr prim_dim_t MAX_PITCH_BYTES = INT32_MAX;

typedef struct {
    const prim_copy_t *base;
    prim_copy_visitor_t *visit;
    void *context;
    prim_dim_t max_gap;
    int type;
    prim_dim_t row_length; /* in elements */
    prim_loop_t row_loop;
} copier_t;

/* Rows whose strides are whole bytes, from the element offsets given. */
static prim_status_t visit_rows(const copier_t *copier, const prim_loop_t *rows,
                                prim_dim_t host_offset, prim_dim_t device_offset) {
    const int type = copier->type;
    const prim_dim_t host_end = host_offset + copier->row_length;
    const prim_dim_t first_byte = prim_bytes_floor(host_offset, type);
    const prim_dim_t host_pitch = prim_bytes_floor(rows->stride[HOST], type);
    const prim_dim_t device_pitch = prim_bytes_floor(rows->stride[DEVICE], type);
    const prim_dim_t row_bytes = prim_bytes_ceil(host_end, type) - first_byte;
    const bool is_pitched = prim_min(host_pitch, device_pitch) >= row_bytes &&
                            prim_max(host_pitch, device_pitch) <= MAX_PITCH_BYTES;
    const prim_dim_t rows_per_copy = is_pitched ? rows->extent : 1;
    prim_copy_t copy = *copier->base;
    copy.row_bytes = (size_t)row_bytes;
    copy.row_count = (size_t)rows_per_copy;
    copy.host_pitch = (size_t)host_pitch;
    copy.device_pitch = (size_t)device_pitch;
    copy.skips_first_nibble = prim_type_bits(type) == 4 && host_offset % 2 != 0;
    copy.skips_last_nibble = prim_type_bits(type) == 4 && host_end % 2 != 0;
    for (prim_dim_t row = 0; row < rows->extent; row += rows_per_copy) {
        copy.host = copier->base->host + first_byte + row * host_pitch;
        copy.offset =
            copier->base->offset + prim_bytes_floor(device_offset, type) + row * device_pitch;
        PRIM_TRY(copier->visit(copier->context, &copy));
    }
    return PRIM_SUCCESS;
}

/* With an odd stride of 4-bit elements, the even and the odd rows are separate copies. */
static prim_status_t visit_plane(const copier_t *copier, prim_dim_t host_offset,
                                 prim_dim_t device_offset) {
    const prim_loop_t *loop = &copier->row_loop;
    const int step = prim_type_bits(copier->type) == 4 && loop->stride[HOST] % 2 != 0 ? 2 : 1;
    for (int row = 0; row < step; row++) {
        const prim_loop_t rows = {
            .extent = prim_ceil_div(loop->extent - row, step),
            .stride = {[DEVICE] = loop->stride[DEVICE] * step, [HOST] = loop->stride[HOST] * step}};
        PRIM_TRY(visit_rows(copier, &rows, host_offset + row * loop->stride[HOST],
                            device_offset + row * loop->stride[DEVICE]));
    }
    return PRIM_SUCCESS;
}

static prim_status_t visit_loops(const copier_t *copier, const prim_loop_t *loops, int loop_count,
                                 prim_dim_t host_offset, prim_dim_t device_offset) {
    if (loop_count == 0) return visit_plane(copier, host_offset, device_offset);
    const prim_loop_t *loop = &loops[loop_count - 1];
    for (prim_dim_t i = 0; i < loop->extent; i++)
        PRIM_TRY(visit_loops(copier, loops, loop_count - 1, host_offset + i * loop->stride[HOST],
                             device_offset + i * loop->stride[DEVICE]));
    return PRIM_SUCCESS;
}

/* The inner loops form a row. The longest other loop counts rows, which gives the fewest copies. */
static prim_status_t visit_nest(void *context, prim_nest_t *nest) {
    copier_t *copier = context;
    copier->row_length = 1;
    copier->row_loop = (prim_loop_t){.extent = 1};
    int outer_count = 0;
    for (int l = 0; l < nest->loop_count; l++) {
        prim_loop_t loop = nest->loops[l];
        const prim_dim_t stride = loop.stride[HOST];
        if (stride == loop.stride[DEVICE] && stride - copier->row_length <= copier->max_gap) {
            copier->row_length += (loop.extent - 1) * stride;
            continue;
        }
        if (loop.extent > copier->row_loop.extent &&
            prim_bytes_floor(stride, copier->type) <= MAX_PITCH_BYTES) {
            const prim_loop_t shorter = copier->row_loop;
            copier->row_loop = loop;
            loop = shorter;
        }
        nest->loops[outer_count++] = loop;
    }
    return visit_loops(copier, nest->loops, outer_count, nest->offset[HOST], nest->offset[DEVICE]);
}

prim_status_t prim_visit_tensor_copies(const prim_copy_t *base, const prim_memory_desc_t *host_md,
                                       const prim_memory_desc_t *device_md, prim_dim_t max_gap,
                                       prim_copy_visitor_t *visit, void *context) {
    prim_slot_t slots[] = {[DEVICE] = {.md = device_md, .type = device_md->data_type},
                           [HOST] = {.md = host_md, .type = host_md->data_type}};
    const prim_problem_t problem = {
        .count = {1, 1}, .tensor_count = 2, .slot_count = 2, .slots = slots};
    prim_dim_t extents[PRIM_MAX_NDIMS];
    for (int d = 0; d < host_md->ndims; d++)
        extents[d] = prim_md_padded_dim(host_md, d);
    const prim_move_t move = {
        .ndims = host_md->ndims,
        .extents = extents,
        .window = {{.tensor = DEVICE, .axis = -1}, {.tensor = HOST, .axis = -1}}};
    prim_box_t box;
    prim_box_of_move(&problem, &move, &box);
    copier_t copier = {.base = base,
                       .visit = visit,
                       .context = context,
                       .max_gap = max_gap,
                       .type = host_md->data_type};
    return prim_box_visit_nests(&box, visit_nest, &copier);
}

prim_status_t prim_enqueue_copy(void *context, const prim_copy_t *copy) {
    prim_stream_t stream = context;
    prim_gpu_t *gpu = stream->engine->state;
    return gpu->copy(gpu, stream, copy);
}

bool prim_md_has_partial_bytes(const prim_memory_desc_t *md) {
    if (prim_type_bits(md->data_type) != 4) return false;
    prim_footprint_t footprint;
    prim_footprint_init(&footprint, md, 0, 0);
    return md->private_layout.shared_block_mask || prim_footprint_has_partial_bytes(&footprint);
}

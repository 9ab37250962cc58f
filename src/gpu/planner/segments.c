/* Jobs that move narrow tensors of different widths into, or out of, the rows of a joined tensor.
 * They pass through shared memory together, so that both sides are accessed in whole sectors. */
#include "common/error.h"
#include "gpu/planner/strategies.h"

/* A tile's rows are a multiple of this, so that a dense tensor's accesses never straddle tiles. */
constexpr int ROW_MULTIPLE = PRIM_VECTOR_BYTES;
constexpr int MAX_STRIP_BYTES = 1024;
constexpr int MIN_ROWS = 8;
constexpr int MAX_SEGMENTS = 240;

typedef struct {
    const prim_nest_t *model; /* the first nest */
    int joined_side;
    bool has_partial_sectors;
} filter_context_t;

static bool has_models_parameters(const prim_nest_t *nest, const prim_nest_t *model) {
    for (int l = 0; l < nest->loop_count; l++)
        if (prim_gpu_do_parameters_vary(nest->loops[l].stride)) return false;
    for (int operand = PRIM_SRC_SCALES; operand < PRIM_OPERANDS; operand++)
        if (nest->transfer.conversion.type[operand] &&
            (nest->transfer.slot[operand] != model->transfer.slot[operand] ||
             nest->offset[operand] != model->offset[operand]))
            return false;
    return true;
}

static bool accepts_segment(const void *opaque, const prim_interleave_t *interleave,
                            const prim_column_view_t *view) {
    filter_context_t *context = (filter_context_t *)opaque;
    const prim_nest_t *nest = view->nest;
    const int side = !context->joined_side;
    const int src_bits = prim_gpu_get_bits(nest, PRIM_SRC),
              dst_bits = prim_gpu_get_bits(nest, PRIM_DST);
    const prim_dim_t width = view->columns->extent, bytes = prim_max(src_bits, dst_bits) / 8;
    const prim_loop_t *rows = view->row_loops[0];
    const prim_dim_t plane_count = view->row_loop_count > 1 ? view->row_loops[1]->extent : 1;
    if (view->row_loop_count > 2 || rows->extent < MIN_ROWS || src_bits == 4 || dst_bits == 4 ||
        width * bytes > PRIM_GPU_TUNING.max_segment_bytes ||
        rows->extent * plane_count > PRIM_GPU_MAX_ELEMENTS / (interleave->column_count + width) ||
        prim_nest_may_be_in_place(nest) || !has_models_parameters(nest, context->model))
        return false;
    const prim_dim_t row_stride = prim_abs(rows->stride[side]);
    const prim_dim_t column_stride = prim_abs(view->columns->stride[side]);
    if ((row_stride | column_stride | prim_abs(rows->stride[!side])) > INT32_MAX / bytes)
        return false;
    /* A transposed tensor is left to tiles of its own. */
    if ((column_stride > 2 && width > PRIM_TILE_LANES) ||
        (plane_count > 1 && prim_abs(view->row_loops[1]->stride[side]) == 1))
        return false;
    context->has_partial_sectors |=
        width * prim_gpu_get_bits(nest, context->joined_side) % (8 * PRIM_SECTOR_BYTES) != 0;
    return true;
}

static int count_words(int strip_count, int segment_count) {
    return PRIM_WORDS(prim_segments_job_t) +
           (strip_count + segment_count) * PRIM_WORDS(prim_segment_t) + strip_count / 4 + 1;
}

int prim_gpu_count_segments(const prim_gpu_planner_t *planner, const prim_nest_node_t *first,
                            int joined_side) {
    filter_context_t context = {&first->nest, joined_side, false};
    const int capacity = prim_gpu_get_job_capacity(planner->gpu) - PRIM_WORDS(prim_parameters_t);
    const prim_interleave_filter_t filter = {
        .max_count = (int)prim_min(planner->gpu->max_batch_entries, MAX_SEGMENTS),
        .joined_side = joined_side,
        .accepts = accepts_segment,
        .context = &context,
        .allows_leading_padding = true};
    const prim_interleave_t interleave = prim_find_interleave(first, &filter);
    /* Every strip but the last is at least split_strip_bytes wide. */
    const prim_dim_t row_bytes =
        interleave.column_count * prim_gpu_get_bits(&first->nest, PRIM_DST) / 8;
    const prim_dim_t src_row_bytes =
        interleave.column_count * prim_gpu_get_bits(&first->nest, PRIM_SRC) / 8;
    const int strip_count =
        (int)(prim_max(row_bytes, src_row_bytes) / PRIM_GPU_TUNING.split_strip_bytes) + 1;
    int count = interleave.count;
    while (count > 1 && count_words((int)prim_min(strip_count, count), count) > capacity)
        count--;
    return count > 1 && context.has_partial_sectors ? count : 0;
}

/* What a side's tensors allow, as bits that a number of elements must divide. */
typedef struct {
    uint64_t access_bits; /* for accesses of that many elements */
    uint64_t linear_bits; /* for those to be adjacent and aligned in shared memory too */
    bool spans_rows;      /* some access may continue in the next row */
} side_limits_t;

typedef struct {
    prim_gpu_packer_t *packer;
    const prim_gpu_part_t *part;
    int joined_side;
    int bytes[2];
    prim_dim_t first_row, row_count, plane_count;
    int strip_count, max_strip_width;
    uint16_t strip_bounds[MAX_SEGMENTS + 4];
    side_limits_t limits[2];
} builder_t;

static prim_column_view_t get_view(const builder_t *builder, const prim_nest_node_t *node) {
    prim_column_view_t view;
    const bool has_view = prim_nest_get_column_view(&node->nest, builder->joined_side, &view);
    PRIM_ASSUME(has_view);
    return view;
}

static void form_strips(builder_t *builder) {
    const int count = builder->part->entry_count, bytes = builder->bytes[PRIM_SRC];
    prim_dim_t remaining_width = 0, width = 0;
    const prim_nest_node_t *node = builder->part->first;
    for (int e = 0; e < count; e++, node = node->next)
        remaining_width += get_view(builder, node).columns->extent;
    const int strip_bytes = remaining_width * bytes <= MAX_STRIP_BYTES ? MAX_STRIP_BYTES
                            : builder->joined_side == PRIM_DST ? PRIM_GPU_TUNING.concat_strip_bytes
                                                               : PRIM_GPU_TUNING.split_strip_bytes;
    builder->strip_count = builder->max_strip_width = 0;
    node = builder->part->first;
    for (int e = 0; e < count; e++, node = node->next) {
        const prim_dim_t added = get_view(builder, node).columns->extent;
        if (e == 0 || ((width + added) * bytes > strip_bytes &&
                       width * bytes >= PRIM_GPU_TUNING.split_strip_bytes)) {
            builder->strip_bounds[builder->strip_count++] = (uint16_t)e;
            width = 0;
        }
        width += added;
        builder->max_strip_width = (int)prim_max(builder->max_strip_width, width);
    }
    builder->strip_bounds[builder->strip_count] = (uint16_t)count;
}

/* Writes `width` columns of one side of a nest, and notes what they allow. */
static void write_segment(builder_t *builder, const prim_column_view_t *view, int side,
                          prim_dim_t first_column, prim_dim_t width, void *destination) {
    const int bytes = builder->bytes[side];
    const bool is_joined = side == builder->joined_side;
    side_limits_t *limits = &builder->limits[side];
    prim_segment_t segment = {.multiplier = (uint32_t)(((1u << 31) - 1) / (uint32_t)width + 1),
                              .first_column = (uint16_t)first_column,
                              .width = (uint16_t)width,
                              .address = PRIM_ZERO_SEGMENT};
    bool is_dense = true;
    if (view->nest->transfer.conversion.type[side]) {
        const prim_dim_t row_stride = view->row_loops[0]->stride[side];
        const prim_dim_t column_stride = is_joined || width == 1 ? 1 : view->columns->stride[side];
        const prim_dim_t plane_stride =
            view->row_loop_count > 1 ? view->row_loops[1]->stride[side] : 0;
        const prim_gpu_address_t address =
            prim_gpu_get_address(view->nest, side, builder->first_row * row_stride);
        segment.row_stride = (int32_t)(row_stride * bytes);
        segment.column_stride = (int32_t)(column_stride * bytes);
        segment.plane_stride = plane_stride * bytes;
        segment.address = prim_gpu_bind(builder->packer, address);
        is_dense = row_stride == width;
        limits->access_bits |= prim_gpu_get_alignment_bits(builder->packer, address) >>
                                   __builtin_ctz((unsigned)bytes) |
                               (uint64_t)plane_stride | (column_stride != 1) |
                               (uint64_t)(is_dense ? 0 : row_stride);
    }
    const bool spans_rows = is_dense && width % ROW_MULTIPLE != 0;
    limits->access_bits |= (uint64_t)(is_dense ? width * builder->row_count : width);
    limits->spans_rows |= spans_rows;
    if (!is_joined) limits->linear_bits |= (uint64_t)width;
    memcpy(destination, &segment, sizeof segment);
}

static void write_segments(builder_t *builder, prim_segment_t *strips) {
    prim_segment_t *segments = strips + builder->strip_count;
    const prim_nest_node_t *node = builder->part->first;
    for (int s = 0; s < builder->strip_count; s++) {
        const prim_column_view_t first_view = get_view(builder, node);
        prim_dim_t width = 0;
        for (int e = builder->strip_bounds[s]; e < builder->strip_bounds[s + 1]; e++) {
            const prim_column_view_t view = get_view(builder, node);
            write_segment(builder, &view, !builder->joined_side, width, view.columns->extent,
                          &segments[e]);
            width += view.columns->extent;
            node = node->next;
        }
        write_segment(builder, &first_view, builder->joined_side, 0, width, &strips[s]);
    }
    memcpy(segments + builder->part->entry_count, builder->strip_bounds,
           (size_t)(builder->strip_count + 1) * sizeof *builder->strip_bounds);
}

static void plan_phase(const builder_t *builder, int side, prim_segments_job_t *job) {
    const prim_kernel_t *kernel = &prim_kernels[builder->part->task->kernel];
    const side_limits_t *limits = &builder->limits[side];
    PRIM_ASSUME(builder->bytes[side] > 0);
    const int bytes = builder->bytes[side], vector_elements = PRIM_VECTOR_BYTES / bytes;
    const bool converts = side == PRIM_DST && kernel->variant.pipeline != PRIM_PIPELINE_COPY;
    const int lanes = converts ? kernel->variant.lane_count : PRIM_TILE_LANES;
    const bool has_lanes = lanes <= vector_elements && limits->access_bits % (uint64_t)lanes == 0;
    const int linear_elements =
        converts
            ? 1
            : prim_gpu_get_alignment(limits->access_bits | limits->linear_bits, vector_elements);
    prim_phase_t *phase = &job->phase[side];
    phase->has_uneven_lanes = has_lanes && linear_elements < lanes;
    phase->lane_count = phase->has_uneven_lanes ? (uint8_t)lanes : 1;
    phase->slot_elements = (uint8_t)(phase->has_uneven_lanes ? lanes : linear_elements);
    phase->unit = (uint8_t)(phase->slot_elements * bytes / phase->lane_count);
    phase->lane_stride = builder->bytes[PRIM_SRC];
    phase->access = phase->has_uneven_lanes ? PRIM_ACCESS_VECTOR : PRIM_ACCESS_LANES;
    int rows = limits->spans_rows ? phase->slot_elements : 1;
    while (2 * rows <= job->tile_rows &&
           2 * rows * builder->max_strip_width <= PRIM_THREADS * phase->slot_elements)
        rows *= 2;
    job->row_shift[side] = (uint8_t)__builtin_ctz((unsigned)rows);
    phase->slot_count = (uint16_t)(rows * builder->max_strip_width / phase->slot_elements);
}

static prim_status_t write_job(builder_t *builder, prim_dim_t first_row, prim_dim_t row_count) {
    const prim_gpu_part_t *part = builder->part;
    const int bits[2] = {8 * builder->bytes[PRIM_SRC], 8 * builder->bytes[PRIM_DST]};
    const prim_dim_t tile_elements = prim_gpu_get_tile_elements(
        builder->packer->gpu,
        builder->plane_count * row_count * builder->strip_count * builder->max_strip_width, bits);
    PRIM_ASSUME(builder->max_strip_width > 0);
    const prim_dim_t tile_rows =
        prim_max(tile_elements / builder->max_strip_width & -ROW_MULTIPLE, ROW_MULTIPLE);
    const prim_dim_t band_count = prim_ceil_div(row_count, tile_rows);
    prim_segments_job_t job = {.strip_divisor = prim_gpu_make_divisor(builder->strip_count),
                               .plane_divisor =
                                   prim_gpu_make_divisor(builder->strip_count * band_count),
                               .row_count = (uint32_t)row_count,
                               .bands_per_plane = (uint32_t)band_count,
                               .tile_rows = (uint16_t)tile_rows,
                               .segment_count = (uint16_t)part->entry_count,
                               .strip_count = (uint8_t)builder->strip_count,
                               .joined_side = (uint8_t)builder->joined_side};
    const prim_gpu_job_layout_t layout = {
        .own_word_count = count_words(builder->strip_count, part->entry_count),
        .block_count = (uint32_t)(builder->strip_count * band_count * builder->plane_count),
        .extra_address_count = part->entry_count};
    uint64_t *words;
    PRIM_TRY(prim_gpu_add_job(builder->packer, part, &layout, &job.job, &words));
    job.job.family = PRIM_FAMILY_SEGMENTS;
    job.job.bits[PRIM_SRC] = (uint8_t)bits[PRIM_SRC];
    builder->first_row = first_row;
    builder->row_count = row_count;
    builder->limits[PRIM_SRC] = builder->limits[PRIM_DST] = (side_limits_t){};
    write_segments(builder, (prim_segment_t *)(words + PRIM_WORDS(prim_segments_job_t)));
    plan_phase(builder, PRIM_SRC, &job);
    plan_phase(builder, PRIM_DST, &job);
    memcpy(words, &job, sizeof job);
    return PRIM_SUCCESS;
}

prim_status_t prim_gpu_write_segments_jobs(prim_gpu_packer_t *packer, prim_gpu_part_t *part) {
    const prim_nest_t *nest = &part->task->nest;
    const int dst_bytes = prim_gpu_get_bits(nest, PRIM_DST) / 8;
    builder_t builder;
    builder.packer = packer;
    builder.part = part;
    builder.joined_side = part->task->joined_side;
    builder.bytes[PRIM_SRC] = prim_transfer_is_padding(&nest->transfer)
                                  ? dst_bytes
                                  : prim_gpu_get_bits(nest, PRIM_SRC) / 8;
    builder.bytes[PRIM_DST] = dst_bytes;
    const prim_column_view_t view = get_view(&builder, part->first);
    const prim_dim_t row_count = view.row_loops[0]->extent;
    builder.plane_count = view.row_loop_count > 1 ? view.row_loops[1]->extent : 1;
    form_strips(&builder);
    /* A few rows too many would deny the others their vectors. */
    const prim_dim_t tail = row_count >= 64 * ROW_MULTIPLE && 4 * part->entry_count < MAX_SEGMENTS
                                ? row_count % ROW_MULTIPLE
                                : 0;
    if (tail > 0) PRIM_TRY(write_job(&builder, row_count - tail, tail));
    return write_job(&builder, 0, row_count - tail);
}
